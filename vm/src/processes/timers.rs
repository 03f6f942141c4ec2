//! Timeouts and delayed messages. Busy threads fire what is due at the ends of their slices, and one thread of
//! its own does so for those that sleep.

use super::lock;
use super::run::{self, Hold, Run};
use super::table::Pid;
use loomvm_spec::term::NO_DEADLINE;
use loomvm_terms::{Fragment, Term};
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use std::sync::{Arc, Condvar, LazyLock, Mutex, PoisonError};
use std::time::{Duration, Instant};

/// The thread ends after this long with no timer.
const LINGER: Duration = Duration::from_millis(100);
pub(super) const NANOS_PER_MILLI: i64 = 1_000_000;

static EPOCH: LazyLock<Instant> = LazyLock::new(Instant::now);
static TIMERS: Mutex<Timers> = Mutex::new(Timers { pending: BTreeMap::new(), has_thread: false });
static CHANGED: Condvar = Condvar::new();
static NEXT_DUE: AtomicI64 = AtomicI64::new(NO_DEADLINE);

/// Nanoseconds since the epoch.
pub(super) type Time = i64;

pub(super) fn now() -> Time {
    time_of(Instant::now())
}

pub(super) fn time_of(instant: Instant) -> Time {
    instant.saturating_duration_since(*EPOCH).as_nanos().try_into().unwrap_or(NO_DEADLINE)
}

pub(super) fn after(millis: i64) -> Time {
    now().saturating_add(millis.saturating_mul(NANOS_PER_MILLI)).min(NO_DEADLINE - 1)
}

pub(super) fn until(due: Time) -> Duration {
    Duration::from_nanos(due.saturating_sub(now()).max(0) as u64)
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Timer {
    /// Wakes a process.
    Alarm(Pid),
    /// Wakes the host of this root.
    Deadline(Pid),
    /// Sends the delayed message with this number, in the run of this root.
    Delayed(u64, Pid),
}

struct Timers {
    pending: BTreeMap<(Time, Timer), ()>,
    has_thread: bool,
}

impl Timers {
    fn publish(&self) {
        NEXT_DUE.store(self.pending.first_key_value().map_or(NO_DEADLINE, |first| first.0.0), Relaxed);
    }
}

pub(super) fn next_due() -> Time {
    NEXT_DUE.load(Relaxed)
}

pub(super) fn add(due: Time, timer: Timer) {
    let mut timers = lock(&TIMERS);
    timers.pending.insert((due, timer), ());
    if due < next_due() {
        timers.publish();
        CHANGED.notify_one();
    }
}

pub(super) fn remove(due: Time, timer: Timer) {
    let mut timers = lock(&TIMERS);
    timers.pending.remove(&(due, timer));
    timers.publish();
}

/// Makes sure that the timers fire while no caller looks after them.
pub(super) fn watch() {
    let mut timers = lock(&TIMERS);
    if !timers.has_thread && !timers.pending.is_empty() {
        timers.has_thread = std::thread::Builder::new().name("loomvm-timer".to_owned()).spawn(keep_watch).is_ok();
    }
}

fn keep_watch() {
    loop {
        fire_due();
        let timers = lock(&TIMERS);
        let was_empty = timers.pending.is_empty();
        let pause = if was_empty { LINGER } else { until(next_due()) };
        let (mut timers, _) = CHANGED.wait_timeout(timers, pause).unwrap_or_else(PoisonError::into_inner);
        if was_empty && timers.pending.is_empty() {
            return timers.has_thread = false;
        }
    }
}

#[inline]
pub(super) fn fire_due() {
    if next_due() != NO_DEADLINE {
        fire_until(now());
    }
}

pub(super) fn fire_until(now: Time) {
    // One thread fires at a time, so that messages keep the order of their timers.
    static FIRING: Mutex<()> = Mutex::new(());
    let Some(_firing) = (next_due() <= now).then(|| FIRING.try_lock().ok()).flatten() else { return };
    loop {
        let mut timers = lock(&TIMERS);
        let Some(first) = timers.pending.first_entry().filter(|first| first.key().0 <= now) else { return };
        let ((_, timer), ()) = first.remove_entry();
        timers.publish();
        drop(timers);
        match timer {
            Timer::Alarm(pid) => run::wake(pid),
            Timer::Deadline(root) => run::of(root).into_iter().for_each(|run| run.wake_host()),
            Timer::Delayed(number, root) => run::of(root).into_iter().for_each(|run| run.send_delayed(number)),
        }
    }
}

/// A message of `send_after`.
pub(super) struct Delayed {
    due: Time,
    /// A pid, or an atom that is looked up when the time comes.
    to: Term,
    message: Fragment,
    _hold: Hold,
}

impl Run {
    pub(super) fn delay(self: &Arc<Self>, number: u64, due: Time, to: Term, message: Fragment) {
        let mut delayed = lock(&self.delayed);
        // It is cancelled when its receiver ends.
        if let Some(pid) = Pid::of(to) {
            let Some(mut locked) = pid.lock_in(self) else { return drop((delayed, message)) };
            locked.ties().timers.insert(number);
        }
        self.charge(&message, 1);
        delayed.insert(number, Delayed { due, to, message, _hold: Hold::new(Arc::clone(self)) });
        add(due, Timer::Delayed(number, self.root));
    }

    fn forget_delayed(&self, number: u64, delayed: &Delayed) {
        self.charge(&delayed.message, -1);
        if let Some(mut locked) = Pid::of(delayed.to).and_then(Pid::lock) {
            locked.ties().timers.remove(&number);
        }
    }

    /// The lock is kept meanwhile, so that a cancellation which finds nothing knows that the message has arrived.
    fn send_delayed(&self, number: u64) {
        let mut all = lock(&self.delayed);
        let Some(delayed) = all.remove(&number) else { return };
        self.forget_delayed(number, &delayed);
        if let Some(locked) = self.resolve(delayed.to).and_then(|pid| pid.lock_in(self)) {
            self.post(locked, delayed.message);
        }
    }

    /// Gives when it was due.
    pub(super) fn cancel_delayed(&self, number: u64) -> Option<Time> {
        let delayed = lock(&self.delayed).remove(&number)?;
        remove(delayed.due, Timer::Delayed(number, self.root));
        self.forget_delayed(number, &delayed);
        Some(delayed.due)
    }

    pub(super) fn cancel_all_delayed(&self) {
        let numbers: Vec<u64> = lock(&self.delayed).keys().copied().collect();
        numbers.into_iter().for_each(|number| _ = self.cancel_delayed(number));
    }
}
