//! Finds uses of handles that some path has already ended.

use super::Point;
use crate::analysis::{Cfg, Numbering};
use crate::bytecode::{Body, Inst};
use cranelift_entity::SecondaryMap;
use loomvm_spec::Ty;
use loomvm_spec::ids::{Block, Value};
use loomvm_spec::sets::{Set, Sets};

/// Explaining a misuse searches the graph, and nobody reads more than this many for one function.
const MOST_REPORTED: usize = 100;

/// Which endings count.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stage {
    /// Releases, moves, and owners as operands of calls and returns (O38).
    AsWritten,
    /// Owners as branch arguments (O39).
    Forwarding,
}

impl Stage {
    fn inst_ends(self, inst: &Inst, ty: Ty) -> bool {
        // In the source, a call leaves its pointer operands usable.
        self == Self::AsWritten && inst.op.ends(ty) && (ty.is_owner() || inst.op.callee().is_none())
    }

    /// Whether `point` ends its operand `value`, such that a later use is possible.
    pub fn ends(self, body: &Body, point: Point, value: Value) -> bool {
        match point.inst(body) {
            Some(inst) => self.inst_ends(inst, body.types[value]),
            None => self == Self::Forwarding,
        }
    }
}

#[derive(Clone)]
pub(super) struct Misuse {
    pub at: Point,
    pub value: Value,
    /// The op itself ends the value twice.
    pub is_repeat: bool,
}

/// The misuses, in reverse postorder.
pub(super) fn misuses(body: &Body, cfg: &Cfg, stage: Stage) -> Vec<Misuse> {
    let numbering = Numbering::of_type(body, if stage == Stage::AsWritten { Ty::is_handle } else { Ty::is_owner });
    let sets = Sets::new(numbering.values().len());
    let mut flow = Flow { body, stage, numbering, sets, on_entry: SecondaryMap::new(), found: SecondaryMap::new() };
    cfg.flow_forward(|block| flow.visit(block));
    cfg.order().iter().flat_map(|&block| std::mem::take(&mut flow.found[block])).take(MOST_REPORTED).collect()
}

struct Flow<'a> {
    body: &'a Body,
    stage: Stage,
    numbering: Numbering,
    sets: Sets,
    /// The handles that some path into the block has ended.
    on_entry: SecondaryMap<Block, Set>,
    /// From the latest visit of each block.
    found: SecondaryMap<Block, Vec<Misuse>>,
}

impl Flow<'_> {
    /// True if a successor learned something.
    fn visit(&mut self, block: Block) -> bool {
        let (body, stage) = (self.body, self.stage);
        let data = &body.blocks[block];
        self.found[block].clear();
        let mut ended = self.define(self.on_entry[block], &data.params);
        for (position, inst) in data.insts.iter().enumerate() {
            ended = self.apply(ended, Point { block, position }, &inst.args, |ty| stage.inst_ends(inst, ty));
            ended = self.define(ended, &inst.results);
        }
        let at = Point::terminator(body, block);
        let consumes = stage == Stage::AsWritten && data.terminator.exit.leaves();
        self.apply(ended, at, &data.terminator.args, |ty| consumes && ty.is_owner());
        let mut changed = false;
        for edge in &data.terminator.edges {
            let after = self.apply(ended, at, &edge.args, |_| stage == Stage::Forwarding);
            let merged = self.sets.union(self.on_entry[edge.target], after);
            changed |= std::mem::replace(&mut self.on_entry[edge.target], merged) != merged;
        }
        changed
    }

    fn define(&mut self, ended: Set, values: &[Value]) -> Set {
        values
            .iter()
            .filter_map(|&value| self.numbering.get(value))
            .fold(ended, |set, number| self.sets.without(set, number))
    }

    fn apply(&mut self, before: Set, at: Point, operands: &[Value], ends: impl Fn(Ty) -> bool) -> Set {
        let mut after = before;
        for (value, number) in operands.iter().filter_map(|&value| Some((value, self.numbering.get(value)?))) {
            if self.sets.contains(after, number) {
                let found = &mut self.found[at.block];
                if found.len() < MOST_REPORTED && !found.iter().any(|other| (other.at, other.value) == (at, value)) {
                    found.push(Misuse { at, value, is_repeat: !self.sets.contains(before, number) });
                }
            } else if ends(self.body.types[value]) {
                after = self.sets.with(after, number);
            }
        }
        after
    }
}
