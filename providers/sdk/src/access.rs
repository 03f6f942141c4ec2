//! Keeps Rust's aliasing rules for payloads, although handles alias freely.

use std::fmt;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::{AtomicUsize, Ordering};

/// How an object's borrows are tracked.
///
/// # Safety
/// While a write is granted, no other borrow may be.
pub unsafe trait Access: Default + Sync {
    /// Asks for a shared borrow.
    fn begin_read(&self) -> bool;
    /// Ends one that was granted.
    fn end_read(&self);
}

/// For types that nothing borrows mutably. It takes no space and no time.
#[derive(Default)]
pub struct Unflagged;

// SAFETY: it never grants a write.
unsafe impl Access for Unflagged {
    #[inline]
    fn begin_read(&self) -> bool {
        true
    }

    #[inline]
    fn end_read(&self) {}
}

/// The number of readers, or `WRITING`.
#[derive(Default)]
pub struct Flagged(AtomicUsize);

const WRITING: usize = usize::MAX;

// SAFETY: a write is granted only from zero, and reads are refused until it ends.
unsafe impl Access for Flagged {
    #[inline]
    fn begin_read(&self) -> bool {
        let one_more = |readers: usize| (readers < WRITING - 1).then(|| readers + 1);
        self.0.fetch_update(Ordering::Acquire, Ordering::Relaxed, one_more).is_ok()
    }

    #[inline]
    fn end_read(&self) {
        self.0.fetch_sub(1, Ordering::Release);
    }
}

/// The tracking of a type that may be borrowed mutably.
#[diagnostic::on_unimplemented(
    message = "this object type cannot be borrowed mutably",
    label = "needs mutable access",
    note = "a type is mutable if an export of its own provider takes it as `&mut`, or if it is marked `#[object(mutable)]`"
)]
pub trait Mutable: Access + sealed::Sealed {
    /// The flag.
    fn flag(&self) -> &Flagged;
}

impl Mutable for Flagged {
    #[inline]
    fn flag(&self) -> &Flagged {
        self
    }
}

/// The tracking of a type that is never borrowed mutably.
#[diagnostic::on_unimplemented(
    message = "a `Ref` to a mutable object type cannot be dereferenced",
    note = "call `.borrow()?` or `.borrow_mut()?`, which fail cleanly if another borrow conflicts"
)]
pub trait Immutable: Access + sealed::Sealed {}

impl Immutable for Unflagged {}

mod sealed {
    pub trait Sealed {}
    impl Sealed for super::Flagged {}
    impl Sealed for super::Unflagged {}
}

/// A borrow was refused, because one of the object's borrows would be mutable and not the only one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Conflict {
    pub(crate) type_name: &'static str,
}

impl fmt::Display for Conflict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "conflicting borrows: the `{}` is already in use, and one of the uses is mutable", self.type_name)
    }
}

impl std::error::Error for Conflict {}

/// A shared borrow of a payload.
// Invariant: `access` has granted a read of `value`.
pub struct ReadGuard<'a, T: crate::Object> {
    access: &'a T::Access,
    value: *const T,
}

impl<'a, T: crate::Object + Sync> ReadGuard<'a, T> {
    /// # Safety
    /// `value` must be the payload that `access` tracks, and live for `'a`.
    #[inline]
    pub(crate) unsafe fn new(access: &'a T::Access, value: *const T) -> Result<Self, Conflict> {
        if access.begin_read() { Ok(Self { access, value }) } else { Err(Conflict { type_name: T::NAME }) }
    }
}

impl<T: crate::Object> Deref for ReadGuard<'_, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        // SAFETY: by the invariant, nothing writes; `new` required `Sync`.
        unsafe { &*self.value }
    }
}

impl<T: crate::Object> Drop for ReadGuard<'_, T> {
    #[inline]
    fn drop(&mut self) {
        self.access.end_read();
    }
}

/// The only borrow of a payload.
// Invariant: `flag` is `WRITING` on behalf of this guard.
pub struct WriteGuard<'a, T> {
    flag: &'a Flagged,
    value: *mut T,
}

impl<'a, T: crate::Object> WriteGuard<'a, T> {
    /// # Safety
    /// `value` must be the payload that `flag` tracks, and live for `'a`.
    #[inline]
    pub(crate) unsafe fn new(flag: &'a Flagged, value: *mut T) -> Result<Self, Conflict> {
        match flag.0.compare_exchange(0, WRITING, Ordering::Acquire, Ordering::Relaxed) {
            Ok(_) => Ok(Self { flag, value }),
            Err(_) => Err(Conflict { type_name: T::NAME }),
        }
    }
}

impl<T> Deref for WriteGuard<'_, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        // SAFETY: by the invariant, this guard alone reaches the payload.
        unsafe { &*self.value }
    }
}

impl<T> DerefMut for WriteGuard<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: as for `deref`.
        unsafe { &mut *self.value }
    }
}

impl<T> Drop for WriteGuard<'_, T> {
    #[inline]
    fn drop(&mut self) {
        self.flag.0.store(0, Ordering::Release);
    }
}
