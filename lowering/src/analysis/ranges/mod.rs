//! An interval for each integer value, narrowed by the branches and checks that dominate a use.
//!
//! Loops are solved from the optimistic side. A parameter that keeps growing jumps to the bound that
//! its loop's own test gives, and after some rounds to the whole of its type.

mod interval;

pub use interval::Interval;

use crate::analysis::{Cfg, Dominators};
use crate::bytecode::{Body, Exit, Inst, Terminator};
use crate::opt::Defs;
use crate::opt::edit::table;
use cranelift_entity::SecondaryMap;
use loomvm_spec::ScalarOp::{self, *};
use loomvm_spec::ids::{Block, Value};
use loomvm_spec::{Op, Scalar};

/// The rounds after which a parameter that still grows is given up, and after which all are.
const PATIENT_ROUNDS: usize = 4;
const MOST_ROUNDS: usize = 8;
/// How many of a value's latest facts are tried, which keeps each round linear.
const RECENT_FACTS: usize = 8;

/// The intervals at the op that a walk has reached.
pub struct Ranges<'a> {
    body: &'a Body,
    defs: &'a Defs,
    cfg: Cfg,
    dominators: Dominators,
    defined: SecondaryMap<Value, Interval>,
    /// For each value, its latest fact, counted from one.
    latest: SecondaryMap<Value, u32>,
    /// What holds below a block, and the fact about the same value before it.
    facts: Vec<(Block, Interval, u32)>,
    block: Block,
}

impl<'a> Ranges<'a> {
    /// Solves `body`, then shows `visit` each op with what is known before it runs.
    pub fn walk(body: &'a Body, defs: &'a Defs, mut visit: impl FnMut(&Self, &Inst)) {
        let cfg = Cfg::new(body);
        let (dominators, defined, latest) = (Dominators::new(&cfg), table(body.types.len()), table(body.types.len()));
        let mut ranges = Self { body, defs, cfg, dominators, defined, latest, facts: Vec::new(), block: body.entry() };
        ranges.give_up(body.params());
        let has_cycle = crate::opt::loops::has_cycle(body);
        if has_cycle && (0..MOST_ROUNDS).all(|round| ranges.round(round, &mut |_, _| {})) {
            body.blocks.values().for_each(|block| ranges.give_up(&block.params));
        }
        ranges.round(MOST_ROUNDS, &mut visit);
    }

    fn give_up(&mut self, values: &[Value]) {
        for &value in values {
            self.defined[value] = self.whole(value);
        }
    }

    /// The type of an integer other than `i1`.
    pub fn int_type(&self, value: Value) -> Option<Scalar> {
        self.body.types[value].scalar().filter(|&ty| ty.is_int() && ty != Scalar::I1)
    }

    fn whole(&self, value: Value) -> Interval {
        Interval::of(self.body.types[value].scalar().filter(|ty| ty.is_int()).unwrap_or(Scalar::I64))
    }

    /// The interval of `value` here.
    #[inline]
    pub fn of(&self, value: Value) -> Interval {
        let fact = |number: u32| self.facts.get((number as usize).wrapping_sub(1));
        let mut facts = std::iter::successors(fact(self.latest[value]), |later| fact(later.2)).take(RECENT_FACTS);
        facts.find(|fact| self.dominators.dominates(fact.0, self.block)).map_or(self.defined[value], |fact| fact.1)
    }

    /// True if a parameter grew along a retreating edge, so that another round is needed.
    fn round(&mut self, round: usize, visit: &mut impl FnMut(&Self, &Inst)) -> bool {
        self.facts.clear();
        self.latest.values_mut().for_each(|latest| *latest = 0);
        let mut grew = false;
        for position in 0..self.cfg.order().len() {
            self.block = self.cfg.order()[position];
            if let [from] = *self.cfg.predecessors(self.block)
                && let Terminator { exit: Exit::Branch, args, edges, .. } = &self.body.blocks[from].terminator
            {
                self.assume(args[0], edges[0].target == self.block);
            }
            for inst in &self.body.blocks[self.block].insts {
                visit(self, inst);
                self.step(inst);
            }
            grew |= self.leave(round);
        }
        grew
    }

    /// The comparison of integers that holds when `condition` is `truth`, from either side.
    fn comparisons(&self, condition: Value, truth: bool) -> Option<[(ScalarOp, Value, Value); 2]> {
        let (op, a, b) = self.defs.scalar(condition)?;
        let op = if truth { op } else { op.negated()? };
        self.int_type(a).and(Some([(op, a, b), (op.swapped()?, b, a)]))
    }

    fn assume(&mut self, condition: Value, truth: bool) {
        for (op, a, b) in self.comparisons(condition, truth).into_iter().flatten() {
            self.learn(a, self.of(a).given(op, self.of(b)));
        }
    }

    fn learn(&mut self, value: Value, interval: Interval) {
        if interval != self.of(value) && self.defs.constant(value).is_none() {
            self.facts.push((self.block, interval, self.latest[value]));
            self.latest[value] = self.facts.len() as u32;
            if let Some((narrow, _)) = self.defs.operands(value, ExtS).filter(|def| self.int_type(def.0).is_some()) {
                self.learn(narrow, self.of(narrow).intersection(interval));
            }
        }
    }

    fn step(&mut self, inst: &Inst) {
        match inst.op {
            Op::Require(_) => self.assume(inst.args[0], true),
            Op::CheckIndex(ignored) if inst.args.len() == 2 && self.survives_scaling(inst.args[0], ignored) => {
                self.learn(inst.args[0], self.of(inst.args[0]).given(Ult, self.of(inst.args[1])));
            }
            _ => {}
        }
        for &result in &inst.results {
            self.defined[result] = self.evaluate(inst, result).unwrap_or(self.whole(result));
        }
    }

    /// Whether ignoring the top bits of an index changes no verdict.
    pub fn survives_scaling(&self, index: Value, ignored_bits: u64) -> bool {
        self.of(index).is_within(Interval::new(i64::MIN >> ignored_bits, i64::MAX >> ignored_bits))
    }

    fn evaluate(&self, inst: &Inst, result: Value) -> Option<Interval> {
        let to = self.int_type(result)?;
        let arg = |position: usize| self.of(inst.args[position]);
        match inst.op {
            Op::Const(bits) => Some(Interval::new(bits as i64, bits as i64)),
            Op::Length | Op::WritableLength => Some(Interval::NATURAL),
            Op::Select => Some(arg(1).union(arg(2))),
            Op::Scalar(_) if inst.args.iter().any(|&arg| self.of(arg).is_empty()) => Some(Interval::EMPTY),
            Op::Scalar(ExtU) if arg(0).is_natural() => Some(arg(0)),
            Op::Scalar(ExtU) => Some(Interval::new(0, self.int_type(inst.args[0])?.unsigned(u64::MAX) as i64)),
            Op::Scalar(ExtS | Trunc) => {
                self.int_type(inst.args[0]).map(|_| arg(0)).filter(|a| a.is_within(Interval::of(to)))
            }
            Op::Scalar(Clz | Ctz | Popcount) => Some(Interval::new(0, to.bits().into())),
            Op::Scalar(op) if inst.args.len() == 2 => arg(0).apply(op, arg(1), to),
            _ => None,
        }
    }

    fn leave(&mut self, round: usize) -> bool {
        let terminator = &self.body.blocks[self.block].terminator;
        let mut grew = false;
        for (position, edge) in terminator.edges.iter().enumerate() {
            let tests = (terminator.exit == Exit::Branch && !edge.args.is_empty())
                .then(|| self.comparisons(terminator.args[0], position == 0));
            for (&arg, &param) in edge.args.iter().zip(&self.body.blocks[edge.target].params) {
                let on_arg = tests.flatten().into_iter().flatten().filter(|test| test.1 == arg);
                let allowed = on_arg.fold(self.whole(arg), |allowed, (op, _, other)| allowed.given(op, self.of(other)));
                let old = self.defined[param];
                let mut new = old.union(self.of(arg).intersection(allowed));
                if new != old && self.cfg.is_retreating(self.block, edge.target) {
                    grew = true;
                    let allowed = if round < PATIENT_ROUNDS { allowed } else { self.whole(arg) };
                    if new.low < old.low {
                        new.low = if new.is_natural() { allowed.low.max(0) } else { allowed.low };
                    }
                    if new.high > old.high {
                        new.high = allowed.high;
                    }
                }
                self.defined[param] = new;
            }
        }
        grew
    }
}
