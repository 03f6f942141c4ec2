//! Finds loops that pass over the bytes of some class, and has them skip whole runs with vector instructions.
//!
//! A trip is run here for each of the 256 bytes. A byte is of the class if its trip does nothing but go on
//! with the rest, and perhaps add constants to counters.

use super::compare::is_empty_binary;
use hashbrown::HashMap;
use loomvm_lowering::bytecode::{Body, Edge, Exit, Inst, Values};
use loomvm_lowering::opt::builder::Builder;
use loomvm_lowering::opt::edit::forwarder;
use loomvm_lowering::opt::loops::{Loops, has_cycle};
use loomvm_lowering::opt::{self, Defs};
use loomvm_spec::frame::Runtime;
use loomvm_spec::ids::{Block, Value};
use loomvm_spec::term::{self, ByteClass, Constants, Segment, TermOp, Test};
use loomvm_spec::{Effect, Op, Scalar, ScalarOp, Ty};
use smallvec::SmallVec;

/// The most ops and branches of such a trip.
const MOST_STEPS: usize = 96;
/// The most loops of a function that are looked at.
const MOST_LOOPS: usize = 32;
/// A larger step could overflow when it is multiplied by the length of a run.
const MOST_STEP: i64 = 1 << 20;

/// What a value is during a trip.
#[derive(Clone, Copy, PartialEq)]
enum Known {
    Word(u64),
    /// The head's parameter at this position, plus a constant.
    Carried(usize, i64),
    /// What follows the byte in the parameter at this position.
    Rest(usize),
    Positive,
}

/// What a trip does: which parameter it reads from, and what it adds to each.
type Trip = (usize, SmallVec<[i64; 4]>);

pub fn skip_classes(constants: &dyn Constants, runtime: &dyn Runtime, body: &mut Body) {
    if !has_cycle(body) || !body.insts().any(|inst| matches!(inst.op, Op::Take(_))) {
        return;
    }
    let (loops, defs) = (Loops::new(body), Defs::new(body));
    let mut found = Vec::new();
    for each in loops.all.iter().take(MOST_LOOPS) {
        let mut classes: Vec<(Trip, ByteClass, usize)> = Vec::new();
        for byte in 0..=u8::MAX {
            let mut run =
                Run { constants, body, defs: &defs, byte, known: HashMap::new(), has_read: false, source: None };
            let Some(trip) = run.trip(each.header) else {
                // Up to its read, a trip is the same for every byte.
                if run.has_read { continue } else { break }
            };
            let position = classes.iter().position(|class| class.0 == trip).unwrap_or(classes.len());
            classes.extend((position == classes.len()).then(|| (trip, ByteClass::default(), 0)));
            classes[position].1.insert(byte);
            classes[position].2 += 1;
        }
        found
            .extend(classes.into_iter().max_by_key(|class| class.2).map(|(trip, class, _)| (each.header, trip, class)));
    }
    for (head, trip, class) in &found {
        let words = class.0.as_chunks::<8>().0.iter().map(|&bytes| u64::from_ne_bytes(bytes));
        add_skip(body, *head, trip, runtime.keep_words(&words.collect::<Vec<_>>()));
    }
    if !found.is_empty() {
        opt::clean(body);
    }
}

/// Puts a new head before `head`, from which a trip may first pass a run.
fn add_skip(body: &mut Body, head: Block, (source, steps): &Trip, class: u64) {
    let new_head = forwarder(body, head);
    for (_, data) in body.blocks.iter_mut().filter(|&(block, _)| block != new_head) {
        data.terminator.edges.iter_mut().filter(|edge| edge.target == head).for_each(|edge| edge.target = new_head);
    }
    let mut args: Values = body.blocks[new_head].params.clone();
    let (as_is, mut builder) = (Edge::new(head, &args), Builder::at_end(body, new_head));
    let counters: Vec<(usize, i64)> = steps.iter().copied().enumerate().filter(|counter| counter.1 != 0).collect();
    let require = |builder: &mut Builder<'_>, op: Op, value: Value| {
        let (holds, next) = (builder.value(op, &[value], Ty::I1), builder.body.new_block(builder.loc));
        builder.branch(holds, Edge::new(next, &[]), as_is.clone());
        builder.block = next;
    };
    require(&mut builder, Op::IsSkipDue, args[*source]);
    builder.rarely();
    require(&mut builder, Op::Is(Test::Binary), args[*source]);
    for &(position, _) in &counters {
        if builder.body.types[args[position]] == Ty::Term {
            require(&mut builder, Op::Is(Test::Integer), args[position]);
        }
    }
    let [count, rest] = [Ty::I64, Ty::Term].map(|ty| builder.body.new_value(ty));
    builder.push(Inst::new(Op::Skip(class), &[args[*source]], &[count, rest], builder.loc));
    args[*source] = rest;
    for (position, step) in counters {
        let (counter, total) = (args[position], builder.with(ScalarOp::Mul, count, step));
        args[position] = match builder.body.types[counter].scalar() {
            Some(ty) => {
                let total = builder.convert(ScalarOp::Trunc, total, ty);
                builder.binary(ScalarOp::Add, counter, total)
            }
            None => {
                let total = builder.term_op(TermOp::BoxInt, &[total]);
                builder.term_op(TermOp::Add, &[counter, total])
            }
        };
    }
    builder.jump(Edge::new(head, &args));
}

struct Run<'a> {
    constants: &'a dyn Constants,
    body: &'a Body,
    defs: &'a Defs,
    byte: u8,
    known: HashMap<Value, Known>,
    has_read: bool,
    /// The parameter that has been taken for a bitstring.
    source: Option<usize>,
}

impl Run<'_> {
    fn get(&self, value: Value) -> Option<Known> {
        self.known.get(&value).copied().or_else(|| Some(Known::Word(self.defs.constant(value)? as u64)))
    }

    fn word(&self, value: Value) -> Option<u64> {
        if let Known::Word(word) = self.get(value)? { Some(word) } else { None }
    }

    /// `known` holds if the parameter at `position` is the one that is read, so no other may be.
    fn of_source(&mut self, position: usize, known: Known) -> Option<Known> {
        (*self.source.get_or_insert(position) == position).then_some(known)
    }

    fn trip(&mut self, head: Block) -> Option<Trip> {
        let (body, mut block, mut steps) = (self.body, head, 0);
        let params = body.blocks[head].params.iter().enumerate();
        self.known.extend(params.map(|(position, &param)| (param, Known::Carried(position, 0))));
        loop {
            let data = &body.blocks[block];
            steps = Some(steps + data.insts.len() + 1).filter(|&steps| steps <= MOST_STEPS)?;
            data.insts.iter().try_for_each(|inst| self.step(inst))?;
            let end = &data.terminator;
            let edge = &end.edges[match end.exit {
                Exit::Jump => 0,
                Exit::Branch => usize::from(self.word(end.args[0])? == 0),
                Exit::Switch(keys) => {
                    body.keys[keys].binary_search(&(self.word(end.args[0])? as i64)).unwrap_or(end.edges.len() - 1)
                }
                _ => return None,
            }];
            let passed: SmallVec<[Known; 4]> = edge.args.iter().map(|&arg| self.get(arg)).collect::<Option<_>>()?;
            if edge.target == head {
                let source = (0..passed.len()).find(|&position| passed[position] == Known::Rest(position))?;
                let step = |(position, known): (usize, &Known)| match *known {
                    Known::Carried(from, step) if from == position => Some(step),
                    _ => (position == source).then_some(0),
                };
                return Some((source, passed.iter().enumerate().map(step).collect::<Option<_>>()?));
            }
            self.known.extend(body.blocks[edge.target].params.iter().copied().zip(passed));
            block = edge.target;
        }
    }

    fn step(&mut self, inst: &Inst) -> Option<()> {
        let (first, types) = (self.get(*inst.args.first()?)?, &self.body.types);
        let result = match (inst.op, first) {
            (Op::Take(segment), Known::Carried(position, 0)) if !self.has_read => {
                self.of_source(position, first)?;
                let is_byte =
                    matches!(segment, Segment::UintBe | Segment::UintLe) && self.word(inst.args[1]) == Some(8);
                (is_byte || segment == Segment::Utf8).then_some(())?;
                self.has_read = true;
                (is_byte || self.byte.is_ascii()).then_some(())?;
                let results = [Known::Word(1), Known::Word(term::small(self.byte.into())?), Known::Rest(position)];
                self.known.extend(inst.results.iter().copied().zip(results));
                return Some(());
            }
            // A run is passed only in a binary, and a trip of it has a byte.
            (Op::Is(Test::Bitstring | Test::Binary), Known::Rest(_)) => Known::Word(1),
            (Op::Is(Test::Bitstring | Test::Binary), Known::Carried(position, 0)) => {
                self.of_source(position, Known::Word(1))?
            }
            (Op::Term(TermOp::Size), Known::Carried(position, 0)) => self.of_source(position, Known::Positive)?,
            (Op::Scalar(op @ (ScalarOp::Eq | ScalarOp::Ne | ScalarOp::Sgt)), Known::Positive)
                if self.word(inst.args[1]) == Some(0) =>
            {
                Known::Word((op != ScalarOp::Eq).into())
            }
            (Op::Term(TermOp::Eq), Known::Carried(position, 0))
                if is_empty_binary(self.constants, self.word(inst.args[1])?) =>
            {
                self.of_source(position, Known::Word(0))?
            }
            (Op::Term(TermOp::Add), Known::Carried(position, sum)) => {
                counted(position, sum, term::small_value(self.word(inst.args[1])?)?)?
            }
            (Op::Scalar(ScalarOp::Add), Known::Carried(position, sum)) if types[inst.args[0]] != Ty::I1 => {
                counted(position, sum, self.word(inst.args[1])? as i64)?
            }
            (op, _) => {
                let words: SmallVec<[u64; 3]> = inst.args.iter().map(|&arg| self.word(arg)).collect::<Option<_>>()?;
                let scalar = |value: Value| types[value].scalar().unwrap_or(Scalar::I64);
                Known::Word(match op {
                    Op::Scalar(op) => {
                        let operands = std::array::from_fn(|position| words.get(position).copied().unwrap_or(0));
                        op.eval(scalar(inst.args[0]), scalar(inst.results[0]), operands).ok()?
                    }
                    Op::Select => words[if words[0] != 0 { 1 } else { 2 }],
                    _ if op.is_on_terms() && op.effect() != Effect::Allocates && !matches!(op, Op::Construct(_)) => {
                        self.constants.evaluate(op, &words)?
                    }
                    _ => return None,
                })
            }
        };
        self.known.insert(*inst.results.first()?, result);
        Some(())
    }
}

fn counted(position: usize, sum: i64, step: i64) -> Option<Known> {
    let sum = sum.checked_add(step).filter(|sum| (1..=MOST_STEP).contains(&sum.saturating_abs()))?;
    Some(Known::Carried(position, sum))
}
