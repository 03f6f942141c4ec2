//! The natural loops of a body. A cycle with several entries is no loop here.

use super::edit::{forwarder, redirect, table};
use crate::analysis::{Cfg, Dominators};
use crate::bytecode::{BlockData, Body, Exit};
use cranelift_entity::SecondaryMap;
use loomvm_spec::ids::Block;
use smallvec::SmallVec;
use std::ops::Range;

/// One loop. Loops go by their positions in [`Loops::all`].
pub struct Loop {
    /// The block that dominates the others.
    pub header: Block,
    /// The sources of the edges back to the header.
    pub latches: SmallVec<[Block; 2]>,
    /// The loop around it.
    pub parent: Option<usize>,
    /// One for an outermost loop.
    pub depth: u32,
    /// Whether it has no loop inside.
    pub is_innermost: bool,
    span: Range<u32>,
}

/// The loop forest, with the analyses that it is made from.
pub struct Loops {
    /// The graph.
    pub cfg: Cfg,
    /// Its dominators.
    pub dominators: Dominators,
    /// Each loop comes before the one around it.
    pub all: Vec<Loop>,
    innermost: SecondaryMap<Block, Option<u32>>,
    /// Every reachable block, in a reverse postorder in which each loop is contiguous.
    nested_order: Vec<Block>,
    positions: SecondaryMap<Block, u32>,
}

impl Loops {
    /// The loops of `body`.
    pub fn new(body: &Body) -> Self {
        let cfg = Cfg::new(body);
        let mut loops = Self {
            dominators: Dominators::new(&cfg),
            cfg,
            all: Vec::new(),
            innermost: table(body.blocks.len()),
            nested_order: Vec::new(),
            positions: SecondaryMap::with_default(u32::MAX),
        };
        loops.positions.resize(body.blocks.len());
        loops.discover();
        loops.arrange();
        loops
    }

    fn discover(&mut self) {
        // For each loop, one around it, or itself if none is known yet.
        let mut outer: Vec<usize> = Vec::new();
        let mut work = Vec::with_capacity(16);
        for &header in self.cfg.order().iter().rev() {
            let sources = self.cfg.predecessors(header);
            if sources.last().is_none_or(|&from| !self.cfg.is_retreating(from, header)) {
                continue;
            }
            let mut latches: SmallVec<[Block; 2]> =
                sources.iter().copied().filter(|&from| self.dominators.dominates(header, from)).collect();
            latches.dedup();
            if latches.is_empty() {
                continue;
            }
            let id = self.all.len();
            work.extend_from_slice(&latches);
            self.all.push(Loop { header, latches, parent: None, depth: 1, is_innermost: true, span: 0..0 });
            outer.push(id);
            self.innermost[header] = Some(id as u32);
            while let Some(block) = work.pop() {
                let Some(mut inner) = self.innermost(block) else {
                    self.innermost[block] = Some(id as u32);
                    work.extend(self.cfg.predecessors(block));
                    continue;
                };
                while inner != id {
                    let next = std::mem::replace(&mut outer[inner], id);
                    if next == inner {
                        self.all[inner].parent = Some(id);
                        self.all[id].is_innermost = false;
                        work.extend(self.cfg.predecessors(self.all[inner].header));
                    }
                    inner = if next == inner { id } else { next };
                }
            }
        }
    }

    /// Gives each loop a span as long as its blocks are many, inside its parent's.
    fn arrange(&mut self) {
        let mut sizes = vec![0; self.all.len()];
        for id in self.cfg.order().iter().filter_map(|&block| self.innermost(block)) {
            sizes[id] += 1;
        }
        for (id, each) in self.all.iter().enumerate() {
            if let Some(parent) = each.parent {
                sizes[parent] += sizes[id];
            }
        }
        self.nested_order = self.cfg.order().to_vec();
        let top = self.all.len();
        let mut next_free = vec![0; top + 1];
        for &block in self.cfg.order() {
            let id = self.innermost(block).unwrap_or(top);
            if id != top && self.all[id].header == block {
                let parent = self.all[id].parent;
                let start = next_free[parent.unwrap_or(top)];
                next_free[parent.unwrap_or(top)] += sizes[id];
                next_free[id] = start;
                self.all[id].span = start..start + sizes[id];
                self.all[id].depth = parent.map_or(1, |parent| self.all[parent].depth + 1);
            }
            self.positions[block] = next_free[id];
            self.nested_order[next_free[id] as usize] = block;
            next_free[id] += 1;
        }
    }

    /// The innermost loop that `block` is in.
    #[inline]
    pub fn innermost(&self, block: Block) -> Option<usize> {
        self.innermost[block].map(|id| id as usize)
    }

    /// How many loops `block` is in.
    pub fn depth(&self, block: Block) -> u32 {
        self.innermost(block).map_or(0, |id| self.all[id].depth)
    }

    /// Whether `block` is in a loop, or in one inside it.
    #[inline]
    pub fn contains(&self, id: usize, block: Block) -> bool {
        self.all[id].span.contains(&self.positions[block])
    }

    /// The blocks of a loop, each after those that dominate it.
    pub fn blocks(&self, id: usize) -> &[Block] {
        &self.nested_order[self.all[id].span.start as usize..self.all[id].span.end as usize]
    }

    /// Every reachable block, each after those that dominate it, with each loop in one piece.
    pub fn nested_order(&self) -> &[Block] {
        &self.nested_order
    }

    /// The sources of the edges into a loop.
    pub fn entries(&self, id: usize) -> impl Iterator<Item = Block> {
        self.cfg.predecessors(self.all[id].header).iter().copied().filter(move |&from| !self.contains(id, from))
    }

    /// Whether `block` runs in every trip of a loop that goes round.
    pub fn runs_every_trip(&self, id: usize, block: Block) -> bool {
        let latches = &self.all[id].latches;
        latches.len() <= 16 && latches.iter().all(|&latch| self.dominators.dominates(block, latch))
    }

    /// A block that only jumps to a loop's header, and is the one way in. The analyses do not learn of a new one.
    pub fn make_preheader(&self, body: &mut Body, id: usize) -> Block {
        let (header, mut entries) = (self.all[id].header, self.entries(id).collect::<SmallVec<[Block; 4]>>());
        entries.dedup();
        match entries[..] {
            [only] if body.blocks[only].terminator.exit == Exit::Jump => only,
            _ => {
                let preheader = forwarder(body, header);
                entries.into_iter().for_each(|from| redirect(body, from, header, preheader));
                preheader
            }
        }
    }
}

/// Whether a body in reverse postorder has a cycle.
pub fn has_cycle(body: &Body) -> bool {
    latches(body).next().is_some()
}

/// The blocks of a body in reverse postorder that have an edge back. It spares many passes a [`Loops`].
pub fn latches(body: &Body) -> impl Iterator<Item = (Block, &BlockData)> {
    body.blocks.iter().filter(|(block, data)| data.terminator.edges.iter().any(|edge| edge.target <= *block))
}
