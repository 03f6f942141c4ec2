//! Built-ins on binaries and on iolists: nested lists of bytes and binaries.

use super::lists;
use crate::bits::{self, Bits};
use crate::work::{Steps, sliced};
use crate::{Heap, Outcome, Term};
use smallvec::SmallVec;

/// The leaves of a nested list, in order.
pub(super) struct Leaves {
    /// What is left of each list around the next leaf, the innermost last.
    rests: SmallVec<[Term; 8]>,
}

#[derive(Clone, Copy)]
pub(super) enum Leaf<'a> {
    Integer(i64),
    Binary(Bits<'a>),
}

impl Leaves {
    /// `data` is a list or a binary, as is each tail in it.
    pub fn new(data: Term) -> Self {
        Self { rests: smallvec::smallvec![data] }
    }

    /// Visits leaves until `visit` gives false, and gives whether there were no more. None if the steps run out first.
    #[inline]
    pub fn walk(
        &mut self,
        heap: &mut Heap,
        steps: &mut Steps,
        mut visit: impl FnMut(&mut Heap, Leaf<'static>) -> Outcome<bool>,
    ) -> Outcome<Option<bool>> {
        while let Some(mut rest) = self.rests.pop() {
            while rest != Term::NIL {
                if !steps.take() {
                    self.rests.push(rest);
                    return Ok(None);
                }
                let (head, tail) = rest.as_cons().unwrap_or((rest, Term::NIL));
                let leaf = match head.as_small().filter(|_| head != rest) {
                    Some(value) => Leaf::Integer(value),
                    None if head == Term::NIL || head.as_cons().is_some() => {
                        self.rests.extend((tail != Term::NIL).then_some(tail));
                        rest = head;
                        continue;
                    }
                    None => Leaf::Binary(heap.need(head.as_binary()).inspect(|bits| steps.spend(bits.size() / 256))?),
                };
                rest = tail;
                if !visit(heap, leaf)? {
                    self.rests.push(rest);
                    return Ok(Some(false));
                }
            }
        }
        Ok(Some(true))
    }

    /// What has not been visited, the innermost first.
    pub fn rests(&self) -> impl DoubleEndedIterator<Item = Term> {
        self.rests.iter().rev().copied().filter(|&rest| rest != Term::NIL)
    }
}

pub(super) fn from_iolist(heap: &mut Heap, data: Term) -> Outcome {
    let (mut leaves, mut bytes) = (Leaves::new(data), Vec::with_capacity(64));
    sliced(heap, move |heap, steps| {
        let end = leaves.walk(heap, steps, |heap, leaf| {
            match leaf {
                Leaf::Integer(value) => {
                    heap.reserve(&mut bytes, 1)?;
                    bytes.push(heap.need(value.try_into().ok())?);
                }
                Leaf::Binary(bits) => {
                    heap.reserve(&mut bytes, bits.size() / 8).map(|()| bytes.extend_from_slice(&bits.to_bytes()))?
                }
            }
            Ok(true)
        });
        end?.map(|_| heap.binary(&bytes)).transpose()
    })
}

pub(super) fn iolist_size(heap: &mut Heap, data: Term) -> Outcome {
    let (mut leaves, mut size) = (Leaves::new(data), 0u128);
    sliced(heap, move |heap, steps| {
        let end = leaves.walk(heap, steps, |heap, leaf| {
            size += match leaf {
                Leaf::Integer(value) => heap.need(u8::try_from(value).ok()).map(|_| 1)?,
                Leaf::Binary(bits) => bits.size() as u128 / 8,
            };
            Ok(true)
        });
        Ok(end?.map(|_| heap.wide_integer(false, size)))
    })
}

pub(super) fn to_list(heap: &mut Heap, bits: Bits<'static>) -> Outcome {
    match bits.aligned() {
        Some(bytes) => lists::collect(heap, bytes.iter().map(|&byte| Term::count(byte.into()))),
        None => {
            lists::collect(heap, (0..bits.size() / 8).map(move |index| Term::count(bits.read(index * 8, 8) as usize)))
        }
    }
}

/// Both positions start at one.
pub(super) fn range_to_list(heap: &mut Heap, binary: Term, first: Term, last: Term) -> Outcome {
    let range = || {
        let (first, last) = (first.as_count()?, last.as_count()?);
        binary.as_binary()?.part(first.checked_sub(1)? * 8, (last.checked_sub(first)? + 1) * 8)
    };
    heap.need(range()).and_then(|bits| to_list(heap, bits))
}

/// A negative length reaches back from the start.
pub(super) fn part(heap: &mut Heap, binary: Term, start: Term, length: Term) -> Outcome {
    let (start, length) = heap.need(binary.as_binary().and(start.as_small().zip(length.as_small())))?;
    let first = heap.need(usize::try_from(start + length.min(0)).ok())?;
    heap.sub_bitstring(binary, first * 8, length.unsigned_abs() as usize * 8)
}

pub(super) fn part_by_pair(heap: &mut Heap, binary: Term, range: Term) -> Outcome {
    let Some(&[start, length]) = range.as_tuple() else { return Err(heap.badarg()) };
    part(heap, binary, start, length)
}

pub(super) fn split(heap: &mut Heap, binary: Term, position: Term) -> Outcome {
    let at = heap.need(position.as_count())? * 8;
    let parts = [heap.sub_bitstring(binary, 0, at)?, bits::slice(heap, binary, at)?];
    Ok(heap.tuple(&parts))
}

pub(super) fn at(heap: &mut Heap, binary: Term, position: Option<usize>) -> Outcome {
    let byte = binary.as_binary().zip(position).and_then(|(bits, position)| bits.part(position * 8, 8));
    heap.need(byte).map(|byte| Term::count(byte.read(0, 8) as usize))
}

pub(super) fn copy(heap: &mut Heap, binary: Term, times: Term) -> Outcome {
    let (bits, times) = heap.need(binary.as_binary().zip(times.as_count()))?;
    let part = bits.to_bytes();
    heap.new_bits(bits.size().saturating_mul(times), 0, |bytes| match *part {
        [] => {}
        [byte] => bytes.fill(byte),
        _ => bytes.chunks_mut(part.len()).for_each(|place| place.copy_from_slice(&part)),
    })
}
