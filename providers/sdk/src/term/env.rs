//! Making terms.

use super::{OwnedTerm, Term};
use crate::host::terms;
use crate::{Handle, HandleType, Ref};
use loomvm_abi::term_kind::*;
use loomvm_abi::{self as abi, TermView};
use std::marker::PhantomData;

const BLANK: TermView = TermView { kind: TERM_LIST, integer: 0, real: 0.0, data: std::ptr::null(), length: 0 };

/// Makes terms that are valid for `'a`. An export gets one as a parameter marked `#[env]`.
///
/// If a term cannot be made, as for a float that is not finite or past the memory limit, `[]` stands
/// in for it and the call fails whatever it returns.
// Invariant: the environment is valid and is not collected for all of `'a`.
#[derive(Clone, Copy)]
pub struct Env<'a>(pub(super) *mut abi::Env, PhantomData<&'a ()>);

impl<'a> Env<'a> {
    /// # Safety
    /// That of the invariant.
    #[inline]
    pub(crate) unsafe fn from_raw(env: *mut abi::Env) -> Self {
        Self(env, PhantomData)
    }

    /// Whether making a term has failed.
    #[inline]
    pub fn has_failed(self) -> bool {
        // SAFETY: by the invariant.
        unsafe { (terms().has_failed)(self.0, None, std::ptr::null_mut()) }
    }

    /// # Safety
    /// `word` must be zero, or a term of this environment.
    #[inline]
    pub(super) unsafe fn adopt(self, word: abi::Term) -> Term<'a> {
        if word == 0 { self.scalar(BLANK) } else { Term { word, env: self.0, lifetime: PhantomData } }
    }

    /// The term of a view that points at nothing.
    #[inline]
    fn scalar(self, view: TermView) -> Term<'a> {
        self.build::<u8>(TermView { length: 0, ..view }, &[])
    }

    /// The term of `view` with `items` as its data, which must be what the view's kind and length say.
    #[inline]
    fn build<T>(self, view: TermView, items: &[T]) -> Term<'a> {
        // SAFETY: by the invariant, and each caller in this module passes such items.
        unsafe { self.adopt((terms().make)(self.0, &TermView { data: items.as_ptr().cast(), ..view })) }
    }

    #[inline]
    fn sequence<T>(self, kind: u32, items: &[T]) -> Term<'a> {
        self.build(TermView { kind, length: items.len(), ..BLANK }, items)
    }

    /// The word of `value` here, whatever environment its own code made it in.
    #[inline]
    fn word(self, value: impl ToTerm) -> abi::Term {
        value.to_term(self).to_term(self).word
    }

    /// The term for a Rust value.
    #[inline]
    pub fn make(self, value: impl ToTerm) -> Term<'a> {
        value.to_term(self)
    }

    /// An atom.
    pub fn atom(self, text: &str) -> Term<'a> {
        self.sequence(TERM_ATOM, text.as_bytes())
    }

    /// A binary.
    pub fn binary(self, bytes: &[u8]) -> Term<'a> {
        self.build(TermView { kind: TERM_BITS, length: bytes.len() * 8, ..BLANK }, bytes)
    }

    /// The first `size` bits of `bytes`, or all if there are fewer.
    pub fn bits(self, bytes: &[u8], size: usize) -> Term<'a> {
        self.build(TermView { kind: TERM_BITS, length: size.min(bytes.len() * 8), ..BLANK }, bytes)
    }

    /// An integer of any size, whose magnitude has the least significant word first.
    pub fn bignum(self, is_negative: bool, magnitude: &[u64]) -> Term<'a> {
        let integer = if is_negative { -1 } else { 1 };
        self.build(TermView { kind: TERM_BIGNUM, integer, length: magnitude.len(), ..BLANK }, magnitude)
    }

    /// A reference that differs from all others.
    pub fn reference(self) -> Term<'a> {
        self.scalar(TermView { kind: TERM_REFERENCE, ..BLANK })
    }

    /// A tuple.
    pub fn tuple(self, elements: impl IntoIterator<Item: ToTerm>) -> Term<'a> {
        self.sequence(TERM_TUPLE, &elements.into_iter().map(|element| self.word(element)).collect::<Vec<_>>())
    }

    /// A proper list.
    pub fn list(self, elements: impl IntoIterator<Item: ToTerm>) -> Term<'a> {
        let words = elements.into_iter().map(|element| self.word(element)).chain([self.scalar(BLANK).word]);
        self.sequence(TERM_LIST, &words.collect::<Vec<_>>())
    }

    /// `[head | tail]`.
    pub fn cons(self, head: impl ToTerm, tail: impl ToTerm) -> Term<'a> {
        self.sequence(TERM_LIST, &[self.word(head), self.word(tail)])
    }

    /// A map. The last value of a repeated key wins.
    pub fn map(self, entries: impl IntoIterator<Item = (impl ToTerm, impl ToTerm)>) -> Term<'a> {
        self.sequence(
            TERM_MAP,
            &entries.into_iter().map(|(key, value)| [self.word(key), self.word(value)]).collect::<Vec<_>>(),
        )
    }
}

/// An atom, for [`Env::make`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Atom<'a>(pub &'a str);

/// A Rust value that has a term.
///
/// | Rust | Term |
/// |---|---|
/// | integers, floats, `bool`, [`Atom`] | the same |
/// | `str`, `String` | a binary |
/// | slices, arrays, `Vec` | a list |
/// | tuples | a tuple |
/// | [`Handle`], [`Ref<T>`] | an object term, which holds a reference of its own |
/// | [`Term`], [`OwnedTerm`] | itself, copied if it is from elsewhere |
pub trait ToTerm {
    /// Its term.
    fn to_term<'a>(&self, env: Env<'a>) -> Term<'a>;
}

macro_rules! to_terms {
    ($([$($generics:tt)*] $ty:ty, |$this:ident, $env:ident| $term:expr;)*) => {$(
        impl<$($generics)*> ToTerm for $ty {
            #[inline]
            fn to_term<'a>(&self, $env: Env<'a>) -> Term<'a> {
                let $this = self;
                $term
            }
        }
    )*};
}

macro_rules! integers {
    ($($ty:ty)*) => { to_terms! { $([] $ty, |value, env| env.make(*value as i128);)* } };
}
integers!(i8 u8 i16 u16 i32 u32 i64 u64 isize usize);

to_terms! {
    [] i128, |value, env| match i64::try_from(*value) {
        Ok(integer) => env.scalar(TermView { kind: TERM_INTEGER, integer, ..BLANK }),
        Err(_) => env.bignum(*value < 0, &[value.unsigned_abs() as u64, (value.unsigned_abs() >> 64) as u64]),
    };
    [] u128, |value, env| env.bignum(false, &[*value as u64, (value >> 64) as u64]);
    [] f64, |value, env| env.scalar(TermView { kind: TERM_FLOAT, real: *value, ..BLANK });
    [] f32, |value, env| env.make(f64::from(*value));
    [] bool, |value, env| env.atom(if *value { "true" } else { "false" });
    [] Atom<'_>, |atom, env| env.atom(atom.0);
    [] str, |text, env| env.binary(text.as_bytes());
    [] String, |text, env| env.binary(text.as_bytes());
    [T: ToTerm] [T], |elements, env| env.list(elements);
    [T: ToTerm, const N: usize] [T; N], |elements, env| env.list(elements);
    [T: ToTerm] Vec<T>, |elements, env| env.list(elements);
    [T: ToTerm + ?Sized] &T, |value, env| T::to_term(value, env);
    [T: HandleType] Ref<T>, |owner, env| env.make(owner.as_handle());
    // SAFETY: the handle keeps the object alive, and the term adds a reference.
    [] Handle, |handle, env| unsafe { env.adopt((terms().make)(env.0, &TermView { kind: TERM_OBJECT, data: handle.as_ptr().cast(), ..BLANK })) };
    // SAFETY: the term is of this environment, or is copied into it.
    [] Term<'_>, |term, env| unsafe { env.adopt(if term.env == env.0 { term.word } else { (terms().copy)(env.0, term.word) }) };
    // SAFETY: it is copied into this environment.
    [] OwnedTerm, |owned, env| unsafe { env.adopt((terms().owned_term)(env.0, owned.as_raw())) };
}

macro_rules! tuples {
    ($(($($T:ident $position:tt)*))*) => {
        to_terms! { $([$($T: ToTerm),*] ($($T,)*), |_members, env| env.sequence::<abi::Term>(TERM_TUPLE, &[$(env.word(&_members.$position)),*]);)* }
    };
}
crate::for_each_arity!(tuples);
