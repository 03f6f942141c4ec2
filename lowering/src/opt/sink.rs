//! Moves each pure op down to the one block that uses it, out of loops and off paths that do not need it.

use super::loops::Loops;
use crate::bytecode::{Body, Inst};
use cranelift_entity::SecondaryMap;
use loomvm_spec::Op;
use loomvm_spec::ids::{Block, Value};

/// Bounds the walk up the dominator tree that finds a block above all uses.
const MOST_STEPS: usize = 16;

/// Sinks computations on numbers, never into a loop.
pub fn sink(body: &mut Body) {
    if body.blocks.len() == 1 {
        return;
    }
    let loops = Loops::new(body);
    // For each value, a block that dominates the uses seen so far.
    let mut wanted: SecondaryMap<Value, Option<Block>> = SecondaryMap::with_capacity(body.types.len());
    let mut arrivals: SecondaryMap<Block, Vec<Inst>> = SecondaryMap::new();
    let entry = body.entry();
    let note = |wanted: &mut Option<Block>, user: Block| {
        let mut above = std::iter::successors(Some(wanted.unwrap_or(user)), |&block| loops.dominators.parent(block))
            .take(MOST_STEPS);
        *wanted = Some(above.find(|&block| loops.dominators.dominates(block, user)).unwrap_or(entry));
    };
    for &block in loops.cfg.order().iter().rev() {
        body.blocks[block].terminator.uses().for_each(|value| note(&mut wanted[value], block));
        for inst in std::mem::take(&mut body.blocks[block].insts).into_iter().rev() {
            let is_movable = matches!(inst.op, Op::Scalar(op) if !op.can_trap())
                || inst.op == Op::Select && body.types[inst.results[0]].scalar().is_some();
            let is_better = |&target: &Block| {
                loops.dominators.dominates(block, target)
                    && loops.innermost(target).is_none_or(|id| loops.contains(id, block))
            };
            let lowest = if is_movable { wanted[inst.results[0]] } else { None };
            let mut above = std::iter::successors(lowest, |&block| loops.dominators.parent(block)).take(MOST_STEPS);
            let target = above.find(is_better).unwrap_or(block);
            inst.args.iter().for_each(|&arg| note(&mut wanted[arg], target));
            if target == block { body.blocks[block].insts.push(inst) } else { arrivals[target].push(inst) }
        }
    }
    for (block, data) in &mut body.blocks {
        data.insts.append(&mut arrivals[block]);
        data.insts.reverse();
    }
}
