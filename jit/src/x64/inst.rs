//! Machine instructions over virtual registers: what selection makes and register allocation reads.

use super::opcodes::{Condition, Opcode};
use loomvm_spec::ids::Loc;
use loomvm_spec::sets::Set;
use loomvm_spec::{Scalar, Trap, Ty};
use regalloc2::{Block, InstRange, Operand, PRegSet, RegClass, VReg};
use smallvec::SmallVec;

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
    /// Only defines its operands: the arguments of the function.
    Arguments,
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
    /// `(index)`, then the count unless it is a constant. See [`loomvm_spec::Op::CheckIndex`].
    CheckIndex {
        ignored_bits: u8,
        count: Option<i32>,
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
    Call(Callee),
    /// Calls this word of the pool with the context first, after pushing the first outgoing slots.
    CallC {
        function: u32,
        stack_words: u32,
    },
    Jump,
    /// Takes the first successor if the condition holds.
    Branch(Condition),
    /// `(index, scratch)`: takes the successor that the table names, or past its end the last one named.
    Table(Box<[u32]>),
    Return,
    Trap(Trap),
}

#[derive(Debug)]
pub struct Inst {
    pub kind: Kind,
    pub operands: SmallVec<[Operand; 4]>,
    pub clobbers: PRegSet,
    pub loc: Loc,
    /// The roots for its site record, if it needs one.
    pub held: Set,
}

#[derive(Debug, Default)]
pub struct BasicBlock {
    pub insts: std::ops::Range<usize>,
    pub params: Vec<VReg>,
    /// What its jump passes.
    pub args: Vec<VReg>,
    pub successors: Vec<Block>,
    pub predecessors: Vec<Block>,
    pub is_cold: bool,
    pub is_aligned: bool,
}

/// A function before register allocation.
#[derive(Debug, Default)]
pub struct Function {
    pub insts: Vec<Inst>,
    pub blocks: Vec<BasicBlock>,
    pub registers: usize,
    /// Constants and addresses, placed just before the code.
    pub pool: Vec<u64>,
    /// The slot of the first root. Before it lie the header, and arguments and results in slots.
    pub first_root: u32,
    /// The slot of the first spilled register.
    pub first_spill: u32,
    /// How many slots it needs past its own frame.
    pub outgoing_slots: u32,
}

impl regalloc2::Function for Function {
    fn num_insts(&self) -> usize {
        self.insts.len()
    }

    fn num_blocks(&self) -> usize {
        self.blocks.len()
    }

    fn entry_block(&self) -> Block {
        Block::new(0)
    }

    fn block_insns(&self, block: Block) -> InstRange {
        let insts = &self.blocks[block.index()].insts;
        InstRange::new(regalloc2::Inst::new(insts.start), regalloc2::Inst::new(insts.end))
    }

    fn block_succs(&self, block: Block) -> &[Block] {
        &self.blocks[block.index()].successors
    }

    fn block_preds(&self, block: Block) -> &[Block] {
        &self.blocks[block.index()].predecessors
    }

    fn block_params(&self, block: Block) -> &[VReg] {
        &self.blocks[block.index()].params
    }

    fn is_ret(&self, inst: regalloc2::Inst) -> bool {
        matches!(self.insts[inst.index()].kind, Kind::Return | Kind::Trap(_))
    }

    fn is_branch(&self, inst: regalloc2::Inst) -> bool {
        matches!(self.insts[inst.index()].kind, Kind::Jump | Kind::Branch(_) | Kind::Table(_))
    }

    fn branch_blockparams(&self, block: Block, _: regalloc2::Inst, _: usize) -> &[VReg] {
        &self.blocks[block.index()].args
    }

    fn inst_operands(&self, inst: regalloc2::Inst) -> &[Operand] {
        &self.insts[inst.index()].operands
    }

    fn inst_clobbers(&self, inst: regalloc2::Inst) -> PRegSet {
        self.insts[inst.index()].clobbers
    }

    fn num_vregs(&self) -> usize {
        self.registers
    }

    fn spillslot_size(&self, _: RegClass) -> usize {
        1
    }

    fn is_block_cold(&self, block: Block) -> bool {
        self.blocks[block.index()].is_cold
    }
}
