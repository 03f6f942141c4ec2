//! A call as a future.

use super::Process;
use crate::machine::{Machine, State};
use crate::processes::host::HostCall;
use crate::runtime::buffers::{self, Detached};
use crate::{Error, Limits};
use loomvm_sdk::Handle;
use loomvm_spec::ids::FuncId;
use std::ptr::NonNull;
use std::task::{Context, Poll, ready};

/// A call that has its arguments. Forgetting one is safe: it has taken the machine out of its process, and borrows
/// nothing of the host's while that runs.
pub(super) struct Flight<'a> {
    /// None once the call has ended.
    running: Option<(HostCall, NonNull<Machine>, &'a mut Process)>,
    function: FuncId,
    copies: Detached,
    _lent: Vec<Handle>,
}

// SAFETY: a machine is `Send`, and so are the host's bytes.
unsafe impl Send for Flight<'_> {}

impl<'a> Flight<'a> {
    /// # Safety
    /// The first frame must hold the arguments of `function`. The bytes that they borrow must be valid for `'a`, and
    /// `lent` keep alive the objects that they do.
    pub unsafe fn new(process: &'a mut Process, function: FuncId, lent: Vec<Handle>) -> Self {
        let stand_in = Machine::new(process.program(), &Limits { fuel: Some(0), ..Limits::default() });
        let mut machine = std::mem::replace(&mut process.0, stand_in);
        // SAFETY: passed on from the caller. The machine goes back into a box only once the call has ended.
        unsafe {
            let (copies, callee) = (buffers::detach(&mut machine), &machine.linked().functions[function]);
            let state: State = machine.prepare(callee);
            machine.paused = Some(state);
            let machine = NonNull::from(Box::leak(machine));
            Self {
                running: Some((HostCall::new(machine, true, false), machine, process)),
                function,
                copies,
                _lent: lent,
            }
        }
    }

    /// Gives the process its machine back.
    fn land(&mut self) -> &'a mut Process {
        let (_, machine, process) = self.running.take().expect("a future is not polled after it has ended");
        // SAFETY: the call has ended, so nothing else uses the machine, and the host's bytes are still borrowed.
        unsafe {
            process.0 = Box::from_raw(machine.as_ptr());
            // A dirty call that was given up may still be writing to the copies.
            if process.0.has_pending_call() {
                process.0.paused = Some(State::Returned);
            } else {
                self.copies.write_back();
            }
        }
        process
    }
}

/// When it gives the process, the results are in the first frame and the call must be closed.
impl<'a> Future for Flight<'a> {
    type Output = Result<&'a mut Process, Error>;

    fn poll(mut self: std::pin::Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        let (call, ..) = self.running.as_mut().expect("a future is not polled after it has ended");
        let outcome = ready!(call.poll_async(context.waker()));
        let process = self.land();
        Poll::Ready(match outcome {
            Ok(_) => Ok(process),
            // SAFETY: it has no loans left.
            Err(error) => Err((unsafe { process.close_call() }, error).1),
        })
    }
}

impl Drop for Flight<'_> {
    fn drop(&mut self) {
        let Some((call, ..)) = &mut self.running else { return };
        let (has_returned, function) = (call.cancel().is_ok(), self.function);
        let process = self.land();
        // SAFETY: it has no loans left, and if it has returned then its results are there.
        unsafe {
            if has_returned {
                drop(super::value::take_results(process, function, None));
            }
            process.close_call();
        }
    }
}
