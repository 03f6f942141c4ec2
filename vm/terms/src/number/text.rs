//! Numbers as Erlang writes and reads them.

use super::Integer;
use crate::{Heap, Outcome};
use dashu_int::UBig;
use loomvm_spec::term::external::MOST_INTEGER_BITS;
use std::fmt::Write;

/// Appends the digits in a base from 2 to 36, with capital letters.
pub(crate) fn write_integer(heap: &mut Heap, out: &mut String, value: Integer<'_>, radix: u32) {
    out.extend(value.is_negative().then_some('-'));
    heap.charge(value.limbs().len() * 32);
    // Writing to a string cannot fail.
    _ = match (radix, value.limbs()) {
        (10, [word]) => write!(out, "{word}"),
        (_, words) => write!(out, "{:#}", UBig::from_words(words).in_radix(radix as _)),
    };
}

/// An optional sign, then digits.
pub(crate) fn parse_integer(heap: &mut Heap, text: &[u8], radix: u32) -> Outcome {
    let digits = text.strip_prefix(b"-").or(text.strip_prefix(b"+")).unwrap_or(text);
    heap.require(!digits.is_empty() && digits.iter().all(|&byte| char::from(byte).is_digit(radix)))?;
    let (is_negative, digits) = (text[0] == b'-', heap.need(str::from_utf8(digits).ok())?);
    if let Ok(magnitude) = u64::from_str_radix(digits, radix) {
        return Ok(heap.wide_integer(is_negative, magnitude.into()));
    }
    if (digits.trim_start_matches('0').len() - 1) * radix.ilog2() as usize > MOST_INTEGER_BITS {
        return Err(heap.system_limit());
    }
    heap.charge(digits.len() * 2);
    let magnitude = heap.need(UBig::from_str_radix(digits, radix).ok())?;
    heap.integer_of_words(is_negative, magnitude.as_words())
}

/// The digits and the exponent of `text`, which Rust wrote in scientific form.
pub(crate) fn split_scientific(text: &str) -> (String, i32) {
    let (mantissa, exponent) = text.split_once('e').unwrap_or((text, ""));
    (mantissa.replace(['.', '-'], ""), exponent.parse().unwrap_or(0))
}

/// Appends the fewest digits that read back as `value`, in the shorter of the two notations.
pub(crate) fn write_float(out: &mut String, value: f64) {
    let (digits, exponent) = split_scientific(&format!("{value:e}"));
    let scientific = format!("{}.{:0<1}e{exponent}", &digits[..1], &digits[1..]);
    let plain = match usize::try_from(exponent + 1) {
        Ok(0) | Err(_) => format!("0.{}{digits}", "0".repeat((-exponent - 1) as usize)),
        Ok(whole) if whole < digits.len() => format!("{}.{}", &digits[..whole], &digits[whole..]),
        Ok(whole) => format!("{digits:0<whole$}.0"),
    };
    let is_exact = value.abs() < (1u64 << f64::MANTISSA_DIGITS) as f64;
    out.extend(value.is_sign_negative().then_some('-'));
    out.push_str(if is_exact && plain.len() <= scientific.len() { &plain } else { &scientific });
}

/// As C's `%.*e`.
pub(crate) fn scientific(value: f64, decimals: usize) -> String {
    let text = format!("{value:.decimals$e}");
    format!("{}e{:+03}", text.split('e').next().unwrap_or_default(), split_scientific(&text).1)
}

/// With this many digits after the point. A half is rounded away from zero.
pub(crate) fn fixed(value: f64, decimals: usize) -> String {
    let (sign, magnitude) = (if value.is_sign_negative() { "-" } else { "" }, value.abs());
    if decimals > 18 || magnitude > (1u64 << f64::MANTISSA_DIGITS) as f64 {
        return format!("{value:.decimals$}");
    }
    let scale = 10u64.pow(decimals as u32);
    let fraction = (magnitude.fract() * scale as f64).round() as u64;
    match (magnitude as u64 + fraction / scale, fraction % scale) {
        (whole, _) if decimals == 0 => format!("{sign}{whole}"),
        (whole, fraction) => format!("{sign}{whole}.{fraction:0decimals$}"),
    }
}
