//! Proves that linear values end exactly once on every path that returns (O11, O12).

use super::Point;
use crate::analysis::Numbering;
use crate::bytecode::{Body, Edge};
use cranelift_entity::SecondaryMap;
use loomvm_spec::Ty;
use loomvm_spec::ids::{Block, Value};
use loomvm_spec::sets::{Set, Sets};
use std::collections::VecDeque;

/// In the order in which O39 prefers to report them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Fault {
    /// The value is used after it ended.
    NotHeld,
    /// An edge assigns the value, a parameter that is still held.
    Overwritten,
    /// An edge to `target` disagrees with the first on whether the value is held.
    Uneven { target: Block, held_here: bool },
    /// The value reaches a return.
    Leaked,
}

pub(crate) struct Imbalance {
    pub fault: Fault,
    pub at: Point,
    pub value: Value,
    /// The block from which the walk first reached each other one.
    pub reached_from: SecondaryMap<Block, Option<Block>>,
}

/// Walks breadth-first, true side first, with the set of held values.
pub(crate) fn check(body: &Body, is_linear: fn(Ty) -> bool) -> Result<(), Imbalance> {
    let numbering = Numbering::of_type(body, is_linear);
    if numbering.values().is_empty() {
        return Ok(());
    }
    let sets = Sets::new(numbering.values().len());
    let mut walk = Walk { body, numbering, sets, worst: None };
    let mut on_entry: SecondaryMap<Block, Set> = SecondaryMap::new();
    let mut reached_from: SecondaryMap<Block, Option<Block>> = SecondaryMap::new();
    let mut queue = VecDeque::from([body.entry()]);
    while let Some(block) = queue.pop_front() {
        let held = walk.through(block, on_entry[block]);
        let at = Point::terminator(body, block);
        for edge in &body.blocks[block].terminator.edges {
            let held = walk.along(at, edge, held);
            if reached_from[edge.target].is_none() {
                reached_from[edge.target] = Some(block);
                on_entry[edge.target] = held;
                queue.push_back(edge.target);
            } else if held != on_entry[edge.target] {
                walk.disagree(at, edge.target, held, on_entry[edge.target]);
            }
        }
    }
    walk.worst.map_or(Ok(()), |(fault, at, value)| Err(Imbalance { fault, at, value, reached_from }))
}

struct Walk<'a> {
    body: &'a Body,
    numbering: Numbering,
    sets: Sets,
    worst: Option<(Fault, Point, Value)>,
}

impl Walk<'_> {
    /// Whether `fault` would replace the one found so far. Of one kind, the first stays.
    fn prefers(&self, fault: Fault) -> bool {
        self.worst
            .is_none_or(|(worst, ..)| std::mem::discriminant(&worst) != std::mem::discriminant(&fault) && fault < worst)
    }

    fn found(&mut self, fault: Fault, at: Point, number: u32) {
        if self.prefers(fault) {
            self.worst = Some((fault, at, self.numbering.value(number)));
        }
    }

    /// What is held at the terminator of `block`, after its own operands.
    fn through(&mut self, block: Block, held: Set) -> Set {
        let data = &self.body.blocks[block];
        let mut held = self.define(held, &data.params);
        for (position, inst) in data.insts.iter().enumerate() {
            held = self.take(held, Point { block, position }, &inst.args);
            held = self.define(held, &inst.results);
        }
        let at = Point::terminator(self.body, block);
        held = self.take(held, at, &data.terminator.args);
        if data.terminator.exit.leaves() && held != Set::EMPTY && self.prefers(Fault::Leaked) {
            self.found(Fault::Leaked, at, self.sets.members(held)[0]);
        }
        held
    }

    /// What is held after `edge`, apart from its target's parameters.
    fn along(&mut self, at: Point, edge: &Edge, held: Set) -> Set {
        let mut held = self.take(held, at, &edge.args);
        for &param in &self.body.blocks[edge.target].params {
            if let Some(number) = self.numbering.get(param).filter(|&number| self.sets.contains(held, number)) {
                self.found(Fault::Overwritten, at, number);
                held = self.sets.without(held, number);
            }
        }
        held
    }

    fn disagree(&mut self, at: Point, target: Block, here: Set, first: Set) {
        if self.prefers(Fault::Uneven { target, held_here: true }) {
            let extra = self.sets.difference(here, first);
            let held_here = extra != Set::EMPTY;
            let differing = if held_here { extra } else { self.sets.difference(first, here) };
            self.found(Fault::Uneven { target, held_here }, at, self.sets.members(differing)[0]);
        }
    }

    fn define(&mut self, held: Set, values: &[Value]) -> Set {
        values
            .iter()
            .filter_map(|&value| self.numbering.get(value))
            .fold(held, |set, number| self.sets.with(set, number))
    }

    fn take(&mut self, mut held: Set, at: Point, operands: &[Value]) -> Set {
        for &value in operands {
            let Some(number) = self.numbering.get(value) else { continue };
            if !self.sets.contains(held, number) {
                self.found(Fault::NotHeld, at, number);
            } else if at.ends(self.body, value) {
                held = self.sets.without(held, number);
            }
        }
        held
    }
}
