//! Moves the test of a loop from its top to its bottom, so that a trip takes one branch, not two.

use super::duplicate::{Duplicator, is_copyable};
use super::edit::redirect;
use super::loops::{Loops, latches};
use crate::bytecode::{BlockData, Body, Exit};
use cranelift_entity::EntitySet;
use loomvm_spec::Ty;
use loomvm_spec::ids::Block;

/// The most ops that a test may have, since it is copied.
const MAX_TEST_OPS: usize = 24;

/// Gives each loop that tests first a copy of that test at its entry. True if any changed.
pub fn rotate(body: &mut Body) -> bool {
    // Each back edge is a loop's only one, beside a way on.
    let mut heads = EntitySet::new();
    let is_rotated = |(block, data): (Block, &BlockData)| match data.terminator.edges[..] {
        [ref a, ref b] if data.terminator.exit == Exit::Branch => {
            a.target.max(b.target) > block && heads.insert(a.target.min(b.target))
        }
        _ => false,
    };
    if latches(body).all(is_rotated) {
        return false;
    }
    let loops = Loops::new(body);
    let tests_first = |&id: &usize| {
        let (header, latches) = (loops.all[id].header, &loops.all[id].latches);
        let exits = |block: Block| {
            body.blocks[block].terminator.exit == Exit::Branch
                && loops.cfg.successors(block).iter().any(|&target| !loops.contains(id, target))
        };
        exits(header)
            && !latches.iter().all(|&latch| exits(latch))
            && !latches.contains(&header)
            && body.blocks[header].insts.len() <= MAX_TEST_OPS
            && is_copyable(body, header)
            // A term that its head reads or makes would be carried round the loop, with less known about it.
            && body.blocks[header].insts.iter().flat_map(|inst| &inst.results).all(|&result| body.types[result] != Ty::Term)
    };
    let rotated: Vec<usize> = (0..loops.all.len()).filter(tests_first).collect();
    if rotated.is_empty() {
        return false;
    }
    let mut duplicator = Duplicator::default();
    let preheaders: Vec<Block> = rotated.iter().map(|&id| loops.make_preheader(body, id)).collect();
    for (id, preheader) in rotated.into_iter().zip(preheaders) {
        let header = loops.all[id].header;
        let guard = duplicator.copy(body, &[header]).blocks[&header];
        redirect(body, preheader, header, guard);
    }
    duplicator.finish(body);
    true
}
