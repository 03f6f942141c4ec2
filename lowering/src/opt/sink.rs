//! Moves each pure op down to the one block that uses it, out of loops and off paths that do not need it.

use super::edit::table;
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
    let mut wanted: SecondaryMap<Value, Option<Block>> = table(body.types.len());
    let mut arrivals: Vec<(Block, Inst)> = Vec::new();
    let (entry, dominators) = (body.entry(), &loops.dominators);
    let above = |block: Block| std::iter::successors(Some(block), |&block| dominators.parent(block)).take(MOST_STEPS);
    let note = |wanted: &mut Option<Block>, user: Block| {
        let common = |seen| above(seen).find(|&block| dominators.dominates(block, user)).unwrap_or(entry);
        *wanted = Some(wanted.filter(|&seen| seen != user).map_or(user, common));
    };
    for &block in loops.cfg.order().iter().rev() {
        let data = &mut body.blocks[block];
        data.terminator.uses().for_each(|value| note(&mut wanted[value], block));
        let before = arrivals.len();
        for inst in data.insts.iter().rev() {
            let is_movable = matches!(inst.op, Op::Scalar(op) if !op.can_trap())
                || inst.op == Op::Select && body.types[inst.results[0]].scalar().is_some();
            let is_better = |&target: &Block| {
                dominators.dominates(block, target)
                    && loops.innermost(target).is_none_or(|id| loops.contains(id, block))
            };
            let lowest = if is_movable { wanted[inst.results[0]] } else { None };
            let target = lowest
                .filter(|&lowest| lowest != block)
                .and_then(|lowest| above(lowest).find(is_better))
                .unwrap_or(block);
            inst.args.iter().for_each(|&arg| note(&mut wanted[arg], target));
            if target != block {
                arrivals.push((target, inst.clone()));
            }
        }
        if arrivals.len() > before {
            let mut leaving = arrivals[before..].iter().rev().peekable();
            data.insts.retain(|inst| leaving.next_if(|(_, moved)| moved.results == inst.results).is_none());
        }
    }
    arrivals.reverse();
    arrivals.sort_by_key(|arrival| arrival.0);
    for group in arrivals.chunk_by(|a, b| a.0 == b.0) {
        body.blocks[group[0].0].insts.splice(0..0, group.iter().map(|arrival| arrival.1.clone()));
    }
}
