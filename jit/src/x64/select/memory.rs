//! Addresses, loads and stores.

use super::forms::Source;
use super::upper::Upper;
use super::{Selector, class};
use crate::allocate::{Operand, RegClass, VReg};
use crate::middle::vector::VectorLoop;
use crate::x64::inst::{Address, Kind};
use crate::x64::opcodes::*;
use crate::x64::registers::GLOBALS_AT;
use crate::x64::{registers, vector};
use loomvm_abi::Buffer;
use loomvm_lowering::bytecode::Inst;
use loomvm_spec::ScalarOp::*;
use loomvm_spec::frame::SLOT_BYTES;
use loomvm_spec::ids::{GlobalId, Value};
use loomvm_spec::{Op, Scalar};
use std::mem::offset_of;

impl Selector<'_> {
    /// `value` as a shifted index, if an address can do the shift.
    pub fn scaled(&self, value: Value) -> Option<(Value, u8)> {
        let (index, shift) = self.defs.with_constant(value, Shl)?;
        (1..=3).contains(&shift).then_some((index, shift as u8))
    }

    /// `value` as another plus a displacement.
    pub fn displaced(&self, value: Value) -> Option<(Value, i32)> {
        let (rest, constant) = self.defs.with_constant(value, Add)?;
        Some((rest, constant.try_into().ok()?))
    }

    pub fn address(&mut self, base: Value, offset: Value) -> Address<VReg> {
        let base = self.reg(base);
        self.address_from(base, offset)
    }

    pub fn address_from(&mut self, base: VReg, offset: Value) -> Address<VReg> {
        if let Some(displacement) = self.immediate(offset) {
            return Address::at(base, displacement);
        }
        // A sum that is needed anyway is used whole, so that its operand may end there.
        let sum =
            self.displaced(offset).filter(|&(rest, _)| !self.needed.contains(offset) || self.scaled(rest).is_some());
        let (offset, displacement) = sum.unwrap_or((offset, 0));
        let (index, shift) = self.scaled(offset).unwrap_or((offset, 0));
        Address::Sum { base: Some(base), index: Some((self.reg(index), shift)), displacement }
    }

    /// Whether `value` is a load that its one user may do itself.
    pub fn is_fusable(&self, value: Value) -> bool {
        self.uses[value] == 1 && self.stretches[value] == self.stretch
    }

    /// Where an instruction that reads no more than the width of `value` finds it.
    pub fn source(&mut self, value: Value) -> Source {
        if let Some(load) = self.defs.get(value).filter(|_| self.is_fusable(value)) {
            let [base, offset] = if load.op == Op::Field { [0, 1] } else { [1, 2] }.map(|position| load.args[position]);
            return self.address(base, offset).into();
        }
        match self.constant(value) {
            Some(bits) => Address::Pool(self.pooled(bits as u64)).into(),
            None => Source::Any(self.reg(value)),
        }
    }

    /// Loads a whole slot.
    pub fn load_word(&mut self, result: Value, address: Address<VReg>) {
        match class(self.body.types[result]) {
            RegClass::Int => self.define(LOAD.wide(true), self.result(result), address),
            _ => self.load(result, address),
        }
    }

    pub fn load(&mut self, result: Value, address: Address<VReg>) {
        let ty = self.scalar_of(result);
        let opcode = match class(ty.into()) {
            RegClass::Int => extend(ty, self.upper[result] == Upper::SIGN),
            _ => self.sse(LOAD_FLOAT.single(ty)),
        };
        self.define(opcode, self.result(result), address);
    }

    /// Stores the low bytes of `value`, as many as `ty` has.
    pub fn store(&mut self, address: Address<VReg>, value: Value, ty: Scalar) {
        if let Some(constant) = self.immediate(value) {
            return self.consume_constant(STORE_CONSTANT.exactly(ty), address, constant);
        }
        let register = self.reg(value);
        self.store_register(address, register, ty);
    }

    fn store_register(&mut self, address: Address<VReg>, register: VReg, ty: Scalar) {
        let opcode =
            if register.class() == RegClass::Int { STORE.exactly(ty) } else { self.sse(STORE_FLOAT.single(ty)) };
        self.consume(opcode, register, address);
    }

    /// Stores a whole slot.
    pub fn store_word(&mut self, address: Address<VReg>, register: VReg) {
        self.store_register(address, register, Scalar::I64);
    }

    pub fn load_element(&mut self, result: Value, base: Value, offset: Value) {
        let address = self.address(base, offset);
        self.load(result, address);
    }

    pub fn store_element(&mut self, base: Value, offset: Value, value: Value) {
        let address = self.address(base, offset);
        self.store(address, value, self.scalar_of(value));
    }

    pub fn pick(&mut self, result: Value, position: Value, table: &[i64]) {
        let start = self.defined(LEA.wide(true), RegClass::Int, Address::Pool(self.function.pool.len() as u32));
        self.function.pool.extend(table.iter().map(|&word| word as u64));
        let (position, last) =
            (Source::Any(self.reg(position)), self.materialize(RegClass::Int, table.len() as i64 - 1));
        let index = self.temporary(RegClass::Int);
        self.consume(Alu::Cmp.into_reg().wide(true), last, position);
        self.combine(Condition::ABOVE.cmov().wide(true), index, last, position);
        self.load_word(result, Address::Sum { base: Some(start), index: Some((index, 3)), displacement: 0 });
    }

    fn global(&mut self, global: GlobalId) -> Address<VReg> {
        let globals = self.defined(LOAD.wide(true), RegClass::Int, Address::Machine(GLOBALS_AT));
        Address::at(globals, (global.as_u32() as usize * SLOT_BYTES) as i32)
    }

    pub fn load_global(&mut self, result: Value, global: GlobalId) {
        let address = self.global(global);
        self.load_word(result, address);
    }

    pub fn store_global(&mut self, value: Value, global: GlobalId) {
        let (register, address) = (self.canonical(value), self.global(global));
        self.store_word(address, register);
    }

    /// Reads the field of a buffer that `op` names.
    pub fn buffer_field(&mut self, result: Value, op: Op, buffer: Value) {
        let offset = match op {
            Op::Length => offset_of!(Buffer, readable),
            Op::WritableLength => offset_of!(Buffer, writable),
            _ => offset_of!(Buffer, data),
        };
        let address = Address::at(self.reg(buffer), offset as i32);
        self.load_word(result, address);
    }

    pub fn check_index(&mut self, index: Value, count: Value, condition: Option<Value>, ignored_bits: u8) {
        if let Some(index @ 0..) = self.immediate(index).filter(|_| condition.is_none()) {
            let count = self.source(count);
            self.consume_constant(Alu::Cmp.constant(index).wide(true), count, index);
            return self.push(Kind::Guard(Condition::BELOW_OR_EQUAL, loomvm_spec::Trap::OutOfBounds), []);
        }
        let (index, constant) = (self.reg(index), self.immediate(count));
        let others = constant.is_none().then_some(count).into_iter().chain(condition);
        let operands: Vec<Operand> =
            [Operand::Use(index)].into_iter().chain(others.map(|other| Operand::Any(self.reg(other)))).collect();
        self.push(Kind::CheckIndex { ignored_bits, count: constant, has_condition: condition.is_some() }, operands);
    }

    pub fn vector_loop(&mut self, description: &VectorLoop, inst: &Inst) {
        let mut program = vector::lower(description).expect("only supported loops are made");
        for step in program.steps() {
            if let vector::Operand::Constant(words) = step.rm {
                step.rm = vector::Operand::Pool(self.function.pool.len() as u32);
                self.function.pool.extend(words);
            }
        }
        let (pointers, inputs) = inst.args[2..].split_at(description.pointers);
        self.reserve_outgoing(description.inputs);
        for (&input, slot) in inputs[..description.inputs].iter().zip(0..) {
            self.store(Address::Outgoing(slot), input, Scalar::I64);
        }
        let counter = self.temporary(RegClass::Int);
        let mut operands = vec![Operand::Overwrite(counter), Operand::Use(self.reg(inst.args[0]))];
        operands.extend([inst.args[1]].iter().chain(pointers).map(|&arg| Operand::Use(self.reg(arg))));
        let used = program.steps().flat_map(vector::Step::registers).map(|register| registers::float(*register as u8));
        let clobbers = used.collect();
        self.push_clobbering(Kind::VectorLoop(Box::new(program)), operands, clobbers);
        for (&total, slot) in inst.results.iter().zip(0..) {
            self.load_word(total, Address::Outgoing(slot));
        }
    }
}
