//! What a safepoint does for terms: it finishes a built-in that has paused, and collects the heap.

use super::frames::{self, Place};
use super::{Machine, State};
use crate::Error;
use loomvm_spec::frame::{RETURN_SLOT, SEEN_MARK};
use loomvm_spec::term::SUSPENDED;
use loomvm_terms::{Collection, Continuation, Term};
use std::ops::ControlFlow;

/// One frame in this many is marked as seen, since returning to a marked address is mispredicted.
const MARK_EVERY: usize = 32;

/// A built-in that has paused.
#[derive(Default)]
pub(crate) struct Suspension {
    rest: Option<Continuation>,
    /// Its result, until compiled code takes that.
    pub result: Option<Term>,
}

impl Machine {
    /// Charges the work that the heap has counted, and asks for a safepoint if it wants a collection.
    /// This must follow whatever makes terms.
    #[inline]
    pub fn settle_heap(&mut self) {
        if self.heap.needs_attention() {
            self.context.reductions -= self.heap.take_work() as i64;
            if self.heap.wants_collection() {
                self.meter.cut_slice(&mut self.context.reductions);
            }
        }
    }

    /// If the latest failure is only a built-in that pauses, has the next safepoint go on with it, and gives
    /// what stands for its result until then.
    #[cold]
    pub fn suspend(&mut self) -> Option<u64> {
        self.rare().suspension.rest = Some(self.heap.take_suspended()?);
        self.meter.cut_slice(&mut self.context.reductions);
        Some(SUSPENDED)
    }

    #[inline]
    pub(super) fn has_work_for_safepoint(&self) -> bool {
        match &self.rare {
            Some(rare) => rare.call.is_none() && (self.heap.wants_collection() || rare.suspension.rest.is_some()),
            None => self.heap.wants_collection(),
        }
    }

    /// Does some of that work. Gives the next state, or none if the process may go on from this one.
    ///
    /// # Safety
    /// `state` must be where the machine is, and `place` that of the state, a safepoint.
    #[cold]
    pub(super) unsafe fn tend_heap(&mut self, state: State, place: Place) -> Result<Option<State>, Error> {
        if self.rare.as_ref().is_some_and(|rare| rare.suspension.rest.is_some()) {
            self.next_slice(false)?;
            let outcome = self.rare().suspension.rest.take().map(|rest| rest.resume(&mut self.heap));
            self.settle_heap();
            match (outcome, state) {
                // SAFETY: the interpreter has stopped just after the call of the built-in.
                (Some(Ok(result)), State::Served(next)) => unsafe {
                    *(*next.sub(1)).result_in(self.context.frame) = result.word()
                },
                (Some(Ok(result)), _) => self.rare().suspension.result = Some(result),
                _ => return Ok(Some(if self.suspend().is_some() { state } else { State::Failed(place) })),
            }
        }
        // SAFETY: passed on from the caller.
        let has_failed = self.heap.wants_collection() && !unsafe { self.collect(Some(place)) };
        Ok(has_failed.then_some(State::Failed(place)))
    }

    /// Releases the objects that only the terms of a call that has ended held.
    pub fn collect_idle(&mut self) {
        if self.heap.bytes_in_use() > 0 {
            self.heap.want_major_collection();
            // SAFETY: there is no frame.
            unsafe { self.collect(None) };
            (_, self.failure) = (self.heap.take_cause(), None);
        }
    }

    /// False if the memory limit is passed or a finalizer has failed.
    ///
    /// # Safety
    /// The context's frame must be at `place`, a safepoint, or there be none.
    unsafe fn collect(&mut self, place: Option<Place>) -> bool {
        let (linked, context, member) = (self.linked(), &mut self.context, &mut self.member);
        self.heap.set_budget(self.memory.heap_budget());
        // Only the ops just after a catching call read what it caught.
        let mut result = self.rare.as_mut().and_then(|rare| {
            rare.caught.forget_terms();
            rare.suspension.result.as_mut()
        });
        // SAFETY: the site records and the program's list of globals name every live term, and nothing else.
        let collected = unsafe {
            self.heap.collect(|roots, collection| {
                result.iter_mut().for_each(|result| roots.keep(result));
                linked.term_globals.iter().for_each(|&global| roots.visit(&mut *context.globals.add(global)));
                member.iter_mut().for_each(|member| member.keep_terms(roots, collection == Collection::Minor));
                let (Some(place), mut depth) = (place, 0) else { return };
                frames::walk(linked, context.frame, place, |frame| {
                    let mut registers = frame.for_each_term(|slot| roots.visit(&mut *slot));
                    while registers != 0 {
                        roots.visit(&mut context.int_registers[registers.trailing_zeros() as usize]);
                        registers &= registers - 1;
                    }
                    // The callers of a marked frame have not run since a collection made all their terms old.
                    let return_slot = &mut *frame.slots.add(RETURN_SLOT);
                    if collection == Collection::Minor && *return_slot as usize & SEEN_MARK != 0 {
                        return ControlFlow::Break(());
                    }
                    depth += 1;
                    *return_slot |= if depth % MARK_EVERY == 0 { SEEN_MARK as u64 } else { 0 };
                    ControlFlow::Continue(())
                });
            })
        };
        self.memory.set_heap_bytes(self.heap.bytes_in_use());
        collected.is_ok() && self.failure.is_none()
    }
}
