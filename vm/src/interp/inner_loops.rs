//! Chooses what each innermost loop that makes no call keeps in registers: its counter, and two buffers.

use super::plan::{Exit, Kind, Operand, Plan, Test};
use super::slots::Slots;
use cranelift_entity::SecondaryMap;
use loomvm_lowering::bytecode::Body;
use loomvm_lowering::opt::edit::homes;
use loomvm_lowering::opt::loops::{Loops, has_cycle};
use loomvm_spec::ids::{Block, Value};

/// A loop with no counter may well be short, so its first trip must repay the pinning.
const LEAST_ACCESSES: usize = 3;

/// A buffer whose address and length stay in registers.
#[derive(Clone, Copy)]
pub(super) struct Pin {
    pub buffer: Value,
    /// If so, the length is the writable one.
    pub is_written: bool,
}

pub(super) type Pins = [Option<Pin>; 2];

#[derive(Clone, Copy)]
pub(super) struct InnerLoop {
    pub head: Block,
    /// A parameter of the head, and the block whose branch steps it along the one back edge.
    pub counter: Option<(Value, Block)>,
    pub pins: Pins,
}

/// For each block of a loop that keeps anything, the loop.
pub(super) fn find(body: &Body, plan: &Plan, slots: &Slots) -> SecondaryMap<Block, Option<InnerLoop>> {
    let mut found = SecondaryMap::new();
    let Some(loops) = has_cycle(body).then(|| Loops::new(body)) else { return found };
    let mut defined_in = None;
    for id in (0..loops.all.len()).filter(|&id| loops.all[id].is_innermost && keeps_registers(plan, &loops, id)) {
        let counter = counter(body, plan, slots, &loops, id);
        let least = if counter.is_some() { 0 } else { LEAST_ACCESSES };
        let pins = pins(plan, &loops, id, defined_in.get_or_insert_with(|| homes(body)), least);
        let inner = InnerLoop { head: loops.all[id].header, counter, pins };
        if inner.counter.is_some() || pins[0].is_some() {
            loops.blocks(id).iter().for_each(|&block| found[block] = Some(inner));
        }
    }
    found
}

fn kinds<'a>(plan: &'a Plan, loops: &'a Loops, id: usize) -> impl Iterator<Item = (Kind, &'a [Operand])> {
    loops.blocks(id).iter().flat_map(|&block| &plan.blocks[block].steps).map(|step| (step.kind, &step.inputs[..]))
}

fn keeps_registers(plan: &Plan, loops: &Loops, id: usize) -> bool {
    let (cfg, head) = (&loops.cfg, loops.all[id].header);
    let calls_out = |kind| {
        matches!(
            kind,
            Kind::Call(_)
                | Kind::CallImport(_)
                | Kind::Service(_)
                | Kind::Release { .. }
                | Kind::Term(_)
                | Kind::Exit(Exit::Branch(Test::Term { .. }))
        )
    };
    // In an irreducible graph a back edge may come from outside the loop, and would skip their loading.
    !kinds(plan, loops, id).any(|(kind, _)| calls_out(kind))
        && loops.entries(id).all(|from| !cfg.is_retreating(from, head))
}

fn counter(body: &Body, plan: &Plan, slots: &Slots, loops: &Loops, id: usize) -> Option<(Value, Block)> {
    let (head, &[latch]) = (loops.all[id].header, &loops.all[id].latches[..]) else { return None };
    let (branch, edges) = (plan.blocks[latch].steps.last()?, &plan.blocks[latch].edges);
    let Kind::Exit(Exit::Branch(Test::Step { .. } | Test::Stride { .. })) = branch.kind else { return None };
    let (counter, next) = (branch.inputs[0].value()?, branch.outputs[0]);
    let position = body.blocks[head].params.iter().position(|&param| param == counter)?;
    let [(_, args)] = edges.iter().filter(|edge| loops.contains(id, edge.0)).collect::<Vec<_>>()[..] else {
        return None;
    };
    (args[position] == Operand::Value(next) && slots.of[next] == slots.of[counter]).then_some((counter, latch))
}

/// The buffers from before the loop that it accesses most often, if it has `least` such accesses.
fn pins(plan: &Plan, loops: &Loops, id: usize, homes: &SecondaryMap<Value, Block>, least: usize) -> Pins {
    let access = |(kind, inputs): (Kind, &[Operand])| match kind {
        Kind::Load { .. } | Kind::Store { .. } => Some((inputs[0].value()?, matches!(kind, Kind::Store { .. }))),
        _ => None,
    };
    let mut accesses: Vec<(Value, bool)> = kinds(plan, loops, id).filter_map(access).collect();
    accesses.retain(|access| !loops.contains(id, homes[access.0]));
    if accesses.len() < least {
        return Pins::default();
    }
    accesses.sort_unstable();
    let mut buffers: Vec<_> = accesses.chunk_by(|a, b| a.0 == b.0).collect();
    buffers.sort_by_key(|accesses| std::cmp::Reverse(accesses.len()));
    [0, 1].map(|rank| buffers.get(rank)?.last().map(|&(buffer, is_written)| Pin { buffer, is_written }))
}
