//! Division by a constant, as a multiplication by its scaled reciprocal.

use loomvm_lowering::bytecode::{Body, Inst};
use loomvm_lowering::opt::Defs;
use loomvm_lowering::opt::builder::{Builder, rewrite};
use loomvm_spec::ScalarOp::*;
use loomvm_spec::ids::Value;
use loomvm_spec::{Op, Scalar, Ty};

pub fn expand(body: &mut Body) {
    if body.insts().any(|inst| matches!(inst.op, Op::Scalar(DivS | DivU | RemS | RemU))) {
        rewrite(body, |builder, defs, inst| by_constant(builder, defs, inst, None).into());
    }
}

/// The result of `inst`, if it divides by a constant. With `natural_bits`, neither operand is negative and the
/// dividend has at most that many bits.
pub fn by_constant(builder: &mut Builder<'_>, defs: &Defs, inst: &Inst, natural_bits: Option<u32>) -> Option<Value> {
    let Op::Scalar(op @ (DivS | DivU | RemS | RemU)) = inst.op else { return None };
    let (dividend, ty) = (inst.args[0], builder.scalar_of(inst.args[0]));
    let divisor = defs.constant(inst.args[1]).filter(|divisor| !(-1..=1).contains(divisor) && ty.bits() >= 32)?;
    let is_quotient = matches!(op, DivS | DivU);
    let quotient = match natural_bits {
        None if matches!(op, DivS | RemS) => signed(builder, dividend, divisor),
        _ if ty.unsigned(divisor as u64).is_power_of_two() => {
            let (op, operand) =
                if is_quotient { (ShrU, divisor.trailing_zeros().into()) } else { (And, divisor.wrapping_sub(1)) };
            return Some(builder.with(op, dividend, operand));
        }
        _ => unsigned(builder, dividend, divisor, natural_bits.unwrap_or(ty.bits())),
    };
    if is_quotient {
        return Some(quotient);
    }
    let product = builder.with(Mul, quotient, divisor);
    Some(builder.binary(Sub, dividend, product))
}

/// The multiplier and the least shift, of `width` or more, that divide numbers up to `2^bits` exactly.
fn reciprocal(divisor: u64, bits: u32, width: u32) -> (u128, i64) {
    let divisor = u128::from(divisor);
    let candidates = (width..128).map(|shift| ((1 << shift) / divisor + 1, shift));
    let mut exact =
        candidates.filter(|&(multiplier, shift)| multiplier * divisor - (1 << shift) <= 1 << (shift - bits));
    let (multiplier, shift) = exact.next().expect("a shift of `bits` plus the divisor's length is exact");
    (multiplier, shift.into())
}

fn high_product(builder: &mut Builder<'_>, op: Op, a: Value, multiplier: u128) -> Value {
    let multiplier = builder.constant(Scalar::I64, multiplier as i64);
    builder.value(op, &[a, multiplier], Ty::I64)
}

fn unsigned(builder: &mut Builder<'_>, dividend: Value, divisor: i64, bits: u32) -> Value {
    let ty = builder.scalar_of(dividend);
    if divisor < 0 {
        let reaches = builder.with(Uge, dividend, divisor);
        return builder.convert(ExtU, reaches, ty);
    }
    let (multiplier, shift) = reciprocal(divisor as u64, bits, ty.bits());
    let wide = builder.convert(ExtU, dividend, Scalar::I64);
    let quotient = match (ty, multiplier >> ty.bits() == 0) {
        (Scalar::I32, true) => {
            let product = builder.with(Mul, wide, multiplier as i64);
            builder.with(ShrU, product, shift)
        }
        (Scalar::I32, false) => high_product(builder, Op::MulHighU, wide, multiplier << (64 - shift)),
        (_, true) => {
            let high = high_product(builder, Op::MulHighU, wide, multiplier);
            builder.with(ShrU, high, shift - 64)
        }
        // The multiplier has 65 bits. Its top bit adds the dividend, which is halved so as not to overflow.
        (_, false) => {
            let high = high_product(builder, Op::MulHighU, wide, multiplier);
            let difference = builder.binary(Sub, wide, high);
            let half = builder.with(ShrU, difference, 1);
            let mean = builder.binary(Add, half, high);
            builder.with(ShrU, mean, shift - 65)
        }
    };
    builder.convert(Trunc, quotient, ty)
}

fn signed(builder: &mut Builder<'_>, dividend: Value, divisor: i64) -> Value {
    let (ty, magnitude) = (builder.scalar_of(dividend), divisor.unsigned_abs());
    let bits = i64::from(ty.bits());
    let quotient = if magnitude.is_power_of_two() {
        let shift = i64::from(magnitude.trailing_zeros());
        let sign = if shift == 1 { dividend } else { builder.with(ShrS, dividend, bits - 1) };
        let bias = builder.with(ShrU, sign, bits - shift);
        let biased = builder.binary(Add, dividend, bias);
        builder.with(ShrS, biased, shift)
    } else {
        let (multiplier, shift) = reciprocal(magnitude, ty.bits() - 1, ty.bits());
        let floor = if ty == Scalar::I32 {
            let wide = builder.convert(ExtS, dividend, Scalar::I64);
            let product = builder.with(Mul, wide, multiplier as i64);
            let floor = builder.with(ShrS, product, shift);
            builder.convert(Trunc, floor, ty)
        } else {
            let high = high_product(builder, Op::MulHighS, dividend, multiplier);
            let high = if multiplier >> 63 == 0 { high } else { builder.binary(Add, high, dividend) };
            builder.with(ShrS, high, shift - 64)
        };
        let is_negative = builder.with(ShrU, dividend, bits - 1);
        builder.binary(Add, floor, is_negative)
    };
    if divisor < 0 { builder.value(Op::Scalar(Neg), &[quotient], ty.into()) } else { quotient }
}
