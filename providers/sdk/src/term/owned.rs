//! Terms that outlive a call.

use super::{Env, Term, ToTerm, with_text};
use crate::host::terms;
use loomvm_abi::{self as abi, Str};
use std::fmt;
use std::marker::PhantomData;
use std::ptr::null_mut;
use std::str::FromStr;
use std::sync::Arc;

/// A copy of a term that belongs to no process. Cloning shares it.
///
/// It parses from and prints as Erlang's syntax. It keeps the objects in it alive. If it reaches a
/// mutable array, it has the elements that the array had, and no process will take it.
#[derive(Clone)]
pub struct OwnedTerm(Arc<Copied>);

// Invariant: it owns this copy.
struct Copied(*mut abi::Owned);

// SAFETY: the ABI lets any thread read or free a copy.
unsafe impl Send for Copied {}
// SAFETY: as for `Send`.
unsafe impl Sync for Copied {}

impl Drop for Copied {
    fn drop(&mut self) {
        // SAFETY: by the invariant.
        unsafe { (terms().free_owned)(self.0) }
    }
}

/// Why a term could not be made, or does not fit a Rust type.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TermError(pub(super) String);

impl fmt::Display for TermError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for TermError {}

impl OwnedTerm {
    /// The term for a Rust value.
    pub fn new(value: impl ToTerm) -> Result<Self, TermError> {
        Self::build(|env| env.make(value))
    }

    /// The term that `build` makes in an environment of its own.
    pub fn build(build: impl for<'a> FnOnce(Env<'a>) -> Term<'a>) -> Result<Self, TermError> {
        Self::try_build(|env| Ok(build(env)))
    }

    pub(super) fn try_build(
        build: impl for<'a> FnOnce(Env<'a>) -> Result<Term<'a>, TermError>,
    ) -> Result<Self, TermError> {
        struct Scratch(*mut abi::Env);
        impl Drop for Scratch {
            fn drop(&mut self) {
                // SAFETY: no term of it outlives `build`.
                unsafe { (terms().free_env)(self.0) }
            }
        }
        // SAFETY: the environment lasts until this returns.
        unsafe {
            let scratch = Scratch((terms().new_env)());
            let kept = build(Env::from_raw(scratch.0))?.keep();
            let (has_failed, cause) = with_text(|write, text| (terms().has_failed)(scratch.0, Some(write), text));
            if has_failed { Err(TermError(format!("cannot make the term: {cause}"))) } else { Ok(kept) }
        }
    }

    /// It, to read.
    pub fn term(&self) -> Term<'_> {
        // SAFETY: the term lasts as long as the copy.
        let word = unsafe { (terms().owned_term)(null_mut(), self.as_raw()) };
        Term { word, env: null_mut(), lifetime: PhantomData }
    }

    /// # Safety
    /// `owned` must be null, or a copy that the caller gives up.
    #[doc(hidden)]
    pub unsafe fn from_raw(owned: *mut abi::Owned) -> Option<Self> {
        (!owned.is_null()).then(|| Self(Arc::new(Copied(owned))))
    }

    #[doc(hidden)]
    pub fn as_raw(&self) -> *const abi::Owned {
        self.0.0
    }
}

/// `undefined`.
impl Default for OwnedTerm {
    fn default() -> Self {
        Self::new(super::Atom("undefined")).expect("this atom always exists")
    }
}

impl From<Term<'_>> for OwnedTerm {
    fn from(term: Term<'_>) -> Self {
        term.keep()
    }
}

impl FromStr for OwnedTerm {
    type Err = TermError;

    fn from_str(text: &str) -> Result<Self, TermError> {
        // SAFETY: the environment is valid, and the term is made in it.
        Self::try_build(|env| unsafe {
            let (word, cause) = with_text(|write, cause| (terms().parse)(env.0, Str::new(text), write, cause));
            if cause.is_empty() { Ok(env.adopt(word)) } else { Err(TermError(cause)) }
        })
    }
}

impl PartialEq for OwnedTerm {
    fn eq(&self, other: &Self) -> bool {
        self.term() == other.term()
    }
}

impl Eq for OwnedTerm {}

impl fmt::Display for OwnedTerm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.term(), f)
    }
}

impl fmt::Debug for OwnedTerm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
