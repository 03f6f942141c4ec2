//! Makes and frees buffers.
//!
//! Invariant: a buffer that can be written is reachable from one process only, and is freed by it.
//! The host lends bytes or gets copies, and providers only borrow. So no access to one can race,
//! and its memory is counted and recycled without atomics.

use super::objects;
use crate::machine::Machine;
use crate::{Error, ErrorKind};
use loomvm_abi::{Buffer, Call, OK, Object, Status, Str, TypeDescriptor};
use loomvm_sdk::internal::Shared;
use loomvm_terms::bits::Bytes;
use std::alloc::{Layout, alloc, alloc_zeroed, dealloc, handle_alloc_error};
use std::ptr::{NonNull, null_mut};
use std::sync::atomic::Ordering;

/// Every buffer that the VM makes is aligned at least this much.
const ALIGN: usize = 16;
/// Blocks of up to this size are powers of two, and are recycled by their process.
const LARGEST_POOLED: usize = 8192;
const SMALLEST: usize = size_of::<Block>().next_power_of_two();
const POOL_CLASSES: usize = (LARGEST_POOLED / SMALLEST).ilog2() as usize + 1;
/// The most blocks of one size that a process keeps.
const POOL_DEPTH: u8 = 16;

/// A buffer's header. Its bytes follow in the same allocation, unless they are the host's.
#[repr(C, align(16))]
struct Block {
    buffer: Buffer,
    /// The size of this allocation.
    size: usize,
    /// What it adds to its process's memory.
    charge: usize,
    /// Equal for buffers that are parts of one allocation.
    identity: usize,
    /// Bytes that the host moved in, or a copy of those that it lent.
    owned: Option<Vec<u8>>,
    /// Or the bytes of a binary.
    binary: Option<Bytes>,
}

/// As a leaf, a buffer never waits behind other finalizers, and so is freed with its own process's `call`.
static DESCRIPTOR: Shared<[TypeDescriptor; 1]> =
    Shared([TypeDescriptor { finalize, is_leaf: true, name: Str::new("buffer"), doc: Str::new("") }]);

impl Block {
    const fn new(data: *mut u8, length: usize, is_writable: bool, identity: usize) -> Self {
        let (object, writable) = (Object::new(&DESCRIPTOR.0[0]), if is_writable { length } else { 0 });
        let buffer = Buffer { object, data, readable: length, writable, is_writable };
        Self { buffer, size: 0, charge: 0, identity, owned: None, binary: None }
    }
}

/// The null buffer. Its first reference is never released.
pub(crate) fn null() -> *const Buffer {
    struct Null(Block);
    // SAFETY: only its atomic count ever changes.
    unsafe impl Sync for Null {}
    static NULL: Null = Null(Block::new(null_mut(), 0, false, 0));
    std::ptr::from_ref(&NULL.0).cast()
}

/// The null buffer, with a reference for the caller.
pub(crate) fn held_null() -> u64 {
    // SAFETY: it is static.
    unsafe { (*null()).object.retain() };
    null() as u64
}

/// What tells the allocation of `buffer` from every other live one.
///
/// # Safety
/// `buffer` must be live.
pub(crate) unsafe fn identity(buffer: *const Buffer) -> usize {
    // SAFETY: only this module makes buffers, and each is a block.
    unsafe { (*buffer.cast::<Block>()).identity }
}

/// The free blocks of a process, by size. Each links to the next through its first word.
#[derive(Default)]
pub(crate) struct Pool {
    first: [Option<NonNull<Block>>; POOL_CLASSES],
    depth: [u8; POOL_CLASSES],
}

fn class(size: usize) -> usize {
    (size / SMALLEST).ilog2() as usize
}

/// Sizes are tested before they get here.
fn layout(size: usize) -> Layout {
    Layout::from_size_align(size, ALIGN).expect("the size is below `isize::MAX`")
}

impl Pool {
    /// A block of a pooled size, with any contents.
    #[inline]
    fn take(&mut self, size: usize) -> *mut Block {
        let Some(block) = self.first[class(size)] else {
            // SAFETY: the size is not zero.
            return NonNull::new(unsafe { alloc(layout(size)) })
                .unwrap_or_else(|| handle_alloc_error(layout(size)))
                .as_ptr()
                .cast();
        };
        // SAFETY: `give` wrote the link.
        self.first[class(size)] = unsafe { block.cast().read() };
        self.depth[class(size)] -= 1;
        block.as_ptr()
    }

    /// # Safety
    /// `block` must be an allocation of `size` bytes that nothing uses any more.
    #[inline]
    unsafe fn give(&mut self, block: *mut Block, size: usize) {
        // SAFETY: passed on from the caller.
        unsafe {
            if size > LARGEST_POOLED || self.depth[class(size)] == POOL_DEPTH {
                return dealloc(block.cast(), layout(size));
            }
            block
                .cast::<Option<NonNull<Block>>>()
                .write(std::mem::replace(&mut self.first[class(size)], NonNull::new(block)));
        }
        self.depth[class(size)] += 1;
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        for size in (0..POOL_CLASSES).map(|class| SMALLEST << class) {
            while self.first[class(size)].is_some() {
                // SAFETY: the pool owns its blocks, and each has the size of its class.
                unsafe { dealloc(self.take(size).cast(), layout(size)) };
            }
        }
    }
}

/// The size of a block with room for `length` bytes at `align`.
fn block_size(length: u64, align: u64) -> Option<usize> {
    let size = length.checked_add(size_of::<Block>() as u64 + align.saturating_sub(ALIGN as u64))?;
    usize::try_from(size).ok().filter(|&size| size <= isize::MAX as usize - ALIGN)
}

/// Writes the header of a block whose bytes follow it.
///
/// # Safety
/// `block` must be an unused allocation of `size` bytes, at least the [`block_size`] of the rest.
#[inline]
unsafe fn initialize(block: *mut Block, size: usize, length: usize, align: u64, is_writable: bool) -> *mut Buffer {
    // SAFETY: the size leaves room for the header, the padding and the bytes.
    unsafe {
        let after = block.add(1).cast::<u8>();
        let data = after.add((after as usize).wrapping_neg() & (align as usize - 1));
        block.write(Block { size, charge: size, ..Block::new(data, length, is_writable, data as usize) });
    }
    block.cast()
}

/// A new zeroed buffer, or None with the failure recorded. `align` is a power of two.
#[inline]
pub(crate) fn allocate(machine: &mut Machine, length: u64, align: u64) -> Option<*mut Buffer> {
    let size = block_size(length, align)
        .map_or(usize::MAX, |size| if size <= LARGEST_POOLED { size.next_power_of_two() } else { size });
    let is_pooled = size <= LARGEST_POOLED;
    let block = machine.memory.charge(size, "a buffer", |memory| {
        // SAFETY: the size is not zero. The system zeroes large blocks a page at a time, as they are used.
        NonNull::new(if is_pooled { memory.pool.take(size) } else { unsafe { alloc_zeroed(layout(size)).cast() } })
    });
    let block = block.map_err(|error| machine.fail(error)).ok()?;
    // SAFETY: the block has the size that was computed for it.
    unsafe {
        let buffer = initialize(block.as_ptr(), size, length as usize, align, true);
        if is_pooled {
            (*buffer).data.write_bytes(0, length as usize);
        } else {
            super::pages::prefer_huge((*buffer).data, length as usize);
        }
        Some(buffer)
    }
}

/// # Safety
/// The last reference of a buffer that `call`, a machine, made must be gone.
unsafe extern "C" fn finalize(call: *mut Call, object: *mut Object) -> Status {
    // SAFETY: by the module's invariant. The null buffer and constants keep a reference for good.
    unsafe {
        let (memory, block) = (&mut (*call.cast::<Machine>()).memory, object.cast::<Block>());
        let Block { size, charge, .. } = block.read();
        memory.refund(charge);
        memory.pool.give(block, size);
    }
    OK
}

/// The read-only bytes of a program, which every process of it may name.
pub(crate) struct Constant(NonNull<Block>);

// SAFETY: only its atomic count ever changes.
unsafe impl Send for Constant {}
// SAFETY: as for `Send`.
unsafe impl Sync for Constant {}

impl Constant {
    pub fn new(bytes: &[u8], align: u64) -> Result<Self, Error> {
        let too_large = || Error::new(ErrorKind::MemoryLimit, "the system has no memory for the program's data");
        let size = block_size(bytes.len() as u64, align).ok_or_else(too_large)?;
        // SAFETY: the size is not zero, and was computed for these bytes.
        unsafe {
            let block = NonNull::new(alloc(layout(size)).cast()).ok_or_else(too_large)?;
            (*initialize(block.as_ptr(), size, bytes.len(), align, false))
                .data
                .copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
            Ok(Self(block))
        }
    }

    pub fn as_ptr(&self) -> *const Buffer {
        self.0.as_ptr().cast()
    }
}

impl Drop for Constant {
    fn drop(&mut self) {
        // SAFETY: a process keeps its program alive, so none is left that could name the buffer.
        unsafe { dealloc(self.0.as_ptr().cast(), layout(self.0.as_ref().size)) };
    }
}

/// The buffers that the host passed to the running call. The machine holds a reference to each.
#[derive(Default)]
pub(crate) struct HostBuffers(Vec<*mut Block>);

impl HostBuffers {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

#[inline]
fn add_host_buffer(machine: &mut Machine, header: Block) -> u64 {
    let block = machine.memory.pool.take(SMALLEST);
    // SAFETY: the smallest block has room for a header.
    unsafe { block.write(Block { size: SMALLEST, ..header }) };
    machine.host_buffers.0.push(block);
    block as u64
}

/// A buffer of the host's bytes, which are part of the allocation that starts at `identity`.
///
/// # Safety
/// Until [`settle`] is called, the bytes must stay valid and, whenever the machine runs, be used by
/// nothing else: or only be read, if they are not writable.
#[inline]
pub(crate) unsafe fn lend(machine: &mut Machine, bytes: *mut [u8], is_writable: bool, identity: *const u8) -> u64 {
    add_host_buffer(machine, Block::new(bytes.cast(), bytes.len(), is_writable, identity as usize))
}

/// A read-only buffer of a binary's bytes, with one reference.
pub(crate) fn of_binary(machine: &mut Machine, bytes: Bytes) -> u64 {
    let block = machine.memory.pool.take(SMALLEST);
    // SAFETY: the smallest block has room for a header. The bytes stay in place, and are never written.
    unsafe {
        let header = Block::new(bytes.as_ptr().cast_mut(), bytes.len(), false, block as usize);
        block.write(Block { size: SMALLEST, binary: Some(bytes), ..header });
    }
    block as u64
}

/// A writable buffer that takes over `bytes`.
pub(crate) fn adopt(machine: &mut Machine, mut bytes: Vec<u8>) -> u64 {
    let (data, length) = (bytes.as_mut_ptr(), bytes.len());
    let word = add_host_buffer(machine, Block { owned: Some(bytes), ..Block::new(data, length, true, 0) });
    // SAFETY: the block was just made. Empty vectors share an address, but no two blocks do.
    unsafe { (*(word as *mut Block)).identity = word as usize };
    word
}

/// Ends the host's loans, once no frame is left. A buffer that a global or a result still names gets
/// a copy of its bytes, or becomes empty if they are `still_valid` no longer.
///
/// # Safety
/// If `still_valid`, the promise made to [`lend`] must still hold.
pub(crate) unsafe fn settle(machine: &mut Machine, still_valid: bool) {
    while let Some(block) = machine.host_buffers.0.pop() {
        // SAFETY: the list held a reference to the block, and no code has its address and length cached.
        unsafe {
            let header = &mut *block;
            if header.owned.is_none() && header.buffer.object.count.load(Ordering::Relaxed) > 1 {
                let length = if still_valid { header.buffer.readable } else { 0 };
                let copy = header.owned.insert(if still_valid { bytes(&header.buffer).to_vec() } else { Vec::new() });
                let buffer = &mut header.buffer;
                (buffer.data, buffer.readable, buffer.writable) =
                    (copy.as_mut_ptr(), length, buffer.writable.min(length));
                header.identity = block as usize;
            }
            objects::release(machine.as_call(), block as u64, false);
        }
    }
}

/// The host's writable bytes, each with the block that has a copy of them.
pub(crate) struct Detached(Vec<(*mut u8, *const Block)>);

/// Ends the host's loans before the call has begun, by copying.
///
/// # Safety
/// The promise made to [`lend`] must still hold, and no two loans overlap.
pub(crate) unsafe fn detach(machine: &mut Machine) -> Detached {
    let copy = |&block: &*mut Block| {
        // SAFETY: the list holds a reference to the block, and no code has seen it.
        let header = unsafe { &mut *block };
        header.owned.is_none().then_some(())?;
        // SAFETY: passed on from the caller.
        let copy = header.owned.insert(unsafe { bytes(&header.buffer) }.to_vec());
        let lent = std::mem::replace(&mut header.buffer.data, copy.as_mut_ptr());
        header.identity = block as usize;
        header.buffer.is_writable.then_some((lent, block.cast_const()))
    };
    Detached(machine.host_buffers.0.iter().filter_map(copy).collect())
}

impl Detached {
    /// # Safety
    /// The host's bytes must still be borrowed, and the call have ended but not be settled.
    pub unsafe fn write_back(&self) {
        // SAFETY: passed on from the caller; a buffer keeps its length.
        self.0.iter().for_each(|&(lent, block)| unsafe {
            lent.copy_from_nonoverlapping((*block).buffer.data, (*block).buffer.readable)
        });
    }
}

/// # Safety
/// The buffer must not be null, and nothing may write to it while the slice is used.
pub(crate) unsafe fn bytes(buffer: &Buffer) -> &[u8] {
    // SAFETY: passed on from the caller.
    unsafe { std::slice::from_raw_parts(buffer.data, buffer.readable) }
}

/// Ends a result, and gives its bytes. None for the null buffer.
///
/// # Safety
/// `word` must be a held buffer of `machine`, which is not running.
pub(crate) unsafe fn take(machine: &mut Machine, word: u64) -> Option<Vec<u8>> {
    // SAFETY: the word holds a reference, and whoever holds the only one may empty the block.
    unsafe {
        let block = word as *mut Block;
        let is_alone = (*block).buffer.object.count.load(Ordering::Relaxed) == 1;
        let owned = if is_alone { (*block).owned.take() } else { None };
        let taken = owned.or_else(|| (!(*block).buffer.data.is_null()).then(|| bytes(&(*block).buffer).to_vec()));
        objects::release(machine.as_call(), word, false);
        taken
    }
}
