//! Scalar ops. The lists here say only which rows get handlers of their own: every other row runs
//! through the runtime's service, so a new op needs no change in this file.

use super::code::*;
use super::instance;
use crate::interp::instr::{ACC, COUNTER, IMM, SHORT, SLOT, Source};
use crate::interp::registers::{Handler, handlers, scalar};
use loomvm_spec::scalar::{Row, rows};
use loomvm_spec::{Scalar, ScalarOp};

handlers! {
    /// `dst = R(a)`
    fn unary[R: Row, const FROM: u8, const TO: u8, const A: Source, const KEEP: bool](r) {
        let (from, to) = const { (scalar(FROM), scalar(TO)) };
        r.finish::<KEEP>(to, R::eval(from, to, [r.get::<A>(from, r.instr().a), 0, 0]))
    }

    /// `dst` is `a` over two to the `imm`, toward zero, at any width.
    fn divide_by_power[const A: Source](r) {
        let (dividend, shift) = (r.get::<A>(Scalar::I64, r.instr().a) as i64, r.instr().imm as u32);
        let bias = (dividend >> 63) & !(-1 << shift);
        r.finish::<true>(Scalar::I64, Ok(((dividend + bias) >> shift) as u64))
    }

    /// `dst` is `a` over `c`, toward zero and at any width, or else the `REMAINDER`. `imm` and `b` are the
    /// [`reciprocal`] of `c`.
    fn divide_by_constant[const REMAINDER: bool, const A: Source](r) {
        let (instr, dividend) = (r.instr(), r.get::<A>(Scalar::I64, r.instr().a) as i64);
        let high = ((i128::from(dividend) * i128::from(instr.imm as i64)) >> 64) as i64;
        let quotient = (high.wrapping_add(dividend) >> instr.b) - (dividend >> 63);
        let result = if REMAINDER { dividend - quotient * i64::from(instr.c) } else { quotient };
        r.finish::<true>(Scalar::I64, Ok(result as u64))
    }

    /// `dst = R(a, b)`
    fn binary[R: Row, const T: u8, const A: Source, const B: Source, const KEEP: bool](r) {
        let (ty, to) = const { (scalar(T), R::OP.form().result(scalar(T)).expect("not a conversion")) };
        r.finish::<KEEP>(to, R::eval(ty, to, [r.get::<A>(ty, r.instr().a), r.get::<B>(ty, r.instr().b), 0]))
    }

    /// `dst = Outer(Inner(a, b), c)`, or with `FLIP`, `Outer(c, Inner(a, b))`. Each op rounds by itself.
    fn fused[Inner: Row, Outer: Row, const FLIP: bool, const T: u8, const A: Source, const B: Source, const C: Source](r) {
        let (ty, instr) = (const { scalar(T) }, r.instr());
        let result = Inner::eval(ty, ty, [r.get::<A>(ty, instr.a), r.get::<B>(ty, instr.b), 0]).and_then(|inner| {
            let c = r.get::<C>(ty, instr.c);
            Outer::eval(ty, ty, if FLIP { [c, inner, 0] } else { [inner, c, 0] })
        });
        r.finish::<true>(ty, result)
    }
}

/// The low 64 bits of a 65-bit multiplier, and the shift of the product's upper half, that divide by two or more.
pub(in crate::interp) fn reciprocal(divisor: u32) -> (u64, u32) {
    let shift = (divisor - 1).ilog2();
    (((1 << (64 + shift)) / u128::from(divisor) + 1) as u64, shift)
}

pub(in crate::interp) fn divide_handler(remainder: bool, a: Source) -> Option<Handler> {
    instance!(divide_by_constant[], remainder in [true, false], a in [SLOT, ACC])
}

/// The type whose handler gives the same canonical result as `op` at `ty`. Sign extension keeps both
/// orders and commutes with bitwise ops, so those need only their 64-bit handlers.
pub(in crate::interp) fn widest_equivalent(op: ScalarOp, ty: Scalar) -> Scalar {
    use ScalarOp::*;
    match op {
        And | Or | Xor | Eq | Ne | Ult | Ule | Ugt | Uge | MinU | MaxU => Scalar::I64,
        Slt | Sle | Sgt | Sge | MinS | MaxS if ty != Scalar::I1 => Scalar::I64,
        _ => ty,
    }
}

pub(in crate::interp) fn unary_handler(
    op: ScalarOp,
    from: Scalar,
    to: Scalar,
    a: Source,
    keep: bool,
) -> Option<Handler> {
    macro_rules! pick {
        ($([$($row:ident)*] $types:tt;)*) => {
            match op {
                $($(ScalarOp::$row => pick!(@types $row $types),)*)*
                _ => None,
            }
        };
        (@types $row:ident [$($from:ident $to:ident),*]) => {
            match (from as u8, to as u8) {
                $(($from, $to) => instance!(unary[rows::$row, $from, $to,], a in [SLOT, ACC], keep in [true, false]),)*
                _ => None,
            }
        };
    }
    pick! {
        [Neg Abs Clz Ctz Popcount] [I32 I32, I64 I64];
        [NegF AbsF SqrtF] [F32 F32, F64 F64];
        [ExtU] [I8 I64, I16 I64, I32 I64];
        [Trunc] [I64 I8, I64 I16, I64 I32];
        [SToF] [I64 F32, I64 F64];
        [UToF] [I32 F32, I32 F64, I64 F64];
        [FToS] [F32 I32, F64 I32, F32 I64, F64 I64];
        [ExtF] [F32 F64];
        [TruncFloat] [F64 F32];
        [Bitcast] [I32 F32, F32 I32, I64 F64, F64 I64];
    }
}

/// The types at which [`unary_handler`] has a handler that gives the same canonical result.
pub(in crate::interp) fn unary_equivalent(op: ScalarOp, from: Scalar, to: Scalar) -> (Scalar, Scalar) {
    match op {
        ScalarOp::ExtU => (from, Scalar::I64),
        ScalarOp::Trunc | ScalarOp::SToF if from != Scalar::I1 => (Scalar::I64, to),
        _ => (from, to),
    }
}

pub(in crate::interp) fn binary_handler(op: ScalarOp, ty: Scalar, [a, b]: [Source; 2], keep: bool) -> Option<Handler> {
    let ty = ty as u8;
    macro_rules! pick {
        ($([$($row:ident)*] $types:tt $left:tt $sources:tt;)*) => {
            match op {
                $($(ScalarOp::$row => pick!(@sources $row $types $left $sources),)*)*
                _ => None,
            }
        };
        (@sources $row:ident $types:tt $left:tt commutes) => {
            instance!(binary[rows::$row,], ty in $types, a in $left, b in [SLOT, IMM], keep in [true, false])
        };
        (@sources $row:ident $types:tt $left:tt ordered) => {
            if b == ACC || a == IMM {
                instance!(binary[rows::$row,], ty in $types, a in [SLOT, IMM], b in [SLOT, ACC], keep in [true, false])
            } else {
                pick!(@sources $row $types $left commutes)
            }
        };
    }
    pick! {
        [Add Mul] [I8, I16, I32, I64] [SLOT, ACC, COUNTER] commutes;
        [And Xor] [I64] [SLOT, ACC, COUNTER] commutes;
        [Or MinS MaxS MinU MaxU Eq Ne Slt Sle Sgt Sge Ult Ule Ugt Uge] [I64] [SLOT, ACC] commutes;
        [Sub Shl ShrS ShrU] [I8, I16, I32, I64] [SLOT, ACC] ordered;
        [RotL RotR DivS DivU RemS RemU] [I32, I64] [SLOT, ACC] ordered;
        [AddF MulF OeqF UneF OltF OleF OgtF OgeF] [F32, F64] [SLOT, ACC] commutes;
        [SubF DivF MinimumF MaximumF MinNumF MaxNumF] [F32, F64] [SLOT, ACC] ordered;
    }
}

/// A constant `b` is always [`IMM`], and a constant `c` [`SHORT`].
pub(in crate::interp) fn fused_handler(
    inner: ScalarOp,
    outer: ScalarOp,
    flip: bool,
    ty: Scalar,
    [a, b, c]: [Source; 3],
) -> Option<Handler> {
    let ty = ty as u8;
    macro_rules! pick {
        ($([$($inner:ident $outer:ident $flip:literal),*] $types:tt $b:tt $c:tt;)*) => {
            match (inner, outer, flip) {
                $($((ScalarOp::$inner, ScalarOp::$outer, $flip) => {
                    instance!(fused[rows::$inner, rows::$outer, $flip,], ty in $types, a in [SLOT, ACC], b in $b, c in $c)
                })*)*
                _ => None,
            }
        };
    }
    pick! {
        [Mul Add false, Add Add false, Sub Add false, Add And false, Xor And false, And Xor false, Xor Xor false, Xor Mul false]
            [I32, I64] [SLOT, IMM] [SLOT, ACC, SHORT];
        [Shl Add false, Shl Or false, Shl Xor false, ShrU Xor false, ShrU And false, ShrS And false, RotL Xor false, RotR Xor false, And Add false]
            [I32, I64] [IMM] [SLOT, ACC, SHORT];
        [Add ShrS false, Add ShrU false] [I32, I64] [SLOT] [SHORT];
        [MulF AddF false, MulF SubF false, MulF SubF true, MulF MulF false, AddF AddF false, AddF MulF false, SubF AddF false, SubF MulF false]
            [F32, F64] [SLOT, IMM] [SLOT, ACC];
    }
}
