//! The layouts of counted objects.

use crate::{Call, Status, Str};
use std::sync::atomic::{AtomicUsize, Ordering};

/// The header that every payload starts with.
#[repr(C)]
pub struct Object {
    /// The number of references. A new object has one.
    pub count: AtomicUsize,
    /// The row of its provider's type table.
    pub descriptor: *const TypeDescriptor,
}

impl Object {
    /// The header of an object with one reference.
    pub const fn new(descriptor: *const TypeDescriptor) -> Self {
        Self { count: AtomicUsize::new(1), descriptor }
    }

    /// Adds a reference.
    #[inline]
    pub fn retain(&self) {
        self.count.fetch_add(1, Ordering::Relaxed);
    }

    /// Gives up a reference. True means that it was the last, and the caller must finalize.
    ///
    /// There are no weak references, so whoever reads a count of one is alone with the object and
    /// needs no atomic write.
    #[inline]
    #[must_use]
    pub fn release(&self) -> bool {
        self.count.load(Ordering::Acquire) == 1 || self.count.fetch_sub(1, Ordering::AcqRel) == 1
    }
}

/// Destroys a payload and frees its memory, also when it reports a failure through `call`.
pub type Finalizer = unsafe extern "C" fn(call: *mut Call, object: *mut Object) -> Status;

/// One type of a provider.
#[repr(C)]
pub struct TypeDescriptor {
    /// Runs once, when the last reference goes.
    pub finalize: Finalizer,
    /// The finalizer releases no other object, so the VM need not track how deeply it is nested.
    pub is_leaf: bool,
    /// The name within the provider's namespace.
    pub name: Str,
    /// Its documentation; may be empty.
    pub doc: Str,
}

/// A Loom `buffer`. Only the VM makes these, and the fields never change while a value names one.
///
/// A buffer value is never a null pointer: the null buffer is an object whose `data` is null.
#[repr(C)]
pub struct Buffer {
    /// Buffers are counted like payloads.
    pub object: Object,
    /// The first byte.
    pub data: *mut u8,
    /// The length, at most `isize::MAX`.
    pub readable: usize,
    /// The length if the buffer may be written, else zero.
    pub writable: usize,
    /// Tells an empty writable buffer from an empty read-only one.
    pub is_writable: bool,
}
