//! After a failure, releases what frames hold, up to a handler or to the host (O32).

use super::exception::{Exception, TRACED_IN_TERM, Trace};
use super::frames::{self, Place};
use super::{Machine, State};
use crate::interp::Instr;
use crate::runtime::{buffers, objects};
use crate::{Error, ErrorKind};
use loomvm_spec::Ty;
use loomvm_spec::frame::HEADER_SLOTS;
use loomvm_spec::ids::FuncId;
use loomvm_spec::term::NIL;
use std::ops::ControlFlow;

/// A call that catches: where its frame waits, its callee, and that one's frame.
type Handler = (Place, FuncId, *mut u64);

impl Machine {
    /// Goes on after the nearest catching call, if the failure is an exception and there is one. Otherwise
    /// leaves no frame, and gives the failure with its stack.
    ///
    /// # Safety
    /// The context's frame must be at `place`.
    #[inline(never)]
    pub(super) unsafe fn unwind(&mut self, place: Place) -> Result<State, Error> {
        // Taken now, so that it is not one of a finalizer below.
        let mut failure = self.take_failure();
        if self.has_pending_call() {
            self.abandon_call();
        }
        let (mut trace, mut handler) = (self.new_trace(), None::<Handler>);
        let (linked, top, this) = (self.linked(), self.context.frame, std::ptr::from_mut(self));
        // SAFETY: passed on from the caller. Each frame above the handler is visited once, and is then given up.
        unsafe {
            frames::walk(linked, top, place, |frame| {
                trace.push(&frame);
                if handler.is_none() && failure.is_ok() && frame.slots != top {
                    handler = frame.handler().map(|(callee, slots)| (frame.place, callee, slots));
                }
                if handler.is_none() {
                    frame.for_each_root(|word, is_pointer| {
                        objects::release(this.cast(), word, is_pointer);
                        // A panic cannot be caught, whatever failed before it.
                        let panic = (*this).failure.take().filter(|error| error.kind() == ErrorKind::Panic);
                        if let Some(panic) = panic.filter(|_| failure.is_ok() && linked.module.has_terms()) {
                            failure = Err(panic);
                        }
                    });
                }
                if handler.is_some() && trace.len() >= TRACED_IN_TERM {
                    ControlFlow::Break(())
                } else {
                    ControlFlow::Continue(())
                }
            });
        }
        let error = match (failure, handler) {
            // SAFETY: the frames above the handler's have been given up.
            (Ok(exception), Some(handler)) => return Ok(unsafe { self.catch(exception, trace, handler) }),
            (Ok(exception), None) => {
                self.note_exit(&exception, &trace);
                self.uncaught(exception, *trace)
            }
            (Err(error), _) => trace.attach_to(linked, error),
        };
        self.rare.take_if(|rare| rare.call.is_none());
        self.meter.end_slice(&mut self.context.reductions);
        self.free_stack();
        Err(error)
    }

    /// Returns to the handler's frame as its callee would, with results that are all null.
    unsafe fn catch(&mut self, exception: Exception, trace: Box<Trace>, (place, callee, frame): Handler) -> State {
        self.remember(exception, trace);
        self.settle_heap();
        let results = &self.linked().module.functions[callee].signature.results;
        // SAFETY: a caller makes room for its callee's results, and waits at `place`. The null buffer is static.
        unsafe {
            for (slot, ty) in (HEADER_SLOTS..).zip(results) {
                *frame.add(slot) = match ty {
                    Ty::Term => NIL,
                    Ty::Buffer => buffers::held_null(),
                    _ => 0,
                };
            }
            match place {
                #[cfg(jit)]
                Place::Compiled(address) => {
                    (self.context.frame, self.context.position) = (frame, callee.as_u32() as usize);
                    *frame.add(loomvm_spec::frame::RETURN_SLOT) = address as u64;
                    self.return_to_compiled()
                }
                Place::Interpreted(call) => self.return_to_interpreted(call as *const Instr, frame, results.len()),
                _ => unreachable!("only a frame that has begun makes a call"),
            }
        }
    }
}
