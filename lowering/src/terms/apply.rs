//! `erlang:apply/2,3`: a call whose arguments are a list becomes one `apply` for each arity that a
//! function of the module could have.

use crate::bytecode::{Body, Edge, Exit, Hints, Inst, Module, Terminator, Values};
use crate::opt::builder::Builder;
use loomvm_spec::ids::{Block, Value};
use loomvm_spec::term::{Constants, FALSE, MOST_CLOSURE_ARGS, TermOp};
use loomvm_spec::{Op, ScalarOp, Trap, Ty};
use std::collections::BTreeSet;

pub(super) fn expand(module: &Module, body: &mut Body, constants: &dyn Constants) {
    let is_apply = |inst: &Inst| {
        let Op::CallImport(import) = inst.op else { return false };
        let name = &module.imports[import].target;
        name.name == "apply" && name.namespace == "erlang" && constants.is_builtin(import)
    };
    if !body.insts().any(is_apply) {
        return;
    }
    let closures = module.functions.values().filter(|function| function.signature.is_of_terms());
    let counts = closures.map(|function| function.signature.params.len());
    let arities = counts.flat_map(|count| [count.saturating_sub(1), count]).filter(|&arity| arity <= MOST_CLOSURE_ARGS);
    let arities: BTreeSet<usize> = arities.collect();
    for mut block in body.blocks.keys() {
        let mut insts = std::mem::take(&mut body.blocks[block].insts).into_iter();
        while let Some(inst) = insts.next() {
            if !is_apply(&inst) {
                body.blocks[block].insts.push(inst);
                continue;
            }
            let end = body.blocks[block].terminator.clone();
            let was_tail = inst.hints.contains(Hints::TAIL);
            let is_tail = was_tail && insts.len() == 0 && end.exit == Exit::Return && end.args == inst.results;
            let after = body.new_block(inst.loc);
            (body.blocks[after].params, body.blocks[after].terminator) = (inst.results.clone(), end);
            let mut builder = Builder { body, block, loc: inst.loc };
            let (closure, list) = callee(&mut builder, &inst.args, after);
            let call_loc = if was_tail { builder.body.left_at(inst.loc) } else { inst.loc };
            spread(&mut builder, &arities, closure, list, |builder, args| {
                builder.loc = call_loc;
                if is_tail {
                    builder.end(Terminator::new(Exit::TailApply, args, [], inst.loc));
                } else {
                    let result = builder.value(Op::Apply, args, Ty::Term);
                    builder.jump(Edge::new(after, &[result]));
                }
                builder.loc = inst.loc;
            });
            block = after;
        }
    }
}

/// The closure and the list of its arguments. A built-in is called at once, and its result goes to `after`.
fn callee(builder: &mut Builder<'_>, args: &[Value], after: Block) -> (Value, Value) {
    let &[_, _, list] = args else { return (args[0], args[1]) };
    let (closure, none) = (builder.term_op(TermOp::Resolve, args), builder.word(FALSE));
    let is_builtin = builder.term_op(TermOp::Eq, &[closure, none]);
    builder.if_then(is_builtin, |builder| {
        let result = builder.term_op(TermOp::ApplyBuiltin, args);
        builder.jump(Edge::new(after, &[result]));
    });
    (closure, list)
}

fn spread(
    builder: &mut Builder<'_>,
    arities: &BTreeSet<usize>,
    closure: Value,
    mut list: Value,
    call: impl Fn(&mut Builder<'_>, &[Value]),
) {
    let (length, mut args) = (builder.term_op(TermOp::Arity, &[closure, list]), Values::new());
    for &arity in arities {
        while args.len() < arity {
            args.push(builder.term_op(TermOp::Head, &[list]));
            list = builder.term_op(TermOp::Tail, &[list]);
        }
        let fits = builder.with(ScalarOp::Eq, length, arity as i64);
        builder.if_then(fits, |builder| call(builder, &[&args[..], &[closure]].concat()));
    }
    builder.end(Terminator::new(Exit::Trap(Trap::Unreachable), &[], [], builder.loc));
}
