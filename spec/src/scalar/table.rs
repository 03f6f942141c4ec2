//! The table of computations on numbers.
//!
//! A row reads: its number in `.lbc` files (never reused), its variant, its name after `scalar.` or
//! `vector.` with any predicate or mode, its form, its domain, whether it traps, and its definition.
//! A definition is of one of these kinds:
//!
//! - `int |t, a, ...|`: operands are signed `i64`; the result is wrapped to its type.
//! - `ieee |a, ...|`: operands are `F`, which is `f64` for that type and `f32` for all others.
//! - `math |a, ...|`: the same, for functions that might pass on a signalling NaN.
//! - `bits |t, to, a, ...|`: operands and result are in canonical form.

use super::{Domain, Form, Row};
use crate::{Scalar, Trap};

macro_rules! int_to_float {
    ($to:expr, $value:expr) => {
        match $to {
            Scalar::F64 => ($value as f64).to_bits(),
            Scalar::F32 => ($value as f32).to_bits().into(),
            to => narrow_from_int(to, $value.into()),
        }
    };
}

macro_rules! definition {
    (int |$t:ident, $($operand:ident),+| $body:expr; $from:ident $to:ident $operands:ident) => {{
        let $t = $from;
        // Only `i1` is not already sign-extended in canonical form.
        let signed = |bits: u64| if $from == Scalar::I1 { $from.signed(bits) } else { bits as i64 };
        let [$($operand,)+ ..] = [signed($operands[0]), signed($operands[1]), signed($operands[2])];
        $to.canonical(($body) as u64)
    }};
    (ieee |$($operand:ident),+| $body:expr; $from:ident $to:ident $operands:ident) => {{
        let [$($operand,)+ ..] = $operands;
        if $from == Scalar::F64 {
            use double::*;
            $(let $operand = F::from_bits($operand);)+
            Computed::bits($body, $to)
        } else {
            use single::*;
            $(let $operand: F = to_f32($from, $operand);)+
            Computed::bits($body, $to)
        }
    }};
    (math |$($operand:ident),+| $body:expr; $($names:ident)*) => {
        definition!(ieee |$($operand),+| quiet($body); $($names)*)
    };
    (bits |$t:ident, $u:ident, $($operand:ident),+| $body:expr; $from:ident $to:ident $operands:ident) => {{
        let ($t, $u, [$($operand,)+ ..]) = ($from, $to, $operands);
        $body
    }};
}

macro_rules! scalar_ops {
    ($(
        #[doc = $doc:literal]
        $code:literal $variant:ident $name:literal $(<$mode:literal>)? $form:ident $domain:ident $effect:ident
            = $kind:ident |$($operand:ident),+| $body:expr;
    )*) => {
        /// A computation on numbers with one result.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[repr(u8)]
        pub enum ScalarOp { $(#[doc = $doc] $variant = $code,)* }

        impl ScalarOp {
            /// Every row.
            pub const ALL: &[ScalarOp] = &[$(Self::$variant),*];

            /// The row with this number.
            #[inline]
            pub const fn from_code(code: u8) -> Option<Self> {
                match code { $($code => Some(Self::$variant),)* _ => None }
            }

            /// The name after `scalar.` or `vector.`.
            pub const fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            /// The predicate or mode that tells apart rows of one name.
            pub const fn mode(self) -> Option<&'static str> {
                match self { $(Self::$variant => scalar_ops!(@mode $($mode)?),)* }
            }

            /// What it computes from the operands `a`, `b` and `c`, as Markdown.
            pub const fn doc(self) -> &'static str {
                match self { $(Self::$variant => $doc.trim_ascii(),)* }
            }

            /// How its operand and result types relate.
            #[inline]
            pub const fn form(self) -> Form {
                match self { $(Self::$variant => Form::$form,)* }
            }

            /// The types of its first operand.
            #[inline]
            pub const fn domain(self) -> Domain {
                match self { $(Self::$variant => Domain::$domain,)* }
            }

            /// Whether some operands make it fail with [`Trap::Arithmetic`].
            #[inline]
            pub const fn can_trap(self) -> bool {
                match self { $(Self::$variant => scalar_ops!(@$effect),)* }
            }

            /// The result, for types that the op [accepts](Self::accepts) and operands in canonical
            /// form. Operands past its arity are ignored.
            pub fn eval(self, from: Scalar, to: Scalar, operands: [u64; 3]) -> Result<u64, Trap> {
                match self { $(Self::$variant => rows::$variant::eval(from, to, operands),)* }
            }
        }

        /// Each row as a type that implements [`Row`].
        #[allow(clippy::neg_cmp_op_on_partial_ord, clippy::double_comparisons, clippy::unnecessary_cast)]
        pub mod rows {
            use super::*;
            use crate::scalar::{float::*, int::*, narrow::*};
            $(
                #[doc = $doc]
                pub struct $variant;

                impl Row for $variant {
                    const OP: ScalarOp = ScalarOp::$variant;

                    #[cfg_attr(not(debug_assertions), inline(always))]
                    fn eval(from: Scalar, to: Scalar, operands: [u64; 3]) -> Result<u64, Trap> {
                        Ok(definition!($kind |$($operand),+| $body; from to operands))
                    }
                }
            )*
        }
    };
    (@mode) => { None };
    (@mode $mode:literal) => { Some($mode) };
    (@pure) => { false };
    (@traps) => { true };
}

scalar_ops! {
    /// The sum, wrapping.
    1 Add "addi" Binary Int pure = int |_t, a, b| a.wrapping_add(b);
    /// The difference, wrapping.
    2 Sub "subi" Binary Int pure = int |_t, a, b| a.wrapping_sub(b);
    /// The product, wrapping.
    3 Mul "muli" Binary Int pure = int |_t, a, b| a.wrapping_mul(b);
    /// `a * b + c`, wrapping.
    4 MulAdd "fmai" Ternary Int pure = int |_t, a, b, c| a.wrapping_mul(b).wrapping_add(c);
    /// The negation; the least value stays itself.
    5 Neg "negi" Unary Int pure = int |_t, a| a.wrapping_neg();
    /// The magnitude; the least value stays itself.
    6 Abs "absi" Unary Int pure = int |_t, a| a.wrapping_abs();
    /// -1, 0 or 1.
    7 Sign "signi" Unary Int pure = int |_t, a| a.signum();
    /// The signed quotient, toward zero. Fails on a zero divisor, and on the least value over -1.
    8 DivS "divsi" Binary Int traps = int |t, a, b| divide(t, a, b)?;
    /// The unsigned quotient. Fails on a zero divisor.
    9 DivU "divui" Binary Int traps = int |t, a, b| unsigned(t, a) / unsigned(t, nonzero(b)?);
    /// The signed quotient, rounded up. Fails as `divsi` does.
    10 CeilDivS "ceildivsi" Binary Int traps = int |t, a, b| divide_toward(t, a, b, 1)?;
    /// The unsigned quotient, rounded up. Fails on a zero divisor.
    11 CeilDivU "ceildivui" Binary Int traps = int |t, a, b| unsigned(t, a).div_ceil(unsigned(t, nonzero(b)?));
    /// The signed quotient, rounded down. Fails as `divsi` does.
    12 FloorDivS "floordivsi" Binary Int traps = int |t, a, b| divide_toward(t, a, b, -1)?;
    /// The remainder, with the sign of `a`. Fails on a zero divisor.
    13 RemS "remsi" Binary Int traps = int |_t, a, b| a.wrapping_rem(nonzero(b)?);
    /// The unsigned remainder. Fails on a zero divisor.
    14 RemU "remui" Binary Int traps = int |t, a, b| unsigned(t, a) % unsigned(t, nonzero(b)?);
    /// The lesser, signed.
    15 MinS "minsi" Binary Int pure = int |_t, a, b| a.min(b);
    /// The greater, signed.
    16 MaxS "maxsi" Binary Int pure = int |_t, a, b| a.max(b);
    /// The lesser, unsigned.
    17 MinU "minui" Binary Int pure = int |_t, a, b| (a as u64).min(b as u64);
    /// The greater, unsigned.
    18 MaxU "maxui" Binary Int pure = int |_t, a, b| (a as u64).max(b as u64);
    /// Bitwise and.
    19 And "andi" Binary Int pure = int |_t, a, b| a & b;
    /// Bitwise or.
    20 Or "ori" Binary Int pure = int |_t, a, b| a | b;
    /// Bitwise exclusive or.
    21 Xor "xori" Binary Int pure = int |_t, a, b| a ^ b;
    /// Shifts left by `b` modulo the width.
    22 Shl "shli" Binary Int pure = int |t, a, b| a << count(t, b);
    /// Shifts right by `b` modulo the width, copying the sign.
    23 ShrS "shrsi" Binary Int pure = int |t, a, b| a >> count(t, b);
    /// Shifts right by `b` modulo the width, filling with zeros.
    24 ShrU "shrui" Binary Int pure = int |t, a, b| unsigned(t, a) >> count(t, b);
    /// Rotates left by `b` modulo the width.
    25 RotL "rotli" Binary Int pure = int |t, a, b| rotate_left(t, a, b);
    /// Rotates right by `b` modulo the width.
    26 RotR "rotri" Binary Int pure = int |t, a, b| rotate_left(t, a, b.wrapping_neg());
    /// The number of leading zeros; the width for zero.
    27 Clz "ctlzi" Unary Int pure = int |t, a| unsigned(t, a).leading_zeros() - (64 - t.bits());
    /// The number of trailing zeros; the width for zero.
    28 Ctz "cttzi" Unary Int pure = int |t, a| a.trailing_zeros().min(t.bits());
    /// The number of ones.
    29 Popcount "ctpopi" Unary Int pure = int |t, a| unsigned(t, a).count_ones();

    /// Equal.
    40 Eq "cmpi" <"eq"> Compare Int pure = int |_t, a, b| a == b;
    /// Not equal.
    41 Ne "cmpi" <"ne"> Compare Int pure = int |_t, a, b| a != b;
    /// Less, signed.
    42 Slt "cmpi" <"slt"> Compare Int pure = int |_t, a, b| a < b;
    /// Less or equal, signed.
    43 Sle "cmpi" <"sle"> Compare Int pure = int |_t, a, b| a <= b;
    /// Greater, signed.
    44 Sgt "cmpi" <"sgt"> Compare Int pure = int |_t, a, b| a > b;
    /// Greater or equal, signed.
    45 Sge "cmpi" <"sge"> Compare Int pure = int |_t, a, b| a >= b;
    /// Less, unsigned.
    46 Ult "cmpi" <"ult"> Compare Int pure = int |_t, a, b| (a as u64) < (b as u64);
    /// Less or equal, unsigned.
    47 Ule "cmpi" <"ule"> Compare Int pure = int |_t, a, b| (a as u64) <= (b as u64);
    /// Greater, unsigned.
    48 Ugt "cmpi" <"ugt"> Compare Int pure = int |_t, a, b| (a as u64) > (b as u64);
    /// Greater or equal, unsigned.
    49 Uge "cmpi" <"uge"> Compare Int pure = int |_t, a, b| (a as u64) >= (b as u64);

    /// The sum, correctly rounded.
    60 AddF "addf" Binary Float pure = ieee |a, b| a + b;
    /// The difference, correctly rounded.
    61 SubF "subf" Binary Float pure = ieee |a, b| a - b;
    /// The product, correctly rounded.
    62 MulF "mulf" Binary Float pure = ieee |a, b| a * b;
    /// The quotient, correctly rounded.
    63 DivF "divf" Binary Float pure = ieee |a, b| a / b;
    /// The square root, correctly rounded.
    64 SqrtF "sqrtf" Unary Float pure = ieee |a| a.sqrt();
    /// `a * b + c`, rounded once.
    65 FmaF "fmaf" Ternary Float pure = bits |t, _to, a, b, c| fused_multiply_add(t, [a, b, c]);
    /// The remainder of C's `fmod`.
    66 RemF "remf" Binary Float pure = math |a, b| M::fmod(a, b);
    /// Flips the sign bit, also of a NaN.
    67 NegF "negf" Unary Float pure = bits |t, _to, a| a ^ sign_bit(t);
    /// Clears the sign bit, also of a NaN.
    68 AbsF "absf" Unary Float pure = bits |t, _to, a| a & !sign_bit(t);
    /// `a` with the sign bit of `b`.
    69 CopySignF "copysignf" Binary Float pure = bits |t, _to, a, b| a & !sign_bit(t) | b & sign_bit(t);
    /// The lesser; NaN if either is. -0 is below +0.
    70 MinimumF "minimumf" Binary Float pure = math |a, b| minimum(a, b);
    /// The greater; NaN if either is. -0 is below +0.
    71 MaximumF "maximumf" Binary Float pure = math |a, b| maximum(a, b);
    /// The lesser; the other operand if one is NaN. -0 is below +0.
    72 MinNumF "minnumf" Binary Float pure = math |a, b| min_number(a, b);
    /// The greater; the other operand if one is NaN. -0 is below +0.
    73 MaxNumF "maxnumf" Binary Float pure = math |a, b| max_number(a, b);
    /// `b` if `a < b`, else `a`; then `c` if that is `> c`.
    74 ClampOrderedF "clampf" <"ordered"> Ternary Float pure = math |a, b, c| { let low = if a < b { b } else { a }; if low > c { c } else { low } };
    /// `minnumf(maxnumf(a, b), c)`.
    75 ClampNumberF "clampf" <"number"> Ternary Float pure = math |a, b, c| min_number(max_number(a, b), c);
    /// `minimumf(maximumf(a, b), c)`.
    76 ClampIeeeF "clampf" <"ieee"> Ternary Float pure = math |a, b, c| minimum(maximum(a, b), c);
    /// Rounds up to an integer.
    77 CeilF "ceilf" Unary Float pure = math |a| a.ceil();
    /// Rounds down to an integer.
    78 FloorF "floorf" Unary Float pure = math |a| a.floor();
    /// Rounds toward zero to an integer.
    79 TruncF "truncf" Unary Float pure = math |a| a.trunc();
    /// Rounds to the nearest integer, ties away from zero.
    80 RoundF "roundf" Unary Float pure = math |a| a.round();
    /// Rounds to the nearest integer, ties to even.
    81 RoundEvenF "roundevenf" Unary Float pure = math |a| a.round_ties_even();
    /// -1 or 1; +0 for either zero and for NaN.
    82 SignF "signf" Unary Float pure = math |a| F::from(i8::from(a > 0.0) - i8::from(a < 0.0));
    /// Whether `a` is NaN.
    83 IsNanF "isnanf" Test Float pure = ieee |a| a.is_nan();
    /// Whether `a` is infinite.
    84 IsInfF "isinff" Test Float pure = ieee |a| a.is_infinite();
    /// Whether `a` is neither infinite nor NaN.
    85 IsFiniteF "isfinitef" Test Float pure = ieee |a| a.is_finite();
    /// `a * 2^b`, rounded once.
    86 LdexpF "ldexpf" Scale Float pure = bits |t, _to, a, b| scale(t, a, b as i32);
    /// The first result of `frexpf`: a magnitude in [0.5, 1), or `a` if that is zero or not finite.
    87 FrexpFractionF "frexpf" <"fraction"> Unary Float pure = math |a| M::frexp(a).0;
    /// The second result of `frexpf`: the power of two, or 0 if `a` is zero or not finite.
    88 FrexpExponentF "frexpf" <"exponent"> Exponent Float pure = bits |t, _to, a| libm::frexp(to_f64(t, a)).1 as u64;

    /// Equal, and neither is NaN.
    100 OeqF "cmpf" <"oeq"> Compare Float pure = ieee |a, b| a == b;
    /// Not equal, and neither is NaN.
    101 OneF "cmpf" <"one"> Compare Float pure = ieee |a, b| (a < b) | (a > b);
    /// Less, and neither is NaN.
    102 OltF "cmpf" <"olt"> Compare Float pure = ieee |a, b| a < b;
    /// Less or equal, and neither is NaN.
    103 OleF "cmpf" <"ole"> Compare Float pure = ieee |a, b| a <= b;
    /// Greater, and neither is NaN.
    104 OgtF "cmpf" <"ogt"> Compare Float pure = ieee |a, b| a > b;
    /// Greater or equal, and neither is NaN.
    105 OgeF "cmpf" <"oge"> Compare Float pure = ieee |a, b| a >= b;
    /// Neither is NaN.
    106 OrdF "cmpf" <"ord"> Compare Float pure = ieee |a, b| !a.is_nan() & !b.is_nan();
    /// Equal, or either is NaN.
    107 UeqF "cmpf" <"ueq"> Compare Float pure = ieee |a, b| !((a < b) | (a > b));
    /// Not equal, or either is NaN.
    108 UneF "cmpf" <"une"> Compare Float pure = ieee |a, b| a != b;
    /// Less, or either is NaN.
    109 UltF "cmpf" <"ult"> Compare Float pure = ieee |a, b| !(a >= b);
    /// Less or equal, or either is NaN.
    110 UleF "cmpf" <"ule"> Compare Float pure = ieee |a, b| !(a > b);
    /// Greater, or either is NaN.
    111 UgtF "cmpf" <"ugt"> Compare Float pure = ieee |a, b| !(a <= b);
    /// Greater or equal, or either is NaN.
    112 UgeF "cmpf" <"uge"> Compare Float pure = ieee |a, b| !(a < b);
    /// Either is NaN.
    113 UnoF "cmpf" <"uno"> Compare Float pure = ieee |a, b| a.is_nan() | b.is_nan();

    /// C's `exp`.
    120 ExpF "expf" Unary Float pure = math |a| M::exp(a);
    /// C's `exp2`.
    121 Exp2F "exp2f" Unary Float pure = math |a| M::exp2(a);
    /// C's `expm1`.
    122 Expm1F "expm1f" Unary Float pure = math |a| M::expm1(a);
    /// C's `log`.
    123 LogF "logf" Unary Float pure = math |a| M::log(a);
    /// C's `log2`.
    124 Log2F "log2f" Unary Float pure = math |a| M::log2(a);
    /// C's `log10`.
    125 Log10F "log10f" Unary Float pure = math |a| M::log10(a);
    /// C's `log1p`.
    126 Log1pF "log1pf" Unary Float pure = math |a| M::log1p(a);
    /// C's `cbrt`.
    127 CbrtF "cbrtf" Unary Float pure = math |a| M::cbrt(a);
    /// C's `sin`.
    128 SinF "sinf" Unary Float pure = math |a| M::sin(a);
    /// C's `cos`.
    129 CosF "cosf" Unary Float pure = math |a| M::cos(a);
    /// C's `tan`.
    130 TanF "tanf" Unary Float pure = math |a| M::tan(a);
    /// C's `asin`.
    131 AsinF "asinf" Unary Float pure = math |a| M::asin(a);
    /// C's `acos`.
    132 AcosF "acosf" Unary Float pure = math |a| M::acos(a);
    /// C's `atan`.
    133 AtanF "atanf" Unary Float pure = math |a| M::atan(a);
    /// C's `sinh`.
    134 SinhF "sinhf" Unary Float pure = math |a| M::sinh(a);
    /// C's `cosh`.
    135 CoshF "coshf" Unary Float pure = math |a| M::cosh(a);
    /// C's `tanh`.
    136 TanhF "tanhf" Unary Float pure = math |a| M::tanh(a);
    /// C's `asinh`.
    137 AsinhF "asinhf" Unary Float pure = math |a| M::asinh(a);
    /// C's `acosh`.
    138 AcoshF "acoshf" Unary Float pure = math |a| acosh(a);
    /// C's `atanh`.
    139 AtanhF "atanhf" Unary Float pure = math |a| M::atanh(a);
    /// C's `erf`.
    140 ErfF "erff" Unary Float pure = math |a| M::erf(a);
    /// C's `erfc`.
    141 ErfcF "erfcf" Unary Float pure = math |a| M::erfc(a);
    /// C's `pow`.
    142 PowF "powf" Binary Float pure = math |a, b| M::pow(a, b);
    /// C's `atan2`.
    143 Atan2F "atan2f" Binary Float pure = math |a, b| M::atan2(a, b);
    /// `1 / sqrtf(a)`, rounded twice.
    144 RsqrtF "rsqrtf" Unary Float pure = math |a| 1.0 / a.sqrt();
    /// The sine of `2πa`, exact at quarter turns.
    145 SinTurnsF "sinturnsf" Unary Float pure = math |a| sin_cos_turns(a as f64).0 as F;
    /// The cosine of `2πa`, exact at quarter turns.
    146 CosTurnsF "costurnsf" Unary Float pure = math |a| sin_cos_turns(a as f64).1 as F;
    /// `1 / (1 + exp(-a))`, computed without overflow.
    147 LogisticF "logisticf" Unary Float pure = math |a| logistic(a);
    /// `a * logisticf(a)`.
    148 SiluF "siluf" Unary Float pure = math |a| a * logistic(a);
    /// `log(1 + exp(a))`, computed without overflow.
    149 SoftplusF "softplusf" Unary Float pure = math |a| maximum(a, 0.0) + M::log1p(M::exp(-a.abs()));
    /// `0.5a(1 + erf(a/√2))`.
    150 GeluErfF "geluf" <"erf"> Unary Float pure = math |a| 0.5 * a * (1.0 + M::erf(a / consts::SQRT_2));
    /// `0.5a(1 + tanh(√(2/π)(a + 0.044715a³)))`.
    151 GeluTanhF "geluf" <"tanh"> Unary Float pure = math |a| gelu_tanh(a);

    /// Widens an integer, copying its sign.
    170 ExtS "extsi" Widen Int pure = bits |t, _to, a| t.signed(a) as u64;
    /// Widens an integer with zeros.
    171 ExtU "extui" Widen Int pure = bits |t, _to, a| t.unsigned(a);
    /// Keeps the low bits of an integer.
    172 Trunc "trunci" Narrow Int pure = bits |_t, to, a| to.canonical(a);
    /// A signed integer as a float, rounded once.
    173 SToF "sitofp" Cross Int pure = bits |t, to, a| int_to_float!(to, t.signed(a));
    /// An unsigned integer as a float, rounded once.
    174 UToF "uitofp" Cross Int pure = bits |t, to, a| int_to_float!(to, t.unsigned(a));
    /// A float as a signed integer, toward zero. Fails on NaN and outside the range.
    175 FToS "fptosi" Cross Float traps = bits |t, to, a| to_signed(t, to, a)?;
    /// A float as an unsigned integer, toward zero. Fails on NaN and outside the range.
    176 FToU "fptoui" Cross Float traps = bits |t, to, a| to_unsigned(t, to, a)?;
    /// Widens a float.
    177 ExtF "extf" Widen Float pure = bits |t, to, a| from_f64(to, to_f64(t, a));
    /// Narrows a float, rounding once. Overflow gives infinity, or ±448 in `f8E4M3`.
    178 TruncFloat "fptrunc" Narrow Float pure = bits |t, to, a| from_f64(to, to_f64(t, a));
    /// The same bits as another type.
    179 Bitcast "bitcast" Reinterpret Bits pure = bits |_t, to, a| to.canonical(a);
}
