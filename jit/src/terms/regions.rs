//! Expands one op, or a whole arithmetic expression with the reads among it: a *region*.
//!
//! A region has up to three versions, each missing to the next: for small integers, for floats, and the ops
//! as they are. Nothing in it has an effect before its last guard, so each version starts from the top.

use super::arithmetic::Guess;
use super::expander::{Expander, Form};
use loomvm_lowering::bytecode::{Edge, Exit, Inst, Terminator, Values};
use loomvm_spec::ids::{Block, Value};
use loomvm_spec::term::{Kinds, TermOp};
use loomvm_spec::{Effect, Op, Ty};
use smallvec::SmallVec;

/// A miss starts over, so a longer expression is cut.
const MOST_OPS: usize = 40;

fn computes(inst: &Inst) -> bool {
    use TermOp::*;
    matches!(inst.op, Op::Term(op) if op.is_arithmetic() || matches!(op, BoxInt | BoxFloat))
}

fn consumes(inst: &Inst) -> bool {
    use TermOp::*;
    computes(inst) || matches!(inst.op, Op::Term(Eq | Like | Lt | UnboxInt | UnboxFloat))
}

/// Whether its inline code covers every case in which it does not raise.
fn misses_only_to_raise(inst: &Inst) -> bool {
    use TermOp::*;
    matches!(
        inst.op,
        Op::RecordGet(_)
            | Op::Term(Element | Head | Tail | Captured | ArrayGet | UnboxFloat | UnboxBool | BoxFloat | Require)
    )
}

fn may_repeat(inst: &Inst) -> bool {
    let is_plain = matches!(inst.op, Op::Scalar(_)) && inst.op.effect() == Effect::Pure;
    is_plain || consumes(inst) || misses_only_to_raise(inst)
}

/// How many of `insts` are one expression: up to the last that takes what an earlier one computed.
fn extent(insts: &[Inst]) -> usize {
    let (mut count, mut computed) = (1, Values::new());
    for (position, inst) in insts.iter().take(MOST_OPS).take_while(|inst| may_repeat(inst)).enumerate() {
        if consumes(inst) && inst.args.iter().any(|arg| computed.contains(arg)) {
            count = position + 1;
        }
        computed.extend(inst.results.iter().copied().filter(|_| computes(inst)));
    }
    if computes(&insts[0]) { count } else { 1 }
}

/// Where the versions of a region meet.
struct Join {
    block: Block,
    /// The results that are used later, with the forms of their parameters.
    outputs: SmallVec<[(Value, Form); 4]>,
    /// The one that the next branch tests.
    tested: Option<Value>,
}

impl Expander<'_> {
    /// Expands the region at the start of `insts`, and says how many ops it has.
    pub fn region(&mut self, insts: &[Inst], end: &Terminator) -> usize {
        let region = &insts[..extent(insts)];
        if !self.has_inline_code(&region[0]) {
            self.copy(&region[0]);
            return 1;
        }
        let is_output = |&value: &Value| {
            self.uses[value] as usize > region.iter().flat_map(|inst| &inst.args).filter(|&&arg| arg == value).count()
        };
        let outputs: Values = region.iter().flat_map(|inst| &inst.results).copied().filter(is_output).collect();
        if region.iter().all(misses_only_to_raise) {
            self.never_returning_miss(region, &outputs);
            return region.len();
        }
        let block = self.new_block();
        let join = Join {
            tested: end.args.first().copied().filter(|_| end.exit == Exit::Branch),
            outputs: outputs.iter().map(|&output| (output, self.joined(block, output))).collect(),
            block,
        };
        let mut misses = true;
        for (position, guess) in self.guesses(region).into_iter().enumerate() {
            if position > 0 && !self.has_floats {
                self.mark_cold();
            }
            self.version(region, guess, &outputs, |this| this.meet(&join));
            misses = self.enter_miss();
            if !misses {
                break;
            }
        }
        if misses {
            self.mark_cold();
            region.iter().for_each(|inst| self.at(inst).copy(inst));
            self.meet(&join);
        }
        self.builder.block = join.block;
        join.outputs.iter().for_each(|&(output, form)| self.forms[output] = Some(form));
        region.len()
    }

    /// Inline code with no join after it, since each miss raises.
    fn never_returning_miss(&mut self, region: &[Inst], outputs: &[Value]) {
        self.version(region, Guess::Integers, outputs, |_| {});
        let onward = self.builder.block;
        let forms: SmallVec<[Option<Form>; 4]> = outputs.iter().map(|&output| self.forms[output]).collect();
        if self.enter_miss() {
            region.iter().for_each(|inst| self.at(inst).copy(inst));
            self.never_goes_on();
        }
        self.builder.block = onward;
        outputs.iter().zip(forms).for_each(|(&output, form)| self.forms[output] = form);
    }

    fn at(&mut self, inst: &Inst) -> &mut Self {
        self.builder.loc = inst.loc;
        self
    }

    /// The versions with inline code, the likelier first.
    fn guesses(&self, region: &[Inst]) -> SmallVec<[Guess; 2]> {
        let operands = || region.iter().filter(|inst| consumes(inst)).flat_map(|inst| &inst.args);
        let is_float = |&value: &Value| self.facts.everywhere(value).kinds == Kinds::FLOAT;
        let is_open = region.iter().any(|inst| self.may_guess_floats(inst));
        let is_product = region.len() > 2 && region.iter().any(|inst| inst.op == Op::Term(TermOp::Mul));
        match operands().any(is_float) || region.iter().flat_map(|inst| &inst.results).any(is_float) {
            true if is_open => [Guess::Floats, Guess::Integers][..].into(),
            false if is_open && (self.has_floats || is_product) => [Guess::Integers, Guess::Floats][..].into(),
            _ => [Guess::Integers][..].into(),
        }
    }

    fn version(&mut self, region: &[Inst], guess: Guess, outputs: &[Value], finish: impl FnOnce(&mut Self)) {
        let mark = self.facts.mark();
        let true_facts: SmallVec<[_; 4]> = region.iter().map(|inst| self.facts.results_of(inst)).collect();
        for (position, inst) in region.iter().enumerate() {
            self.at(inst).inline(inst, guess);
            self.facts.step(inst);
            if let Some(&result) = inst.results.first().filter(|_| computes(inst)) {
                self.settle(result, outputs.contains(&result), &region[position + 1..]);
            }
        }
        finish(self);
        self.facts.forget(mark);
        region.iter().zip(true_facts).for_each(|(inst, facts)| self.facts.restore(inst, facts));
    }

    fn meet(&mut self, join: &Join) {
        let mut args = Values::new();
        join.outputs.iter().for_each(|&(output, form)| self.pass(output, form, &mut args));
        let Some(position) = join.outputs.iter().position(|output| Some(output.0) == join.tested) else {
            return self.builder.jump(Edge::new(join.block, &args));
        };
        // With a constant on each edge, jump threading leads both past the branch.
        let condition = args[position];
        let [yes, no] = [1, 0].map(|truth| {
            args[position] = self.builder.value(Op::Const(truth), &[], Ty::I1);
            Edge::new(join.block, &args)
        });
        self.builder.branch(condition, yes, no);
    }
}
