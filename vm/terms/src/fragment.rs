//! A term that belongs to no heap.

use crate::bits::{self, HEAP_BINARY_HEAD};
use crate::heap::Resource;
use crate::term::{count_of, has_kind, holds_terms, is_pointer};
use crate::work::Steps;
use crate::{Heap, Literals, Outcome, Term};
use hashbrown::HashMap;
use loomvm_abi::Object;
use loomvm_spec::term::{BOXED_TAG, DATA_WORD, Kind, LIST_TAG, PARENT_WORD, PRIMARY_MASK};
use std::ptr::null_mut;

/// Where a copy pretends to be while its words may still move. No real term is there.
const PROVISIONAL_BASE: u64 = 1 << 62;
/// A copy of at most this many words is made without looking for shared parts.
const UNSHARED_WORDS: usize = 128;
/// The most words that [`Heap::copy_small`] copies.
const SMALL_WORDS: usize = 64;

/// How a term is copied out of its heap.
#[derive(Clone, Copy, Default)]
pub struct CopyOptions<'a> {
    /// Terms in this area stay where they are, so the copy must not outlive it.
    pub literals: Option<&'a Literals>,
    /// Whether it is a message: reaching an array is `badarg`, and sharing may be lost. Otherwise an array
    /// is copied, but no heap will take the copy.
    pub refuses_arrays: bool,
}

/// A copy of a term in one block, which nothing changes. It keeps sharing and cycles, and holds a
/// reference to each of its objects and shared binaries.
pub struct Fragment {
    root: Term,
    /// List cells and boxed terms, with nothing between them.
    words: Vec<u64>,
    /// The positions of those that hold a reference.
    holders: Vec<usize>,
    has_arrays: bool,
    finalize: unsafe fn(*mut Heap, *mut Object),
}

// SAFETY: it owns its words, which never change, and what it shares is counted atomically.
unsafe impl Send for Fragment {}

impl Fragment {
    /// Copies `term`. `heap` takes the failure and pays for the work; the term may be anywhere.
    pub fn new(heap: &mut Heap, term: Term, options: CopyOptions<'_>) -> Outcome<Self> {
        let mut copier = Copier { options, words: Vec::new(), holders: Vec::new(), seen: None, has_arrays: false };
        let mut root = copier.copy(heap, term)?;
        if root.is_none() {
            copier = Copier { words: Vec::new(), holders: Vec::new(), seen: Some(HashMap::new()), ..copier };
            root = copier.copy(heap, term)?;
        }
        let Copier { mut words, holders, has_arrays, .. } = copier;
        let root = root.expect("a copy that keeps sharing never gives up");
        // SAFETY: the copier laid the words out at the provisional base, and their original is live.
        unsafe {
            let root = relocate(&mut words, PROVISIONAL_BASE, root);
            let fragment = Self { root, words, holders, has_arrays, finalize: heap.environment().finalize };
            fragment.resources().for_each(|(_, resource)| resource.retain());
            Ok(fragment)
        }
    }

    /// The copy.
    ///
    /// # Safety
    /// It must not be used after the fragment is dropped, nor be put into a heap that outlives that.
    #[inline]
    pub unsafe fn root(&self) -> Term {
        self.root
    }

    /// Its size, without the bytes of shared binaries.
    pub fn bytes(&self) -> usize {
        size_of_val(&self.words[..])
    }

    /// Whether it has copies of arrays, for which [`copy_into`](Self::copy_into) raises `badarg`.
    pub fn has_arrays(&self) -> bool {
        self.has_arrays
    }

    /// Makes the term in `heap`, with one pass over its words.
    pub fn copy_into(&self, heap: &mut Heap) -> Outcome {
        heap.require(!self.has_arrays)?;
        if self.words.is_empty() {
            return Ok(self.root);
        }
        let copy = heap.try_allocate(self.words.len())?;
        // SAFETY: the new words become a copy of a block that lies where it says, and each holder in
        // it gets a reference of its own.
        unsafe {
            copy.copy_from_nonoverlapping(self.words.as_ptr(), self.words.len());
            let words = std::slice::from_raw_parts_mut(copy, self.words.len());
            let root = relocate(words, self.words.as_ptr() as u64, self.root.word());
            for (position, resource) in self.resources() {
                resource.retain();
                heap.track(copy.add(position), resource);
            }
            Ok(root)
        }
    }

    fn resources(&self) -> impl Iterator<Item = (usize, Resource)> {
        // SAFETY: a header is at each such position.
        self.holders
            .iter()
            .filter_map(|&at| unsafe { Resource::of(self.words.as_ptr().add(at)).map(|held| (at, held)) })
    }
}

impl Drop for Fragment {
    fn drop(&mut self) {
        // SAFETY: it holds these references, and the hook accepts a null heap.
        self.resources().for_each(|(_, resource)| unsafe { resource.release(self.finalize, null_mut()) });
    }
}

impl Heap {
    /// Copies a small term of plain parts from another heap, with no fragment between. None for any other term.
    /// What is in `literals` stays there.
    #[inline]
    pub fn copy_small(&mut self, term: Term, literals: &Literals) -> Option<Term> {
        if term.is_immediate() {
            return Some(term);
        }
        // SAFETY: the copy is a term.
        self.copy_within(term.word(), literals, &mut { SMALL_WORDS }).map(|word| unsafe { Term::from_word(word) })
    }

    /// The words that are left bound its depth. What it has made when it gives up is garbage.
    fn copy_within(&mut self, word: u64, literals: &Literals, words_left: &mut usize) -> Option<u64> {
        if literals.contains(word) {
            return Some(word);
        }
        let (first, tag) = ((word & !PRIMARY_MASK) as *const u64, word & PRIMARY_MASK);
        // SAFETY: the word is that of a live term, and the copy has its size.
        unsafe {
            let has_terms = tag == LIST_TAG || holds_terms(*first) && !has_kind(*first, Kind::Array);
            let is_bytes = tag == BOXED_TAG && has_kind(*first, Kind::HeapBinary);
            if !(has_terms || is_bytes || has_kind(*first, Kind::Reference) || has_kind(*first, Kind::Float)) {
                return None;
            }
            let count = if tag == LIST_TAG { 2 } else { 1 + count_of(*first) };
            *words_left = words_left.checked_sub(count)?;
            let copy = self.allocate(count);
            for position in 0..count {
                let part = *first.add(position);
                let is_child = has_terms && matches!(part & PRIMARY_MASK, LIST_TAG | BOXED_TAG);
                *copy.add(position) = if is_child { self.copy_within(part, literals, words_left)? } else { part };
            }
            if is_bytes {
                *copy.add(DATA_WORD) = copy.add(HEAP_BINARY_HEAD) as u64;
            }
            Some(copy as u64 + tag)
        }
    }
}

/// The position of the first term in `words` from `position` on, which is that of a header or a term,
/// and of what comes after it.
#[inline]
fn next_slot(words: &[u64], position: usize) -> (Option<usize>, usize) {
    match words[position] {
        word if word & PRIMARY_MASK != 0 => (Some(position), position + 1),
        header if holds_terms(header) => (None, position + 1),
        header => {
            let has_parent = has_kind(header, Kind::SubBinary) || has_kind(header, Kind::ShiftedSubBinary);
            (has_parent.then_some(position + PARENT_WORD), position + 1 + count_of(header))
        }
    }
}

/// Makes the pointers of `words` and of `root`, which take the block to be at `base`, point to where it is.
///
/// # Safety
/// The words must be such a block, and `root` a term of it or outside it.
unsafe fn relocate(words: &mut [u64], base: u64, root: u64) -> Term {
    let (start, bytes) = (words.as_mut_ptr() as u64, size_of_val(words) as u64);
    let moved =
        |word: u64| if is_pointer(word) && word.wrapping_sub(base) < bytes { word - base + start } else { word };
    let mut position = 0;
    while position < words.len() {
        let (slot, after) = next_slot(words, position);
        if let Some(slot) = slot {
            words[slot] = moved(words[slot]);
        } else if has_kind(words[position], Kind::HeapBinary) {
            words[position + DATA_WORD] = start + ((position + HEAP_BINARY_HEAD) * size_of::<u64>()) as u64;
        }
        position = after;
    }
    // SAFETY: passed on from the caller.
    unsafe { Term::from_word(moved(root)) }
}

/// Copies breadth first. The original may be shared with other threads, so it is not marked.
struct Copier<'a> {
    options: CopyOptions<'a>,
    words: Vec<u64>,
    holders: Vec<usize>,
    /// The copy of each term, if sharing is kept.
    seen: Option<HashMap<u64, u64>>,
    has_arrays: bool,
}

impl Copier<'_> {
    /// The word of the copy. None if it turns out that sharing must be kept.
    fn copy(&mut self, heap: &mut Heap, term: Term) -> Outcome<Option<u64>> {
        let (root, mut position, mut steps) = (self.copy_one(heap, term.word())?, 0, Steps::new());
        // Looking for shared parts is most of the work. A message does without, as in Erlang, unless it outgrows its heap.
        let heap_words = if self.options.refuses_arrays { heap.bytes_in_use() / size_of::<u64>() } else { 0 };
        let most_unshared = heap_words.max(UNSHARED_WORDS);
        while position < self.words.len() {
            if self.seen.is_none() && (self.words.len() > most_unshared || self.has_arrays) {
                return Ok(None);
            }
            let (slot, after) = next_slot(&self.words, position);
            if let Some(slot) = slot {
                self.words[slot] = self.copy_one(heap, self.words[slot])?;
            }
            steps.tick(heap, after - position)?;
            position = after;
        }
        steps.settle(heap);
        Ok(Some(root))
    }

    /// Copies a term without its children.
    #[inline]
    fn copy_one(&mut self, heap: &mut Heap, word: u64) -> Outcome<u64> {
        if !is_pointer(word) || self.options.literals.is_some_and(|literals| literals.contains(word)) {
            return Ok(word);
        }
        let position = self.words.len();
        let copy = PROVISIONAL_BASE + (position * size_of::<u64>()) as u64 + (word & PRIMARY_MASK);
        if let Some(known) =
            self.seen.as_mut().map(|seen| *seen.entry(word).or_insert(copy)).filter(|&known| known != copy)
        {
            return Ok(known);
        }
        let first = (word & !PRIMARY_MASK) as *mut u64;
        // SAFETY: the word was read from a live term.
        unsafe {
            let count = if word & PRIMARY_MASK == LIST_TAG { 2 } else { 1 + count_of(*first) };
            heap.reserve(&mut self.words, if position == 0 { count.max(5) } else { count })?;
            self.words.extend_from_slice(std::slice::from_raw_parts(first, count));
            if word & PRIMARY_MASK == BOXED_TAG {
                self.has_arrays |= has_kind(*first, Kind::Array);
                heap.require(!(self.has_arrays && self.options.refuses_arrays))?;
                self.holders.extend(Resource::of(first).map(|_| position));
                if has_kind(*first, Kind::SharedBinary) {
                    bits::share(first, &mut self.words[position..]);
                }
            }
        }
        Ok(copy)
    }
}
