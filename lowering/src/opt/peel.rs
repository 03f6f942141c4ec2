//! Gives the first trip of a loop nest a copy of its own.
//!
//! Entering a nest in the middle hides what is known about its variables. If only the copy is entered
//! that way, all later trips run code as good as the function's own.

use super::duplicate::{Copied, Duplicator, is_copyable};
use super::edit::redirect;
use super::loops::Loops;
use crate::bytecode::Body;
use hashbrown::HashMap;
use loomvm_spec::ids::{Block, Value};

/// The largest nest that is copied.
const MAX_OPS: usize = 1500;

/// A body in which a loop's first trip is a copy.
pub struct Peeled {
    /// It does what the original does.
    pub body: Body,
    /// The copy of the block that was asked for.
    pub block: Block,
    /// The original of each value of the copy.
    pub originals: HashMap<Value, Value>,
}

/// Leads the entries of a loop to a copy of it, whose back edges lead to the loop.
pub fn peel(body: &mut Body, loops: &Loops, id: usize, duplicator: &mut Duplicator) -> Copied {
    let (header, copy) = (loops.all[id].header, duplicator.copy(body, loops.blocks(id)));
    loops.entries(id).for_each(|from| redirect(body, from, header, copy.blocks[&header]));
    loops.all[id].latches.iter().for_each(|latch| redirect(body, copy.blocks[latch], copy.blocks[&header], header));
    copy
}

/// Peels the outermost small loop around the loop that `head` is in.
pub fn peel_around(original: &Body, head: Block) -> Option<Peeled> {
    let loops = Loops::new(original);
    let is_small = |&id: &usize| {
        let blocks = loops.blocks(id);
        blocks.iter().map(|&block| 1 + original.blocks[block].insts.len()).sum::<usize>() <= MAX_OPS
            && blocks.iter().all(|&block| is_copyable(original, block))
    };
    let outward = std::iter::successors(loops.innermost(head), |&id| loops.all[id].parent);
    let nest = outward.skip(1).take_while(is_small).last()?;
    let (mut body, mut duplicator) = (original.clone(), Duplicator::default());
    let copy = peel(&mut body, &loops, nest, &mut duplicator);
    duplicator.finish(&mut body);
    let originals = copy.values.iter().map(|(&original, &copy)| (copy, original)).collect();
    Some(Peeled { body, block: copy.blocks[&head], originals })
}
