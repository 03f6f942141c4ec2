//! Tail calls: as loops, as the calls that the inliner knows, and with the buffers that they pass on.

use super::edit::Aliases;
use crate::bytecode::{Body, Edge, Exit, Hints, Inst, Linkage, Module, Terminator, Values};
use loomvm_spec::ids::{Block, FuncId};
use loomvm_spec::{Op, Ty};

/// Turns the tail calls that `function` makes of itself into jumps. The body must be in placed form.
pub fn close_loops(function: FuncId, body: &mut Body) {
    let is_own = |end: &Terminator| end.exit == Exit::TailCall(function);
    if !body.blocks.values().any(|data| is_own(&data.terminator)) {
        return;
    }
    let entry = body.entry();
    let head = body.blocks.push(body.blocks[entry].clone());
    let params: Values = body.blocks[head].params.iter().map(|&param| body.types.push(body.types[param])).collect();
    let data = &mut body.blocks[entry];
    data.insts.clear();
    data.terminator = Terminator::jump(Edge::new(head, &params), data.terminator.loc);
    data.params = params;
    for end in body.blocks.values_mut().map(|data| &mut data.terminator).filter(|end| is_own(end)) {
        *end = Terminator::jump(Edge::new(head, &end.args), end.loc);
    }
}

/// If `block` ends in a tail call, writes that as a call and a return of its `results`. The call's place says
/// that the frame is gone. With `hints` of [`Hints::TAIL`], [`restore`] undoes this.
pub fn spell_out(body: &mut Body, block: Block, results: &[Ty], hints: Hints) {
    let Terminator { exit, loc, .. } = body.blocks[block].terminator;
    let op = match exit {
        Exit::TailCall(callee) => Op::Call(callee),
        Exit::TailApply => Op::Apply,
        _ => return,
    };
    let results: Values = results.iter().map(|ty| body.new_value(ty.in_body())).collect();
    let (left, data) = (body.left_at(loc), &mut body.blocks[block]);
    let call = std::mem::replace(&mut data.terminator, Terminator::new(Exit::Return, &results, [], loc));
    data.insts.push(Inst { op, args: call.args, results, loc: left, hints });
}

/// Makes tail calls again of those that were spelled out and not inlined.
pub fn restore(body: &mut Body) {
    for data in body.blocks.values_mut() {
        if let Some(call) = data.insts.pop_if(|inst| inst.hints.contains(Hints::TAIL) && inst.op.runs_loom()) {
            let exit = call.op.callee().map_or(Exit::TailApply, Exit::TailCall);
            data.terminator = Terminator::new(exit, &call.args, [], data.terminator.loc);
        }
    }
}

fn takes_buffers(module: &Module, function: FuncId) -> bool {
    module.functions[function].linkage.contains(Linkage::TAKES_BUFFERS)
}

/// Adds the references that a function which tail calls pass buffers to expects from its other callers too.
pub fn retain_passed_buffers(module: &Module, body: &mut Body) {
    let is_taking_call = |inst: &Inst| inst.op.callee().is_some_and(|callee| takes_buffers(module, callee));
    for block in body.blocks.keys() {
        if !body.blocks[block].insts.iter().any(is_taking_call) {
            continue;
        }
        for inst in std::mem::take(&mut body.blocks[block].insts).into_iter().filter(|inst| inst.op != Op::Retain) {
            let passed = inst.args.iter().filter(|&&arg| is_taking_call(&inst) && body.types[arg] == Ty::Buffer);
            body.blocks[block].insts.extend(passed.map(|&buffer| Inst::new(Op::Retain, &[buffer], &[], inst.loc)));
            body.blocks[block].insts.push(inst);
        }
    }
}

/// Has such a function take over those references.
pub fn take_over_buffers(module: &Module, function: FuncId, body: &mut Body) {
    if !takes_buffers(module, function) {
        return;
    }
    let (entry, mut aliases, mut taken) = (body.entry(), Aliases::new(body), Vec::new());
    for param in Values::from_slice(body.params()) {
        if body.types[param] == Ty::Buffer {
            let held = body.new_value(Ty::Buffer);
            aliases.set(param, held);
            taken.push(Inst::new(Op::TakeOver, &[param], &[held], body.blocks[entry].first_loc()));
        }
    }
    aliases.apply(body);
    body.blocks[entry].insts.splice(0..0, taken);
}
