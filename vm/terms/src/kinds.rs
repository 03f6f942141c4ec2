//! The kinds that ops name.
#![allow(missing_docs)]

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Segment {
    UintBe,
    UintLe,
    SintBe,
    SintLe,
    FloatBe,
    FloatLe,
    Bits,
    Utf8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Test {
    Atom,
    Boolean,
    Integer,
    Float,
    Number,
    Tuple,
    List,
    Cons,
    Nil,
    Map,
    Bitstring,
    Binary,
    Function,
    Pid,
    Reference,
    Array,
}
