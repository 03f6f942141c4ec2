//! Tidies the graph: unreachable and empty blocks, needless parameters, and straight chains.

use super::edit::{Aliases, use_counts};
use crate::analysis::reverse_postorder;
use crate::bytecode::{BlockData, Body, Edge, Exit, Terminator};
use cranelift_entity::SecondaryMap;
use loomvm_spec::Trap;
use loomvm_spec::ids::{Block, Value};

/// Each round resolves a whole chain of parameters that runs in its direction.
const PARAMETER_ROUNDS: usize = 6;

/// Runs all of this module. Afterwards the blocks are reachable and in reverse postorder.
pub fn tidy(body: &mut Body) {
    remove_unreachable(body);
    if body.blocks.len() > 1 {
        remove_trivial_params(body);
        merge_chains(body);
        skip_empty_blocks(body);
        remove_unreachable(body);
    }
}

/// Keeps the reachable blocks, numbered in reverse postorder.
pub fn remove_unreachable(body: &mut Body) {
    if body.blocks.len() == 1 {
        return;
    }
    let order = reverse_postorder(body);
    if order.iter().copied().eq(body.blocks.keys()) {
        return;
    }
    let mut names = vec![body.entry(); body.blocks.len()];
    order.iter().zip(body.blocks.keys()).for_each(|(old, new)| names[old.as_u32() as usize] = new);
    body.blocks = order.iter().map(|&block| take(body, block)).collect();
    for edge in body.blocks.values_mut().flat_map(|block| &mut block.terminator.edges) {
        edge.target = names[edge.target.as_u32() as usize];
    }
}

fn take(body: &mut Body, block: Block) -> BlockData {
    let terminator = Terminator::new(Exit::Trap(Trap::Unreachable), &[], [], body.blocks[block].terminator.loc);
    std::mem::replace(&mut body.blocks[block], BlockData { params: Default::default(), insts: Vec::new(), terminator })
}

/// Removes parameters that only ever receive one value other than themselves.
pub fn remove_trivial_params(body: &mut Body) {
    let mut received: Vec<(Block, Value, Value)> = Vec::new();
    for edge in body.blocks.values().flat_map(|block| &block.terminator.edges) {
        let pairs = body.blocks[edge.target].params.iter().zip(&edge.args);
        received.extend(pairs.map(|(&param, &arg)| (edge.target, param, arg)));
    }
    received.sort_unstable();
    let mut params: Vec<_> = received.chunk_by(|a, b| a.1 == b.1).collect();
    let mut aliases = Aliases::default();
    for _ in 0..PARAMETER_ROUNDS {
        let before = params.len();
        params.retain(|inputs| {
            let param = inputs[0].1;
            let mut others = inputs.iter().map(|input| aliases.resolve(input.2)).filter(|&arg| arg != param);
            let only = others.next().filter(|&first| others.all(|other| other == first));
            only.inspect(|&only| aliases.set(param, only)).is_none()
        });
        if params.len() == before {
            break;
        }
        params.reverse();
    }
    aliases.apply(body);
}

/// Joins each block to its only successor, if it is that one's only predecessor.
fn merge_chains(body: &mut Body) {
    let mut entries: SecondaryMap<Block, u32> = SecondaryMap::new();
    for edge in body.blocks.values().flat_map(|block| &block.terminator.edges) {
        entries[edge.target] += 1;
    }
    for block in body.blocks.keys() {
        while let Terminator { exit: Exit::Jump, edges, .. } = &body.blocks[block].terminator
            && let Edge { target, ref args } = edges[0]
            && entries[target] == 1
            && args.is_empty()
        {
            let next = take(body, target);
            body.blocks[block].insts.extend(next.insts);
            body.blocks[block].terminator = next.terminator;
        }
    }
}

/// Sends edges past blocks that only jump on.
fn skip_empty_blocks(body: &mut Body) {
    let uses = use_counts(body);
    let mut skipped: SecondaryMap<Block, bool> = SecondaryMap::new();
    // Later blocks come first, so that a chain of empty ones is skipped whole.
    for block in body.blocks.keys().rev() {
        let data = &body.blocks[block];
        if data.insts.is_empty() && data.terminator.exit == Exit::Jump && data.params.len() <= MAX_SKIPPED_PARAMS {
            let onward = &data.terminator.edges[0];
            let is_local = |&param: &Value| {
                let passed = onward.args.iter().filter(|&&arg| arg == param).count();
                passed == uses[param] as usize && (passed > 0 || !body.types[param].is_handle())
            };
            skipped[block] = onward.target != block && data.params.iter().all(is_local);
        }
        skip_from(body, block, |target| target > block && skipped[target]);
    }
    for block in body.blocks.keys() {
        skip_from(body, block, |target| target <= block && skipped[target] && !skipped[block]);
    }
}

/// Bounds the quadratic matching of parameters with arguments.
const MAX_SKIPPED_PARAMS: usize = 64;

fn skip_from(body: &mut Body, block: Block, is_skipped: impl Fn(Block) -> bool) {
    for position in 0..body.blocks[block].terminator.edges.len() {
        let edge = &body.blocks[block].terminator.edges[position];
        if is_skipped(edge.target) {
            let empty = &body.blocks[edge.target];
            let mut onward = empty.terminator.edges[0].clone();
            for arg in &mut onward.args {
                *arg = empty.params.iter().position(|param| param == arg).map_or(*arg, |index| edge.args[index]);
            }
            body.blocks[block].terminator.edges[position] = onward;
        }
    }
}
