//! Uses the ranges of integers to drop checks and comparisons, and to pick cheaper ops.

use loomvm_lowering::analysis::{Interval, Ranges};
use loomvm_lowering::bytecode::{Body, Inst};
use loomvm_lowering::opt::Defs;
use loomvm_lowering::opt::builder::{Builder, Rewritten, rewrite};
use loomvm_spec::ScalarOp::{self, *};
use loomvm_spec::ids::Value;
use loomvm_spec::{Op, Scalar};

/// What the ranges allow for one op.
#[derive(Clone, Copy)]
enum Verdict {
    Keep,
    Drop,
    Become(Op),
    Constant(i64),
    /// The result is this value, perhaps truncated.
    Same(Value),
    /// A division by a constant, of a number that is not negative and has this many bits.
    DivideNatural(u32),
}

/// Improves a body whose blocks are in reverse postorder.
pub fn exploit(body: &mut Body) {
    let defs = Defs::new(body);
    let mut verdicts = Vec::new();
    Ranges::walk(body, &defs, |ranges, inst| verdicts.push(judge(ranges, &defs, inst).unwrap_or(Verdict::Keep)));
    let mut verdicts = verdicts.into_iter();
    rewrite(body, |builder, defs, inst| {
        apply(builder, defs, inst, verdicts.next().expect("both walks have one order"))
    });
}

fn apply(builder: &mut Builder<'_>, defs: &Defs, inst: &Inst, verdict: Verdict) -> Rewritten {
    let to = inst.results.first().and_then(|&result| builder.body.types[result].scalar()).unwrap_or(Scalar::I64);
    match verdict {
        Verdict::Keep => Rewritten::Kept,
        Verdict::Drop => Rewritten::Replaced,
        Verdict::Become(op) => {
            builder.push(Inst { op, ..inst.clone() });
            Rewritten::Replaced
        }
        Verdict::Constant(bits) => Rewritten::Value(builder.constant(to, bits)),
        Verdict::Same(value) => Rewritten::Value(builder.convert(Trunc, value, to)),
        Verdict::DivideNatural(bits) => super::division::by_constant(builder, defs, inst, Some(bits)).into(),
    }
}

fn judge(ranges: &Ranges<'_>, defs: &Defs, inst: &Inst) -> Option<Verdict> {
    let a = *inst.args.first()?;
    let (from, left) = (ranges.int_type(a)?, ranges.of(a));
    let right = inst.args.get(1).map_or(left, |&b| ranges.of(b));
    if left.is_empty() || right.is_empty() {
        return None;
    }
    let are_natural = left.is_natural() && right.is_natural();
    let unsigned = |op: ScalarOp| are_natural.then_some(Verdict::Become(Op::Scalar(op)));
    match inst.op {
        Op::CheckIndex(_) if left.is_natural() && left.high < right.low => Some(Verdict::Drop),
        Op::CheckIndex(ignored) => ranges.survives_scaling(a, ignored).then_some(Verdict::Become(Op::CheckIndex(0))),
        Op::Scalar(op @ (ExtS | ExtU)) if op == ExtS || left.is_natural() => match defs.operands(a, Trunc) {
            Some((wide, _))
                if ranges.of(wide).is_within(Interval::of(from))
                    && ranges.int_type(wide)?.bits() >= ranges.int_type(inst.results[0])?.bits() =>
            {
                Some(Verdict::Same(wide))
            }
            // Zeros above a result come for free. A load or an argument can as well have its sign there.
            _ if defs.scalar(a).is_some_and(|def| def.0 != Trunc) || defs.get(a).is_none() => unsigned(ExtU),
            _ => None,
        },
        Op::Scalar(RemS | RemU) if left.is_natural() && left.high < right.low => Some(Verdict::Same(a)),
        Op::Scalar(DivS | RemS | DivU | RemU) if are_natural && right.low == right.high => {
            Some(Verdict::DivideNatural(64 - left.high.leading_zeros()))
        }
        Op::Scalar(DivS) => unsigned(DivU),
        Op::Scalar(RemS) => unsigned(RemU),
        Op::Scalar(And) if are_natural && right.low == right.high && left.high <= right.low => {
            (right.low as u64 + 1).is_power_of_two().then_some(Verdict::Same(a))
        }
        Op::Scalar(op) => {
            let negated = op.negated()?;
            let is_possible = |op| !left.given(op, right).is_empty();
            (is_possible(op) != is_possible(negated)).then(|| Verdict::Constant(is_possible(op).into()))
        }
        _ => None,
    }
}
