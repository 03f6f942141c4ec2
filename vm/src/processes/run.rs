//! What the processes of one run share.

use super::accounts::Accounts;
use super::scheduler::{self, Pool, Scheduler, Task};
use super::table::{self, Locked, Pid, Sleeper, Wait, hint};
use super::timers::Delayed;
use super::{deadlock, life, lock};
use crate::Error;
use crate::machine::{Outcome, Profiler};
use crossbeam_utils::CachePadded;
use crossbeam_utils::sync::ShardedLock;
use event_listener::Event;
use hashbrown::HashMap;
use loomvm_terms::Fragment;
use std::sync::atomic::Ordering::{AcqRel, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Mutex, OnceLock};
use std::task::Waker;

/// The most processes of a run at one time.
pub(super) const MOST_PROCESSES: usize = 1 << 22;
const MOST_CLAIMED_AT_ONCE: usize = 256;

pub(crate) struct Run {
    pub(super) root: Pid,
    pub(super) scheduler: Arc<Scheduler>,
    pub(super) accounts: Accounts,
    /// Made by the first spawn.
    pub(super) crowd: OnceLock<Crowd>,
    /// Every process but the root must end, and the root's call fail.
    is_ending: AtomicBool,
    /// The processes that do not wait for a message alone, and all else that may send one. Zero is a deadlock.
    busy: CachePadded<AtomicUsize>,
    pub(super) home: Mutex<Home>,
    /// By the words of their atoms.
    pub(super) names: OnceLock<ShardedLock<HashMap<u64, Pid>>>,
    /// By the numbers of their references.
    pub(super) delayed: Mutex<HashMap<u64, Delayed>>,
    pub(super) dirty_calls: AtomicUsize,
    /// Told when the last child or dirty call has ended.
    pub(super) quiet: Event,
}

/// What passes between the run and its host.
#[derive(Default)]
pub(super) struct Home {
    pub waker: Option<Waker>,
    pub failure: Option<Error>,
    /// How the root's call ended on the scheduler.
    pub outcome: Option<Result<Outcome, Error>>,
    /// The samples of the processes that have ended.
    pub profiles: Option<Profiler>,
}

pub(super) struct Crowd {
    pub pool: Arc<Pool>,
    pub children: CachePadded<AtomicUsize>,
    claimed: Mutex<Vec<u32>>,
    /// The claimed slots that have no process, in a list for each worker.
    vacant: Box<[CachePadded<Mutex<Vec<u32>>>]>,
}

impl Crowd {
    pub fn new(pool: Arc<Pool>) -> Self {
        let vacant = (0..pool.threads()).map(|_| CachePadded::default()).collect();
        Self { pool, children: CachePadded::default(), claimed: Mutex::default(), vacant }
    }

    fn own_vacant(&self) -> &Mutex<Vec<u32>> {
        &self.vacant[scheduler::worker(&self.pool).map_or(0, |worker| worker.index)]
    }

    /// None if the run has too many processes.
    pub fn take_slot(&self, run: &Arc<Run>) -> Option<u32> {
        if let Some(index) = lock(self.own_vacant()).pop() {
            return Some(index);
        }
        let mut lists = self.vacant.iter().map(|list| std::mem::take(&mut *lock(list)));
        let mut found = lists.find(|list| !list.is_empty()).unwrap_or_else(|| {
            let mut claimed = lock(&self.claimed);
            let count = claimed.len().clamp(4, MOST_CLAIMED_AT_ONCE).min(MOST_PROCESSES - claimed.len());
            let more = table::claim(count, Some(run));
            claimed.extend(&more);
            more
        });
        let index = found.pop();
        lock(self.own_vacant()).append(&mut found);
        index
    }

    pub fn vacate(&self, index: u32) {
        lock(self.own_vacant()).push(index);
    }

    pub fn slots(&self) -> Vec<u32> {
        lock(&self.claimed).clone()
    }
}

impl Run {
    /// A run whose root is awake.
    pub(super) fn new(scheduler: Arc<Scheduler>, accounts: Accounts) -> Arc<Self> {
        let index = table::claim(1, None)[0];
        let mut locked = table::slot(index).lock();
        let run = Arc::new(Self {
            root: locked.pid(index),
            scheduler,
            accounts,
            crowd: OnceLock::new(),
            is_ending: false.into(),
            busy: CachePadded::new(1.into()),
            home: Mutex::default(),
            names: OnceLock::new(),
            delayed: Mutex::default(),
            dirty_calls: 0.into(),
            quiet: Event::new(),
        });
        (locked.is_live, locked.run) = (true, Some(Arc::clone(&run)));
        run
    }

    #[inline]
    pub(super) fn is_ending(&self) -> bool {
        self.is_ending.load(SeqCst)
    }

    pub(super) fn children(&self) -> usize {
        self.crowd.get().map_or(0, |crowd| crowd.children.load(SeqCst))
    }

    #[inline]
    pub(super) fn worker(&self) -> Option<&scheduler::Worker> {
        scheduler::worker(&self.crowd.get()?.pool)
    }

    /// Counts one more thing that keeps the run busy.
    #[inline]
    pub(super) fn hold(&self) {
        if !self.worker().is_some_and(|worker| worker.spend_credit(self)) {
            self.busy.fetch_add(1, Relaxed);
        }
    }

    /// Counts one less. A worker keeps that as a credit for its next hold, so messages touch no shared counter.
    #[inline]
    pub(super) fn release(&self) {
        if !self.worker().is_some_and(|worker| worker.gain_credit(self)) {
            self.release_now(1);
        }
    }

    pub(super) fn release_now(&self, count: usize) {
        if self.busy.fetch_sub(count, AcqRel) == count && !self.is_ending() {
            self.fail(deadlock::report(self));
        }
    }

    /// Ends the run with `error`, unless it is ending already.
    #[cold]
    pub(super) fn fail(&self, error: Error) {
        let mut home = lock(&self.home);
        if !self.is_ending.swap(true, AcqRel) {
            home.failure = Some(error);
        }
        drop(home);
        self.root.lock().into_iter().for_each(|locked| self.wake(locked));
    }

    /// Has the process look again at what it waits for.
    #[inline]
    pub(super) fn wake(&self, mut locked: Locked) {
        let sleeper = locked.take_sleeper();
        locked.is_woken |= sleeper.is_none();
        drop(locked);
        sleeper.into_iter().for_each(|(sleeper, wait)| self.resume(sleeper, wait));
    }

    #[inline]
    pub(super) fn resume(&self, sleeper: Sleeper, wait: Wait) {
        if wait == Wait::Message {
            self.hold();
        }
        match (sleeper.into_task(), self.crowd.get()) {
            (Some(task), Some(crowd)) => crowd.pool.schedule(task),
            _ => self.wake_host(),
        }
    }

    pub(super) fn wake_host(&self) {
        let waker = lock(&self.home).waker.clone();
        waker.into_iter().for_each(Waker::wake);
    }

    /// Adds a message to the inbox.
    pub(super) fn post(&self, mut locked: Locked, message: Fragment) {
        self.charge(&message, 1);
        locked.inbox.push(message);
        locked.set_hint(hint::HAS_MAIL, true);
        let sleeper = if locked.wait == Wait::Provider { None } else { locked.take_sleeper() };
        drop(locked);
        sleeper.into_iter().for_each(|(sleeper, wait)| self.resume(sleeper, wait));
    }

    /// Counts a message that is in no heap toward the memory limit, or with a negative `sign` no longer.
    #[inline]
    pub(super) fn charge(&self, message: &Fragment, sign: isize) {
        self.accounts.add_memory(sign * (size_of::<Fragment>() + message.bytes()) as isize);
    }

    /// Leaves `sleeper` in the slot, unless there is a reason to go on. Then it is given back.
    #[inline]
    pub(super) fn sleep(&self, mut locked: Locked, sleeper: Sleeper, wait: Wait) -> Option<Sleeper> {
        let has_mail = wait != Wait::Provider && !locked.inbox.is_empty();
        if std::mem::take(&mut locked.is_woken) || has_mail || locked.is_doomed() || self.is_ending() {
            return Some(sleeper);
        }
        (locked.sleeper, locked.wait) = (Some(sleeper), wait);
        locked.set_hint(hint::IS_ASLEEP, true);
        drop(locked);
        if wait == Wait::Message {
            self.release();
        }
        None
    }

    /// Ends every process but the root, which is not running, and all that refers to them.
    pub(super) fn clear(&self) {
        self.is_ending.store(true, SeqCst);
        // A process that falls asleep after this has passed its slot has seen the flag.
        for index in self.crowd.get().filter(|_| self.children() > 0).map(Crowd::slots).unwrap_or_default() {
            let Some((sleeper, wait)) = table::slot(index).lock().take_sleeper() else { continue };
            if wait == Wait::Message {
                self.hold();
            }
            sleeper.into_task().into_iter().for_each(life::end_with_run);
        }
        scheduler::wait_until(&self.quiet, || self.children() == 0);
        self.cancel_all_delayed();
        let ties = self.root.lock().and_then(|mut locked| {
            locked.set_hint(hint::IS_DOOMED, false);
            let name = locked.ties.as_ref().and_then(|ties| ties.name);
            let ties = locked.ties.take();
            name.into_iter().for_each(|name| locked.ties().name = Some(name));
            ties
        });
        drop(ties);
        let mut home = lock(&self.home);
        home.failure = None;
        self.is_ending.store(false, Release);
    }

    /// Ends the root too.
    pub(super) fn close(&self) {
        self.clear();
        let mut locked = table::slot(self.root.index()).lock();
        let rest = (locked.close(), locked.take_inbox(), locked.ties.take());
        drop((locked, rest));
        let mut slots = self.crowd.get().map(|crowd| std::mem::take(&mut *lock(&crowd.claimed))).unwrap_or_default();
        slots.push(self.root.index());
        table::give_back(slots);
        lock(&self.home).waker = None;
    }
}

impl Sleeper {
    #[inline]
    pub(super) fn into_task(self) -> Option<Task> {
        match self {
            Self::Task(task) => Some(task),
            Self::Dormant(dormant) => Some(Task::owning(dormant.revive())),
            Self::Host => None,
        }
    }
}

/// Keeps a run from being found deadlocked.
pub(super) struct Hold(Arc<Run>);

impl Hold {
    pub fn new(run: Arc<Run>) -> Self {
        run.hold();
        Self(run)
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        self.0.release();
    }
}

/// The process and its run, for those who are in none.
pub(super) fn reach(pid: Pid) -> Option<(Arc<Run>, Locked)> {
    let locked = pid.lock()?;
    Some((locked.run.clone()?, locked))
}

pub(super) fn of(pid: Pid) -> Option<Arc<Run>> {
    reach(pid).map(|(run, _)| run)
}

/// The failure of a process that ends because its run does.
pub(super) fn has_ended() -> Error {
    Error::new(crate::ErrorKind::Cancelled, "the run has ended")
}

pub(super) fn wake(pid: Pid) {
    reach(pid).into_iter().for_each(|(run, locked)| run.wake(locked));
}
