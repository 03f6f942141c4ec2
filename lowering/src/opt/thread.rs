//! Jump threading: an edge that decides the branch at the end of its target gets its own copy of that
//! block, whose branch then folds. This turns `and`, `or` and inlined predicates into plain branches.

use super::Defs;
use super::duplicate::{Duplicator, is_copyable};
use crate::bytecode::{BlockData, Body, Exit};
use cranelift_entity::SecondaryMap;
use hashbrown::HashMap;
use loomvm_spec::Op;
use loomvm_spec::ids::{Block, Value};

/// The most ops in a block that is copied.
const MAX_OPS: usize = 6;
/// The most edges out of a block that is copied.
const MAX_EDGES: usize = 16;

/// Threads a body in reverse postorder. True if it changed.
pub fn thread(body: &mut Body) -> bool {
    // Copying the head of a cycle would give the cycle a second entry.
    let mut heads: SecondaryMap<Block, bool> = SecondaryMap::new();
    for (block, data) in &body.blocks {
        data.terminator.edges.iter().filter(|edge| edge.target <= block).for_each(|edge| heads[edge.target] = true);
    }
    let mut deciders: SecondaryMap<Block, Option<usize>> = SecondaryMap::new();
    let mut defs = None;
    for (block, data) in body.blocks.iter().filter(|(block, data)| !heads[*block] && is_small_fork(data)) {
        let defs = defs.get_or_insert_with(|| Defs::new(body));
        deciders[block] = deciding_param(data, defs).filter(|_| is_copyable(body, block));
    }
    let Some(defs) = defs else { return false };
    let mut duplicator = Duplicator::default();
    let mut copies: HashMap<(Block, i64), Block> = HashMap::new();
    // Later blocks come first, so that a copy has the edges that were threaded already.
    for block in body.blocks.keys().rev() {
        for position in 0..body.blocks[block].terminator.edges.len() {
            let edge = &body.blocks[block].terminator.edges[position];
            let target = edge.target;
            let Some(constant) = deciders[target].and_then(|param| defs.constant(edge.args[param])) else { continue };
            let copy =
                copies.entry((target, constant)).or_insert_with(|| duplicator.copy(body, &[target]).blocks[&target]);
            body.blocks[block].terminator.edges[position].target = *copy;
        }
    }
    if !copies.is_empty() {
        duplicator.finish(body);
    }
    !copies.is_empty()
}

fn is_small_fork(data: &BlockData) -> bool {
    matches!(data.terminator.exit, Exit::Branch | Exit::Switch(_))
        && !data.params.is_empty()
        && data.insts.len() <= MAX_OPS
        && data.terminator.edges.len() <= MAX_EDGES
}

/// The position of the parameter that, with constants alone, decides the block's branch.
fn deciding_param(data: &BlockData, defs: &Defs) -> Option<usize> {
    let mut value: Value = data.terminator.args[0];
    for inst in data.insts.iter().rev() {
        if inst.results.contains(&value) {
            let rest_is_constant = inst.args.iter().skip(1).all(|&arg| defs.constant(arg).is_some());
            value = *inst.args.first().filter(|_| matches!(inst.op, Op::Scalar(_)) && rest_is_constant)?;
        }
    }
    data.params.iter().position(|&param| param == value)
}
