//! What a process may use, and the count of its memory.

use crate::runtime::buffers::Pool;
use crate::{Error, ErrorKind};
use std::time::Instant;

/// What a process may use, together with those that it spawns. Passing a limit fails the running call, and leaves the process usable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// Reductions, for all calls together. One is spent on each call and on each trip of a loop, as
    /// far as optimizing leaves those, so the same work may cost less in one tier than in another.
    pub fuel: Option<u64>,
    /// When running must end.
    pub deadline: Option<Instant>,
    /// Bytes of stack, of terms and of buffers that the program makes. Providers' own memory is not counted.
    pub max_memory: Option<usize>,
    /// Bytes of stack, for each process; 1 GiB by default.
    pub max_stack: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { fuel: None, deadline: None, max_memory: None, max_stack: 1 << 30 }
    }
}

/// A heap is first collected at about this size.
const UNCOLLECTED_BYTES: usize = 4096;

pub(crate) struct Memory {
    used: usize,
    /// What the heap had after its latest collection.
    heap_bytes: usize,
    limit: usize,
    pub pool: Pool,
}

impl Memory {
    pub(super) fn new(limits: &Limits) -> Self {
        Self { used: 0, heap_bytes: 0, limit: limits.max_memory.unwrap_or(usize::MAX), pool: Pool::default() }
    }

    pub(super) fn from_counts((used, heap_bytes): (usize, usize)) -> Self {
        Self { used, heap_bytes, ..Self::new(&Limits::default()) }
    }

    pub(super) fn into_counts(self) -> (usize, usize) {
        (self.used, self.heap_bytes)
    }

    pub(super) fn is_unused(&self) -> bool {
        self.used == 0 || self.used > isize::MAX as usize / 2
    }

    /// For a process that frees buffers of another, or leaves its own to one.
    pub fn stop_counting(&mut self) {
        (self.used, self.limit) = (isize::MAX as usize, usize::MAX);
    }

    /// Counts the buffers that `other` has made as its own.
    pub fn take_over(&mut self, other: &mut Self) {
        self.used += std::mem::take(&mut other.used);
        self.limit = self.limit.max(self.used);
    }

    /// With a heap that has `heap_bytes` now. Until it is collected, most of those may be garbage.
    pub fn in_use(&self, heap_bytes: usize) -> usize {
        self.used + self.heap_bytes.max(heap_bytes.min(UNCOLLECTED_BYTES))
    }

    pub(super) fn limit(&self) -> Option<usize> {
        Some(self.limit).filter(|&limit| limit != usize::MAX)
    }

    pub fn set_limit(&mut self, limit: usize) {
        self.limit = limit.max(self.used);
    }

    pub fn available(&self) -> usize {
        self.heap_budget().saturating_sub(self.heap_bytes)
    }

    pub fn heap_budget(&self) -> usize {
        self.limit - self.used
    }

    pub(super) fn set_heap_bytes(&mut self, bytes: usize) {
        self.heap_bytes = bytes;
    }

    pub(super) fn heap_refusal(&self) -> Error {
        self.refusal(usize::MAX, "the heap")
    }

    /// Counts `bytes` for `purpose` if the limit allows them and `allocate` gets them.
    #[inline]
    pub fn charge<T>(
        &mut self,
        bytes: usize,
        purpose: &str,
        allocate: impl FnOnce(&mut Self) -> Option<T>,
    ) -> Result<T, Error> {
        let is_allowed = bytes <= self.available() && bytes <= isize::MAX as usize;
        let made = is_allowed.then(|| allocate(self)).flatten().ok_or_else(|| self.refusal(bytes, purpose))?;
        self.used += bytes;
        Ok(made)
    }

    #[inline]
    pub fn refund(&mut self, bytes: usize) {
        self.used -= bytes;
    }

    #[cold]
    fn refusal(&self, bytes: usize, purpose: &str) -> Error {
        let message = if bytes > self.available() && self.limit != usize::MAX {
            format!(
                "memory limit: {purpose} would pass the limit of {} bytes, of which {} are in use",
                self.limit,
                self.limit - self.available()
            )
        } else {
            format!("memory limit: {purpose} is larger than the system allows")
        };
        Error::new(ErrorKind::MemoryLimit, message)
    }
}
