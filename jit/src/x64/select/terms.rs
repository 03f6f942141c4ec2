//! The low-level ops on terms.

use super::forms::Source;
use super::{Selector, class};
use crate::allocate::{Operand, RegClass, VReg};
use crate::x64::inst::{Address, Kind};
use crate::x64::opcodes::*;
use crate::x64::registers::CONTEXT_AT;
use loomvm_lowering::bytecode::Inst;
use loomvm_spec::frame::{BUMP_OFFSET, SLOT_BYTES};
use loomvm_spec::ids::Value;
use loomvm_spec::term::{BOXED_TAG, Bump, DATA_WORD};
use loomvm_spec::{Op, Scalar, ScalarOp};
use std::mem::offset_of;

impl Selector<'_> {
    pub fn term_inst(&mut self, inst: &Inst) {
        let (arg, result) = (|position: usize| inst.args[position], || inst.results[0]);
        match inst.op {
            // These have the register of their operand.
            Op::TermWord | Op::WordTerm | Op::Rarely => {}
            Op::SameWord | Op::IsYoung | Op::Overflows(_) => self.truth(result()),
            Op::Poll => self.push(Kind::Poll, []),
            Op::Field => {
                let address = self.address(arg(0), arg(1));
                self.load_word(result(), address);
            }
            Op::SetField => {
                let address = self.address(arg(0), arg(1));
                self.store(address, arg(2), Scalar::I64);
                if self.needed.contains(result()) {
                    let term = self.reg(arg(0));
                    self.rename(result(), term);
                }
            }
            Op::LoadBits => {
                let place = Address::at(self.reg(arg(0)), (DATA_WORD * SLOT_BYTES) as i32 - BOXED_TAG as i32);
                let data = self.defined(LOAD.wide(true), RegClass::Int, place);
                let address = self.address_from(data, arg(1));
                self.load(result(), address);
            }
            Op::SwapBytes => {
                let word = self.reg(arg(0));
                self.push(Kind::SwapBytes, [Operand::Overwrite(self.result(result())), Operand::Use(word)]);
            }
            Op::Peek(address) => {
                let address = self.materialize(RegClass::Int, address as i64);
                self.load_word(result(), Address::at(address, 0));
            }
            Op::Reserve(words) => {
                let refill = self.pooled(self.runtime.refill() as usize as u64);
                let [context, end] = [(); 2].map(|()| Operand::Scratch(self.temporary(RegClass::Int)));
                self.push(
                    Kind::Reserve { words: words as u32, refill },
                    [Operand::Def(self.result(result())), context, end],
                );
            }
            Op::Initialize(tag) => {
                let (base, offset) = (self.reg(arg(0)), self.immediate(arg(1)).expect("the offset is a constant"));
                for (&word, at) in inst.args[2..].iter().zip((offset..).step_by(SLOT_BYTES)) {
                    let is_float = class(self.body.types[word]) == RegClass::Float;
                    self.store(Address::at(base, at), word, if is_float { Scalar::F64 } else { Scalar::I64 });
                }
                self.define(LEA.wide(true), self.result(result()), Address::at(base, offset + tag as i32));
            }
            op => unreachable!("`{}` is expanded earlier", op.name()),
        }
    }

    /// Gives `result` the word in `register`, and that register itself if nothing else needs it.
    pub fn rename(&mut self, result: Value, register: VReg) {
        self.push(Kind::Nothing, [Operand::Overwrite(self.result(result)), Operand::Use(register)]);
    }

    /// Sets the flags for one of the tests on terms, and gives the condition under which it holds.
    pub fn term_comparison(&mut self, op: Op, a: Value, b: Value) -> Option<Condition> {
        let compare = Alu::Cmp.into_reg().wide(true);
        Some(match op {
            Op::SameWord => {
                let (a, b) = (self.reg(a), self.source(b));
                self.consume(compare, a, b);
                Condition::EQUAL
            }
            Op::IsYoung => {
                let (term, context) =
                    (self.reg(a), self.defined(LOAD.wide(true), RegClass::Int, Address::Machine(CONTEXT_AT)));
                let field = |offset: usize| Address::at(context, (BUMP_OFFSET + offset) as i32);
                let end = self.defined(LOAD.wide(true), RegClass::Int, field(offset_of!(Bump, end)));
                let [distance, size] = [term, end].map(|address| {
                    let difference = self.temporary(RegClass::Int);
                    self.combine(
                        Alu::Sub.into_reg().wide(true),
                        difference,
                        address,
                        field(offset_of!(Bump, start)).into(),
                    );
                    difference
                });
                self.consume(compare, distance, Source::Register(size));
                Condition::BELOW
            }
            Op::Overflows(op) => {
                let (a, scratch) = (self.reg(a), self.temporary(RegClass::Int));
                let alu = if op == ScalarOp::Add { Alu::Add } else { Alu::Sub };
                match (op, self.immediate(b)) {
                    (ScalarOp::Mul, Some(constant)) => {
                        self.define_with(IMUL_CONSTANT.wide(true), scratch, Source::Any(a), constant)
                    }
                    // A comparison is a subtraction that keeps its operand.
                    (ScalarOp::Sub, Some(constant)) => {
                        self.consume_constant(Alu::Cmp.constant(constant).wide(true), Source::Any(a), constant)
                    }
                    (_, Some(constant @ -0x7fff_ffff..)) => {
                        self.consume_constant(Alu::Cmp.constant(-constant).wide(true), Source::Any(a), -constant);
                    }
                    (ScalarOp::Sub, _) => {
                        let b = self.source(b);
                        self.consume(compare, a, b);
                    }
                    _ => {
                        let b = self.source(b);
                        self.combine(if op == ScalarOp::Mul { IMUL } else { alu.into_reg() }.wide(true), scratch, a, b);
                    }
                }
                Condition::OVERFLOW
            }
            _ => return None,
        })
    }
}
