//! Which blocks lie on every path to which.

use crate::bytecode::Body;
use loomvm_spec::dominators::DominatorTree;
use loomvm_spec::ids::Block;

/// The dominator tree of a body's reachable blocks.
pub struct Dominators(DominatorTree);

impl Dominators {
    /// The tree of `body`.
    pub fn new(body: &Body) -> Self {
        Self(DominatorTree::new(body.blocks.len(), |block| {
            body.blocks[Block::from_u32(block)].terminator.edges.iter().map(|edge| edge.target.as_u32())
        }))
    }

    /// The immediate dominator; none for the entry.
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.0.parent(block.as_u32()).map(Block::from_u32)
    }

    /// Whether both are reachable and every path to `b` passes `a`. A block dominates itself.
    pub fn dominates(&self, a: Block, b: Block) -> bool {
        self.0.dominates(a.as_u32(), b.as_u32())
    }

    /// A reachable block's position in a preorder walk of the tree.
    pub fn preorder(&self, block: Block) -> u32 {
        self.0.preorder(block.as_u32())
    }
}
