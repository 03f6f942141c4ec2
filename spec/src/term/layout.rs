//! The tagged word and the boxed kinds, as the runtime and compiled code both read them.
//!
//! ```text
//! …1111  small integer     …001011  atom          …01  list cell: head, tail
//! …0011  pid               …011011  record type   …10  boxed: header, then its words
//! 0x2b   {}                0x3b     []            …00  a header, never a term
//! ```

use crate::ids::FuncId;

/// The bits that tell a pointer from an immediate.
pub const PRIMARY_MASK: u64 = 0x3;
/// The primary tag of a list cell.
pub const LIST_TAG: u64 = 0x1;
/// The primary tag of a boxed term.
pub const BOXED_TAG: u64 = 0x2;
/// The primary tag of everything that points nowhere.
pub const IMMEDIATE_TAG: u64 = 0x3;

/// The width of the tag of a small integer or a pid.
pub const SMALL_SHIFT: u32 = 4;
/// The tag of a small integer, which is also its mask.
pub const SMALL_TAG: u64 = 0xf;
/// The tag of a pid, under [`SMALL_TAG`] as the mask.
pub const PID_TAG: u64 = 0x3;
/// The least small integer. Every integer in range is small, never a bignum.
pub const SMALL_MIN: i64 = i64::MIN >> SMALL_SHIFT;
/// The greatest small integer.
pub const SMALL_MAX: i64 = i64::MAX >> SMALL_SHIFT;

/// The width of the tag of an atom or a record type.
pub const ATOM_SHIFT: u32 = 6;
/// The mask of that tag.
pub const ATOM_MASK: u64 = 0x3f;
/// The tag of an atom. Above it is an index into one table for the OS process.
pub const ATOM_TAG: u64 = 0x0b;
/// The tag of the word that says which declaration a record is of. No program sees one as a term.
pub const RECORD_TYPE_TAG: u64 = 0x1b;

/// No term has this word.
pub const NONE: u64 = 0;
/// What a built-in gives when it has not finished. It is no term, and points nowhere.
pub const SUSPENDED: u64 = !ATOM_MASK | RECORD_TYPE_TAG;
/// `{}`.
pub const EMPTY_TUPLE: u64 = 0x2b;
/// `[]`.
pub const NIL: u64 = 0x3b;
/// `false`.
pub const FALSE: u64 = atom(0);
/// `true`.
pub const TRUE: u64 = atom(1);
/// `undefined`.
pub const UNDEFINED: u64 = atom(2);
/// `ok`.
pub const OK: u64 = atom(3);
/// `error`.
pub const ERROR: u64 = atom(4);

/// The most keys of a small map.
pub const SMALL_MAP_KEYS: usize = 32;
/// The most bytes of a heap binary.
pub const HEAP_BINARY_BYTES: usize = 64;

/// The word of the atom with this index.
pub const fn atom(index: u32) -> u64 {
    (index as u64) << ATOM_SHIFT | ATOM_TAG
}

/// The word of `value`, if it is a small integer.
#[inline]
pub const fn small(value: i64) -> Option<u64> {
    if SMALL_MIN <= value && value <= SMALL_MAX { Some((value as u64) << SMALL_SHIFT | SMALL_TAG) } else { None }
}

/// The value of `word`, if it is a small integer.
#[inline]
pub const fn small_value(word: u64) -> Option<i64> {
    if word & SMALL_TAG == SMALL_TAG { Some(word as i64 >> SMALL_SHIFT) } else { None }
}

/// Where a header has its kind.
pub const KIND_SHIFT: u32 = 2;
/// The bits of a header that are its kind.
pub const KIND_MASK: u64 = 0x1f << KIND_SHIFT;
/// Where a header has the count of the words that follow it.
pub const COUNT_SHIFT: u32 = 7;

/// What a boxed term is, with the words after its header. Kinds that one test must find are neighbours.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum Kind {
    /// One element or more.
    Tuple = 0,
    /// Its record type, then its fields.
    Record = 1,
    /// Its function's number as a small integer, its [`closure_shape`], then the captured terms.
    Closure = 2,
    /// Its identity as a small integer, then its elements.
    Array = 3,
    /// The tuple of its keys, in map key order, then a value for each. Maps share such tuples.
    SmallMap = 4,
    /// Its size as a small integer, then the runtime's own terms.
    LargeMap = 5,
    /// A part of a large map.
    MapNode = 6,
    /// A part of a large map for keys of one hash.
    MapBucket = 7,
    /// The bits of a finite `f64`.
    Float = 8,
    /// Its magnitude, the least significant word first.
    PositiveBignum = 10,
    /// As [`Kind::PositiveBignum`].
    NegativeBignum = 11,
    /// The runtime's own words.
    Reference = 12,
    /// The address of a provider's object, of which it holds a reference, then the runtime's own words.
    Object = 13,
    /// [`BIT_SIZE_WORD`], [`DATA_WORD`], then the bytes that the latter points at.
    HeapBinary = 16,
    /// [`BIT_SIZE_WORD`], [`DATA_WORD`], then the runtime's own words. It counts bytes off the heap.
    SharedBinary = 17,
    /// [`BIT_SIZE_WORD`], [`DATA_WORD`], then the shared binary that it is a part of.
    SubBinary = 18,
    /// As [`Kind::SubBinary`], then how many bits of the first byte come before it: 1 to 7.
    ShiftedSubBinary = 19,
}

/// Counted from the header: the size of any bitstring, as a plain count of bits.
pub const BIT_SIZE_WORD: usize = 1;
/// Counted from the header: the address of the byte that has a bitstring's first bit. Only a
/// collection changes it. Bits after the last one are arbitrary, and the seven bytes before the first can be read.
pub const DATA_WORD: usize = 2;
/// Counted from the header: the shared binary that a sub-binary is a part of.
pub const PARENT_WORD: usize = 3;
/// Counted from the header: how many bits a shared binary may grow to, or zero. One that may grow is seen only
/// through its parts. The bits after its size are zeros, and eight bytes after its capacity can be written.
pub const CAPACITY_WORD: usize = 4;

/// The header of a term with `words` more words.
#[inline]
pub const fn header(kind: Kind, words: usize) -> u64 {
    (words as u64) << COUNT_SHIFT | (kind as u64) << KIND_SHIFT
}

/// How many words follow `header`.
#[inline]
pub const fn word_count(header: u64) -> usize {
    (header >> COUNT_SHIFT) as usize
}

/// The word by which a closure names its function.
pub fn function_word(function: FuncId) -> u64 {
    u64::from(function.as_u32()) << SMALL_SHIFT | SMALL_TAG
}

/// The inverse of [`function_word`].
#[inline]
pub fn function_of(word: u64) -> FuncId {
    FuncId::from_u32((word >> SMALL_SHIFT) as u32)
}

/// The most arguments of a closure.
pub const MOST_CLOSURE_ARGS: usize = 255;

/// The small integer that one compare checks before a closure is called. `program` is unique in the
/// OS process, so a closure that has strayed into another program is never run.
#[inline]
pub const fn closure_shape(program: u64, arity: usize) -> u64 {
    (program << 8 | arity as u64) << SMALL_SHIFT | SMALL_TAG
}

/// The part of a process's heap that is being filled. Code allocates by moving `top` up to `end`.
///
/// Allocating never collects: when the room runs out the runtime provides more, and collects at the
/// next safepoint. All from `start` to `top` is young, so a store there needs no barrier.
#[repr(C)]
#[derive(Debug)]
pub struct Bump {
    /// The first free word.
    pub top: *mut u64,
    /// The end of the room.
    pub end: *mut u64,
    /// The start of the room.
    pub start: *mut u64,
}
