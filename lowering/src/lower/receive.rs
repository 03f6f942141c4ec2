//! `proc.receive`: a loop over the mailbox.

use super::emitter::Emitter;
use crate::bytecode::{Edge, Exit};
use loomvm_loom::ir::{self, ValueList};
use loomvm_spec::term::{NO_DEADLINE, TIMED_OUT, TermOp};
use loomvm_spec::{Op, Scalar, ScalarOp, Ty};

impl<'a> Emitter<'_, 'a> {
    pub fn receive(&mut self, op: &'a ir::Op) {
        let (loc, timeout) = (self.loc, self.flatten(&op.operands));
        let deadline = match timeout.first() {
            Some(&timeout) => self.value(Op::Term(TermOp::Deadline), &[timeout], Ty::I64),
            None => self.int(NO_DEADLINE),
        };
        let (zero, undefined) = (self.int(0), self.literal("undefined"));
        let [yes, no] = [1, 0].map(|bit| self.constant(Scalar::I1, bit));
        let [head, found, none, accepted] = [(); 4].map(|()| self.block(ValueList::default()));
        let (cursor, join) = (self.body.new_value(Ty::I64), self.block(op.results));
        self.body.blocks[head].params.push(cursor);
        self.structured(loc, Exit::Jump, &[], [Edge::new(head, &[zero])]);

        self.enter(head);
        let number = self.value(Op::Term(TermOp::NextMessage), &[cursor, deadline, undefined], Ty::I64);
        let is_found = self.compute(ScalarOp::Slt, &[zero, number]);
        self.structured(loc, Exit::Branch, &[is_found], [Edge::new(found, &[]), Edge::new(none, &[])]);

        self.enter(none);
        let timed_out = self.int(TIMED_OUT);
        let is_late = self.compute(ScalarOp::Eq, &[number, timed_out]);
        self.structured(loc, Exit::Branch, &[is_late], [Edge::new(join, &[no, undefined]), Edge::new(head, &[cursor])]);

        self.enter(found);
        if let Some(accept) = op.regions().next() {
            let (message, test) =
                (self.value(Op::Term(TermOp::PeekMessage), &[number], Ty::Term), self.block_for(accept));
            self.structured(loc, Exit::Jump, &[], [Edge::new(test, &[message])]);
            self.enter(test);
            if let Some(verdict) = self.ops(accept) {
                self.structured(loc, Exit::Branch, &verdict, [Edge::new(accepted, &[]), Edge::new(head, &[number])]);
            }
        } else {
            self.structured(loc, Exit::Jump, &[], [Edge::new(accepted, &[])]);
        }

        self.enter(accepted);
        self.loc = loc;
        let message = self.value(Op::Term(TermOp::TakeMessage), &[number], Ty::Term);
        self.structured(loc, Exit::Jump, &[], [Edge::new(join, &[yes, message])]);
        self.enter(join);
    }
}
