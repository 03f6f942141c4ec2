//! What every export runs inside: the panic barrier, and the checks among its arguments.

use crate::host::host;
use crate::returns::Returns;
use loomvm_abi::{self as abi, Call, FAILED, FAILURE_ERROR, FAILURE_PANIC, Host, OK, Reply, Status, Str};
use std::any::Any;
use std::cell::Cell;
use std::ffi::c_void;
use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Says that a failure has been recorded in the call.
pub struct Failure(pub(crate) ());

/// The bytes that one argument borrows.
#[derive(Clone, Copy, Default)]
pub struct Loan {
    start: usize,
    end: usize,
    is_mutable: bool,
}

/// The running call.
// Invariant: `call` is valid, and if it came from the VM, so is the host.
pub struct Scope<'a> {
    call: *mut Call,
    /// One for each parameter.
    loans: &'a [Cell<Loan>],
}

impl<'a> Scope<'a> {
    /// # Safety
    /// The invariant must hold for as long as it is used.
    pub unsafe fn new(call: *mut Call, loans: &'a [Cell<Loan>]) -> Self {
        Self { call, loans }
    }

    /// Records a failure.
    #[cold]
    pub fn fail(&self, message: impl Display) -> Failure {
        // SAFETY: by the invariant.
        unsafe { report(self.call, FAILURE_ERROR, &message.to_string()) };
        Failure(())
    }

    /// Records that the argument at `position` is not acceptable.
    #[cold]
    pub(crate) fn refuse(&self, position: usize, cause: impl Display) -> Failure {
        self.fail(format_args!("argument {}: {cause}", position + 1))
    }

    /// Notes that an argument borrows `length` bytes, unless that conflicts with an earlier one.
    #[inline]
    pub(crate) fn borrow_bytes(
        &self,
        position: usize,
        data: *const u8,
        length: usize,
        is_mutable: bool,
    ) -> Result<(), Failure> {
        let loan = Loan { start: data as usize, end: data as usize + length, is_mutable };
        let conflicts =
            |other: Loan| (is_mutable || other.is_mutable) && loan.start.max(other.start) < loan.end.min(other.end);
        if let Some(other) = self.loans[..position].iter().position(|other| conflicts(other.get())) {
            return Err(self.refuse(
                position,
                format_args!("conflicting borrows: it overlaps argument {}, and one is mutable", other + 1),
            ));
        }
        self.loans[position].set(loan);
        Ok(())
    }

    /// A new buffer or null, with the call that must free it.
    pub(crate) fn new_buffer(&self, length: usize) -> (*mut abi::Buffer, *mut Call) {
        // SAFETY: by the invariant.
        (unsafe { (self.host().new_buffer)(self.call, length) }, self.call)
    }

    /// Where the call's terms are.
    #[inline]
    pub fn env(&self) -> crate::Env<'_> {
        // SAFETY: by the invariant; nothing collects during a call.
        unsafe { crate::Env::from_raw((self.host().terms.env)(self.call)) }
    }

    /// Fails if making a term has.
    #[inline]
    pub fn check_env(&self) -> Result<(), Failure> {
        if self.env().has_failed() { Err(Failure(())) } else { Ok(()) }
    }

    /// The state of the provider.
    ///
    /// # Safety
    /// An export of `provider` must be running, and `S` be the type that its `load` leaves.
    #[inline]
    pub unsafe fn state<S>(&self, provider: &abi::Provider) -> &S {
        // SAFETY: the state lives until the provider is unloaded, which no running program allows.
        unsafe { &*(self.host().provider_state)(self.call, provider).cast() }
    }

    /// The provider's state in the calling process.
    ///
    /// # Safety
    /// An export of `provider` must be running, `P` be the type that its `end_process` frees, and
    /// this be called at most once in the call.
    #[inline]
    #[allow(clippy::mut_from_ref)]
    pub unsafe fn process_state<P: Default + Send>(&self, provider: &abi::Provider) -> &mut P {
        // SAFETY: a process runs one call at a time, and no export can re-enter it.
        unsafe {
            let place = (self.host().process_state)(self.call, provider);
            if (*place).is_null() {
                *place = Box::into_raw(Box::<P>::default()).cast::<c_void>();
            }
            &mut *(*place).cast()
        }
    }

    #[inline]
    fn host(&self) -> &'static Host {
        host().expect("an export runs only after its provider was loaded")
    }
}

/// Runs an export with `PARAMS` parameters. `body` owns the arguments, so it releases them however it ends.
///
/// # Safety
/// `call` must be valid, and `rest` have room for all results but the first.
#[inline(always)]
pub unsafe fn trampoline<R: Returns, const PARAMS: usize>(
    call: *mut Call,
    rest: *mut u64,
    body: impl FnOnce(&Scope<'_>, &mut Option<R::Ready>) -> Result<(), Failure>,
) -> Reply {
    let loans = [const { Cell::new(Loan { start: 0, end: 0, is_mutable: false }) }; PARAMS];
    // Arguments are dropped last, and that may panic. Were the results on their way out of `body` by
    // then, they would leak, so they are put here instead.
    let mut ready = None;
    let run = AssertUnwindSafe(|| body(&Scope { call, loans: &loans }, &mut ready));
    let status = match (catch_unwind(run), ready) {
        // SAFETY: the caller vouches for `rest`.
        (Ok(Ok(())), Some(ready)) => return Reply { value: unsafe { R::publish(ready, rest) }, status: OK },
        (Ok(_), _) => FAILED,
        // SAFETY: the caller vouches for `call`.
        (Err(payload), ready) => unsafe { report_panic(call, payload) | guard(call, || drop(ready)) },
    };
    Reply { value: 0, status }
}

/// Finishes a uniform entry.
///
/// # Safety
/// `results` must have room for the results of `R`.
#[inline(always)]
pub unsafe fn publish_first<R: Returns>(reply: Reply, results: *mut u64) -> Status {
    if const { !R::FIELDS.as_slice().is_empty() } {
        // SAFETY: the caller vouches for the room. A failed reply's value is zero, which is no result.
        unsafe { results.write(reply.value) };
    }
    reply.status
}

/// Runs `body`, and turns a panic into a failure of `call`.
///
/// # Safety
/// `call` must be valid.
#[inline(always)]
pub(crate) unsafe fn guard(call: *mut Call, body: impl FnOnce()) -> Status {
    // SAFETY: passed on from the caller.
    catch_unwind(AssertUnwindSafe(body)).map_or_else(|payload| unsafe { report_panic(call, payload) }, |()| OK)
}

/// # Safety
/// `call` must be valid.
#[cold]
unsafe fn report_panic(call: *mut Call, payload: Box<dyn Any + Send>) -> Status {
    let text = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
    // SAFETY: passed on from the caller.
    unsafe { report(call, FAILURE_PANIC, text.unwrap_or("a panic with no message")) };
    // A payload's own drop may panic too.
    std::mem::forget(catch_unwind(AssertUnwindSafe(|| drop(payload))));
    FAILED
}

/// # Safety
/// `call` must be valid.
pub(crate) unsafe fn report(call: *mut Call, kind: u32, message: &str) {
    // SAFETY: the caller vouches for `call`, and `fail` copies the message.
    unsafe { ((*call).fail)(call, kind, Str::new(message)) }
}
