//! Terms as the parameters, results and failures of exports.

use super::{Atom, OwnedTerm, Term, ToTerm};
use crate::host::terms;
use crate::params::field;
use crate::returns::{Fields, Outcome, single_result};
use crate::trampoline::{Failure, Scope};
use crate::{Param, Returns};
use loomvm_abi::{Field, kind};
use std::marker::PhantomData;

macro_rules! term_params {
    ($([$($generics:tt)*] $ty:ty, $item:ty, |$term:ident, $scope:ident| $convert:expr;)*) => {$(
        // SAFETY: the term borrows from the held word, which ends with the call.
        unsafe impl<$($generics)*> Param for $ty {
            const FIELD: Field = field(kind::TERM);
            type Abi = i64;
            type Held = u64;
            type Item<'a> = $item;

            #[inline]
            unsafe fn hold(word: i64) -> u64 {
                word as u64
            }

            #[inline]
            unsafe fn lend<'a>(word: &'a mut u64, $scope: &Scope<'_>, _: usize) -> Result<Self::Item<'a>, Failure> {
                let $term = Term::<'a> { word: *word, env: $scope.env().0, lifetime: PhantomData };
                $convert
            }
        }
    )*};
}

term_params! {
    [] Term<'_>, Term<'a>, |term, scope| Ok(term);
    [] OwnedTerm, OwnedTerm, |term, scope| Ok(term.keep()).and_then(|kept| scope.check_env().map(|()| kept));
}

#[inline]
fn result(value: impl ToTerm, scope: &Scope<'_>) -> Result<u64, Failure> {
    Ok(scope.env().make(value).word)
}

single_result!([] Term<'_>, field(kind::TERM), u64, |this, scope| result(this, scope), |word| word);
single_result!([] OwnedTerm, field(kind::TERM), u64, |this, scope| result(this, scope), |word| word);

/// A parameter or result that is a `term` in Loom, and is converted by `serde`. An argument that does
/// not fit is `badarg`. [`Env::serialize`](crate::Env::serialize) has the forms.
#[cfg(feature = "serde")]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Serde<T>(pub T);

#[cfg(feature = "serde")]
term_params! {
    [T: serde::de::DeserializeOwned] Serde<T>, Serde<T>, |term, scope| {
        term.deserialize().map(Serde).map_err(|_| Exception::badarg().raise(scope))
    };
}

#[cfg(feature = "serde")]
single_result!([T: serde::Serialize] Serde<T>, field(kind::TERM), u64, |this, scope| {
    result(scope.env().serialize(&this.0).map_err(|error| scope.fail(error))?, scope)
}, |word| word);

/// The class of an exception.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Class {
    Error,
    Exit,
    Throw,
}

impl Class {
    /// The text of its atom.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Exit => "exit",
            Self::Throw => "throw",
        }
    }
}

/// What an export returns as `Err` to raise it, and what an error holds if nothing caught it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Exception {
    pub class: Class,
    pub reason: OwnedTerm,
}

impl Exception {
    /// One of this class. If the reason cannot be made, it is the error `badarg`.
    pub fn new(class: Class, reason: impl ToTerm) -> Self {
        OwnedTerm::new(reason).map_or_else(|_| Self::badarg(), |reason| Self { class, reason })
    }

    /// One of class `error`.
    pub fn error(reason: impl ToTerm) -> Self {
        Self::new(Class::Error, reason)
    }

    /// The error `badarg`.
    pub fn badarg() -> Self {
        Self { class: Class::Error, reason: OwnedTerm::new(Atom("badarg")).unwrap_or_default() }
    }

    #[cold]
    fn raise(&self, scope: &Scope<'_>) -> Failure {
        let env = scope.env();
        // SAFETY: both terms are of the call's environment.
        unsafe { (terms().raise)(env.0, env.atom(self.class.name()).word, env.make(&self.reason).word) };
        Failure(())
    }
}

// SAFETY: all is left to `R`.
unsafe impl<R: Returns> Returns for Result<R, Exception> {
    const FIELDS: Fields = R::FIELDS;
    type Ready = R::Ready;

    #[inline]
    fn prepare(self, scope: &Scope<'_>) -> Outcome<Self> {
        self.map_err(|exception| exception.raise(scope))?.prepare(scope)
    }

    #[inline]
    unsafe fn publish(ready: Self::Ready, rest: *mut u64) -> u64 {
        // SAFETY: passed on from the caller.
        unsafe { R::publish(ready, rest) }
    }
}
