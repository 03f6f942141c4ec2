//! A function after selection: the steps that it will run, over values that have no slots yet.

use super::instr::Addressing;
use cranelift_entity::SecondaryMap;
use loomvm_lowering::bytecode::Values;
use loomvm_spec::frame::Service;
use loomvm_spec::ids::{Block, FuncId, GlobalId, ImportId, Keys, Loc, RecordId, Value};
use loomvm_spec::sets::Set;
use loomvm_spec::term::{self, TermOp};
use loomvm_spec::{Op, Scalar, ScalarOp, Trap};
use smallvec::SmallVec;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Operand {
    Value(Value),
    Constant(u64),
}

impl Operand {
    pub fn value(self) -> Option<Value> {
        match self {
            Self::Value(value) => Some(value),
            Self::Constant(_) => None,
        }
    }
}

pub(super) type Operands = SmallVec<[Operand; 2]>;

/// What a step does. The comments list its inputs.
#[derive(Clone, Copy)]
pub(super) enum Kind {
    /// The word.
    Move,
    Unary {
        op: ScalarOp,
        from: Scalar,
        to: Scalar,
    },
    Binary {
        op: ScalarOp,
        ty: Scalar,
    },
    /// The inner op's two, then the outer op's other.
    Fused {
        inner: ScalarOp,
        outer: ScalarOp,
        flip: bool,
        ty: Scalar,
    },
    /// A signed dividend, and the exponent of a power of two.
    DivideByPower,
    /// A signed dividend.
    DivideByConstant {
        divisor: u32,
        remainder: bool,
    },
    /// The condition and the two choices.
    Select,
    /// The two that are compared, and the two choices.
    CompareAndSelect(ScalarOp),
    /// The buffer, then the addressing's operands.
    Load {
        ty: Scalar,
        unsigned: bool,
        mode: Addressing,
        displacement: u64,
    },
    /// The buffer, the value, then the addressing's operands.
    Store {
        ty: Scalar,
        mode: Addressing,
        displacement: u64,
    },
    /// The condition, then as for a store.
    StoreIf {
        ty: Scalar,
        mode: Addressing,
        displacement: i32,
    },
    /// The reductions, a constant.
    Spend,
    Length,
    GlobalLoad(GlobalId),
    GlobalStore(GlobalId),
    Same,
    Protect,
    Copy {
        pointer: bool,
    },
    Release {
        pointer: bool,
    },
    Require(Trap),
    Service(Service),
    Call(FuncId),
    CallImport(ImportId),
    /// An op on terms, a call of a closure, or one that catches. Its inputs are its operands.
    Term(Op),
    Exit(Exit),
}

/// The last step of a block.
#[derive(Clone, Copy)]
pub(super) enum Exit {
    Jump,
    /// Takes the first edge if the test holds.
    Branch(Test),
    Switch(Keys),
    Return,
    Trap(Trap),
    /// Of this function, or else of a closure.
    TailCall(Option<FuncId>),
}

/// A test of one term, or a comparison of two.
#[derive(Clone, Copy)]
pub(super) enum TermTest {
    Is(term::Test),
    HasHeader(u64),
    IsRecord(RecordId),
    Compare(TermOp),
}

#[derive(Clone, Copy)]
pub(super) enum Test {
    Compare {
        op: ScalarOp,
        ty: Scalar,
    },
    /// Whether a word is at most `width` above `low`, wrapping. Some word is not.
    Within {
        low: u64,
        width: u64,
    },
    /// Whether two words have a bit in common, or with `any` false, none.
    Bits {
        any: bool,
    },
    /// A counter, its step and a bound. The output is the sum, which is what is compared.
    Step {
        op: ScalarOp,
        ty: Scalar,
    },
    /// The same three. Whether the bound is more than a step ahead, or with `ahead` false, is not.
    Stride {
        ahead: bool,
    },
    /// Whether the outcome of the test is `holds`.
    Term {
        test: TermTest,
        holds: bool,
    },
}

impl Test {
    pub fn negated(self) -> Self {
        let negate = |op: ScalarOp| op.negated().expect("a test is a comparison");
        match self {
            Self::Compare { op, ty } => Self::Compare { op: negate(op), ty },
            Self::Term { test, holds } => Self::Term { test, holds: !holds },
            Self::Within { low, width } => Self::Within { low: low.wrapping_add(width + 1), width: !width - 1 },
            Self::Bits { any } => Self::Bits { any: !any },
            Self::Stride { ahead } => Self::Stride { ahead: !ahead },
            Self::Step { op, ty } => Self::Step { op: negate(op), ty },
        }
    }
}

#[derive(Clone)]
pub(super) struct Step {
    pub kind: Kind,
    pub inputs: Operands,
    pub outputs: Values,
    /// The site record, if it can fail.
    pub site: Option<(Set, Loc)>,
}

#[derive(Clone, Default)]
pub(super) struct PlannedBlock {
    /// The last is a [`Kind::Exit`].
    pub steps: Vec<Step>,
    /// The target and arguments of each edge.
    pub edges: Vec<(Block, Operands)>,
}

impl PlannedBlock {
    pub fn edge_values(&self) -> impl Iterator<Item = Value> {
        self.edges.iter().flat_map(|edge| &edge.1).filter_map(|arg| arg.value())
    }

    pub fn uses(&self) -> impl Iterator<Item = Value> {
        self.steps.iter().flat_map(|step| &step.inputs).filter_map(|input| input.value()).chain(self.edge_values())
    }
}

pub(super) struct Plan {
    pub function: FuncId,
    pub blocks: SecondaryMap<Block, PlannedBlock>,
    /// Each value that is another's word under a new type, with that other.
    pub aliases: Vec<(Value, Value)>,
    /// How many inputs and edge arguments name each value.
    pub use_counts: SecondaryMap<Value, u32>,
}
