//! Steps for loads and stores, which take over the arithmetic of their offsets.

use super::Selector;
use crate::interp::instr::{Addressing, FIXED, NARROW_STEP, NARROW_SUM, PLAIN, SCALED, SCALED_PLUS, SCALED_SUM, SUM};
use crate::interp::plan::{Kind, Operand, Operands, Step};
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
        inputs.extend(stored.map(|value| self.short_operand(self.untruncated(value))));

        let size = u64::from(ty.bytes());
        let mut displacement = 0;
        let offset = self.displace(inst.args[1], 1, &mut displacement);
        let (mode, parts) = self.addressing(offset, size, &mut displacement);
        inputs.extend(parts);
        let kind = if stored.is_some() {
            Kind::Store { ty, mode, displacement }
        } else {
            Kind::Load { ty, unsigned: false, mode, displacement }
        };
        (kind, inputs)
    }

    pub(super) fn conditional_store(&self, inst: &Inst) -> (Kind, Operands) {
        let (ty, mut displacement) = (self.scalar(inst.args[2]), 0);
        let offset = self.displace(inst.args[1], 1, &mut displacement);
        let (mode, parts) = self.addressing(offset, ty.bytes().into(), &mut displacement);
        let (mode, parts, displacement) = match i32::try_from(displacement as i64) {
            Ok(short) => (mode, parts, short),
            Err(_) => (PLAIN, smallvec![self.slot(inst.args[1])], 0),
        };
        let operands = [inst.args[3], inst.args[0], self.untruncated(inst.args[2])].map(|arg| self.slot(arg));
        (Kind::StoreIf { ty, mode, displacement }, operands.into_iter().chain(parts).collect())
    }

    fn addressing(&self, offset: Value, size: u64, displacement: &mut u64) -> (Addressing, Operands) {
        let slots = |parts: &[Value]| parts.iter().map(|&part| self.slot(part)).collect();
        if let Some(fixed) = self.constant(offset) {
            *displacement = displacement.wrapping_add(fixed);
            return (FIXED, Operands::new());
        }
        let index = if size == 1 { Some(offset) } else { self.scaled(offset, size, displacement) };
        if let Some([a, b]) = index.and_then(|index| self.operands_of(ScalarOp::Add, Scalar::I32, index)) {
            let (a, b) = (
                self.slot(self.untruncated(a)),
                self.operand(if self.constant(b).is_some() { b } else { self.untruncated(b) }),
            );
            return (if b.value().is_some() { NARROW_SUM } else { NARROW_STEP }, smallvec![a, b]);
        }
        let truncated = index.and_then(|index| self.local(index)).filter(|inst| inst.op == Op::Scalar(ScalarOp::Trunc));
        if let Some(truncation) = truncated.filter(|inst| self.scalar(inst.results[0]) == Scalar::I32) {
            let mut step = 0;
            let index = self.displace(truncation.args[0], 1, &mut step);
            return (NARROW_STEP, smallvec![self.slot(index), Operand::Constant(step)]);
        }
        match (index, self.operands_of(ScalarOp::Add, Scalar::I64, index.unwrap_or(offset))) {
            (Some(_), Some(terms)) => (SCALED_SUM, slots(&terms)),
            (Some(index), None) => (SCALED, slots(&[index])),
            (None, Some([a, b])) => {
                let found = [(a, b), (b, a)]
                    .into_iter()
                    .find_map(|(scaled, base)| Some([self.scaled(scaled, size, displacement)?, base]));
                found.map_or_else(|| (SUM, slots(&[a, b])), |terms| (SCALED_PLUS, slots(&terms)))
            }
            (None, None) => (PLAIN, slots(&[offset])),
        }
    }

    /// The operands of the `op` of type `ty` that computes `value` in this block, if an access may take it over.
    fn operands_of(&self, op: ScalarOp, ty: Scalar, value: Value) -> Option<[Value; 2]> {
        // What a later step needs anyway is better read than computed twice.
        self.local_operands(op, ty, value).filter(|_| self.plan.use_counts[self.original(value)] == 0)
    }

    fn local_operands(&self, op: ScalarOp, ty: Scalar, value: Value) -> Option<[Value; 2]> {
        let inst = self.local(value).filter(|inst| inst.op == Op::Scalar(op) && self.scalar(inst.results[0]) == ty)?;
        let (_, a, b) = self.constant_last(op, inst.args[0], inst.args[1]);
        Some([a, b])
    }

    /// Moves the constants that are added to `value`, times `scale`, into `displacement`.
    fn displace(&self, mut value: Value, scale: u64, displacement: &mut u64) -> Value {
        for _ in 0..MOST_DISPLACEMENTS {
            let term = |op: ScalarOp| {
                self.operands_of(op, Scalar::I64, value).and_then(|[rest, b]| Some((rest, self.constant(b)?)))
            };
            let negated = || term(ScalarOp::Sub).map(|(rest, bits)| (rest, bits.wrapping_neg()));
            let Some((rest, bits)) = term(ScalarOp::Add).or_else(negated) else { break };
            *displacement = displacement.wrapping_add(bits.wrapping_mul(scale));
            value = rest;
        }
        value
    }

    /// The index that `value` is `size` times.
    fn scaled(&self, value: Value, size: u64, displacement: &mut u64) -> Option<Value> {
        // Scaling is free, so it is done again even if a later step needs its result.
        let by = |op: ScalarOp, amount: u64| {
            self.local_operands(op, Scalar::I64, value).filter(|&[_, b]| self.constant(b) == Some(amount))
        };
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
