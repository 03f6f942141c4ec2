//! What the [simplifier](super::simplify) has learnt. Each fact holds in the blocks that its own dominates.

use super::Def;
use super::edit::table;
use crate::analysis::Dominators;
use crate::bytecode::Body;
use cranelift_entity::SecondaryMap;
use hashbrown::HashMap;
use loomvm_spec::Op;
use loomvm_spec::ids::{Block, Value};

/// How many earlier facts about one thing are tried, which keeps the walk linear.
const CANDIDATES: usize = 6;

/// A computation, and the epoch of the state that it reads. It is packed, to hash and compare quickly.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Key(u64, u64, u64, u16);

impl Key {
    /// It is the same for either order of a scalar op's operands.
    #[inline]
    pub fn new(Def { mut op, args: [mut a, mut b, c] }: Def, epoch: u32) -> Self {
        if let Op::Scalar(scalar) = op
            && a > b
            && let Some(exchanged) = scalar.exchanged()
        {
            (op, a, b) = (Op::Scalar(exchanged), b, a);
        }
        let pair = |low: u32, high: u32| u64::from(low) | u64::from(high) << 32;
        Self(op.immediate().unwrap_or(0), pair(a.as_u32(), b.as_u32()), pair(c.as_u32(), epoch), op.code())
    }
}

/// What a computation or a condition is known to give.
#[derive(Clone, Copy)]
pub enum Fact {
    Value(Value),
    Truth(bool),
}

/// Facts go by their positions, counted from one.
struct Entry {
    fact: Fact,
    block: Block,
    earlier: u32,
}

struct Facts {
    entries: Vec<Entry>,
    dominators: Dominators,
}

impl Facts {
    #[inline]
    fn find(&self, mut latest: u32, block: Block, fits: impl Fn(Fact) -> bool) -> Option<Fact> {
        for _ in 0..CANDIDATES {
            let entry = &self.entries[latest.checked_sub(1)? as usize];
            if self.dominators.dominates(entry.block, block) && fits(entry.fact) {
                return Some(entry.fact);
            }
            latest = entry.earlier;
        }
        None
    }

    #[inline]
    fn push(&mut self, latest: &mut u32, block: Block, fact: Fact) {
        self.entries.push(Entry { fact, block, earlier: *latest });
        *latest = self.entries.len() as u32;
    }
}

pub struct Known {
    facts: Facts,
    computed: HashMap<Key, u32>,
    decided: SecondaryMap<Value, u32>,
}

impl Known {
    pub fn new(body: &Body, dominators: Dominators) -> Self {
        let mergeable = body.insts().filter(|inst| !matches!(inst.op, Op::Const(_) | Op::Call(_))).count();
        let facts = Facts { entries: Vec::with_capacity(2 * mergeable), dominators };
        Self { facts, computed: HashMap::with_capacity(mergeable + mergeable / 4), decided: table(body.types.len()) }
    }

    pub fn dominators(&self) -> &Dominators {
        &self.facts.dominators
    }

    /// A fact about `key` that holds in `block` and `fits`. If there is none, `new` is one from here on.
    #[inline]
    pub fn find_or_add(&mut self, key: Key, block: Block, fits: impl Fn(Fact) -> bool, new: Fact) -> Option<Fact> {
        let latest = self.computed.entry(key).or_default();
        let found = self.facts.find(*latest, block, fits);
        if found.is_none() {
            self.facts.push(latest, block, new);
        }
        found
    }

    pub fn add(&mut self, key: Key, block: Block, fact: Fact) {
        self.find_or_add(key, block, |_| false, fact);
    }

    pub fn decide(&mut self, condition: Value, block: Block, truth: bool) {
        self.facts.push(&mut self.decided[condition], block, Fact::Truth(truth));
    }

    #[inline]
    pub fn decision(&self, condition: Value, block: Block) -> Option<Fact> {
        self.facts.find(self.decided[condition], block, |_| true)
    }
}
