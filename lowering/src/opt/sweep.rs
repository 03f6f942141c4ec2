//! Drops ops and block parameters that nothing needs.

use super::edit::{Incoming, retain_params};
use crate::bytecode::{Body, Hints, Inst};
use cranelift_entity::PrimaryMap;
use loomvm_spec::ids::{Block, Value};
use loomvm_spec::{Effect, Op, Ty};

/// What a value that is not known to be live would keep alive.
#[derive(Clone, Copy)]
enum Source<'a> {
    Operands(&'a [Value]),
    Parameter(Block, u32),
}

/// Keeps effects, handles and terminators, and what they depend on. Dead cycles go too.
pub fn sweep(body: &mut Body) {
    // Blocks are walked backward, so in reverse postorder most uses are met before their definition. What
    // looks dead by then is noted, in case an edge back to a loop's head revives it.
    let mut live = vec![false; body.types.len()];
    let (mut doubtful, mut work) = (Vec::new(), Vec::new());
    let mark =
        |live: &mut [bool], values: &[Value]| values.iter().for_each(|value| live[value.as_u32() as usize] = true);
    for (block, data) in body.blocks.iter().rev() {
        mark(&mut live, &data.terminator.args);
        for edge in data.terminator.edges.iter().filter(|edge| !edge.args.is_empty()) {
            for (param, arg) in body.blocks[edge.target].params.iter().zip(&edge.args) {
                live[arg.as_u32() as usize] |= live[param.as_u32() as usize];
            }
        }
        for inst in data.insts.iter().rev() {
            match inst.results[..] {
                [result] if !live[result.as_u32() as usize] && is_droppable(inst, &body.types) => {
                    doubtful.push((result, Source::Operands(&inst.args)));
                }
                _ => mark(&mut live, &inst.args),
            }
        }
        for (&param, position) in data.params.iter().zip(0..) {
            live[param.as_u32() as usize] |= body.types[param].is_handle();
            doubtful.push((param, Source::Parameter(block, position)));
        }
    }
    let (incoming, mut sources) = (Incoming::new(body), vec![u32::MAX; body.types.len()]);
    for (&(value, _), number) in doubtful.iter().zip(0..) {
        sources[value.as_u32() as usize] = number;
        work.extend(live[value.as_u32() as usize].then_some(number));
    }
    let mut dead = doubtful.len();
    while let Some(number) = work.pop() {
        dead -= 1;
        let revive = |value: Value| {
            let is_new = !std::mem::replace(&mut live[value.as_u32() as usize], true);
            work.extend(Some(sources[value.as_u32() as usize]).filter(|&number| is_new && number != u32::MAX));
        };
        match doubtful[number as usize].1 {
            Source::Operands(operands) => operands.iter().copied().for_each(revive),
            Source::Parameter(block, position) => incoming.args(block, position as usize).for_each(revive),
        }
    }
    if dead > 0 {
        let is_kept = |value: Value| live[value.as_u32() as usize] || sources[value.as_u32() as usize] == u32::MAX;
        body.blocks
            .values_mut()
            .for_each(|block| block.insts.retain(|inst| inst.results.iter().all(|&result| is_kept(result))));
        retain_params(body, is_kept);
    }
}

fn is_droppable(inst: &Inst, types: &PrimaryMap<Value, Ty>) -> bool {
    let only_computes = matches!(inst.op.effect(), Effect::Pure | Effect::Guarded | Effect::ReadsGlobal)
        || matches!(inst.op, Op::LoadAt | Op::Borrow);
    only_computes && !types[inst.results[0]].is_handle() && !inst.hints.contains(Hints::VOLATILE)
}
