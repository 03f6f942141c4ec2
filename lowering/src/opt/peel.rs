//! Gives the first trip of a loop nest a copy of its own.
//!
//! Entering a nest in the middle hides what is known about its variables. If only the copy is entered
//! that way, all later trips run code as good as the function's own.

use super::duplicate::{Duplicator, is_copyable};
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
    let (mut body, mut duplicator, header) = (original.clone(), Duplicator::default(), loops.all[nest].header);
    let copy = duplicator.copy(&mut body, loops.blocks(nest));
    loops.entries(nest).for_each(|from| redirect(&mut body, from, header, copy.blocks[&header]));
    loops.all[nest]
        .latches
        .iter()
        .for_each(|latch| redirect(&mut body, copy.blocks[latch], copy.blocks[&header], header));
    duplicator.finish(&mut body);
    let originals = copy.values.iter().map(|(&original, &copy)| (copy, original)).collect();
    Some(Peeled { body, block: copy.blocks[&head], originals })
}
