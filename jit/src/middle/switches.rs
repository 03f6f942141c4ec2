//! Splits each switch into a search tree whose leaves are comparisons, or switches dense enough for a table.

use super::builder::Builder;
use loomvm_lowering::bytecode::{Body, Edge, Exit, Terminator};
use loomvm_spec::ScalarOp::{Eq, Slt};

/// Fewer cases than this are compared one by one.
const LEAST_TABLE_CASES: usize = 4;
/// A table has at most this many entries for each case.
const MOST_SPREAD: u64 = 12;

pub fn expand(body: &mut Body) {
    for root in body.blocks.keys() {
        let Exit::Switch(keys) = body.blocks[root].terminator.exit else { continue };
        let Terminator { args, edges, loc, .. } = body.blocks[root].terminator.clone();
        let (keys, default) = (body.keys[keys].clone(), &edges[edges.len() - 1]);
        let mut work = vec![(root, 0..keys.len())];
        while let Some((block, cases)) = work.pop() {
            let mut subtree = |body: &mut Body, cases| {
                let block = body.new_block(loc);
                work.push((block, cases));
                Edge::new(block, &[])
            };
            let own = &keys[cases.clone()];
            body.blocks[block].terminator = if own.is_empty() {
                Terminator::jump(default.clone(), loc)
            } else if own.len() < LEAST_TABLE_CASES {
                let is_first = Builder::at_end(body, block).with(Eq, args[0], own[0]);
                let sides = [edges[cases.start].clone(), subtree(body, cases.start + 1..cases.end)];
                Terminator::new(Exit::Branch, &[is_first], sides, loc)
            } else if own[own.len() - 1].abs_diff(own[0]) < own.len() as u64 * MOST_SPREAD {
                let exit = Exit::Switch(body.keys.push(own.to_vec()));
                Terminator::new(exit, &args, edges[cases].iter().chain([default]).cloned(), loc)
            } else {
                let middle = cases.start + cases.len() / 2;
                let is_low = Builder::at_end(body, block).with(Slt, args[0], keys[middle]);
                let sides = [subtree(body, cases.start..middle), subtree(body, middle..cases.end)];
                Terminator::new(Exit::Branch, &[is_low], sides, loc)
            };
        }
    }
}
