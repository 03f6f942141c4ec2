//! `exc.try`: a catching call of its [outlined](super::outline) body, then its handlers.

use super::emitter::Emitter;
use super::outline::{Outcome, Way};
use crate::bytecode::{Edge, Exit, Hints, Values};
use loomvm_loom::ir::{self, ValueList};
use loomvm_spec::ids::{Block, Loc, Value};
use loomvm_spec::term::TermOp;
use loomvm_spec::{Op, ScalarOp, Ty};

impl<'a> Emitter<'_, 'a> {
    pub fn try_op(&mut self, op: &'a ir::Op) {
        let Some(body) = op.regions().next() else { return };
        match self.function.handlers(op) {
            [catch, Some(after)] => self.with_after(op, body, catch, after),
            [Some(catch), None] => self.with_catch(op, body, catch),
            [None, None] => {
                let (loc, block, join) = (self.loc, self.block_for(body), self.block(op.results));
                self.structured(loc, Exit::Jump, &[], [Edge::new(block, &[])]);
                self.region(loc, body, block, join);
                self.enter(join);
            }
        }
    }

    fn with_catch(&mut self, op: &'a ir::Op, body: ir::Block, catch: ir::Block) {
        let loc = self.loc;
        let outcome = self.outline(op, &[body], |this| this.ops(body));
        let (handler, join) = (self.block_for(catch), self.block(op.results));
        self.follow_unless_raised(loc, &outcome, join);
        self.release_owners(outcome.yielded.iter().chain(&outcome.exited));
        let exception = self.caught();
        self.structured(loc, Exit::Jump, &[], [Edge::new(handler, &exception)]);
        self.region(loc, catch, handler, join);
        self.enter(join);
    }

    fn with_after(&mut self, op: &'a ir::Op, body: ir::Block, catch: Option<ir::Block>, after: ir::Block) {
        let loc = self.loc;
        let outcome = match catch {
            None => self.outline(op, &[body], |this| this.ops(body)),
            Some(catch) => self.outline(op, &[body, catch], |this| {
                this.with_catch(op, body, catch);
                Some(this.flatten(&op.results.iter().collect::<Vec<_>>()))
            }),
        };
        // The exception is read first, since `after` may catch others.
        let [raised, cleanup, done] = [(); 3].map(|()| self.block(ValueList::default()));
        let exception: Values = (0..3).map(|_| self.body.new_value(Ty::Term)).collect();
        self.body.blocks[cleanup].params = exception.clone();
        let (zero, nothing) = (self.int(0), self.null(Ty::Term));
        let has_raised = self.compute(ScalarOp::Eq, &[outcome.way, zero]);
        self.structured(loc, Exit::Branch, &[has_raised], [Edge::new(raised, &[]), Edge::new(cleanup, &[nothing; 3])]);
        self.enter(raised);
        let caught = self.caught();
        self.structured(loc, Exit::Jump, &[], [Edge::new(cleanup, &caught)]);
        self.region(loc, after, cleanup, done);

        self.enter(done);
        self.loc = loc;
        let join = self.block(op.results);
        self.follow_unless_raised(loc, &outcome, join);
        self.never_return(TermOp::Reraise, &exception);
        self.enter(join);
    }

    /// Takes what was yielded to `join`, or returns. Ops then go where the regions have raised.
    fn follow_unless_raised(&mut self, loc: Loc, outcome: &Outcome, join: Block) {
        if outcome.may_yield {
            self.if_left_by(loc, outcome.way, Way::Yielded, |this| {
                this.release_owners(outcome.exited.iter());
                this.structured(loc, Exit::Jump, &[], [Edge::new(join, &outcome.yielded)]);
            });
        }
        if let Some(exit) = outcome.exit {
            self.if_left_by(loc, outcome.way, Way::Exited, |this| {
                this.loc = exit;
                this.release_owners(outcome.yielded.iter().chain(&outcome.ended_on_exit));
                this.return_values(&outcome.exited);
            });
        }
    }

    fn if_left_by(&mut self, loc: Loc, way: Value, wanted: Way, leave: impl FnOnce(&mut Self)) {
        let [taken, other] = [(); 2].map(|()| self.block(ValueList::default()));
        let wanted = self.int(wanted as i64);
        let is_taken = self.compute(ScalarOp::Eq, &[way, wanted]);
        self.structured(loc, Exit::Branch, &[is_taken], [Edge::new(taken, &[]), Edge::new(other, &[])]);
        self.enter(taken);
        leave(self);
        self.enter(other);
        self.loc = loc;
    }

    fn release_owners<'v>(&mut self, values: impl Iterator<Item = &'v Value>) {
        for &value in values {
            if self.body.types[value].is_owner() {
                self.effect(Op::Release, &[value]);
            }
        }
    }

    /// The class, the reason and the stack, which is built only if it is read.
    fn caught(&mut self) -> [Value; 3] {
        [TermOp::Class, TermOp::Reason, TermOp::Stack].map(|part| {
            let value = self.body.new_value(Ty::Term);
            self.push(Op::Term(part), Values::new(), [value][..].into(), Hints::REMOVABLE);
            value
        })
    }
}
