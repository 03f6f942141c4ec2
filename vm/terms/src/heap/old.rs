//! Where survivors are copied to.

use super::WORD;
use super::chunk::{Chunk, Chunks, SEGMENT_BYTES, SEGMENT_WORDS};
use std::ptr::null_mut;

/// A tuple or array of this many words has a chunk to itself, and is never copied.
pub(super) const LARGE_TERM: usize = SEGMENT_WORDS / 8;
const LEAST_CHUNK: usize = 62;

/// A chunk with one term in it.
pub(super) struct Large {
    pub chunk: Chunk,
    pub is_young: bool,
    /// Set while a collection runs, once that has reached the term.
    pub is_marked: bool,
}

pub(super) struct OldSpace {
    pub top: *mut u64,
    pub end: *mut u64,
    pub chunks: Chunks,
    /// The words of all chunks.
    capacity: usize,
    /// Segments that a collection emptied. Using them again saves their page faults.
    spare: Chunks,
}

impl OldSpace {
    pub fn new() -> Self {
        Self { top: null_mut(), end: null_mut(), chunks: Chunks::default(), capacity: 0, spare: Chunks::default() }
    }

    /// The words that have been filled.
    pub fn words(&self) -> usize {
        self.capacity - (self.end as usize - self.top as usize) / WORD
    }

    /// Starts on a chunk of at least `words`.
    #[cold]
    pub fn grow(&mut self, words: usize) {
        let wanted = words.max(self.capacity).max(LEAST_CHUNK);
        let spare = if words <= SEGMENT_WORDS { self.spare.pop() } else { None };
        let size = if wanted >= SEGMENT_WORDS / 4 { words.max(SEGMENT_WORDS) } else { wanted };
        let chunk = spare.unwrap_or_else(|| Chunk::expect(size));
        (self.top, self.end) = (chunk.start(), chunk.end());
        self.capacity += chunk.words();
        self.chunks.push(chunk);
    }

    /// Becomes empty, and gives the chunks that it had.
    pub fn take(&mut self) -> Chunks {
        (self.top, self.end, self.capacity) = (null_mut(), null_mut(), 0);
        std::mem::take(&mut self.chunks)
    }

    /// Frees `emptied`, but keeps spare segments of up to `bytes`.
    pub fn recycle(&mut self, emptied: Chunks, bytes: usize) {
        let mut wanted = 0..bytes / SEGMENT_BYTES;
        for mut chunks in [emptied, std::mem::take(&mut self.spare)] {
            while let Some(chunk) = chunks.pop() {
                if chunk.words() == SEGMENT_WORDS && wanted.next().is_some() {
                    self.spare.push(chunk);
                }
            }
        }
    }
}
