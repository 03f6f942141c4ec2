//! Calls to Loom functions, providers and services, and the function's own arguments and results.

use super::forms::Source;
use super::{Selector, class};
use crate::Unit;
use crate::allocate::{Operand, PReg, RegClass, VReg};
use crate::x64::inst::{Address, Callee, Kind};
use crate::x64::opcodes::*;
use crate::x64::registers::{self, ARGUMENTS, RAX, RSI, changed_by_c, changed_by_loom, int};
use loomvm_lowering::bytecode::{Inst, Module};
use loomvm_spec::frame::{FLOAT_REGISTERS, HEADER_SLOTS, ImportEntry, Place, SLOT_BYTES, Service, places};
use loomvm_spec::ids::{FuncId, ImportId, Value};
use loomvm_spec::term::{BOXED_TAG, SMALL_SHIFT};
use loomvm_spec::types::PROTECTED_BIT;
use loomvm_spec::{Op, Scalar, Ty};
use std::sync::atomic::Ordering;

/// How many slots a unit's header takes, with the arguments and results that no register holds.
pub fn fixed_slots(module: &Module, unit: &Unit<'_>) -> u32 {
    let params = places(unit.body.params().iter().map(|&param| unit.body.types[param]));
    let results = places(module.functions[unit.function].signature.results.iter().copied());
    let tail_calls = unit.body.blocks.values().map(|data| &data.terminator).filter(|end| end.exit.leaves());
    let passed = tail_calls.flat_map(|end| places(end.args.iter().map(|&arg| unit.body.types[arg])));
    let ends =
        params.chain(results).chain(passed).map(|place| if let Place::Slot(slot) = place { slot + 1 } else { 0 });
    ends.fold(HEADER_SLOTS, usize::max) as u32
}

impl Selector<'_> {
    /// Each value with its register, or else its slot.
    fn placed(&self, values: &[Value]) -> Vec<(Value, Result<PReg, u32>)> {
        let places = places(values.iter().map(|&value| self.body.types[value]));
        values.iter().copied().zip(places.map(registers::of_place)).collect()
    }

    /// Stores the values that go in slots, and gives the operands for the others.
    fn send(&mut self, values: &[Value], slot: fn(u32) -> Address<VReg>) -> Vec<Operand> {
        let mut operands = Vec::new();
        for (value, place) in self.placed(values) {
            let register = self.canonical(value);
            match place {
                Ok(fixed) => operands.push(Operand::FixedUse(register, fixed)),
                Err(number) => self.store_word(slot(number), register),
            }
        }
        operands
    }

    fn received_in_registers(&self, values: &[Value]) -> Vec<Operand> {
        let fixed = |(value, place): (_, Result<_, _>)| Some(Operand::FixedDef(self.result(value), place.ok()?));
        self.placed(values).into_iter().filter_map(fixed).collect()
    }

    fn receive_from_slots(&mut self, values: &[Value], slot: fn(u32) -> Address<VReg>) {
        for (value, place) in self.placed(values) {
            if let Err(number) = place {
                self.load_word(value, slot(number));
            }
        }
    }

    pub fn reserve_outgoing(&mut self, slots: usize) {
        self.function.outgoing_slots = self.function.outgoing_slots.max(slots as u32);
    }

    pub fn arguments(&mut self, params: &[Value]) {
        self.push(Kind::Nothing, self.received_in_registers(params));
        self.receive_from_slots(params, Address::Frame);
    }

    pub fn return_values(&mut self, values: &[Value]) {
        let operands = self.send(values, Address::Frame);
        self.push(Kind::Return, operands);
    }

    /// How to reach `function`, or else that of the closure that comes last in `args`, with the operands for that.
    fn callee(&mut self, function: Option<FuncId>, args: &[Value]) -> (Callee, Option<Operand>) {
        let Some(function) = function else {
            // The word is the function's number, shifted and tagged.
            let (stride, closure) = (self.runtime.cell_stride() as i64, self.reg(args[args.len() - 1]));
            let word = self.defined(
                LOAD.wide(true),
                RegClass::Int,
                Address::at(closure, SLOT_BYTES as i32 - BOXED_TAG as i32),
            );
            let [number, distance, cell] = [(); 3].map(|()| self.temporary(RegClass::Int));
            self.modify(Shift::Shr.by_constant().wide(true), number, word, SMALL_SHIFT as i32);
            self.define_with(IMUL_CONSTANT.wide(true), distance, Source::Any(number), stride as i32);
            let first = self.pooled(std::ptr::from_ref(self.runtime.cell(FuncId::from_u32(0))) as u64);
            self.combine(Alu::Add.into_reg().wide(true), cell, distance, Address::Pool(first).into());
            return (Callee::Computed, Some(Operand::FixedUse(cell, int(RAX))));
        };
        let cell = self.runtime.cell(function);
        let callee = match cell.code.load(Ordering::Acquire) {
            _ if std::ptr::eq(cell, self.unit.cell) => Callee::Itself,
            code if code == self.jit.stubs.entering => Callee::Cell(std::ptr::from_ref(cell) as usize),
            code => Callee::Direct(self.pooled(code as u64)),
        };
        (callee, None)
    }

    pub fn tail_call(&mut self, function: Option<FuncId>, args: &[Value]) {
        let (callee, cell) = self.callee(function, args);
        self.reserve_outgoing(HEADER_SLOTS + args.len());
        let operands = self.send(args, Address::Frame);
        self.push(Kind::TailCall(callee), operands.into_iter().chain(cell));
    }

    pub fn call(&mut self, inst: &Inst) {
        let (callee, cell) = self.callee(inst.op.callee(), &inst.args);
        let catches = inst.op.callee().filter(|&function| inst.op == Op::Try(function));
        self.reserve_outgoing(HEADER_SLOTS + inst.args.len().max(inst.results.len()));
        let mut operands = self.send(&inst.args, Address::Outgoing);
        operands.extend(self.received_in_registers(&inst.results).into_iter().chain(cell));
        self.push_clobbering(Kind::Call(callee, catches), operands, changed_by_loom());
        self.receive_from_slots(&inst.results, Address::Outgoing);
    }

    /// Calls a C function that returns a `Reply`, with the context and then `args`.
    fn call_c(&mut self, function: usize, args: &[VReg], value: Option<VReg>) {
        let mut ints = ARGUMENTS[1..].iter().map(|&number| int(number));
        let mut floats = (0..FLOAT_REGISTERS as u8).map(registers::float);
        let (mut operands, mut stack_words) = (Vec::new(), 0);
        for &arg in args {
            match if arg.class() == RegClass::Int { ints.next() } else { floats.next() } {
                Some(fixed) => operands.push(Operand::FixedUse(arg, fixed)),
                None => {
                    self.store_word(Address::Outgoing(stack_words), arg);
                    stack_words += 1;
                }
            }
        }
        self.reserve_outgoing(stack_words as usize);
        operands.extend(value.map(|value| Operand::FixedDef(value, int(RAX))));
        let (function, spends) = (self.pooled(function as u64), self.spends);
        self.push_clobbering(Kind::CallC { function, stack_words, spends }, operands, changed_by_c());
    }

    /// Defines a float result from the word that a C function returned.
    fn float_from_word(&mut self, result: Value, word: VReg) {
        self.define(self.sse(BITS_TO_FLOAT.wide(true)), self.result(result), Source::Any(word));
    }

    pub fn service(&mut self, inst: &Inst, from: Scalar, to: Scalar) {
        let Service { function, detail } = match inst.op {
            Op::UnboxObject => self.runtime.unbox_service(self.body.types[inst.results[0]]),
            op => self.runtime.service(op, from, to),
        };
        let mut args = Vec::new();
        for &arg in &inst.args {
            let mut word = self.canonical(arg);
            if word.class() == RegClass::Float {
                let float = std::mem::replace(&mut word, self.temporary(RegClass::Int));
                self.float_bits(word, float, self.scalar_of(arg));
            }
            args.push(word);
        }
        if args.len() < ARGUMENTS.len() - 1 {
            args.push(self.materialize(RegClass::Int, detail as i64));
        }
        match inst.results.first() {
            Some(&result) if class(self.body.types[result]) == RegClass::Float => {
                let word = self.temporary(RegClass::Int);
                self.call_c(function as usize, &args, Some(word));
                self.float_from_word(result, word);
            }
            result => self.call_c(function as usize, &args, result.map(|&result| self.result(result))),
        }
    }

    pub fn call_import(&mut self, import: ImportId, inst: &Inst) {
        // Results follow the arguments, of which a direct entry may have some on the stack.
        let results_at = inst.args.len() as u32 + 1;
        match self.runtime.import(import) {
            ImportEntry::Direct(function) => self.call_direct(function as usize, inst, results_at),
            ImportEntry::Slots(Service { function, detail }) => {
                // The call may ask for a safepoint.
                self.spends = true;
                self.reserve_outgoing(inst.args.len() + inst.results.len());
                for (&arg, slot) in inst.args.iter().zip(0..) {
                    let register = self.canonical(arg);
                    self.store_word(Address::Outgoing(slot), register);
                }
                let slots = self.defined(LEA.wide(true), RegClass::Int, Address::Outgoing(0));
                let detail = self.materialize(RegClass::Int, detail as i64);
                self.call_c(function as usize, &[detail, slots], None);
                for (&result, slot) in inst.results.iter().zip(inst.args.len() as u32..) {
                    self.load_word(result, Address::Outgoing(slot));
                }
            }
        }
    }

    fn call_direct(&mut self, function: usize, inst: &Inst, rest_at: u32) {
        let mut args: Vec<VReg> = inst.args.iter().map(|&arg| self.c_argument(arg)).collect();
        let Some((&first, rest)) = inst.results.split_first() else { return self.call_c(function, &args, None) };
        if !rest.is_empty() {
            self.reserve_outgoing(rest_at as usize + rest.len());
            args.push(self.defined(LEA.wide(true), RegClass::Int, Address::Outgoing(rest_at)));
        }
        let word = self.c_result_register(first);
        self.call_c(function, &args, Some(word));
        self.c_result(first, word);
        for (&result, slot) in rest.iter().zip(rest_at..) {
            let word = self.c_result_register(result);
            self.define(LOAD.wide(true), word, Address::Outgoing(slot));
            self.c_result(result, word);
        }
    }

    fn c_argument(&mut self, arg: Value) -> VReg {
        match self.body.types[arg] {
            Ty::Ptr(_) => {
                let address = self.temporary(RegClass::Int);
                self.unprotected(address, arg);
                address
            }
            Ty::I32 => self.reg(arg),
            _ => self.canonical(arg),
        }
    }

    /// Where the word of a direct entry's result goes first.
    fn c_result_register(&mut self, result: Value) -> VReg {
        match self.body.types[result] {
            Ty::F32 | Ty::F64 | Ty::I1 | Ty::Ptr(_) => self.temporary(RegClass::Int),
            _ => self.result(result),
        }
    }

    fn c_result(&mut self, result: Value, word: VReg) {
        match self.body.types[result] {
            Ty::F32 | Ty::F64 => self.float_from_word(result, word),
            Ty::I1 => self.modify(Alu::And.constant(1), self.result(result), word, 1),
            Ty::Ptr(_) => {
                let protected = self.defined(LEA.wide(true), RegClass::Int, Address::at(word, PROTECTED_BIT as i32));
                self.consume(TEST.wide(true), word, Source::Register(word));
                self.combine(Condition::NOT_EQUAL.cmov().wide(true), self.result(result), word, Source::Any(protected));
            }
            _ => {}
        }
    }

    pub fn release(&mut self, value: Value) {
        let kind = Kind::Release(self.body.types[value], self.pooled(self.runtime.finalize() as usize as u64));
        let operand = Operand::FixedUse(self.reg(value), int(RSI));
        self.push_clobbering(kind, [operand], changed_by_c());
    }
}
