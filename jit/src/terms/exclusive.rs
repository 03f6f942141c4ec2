//! Finds the values that an update may change in place, provided that they were new when they were defined.
//!
//! That holds of a value that is only looked into until its last use, whichever path is taken. Being dead
//! after the update is not enough: an earlier use may have stored it.

use cranelift_entity::{EntitySet, SecondaryMap};
use loomvm_lowering::analysis::{Cfg, Liveness, Numbering};
use loomvm_lowering::bytecode::{Body, Inst};
use loomvm_spec::Op;
use loomvm_spec::ids::Value;
use loomvm_spec::term::TermOp;

/// Whether it gives a new term that differs from its first operand in one word.
pub fn is_update(op: Op) -> bool {
    matches!(op, Op::RecordWith(_) | Op::Term(TermOp::With | TermOp::MapPut | TermOp::MapUpdate))
}

/// Whether `inst` is done with the operand at `position` when it ends, and has kept it nowhere.
fn only_looks(inst: &Inst, position: usize) -> bool {
    use TermOp::*;
    match inst.op {
        Op::Term(Eq | Like | Lt) => true,
        Op::Is(_) | Op::RecordIs(_) | Op::HasHeader(_) | Op::RecordGet(_) => true,
        Op::Term(Element | Size | MapFind | MapGet) => position == 0,
        _ => false,
    }
}

pub fn exclusive_values(body: &Body) -> EntitySet<Value> {
    let mut pending: Vec<Value> = body.insts().filter(|inst| is_update(inst.op)).map(|inst| inst.args[0]).collect();
    let mut exclusive = EntitySet::new();
    if pending.is_empty() {
        return exclusive;
    }
    let mut sources: SecondaryMap<Value, Vec<Value>> = SecondaryMap::new();
    for edge in body.blocks.values().flat_map(|data| &data.terminator.edges) {
        body.blocks[edge.target].params.iter().zip(&edge.args).for_each(|(&param, &arg)| sources[param].push(arg));
    }
    while let Some(value) = pending.pop() {
        if exclusive.insert(value) {
            pending.append(&mut sources[value]);
        }
    }

    let cfg = Cfg::new(body);
    let mut liveness = Liveness::new(body, &cfg, Numbering::new(exclusive.iter().collect()));
    for &block in cfg.order() {
        let (data, mut live) = (&body.blocks[block], liveness.live_out(&cfg, block));
        let at_end = data.terminator.uses().map(|value| (value, false));
        // Backward, an operand that is only looked into counts as a later use than the others of its op.
        let in_ops = data.insts.iter().rev().flat_map(|inst| {
            let with = move |looks: bool| {
                let operands = inst.args.iter().enumerate();
                operands
                    .filter(move |&(position, _)| only_looks(inst, position) == looks)
                    .map(move |(_, &arg)| (arg, looks))
            };
            with(true).chain(with(false))
        });
        for (value, looks) in at_end.chain(in_ops) {
            if !looks && liveness.contains(live, value) {
                exclusive.remove(value);
            }
            live = liveness.with(live, [value]);
        }
    }
    exclusive
}
