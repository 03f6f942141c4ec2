//! Drops ops and block parameters that nothing needs.

use super::edit::retain_params;
use crate::bytecode::{Body, Hints, Inst};
use cranelift_entity::{EntitySet, PrimaryMap};
use loomvm_spec::ids::Value;
use loomvm_spec::{Effect, Op, Ty};

/// Keeps effects, handles and terminators, and what they depend on. Dead cycles go too.
pub fn sweep(body: &mut Body) {
    let mut needs: Vec<(Value, Value)> = Vec::with_capacity(body.types.len() * 2);
    let mut work: Vec<Value> = Vec::new();
    for block in body.blocks.values() {
        work.extend(block.params.iter().filter(|&&param| body.types[param].is_handle()));
        work.extend(&block.terminator.args);
        for inst in &block.insts {
            if is_droppable(inst, &body.types) {
                needs.extend(inst.args.iter().map(|&arg| (inst.results[0], arg)));
            } else {
                work.extend(&inst.args);
            }
        }
        for edge in &block.terminator.edges {
            needs.extend(body.blocks[edge.target].params.iter().copied().zip(edge.args.iter().copied()));
        }
    }
    // Each value's needs form a list through `links`.
    let mut heads = vec![usize::MAX; body.types.len()];
    let links: Vec<usize> = needs
        .iter()
        .enumerate()
        .map(|(at, need)| std::mem::replace(&mut heads[need.0.as_u32() as usize], at))
        .collect();
    let mut live = EntitySet::with_capacity(body.types.len());
    while let Some(value) = work.pop() {
        if live.insert(value) {
            let mut at = heads[value.as_u32() as usize];
            while let Some(need) = needs.get(at) {
                work.push(need.1);
                at = links[at];
            }
        }
    }
    for block in body.blocks.values_mut() {
        block.insts.retain(|inst| !is_droppable(inst, &body.types) || live.contains(inst.results[0]));
    }
    retain_params(body, |param| live.contains(param));
}

fn is_droppable(inst: &Inst, types: &PrimaryMap<Value, Ty>) -> bool {
    let only_computes =
        matches!(inst.op.effect(), Effect::Pure | Effect::ReadsGlobal) || matches!(inst.op, Op::LoadAt | Op::Borrow);
    only_computes && !types[inst.results[0]].is_handle() && !inst.hints.contains(Hints::VOLATILE)
}
