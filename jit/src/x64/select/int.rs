//! Integer arithmetic. Types narrower than 32 bits compute in 32.

use super::Selector;
use super::forms::Source;
use super::upper::Upper;
use crate::allocate::{Operand, RegClass, VReg};
use crate::x64::inst::{Address, Kind, Rm};
use crate::x64::opcodes::*;
use crate::x64::registers::{RAX, RCX, RDX, int, ints};
use loomvm_spec::Scalar;
use loomvm_spec::ScalarOp::{self, *};
use loomvm_spec::ids::Value;

impl Selector<'_> {
    /// A register with `value` in canonical form.
    pub fn canonical(&mut self, value: Value) -> VReg {
        let ty = self.scalar_of(value);
        if self.upper[value].contains(Upper::SIGN) || matches!(ty, Scalar::F32 | Scalar::F64) {
            return self.reg(value);
        }
        let source = self.source(value);
        self.defined(extend(ty, ty.is_int()), RegClass::Int, source)
    }

    /// Like [`source`](Self::source), for an instruction that reads at least 32 bits.
    pub fn word_source(&mut self, value: Value) -> Source {
        if self.scalar_of(value).bits() < 32 { Source::Any(self.reg(value)) } else { self.source(value) }
    }

    /// The operands of a commutative op: first the one to overwrite, then the one that may be memory.
    pub fn commuted(&self, a: Value, b: Value) -> (Value, Value) {
        let keeps_best = |value: Value| match () {
            _ if self.constant(value).is_some() => 4,
            _ if self.is_fusable(value) => 3,
            _ if self.needed.contains(value) || !self.is_local(value) => 2,
            // Overwriting a parameter lets what a loop accumulates stay in one register.
            _ => u8::from(self.defs.get(value).is_some()),
        };
        if keeps_best(a) > keeps_best(b) { (b, a) } else { (a, b) }
    }

    pub fn unary(&mut self, opcode: Opcode, result: VReg, a: Value) {
        let source = self.source(a);
        self.define(opcode, result, source);
    }

    pub fn alu(&mut self, alu: Alu, result: VReg, a: Value, b: Value) {
        let ty = self.scalar_of(a);
        let (a, b) = if alu == Alu::Sub { (a, b) } else { self.commuted(a, b) };
        let inverted = |this: &Self, value| {
            this.defs.with_constant(value, Xor).filter(|def| def.1 == -1 && this.is_private(value))
        };
        match (alu, self.constant(b)) {
            (Alu::And, Some(mask @ (0xFF | 0xFFFF | 0xFFFF_FFFF))) => {
                let kept =
                    [Scalar::I8, Scalar::I16, Scalar::I32].into_iter().find(|ty| ty.unsigned(u64::MAX) == mask as u64);
                self.unary(extend(kept.expect("each mask is that of a type"), false), result, a);
            }
            (Alu::Xor, Some(-1)) => {
                let a = self.reg(a);
                self.modify(NOT.at(ty), result, a, 0);
            }
            (_, Some(constant)) if i32::try_from(constant).is_ok() => {
                let (a, constant) = (self.reg(a), constant as i32);
                self.modify(alu.constant(constant).at(ty), result, a, constant);
            }
            _ => {
                let complement = inverted(self, a).map(|def| (def.0, b)).or(inverted(self, b).map(|def| (def.0, a)));
                let (opcode, (a, b)) = match complement {
                    Some(operands) if alu == Alu::And && self.is_v3 => (ANDN, operands),
                    _ => (alu.into_reg(), (a, b)),
                };
                let (a, b) = (self.reg(a), self.word_source(b));
                self.combine(opcode.at(ty), result, a, b);
            }
        }
    }

    /// Uses `lea`, which overwrites neither operand and can scale one, unless one is in memory.
    pub fn add(&mut self, result: VReg, a: Value, b: Value) {
        let (ty, (a, b)) = (self.scalar_of(a), self.commuted(a, b));
        let address = match self.immediate(b) {
            Some(displacement) => match self.defs.operands(a, Add).filter(|_| self.is_private(a)) {
                Some((left, right)) if !self.is_memory(left) && !self.is_memory(right) => {
                    self.sum(left, right, displacement)
                }
                _ => Address::at(self.reg(a), displacement),
            },
            None if self.is_memory(b) => return self.alu(Alu::Add, result, a, b),
            None => self.sum(a, b, 0),
        };
        self.define(LEA.at(ty), result, address);
    }

    fn is_memory(&self, value: Value) -> bool {
        self.is_fusable(value) || self.constant(value).is_some()
    }

    fn sum(&mut self, a: Value, b: Value, displacement: i32) -> Address<VReg> {
        let scaled = |value| self.scaled(value).filter(|_| self.is_local(value));
        let (base, (index, shift)) = match (scaled(a), scaled(b)) {
            (Some(index), _) => (b, index),
            (_, index) => (a, index.unwrap_or((b, 0))),
        };
        Address::Sum { base: Some(self.reg(base)), index: Some((self.reg(index), shift)), displacement }
    }

    pub fn multiply(&mut self, result: VReg, a: Value, b: Value) {
        let (ty, (a, b)) = (self.scalar_of(a), self.commuted(a, b));
        match self.immediate(b) {
            Some(factor @ (3 | 5 | 9)) => {
                let a = self.reg(a);
                let index = Some((a, (factor - 1).trailing_zeros() as u8));
                self.define(LEA.at(ty), result, Address::Sum { base: Some(a), index, displacement: 0 });
            }
            Some(factor) => {
                let a = self.word_source(a);
                self.define_with(IMUL_CONSTANT.at(ty), result, a, factor);
            }
            None => {
                let (a, b) = (self.reg(a), self.word_source(b));
                self.combine(IMUL.at(ty), result, a, b);
            }
        }
    }

    pub fn high_product(&mut self, result: Value, a: Value, b: Value, is_signed: bool) {
        let opcode = if is_signed { IMUL_WIDE } else { MUL_WIDE }.wide(true);
        let operands = [
            Operand::FixedDef(self.result(result), int(RDX)),
            Operand::FixedUse(self.reg(b), int(RAX)),
            Operand::Use(self.reg(a)),
        ];
        let kind = Kind::Plain { opcode, reg: None, second: None, rm: Rm::Operand(2), immediate: 0 };
        self.push_clobbering(kind, operands, ints([RAX]));
    }

    pub fn divide(&mut self, op: ScalarOp, result: VReg, a: Value, b: Value) {
        let is_remainder = matches!(op, RemS | RemU);
        let operands = [
            Operand::FixedDef(result, int(if is_remainder { RDX } else { RAX })),
            Operand::FixedUse(self.reg(a), int(RAX)),
            Operand::Use(self.reg(b)),
        ];
        let kind = Kind::Divide { ty: self.scalar_of(a), is_signed: matches!(op, DivS | RemS), is_remainder };
        self.push_clobbering(kind, operands, ints([RAX, RDX]));
    }

    pub fn negate(&mut self, result: VReg, a: Value) {
        let register = self.reg(a);
        self.modify(NEG.at(self.scalar_of(a)), result, register, 0);
    }

    pub fn magnitude(&mut self, result: VReg, a: Value) {
        let (ty, a, negated) = (self.scalar_of(a), self.reg(a), self.temporary(RegClass::Int));
        self.modify(NEG.at(ty), negated, a, 0);
        self.combine(Condition::SIGN.cmov().at(ty), result, negated, Source::Any(a));
    }

    pub fn int_extreme(&mut self, op: ScalarOp, result: VReg, a: Value, b: Value) {
        let (ty, (a, b)) = (self.scalar_of(a), self.commuted(a, b));
        let takes_second = match op {
            MinS => Condition::GREATER,
            MaxS => Condition::LESS,
            MinU => Condition::ABOVE,
            _ => Condition::BELOW,
        };
        let (a, b) = (self.reg(a), Source::Any(self.reg(b)));
        self.consume(Alu::Cmp.into_reg().exactly(ty), a, b);
        self.combine(takes_second.cmov().at(ty), result, a, b);
    }

    pub fn shift(&mut self, shift: Shift, result: VReg, a: Value, count: Value) {
        let ty = self.scalar_of(a);
        let mask = i64::from(ty.bits()) - 1;
        if let Some(count) = self.constant(count).map(|count| (count & mask) as i32) {
            return self.shift_by_constant(shift, result, a, count);
        }
        // The instruction masks the count itself.
        let count = self.defs.with_constant(count, And).filter(|def| def.1 & mask == mask).map_or(count, |def| def.0);
        let count = self.reg(count);
        match shift.by_register().filter(|_| self.is_v3) {
            Some(opcode) => {
                let a = self.source(a);
                self.combine(opcode.at(ty), result, count, a);
            }
            None => {
                let opcode = shift.by_cl().exactly(ty);
                let operands =
                    [Operand::Overwrite(result), Operand::Use(self.reg(a)), Operand::FixedUse(count, int(RCX))];
                self.push(Kind::Plain { opcode, reg: None, second: None, rm: Rm::Operand(0), immediate: 0 }, operands);
            }
        }
    }

    fn shift_by_constant(&mut self, shift: Shift, result: VReg, a: Value, count: i32) {
        let ty = self.scalar_of(a);
        if matches!(shift, Shift::Rol | Shift::Ror) && self.is_v3 && ty.bits() >= 32 {
            let a = self.source(a);
            return self.define_with(
                RORX.at(ty),
                result,
                a,
                if shift == Shift::Ror { count } else { ty.bits() as i32 - count },
            );
        }
        let a = self.reg(a);
        match (shift, count) {
            (Shift::Shl, 1) => {
                self.define(LEA.at(ty), result, Address::Sum { base: Some(a), index: Some((a, 0)), displacement: 0 })
            }
            _ => self.modify(shift.by_constant().exactly(ty), result, a, count),
        }
    }
}
