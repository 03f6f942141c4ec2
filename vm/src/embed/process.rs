//! A process as the host holds it.

use super::Value;
use super::flight::Flight;
use crate::machine::{CancelHandle, Limits, Machine, Outcome, State};
use crate::runtime::buffers;
use crate::{Error, Program};
use loomvm_sdk::{OwnedTerm, Sender};
use loomvm_spec::frame::HEADER_SLOTS;
use loomvm_spec::ids::FuncId;
use std::time::Instant;

/// A stack and a set of globals. It runs one call at a time, on whichever thread has it, and is
/// usable again after a call fails.
pub struct Process(pub(super) Box<Machine>);

impl Process {
    pub(crate) fn new(program: &Program, limits: &Limits) -> Result<Self, Error> {
        let mut process = Self(Machine::new(program, limits));
        program.linked().initializers.iter().try_for_each(|&initializer| process.run_hook(initializer))?;
        Ok(process)
    }

    /// Calls the exported function `name` with values whose types are checked now.
    ///
    /// Once the call is accepted it owns the handles that it was given for `ref` parameters and the
    /// [`Value::Buffer`]s, even if it fails, and those are null afterwards. A call that is refused
    /// takes nothing.
    pub fn call(&mut self, name: &str, args: &mut [Value<'_>]) -> Result<Vec<Value<'static>>, Error> {
        let function = self.0.program.find(name)?;
        super::value::call(self, function, args, None)
    }

    /// As [`call`](Self::call), where each [`Value::Range`] is a part of `memory`. Parts may overlap.
    /// Results keep their identity: a part comes back as a `Range`, and a repeated buffer as [`Value::Same`].
    pub fn call_in(
        &mut self,
        memory: &mut [u8],
        name: &str,
        args: &mut [Value<'_>],
    ) -> Result<Vec<Value<'static>>, Error> {
        let function = self.0.program.find(name)?;
        super::value::call(self, function, args, Some(memory))
    }

    /// Ends the process normally: the program's deinitializers run, last first, and then all that it has spawned
    /// ends. Dropping it runs none.
    pub fn finish(mut self) -> Result<(), Error> {
        let program = self.program().clone();
        let finished = program.linked().deinitializers.iter().try_for_each(|&hook| self.run_hook(hook));
        finished.and(self.end_spawned())
    }

    /// Ends every process that this one has spawned, and waits for their dirty calls. Dropping it does only the first.
    /// Gives the failure of a limit, or a halt, if one of them met that since the last call.
    pub fn end_spawned(&mut self) -> Result<(), Error> {
        self.0.end_run()
    }

    /// Its pid.
    pub fn pid(&mut self) -> OwnedTerm {
        let pid = self.0.pid();
        crate::provider::terms::keep(&mut self.0.heap, pid).unwrap_or_default()
    }

    /// Sends to it from any thread. Messages wait in its mailbox until a call receives them.
    pub fn sender(&mut self) -> Sender {
        Sender::new(self.pid().term()).expect("that is a pid")
    }

    /// As [`call`](Self::call), and as a future like that of [`Function::call_async`](crate::Function::call_async).
    pub fn call_async<'a>(
        &'a mut self,
        name: &str,
        args: &'a mut [Value<'_>],
    ) -> impl Future<Output = Result<Vec<Value<'static>>, Error>> + Send + use<'a> {
        let flight = self.0.program.find(name).and_then(|function| {
            super::value::pass_arguments(self, function, args, &mut [])?;
            let lent =
                args.iter().filter_map(|arg| if let Value::Handle(handle) = arg { handle.clone() } else { None });
            // SAFETY: the arguments are borrowed for `'a`, and the handles that they still have are the lent ones.
            Ok((unsafe { Flight::new(self, function, lent.collect()) }, function))
        });
        async move {
            let (flight, function) = flight?;
            let process = flight.await?;
            // SAFETY: the call has just returned, and has no loans.
            unsafe { super::value::take_results(process, function, None) }
        }
    }

    /// A term's text, made within this process's limits. That of a small term with shared parts can be vast,
    /// and [`Display`](std::fmt::Display) stops only at a gibibyte.
    pub fn print(&mut self, term: &crate::OwnedTerm) -> Result<String, Error> {
        super::terms::print(&mut self.0, term)
    }

    /// The program that it runs.
    pub fn program(&self) -> &Program {
        &self.0.program
    }

    /// The fuel that is left, if there is a limit.
    pub fn fuel(&self) -> Option<u64> {
        self.0.fuel()
    }

    /// Replaces the fuel that is left. `None` lifts the limit.
    pub fn set_fuel(&mut self, fuel: impl Into<Option<u64>>) {
        self.0.set_fuel(fuel.into());
    }

    /// Replaces the deadline. `None` lifts it.
    pub fn set_deadline(&mut self, deadline: impl Into<Option<Instant>>) {
        self.0.set_deadline(deadline.into());
    }

    /// A handle with which another thread can cancel this process's calls.
    pub fn cancel_handle(&mut self) -> CancelHandle {
        self.0.meter.end_slice(&mut self.0.context.reductions);
        self.0.meter.cancel_handle()
    }

    /// Where the time went since the process was made or this was last called, the longest first.
    /// Time between calls counts too. Empty unless [`Settings::profile`](crate::Settings::profile) is set.
    pub fn take_profile(&mut self) -> Vec<crate::Sample> {
        self.0.take_profile()
    }

    fn run_hook(&mut self, hook: FuncId) -> Result<(), Error> {
        self.program().linked().require_defined(hook)?;
        super::value::call(self, hook, &mut [], None).map(drop)
    }

    /// Readies the first frame for a call with this many arguments or results. Gives their first slot.
    #[inline(always)]
    pub(super) fn open_call(&mut self, values: usize) -> Result<*mut u64, Error> {
        let machine = &mut *self.0;
        if machine.paused.is_some() || machine.meter.is_cancelled() {
            machine.reset();
        }
        Ok(machine.first_frame(HEADER_SLOTS + values.max(1))?.wrapping_add(HEADER_SLOTS))
    }

    /// Runs a call that has begun. If it fails, it is closed.
    ///
    /// # Safety
    /// `state` must be where the process is, and the call's loans valid.
    pub(super) unsafe fn drive(&mut self, state: State, may_pause: bool) -> Result<Outcome, Error> {
        // SAFETY: passed on from the caller.
        unsafe {
            let outcome = self.0.drive(state, may_pause);
            let outcome = if self.0.member.is_some() { self.0.finish_call(outcome, may_pause) } else { outcome };
            outcome.inspect_err(|_| _ = self.close_call())
        }
    }

    /// Ends the host's loans to a call that has returned or failed. Gives the slot of the first result.
    ///
    /// # Safety
    /// What the host lent must still be there.
    #[inline(always)]
    pub(super) unsafe fn close_call(&mut self) -> *const u64 {
        if !self.0.host_buffers.is_empty() {
            // SAFETY: passed on from the caller.
            unsafe { buffers::settle(&mut self.0, true) };
        }
        self.0.stack_base().wrapping_add(HEADER_SLOTS)
    }
}
