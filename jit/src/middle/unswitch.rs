//! Takes checks that are the same in every trip, such as whether a buffer is writable, out of a loop
//! nest. If one would fail, a cold copy of the nest runs, which still has them where they were.

use super::builder::Builder;
use super::counted::is_plain;
use loomvm_lowering::bytecode::{Body, Edge, Hints, Inst};
use loomvm_lowering::opt::duplicate::{Duplicator, is_copyable};
use loomvm_lowering::opt::edit::homes;
use loomvm_lowering::opt::loops::{Loops, has_cycle};
use loomvm_spec::Op;
use loomvm_spec::ids::Value;

/// The largest nest that is copied, and the most ops that are copied in all.
const MOST_OPS: usize = 1000;
const BUDGET: usize = 4000;

pub fn unswitch(body: &mut Body) {
    if !has_cycle(body) || !body.insts().any(|inst| matches!(inst.op, Op::Require(_))) {
        return;
    }
    let (loops, mut duplicator, mut budget) = (Loops::with_preheaders(body), Duplicator::default(), BUDGET);
    let homes = homes(body);
    let mut is_done = vec![false; loops.all.len()];
    for id in (0..loops.all.len()).rev() {
        let blocks = loops.blocks(id);
        is_done[id] = loops.all[id].parent.is_some_and(|parent| is_done[parent]);
        let size = blocks.iter().take(MOST_OPS).map(|&block| 1 + body.blocks[block].insts.len()).sum::<usize>();
        if is_done[id] || size >= MOST_OPS.min(budget) || !blocks.iter().all(|&block| is_copyable(body, block)) {
            continue;
        }
        // Such a loop is most likely counted, and gets a copy without them anyway.
        if loops.all[id].is_innermost
            && matches!(loops.all[id].latches[..], [latch] if is_plain(body, &loops, id, latch))
        {
            continue;
        }
        let is_fixed = |inst: &Inst| matches!(inst.op, Op::Require(_)) && !loops.contains(id, homes[inst.args[0]]);
        let checks = blocks.iter().flat_map(|&block| &body.blocks[block].insts).filter(|inst| is_fixed(inst));
        let conditions: Vec<Value> = checks.map(|inst| inst.args[0]).collect();
        if conditions.is_empty() {
            continue;
        }
        (is_done[id], budget) = (true, budget - size);
        let cold_head = duplicator.copy(body, blocks).blocks[&blocks[0]];
        body.blocks[cold_head].insts.iter_mut().for_each(|inst| inst.hints |= Hints::COLD);
        blocks.iter().for_each(|&block| body.blocks[block].insts.retain(|inst| !is_fixed(inst)));
        let usual = body.blocks[loops.preheader(id)].terminator.edges[0].clone();
        let cold = Edge { target: cold_head, ..usual.clone() };
        Builder::at_end(body, loops.preheader(id)).branch_on_all(&conditions, usual, &cold);
    }
    duplicator.finish_and_clean(body);
}
