//! Blocks, branches and structured ops.

use super::emitter::Emitter;
use crate::bytecode::{Edge, Exit, Terminator, Values};
use loomvm_loom::ir::{self, SourceOp, Type, ValueList};
use loomvm_loom::limits::descend;
use loomvm_spec::ids::{Block, Loc, Value};
use loomvm_spec::{Op, ScalarOp, Trap};

impl<'a> Emitter<'_, 'a> {
    pub fn function_body(&mut self) {
        let function = self.function;
        for &block in &function.body {
            self.blocks[block] = Some(self.block(function.blocks[block].params));
        }
        for &block in &function.body {
            self.enter(self.blocks[block].expect("it was made above"));
            self.ops(block);
        }
    }

    /// Lowers the ops of a block. If it ends by yielding, that is left to the caller, who gets the operands
    /// and finds the place of the yield in `self.loc`.
    pub fn ops(&mut self, block: ir::Block) -> Option<Values> {
        let outer = self.loc;
        for op in &self.function.blocks[block].ops {
            self.locate(op.span, op.origin());
            match op.kind.meaning() {
                SourceOp::Yield | SourceOp::Condition => return Some(self.flatten(&op.operands)),
                SourceOp::Return => return self.end_by(|this| this.return_values(&this.flatten(&op.operands))),
                SourceOp::TailCall | SourceOp::TermTailApply => return self.end_by(|this| this.tail_call(op)),
                SourceOp::Raise | SourceOp::Reraise => return self.end_by(|this| this.raise(op)),
                SourceOp::Try => descend(|| self.try_op(op)),
                SourceOp::Receive => descend(|| self.receive(op)),
                SourceOp::Unreachable => return self.leave(op, Exit::Trap(Trap::Unreachable)),
                SourceOp::Br => return self.leave(op, Exit::Jump),
                SourceOp::CondBr => return self.leave(op, Exit::Branch),
                SourceOp::BrSwitch => {
                    let keys = self.body.keys.push(op.keys().into());
                    return self.leave(op, Exit::Switch(keys));
                }
                SourceOp::If | SourceOp::Exit | SourceOp::Switch => descend(|| self.choice(op)),
                SourceOp::For => descend(|| self.for_loop(op)),
                SourceOp::While => descend(|| self.while_loop(op)),
                _ => self.op(op),
            }
        }
        self.loc = outer;
        Some(Values::new())
    }

    fn end_by(&mut self, terminate: impl FnOnce(&mut Self)) -> Option<Values> {
        terminate(self);
        None
    }

    fn leave(&mut self, op: &ir::Op, exit: Exit) -> Option<Values> {
        let operands = self.flatten(&op.operands);
        let (own, passed) = if exit == Exit::Jump { (&[][..], &operands[..]) } else { (&operands[..], &[][..]) };
        let edges = op.successors().filter_map(|block| self.blocks[block]).map(|target| Edge::new(target, passed));
        self.terminate(Terminator::new(exit, own, edges, self.loc));
        None
    }

    /// Ends the current block on behalf of the structured op at `op`.
    pub fn structured(&mut self, op: Loc, exit: Exit, args: &[Value], edges: impl IntoIterator<Item = Edge>) {
        self.provenance.structured.insert(self.current, op);
        self.terminate(Terminator::new(exit, args, edges, self.loc));
    }

    /// Lowers `region` of the op at `op` into `block`, and sends what it yields to `next`.
    pub fn region(&mut self, op: Loc, region: ir::Block, block: Block, next: Block) {
        self.enter(block);
        self.loc = op;
        if let Some(yielded) = self.ops(region) {
            self.structured(op, Exit::Jump, &[], [Edge::new(next, &yielded)]);
        }
    }

    pub fn block_for(&mut self, region: ir::Block) -> Block {
        self.block(self.function.blocks[region].params)
    }

    fn choice(&mut self, op: &'a ir::Op) {
        let (loc, join) = (self.loc, self.block(op.results));
        let arms: Vec<_> = op.regions().map(|region| (region, self.block_for(region))).collect();
        let exit = if op.kind == SourceOp::Switch {
            Exit::Switch(self.body.keys.push(op.keys().into()))
        } else {
            Exit::Branch
        };
        let skip = (exit == Exit::Branch && arms.len() == 1).then_some(join);
        let edges = arms.iter().map(|arm| arm.1).chain(skip).map(|target| Edge::new(target, &[]));
        self.structured(loc, exit, &[self.get(op.operands[0])], edges);
        for (region, block) in arms {
            self.region(loc, region, block, join);
        }
        self.enter(join);
    }

    /// The loop is rotated: one test guards the first trip, and another ends each trip.
    fn for_loop(&mut self, op: &'a ir::Op) {
        let Some(region) = op.regions().next() else { return };
        let (loc, initial) = (self.loc, self.flatten(&op.operands[3..]));
        let [low, high, step] = [0, 1, 2].map(|position| self.get(op.operands[position]));
        let less = if self.ty(op.operands[0]) == Type::OFFSET { ScalarOp::Ult } else { ScalarOp::Slt };
        let (head, exit) = (self.block_for(region), self.block(op.results));
        let trip = |counter: Value, carried: &[Value]| Edge {
            target: head,
            args: [counter].iter().chain(carried).copied().collect(),
        };

        let runs = self.compute(less, &[low, high]);
        if self.known(step).is_some_and(|step| step > 0) {
            self.structured(loc, Exit::Branch, &[runs], [trip(low, &initial), Edge::new(exit, &initial)]);
        } else {
            let checked = self.block(ValueList::default());
            self.structured(loc, Exit::Branch, &[runs], [Edge::new(checked, &[]), Edge::new(exit, &initial)]);
            self.enter(checked);
            let zero = self.int(0);
            let advances = self.compute(less, &[zero, step]);
            self.effect(Op::Require(Trap::Arithmetic), &[advances]);
            self.structured(loc, Exit::Jump, &[], [trip(low, &initial)]);
        }

        self.enter(head);
        if let Some(yielded) = self.ops(region) {
            let counter = self.body.blocks[head].params[0];
            let next = self.compute(ScalarOp::Add, &[counter, step]);
            let again = if self.known(step) == Some(1) {
                self.compute(less, &[next, high])
            } else {
                // `next` may have wrapped, but the distance that is left cannot.
                let left = self.compute(ScalarOp::Sub, &[high, counter]);
                self.compute(ScalarOp::Ugt, &[left, step])
            };
            self.structured(loc, Exit::Branch, &[again], [trip(next, &yielded), Edge::new(exit, &yielded)]);
        }
        self.enter(exit);
    }

    fn while_loop(&mut self, op: &'a ir::Op) {
        let [test, body] = op.regions().collect::<Vec<_>>()[..] else { return };
        let (loc, initial) = (self.loc, self.flatten(&op.operands));
        let (head, trip, exit) = (self.block_for(test), self.block_for(body), self.block(op.results));
        self.structured(loc, Exit::Jump, &[], [Edge::new(head, &initial)]);
        self.enter(head);
        if let Some(operands) = self.ops(test) {
            let (condition, forwarded) = operands.split_at(1);
            self.structured(loc, Exit::Branch, condition, [Edge::new(trip, forwarded), Edge::new(exit, forwarded)]);
        }
        self.region(loc, body, trip, head);
        self.enter(exit);
    }
}
