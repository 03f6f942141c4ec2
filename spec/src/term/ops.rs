//! The rows of the ops on terms that take no type, symbol or list. Numbers are those of `.lbc` files;
//! rows from 128 on exist only in memory.

use super::Kinds;
use crate::op::{Effect, Pattern};
use crate::{Ty, ids::RecordId};

/// Defines an enum whose variants have a number in files and a name.
macro_rules! numbered {
    ($(#[$doc:meta])* $name:ident { $($(#[doc = $row_doc:literal])* $code:literal $variant:ident $text:literal;)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[repr(u8)]
        #[allow(missing_docs)] // The name says it where no line does.
        pub enum $name { $($(#[doc = $row_doc])* $variant = $code,)* }

        impl $name {
            /// Every row.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The spelling in source, or else in a listing.
            pub const fn name(self) -> &'static str {
                match self { $(Self::$variant => $text,)* }
            }

            /// The row with this spelling.
            pub fn from_name(name: &str) -> Option<Self> {
                Self::ALL.iter().copied().find(|row| row.name() == name)
            }

            /// The row with this number.
            pub const fn from_code(code: u8) -> Option<Self> {
                match code { $($code => Some(Self::$variant),)* _ => None }
            }
        }
    };
}

macro_rules! term_ops {
    ($($(#[doc = $doc:literal])* $code:literal $variant:ident $name:literal $operands:tt -> $results:tt, $effect:ident;)*) => {
        numbered! {
            /// An op on terms. One that is given the wrong kind raises Erlang's error for that.
            TermOp { $($(#[doc = $doc])* $code $variant $name;)* }
        }

        impl TermOp {
            /// The operand and result types.
            pub const fn types(self) -> (&'static [Pattern], &'static [Pattern]) {
                match self { $(Self::$variant => (&$operands, &$results),)* }
            }

            /// The effect.
            pub const fn effect(self) -> Effect {
                match self { $(Self::$variant => Effect::$effect,)* }
            }
        }
    };
}

const T: Pattern = Pattern::Is(Ty::Term);
const I1: Pattern = Pattern::Is(Ty::I1);
const I64: Pattern = Pattern::Is(Ty::I64);
const F64: Pattern = Pattern::Is(Ty::F64);
const BUFFER: Pattern = Pattern::Is(Ty::Buffer);

term_ops! {
    1 Add "add" [T, T] -> [T], Traps;
    2 Sub "sub" [T, T] -> [T], Traps;
    3 Mul "mul" [T, T] -> [T], Traps;
    4 Fdiv "fdiv" [T, T] -> [T], Traps;
    5 Div "div" [T, T] -> [T], Traps;
    6 Rem "rem" [T, T] -> [T], Traps;
    7 Band "band" [T, T] -> [T], Traps;
    8 Bor "bor" [T, T] -> [T], Traps;
    9 Bxor "bxor" [T, T] -> [T], Traps;
    10 Bsl "bsl" [T, T] -> [T], Traps;
    11 Bsr "bsr" [T, T] -> [T], Traps;
    12 Neg "neg" [T] -> [T], Traps;
    13 Bnot "bnot" [T] -> [T], Traps;

    /// `=:=`. A comparison fails only if it outlasts a limit.
    20 Eq "eq" [T, T] -> [I1], Traps;
    /// `==`.
    21 Like "like" [T, T] -> [I1], Traps;
    /// `<` in term order. The other three are this with its operands exchanged or its result negated.
    22 Lt "lt" [T, T] -> [I1], Traps;

    30 BoxInt "box_int" [I64] -> [T], Guarded;
    /// It must be finite.
    31 BoxFloat "box_float" [F64] -> [T], Traps;
    32 BoxBool "box_bool" [I1] -> [T], Pure;
    /// A binary of the buffer's bytes as they are now.
    33 BoxBuffer "box_buffer" [BUFFER] -> [T], ReadsMemory;
    34 UnboxInt "unbox_int" [T] -> [I64], Traps;
    35 UnboxFloat "unbox_float" [T] -> [F64], Traps;
    36 UnboxBool "unbox_bool" [T] -> [I1], Traps;
    /// A read-only buffer of a binary's bytes.
    37 UnboxBuffer "unbox_buffer" [T] -> [BUFFER], Allocates;
    /// Raises `badarg` unless its operand is true.
    38 Require "require" [I1] -> [], Allocates;

    /// `(tuple, index)`, from zero.
    40 Element "element" [T, I64] -> [T], Traps;
    /// `(tuple, index, element)`.
    41 With "with" [T, I64, T] -> [T], Traps;
    /// The elements of a tuple or array, the entries of a map, the bits of a bitstring.
    42 Size "size" [T] -> [I64], Traps;
    43 Cons "cons" [T, T] -> [T], Guarded;
    44 Head "head" [T] -> [T], Traps;
    45 Tail "tail" [T] -> [T], Traps;
    /// `(closure, index)`: one of the terms that it captured.
    46 Captured "captured" [T, I64] -> [T], Traps;

    /// The map of a tuple of keys and values in turn.
    50 Map "map" [T] -> [T], Traps;
    /// `(map, key)`: whether it is there, and its value or else `undefined`.
    51 MapFind "map.find" [T, T] -> [I1, T], Allocates;
    52 MapPut "map.put" [T, T, T] -> [T], Traps;
    53 MapUpdate "map.update" [T, T, T] -> [T], Traps;

    /// `(length, element)`.
    60 Array "array" [I64, T] -> [T], Allocates;
    61 ArrayGet "array.get" [T, I64] -> [T], Allocates;
    62 ArraySet "array.set" [T, I64, T] -> [], Allocates;

    /// `(class, reason)`. It never returns.
    70 Raise "raise" [T, T] -> [], Allocates;
    /// `(class, reason, stack)`. It never returns.
    71 Reraise "reraise" [T, T, T] -> [], Allocates;
    /// The class of the exception that the process caught last.
    72 Class "class" [] -> [T], Allocates;
    /// Its reason.
    73 Reason "reason" [] -> [T], Allocates;
    /// Its stack.
    74 Stack "stack" [] -> [T], Allocates;

    /// When this many milliseconds from now are over.
    80 Deadline "deadline" [I64] -> [I64], Allocates;
    /// `(number, deadline, awaited)`: the number of the first message after that one. Numbers start at one. If there
    /// is none it gives [`TIMED_OUT`], or else zero after a wait. Messages that cannot contain `awaited` may be
    /// skipped, if that has a reference in it.
    81 NextMessage "next_message" [I64, I64, T] -> [I64], Allocates;
    /// The message with this number.
    82 PeekMessage "peek_message" [I64] -> [T], Allocates;
    /// The same, which leaves the mailbox.
    83 TakeMessage "take_message" [I64] -> [T], Allocates;

    /// `(map, key)`, for a key that must be there.
    128 MapGet "map.get" [T, T] -> [T], Traps;
    129 Sqrt "sqrt" [T] -> [T], Traps;
    /// `(module, function, arguments)`: a closure of that exported function, or `false` for a built-in.
    130 Resolve "resolve" [T, T, T] -> [T], Allocates;
    /// `(module, function, arguments)`: calls that built-in.
    131 ApplyBuiltin "apply_builtin" [T, T, T] -> [T], Allocates;
    /// `(closure, arguments)`: the length of the list, which must be the closure's arity.
    132 Arity "arity" [T, T] -> [I64], Allocates;
    /// `(closure, tuple of arguments)`: raises what a call that does not fit raises.
    133 BadApply "bad_apply" [T, T] -> [], Allocates;
    /// `(map, key, cell)`: the value, or [`NONE`](super::NONE). Unless the cell's address is zero, a small map
    /// leaves the key's position there, from one.
    134 Lookup "lookup" [T, T, I64] -> [T], Allocates;
    /// `(bitstring, offset)`: its bits from there on, which it must have.
    135 Slice "slice" [T, I64] -> [T], Traps;
    /// `(boxed, position, term)`: a copy of a tuple, record or small map with another word there.
    136 Replace "replace" [T, I64, T] -> [T], Allocates;
    /// `(bitstring, offset, class)`: how many of the whole bytes from there on, or of many of them, are in the
    /// [`ByteClass`] at that address.
    137 Scan "scan" [T, I64, I64] -> [I64], Allocates;
    /// What the built-in that last gave [`SUSPENDED`](super::SUSPENDED) has ended with.
    138 Resumed "resumed" [] -> [T], Allocates;
}

/// The deadline of a receive that has no timeout.
pub const NO_DEADLINE: i64 = i64::MAX;
/// What [`TermOp::NextMessage`] gives once its deadline has passed.
pub const TIMED_OUT: i64 = -1;

impl TermOp {
    /// Whether a `.lbc` file may hold it.
    pub const fn is_storable(self) -> bool {
        (self as u8) < 128
    }

    /// Whether it computes a number from numbers.
    pub const fn is_arithmetic(self) -> bool {
        self as u8 <= Self::Bnot as u8 || matches!(self, Self::Sqrt)
    }

    /// Whether the runtime's code for it may make a term.
    pub const fn allocates(self) -> bool {
        use TermOp::*;
        self.is_arithmetic()
            || matches!(self, BoxBuffer | With | Map | MapPut | MapUpdate | Array | Stack | NextMessage)
            || matches!(self, Resolve | ApplyBuiltin | Slice | Replace)
    }
}

/// A set of bytes, laid out for a vector shuffle: entry `byte >> 7 << 4 | byte & 15` has bit `byte >> 4 & 7`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct ByteClass(pub [u8; 32]);

impl ByteClass {
    /// Adds a byte.
    pub fn insert(&mut self, byte: u8) {
        self.0[usize::from(byte >> 7 << 4 | byte & 15)] |= 1 << (byte >> 4 & 7);
    }

    /// Whether it has a byte.
    #[inline]
    pub fn contains(&self, byte: u8) -> bool {
        self.0[usize::from(byte >> 7 << 4 | byte & 15)] >> (byte >> 4 & 7) & 1 != 0
    }
}

numbered! {
    /// What `term.is` asks.
    Test {
        1 Atom "atom";
        2 Boolean "boolean";
        3 Integer "integer";
        4 Float "float";
        5 Number "number";
        6 Tuple "tuple";
        7 List "list";
        8 Cons "cons";
        9 Nil "nil";
        10 Map "map";
        11 Bitstring "bitstring";
        12 Binary "binary";
        13 Function "function";
        14 Pid "pid";
        15 Reference "reference";
        16 Array "array";
    }
}

impl Test {
    /// The terms that pass.
    pub const fn kinds(self) -> Kinds {
        match self {
            Self::Atom => Kinds::ATOM,
            Self::Boolean => Kinds::BOOLEAN,
            Self::Integer => Kinds::INTEGER,
            Self::Float => Kinds::FLOAT,
            Self::Number => Kinds::NUMBER,
            Self::Tuple => Kinds::TUPLE,
            Self::List => Kinds::LIST,
            Self::Cons => Kinds::CONS,
            Self::Nil => Kinds::NIL,
            Self::Map => Kinds::MAP,
            Self::Bitstring => Kinds::BITSTRING,
            Self::Binary => Kinds::BINARY,
            Self::Function => Kinds::CLOSURE,
            Self::Pid => Kinds::PID,
            Self::Reference => Kinds::REFERENCE,
            Self::Array => Kinds::ARRAY,
        }
    }
}

numbered! {
    /// How bits of a bitstring stand for a value.
    Segment {
        1 UintBe "uint_be";
        2 UintLe "uint_le";
        3 SintBe "sint_be";
        4 SintLe "sint_le";
        5 FloatBe "float_be";
        6 FloatLe "float_le";
        7 Bits "bits";
        /// A code point, which has its own size.
        8 Utf8 "utf8";
    }
}

/// One field of a record.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    /// The declaration.
    pub record: RecordId,
    /// From zero.
    pub index: u32,
}
