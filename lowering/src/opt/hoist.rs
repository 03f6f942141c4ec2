//! Moves what a loop computes anew in each trip, but always alike, to before the loop.

use super::edit::homes;
use super::loops::{Loops, has_cycle};
use super::memory;
use crate::bytecode::{Body, Inst};
use loomvm_spec::{Effect, Op, ScalarOp};

/// Hoists from a body in reverse postorder, and cleans up after that.
pub fn hoist(body: &mut Body) {
    if !has_cycle(body) {
        return;
    }
    let (loops, mut moved) = (Loops::with_preheaders(body), false);
    let written = written_regions(body, &loops);
    let mut homes = homes(body);
    for &block in loops.cfg.order() {
        let Some(innermost) = loops.innermost(block) else { continue };
        let is_usual = loops.runs_every_trip(innermost, block);
        // Whether entering the loop leads here before anything that can be observed.
        let mut is_first = loops.all[innermost].header == block;
        for inst in std::mem::take(&mut body.blocks[block].insts) {
            let read = memory::read(&inst, &body.types);
            let leaves = |&id: &usize| {
                inst.args.iter().all(|&arg| !loops.contains(id, homes[arg]))
                    && read.is_none_or(|region| written[id] >> region & 1 == 0)
            };
            let effect = inst.op.effect();
            let is_silent = matches!(effect, Effect::Pure | Effect::ReadsGlobal);
            let reach = if inst.results.iter().any(|&result| body.types[result].is_handle()) {
                0
            } else if is_silent && is_cheap(&inst) {
                usize::MAX
            } else {
                usize::from(is_silent && is_usual || is_first && (effect == Effect::Traps || read.is_some()))
            };
            let outward = std::iter::successors(Some(innermost), |&id| loops.all[id].parent);
            let target = outward.take(reach).take_while(leaves).last().map_or(block, |id| loops.preheader(id));
            is_first &= target != block || is_silent || inst.op == Op::LoadAt;
            inst.results.iter().for_each(|&result| homes[result] = target);
            moved |= target != block;
            body.blocks[target].insts.push(inst);
        }
    }
    if moved { super::clean(body) } else { super::tidy(body) }
}

/// Whether running the op when its result is not wanted costs little.
pub fn is_cheap(inst: &Inst) -> bool {
    use ScalarOp::*;
    match inst.op {
        Op::Scalar(op) => !matches!(op, DivF | SqrtF | RemF) && !(ExpF as u8..ExtS as u8).contains(&(op as u8)),
        _ => true,
    }
}

fn written_regions(body: &Body, loops: &Loops) -> Vec<u16> {
    let mut written = vec![0; loops.all.len()];
    for (block, data) in &body.blocks {
        if let Some(id) = loops.innermost(block) {
            written[id] = data.insts.iter().fold(written[id], |all, inst| all | memory::written(inst, &body.types));
        }
    }
    for (id, each) in loops.all.iter().enumerate() {
        if let Some(parent) = each.parent {
            written[parent] |= written[id];
        }
    }
    written
}
