//! If-conversion: a branch whose sides only compute a little becomes `select`s, which cannot be mispredicted.

use super::hoist::is_cheap;
use crate::bytecode::{Body, Edge, Exit, Inst, Terminator};
use cranelift_entity::SecondaryMap;
use loomvm_spec::ids::Block;
use loomvm_spec::{Effect, Op};

/// The most ops, selects included, that replace one branch.
const MOST_OPS: usize = 9;

/// Converts the innermost such branches of a body in reverse postorder. True if there were any.
pub fn convert_branches(body: &mut Body) -> bool {
    let mut entries: SecondaryMap<Block, u32> = SecondaryMap::new();
    for edge in body.blocks.values().flat_map(|block| &block.terminator.edges) {
        entries[edge.target] += 1;
    }
    let mut changed = false;
    for block in body.blocks.keys().rev() {
        let Terminator { exit: Exit::Branch, args, edges, loc } = &body.blocks[block].terminator else { continue };
        let (condition, loc) = (args[0], *loc);
        let [(yes_ops, yes), (no_ops, no)] =
            [0, 1].map(|side| side_of(body, &edges[side], entries[edges[side].target]));
        let differing = || yes.args.iter().zip(&no.args).filter(|(a, b)| a != b);
        if yes.target != no.target
            || yes_ops.len() + no_ops.len() + differing().count() > MOST_OPS
            || differing().any(|(&a, _)| body.types[a].scalar().is_none())
        {
            continue;
        }
        let (mut joined, others) = (yes.clone(), no.args.clone());
        let mut ops = [yes_ops, no_ops].concat();
        for (arg, other) in joined.args.iter_mut().zip(others).filter(|(a, b)| **a != *b) {
            let chosen = body.new_value(body.types[other]);
            ops.push(Inst::new(Op::Select, &[condition, std::mem::replace(arg, chosen), other], &[chosen], loc));
        }
        body.blocks[block].insts.append(&mut ops);
        body.blocks[block].terminator = Terminator::jump(joined, loc);
        changed = true;
    }
    if changed {
        super::flow::remove_unreachable(body);
    }
    changed
}

/// The ops that an edge leads through, if they may run either way, and the edge after them.
fn side_of<'a>(body: &'a Body, edge: &'a Edge, entries: u32) -> (&'a [Inst], &'a Edge) {
    let data = &body.blocks[edge.target];
    let is_harmless =
        |inst: &Inst| inst.op.effect() == Effect::Pure && is_cheap(inst) && !body.types[inst.results[0]].is_handle();
    let is_side = entries == 1 && edge.args.is_empty() && data.terminator.exit == Exit::Jump;
    if is_side && data.insts.len() <= MOST_OPS && data.insts.iter().all(is_harmless) {
        (&data.insts, &data.terminator.edges[0])
    } else {
        (&[], edge)
    }
}
