//! The number types, described from the language reference alone.

use std::fmt::Write;

#[derive(Clone, Copy, PartialEq)]
pub struct Ty {
    pub name: &'static str,
    pub bits: u32,
    /// The bits of a float's fraction; zero for an integer.
    pub fraction: u32,
}

const fn ty(name: &'static str, bits: u32, fraction: u32) -> Ty {
    Ty { name, bits, fraction }
}

pub const I1: Ty = ty("i1", 1, 0);
pub const I8: Ty = ty("i8", 8, 0);
pub const I16: Ty = ty("i16", 16, 0);
pub const I32: Ty = ty("i32", 32, 0);
pub const I64: Ty = ty("i64", 64, 0);
pub const F8E4M3: Ty = ty("f8E4M3", 8, 3);
pub const F8E5M2: Ty = ty("f8E5M2", 8, 2);
pub const F16: Ty = ty("f16", 16, 10);
pub const BF16: Ty = ty("bf16", 16, 7);
pub const F32: Ty = ty("f32", 32, 23);
pub const F64: Ty = ty("f64", 64, 52);
pub const INTEGERS: [Ty; 5] = [I1, I8, I16, I32, I64];
pub const FLOATS: [Ty; 6] = [F8E4M3, F8E5M2, F16, BF16, F32, F64];

/// What a result must be.
#[derive(Clone, Copy, Debug)]
pub enum Outcome {
    Bits(u64),
    /// Any quiet NaN.
    Nan,
    /// Within a few units in the last place of a number as large as the second, of the first.
    Near(f64, f64),
}

impl Outcome {
    pub fn admits(self, ty: Ty, bits: u64) -> bool {
        match self {
            Self::Bits(wanted) => bits == wanted,
            Self::Nan => ty.decode(bits).is_nan() && bits >> (ty.fraction - 1) & 1 == 1,
            Self::Near(wanted, scale) => {
                let unit = scale.abs() * 0.5f64.powi(ty.fraction as i32) + ty.decode(1);
                let units = if ty.bits < 32 { 1.0 } else { 4.0 };
                ty.round(wanted).admits(ty, bits) || (ty.decode(bits) - wanted).abs() <= units * unit
            }
        }
    }
}

impl Ty {
    pub fn is_narrow_integer(self) -> bool {
        self.fraction == 0 && self.bits < 64
    }

    pub fn mask(self) -> u64 {
        ((1u128 << self.bits) - 1) as u64
    }

    pub fn sign(self) -> u64 {
        1 << (self.bits - 1)
    }

    pub fn signed(self, bits: u64) -> i128 {
        i128::from(bits) - if bits & self.sign() == 0 { 0 } else { 1 << self.bits }
    }

    pub fn wrap(self, value: i128) -> Outcome {
        Outcome::Bits(value.rem_euclid(1 << self.bits) as u64)
    }

    /// The bits of the largest finite float.
    fn largest(self) -> u64 {
        if self == F8E4M3 { 0x7e } else { self.sign() - (1 << self.fraction) - 1 }
    }

    /// The value of a magnitude by the formula for finite floats.
    fn by_formula(self, magnitude: u64) -> f64 {
        let (exponent, fraction) = (
            (magnitude >> self.fraction) as i32,
            (magnitude % (1 << self.fraction)) as f64 / (1u64 << self.fraction) as f64,
        );
        let bias = (1 << (self.bits - self.fraction - 2)) - 1;
        if exponent == 0 { libm::scalbn(fraction, 1 - bias) } else { libm::scalbn(1.0 + fraction, exponent - bias) }
    }

    pub fn decode(self, bits: u64) -> f64 {
        let magnitude = match bits & !self.sign() {
            finite if finite <= self.largest() => self.by_formula(finite),
            next if next == self.largest() + 1 && self != F8E4M3 => f64::INFINITY,
            _ => f64::NAN,
        };
        if bits & self.sign() == 0 { magnitude } else { -magnitude }
    }

    pub fn round(self, value: f64) -> Outcome {
        self.round_inexact(value, 0.0)
    }

    /// The float nearest to `value + residue`, found by search. The residue is too small for an `f64`
    /// to show, and only breaks ties.
    pub fn round_inexact(self, value: f64, residue: f64) -> Outcome {
        if value.is_nan() || self == F64 {
            return if value.is_nan() { Outcome::Nan } else { Outcome::Bits(value.to_bits()) };
        }
        let (mut below, mut above) = (0, self.largest() + 1);
        while above - below > 1 {
            let middle = (below + above) / 2;
            *if self.by_formula(middle) <= value.abs() { &mut below } else { &mut above } = middle;
        }
        let (tie, outward) = ((self.by_formula(below) + self.by_formula(above)) / 2.0, residue * value.signum());
        let up = value.abs() > tie || (value.abs() == tie && (outward > 0.0 || (outward == 0.0 && below % 2 == 1)));
        let magnitude = if up && !(self == F8E4M3 && above > self.largest()) { above } else { below };
        Outcome::Bits(magnitude | if value.is_sign_negative() { self.sign() } else { 0 })
    }

    /// The most telling come first.
    pub fn edges(self) -> Vec<u64> {
        let bits = |outcome| if let Outcome::Bits(bits) = outcome { bits } else { self.sign() - 1 };
        let mut edges: Vec<u64> = if self.fraction == 0 {
            let (width, least) = (i128::from(self.bits), i128::from(self.sign()));
            let common = [
                0,
                1,
                -1,
                least,
                least - 1,
                3,
                2,
                -2,
                7,
                -7,
                width - 1,
                width,
                width + 1,
                least + 1,
                1 << 31,
                0x1234_5678_9abc_def5,
            ];
            // These lie on or just beside a tie of some float type.
            let ties = [
                17,
                449,
                465,
                2049,
                2051,
                65519,
                65520,
                0x100_0001,
                0x101_0001,
                (1 << 53) + 1,
                (1 << 62) + (1 << 54) + 1,
                (1 << 63) + (1 << 39) + 1,
            ];
            common
                .into_iter()
                .chain(ties)
                .chain([-150, -1074, -1075, 128, 1024])
                .map(|value| bits(self.wrap(value)))
                .collect()
        } else {
            let [one, infinity] = [1.0, f64::INFINITY].map(|value| bits(self.round(value)));
            let first = [
                self.sign(),
                one + 1,
                self.sign() - 1,
                bits(self.round(-2.5)),
                infinity,
                1,
                0,
                one,
                infinity | self.sign(),
            ];
            let signalling = (infinity + 1) | self.sign();
            let limits = [7, 8, 15, 16, 31, 32, 63, 64].map(|power| bits(self.round(2f64.powi(power))));
            let values = [
                -1.0,
                0.5,
                3.0,
                -0.1,
                0.25,
                0.75,
                -0.5,
                1.5,
                2.5,
                -0.999,
                -128.5,
                -129.0,
                255.5,
                448.0,
                464.0,
                65520.0,
                1e-7,
                1.00048828125001,
            ];
            let around_limits =
                limits.into_iter().flat_map(|limit| [limit, limit - 1, limit | self.sign(), (limit + 1) | self.sign()]);
            let more = [signalling, self.largest(), 1 << self.fraction];
            first
                .into_iter()
                .chain(more)
                .chain(values.map(|value| bits(self.round(value))))
                .chain(around_limits)
                .chain([bits(self.round(0.5)) - 1])
                .collect()
        };
        let mut seen = std::collections::HashSet::new();
        edges.retain(|&edge| seen.insert(edge));
        edges
    }

    /// Adds a constant to `body`, and gives its name. A float is made from its bits, which no literal can spell for a NaN.
    pub fn constant(self, bits: u64, body: &mut String) -> String {
        let name = format!("%{}_{bits:x}", self.name);
        let literal = if self == I1 { bits.into() } else { self.signed(bits) };
        match self.fraction {
            0 => writeln!(body, "{name} = scalar.constant {literal} : {}", self.name),
            _ => writeln!(
                body,
                "{name}_bits = scalar.constant {literal} : i{0}\n{name} = scalar.bitcast {name}_bits : i{0} to {1}",
                self.bits, self.name
            ),
        }
        .unwrap();
        name
    }
}
