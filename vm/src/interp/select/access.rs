//! Steps for loads and stores, which take over the arithmetic of their offsets.

use super::Selector;
use crate::interp::instr::{FIXED, PLAIN, SCALED, SCALED_PLUS, SCALED_SUM, SUM};
use crate::interp::plan::{Kind, Operands, Step};
use loomvm_lowering::bytecode::Inst;
use loomvm_spec::ids::Value;
use loomvm_spec::{Op, Scalar, ScalarOp};
use smallvec::smallvec;

/// How many additions of constants one access takes over. A long chain is computed once instead.
const MOST_DISPLACEMENTS: usize = 3;

impl Selector<'_> {
    pub(super) fn access(&self, inst: &Inst) -> (Kind, Operands) {
        let stored = inst.args.get(2).copied();
        let ty = self.scalar(stored.unwrap_or_else(|| inst.results[0]));
        let mut inputs: Operands = smallvec![self.slot(inst.args[0])];
        inputs.extend(stored.map(|value| self.short_operand(value)));

        let size = u64::from(ty.bytes());
        let mut displacement = 0;
        let offset = self.displace(inst.args[1], 1, &mut displacement);
        let (mode, parts): (_, &[Value]) = if let Some(fixed) = self.constant(offset) {
            displacement = displacement.wrapping_add(fixed);
            (FIXED, &[])
        } else if let Some(index) = self.scaled(offset, size, &mut displacement) {
            match self.operands_of(ScalarOp::Add, index) {
                Some([a, b]) => (SCALED_SUM, &[a, b]),
                None => (SCALED, &[index]),
            }
        } else if let Some([a, b]) = self.operands_of(ScalarOp::Add, offset) {
            let mut orders = [(a, b), (b, a)].into_iter();
            match orders.find_map(|(scaled, base)| Some([self.scaled(scaled, size, &mut displacement)?, base])) {
                Some([index, base]) => (SCALED_PLUS, &[index, base]),
                None => (SUM, &[a, b]),
            }
        } else {
            (PLAIN, &[offset])
        };
        inputs.extend(parts.iter().map(|&part| self.slot(part)));
        let kind = if stored.is_some() {
            Kind::Store { ty, mode, displacement }
        } else {
            Kind::Load { ty, unsigned: false, mode, displacement }
        };
        (kind, inputs)
    }

    /// The operands of the 64-bit `op` that computes `value` in this block.
    fn operands_of(&self, op: ScalarOp, value: Value) -> Option<[Value; 2]> {
        let inst = self
            .local(value)
            .filter(|inst| inst.op == Op::Scalar(op) && self.scalar(inst.results[0]) == Scalar::I64)?;
        let (_, a, b) = self.constant_last(op, inst.args[0], inst.args[1]);
        Some([a, b])
    }

    /// Moves the constants that are added to `value`, times `scale`, into `displacement`.
    fn displace(&self, mut value: Value, scale: u64, displacement: &mut u64) -> Value {
        for _ in 0..MOST_DISPLACEMENTS {
            let term = |op: ScalarOp| self.operands_of(op, value).and_then(|[rest, b]| Some((rest, self.constant(b)?)));
            let negated = || term(ScalarOp::Sub).map(|(rest, bits)| (rest, bits.wrapping_neg()));
            let Some((rest, bits)) = term(ScalarOp::Add).or_else(negated) else { break };
            *displacement = displacement.wrapping_add(bits.wrapping_mul(scale));
            value = rest;
        }
        value
    }

    /// The index that `value` is `size` times.
    fn scaled(&self, value: Value, size: u64, displacement: &mut u64) -> Option<Value> {
        let by =
            |op: ScalarOp, amount: u64| self.operands_of(op, value).filter(|&[_, b]| self.constant(b) == Some(amount));
        let [index, _] = by(ScalarOp::Shl, size.ilog2().into()).or_else(|| by(ScalarOp::Mul, size))?;
        Some(self.displace(index, size, displacement))
    }

    /// If `step` is a load that only the next of `later` steps reads, to zero-extend it, does both in one.
    pub(super) fn with_extension(&self, mut step: Step, later: &mut Vec<Step>) -> Step {
        if let Kind::Load { ty, unsigned, .. } = &mut step.kind
            && self.uses[step.outputs[0]] == 1
            && let Some(extension) = later.pop_if(|next| {
                matches!(next.kind, Kind::Unary { op: ScalarOp::ExtU, from, .. } if from == *ty)
                    && next.inputs[0].value() == Some(step.outputs[0])
            })
        {
            *unsigned = true;
            step.outputs = extension.outputs;
        }
        step
    }
}
