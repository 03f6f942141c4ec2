//! Infers a [`Fact`] for each value of a body, and sharpens it below the ops and tests that prove more.

use super::fact::{Fact, Range, SIZES, SMALLS, WORDS, integer_range};
use super::summaries::Summaries;
use cranelift_entity::{PrimaryMap, SecondaryMap};
use hashbrown::HashMap;
use loomvm_lowering::analysis::{Cfg, Dominators};
use loomvm_lowering::bytecode::{Body, Exit, Inst, Module};
use loomvm_lowering::opt::{Def, Defs};
use loomvm_spec::ids::{Block, Value};
use loomvm_spec::term::{Constants, Kinds, Segment, TermOp};
use loomvm_spec::{Op, ScalarOp, Ty};
use smallvec::SmallVec;

/// How many sharper facts about a value are looked through, which keeps a walk linear.
const CANDIDATES: usize = 8;
/// After so many walks, the parameters that still change are given up on.
const MOST_ROUNDS: usize = 10;

/// What inference reads besides the body.
#[derive(Clone, Copy)]
pub struct World<'a> {
    pub module: &'a Module,
    pub constants: &'a dyn Constants,
    pub summaries: &'a Summaries,
}

pub struct Facts<'a> {
    pub world: World<'a>,
    pub defs: Defs,
    pub dominators: Dominators,
    /// The reachable blocks, each after those that dominate it.
    pub order: Vec<Block>,
    types: PrimaryMap<Value, Ty>,
    /// What holds wherever a value is.
    defined: SecondaryMap<Value, Fact>,
    /// What holds from some point of a block on, and in the blocks that it dominates.
    sharper: SecondaryMap<Value, SmallVec<[(Block, Fact); 1]>>,
    /// The values that `sharper` has gained a fact of, in order.
    trail: Vec<Value>,
    /// The condition that leads to a block, and its truth.
    conditions: SecondaryMap<Block, Option<(Value, bool)>>,
    /// For whether a `bits.take` matched, its value and what that is then.
    matches: HashMap<Value, (Value, Fact)>,
    pub block: Block,
}

/// Gives each way out of a branch that passes arguments or leads to a join a block of its own, where
/// the condition is known and arguments can be converted.
pub fn split_edges(body: &mut Body) {
    for block in body.blocks.keys() {
        let end = &body.blocks[block].terminator;
        for edge in 0..if end.exit == Exit::Jump { 0 } else { end.edges.len() } {
            if !body.blocks[block].terminator.edges[edge].args.is_empty() {
                body.split_edge(block, edge);
            }
        }
    }
}

impl<'a> Facts<'a> {
    /// Infers the facts of `body`, whose edges are [split](split_edges). `params` are those of its first parameters.
    pub fn new(world: World<'a>, body: &Body, params: &[Fact]) -> Self {
        let cfg = Cfg::new(body);
        let mut facts = Self {
            world,
            defs: Defs::new(body),
            dominators: Dominators::new(&cfg),
            order: cfg.order().to_vec(),
            types: body.types.clone(),
            defined: SecondaryMap::with_capacity(body.types.len()),
            sharper: SecondaryMap::new(),
            trail: Vec::new(),
            conditions: SecondaryMap::new(),
            matches: HashMap::new(),
            block: body.entry(),
        };
        for (position, &param) in body.params().iter().enumerate() {
            let known = params.get(position).copied().filter(|_| body.types[param] == Ty::Term);
            facts.defined[param] = known.unwrap_or_else(|| facts.unknown(param));
        }
        for &block in cfg.order() {
            if let [from] = *cfg.predecessors(block)
                && let end = &body.blocks[from].terminator
                && end.exit == Exit::Branch
                && end.edges[0].target != end.edges[1].target
            {
                facts.conditions[block] = Some((end.args[0], end.edges[0].target == block));
            }
        }
        if (0..MOST_ROUNDS).all(|_| facts.round(body, &cfg)) {
            let params = body.blocks.values().skip(1).flat_map(|data| &data.params);
            params.for_each(|&param| facts.defined[param] = facts.unknown(param));
            facts.round(body, &cfg);
        }
        facts.forget(0);
        facts
    }

    /// True if a loop's parameter has changed.
    fn round(&mut self, body: &Body, cfg: &Cfg) -> bool {
        let mut changed = false;
        self.forget(0);
        for &block in cfg.order() {
            self.enter(block);
            body.blocks[block].insts.iter().for_each(|inst| self.step(inst));
            for edge in &body.blocks[block].terminator.edges {
                let (is_back, params) = (cfg.is_retreating(block, edge.target), &body.blocks[edge.target].params);
                // All arguments are read before any parameter changes.
                let passed: SmallVec<[Fact; 8]> = edge.args.iter().map(|&arg| self.get(arg)).collect();
                for (&param, passed) in params.iter().zip(passed) {
                    let (old, limits) = (self.defined[param], self.unknown(param).range);
                    let new = if is_back { old.widened(passed, limits) } else { old.or(passed) };
                    changed |= is_back && !passed.kinds.is_empty() && new != old;
                    self.defined[param] = if passed.kinds.is_empty() { old } else { new };
                }
            }
        }
        changed
    }

    fn unknown(&self, value: Value) -> Fact {
        match self.types[value] {
            Ty::Term => Fact::ANY,
            Ty::Scalar(int) if int.is_int() && int.bits() > 1 => {
                Fact::word((int.min_signed().into(), (!int.min_signed()).into()))
            }
            _ => Fact::word(WORDS),
        }
    }

    /// What holds of `value` wherever it is.
    pub fn everywhere(&self, value: Value) -> Fact {
        self.defined[value]
    }

    /// What holds of `value` at this point of a walk.
    pub fn get(&self, value: Value) -> Fact {
        let mut candidates = self.sharper[value].iter().rev().take(CANDIDATES);
        candidates
            .find(|known| self.dominators.dominates(known.0, self.block))
            .map_or(self.defined[value], |known| known.1)
    }

    /// The word of a constant.
    pub fn constant(&self, value: Value) -> Option<u64> {
        self.defs.constant(value).map(|bits| bits as u64)
    }

    pub fn sharpen(&mut self, value: Value, fact: Fact) {
        let old = self.get(value);
        if old.and(fact) != old {
            self.sharper[value].push((self.block, old.and(fact)));
            self.trail.push(value);
        }
    }

    /// What holds everywhere of the one result of `inst`, for [`restore`](Self::restore).
    pub fn results_of(&self, inst: &Inst) -> Option<Fact> {
        inst.results.first().map(|&result| self.defined[result])
    }

    /// Undoes what a step past `inst` has derived from facts that were only assumed.
    pub fn restore(&mut self, inst: &Inst, fact: Option<Fact>) {
        inst.results.iter().zip(fact).for_each(|(&result, fact)| self.defined[result] = fact);
    }

    /// A point to come back to with [`forget`](Self::forget).
    pub fn mark(&self) -> usize {
        self.trail.len()
    }

    pub fn forget(&mut self, mark: usize) {
        self.trail.drain(mark..).for_each(|value| _ = self.sharper[value].pop());
    }

    /// Goes on at the start of `block`.
    pub fn enter(&mut self, block: Block) {
        self.block = block;
        if let Some((condition, truth)) = self.conditions[block] {
            self.assume(condition, truth, 4);
        }
    }

    fn assume(&mut self, condition: Value, truth: bool, depth: u32) {
        if let Some(&(value, fact)) = self.matches.get(&condition).filter(|_| truth) {
            self.sharpen(value, fact);
        }
        let Some(Def { op, args: [a, b, _] }) = self.defs.get(condition) else { return };
        let kind = |kinds: Kinds| Fact::of(if truth { kinds } else { !kinds });
        match (op, truth) {
            (Op::Is(test), _) => self.sharpen(a, kind(test.kinds())),
            (Op::HasHeader(header), true) => self.sharpen(a, Fact::boxed(header, || None)),
            (Op::RecordIs(record), true) => self.sharpen(a, Fact::record(self.world.constants.record_type(record))),
            (Op::Runs(_), true) => self.sharpen(a, Fact::of(Kinds::CLOSURE)),
            (Op::Term(TermOp::Eq), _) => [(a, b), (b, a)].into_iter().for_each(|(a, b)| self.compared(a, b, truth)),
            (Op::Term(TermOp::Lt), true) => self.ordered(a, b, 1),
            (Op::Term(TermOp::Lt), false) => self.ordered(b, a, 0),
            (Op::Scalar(ScalarOp::And), true) | (Op::Scalar(ScalarOp::Or), false) if depth > 0 => {
                [a, b].into_iter().for_each(|part| self.assume(part, truth, depth - 1));
            }
            (Op::Scalar(ScalarOp::Xor), _) if depth > 0 && self.constant(b) == Some(1) => {
                self.assume(a, !truth, depth - 1)
            }
            (Op::Scalar(ScalarOp::Eq), true) | (Op::Scalar(ScalarOp::Ne), false) if self.types[a] == Ty::I64 => {
                let sized = self.defs.get(a).filter(|def| def.op == Op::Term(TermOp::Size)).map(|def| def.args[0]);
                if let Some(tuple) = sized.filter(|&sized| self.get(sized).is(Kinds::TUPLE)) {
                    self.sharpen(tuple, Fact::tuple(self.get(b).range));
                }
            }
            _ => {}
        }
    }

    fn compared(&mut self, a: Value, b: Value, are_equal: bool) {
        let (own, other) = (self.get(a), self.get(b));
        let fact = match (other.kinds, other.range) {
            _ if are_equal => other,
            (Kinds::NIL | Kinds::EMPTY_TUPLE, _) => Fact::of(!other.kinds),
            (Kinds::SMALL, (low, high)) if low == high => {
                let (least, most) = own.range;
                Fact { range: (least + i128::from(least == low), most - i128::from(most == low)), ..Fact::ANY }
            }
            _ => return,
        };
        self.sharpen(a, fact);
    }

    /// `a + gap <= b`, as far as both are integers.
    fn ordered(&mut self, a: Value, b: Value, gap: i128) {
        let (lower, upper) = (self.get(a), self.get(b));
        if upper.kinds == Kinds::SMALL {
            // Only numbers come before a number.
            let kinds = Kinds::NUMBER - Kinds::POSITIVE_BIGNUM;
            self.sharpen(a, Fact { range: (SMALLS.0, upper.range.1 - gap), ..Fact::of(kinds) });
        }
        if lower.kinds == Kinds::SMALL {
            self.sharpen(b, Fact { range: (lower.range.0 + gap, SMALLS.1), ..Fact::of(!Kinds::NEGATIVE_BIGNUM) });
        }
    }

    /// Goes past `inst`, which has not failed.
    pub fn step(&mut self, inst: &Inst) {
        for &result in &inst.results {
            self.defined[result] = self.unknown(result);
        }
        if let Some(&last) = inst.results.last()
            && let Some(fact) = self.result(inst)
        {
            self.defined[last] = fact;
        }
        if let Some(callee) = inst.op.callee() {
            let raised = if inst.op == Op::Call(callee) { Fact::NEVER } else { Fact::of(Kinds::NIL) };
            for (&result, fact) in inst.results.iter().zip(self.world.summaries.results(callee)) {
                self.defined[result] =
                    if self.types[result] == Ty::Term { fact.or(raised) } else { self.defined[result] };
            }
        }
        if let Op::Take(segment) = inst.op {
            let value = taken(segment, self.get(inst.args[1]).range);
            self.matches.insert(inst.results[0], (inst.results[1], value));
            self.defined[inst.results[1]] = value.or(Fact::of(Kinds::NAME));
        }
        self.require_operands(inst);
    }

    /// The last result's fact.
    fn result(&self, inst: &Inst) -> Option<Fact> {
        use TermOp::*;
        let arg = |position: usize| self.get(inst.args[position]);
        let is_word = self.types[inst.results[0]] == Ty::I64;
        Some(match inst.op {
            Op::Const(word) if self.types[inst.results[0]] == Ty::Term => Fact::constant(self.world.constants, word),
            Op::Const(bits) if is_word => Fact::word(((bits as i64).into(), (bits as i64).into())),
            Op::Scalar(op) if is_word => Fact::word(self.word_range(op, inst)?),
            Op::Select => arg(1).or(arg(2)),
            Op::Construct(header) => Fact::boxed(header, || self.constant(inst.args[0])),
            Op::RecordWith(field) => Fact::record(self.world.constants.record_type(field.record)),
            Op::Take(_) | Op::Append(_) => Fact::of(Kinds::BITSTRING),
            Op::Skip(_) => arg(0),
            Op::Builtin(import) => builtin(&self.world.module.imports[import].target)?,
            Op::Term(op) if op.is_arithmetic() => Fact::arithmetic(op, arg(0), arg(inst.args.len() - 1)),
            Op::Term(BoxInt) if arg(0).kinds.is_empty() => Fact::NEVER,
            Op::Term(BoxInt) => Fact::integer(arg(0).range),
            Op::Term(BoxFloat) => Fact::of(Kinds::FLOAT),
            Op::Term(BoxBool) => Fact::of(Kinds::BOOLEAN),
            Op::Term(BoxBuffer) => Fact::of(Kinds::BINARY),
            Op::Term(UnboxInt) if arg(0).kinds == Kinds::SMALL => Fact::word(arg(0).range),
            Op::Term(Size) => Fact::word(if arg(0).kinds == Kinds::BOXED_TUPLE { arg(0).size } else { SIZES }),
            Op::Term(With) => arg(0).and(Fact::of(Kinds::BOXED_TUPLE)),
            Op::Term(Cons) => Fact::of(Kinds::CONS),
            Op::Term(MapUpdate) => arg(0).and(Fact::of(Kinds::MAP)),
            Op::Term(Map | MapPut) => Fact::of(Kinds::MAP),
            Op::Term(Array) => Fact::of(Kinds::ARRAY),
            _ => return None,
        })
    }

    fn word_range(&self, op: ScalarOp, inst: &Inst) -> Option<Range> {
        let range = |position: usize| Some(self.get(inst.args[position]).range).filter(|range| range.0 <= range.1);
        let from = self.types[inst.args[0]].scalar()?;
        let op = match op {
            ScalarOp::ExtS if from.bits() > 1 => return Some(self.unknown(inst.args[0]).range),
            ScalarOp::ExtU => return Some((0, from.unsigned(u64::MAX).into())),
            ScalarOp::Add => TermOp::Add,
            ScalarOp::Sub => TermOp::Sub,
            ScalarOp::Mul => TermOp::Mul,
            ScalarOp::And => TermOp::Band,
            ScalarOp::ShrU if range(0)?.0 >= 0 && range(1)?.1 < 64 => TermOp::Bsr,
            _ => return None,
        };
        integer_range(op, range(0), range(1))
    }

    fn require_operands(&mut self, inst: &Inst) {
        use TermOp::*;
        let fact = match inst.op {
            Op::Term(op) if op.is_arithmetic() => {
                let kinds =
                    if matches!(op, Add | Sub | Mul | Neg | Fdiv | Sqrt) { Kinds::NUMBER } else { Kinds::INTEGER };
                return inst.args.iter().for_each(|&arg| self.sharpen(arg, Fact::of(kinds)));
            }
            Op::Term(Require) => return self.assume(inst.args[0], true, 4),
            Op::Apply => return self.sharpen(inst.args[inst.args.len() - 1], Fact::of(Kinds::CLOSURE)),
            Op::Term(Element | With) => Fact::tuple((self.get(inst.args[1]).range.0.clamp(0, SIZES.1) + 1, SIZES.1)),
            Op::RecordGet(field) | Op::RecordWith(field) => {
                Fact::record(self.world.constants.record_type(field.record))
            }
            Op::Term(Head | Tail) => Fact::of(Kinds::CONS),
            Op::Term(UnboxInt) => Fact::of(Kinds::INTEGER),
            Op::Term(UnboxFloat) => Fact::of(Kinds::FLOAT),
            Op::Term(UnboxBool) => Fact::of(Kinds::BOOLEAN),
            Op::Term(Captured) => Fact::of(Kinds::CLOSURE),
            Op::Term(MapFind | MapGet | MapPut | MapUpdate) => Fact::of(Kinds::MAP),
            Op::Term(ArrayGet | ArraySet) => Fact::of(Kinds::ARRAY),
            Op::Take(_) | Op::Append(_) => Fact::of(Kinds::BITSTRING),
            _ => return,
        };
        self.sharpen(inst.args[0], fact);
    }
}

/// The value of a segment that matched.
fn taken(segment: Segment, size: Range) -> Fact {
    let bits = size.1.clamp(0, 100);
    match segment {
        Segment::UintBe | Segment::UintLe => Fact::integer((0, (1 << bits) - 1)),
        Segment::SintBe | Segment::SintLe => Fact::integer((-(1 << bits) / 2, (1 << bits) / 2)),
        Segment::FloatBe | Segment::FloatLe => Fact::of(Kinds::FLOAT),
        Segment::Bits => Fact::of(Kinds::BITSTRING),
        Segment::Utf8 => Fact::integer((0, u32::from(char::MAX).into())),
    }
}

fn builtin(name: &loomvm_lowering::bytecode::QualifiedName) -> Option<Fact> {
    match (name.namespace.as_str(), name.name.as_str()) {
        ("math", _) | ("erlang", "float") => Some(Fact::of(Kinds::FLOAT)),
        ("erlang", "length" | "map_size") | ("maps", "size") => Some(Fact::integer(SIZES)),
        ("erlang", "trunc" | "round" | "floor" | "ceil") => Some(Fact::of(Kinds::INTEGER)),
        _ => None,
    }
}
