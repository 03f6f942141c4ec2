//! The terms of a program that no process owns.

use crate::{Cause, CopyOptions, Environment, Fragment, Heap, Outcome, Term, external};
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

/// An area that only grows. No collection moves or frees its terms, and any thread may add one.
pub struct Literals {
    /// It is never collected.
    area: Mutex<Heap>,
    /// Its chunks, whose sizes grow so that they stay few.
    ranges: boxcar::Vec<Range<usize>>,
    /// After the heap, which points at it.
    environment: std::sync::Arc<Environment>,
}

impl Literals {
    /// An empty area. The hooks of `environment` are given heaps that are in no process.
    ///
    /// # Safety
    /// The hooks must be sound for those, and no literal may be used after the area is dropped.
    pub unsafe fn new(environment: Environment) -> Self {
        let environment = std::sync::Arc::new(environment);
        // SAFETY: passed on from the caller; the environment is dropped last.
        Self { area: Mutex::new(unsafe { Heap::new(&environment) }), ranges: boxcar::Vec::new(), environment }
    }

    /// Adds the literal whose bytes passed [`check`](loomvm_spec::term::external::check).
    pub fn decode(&self, bytes: &[u8]) -> Result<Term, Cause> {
        // SAFETY: no term leaves the closure but its result.
        unsafe { self.make(usize::MAX, |heap| external::decode_literal(heap, bytes)) }
    }

    /// Adds the term that `build` makes on a scratch heap with this budget. It may suspend. An array in it is
    /// `badarg`. The reason of an exception is not kept: it is `undefined` unless it is an immediate.
    ///
    /// # Safety
    /// `build` may use no other terms than literals of this area, and keep none of the scratch heap.
    pub unsafe fn make(&self, budget: usize, build: impl FnOnce(&mut Heap) -> Outcome) -> Result<Term, Cause> {
        // SAFETY: passed on from the caller.
        let mut scratch = unsafe { Heap::new(&self.environment) };
        scratch.set_budget(budget);
        let built = build(&mut scratch);
        let options = CopyOptions { literals: Some(self), refuses_arrays: true };
        let copy = scratch.finish(built).and_then(|term| Fragment::new(&mut scratch, term, options));
        let copy = copy.map_err(|_| cause_of(&mut scratch))?;
        let mut area = self.area.lock().unwrap_or_else(PoisonError::into_inner);
        let literal = copy.copy_into(&mut area).map_err(|_| cause_of(&mut area))?;
        if let Some(newest) = area.young_ranges().next().filter(|newest| !self.contains(newest.start as u64)) {
            self.ranges.push(newest);
        }
        Ok(literal)
    }

    /// Whether the word of a list cell or boxed term points into the area.
    #[inline]
    pub fn contains(&self, word: u64) -> bool {
        self.ranges.iter().any(|(_, range)| range.contains(&(word as usize)))
    }
}

fn cause_of(heap: &mut Heap) -> Cause {
    match heap.take_cause() {
        Some(Cause::Exception(class, reason)) if !reason.is_immediate() => {
            Cause::Exception(class, crate::atoms::UNDEFINED)
        }
        cause => cause.unwrap_or(Cause::Interrupted),
    }
}
