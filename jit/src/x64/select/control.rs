//! Conditions, selects and terminators.

use super::Selector;
use super::forms::Source;
use super::scalar::is_comparable;
use crate::allocate::{BasicBlock, Operand, RegClass, VReg};
use crate::x64::inst::Kind;
use crate::x64::opcodes::*;
use cranelift_entity::SecondaryMap;
use hashbrown::HashMap;
use loomvm_lowering::bytecode::{Exit, Terminator};
use loomvm_lowering::opt::Def;
use loomvm_spec::ScalarOp::{self, *};
use loomvm_spec::ids::{Block, Value};
use loomvm_spec::types::PROTECTED_BIT;
use loomvm_spec::{Op, Scalar};

impl Selector<'_> {
    /// Sets the flags, and gives the condition under which `truth` holds.
    pub fn condition(&mut self, truth: Value) -> Condition {
        let recomputed = if self.is_local(truth) { self.comparison(truth) } else { None };
        recomputed.unwrap_or_else(|| {
            let register = self.reg(truth);
            self.consume_constant(TEST_CONSTANT.exactly(Scalar::I8), Source::Any(register), 1);
            Condition::NOT_EQUAL
        })
    }

    /// The same, by doing the op that defines `truth`, if that is a comparison.
    fn comparison(&mut self, truth: Value) -> Option<Condition> {
        let Def { op, args: [a, b, _] } = self.defs.get(truth)?;
        Some(match op {
            Op::Scalar(op) if !is_comparable(op, self.scalar_of(a)) => return None,
            Op::Scalar(op) if self.scalar_of(a).is_float() => self.compare_floats(op, a, b),
            Op::Scalar(op) => self.compare_ints(op, a, b),
            Op::IsNull => {
                let handle = self.reg(a);
                self.consume(TEST.wide(true), handle, Source::Register(handle));
                Condition::EQUAL
            }
            Op::Same => {
                let (a, b, difference) = (self.reg(a), self.source(b), self.temporary(RegClass::Int));
                self.combine(Alu::Xor.into_reg().wide(true), difference, a, b);
                self.consume_constant(TEST_CONSTANT.wide(true), Source::Register(difference), !PROTECTED_BIT as i32);
                Condition::EQUAL
            }
            _ => return self.term_comparison(op, a, b),
        })
    }

    fn compare_ints(&mut self, op: ScalarOp, a: Value, b: Value) -> Condition {
        let ty = self.scalar_of(a);
        let masked = self.defs.operands(a, And).filter(|_| matches!(op, Eq | Ne) && self.is_private(a));
        match (self.immediate(b), masked) {
            (Some(0), Some((bits, mask))) => match self.immediate(mask) {
                Some(mask) => {
                    let bits = self.source(bits);
                    self.consume_constant(TEST_CONSTANT.exactly(ty), bits, mask);
                }
                None => {
                    let (bits, mask) = self.commuted(bits, mask);
                    let (bits, mask) = (self.reg(bits), self.source(mask));
                    self.consume(TEST.exactly(ty), bits, mask);
                }
            },
            (Some(constant), _) => {
                let a = self.source(a);
                self.consume_constant(Alu::Cmp.constant(constant).exactly(ty), a, constant);
            }
            (None, _) => {
                let is_first_in_memory =
                    self.is_fusable(a) || !self.is_local(a) && self.is_local(b) && !self.is_fusable(b);
                let (opcode, a, b) =
                    if is_first_in_memory { (Alu::Cmp.into_rm(), b, a) } else { (Alu::Cmp.into_reg(), a, b) };
                let (a, b) = (self.reg(a), self.source(b));
                self.consume(opcode.exactly(ty), a, b);
            }
        }
        match op {
            Eq => Condition::EQUAL,
            Ne => Condition::NOT_EQUAL,
            Slt => Condition::LESS,
            Sle => Condition::LESS_OR_EQUAL,
            Sgt => Condition::GREATER,
            Sge => Condition::GREATER_OR_EQUAL,
            Ult => Condition::BELOW,
            Ule => Condition::BELOW_OR_EQUAL,
            Ugt => Condition::ABOVE,
            _ => Condition::ABOVE_OR_EQUAL,
        }
    }

    /// Defines the result of a comparison as 0 or 1.
    pub fn truth(&mut self, value: Value) {
        let zero = self.materialize(RegClass::Int, 0);
        let holds = self.comparison(value).expect("the op is a comparison");
        self.modify(holds.set(), self.result(value), zero, 0);
    }

    pub fn select(&mut self, value: Value, condition: Value, yes: Value, no: Value) {
        let result = self.result(value);
        if result.class() == RegClass::Float {
            return self.select_float(result, condition, yes, no);
        }
        let (kept, other) = self.commuted(no, yes);
        let (is_swapped, kept, other) = (kept != no, self.reg(kept), self.word_source(other));
        let holds = self.condition(condition);
        let replaces = if is_swapped { holds.negated() } else { holds };
        self.combine(replaces.cmov().at(self.scalar_of(value)), result, kept, other);
    }

    pub fn terminator(
        &mut self,
        terminator: &Terminator,
        numbers: &SecondaryMap<Block, usize>,
        machine: &mut BasicBlock,
    ) {
        let Terminator { exit, args, edges, .. } = terminator;
        if !matches!(exit, Exit::Switch(_)) {
            edges.iter().for_each(|edge| machine.successors.push(numbers[edge.target]));
        }
        match *exit {
            Exit::Jump => {
                machine.args = edges[0]
                    .args
                    .iter()
                    .zip(&self.body.blocks[edges[0].target].params)
                    .map(|(&arg, &param)| self.argument(arg, param))
                    .collect();
                self.push(Kind::Jump, []);
            }
            Exit::Branch => {
                let holds = self.condition(args[0]);
                self.push(Kind::Branch(holds), []);
            }
            Exit::Switch(keys) => {
                let mut positions = HashMap::new();
                let mut position_of = |target: Block| {
                    *positions.entry(target).or_insert_with(|| {
                        machine.successors.push(numbers[target]);
                        machine.successors.len() as u32 - 1
                    })
                };
                let successors: Vec<u32> = edges.iter().map(|edge| position_of(edge.target)).collect();
                self.table(args[0], &self.body.keys[keys], &successors);
            }
            Exit::Return => self.return_values(args),
            Exit::TailCall(callee) => self.tail_call(Some(callee), args),
            Exit::TailApply => self.tail_call(None, args),
            Exit::Trap(trap) => self.push(Kind::Trap(trap), []),
        }
    }

    /// A register with `arg` as `param` is promised to be.
    fn argument(&mut self, arg: Value, param: Value) -> VReg {
        let register = self.reg(arg);
        if self.upper[arg].contains(self.upper[param]) {
            register
        } else {
            self.defined(LOAD, RegClass::Int, Source::Any(register))
        }
    }

    /// `keys` are dense, and `successors` has the default's last.
    fn table(&mut self, key: Value, keys: &[i64], successors: &[u32]) {
        let first = if (0..8).contains(&keys[0]) { 0 } else { keys[0] };
        let mut cases = vec![successors[keys.len()]; keys[keys.len() - 1].abs_diff(first) as usize + 2];
        keys.iter().zip(successors).for_each(|(key, &successor)| cases[key.abs_diff(first) as usize] = successor);
        let mut index = self.reg(key);
        if first != 0 {
            let (bias, biased) = (self.materialize(RegClass::Int, first), self.temporary(RegClass::Int));
            self.combine(Alu::Sub.into_reg().wide(true), biased, index, Source::Register(bias));
            index = biased;
        }
        let scratch = self.temporary(RegClass::Int);
        self.push(Kind::Table(cases.into()), [Operand::Use(index), Operand::Scratch(scratch)]);
    }
}
