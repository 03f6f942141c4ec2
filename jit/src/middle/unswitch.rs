//! Takes checks that are the same in every trip, such as whether a buffer is writable, out of a loop
//! nest. If one would fail, a cold copy of the nest runs, which still has them where they were.

use super::counted::is_plain;
use loomvm_lowering::bytecode::{Body, Edge, Hints, Inst};
use loomvm_lowering::opt::builder::Builder;
use loomvm_lowering::opt::duplicate::{Duplicator, is_copyable};
use loomvm_lowering::opt::edit::homes;
use loomvm_lowering::opt::loops::{Loops, has_cycle};
use loomvm_spec::Op;
use loomvm_spec::ids::{Block, Value};

/// The largest nest that is copied, and the most ops that are copied in all.
const MOST_OPS: usize = 1000;
const BUDGET: usize = 4000;

pub fn unswitch(body: &mut Body) {
    if !has_cycle(body) || !body.insts().any(|inst| matches!(inst.op, Op::Require(_))) {
        return;
    }
    let (loops, mut duplicator, mut budget) = (Loops::new(body), Duplicator::default(), BUDGET);
    let homes = homes(body);
    let is_fixed = |id, inst: &Inst| matches!(inst.op, Op::Require(_)) && !loops.contains(id, homes[inst.args[0]]);
    let (mut is_done, mut chosen) = (vec![false; loops.all.len()], Vec::new());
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
        let checks = blocks.iter().flat_map(|&block| &body.blocks[block].insts).filter(|inst| is_fixed(id, inst));
        let conditions: Vec<Value> = checks.map(|inst| inst.args[0]).collect();
        if conditions.is_empty() {
            continue;
        }
        (is_done[id], budget) = (true, budget - size);
        chosen.push((id, conditions));
    }
    if chosen.is_empty() {
        return;
    }
    let preheaders: Vec<Block> = chosen.iter().map(|&(id, _)| loops.make_preheader(body, id)).collect();
    for ((id, conditions), preheader) in chosen.into_iter().zip(preheaders) {
        let (blocks, is_fixed) = (loops.blocks(id), |inst: &Inst| is_fixed(id, inst));
        let cold_head = duplicator.copy(body, blocks).blocks[&blocks[0]];
        body.blocks[cold_head].insts.iter_mut().for_each(|inst| inst.hints |= Hints::COLD);
        blocks.iter().for_each(|&block| body.blocks[block].insts.retain(|inst| !is_fixed(inst)));
        let usual = body.blocks[preheader].terminator.edges[0].clone();
        let cold = Edge { target: cold_head, ..usual.clone() };
        Builder::at_end(body, preheader).branch_on_all(&conditions, usual, &cold);
    }
    duplicator.finish_and_clean(body);
}
