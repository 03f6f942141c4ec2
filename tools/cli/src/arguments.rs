//! The words of a command line as Loom values, sizes and times.

use loomvm::{Scalar, Type, Value};
use loomvm_spec::scalar::narrow;
use std::ffi::OsString;
use std::time::Duration;

/// No real word can hold it.
const SHIELD: &str = "\0";

/// Keeps a negative number, in any spelling, from being read as a flag. [`unshield`] undoes it.
pub fn shield(word: OsString) -> OsString {
    let magnitude = word.to_str().and_then(|word| word.strip_prefix('-'));
    match magnitude {
        Some(rest) if rest.starts_with(|first: char| first.is_ascii_digit()) || rest == "inf" || rest == "nan" => {
            format!("{SHIELD}-{rest}").into()
        }
        _ => word,
    }
}

pub fn unshield(word: &OsString) -> Vec<u8> {
    let bytes = word.as_encoded_bytes();
    bytes.strip_prefix(SHIELD.as_bytes()).unwrap_or(bytes).to_vec()
}

/// `word` as an argument of type `ty`.
pub fn value(word: &[u8], ty: &Type) -> Result<Value<'static>, String> {
    match ty {
        Type::Term => {
            let text = str::from_utf8(word).map_err(|error| error.to_string())?;
            text.parse().map(Value::Term).map_err(|error: loomvm::TermError| error.to_string())
        }
        Type::Buffer => Ok(Value::Buffer(Some(word.to_vec()))),
        Type::Ref(_) | Type::Ptr(_) if word == b"null" => Ok(Value::Handle(None)),
        Type::Ref(_) | Type::Ptr(_) => Err("a handle can only be `null`".to_owned()),
        &Type::Scalar(scalar) => {
            number(&String::from_utf8_lossy(word), scalar).map(|bits| Value::from_bits(scalar, bits))
        }
    }
}

fn number(text: &str, ty: Scalar) -> Result<u64, String> {
    if ty.is_float() {
        return text
            .parse()
            .map(|value| narrow::from_f64(ty, value))
            .map_err(|_| "expected a number such as 1.5, -2e9, inf or nan".to_owned());
    }
    let (least, most) = match (ty, text) {
        (Scalar::I1, "true" | "1") => return Ok(1),
        (Scalar::I1, "false" | "0") => return Ok(0),
        (Scalar::I1, _) => return Err("expected true, false, 1 or 0".to_owned()),
        (Scalar::Offset, _) => (0, i64::MAX),
        _ => (ty.min_signed(), !ty.min_signed()),
    };
    let parsed = match text.split_once("0x") {
        Some((sign @ ("" | "-"), digits)) if !digits.starts_with(['+', '-']) => {
            i64::from_str_radix(&format!("{sign}{digits}"), 16)
        }
        _ => text.parse(),
    };
    let in_range = parsed.ok().filter(|value| (least..=most).contains(value));
    in_range.map(|value| value as u64).ok_or_else(|| format!("expected an integer from {least} to {most}"))
}

/// A number of bytes, with `K`, `M`, `G` or `T` for powers of 1024.
pub fn size(text: &str) -> Result<usize, String> {
    let bytes = parse_size::Config::new().with_binary().parse_size(text).ok().and_then(|bytes| bytes.try_into().ok());
    bytes.ok_or_else(|| "expected a size such as 65536, 512K, 256M or 2G".to_owned())
}

pub fn seconds(text: &str) -> Result<Duration, String> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.ok_or_else(|| "expected a number of seconds such as 10 or 0.5".to_owned())
}
