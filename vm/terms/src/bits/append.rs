//! `term.bits.append`.

use super::storage::has_grown;
use super::{Bits, raw};
use crate::Segment;
use crate::{Heap, Outcome, Term, number};

/// Bytes that a new buffer has to spare at least.
const LEAST_SPARE: usize = 128;

/// `bits`, then `value` in `size` bits. An integer is truncated, and of a bitstring the first bits are taken.
/// [`Segment::Utf8`] ignores the size. What does not fit the segment is `badarg`.
#[inline(always)]
pub fn append(heap: &mut Heap, segment: Segment, bits: Term, value: Term, size: i64) -> Outcome {
    match (segment, value.as_small(), size) {
        (Segment::UintBe | Segment::SintBe, Some(value), 0..=64) => word(heap, bits, value as u64, size as usize),
        (Segment::UintLe | Segment::SintLe, Some(value), 0..=64) => {
            word(heap, bits, raw::to_little(value as u64, size as usize), size as usize)
        }
        _ => append_other(heap, segment, bits, value, size),
    }
}

#[inline(never)]
fn append_other(heap: &mut Heap, segment: Segment, bits: Term, value: Term, size: i64) -> Outcome {
    let size = heap.need(usize::try_from(size).ok().or((segment == Segment::Utf8).then_some(0)))?;
    match segment {
        Segment::UintBe | Segment::SintBe | Segment::UintLe | Segment::SintLe => {
            let integer = heap.need(value.as_integer())?.to_big().to_le_bytes();
            let is_little = matches!(segment, Segment::UintLe | Segment::SintLe);
            heap.charge(size / 8);
            extend(heap, bits, size, |bytes, at| raw::write_integer(bytes, at, size, &integer, is_little))
        }
        Segment::FloatBe | Segment::FloatLe => {
            let float = heap.need(number::to_float(value).and_then(|value| raw::from_float(value, size)))?;
            word(heap, bits, if segment == Segment::FloatLe { raw::to_little(float, size) } else { float }, size)
        }
        Segment::Bits => {
            let whole = heap.need(value.as_bits())?;
            let part = heap.need(whole.part(0, size))?;
            if size == whole.size && bits.as_bits().is_some_and(|bits| bits.size == 0) {
                return Ok(value);
            }
            heap.charge(size / 64);
            extend(heap, bits, size, |bytes, at| part.copy_to(bytes, at))
        }
        Segment::Utf8 => {
            let mut bytes = [0; 4];
            let size = heap.need(crate::ops::as_char(value))?.encode_utf8(&mut bytes).len() * 8;
            word(heap, bits, u64::from(u32::from_be_bytes(bytes)) >> (32 - size), size)
        }
    }
}

/// Appends the low `size` bits of `value`, at most 64.
#[inline(always)]
fn word(heap: &mut Heap, bits: Term, value: u64, size: usize) -> Outcome {
    extend(heap, bits, size, move |bytes, at| match bytes.first_chunk_mut() {
        // The bits from `at` on are zeros.
        Some(first) if at + size <= 64 && at < 8 => {
            *first = (u64::from(first[0]) << 56 | value.unbounded_shl(64 - size as u32) >> at).to_be_bytes();
        }
        _ if size == 8 && at.is_multiple_of(8) => bytes[at / 8] = value as u8,
        _ => raw::write(bytes, at, size, value),
    })
}

/// Appends `count` bits, which `write` puts at a position in some bytes.
#[inline(always)]
fn extend(heap: &mut Heap, bits: Term, count: usize, write: impl Fn(&mut [u8], usize)) -> Outcome {
    heap.extend_in_place(bits, count, &write).map_or_else(|| copy_and_extend(heap, bits, count, write), Ok)
}

#[inline(never)]
fn copy_and_extend(heap: &mut Heap, term: Term, count: usize, write: impl Fn(&mut [u8], usize)) -> Outcome {
    let bits: Bits<'_> = heap.need(term.as_bits())?;
    if count == 0 {
        return Ok(term);
    }
    let size = bits.size.saturating_add(count);
    let spare = LEAST_SPARE + if has_grown(term) { size / 8 } else { size / 64 };
    heap.new_bits(size, spare, |bytes| {
        bits.copy_to(bytes, 0);
        write(bytes, bits.size);
    })
}
