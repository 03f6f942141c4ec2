//! Executable memory. Each piece of code has pages of its own, which are written, then made
//! executable, and never writable again.

use memmap2::{Mmap, MmapMut};
use std::io;
use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

const PAGE: usize = 4096;
/// Code starts on a cache line.
pub const ALIGNMENT: usize = 64;

/// All the code of one compiler.
#[derive(Default)]
pub struct CodeMemory {
    mappings: Mutex<Vec<Mmap>>,
}

impl CodeMemory {
    /// Places `bytes`, lets `link` fit them to their address, and gives that address.
    pub fn add(&self, bytes: &[u8], link: impl FnOnce(&mut [u8], usize)) -> io::Result<usize> {
        let length = bytes.len().next_multiple_of(PAGE);
        let mut pages = MmapMut::map_anon(length)?;
        // Were every function at the start of a page, all would compete for the same cache sets.
        let spare_lines = (length - bytes.len()) / ALIGNMENT;
        let start = self.mappings().len() * 11 % (spare_lines + 1) * ALIGNMENT;
        let code = &mut pages[start..start + bytes.len()];
        code.copy_from_slice(bytes);
        let address = code.as_ptr() as usize;
        link(code, address);
        let pages = pages.make_exec()?;
        self.mappings().push(pages);
        Ok(address)
    }

    /// The bytes at these addresses, if they are in this memory.
    pub fn read(&self, range: Range<usize>) -> Option<Vec<u8>> {
        self.mappings().iter().rev().find_map(|pages| {
            let start = range.start.checked_sub(pages.as_ptr() as usize)?;
            Some(pages.get(start..start + range.len())?.to_vec())
        })
    }

    fn mappings(&self) -> MutexGuard<'_, Vec<Mmap>> {
        self.mappings.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
