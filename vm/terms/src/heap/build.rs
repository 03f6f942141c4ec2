//! Makes terms. Each is complete before anything else can see it.

use super::Heap;
use crate::term::{holds_terms, kind_of};
use crate::{Outcome, RecordType, Term};
use loomvm_spec::term::{BOXED_TAG, Kind, LIST_TAG, closure_shape, header};
use std::cell::Cell;
use std::sync::atomic::{AtomicU64, Ordering};

/// A number that the OS process has not given before. They rise within each thread.
fn unique() -> u64 {
    const BATCH: u64 = 1 << 10;
    static NEXT_BATCH: AtomicU64 = AtomicU64::new(0);
    thread_local!(static NEXT: Cell<u64> = const { Cell::new(0) });
    let number =
        if NEXT.get().is_multiple_of(BATCH) { NEXT_BATCH.fetch_add(BATCH, Ordering::Relaxed) } else { NEXT.get() };
    NEXT.set(number + 1);
    number
}

/// Copies a few terms with no call to `memcpy`.
///
/// # Safety
/// `to` must have room for them, apart from `from`.
#[inline(always)]
unsafe fn copy_terms(to: *mut Term, from: &[Term]) {
    let (count, from) = (from.len(), from.as_ptr());
    // SAFETY: passed on from the caller; the two moves of each arm overlap, and stay within `count`.
    unsafe {
        let ends = |width: usize| {
            to.copy_from_nonoverlapping(from, width);
            to.add(count - width).copy_from_nonoverlapping(from.add(count - width), width);
        };
        match count {
            0 => {}
            1..=2 => ends(1),
            3..=4 => ends(2),
            5..=8 => ends(4),
            9..=16 => ends(8),
            _ => to.copy_from_nonoverlapping(from, count),
        }
    }
}

/// # Safety
/// The `count` words after `first` must hold what this kind has.
#[inline(always)]
unsafe fn finish(first: *mut u64, kind: Kind, count: usize) -> Term {
    // SAFETY: passed on from the caller.
    unsafe {
        first.write(header(kind, count));
        Term::from_word(first as u64 + BOXED_TAG)
    }
}

impl Heap {
    /// `[head | tail]`.
    #[inline(always)]
    pub fn cons(&mut self, head: Term, tail: Term) -> Term {
        let cell = self.allocate(2);
        // SAFETY: the two words are new.
        unsafe {
            cell.cast::<[Term; 2]>().write([head, tail]);
            Term::from_word(cell as u64 + LIST_TAG)
        }
    }

    /// A proper list. Its size is not checked against the budget.
    pub fn list(&mut self, elements: impl DoubleEndedIterator<Item = Term>) -> Term {
        elements.rev().fold(Term::NIL, |tail, head| self.cons(head, tail))
    }

    /// A tuple. Its size is not checked against the budget.
    #[inline]
    pub fn tuple(&mut self, elements: &[Term]) -> Term {
        if elements.is_empty() { Term::EMPTY_TUPLE } else { self.boxed(Kind::Tuple, [elements]) }
    }

    /// A record, which must be given a value for each field.
    pub fn record(&mut self, ty: RecordType, fields: &[Term]) -> Term {
        assert_eq!(ty.fields().len(), fields.len());
        self.boxed(Kind::Record, [&[ty.term()], fields])
    }

    /// A closure of the function with this number in `program`.
    pub fn closure(&mut self, function: u32, program: u64, arity: u8, captured: &[Term]) -> Term {
        let head = [Term::count(function as usize), Term::immediate(closure_shape(program, arity.into()))];
        self.boxed(Kind::Closure, [&head, captured])
    }

    /// A float, which must be finite.
    #[inline(always)]
    pub fn float(&mut self, value: f64) -> Term {
        debug_assert!(value.is_finite());
        self.boxed_words(Kind::Float, [value.to_bits()])
    }

    /// A reference that differs from all others.
    pub fn new_reference(&mut self) -> Term {
        self.reference(unique())
    }

    /// The reference with this number.
    pub fn reference(&mut self, number: u64) -> Term {
        self.boxed_words(Kind::Reference, [number])
    }

    /// A new array that has `element` in each of its places.
    pub fn array(&mut self, length: usize, element: Term) -> Outcome {
        self.filled(Kind::Array, &[Term::count(unique() as usize)], length, element)
    }

    /// The term that has `header` and then `fields`.
    ///
    /// # Safety
    /// They must be the terms that a term with that header holds.
    pub unsafe fn construct(&mut self, header: u64, fields: &[Term]) -> Term {
        // SAFETY: passed on from the caller.
        self.boxed(unsafe { kind_of(header) }, [fields])
    }

    /// A copy of `term` that has `value` at `position`, which counts from the header.
    ///
    /// # Safety
    /// `term` must be boxed and hold terms, and stay well formed with that change.
    pub unsafe fn copy_with(&mut self, term: Term, position: usize, value: Term) -> Term {
        // SAFETY: passed on from the caller.
        let kind = unsafe { kind_of(*term.address()) };
        self.boxed_with(kind, term.fields(kind).unwrap_or_default(), position - 1, value)
    }

    /// A term of the terms of all parts.
    #[inline(always)]
    pub(crate) fn boxed<const PARTS: usize>(&mut self, kind: Kind, parts: [&[Term]; PARTS]) -> Term {
        debug_assert!(holds_terms(header(kind, 0)));
        let count = parts.iter().map(|part| part.len()).sum::<usize>();
        let first = self.allocate(count + 1);
        // SAFETY: the new words have room for all parts.
        unsafe {
            let mut next = first.add(1).cast::<Term>();
            for part in parts {
                copy_terms(next, part);
                next = next.add(part.len());
            }
            finish(first, kind, count)
        }
    }

    /// A term of `fields`, but with `value` at `index`.
    #[inline(always)]
    pub(crate) fn boxed_with(&mut self, kind: Kind, fields: &[Term], index: usize, value: Term) -> Term {
        assert!(index < fields.len());
        let copy = self.boxed(kind, [fields]);
        // SAFETY: nothing else has seen the copy.
        unsafe { copy.address().add(1 + index).write(value.word()) };
        copy
    }

    /// A term of `head`, then `count` times `element`.
    pub(crate) fn filled(&mut self, kind: Kind, head: &[Term], count: usize, element: Term) -> Outcome {
        let first = self.allocate_term(count.saturating_add(head.len() + 1))?;
        // SAFETY: the new words have room for both.
        unsafe {
            copy_terms(first.add(1).cast(), head);
            (0..count).for_each(|index| first.add(1 + head.len() + index).write(element.word()));
            Ok(finish(first, kind, head.len() + count))
        }
    }

    /// A term of a kind that holds no terms, or whose caller knows where those are.
    #[inline(always)]
    pub(crate) fn boxed_words<const COUNT: usize>(&mut self, kind: Kind, words: [u64; COUNT]) -> Term {
        let first = self.allocate(COUNT + 1);
        // SAFETY: the words are new.
        unsafe {
            first.add(1).cast::<[u64; COUNT]>().write(words);
            finish(first, kind, COUNT)
        }
    }

    /// The integer whose magnitude `fill` writes, to all of `most` words.
    #[inline]
    pub(crate) fn build_integer(
        &mut self,
        is_negative: bool,
        most: usize,
        fill: impl FnOnce(&mut crate::number::Output<'_>),
    ) -> Outcome {
        let first = self.try_allocate(most + 1)?;
        // SAFETY: the words are new, and the last that were allocated.
        unsafe {
            let mut output = crate::number::Output::new(std::slice::from_raw_parts_mut(first.add(1).cast(), most));
            fill(&mut output);
            let magnitude = output.finish();
            self.bump.top = first;
            if let Some(small) = crate::number::as_small(is_negative, magnitude) {
                return Ok(small);
            }
            if magnitude.len() > crate::number::MOST_LIMBS {
                return Err(self.system_limit());
            }
            self.bump.top = first.add(magnitude.len() + 1);
            Ok(finish(first, if is_negative { Kind::NegativeBignum } else { Kind::PositiveBignum }, magnitude.len()))
        }
    }
}

/// Builds a list from its first element on. It holds terms, so no collection may happen meanwhile.
#[derive(Clone, Copy)]
pub(crate) struct ListBuilder {
    first: Term,
    last: Term,
}

impl ListBuilder {
    pub const fn new() -> Self {
        Self { first: Term::NIL, last: Term::NIL }
    }

    #[inline(always)]
    pub fn push(&mut self, heap: &mut Heap, element: Term) {
        let cell = heap.cons(element, Term::NIL);
        self.first = self.finish(cell);
        self.last = cell;
    }

    /// The list, with this tail.
    #[inline(always)]
    pub fn finish(self, tail: Term) -> Term {
        if self.last == Term::NIL {
            return tail;
        }
        // SAFETY: the cell is young, and nothing else has seen it.
        unsafe { ((self.last.word() - LIST_TAG) as *mut Term).add(1).write(tail) };
        self.first
    }
}
