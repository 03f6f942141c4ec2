//! What a process that is part of a run keeps to itself, and does at a safepoint.

use super::accounts::Accounts;
use super::mailbox::Mailbox;
use super::run::Run;
use super::scheduler::Task;
use super::table::{self, Pid, Slot, Wait, hint};
use super::timers::{self, Time, Timer};
use super::{life, lock};
use crate::Error;
use crate::machine::Machine;
use loomvm_spec::term::NO_DEADLINE;
use loomvm_terms::{Fragment, Roots, Term};
use std::sync::Arc;

/// How long a process may keep its thread from others, from the end of its first slice on.
const TURN: Time = 100_000;
/// After this long, a process that it has woken may go to another thread.
const SHARING_DELAY: Time = 10_000;

pub(crate) struct Member {
    pub(super) pid: Pid,
    pub(super) slot: &'static Slot,
    pub(super) run: Arc<Run>,
    pub(super) mailbox: Mailbox,
    /// What it will sleep for at its next safepoint.
    pub(super) wait: Option<Wait>,
    /// Its host's thread must not be blocked.
    pub(super) is_async: bool,
    /// How many of its initializers, its closure and its deinitializers it has begun.
    pub(super) stage: u32,
    /// Until that has begun.
    pub(super) closure: Term,
    /// When the one timer that wakes it is due.
    alarm: Time,
    pub(super) reported_bytes: usize,
    pub(super) exit_reason: Option<Box<Fragment>>,
    /// What a root has spawned on its host's thread. The two go to the scheduler together.
    pub(super) newborn: Option<Task>,
}

impl Member {
    pub(super) fn new(pid: Pid, run: Arc<Run>) -> Box<Self> {
        Box::new(Self {
            pid,
            slot: table::slot(pid.index()),
            run,
            mailbox: Mailbox::default(),
            wait: None,
            is_async: false,
            stage: 0,
            closure: Term::NIL,
            alarm: NO_DEADLINE,
            reported_bytes: 0,
            exit_reason: None,
            newborn: None,
        })
    }

    pub fn is_root(&self) -> bool {
        self.pid == self.run.root
    }

    pub fn keep_terms(&mut self, roots: &mut Roots<'_>, is_minor: bool) {
        roots.keep(&mut self.closure);
        self.mailbox.keep_terms(roots, is_minor);
    }

    /// Has it woken by `due`. An earlier alarm stays, so that calls with a long timeout seldom touch the timers.
    pub(super) fn set_alarm(&mut self, due: Time, now: Time) {
        if self.alarm <= now || due < self.alarm {
            self.clear_alarm();
            self.alarm = due;
            timers::add(due, Timer::Alarm(self.pid));
            self.watch_timers();
        }
    }

    /// A root that is alone looks after the timers itself.
    pub(super) fn watch_timers(&self) {
        if self.is_async || self.run.crowd.get().is_some() {
            timers::watch();
        }
    }

    #[inline]
    pub(super) fn clear_alarm(&mut self) {
        if self.alarm != NO_DEADLINE {
            timers::remove(std::mem::replace(&mut self.alarm, NO_DEADLINE), Timer::Alarm(self.pid));
        }
    }

    /// Ends the run that it is the root of.
    pub fn close_run(&mut self) {
        self.clear_alarm();
        self.newborn.take().into_iter().for_each(life::end_with_run);
        self.run.close();
    }
}

impl Machine {
    /// A process that is in no run becomes the root of one.
    #[inline]
    pub(crate) fn member(&mut self) -> &mut Member {
        match self.member {
            Some(ref mut member) => member,
            None => self.become_root(),
        }
    }

    #[cold]
    fn become_root(&mut self) -> &mut Member {
        let run = Run::new(Arc::clone(&self.linked().scheduler), Accounts::new(&self.limits()));
        self.member.insert(Member::new(run.root, run))
    }

    pub(crate) fn has_spawned(&self) -> bool {
        self.member.as_ref().is_some_and(|member| member.run.crowd.get().is_some())
    }

    /// Its run, for as long as the machine is borrowed by the caller.
    #[inline]
    pub(super) fn run<'run>(&mut self) -> &'run Arc<Run> {
        // SAFETY: the member is boxed and keeps it; no caller lets it escape, or uses it after giving up the machine.
        unsafe { &*std::ptr::from_ref(&self.member().run) }
    }

    /// Makes it take its next safepoint, with no loss to its slice.
    #[inline]
    pub(super) fn stop_soon(&mut self) {
        let taken = (self.context.reductions + 1).max(0);
        self.turn.held_back += taken;
        self.context.reductions -= taken;
    }

    #[inline]
    pub(super) fn restore_slice(&mut self) {
        self.context.reductions += std::mem::take(&mut self.turn.held_back);
    }

    /// Fails if a signal or the end of its run has come for it.
    #[inline]
    pub(crate) fn check_fate(&mut self) -> Result<(), Error> {
        let Some(member) = &self.member else { return Ok(()) };
        if member.run.is_ending() || member.slot.hints(hint::IS_DOOMED) { Err(self.fate()) } else { Ok(()) }
    }

    #[cold]
    fn fate(&mut self) -> Error {
        let (run, is_root) = (self.run(), self.member().is_root());
        if !run.is_ending() {
            return self.meet_doom();
        }
        let failure = if is_root { lock(&run.home).failure.take() } else { None };
        failure.unwrap_or_else(super::run::has_ended)
    }

    /// What a safepoint does for a member. Gives whether it must leave its thread.
    #[inline]
    pub(crate) fn must_yield(&mut self) -> Result<bool, Error> {
        self.restore_slice();
        self.check_fate()?;
        if self.has_pending_call() {
            let has_ended = self.poll_call();
            self.member().wait = (!has_ended).then_some(Wait::Provider);
            return Ok(!has_ended);
        }
        let member = self.member();
        if member.wait.is_some() || member.newborn.is_some() {
            return Ok(true);
        }
        if std::mem::take(&mut self.turn.gives_way)
            && let Some(worker) = self.run().worker()
        {
            worker.share_next();
            if worker.is_wanted() {
                return Ok(true);
            }
        }
        if std::mem::take(&mut self.turn.has_yielded) || self.context.reductions >= 0 {
            return Ok(false);
        }
        self.turn.has_yielded = self.is_turn_over()?;
        Ok(self.turn.has_yielded)
    }

    fn is_turn_over(&mut self) -> Result<bool, Error> {
        let (run, now) = (self.run(), timers::now());
        self.settle_accounts()?;
        run.accounts.check_deadline(now)?;
        timers::fire_until(now);
        let lasted = now - *self.turn.began.get_or_insert(now);
        let Some(worker) = run.worker() else {
            return Ok(run.children() > 0 || self.member().is_async && lasted >= TURN);
        };
        if lasted >= SHARING_DELAY {
            worker.share_next();
        }
        Ok(lasted >= TURN && worker.is_wanted())
    }

    /// Its time on this thread starts now.
    #[inline]
    pub(super) fn begin_turn(&mut self) {
        self.turn.began = None;
        self.meter.skip_pause();
        self.profiler.iter_mut().for_each(|profiler| profiler.skip_pause());
    }
}
