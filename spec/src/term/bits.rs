//! Bits within bytes, counted from the most significant bit of the first byte.
//!
//! A write keeps the bits before it, and clears those after it in its last byte.

use crate::Scalar;
use crate::scalar::narrow;

/// The `count` bits from `at` on, at most 64, as a big-endian number.
#[inline]
pub fn read(bytes: &[u8], at: usize, count: usize) -> u64 {
    let (bytes, skipped) = (&bytes[at / 8..], at % 8);
    match bytes.first_chunk() {
        _ if count == 0 => 0,
        Some(&word) if skipped + count <= 64 => u64::from_be_bytes(word) << skipped >> (64 - count),
        _ => {
            let touched = &bytes[..(skipped + count).div_ceil(8)];
            let all = touched.iter().fold(0, |all: u128, &byte| all << 8 | u128::from(byte));
            (all >> (touched.len() * 8 - skipped - count)) as u64 & u64::MAX >> (64 - count)
        }
    }
}

/// Writes the low `count` bits of `value`, at most 64, as a big-endian number.
#[inline]
pub fn write(bytes: &mut [u8], at: usize, count: usize, value: u64) {
    if count == 0 {
        return;
    }
    let (bytes, skipped) = (&mut bytes[at / 8..(at + count).div_ceil(8)], at % 8);
    let kept = u128::from(bytes[0] & !(0xff >> skipped)) << 120;
    let all = kept | u128::from(value) << (128 - count) >> skipped;
    bytes.iter_mut().zip(all.to_be_bytes()).for_each(|(byte, new)| *byte = new);
}

/// Copies `count` bits.
#[inline]
pub fn copy(to: &mut [u8], to_at: usize, from: &[u8], from_at: usize, count: usize) {
    let mut done = 0;
    if (to_at | from_at).is_multiple_of(8) {
        to[to_at / 8..][..count / 8].copy_from_slice(&from[from_at / 8..][..count / 8]);
        done = count / 8 * 8;
    }
    while done < count {
        let step = (count - done).min(56);
        write(to, to_at + done, step, read(from, from_at + done, step));
        done += step;
    }
}

/// What [`write`] must be given for `count` bits, at most 64, to hold `value` in little-endian order.
/// A partial byte is the most significant, and comes last.
#[inline]
pub fn to_little(value: u64, count: usize) -> u64 {
    let (whole, partial) = (count as u32 / 8 * 8, count as u32 % 8);
    value.swap_bytes().unbounded_shr(64 - whole) << partial | value.unbounded_shr(whole) & ((1 << partial) - 1)
}

/// The inverse of [`to_little`].
#[inline]
pub fn from_little(bits: u64, count: usize) -> u64 {
    let (whole, partial) = (count as u32 / 8 * 8, count as u32 % 8);
    (bits >> partial).swap_bytes().unbounded_shr(64 - whole) | (bits & ((1 << partial) - 1)).unbounded_shl(whole)
}

/// Writes the low `count` bits of an integer, which is given in two's complement with the least
/// significant byte first.
pub fn write_integer(bytes: &mut [u8], at: usize, count: usize, integer: &[u8], is_little: bool) {
    let sign = integer.last().map_or(0, |&last| (last as i8 >> 7) as u8);
    for place in 0..count.div_ceil(8) {
        let significance = if is_little { place } else { count.div_ceil(8) - 1 - place };
        let width = (count - significance * 8).min(8);
        let offset = if is_little { place * 8 } else { count - significance * 8 - width };
        write(bytes, at + offset, width, integer.get(significance).copied().unwrap_or(sign).into());
    }
}

/// The type of a float segment of `count` bits.
fn float_type(count: usize) -> Option<Scalar> {
    match count {
        16 => Some(Scalar::F16),
        32 => Some(Scalar::F32),
        64 => Some(Scalar::F64),
        _ => None,
    }
}

/// The bits of a float segment, if floats have that size. A value that is too large becomes infinite.
#[inline]
pub fn from_float(value: f64, count: usize) -> Option<u64> {
    float_type(count).map(|ty| narrow::from_f64(ty, value))
}

/// The value of a float segment, if floats have that size and it is finite.
#[inline]
pub fn to_float(bits: u64, count: usize) -> Option<f64> {
    float_type(count).map(|ty| narrow::to_f64(ty, bits)).filter(|value| value.is_finite())
}
