//! Makes one test of a header out of "is a tuple" followed by "has this size".

use crate::bytecode::{Body, Edge, Exit, Inst};
use crate::opt::builder::Builder;
use crate::opt::edit::use_counts;
use crate::opt::{self, Def, Defs};
use loomvm_spec::term::{self, Kind, TermOp, Test};
use loomvm_spec::{Op, ScalarOp, Ty};

pub(crate) fn test_headers(body: &mut Body) {
    let (defs, uses, mut changed) = (Defs::new(body), use_counts(body), false);
    for block in body.blocks.keys() {
        let first = body.blocks[block].terminator.clone();
        let is_test = |def: &Def| first.exit == Exit::Branch && def.op == Op::Is(Test::Tuple);
        let Some(Def { args: [tuple, ..], .. }) = first.args.first().and_then(|&truth| defs.get(truth)).filter(is_test)
        else {
            continue;
        };
        let next = &body.blocks[first.edges[0].target];
        let [size, Inst { op: Op::Scalar(op @ (ScalarOp::Eq | ScalarOp::Ne)), args, results, .. }] = &next.insts[..]
        else {
            continue;
        };
        let is_size_test = next.params.is_empty()
            && (size.op, &size.args[..], &size.results[..]) == (Op::Term(TermOp::Size), &[tuple][..], &args[..1])
            && (next.terminator.exit, &next.terminator.args) == (Exit::Branch, results)
            && (uses[args[0]], uses[results[0]]) == (1, 1);
        let Some(count) = defs.constant(args[1]).filter(|count| is_size_test && (1..1 << 24).contains(count)) else {
            continue;
        };
        let [fits, differs] =
            [ScalarOp::Ne, ScalarOp::Eq].map(|other| next.terminator.edges[usize::from(*op == other)].clone());
        let otherwise = if differs == first.edges[1] {
            differs
        } else {
            // A tuple of another size goes another way than what is no tuple.
            let rest = body.split_off_end(block, &[]);
            let mut builder = Builder::at_end(body, rest);
            let is_tuple = builder.value(Op::Is(Test::Tuple), &[tuple], Ty::I1);
            builder.branch(is_tuple, differs, first.edges[1].clone());
            Edge::new(rest, &[])
        };
        let mut builder = Builder::at_end(body, block);
        let has_header = builder.value(Op::HasHeader(term::header(Kind::Tuple, count as usize)), &[tuple], Ty::I1);
        builder.branch(has_header, fits, otherwise);
        changed = true;
    }
    if changed {
        opt::clean(body);
    }
}
