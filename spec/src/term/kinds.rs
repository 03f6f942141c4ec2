//! Sets of the kinds of terms, as tests and inference tell them apart.

bitflags::bitflags! {
    /// What a term may be. Every term is of exactly one.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Kinds: u32 {
        /// A small integer.
        const SMALL = 1;
        /// An integer above all those.
        const POSITIVE_BIGNUM = 1 << 1;
        /// An integer below them.
        const NEGATIVE_BIGNUM = 1 << 18;
        /// A float.
        const FLOAT = 1 << 2;
        /// `true` or `false`.
        const BOOLEAN = 1 << 3;
        /// Any other atom.
        const NAME = 1 << 4;
        /// `[]`.
        const NIL = 1 << 5;
        /// A list cell.
        const CONS = 1 << 6;
        /// `{}`.
        const EMPTY_TUPLE = 1 << 7;
        /// Any other tuple.
        const BOXED_TUPLE = 1 << 8;
        /// A record.
        const RECORD = 1 << 9;
        /// A small map.
        const SMALL_MAP = 1 << 10;
        /// A large map.
        const LARGE_MAP = 1 << 11;
        /// A bitstring of whole bytes.
        const BINARY = 1 << 12;
        /// Any other bitstring.
        const PARTIAL = 1 << 13;
        /// A closure.
        const CLOSURE = 1 << 14;
        /// A pid.
        const PID = 1 << 15;
        /// A reference, or a provider's object.
        const REFERENCE = 1 << 16;
        /// A mutable array.
        const ARRAY = 1 << 17;
    }
}

#[allow(missing_docs)]
impl Kinds {
    pub const BIGNUM: Self = Self::POSITIVE_BIGNUM.union(Self::NEGATIVE_BIGNUM);
    pub const INTEGER: Self = Self::SMALL.union(Self::BIGNUM);
    pub const NUMBER: Self = Self::INTEGER.union(Self::FLOAT);
    pub const ATOM: Self = Self::BOOLEAN.union(Self::NAME);
    pub const LIST: Self = Self::NIL.union(Self::CONS);
    pub const TUPLE: Self = Self::EMPTY_TUPLE.union(Self::BOXED_TUPLE);
    pub const MAP: Self = Self::SMALL_MAP.union(Self::LARGE_MAP);
    pub const BITSTRING: Self = Self::BINARY.union(Self::PARTIAL);
    /// Those whose word is all that there is to them.
    pub const IMMEDIATE: Self =
        Self::SMALL.union(Self::ATOM).union(Self::NIL).union(Self::EMPTY_TUPLE).union(Self::PID);
    /// Those that have a header.
    pub const BOXED: Self = Self::all().difference(Self::IMMEDIATE).difference(Self::CONS);

    /// The kind of the term `word`. For a boxed one, `read` gives the words from its header on.
    #[inline(always)]
    pub fn of(word: u64, read: impl Fn(usize) -> u64) -> Self {
        use super::*;
        match word & PRIMARY_MASK {
            LIST_TAG => Self::CONS,
            BOXED_TAG => match Self::of_header(read(0)) {
                Self::BITSTRING if read(BIT_SIZE_WORD).is_multiple_of(8) => Self::BINARY,
                Self::BITSTRING => Self::PARTIAL,
                kind => kind,
            },
            _ if word & SMALL_TAG == SMALL_TAG => Self::SMALL,
            _ if word & SMALL_TAG == PID_TAG => Self::PID,
            _ if word == NIL => Self::NIL,
            _ if word == EMPTY_TUPLE => Self::EMPTY_TUPLE,
            _ if word <= TRUE && word & ATOM_MASK == ATOM_TAG => Self::BOOLEAN,
            _ => Self::NAME,
        }
    }

    /// What a term with this header may be.
    #[inline(always)]
    pub fn of_header(header: u64) -> Self {
        use super::{KIND_MASK, KIND_SHIFT, Kind};
        const BY_KIND: [Kinds; 32] = {
            let mut kinds = [Kinds::empty(); 32];
            kinds[Kind::Tuple as usize] = Kinds::BOXED_TUPLE;
            kinds[Kind::Record as usize] = Kinds::RECORD;
            kinds[Kind::Closure as usize] = Kinds::CLOSURE;
            kinds[Kind::Array as usize] = Kinds::ARRAY;
            kinds[Kind::SmallMap as usize] = Kinds::SMALL_MAP;
            kinds[Kind::LargeMap as usize] = Kinds::LARGE_MAP;
            kinds[Kind::Float as usize] = Kinds::FLOAT;
            kinds[Kind::PositiveBignum as usize] = Kinds::POSITIVE_BIGNUM;
            kinds[Kind::NegativeBignum as usize] = Kinds::NEGATIVE_BIGNUM;
            kinds[Kind::Reference as usize] = Kinds::REFERENCE;
            kinds[Kind::Object as usize] = Kinds::REFERENCE;
            kinds[Kind::HeapBinary as usize] = Kinds::BITSTRING;
            kinds[Kind::SharedBinary as usize] = Kinds::BITSTRING;
            kinds[Kind::SubBinary as usize] = Kinds::BITSTRING;
            kinds[Kind::ShiftedSubBinary as usize] = Kinds::BITSTRING;
            kinds
        };
        BY_KIND[((header & KIND_MASK) >> KIND_SHIFT) as usize]
    }
}
