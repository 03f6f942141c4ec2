//! An `async` export as a task of the C ABI.

use crate::host::services;
use crate::returns::Returns;
use crate::trampoline::{Failure, guard};
use loomvm_abi::{self as abi, Call, FAILED, OK, PENDING, Reply, Status};
use std::ffi::c_void;
use std::pin::Pin;
use std::task::{Context, Poll, RawWaker, RawWakerVTable, Waker};

/// Only a future that is `Send` may be awaited by an export, since its process may move.
#[inline(always)]
pub fn sendable<F: Future + Send>(future: F) -> F {
    future
}

/// Leaves `body` as the rest of `call`.
///
/// # Safety
/// `call` must be that of a running export which may yield, and gives the results of `R`. All that `body` holds must
/// be `Send` or belong to the call.
pub unsafe fn suspend<R: Returns, F: Future<Output = Result<R::Ready, Failure>>>(call: *mut Call, body: F) -> Status {
    let task = abi::Task { state: Box::into_raw(Box::new(body)).cast(), poll: poll::<R, F>, free: free::<F> };
    // SAFETY: passed on from the caller.
    unsafe { (services().processes.suspend)(call, &task) };
    PENDING
}

unsafe extern "C" fn poll<R: Returns, F: Future<Output = Result<R::Ready, Failure>>>(
    state: *mut c_void,
    call: *mut Call,
    pid: abi::Term,
    results: *mut u64,
) -> Status {
    let mut polled = Poll::Ready(Err(Failure(())));
    // SAFETY: the state is the box of `suspend`, which never moves, and the VM made room for the results.
    unsafe {
        let (body, waker) = (Pin::new_unchecked(&mut *state.cast::<F>()), Waker::from_raw(waker_of(pid as usize as _)));
        guard(call, || polled = body.poll(&mut Context::from_waker(&waker)));
        match polled {
            Poll::Pending => PENDING,
            Poll::Ready(Err(_)) => FAILED,
            Poll::Ready(Ok(ready)) => crate::trampoline::publish_first::<R>(
                Reply { value: R::publish(ready, results.wrapping_add(1)), status: OK },
                results,
            ),
        }
    }
}

unsafe extern "C" fn free<F>(state: *mut c_void, call: *mut Call) {
    // SAFETY: the VM frees a task once, with a valid call.
    unsafe { guard(call, || drop(Box::from_raw(state.cast::<F>()))) };
}

/// A pid is all that a waker needs, so there is nothing to count.
fn waker_of(pid: *const ()) -> RawWaker {
    fn wake(pid: *const ()) {
        (services().processes.wake)(pid as abi::Term);
    }
    const _: () = assert!(size_of::<*const ()>() == size_of::<abi::Term>());
    RawWaker::new(pid, &const { RawWakerVTable::new(waker_of, wake, wake, drop) })
}
