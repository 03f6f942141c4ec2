//! How large the spaces are, and when all is collected.

use super::WORD;

/// Enough for a closure and a message, which is all that many an idle process has.
const FIRST_CHUNK: usize = 13;
/// A process that allocates fewer words is never collected.
pub(super) const LEAST_NURSERY: usize = 256;
/// The words of a nursery that stays in the processor's second cache.
const CACHED_NURSERY: usize = (256 << 10) / WORD;
/// The most words of a nursery, unless the old space is much larger.
const LARGE_NURSERY: usize = (4 << 20) / WORD;
/// A nursery doubles after it was filled this often, so it stays a small part of all that was allocated.
const FILLS_TO_GROW: u8 = 4;
/// A large nursery halves after this many collections in a row that kept almost nothing.
const FILLS_TO_SHRINK: u8 = 8;
/// Bytes off the heap that any process may pile up between two collections.
const LEAST_PRESSURE: usize = 512 << 10;

/// The size of a chunk that is added to `young` words while no collection can happen.
pub(super) fn overflow_words(young: usize, budget: usize) -> usize {
    let wanted = if young < LEAST_NURSERY { young * 3 } else { (young / 2).min(2 * LARGE_NURSERY) };
    wanted.min(budget / 16 / WORD).max(FIRST_CHUNK)
}

/// The words of a new chunk for a nursery that needs `least`. One that has outgrown the cache gets all the room
/// that it may grow to: pages cost nothing until they are touched, but a new chunk has to touch its own again.
pub(super) fn nursery_chunk(least: usize) -> usize {
    if least > 4 * CACHED_NURSERY { least.max(LARGE_NURSERY + LARGE_NURSERY / 8) } else { least }
}

pub(super) struct Sizing {
    /// The words that are allocated between two collections.
    pub nursery: usize,
    /// The bytes of old terms, and of what they hold off the heap, at which all is collected.
    pub major_at: usize,
    /// The bytes in use at which all is collected, so that garbage stays within the budget.
    pub full_at: usize,
    fills: u8,
}

impl Sizing {
    pub const fn new() -> Self {
        Self { nursery: LEAST_NURSERY, major_at: 2 * LEAST_NURSERY * WORD, full_at: 0, fills: 0 }
    }

    /// The bytes off the heap that young terms may hold before they are collected.
    pub fn pressure_limit(&self, budget: usize) -> usize {
        (self.nursery * WORD).max(LEAST_PRESSURE).min(budget / 8)
    }

    /// Takes note of a collection that found `young` words allocated and kept `survivors` of them.
    /// A larger nursery gives terms more time to die, and a smaller one stays in the cache.
    pub fn after_minor(&mut self, young: usize, survivors: usize, old: usize, budget: usize) {
        let wanted = match self.nursery {
            nursery if young < nursery / 2 => nursery,
            nursery if survivors * 16 > nursery => nursery * 2,
            nursery if nursery < CACHED_NURSERY => nursery << u32::from(self.count_fill(FILLS_TO_GROW)),
            nursery if nursery > CACHED_NURSERY && survivors * 256 < nursery => {
                nursery >> u32::from(self.count_fill(FILLS_TO_SHRINK))
            }
            nursery => {
                self.fills = 0;
                nursery
            }
        };
        self.nursery = wanted.min(LARGE_NURSERY.max(old / 4)).min(budget / 8 / WORD).max(LEAST_NURSERY);
    }

    pub fn forget_fills(&mut self) {
        self.fills = 0;
    }

    fn count_fill(&mut self, enough: u8) -> bool {
        self.fills = if self.fills + 1 >= enough { 0 } else { self.fills + 1 };
        self.fills == 0
    }

    /// Takes note of a full collection that left `used` bytes, and had `live` bytes of terms and roots to visit.
    pub fn after_major(&mut self, live: usize, used: usize, budget: usize) {
        self.major_at = live + live.max(2 * self.nursery * WORD);
        self.full_at = used + (budget.saturating_sub(used) / 2).max(budget / 16);
    }
}
