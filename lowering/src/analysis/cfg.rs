//! The reachable blocks of a body, in order, with their edges both ways.

use crate::bytecode::Body;
use loomvm_spec::ids::Block;
use smallvec::SmallVec;
use std::collections::BTreeSet;

const UNREACHABLE: u32 = u32::MAX;

/// The control-flow graph. Blocks that the entry does not reach are not in it.
pub struct Cfg {
    order: Vec<Block>,
    nodes: Vec<Node>,
    /// The lists of all successors, then those of all predecessors.
    lists: Vec<Block>,
}

/// Each list is a start and an end in [`Cfg::lists`].
#[derive(Clone, Copy)]
struct Node {
    position: u32,
    predecessors: [u32; 2],
    successors: [u32; 2],
}

const ABSENT: Node = Node { position: UNREACHABLE, predecessors: [0; 2], successors: [0; 2] };

/// The reachable blocks, each after those that dominate it.
pub fn reverse_postorder(body: &Body) -> Vec<Block> {
    let mut order = Vec::with_capacity(body.blocks.len());
    // For each block that was met: the block before it on the path, and how many of its edges are left.
    let mut met: SmallVec<[(Block, u32); 64]> = SmallVec::from_elem((body.entry(), UNREACHABLE), body.blocks.len());
    let (met, mut block) = (&mut met[..], body.entry());
    let mut edges = &body.blocks[block].terminator.edges[..];
    met[0].1 = 0;
    loop {
        // Last edges are followed first, so that a branch's true side comes right after it.
        if let Some(edge) = edges.split_off_last() {
            if met[edge.target.as_u32() as usize].1 == UNREACHABLE {
                met[block.as_u32() as usize].1 = edges.len() as u32;
                met[edge.target.as_u32() as usize] = (block, 0);
                (block, edges) = (edge.target, &body.blocks[edge.target].terminator.edges);
            }
            continue;
        }
        order.push(block);
        if block == body.entry() {
            order.reverse();
            return order;
        }
        block = met[block.as_u32() as usize].0;
        edges = &body.blocks[block].terminator.edges[..met[block.as_u32() as usize].1 as usize];
    }
}

impl Cfg {
    /// The graph of `body`.
    pub fn new(body: &Body) -> Self {
        let (order, mut nodes) = (reverse_postorder(body), vec![ABSENT; body.blocks.len()]);
        let mut lists = Vec::with_capacity(4 * order.len());
        for (position, &block) in order.iter().enumerate() {
            let start = lists.len() as u32;
            for edge in &body.blocks[block].terminator.edges {
                lists.push(edge.target);
                nodes[edge.target.as_u32() as usize].predecessors[1] += 1;
            }
            let node = &mut nodes[block.as_u32() as usize];
            (node.position, node.successors) = (position as u32, [start, lists.len() as u32]);
        }
        let mut end = lists.len() as u32;
        for node in &mut nodes {
            end += std::mem::replace(&mut node.predecessors, [end; 2])[1];
        }
        lists.resize(end as usize, body.entry());
        for &block in &order {
            let [start, end] = nodes[block.as_u32() as usize].successors;
            for edge in start..end {
                let filled = &mut nodes[lists[edge as usize].as_u32() as usize].predecessors[1];
                lists[*filled as usize] = block;
                *filled += 1;
            }
        }
        Self { order, nodes, lists }
    }

    /// A block that is newer than the graph is unreachable.
    #[inline]
    fn node(&self, block: Block) -> &Node {
        self.nodes.get(block.as_u32() as usize).unwrap_or(&ABSENT)
    }

    #[inline]
    fn list(&self, [start, end]: [u32; 2]) -> &[Block] {
        &self.lists[start as usize..end as usize]
    }

    /// How many blocks the body has, reachable or not.
    pub fn block_count(&self) -> usize {
        self.nodes.len()
    }

    /// The reachable blocks in reverse postorder: each comes after those that dominate it.
    pub fn order(&self) -> &[Block] {
        &self.order
    }

    /// Where a reachable block stands in [`order`](Self::order).
    #[inline]
    pub fn position(&self, block: Block) -> usize {
        self.node(block).position as usize
    }

    /// Whether the entry reaches `block`.
    pub fn is_reachable(&self, block: Block) -> bool {
        self.node(block).position != UNREACHABLE
    }

    /// The source of each edge into `block`, in reverse postorder. A block with two such edges repeats.
    #[inline]
    pub fn predecessors(&self, block: Block) -> &[Block] {
        self.list(self.node(block).predecessors)
    }

    /// The target of each edge out of `block`.
    #[inline]
    pub fn successors(&self, block: Block) -> &[Block] {
        self.list(self.node(block).successors)
    }

    /// Whether an edge leads back in the order. Every cycle has one, in irreducible graphs too.
    #[inline]
    pub fn is_retreating(&self, from: Block, to: Block) -> bool {
        self.position(to) <= self.position(from)
    }

    /// Visits every block in order, and again its successors whenever `changes` says so.
    pub fn flow_forward(&self, changes: impl FnMut(Block) -> bool) {
        self.flow(|position| position, Self::successors, changes);
    }

    /// Visits every block from the last, and again its predecessors whenever `changes` says so.
    pub fn flow_backward(&self, changes: impl FnMut(Block) -> bool) {
        self.flow(|position| self.order.len() - 1 - position, Self::predecessors, changes);
    }

    /// Sweeps in whole passes: restarting at each retreating edge would be quadratic in their number.
    fn flow(
        &self,
        rank: impl Fn(usize) -> usize,
        dependents: impl Fn(&Self, Block) -> &[Block],
        mut changes: impl FnMut(Block) -> bool,
    ) {
        let mut next_pass = BTreeSet::new();
        for turn in 0..self.order.len() {
            let block = self.order[rank(turn)];
            if changes(block) {
                let turns = dependents(self, block).iter().map(|&other| rank(self.position(other)));
                next_pass.extend(turns.filter(|&other| other <= turn));
            }
        }
        while !next_pass.is_empty() {
            let mut pass = std::mem::take(&mut next_pass);
            while let Some(turn) = pass.pop_first() {
                let block = self.order[rank(turn)];
                if changes(block) {
                    for other in dependents(self, block).iter().map(|&other| rank(self.position(other))) {
                        if other > turn { &mut pass } else { &mut next_pass }.insert(other);
                    }
                }
            }
        }
    }
}
