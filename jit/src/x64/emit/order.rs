//! The order of blocks in memory.

use crate::allocate::Output;
use crate::x64::inst::{Function, Kind};

/// For each block, where a jump to it really goes: past blocks that have no code.
pub fn destinations(function: &Function, allocation: &Output) -> Vec<usize> {
    let mut destinations: Vec<usize> = (0..function.graph.blocks.len()).collect();
    // Cycles always have code, since they spend reductions. Back edges are resolved by the second round.
    for _ in 0..2 {
        for (number, block) in function.graph.blocks.iter().enumerate().skip(1).rev() {
            let is_jump = block.insts.len() == 1 && matches!(function.graph.insts[block.insts.start].kind, Kind::Jump);
            if is_jump && allocation.moves(block.insts.clone()).is_empty() {
                destinations[number] = destinations[block.successors[0]];
            }
        }
    }
    destinations
}

/// The blocks that have code, each with whether to align it. Cold ones come last.
pub fn arrange(function: &Function, destinations: &[usize]) -> Vec<(usize, bool)> {
    let blocks = &function.graph.blocks;
    let has_code = |&block: &usize| destinations[block] == block;
    // The moves on a loop's last back edge go just before its head, so that a trip takes one jump.
    let mut leaders = vec![None; blocks.len()];
    for block in (0..blocks.len()).filter(has_code).filter(|&block| !blocks[block].is_cold) {
        let is_only_moves =
            blocks[block].insts.len() <= 1 + blocks[block].args.len() && blocks[block].predecessors.len() == 1;
        if let [head] = blocks[block].successors[..]
            && is_only_moves
            && head < block
            && has_code(&head)
        {
            leaders[head] = Some(block);
        }
    }
    let is_leader = |block: usize| blocks[block].successors.first().is_some_and(|head| leaders[*head] == Some(block));
    let mut order = Vec::new();
    for block in (0..blocks.len()).filter(has_code).filter(|&block| !is_leader(block)) {
        let aligns = [blocks[block].is_aligned, false];
        order.extend(leaders[block].into_iter().chain([block]).zip(aligns));
    }
    order.sort_by_key(|&(block, _)| blocks[block].is_cold);
    order
}
