//! Splits each switch into a search tree whose leaves are comparisons, or switches dense enough for a table.

use loomvm_lowering::bytecode::{Body, Edge, Exit, Terminator};
use loomvm_lowering::opt::Defs;
use loomvm_lowering::opt::builder::Builder;
use loomvm_spec::Op;
use loomvm_spec::ScalarOp::{Eq, Slt, Sub};

/// Fewer cases than this are compared one by one.
const LEAST_TABLE_CASES: usize = 4;
/// A table has at most this many entries for each case.
const MOST_SPREAD: u64 = 12;

fn is_dense(keys: &[i64]) -> bool {
    keys.len() >= LEAST_TABLE_CASES && keys[keys.len() - 1].abs_diff(keys[0]) < keys.len() as u64 * MOST_SPREAD
}

/// Turns each dense switch that only chooses among constants into reads of tables.
pub fn tabulate(body: &mut Body) {
    let mut defs = None;
    for block in body.blocks.keys() {
        let Exit::Switch(keys) = body.blocks[block].terminator.exit else { continue };
        let (Terminator { args, edges, .. }, keys) = (body.blocks[block].terminator.clone(), body.keys[keys].clone());
        let (mut joined, defs) = (edges[keys.len()].clone(), defs.get_or_insert_with(|| Defs::new(body)));
        if !is_dense(&keys) || edges.iter().any(|edge| edge.target != joined.target) {
            continue;
        }
        let table = |position: usize| {
            let mut table =
                vec![defs.constant(joined.args[position])?; keys[keys.len() - 1].abs_diff(keys[0]) as usize + 2];
            for (key, edge) in keys.iter().zip(&edges) {
                table[key.abs_diff(keys[0]) as usize] = defs.constant(edge.args[position])?;
            }
            Some((position, table))
        };
        let differing = (0..joined.args.len())
            .filter(|&position| edges.iter().any(|edge| edge.args[position] != joined.args[position]));
        let Some(tables) = differing.map(table).collect::<Option<Vec<_>>>() else { continue };
        let mut builder = Builder::at_end(body, block);
        let index = builder.with(Sub, args[0], keys[0]);
        for (position, table) in tables {
            let (op, ty) = (Op::Pick(builder.body.keys.push(table)), builder.body.types[joined.args[position]]);
            joined.args[position] = builder.value(op, &[index], ty);
        }
        builder.jump(joined);
    }
}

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
            } else if is_dense(own) {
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
