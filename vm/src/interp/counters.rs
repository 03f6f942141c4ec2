//! Finds the loops whose counter can stay in a register of its own.

use super::plan::{Exit, Kind, Operand, Plan, Test};
use super::slots::Slots;
use cranelift_entity::SecondaryMap;
use loomvm_lowering::bytecode::Body;
use loomvm_lowering::opt::loops::{Loops, has_cycle};
use loomvm_spec::ids::{Block, Value};

/// An innermost loop that makes no call, and whose one back edge is the branch that steps its counter.
#[derive(Clone, Copy)]
pub(super) struct Counted {
    pub head: Block,
    pub latch: Block,
    /// A parameter of the head.
    pub counter: Value,
}

/// For each block of such a loop, the loop.
pub(super) fn find(body: &Body, plan: &Plan, slots: &Slots) -> SecondaryMap<Block, Option<Counted>> {
    let mut found = SecondaryMap::new();
    let Some(loops) = has_cycle(body).then(|| Loops::new(body)) else { return found };
    for id in (0..loops.all.len()).filter(|&id| loops.all[id].is_innermost) {
        let counted = counted(body, plan, slots, &loops, id);
        loops.blocks(id).iter().for_each(|&block| found[block] = counted);
    }
    found
}

fn counted(body: &Body, plan: &Plan, slots: &Slots, loops: &Loops, id: usize) -> Option<Counted> {
    let (head, &[latch]) = (loops.all[id].header, &loops.all[id].latches[..]) else { return None };
    let (branch, edges) = (plan.blocks[latch].steps.last()?, &plan.blocks[latch].edges);
    let Kind::Exit(Exit::Branch(Test::Step { .. } | Test::Stride { .. })) = branch.kind else { return None };
    let (counter, next) = (branch.inputs[0].value()?, branch.outputs[0]);
    let position = body.blocks[head].params.iter().position(|&param| param == counter)?;
    let [(_, args)] = edges.iter().filter(|edge| loops.contains(id, edge.0)).collect::<Vec<_>>()[..] else {
        return None;
    };
    let mut steps = loops.blocks(id).iter().flat_map(|&block| &plan.blocks[block].steps);
    let calls_out = steps.any(|step| {
        matches!(
            step.kind,
            Kind::Call(_)
                | Kind::CallImport(_)
                | Kind::Service(_)
                | Kind::Term(_)
                | Kind::Exit(Exit::Branch(Test::Term { .. }))
                | Kind::Release { .. }
        )
    });
    let steps_in_place = args[position] == Operand::Value(next) && slots.of[next] == slots.of[counter];
    // In an irreducible graph a back edge may come from outside the loop, and would skip the counter's loading.
    let cfg = &loops.cfg;
    let has_one_back_edge = cfg.predecessors(head).iter().all(|&from| from == latch || !cfg.is_retreating(from, head));
    (steps_in_place && has_one_back_edge && !calls_out).then_some(Counted { head, latch, counter })
}
