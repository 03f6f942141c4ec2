//! Steps for scalar ops and selections.

use super::Selector;
use crate::interp::handlers::arithmetic::{
    binary_handler, fused_handler, unary_equivalent, unary_handler, widest_equivalent,
};
use crate::interp::instr::{IMM, SHORT, SLOT};
use crate::interp::plan::{Kind, Operand, Operands};
use loomvm_lowering::bytecode::Inst;
use loomvm_spec::ids::Value;
use loomvm_spec::scalar::Form;
use loomvm_spec::{Scalar, ScalarOp};
use smallvec::smallvec;

impl Selector<'_> {
    /// None if the op has no handler of its own.
    pub(super) fn scalar_op(&self, op: ScalarOp, inst: &Inst) -> Option<(Kind, Operands)> {
        let (from, to) = (self.scalar(inst.args[0]), self.scalar(inst.results[0]));
        match inst.args[..] {
            [a] => {
                let (from, to) = unary_equivalent(op, from, to);
                unary_handler(op, from, to, SLOT, true).map(|_| (Kind::Unary { op, from, to }, smallvec![self.slot(a)]))
            }
            [a, b] => self.fuse(op, from, a, b).or_else(|| {
                let (op, a, b) = self.constant_last(op, a, b);
                let ty = widest_equivalent(op, from);
                if let Some(shift) = self
                    .constant(b)
                    .filter(|&divisor| op == ScalarOp::DivS && divisor as i64 > 1 && divisor.is_power_of_two())
                {
                    return Some((
                        Kind::DivideByPower,
                        smallvec![self.slot(a), Operand::Constant(shift.ilog2().into())],
                    ));
                }
                let divisor = self.constant(b).and_then(|divisor| u32::try_from(divisor).ok());
                if let (ScalarOp::DivS | ScalarOp::RemS, Some(divisor @ 2..)) = (op, divisor) {
                    let kind = Kind::DivideByConstant { divisor, remainder: op == ScalarOp::RemS };
                    return Some((kind, smallvec![self.slot(a)]));
                }
                let (a, b) = (self.read_by(op, a), self.read_by(op, b));
                let first = if self.constant(b).is_none() { self.operand(a) } else { self.slot(a) };
                binary_handler(op, ty, [SLOT, SLOT], true)
                    .map(|_| (Kind::Binary { op, ty }, smallvec![first, self.operand(b)]))
            }),
            [a, b, c] if op == ScalarOp::MulAdd => self.fused(ScalarOp::Mul, ScalarOp::Add, false, from, [a, b, c]),
            _ => None,
        }
    }

    /// What `op` may read in place of its operand `value`.
    fn read_by(&self, op: ScalarOp, value: Value) -> Value {
        let wraps = matches!(op, ScalarOp::Add | ScalarOp::Sub | ScalarOp::Mul | ScalarOp::Shl);
        Some(self.untruncated(value)).filter(|&wide| wraps && self.constant(wide).is_none()).unwrap_or(value)
    }

    /// The same computation with a constant on the right, if the op allows that.
    pub(super) fn constant_last(&self, op: ScalarOp, a: Value, b: Value) -> (ScalarOp, Value, Value) {
        op.exchanged().filter(|_| self.constant(a).is_some()).map_or((op, a, b), |mirrored| (mirrored, b, a))
    }

    fn fuse(&self, outer: ScalarOp, ty: Scalar, left: Value, right: Value) -> Option<(Kind, Operands)> {
        // Taking over the later op leaves the earlier one's result in the accumulator.
        [(right, left, !outer.is_commutative()), (left, right, false)].into_iter().find_map(
            |(computed, other, flip)| {
                let (inner, inst) = self.private(computed).filter(|(inner, _)| inner.form() == Form::Binary)?;
                let (inner, a, b) = self.constant_last(inner, inst.args[0], inst.args[1]);
                (self.scalar(a) == ty && self.constant(a).is_none())
                    .then(|| self.fused(inner, outer, flip, ty, [a, b, other]))?
            },
        )
    }

    fn fused(
        &self,
        inner: ScalarOp,
        outer: ScalarOp,
        flip: bool,
        ty: Scalar,
        [a, b, c]: [Value; 3],
    ) -> Option<(Kind, Operands)> {
        let (a, b, c) = (self.read_by(inner, a), self.read_by(inner, b), self.read_by(outer, c));
        let (b, last) = (self.operand(b), if ty.is_int() { self.short_operand(c) } else { self.slot(c) });
        let sources = [SLOT, b.value().map_or(IMM, |_| SLOT), last.value().map_or(SHORT, |_| SLOT)];
        fused_handler(inner, outer, flip, ty, sources)?;
        Some((Kind::Fused { inner, outer, flip, ty }, smallvec![self.slot(a), b, last]))
    }

    pub(super) fn choice(&self, inst: &Inst) -> (Kind, Operands) {
        let (condition, if_true, if_false) = (inst.args[0], inst.args[1], inst.args[2]);
        if let Some((op, compare)) = self.private(condition).filter(|(op, _)| op.form() == Form::Compare)
            && widest_equivalent(op, self.scalar(compare.args[0])) == Scalar::I64
        {
            let (op, a, b) = self.constant_last(op, compare.args[0], compare.args[1]);
            let inputs = smallvec![self.slot(a), self.short_operand(b), self.slot(if_true), self.slot(if_false)];
            return (Kind::CompareAndSelect(op), inputs);
        }
        let inputs: [Operand; 3] = [self.slot(condition), self.operand(if_true), self.short_operand(if_false)];
        (Kind::Select, Operands::from_slice(&inputs))
    }
}
