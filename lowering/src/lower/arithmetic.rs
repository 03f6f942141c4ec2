//! Arithmetic, lane by lane, and the ops that expand into several rows.

use super::emitter::Emitter;
use crate::bytecode::Values;
use loomvm_loom::ir::{self, Arithmetic, Data, Literal};
use loomvm_spec::ids::Value;
use loomvm_spec::scalar::narrow;
use loomvm_spec::{Op, Scalar, ScalarOp};

impl Emitter<'_, '_> {
    pub fn arithmetic(&mut self, op: &ir::Op, arithmetic: Arithmetic) {
        let (result, to) = (op.results.at(0), self.lane(op.results.at(0)));
        if arithmetic == Arithmetic::Plain(ScalarOp::Bitcast) {
            let lanes = self.bitcast(&self.flatten(&op.operands), to);
            return self.bind(result, &lanes);
        }
        let mut results = [Values::new(), Values::new()];
        for lane in 0..self.ty(result).lanes() {
            let args: Values = op.operands.iter().map(|&operand| self.parts(operand)[lane]).collect();
            let (first, second) = self.one_lane(op, arithmetic, &args, to);
            results[0].push(first);
            results[1].extend(second);
        }
        op.results.iter().zip(&results).for_each(|(result, lanes)| self.bind(result, lanes));
    }

    fn one_lane(&mut self, op: &ir::Op, arithmetic: Arithmetic, args: &[Value], to: Scalar) -> (Value, Option<Value>) {
        use ScalarOp::*;
        let mut pair = |first, second| (self.compute(first, args), Some(self.compute(second, args)));
        match arithmetic {
            Arithmetic::Plain(plain) => (self.value(Op::Scalar(plain), args, to), None),
            Arithmetic::DivRemS => pair(DivS, RemS),
            Arithmetic::DivRemU => pair(DivU, RemU),
            Arithmetic::SubExtended => pair(Sub, Ult),
            Arithmetic::Frexp => pair(FrexpFractionF, FrexpExponentF),
            Arithmetic::AddExtended => {
                let sum = self.compute(Add, args);
                (sum, Some(self.compute(Ult, &[sum, args[0]])))
            }
            Arithmetic::ExtractU => (self.bit_field(op, args[0], [ShrU, ExtU], to), None),
            Arithmetic::ExtractS => (self.bit_field(op, args[0], [ShrS, ExtS], to), None),
            Arithmetic::GeluLogistic => {
                let scale = op.entry("scale").and_then(Data::literal).map_or(1.0, Literal::to_f64);
                (self.gelu_logistic(args[0], scale), None)
            }
        }
    }

    fn shift(&mut self, op: ScalarOp, value: Value, count: u32) -> Value {
        if count == 0 {
            return value;
        }
        let count = self.constant(self.scalar_of(value), count.into());
        self.compute(op, &[value, count])
    }

    fn bit_field(&mut self, op: &ir::Op, value: Value, [shift_right, extend]: [ScalarOp; 2], to: Scalar) -> Value {
        let (bits, (offset, width)) =
            (self.scalar_of(value).bits(), op.bit_field().expect("the verifier has checked it"));
        let at_top = self.shift(ScalarOp::Shl, value, bits - offset - width);
        let field = self.shift(shift_right, at_top, bits - width);
        self.resize(extend, field, to)
    }

    /// A narrow float is computed in `f32`, and rounded back once.
    fn gelu_logistic(&mut self, value: Value, scale: f64) -> Value {
        let ty = self.scalar_of(value);
        let wide = if ty.is_narrow_float() { Scalar::F32 } else { ty };
        let (value, scale) =
            (self.convert(ScalarOp::ExtF, value, wide), self.constant(wide, narrow::from_f64(wide, scale)));
        let scaled = self.compute(ScalarOp::MulF, &[scale, value]);
        let weight = self.compute(ScalarOp::LogisticF, &[scaled]);
        let product = self.compute(ScalarOp::MulF, &[value, weight]);
        self.convert(ScalarOp::TruncFloat, product, ty)
    }

    /// The same bits as lanes of `to`. Earlier lanes are the lower bits of a wider one, as in memory.
    fn bitcast(&mut self, lanes: &[Value], to: Scalar) -> Values {
        let from = self.scalar_of(lanes[0]);
        if from.bits() == to.bits() {
            return lanes.iter().map(|&lane| self.convert(ScalarOp::Bitcast, lane, to)).collect();
        }
        let (from_int, to_int) = (from.same_width_int(), to.same_width_int());
        let lanes: Values = lanes.iter().map(|&lane| self.convert(ScalarOp::Bitcast, lane, from_int)).collect();
        let mut results = Values::new();
        for group in lanes.chunks((to.bits() / from.bits()).max(1) as usize) {
            let mut joined = self.convert(ScalarOp::ExtU, group[0], if group.len() > 1 { to_int } else { from_int });
            for (position, &lane) in group.iter().enumerate().skip(1) {
                let widened = self.convert(ScalarOp::ExtU, lane, to_int);
                let placed = self.shift(ScalarOp::Shl, widened, position as u32 * from.bits());
                joined = self.compute(ScalarOp::Or, &[joined, placed]);
            }
            for position in 0..(from.bits() / to.bits()).max(1) {
                let lowered = self.shift(ScalarOp::ShrU, joined, position * to.bits());
                let piece = self.convert(ScalarOp::Trunc, lowered, to_int);
                results.push(self.convert(ScalarOp::Bitcast, piece, to));
            }
        }
        results
    }
}
