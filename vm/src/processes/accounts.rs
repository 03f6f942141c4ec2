//! The limits of a run. Each process goes by what was left when it last looked, and pays at the end of each
//! slice and turn.

use super::timers::{self, Time};
use crate::machine::{Machine, out_of_fuel, timeout};
use crate::{Error, ErrorKind, Limits};
use loomvm_spec::term::NO_DEADLINE;
use std::sync::atomic::{AtomicI64, AtomicIsize, Ordering::Relaxed};
use std::time::Instant;

const UNLIMITED: i64 = i64::MAX;
/// About what a process costs beside its stack and heap.
const PROCESS_BYTES: usize = 512;

pub(super) struct Accounts {
    fuel: AtomicI64,
    deadline: AtomicI64,
    memory: AtomicIsize,
    max_memory: usize,
    max_stack: usize,
}

/// What a process knows only while it is awake.
#[derive(Default)]
pub(crate) struct Turn {
    /// Its fuel when it last paid.
    fuel: Option<u64>,
    /// When its first slice ended.
    pub(super) began: Option<Time>,
    /// What was taken from its reductions to make it stop.
    pub(super) held_back: i64,
    /// Its receive has looked at the inbox since its deadline passed.
    pub(super) has_fetched_late: bool,
    /// It is a root that a worker runs.
    pub(super) is_away: bool,
    /// It lets others run at its next safepoint.
    pub(super) gives_way: bool,
    /// It has had its break at this safepoint.
    pub(super) has_yielded: bool,
}

impl Accounts {
    pub fn new(limits: &Limits) -> Self {
        let (max_memory, max_stack) = (limits.max_memory.unwrap_or(usize::MAX), limits.max_stack);
        Self { fuel: UNLIMITED.into(), deadline: NO_DEADLINE.into(), memory: 0.into(), max_memory, max_stack }
    }

    /// Until its first spawn, a root keeps its fuel and its deadline to itself.
    pub fn share(&self, limits: &Limits) {
        self.set_fuel(limits.fuel);
        self.set_deadline(limits.deadline);
    }

    /// What a new process starts with, before it has looked at the accounts.
    pub fn limits(&self) -> Limits {
        Limits { max_stack: self.max_stack, ..Limits::default() }
    }

    fn set_fuel(&self, fuel: Option<u64>) {
        self.fuel.store(fuel.map_or(UNLIMITED, |fuel| fuel.min(UNLIMITED as u64 - 1) as i64), Relaxed);
    }

    fn set_deadline(&self, deadline: Option<Instant>) {
        self.deadline.store(deadline.map_or(NO_DEADLINE, timers::time_of), Relaxed);
    }

    pub fn check_deadline(&self, now: Time) -> Result<(), Error> {
        if now >= self.deadline.load(Relaxed) { Err(timeout()) } else { Ok(()) }
    }

    /// Gives the new sum.
    #[inline]
    pub fn add_memory(&self, bytes: isize) -> usize {
        if self.max_memory == usize::MAX { 0 } else { (self.memory.fetch_add(bytes, Relaxed) + bytes).max(0) as usize }
    }
}

impl Machine {
    fn accounts<'run>(&self) -> Option<&'run Accounts> {
        let accounts = &self.member.as_ref()?.run.accounts;
        // SAFETY: they lie outside the machine, which keeps them alive; no caller lets them escape.
        Some(unsafe { &*std::ptr::from_ref(accounts) })
    }

    /// Pays for what it has used, and takes what is left as its own limits.
    #[inline]
    pub(super) fn settle_accounts(&mut self) -> Result<(), Error> {
        let Some(accounts) = self.accounts() else { return Ok(()) };
        if self.turn.fuel.is_some() || accounts.fuel.load(Relaxed) != UNLIMITED {
            self.settle_fuel(accounts)?;
        }
        if accounts.max_memory == usize::MAX { Ok(()) } else { self.settle_memory(accounts) }
    }

    fn unpaid_fuel(&self) -> i64 {
        self.turn
            .fuel
            .zip(self.meter.fuel(self.context.reductions))
            .map_or(0, |(had, has)| had.saturating_sub(has) as i64)
    }

    fn settle_fuel(&mut self, accounts: &Accounts) -> Result<(), Error> {
        let spent = self.unpaid_fuel();
        let paid = accounts
            .fuel
            .fetch_update(Relaxed, Relaxed, |fuel| (fuel != UNLIMITED).then(|| fuel.saturating_sub(spent)));
        let left = paid.ok().map(|before| before.saturating_sub(spent));
        self.meter.replace_fuel(self.context.reductions, left.map(|left| left.max(0) as u64));
        self.turn.fuel = self.meter.fuel(self.context.reductions);
        if left.is_some_and(|left| left < 0) { Err(out_of_fuel()) } else { Ok(()) }
    }

    fn settle_memory(&mut self, accounts: &Accounts) -> Result<(), Error> {
        let own = PROCESS_BYTES + self.memory.in_use(self.heap.bytes_in_use()) + self.member().mailbox.bytes();
        let reported = std::mem::replace(&mut self.member().reported_bytes, own);
        let (sum, limit) = (accounts.add_memory(own as isize - reported as isize), accounts.max_memory);
        self.memory.set_limit(limit.saturating_sub(sum.saturating_sub(own)));
        self.heap.set_budget(self.memory.heap_budget());
        if sum <= limit {
            return Ok(());
        }
        let message = format!("memory limit: the processes and their messages would pass the limit of {limit} bytes");
        Err(Error::new(ErrorKind::MemoryLimit, message))
    }

    /// The fuel of the whole run.
    pub fn fuel(&self) -> Option<u64> {
        let Some(accounts) = self.accounts().filter(|_| self.has_spawned()) else {
            return self.meter.fuel(self.context.reductions);
        };
        let fuel = Some(accounts.fuel.load(Relaxed)).filter(|&fuel| fuel != UNLIMITED)?;
        Some(fuel.saturating_sub(self.unpaid_fuel()).max(0) as u64)
    }

    pub fn set_fuel(&mut self, fuel: Option<u64>) {
        self.meter.set_fuel(&mut self.context.reductions, fuel);
        if let Some(accounts) = self.accounts().filter(|_| self.has_spawned()) {
            accounts.set_fuel(fuel);
            self.turn.fuel = self.meter.fuel(self.context.reductions);
        }
    }

    pub fn set_deadline(&mut self, deadline: Option<Instant>) {
        self.meter.set_deadline(deadline);
        self.meter.end_slice(&mut self.context.reductions);
        self.accounts().filter(|_| self.has_spawned()).into_iter().for_each(|accounts| accounts.set_deadline(deadline));
    }
}
