//! Erlang's external term format, in which `.lbc` files store literals.
//!
//! A term is a sequence of [`Token`]s, each parent before its children.

/// The byte before a term.
pub const VERSION: u8 = 131;
/// The most characters of an atom.
pub const MOST_ATOM_CHARS: usize = 255;
/// The most bits of an integer's magnitude.
pub const MOST_INTEGER_BITS: usize = 4_194_240;
/// The most elements of a tuple, and the most fields of a record.
pub const MOST_TUPLE_ELEMENTS: usize = (1 << 24) - 1;

/// The first byte of each token.
#[allow(missing_docs)]
pub mod tag {
    pub const RECORD: u8 = 67;
    pub const FLOAT: u8 = 70;
    pub const BITS: u8 = 77;
    pub const COMPRESSED: u8 = 80;
    pub const PID: u8 = 88;
    pub const REFERENCE: u8 = 90;
    pub const BYTE: u8 = 97;
    pub const INTEGER: u8 = 98;
    pub const FLOAT_TEXT: u8 = 99;
    pub const LATIN1_ATOM: u8 = 100;
    pub const SHORT_TUPLE: u8 = 104;
    pub const TUPLE: u8 = 105;
    pub const NIL: u8 = 106;
    pub const STRING: u8 = 107;
    pub const LIST: u8 = 108;
    pub const BINARY: u8 = 109;
    pub const SHORT_BIGNUM: u8 = 110;
    pub const BIGNUM: u8 = 111;
    pub const SHORT_LATIN1_ATOM: u8 = 115;
    pub const MAP: u8 = 116;
    pub const ATOM: u8 = 118;
    pub const SHORT_ATOM: u8 = 119;
}

mod read;
pub mod write;

pub use read::{FormatError, Name, Names, Reader, Token, check};

/// The node of every pid and reference.
const NODE: &str = "nonode@nohost";
/// How many bits of a reference each of its three words has.
const REFERENCE_BITS: [u32; 3] = [18, 32, 14];
