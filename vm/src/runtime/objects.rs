//! Counting and finalizing.

use loomvm_abi::{Call, OK, Object, Status};
use loomvm_spec::frame::Context;
use loomvm_spec::types::PROTECTED_BIT;
use std::cell::Cell;
use std::ptr::NonNull;
use std::sync::atomic::Ordering;

/// Finalizers nested deeper than this wait for the outermost to finish (O3).
const DEEPEST_FINALIZER: u32 = 64;

struct Finalizers {
    depth: Cell<u32>,
    /// A list of dead objects, linked through their counts.
    waiting: Cell<*mut Object>,
}

thread_local! {
    static FINALIZERS: Finalizers = const { Finalizers { depth: Cell::new(0), waiting: Cell::new(std::ptr::null_mut()) } };
}

/// The object to which a word holds a reference, if it holds one.
#[inline(always)]
pub(crate) fn referent(word: u64, is_pointer: bool) -> Option<NonNull<Object>> {
    if is_pointer && word & PROTECTED_BIT == 0 { None } else { NonNull::new((word & !PROTECTED_BIT) as *mut Object) }
}

/// The word of a pointer that holds the reference that `object`, which may be null, carries.
#[inline(always)]
pub(crate) fn protected(object: u64) -> u64 {
    object | u64::from(object != 0)
}

/// The pointer with protection, which it takes if it had none.
///
/// # Safety
/// The pointer must be null or name a live object.
#[inline(always)]
pub(crate) unsafe fn protect(pointer: u64) -> u64 {
    if pointer & PROTECTED_BIT == 0 && pointer != 0 {
        // SAFETY: the caller vouches for the object.
        unsafe { (*(pointer as *const Object)).retain() };
    }
    protected(pointer)
}

/// Ends a pointer, or else an owner or held buffer.
///
/// # Safety
/// The word must be such a value, which is not used again. For a buffer, `call` must be the machine
/// that it was made in.
#[inline(always)]
pub(crate) unsafe fn release(call: *mut Call, word: u64, is_pointer: bool) -> Status {
    match referent(word, is_pointer) {
        // SAFETY: the word held a reference, so the object is live; if that was the last, it is ours.
        Some(object) if unsafe { object.as_ref() }.release() => unsafe { finalize(call, object.as_ptr()) },
        _ => OK,
    }
}

/// # Safety
/// The object's last reference must be gone, and `call` be valid.
#[inline(always)]
pub(crate) unsafe extern "C" fn finalize(call: *mut Call, object: *mut Object) -> Status {
    // SAFETY: passed on from the caller; descriptors are never unloaded.
    unsafe {
        let descriptor = &*(*object).descriptor;
        if descriptor.is_leaf { (descriptor.finalize)(call, object) } else { finalize_nesting(call, object) }
    }
}

#[inline(never)]
unsafe extern "C" fn finalize_nesting(call: *mut Call, object: *mut Object) -> Status {
    // SAFETY: nothing else can reach a dead object, so its count is free to hold a link.
    FINALIZERS.with(|finalizers| unsafe {
        let depth = finalizers.depth.get();
        if depth >= DEEPEST_FINALIZER {
            (*object).count.store(finalizers.waiting.replace(object) as usize, Ordering::Relaxed);
            return OK;
        }
        finalizers.depth.set(depth + 1);
        let mut status = ((*(*object).descriptor).finalize)(call, object);
        while let Some(next) = NonNull::new(finalizers.waiting.get()).filter(|_| depth == 0) {
            finalizers.waiting.set(next.as_ref().count.load(Ordering::Relaxed) as *mut Object);
            status |= ((*next.as_ref().descriptor).finalize)(call, next.as_ptr());
        }
        finalizers.depth.set(depth);
        status
    })
}

/// [`finalize`] as compiled code calls it.
///
/// # Safety
/// As for [`finalize`].
pub(crate) unsafe extern "C" fn finalize_in_context(context: *mut Context, object: *mut Object) -> Status {
    // SAFETY: a context starts with its call.
    unsafe { finalize(context.cast(), object) }
}
