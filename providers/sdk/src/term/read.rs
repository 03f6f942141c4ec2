//! Reading terms.

use super::{OwnedTerm, with_text};
use crate::host::terms;
use crate::{Handle, HandleType, Ref};
use loomvm_abi::term_kind::*;
use loomvm_abi::{self as abi, TermView};
use std::borrow::Cow;
use std::cmp::Ordering;
use std::fmt;
use std::marker::PhantomData;
use std::mem::{ManuallyDrop, MaybeUninit};

/// A dynamic value that is valid for `'a`. It prints in Erlang's syntax, and `==` is Erlang's `=:=`.
// Invariant: `word` is a term of `env` for all of `'a`. If that is null, the term is of an owned copy.
#[derive(Clone, Copy)]
pub struct Term<'a> {
    pub(crate) word: abi::Term,
    pub(super) env: *mut abi::Env,
    pub(super) lifetime: PhantomData<&'a ()>,
}

/// The outermost layer of a term.
#[derive(Debug)]
#[non_exhaustive]
pub enum View<'a> {
    /// An integer that fits.
    Integer(i64),
    /// A larger one: whether it is negative, and its magnitude with the least significant word first.
    Bignum(bool, &'a [u64]),
    /// A finite float.
    Float(f64),
    /// An atom's text. `true` and `false` are atoms too.
    Atom(&'a str),
    /// `[]`.
    Nil,
    /// `[Head | Tail]`.
    Cons(Term<'a>, Term<'a>),
    /// The elements of a tuple.
    Tuple(Vec<Term<'a>>),
    /// A record's name, and its fields by name.
    Record(&'a str, Vec<(&'a str, Term<'a>)>),
    /// A map of this many keys; see [`Term::get`] and [`Term::entries`].
    Map(usize),
    /// Whole bytes.
    Binary(Cow<'a, [u8]>),
    /// This many bits, which are not whole bytes. The last byte is padded with zeros.
    Bits(Vec<u8>, usize),
    /// A provider's object.
    Object(Handle),
    /// The elements that a mutable array has now.
    Array(Vec<Term<'a>>),
    /// A closure of this many arguments.
    Function(usize),
    /// A reference.
    Reference,
    /// A process.
    Pid,
}

/// # Safety
/// The view must have `length` of `T` at its data, for `'a`.
unsafe fn items<'a, T>(view: &TermView, length: usize) -> &'a [T] {
    // SAFETY: passed on from the caller.
    if length == 0 { &[] } else { unsafe { std::slice::from_raw_parts(view.data.cast(), length) } }
}

impl<'a> Term<'a> {
    #[inline]
    fn inspect(self) -> TermView {
        let mut view = MaybeUninit::uninit();
        // SAFETY: by the invariant; the VM fills the view.
        unsafe {
            (terms().inspect)(self.word, view.as_mut_ptr());
            view.assume_init()
        }
    }

    #[inline]
    fn of_kind(self, kind: u32) -> Option<TermView> {
        Some(self.inspect()).filter(|view| view.kind == kind)
    }

    /// The terms of a view of this term, whose kind has terms.
    #[inline]
    fn children(self, view: &TermView) -> impl ExactSizeIterator<Item = Self> + use<'a> {
        // SAFETY: the ABI says so of those kinds.
        unsafe { items(view, view.length) }.iter().map(move |&word| Self { word, ..self })
    }

    fn bits(self, view: &TermView) -> Cow<'a, [u8]> {
        if !view.data.is_null() {
            // SAFETY: the ABI says so of bits.
            return unsafe { items(view, view.length / 8) }.into();
        }
        let mut bytes = vec![0; view.length.div_ceil(8)];
        // SAFETY: there is room for all the bits.
        unsafe { (terms().read_bits)(self.word, bytes.as_mut_ptr()) };
        bytes.into()
    }

    /// Takes it apart.
    pub fn view(self) -> View<'a> {
        let view = self.inspect();
        // SAFETY: each arm reads what the ABI says of its kind. Names are UTF-8.
        unsafe {
            let name = |index| str::from_utf8_unchecked((terms().record_name)(self.word, index).bytes());
            match view.kind {
                TERM_INTEGER => View::Integer(view.integer),
                TERM_BIGNUM => View::Bignum(view.integer < 0, items(&view, view.length)),
                TERM_FLOAT => View::Float(view.real),
                TERM_ATOM => View::Atom(str::from_utf8_unchecked(items(&view, view.length))),
                TERM_LIST => self.as_cons().map_or(View::Nil, |(head, tail)| View::Cons(head, tail)),
                TERM_TUPLE => View::Tuple(self.children(&view).collect()),
                TERM_RECORD => View::Record(name(0), (1..=view.length).map(name).zip(self.children(&view)).collect()),
                TERM_MAP => View::Map(view.length),
                TERM_BITS if view.length.is_multiple_of(8) => View::Binary(self.bits(&view)),
                TERM_BITS => View::Bits(self.bits(&view).into_owned(), view.length),
                TERM_OBJECT => self.as_handle().map_or(View::Reference, View::Object),
                TERM_ARRAY => View::Array(self.children(&view).collect()),
                TERM_FUNCTION => View::Function(view.length),
                TERM_PID => View::Pid,
                _ => View::Reference,
            }
        }
    }

    /// Its value if it is an integer that fits.
    #[inline]
    pub fn as_i64(self) -> Option<i64> {
        self.of_kind(TERM_INTEGER).map(|view| view.integer)
    }

    /// Its value if it is a float.
    #[inline]
    pub fn as_f64(self) -> Option<f64> {
        self.of_kind(TERM_FLOAT).map(|view| view.real)
    }

    /// Its text if it is an atom.
    pub fn as_atom(self) -> Option<&'a str> {
        // SAFETY: the ABI says so of atoms.
        self.of_kind(TERM_ATOM).map(|view| unsafe { str::from_utf8_unchecked(items(&view, view.length)) })
    }

    /// Its value if it is `true` or `false`.
    pub fn as_bool(self) -> Option<bool> {
        self.as_atom()?.parse().ok()
    }

    /// Its bytes if it is a binary.
    pub fn as_bytes(self) -> Option<Cow<'a, [u8]>> {
        self.of_kind(TERM_BITS).filter(|view| view.length.is_multiple_of(8)).map(|view| self.bits(&view))
    }

    /// Its text if it is a binary of UTF-8.
    pub fn as_str(self) -> Option<Cow<'a, str>> {
        match self.as_bytes()? {
            Cow::Borrowed(bytes) => str::from_utf8(bytes).ok().map(Cow::from),
            Cow::Owned(bytes) => String::from_utf8(bytes).ok().map(Cow::from),
        }
    }

    /// Its elements if it is a tuple of `N`.
    #[inline]
    pub fn as_tuple<const N: usize>(self) -> Option<[Self; N]> {
        let mut elements = self.children(&self.of_kind(TERM_TUPLE).filter(|view| view.length == N)?);
        Some(std::array::from_fn(|_| elements.next().unwrap_or(self)))
    }

    /// Its head and tail if it is a list cell.
    #[inline]
    pub fn as_cons(self) -> Option<(Self, Self)> {
        let mut parts = self.children(&self.of_kind(TERM_LIST)?);
        parts.next().zip(parts.next())
    }

    /// Its elements if it is a proper list.
    pub fn as_list(mut self) -> Option<Vec<Self>> {
        let mut elements = Vec::new();
        while let Some((head, tail)) = self.as_cons() {
            elements.push(head);
            self = tail;
        }
        self.of_kind(TERM_LIST).map(|_| elements)
    }

    /// The value of `key`, if it is a map that has that.
    pub fn get(self, key: Term<'_>) -> Option<Self> {
        // SAFETY: by the invariant of both; the key is only read.
        let word = self.of_kind(TERM_MAP).map(|_| unsafe { (terms().map_find)(self.env, self.word, key.word) })?;
        (word != 0).then_some(Self { word, ..self })
    }

    /// Its keys and values in key order, if it is a map.
    pub fn entries(self) -> Option<Vec<(Self, Self)>> {
        let mut words = vec![[0; 2]; self.of_kind(TERM_MAP)?.length];
        // SAFETY: by the invariant, and there is room for each entry.
        let is_written = unsafe { (terms().map_entries)(self.env, self.word, words.as_mut_ptr().cast()) };
        is_written.then(|| words.into_iter().map(|pair| pair.map(|word| Self { word, ..self }).into()).collect())
    }

    /// A new owner of its object, if it is one.
    pub fn as_handle(self) -> Option<Handle> {
        // SAFETY: the term's own reference is only borrowed.
        let held = unsafe { Handle::from_raw(self.of_kind(TERM_OBJECT)?.data.cast_mut().cast()) };
        held.map(|held| Handle::clone(&ManuallyDrop::new(held)))
    }

    /// A new owner of its object, if it is a `T`.
    pub fn as_object<T: HandleType>(self) -> Option<Ref<T>> {
        Ref::checked(self.as_handle()?).ok()
    }

    /// Compares in Erlang's term order, in which `1` and `1.0` are equal.
    pub fn compare(self, other: Term<'_>) -> Ordering {
        self.order(other, false)
    }

    fn order(self, other: Term<'_>, is_exact: bool) -> Ordering {
        // SAFETY: by the invariant of both, which are only read.
        unsafe { (terms().compare)(self.env, self.word, other.word, is_exact) }.cmp(&0)
    }

    /// A copy to keep. If a limit stops the copying, the call fails whatever it returns.
    pub fn keep(self) -> OwnedTerm {
        // SAFETY: by the invariant.
        unsafe { OwnedTerm::from_raw((terms().own)(self.env, self.word)) }.unwrap_or_default()
    }
}

impl PartialEq for Term<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.order(*other, true).is_eq()
    }
}

impl Eq for Term<'_> {}

impl fmt::Display for Term<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // SAFETY: by the invariant.
        f.pad(&with_text(|write, text| unsafe { (terms().print)(self.env, self.word, write, text) }).1)
    }
}

impl fmt::Debug for Term<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
