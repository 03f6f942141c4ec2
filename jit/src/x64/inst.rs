//! Machine instructions over virtual registers: what selection makes and register allocation reads.

use super::opcodes::{Condition, Opcode};
use loomvm_spec::ids::FuncId;
use loomvm_spec::{Scalar, Trap, Ty};

/// A place in memory. `R` names a register.
#[derive(Clone, Copy, Debug)]
pub enum Address<R> {
    /// `base + (index << shift) + displacement`
    Sum { base: Option<R>, index: Option<(R, u8)>, displacement: i32 },
    /// A slot of this frame.
    Frame(u32),
    /// A slot of the callee's frame, which also serves to pass words to C.
    Outgoing(u32),
    /// An offset from `rsp`.
    Machine(i32),
    /// A word of [`Function::pool`].
    Pool(u32),
}

impl<R> Address<R> {
    pub fn at(base: R, displacement: i32) -> Self {
        Self::Sum { base: Some(base), index: None, displacement }
    }

    pub fn map<S>(self, mut name: impl FnMut(R) -> S) -> Address<S> {
        match self {
            Self::Sum { base, index, displacement } => Address::Sum {
                base: base.map(&mut name),
                index: index.map(|(index, shift)| (name(index), shift)),
                displacement,
            },
            Self::Frame(slot) => Address::Frame(slot),
            Self::Outgoing(slot) => Address::Outgoing(slot),
            Self::Machine(offset) => Address::Machine(offset),
            Self::Pool(word) => Address::Pool(word),
        }
    }
}

/// The `r/m` operand, by positions in [`Inst::operands`].
#[derive(Clone, Copy, Debug)]
pub enum Rm {
    Operand(u8),
    Memory(Address<u8>),
}

/// A Loom function to call.
#[derive(Clone, Copy, Debug)]
pub enum Callee {
    Itself,
    /// Its entry is this word of the pool.
    Direct(u32),
    /// The address of its cell.
    Cell(usize),
    /// Its cell is in `rax`.
    Computed,
}

/// What an instruction does. Those after the first expand to several. Moves that register
/// allocation puts between instructions keep the flags.
#[derive(Clone, Debug)]
pub enum Kind {
    /// One instruction. `reg` and `second` are positions in [`Inst::operands`].
    Plain {
        opcode: Opcode,
        reg: Option<u8>,
        second: Option<u8>,
        rm: Rm,
        immediate: i32,
    },
    /// Only defines its operands, such as the arguments of the function.
    Nothing,
    /// `(result)`. Zero changes the flags.
    Constant(i64),
    /// `(result, if_false, if_true)`, for floats.
    MoveIf(Condition),
    /// `(result, a, b)`: the lesser or greater float, with -0 below +0.
    Extreme {
        ty: Scalar,
        is_max: bool,
        ignores_nan: bool,
    },
    /// `(result, dividend, divisor)`, with its checks.
    Divide {
        ty: Scalar,
        is_signed: bool,
        is_remainder: bool,
    },
    /// Traps if the condition holds.
    Guard(Condition, Trap),
    /// `(index)`, then the count unless it is a constant, then any condition. See [`loomvm_spec::Op::CheckIndex`].
    CheckIndex {
        ignored_bits: u8,
        count: Option<i32>,
        has_condition: bool,
    },
    /// `(reductions)` unless they are a constant.
    Spend(Option<i32>),
    /// `(handle)`: adds a reference if it holds one.
    Retain(Ty),
    /// `(result, pointer)`
    Protect,
    /// `(handle in rsi)`, with the pool word of the finalizer.
    Release(Ty, u32),
    /// `(counter, its first value, its last, pointers...)`
    VectorLoop(Box<super::vector::Program>),
    /// A safepoint if the reductions are used up.
    Poll,
    /// `(result, word)`
    SwapBytes,
    /// `(address, scratch, scratch)`, with the pool word of what makes room.
    Reserve {
        words: u32,
        refill: u32,
    },
    /// With the function whose exceptions it catches, if it does.
    Call(Callee, Option<FuncId>),
    TailCall(Callee),
    /// Calls this word of the pool with the context first, after pushing the first outgoing slots.
    CallC {
        function: u32,
        stack_words: u32,
        /// The function reads and changes the reductions.
        spends: bool,
    },
    Jump,
    /// Takes the first successor if the condition holds.
    Branch(Condition),
    /// `(index, scratch)`: takes the successor that the table names, or past its end the last one named.
    Table(Box<[u32]>),
    Return,
    Trap(Trap),
}

pub type Inst = crate::allocate::Inst<Kind>;

/// A function before register allocation.
#[derive(Debug)]
pub struct Function {
    pub graph: crate::allocate::Graph<Kind>,
    /// Constants and addresses, placed just before the code.
    pub pool: Vec<u64>,
    /// The slot of the first root. Before it lie the header, and arguments and results in slots.
    pub first_root: u32,
    /// The slot of the first spilled register.
    pub first_spill: u32,
    /// How many slots it needs past its own frame.
    pub outgoing_slots: u32,
    /// Whether its return addresses must allow for [`SEEN_MARK`](loomvm_spec::frame::SEEN_MARK).
    pub is_marked: bool,
}
