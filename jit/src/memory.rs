//! Executable memory. Each piece of code has pages of its own, which are written, then made
//! executable, and never writable again.

use memmap2::{MmapOptions, MmapRaw};
use std::io;
use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

const PAGE: usize = 4096;
/// Pages are taken from the system in runs, each twice as long as the last, up to this many.
const LONGEST_RUN: usize = 64;
/// Code starts on a cache line.
pub const ALIGNMENT: usize = 64;

/// All the code of one compiler.
#[derive(Default)]
pub struct CodeMemory {
    runs: Mutex<Vec<Run>>,
}

/// Invariant: the first `used` bytes never change again, and nothing but its [`CodeMemory`] knows of the rest.
struct Run {
    pages: MmapRaw,
    used: usize,
}

impl CodeMemory {
    /// Places `bytes`, lets `link` fit them to their address, and gives that address.
    pub fn add(&self, bytes: &[u8], link: impl FnOnce(&mut [u8], usize)) -> io::Result<usize> {
        let (mut runs, length) = (self.runs(), bytes.len().next_multiple_of(PAGE));
        if runs.last().is_none_or(|run| run.pages.len() - run.used < length) {
            let usual = runs.last().map_or(2 * PAGE, |run| (2 * run.pages.len()).min(LONGEST_RUN * PAGE));
            runs.push(Run { pages: MmapOptions::new().len(usual.max(length)).populate().map_anon()?.into(), used: 0 });
        }
        let run = runs.last_mut().expect("there is a run with room");
        // SAFETY: these pages lie in the run, past what is used.
        let pages = unsafe { std::slice::from_raw_parts_mut(run.pages.as_mut_ptr().add(run.used), length) };
        // Were every function at the start of a page, all would compete for the same cache sets.
        let spare_lines = (length - bytes.len()) / ALIGNMENT;
        let start = pages.as_ptr() as usize / PAGE * 11 % (spare_lines + 1) * ALIGNMENT;
        let code = &mut pages[start..start + bytes.len()];
        code.copy_from_slice(bytes);
        let address = code.as_ptr() as usize;
        link(code, address);
        run.used += length;
        make_executable(pages).map(|()| address)
    }

    /// The bytes at these addresses, if they are in this memory.
    pub fn read(&self, range: Range<usize>) -> Option<Vec<u8>> {
        self.runs().iter().rev().find_map(|run| {
            let start = range.start.checked_sub(run.pages.as_ptr() as usize)?;
            // SAFETY: what is used can be read, and never changes.
            let used = unsafe { std::slice::from_raw_parts(run.pages.as_ptr(), run.used) };
            Some(used.get(start..start + range.len())?.to_vec())
        })
    }

    fn runs(&self) -> MutexGuard<'_, Vec<Run>> {
        self.runs.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(unix)]
fn make_executable(pages: &mut [u8]) -> io::Result<()> {
    // SAFETY: these are whole pages of a run, to which nothing writes from now on.
    let status = unsafe { libc::mprotect(pages.as_mut_ptr().cast(), pages.len(), libc::PROT_READ | libc::PROT_EXEC) };
    if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

#[cfg(not(unix))]
fn make_executable(_: &mut [u8]) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
