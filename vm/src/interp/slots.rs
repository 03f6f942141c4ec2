//! Gives each value a frame slot, so that branch arguments are mostly in place already.
//!
//! Values are visited in dominance order, which for SSA form needs no interference graph. Block
//! parameters get slots that temporaries never take, and a value that flows to a parameter takes
//! that slot if it is free. A root keeps a slot of its own, so that site records can name it.

use super::plan::Plan;
use cranelift_entity::{EntitySet, SecondaryMap};
use loomvm_lowering::analysis::{Cfg, Liveness, Numbering};
use loomvm_lowering::bytecode::Body;
use loomvm_lowering::opt::edit::table;
use loomvm_spec::frame::HEADER_SLOTS;
use loomvm_spec::ids::{Block, Value};
use loomvm_spec::sets::Set;
use std::collections::BTreeSet;

/// Slot zero is the header's.
const UNASSIGNED: u32 = 0;
/// How many joins a value looks through for the parameter that it ends up in.
const LONGEST_FLOW: usize = 16;

pub(super) struct Slots {
    pub of: SecondaryMap<Value, u32>,
    /// For breaking cycles of moves, and for results that nothing reads.
    pub scratch: u32,
    /// The size of the frame.
    pub frame: u32,
}

pub(super) fn assign(body: &Body, cfg: &Cfg, plan: &Plan, results: usize) -> Slots {
    let definitions = |block: Block| {
        body.blocks[block].params.iter().chain(plan.blocks[block].steps.iter().flat_map(|step| &step.outputs)).copied()
    };
    // Most values die in their own block, and need no place in the sets.
    let mut homes: SecondaryMap<Value, Option<Block>> = table(body.types.len());
    let mut crossing = Vec::new();
    for &block in cfg.order() {
        definitions(block).for_each(|value| homes[value] = Some(block));
        let leaves = |&value: &Value| homes[value].take_if(|home| *home != block).is_some();
        plan.blocks[block].uses().filter(leaves).for_each(|value| crossing.push(value));
    }
    let liveness = Liveness::of_blocks(cfg, Numbering::new(crossing), |block| plan.blocks[block].uses(), definitions);

    let reserved = HEADER_SLOTS + body.params().len().max(results);
    let mut allocator = Allocator {
        body,
        plan,
        liveness,
        flows_to: flows(body, cfg, plan),
        of: table(body.types.len()),
        uses_ahead: table(body.types.len()),
        planned: SecondaryMap::new(),
        is_busy: vec![false; reserved],
        temporaries: EntitySet::new(),
        free: BTreeSet::new(),
    };
    let mut live = Set::EMPTY;
    for &block in cfg.order() {
        live = allocator.block(block, live, cfg);
    }
    let scratch = allocator.fresh();
    let mut of = allocator.of;
    plan.aliases.iter().for_each(|&(alias, original)| of[alias] = of[original]);
    Slots { of, scratch, frame: scratch + 1 }
}

/// The parameter whose slot each value should share: by a loop's back edge if there is one.
fn flows(body: &Body, cfg: &Cfg, plan: &Plan) -> SecondaryMap<Value, Option<Value>> {
    let mut flows_to: SecondaryMap<Value, Option<Value>> = table(body.types.len());
    let mut param_of: SecondaryMap<Value, Option<Block>> = table(body.types.len());
    for &block in cfg.order() {
        body.blocks[block].params.iter().for_each(|&param| param_of[param] = Some(block));
        for (target, args) in &plan.blocks[block].edges {
            for (arg, &param) in args.iter().zip(&body.blocks[*target].params) {
                let Some(arg) = arg.value().filter(|&arg| param_of[arg] != Some(*target)) else { continue };
                if !body.types[param].is_linear() && (flows_to[arg].is_none() || cfg.is_retreating(block, *target)) {
                    flows_to[arg] = Some(param);
                }
            }
        }
    }
    flows_to
}

struct Allocator<'a> {
    body: &'a Body,
    plan: &'a Plan,
    liveness: Liveness,
    flows_to: SecondaryMap<Value, Option<Value>>,
    of: SecondaryMap<Value, u32>,
    /// Within the current block.
    uses_ahead: SecondaryMap<Value, u32>,
    /// The slot set aside for a parameter whose block is still ahead.
    planned: SecondaryMap<Value, u32>,
    is_busy: Vec<bool>,
    temporaries: EntitySet<Value>,
    /// The temporaries that are not busy.
    free: BTreeSet<u32>,
}

impl Allocator<'_> {
    /// `previous` is what the block before left live. Returns what this one does.
    fn block(&mut self, block: Block, previous: Set, cfg: &Cfg) -> Set {
        let (live_in, live_out) = (self.liveness.live_in(block), self.liveness.live_out(cfg, block));
        for (from, to, is_busy) in [(previous, live_in, false), (live_in, previous, true)] {
            let changed = self.liveness.sets.difference(from, to);
            self.liveness.values(changed).into_iter().for_each(|value| self.mark(value, is_busy));
        }
        let planned = &self.plan.blocks[block];
        planned.uses().for_each(|value| self.uses_ahead[value] += 1);
        let params = &self.body.blocks[block].params;
        for (position, &param) in params.iter().enumerate() {
            let slot = if block == self.body.entry() {
                Some((HEADER_SLOTS + position) as u32)
            } else {
                self.preferred(param, true)
            };
            self.of[param] = slot.unwrap_or_else(|| self.fresh());
            self.mark(param, true);
        }
        params.iter().for_each(|&param| self.retire_if_dead(param, live_out));
        for step in &planned.steps {
            step.inputs.iter().filter_map(|input| input.value()).for_each(|value| self.consume(value, live_out));
            step.outputs.iter().for_each(|&output| self.define(output));
            step.outputs.iter().for_each(|&output| self.retire_if_dead(output, live_out));
        }
        planned.edge_values().for_each(|value| self.consume(value, live_out));
        live_out
    }

    fn fresh(&mut self) -> u32 {
        self.is_busy.push(false);
        self.is_busy.len() as u32 - 1
    }

    fn define(&mut self, value: Value) {
        self.of[value] = if self.body.types[value].is_linear() {
            self.fresh()
        } else if let Some(slot) = self.preferred(value, false) {
            slot
        } else {
            self.temporaries.insert(value);
            self.free.first().copied().unwrap_or_else(|| self.fresh())
        };
        self.mark(value, true);
    }

    /// The slot of the parameter that `value` is, or ends up in, if that is free.
    fn preferred(&mut self, value: Value, is_param: bool) -> Option<u32> {
        if self.body.types[value].is_linear() {
            return None;
        }
        let first = if is_param { value } else { self.flows_to[value]? };
        let mut last = first;
        for param in std::iter::successors(Some(first), |&param| self.flows_to[param]).take(LONGEST_FLOW) {
            last = param;
            if self.of[param].max(self.planned[param]) != UNASSIGNED {
                break;
            }
        }
        let known = [self.of[last], self.planned[last]].into_iter().find(|&slot| slot != UNASSIGNED);
        let slot = known.unwrap_or_else(|| self.fresh());
        self.planned[last] = slot;
        if self.is_busy[slot as usize] {
            return None;
        }
        self.planned[first] = slot;
        Some(slot)
    }

    fn mark(&mut self, value: Value, is_busy: bool) {
        let slot = self.of[value];
        self.is_busy[slot as usize] = is_busy;
        match (self.temporaries.contains(value), is_busy) {
            (true, true) => drop(self.free.remove(&slot)),
            (true, false) => drop(self.free.insert(slot)),
            (false, _) => {}
        }
    }

    fn consume(&mut self, value: Value, live_out: Set) {
        self.uses_ahead[value] -= 1;
        self.retire_if_dead(value, live_out);
    }

    fn retire_if_dead(&mut self, value: Value, live_out: Set) {
        if self.uses_ahead[value] == 0 && !self.liveness.contains(live_out, value) {
            self.mark(value, false);
        }
    }
}
