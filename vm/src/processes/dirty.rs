//! Runs a dirty call on another thread, in a machine of its own, so that its process can end meanwhile.

use super::calls::Slots;
use super::run::{self, Run};
use super::{lock, scheduler};
use crate::machine::Machine;
use crate::runtime::imports::{Binding, Waiting};
use crate::{Limits, Program};
use event_listener::Event;
use loomvm_abi::{FAILED, OK, Status};
use loomvm_spec::Ty;
use loomvm_spec::ids::ImportId;
use loomvm_terms::{Cause, CopyOptions, Fragment};
use std::cell::RefCell;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{AcqRel, Relaxed};
use std::sync::{Arc, Mutex};

pub(super) struct Job {
    is_abandoned: AtomicBool,
    progress: Mutex<Progress>,
    has_ended: Event,
}

enum Progress {
    Running,
    /// It runs, and its process is gone.
    Orphaned,
    Ended(Work),
    Taken,
}

struct Work {
    /// It has the provider states of the process, and its heap if the call has terms.
    carrier: Box<Machine>,
    program: Program,
    import: ImportId,
    slots: Slots,
    status: Status,
}

thread_local!(static RUNNING: RefCell<Option<Arc<Job>>> = const { RefCell::new(None) });

/// Whether this thread runs a dirty call whose results nobody waits for.
pub(super) fn is_abandoned() -> bool {
    RUNNING.with_borrow(|job| job.as_ref().is_some_and(|job| job.is_abandoned.load(Relaxed)))
}

fn exchange(binding: &Binding, owner: &mut Machine, carrier: &mut Machine) {
    std::mem::swap(&mut owner.provider_states, &mut carrier.provider_states);
    if binding.has_terms {
        std::mem::swap(&mut owner.heap, &mut carrier.heap);
    }
}

impl Job {
    /// # Safety
    /// `slots` must hold the arguments of `import`, with room for its results.
    pub unsafe fn start(owner: &mut Machine, import: ImportId, slots: Slots, pool: Waiting) -> Arc<Self> {
        let (program, run, pid) = (owner.program.clone(), Arc::clone(owner.run()), owner.member().pid);
        let binding = &program.linked().imports[import];
        let mut carrier =
            Machine::spawned(&program, &Limits { max_memory: Some(owner.memory.available()), ..Limits::default() });
        carrier.stands_for = Some(pid.term());
        exchange(binding, owner, &mut carrier);
        // SAFETY: passed on from the caller.
        unsafe { owner.lend(binding, &slots) };
        let job = Arc::new(Self {
            is_abandoned: false.into(),
            progress: Mutex::new(Progress::Running),
            has_ended: Event::new(),
        });
        let (own, own_run, work) =
            (Arc::clone(&job), Arc::clone(&run), Work { carrier, program, import, slots, status: FAILED });
        run.dirty_calls.fetch_add(1, Relaxed);
        let perform = move || {
            own.perform(work);
            run::wake(pid);
            end_in(&own_run);
        };
        match (pool == Waiting::DirtyCpu).then(|| run.scheduler.dirty_cpu()).flatten() {
            Some(pool) => pool.spawn_fifo(perform),
            None => blocking::unblock(perform).detach(),
        }
        job
    }

    fn perform(self: &Arc<Self>, mut work: Work) {
        let binding = &work.program.linked().imports[work.import];
        RUNNING.set(Some(Arc::clone(self)));
        // SAFETY: the slots are those of `start`, which kept what they lend alive.
        unsafe {
            work.status = binding.call(&mut *work.carrier, work.slots.as_mut_ptr());
            work.carrier.end_loans(binding, &work.slots, Ty::is_pointer);
        }
        RUNNING.set(None);
        let mut progress = lock(&self.progress);
        if self.is_abandoned.load(Relaxed) {
            work.discard_results();
        }
        if let Progress::Orphaned = *progress {
            let binding = &work.program.linked().imports[work.import];
            work.carrier.memory.stop_counting();
            // SAFETY: the process is gone, so these are the last references of its buffers.
            return unsafe { work.carrier.end_loans(binding, &work.slots, Ty::is_buffer) };
        }
        *progress = Progress::Ended(work);
        drop(progress);
        self.has_ended.notify(usize::MAX);
    }

    fn take_work(&self) -> Option<Work> {
        let mut progress = lock(&self.progress);
        match std::mem::replace(&mut *progress, Progress::Taken) {
            Progress::Ended(work) => Some(work),
            other => {
                *progress = other;
                None
            }
        }
    }

    /// If it has ended, gives `owner` what is its own, and the failure if there was one.
    pub fn take_back(&self, owner: &mut Machine) -> Option<(Status, Slots)> {
        self.take_work().map(|work| work.give_back(owner))
    }

    /// Has its results dropped. Gives whether it has ended.
    pub fn abandon(&self, owner: &mut Machine) -> bool {
        // `perform` reads this under the lock, so either it or this discards the results.
        self.is_abandoned.store(true, Relaxed);
        let Some(mut work) = self.take_work() else { return false };
        work.discard_results();
        work.give_back(owner);
        true
    }

    pub fn wait(&self) {
        scheduler::wait_until(&self.has_ended, || !matches!(*lock(&self.progress), Progress::Running));
    }

    pub fn orphan(&self, owner: &mut Machine) {
        let mut progress = lock(&self.progress);
        if let Progress::Ended(work) = std::mem::replace(&mut *progress, Progress::Orphaned) {
            work.give_back(owner);
        }
        owner.memory.stop_counting();
    }
}

fn end_in(run: &Run) {
    if run.dirty_calls.fetch_sub(1, AcqRel) == 1 {
        run.quiet.notify(usize::MAX);
    }
}

impl Work {
    fn discard_results(&mut self) {
        let binding = &self.program.linked().imports[self.import];
        if std::mem::replace(&mut self.status, FAILED) == OK {
            // SAFETY: the call has published them.
            unsafe { binding.discard(&mut *self.carrier, self.slots[binding.signature.params.len()..].as_ptr()) };
        }
    }

    fn give_back(mut self, owner: &mut Machine) -> (Status, Slots) {
        let (binding, carrier) = (&self.program.linked().imports[self.import], &mut *self.carrier);
        if carrier.failure_status() != OK && self.status == OK {
            self.discard_results();
            return self.give_back(owner);
        }
        exchange(binding, owner, carrier);
        owner.memory.take_over(&mut carrier.memory);
        // SAFETY: `start` added these references.
        unsafe { owner.end_loans(binding, &self.slots, Ty::is_buffer) };
        carrier.forget_failure().into_iter().for_each(|error| owner.fail(error));
        match carrier.heap.take_cause() {
            Some(Cause::Exception(class, reason)) => {
                let copy = Fragment::new(&mut owner.heap, reason, CopyOptions::default());
                _ = copy.and_then(|copy| copy.copy_into(&mut owner.heap)).map(|reason| owner.heap.raise(class, reason));
            }
            cause => cause.into_iter().for_each(|cause| _ = owner.heap.fail(cause)),
        }
        (self.status, self.slots)
    }
}
