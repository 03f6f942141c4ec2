//! Inlines the function that a call of a closure has always run so far, behind a test for it.

use super::direct_arguments;
use crate::bytecode::{Body, Edge, Exit, Module, Terminator};
use crate::opt::builder::Builder;
use crate::opt::{self, Program};
use loomvm_spec::ids::{FuncId, Loc, Value};
use loomvm_spec::{Op, Ty};

/// `body` is the optimized form of `function`. `expected` gives what the `apply` at a place has run.
pub fn speculate(program: Program<'_>, function: FuncId, body: &mut Body, expected: impl Fn(Loc) -> Option<FuncId>) {
    let (module, mut changed) = (program.module, false);
    for mut block in body.blocks.keys() {
        for inst in std::mem::take(&mut body.blocks[block].insts) {
            let Some(callee) =
                (inst.op == Op::Apply).then(|| expected(inst.loc)).flatten().filter(fits(module, &inst.args))
            else {
                body.blocks[block].insts.push(inst);
                continue;
            };
            let after = body.split_off_end(block, &inst.results);
            let mut builder = Builder { body, block, loc: inst.loc };
            let call = |builder: &mut Builder<'_>, op: Op, args: &[Value]| {
                let result = builder.value(op, args, Ty::Term);
                builder.jump(Edge::new(after, &[result]));
            };
            let runs = test(&mut builder, callee, &inst.args);
            builder
                .if_then(runs, |builder| call(builder, Op::Call(callee), direct_arguments(module, callee, &inst.args)));
            call(&mut builder, Op::Apply, &inst.args);
            (block, changed) = (after, true);
        }
        let end = body.blocks[block].terminator.clone();
        if let Some(callee) =
            (end.exit == Exit::TailApply).then(|| expected(end.loc)).flatten().filter(fits(module, &end.args))
        {
            let mut builder = Builder::at_end(body, block);
            let (runs, args) = (test(&mut builder, callee, &end.args), direct_arguments(module, callee, &end.args));
            builder.if_then(runs, |builder| builder.end(Terminator::new(Exit::TailCall(callee), args, [], end.loc)));
            builder.end(end);
            changed = true;
        }
    }
    if changed {
        opt::inline_more(program, function, body);
    }
}

/// Places need not be distinct, so what is expected may come from another call.
fn fits(module: &Module, operands: &[Value]) -> impl Fn(&FuncId) -> bool {
    |&callee| (operands.len() - 1..=operands.len()).contains(&module.functions[callee].signature.params.len())
}

fn test(builder: &mut Builder<'_>, callee: FuncId, operands: &[Value]) -> Value {
    let arity = builder.constant(loomvm_spec::Scalar::I64, operands.len() as i64 - 1);
    builder.value(Op::Runs(callee), &[operands[operands.len() - 1], arity], Ty::I1)
}
