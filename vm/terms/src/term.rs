//! The tagged word, and reading what it points at.

use crate::bits::Bits;
use crate::map::Map;
use crate::number::Integer;
use crate::{Atom, RecordType, atoms};
use loomvm_abi::Object;
use loomvm_spec::term::*;
use std::cell::Cell;
use std::num::NonZeroU64;
use std::ptr::NonNull;

/// A dynamic value. `==` compares words; [`equal`](crate::equal) compares values.
///
/// Invariant: the word is an immediate, or points at a complete term. That term, and whatever is
/// borrowed from it, lasts until its heap is collected or cleared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Term(NonZeroU64);

/// A term by its kind.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub enum View<'a> {
    Integer(Integer<'a>),
    Float(f64),
    Atom(Atom),
    Reference(u64),
    /// The term holds a reference to it.
    Object(NonNull<Object>),
    Array(Array<'a>),
    Closure(Closure<'a>),
    Pid(u64),
    Tuple(&'a [Term]),
    Record(RecordType, &'a [Term]),
    Map(Map<'a>),
    Nil,
    Cons(Term, Term),
    Bits(Bits<'a>),
}

/// A mutable array. [`ops::array_set`](crate::ops::array_set) writes to it.
#[derive(Clone, Copy)]
pub struct Array<'a> {
    /// What tells it from every other array.
    pub identity: i64,
    pub(crate) cells: &'a [Cell<Term>],
}

impl Array<'_> {
    /// Where its elements lie.
    pub fn cells(self) -> *const [Term] {
        std::ptr::from_ref(self.cells) as *const [Term]
    }
}

/// The parts of a closure.
#[derive(Clone, Copy)]
pub struct Closure<'a> {
    /// The number of its function.
    pub function: u32,
    /// The program that has the function.
    pub program: u64,
    /// How many arguments it takes.
    pub arity: usize,
    /// What it captured.
    pub captured: &'a [Term],
}

/// Whether `header` is of this kind.
#[inline(always)]
pub(crate) const fn has_kind(header: u64, kind: Kind) -> bool {
    header & ((1 << COUNT_SHIFT) - 1) == loomvm_spec::term::header(kind, 0)
}

/// # Safety
/// `header` must have been made from a kind.
#[inline(always)]
pub(crate) unsafe fn kind_of(header: u64) -> Kind {
    // SAFETY: passed on from the caller.
    unsafe { std::mem::transmute::<u8, Kind>(((header & ((1 << COUNT_SHIFT) - 1)) >> KIND_SHIFT) as u8) }
}

/// Whether all words after `header` are terms.
#[inline(always)]
pub(crate) const fn holds_terms(header: u64) -> bool {
    header & ((1 << COUNT_SHIFT) - 1) <= loomvm_spec::term::header(Kind::MapBucket, 0)
}

/// How many words follow `header`.
#[inline(always)]
pub(crate) const fn count_of(header: u64) -> usize {
    (header >> COUNT_SHIFT) as usize
}

/// Whether the word of a term is a list cell or boxed.
#[inline(always)]
pub(crate) const fn is_pointer(word: u64) -> bool {
    word & PRIMARY_MASK != IMMEDIATE_TAG
}

impl Term {
    /// `[]`.
    pub const NIL: Self = Self::immediate(NIL);
    /// `{}`.
    pub const EMPTY_TUPLE: Self = Self::immediate(EMPTY_TUPLE);

    /// # Safety
    /// `word` must be a term, and the result is not used after its heap is collected or cleared.
    #[inline(always)]
    pub const unsafe fn from_word(word: u64) -> Self {
        // SAFETY: no term is zero.
        Self(unsafe { NonZeroU64::new_unchecked(word) })
    }

    /// Its word.
    #[inline(always)]
    pub const fn word(self) -> u64 {
        self.0.get()
    }

    #[inline(always)]
    pub(crate) const fn immediate(word: u64) -> Self {
        // SAFETY: it has the tag of what points nowhere.
        unsafe { Self::from_word(word | IMMEDIATE_TAG) }
    }

    /// `value`, if it is a small integer.
    #[inline(always)]
    pub const fn small(value: i64) -> Option<Self> {
        if let Some(word) = small(value) { Some(Self::immediate(word)) } else { None }
    }

    /// A size, position or code, which is always small.
    #[inline(always)]
    pub const fn count(count: usize) -> Self {
        Self::immediate((count as u64) << SMALL_SHIFT | SMALL_TAG)
    }

    /// `true` or `false`.
    #[inline(always)]
    pub const fn boolean(value: bool) -> Self {
        if value { atoms::TRUE } else { atoms::FALSE }
    }

    /// The pid with the low 60 bits of `number`.
    pub const fn pid(number: u64) -> Self {
        Self::immediate(number << SMALL_SHIFT | PID_TAG)
    }

    /// Whether it points nowhere, so that only its own word is equal to it.
    #[inline(always)]
    pub const fn is_immediate(self) -> bool {
        !is_pointer(self.word())
    }

    /// Its value if it is a small integer.
    #[inline(always)]
    pub const fn as_small(self) -> Option<i64> {
        small_value(self.word())
    }

    /// Its value if it is a small integer that is not negative.
    #[inline(always)]
    pub fn as_count(self) -> Option<usize> {
        self.as_small()?.try_into().ok()
    }

    /// Its value if it is an integer that fits.
    #[inline]
    pub fn as_i64(self) -> Option<i64> {
        self.as_small().or_else(|| self.as_integer()?.to_i128()?.try_into().ok())
    }

    /// Its value if it is an integer.
    #[inline]
    pub fn as_integer<'a>(self) -> Option<Integer<'a>> {
        self.as_small().map(Integer::from).or_else(|| {
            let positive = self.words(Kind::PositiveBignum).map(|words| Integer::new(false, words));
            positive.or_else(|| self.words(Kind::NegativeBignum).map(|words| Integer::new(true, words)))
        })
    }

    /// Its value if it is a float.
    #[inline(always)]
    pub fn as_float(self) -> Option<f64> {
        // SAFETY: a float has one word.
        self.is_boxed_as(Kind::Float).then(|| f64::from_bits(unsafe { *self.address().add(1) }))
    }

    /// Its value if it is `true` or `false`.
    #[inline]
    pub fn as_bool(self) -> Option<bool> {
        (self == atoms::TRUE || self == atoms::FALSE).then_some(self == atoms::TRUE)
    }

    /// The atom that it is.
    #[inline]
    pub fn as_atom(self) -> Option<Atom> {
        (self.word() & ATOM_MASK == ATOM_TAG).then_some(Atom((self.word() >> ATOM_SHIFT) as u32))
    }

    /// Its number if it is a pid.
    #[inline]
    pub fn as_pid(self) -> Option<u64> {
        (self.word() & SMALL_TAG == PID_TAG).then_some(self.word() >> SMALL_SHIFT)
    }

    /// Its head and tail if it is a list cell.
    #[inline(always)]
    pub fn as_cons(self) -> Option<(Self, Self)> {
        self.cell().map(|&cell| cell.into())
    }

    /// Its head and tail where they lie, if it is a list cell.
    #[inline(always)]
    pub fn cell<'a>(self) -> Option<&'a [Self; 2]> {
        // SAFETY: by the invariant.
        (self.word() & PRIMARY_MASK == LIST_TAG).then(|| unsafe { &*((self.word() - LIST_TAG) as *const _) })
    }

    /// The terms of a list cell, or those after the header of a term that is equal to another if they are.
    #[inline(always)]
    pub(crate) fn structure<'a>(self) -> Option<&'a [Self]> {
        self.cell().map(|cell| &cell[..]).or_else(|| {
            let header = self.header().filter(|&header| holds_terms(header) && !has_kind(header, Kind::Array))?;
            // SAFETY: such a term has so many terms, which do not change.
            Some(unsafe { std::slice::from_raw_parts(self.address().add(1).cast(), count_of(header)) })
        })
    }

    /// Its elements if it is a tuple.
    #[inline(always)]
    pub fn as_tuple<'a>(self) -> Option<&'a [Self]> {
        self.fields(Kind::Tuple).or_else(|| (self == Self::EMPTY_TUPLE).then_some(&[]))
    }

    /// Its type and fields if it is a record.
    #[inline]
    pub fn as_record<'a>(self) -> Option<(RecordType, &'a [Self])> {
        self.fields(Kind::Record)?.split_first().map(|(ty, fields)| (RecordType::from_word(ty.word()), fields))
    }

    /// Its parts if it is a closure.
    #[inline]
    pub fn as_closure<'a>(self) -> Option<Closure<'a>> {
        let [function, shape, captured @ ..] = self.fields(Kind::Closure)? else { return None };
        let (function, shape) = ((function.word() >> SMALL_SHIFT) as u32, shape.word() >> SMALL_SHIFT);
        Some(Closure { function, program: shape >> 8, arity: shape as u8 as usize, captured })
    }

    /// The array that it is.
    #[inline]
    pub fn as_array<'a>(self) -> Option<Array<'a>> {
        // SAFETY: all its words are terms, and only the process that owns it reads or writes them.
        let (identity, cells) = unsafe { self.payload::<Cell<Self>>(Kind::Array) }?.split_first()?;
        Some(Array { identity: identity.get().word() as i64 >> SMALL_SHIFT, cells })
    }

    /// The provider's object that it holds a reference to.
    #[inline]
    pub fn as_object(self) -> Option<NonNull<Object>> {
        NonNull::new(self.words(Kind::Object)?[0] as *mut Object)
    }

    /// Takes it apart.
    #[inline(always)]
    pub fn view<'a>(self) -> View<'a> {
        let view = match self.kind() {
            None => (self.as_small().map(|value| View::Integer(value.into())))
                .or_else(|| self.as_cons().map(|(head, tail)| View::Cons(head, tail)))
                .or_else(|| self.as_atom().map(View::Atom))
                .or_else(|| self.as_pid().map(View::Pid))
                .or_else(|| Some(if self == Self::NIL { View::Nil } else { View::Tuple(&[]) })),
            Some(Kind::Tuple) => self.as_tuple().map(View::Tuple),
            Some(Kind::Record) => self.as_record().map(|(ty, fields)| View::Record(ty, fields)),
            Some(Kind::Closure) => self.as_closure().map(View::Closure),
            Some(Kind::Array) => self.as_array().map(View::Array),
            Some(Kind::SmallMap | Kind::LargeMap | Kind::MapNode | Kind::MapBucket) => self.as_map().map(View::Map),
            Some(Kind::Float) => self.as_float().map(View::Float),
            Some(Kind::PositiveBignum | Kind::NegativeBignum) => self.as_integer().map(View::Integer),
            Some(Kind::Reference) => self.words(Kind::Reference).map(|words| View::Reference(words[0])),
            Some(Kind::Object) => self.as_object().map(View::Object),
            Some(Kind::HeapBinary | Kind::SharedBinary | Kind::SubBinary | Kind::ShiftedSubBinary) => {
                self.as_bits().map(View::Bits)
            }
        };
        view.expect("no program sees the parts of a map")
    }

    /// Its kind if it is boxed.
    #[inline(always)]
    pub fn kind(self) -> Option<Kind> {
        // SAFETY: by the invariant.
        Some(unsafe { kind_of(self.header()?) })
    }

    /// Where a boxed term has its header.
    #[inline(always)]
    pub(crate) fn address(self) -> *mut u64 {
        self.word().wrapping_sub(BOXED_TAG) as *mut u64
    }

    #[inline(always)]
    pub(crate) fn header(self) -> Option<u64> {
        // SAFETY: by the invariant.
        (self.word() & PRIMARY_MASK == BOXED_TAG).then(|| unsafe { *self.address() })
    }

    #[inline(always)]
    pub(crate) fn is_boxed_as(self, kind: Kind) -> bool {
        self.header().is_some_and(|header| has_kind(header, kind))
    }

    /// The terms after its header, if it is of this kind.
    #[inline(always)]
    pub(crate) fn fields<'a>(self, kind: Kind) -> Option<&'a [Self]> {
        assert!(holds_terms(header(kind, 0)) && kind != Kind::Array);
        // SAFETY: such kinds hold terms that do not change.
        unsafe { self.payload(kind) }
    }

    /// The words after its header, if it is of this kind.
    #[inline(always)]
    fn words<'a>(self, kind: Kind) -> Option<&'a [u64]> {
        // SAFETY: it is asked only of kinds that do not change.
        unsafe { self.payload(kind) }
    }

    /// # Safety
    /// Each word after the header of that kind must be a `T`.
    #[inline(always)]
    unsafe fn payload<'a, T>(self, kind: Kind) -> Option<&'a [T]> {
        let header = self.header().filter(|&header| has_kind(header, kind))?;
        // SAFETY: by the invariant, the header counts the words.
        Some(unsafe { std::slice::from_raw_parts(self.address().add(1).cast(), count_of(header)) })
    }
}

/// Asks for the memory at an address, which need not be valid, ahead of its use.
#[inline(always)]
pub(crate) fn prefetch(_address: u64) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch reads nothing, and every x86-64 has it.
    unsafe {
        std::arch::x86_64::_mm_prefetch(_address as *const i8, std::arch::x86_64::_MM_HINT_T0);
    }
}
