//! The four kinds of bitstring in memory.
//!
//! Invariant: a bit that a term has is never written again. Only a shared binary with a capacity is
//! appended to; no program sees it but through its parts, and no other heap has that capacity.

use super::Bits;
use crate::heap::Resource;
use crate::term::has_kind;
use crate::{Cause, Heap, Outcome, Term};
use loomvm_spec::term::{
    BIT_SIZE_WORD, BOXED_TAG, CAPACITY_WORD, DATA_WORD, HEAP_BINARY_BYTES, Kind, PARENT_WORD, header,
};
use std::mem::ManuallyDrop;
use std::sync::Arc;

/// The words of a heap binary before its bytes.
pub(crate) const HEAP_BINARY_HEAD: usize = 3;
/// In a shifted sub-binary.
const SKIPPED_WORD: usize = 4;
/// In a shared binary: its counted [`Storage`].
pub(crate) const STORAGE_WORD: usize = 3;
/// Bytes before a shared binary, so that compiled code may load the word that ends with any of its bytes,
/// and after a capacity, so that an append may store a whole word.
const SLACK: usize = 8;

/// Bytes that never move.
pub(crate) struct Storage {
    data: *mut u8,
    capacity: usize,
    /// What keeps them alive, unless they are the allocation of a vector.
    owner: Option<Box<dyn Send + Sync>>,
}

// SAFETY: by the module's invariant, a byte that two threads can see is not written.
unsafe impl Send for Storage {}
// SAFETY: as for `Send`.
unsafe impl Sync for Storage {}

impl Storage {
    fn new(bytes: Vec<u8>) -> Arc<Self> {
        let mut bytes = ManuallyDrop::new(bytes);
        Arc::new(Self { data: bytes.as_mut_ptr(), capacity: bytes.capacity(), owner: None })
    }

    pub fn cost(&self) -> usize {
        self.capacity + 2 * size_of::<Self>()
    }
}

impl Drop for Storage {
    fn drop(&mut self) {
        if self.owner.is_none() {
            // SAFETY: `new` took these from a vector.
            drop(unsafe { Vec::from_raw_parts(self.data, 0, self.capacity) });
        }
    }
}

/// The bytes of a binary, which stay alive and in place for as long as this exists.
#[derive(Clone)]
pub struct Bytes {
    storage: Arc<Storage>,
    start: usize,
    length: usize,
}

impl Bytes {
    /// Shares the bytes of a large binary that lie whole in memory, and copies others. None if `term` is no binary.
    pub fn of(term: Term) -> Option<Self> {
        let bits = term.as_binary()?;
        let (storage, start) = match (bits.aligned(), shared_parent(term)) {
            // SAFETY: a shared binary holds a reference to its storage, in which its parts lie.
            (Some(bytes), Some(parent)) => unsafe {
                let storage = *parent.address().add(STORAGE_WORD) as *const Storage;
                Arc::increment_strong_count(storage);
                (Arc::from_raw(storage), bytes.as_ptr() as usize - (*storage).data as usize)
            },
            _ => (Storage::new(bits.to_bytes().into_owned()), 0),
        };
        Some(Self { storage, start, length: bits.size / 8 })
    }
}

impl std::ops::Deref for Bytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        // SAFETY: they are bytes of a term, which are never written again.
        unsafe { std::slice::from_raw_parts(self.storage.data.add(self.start), self.length) }
    }
}

/// Readies `copy`, the words of the shared binary at `original`, for another heap. Appending to the
/// original could change a last partial byte under the eyes of that, so such a one is sealed.
///
/// # Safety
/// `original` must be a live shared binary. If it has a capacity, its heap must be the caller's.
pub(crate) unsafe fn share(original: *mut u64, copy: &mut [u64]) {
    if std::mem::take(&mut copy[CAPACITY_WORD]) != 0 && !copy[BIT_SIZE_WORD].is_multiple_of(8) {
        // SAFETY: passed on from the caller.
        unsafe { *original.add(CAPACITY_WORD) = 0 };
    }
}

/// The shared binary that a bitstring is, or is a part of.
#[inline]
fn shared_parent(term: Term) -> Option<Term> {
    match term.kind()? {
        Kind::SharedBinary => Some(term),
        // SAFETY: these kinds have a parent.
        Kind::SubBinary | Kind::ShiftedSubBinary => Some(unsafe { Term::from_word(*term.address().add(PARENT_WORD)) }),
        _ => None,
    }
}

impl Term {
    /// Its bits if it is a bitstring.
    #[inline]
    pub fn as_bits<'a>(self) -> Option<Bits<'a>> {
        let kind = self.kind().filter(|&kind| kind as u8 >= Kind::HeapBinary as u8)?;
        // SAFETY: every bitstring has a size, and the address of that many bits.
        unsafe {
            let (first, size) = (self.address(), *self.address().add(BIT_SIZE_WORD) as usize);
            let skipped = if kind == Kind::ShiftedSubBinary { *first.add(SKIPPED_WORD) as usize } else { 0 };
            let bytes = std::slice::from_raw_parts(*first.add(DATA_WORD) as *const u8, (skipped + size).div_ceil(8));
            Some(Bits { bytes, skipped, size })
        }
    }
}

impl Heap {
    /// A binary of a copy of `bytes`.
    #[inline]
    pub fn binary(&mut self, bytes: &[u8]) -> Outcome {
        self.bitstring(bytes.into())
    }

    /// A bitstring of a copy of `bits`.
    #[inline]
    pub fn bitstring(&mut self, bits: Bits<'_>) -> Outcome {
        self.new_bits(bits.size, 0, |bytes| bits.copy_to(bytes, 0))
    }

    /// A binary of bytes that stay where they are. `owner` is dropped, on any thread, when no term has them any more.
    /// They may overdraw the budget until the next collection.
    ///
    /// # Safety
    /// The bytes must last as long as `owner`, and not change once a term of them has been read. The seven bytes
    /// before them must be mapped.
    pub unsafe fn foreign_binary(&mut self, data: *mut u8, length: usize, owner: Box<dyn Send + Sync>) -> Term {
        self.holder(length * 8, 0, data, Arc::new(Storage { data, capacity: length, owner: Some(owner) }))
    }

    fn shared(&mut self, size: usize, capacity: usize, bytes: Vec<u8>) -> Term {
        let storage = Storage::new(bytes);
        self.holder(size, capacity, storage.data.wrapping_add(SLACK), storage)
    }

    fn holder(&mut self, size: usize, capacity: usize, data: *mut u8, storage: Arc<Storage>) -> Term {
        let storage = Arc::into_raw(storage);
        let term = self.boxed_words(Kind::SharedBinary, [size as u64, data as u64, storage as u64, capacity as u64]);
        // SAFETY: the new term has the only reference.
        unsafe { self.track(term.address(), Resource::Bytes(storage)) };
        term
    }

    /// A bitstring of `size` bits that `fill` writes over zeros. If it is large, `spare` bytes may be appended in place.
    #[inline]
    pub(crate) fn new_bits(&mut self, size: usize, spare: usize, fill: impl FnOnce(&mut [u8])) -> Outcome {
        if size > HEAP_BINARY_BYTES * 8 {
            let mut bytes = self.zeroed_bytes(size.div_ceil(8), spare)?;
            fill(&mut bytes[SLACK..][..size.div_ceil(8)]);
            let capacity = if spare == 0 { 0 } else { (bytes.len() - 2 * SLACK) * 8 };
            let whole = self.shared(size, capacity, bytes);
            return Ok(whole.as_bits().filter(|_| spare > 0).map_or(whole, |bits| self.sub_binary(whole, bits)));
        }
        const MOST_WORDS: usize = HEAP_BINARY_BYTES / 8;
        let (first, words) = (self.allocate(HEAP_BINARY_HEAD + MOST_WORDS), size.div_ceil(64));
        // SAFETY: the words are new. Clearing as many as any heap binary has needs no call or loop.
        unsafe {
            let data = first.add(HEAP_BINARY_HEAD);
            first.cast::<[u64; 3]>().write([
                header(Kind::HeapBinary, HEAP_BINARY_HEAD - 1 + words),
                size as u64,
                data as u64,
            ]);
            data.cast::<[u64; MOST_WORDS]>().write([0; MOST_WORDS]);
            self.bump.top = data.add(words);
            fill(std::slice::from_raw_parts_mut(data.cast(), size.div_ceil(8)));
            Ok(Term::from_word(first as u64 + BOXED_TAG))
        }
    }

    /// `length` bytes, and `spare` more, or fewer of those near the budget.
    fn zeroed_bytes(&mut self, length: usize, spare: usize) -> Outcome<Vec<u8>> {
        self.allow(length)?;
        self.charge(length / 8);
        // Some share of the length is always spare, or appending near the limit would copy every time.
        let spare = spare.min(self.bytes_left().saturating_sub(length) / 2).max(spare.div_ceil(8));
        let length = SLACK + length + if spare == 0 { 0 } else { spare + SLACK };
        let layout = std::alloc::Layout::array::<u8>(length).map_err(|_| self.fail(Cause::MemoryLimit))?;
        // SAFETY: the length is not zero, and the block is what a vector of it would have.
        unsafe {
            let data = std::alloc::alloc_zeroed(layout);
            if data.is_null() {
                Err(self.fail(Cause::MemoryLimit))
            } else {
                Ok(Vec::from_raw_parts(data, length, length))
            }
        }
    }

    /// The `length` bytes of a binary from `at` on, else `badarg`. A short part is a copy.
    #[inline]
    pub fn binary_part(&mut self, whole: Term, at: usize, length: usize) -> Outcome {
        let part = whole.as_binary().and_then(|bits| bits.part(at.checked_mul(8)?, length.checked_mul(8)?));
        self.need(part).and_then(|part| self.part_of(whole, part))
    }

    /// The term for `part`, which is a part of the bits of `whole`.
    #[inline]
    pub(super) fn part_of(&mut self, whole: Term, part: Bits<'_>) -> Outcome {
        match shared_parent(whole) {
            Some(parent) if part.size > HEAP_BINARY_BYTES * 8 => Ok(self.sub_binary(parent, part)),
            _ => self.bitstring(part),
        }
    }

    /// A word that starts with the first `count` bits of `term`, at most 56, and the rest. None unless that is long.
    #[inline(always)]
    pub(super) fn split_long(&mut self, term: Term, count: usize) -> Option<(u64, Term)> {
        let (parent, bits) =
            (shared_parent(term)?, term.as_bits().filter(|bits| bits.size > HEAP_BINARY_BYTES * 8 + count)?);
        let (leading, at) = (u64::from_be_bytes(*bits.bytes.first_chunk()?) << bits.skipped, bits.skipped + count);
        Some((
            leading,
            self.sub_binary(parent, Bits { bytes: &bits.bytes[at / 8..], skipped: at % 8, size: bits.size - count }),
        ))
    }

    #[inline(always)]
    fn sub_binary(&mut self, parent: Term, part: Bits<'_>) -> Term {
        let [size, data, parent] = [part.size as u64, part.bytes.as_ptr() as u64, parent.word()];
        match part.skipped as u64 {
            0 => self.boxed_words(Kind::SubBinary, [size, data, parent]),
            skipped => self.boxed_words(Kind::ShiftedSubBinary, [size, data, parent, skipped]),
        }
    }

    /// If `term` ends its buffer and `count` more bits fit there, the term that has them too. `write` is given the
    /// position of the new bits in some bytes, of which there are at least eight.
    #[inline(always)]
    pub(super) fn extend_in_place(
        &mut self,
        term: Term,
        count: usize,
        write: impl FnOnce(&mut [u8], usize),
    ) -> Option<Term> {
        term.header().filter(|&header| has_kind(header, Kind::SubBinary))?;
        // SAFETY: the words are those of a sub-binary and its parent. With a capacity, the parent is this
        // heap's, and no term has the bits after its size.
        unsafe {
            let [size, data, parent_word] = term.address().add(BIT_SIZE_WORD).cast::<[u64; 3]>().read();
            let parent = (parent_word - BOXED_TAG) as *mut u64;
            let (filled, start) = (*parent.add(BIT_SIZE_WORD), *parent.add(DATA_WORD));
            if (data - start) * 8 + size != filled || filled.saturating_add(count as u64) > *parent.add(CAPACITY_WORD) {
                return None;
            }
            *parent.add(BIT_SIZE_WORD) = filled + count as u64;
            let at = filled as usize % 8;
            write(std::slice::from_raw_parts_mut((start + filled / 8) as *mut u8, (at + count) / 8 + SLACK), at);
            Some(self.boxed_words(Kind::SubBinary, [size + count as u64, data, parent_word]))
        }
    }
}

/// Whether `term` comes of appending, and so will likely be appended to again.
pub(super) fn has_grown(term: Term) -> bool {
    // SAFETY: a shared binary has that word.
    shared_parent(term).is_some_and(|parent| unsafe { *parent.address().add(CAPACITY_WORD) } != 0)
}
