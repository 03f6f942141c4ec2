//! The heap of one process: a nursery that is filled by bumping a pointer, and an old space.

mod build;
mod chunk;
mod collect;
mod evacuate;
mod off_heap;
mod old;
mod ranges;
mod sizing;

pub(crate) use build::ListBuilder;
pub use collect::{Collection, Roots};
pub(crate) use off_heap::Resource;

use crate::{Cause, Environment, Outcome};
use chunk::{Chunk, Chunks};
use collect::Mature;
use loomvm_spec::term::Bump;
use std::ops::Range;
use std::ptr::{NonNull, null_mut};

const WORD: usize = size_of::<u64>();
/// The bit of [`Heap::attention`] that asks for a collection. The others count reductions.
const WANTS_COLLECTION: u64 = 1 << 63;
/// Work of fewer steps is part of the call that does it.
const FREE_STEPS: usize = 64;
const STEPS_PER_REDUCTION: usize = 4;
/// A request of fewer words cannot fail. It may overdraw the budget until the next collection.
pub(crate) const SMALL_REQUEST: usize = 1 << 10;

/// The terms of one process. It allocates nothing until it is first used.
#[repr(C)]
pub struct Heap {
    /// The room that is being filled.
    pub bump: Bump,
    attention: u64,
    pub(crate) cause: Option<Cause>,
    /// The first has the room.
    young: Chunks,
    /// Bytes of chunks, and of binaries off the heap.
    used: usize,
    budget: usize,
    environment: NonNull<Environment>,
    mature: Option<Box<Mature>>,
}

// SAFETY: it owns its chunks, and what it shares is counted atomically or never changes.
unsafe impl Send for Heap {}

impl Heap {
    /// Where compiled code finds the word that [`needs_attention`](Self::needs_attention) tests for zero.
    pub const ATTENTION_OFFSET: usize = std::mem::offset_of!(Self, attention);

    /// An empty heap with no budget.
    ///
    /// # Safety
    /// The environment must outlive the heap, and its hooks be sound for it. Terms that are put
    /// into the heap must be its own, or literals that outlive it. No term of the heap may be used after
    /// it is dropped.
    #[inline]
    pub unsafe fn new(environment: &Environment) -> Self {
        Self {
            bump: Bump { top: null_mut(), end: null_mut(), start: null_mut() },
            attention: 0,
            cause: None,
            young: Chunks::default(),
            used: 0,
            budget: usize::MAX,
            environment: environment.into(),
            mature: None,
        }
    }

    /// What it was made with.
    #[inline]
    pub fn environment(&self) -> &Environment {
        // SAFETY: promised to `new`.
        unsafe { self.environment.as_ref() }
    }

    /// Whether there is work to charge, or a collection is wanted.
    #[inline(always)]
    pub fn needs_attention(&self) -> bool {
        self.attention != 0
    }

    /// Whether the next safepoint should collect.
    #[inline(always)]
    pub fn wants_collection(&self) -> bool {
        self.attention & WANTS_COLLECTION != 0
    }

    /// The reductions that ops and built-ins have cost since this was last called.
    #[inline]
    pub fn take_work(&mut self) -> u64 {
        let work = self.attention & !WANTS_COLLECTION;
        self.attention &= WANTS_COLLECTION;
        work
    }

    /// Counts steps of work, of which four make a reduction.
    #[inline]
    pub fn charge(&mut self, steps: usize) {
        if steps >= FREE_STEPS {
            self.attention += (steps / STEPS_PER_REDUCTION) as u64;
        }
    }

    /// Fails if the process must stop, or has overdrawn its budget.
    #[cold]
    pub fn poll(&mut self) -> Outcome<()> {
        // SAFETY: promised to `new`.
        if unsafe { (self.environment().must_stop)(self) } { Err(self.fail(Cause::Interrupted)) } else { self.allow(0) }
    }

    /// Writes to the standard output.
    pub(crate) fn write_output(&mut self, text: &[u8]) -> Outcome<()> {
        // SAFETY: promised to `new`.
        if unsafe { (self.environment().write)(self, text) } { Ok(()) } else { Err(self.fail(Cause::Interrupted)) }
    }

    /// The bytes that it holds, garbage and binaries off the heap included.
    #[inline]
    pub fn bytes_in_use(&self) -> usize {
        self.used
    }

    pub(crate) fn bytes_left(&self) -> usize {
        self.budget.saturating_sub(self.used)
    }

    /// Sets how many bytes may be in use after a full collection. Until one shows what is garbage,
    /// twice as many may be.
    #[inline]
    pub fn set_budget(&mut self, bytes: usize) {
        self.budget = bytes;
        if self.used > bytes {
            self.attention |= WANTS_COLLECTION;
        }
    }

    /// Fails unless `bytes` more may be used.
    #[inline]
    pub fn allow(&mut self, bytes: usize) -> Outcome<()> {
        let fits = bytes <= self.budget.min(isize::MAX as usize / 2) && (self.used + bytes) / 2 <= self.budget;
        if fits { Ok(()) } else { Err(self.fail(Cause::MemoryLimit)) }
    }

    /// Makes room for `more` items in a vector that is filled on behalf of the process.
    #[inline]
    pub(crate) fn reserve<T>(&mut self, items: &mut Vec<T>, more: usize) -> Outcome<()> {
        if items.capacity() - items.len() >= more {
            return Ok(());
        }
        self.allow(items.len().saturating_add(more).saturating_mul(size_of::<T>()))?;
        items.try_reserve(more).map_err(|_| self.fail(Cause::MemoryLimit))
    }

    #[inline(always)]
    fn room(&self) -> usize {
        (self.bump.end as usize - self.bump.top as usize) / WORD
    }

    /// Makes the room at least `words` long, whatever the budget, and asks for a collection if one is due.
    #[cold]
    #[inline(never)]
    pub fn refill(&mut self, words: usize) {
        if self.try_refill(words).is_none() {
            std::alloc::handle_alloc_error(std::alloc::Layout::new::<u64>());
        }
    }

    fn try_refill(&mut self, words: usize) -> Option<()> {
        // A nursery keeps its last part for the time between filling up and the next safepoint.
        self.bump.end = self.young.first().map_or(null_mut(), |chunk| chunk.end());
        let young = self.young.words();
        if self.room() < words {
            let chunk = Chunk::new(words.max(sizing::overflow_words(young, self.budget)))?;
            self.used += chunk.bytes();
            self.bump = Bump { top: chunk.start(), end: chunk.end(), start: chunk.start() };
            self.young.push(chunk);
        }
        if self.mature.is_some() || young + words > sizing::LEAST_NURSERY || self.used > self.budget {
            self.attention |= WANTS_COLLECTION;
        }
        Some(())
    }

    /// Words that are not initialized. The caller has checked a large request, or made it of what exists.
    #[inline(always)]
    pub(crate) fn allocate(&mut self, words: usize) -> *mut u64 {
        if self.room() < words {
            self.refill(words);
        }
        let first = self.bump.top;
        self.bump.top = first.wrapping_add(words);
        first
    }

    /// As [`allocate`](Self::allocate), for any size.
    #[inline]
    pub(crate) fn try_allocate(&mut self, words: usize) -> Outcome<*mut u64> {
        if words >= SMALL_REQUEST && self.room() < words {
            self.allow(words.saturating_mul(WORD))?;
            self.try_refill(words).ok_or_else(|| self.fail(Cause::MemoryLimit))?;
        }
        self.charge(words);
        Ok(self.allocate(words))
    }

    /// The addresses of each chunk of a heap that has never been collected, the newest first.
    pub(crate) fn young_ranges(&self) -> impl Iterator<Item = Range<usize>> {
        self.young.iter().map(|chunk| chunk.range())
    }

    /// Frees everything, and releases the objects and binaries that it holds. It may be used again.
    ///
    /// # Safety
    /// None of its terms may be used afterwards.
    #[inline]
    pub unsafe fn clear(&mut self) {
        self.cause = None;
        if let Some(mature) = self.mature.take() {
            // SAFETY: passed on from the caller.
            unsafe { self.end(mature) };
        }
        self.bump = Bump { top: null_mut(), end: null_mut(), start: null_mut() };
        (self.young, self.used) = (Chunks::default(), 0);
    }
}

impl Drop for Heap {
    #[inline]
    fn drop(&mut self) {
        if let Some(mature) = self.mature.take() {
            // SAFETY: promised to `new`.
            unsafe { self.end(mature) };
        }
    }
}
