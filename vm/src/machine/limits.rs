//! What a process may use, and the count of its memory.

use crate::runtime::buffers::Pool;
use crate::{Error, ErrorKind};
use std::time::Instant;

/// What a process may use. Passing a limit fails the running call, and leaves the process usable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// Reductions, for all calls together. One is spent on each call and on each trip of a loop, as
    /// far as optimizing leaves those, so the same work may cost less in one tier than in another.
    pub fuel: Option<u64>,
    /// When running must end.
    pub deadline: Option<Instant>,
    /// Bytes of stack, of terms and of buffers that the program makes. Providers' own memory is not counted.
    pub max_memory: Option<usize>,
    /// Bytes of stack; 1 GiB by default.
    pub max_stack: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { fuel: None, deadline: None, max_memory: None, max_stack: 1 << 30 }
    }
}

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

    pub(super) fn is_unused(&self) -> bool {
        self.used == 0
    }

    pub(super) fn available(&self) -> usize {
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
