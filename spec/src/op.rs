//! The ops of typed bytecode. Computations on numbers are the rows of [`ScalarOp`].
//!
//! A row gives the op's number in `.lbc` files (never reused), its name, its operand and result
//! types and its effect. The codec, the verifier, the printer and the passes read only this.

use crate::ids::{DataId, FuncId, GlobalId, ImportId, Keys, LiteralId, RecordId};
use crate::term::{Field, Segment, TermOp, Test};
use crate::{Scalar, ScalarOp, Ty};

/// A failure of typed code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum Trap {
    /// `badarith`: a division or conversion with no result, or a loop step that is not positive.
    Arithmetic = 1,
    /// `out_of_bounds`: an access outside a buffer, to a null one, or a write to a read-only one.
    OutOfBounds = 2,
    /// `func.unreachable` ran.
    Unreachable = 3,
}

impl Trap {
    /// The trap with this number.
    pub fn from_code(code: u64) -> Option<Self> {
        [Self::Arithmetic, Self::OutOfBounds, Self::Unreachable].into_iter().find(|&trap| trap as u64 == code)
    }
}

/// What an op does besides giving results, which decides how passes may treat it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// May be merged, moved and dropped.
    Pure,
    /// May fail, by its operands alone. An equal op that dominates it replaces it.
    Traps,
    /// Cannot fail, but costs much or is valid only where it stands. May be merged and dropped, but not moved up.
    Guarded,
    /// Reads a global. May be dropped.
    ReadsGlobal,
    /// Writes a global, and cannot fail.
    WritesGlobal,
    /// Reads the bytes of a buffer, and may fail.
    ReadsMemory,
    /// Writes the bytes of a buffer or orders accesses to them, and may fail.
    WritesMemory,
    /// Makes a new object or uses state that is neither buffer nor global, and may fail.
    Allocates,
    /// Makes or renames a handle, and cannot fail. Optimizers leave it in place.
    Bookkeeping,
    /// Runs code that may do anything, and may fail.
    Unknown,
}

impl Effect {
    /// Whether the op needs a site record.
    pub const fn can_fail(self) -> bool {
        !matches!(self, Self::Pure | Self::Guarded | Self::ReadsGlobal | Self::WritesGlobal | Self::Bookkeeping)
    }
}

/// A set of types.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// Every type.
    Any,
    /// Every scalar.
    Number,
    /// Every scalar but `i1`.
    Element,
    /// `ref` and `ptr`.
    Handle,
    /// `ref`.
    Owner,
    /// `ptr`.
    Pointer,
    /// `ref`, `ptr` and `buffer`.
    Nullable,
}

impl Class {
    /// Whether `ty` is in the set.
    pub fn admits(self, ty: Ty) -> bool {
        match self {
            Self::Any => true,
            Self::Number => ty.scalar().is_some(),
            Self::Element => ty.scalar().is_some_and(|scalar| scalar != Scalar::I1),
            Self::Handle => ty.is_handle(),
            Self::Owner => ty.is_owner(),
            Self::Pointer => ty.is_pointer(),
            Self::Nullable => ty.scalar().is_none() && ty != Ty::Term,
        }
    }
}

/// The type of one operand or result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pattern {
    /// Exactly this type.
    Is(Ty),
    /// A type of the class, the same at each `T` of the row.
    T(Class),
    /// A `ptr` to the payload of `T`.
    PointerToT,
    /// A handle of either mode to the payload of `T`.
    HandleToT,
}

/// Where an op's types come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Typing {
    /// These operands and results.
    Fixed(&'static [Pattern], &'static [Pattern]),
    /// What its immediate names: a callee, a global, a key list, a record or a row of [`ScalarOp`].
    ByImmediate,
}

/// The part of an op that is no operand, as a `.lbc` file holds it.
trait Immediate: Sized {
    fn encode(self) -> u64;
    fn decode(word: u64) -> Option<Self>;
}

macro_rules! id_immediates {
    ($($id:ty),*) => {$(
        impl Immediate for $id {
            fn encode(self) -> u64 {
                self.as_u32().into()
            }
            fn decode(word: u64) -> Option<Self> {
                (word < u32::MAX.into()).then(|| Self::from_u32(word as u32))
            }
        }
    )*};
}
id_immediates!(DataId, FuncId, GlobalId, ImportId, Keys, LiteralId, RecordId);

impl Immediate for u64 {
    fn encode(self) -> u64 {
        self
    }
    fn decode(word: u64) -> Option<Self> {
        Some(word)
    }
}

macro_rules! row_immediates {
    ($($row:ty),*) => {$(
        impl Immediate for $row {
            fn encode(self) -> u64 {
                self as u64
            }
            fn decode(word: u64) -> Option<Self> {
                Self::from_code(word.try_into().ok()?)
            }
        }
    )*};
}
row_immediates!(ScalarOp, Segment, Test);

impl Immediate for TermOp {
    fn encode(self) -> u64 {
        self as u64
    }
    fn decode(word: u64) -> Option<Self> {
        Self::from_code(word.try_into().ok()?).filter(|row| row.is_storable())
    }
}

impl Immediate for Field {
    fn encode(self) -> u64 {
        self.record.encode() | u64::from(self.index) << 32
    }
    fn decode(word: u64) -> Option<Self> {
        Some(Self { record: RecordId::decode(word & u64::from(u32::MAX))?, index: (word >> 32) as u32 })
    }
}

impl Immediate for Trap {
    fn encode(self) -> u64 {
        self as u64
    }
    fn decode(word: u64) -> Option<Self> {
        Self::from_code(word)
    }
}

/// Op numbers from here up exist only in memory: no `.lbc` file can hold them.
const FIRST_IN_MEMORY_CODE: u16 = 1000;

macro_rules! ops {
    ($(
        $(#[doc = $doc:literal])*
        $code:literal $variant:ident $(($immediate:ty))? $name:literal
            $([$($operand:expr),*] -> [$($result:expr),*])?, $effect:ident;
    )*) => {
        /// An op of typed bytecode, other than a terminator.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Op { $($(#[doc = $doc])* $variant $(($immediate))?,)* }

        impl Op {
            /// The number in `.lbc` files.
            #[inline]
            pub const fn code(self) -> u16 {
                match self { $(Self::$variant { .. } => $code,)* }
            }

            /// The name in a listing.
            pub const fn name(self) -> &'static str {
                match self { $(Self::$variant { .. } => $name,)* }
            }

            #[inline]
            const fn row_typing(self) -> Typing {
                use {Class::*, Pattern::*};
                match self {
                    $(Self::$variant { .. } => ops!(@typing $([$($operand),*] [$($result),*])?),)*
                }
            }

            #[inline]
            const fn row_effect(self) -> Effect {
                match self { $(Self::$variant { .. } => Effect::$effect,)* }
            }

            /// The immediate, for ops that have one.
            #[inline]
            pub fn immediate(self) -> Option<u64> {
                match self {
                    $($(Self::$variant(word) => Some(<$immediate>::encode(word)),)?)*
                    _ => None,
                }
            }

            /// The storable op with this number, calling `immediate` if it has one.
            #[inline]
            pub fn decode(code: u16, immediate: impl FnOnce() -> Option<u64>) -> Option<Self> {
                match code {
                    $($code if $code < FIRST_IN_MEMORY_CODE => {
                        Some(Self::$variant $((<$immediate>::decode(immediate()?)?))?)
                    })*
                    _ => None,
                }
            }
        }
    };
    (@typing) => { Typing::ByImmediate };
    (@typing $operands:tt $results:tt) => { Typing::Fixed(&$operands, &$results) };
}

const BUFFER: Pattern = Pattern::Is(Ty::Buffer);
const TERM: Pattern = Pattern::Is(Ty::Term);
const I1: Pattern = Pattern::Is(Ty::I1);
const I32: Pattern = Pattern::Is(Ty::I32);
const I64: Pattern = Pattern::Is(Ty::I64);

ops! {
    /// A number in canonical form. In memory, also the word of a term that is on no process's heap.
    1 Const(u64) "const" [] -> [T(Number)], Pure;
    /// A computation on numbers, whose row gives its types and says whether it traps.
    2 Scalar(ScalarOp) "scalar", Pure;
    /// `(condition, if_true, if_false)`. A handle result is a copy of the chosen one.
    3 Select "select" [I1, T(Any), T(Any)] -> [T(Any)], Pure;
    /// `(key, a value for each of the keys..., default)`. A handle result is a copy, as for `select`.
    4 Lookup(Keys) "lookup", Pure;
    /// Traps unless its operand is true.
    5 Require(Trap) "require" [I1] -> [], Traps;
    /// Calls a Loom function. It ends its handle operands and borrows its buffers.
    6 Call(FuncId) "call", Unknown;
    /// Calls a provider. It ends its owner operands, and borrows pointers and buffers.
    7 CallImport(ImportId) "call_import", Unknown;
    /// Reads a global of the process.
    8 GlobalLoad(GlobalId) "global.load", ReadsGlobal;
    /// Writes a global of the process.
    9 GlobalStore(GlobalId) "global.store", WritesGlobal;

    /// The null handle, or the null buffer.
    20 Null "null" [] -> [T(Nullable)], Pure;
    /// An unprotected pointer, usable until its operand ends.
    21 Borrow "borrow" [T(Handle)] -> [PointerToT], Bookkeeping;
    /// Ends a pointer and gives a protected one, taking a reference if it held none.
    22 Protect "protect" [T(Pointer)] -> [T(Pointer)], Bookkeeping;
    /// One more handle, which holds a reference if its operand does.
    /// In memory, it also makes a held buffer from any buffer.
    23 Copy "copy" [T(Handle)] -> [T(Handle)], Bookkeeping;
    /// Ends a handle and gives it a new name.
    24 Move "move" [T(Handle)] -> [T(Handle)], Bookkeeping;
    /// Ends a handle, or in memory a held buffer. It fails if a finalizer does.
    25 Release "release" [T(Handle)] -> [], Unknown;
    /// Whether a handle or buffer is null.
    26 IsNull "is_null" [T(Nullable)] -> [I1], Pure;
    /// Whether two handles name one object, or are both null.
    27 Same "same" [T(Handle), HandleToT] -> [I1], Pure;

    /// The module's read-only bytes.
    40 Data(DataId) "data" [] -> [BUFFER], Pure;
    /// `(length)`: a new zeroed buffer. The immediate is its alignment, a power of two.
    41 Alloca(u64) "alloca" [I64] -> [BUFFER], Allocates;
    /// The length in bytes; zero for null.
    42 Length "length" [BUFFER] -> [I64], Pure;
    /// `(buffer, offset)`: reads a little-endian element at any alignment.
    43 Load "load" [BUFFER, I64] -> [T(Element)], ReadsMemory;
    /// `(buffer, offset, value)`.
    44 Store "store" [BUFFER, I64, T(Element)] -> [], WritesMemory;
    /// `(from, from_offset, to, to_offset, length)`. The ranges may overlap.
    45 CopyBytes "copy_bytes" [BUFFER, I64, BUFFER, I64, I64] -> [], WritesMemory;
    /// `(buffer, offset, value, length)`: repeats the bytes of `value` over `length` bytes.
    46 Fill "fill" [BUFFER, I64, T(Element), I64] -> [], WritesMemory;
    /// `(a, a_offset, b, b_offset, length)`: -1, 0 or 1 by the first differing byte.
    47 CompareBytes "compare_bytes" [BUFFER, I64, BUFFER, I64, I64] -> [I32], ReadsMemory;
    /// `(a, a_offset, b, b_offset)`: whether both are one place in one allocation.
    48 SameAddress "same_address" [BUFFER, I64, BUFFER, I64] -> [I1], Pure;
    /// A full memory fence.
    49 Fence "fence" [] -> [], WritesMemory;
    /// `(buffer, offset)`. Atomics are sequentially consistent and need their natural alignment.
    50 AtomicLoad "atomic.load" [BUFFER, I64] -> [T(Element)], WritesMemory;
    /// `(buffer, offset, value)`: stores `value` and gives the old element.
    51 AtomicSwap "atomic.swap" [BUFFER, I64, T(Element)] -> [T(Element)], WritesMemory;
    /// `(buffer, offset, value)`: stores the pure binary op of the old element and `value`, and gives the old.
    52 AtomicUpdate(ScalarOp) "atomic.update" [BUFFER, I64, T(Element)] -> [T(Element)], WritesMemory;
    /// `(buffer, offset, wanted, new)`: stores `new` if the bits are those of `wanted`, and gives the old.
    53 AtomicCompareSwap "atomic.compare_swap" [BUFFER, I64, T(Element), T(Element)] -> [T(Element)], WritesMemory;

    /// A term of the module's literals.
    60 Literal(LiteralId) "literal" [] -> [TERM], Pure;
    /// An op on terms, whose row gives its types and its effect.
    61 Term(TermOp) "term", Pure;
    /// Whether a term is of a kind.
    62 Is(Test) "is" [TERM] -> [I1], Pure;
    /// `(bitstring, size)`: whether it starts with such a segment; its value, or `undefined`; and the bits
    /// after it, or all.
    63 Take(Segment) "bits.take" [TERM, I64] -> [I1, TERM, TERM], Allocates;
    /// `(bitstring, value, size)`.
    64 Append(Segment) "bits.append" [TERM, TERM, I64] -> [TERM], Traps;
    /// The tuple of its operands.
    65 Tuple "tuple", Guarded;
    /// The record of its operands.
    66 Record(RecordId) "record", Guarded;
    /// Whether a term is such a record.
    67 RecordIs(RecordId) "record.is" [TERM] -> [I1], Pure;
    /// A field of a record.
    68 RecordGet(Field) "record.get" [TERM] -> [TERM], Traps;
    /// `(record, value)`: the record with another value in a field.
    69 RecordWith(Field) "record.with" [TERM, TERM] -> [TERM], Traps;
    /// A closure that captures its operands. The function takes terms and gives one. If anything is captured,
    /// its last parameter is the closure itself.
    70 Fun(FuncId) "fun", Guarded;
    /// `(arguments..., closure)`.
    71 Apply "apply", Unknown;
    /// As `call`, but if the callee ends in an exception, each result is zero, null or `[]`.
    72 Try(FuncId) "try", Unknown;
    /// Ends an owner, and gives a term that holds its object.
    73 BoxObject "box_object" [T(Owner)] -> [TERM], Allocates;
    /// A new owner of the object of a term.
    74 UnboxObject "unbox_object" [TERM] -> [T(Owner)], Allocates;

    /// The address of a buffer's first byte.
    1000 Base "base" [BUFFER] -> [I64], Pure;
    /// The length if the buffer may be written, else zero.
    1001 WritableLength "writable_length" [BUFFER] -> [I64], Pure;
    /// `(index, count)`: fails out of bounds unless `index` is below `count`, unsigned. The immediate
    /// says how many top bits of `index` to ignore, because scaling it to an offset drops them.
    /// With a third operand, it checks only if that is true.
    1002 CheckIndex(u64) "check_index" [I64, I64] -> [], Traps;
    /// `(buffer, base, offset)`: reads at `base + offset`, which earlier ops proved to be in `buffer`.
    1003 LoadAt "load_at" [BUFFER, I64, I64] -> [T(Element)], ReadsMemory;
    /// `(buffer, base, offset, value)`: the store that matches `load_at`.
    1004 StoreAt "store_at" [BUFFER, I64, I64, T(Element)] -> [], WritesMemory;
    /// The upper half of the signed 128-bit product.
    1005 MulHighS "mul_high_s" [I64, I64] -> [I64], Pure;
    /// The upper half of the unsigned 128-bit product.
    1006 MulHighU "mul_high_u" [I64, I64] -> [I64], Pure;
    /// `(reductions)`: spends them, and is a safepoint if they run out.
    1007 Spend "spend" [I64] -> [], Allocates;
    /// Runs several trips of a loop at once. The immediate names the JIT's description of it.
    1008 VectorLoop(u64) "vector_loop", WritesMemory;
    /// `(position)`: the constant at that position of the list, or past its end the last one.
    1009 Pick(Keys) "pick" [I64] -> [T(Number)], Pure;
    /// `(buffer, offset, value, condition)`: a store that happens, or fails, only if the condition is true.
    1010 StoreIf "store_if" [BUFFER, I64, T(Element), I1] -> [], WritesMemory;

    /// A boxed term with this header, whose other words are the operands.
    1100 Construct(u64) "construct", Guarded;
    /// Adds a reference to a buffer, just before a call whose callee takes that over.
    1101 Retain "retain" [BUFFER] -> [], Bookkeeping;
    /// The held buffer that a parameter came as.
    1102 TakeOver "take_over" [BUFFER] -> [BUFFER], Bookkeeping;
    /// Calls the built-in that an import is bound to.
    1103 Builtin(ImportId) "builtin", Allocates;
    /// `(term, arity)`: whether it is a closure of that function and arity.
    1104 Runs(FuncId) "runs" [TERM, I64] -> [I1], Pure;
    /// Whether a term is boxed, with this header.
    1105 HasHeader(u64) "has_header" [TERM] -> [I1], Pure;
    /// `(bitstring, offset, size)`: the value of the segment there, or [`NONE`](crate::term::NONE).
    1106 Read(Segment) "bits.read" [TERM, I64, I64] -> [TERM], Allocates;
    /// Whether the rest of a bitstring is worth a `skip` now.
    1107 IsSkipDue "is_skip_due" [TERM] -> [I1], Guarded;
    /// How many leading bytes it has passed that are in the [`ByteClass`](crate::term::ByteClass) at this address,
    /// and the rest.
    1108 Skip(u64) "skip" [TERM] -> [I64, TERM], Allocates;
    /// A safepoint if the runtime has asked for one.
    1109 Poll "poll" [] -> [], Allocates;
    /// Does nothing, in a block that rarely runs.
    1110 Rarely "rarely" [] -> [], Bookkeeping;

    /// A term's word. Of a pointer only the tag means anything, since a collection may move it.
    1120 TermWord "term_word" [TERM] -> [I64], Pure;
    /// The immediate term with this word.
    1121 WordTerm "word_term" [I64] -> [TERM], Guarded;
    /// Whether two terms are one word.
    1122 SameWord "same_word" [TERM, TERM] -> [I1], Pure;
    /// `(term, offset)`: the word at that many bytes from its tagged address, which earlier ops proved it to have.
    1123 Field "field" [TERM, I64] -> [T(Any)], Guarded;
    /// `(term, offset, value)`: writes such a word, and gives the term a new name.
    1124 SetField "set_field" [TERM, I64, TERM] -> [TERM], WritesMemory;
    /// Whether a pointer leads into the heap's current room.
    1125 IsYoung "is_young" [TERM] -> [I1], Guarded;
    /// `(bitstring, offset)`: the little-endian number at that many bytes from its first.
    1126 LoadBits "load_bits" [TERM, I64] -> [T(Element)], Guarded;
    /// A word with its bytes in reverse order.
    1127 SwapBytes "swap_bytes" [I64] -> [I64], Pure;
    /// Whether the signed sum, difference or product of two words needs more bits.
    1128 Overflows(ScalarOp) "overflows" [I64, I64] -> [I1], Pure;
    /// The word at this address, which any thread may change.
    1129 Peek(u64) "peek" [] -> [I64], Guarded;
    /// The address of this many new words of the heap. It is valid until the next safepoint.
    1130 Reserve(u64) "reserve" [] -> [I64], Allocates;
    /// `(address, offset, words...)`: writes the words there, and gives the pointer with this primary tag.
    1131 Initialize(u64) "initialize", Allocates;
}

impl Op {
    /// The operand and result types.
    #[inline]
    pub const fn typing(self) -> Typing {
        match self {
            Self::Term(op) => Typing::Fixed(op.types().0, op.types().1),
            _ => self.row_typing(),
        }
    }

    /// The function that it calls by name.
    #[inline]
    pub const fn callee(self) -> Option<FuncId> {
        if let Self::Call(callee) | Self::Try(callee) = self { Some(callee) } else { None }
    }

    /// Whether it is one of the ops on terms that the runtime has code for.
    #[inline]
    pub const fn is_on_terms(self) -> bool {
        matches!(self.code(), 61..=69 | 73 | 74)
            || matches!(self, Self::Construct(_) | Self::HasHeader(_) | Self::Builtin(_) | Self::Read(_))
    }

    /// Whether that code may stop before it has a result, and give [`SUSPENDED`](crate::term::SUSPENDED).
    pub const fn may_suspend(self) -> bool {
        matches!(self, Self::Builtin(_) | Self::Term(TermOp::ApplyBuiltin))
    }

    /// Whether that code may make terms, so that a collection may be due after it.
    pub const fn allocates(self) -> bool {
        match self {
            Self::Term(op) => op.allocates(),
            _ => matches!(
                self,
                Self::Take(_)
                    | Self::Read(_)
                    | Self::Append(_)
                    | Self::RecordWith(_)
                    | Self::BoxObject
                    | Self::Builtin(_)
            ),
        }
    }

    /// Whether Loom code runs during it. The collector may then, too.
    #[inline]
    pub const fn runs_loom(self) -> bool {
        matches!(self, Self::Call(_) | Self::Try(_) | Self::Apply)
    }

    /// The effect. An op with a linear result is never merged, moved or dropped, whatever this says.
    #[inline]
    pub const fn effect(self) -> Effect {
        match self {
            Self::Scalar(op) if op.can_trap() => Effect::Traps,
            Self::Term(op) => op.effect(),
            _ => self.row_effect(),
        }
    }

    /// Whether the op ends an operand of type `ty`, once pointers are placed and buffers counted.
    /// It takes the operand even if it fails.
    #[inline]
    pub const fn ends(self, ty: Ty) -> bool {
        match self {
            Self::Release | Self::Move | Self::Protect | Self::GlobalStore(_) => ty.is_linear(),
            Self::Call(_) | Self::Try(_) => ty.is_handle(),
            Self::CallImport(_) | Self::BoxObject => ty.is_owner(),
            _ => false,
        }
    }
}
