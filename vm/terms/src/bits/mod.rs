//! Bitstrings: reading them, taking them apart and appending to them.

mod append;
mod storage;
mod take;

pub use append::append;
pub use storage::Bytes;
pub(crate) use storage::{HEAP_BINARY_HEAD, STORAGE_WORD, Storage, share};
pub use take::{slice, take, take_at};

use crate::Term;
use loomvm_spec::term::bits as raw;
use std::borrow::Cow;
use std::cmp::Ordering;

/// The bits of a bitstring, or of a part of one.
#[derive(Clone, Copy)]
pub struct Bits<'a> {
    /// The bytes that have one of the bits.
    bytes: &'a [u8],
    /// The bits of the first byte that come before them.
    skipped: usize,
    size: usize,
}

impl<'a> From<&'a [u8]> for Bits<'a> {
    #[inline]
    fn from(bytes: &'a [u8]) -> Self {
        Self { bytes, skipped: 0, size: bytes.len() * 8 }
    }
}

impl<'a> Bits<'a> {
    /// How many there are.
    #[inline]
    pub fn size(self) -> usize {
        self.size
    }

    /// Whether they are a whole number of bytes.
    #[inline]
    pub fn is_binary(self) -> bool {
        self.size.is_multiple_of(8)
    }

    /// The `size` bits from `at` on, if there are so many.
    #[inline]
    pub fn part(self, at: usize, size: usize) -> Option<Self> {
        let end = at.checked_add(size).filter(|&end| end <= self.size)? + self.skipped;
        let start = self.skipped + at;
        Some(Self { bytes: &self.bytes[start / 8..end.div_ceil(8)], skipped: start % 8, size })
    }

    /// Their bytes, if they are whole bytes in memory.
    #[inline]
    pub fn aligned(self) -> Option<&'a [u8]> {
        (self.skipped == 0 && self.is_binary()).then_some(self.bytes)
    }

    /// Their bytes, the last padded with zeros.
    #[inline]
    pub fn to_bytes(self) -> Cow<'a, [u8]> {
        self.aligned().map_or_else(
            || {
                let mut bytes = vec![0; self.size.div_ceil(8)];
                self.copy_to(&mut bytes, 0);
                bytes.into()
            },
            Cow::Borrowed,
        )
    }

    /// The `count` bits from `at` on, at most 64, as a big-endian number.
    #[inline]
    pub(crate) fn read(self, at: usize, count: usize) -> u64 {
        raw::read(self.bytes, self.skipped + at, count)
    }

    #[inline]
    pub(crate) fn copy_to(self, bytes: &mut [u8], at: usize) {
        raw::copy(bytes, at, self.bytes, self.skipped, self.size);
    }

    /// Bit by bit, and a prefix comes first.
    #[inline]
    pub(crate) fn compare(self, other: Self) -> Ordering {
        if let (Some(left), Some(right)) = (self.aligned(), other.aligned()) {
            return left.cmp(right);
        }
        let common = self.size.min(other.size);
        let step = |at: usize| self.read(at, (common - at).min(56)).cmp(&other.read(at, (common - at).min(56)));
        (0..common).step_by(56).map(step).find(|order| order.is_ne()).unwrap_or(self.size.cmp(&other.size))
    }
}

impl Term {
    /// Its bits if it is a bitstring of whole bytes.
    #[inline]
    pub fn as_binary<'a>(self) -> Option<Bits<'a>> {
        self.as_bits().filter(|bits| bits.is_binary())
    }
}
