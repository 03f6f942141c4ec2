//! The threads that run processes, and steal them from each other.

use super::run::Run;
use super::{life, timers};
use crate::machine::Machine;
use crate::{Error, ErrorKind};
use crossbeam_deque::{Injector, Steal, Stealer};
use event_listener::{Event, Listener};
use std::cell::{Cell, RefCell};
use std::num::NonZero;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

/// Processes that wake each other get this many turns before those that are queued get one.
const STREAK: u32 = 64;
/// How long a worker looks for work before it sleeps. Waking it costs about as much.
const SEARCH: Duration = Duration::from_micros(30);
const HELPING_PAUSE: Duration = Duration::from_micros(200);

/// A machine that may go on. It owns a spawned one, and borrows a root from a host that waits.
pub(crate) struct Task(pub(super) NonNull<Machine>);

// SAFETY: a machine is `Send`, and has one user at a time.
unsafe impl Send for Task {}

impl Task {
    pub(super) fn owning(machine: Box<Machine>) -> Self {
        Self(Box::leak(machine).into())
    }

    #[inline]
    pub(super) fn machine(&mut self) -> &mut Machine {
        // SAFETY: the task is its one user.
        unsafe { self.0.as_mut() }
    }

    /// # Safety
    /// It must not be a root.
    pub(super) unsafe fn into_machine(self) -> Box<Machine> {
        // SAFETY: all others come from `owning`.
        unsafe { Box::from_raw(self.0.as_ptr()) }
    }
}

/// An engine's threads. They start when they are first needed, and end with this.
pub(crate) struct Scheduler {
    threads: Option<NonZero<usize>>,
    pool: OnceLock<Result<Arc<Pool>, String>>,
    dirty_cpu: OnceLock<Option<rayon_core::ThreadPool>>,
}

impl Scheduler {
    pub fn new(threads: Option<NonZero<usize>>) -> Self {
        Self { threads, pool: OnceLock::new(), dirty_cpu: OnceLock::new() }
    }

    fn threads(&self) -> usize {
        self.threads.or_else(|| std::thread::available_parallelism().ok()).map_or(1, NonZero::get)
    }

    pub(super) fn pool(&self) -> Result<Arc<Pool>, Error> {
        let pool = self.pool.get_or_init(|| Pool::start(self.threads()).map_err(|error| error.to_string())).clone();
        pool.map_err(|cause| {
            Error::new(ErrorKind::MemoryLimit, format_args!("cannot start the scheduler's threads: {cause}"))
        })
    }

    /// None if the system gives no threads.
    pub(super) fn dirty_cpu(&self) -> Option<&rayon_core::ThreadPool> {
        let builder = || rayon_core::ThreadPoolBuilder::new().thread_name(|_| "loomvm-dirty".to_owned());
        self.dirty_cpu.get_or_init(|| builder().num_threads(self.threads()).build().ok()).as_ref()
    }
}

impl Drop for Scheduler {
    fn drop(&mut self) {
        self.pool.get().into_iter().flatten().for_each(|pool| pool.close());
    }
}

pub(crate) struct Pool {
    /// Tasks from threads that are no workers.
    injected: Injector<Task>,
    stealers: Vec<Stealer<Task>>,
    has_work: Event,
    is_closed: AtomicBool,
}

impl Pool {
    fn start(threads: usize) -> std::io::Result<Arc<Self>> {
        let queues: Vec<_> = (0..threads).map(|_| crossbeam_deque::Worker::new_fifo()).collect();
        let stealers = queues.iter().map(crossbeam_deque::Worker::stealer).collect();
        let pool =
            Arc::new(Self { injected: Injector::new(), stealers, has_work: Event::new(), is_closed: false.into() });
        for (index, queue) in queues.into_iter().enumerate() {
            let own = Arc::clone(&pool);
            let work = move || {
                let (next, turns, credits) = Default::default();
                Worker { pool: own, index, queue, next, turns, creditor: RefCell::default(), credits }.work();
            };
            std::thread::Builder::new().name("loomvm-worker".to_owned()).spawn(work).inspect_err(|_| pool.close())?;
        }
        Ok(pool)
    }

    fn close(&self) {
        self.is_closed.store(true, Ordering::Release);
        self.has_work.notify(usize::MAX);
    }

    pub(super) fn threads(&self) -> usize {
        self.stealers.len()
    }

    /// On a worker the task runs next, since whoever woke it is likely about to wait for it.
    #[inline]
    pub(super) fn schedule(&self, task: Task) {
        match worker(self) {
            Some(worker) => worker.next.replace(Some(task)).into_iter().for_each(|displaced| worker.enqueue(displaced)),
            None => self.inject([task]),
        }
    }

    pub(super) fn inject(&self, tasks: impl IntoIterator<Item = Task>) {
        tasks.into_iter().for_each(|task| self.injected.push(task));
        self.has_work.notify(1);
    }
}

thread_local!(static CURRENT: Cell<*const Worker> = const { Cell::new(std::ptr::null()) });

fn current<'a>() -> Option<&'a Worker> {
    // SAFETY: it is set only while the worker's loop, which all else on the thread runs within, borrows it.
    unsafe { CURRENT.get().as_ref() }
}

/// This thread's worker, if it is one of `pool`.
#[inline]
pub(super) fn worker(pool: &Pool) -> Option<&Worker> {
    current().filter(|worker| std::ptr::eq(&*worker.pool, pool))
}

/// Blocks until `is_done`, of which `event` tells. A worker, whose provider has called into a process of its own,
/// goes on running tasks meanwhile.
pub(super) fn wait_until(event: &Event, is_done: impl Fn() -> bool) {
    while !is_done() {
        let listener = event.listen();
        if !is_done() && !help() {
            listener.wait();
        }
    }
}

/// On a worker, runs a task or pauses briefly. False on any other thread.
pub(super) fn help() -> bool {
    let Some(worker) = current() else { return false };
    match worker.pop().or_else(|| worker.steal()) {
        Some(task) => worker.run(task),
        None => {
            worker.settle_credits();
            std::thread::sleep(HELPING_PAUSE);
        }
    }
    true
}

pub(super) struct Worker {
    pool: Arc<Pool>,
    pub index: usize,
    queue: crossbeam_deque::Worker<Task>,
    /// It cannot be stolen.
    next: Cell<Option<Task>>,
    turns: Cell<u32>,
    /// The run of the latest task, and how far its busy count is above the truth.
    creditor: RefCell<Option<Arc<Run>>>,
    credits: Cell<usize>,
}

impl Worker {
    fn work(&self) {
        CURRENT.set(self);
        while let Some(task) = self.pop().or_else(|| self.wait_for_task()) {
            self.run(task);
        }
        CURRENT.set(std::ptr::null());
    }

    #[inline]
    fn run(&self, mut task: Task) {
        self.keep(task.machine().run());
        life::take_turn(task, self);
    }

    /// Keeps `run` alive until this worker takes up another, or goes idle.
    #[inline]
    pub fn keep<'run>(&self, run: &'run Arc<Run>) -> &'run Run {
        if !self.is_creditor(run) {
            self.settle_credits();
            self.creditor.replace(Some(Arc::clone(run)));
        }
        run
    }

    #[inline]
    fn pop(&self) -> Option<Task> {
        self.turns.set(self.turns.get().wrapping_add(1));
        if self.turns.get().is_multiple_of(STREAK) {
            timers::fire_due();
            self.take_injected();
            if !self.queue.is_empty() {
                self.next.take().into_iter().for_each(|task| self.queue.push(task));
            }
        }
        self.next.take().or_else(|| self.queue.pop())
    }

    fn take_injected(&self) {
        while self.pool.injected.steal_batch(&self.queue).is_retry() {}
    }

    fn steal(&self) -> Option<Task> {
        let (before, after) = self.pool.stealers.split_at(self.index);
        let attempt = || {
            let others =
                || after[1..].iter().chain(before).map(|other| other.steal_batch_and_pop(&self.queue)).collect();
            self.pool.injected.steal_batch_and_pop(&self.queue).or_else(others)
        };
        let task = std::iter::repeat_with(attempt).find(|attempt| !attempt.is_retry()).and_then(Steal::success)?;
        // There may be more than this one can take.
        if !self.queue.is_empty()
            || self.pool.stealers.iter().any(|other| !other.is_empty())
            || !self.pool.injected.is_empty()
        {
            self.pool.has_work.notify(1);
        }
        Some(task)
    }

    /// None once the pool is closed.
    #[cold]
    fn wait_for_task(&self) -> Option<Task> {
        // This may find a deadlock, and so wake a root.
        self.settle_credits();
        let (began, find) = (Instant::now(), || self.pop().or_else(|| self.steal()));
        while began.elapsed() < SEARCH {
            match find() {
                None => std::thread::yield_now(),
                found => return found,
            }
        }
        loop {
            let listener = self.pool.has_work.listen();
            match find() {
                None if !self.pool.is_closed.load(Ordering::Acquire) => listener.wait(),
                found => return found,
            }
        }
    }

    pub fn enqueue(&self, task: Task) {
        self.queue.push(task);
        if self.pool.threads() > 1 {
            self.pool.has_work.notify(1);
        }
    }

    /// Lets other workers have the task that was to run next, since this one is still busy.
    pub fn share_next(&self) {
        self.next.take().into_iter().for_each(|task| self.enqueue(task));
    }

    /// Whether another process waits for this thread.
    pub fn is_wanted(&self) -> bool {
        self.take_injected();
        !self.queue.is_empty()
    }

    #[inline]
    fn is_creditor(&self, run: &Run) -> bool {
        self.creditor.borrow().as_deref().is_some_and(|creditor| std::ptr::eq(creditor, run))
    }

    #[inline]
    pub fn gain_credit(&self, run: &Run) -> bool {
        self.is_creditor(run).then(|| self.credits.set(self.credits.get() + 1)).is_some()
    }

    #[inline]
    pub fn spend_credit(&self, run: &Run) -> bool {
        (self.credits.get() > 0 && self.is_creditor(run)).then(|| self.credits.set(self.credits.get() - 1)).is_some()
    }

    fn settle_credits(&self) {
        if let (Some(run), credits @ 1..) = (self.creditor.take(), self.credits.take()) {
            run.release_now(credits);
        }
    }
}
