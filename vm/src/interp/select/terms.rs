//! Steps for the ops on terms.

use super::Selector;
use crate::interp::handlers::terms::row_handler;
use crate::interp::instr::SLOT;
use crate::interp::plan::{Kind, Operand, Operands, TermTest, Test};
use loomvm_lowering::bytecode::{BlockData, Inst};
use loomvm_spec::ids::Value;
use loomvm_spec::term::{IMMEDIATE_TAG, PRIMARY_MASK, TermOp};
use loomvm_spec::{Op, Scalar, ScalarOp};
use smallvec::smallvec;

impl Selector<'_> {
    pub(super) fn term_step(&self, inst: &Inst) -> (Kind, Operands) {
        let mut operands: Operands = inst.args.iter().map(|&arg| self.operand(arg)).collect();
        if let Some(words) = self.word_comparison(inst) {
            return (Kind::Binary { op: ScalarOp::Eq, ty: Scalar::I64 }, words);
        }
        if let (Op::Term(op), [Operand::Constant(_), ..]) = (inst.op, &operands[..]) {
            if matches!(op, TermOp::Add | TermOp::Mul | TermOp::Band | TermOp::Bor | TermOp::Bxor) {
                operands.swap(0, 1);
            }
            // A fast path has no form for a constant on the left.
            if matches!(operands[0], Operand::Constant(_)) && row_handler(op, [SLOT; 2]).is_some() {
                operands = [self.slot(inst.args[0])]
                    .into_iter()
                    .chain(inst.args[1..].iter().map(|&arg| self.operand(arg)))
                    .collect();
            }
        }
        (Kind::Term(inst.op), operands)
    }

    /// The operands of an exact comparison with an immediate, which is one of words.
    fn word_comparison(&self, inst: &Inst) -> Option<Operands> {
        let (Op::Term(TermOp::Eq), &[a, b]) = (inst.op, &inst.args[..]) else { return None };
        let is_immediate = |value: Value| self.constant(value).is_some_and(|word| word & PRIMARY_MASK == IMMEDIATE_TAG);
        let (term, immediate) = [(a, b), (b, a)].into_iter().find(|pair| is_immediate(pair.1))?;
        Some(smallvec![self.slot(term), self.operand(immediate)])
    }

    /// A branch that takes over the block's last op, a test on terms.
    pub(super) fn term_test(&mut self, condition: Value, block: &BlockData) -> Option<(Test, Operands)> {
        let inst = block.insts.last().filter(|last| last.results[..] == [condition] && self.uses[condition] == 1)?;
        let on_first = |test: TermTest| (Test::Term { test, holds: true }, smallvec![self.slot(inst.args[0])]);
        let branch = match (inst.op, self.word_comparison(inst)) {
            (_, Some(words)) => (Test::Compare { op: ScalarOp::Eq, ty: Scalar::I64 }, words),
            (Op::Is(test), _) => on_first(TermTest::Is(test)),
            (Op::HasHeader(header), _) => on_first(TermTest::HasHeader(header)),
            (Op::RecordIs(record), _) => on_first(TermTest::IsRecord(record)),
            (Op::Term(op @ (TermOp::Eq | TermOp::Like | TermOp::Lt)), _) => {
                let (a, b) = (self.operand(inst.args[0]), self.operand(inst.args[1]));
                let a = if b.value().is_none() { self.slot(inst.args[0]) } else { a };
                (Test::Term { test: TermTest::Compare(op), holds: true }, smallvec![a, b])
            }
            _ => return None,
        };
        self.absorbed = Some(condition);
        Some(branch)
    }
}
