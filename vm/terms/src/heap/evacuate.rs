//! Copies what is reachable to the old space.
//!
//! It goes depth first and takes a term's last child first, which reads a structure that was built from
//! its leaves in the exact reverse of its allocation. A copied list cell gets its new address, which
//! has no tag, as its head; a copied boxed term gets its new word as its header.

use super::old::{LARGE_TERM, Large, OldSpace};
use super::ranges::{Ranges, Span};
use crate::bits::HEAP_BINARY_HEAD;
use crate::term::{count_of, has_kind, holds_terms, is_pointer, prefetch};
use loomvm_spec::term::{BOXED_TAG, DATA_WORD, Kind, LIST_TAG, PARENT_WORD, PRIMARY_MASK};
use std::ops::Range;
use std::ptr::null_mut;

/// The slots of a term with more words are visited one at a time, and not all stacked at once.
const WIDE: usize = 64;

/// The addresses that are being emptied.
trait Space {
    fn has(&mut self, address: usize) -> bool;

    #[inline(always)]
    fn moves(&mut self, word: u64) -> bool {
        is_pointer(word) && self.has(word as usize)
    }
}

impl Space for Span {
    #[inline(always)]
    fn has(&mut self, address: usize) -> bool {
        self.contains(address)
    }
}

impl Space for &mut Ranges {
    #[inline(always)]
    fn has(&mut self, address: usize) -> bool {
        self.contains(address)
    }
}

/// One collection.
pub(super) struct Evacuator<'a> {
    /// The usual case, which takes one compare.
    only: Option<Span>,
    from: Ranges,
    work: Work<'a>,
}

struct Work<'a> {
    to: &'a mut OldSpace,
    /// In the order of their addresses.
    large: &'a mut [Large],
    /// Slots of copies that still point into the space that is being emptied. Only its capacity is used.
    stack: Vec<*mut u64>,
    /// Slots of wide terms that have not been looked at.
    wide: Vec<Range<*mut u64>>,
}

impl<'a> Evacuator<'a> {
    pub fn new(from: Ranges, to: &'a mut OldSpace, large: &'a mut [Large]) -> Self {
        Self { only: from.only(), from, work: Work { to, large, stack: Vec::new(), wide: Vec::new() } }
    }

    /// Moves all that `slot` reaches, and updates it.
    ///
    /// # Safety
    /// `slot` must hold a term or zero.
    #[inline]
    pub unsafe fn visit(&mut self, slot: *mut u64) {
        // SAFETY: passed on from the caller. Zero is in no space.
        unsafe {
            match self.only {
                Some(only) if { only }.moves(*slot) => self.work.drain(only, slot),
                None if (&mut self.from).moves(*slot) => self.work.drain(&mut self.from, slot),
                _ => {}
            }
        }
    }
}

impl Work<'_> {
    /// # Safety
    /// `slot` must hold a term in `from`.
    #[inline(never)]
    unsafe fn drain(&mut self, mut from: impl Space, mut slot: *mut u64) {
        // The state of the loop stays in registers, and goes back to `self` only around slow paths.
        let (mut top, mut end) = (self.to.top, self.to.end);
        let (mut stack, mut depth, mut room) = (self.stack.as_mut_ptr(), 0, self.stack.capacity());
        macro_rules! allocate {
            ($words:expr) => {{
                if top.wrapping_add($words) > end {
                    self.to.grow($words);
                    (top, end) = (self.to.top, self.to.end);
                }
                top = top.add($words);
                top.sub($words)
            }};
        }
        // SAFETY: each slot that is taken holds a term in `from`, which is complete or has been copied. The
        // stack has room for a narrow term's slots before any of them is pushed.
        unsafe {
            loop {
                if room - depth < WIDE {
                    (stack, room) = self.grow_stack(depth);
                }
                let word = *slot;
                let mut next = null_mut::<u64>();
                let mut found = |child: *mut u64| {
                    *stack.add(depth) = next;
                    depth += usize::from(!next.is_null());
                    next = child;
                };
                if word & LIST_TAG != 0 {
                    let cell = (word - LIST_TAG) as *mut u64;
                    let (head, tail) = (*cell, *cell.add(1));
                    if head & PRIMARY_MASK == 0 {
                        *slot = head + LIST_TAG;
                    } else {
                        let copy = allocate!(2);
                        (*copy, *copy.add(1), *cell, *slot) = (head, tail, copy as u64, copy as u64 + LIST_TAG);
                        // The head goes first, so that a long list needs no stack.
                        if from.moves(tail) {
                            found(copy.add(1));
                        }
                        if from.moves(head) {
                            found(copy);
                        }
                    }
                } else {
                    let term = (word - BOXED_TAG) as *mut u64;
                    let (header, count) = (*term, count_of(*term));
                    if header & PRIMARY_MASK != 0 {
                        *slot = header;
                    } else if holds_terms(header) && count < WIDE {
                        let copy = allocate!(count + 1);
                        (*copy, *term, *slot) = (header, copy as u64 + BOXED_TAG, copy as u64 + BOXED_TAG);
                        for index in 1..count + 1 {
                            let field = *term.add(index);
                            *copy.add(index) = field;
                            if from.moves(field) {
                                prefetch(field);
                                found(copy.add(index));
                            }
                        }
                    } else if has_kind(header, Kind::Float) {
                        let copy = allocate!(2);
                        (*copy, *copy.add(1)) = (header, *term.add(1));
                        (*term, *slot) = (copy as u64 + BOXED_TAG, copy as u64 + BOXED_TAG);
                    } else if count < LARGE_TERM || !self.mark_large(term) {
                        let copy = allocate!(count + 1);
                        copy.copy_from_nonoverlapping(term, count + 1);
                        (*term, *slot) = (copy as u64 + BOXED_TAG, copy as u64 + BOXED_TAG);
                        if holds_terms(header) {
                            self.wide.push(copy.add(1)..copy.add(count + 1));
                        } else if has_kind(header, Kind::HeapBinary) {
                            *copy.add(DATA_WORD) = copy.add(HEAP_BINARY_HEAD) as u64;
                        } else if (has_kind(header, Kind::SubBinary) || has_kind(header, Kind::ShiftedSubBinary))
                            && from.moves(*copy.add(PARENT_WORD))
                        {
                            found(copy.add(PARENT_WORD));
                        }
                    }
                }
                slot = if !next.is_null() {
                    next
                } else if depth > 0 {
                    depth -= 1;
                    *stack.add(depth)
                } else if let Some(slot) = self.next_wide(&mut from) {
                    slot
                } else {
                    self.to.top = top;
                    return;
                };
            }
        }
    }

    /// # Safety
    /// The first `depth` places of the stack must have been written.
    #[cold]
    unsafe fn grow_stack(&mut self, depth: usize) -> (*mut *mut u64, usize) {
        // SAFETY: passed on from the caller.
        unsafe { self.stack.set_len(depth) };
        self.stack.reserve(WIDE + WIDE / 2);
        (self.stack.as_mut_ptr(), self.stack.capacity())
    }

    /// Keeps a term where it is, if it has a chunk to itself.
    #[cold]
    fn mark_large(&mut self, term: *mut u64) -> bool {
        let Ok(index) = self.large.binary_search_by_key(&term, |large| large.chunk.start()) else { return false };
        let large = &mut self.large[index];
        if !std::mem::replace(&mut large.is_marked, true) {
            self.wide.push(term.wrapping_add(1)..large.chunk.end());
        }
        true
    }

    #[inline(always)]
    fn next_wide(&mut self, from: &mut impl Space) -> Option<*mut u64> {
        loop {
            let slots = self.wide.last_mut()?;
            while slots.start < slots.end {
                let slot = slots.start;
                slots.start = slot.wrapping_add(1);
                // SAFETY: the range is of a term that holds terms.
                if from.moves(unsafe { *slot }) {
                    return Some(slot);
                }
            }
            self.wide.pop();
        }
    }
}
