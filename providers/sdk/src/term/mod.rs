//! Dynamic values. A [`Term`] is read where it lies, an [`Env`] makes them, and an [`OwnedTerm`] is a copy to keep.
//!
//! A term knows its environment, and is copied when it is put into another. Its lifetime is that of the
//! call or the copy that it is from. So safe code can neither keep a term too long nor mix two heaps.

#[cfg(feature = "serde")]
mod de;
mod env;
mod exports;
mod owned;
mod read;
#[cfg(feature = "serde")]
mod ser;

pub use env::{Atom, Env, ToTerm};
#[cfg(feature = "serde")]
pub use exports::Serde;
pub use exports::{Class, Exception};
pub use owned::{OwnedTerm, TermError};
pub use read::{Term, View};

use loomvm_abi::{Str, Writer};
use std::ffi::c_void;

/// The result of `service`, and the text that it writes.
fn with_text<T>(service: impl FnOnce(Writer, *mut c_void) -> T) -> (T, String) {
    unsafe extern "C" fn write(context: *mut c_void, text: Str) {
        // SAFETY: the context is the string below, and the ABI keeps the text valid meanwhile.
        unsafe { (*context.cast::<String>()).push_str(&String::from_utf8_lossy(text.bytes())) }
    }
    let mut text = String::new();
    (service(write, (&raw mut text).cast()), text)
}
