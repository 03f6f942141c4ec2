//! Delays the step that computes a loop's next value until the old one has been read for the last
//! time. Both can then have one slot, and the back edge needs no move.

use crate::interp::plan::{Kind, Operand, PlannedBlock, Step};
use loomvm_lowering::bytecode::Body;
use loomvm_spec::ids::{Block, Value};

/// How far from the end of a block a step is looked for.
const MOST_STEPS: usize = 24;

pub(super) fn delay_updates(block: &mut PlannedBlock, body: &Body, is_back_edge: impl Fn(Block) -> bool) {
    let exit = block.steps.len() - 1;
    let steps = &mut block.steps[exit.saturating_sub(MOST_STEPS)..exit];
    for (target, args) in block.edges.iter().filter(|edge| is_back_edge(edge.0)) {
        for (new, &old) in args.iter().zip(&body.blocks[*target].params) {
            new.value().into_iter().for_each(|new| _ = delay(steps, new, old));
        }
    }
}

fn delay(steps: &mut [Step], new: Value, old: Value) -> Option<()> {
    let reads = |step: &Step, value: Value| step.inputs.contains(&Operand::Value(value));
    let only_computes = |step: &Step| {
        step.site.is_none() && matches!(step.kind, Kind::Unary { .. } | Kind::Binary { .. } | Kind::Fused { .. })
    };
    let first = steps.iter().position(|step| step.outputs[..] == [new] && only_computes(step))?;
    let between = steps.iter().rposition(|step| reads(step, old)).and_then(|last| steps.get_mut(first..=last))?;
    (!between.is_empty() && !between.iter().any(|step| reads(step, new))).then(|| between.rotate_left(1))
}
