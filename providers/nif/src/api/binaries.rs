//! Binaries, and those that a library owns.

use super::resources::Held;
use super::{give, items};
use crate::env::Env;
use crate::layout::Binary;
use loomvm_spec::term::HEAP_BINARY_BYTES;
use loomvm_terms::Term;
use loomvm_terms::builtins::{self, Builtin};
use std::alloc::{Layout, handle_alloc_error};
use std::ffi::c_void;
use std::mem::ManuallyDrop;
use std::ptr::{NonNull, null_mut};
use std::sync::LazyLock;

/// The bytes of a block before its data. Compiled code may read some, and the data stays aligned for any C type.
const LEAD: usize = 16;
/// No system has smaller pages.
const PAGE: usize = 4096;

/// Memory from `malloc`.
pub(super) struct Block(NonNull<u8>);

// SAFETY: it is only ever freed.
unsafe impl Send for Block {}
// SAFETY: as for `Send`.
unsafe impl Sync for Block {}

impl Block {
    fn new(size: usize) -> Option<Self> {
        // SAFETY: any size may be asked for.
        NonNull::new(unsafe { libc::malloc(size.checked_add(LEAD)?) }.cast()).map(Self)
    }

    /// For functions that have no way to say that they failed.
    fn expect(size: usize) -> Self {
        Self::new(size).unwrap_or_else(|| handle_alloc_error(Layout::array::<u8>(size).unwrap_or(Layout::new::<u8>())))
    }

    pub fn of(bytes: &[u8]) -> Self {
        let block = Self::expect(bytes.len());
        // SAFETY: the block is new, and has room.
        unsafe { block.data().copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        block
    }

    /// Takes the block that `binary` owns, if it has one.
    ///
    /// # Safety
    /// This module must have filled in `binary`.
    pub unsafe fn take(binary: &mut Binary) -> Option<Self> {
        NonNull::new(std::mem::take(&mut binary.block)).map(Self)
    }

    pub fn data(&self) -> *mut u8 {
        self.0.as_ptr().wrapping_add(LEAD)
    }

    pub fn into_binary(self, size: usize) -> Binary {
        Binary { size, data: self.data(), block: ManuallyDrop::new(self).0.as_ptr(), spare: [0; 2] }
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        // SAFETY: it owns the memory.
        unsafe { libc::free(self.0.as_ptr().cast()) };
    }
}

impl Env {
    /// A binary of a copy of `bytes`. The library cannot be told of a passed limit, so a collection finds that later.
    pub(super) fn binary(&mut self, bytes: &[u8]) -> Term {
        if bytes.len() <= HEAP_BINARY_BYTES {
            return self.heap().binary(bytes).expect("a small request cannot fail");
        }
        let block = Block::of(bytes);
        // SAFETY: the block has those bytes, and some before them.
        unsafe { self.heap().foreign_binary(block.data(), bytes.len(), Box::new(block)) }
    }
}

/// The bytes of a binary, which last as long as the terms of `env`.
///
/// # Safety
/// `env` must be valid if the bytes are shifted.
#[inline(always)]
unsafe fn inspect(env: *mut Env, term: Term) -> Option<Binary> {
    let bits = term.as_binary()?;
    // SAFETY: passed on from the caller.
    let bytes = bits.aligned().or_else(|| unsafe { (*env).binary(&bits.to_bytes()) }.as_bits()?.aligned())?;
    Some(Binary { size: bytes.len(), data: bytes.as_ptr().cast_mut(), block: null_mut(), spare: [0; 2] })
}

api! {
    fn enif_inspect_binary(env: *mut Env, term: Term, binary: *mut Binary) -> bool {
        give(binary, inspect(env, term))
    }
    fn enif_inspect_iolist_as_binary(env: *mut Env, term: Term, binary: *mut Binary) -> bool {
        static FLATTEN: LazyLock<&Builtin> =
            LazyLock::new(|| builtins::find("erlang", "iolist_to_binary", 1).expect("it is a built-in"));
        let flattened = || {
            let flat = (*env).attempt(|heap| {
                let started = FLATTEN.call(heap, &[term]);
                heap.finish(started)
            });
            inspect(env, flat?)
        };
        give(binary, inspect(env, term).or_else(flattened))
    }

    fn enif_alloc_binary(size: usize, binary: *mut Binary) -> bool {
        give(binary, Block::new(size).map(|block| block.into_binary(size)))
    }
    fn enif_realloc_binary(binary: &mut Binary, size: usize) -> bool {
        let resized = if binary.block.is_null() {
            Block::new(size).inspect(|copy| copy.data().copy_from_nonoverlapping(binary.data, size.min(binary.size)))
        } else {
            size.checked_add(LEAD).and_then(|whole| NonNull::new(libc::realloc(binary.block.cast(), whole).cast())).map(Block)
        };
        give(binary, resized.map(|block| block.into_binary(size)))
    }
    fn enif_release_binary(binary: &mut Binary) {
        drop(Block::take(binary));
    }
    fn enif_make_binary(env: &mut Env, binary: &mut Binary) -> Term {
        match Block::take(binary) {
            Some(block) if binary.size > HEAP_BINARY_BYTES => {
                env.heap().foreign_binary(binary.data, binary.size, Box::new(block))
            }
            block => {
                // The library may go on reading the bytes, by a pointer of its own too.
                let term = env.binary(items(binary.data, binary.size));
                block.into_iter().for_each(|block| env.rare().kept.push(Box::new(block)));
                term
            }
        }
    }
    fn enif_make_new_binary(env: &mut Env, size: usize, result: *mut Term) -> *mut u8 {
        let term = if size <= HEAP_BINARY_BYTES {
            env.binary(&[0; HEAP_BINARY_BYTES][..size])
        } else {
            let block = Block::expect(size);
            env.heap().foreign_binary(block.data(), size, Box::new(block))
        };
        env.has_writable = true;
        give(result, Some(term));
        inspect(env, term).map_or(null_mut(), |binary| binary.data)
    }
    fn enif_make_sub_binary(env: &mut Env, whole: Term, at: usize, size: usize) -> Option<Term> {
        let part = env.attempt(|heap| heap.binary_part(whole, at, size)).or_else(|| env.badarg())?;
        if env.has_writable
            && size <= HEAP_BINARY_BYTES
            && let Some((source, copy)) = whole.as_bits()?.aligned().zip(part.as_bits()?.aligned())
        {
            env.rare().early_copies.push((source.as_ptr().add(at), std::ptr::from_ref(copy).cast_mut()));
        }
        Some(part)
    }
    fn enif_make_resource_binary(env: &mut Env, resource: *mut c_void, data: *mut u8, size: usize) -> Term {
        let resource = Held::another(resource);
        // What comes before the start of a page may not be mapped.
        if data as usize % PAGE >= size_of::<u64>() && size > 0 {
            return env.heap().foreign_binary(data, size, Box::new(resource));
        }
        let copy = Block::of(items(data, size));
        env.heap().foreign_binary(copy.data(), size, Box::new((copy, resource)))
    }
}
