//! `term.bits.take`.

use super::{Bits, raw};
use crate::Segment;
use crate::number::MOST_LIMBS;
use crate::{Heap, Outcome, Term};
use dashu_int::{IBig, UBig};

/// The widest field that one loaded word holds, wherever in a byte it starts.
const WIDEST_SMALL: i64 = 56;

/// The value at the start of `bits`, and the rest. See [`take_at`].
#[inline(always)]
pub fn take(heap: &mut Heap, segment: Segment, bits: Term, size: i64) -> Outcome<Option<(Term, Term)>> {
    if let (Segment::UintBe | Segment::SintBe, 1..=WIDEST_SMALL) = (segment, size)
        && let Some((leading, rest)) = heap.split_long(bits, size as usize)
    {
        let value =
            if segment == Segment::SintBe { leading as i64 >> (64 - size) } else { (leading >> (64 - size)) as i64 };
        return Ok(Some((heap.integer(value), rest)));
    }
    take_any(heap, segment, bits, size)
}

#[inline(never)]
fn take_any(heap: &mut Heap, segment: Segment, bits: Term, size: i64) -> Outcome<Option<(Term, Term)>> {
    let Some((value, end)) = take_at(heap, segment, bits, 0, size)? else { return Ok(None) };
    slice(heap, bits, end).map(|rest| Some((value, rest)))
}

/// The bits from `at` on. It is `badarg` if there are fewer, or `term` is no bitstring.
#[inline]
pub fn slice(heap: &mut Heap, term: Term, at: usize) -> Outcome {
    let rest = heap.need(term.as_bits().and_then(|bits| bits.part(at, bits.size.checked_sub(at)?)))?;
    if at == 0 { Ok(term) } else { heap.part_of(term, rest) }
}

/// The value in the `size` bits from `at` on, and the position after it. [`Segment::Utf8`] ignores the size.
///
/// None if there are too few bits, the size is impossible, or the bits are no finite float or no code
/// point. It is `badarg` if `term` is no bitstring.
#[inline]
pub fn take_at(heap: &mut Heap, segment: Segment, term: Term, at: usize, size: i64) -> Outcome<Option<(Term, usize)>> {
    let bits = heap.need(term.as_bits())?;
    if segment == Segment::Utf8 {
        return Ok(code_point(bits, at).map(|char| (Term::count(char as usize), at + char.len_utf8() * 8)));
    }
    let Some(part) = usize::try_from(size).ok().and_then(|size| bits.part(at, size)) else { return Ok(None) };
    let is_little = matches!(segment, Segment::UintLe | Segment::SintLe | Segment::FloatLe);
    let word =
        || if is_little { raw::from_little(bits.read(at, part.size), part.size) } else { bits.read(at, part.size) };
    let unused = 64u32.wrapping_sub(part.size as u32);
    let value = match segment {
        Segment::Bits | Segment::Utf8 => Some(heap.part_of(term, part)?),
        Segment::FloatBe | Segment::FloatLe if part.size > 64 => None,
        Segment::FloatBe | Segment::FloatLe => raw::to_float(word(), part.size).map(|value| heap.float(value)),
        _ if part.size > 64 => wide(heap, part, is_little, matches!(segment, Segment::SintBe | Segment::SintLe))?,
        Segment::UintBe | Segment::UintLe => Some(heap.wide_integer(false, word().into())),
        Segment::SintBe | Segment::SintLe => {
            Some(heap.integer((word().unbounded_shl(unused) as i64).unbounded_shr(unused)))
        }
    };
    Ok(value.map(|value| (value, at + part.size)))
}

#[inline]
fn code_point(bits: Bits<'_>, at: usize) -> Option<char> {
    let size = (bits.size.checked_sub(at)? / 8).min(4) * 8;
    let bytes = (bits.read(at, size).unbounded_shl(32 - size as u32) as u32).to_be_bytes();
    match bytes[0] {
        ascii @ ..0x80 if size > 0 => Some(ascii.into()),
        _ => bytes[..size / 8].utf8_chunks().next()?.valid().chars().next(),
    }
}

#[cold]
fn wide(heap: &mut Heap, bits: Bits<'_>, is_little: bool, is_signed: bool) -> Outcome<Option<Term>> {
    let byte = |low: usize| {
        let width = (bits.size - low).min(8);
        bits.read(if is_little { low } else { bits.size - low - width }, width) as u8
    };
    heap.charge(bits.size / 8);
    let bytes: Vec<_> = (0..bits.size).step_by(8).map(byte).collect();
    let mut value = IBig::from(UBig::from_le_bytes(&bytes));
    if is_signed && bytes[bytes.len() - 1] >> ((bits.size - 1) % 8) != 0 {
        value -= IBig::ONE << bits.size;
    }
    (value.as_sign_words().1.len() <= MOST_LIMBS).then(|| heap.big_integer(&value)).transpose()
}

impl Heap {
    /// The `size` bits of `term` from `at` on. It is `badarg` if there are fewer.
    #[inline]
    pub fn sub_bitstring(&mut self, term: Term, at: usize, size: usize) -> Outcome {
        let part = self.need(term.as_bits().and_then(|bits| bits.part(at, size)))?;
        self.part_of(term, part)
    }
}
