//! A host's call of a root that may wait, as a future and as a blocking call.

use super::lock;
use super::run::Run;
use super::scheduler::{self, Task};
use super::table::{self, Pid, Sleeper};
use super::timers::{self, Time, Timer};
use crate::machine::{CancelHandle, Machine, Outcome, cancelled, timeout};
use crate::{Error, ErrorKind};
use loomvm_spec::term::NO_DEADLINE;
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::Ordering::Acquire;
use std::task::{Poll, Wake, Waker};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Whereabouts {
    /// It has just yielded on this thread.
    Yielded,
    Ready,
    Asleep,
    /// The scheduler has it, and this thread must not touch it.
    Away,
}

// Invariant: the machine outlives this, and nothing else uses it until this has given an outcome.
pub(crate) struct HostCall {
    machine: NonNull<Machine>,
    run: Arc<Run>,
    whereabouts: Whereabouts,
    cancel: Option<CancelHandle>,
    deadline: Time,
    has_deadline_timer: bool,
    may_pause: bool,
}

// SAFETY: a machine is `Send`.
unsafe impl Send for HostCall {}

impl HostCall {
    /// # Safety
    /// The machine must be paused in a call, and the invariant be kept.
    pub unsafe fn new(mut machine: NonNull<Machine>, is_async: bool, may_pause: bool) -> Self {
        // SAFETY: passed on from the caller.
        let root = unsafe { machine.as_mut() };
        root.member().is_async = is_async;
        root.member().watch_timers();
        let (cancel, deadline) =
            (root.meter.cancel.clone(), root.limits().deadline.map_or(NO_DEADLINE, timers::time_of));
        let (run, whereabouts) =
            (Arc::clone(root.run()), if is_async { Whereabouts::Ready } else { Whereabouts::Yielded });
        Self { machine, run, whereabouts, cancel, deadline, has_deadline_timer: false, may_pause }
    }

    fn root(&mut self) -> &mut Machine {
        // SAFETY: by the invariant; no caller asks while it is away.
        unsafe { self.machine.as_mut() }
    }

    /// It must not be polled again once it is ready.
    pub fn poll(&mut self, waker: &Waker) -> Poll<Result<Outcome, Error>> {
        lock(&self.run.home).waker = Some(waker.clone());
        let outcome = std::task::ready!(self.advance(waker));
        if std::mem::take(&mut self.has_deadline_timer) {
            timers::remove(self.deadline, Timer::Deadline(self.run.root));
        }
        self.cancel.iter().for_each(|cancel| cancel.set_waker(None));
        lock(&self.run.home).waker = None;
        let root = self.root();
        root.conclude_call(&outcome);
        root.member().is_async = false;
        Poll::Ready(outcome)
    }

    /// As [`poll`](Self::poll), where no thread waits for the deadline.
    pub fn poll_async(&mut self, waker: &Waker) -> Poll<Result<Outcome, Error>> {
        let polled = self.poll(waker);
        if polled.is_pending() && self.deadline != NO_DEADLINE && !std::mem::replace(&mut self.has_deadline_timer, true)
        {
            timers::add(self.deadline, Timer::Deadline(self.run.root));
            timers::watch();
        }
        polled
    }

    fn advance(&mut self, waker: &Waker) -> Poll<Result<Outcome, Error>> {
        let (run, slot) = (Arc::clone(&self.run), table::slot(self.run.root.index()));
        self.cancel.iter().for_each(|cancel| cancel.set_waker(Some(waker)));
        loop {
            if self.cancel.as_ref().is_some_and(CancelHandle::take) {
                run.fail(cancelled());
            }
            if self.deadline != NO_DEADLINE && timers::now() >= self.deadline {
                run.fail(timeout());
            }
            self.whereabouts = match self.whereabouts {
                Whereabouts::Away => return lock(&run.home).outcome.take().map_or(Poll::Pending, Poll::Ready),
                Whereabouts::Asleep if slot.lock().sleeper.is_some() => return Poll::Pending,
                Whereabouts::Yielded if run.children() > 0 => self.leave(&run),
                Whereabouts::Yielded => {
                    let wait = self.root().member().wait.take();
                    let is_asleep = wait.is_some_and(|wait| run.sleep(slot.lock(), Sleeper::Host, wait).is_none());
                    self.whereabouts = if is_asleep { Whereabouts::Asleep } else { Whereabouts::Ready };
                    // The executor's other tasks get their turn.
                    if !is_asleep {
                        waker.wake_by_ref();
                    }
                    return Poll::Pending;
                }
                Whereabouts::Ready | Whereabouts::Asleep => {
                    let may_pause = self.may_pause;
                    match self.root().go_on(may_pause) {
                        Ok(Outcome::Yielded) => Whereabouts::Yielded,
                        outcome => return Poll::Ready(outcome),
                    }
                }
            };
        }
    }

    fn leave(&mut self, run: &Run) -> Whereabouts {
        let root = self.root();
        root.turn.is_away = true;
        let newborn = root.member().newborn.take();
        let tasks = [Some(Task(self.machine)), newborn].into_iter().flatten();
        run.crowd.get().expect("it has children").pool.inject(tasks);
        Whereabouts::Away
    }

    /// Blocks this thread until the call has ended.
    pub fn wait(&mut self) -> Result<Outcome, Error> {
        struct Unpark(std::thread::Thread);
        impl Wake for Unpark {
            fn wake(self: Arc<Self>) {
                self.0.unpark();
            }
        }
        let waker = Waker::from(Arc::new(Unpark(std::thread::current())));
        loop {
            if let Poll::Ready(outcome) = self.poll(&waker) {
                return outcome;
            }
            let is_alone = self.run.crowd.get().is_none();
            let deadline = if self.run.is_ending() { NO_DEADLINE } else { self.deadline };
            if !scheduler::help() {
                std::thread::park_timeout(timers::until(if is_alone {
                    timers::next_due().min(deadline)
                } else {
                    deadline
                }));
            }
            timers::fire_due();
        }
    }

    /// Ends the call now. It may have returned meanwhile.
    pub fn cancel(&mut self) -> Result<Outcome, Error> {
        self.run.fail(cancelled());
        self.wait().inspect(|_| self.run.clear())
    }
}

impl Machine {
    /// Takes a call that has stopped on the host's thread to its end.
    ///
    /// # Safety
    /// `outcome` must be what the driver has just given.
    #[cold]
    pub unsafe fn finish_call(&mut self, outcome: Result<Outcome, Error>, may_pause: bool) -> Result<Outcome, Error> {
        let outcome = if let Ok(Outcome::Yielded) = outcome {
            // SAFETY: it is paused, and borrowed until the call has ended.
            unsafe { HostCall::new(NonNull::from(&mut *self), false, may_pause) }.wait()
        } else {
            self.conclude_call(&outcome);
            outcome
        };
        // It may be using what the host has lent.
        self.await_abandoned_call();
        outcome
    }

    fn conclude_call(&mut self, outcome: &Result<Outcome, Error>) {
        self.restore_slice();
        self.turn.is_away = false;
        let (run, member) = (self.run(), self.member());
        member.wait = None;
        if let Some((newborn, crowd)) = member.newborn.take().zip(run.crowd.get()) {
            crowd.pool.inject([newborn]);
        }
        let Err(error) = outcome else { return };
        if run.is_ending() || !error.ends_only_its_process() {
            run.clear();
        }
        self.meter.end_slice(&mut self.context.reductions);
        if error.kind() == ErrorKind::Cancelled && !self.has_pending_call() {
            self.collect_idle();
        }
    }

    pub fn pid(&mut self) -> loomvm_terms::Term {
        Pid::term(self.member().pid)
    }

    /// Ends the other processes of its run, and waits for their dirty calls. Gives a failure of the run that no call has seen.
    pub fn end_run(&mut self) -> Result<(), Error> {
        let Some(run) = self.member.as_ref().map(|member| Arc::clone(&member.run)) else { return Ok(()) };
        let failure = lock(&run.home).failure.take();
        run.clear();
        scheduler::wait_until(&run.quiet, || run.dirty_calls.load(Acquire) == 0);
        failure.map_or(Ok(()), Err)
    }

    /// The samples of the processes of its run that have ended.
    pub fn take_others_profile(&mut self) -> Option<crate::machine::Profiler> {
        lock(&self.member.as_ref()?.run.home).profiles.take()
    }
}
