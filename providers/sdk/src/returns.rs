//! The types that exports return.

use crate::params::{field, handle_field};
use crate::trampoline::{Failure, Scope};
use crate::{Handle, HandleType, Ptr, Ref};
use loomvm_abi::{self as abi, Call, Field, kind};
use std::fmt::Display;

/// The most results of one export.
const MOST_RESULTS: usize = 8;

/// A list of results that can be built in a constant.
#[derive(Clone, Copy)]
pub struct Fields([Field; MOST_RESULTS], usize);

impl Fields {
    pub(crate) const fn of(fields: &[Field]) -> Self {
        let mut all = [field(0); MOST_RESULTS];
        all.split_at_mut(fields.len()).0.copy_from_slice(fields);
        Self(all, fields.len())
    }

    /// The results.
    pub const fn as_slice(&self) -> &[Field] {
        self.0.split_at(self.1).0
    }
}

/// Results that need nothing more that could fail, or else a recorded failure.
pub type Outcome<R> = Result<<R as Returns>::Ready, Failure>;

/// A type that an export can return.
///
/// | Rust | Loom |
/// |---|---|
/// | `()` | no result |
/// | a [`Number`](crate::Number) | that scalar |
/// | [`Ref<T>`], [`Ptr<T>`] | `ref<@T>`, `ptr<@T>` |
/// | `Vec<u8>`, `String`, `&[u8]`, `&str` | a new writable `buffer` |
/// | [`Term`](crate::Term), [`OwnedTerm`](crate::OwnedTerm), `Serde<T>` | `term` |
/// | `Option` of a handle or buffer type | the same, and `None` is null |
/// | a tuple of up to eight of those | several results |
/// | `Result` of any of these, with an error that is `Display` | the same, and `Err` fails the call |
/// | `Result` of any of these, with an [`Exception`](crate::Exception) | the same, and `Err` raises it |
///
/// # Safety
/// Only the SDK implements this.
#[diagnostic::on_unimplemented(
    message = "an export cannot return `{Self}`",
    label = "Loom has no such type",
    note = "an export returns numbers, `Ref<T>`, `Ptr<T>`, bytes or text, an `Option` of a handle or buffer, a tuple of those, or a `Result`; wrap a new object with `Ref::new`"
)]
pub unsafe trait Returns {
    #[doc(hidden)]
    const FIELDS: Fields;
    /// Borrows nothing, and releases what it holds if it is dropped.
    #[doc(hidden)]
    type Ready: 'static;

    #[doc(hidden)]
    fn prepare(self, scope: &Scope<'_>) -> Outcome<Self>;

    /// Gives the first result, and writes the others to `rest`.
    ///
    /// # Safety
    /// `rest` must have room for them.
    #[doc(hidden)]
    unsafe fn publish(ready: Self::Ready, rest: *mut u64) -> u64;
}

/// A type that is one result.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be one of several results",
    note = "a tuple holds numbers, handles and buffers"
)]
pub trait Single: Returns {}

/// A result type whose Loom type has a null.
#[diagnostic::on_unimplemented(
    message = "`Option<{Self}>` has no Loom type",
    note = "only handles and buffers can be null"
)]
pub trait Nullable: Single {}

/// Implements [`Returns`] for a type that is one word.
macro_rules! single_result {
    ([$($generics:tt)*] $ty:ty, $field:expr, $ready:ty, |$this:ident, $scope:pat_param| $prepare:expr, $publish:expr) => {
        // SAFETY: the word is of the field's type, and carries a reference if that is counted.
        unsafe impl<$($generics)*> $crate::Returns for $ty {
            const FIELDS: $crate::returns::Fields = $crate::returns::Fields::of(&[$field]);
            type Ready = $ready;

            #[inline]
            fn prepare(self, $scope: &$crate::trampoline::Scope<'_>) -> $crate::returns::Outcome<Self> {
                let $this = self;
                $prepare
            }

            #[inline]
            unsafe fn publish(ready: $ready, _: *mut u64) -> u64 {
                let publish: fn($ready) -> u64 = $publish;
                publish(ready)
            }
        }

        impl<$($generics)*> $crate::returns::Single for $ty {}
    };
}
pub(crate) use single_result;

macro_rules! number_result {
    ($ty:ty) => {
        $crate::returns::single_result!([] $ty, $crate::params::field(<$ty as Number>::KIND), $ty, |this, _| Ok(this), Number::to_slot);
    };
}
pub(crate) use number_result;

single_result!([T: HandleType] Ref<T>, handle_field::<T>(kind::REF), Handle, |this, _| Ok(this.into()), |handle| handle.into_raw() as u64);
single_result!([T: HandleType] Ptr<T>, handle_field::<T>(kind::PTR), Handle, |this, _| Ok(this.0.into()), |handle| handle.into_raw() as u64);
impl<T: HandleType> Nullable for Ref<T> {}
impl<T: HandleType> Nullable for Ptr<T> {}

/// A buffer that the VM made for a result.
// Invariant: this holds its one reference, and the call that made it is still running.
pub struct NewBuffer(*mut abi::Buffer, *mut Call);

impl NewBuffer {
    fn of(bytes: &[u8], scope: &Scope<'_>) -> Result<Self, Failure> {
        let (buffer, call) = scope.new_buffer(bytes.len());
        // SAFETY: the VM gave null, or a buffer of that length which nothing else names.
        unsafe { buffer.as_ref().ok_or(Failure(()))?.data.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        Ok(Self(buffer, call))
    }
}

impl Drop for NewBuffer {
    fn drop(&mut self) {
        // SAFETY: by the invariant, this is the last reference.
        unsafe { ((*(*self.0).object.descriptor).finalize)(self.1, self.0.cast()) };
    }
}

macro_rules! buffer_results {
    ($($ty:ty),*) => {$(
        single_result!([] $ty, field(kind::BUFFER), NewBuffer, |this, scope| NewBuffer::of(this.as_ref(), scope), |buffer| {
            std::mem::ManuallyDrop::new(buffer).0 as u64
        });
        impl Nullable for $ty {}
    )*};
}
buffer_results!(Vec<u8>, String, &[u8], &str);

// SAFETY: zero is the null of every type that `R` can be.
unsafe impl<R: Nullable> Returns for Option<R> {
    const FIELDS: Fields = R::FIELDS;
    type Ready = Option<R::Ready>;

    #[inline]
    fn prepare(self, scope: &Scope<'_>) -> Outcome<Self> {
        self.map(|result| result.prepare(scope)).transpose()
    }

    #[inline]
    unsafe fn publish(ready: Self::Ready, rest: *mut u64) -> u64 {
        // SAFETY: passed on from the caller.
        ready.map_or(0, |ready| unsafe { R::publish(ready, rest) })
    }
}

impl<R: Nullable> Single for Option<R> {}

// SAFETY: all is left to `R`.
unsafe impl<R: Returns, E: Display> Returns for Result<R, E> {
    const FIELDS: Fields = R::FIELDS;
    type Ready = R::Ready;

    #[inline]
    fn prepare(self, scope: &Scope<'_>) -> Outcome<Self> {
        // The alternate form includes the causes of errors that have one, such as `anyhow`'s.
        self.map_err(|error| scope.fail(format_args!("{error:#}")))?.prepare(scope)
    }

    #[inline]
    unsafe fn publish(ready: Self::Ready, rest: *mut u64) -> u64 {
        // SAFETY: passed on from the caller.
        unsafe { R::publish(ready, rest) }
    }
}

macro_rules! tuples {
    ($(($($R:ident $position:tt)*))*) => {$(
        // SAFETY: each member is one word, written at its position.
        #[allow(unused_variables, unused_unsafe)]
        unsafe impl<$($R: Single),*> Returns for ($($R,)*) {
            const FIELDS: Fields = Fields::of(&[$($R::FIELDS.0[0]),*]);
            type Ready = ($($R::Ready,)*);

            #[inline]
            fn prepare(self, scope: &Scope<'_>) -> Outcome<Self> {
                Ok(($(self.$position.prepare(scope)?,)*))
            }

            #[inline]
            unsafe fn publish(ready: Self::Ready, rest: *mut u64) -> u64 {
                // SAFETY: the caller vouches for room for all but the first.
                unsafe {
                    let words: &[u64] = &[$($R::publish(ready.$position, rest)),*];
                    words.iter().skip(1).enumerate().for_each(|(position, &word)| rest.add(position).write(word));
                    words.first().copied().unwrap_or(0)
                }
            }
        }
    )*};
}

crate::for_each_arity!(tuples);
