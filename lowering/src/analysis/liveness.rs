//! Which values have a use still ahead, at the borders of blocks.

use super::{Cfg, Numbering};
use crate::bytecode::{Body, Inst};
use crate::opt::edit::table;
use cranelift_entity::SecondaryMap;
use loomvm_spec::ids::{Block, Value};
use loomvm_spec::sets::{Set, Sets};

/// The live sets of the numbered values of a body.
pub struct Liveness {
    /// The values that are followed. Sets hold their numbers.
    pub numbering: Numbering,
    /// The storage of the sets.
    pub sets: Sets,
    live_in: SecondaryMap<Block, Set>,
}

impl Liveness {
    /// Liveness where every operand is a use.
    pub fn new(body: &Body, cfg: &Cfg, numbering: Numbering) -> Self {
        Self::counting(body, cfg, numbering, |_| true)
    }

    /// Liveness where only terminators and the ops that `counts` use their operands.
    pub fn counting(body: &Body, cfg: &Cfg, numbering: Numbering, counts: impl Fn(&Inst) -> bool) -> Self {
        let uses = |block: Block| {
            let data = &body.blocks[block];
            let operands = data.insts.iter().filter(|inst| counts(inst)).flat_map(|inst| &inst.args).copied();
            operands.chain(data.terminator.uses())
        };
        Self::of_blocks(cfg, numbering, uses, |block| body.blocks[block].definitions())
    }

    /// Liveness of any code in SSA form, given what each block uses and defines.
    pub fn of_blocks<U: Iterator<Item = Value>, D: Iterator<Item = Value>>(
        cfg: &Cfg,
        numbering: Numbering,
        uses: impl Fn(Block) -> U,
        definitions: impl Fn(Block) -> D,
    ) -> Self {
        let mut sets = Sets::new(numbering.values().len());
        let mut numbers = Vec::new();
        let (mut live_in, mut defined) = (table(cfg.block_count()), table(cfg.block_count()));
        for &block in cfg.order() {
            let used = set_of(&mut sets, &numbering, uses(block), &mut numbers);
            defined[block] = set_of(&mut sets, &numbering, definitions(block), &mut numbers);
            live_in[block] = sets.difference(used, defined[block]);
        }
        let mut liveness = Self { numbering, sets, live_in };
        cfg.flow_backward(|block| {
            let live_out = liveness.live_out(cfg, block);
            let through = liveness.sets.difference(live_out, defined[block]);
            let live = liveness.sets.union(liveness.live_in[block], through);
            std::mem::replace(&mut liveness.live_in[block], live) != live
        });
        liveness
    }

    /// What is live on entering `block`, apart from its parameters.
    pub fn live_in(&self, block: Block) -> Set {
        self.live_in[block]
    }

    /// What is live into any successor of `block`. Its terminator's own uses are not included.
    pub fn live_out(&mut self, cfg: &Cfg, block: Block) -> Set {
        cfg.successors(block).iter().fold(Set::EMPTY, |live, &target| self.sets.union(live, self.live_in[target]))
    }

    /// Whether `value` is followed, and in `set`.
    #[inline]
    pub fn contains(&self, set: Set, value: Value) -> bool {
        self.numbering.get(value).is_some_and(|number| self.sets.contains(set, number))
    }

    /// `set` with those of `values` that are followed.
    #[must_use]
    pub fn with(&mut self, set: Set, values: impl IntoIterator<Item = Value>) -> Set {
        let numbers = values.into_iter().filter_map(|value| self.numbering.get(value));
        numbers.fold(set, |set, number| self.sets.with(set, number))
    }

    /// `set` without `values`.
    #[must_use]
    pub fn without(&mut self, set: Set, values: impl IntoIterator<Item = Value>) -> Set {
        let numbers = values.into_iter().filter_map(|value| self.numbering.get(value));
        numbers.fold(set, |set, number| self.sets.without(set, number))
    }

    /// The values in `set`, in the order of their numbers.
    pub fn values(&self, set: Set) -> Vec<Value> {
        self.sets.members(set).into_iter().map(|number| self.numbering.value(number)).collect()
    }
}

/// The set of those of `values` that are numbered. `numbers` is room to work in.
fn set_of(sets: &mut Sets, numbering: &Numbering, values: impl Iterator<Item = Value>, numbers: &mut Vec<u32>) -> Set {
    numbers.clear();
    values.filter_map(|value| numbering.get(value)).for_each(|number| numbers.push(number));
    numbers.sort_unstable();
    sets.of_sorted(numbers)
}
