//! One counted reference to an object of any provider.

use crate::host::{Sink, host};
use loomvm_abi::{Object, TypeDescriptor};
use std::fmt;
use std::mem::ManuallyDrop;
use std::ptr::NonNull;
use std::sync::atomic::Ordering;

/// Owns one reference to an object whose type is known only at run time.
///
/// Dropping the last reference runs the finalizer. If that panics, so does the drop; [`release`](Self::release) does not.
// Invariant: the pointer names a live object, and this value accounts for one of its references.
#[repr(transparent)]
#[derive(PartialEq, Eq, Hash)]
pub struct Handle(NonNull<Object>);

// SAFETY: the ABI makes counting atomic and lets a finalizer run on any thread. A handle gives no
// other access to its payload.
unsafe impl Send for Handle {}
// SAFETY: as for `Send`.
unsafe impl Sync for Handle {}

impl Handle {
    /// Takes over a reference.
    ///
    /// # Safety
    /// `object` must be null, or a provider's object with a reference that the caller gives up.
    #[inline]
    pub unsafe fn from_raw(object: *mut Object) -> Option<Self> {
        NonNull::new(object).map(Self)
    }

    /// Gives up the reference without releasing it.
    #[inline]
    pub fn into_raw(self) -> *mut Object {
        ManuallyDrop::new(self).as_ptr()
    }

    /// The object's address.
    #[inline]
    pub fn as_ptr(&self) -> *mut Object {
        self.0.as_ptr()
    }

    /// How many references the object has at this moment.
    pub fn reference_count(&self) -> usize {
        self.header().count.load(Ordering::Relaxed)
    }

    /// The name of the object's type within its provider's namespace.
    pub fn type_name(&self) -> String {
        // SAFETY: descriptors and their text are never unloaded.
        String::from_utf8_lossy(unsafe { (*self.descriptor()).name.bytes() }).into_owned()
    }

    /// The row of the provider's type table.
    #[doc(hidden)]
    #[inline]
    pub fn descriptor(&self) -> *const TypeDescriptor {
        self.header().descriptor
    }

    #[inline]
    fn header(&self) -> &Object {
        // SAFETY: by the invariant.
        unsafe { self.0.as_ref() }
    }

    /// Drops the handle, and gives a finalizer's failure as its message rather than as a panic.
    pub fn release(self) -> Result<(), String> {
        // SAFETY: the handle is not dropped afterwards.
        unsafe { ManuallyDrop::new(self).end() }
    }

    /// # Safety
    /// The handle must not be used again.
    #[inline]
    unsafe fn end(&self) -> Result<(), String> {
        // SAFETY: passed on from the caller.
        if self.header().release() { unsafe { self.finalize() } } else { Ok(()) }
    }

    /// # Safety
    /// The last reference must be gone.
    unsafe fn finalize(&self) -> Result<(), String> {
        let mut sink = Sink::default();
        // SAFETY: nothing else can reach the object.
        unsafe {
            let finalize = host().map_or((*self.descriptor()).finalize, |host| host.finalize);
            finalize(sink.as_call(), self.as_ptr());
        }
        sink.failure.map_or(Ok(()), Err)
    }
}

impl Clone for Handle {
    #[inline]
    fn clone(&self) -> Self {
        self.header().retain();
        Self(self.0)
    }
}

impl Drop for Handle {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: this is its last use.
        if let Err(message) = unsafe { self.end() }
            && !std::thread::panicking()
        {
            std::panic::resume_unwind(Box::new(message));
        }
    }
}

impl fmt::Debug for Handle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "<{} at {:p}>", self.type_name(), self.0)
    }
}
