//! Finds the term that every message which a receive accepts must contain. If that turns out to be a fresh
//! reference, the mailbox can skip the messages that are older.

use crate::bytecode::{Body, Exit, Inst};
use hashbrown::{HashMap, HashSet};
use loomvm_spec::ids::{Block, Value};
use loomvm_spec::term::TermOp;
use loomvm_spec::{Op, ScalarOp, Ty};

/// A receive whose `accept` has more blocks is left alone, and only this many of its comparisons are tried.
const MOST_BLOCKS: usize = 256;
const MOST_CANDIDATES: usize = 8;

/// Makes each such term the last operand of its `next_message`.
pub(crate) fn name_awaited(body: &mut Body) {
    let is_next = |inst: &Inst| inst.op == Op::Term(TermOp::NextMessage);
    let place = |block: Block| Some((block, body.blocks[block].insts.iter().position(is_next)?));
    let receives: Vec<_> = body.blocks.keys().filter_map(place).collect();
    let constants = if receives.is_empty() { HashMap::new() } else { constants(body) };
    for (head, position) in receives {
        let number = body.blocks[head].insts[position].results[0];
        let Some(trip) = Trip::new(body, &constants, head, number) else { continue };
        let awaited = trip.candidates().find(|&candidate| !trip.may_accept_without(candidate));
        if let Some(awaited) = awaited {
            body.blocks[head].insts[position].args[2] = awaited;
        }
    }
}

/// What runs between finding a message and looking for the next.
struct Trip<'a> {
    body: &'a Body,
    number: Value,
    constants: &'a HashMap<Value, bool>,
    /// The first has the `next_message`. Each comes after those that lead to it.
    blocks: Vec<Block>,
    /// The message, and what is read out of it.
    parts: HashSet<Value>,
}

impl<'a> Trip<'a> {
    /// None if it has a loop of its own, or is too large.
    fn new(body: &'a Body, constants: &'a HashMap<Value, bool>, head: Block, number: Value) -> Option<Self> {
        let (mut is_finished, mut path, mut blocks) =
            (HashMap::<Block, bool>::from([(head, false)]), vec![(head, 0)], Vec::new());
        while let Some((block, next)) = path.pop() {
            let data = &body.blocks[block];
            let goes_on = !data.insts.iter().any(|inst| takes(inst, number));
            let Some(edge) = data.terminator.edges.get(next).filter(|_| goes_on) else {
                is_finished.insert(block, true);
                blocks.push(block);
                continue;
            };
            path.push((block, next + 1));
            if block == head && !peeks(body, edge.target, number) {
                continue;
            }
            match is_finished.get(&edge.target) {
                Some(false) if edge.target != head => return None,
                None if is_finished.len() == MOST_BLOCKS => return None,
                None => {
                    is_finished.insert(edge.target, false);
                    path.push((edge.target, 0));
                }
                Some(_) => {}
            }
        }
        blocks.reverse();
        let mut trip = Self { body, number, constants, blocks, parts: HashSet::new() };
        trip.parts = trip.find_parts();
        Some(trip)
    }

    fn insts(&self) -> impl Iterator<Item = &'a Inst> {
        self.blocks.iter().flat_map(|&block| &self.body.blocks[block].insts)
    }

    fn find_parts(&self) -> HashSet<Value> {
        use TermOp::*;
        let mut parts = HashSet::new();
        for inst in self.insts() {
            let is_part = match inst.op {
                Op::Term(PeekMessage) => inst.args[0] == self.number,
                Op::Term(Element | Head | Tail | MapGet | MapFind) | Op::RecordGet(_) => parts.contains(&inst.args[0]),
                _ => false,
            };
            parts.extend(inst.results.last().filter(|_| is_part));
        }
        parts
    }

    /// What `inst` compares with a part of the message, if it does that.
    fn compared(&self, inst: &Inst) -> Option<Value> {
        let (Op::Term(TermOp::Eq | TermOp::Like), &[a, b]) = (inst.op, &inst.args[..]) else { return None };
        [(a, b), (b, a)].into_iter().find(|(part, _)| self.parts.contains(part)).map(|(_, other)| other)
    }

    /// The compared terms that are known before the message is.
    fn candidates(&self) -> impl Iterator<Item = Value> {
        let params = self.blocks.iter().flat_map(|&block| &self.body.blocks[block].params);
        let own: HashSet<Value> = params.chain(self.insts().flat_map(|inst| &inst.results)).copied().collect();
        let is_candidate = move |other: &Value| !own.contains(other) && !self.constants.contains_key(other);
        self.insts().filter_map(|inst| self.compared(inst)).filter(is_candidate).take(MOST_CANDIDATES)
    }

    fn truth(&self, known: &HashMap<Value, bool>, value: Value) -> Option<bool> {
        known.get(&value).or_else(|| self.constants.get(&value)).copied()
    }

    /// Whether the message may be taken although no part of it equals `awaited`.
    fn may_accept_without(&self, awaited: Value) -> bool {
        let mut known = HashMap::<Value, bool>::new();
        let mut reached = HashMap::<Block, Vec<Option<bool>>>::from([(self.blocks[0], Vec::new())]);
        for &block in &self.blocks {
            let (Some(args), data) = (reached.get(&block), &self.body.blocks[block]) else { continue };
            known.extend(data.params.iter().zip(args).filter_map(|(&param, &truth)| Some((param, truth?))));
            for inst in &data.insts {
                if takes(inst, self.number) {
                    return true;
                }
                let operand = |position: usize| self.truth(&known, inst.args[position]);
                let is_boolean = inst.results.first().is_some_and(|&result| self.body.types[result] == Ty::I1);
                let truth = if self.compared(inst) == Some(awaited) {
                    Some(false)
                } else {
                    evaluate(inst.op, operand).filter(|_| is_boolean)
                };
                known.extend(inst.results.first().copied().zip(truth));
            }
            let exit = &data.terminator;
            let decided = (exit.exit == Exit::Branch).then(|| self.truth(&known, exit.args[0])).flatten();
            for (_, edge) in
                exit.edges.iter().enumerate().filter(|&(side, _)| decided.is_none_or(|holds| holds == (side == 0)))
            {
                let passed: Vec<_> = edge.args.iter().map(|&arg| self.truth(&known, arg)).collect();
                let merged = reached.entry(edge.target).or_insert_with(|| passed.clone());
                merged
                    .iter_mut()
                    .zip(passed)
                    .for_each(|(merged, passed)| *merged = merged.filter(|_| *merged == passed));
            }
        }
        false
    }
}

fn peeks(body: &Body, block: Block, number: Value) -> bool {
    body.blocks[block].insts.iter().any(|inst| inst.op == Op::Term(TermOp::PeekMessage) && inst.args[0] == number)
}

fn takes(inst: &Inst, number: Value) -> bool {
    inst.op == Op::Term(TermOp::TakeMessage) && inst.args[0] == number
}

/// Each constant, with whether it is other than zero.
fn constants(body: &Body) -> HashMap<Value, bool> {
    let truth = |inst: &Inst| match inst.op {
        Op::Const(bits) => Some((inst.results[0], bits != 0)),
        _ => None,
    };
    body.blocks.values().flat_map(|data| &data.insts).filter_map(truth).collect()
}

fn evaluate(op: Op, arg: impl Fn(usize) -> Option<bool>) -> Option<bool> {
    let either_is = |truth: bool| match [arg(0), arg(1)] {
        args if args.contains(&Some(truth)) => Some(truth),
        [a, b] => a.and(b),
    };
    match op {
        Op::Scalar(ScalarOp::And) => either_is(false),
        Op::Scalar(ScalarOp::Or) => either_is(true),
        Op::Scalar(ScalarOp::Xor) => Some(arg(0)? != arg(1)?),
        Op::Select => arg(0).map_or(arg(1).filter(|_| arg(1) == arg(2)), |holds| arg(if holds { 1 } else { 2 })),
        _ => None,
    }
}
