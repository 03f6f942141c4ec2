//! How often a loop runs.

use super::linear::{Line, Lines};
use loomvm_lowering::opt::builder::Builder;
use loomvm_spec::Scalar;
use loomvm_spec::ScalarOp::{self, *};
use loomvm_spec::ids::Value;

/// Trips and steps stay below this, so that their products cannot overflow.
pub const LIMIT: i64 = 1 << 31;

/// The loop goes round while `op` holds between a moving value and a fixed one.
pub struct Test {
    op: ScalarOp,
    moving: Line,
    bound: Value,
    is_rising: bool,
}

impl Test {
    /// The test of a loop that goes round when `condition` is `truth`.
    pub fn new(lines: &Lines<'_>, builder: &Builder<'_>, condition: Value, truth: bool) -> Option<Self> {
        let (op, a, b) = lines.defs.scalar(condition)?;
        let op = if truth { op } else { op.negated()? };
        let (op, moving, bound) = if lines.is_invariant(a) { (op.swapped()?, b, a) } else { (op, a, b) };
        let is_word = matches!(builder.scalar_of(moving), Scalar::I32 | Scalar::I64);
        let moving =
            lines.get(moving).filter(|linear| is_word && linear.assumes.is_empty() && lines.is_invariant(bound))?.line;
        let step = moving.step.as_constant();
        let is_rising = match op {
            Slt | Sle | Ult | Ule => true,
            Sgt | Sge | Ugt | Uge => false,
            Ne if matches!(step, Some(1 | -1)) => step == Some(1),
            _ => return None,
        };
        step.is_none_or(|step| step.signum() == if is_rising { 1 } else { -1 }).then_some(Self {
            op,
            moving,
            bound,
            is_rising,
        })
    }

    /// Whether the loop is known to make at most `trips` trips, if its [`emit`](Self::emit) conditions hold.
    pub fn is_within(&self, lines: &Lines<'_>, trips: i64) -> bool {
        let ends = self.moving.first.as_constant().zip(lines.defs.constant(self.bound));
        // Small numbers are in the same order whether they are read as signed or not.
        ends.is_some_and(|(first, bound)| [first, bound].iter().all(|end| (0..trips - 2).contains(end)))
    }

    /// The number of trips, which is right, and from 2 to [`LIMIT`], if all the `conditions` added hold.
    pub fn emit(&self, builder: &mut Builder<'_>, conditions: &mut Vec<Value>) -> Value {
        let ty = builder.scalar_of(self.bound);
        let first = self.moving.first.emit(builder);
        let first = builder.convert(Trunc, first, ty);
        let stride = self.moving.step.times(if self.is_rising { 1 } else { -1 }).emit(builder);
        let slack = builder.with(Add, stride, -1);
        conditions.push(builder.binary(self.op, first, self.bound));
        let is_unit = matches!(self.moving.step.as_constant(), Some(1 | -1));
        conditions.extend((!is_unit).then(|| builder.with(Ult, slack, LIMIT - 1)));

        // Differences of ordered values are exact when read as unsigned.
        let span = |builder: &mut Builder<'_>, from: Value, to: Value| {
            let span = if self.is_rising { builder.binary(Sub, to, from) } else { builder.binary(Sub, from, to) };
            builder.convert(ExtU, span, Scalar::I64)
        };
        let is_strict = matches!(self.op, Slt | Sgt | Ult | Ugt | Ne);
        // The last step must not wrap. A step of one stops at a strict bound.
        if !(is_unit && is_strict) {
            let least = if matches!(self.op, Slt | Sle | Sgt | Sge) { ty.min_signed() } else { 0 };
            let extreme = builder.constant(ty, if self.is_rising { !least } else { least });
            let room = span(builder, self.bound, extreme);
            conditions.push(builder.binary(Uge, room, if is_strict { slack } else { stride }));
        }

        let distance = span(builder, first, self.bound);
        let distance = builder.with(Add, distance, -i64::from(is_strict));
        conditions.push(builder.with(Ult, distance, LIMIT - 2));
        if is_unit {
            return builder.with(Add, distance, 2);
        }
        let divisor = builder.with(MaxU, stride, 1);
        let strides = builder.binary(DivU, distance, divisor);
        builder.with(Add, strides, 2)
    }
}
