//! Advice to the system about large allocations.

/// Asks for huge pages wherever a whole one fits in these bytes. They take a 512th of the faults, and of the
/// misses in the processor's table of pages. The system may ignore it.
#[cfg(target_os = "linux")]
pub(super) fn prefer_huge(start: *mut u8, length: usize) {
    const HUGE_PAGE: usize = 2 << 20;
    let skipped = start.align_offset(HUGE_PAGE);
    let whole = length.saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
    if whole > 0 {
        // SAFETY: this advice changes neither the contents nor the protection of any memory.
        unsafe { libc::madvise(start.wrapping_add(skipped).cast(), whole, libc::MADV_HUGEPAGE) };
    }
}

#[cfg(not(target_os = "linux"))]
pub(super) fn prefer_huge(_: *mut u8, _: usize) {}
