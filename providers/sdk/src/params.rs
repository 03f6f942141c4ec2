//! The types that exports take.

use crate::access::{Mutable, ReadGuard, WriteGuard};
use crate::scalars::Word;
use crate::trampoline::{Failure, Scope};
use crate::{Handle, HandleType, Object, Ref};
use loomvm_abi::{self as abi, Field, Str, kind};
use std::mem::ManuallyDrop;

/// A type that an export can take.
///
/// | Rust | Loom |
/// |---|---|
/// | a [`Number`](crate::Number) | that scalar |
/// | [`Ref<T>`] | `ref<@T>`: the export gets the owner |
/// | `&T`, `&mut T` | `ptr<@T>` |
/// | `&Ref<T>` | `ptr<@T>`, which `clone` can keep. `T` may be foreign |
/// | `&[u8]`, `&mut [u8]`, `&str`, `Vec<u8>`, `String` | `buffer` |
/// | [`Term`](crate::Term), [`OwnedTerm`](crate::OwnedTerm), `Serde<T>` | `term` |
/// | `Option` of a handle or buffer type | the same, and null is `None` |
///
/// # Safety
/// Only the SDK implements this.
#[diagnostic::on_unimplemented(
    message = "an export cannot take `{Self}`",
    label = "Loom has no such type",
    note = "an export takes numbers, `Ref<T>`, `&T`, `&mut T` or `&Ref<T>` of an `#[object]`, `&[u8]`, `&mut [u8]`, `&str`, `Vec<u8>`, `String`, or an `Option` of a handle or buffer"
)]
pub unsafe trait Param {
    #[doc(hidden)]
    const FIELD: Field;
    #[doc(hidden)]
    type Abi: Word;
    /// The argument while the call runs. It owns what was moved in, and the borrows that were granted.
    #[doc(hidden)]
    type Held;
    /// This type, borrowing no longer than the call.
    #[doc(hidden)]
    type Item<'a>;

    /// Cannot fail, so that all arguments are owned before any is checked.
    ///
    /// # Safety
    /// `abi` must be an argument of this field's type, and the result be dropped before the call returns.
    #[doc(hidden)]
    unsafe fn hold(abi: Self::Abi) -> Self::Held;

    /// # Safety
    /// Arguments must be lent once each, in order, with their true positions.
    #[doc(hidden)]
    unsafe fn lend<'a>(held: &'a mut Self::Held, scope: &Scope<'_>, position: usize)
    -> Result<Self::Item<'a>, Failure>;
}

/// A parameter type whose Loom type has a null.
#[diagnostic::on_unimplemented(
    message = "`Option<{Self}>` has no Loom type",
    note = "only handles and buffers can be null"
)]
pub trait Nullable: Param {
    fn is_null(held: &Self::Held) -> bool;
}

pub(crate) const fn field(kind: u32) -> Field {
    Field { kind, type_namespace: Str::new(""), type_name: Str::new(""), name: Str::new("") }
}

pub(crate) const fn handle_field<T: HandleType>(kind: u32) -> Field {
    Field { type_namespace: Str::new(T::NAMESPACE), type_name: Str::new(T::NAME), ..field(kind) }
}

macro_rules! number_param {
    ($ty:ty) => {
        // SAFETY: a number borrows and owns nothing.
        unsafe impl $crate::Param for $ty {
            const FIELD: loomvm_abi::Field = $crate::params::field(<$ty as Number>::KIND);
            type Abi = <$ty as Number>::Abi;
            type Held = $ty;
            type Item<'a> = $ty;

            #[inline]
            unsafe fn hold(abi: <$ty as Number>::Abi) -> $ty {
                Number::from_abi(abi)
            }

            #[inline]
            unsafe fn lend(
                held: &mut $ty,
                _: &$crate::trampoline::Scope<'_>,
                _: usize,
            ) -> Result<$ty, $crate::trampoline::Failure> {
                Ok(*held)
            }
        }
    };
}
pub(crate) use number_param;

const NULL_HANDLE: &str = "the handle is null";
const ALIEN: &str = "the object comes from another copy of this type's provider";

// SAFETY: the handle is owned from `hold` on, and its type is checked before it is lent.
unsafe impl<T: HandleType> Param for Ref<T> {
    const FIELD: Field = handle_field::<T>(kind::REF);
    type Abi = *mut abi::Object;
    type Held = Option<Handle>;
    type Item<'a> = Self;

    #[inline]
    unsafe fn hold(abi: Self::Abi) -> Self::Held {
        // SAFETY: a `ref` argument is null or carries a reference.
        unsafe { Handle::from_raw(abi) }
    }

    #[inline]
    unsafe fn lend(held: &mut Self::Held, scope: &Scope<'_>, position: usize) -> Result<Self, Failure> {
        let handle = held.take().ok_or_else(|| scope.refuse(position, NULL_HANDLE))?;
        Ref::checked(handle).map_err(|_| scope.refuse(position, ALIEN))
    }
}

impl<T: HandleType> Nullable for Ref<T> {
    fn is_null(held: &Self::Held) -> bool {
        held.is_none()
    }
}

/// A `ptr` argument, with the borrow of its payload once that is granted.
// Invariant: the caller keeps `object` alive while this exists.
pub struct Lent<T, Guard> {
    guard: Option<Guard>,
    owner: Option<ManuallyDrop<Ref<T>>>,
    object: *mut abi::Object,
}

impl<T: HandleType, Guard> Lent<T, Guard> {
    /// The object as an owner that is never dropped.
    #[inline]
    fn owner(&mut self, scope: &Scope<'_>, position: usize) -> Result<&Ref<T>, Failure> {
        // SAFETY: by the invariant the object is alive, and neither way below releases it.
        let handle = unsafe { Handle::from_raw(self.object) }.ok_or_else(|| scope.refuse(position, NULL_HANDLE))?;
        let owner = Ref::checked(handle).map_err(Handle::into_raw).map_err(|_| scope.refuse(position, ALIEN))?;
        Ok(self.owner.insert(ManuallyDrop::new(owner)))
    }
}

macro_rules! pointer_params {
    ($([$($bounds:tt)*] $ty:ty, $item:ty, $guard:ty, |$held:ident, $scope:ident, $position:ident| $lend:expr;)*) => {$(
        // SAFETY: the item borrows from the held value, which ends with the call.
        unsafe impl<T: $($bounds)*> Param for $ty {
            const FIELD: Field = handle_field::<T>(kind::PTR);
            type Abi = *mut abi::Object;
            type Held = Lent<T, $guard>;
            type Item<'a> = $item;

            #[inline]
            unsafe fn hold(object: Self::Abi) -> Self::Held {
                Lent { guard: None, owner: None, object }
            }

            #[inline]
            unsafe fn lend<'a>($held: &'a mut Self::Held, $scope: &Scope<'_>, $position: usize) -> Result<$item, Failure> {
                $lend
            }
        }

        impl<T: $($bounds)*> Nullable for $ty {
            #[inline]
            fn is_null(held: &Self::Held) -> bool {
                held.object.is_null()
            }
        }
    )*};
}

pointer_params! {
    [HandleType] &Ref<T>, &'a Ref<T>, (), |held, scope, position| held.owner(scope, position);
    [Object + Sync] &T, &'a T, ReadGuard<'static, T>, |held, scope, position| {
        let guard = held.owner(scope, position)?.borrow().map_err(|conflict| scope.refuse(position, conflict))?;
        // SAFETY: a guard points only into the object, which outlives `held`.
        let guard = unsafe { std::mem::transmute::<ReadGuard<'_, T>, ReadGuard<'static, T>>(guard) };
        Ok(held.guard.insert(guard))
    };
    [Object<Access: Mutable>] &mut T, &'a mut T, WriteGuard<'static, T>, |held, scope, position| {
        let guard = held.owner(scope, position)?.borrow_mut().map_err(|conflict| scope.refuse(position, conflict))?;
        // SAFETY: as above.
        let guard = unsafe { std::mem::transmute::<WriteGuard<'_, T>, WriteGuard<'static, T>>(guard) };
        Ok(held.guard.insert(guard))
    };
}

/// A `buffer` argument.
// Invariant: the buffer outlives this value, and no other thread can write to it.
pub struct LentBuffer(*mut abi::Buffer);

impl LentBuffer {
    #[inline]
    fn header(&self) -> &abi::Buffer {
        // SAFETY: by the invariant.
        unsafe { &*self.0 }
    }

    /// The bytes, once no other argument conflicts.
    #[inline]
    fn claim(&self, scope: &Scope<'_>, position: usize, is_mutable: bool) -> Result<*mut [u8], Failure> {
        let buffer = self.header();
        if buffer.data.is_null() || (is_mutable && !buffer.is_writable) {
            return Err(scope.refuse(
                position,
                if buffer.data.is_null() { "the buffer is null" } else { "the buffer is read-only" },
            ));
        }
        scope.borrow_bytes(position, buffer.data, buffer.readable, is_mutable)?;
        Ok(std::ptr::slice_from_raw_parts_mut(buffer.data, buffer.readable))
    }
}

#[inline]
fn text<'a>(bytes: &'a [u8], scope: &Scope<'_>, position: usize) -> Result<&'a str, Failure> {
    str::from_utf8(bytes).map_err(|error| scope.refuse(position, format_args!("the text is not UTF-8: {error}")))
}

macro_rules! buffer_params {
    ($($ty:ty, $item:ty, $is_mutable:literal, |$bytes:ident, $scope:pat_param, $position:pat_param| $convert:expr;)*) => {$(
        // SAFETY: the item borrows from the held value, which ends with the call.
        unsafe impl Param for $ty {
            const FIELD: Field = field(kind::BUFFER);
            type Abi = *mut abi::Buffer;
            type Held = LentBuffer;
            type Item<'a> = $item;

            #[inline]
            unsafe fn hold(abi: Self::Abi) -> LentBuffer {
                LentBuffer(abi)
            }

            #[inline]
            unsafe fn lend<'a>(held: &'a mut LentBuffer, scope: &Scope<'_>, position: usize) -> Result<Self::Item<'a>, Failure> {
                let ($bytes, $scope, $position) = (held.claim(scope, position, $is_mutable)?, scope, position);
                // SAFETY: `claim` found no other argument whose borrow conflicts with this one.
                unsafe { $convert }
            }
        }

        impl Nullable for $ty {
            #[inline]
            fn is_null(held: &LentBuffer) -> bool {
                held.header().data.is_null()
            }
        }
    )*};
}

buffer_params! {
    &[u8], &'a [u8], false, |bytes, _, _| Ok(&*bytes);
    &mut [u8], &'a mut [u8], true, |bytes, _, _| Ok(&mut *bytes);
    &str, &'a str, false, |bytes, scope, position| text(&*bytes, scope, position);
    Vec<u8>, Vec<u8>, false, |bytes, _, _| Ok((*bytes).to_vec());
    String, String, false, |bytes, scope, position| text(&*bytes, scope, position).map(str::to_owned);
}

// SAFETY: all is left to `P`.
unsafe impl<P: Nullable> Param for Option<P> {
    const FIELD: Field = P::FIELD;
    type Abi = P::Abi;
    type Held = P::Held;
    type Item<'a> = Option<P::Item<'a>>;

    #[inline]
    unsafe fn hold(abi: Self::Abi) -> Self::Held {
        // SAFETY: passed on from the caller.
        unsafe { P::hold(abi) }
    }

    #[inline]
    unsafe fn lend<'a>(
        held: &'a mut Self::Held,
        scope: &Scope<'_>,
        position: usize,
    ) -> Result<Self::Item<'a>, Failure> {
        // SAFETY: passed on from the caller.
        if P::is_null(held) { Ok(None) } else { unsafe { P::lend(held, scope, position) }.map(Some) }
    }
}
