//! The reachable blocks of a body, in order, with their edges both ways.

use crate::bytecode::Body;
use cranelift_entity::{EntitySet, SecondaryMap};
use loomvm_spec::ids::Block;
use smallvec::SmallVec;
use std::collections::BTreeSet;

const UNREACHABLE: u32 = u32::MAX;

/// The control-flow graph. Blocks that the entry does not reach are not in it.
pub struct Cfg {
    order: Vec<Block>,
    positions: SecondaryMap<Block, u32>,
    predecessors: SecondaryMap<Block, SmallVec<[Block; 4]>>,
    successors: SecondaryMap<Block, SmallVec<[Block; 4]>>,
}

/// The reachable blocks, each after those that dominate it.
pub fn reverse_postorder(body: &Body) -> Vec<Block> {
    let (mut order, mut seen) = (Vec::with_capacity(body.blocks.len()), EntitySet::with_capacity(body.blocks.len()));
    // Last edges are followed first, so that a branch's true side comes right after it.
    let unvisited = |block: Block| (block, body.blocks[block].terminator.edges.iter().rev());
    let mut path = Vec::with_capacity(body.blocks.len());
    path.push(unvisited(body.entry()));
    seen.insert(body.entry());
    while let Some((block, edges)) = path.last_mut() {
        if let Some(edge) = edges.find(|edge| seen.insert(edge.target)) {
            path.push(unvisited(edge.target));
        } else {
            order.push(*block);
            path.pop();
        }
    }
    order.reverse();
    order
}

impl Cfg {
    /// The graph of `body`.
    pub fn new(body: &Body) -> Self {
        let mut successors: SecondaryMap<Block, SmallVec<[Block; 4]>> = SecondaryMap::with_capacity(body.blocks.len());
        let mut positions = SecondaryMap::with_default(UNREACHABLE);
        let order = reverse_postorder(body);
        positions.resize(body.blocks.len());
        successors.resize(body.blocks.len());
        let mut predecessors: SecondaryMap<Block, SmallVec<[Block; 4]>> =
            SecondaryMap::with_capacity(body.blocks.len());
        for (position, &block) in order.iter().enumerate() {
            positions[block] = position as u32;
            for edge in &body.blocks[block].terminator.edges {
                successors[block].push(edge.target);
                predecessors[edge.target].push(block);
            }
        }
        Self { order, positions, predecessors, successors }
    }

    /// The reachable blocks in reverse postorder: each comes after those that dominate it.
    pub fn order(&self) -> &[Block] {
        &self.order
    }

    /// Where a reachable block stands in [`order`](Self::order).
    pub fn position(&self, block: Block) -> usize {
        self.positions[block] as usize
    }

    /// Whether the entry reaches `block`.
    pub fn is_reachable(&self, block: Block) -> bool {
        self.positions[block] != UNREACHABLE
    }

    /// The source of each edge into `block`, in reverse postorder. A block with two such edges repeats.
    pub fn predecessors(&self, block: Block) -> &[Block] {
        &self.predecessors[block]
    }

    /// The target of each edge out of `block`.
    pub fn successors(&self, block: Block) -> &[Block] {
        &self.successors[block]
    }

    /// Whether an edge leads back in the order. Every cycle has one, in irreducible graphs too.
    pub fn is_retreating(&self, from: Block, to: Block) -> bool {
        self.positions[to] <= self.positions[from]
    }

    /// Visits every block in order, and again its successors whenever `changes` says so.
    pub fn flow_forward(&self, changes: impl FnMut(Block) -> bool) {
        self.flow(|position| position, &self.successors, changes);
    }

    /// Visits every block from the last, and again its predecessors whenever `changes` says so.
    pub fn flow_backward(&self, changes: impl FnMut(Block) -> bool) {
        self.flow(|position| self.order.len() - 1 - position, &self.predecessors, changes);
    }

    /// Sweeps in whole passes: restarting at each retreating edge would be quadratic in their number.
    fn flow(
        &self,
        rank: impl Fn(usize) -> usize,
        dependents: &SecondaryMap<Block, SmallVec<[Block; 4]>>,
        mut changes: impl FnMut(Block) -> bool,
    ) {
        let mut next_pass = BTreeSet::new();
        for turn in 0..self.order.len() {
            let block = self.order[rank(turn)];
            if changes(block) {
                let turns = dependents[block].iter().map(|&other| rank(self.position(other)));
                next_pass.extend(turns.filter(|&other| other <= turn));
            }
        }
        while !next_pass.is_empty() {
            let mut pass = std::mem::take(&mut next_pass);
            while let Some(turn) = pass.pop_first() {
                let block = self.order[rank(turn)];
                if changes(block) {
                    for other in dependents[block].iter().map(|&other| rank(self.position(other))) {
                        if other > turn { &mut pass } else { &mut next_pass }.insert(other);
                    }
                }
            }
        }
    }
}
