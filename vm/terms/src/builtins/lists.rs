//! Built-ins on lists. Each yields on a long one.

use crate::hash::hash;
use crate::heap::ListBuilder;
use crate::sort::Sorter;
use crate::work::{Steps, ready, sliced};
use crate::{Heap, Order, Outcome, Term, atoms, equal, ops};
use hashbrown::HashMap;
use smallvec::SmallVec;

/// Visits elements until `visit` gives false or the list ends, and gives whether it ended. None if the
/// steps run out first. An improper list raises `improper`.
#[inline(always)]
pub(super) fn walk(
    heap: &mut Heap,
    steps: &mut Steps,
    list: &mut Term,
    improper: Term,
    mut visit: impl FnMut(&mut Heap, Term) -> Outcome<bool>,
) -> Outcome<Option<bool>> {
    let mut rest = *list;
    let end = loop {
        let Some((head, tail)) = rest.as_cons() else {
            break if rest == Term::NIL { Some(true) } else { return Err(heap.error(improper)) };
        };
        if !steps.take() {
            break None;
        }
        if !visit(heap, head)? {
            break Some(false);
        }
        rest = tail;
    };
    *list = rest;
    Ok(end)
}

/// [`walk`] to the end of a list that is `badarg` unless it is proper.
#[inline(always)]
pub(super) fn each(
    heap: &mut Heap,
    steps: &mut Steps,
    list: &mut Term,
    mut visit: impl FnMut(&mut Heap, Term) -> Outcome<()>,
) -> Outcome<Option<bool>> {
    walk(heap, steps, list, atoms::BADARG, |heap, element| visit(heap, element).map(|()| true))
}

/// Adds elements to `list` until there are no more, which gives the whole, or the steps run out.
#[inline(always)]
pub(super) fn fill<T>(
    heap: &mut Heap,
    steps: &mut Steps,
    list: &mut ListBuilder,
    items: &mut impl Iterator<Item = T>,
    element: impl Fn(&mut Heap, T) -> Term,
) -> Option<Term> {
    while steps.take() {
        let Some(item) = items.next() else { return Some(list.finish(Term::NIL)) };
        let element = element(heap, item);
        list.push(heap, element);
    }
    None
}

pub(super) fn collect(heap: &mut Heap, mut elements: impl Iterator<Item = Term> + Send + 'static) -> Outcome {
    heap.allow(elements.size_hint().0.saturating_mul(2 * size_of::<Term>()))?;
    let mut list = ListBuilder::new();
    sliced(heap, move |heap, steps| Ok(fill(heap, steps, &mut list, &mut elements, |_, element| element)))
}

pub(super) fn length(heap: &mut Heap, mut list: Term) -> Outcome {
    let mut count = 0;
    sliced(heap, move |heap, steps| {
        ready!(each(heap, steps, &mut list, |_, _| {
            count += 1;
            Ok(())
        }));
        Ok(Some(Term::count(count)))
    })
}

pub(super) fn append(heap: &mut Heap, mut left: Term, right: Term) -> Outcome {
    let mut copy = ListBuilder::new();
    sliced(heap, move |heap, steps| {
        ready!(each(heap, steps, &mut left, |heap, element| {
            copy.push(heap, element);
            Ok(())
        }));
        Ok(Some(copy.finish(right)))
    })
}

pub(super) fn reverse_onto(heap: &mut Heap, mut list: Term, mut tail: Term) -> Outcome {
    sliced(heap, move |heap, steps| {
        ready!(each(heap, steps, &mut list, |heap, element| {
            tail = heap.cons(element, tail);
            Ok(())
        }));
        Ok(Some(tail))
    })
}

/// Erlang matches the first two cells itself, and leaves the rest to `reverse/2`.
pub(super) fn reverse(heap: &mut Heap, list: Term) -> Outcome {
    let second = list.as_cons().map_or(list, |(_, tail)| tail);
    if second != Term::NIL && second.as_cons().is_none() {
        return Err(heap.error(atoms::FUNCTION_CLAUSE));
    }
    reverse_onto(heap, list, Term::NIL)
}

pub(super) fn sort(heap: &mut Heap, mut list: Term) -> Outcome {
    let (mut elements, mut sorter, mut sorted, mut result) = (Vec::new(), None, None, ListBuilder::new());
    sliced(heap, move |heap, steps| {
        ready!(walk(heap, steps, &mut list, atoms::FUNCTION_CLAUSE, |_, element| {
            elements.push([element]);
            Ok(true)
        }));
        let sorter = sorter.get_or_insert_with(|| Sorter::new(std::mem::take(&mut elements), Order::Term));
        let sorted = match &mut sorted {
            Some(sorted) => sorted,
            None => sorted.insert(ready!(sorter.advance(heap, steps)).into_iter()),
        };
        Ok(fill(heap, steps, &mut result, sorted, |_, [element]| element))
    })
}

/// How often each term is still to be removed, by its hash.
#[derive(Default)]
struct Counts(HashMap<u64, SmallVec<[(Term, usize); 1]>>);

impl Counts {
    fn of(&mut self, heap: &mut Heap, term: Term, adds: bool) -> Outcome<Option<&mut usize>> {
        let hash = hash(heap, term)?;
        let alike = if adds { Some(self.0.entry(hash).or_default()) } else { self.0.get_mut(&hash) };
        let Some(alike) = alike else { return Ok(None) };
        let mut index = 0;
        while index < alike.len() && !equal(heap, alike[index].0, term)? {
            index += 1;
        }
        alike.extend((adds && index == alike.len()).then_some((term, 0)));
        Ok(alike.get_mut(index).map(|(_, count)| count))
    }
}

/// `--`, in time that is linear in both lists.
pub(super) fn subtract(heap: &mut Heap, mut left: Term, mut right: Term) -> Outcome {
    // One element is the usual case, and needs no table.
    let mut only = right.as_cons().filter(|&(_, tail)| tail == Term::NIL).map(|(head, _)| head);
    right = if only.is_some() { Term::NIL } else { right };
    let (mut counts, mut kept) = (Counts::default(), ListBuilder::new());
    sliced(heap, move |heap, steps| {
        ready!(each(heap, steps, &mut right, |heap, element| {
            counts.of(heap, element, true).map(|count| count.into_iter().for_each(|count| *count += 1))
        }));
        ready!(each(heap, steps, &mut left, |heap, element| {
            let count = if counts.0.is_empty() { None } else { counts.of(heap, element, false)? };
            match (count, only) {
                (Some(count @ 1..), _) => *count -= 1,
                (_, Some(unwanted)) if equal(heap, element, unwanted)? => only = None,
                _ => kept.push(heap, element),
            }
            Ok(())
        }));
        Ok(Some(kept.finish(Term::NIL)))
    })
}

pub(super) fn member(heap: &mut Heap, wanted: Term, mut list: Term) -> Outcome {
    sliced(heap, move |heap, steps| {
        let has_ended =
            ready!(walk(heap, steps, &mut list, atoms::BADARG, |heap, element| Ok(!equal(heap, element, wanted)?)));
        Ok(Some(Term::boolean(!has_ended)))
    })
}

/// What `found` makes of the first tuple whose element at `position` compares equal to `key`, else `false`.
pub(super) fn keyfind(heap: &mut Heap, key: Term, position: Term, mut list: Term, found: fn(Term) -> Term) -> Outcome {
    let index = heap.need(position.as_count().and_then(|position| position.checked_sub(1)))?;
    sliced(heap, move |heap, steps| {
        ready!(walk(heap, steps, &mut list, atoms::BADARG, |heap, element| {
            let candidate = element.as_tuple().and_then(|elements| elements.get(index));
            candidate.map_or(Ok(true), |&candidate| Ok(!ops::like(heap, candidate, key)?))
        }));
        Ok(Some(list.as_cons().map_or(atoms::FALSE, |(tuple, _)| found(tuple))))
    })
}
