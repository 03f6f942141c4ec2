//! Integer computations too long for a row. Operands are sign-extended from the width of `t`.

use crate::{Scalar, Trap};

/// The operand read as unsigned.
#[inline(always)]
pub fn unsigned(t: Scalar, a: i64) -> u64 {
    t.unsigned(a as u64)
}

/// A shift or rotation count: unsigned, modulo the width.
#[inline(always)]
pub fn count(t: Scalar, amount: i64) -> u32 {
    amount as u32 & (t.bits() - 1)
}

#[inline(always)]
pub fn rotate_left(t: Scalar, a: i64, amount: i64) -> u64 {
    let bits = unsigned(t, a);
    bits << count(t, amount) | bits >> count(t, amount.wrapping_neg())
}

#[inline(always)]
pub fn divide(t: Scalar, a: i64, b: i64) -> Result<i64, Trap> {
    if b == 0 || (b == -1 && a == t.min_signed()) {
        return Err(Trap::Arithmetic);
    }
    Ok(a.wrapping_div(b))
}

/// The signed quotient, rounded toward positive (`direction` 1) or negative (-1) infinity.
pub fn divide_toward(t: Scalar, a: i64, b: i64, direction: i64) -> Result<i64, Trap> {
    let quotient = divide(t, a, b)?;
    let exact_sign = a.signum() * b.signum();
    Ok(if a % b != 0 && exact_sign == direction { quotient + direction } else { quotient })
}

#[inline(always)]
pub fn nonzero(divisor: i64) -> Result<i64, Trap> {
    if divisor == 0 { Err(Trap::Arithmetic) } else { Ok(divisor) }
}
