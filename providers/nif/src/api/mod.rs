//! The `enif_*` functions, as the manual of `erl_nif` describes them.
//!
//! A parameter `_env` may be null, as it may be in OTP.

use crate::layout::Word;
use loomvm_terms::{Term, atoms};
use std::ffi::c_int;

/// Exports functions to C. Their callers keep the contract of the manual.
macro_rules! api {
    ($($(#[$attribute:meta])* fn $name:ident($($arg:ident: $ty:ty),* $(,)?) $(-> $result:ty)? $body:block)*) => {$(
        $(#[$attribute])*
        #[unsafe(no_mangle)]
        #[allow(unused_unsafe, clippy::redundant_closure_call, clippy::macro_metavars_in_unsafe)]
        unsafe extern "C" fn $name($($arg: <$ty as $crate::api::FromC>::C),*) $(-> <$result as $crate::api::ToC>::C)? {
            // SAFETY: by that contract each pointer is valid for what the manual does with it, and each term is live.
            unsafe {
                $(let $arg = <$ty as $crate::api::FromC>::from_c($arg);)*
                $crate::api::ToC::to_c((move || $(-> $result)? { $body })())
            }
        }
    )*};
}

mod binaries;
mod external;
mod io_queues;
mod maps;
mod monitors;
mod processes;
pub mod resources;
mod system;
mod terms;
mod text;
mod threads;
mod unsupported;

/// A parameter, and the type that C passes for it.
trait FromC {
    type C;
    /// # Safety
    /// The value must be valid as that parameter.
    unsafe fn from_c(value: Self::C) -> Self;
}

/// A result, and the type that C expects for it.
trait ToC {
    type C;
    fn to_c(self) -> Self::C;
}

macro_rules! same_in_c {
    ($([$($generic:ident)?] $ty:ty),*) => {$(
        impl<$($generic)?> FromC for $ty {
            type C = Self;
            #[inline(always)]
            unsafe fn from_c(value: Self) -> Self {
                value
            }
        }
        impl<$($generic)?> ToC for $ty {
            type C = Self;
            #[inline(always)]
            fn to_c(self) -> Self {
                self
            }
        }
    )*};
}

same_in_c!([] (), [] i32, [] u32, [] i64, [] u64, [] usize, [] f64, [T] *const T, [T] *mut T, [T] Callback<T>);

/// A pointer to a function, or null.
#[repr(transparent)]
struct Callback<T>(Option<T>);

impl<T> FromC for &mut T {
    type C = *mut T;
    #[inline(always)]
    unsafe fn from_c(value: *mut T) -> Self {
        // SAFETY: passed on from the caller.
        unsafe { &mut *value }
    }
}

impl FromC for Term {
    type C = Word;
    /// Libraries pass on the zero that stands for an exception. What they make of it is never seen.
    #[inline(always)]
    unsafe fn from_c(word: Word) -> Self {
        // SAFETY: passed on from the caller.
        if word == 0 { atoms::UNDEFINED } else { unsafe { Self::from_word(word) } }
    }
}

impl ToC for Term {
    type C = Word;
    #[inline(always)]
    fn to_c(self) -> Word {
        self.word()
    }
}

impl ToC for Option<Term> {
    type C = Word;
    #[inline(always)]
    fn to_c(self) -> Word {
        self.map_or(0, Term::word)
    }
}

impl ToC for bool {
    type C = c_int;
    #[inline(always)]
    fn to_c(self) -> c_int {
        self.into()
    }
}

/// Writes the value if there is one and a place for it, and gives whether there is one.
///
/// # Safety
/// `place` must be null or writable.
#[inline(always)]
unsafe fn give<T>(place: *mut T, value: Option<T>) -> bool {
    // SAFETY: passed on from the caller.
    value.map(|value| (!place.is_null()).then(|| unsafe { place.write(value) })).is_some()
}

/// # Safety
/// `first` must point at `count` items, unless that is zero.
#[inline(always)]
unsafe fn items<'a, T>(first: *const T, count: usize) -> &'a [T] {
    // SAFETY: passed on from the caller.
    if count == 0 { &[] } else { unsafe { std::slice::from_raw_parts(first, count) } }
}

/// The terms of an array. None if one is the zero that stands for an exception.
///
/// # Safety
/// As for [`items`], and the others must be live terms.
#[inline(always)]
unsafe fn terms<'a>(first: *const Word, count: usize) -> Option<&'a [Term]> {
    // SAFETY: passed on from the caller.
    unsafe { items(first, count).iter().all(|&word| word != 0).then(|| items(first.cast(), count)) }
}
