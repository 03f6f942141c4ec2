//! The part of each process that others can reach, found by its pid with no lock.

use super::lock;
use super::run::Run;
use super::scheduler::Task;
use super::ties::Ties;
use crate::machine::Dormant;
use loomvm_terms::{Fragment, Term};
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard};
use thin_vec::ThinVec;

const CHUNK: usize = 64;
/// A slot that has had this many processes is not used again, so no pid ever is.
const MOST_SERIALS: u32 = (1 << 28) - 1;

/// Slots are never freed, so a stale pid still leads to one.
static CHUNKS: boxcar::Vec<Box<[Slot; CHUNK]>> = boxcar::Vec::new();
static UNUSED: Mutex<Vec<u32>> = Mutex::new(Vec::new());

/// The index of a slot, below the count of the processes that it has had.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Pid(pub u64);

impl Pid {
    pub fn of(term: Term) -> Option<Self> {
        term.as_pid().map(Self)
    }

    pub fn term(self) -> Term {
        Term::pid(self.0)
    }

    pub fn index(self) -> u32 {
        self.0 as u32
    }

    #[inline]
    pub fn slot(self) -> Option<&'static Slot> {
        let index = self.index() as usize;
        CHUNKS.get(index / CHUNK).map(|chunk| &chunk[index % CHUNK])
    }

    /// None if the process has ended.
    #[inline]
    pub fn lock(self) -> Option<Locked> {
        Some(self.slot()?.lock()).filter(|locked| locked.is_live && u64::from(locked.serial) == self.0 >> 32)
    }

    /// Also none if it is of another run: runs cannot reach each other.
    #[inline]
    pub fn lock_in(self, run: &Run) -> Option<Locked> {
        self.lock().filter(|locked| locked.run.as_deref().is_some_and(|own| std::ptr::eq(own, run)))
    }
}

impl std::fmt::Display for Pid {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "<0.{}.{}>", self.index(), self.0 >> 32)
    }
}

/// What a sleeping process waits for.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Wait {
    /// Only another process can end this wait, so it does not keep its run busy.
    #[default]
    Message,
    MessageOrAlarm,
    Provider,
}

pub(crate) enum Sleeper {
    Task(Task),
    Dormant(Box<Dormant>),
    /// A root that its host's thread will go on with.
    Host,
}

/// Hints that spare a lock. They are written only under it, and a process looks again under it before it sleeps.
pub(crate) mod hint {
    pub const HAS_MAIL: u8 = 1;
    pub const IS_DOOMED: u8 = 2;
    pub const IS_ASLEEP: u8 = 4;
}

/// A cache line, so that neighbours on two threads do not slow each other.
#[derive(Default)]
#[repr(align(64))]
pub(crate) struct Slot {
    shared: Mutex<Shared>,
    hints: AtomicU8,
}

#[derive(Default)]
pub(crate) struct Shared {
    serial: u32,
    pub is_live: bool,
    pub traps_exits: bool,
    /// It was woken while awake, so its next sleep is skipped.
    pub is_woken: bool,
    pub wait: Wait,
    /// The run that has claimed the slot.
    pub run: Option<Arc<Run>>,
    pub inbox: ThinVec<Fragment>,
    pub sleeper: Option<Sleeper>,
    pub ties: Option<Box<Ties>>,
}

impl Slot {
    #[inline]
    pub fn lock(&'static self) -> Locked {
        Locked { shared: lock(&self.shared), hints: &self.hints }
    }

    #[inline]
    pub fn hints(&self, hint: u8) -> bool {
        self.hints.load(Relaxed) & hint != 0
    }
}

pub(crate) struct Locked {
    shared: MutexGuard<'static, Shared>,
    hints: &'static AtomicU8,
}

impl Locked {
    #[inline]
    pub fn set_hint(&mut self, hint: u8, is_set: bool) {
        self.hints.store(self.hints.load(Relaxed) & !hint | if is_set { hint } else { 0 }, Relaxed);
    }

    pub fn pid(&self, index: u32) -> Pid {
        Pid(u64::from(self.serial) << 32 | u64::from(index))
    }

    pub fn ties(&mut self) -> &mut Ties {
        self.ties.get_or_insert_default()
    }

    /// It has been sent a signal that ends it.
    #[inline]
    pub fn is_doomed(&self) -> bool {
        self.hints.load(Relaxed) & hint::IS_DOOMED != 0
    }

    #[inline]
    pub fn take_sleeper(&mut self) -> Option<(Sleeper, Wait)> {
        self.set_hint(hint::IS_ASLEEP, false);
        Some((self.sleeper.take()?, self.wait))
    }

    #[inline]
    pub fn take_inbox(&mut self) -> ThinVec<Fragment> {
        self.set_hint(hint::HAS_MAIL, false);
        std::mem::take(&mut self.inbox)
    }

    /// Ends its process. False if the slot is worn out.
    pub fn close(&mut self) -> bool {
        self.set_hint(!0, false);
        (self.is_live, self.traps_exits, self.is_woken) = (false, false, false);
        self.serial += 1;
        self.serial < MOST_SERIALS
    }
}

impl std::ops::Deref for Locked {
    type Target = Shared;

    #[inline]
    fn deref(&self) -> &Shared {
        &self.shared
    }
}

impl std::ops::DerefMut for Locked {
    #[inline]
    fn deref_mut(&mut self) -> &mut Shared {
        &mut self.shared
    }
}

pub(super) fn slot(index: u32) -> &'static Slot {
    Pid(index.into()).slot().expect("the index came from `claim`")
}

/// The indexes of `count` slots that now belong to `run`, the lowest last.
pub(super) fn claim(count: usize, run: Option<&Arc<Run>>) -> Vec<u32> {
    let mut unused = lock(&UNUSED);
    let (mut claimed, rest) = (Vec::new(), unused.len().saturating_sub(count));
    claimed.extend(unused.drain(rest..).rev());
    while claimed.len() < count {
        let first = CHUNKS.push(Box::new(std::array::from_fn(|_| Slot::default()))) * CHUNK;
        claimed.extend(first as u32..(first + CHUNK) as u32);
    }
    unused.extend(claimed.drain(count..).rev());
    drop(unused);
    claimed.iter().for_each(|&index| slot(index).lock().run = run.cloned());
    claimed.reverse();
    claimed
}

/// Gives back slots that have no process.
pub(super) fn give_back(mut indexes: Vec<u32>) {
    indexes.retain(|&index| {
        let mut locked = slot(index).lock();
        locked.run = None;
        locked.serial < MOST_SERIALS
    });
    lock(&UNUSED).append(&mut indexes);
}
