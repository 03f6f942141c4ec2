//! Gives a loop a first trip of its own where that leaves the others with a float, which then needs no box.

use super::facts::Facts;
use loomvm_lowering::bytecode::Body;
use loomvm_lowering::opt::duplicate::{Duplicator, is_copyable};
use loomvm_lowering::opt::loops::{Loops, has_cycle};
use loomvm_lowering::opt::peel::peel;
use loomvm_spec::Ty;
use loomvm_spec::term::Kinds;

/// The most ops that are copied in one function.
const MOST_OPS: usize = 600;

/// True if `body` has changed.
pub fn peel_for_floats(body: &mut Body, facts: &Facts<'_>) -> bool {
    let Some(loops) = has_cycle(body).then(|| Loops::new(body)) else { return false };
    let (mut duplicator, mut budget) = (Duplicator::default(), MOST_OPS);
    // Edges are split, so no loop leads straight into another, and a copy's exits stay right.
    for (id, each) in loops.all.iter().enumerate().filter(|(_, each)| each.is_innermost) {
        let is_float = |value| facts.everywhere(value).kinds == Kinds::FLOAT;
        let back_edges = each.latches.iter().flat_map(|&latch| &body.blocks[latch].terminator.edges);
        let gains = body.blocks[each.header].params.iter().enumerate().any(|(position, &param)| {
            let mut passed =
                back_edges.clone().filter(|edge| edge.target == each.header).map(|edge| edge.args[position]);
            body.types[param] == Ty::Term && !is_float(param) && passed.all(is_float)
        });
        let size: usize = loops.blocks(id).iter().map(|&block| 1 + body.blocks[block].insts.len()).sum();
        if gains && size <= budget && loops.blocks(id).iter().all(|&block| is_copyable(body, block)) {
            budget -= size;
            peel(body, &loops, id, &mut duplicator);
        }
    }
    if budget < MOST_OPS {
        duplicator.finish_and_clean(body);
    }
    budget < MOST_OPS
}
