//! Floats of every width as `f64`, and the one rounding back.

use crate::Scalar;

/// The layout of a float of fewer than 32 bits.
struct Format {
    fraction_bits: u32,
    bias: i32,
    /// The bits of the largest finite magnitude.
    largest: u64,
    /// The bits that an overflow gives: infinity, or `largest` in a format that has none.
    overflow: u64,
    quiet_nan: u64,
}

const fn format(ty: Scalar) -> Format {
    let (fraction_bits, bias, largest, overflow, quiet_nan) = match ty {
        Scalar::F16 => (10, 15, 0x7bff, 0x7c00, 0x7e00),
        Scalar::BF16 => (7, 127, 0x7f7f, 0x7f80, 0x7fc0),
        Scalar::F8E5M2 => (2, 15, 0x7b, 0x7c, 0x7e),
        _ => (3, 7, 0x7e, 0x7e, 0x7f),
    };
    Format { fraction_bits, bias, largest, overflow, quiet_nan }
}

/// The sign bit of a float type.
#[inline]
pub const fn sign_bit(ty: Scalar) -> u64 {
    1 << (ty.bits() - 1)
}

/// The exact value of a float of type `ty`.
#[inline]
pub fn to_f64(ty: Scalar, bits: u64) -> f64 {
    match ty {
        Scalar::F64 => f64::from_bits(bits),
        Scalar::F32 => f32::from_bits(bits as u32).into(),
        _ => widen(ty, bits),
    }
}

/// The bits of the float of type `ty` nearest to `value`, ties to even.
#[inline]
pub fn from_f64(ty: Scalar, value: f64) -> u64 {
    match ty {
        Scalar::F64 => value.to_bits(),
        Scalar::F32 => (value as f32).to_bits().into(),
        _ => round(ty, value),
    }
}

fn widen(ty: Scalar, bits: u64) -> f64 {
    let format = format(ty);
    let magnitude = bits & (sign_bit(ty) - 1);
    let value = if magnitude <= format.largest {
        // A subnormal has the scale of exponent one, and no implied leading bit.
        let exponent = (magnitude >> format.fraction_bits).max(1);
        let significand = magnitude - ((exponent - 1) << format.fraction_bits);
        libm::ldexp(significand as f64, exponent as i32 - format.bias - format.fraction_bits as i32)
    } else if magnitude == format.overflow {
        f64::INFINITY
    } else {
        f64::NAN
    };
    if bits & sign_bit(ty) == 0 { value } else { -value }
}

fn round(ty: Scalar, value: f64) -> u64 {
    let format = format(ty);
    let sign = if value.is_sign_negative() { sign_bit(ty) } else { 0 };
    if !value.is_finite() {
        return sign | if value.is_nan() { format.quiet_nan } else { format.overflow };
    }
    let exponent = libm::ilogb(value).max(1 - format.bias);
    let significand = libm::ldexp(value.abs(), format.fraction_bits as i32 - exponent).round_ties_even();
    // A significand that rounded up to the next power of two carries into the exponent.
    let magnitude = (((exponent + format.bias - 1) as u64) << format.fraction_bits) + significand as u64;
    sign | if magnitude > format.largest { format.overflow } else { magnitude }
}

/// `nearest` moved to its odd neighbour if it is even and misses the exact value by `error`.
/// Rounding that to a narrow type gives what rounding the exact value would.
pub(super) fn round_to_odd(nearest: f64, error: f64) -> f64 {
    if error == 0.0 || !nearest.is_finite() || nearest.to_bits() & 1 == 1 {
        nearest
    } else if error > 0.0 {
        nearest.next_up()
    } else {
        nearest.next_down()
    }
}
