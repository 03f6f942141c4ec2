//! Typed handles, and the objects behind them.

use crate::Handle;
use crate::access::{Access, Conflict, Immutable, Mutable, ReadGuard, WriteGuard};
use crate::trampoline::guard;
use loomvm_abi::{self as abi, Call, Status, Str, TypeDescriptor};
use std::cell::UnsafeCell;
use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;

/// A type that Loom can name: an `#[object]` of this provider, or a `#[foreign]` one of another.
///
/// # Safety
/// Only the macro implements this. If the type is an [`Object`], `descriptor` must give its own.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a type of any provider",
    label = "Loom cannot name this type",
    note = "mark its definition `#[object]`, or declare another provider's type with `#[foreign(namespace = \"..\", name = \"..\")]`"
)]
pub unsafe trait HandleType: 'static {
    /// The namespace of the provider that defines it.
    const NAMESPACE: &'static str;
    /// Its name there.
    const NAME: &'static str;

    /// None for a foreign type, whose payload this code never touches.
    #[doc(hidden)]
    fn descriptor() -> Option<&'static TypeDescriptor>;
}

/// A payload type. It must be `Send`, as its last reference may go on any thread.
///
/// # Safety
/// Only the macro implements this. The descriptor must come from `describe_type::<Self>`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an object type, so an export cannot borrow it",
    label = "not marked `#[object]`",
    note = "pass numbers by value, bytes as `&[u8]` and text as `&str`; borrow another provider's object as `&Ref<T>`"
)]
pub unsafe trait Object: HandleType + Send + Sized {
    /// How its borrows are tracked.
    #[doc(hidden)]
    type Access: Access;
}

#[repr(C)]
struct Boxed<T: Object> {
    header: abi::Object,
    access: T::Access,
    value: UnsafeCell<T>,
}

/// The row of `T` in its provider's type table.
pub const fn describe_type<T: Object>(doc: &'static str) -> TypeDescriptor {
    unsafe extern "C" fn finalize<T: Object>(call: *mut Call, object: *mut abi::Object) -> Status {
        // SAFETY: only `Ref::new` makes objects with this descriptor, and the last reference is gone.
        unsafe { guard(call, || drop(Box::from_raw(object.cast::<Boxed<T>>()))) }
    }
    TypeDescriptor {
        finalize: finalize::<T>,
        is_leaf: !std::mem::needs_drop::<T>(),
        name: Str::new(T::NAME),
        doc: Str::new(doc),
    }
}

/// An owner: Loom's `ref<@T>`. Cloning makes one more owner of the same object.
///
/// It dereferences to the payload if no export borrows `T` mutably. Otherwise use
/// [`borrow`](Self::borrow) and [`borrow_mut`](Self::borrow_mut).
// Invariant: if `T` has a descriptor, it is the object's.
#[repr(transparent)]
pub struct Ref<T>(Handle, PhantomData<fn(T) -> T>);

impl<T: HandleType> Ref<T> {
    /// `handle`, if it names an object of this type. A foreign type is taken on trust here, and is
    /// checked when the handle next reaches a program or a payload.
    #[doc(hidden)]
    #[inline]
    pub fn checked(handle: Handle) -> Result<Self, Handle> {
        if T::descriptor().is_none_or(|own| std::ptr::eq(own, handle.descriptor())) {
            Ok(Self(handle, PhantomData))
        } else {
            Err(handle)
        }
    }

    /// The same reference, without its type.
    #[inline]
    pub fn as_handle(&self) -> &Handle {
        &self.0
    }
}

impl<T: Object> Ref<T> {
    /// The first owner of a new object. `T`'s `Drop` is its finalizer.
    #[inline]
    pub fn new(value: T) -> Self {
        let header = abi::Object::new(T::descriptor().expect("an object type has a descriptor"));
        let boxed = Box::new(Boxed { header, access: T::Access::default(), value: UnsafeCell::new(value) });
        // SAFETY: the header comes first, and counts the one reference that this takes.
        let handle = unsafe { Handle::from_raw(Box::into_raw(boxed).cast()) };
        Self(handle.expect("a box is not null"), PhantomData)
    }

    /// Borrows the payload, unless it is borrowed mutably.
    #[inline]
    pub fn borrow(&self) -> Result<ReadGuard<'_, T>, Conflict>
    where
        T: Sync,
    {
        // SAFETY: both belong to the object, which `self` keeps alive.
        unsafe { ReadGuard::new(&self.boxed().access, self.boxed().value.get()) }
    }

    /// Borrows the payload mutably, unless it is borrowed at all.
    #[inline]
    pub fn borrow_mut(&self) -> Result<WriteGuard<'_, T>, Conflict>
    where
        T::Access: Mutable,
    {
        // SAFETY: both belong to the object, which `self` keeps alive.
        unsafe { WriteGuard::new(self.boxed().access.flag(), self.boxed().value.get()) }
    }

    #[inline]
    fn boxed(&self) -> &Boxed<T> {
        // SAFETY: by the invariant, `new` made the object.
        unsafe { &*self.0.as_ptr().cast() }
    }
}

impl<T: Object<Access: Immutable> + Sync> Deref for Ref<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        // SAFETY: nothing can borrow a payload of an immutable type mutably.
        unsafe { &*self.boxed().value.get() }
    }
}

impl<T> Clone for Ref<T> {
    #[inline]
    fn clone(&self) -> Self {
        Self(self.0.clone(), PhantomData)
    }
}

/// Two owners are equal if they name one object.
impl<T> PartialEq for Ref<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T> Eq for Ref<T> {}

impl<T> fmt::Debug for Ref<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl<T> From<Ref<T>> for Handle {
    #[inline]
    fn from(owner: Ref<T>) -> Self {
        owner.0
    }
}

/// Gives the handle back if its object is of another type.
impl<T: Object> TryFrom<Handle> for Ref<T> {
    type Error = Handle;

    fn try_from(handle: Handle) -> Result<Self, Handle> {
        Self::checked(handle)
    }
}

/// A result that Loom sees as a `ptr<@T>`. It keeps the object alive until the pointer's last use.
#[derive(Debug)]
pub struct Ptr<T>(pub Ref<T>);

impl<T> From<Ref<T>> for Ptr<T> {
    fn from(owner: Ref<T>) -> Self {
        Self(owner)
    }
}

impl<T> From<&Ref<T>> for Ptr<T> {
    fn from(owner: &Ref<T>) -> Self {
        Self(owner.clone())
    }
}
