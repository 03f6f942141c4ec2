//! Register allocation for code in SSA form, in linear time. It knows no instruction set.
//!
//! A scan follows the blocks in order with a picture of what each register holds. When registers run
//! out, the value that is next needed latest leaves, and is stored unless its slot has it already. A
//! join takes the picture of one predecessor, and the other edges get moves to match it.
//!
//! A loop's head is reached before its body is known, so the scan is repeated: a head then keeps just
//! the values that were in registers at the loop's end the time before. That puts spills and reloads
//! outside loops, and on the paths inside them that call.

mod facts;
mod joins;
mod moves;
mod operand;
mod scan;
mod slots;
mod terms;

pub use operand::*;
pub use terms::LiveTerms;

use crate::middle::Layout;
use facts::Facts;
use loomvm_spec::ids::{Loc, Value};
use loomvm_spec::sets::Set;
use scan::{Experience, Scan};
use smallvec::SmallVec;
use std::ops::Range;

/// Each scan learns from the one before. Loops that nest deeper than this repay a third.
const SHALLOW: u32 = 2;

/// An instruction of kind `K`.
#[derive(Debug)]
pub struct Inst<K> {
    pub kind: K,
    pub operands: SmallVec<[Operand; 4]>,
    /// The registers that it changes. No operand is in one, unless it is fixed there.
    pub clobbers: PRegSet,
    pub loc: Loc,
    /// The roots for its site record, if it needs one.
    pub held: Set,
    /// Whether a collection can happen during it.
    pub may_collect: bool,
}

/// A block, numbered as in its [`Layout`]. Only one with a single successor passes arguments or leads to a join.
#[derive(Debug, Default)]
pub struct BasicBlock {
    pub insts: Range<usize>,
    pub params: SmallVec<[VReg; 4]>,
    pub args: SmallVec<[VReg; 4]>,
    pub successors: SmallVec<[usize; 2]>,
    pub predecessors: SmallVec<[usize; 2]>,
    pub is_cold: bool,
    pub is_aligned: bool,
}

/// The code of a function.
#[derive(Debug)]
pub struct Graph<K> {
    pub insts: Vec<Inst<K>>,
    pub blocks: Vec<BasicBlock>,
    /// How many virtual registers there are.
    pub registers: usize,
    /// Those that hold terms.
    pub terms: Vec<Value>,
}

impl<K> Graph<K> {
    /// The registers that a block reads, or else those that it defines.
    fn mentions(&self, block: usize, is_read: bool) -> impl Iterator<Item = VReg> {
        let data = &self.blocks[block];
        let operands = self.insts[data.insts.clone()].iter().flat_map(|inst| &inst.operands);
        let own = operands.filter(move |operand| operand.is_read() == is_read).map(|operand| operand.vreg());
        own.chain(if is_read { &data.args } else { &data.params }.iter().copied())
    }
}

/// The registers that may be used.
#[derive(Clone, Copy)]
pub struct Machine {
    pub available: PRegSet,
    /// Those that some calls keep, which are taken last.
    pub kept: PRegSet,
}

/// A copy before an instruction. It may be from memory to memory, and must keep the flags.
#[derive(Clone, Copy, Debug)]
pub struct Move {
    pub before: usize,
    pub from: Allocation,
    pub to: Allocation,
}

#[derive(Default)]
pub struct Output {
    /// In the order in which they run.
    moves: Vec<Move>,
    /// For all operands of each instruction in turn.
    operands: Vec<Allocation>,
    first_operands: Vec<usize>,
    pub slots: u32,
    /// None if no term is live where a collection can happen.
    pub terms: Option<LiveTerms>,
}

impl Output {
    pub fn operands(&self, inst: usize) -> &[Allocation] {
        &self.operands[self.first_operands[inst]..self.first_operands[inst + 1]]
    }

    pub fn moves(&self, insts: Range<usize>) -> &[Move] {
        let [start, end] = [insts.start, insts.end].map(|inst| self.moves.partition_point(|each| each.before < inst));
        &self.moves[start..end]
    }
}

pub fn allocate<K>(graph: &Graph<K>, layout: &Layout, machine: Machine) -> Output {
    let facts = Facts::new(graph, layout);
    let mut experience = Experience::new(graph);
    let rehearsals = match layout.loops.all.is_empty() {
        true => usize::from(
            graph.insts.iter().any(|inst| !inst.clobbers.is_empty() && (inst.clobbers & machine.kept).is_empty()),
        ),
        false => 1 + usize::from(layout.loops.all.iter().any(|each| each.depth > SHALLOW)),
    };
    let mut scans =
        (0..=rehearsals).map(|turn| Scan::new(graph, &facts, machine, &mut experience, turn == rehearsals).run());
    let (mut moves, operands) = scans.find_map(|placed| placed).expect("the final scan places everything");
    moves.sort_by_key(|each| each.before);
    let mut output = Output { moves, operands, first_operands: facts.first_operands.clone(), slots: 0, terms: None };
    let slots = slots::assign(&mut output, graph, &facts);
    output.terms =
        (!experience.safepoints.is_empty()).then(|| terms::find(graph, layout, &experience.safepoints, &slots));
    output
}
