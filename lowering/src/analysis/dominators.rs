//! Which blocks lie on every path to which.

use super::Cfg;
use loomvm_spec::dominators::DominatorTree;
use loomvm_spec::ids::Block;
use smallvec::SmallVec;

/// How far the quick way may climb the tree, for each block, before it gives up.
const STEPS_PER_BLOCK: usize = 32;

/// The dominator tree of a body's reachable blocks.
pub struct Dominators(DominatorTree);

impl Dominators {
    /// The tree of a graph.
    pub fn new(cfg: &Cfg) -> Self {
        let successors = |block| cfg.successors(Block::from_u32(block)).iter().map(|target| target.as_u32());
        Self::of_reducible(cfg).unwrap_or_else(|| Self(DominatorTree::new(cfg.block_count(), successors)))
    }

    /// Edges to a dominator change nothing. If all retreating edges are such, a block's parent is the
    /// common ancestor of its earlier predecessors, and one pass finds them all.
    fn of_reducible(cfg: &Cfg) -> Option<Self> {
        let (order, mut steps) = (cfg.order(), STEPS_PER_BLOCK * cfg.order().len());
        // By position in the order.
        let mut parents: SmallVec<[u32; 64]> = SmallVec::from_elem(0, order.len());
        let (parents, mut retreating) = (&mut parents[..], SmallVec::<[_; 8]>::new());
        for (position, &block) in order.iter().enumerate().skip(1) {
            let mut common = None;
            for &from in cfg.predecessors(block).iter().rev() {
                let mut other = cfg.position(from);
                if other >= position {
                    retreating.push((from, block));
                    continue;
                }
                let common = common.get_or_insert(other);
                while *common != other {
                    let later = if *common > other { &mut *common } else { &mut other };
                    (*later, steps) = (parents[*later] as usize, steps.checked_sub(1)?);
                }
            }
            parents[position] = common? as u32;
        }
        let pairs = order.iter().zip(&*parents).skip(1);
        let pairs = pairs.map(|(block, &parent)| (block.as_u32(), order[parent as usize].as_u32()));
        let tree = Self(DominatorTree::from_parents(cfg.block_count(), pairs));
        retreating.iter().all(|&(from, head)| tree.dominates(head, from)).then_some(tree)
    }

    /// The immediate dominator; none for the entry.
    #[inline]
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.0.parent(block.as_u32()).map(Block::from_u32)
    }

    /// Whether both are reachable and every path to `b` passes `a`. A block dominates itself.
    #[inline]
    pub fn dominates(&self, a: Block, b: Block) -> bool {
        self.0.dominates(a.as_u32(), b.as_u32())
    }

    /// A reachable block's position in a preorder walk of the tree.
    pub fn preorder(&self, block: Block) -> u32 {
        self.0.preorder(block.as_u32())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bytecode::{Body, Edge};
    use loomvm_spec::ids::Loc;

    #[test]
    fn the_quick_way_agrees_with_the_general_one() {
        let (mut rng, mut quick) = (fastrand::Rng::with_seed(4), 0);
        for _ in 0..2000 {
            let (mut body, count) = (Body::default(), rng.u32(2..12));
            for _ in 0..count {
                let block = body.new_block(Loc::from_u32(0));
                let edges = (0..rng.u8(..4)).map(|_| Edge::new(Block::from_u32(rng.u32(1..count)), &[]));
                body.blocks[block].terminator.edges = edges.collect();
            }
            let cfg = Cfg::new(&body);
            let Some(Dominators(tree)) = Dominators::of_reducible(&cfg) else { continue };
            let targets = |block| cfg.successors(Block::from_u32(block)).iter().map(|target| target.as_u32());
            let general = DominatorTree::new(body.blocks.len(), targets);
            assert!((0..count).all(|block| tree.parent(block) == general.parent(block)), "{body:?}");
            quick += 1;
        }
        assert!((500..2000).contains(&quick), "both kinds of graph must occur");
    }
}
