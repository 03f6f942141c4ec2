//! Ends a failed call (O32).

use super::Machine;
use super::frames::{self, Place};
use crate::runtime::objects;
use crate::{Error, ErrorKind};
use loomvm_spec::Trap;
use std::ops::ControlFlow;

/// How many of the innermost calls an error lists.
const TRACED_CALLS: usize = 32;

impl Machine {
    /// Releases what every frame holds, from the context's outward, and gives the failure with its stack.
    ///
    /// # Safety
    /// The context's frame must be at `place`.
    #[cold]
    pub(super) unsafe fn unwind(&mut self, place: Place) -> Error {
        if let Some(trap) = Trap::from_code(std::mem::take(&mut self.context.trap)) {
            self.fail(Error::of_trap(trap));
        }
        // Taken now, so that it is not one of a finalizer below.
        let error = self
            .failure
            .take()
            .unwrap_or_else(|| Error::new(ErrorKind::Provider, "a provider failed, and gave no reason"));
        let (linked, top, call) = (self.linked(), self.context.frame, self.as_call());
        let (mut stack, mut calls) = (Vec::new(), 0);
        // SAFETY: passed on from the caller. Each frame is visited once, and is then given up.
        unsafe {
            frames::walk(linked, top, place, |frame| {
                frame.for_each_root(|word, is_pointer| _ = objects::release(call, word, is_pointer));
                for call in frame.calls() {
                    stack.extend((calls < TRACED_CALLS).then(|| frames::describe(linked, call)));
                    calls += 1;
                }
                ControlFlow::Continue(())
            });
        }
        self.failure = None;
        self.meter.end_slice(&mut self.context.reductions);
        self.free_stack();
        error.with_stack(stack, calls.saturating_sub(TRACED_CALLS))
    }
}
