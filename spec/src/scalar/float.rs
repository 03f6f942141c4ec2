//! Float computations too long for a row.

use super::narrow::{from_f64, round_to_odd, to_f64};
use crate::{Scalar, Trap};
use std::f64::consts::TAU;

/// An operand of any type but `f64`, in the precision that it is computed in.
#[inline(always)]
pub fn to_f32(ty: Scalar, bits: u64) -> f32 {
    if ty == Scalar::F32 { f32::from_bits(bits as u32) } else { to_f64(ty, bits) as f32 }
}

/// A computed value as the bits of a result type.
pub trait Computed {
    fn bits(self, to: Scalar) -> u64;
}

impl Computed for f32 {
    #[inline(always)]
    fn bits(self, to: Scalar) -> u64 {
        if to == Scalar::F32 { self.to_bits().into() } else { from_f64(to, self.into()) }
    }
}

impl Computed for f64 {
    #[inline(always)]
    fn bits(self, _: Scalar) -> u64 {
        self.to_bits()
    }
}

impl Computed for bool {
    #[inline(always)]
    fn bits(self, _: Scalar) -> u64 {
        self.into()
    }
}

macro_rules! in_each_precision {
    ($($module:ident $float:ident),*) => {$(
        pub mod $module {
            pub type F = $float;
            pub type M = libm::Libm<F>;
            pub use std::$float::consts;

            /// Library functions may hand back a signalling operand, but a computed NaN is quiet.
            #[inline(always)]
            pub fn quiet(a: F) -> F {
                if a.is_nan() { F::NAN } else { a }
            }

            #[inline(always)]
            pub fn minimum(a: F, b: F) -> F {
                if a < b { a } else if b < a { b } else if a == b { F::from_bits(a.to_bits() | b.to_bits()) } else { F::NAN }
            }

            #[inline(always)]
            pub fn maximum(a: F, b: F) -> F {
                -minimum(-a, -b)
            }

            #[inline(always)]
            pub fn min_number(a: F, b: F) -> F {
                if a.is_nan() { b } else if b.is_nan() { a } else { minimum(a, b) }
            }

            #[inline(always)]
            pub fn max_number(a: F, b: F) -> F {
                -min_number(-a, -b)
            }

            /// `libm` gives a number for some large negative operands, where C requires NaN.
            pub fn acosh(a: F) -> F {
                if a < 1.0 { F::NAN } else { M::acosh(a) }
            }

            pub fn logistic(a: F) -> F {
                let e = M::exp(-a.abs());
                if a >= 0.0 { 1.0 / (1.0 + e) } else { e / (1.0 + e) }
            }

            pub fn gelu_tanh(a: F) -> F {
                let scale = (std::f64::consts::FRAC_2_PI).sqrt() as F;
                0.5 * a * (1.0 + M::tanh(scale * (a + 0.044715 * a * a * a)))
            }
        }
    )*};
}
in_each_precision!(single f32, double f64);

/// The sine and cosine of `turns` whole turns, exact at every quarter.
pub fn sin_cos_turns(turns: f64) -> (f64, f64) {
    let within_turn = turns.abs() % 1.0;
    let quarters = (within_turn * 4.0).round_ties_even();
    let (sin, cos) = libm::sincos((within_turn - quarters / 4.0) * TAU);
    let (sin, cos) = match quarters as u8 % 4 {
        0 => (sin, cos),
        1 => (cos, 0.0 - sin),
        2 => (0.0 - sin, -cos),
        _ => (-cos, sin),
    };
    (if turns.is_sign_negative() { -sin } else { sin }, cos)
}

#[inline(always)]
pub fn fused_multiply_add(ty: Scalar, [a, b, c]: [u64; 3]) -> u64 {
    if ty == Scalar::F32 {
        return single::quiet(to_f32(ty, a).mul_add(to_f32(ty, b), to_f32(ty, c))).bits(ty);
    }
    let [a, b, c] = [a, b, c].map(|bits| to_f64(ty, bits));
    if ty == Scalar::F64 {
        return double::quiet(a.mul_add(b, c)).to_bits();
    }
    // The product of narrow floats is exact in `f64`, and two-sum gives the error of the sum.
    let product = a * b;
    let sum = product + c;
    let c_part = sum - product;
    from_f64(ty, round_to_odd(sum, (product - (sum - c_part)) + (c - c_part)))
}

pub fn scale(ty: Scalar, a: u64, exponent: i32) -> u64 {
    // Within these bounds the product is exact in `f64`; past them every narrower type saturates.
    let exponent = if ty == Scalar::F64 { exponent } else { exponent.clamp(-600, 600) };
    from_f64(ty, double::quiet(libm::ldexp(to_f64(ty, a), exponent)))
}

/// An integer of at most 64 bits, signed or not, rounded once.
pub fn narrow_from_int(to: Scalar, value: i128) -> u64 {
    let nearest = value as f64;
    from_f64(to, round_to_odd(nearest, (value - nearest as i128) as f64))
}

#[inline(always)]
pub fn to_signed(from: Scalar, to: Scalar, a: u64) -> Result<u64, Trap> {
    let (value, least) = (to_f64(from, a), to.min_signed() as f64);
    // For `i64`, `least - 1.0` rounds to `least`, which the second test lets in.
    let fits = (value > least - 1.0 || value == least) && value < -least;
    if fits { Ok(to.canonical(value as i64 as u64)) } else { Err(Trap::Arithmetic) }
}

#[inline(always)]
pub fn to_unsigned(from: Scalar, to: Scalar, a: u64) -> Result<u64, Trap> {
    let (value, limit) = (to_f64(from, a), to.min_signed() as f64 * -2.0);
    if value > -1.0 && value < limit { Ok(to.canonical(value as u64)) } else { Err(Trap::Arithmetic) }
}
