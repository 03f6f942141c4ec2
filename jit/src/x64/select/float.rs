//! Arithmetic on `f32` and `f64`.

use super::Selector;
use super::forms::Source;
use crate::allocate::{Operand, RegClass, VReg};
use crate::x64::inst::{Address, Kind};
use crate::x64::opcodes::*;
use loomvm_spec::ScalarOp::{self, *};
use loomvm_spec::ids::Value;
use loomvm_spec::{Scalar, Trap};

impl Selector<'_> {
    pub fn float_binary(&mut self, opcode: Opcode, result: VReg, (a, b): (Value, Value)) {
        let opcode = self.sse(opcode.single(self.scalar_of(a)));
        let (a, b) = (self.reg(a), self.source(b));
        self.combine(opcode, result, a, b);
    }

    /// These instructions keep the upper lanes of a register. Taking the operand's adds no dependency.
    pub fn float_unary(&mut self, opcode: Opcode, result: VReg, a: Value, immediate: i32) {
        let a = self.reg(a);
        self.combine_with(self.sse(opcode), result, a, Source::Register(a), immediate);
    }

    pub fn fused(&mut self, result: VReg, a: Value, b: Value, addend: Value) {
        let (ty, (a, b)) = (self.scalar_of(a), self.commuted(a, b));
        let (addend, a, b) = (self.reg(addend), self.reg(a), self.source(b));
        self.accumulate(FMA.at(ty), result, addend, a, b);
    }

    pub fn sign_op(&mut self, op: ScalarOp, result: VReg, a: Value, b: Value) {
        let sign = 1i64 << (self.scalar_of(a).bits() - 1);
        match op {
            NegF => self.masked(XORPS, result, a, sign),
            AbsF => self.masked(ANDPS, result, a, !sign),
            _ => {
                let (magnitude, signed) = (self.temporary(RegClass::Float), self.temporary(RegClass::Float));
                self.masked(ANDPS, magnitude, a, !sign);
                self.masked(ANDPS, signed, b, sign);
                self.combine(self.sse(ORPS), result, magnitude, Source::Register(signed));
            }
        }
    }

    fn masked(&mut self, opcode: Opcode, result: VReg, a: Value, mask: i64) {
        let (a, mask) = (self.reg(a), self.materialize(RegClass::Float, mask));
        self.combine(self.sse(opcode), result, a, Source::Register(mask));
    }

    pub fn float_extreme(&mut self, op: ScalarOp, result: VReg, a: Value, b: Value) {
        let (is_max, ignores_nan) = (matches!(op, MaximumF | MaxNumF), matches!(op, MinNumF | MaxNumF));
        let operands = [Operand::Overwrite(result), Operand::Use(self.reg(a)), Operand::Use(self.reg(b))];
        self.push(Kind::Extreme { ty: self.scalar_of(a), is_max, ignores_nan }, operands);
    }

    pub fn int_to_float(&mut self, result: VReg, a: Value, to: Scalar) {
        let opcode = self.sse(INT_TO_FLOAT.single(to).at(self.scalar_of(a)));
        let (zero, a) = (self.materialize(RegClass::Float, 0), self.source(a));
        self.combine(opcode, result, zero, a);
    }

    /// Converts to 64 bits, which gives the least value for NaN and on overflow, and checks the range.
    pub fn float_to_int(&mut self, result: VReg, a: Value, to: Scalar, is_signed: bool) {
        let (from, a) = (self.scalar_of(a), self.reg(a));
        self.define(self.sse(FLOAT_TO_INT.single(from).wide(true)), result, Source::Register(a));
        if to != Scalar::I64 {
            let kept = self.defined(extend(to, is_signed), RegClass::Int, Source::Register(result));
            self.consume(Alu::Cmp.into_reg().wide(true), kept, Source::Register(result));
            return self.push(Kind::Guard(Condition::NOT_EQUAL, Trap::Arithmetic), []);
        }
        for (bound, outside) in [(i64::MIN as f32, Condition::BELOW), (-(i64::MIN as f32), Condition::ABOVE_OR_EQUAL)] {
            let bits = if from == Scalar::F64 { f64::from(bound).to_bits() } else { bound.to_bits().into() };
            let bound = Address::Pool(self.pooled(bits));
            self.consume(self.sse(UCOMIS.packed(from)), a, bound);
            self.push(Kind::Guard(outside, Trap::Arithmetic), []);
        }
    }

    /// An unordered comparison sets the zero, carry and parity flags.
    pub fn compare_floats(&mut self, op: ScalarOp, a: Value, b: Value) -> Condition {
        let ty = self.scalar_of(a);
        let (condition, a, b) = match op {
            OgtF => (Condition::ABOVE, a, b),
            OgeF => (Condition::ABOVE_OR_EQUAL, a, b),
            OltF => (Condition::ABOVE, b, a),
            OleF => (Condition::ABOVE_OR_EQUAL, b, a),
            UltF => (Condition::BELOW, a, b),
            UleF => (Condition::BELOW_OR_EQUAL, a, b),
            UgtF => (Condition::BELOW, b, a),
            UgeF => (Condition::BELOW_OR_EQUAL, b, a),
            OneF => (Condition::NOT_EQUAL, a, b),
            UeqF => (Condition::EQUAL, a, b),
            UnoF => (Condition::PARITY, a, b),
            OrdF => (Condition::PARITY.negated(), a, b),
            // No one flag tells equal from unordered.
            _ => {
                let (mask, bits) = (self.temporary(RegClass::Float), self.temporary(RegClass::Int));
                self.float_binary(COMPARE_FLOAT, mask, (a, b));
                self.float_bits(bits, mask, Scalar::F32);
                self.consume(TEST, bits, Source::Register(bits));
                return if op == OeqF { Condition::NOT_EQUAL } else { Condition::EQUAL };
            }
        };
        let (a, b) = (self.reg(a), self.source(b));
        self.consume(self.sse(UCOMIS.packed(ty)), a, b);
        condition
    }

    pub fn select_float(&mut self, result: VReg, condition: Value, yes: Value, no: Value) {
        let compared = self.defs.scalar(condition).and_then(|(op, a, b)| match (a, b) {
            _ if (a, b) == (yes, no) => Some(op),
            _ if (a, b) == (no, yes) => op.swapped(),
            _ => None,
        });
        match compared {
            Some(OltF) => self.float_binary(MIN_FLOAT, result, (yes, no)),
            Some(OgtF) => self.float_binary(MAX_FLOAT, result, (yes, no)),
            _ => {
                let operands = [Operand::Overwrite(result), Operand::Use(self.reg(no)), Operand::Any(self.reg(yes))];
                let holds = self.condition(condition);
                self.push(Kind::MoveIf(holds), operands);
            }
        }
    }
}
