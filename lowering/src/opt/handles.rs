//! What the optimized form requires: no `lookup`, no `select` or `move` of handles, and the type
//! `Covered` on pointers that hold no reference.

use super::edit::Aliases;
use crate::analysis::Cfg;
use crate::bytecode::{Body, Edge, Exit, Inst, Terminator};
use loomvm_spec::ids::{Block, Value};
use loomvm_spec::{Op, Ty};

/// Turns each `lookup`, and each `select` of handles, into branches.
pub fn expand_choices(body: &mut Body) {
    for block in body.blocks.keys() {
        if !body.blocks[block].insts.iter().any(|inst| choice_exit(body, inst).is_some()) {
            continue;
        }
        let mut current = block;
        for inst in std::mem::take(&mut body.blocks[block].insts) {
            let Some(exit) = choice_exit(body, &inst) else {
                body.blocks[current].insts.push(inst);
                continue;
            };
            let join = body.new_block(inst.loc);
            let edges: Vec<Edge> = inst.args[1..].iter().map(|&choice| arm(body, &inst, choice, join)).collect();
            let choose = Terminator::new(exit, &inst.args[..1], edges, inst.loc);
            body.blocks[join].terminator = std::mem::replace(&mut body.blocks[current].terminator, choose);
            body.blocks[join].params = inst.results;
            current = join;
        }
    }
}

fn choice_exit(body: &Body, inst: &Inst) -> Option<Exit> {
    match inst.op {
        Op::Lookup(keys) => Some(Exit::Switch(keys)),
        Op::Select if body.types[inst.results[0]].is_handle() => Some(Exit::Branch),
        _ => None,
    }
}

fn arm(body: &mut Body, inst: &Inst, choice: Value, join: Block) -> Edge {
    let ty = body.types[choice];
    if !ty.is_handle() {
        return Edge::new(join, &[choice]);
    }
    let (block, copy) = (body.new_block(inst.loc), body.new_value(ty));
    body.blocks[block].insts.push(Inst::new(Op::Copy, &[choice], &[copy], inst.loc));
    body.blocks[block].terminator = Terminator::jump(Edge::new(join, &[copy]), inst.loc);
    Edge::new(block, &[])
}

/// Removes moves, and all bookkeeping of pointers that are known to be unprotected.
pub fn uncover(body: &mut Body) {
    if !body.types.values().any(|&ty| ty.is_handle() || ty == Ty::Covered) {
        return;
    }
    let mut aliases = Aliases::default();
    for &block in Cfg::new(body).order() {
        let types = &mut body.types;
        body.blocks[block].insts.retain(|inst| {
            let operand = inst.args.first().map(|&arg| aliases.resolve(arg));
            let is_covered = operand.is_some_and(|operand| types[operand] == Ty::Covered);
            match (inst.op, operand) {
                (Op::Release, _) if is_covered => return false,
                (Op::Move | Op::Copy | Op::Borrow, Some(operand)) if is_covered || inst.op == Op::Move => {
                    aliases.set(inst.results[0], operand);
                    return false;
                }
                (Op::Borrow | Op::Null, _) if types[inst.results[0]].is_pointer() => {
                    types[inst.results[0]] = Ty::Covered;
                }
                _ => {}
            }
            true
        });
    }
    aliases.apply(body);
}
