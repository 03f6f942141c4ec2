//! Built-ins on maps. Those that list a map do so in key order.

use super::lists::{each, fill};
use crate::heap::ListBuilder;
use crate::map::{self, MapBuilder};
use crate::sort::Sorter;
use crate::work::{ready, sliced};
use crate::{Heap, Order, Outcome, Term, atoms};

/// The steps of one change to a map.
const PUT_STEPS: usize = 16;

pub(super) fn is_key(heap: &mut Heap, key: Term, term: Term) -> Outcome {
    map::find(heap, term, key).map(|value| Term::boolean(value.is_some()))
}

pub(super) fn size(heap: &mut Heap, term: Term) -> Outcome {
    map::expect(heap, term).map(|map| Term::count(map.size()))
}

pub(super) fn take(heap: &mut Heap, key: Term, term: Term) -> Outcome {
    let Some(value) = map::find(heap, term, key)? else { return Ok(atoms::ERROR) };
    map::remove(heap, term, key).map(|rest| heap.tuple(&[value, rest]))
}

/// The smaller map is put into the larger, unless they are so alike in size that a new one is quicker.
pub(super) fn merge(heap: &mut Heap, left: Term, right: Term) -> Outcome {
    let (first, second) = (map::expect(heap, left)?, map::expect(heap, right)?);
    let overwrites = second.size() <= first.size();
    let (mut merged, larger, smaller) = if overwrites { (left, first, second) } else { (right, second, first) };
    if smaller.small_parts().is_none() && smaller.size() * 4 > larger.size() {
        let (mut entries, mut builder) = (first.entries().chain(second.entries()), MapBuilder::default());
        return sliced(heap, move |heap, steps| {
            while steps.take() {
                let Some(entry) = entries.next() else { return builder.finish(heap).map(Some) };
                builder.push(heap, entry)?;
            }
            Ok(None)
        });
    }
    let mut entries = smaller.entries();
    sliced(heap, move |heap, steps| {
        while steps.take() {
            let Some([key, value]) = entries.next() else { return Ok(Some(merged)) };
            if overwrites || map::find(heap, merged, key)?.is_none() {
                merged = map::put(heap, merged, key, value)?;
            }
            steps.spend(PUT_STEPS);
        }
        Ok(None)
    })
}

pub(super) fn from_list(
    heap: &mut Heap,
    mut list: Term,
    entry: impl Fn(Term) -> Option<[Term; 2]> + Send + 'static,
) -> Outcome {
    let mut builder = MapBuilder::default();
    sliced(heap, move |heap, steps| {
        ready!(each(heap, steps, &mut list, |heap, element| heap
            .need(entry(element))
            .and_then(|entry| builder.push(heap, entry))));
        builder.finish(heap).map(Some)
    })
}

pub(super) fn to_list(heap: &mut Heap, term: Term, element: fn(&mut Heap, [Term; 2]) -> Term) -> Outcome {
    let map = map::expect(heap, term)?;
    if let Some((keys, values)) = map.small_parts() {
        return Ok(keys.iter().zip(values).rfold(Term::NIL, |tail, (&key, &value)| {
            let head = element(heap, [key, value]);
            heap.cons(head, tail)
        }));
    }
    let (mut sorter, mut sorted, mut list) =
        (Sorter::new(map.entries().collect(), Order::Key), None, ListBuilder::new());
    sliced(heap, move |heap, steps| {
        let sorted = match &mut sorted {
            Some(sorted) => sorted,
            None => sorted.insert(ready!(sorter.advance(heap, steps)).into_iter()),
        };
        Ok(fill(heap, steps, &mut list, sorted, element))
    })
}
