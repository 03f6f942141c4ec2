//! Blocks of words from the system.

use super::WORD;
use std::alloc::Layout;
use std::ops::Range;
use std::ptr::NonNull;

/// Chunks of this size or more are aligned to it, and lie on huge pages where the system has those.
pub(super) const SEGMENT_BYTES: usize = 2 << 20;
/// The words of a chunk of that size.
pub(super) const SEGMENT_WORDS: usize = (SEGMENT_BYTES - size_of::<Header>()) / WORD;

struct Header {
    next: Chunks,
    bytes: usize,
}

/// Owns a block: a header, then words that are not initialized.
pub(super) struct Chunk(NonNull<Header>);

impl Chunk {
    /// A chunk of at least `words`, unless the system has no memory.
    pub fn new(words: usize) -> Option<Self> {
        let bytes = words.checked_mul(WORD)?.checked_add(size_of::<Header>())?;
        let header = allocate(layout(bytes)?)?.cast();
        // SAFETY: the block is aligned, and has room for a header.
        unsafe { header.write(Header { next: Chunks(None), bytes }) };
        Some(Self(header))
    }

    /// As [`new`](Self::new), where there is no way to go on without it.
    pub fn expect(words: usize) -> Self {
        Self::new(words).unwrap_or_else(|| std::alloc::handle_alloc_error(Layout::new::<Header>()))
    }

    fn header(&self) -> &Header {
        // SAFETY: `new` wrote it, and this owns it.
        unsafe { self.0.as_ref() }
    }

    fn next_mut(&mut self) -> &mut Chunks {
        // SAFETY: as in `header`.
        unsafe { &mut self.0.as_mut().next }
    }

    pub fn bytes(&self) -> usize {
        self.header().bytes
    }

    pub fn words(&self) -> usize {
        (self.bytes() - size_of::<Header>()) / WORD
    }

    pub fn start(&self) -> *mut u64 {
        self.0.as_ptr().wrapping_add(1).cast()
    }

    pub fn end(&self) -> *mut u64 {
        self.start().wrapping_add(self.words())
    }

    /// The addresses of the whole block.
    pub fn range(&self) -> Range<usize> {
        self.0.as_ptr() as usize..self.end() as usize
    }
}

impl Drop for Chunk {
    fn drop(&mut self) {
        let layout = layout(self.bytes()).expect("it was allocated with this layout");
        // SAFETY: this owns the block, and a list unlinks each chunk that it gives up.
        unsafe { free(self.0.cast(), layout) };
    }
}

/// A stack of chunks, in one word.
#[derive(Default)]
pub(super) struct Chunks(Option<Chunk>);

impl Chunks {
    pub fn first(&self) -> Option<&Chunk> {
        self.0.as_ref()
    }

    pub fn push(&mut self, mut chunk: Chunk) {
        *chunk.next_mut() = std::mem::take(self);
        self.0 = Some(chunk);
    }

    #[inline]
    pub fn pop(&mut self) -> Option<Chunk> {
        let mut first = self.0.take()?;
        self.0 = first.next_mut().0.take();
        Some(first)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Chunk> + Clone {
        std::iter::successors(self.first(), |chunk| chunk.header().next.first())
    }

    pub fn words(&self) -> usize {
        self.iter().map(Chunk::words).sum()
    }
}

impl Drop for Chunks {
    #[inline]
    fn drop(&mut self) {
        while self.pop().is_some() {}
    }
}

fn layout(bytes: usize) -> Option<Layout> {
    Layout::from_size_align(bytes, if bytes >= SEGMENT_BYTES { SEGMENT_BYTES } else { WORD }).ok()
}

fn allocate(layout: Layout) -> Option<NonNull<u8>> {
    #[cfg(target_os = "linux")]
    if layout.align() == SEGMENT_BYTES {
        return map(layout.pad_to_align().size());
    }
    // SAFETY: the size is not zero.
    NonNull::new(unsafe { std::alloc::alloc(layout) })
}

/// # Safety
/// `block` must come from `allocate` with this layout, and not be used again.
unsafe fn free(block: NonNull<u8>, layout: Layout) {
    // SAFETY: passed on from the caller.
    unsafe {
        #[cfg(target_os = "linux")]
        if layout.align() == SEGMENT_BYTES {
            libc::munmap(block.as_ptr().cast(), layout.pad_to_align().size());
            return;
        }
        std::alloc::dealloc(block.as_ptr(), layout);
    }
}

/// Whole segments, which fault once each and not once for every small page.
#[cfg(target_os = "linux")]
fn map(bytes: usize) -> Option<NonNull<u8>> {
    let (protection, flags) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
    // SAFETY: it maps fresh memory, and unmaps only the ends of that which alignment leaves over.
    unsafe {
        let mapped = libc::mmap(std::ptr::null_mut(), bytes + SEGMENT_BYTES, protection, flags, -1, 0);
        if mapped == libc::MAP_FAILED {
            return None;
        }
        let before = SEGMENT_BYTES - mapped as usize % SEGMENT_BYTES;
        let block = mapped.add(before);
        libc::munmap(mapped, before);
        if before < SEGMENT_BYTES {
            libc::munmap(block.add(bytes), SEGMENT_BYTES - before);
        }
        libc::madvise(block, bytes, libc::MADV_HUGEPAGE);
        NonNull::new(block.cast())
    }
}
