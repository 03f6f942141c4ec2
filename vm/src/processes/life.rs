//! A spawned process from its start to its end, and the turns of any process on a worker.

use super::member::Member;
use super::run::Crowd;
use super::scheduler::{Task, Worker};
use super::table::{self, Pid, Sleeper, Wait};
use super::{lock, timers};
use crate::machine::{Machine, Outcome};
use crate::provider::terms::scratch_heap;
use crate::{Error, ErrorKind};
use loomvm_spec::frame::HEADER_SLOTS;
use loomvm_spec::ids::FuncId;
use loomvm_terms::{Cause, Class, CopyOptions, Fragment, Term, atoms};
use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};

/// In a run with more processes, which the caches cannot hold anyway, those that sleep take their small form.
const FEW_PROCESSES: usize = 4096;
const SPAWN_REDUCTIONS: i64 = 32;

impl Machine {
    /// Starts a process that calls `closure`, once `tie` has tied it to this one.
    pub(super) fn spawn<T>(
        &mut self,
        closure: Term,
        tie: impl FnOnce(&mut Self, Pid) -> T,
    ) -> loomvm_terms::Outcome<T> {
        let (run, linked) = (self.run(), self.linked());
        self.heap.require(closure.as_closure().is_some())?;
        let crowd = self.crowd().map_err(|error| {
            self.fail(error);
            self.heap.fail(Cause::Interrupted)
        })?;
        let mut child = Machine::spawned(&self.program, &run.accounts.limits());
        let copy = match child.heap.copy_small(closure, &linked.terms().area) {
            Some(copy) => copy,
            None => self.pack(closure)?.copy_into(&mut child.heap).map_err(|_| self.heap.fail(Cause::MemoryLimit))?,
        };
        let index = crowd.take_slot(run).ok_or_else(|| self.heap.system_limit())?;
        let mut locked = table::slot(index).lock();
        locked.is_live = true;
        let pid = locked.pid(index);
        drop(locked);
        child.member.insert(Member::new(pid, Arc::clone(run))).closure = copy;
        crowd.children.fetch_add(1, Relaxed);
        run.hold();
        self.context.reductions -= SPAWN_REDUCTIONS;
        // So that the memory limit stops a parent whose children have not run yet.
        child.settle_accounts().err().into_iter().for_each(|error| run.fail(error));
        let (tied, task) = (tie(self, pid), Task::owning(child));
        if !self.is_at_home() {
            crowd.pool.schedule(task);
        } else {
            self.member().newborn.replace(task).into_iter().for_each(|earlier| crowd.pool.schedule(earlier));
            self.stop_soon();
        }
        Ok(tied)
    }

    fn is_at_home(&mut self) -> bool {
        self.member().is_root() && !self.turn.is_away
    }

    fn crowd<'run>(&mut self) -> Result<&'run Crowd, Error> {
        let run = self.run();
        if let Some(crowd) = run.crowd.get() {
            return Ok(crowd);
        }
        let (pool, limits) = (run.scheduler.pool()?, self.limits());
        let crowd = run.crowd.get_or_init(|| Crowd::new(pool));
        run.accounts.share(&limits);
        timers::watch();
        self.settle_accounts().map(|()| crowd)
    }

    /// Readies the next of its initializers, its closure and its deinitializers. False if none is left.
    fn begin_stage(&mut self) -> Result<bool, Error> {
        let (linked, member) = (self.linked(), self.member());
        let stage = member.stage as usize;
        member.stage += 1;
        let (function, closure) = match stage.checked_sub(linked.initializers.len()) {
            None => (linked.initializers[stage], Term::NIL),
            Some(0) => {
                let closure = std::mem::replace(&mut member.closure, Term::NIL);
                let runnable =
                    closure.as_closure().filter(|closure| closure.arity == 0 && closure.program == linked.serial);
                let Some(runnable) = runnable else { return Err(self.refuse_closure(closure)) };
                (FuncId::from_u32(runnable.function), closure)
            }
            Some(later) => match linked.deinitializers.get(later - 1) {
                Some(&deinitializer) => (deinitializer, Term::NIL),
                None => return Ok(false),
            },
        };
        // SAFETY: the frame has room for the closure, which is all that such a function may take.
        unsafe {
            *self.first_frame(HEADER_SLOTS + 1)?.add(HEADER_SLOTS) = closure.word();
            self.paused = Some(self.prepare(&linked.functions[function]));
        }
        Ok(true)
    }

    #[cold]
    fn refuse_closure(&mut self, closure: Term) -> Error {
        let is_own = closure.as_closure().is_some_and(|closure| closure.program == self.linked().serial);
        let reason =
            if is_own { [atoms::BADARITY, self.heap.tuple(&[closure, Term::NIL])] } else { [atoms::BADFUN, closure] };
        let reason = self.heap.tuple(&reason);
        self.note_exit_reason(Class::Error, reason, Term::NIL);
        Error::of_exception(&mut self.heap, Class::Error, reason)
    }

    /// Keeps what Erlang makes of an exception that ends a process.
    pub(crate) fn note_exit_reason(&mut self, class: Class, reason: Term, stack: Term) {
        let heap = &mut self.heap;
        let cause = if class == Class::Throw { heap.tuple(&[atoms::NOCATCH, reason]) } else { reason };
        let reason = if class == Class::Exit { reason } else { heap.tuple(&[cause, stack]) };
        let options = CopyOptions { literals: None, refuses_arrays: true };
        let copy = Fragment::new(heap, reason, options).or_else(|_| Fragment::new(heap, atoms::BADARG, options));
        heap.take_cause();
        self.member().exit_reason = copy.ok().map(Box::new);
    }

    /// Goes on until it yields or its call ends.
    #[inline]
    pub(super) fn go_on(&mut self, may_pause: bool) -> Result<Outcome, Error> {
        self.begin_turn();
        let run = self.run();
        self.settle_accounts().err().into_iter().for_each(|error| run.fail(error));
        // SAFETY: that is where it stopped, or was made ready to begin.
        let outcome = self.paused.take().map_or(Ok(Outcome::Returned), |state| unsafe { self.drive(state, may_pause) });
        self.settle_accounts().err().into_iter().for_each(|error| run.fail(error));
        outcome
    }
}

/// Runs a process until it waits, is preempted or ends.
#[inline]
pub(super) fn take_turn(mut task: Task, worker: &Worker) {
    loop {
        let machine = task.machine();
        let outcome = machine.go_on(false);
        task = match (outcome, machine.member().wait.take()) {
            (Ok(Outcome::Yielded), None) => return worker.enqueue(task),
            (Ok(Outcome::Yielded), Some(wait)) => match fall_asleep(task, wait, worker) {
                Some(task) => task,
                None => return,
            },
            (outcome, _) if machine.member().is_root() => {
                let run = Arc::clone(machine.run());
                lock(&run.home).outcome = Some(outcome);
                return run.wake_host();
            }
            (outcome, _) => match outcome.and_then(|_| machine.begin_stage()) {
                Ok(true) => task,
                ended => return end(task, ended.err()),
            },
        }
    }
}

/// Gives the task back if it has a reason to go on.
#[inline]
fn fall_asleep(mut task: Task, wait: Wait, worker: &Worker) -> Option<Task> {
    let machine = task.machine();
    let (slot, is_root) = (machine.member().slot, machine.member().is_root());
    // The process may end on another thread as soon as it is asleep, so its own reference will not do.
    let run = worker.keep(machine.run());
    let sleeper = if !is_root && wait != Wait::Provider && machine.can_be_dormant() && run.children() > FEW_PROCESSES {
        // SAFETY: it is no root.
        Sleeper::Dormant(unsafe { task.into_machine() }.into_dormant())
    } else {
        Sleeper::Task(task)
    };
    run.sleep(slot.lock(), sleeper, wait)?.into_task()
}

pub(super) fn end_with_run(task: Task) {
    end(task, Some(super::run::has_ended()));
}

/// Releases all that the process holds, and only then tells its links and watchers.
fn end(task: Task, failure: Option<Error>) {
    // SAFETY: a root goes back to its host instead.
    let mut machine = unsafe { task.into_machine() };
    let Some(mut member) = machine.member.take() else { return };
    let (pid, run) = (member.pid, &Arc::clone(&member.run));
    let reason = match failure {
        None => None,
        Some(error) => explain(&mut member, error),
    };
    if let Some(profiler) = machine.profiler.take() {
        profiler.merge_into(&mut lock(&run.home).profiles);
    }
    member.clear_alarm();
    drop(machine);
    let discard = |inbox: thin_vec::ThinVec<Fragment>| inbox.iter().for_each(|message| run.charge(message, -1));
    if member.slot.hints(table::hint::HAS_MAIL) {
        let inbox = member.slot.lock().take_inbox();
        discard(inbox);
    }
    let mut locked = member.slot.lock();
    let (inbox, ties, is_reusable) = (locked.take_inbox(), locked.ties.take(), locked.close());
    drop(locked);
    discard(inbox);
    if let Some(ties) = ties {
        let normal = || Fragment::new(&mut scratch_heap(), atoms::NORMAL, CopyOptions::default()).ok();
        run.announce(pid, *ties, reason.or_else(normal).filter(|_| !run.is_ending()));
    } else {
        drop(reason);
    }
    let Some(crowd) = run.crowd.get() else { return };
    run.accounts.add_memory(-(member.reported_bytes as isize));
    drop(member);
    if is_reusable {
        crowd.vacate(pid.index());
    }
    run.release();
    if crowd.children.fetch_sub(1, SeqCst) == 1 && run.is_ending() {
        run.quiet.notify(usize::MAX);
    }
}

/// Reports a failure where that is due, and gives the exit reason.
#[cold]
fn explain(member: &mut Member, error: Error) -> Option<Fragment> {
    let reason = member.exit_reason.take().map(|reason| *reason);
    if member.run.is_ending() || error.kind() == ErrorKind::ExitSignal || error.is_exit() {
        return reason;
    }
    if !error.ends_only_its_process() {
        member.run.fail(error);
        return None;
    }
    // Nothing is left to do about a report that cannot be written.
    let _ = std::io::stderr().write_all(format!("error in process {}: {error}\n", member.pid).as_bytes());
    reason.or_else(|| {
        let mut heap = scratch_heap();
        let message = heap.binary(error.message().as_bytes()).unwrap_or(Term::NIL);
        let reason = heap.tuple(&[atoms::PROVIDER_PANIC, message]);
        Fragment::new(&mut heap, reason, CopyOptions::default()).ok()
    })
}
