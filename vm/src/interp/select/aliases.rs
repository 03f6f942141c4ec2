//! Finds the conversions that leave a word as it is, which then cost nothing.

use cranelift_entity::EntitySet;
use loomvm_lowering::analysis::{Interval, Ranges};
use loomvm_lowering::bytecode::{Body, Inst};
use loomvm_lowering::opt::{Defs, loops};
use loomvm_spec::ids::Value;
use loomvm_spec::{Op, ScalarOp, Ty};

/// The results that their op's operand, in canonical form, already is.
pub(in crate::interp) fn aliases(body: &Body, use_ranges: bool) -> EntitySet<Value> {
    let mut aliases = EntitySet::new();
    aliases.extend(body.insts().filter(|inst| always_keeps_word(body, inst)).map(|inst| inst.results[0]));
    let converts = || body.insts().any(|inst| matches!(inst.op, Op::Scalar(ScalarOp::Trunc | ScalarOp::ExtU)));
    if use_ranges && converts() && loops::has_cycle(body) {
        Ranges::walk(body, &Defs::new(body), |ranges, inst| {
            let kept = match inst.op {
                Op::Scalar(ScalarOp::Trunc) => ranges.int_type(inst.results[0]).map(Interval::of),
                Op::Scalar(ScalarOp::ExtU) => Some(Interval::NATURAL),
                _ => None,
            };
            aliases.extend(kept.filter(|&kept| ranges.of(inst.args[0]).is_within(kept)).map(|_| inst.results[0]));
        });
    }
    aliases
}

fn always_keeps_word(body: &Body, inst: &Inst) -> bool {
    let from = || body.types[inst.args[0]];
    match inst.op {
        Op::Scalar(ScalarOp::ExtS) => from() != Ty::I1,
        Op::Scalar(ScalarOp::ExtU) => from() == Ty::I1,
        // An owner keeps its slot for as long as it is held, and it outlasts what it covers.
        Op::Borrow => body.types[inst.results[0]] == Ty::Covered && from().is_owner(),
        _ => false,
    }
}
