//! The code of one function.

use cranelift_entity::PrimaryMap;
use loomvm_spec::ids::{Block, FuncId, Keys, Loc, Location, Value};
use loomvm_spec::{Op, Trap, Ty};
use smallvec::SmallVec;

/// A short list of values.
pub type Values = SmallVec<[Value; 4]>;

bitflags::bitflags! {
    /// What the source says about a function, a call or an access. The bits are those of `.lbc` files.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Hints: u8 {
        /// `pure` or `readonly`, on a call or its callee. Only the removal of dead lifetimes reads it.
        const REMOVABLE = 1;
        /// `inline`
        const INLINE = 2;
        /// `noinline`
        const NO_INLINE = 4;
        /// `hot`
        const HOT = 8;
        /// `cold`
        const COLD = 16;
        /// An access that is never merged or dropped.
        const VOLATILE = 32;
        /// A call of an import that the source wrote as a tail call.
        const TAIL = 64;
    }
}

/// One op with its operands and results.
#[derive(Debug, PartialEq, Eq)]
pub struct Inst {
    /// What it does.
    pub op: Op,
    /// The operands.
    pub args: Values,
    /// The values that it defines.
    pub results: Values,
    /// Where it was written.
    pub loc: Loc,
    /// What the source says about it.
    pub hints: Hints,
}

impl Inst {
    /// An op with no hints.
    #[inline]
    pub fn new(op: Op, args: &[Value], results: &[Value], loc: Loc) -> Self {
        Self { op, args: Values::from_slice(args), results: Values::from_slice(results), loc, hints: Hints::empty() }
    }
}

// Cloning a `SmallVec` takes its items one by one, at several times the cost of `from_slice`.
impl Clone for Inst {
    #[inline]
    fn clone(&self) -> Self {
        Self { args: Values::from_slice(&self.args), results: Values::from_slice(&self.results), ..*self }
    }
}

impl Clone for Edge {
    #[inline]
    fn clone(&self) -> Self {
        Self::new(self.target, &self.args)
    }
}

/// A way to a block. Its arguments are passed all at once, and it ends the linear ones.
#[derive(Debug, PartialEq, Eq)]
pub struct Edge {
    /// Never the entry block.
    pub target: Block,
    /// One for each parameter of the target.
    pub args: Values,
}

impl Edge {
    /// An edge that passes `args`.
    #[inline]
    pub fn new(target: Block, args: &[Value]) -> Self {
        Self { target, args: Values::from_slice(args) }
    }
}

/// How a block ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    /// Takes its one edge.
    Jump,
    /// Takes the first of two edges if its `i1` operand is true.
    Branch,
    /// Takes the edge at the position of its `i64` operand among the keys, or else the last.
    Switch(Keys),
    /// Returns its operands, ending the linear ones.
    Return,
    /// Fails.
    Trap(Trap),
    /// Calls a function in this one's frame. It ends its linear operands, as a return does.
    TailCall(FuncId),
    /// The same for a closure, which is the last operand.
    TailApply,
}

impl Exit {
    /// Whether it gives up the frame without failing, so that no linear value may be left.
    pub const fn leaves(self) -> bool {
        matches!(self, Self::Return | Self::TailCall(_) | Self::TailApply)
    }
}

/// The last op of a block.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Terminator {
    /// What it does.
    pub exit: Exit,
    /// Its own operands, apart from those of its edges.
    pub args: Values,
    /// Its successors. Several may lead to one block.
    pub edges: SmallVec<[Edge; 2]>,
    /// Where it was written.
    pub loc: Loc,
}

impl Terminator {
    /// Any terminator.
    #[inline]
    pub fn new(exit: Exit, args: &[Value], edges: impl IntoIterator<Item = Edge>, loc: Loc) -> Self {
        let mut terminator = Self { exit, args: Values::from_slice(args), edges: SmallVec::new(), loc };
        edges.into_iter().for_each(|edge| terminator.edges.push(edge));
        terminator
    }

    /// An unconditional branch.
    pub fn jump(edge: Edge, loc: Loc) -> Self {
        Self::new(Exit::Jump, &[], [edge], loc)
    }

    /// Its operands, then the arguments of each edge.
    pub fn uses(&self) -> impl Iterator<Item = Value> {
        self.args.iter().chain(self.edges.iter().flat_map(|edge| &edge.args)).copied()
    }

    /// The same as [`uses`](Self::uses), to change them.
    pub fn uses_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        self.args.iter_mut().chain(self.edges.iter_mut().flat_map(|edge| &mut edge.args))
    }
}

/// Straight-line code.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BlockData {
    /// The values that edges into it assign. For the entry, the function's parameters.
    pub params: Values,
    /// The ops before the terminator.
    pub insts: Vec<Inst>,
    /// The last op.
    pub terminator: Terminator,
}

impl BlockData {
    /// Where its first op was written.
    pub fn first_loc(&self) -> Loc {
        self.insts.first().map_or(self.terminator.loc, |inst| inst.loc)
    }

    /// Every operand in the block, the terminator's included.
    pub fn uses(&self) -> impl Iterator<Item = Value> {
        self.insts.iter().flat_map(|inst| &inst.args).copied().chain(self.terminator.uses())
    }

    /// The same as [`uses`](Self::uses), to change them.
    pub fn uses_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        self.insts.iter_mut().flat_map(|inst| &mut inst.args).chain(self.terminator.uses_mut())
    }

    /// Its parameters, then the results of each op.
    pub fn definitions(&self) -> impl Iterator<Item = Value> {
        self.params.iter().chain(self.insts.iter().flat_map(|inst| &inst.results)).copied()
    }
}

/// The blocks and values of one function. In memory, some of each may be unused.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Body {
    /// The first is the entry.
    pub blocks: PrimaryMap<Block, BlockData>,
    /// The type of each value; never `index` or `offset`.
    pub types: PrimaryMap<Value, Ty>,
    /// Strictly increasing keys, for each `switch` and `lookup`.
    pub keys: PrimaryMap<Keys, Vec<i64>>,
    /// The places that ops were written at. The first is the function itself.
    pub locations: PrimaryMap<Loc, Location>,
}

impl Body {
    /// The block that runs first.
    pub fn entry(&self) -> Block {
        Block::from_u32(0)
    }

    /// The function's parameters.
    pub fn params(&self) -> &[Value] {
        &self.blocks[self.entry()].params
    }

    /// A value that nothing defines yet.
    pub fn new_value(&mut self, ty: Ty) -> Value {
        self.types.push(ty)
    }

    /// An empty block that traps until it is given another terminator.
    pub fn new_block(&mut self, loc: Loc) -> Block {
        let terminator = Terminator::new(Exit::Trap(Trap::Unreachable), &[], [], loc);
        self.blocks.push(BlockData { params: Values::new(), insts: Vec::new(), terminator })
    }

    /// Puts a new block on an edge of `from`. The new block's jump passes the edge's arguments.
    pub fn split_edge(&mut self, from: Block, edge: usize) -> Block {
        let loc = self.blocks[from].terminator.loc;
        let middle = self.new_block(loc);
        let edge = std::mem::replace(&mut self.blocks[from].terminator.edges[edge], Edge::new(middle, &[]));
        self.blocks[middle].terminator = Terminator::jump(edge, loc);
        middle
    }

    /// Moves the terminator of `block` to a new block that receives `params`.
    pub fn split_off_end(&mut self, block: Block, params: &[Value]) -> Block {
        let after = self.new_block(self.blocks[block].terminator.loc);
        self.blocks[after].terminator = self.blocks[block].terminator.clone();
        self.blocks[after].params = Values::from_slice(params);
        after
    }

    /// The place `loc`, for a tail call whose frame is [gone](Location::LEFT).
    pub fn left_at(&mut self, loc: Loc) -> Loc {
        self.locations.push(Location { column: Location::LEFT, ..self.locations[loc] })
    }

    /// Whether the runtime or a provider may make terms during `inst`, so that a collection may be due after it.
    pub fn allocates(&self, inst: &Inst) -> bool {
        let gives_term = || inst.results.iter().any(|&result| self.types[result] == Ty::Term);
        inst.op.allocates() || matches!(inst.op, Op::CallImport(_)) && gives_term()
    }

    /// The functions that it calls by name, once for each call.
    pub fn callees(&self) -> impl Iterator<Item = FuncId> {
        let tail_callee =
            |data: &BlockData| if let Exit::TailCall(callee) = data.terminator.exit { Some(callee) } else { None };
        self.insts().filter_map(|inst| inst.op.callee()).chain(self.blocks.values().filter_map(tail_callee))
    }

    /// Roughly how many ops are left after optimizing.
    pub fn size(&self) -> usize {
        let of_block = |block: &BlockData| {
            let ops = block
                .insts
                .iter()
                .filter(|inst| !matches!(inst.op, Op::Const(_) | Op::Literal(_) | Op::Move | Op::Borrow));
            ops.map(|inst| 1 + inst.args.len() / 4).sum::<usize>() + block.terminator.edges.len().max(1)
        };
        self.types.len() / 16 + self.blocks.values().map(of_block).sum::<usize>()
    }

    /// Every op of every block, reachable or not.
    pub fn insts(&self) -> impl Iterator<Item = &Inst> {
        self.blocks.values().flat_map(|block| &block.insts)
    }
}
