//! Collections and the write barrier. All that survives a collection is old.

use super::chunk::{Chunk, Chunks};
use super::evacuate::Evacuator;
use super::off_heap::{OffHeap, Resource};
use super::old::{LARGE_TERM, Large, OldSpace};
use super::ranges::Ranges;
use super::sizing::{self, Sizing};
use super::{Heap, WANTS_COLLECTION, WORD};
use crate::term::is_pointer;
use crate::{Cause, Outcome, Term};
use loomvm_spec::term::{BOXED_TAG, Bump};

/// What freed words hold in a stressed heap of a debug build: a boxed term at no address.
const POISON: u64 = 0xdead_dead_dead_de00 | BOXED_TAG;
/// A stressed heap is collected fully at times while it has fewer old words than this.
const STRESSED_MAJOR_WORDS: usize = 1 << 12;

/// Which terms a collection looks at.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Collection {
    /// Those that were made since the last one. A root that has not changed since may be left out.
    Minor,
    /// All.
    Major,
}

/// Takes the roots of a collection.
pub struct Roots<'a> {
    evacuator: Evacuator<'a>,
    count: usize,
}

impl Roots<'_> {
    /// Keeps the term in `slot`, and updates the slot if the term moves. A slot may be given twice.
    ///
    /// # Safety
    /// It must hold a term, or zero.
    #[inline]
    pub unsafe fn visit(&mut self, slot: &mut u64) {
        self.count += 1;
        // SAFETY: passed on from the caller.
        unsafe { self.evacuator.visit(slot) }
    }

    /// As [`visit`](Self::visit).
    #[inline]
    pub fn keep(&mut self, term: &mut Term) {
        // SAFETY: a term is a word, and stays a term.
        unsafe { self.visit(&mut *std::ptr::from_mut(term).cast()) }
    }
}

/// What a heap needs once it is collected, or holds more than plain young terms.
pub(super) struct Mature {
    old: OldSpace,
    large: Vec<Large>,
    /// Slots outside the room that may hold young terms.
    remembered: Vec<*mut u64>,
    pub off_heap: OffHeap,
    pub sizing: Sizing,
    wants_major: bool,
    /// Under stress, the collections so far.
    stress: Option<u32>,
}

impl Mature {
    /// The bytes of old terms.
    fn old_bytes(&self) -> usize {
        let large = self.large.iter().filter(|large| !large.is_young);
        self.old.words() * WORD + large.map(|large| large.chunk.bytes()).sum::<usize>()
    }

    fn is_major_due(&self, used: usize, budget: usize) -> bool {
        self.wants_major
            || self.old_bytes() + self.off_heap.old.pressure > self.sizing.major_at
            || used > self.sizing.full_at.max(budget / 2)
            || self.stress.is_some_and(|count| count % 7 == 6 && self.old.words() < STRESSED_MAJOR_WORDS)
    }

    fn poisons(&self) -> bool {
        cfg!(debug_assertions) && self.stress.is_some()
    }
}

impl Heap {
    #[inline]
    pub(super) fn mature(&mut self) -> &mut Mature {
        self.mature.get_or_insert_with(|| {
            Box::new(Mature {
                old: OldSpace::new(),
                large: Vec::new(),
                remembered: Vec::new(),
                off_heap: OffHeap::default(),
                sizing: Sizing::new(),
                wants_major: false,
                stress: None,
            })
        })
    }

    /// From now until it is cleared, always wants a collection. A debug build also overwrites what one frees.
    pub fn stress(&mut self) {
        self.mature().stress = Some(0);
        self.attention |= WANTS_COLLECTION;
    }

    /// Its process waits. One that does so often shares the cache with others, so its nursery stays small.
    #[inline]
    pub fn note_wait(&mut self) {
        self.mature.iter_mut().for_each(|mature| mature.sizing.forget_fills());
    }

    /// Wants a collection, which will be major.
    pub fn want_major_collection(&mut self) {
        self.mature().wants_major = true;
        self.attention |= WANTS_COLLECTION;
    }

    /// The words of a tuple or array, which are not initialized.
    #[inline]
    pub(super) fn allocate_term(&mut self, words: usize) -> Outcome<*mut u64> {
        if words <= LARGE_TERM {
            return self.try_allocate(words);
        }
        self.allow(words.saturating_mul(WORD))?;
        let chunk = Chunk::new(words).ok_or_else(|| self.fail(Cause::MemoryLimit))?;
        let start = chunk.start();
        self.used += chunk.bytes();
        self.attention |= WANTS_COLLECTION;
        self.charge(words);
        self.mature().large.push(Large { chunk, is_young: true, is_marked: false });
        Ok(start)
    }

    /// Stores a term into a slot of another, with the write barrier.
    ///
    /// # Safety
    /// `slot` must be in a term of this heap, which may be changed, and hold a term.
    #[inline]
    pub unsafe fn store(&mut self, slot: *mut u64, value: Term) {
        let is_in_room = |address: u64| (self.bump.start as u64..self.bump.top as u64).contains(&address);
        // SAFETY: passed on from the caller.
        let before = unsafe { slot.replace(value.word()) };
        // A slot that held a young term has been remembered already.
        if !(value.is_immediate() || is_in_room(slot as u64) || is_pointer(before) && is_in_room(before)) {
            self.remember(slot);
        }
    }

    /// The write barrier alone, for a slot that has been given a pointer.
    ///
    /// # Safety
    /// `slot` must be in a term of this heap, and hold a term until the next collection.
    #[inline]
    pub unsafe fn remember_slot(&mut self, slot: *mut u64) {
        self.remember(slot);
    }

    #[inline]
    fn remember(&mut self, slot: *mut u64) {
        let mature = self.mature();
        if mature.remembered.last() != Some(&slot) {
            mature.remembered.push(slot);
            if mature.remembered.len() > mature.sizing.nursery / 2 {
                self.attention |= WANTS_COLLECTION;
            }
        }
    }

    /// Collects. The reason in the failure channel is a root. It fails if what is live passes the budget.
    /// `roots` is called once, or twice if a minor collection shows that a major one is needed.
    ///
    /// # Safety
    /// Of this heap's terms, only those that `roots` visits may be used afterwards, and for a minor
    /// collection those that are old. No [`Continuation`](crate::Continuation) of it may exist.
    pub unsafe fn collect(&mut self, mut roots: impl FnMut(&mut Roots<'_>, Collection)) -> Outcome<()> {
        let (used, budget) = (self.used, self.budget);
        let is_major = self.mature().is_major_due(used, budget);
        // SAFETY: passed on from the caller.
        unsafe {
            self.collect_once(is_major, &mut roots);
            if self.used > budget && !is_major {
                self.collect_once(true, &mut roots);
            }
        }
        if self.used > budget { Err(self.fail(Cause::MemoryLimit)) } else { Ok(()) }
    }

    unsafe fn collect_once(&mut self, is_major: bool, visit: &mut dyn FnMut(&mut Roots<'_>, Collection)) {
        let young_words = self.filled_words();
        let mature = &mut **self.mature.as_mut().expect("`collect` made it");
        let emptied = if is_major { mature.old.take() } else { Chunks::default() };
        let old_before = mature.old.words();
        mature.large.sort_unstable_by_key(|large| large.chunk.start());
        let large = mature.large.iter().filter(|large| is_major || large.is_young).map(|large| &large.chunk);
        let from = Ranges::new(self.young.iter().chain(emptied.iter()).chain(large).map(Chunk::range));

        let mut roots = Roots { evacuator: Evacuator::new(from, &mut mature.old, &mut mature.large), count: 0 };
        for slot in mature.remembered.drain(..).filter(|_| !is_major) {
            // SAFETY: promised to the barrier. A slot of a young term is intact even if that was copied.
            unsafe { roots.evacuator.visit(slot) };
        }
        if let Some(Cause::Exception(_, reason)) = &mut self.cause {
            roots.keep(reason);
        }
        visit(&mut roots, if is_major { Collection::Major } else { Collection::Minor });
        let root_count = roots.count;

        // SAFETY: the spaces have just been evacuated.
        let dead = unsafe { mature.off_heap.sweep(is_major) };
        mature.large.retain_mut(|large| {
            let is_old = !std::mem::take(&mut large.is_young);
            std::mem::take(&mut large.is_marked) || is_old && !is_major
        });
        let copied = mature.old.words() - old_before;
        if mature.poisons() {
            // SAFETY: nothing live is left in them.
            emptied.iter().for_each(|chunk| unsafe { poison(chunk.start(), chunk.end()) });
        }
        if !is_major {
            mature.sizing.after_minor(young_words, copied, mature.old.words(), self.budget);
        }
        let is_asked_for = std::mem::take(&mut mature.wants_major);
        self.empty_nursery(is_asked_for);

        let (budget, young_bytes) = (self.budget, self.young.words() * WORD);
        let mature = self.mature();
        let used = young_bytes + mature.old_bytes() + mature.off_heap.old.bytes;
        if is_major {
            mature.sizing.after_major(
                mature.old_bytes() + mature.off_heap.old.pressure + root_count * WORD,
                used,
                budget,
            );
            let spare = if is_asked_for { 0 } else { mature.sizing.major_at.min(budget.saturating_sub(used)) };
            mature.old.recycle(emptied, spare);
        }
        mature.stress = mature.stress.map(|count| count.wrapping_add(1));
        if mature.stress.is_none() {
            self.attention &= !WANTS_COLLECTION;
        }
        self.used = used;
        // SAFETY: the terms that held them are gone.
        unsafe { self.release(dead.into_iter()) };
    }

    /// The young words that have been handed out, or were left over in a chunk that is full.
    fn filled_words(&self) -> usize {
        let unused = self.young.first().map_or(0, |chunk| (chunk.end() as usize - self.bump.top as usize) / WORD);
        self.young.words() - unused
    }

    /// Keeps one chunk of the size that is wanted, and frees the others.
    fn empty_nursery(&mut self, is_tight: bool) {
        let (budget, mature) = (self.budget, self.mature());
        let (wanted, poisons) = (mature.sizing.nursery, mature.poisons());
        let least = wanted + wanted / 8;
        let most = if is_tight { least } else { (budget / 4 / WORD).clamp(least, least * 64) };
        let (mut kept, mut filled) = (None, Some(self.bump.top));
        while let Some(chunk) = self.young.pop() {
            if poisons {
                // SAFETY: nothing live is left in it.
                unsafe { poison(chunk.start(), filled.take().unwrap_or(chunk.end())) };
            }
            kept = Some(chunk).filter(|chunk| (least..=most).contains(&chunk.words())).or(kept);
        }
        let chunk = kept.unwrap_or_else(|| Chunk::expect(sizing::nursery_chunk(least).min(most)));
        self.bump = Bump { top: chunk.start(), end: chunk.start().wrapping_add(wanted), start: chunk.start() };
        self.young.push(chunk);
    }

    /// # Safety
    /// The references must be held, and are not used again.
    unsafe fn release(&mut self, resources: impl Iterator<Item = Resource>) {
        let finalize = self.environment().finalize;
        // SAFETY: passed on from the caller; the hook was promised to `new`.
        resources.for_each(|resource| unsafe { resource.release(finalize, self) });
    }

    /// # Safety
    /// No term of the heap may be used again.
    #[allow(clippy::boxed_local)] // Its callers stay small.
    pub(super) unsafe fn end(&mut self, mature: Box<Mature>) {
        // SAFETY: passed on from the caller.
        unsafe { self.release(mature.off_heap.into_resources()) }
    }
}

/// # Safety
/// The words must be writable, and unused.
unsafe fn poison(start: *mut u64, end: *mut u64) {
    // SAFETY: passed on from the caller.
    unsafe { (0..end.offset_from_unsigned(start)).for_each(|index| start.add(index).write(POISON)) }
}
