//! Conditional branches, which take over their comparison and a loop's increment.

use super::Selector;
use crate::interp::handlers::arithmetic::widest_equivalent;
use crate::interp::handlers::control::{compare_handler, step_handler};
use crate::interp::instr::SLOT;
use crate::interp::plan::{Operand, Operands, Test};
use loomvm_lowering::bytecode::{BlockData, Inst};
use loomvm_spec::ids::Value;
use loomvm_spec::{Op, Scalar, ScalarOp};
use smallvec::smallvec;

impl Selector<'_> {
    pub(super) fn test(&mut self, condition: Value, block: &BlockData) -> (Test, Operands) {
        self.comparison(condition, block).or_else(|| self.common_bits(condition, true)).unwrap_or_else(|| {
            (Test::Compare { op: ScalarOp::Ne, ty: Scalar::I64 }, smallvec![self.slot(condition), Operand::Constant(0)])
        })
    }

    fn comparison(&mut self, condition: Value, block: &BlockData) -> Option<(Test, Operands)> {
        let (op, compare) = self.private(condition)?;
        let ty = widest_equivalent(op, self.scalar(compare.args[0]));
        compare_handler(op, ty, [SLOT, SLOT], false)?;
        let (op, a, b) = self.constant_last(op, compare.args[0], compare.args[1]);
        let is_zero_test = matches!(op, ScalarOp::Eq | ScalarOp::Ne) && self.constant(b) == Some(0);
        (is_zero_test.then(|| self.common_bits(a, op == ScalarOp::Ne)).flatten())
            .or_else(|| self.stride(op, a, b, compare, block))
            .or_else(|| self.increment(op, a, b, compare, block))
            .or_else(|| self.increment(op.swapped()?, b, a, compare, block))
            .or_else(|| self.within(op, a, self.constant(b)?))
            .or_else(|| Some((Test::Compare { op, ty }, smallvec![self.slot(a), self.operand(b)])))
    }

    /// `x - low <= width`, unsigned, unless the interval passes the end of its type.
    fn within(&self, op: ScalarOp, value: Value, width: u64) -> Option<(Test, Operands)> {
        let is_inside = [(ScalarOp::Ule, true), (ScalarOp::Ugt, false)].iter().find(|each| each.0 == op)?.1;
        let (_, add) = self.private(value).filter(|&(inner, _)| inner == ScalarOp::Add)?;
        let (ty, low) = (self.scalar(add.results[0]), self.constant(add.args[1])?.wrapping_neg());
        let high = (low as i64).checked_add(i64::try_from(width).ok()?)? as u64;
        let test = Test::Within { low, width };
        (ty.canonical(low) == low && ty.canonical(high) == high && ty != Scalar::I1)
            .then(|| (if is_inside { test } else { test.negated() }, smallvec![self.slot(add.args[0])]))
    }

    fn common_bits(&self, value: Value, any: bool) -> Option<(Test, Operands)> {
        let (op, and) = self.private(value).filter(|&(op, _)| op == ScalarOp::And)?;
        let (_, a, b) = self.constant_last(op, and.args[0], and.args[1]);
        Some((Test::Bits { any }, smallvec![self.slot(a), self.operand(b)]))
    }

    /// Moves the addition that gives `sum` into the branch, if nothing else in the block reads it.
    fn increment(
        &mut self,
        op: ScalarOp,
        sum: Value,
        bound: Value,
        compare: &Inst,
        block: &BlockData,
    ) -> Option<(Test, Operands)> {
        let add = self.local(sum)?;
        let (sum, ty) = (add.results[0], self.scalar(add.results[0]));
        let (counter, step) = match (add.op, &add.args[..]) {
            (Op::Scalar(ScalarOp::Add), &[a, b]) => {
                let (_, counter, step) = self.constant_last(ScalarOp::Add, a, b);
                (counter, self.operand(step))
            }
            (Op::Scalar(ScalarOp::Sub), &[a, b]) => (a, Operand::Constant(self.constant(b)?.wrapping_neg())),
            _ => return None,
        };
        step_handler(op, ty, [SLOT; 3], false)?;
        if self.original(bound) == sum || self.is_read(sum, compare, block) {
            return None;
        }
        self.absorbed = Some(sum);
        Some((Test::Step { op, ty }, smallvec![self.slot(counter), step, self.short_operand(bound)]))
    }

    /// The end of a loop whose step is not one: `bound - counter > step`, beside `counter + step`.
    fn stride(
        &mut self,
        op: ScalarOp,
        distance: Value,
        step: Value,
        compare: &Inst,
        block: &BlockData,
    ) -> Option<(Test, Operands)> {
        let (_, difference) = self
            .private(distance)
            .filter(|&(inner, _)| inner == ScalarOp::Sub && matches!(op, ScalarOp::Ugt | ScalarOp::Ule))?;
        let (bound, counter) = (difference.args[0], difference.args[1]);
        let adds_step = |inst: &&Inst| {
            inst.op == Op::Scalar(ScalarOp::Add)
                && (inst.args[..] == [counter, step] || inst.args[..] == [step, counter])
        };
        let sum = block.insts.iter().find(adds_step)?.results[0];
        if self.scalar(sum) != Scalar::I64 || self.is_read(sum, compare, block) {
            return None;
        }
        self.absorbed = Some(sum);
        Some((
            Test::Stride { ahead: op == ScalarOp::Ugt },
            smallvec![self.slot(counter), self.operand(step), self.slot(bound)],
        ))
    }

    /// Whether an op of `block` other than `compare` reads `value`.
    fn is_read(&self, value: Value, compare: &Inst, block: &BlockData) -> bool {
        let mut others = block.insts.iter().filter(|&inst| !std::ptr::eq(inst, compare) && !self.is_alias(inst));
        others.any(|inst| inst.args.iter().any(|&arg| self.original(arg) == value))
    }
}
