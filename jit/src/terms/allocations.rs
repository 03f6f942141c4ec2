//! The last step: safepoints after the services that may fill the heap, and one reservation for all the terms
//! that a block makes between two safepoints.

use loomvm_lowering::bytecode::{Body, Edge, Inst, Values};
use loomvm_lowering::opt::builder::Builder;
use loomvm_spec::frame::SLOT_BYTES;
use loomvm_spec::term::{BOXED_TAG, LIST_TAG, SUSPENDED, TermOp};
use loomvm_spec::{Op, Scalar, ScalarOp, Ty};

pub fn finish(body: &mut Body) {
    for block in body.blocks.keys() {
        let insts = std::mem::take(&mut body.blocks[block].insts);
        let (end, mut builder) = (body.blocks[block].terminator.clone(), Builder::at_end(body, block));
        let ends_stretch = |inst: &Inst| inst.op.runs_loom() || inst.op == Op::Spend || builder.body.allocates(inst);
        for stretch in insts.split_inclusive(ends_stretch).collect::<Vec<_>>() {
            allocate(&mut builder, stretch);
        }
        builder.end(end);
    }
}

/// How many words `inst` makes.
fn words(inst: &Inst) -> usize {
    match inst.op {
        Op::Construct(_) => 1 + inst.args.len(),
        Op::Term(TermOp::Cons) => 2,
        _ => 0,
    }
}

fn allocate(builder: &mut Builder<'_>, stretch: &[Inst]) {
    let (mut address, mut used) = (None, 0);
    for inst in stretch {
        builder.loc = inst.loc;
        if words(inst) == 0 {
            call(builder, inst);
            continue;
        }
        let total = || stretch.iter().map(words).sum::<usize>() as u64;
        let address = *address.get_or_insert_with(|| builder.value(Op::Reserve(total()), &[], Ty::I64));
        let mut args = Values::from_slice(&[address, builder.constant(Scalar::I64, (used * SLOT_BYTES) as i64)]);
        let header = if let Op::Construct(header) = inst.op { Some(header) } else { None };
        args.extend(header.map(|header| builder.constant(Scalar::I64, header as i64)));
        args.extend_from_slice(&inst.args);
        builder.push(Inst::new(
            Op::Initialize(if header.is_some() { BOXED_TAG } else { LIST_TAG }),
            &args,
            &inst.results,
            inst.loc,
        ));
        used += words(inst);
    }
}

/// Writes `inst`, and what must follow it. A built-in that has not finished does so at the safepoint.
fn call(builder: &mut Builder<'_>, inst: &Inst) {
    if !inst.op.may_suspend() {
        builder.push(inst.clone());
        if builder.body.allocates(inst) {
            builder.effect(Op::Poll, &[]);
        }
        return;
    }
    let (first, after) = (builder.value(inst.op, &inst.args, Ty::Term), builder.body.new_block(inst.loc));
    builder.body.blocks[after].params = inst.results.clone();
    builder.effect(Op::Poll, &[]);
    let word = builder.value(Op::TermWord, &[first], Ty::I64);
    let was_suspended = builder.with(ScalarOp::Eq, word, SUSPENDED as i64);
    builder.if_then(was_suspended, |builder| {
        builder.rarely();
        let result = builder.term_op(TermOp::Resumed, &[]);
        builder.jump(Edge::new(after, &[result]));
    });
    builder.jump(Edge::new(after, &[first]));
    builder.block = after;
}
