//! Jump threading: an edge that decides the branch at the end of its target gets its own copy of that
//! block, whose branch then folds. This turns `and`, `or` and inlined predicates into plain branches.

use super::Defs;
use super::duplicate::{Duplicator, is_copyable};
use super::edit::table;
use crate::bytecode::{BlockData, Body, Exit};
use cranelift_entity::SecondaryMap;
use hashbrown::HashMap;
use loomvm_spec::Op;
use loomvm_spec::ids::{Block, Value};

/// The most ops in a block that is copied.
const MAX_OPS: usize = 6;
/// The most parameters of a block that is copied.
const MAX_PARAMS: usize = 32;
/// The most edges out of a block that is copied.
const MAX_EDGES: usize = 16;

/// Copies in a row can form a second path, along which each value that outlives its block needs a
/// parameter at every later join. That is quadratic, so one round copies only this many such values.
const MAX_ESCAPING: usize = 200;
/// Nor does it copy one that is used more than this many blocks later.
const MAX_REACH: u32 = 200;

/// Threads a body in reverse postorder. True if it changed.
pub fn thread(body: &mut Body) -> bool {
    // Copying the head of a cycle would give the cycle a second entry.
    let mut heads: SecondaryMap<Block, bool> = table(body.blocks.len());
    for (block, data) in &body.blocks {
        data.terminator.edges.iter().filter(|edge| edge.target <= block).for_each(|edge| heads[edge.target] = true);
    }
    let mut deciders: SecondaryMap<Block, Option<usize>> = SecondaryMap::new();
    let forks: Vec<Block> =
        body.blocks.keys().filter(|&block| !heads[block] && is_small_fork(&body.blocks[block])).collect();
    if forks.is_empty() {
        return false;
    }
    let (defs, mut budget) = (Defs::new(body), MAX_ESCAPING);
    for block in forks {
        if let Some(param) = deciding_param(&body.blocks[block], &defs).filter(|_| is_copyable(body, block)) {
            deciders[block] = Some(param);
        }
    }
    if deciders.is_empty() {
        return false;
    }
    let mut last_users: SecondaryMap<Value, u32> = table(body.types.len());
    for (block, data) in &body.blocks {
        data.uses().for_each(|value| last_users[value] = block.as_u32());
    }
    let mut is_affordable = |block: Block, data: &BlockData| {
        let reaches = || data.definitions().map(|value| last_users[value].saturating_sub(block.as_u32()));
        reaches().all(|reach| reach <= MAX_REACH)
            && budget.checked_sub(reaches().filter(|&reach| reach > 0).count()).map(|rest| budget = rest).is_some()
    };
    let mut duplicator = Duplicator::default();
    let mut copies: HashMap<(Block, i64), Block> = HashMap::new();
    // Later blocks come first, so that a copy has the edges that were threaded already.
    for block in body.blocks.keys().rev() {
        for position in 0..body.blocks[block].terminator.edges.len() {
            let edge = &body.blocks[block].terminator.edges[position];
            let target = edge.target;
            let Some(constant) = deciders[target].and_then(|param| defs.constant(edge.args[param])) else { continue };
            let copy = copies.entry((target, constant)).or_insert_with(|| {
                if is_affordable(target, &body.blocks[target]) {
                    duplicator.copy(body, &[target]).blocks[&target]
                } else {
                    target
                }
            });
            body.blocks[block].terminator.edges[position].target = *copy;
        }
    }
    let changed = copies.iter().any(|(&(target, _), &copy)| copy != target);
    if changed {
        duplicator.finish(body);
    }
    changed
}

fn is_small_fork(data: &BlockData) -> bool {
    matches!(data.terminator.exit, Exit::Branch | Exit::Switch(_))
        && (1..=MAX_PARAMS).contains(&data.params.len())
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
