//! Writes tokens, each in the form that Erlang chooses. Counts must fit 32 bits.

use super::{NODE, REFERENCE_BITS, tag};

/// A tag and a count of four bytes.
#[inline]
pub fn counted(out: &mut Vec<u8>, tag: u8, count: usize) {
    out.push(tag);
    out.extend((count as u32).to_be_bytes());
}

#[inline]
fn shortest(out: &mut Vec<u8>, short_tag: u8, tag: u8, count: usize) {
    match u8::try_from(count) {
        Ok(count) => out.extend([short_tag, count]),
        Err(_) => counted(out, tag, count),
    }
}

/// An integer of one word.
#[inline]
pub fn integer(out: &mut Vec<u8>, value: i64) {
    if i32::try_from(value).is_ok() {
        shortest(out, tag::BYTE, tag::INTEGER, value as usize);
    } else {
        bignum(out, value < 0, &[value.unsigned_abs()]);
    }
}

/// An integer whose magnitude has these words, the least significant first and the last not zero.
pub fn bignum(out: &mut Vec<u8>, is_negative: bool, magnitude: &[u64]) {
    let length = magnitude.len() * 8 - magnitude.last().map_or(0, |last| last.leading_zeros() as usize / 8);
    shortest(out, tag::SHORT_BIGNUM, tag::BIGNUM, length);
    out.push(is_negative.into());
    out.extend(magnitude.iter().flat_map(|word| word.to_le_bytes()).take(length));
}

/// A float.
#[inline]
pub fn float(out: &mut Vec<u8>, value: f64) {
    out.push(tag::FLOAT);
    out.extend(value.to_be_bytes());
}

/// An atom.
#[inline]
pub fn atom(out: &mut Vec<u8>, text: &str) {
    match (text.len() as u16).to_be_bytes() {
        [0, length] => out.extend([tag::SHORT_ATOM, length]),
        [high, low] => out.extend([tag::ATOM, high, low]),
    }
    out.extend(text.as_bytes());
}

/// What comes before the elements of a tuple.
#[inline]
pub fn tuple(out: &mut Vec<u8>, count: usize) {
    shortest(out, tag::SHORT_TUPLE, tag::TUPLE, count);
}

/// What comes before the values of a record.
pub fn record<'a>(out: &mut Vec<u8>, name: &'a str, fields: impl ExactSizeIterator<Item = &'a str>) {
    counted(out, tag::RECORD, fields.len());
    out.push(0);
    ["", name].into_iter().chain(fields).for_each(|text| atom(out, text));
}

/// A bitstring of `size` bits, whose last byte is padded with zeros.
pub fn bits(out: &mut Vec<u8>, bytes: &[u8], size: usize) {
    if size.is_multiple_of(8) {
        counted(out, tag::BINARY, bytes.len());
    } else {
        counted(out, tag::BITS, bytes.len());
        out.push(size as u8 % 8);
    }
    out.extend_from_slice(bytes);
}

/// A pid.
pub fn pid(out: &mut Vec<u8>, number: u64) {
    out.push(tag::PID);
    atom(out, NODE);
    out.extend([number as u32, (number >> 32) as u32, 0].into_iter().flat_map(u32::to_be_bytes));
}

/// A reference.
pub fn reference(out: &mut Vec<u8>, mut number: u64) {
    out.extend([tag::REFERENCE, 0, REFERENCE_BITS.len() as u8]);
    atom(out, NODE);
    out.extend([0; 4]);
    for bits in REFERENCE_BITS {
        out.extend(((number & ((1 << bits) - 1)) as u32).to_be_bytes());
        number >>= bits;
    }
}
