//! Moves what a loop computes anew in each trip, but always alike, to before the loop.

use super::edit::homes;
use super::loops::{Loops, has_cycle};
use super::memory;
use crate::bytecode::{Body, Inst};
use loomvm_spec::{Effect, Op, ScalarOp};

/// Hoists from a body in reverse postorder, and cleans up if anything moved.
pub fn hoist(body: &mut Body) {
    if move_invariants(body) {
        super::clean(body);
    }
}

/// The same for a body that needs cleaning anyway.
pub fn hoist_and_clean(body: &mut Body) {
    move_invariants(body);
    super::clean(body);
}

fn move_invariants(body: &mut Body) -> bool {
    if !has_cycle(body) {
        return false;
    }
    let loops = Loops::new(body);
    let (written, mut homes) = (written_regions(body, &loops), homes(body));
    let mut hoisted: Vec<Vec<Inst>> = vec![Vec::new(); loops.all.len()];
    let outside = |id: usize| loops.all[id].parent.map_or(loops.cfg.order()[0], |parent| loops.all[parent].header);
    for &block in loops.cfg.order() {
        let Some(innermost) = loops.innermost(block) else { continue };
        let (is_usual, types) = (loops.runs_every_trip(innermost, block), &body.types);
        // Whether entering the loop leads here before anything that can be observed.
        let mut is_first = loops.all[innermost].header == block;
        body.blocks[block].insts.retain(|inst| {
            let read = memory::read(inst, types);
            let leaves = |&id: &usize| {
                inst.args.iter().all(|&arg| !loops.contains(id, homes[arg]))
                    && read.is_none_or(|region| written[id] >> region & 1 == 0)
            };
            let effect = inst.op.effect();
            let is_silent = matches!(effect, Effect::Pure | Effect::ReadsGlobal);
            let reach = if inst.results.iter().any(|&result| types[result].is_handle()) {
                0
            } else if is_silent && is_cheap(inst) {
                usize::MAX
            } else {
                usize::from(is_silent && is_usual || is_first && (effect == Effect::Traps || read.is_some()))
            };
            let outward = std::iter::successors(Some(innermost), |&id| loops.all[id].parent);
            let left = outward.take(reach).take_while(leaves).last();
            is_first &= left.is_some() || is_silent || inst.op == Op::LoadAt;
            if let Some(id) = left {
                inst.results.iter().for_each(|&result| homes[result] = outside(id));
                hoisted[id].push(inst.clone());
            }
            left.is_none()
        });
    }
    let any = hoisted.iter().any(|insts| !insts.is_empty());
    for (id, mut insts) in hoisted.into_iter().enumerate().filter(|(_, insts)| !insts.is_empty()) {
        let preheader = loops.make_preheader(body, id);
        body.blocks[preheader].insts.append(&mut insts);
    }
    any
}

/// Whether running the op when its result is not wanted costs little.
pub fn is_cheap(inst: &Inst) -> bool {
    use ScalarOp::*;
    match inst.op {
        Op::Scalar(op) => !matches!(op, DivF | SqrtF | RemF) && !(ExpF as u8..ExtS as u8).contains(&(op as u8)),
        op => !op.is_on_terms(),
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
