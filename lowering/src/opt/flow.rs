//! Tidies the graph: unreachable and empty blocks, needless parameters, and straight chains.

use super::edit::{Aliases, Incoming, entry_counts, table, use_counts};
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
    tidy_ordered(body);
}

/// The same for a body that [`remove_unreachable`] would not change.
pub fn tidy_ordered(body: &mut Body) {
    if body.blocks.len() > 1 {
        remove_trivial_params(body);
        if merge_chains(body) | skip_empty_blocks(body) {
            remove_unreachable(body);
        }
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
    // Unreachable blocks go last, and are cut off.
    let mut names = vec![u32::MAX; body.blocks.len()];
    order.iter().zip(0..).for_each(|(old, new)| names[old.as_u32() as usize] = new);
    names.iter_mut().filter(|name| **name == u32::MAX).zip(order.len() as u32..).for_each(|(name, new)| *name = new);
    let mut blocks = Vec::from(std::mem::take(&mut body.blocks));
    for edge in blocks.iter_mut().flat_map(|block| &mut block.terminator.edges) {
        edge.target = Block::from_u32(names[edge.target.as_u32() as usize]);
    }
    for position in 0..order.len() {
        while names[position] as usize != position {
            let new = names[position] as usize;
            blocks.swap(position, new);
            names.swap(position, new);
        }
    }
    blocks.truncate(order.len());
    body.blocks = blocks.into();
}

/// Removes parameters that only ever receive one value other than themselves.
pub fn remove_trivial_params(body: &mut Body) {
    let (incoming, mut aliases) = (Incoming::new(body), Aliases::new(body));
    for round in 0..PARAMETER_ROUNDS {
        let mut changed = false;
        let mut visit = |(block, data): (Block, &BlockData)| {
            for (position, &param) in data.params.iter().enumerate() {
                let mut others =
                    incoming.args(block, position).map(|arg| aliases.resolve(arg)).filter(|&arg| arg != param);
                let only = others.next().filter(|&first| others.all(|other| other == first));
                drop(others);
                if let Some(only) = only.filter(|_| !aliases.contains(param)) {
                    aliases.set(param, only);
                    changed = true;
                }
            }
        };
        if round % 2 == 0 {
            body.blocks.iter().for_each(&mut visit)
        } else {
            body.blocks.iter().rev().for_each(&mut visit)
        }
        if !changed {
            break;
        }
    }
    aliases.apply(body);
}

/// Joins each block to its only successor, if it is that one's only predecessor. True if there were any.
fn merge_chains(body: &mut Body) -> bool {
    let (entries, mut changed) = (entry_counts(body), false);
    for block in body.blocks.keys() {
        while let Terminator { exit: Exit::Jump, edges, .. } = &body.blocks[block].terminator
            && let Edge { target, ref args } = edges[0]
            && entries[target] == 1
            && args.is_empty()
        {
            let next = &mut body.blocks[target];
            let trap = Terminator::new(Exit::Trap(Trap::Unreachable), &[], [], next.terminator.loc);
            let (mut insts, terminator) =
                (std::mem::take(&mut next.insts), std::mem::replace(&mut next.terminator, trap));
            body.blocks[block].insts.append(&mut insts);
            body.blocks[block].terminator = terminator;
            changed = true;
        }
    }
    changed
}

/// Sends edges past blocks that only jump on. False if there is no such block.
fn skip_empty_blocks(body: &mut Body) -> bool {
    let is_empty = |data: &BlockData| data.insts.is_empty() && data.terminator.exit == Exit::Jump;
    let empty = || body.blocks.values().skip(1).filter(|data| is_empty(data));
    if empty().next().is_none() {
        return false;
    }
    let uses = if empty().any(|data| !data.params.is_empty()) { use_counts(body) } else { SecondaryMap::new() };
    let mut skipped: SecondaryMap<Block, bool> = table(body.blocks.len());
    // Later blocks come first, so that a chain of empty ones is skipped whole.
    for block in body.blocks.keys().rev() {
        let data = &body.blocks[block];
        if is_empty(data) && data.params.len() <= MAX_SKIPPED_PARAMS {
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
    true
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
