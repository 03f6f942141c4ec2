//! Processes that share a run: their mailboxes, ties and timers, and the threads that run them.
//!
//! A host's process is the root of its run. It stays on the host's thread until others exist; then it joins them on
//! the scheduler while the host waits.
//!
//! Invariant: a machine has one user at a time. It is running, queued as a [`Task`](scheduler::Task), or asleep in its
//! [`Slot`](table::Slot), and whoever takes it from there has it alone. No two slots are locked at once.

mod accounts;
pub(crate) mod builtins;
pub(crate) mod calls;
mod deadlock;
mod dirty;
pub(crate) mod host;
mod life;
pub(crate) mod mailbox;
mod member;
mod run;
mod scheduler;
pub(crate) mod services;
mod table;
mod ties;
mod timers;

pub(crate) use accounts::Turn;
pub(crate) use member::Member;
pub(crate) use scheduler::Scheduler;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Nothing that may panic runs while one of these is half changed.
#[inline]
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
