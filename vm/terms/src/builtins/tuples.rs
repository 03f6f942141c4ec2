//! Built-ins on tuples, whose positions start at one.

use super::lists::each;
use crate::work::{ready, sliced};
use crate::{Heap, Outcome, Term};
use loomvm_spec::term::Kind;
use loomvm_spec::term::external::MOST_TUPLE_ELEMENTS;
use smallvec::SmallVec;

/// The index from zero, which is out of every range if `position` is none.
#[inline]
pub(super) fn index(position: Term) -> i64 {
    position.as_small().map_or(-1, |position| position - 1)
}

pub(super) fn make(heap: &mut Heap, size: Term, element: Term) -> Outcome {
    match heap.need(size.as_count().filter(|&size| size <= MOST_TUPLE_ELEMENTS))? {
        0 => Ok(Term::EMPTY_TUPLE),
        size => heap.filled(Kind::Tuple, &[], size, element),
    }
}

/// With no position, the element comes last.
pub(super) fn insert(heap: &mut Heap, position: Option<Term>, tuple: Term, element: Term) -> Outcome {
    let elements = heap.need(tuple.as_tuple().filter(|elements| elements.len() < MOST_TUPLE_ELEMENTS))?;
    let (before, after) =
        heap.need(elements.split_at_checked(position.map_or(elements.len(), |at| index(at) as usize)))?;
    heap.charge(elements.len());
    Ok(heap.boxed(Kind::Tuple, [before, &[element], after]))
}

pub(super) fn delete(heap: &mut Heap, position: Term, tuple: Term) -> Outcome {
    match tuple.as_tuple().and_then(|elements| elements.split_at_checked(index(position) as usize)) {
        Some(([], [_])) => Ok(Term::EMPTY_TUPLE),
        Some((before, [_, after @ ..])) => {
            heap.charge(before.len() + after.len());
            Ok(heap.boxed(Kind::Tuple, [before, after]))
        }
        _ => Err(heap.badarg()),
    }
}

pub(super) fn from_list(heap: &mut Heap, mut list: Term) -> Outcome {
    let mut elements = SmallVec::<[Term; 16]>::new();
    sliced(heap, move |heap, steps| {
        ready!(each(heap, steps, &mut list, |heap, element| {
            elements.push(element);
            heap.require(elements.len() <= MOST_TUPLE_ELEMENTS)
        }));
        Ok(Some(heap.tuple(&elements)))
    })
}
