//! Gives each counted inner loop a fast copy with no checks and no safepoint, and tests before the loop
//! whether that copy is right. If not, the original runs, and fails at the very trip that it should.
//!
//! ```text
//! guard ─▶ tests ─▶ chunk ─▶ «vector» ─▶ fast copy ─▶ after ─▶ done ─▶ the loop's exit
//!            │        ▲────────────────────────────────┘
//!            └▶ the original loop
//! ```
//!
//! A chunk is a bounded number of trips, whose reductions are spent at once.

mod bounds;
mod forward;
mod linear;
mod pack;
mod trips;
mod vectorize;

use super::vector::Vectors;
use bounds::Bounds;
use cranelift_entity::SecondaryMap;
use hashbrown::{HashMap, HashSet};
use linear::{Line, Linear, Lines, Sum};
use loomvm_lowering::bytecode::{Body, Edge, Exit, Hints, Inst, Terminator, Values};
use loomvm_lowering::opt::Defs;
use loomvm_lowering::opt::builder::Builder;
use loomvm_lowering::opt::duplicate::{Copied, Duplicator, is_copyable};
use loomvm_lowering::opt::edit::use_counts;
use loomvm_lowering::opt::loops::{Loops, has_cycle};
use loomvm_spec::ScalarOp::*;
use loomvm_spec::ids::{Block, Value};
use loomvm_spec::{Effect, Op, Scalar, Ty};
use trips::Test;

/// The largest loop that is copied.
const MOST_OPS: usize = 400;
/// The most loops of one function that are copied, the deepest first.
const MOST_LOOPS: usize = 200;
/// The largest outer loop that is searched for what it changes.
const MOST_BLOCKS_AROUND: usize = 64;
const MOST_OPS_PER_CHECK: usize = 10;
/// The most trips between two safepoints.
const CHUNK: i64 = 4096;
/// Shorter runs do not repay the tests.
const LEAST_TRIPS: i64 = 6;

pub fn version(body: &mut Body, vectors: &mut Vectors) {
    if !has_cycle(body) {
        return;
    }
    let loops = Loops::new(body);
    let mut inner: Vec<usize> = (0..loops.all.len()).filter(|&id| may_repay(body, &loops, id)).collect();
    if inner.is_empty() {
        return;
    }
    let cold = super::layout::cold_blocks(body, &loops);
    inner.retain(|&id| !cold.contains(loops.all[id].header));
    inner.sort_by_key(|&id| std::cmp::Reverse(loops.all[id].depth));
    inner.truncate(MOST_LOOPS);
    let preheaders: Vec<Block> = inner.iter().map(|&id| loops.make_preheader(body, id)).collect();
    let (defs, uses, mut duplicator) = (Defs::new(body), use_counts(body), Duplicator::default());
    for (id, preheader) in inner.into_iter().zip(preheaders) {
        if let Some(counted) = Counted::new(body, &loops, id, preheader, &defs) {
            counted.build(body, &mut duplicator, &uses, vectors);
        }
    }
    duplicator.finish_and_clean(body);
}

/// A loop that branches too much for vectors gains only its checks and its safepoint. If those are few among its
/// ops they run in the shadow of the rest, and a copy would only double the code and the time to compile it.
fn may_repay(body: &Body, loops: &Loops, id: usize) -> bool {
    let (&[latch], blocks) = (&loops.all[id].latches[..], loops.blocks(id)) else { return false };
    if !loops.all[id].is_innermost || !is_plain(body, loops, id, latch) {
        return false;
    }
    let usual =
        blocks.iter().filter(|&&block| loops.runs_every_trip(id, block)).flat_map(|&block| &body.blocks[block].insts);
    let checks = 1 + usual.filter(|inst| matches!(inst.op, Op::CheckIndex(_) | Op::Require(_))).count();
    let ops: usize = blocks.iter().map(|&block| body.blocks[block].insts.len()).sum();
    blocks.len() <= vectorize::MOST_BLOCKS || ops <= checks * MOST_OPS_PER_CHECK
}

/// A parameter of a loop's header.
#[derive(Clone, Copy)]
struct Variable {
    param: Value,
    initial: Value,
    next: Value,
}

/// A loop with one way round and one way out, both from its last block.
struct Counted<'a> {
    blocks: &'a [Block],
    /// The blocks of the loop around it, if there is one.
    around: &'a [Block],
    preheader: Block,
    latch: Block,
    exit: Edge,
    /// The variables that change by a fixed step, and the others.
    counters: Vec<Variable>,
    carried: Vec<Variable>,
    /// Where everything that the tests need is computed.
    guard: Block,
    lines: Lines<'a>,
    test: Test,
    bounds: Bounds,
    /// The fast copy has one counter, which starts at zero and moves by this: 1 or -1.
    direction: i64,
}

/// An access whose address is `start + displacement + step * trip`.
struct Stream {
    start: Value,
    displacement: i64,
    step: Sum,
}

impl<'a> Counted<'a> {
    fn new(body: &mut Body, loops: &'a Loops, id: usize, preheader: Block, defs: &'a Defs) -> Option<Self> {
        let blocks = loops.blocks(id);
        let [latch] = loops.all[id].latches[..] else { return None };
        let Terminator { exit: Exit::Branch, args, edges, loc } = body.blocks[latch].terminator.clone() else {
            return None;
        };
        let back = edges.iter().position(|edge| edge.target == blocks[0])?;
        if loops.contains(id, edges[1 - back].target) {
            return None;
        }
        let inside = blocks.iter().flat_map(|&block| body.blocks[block].definitions()).map(|value| (value, None));
        let mut lines = Lines { defs, inside: inside.collect() };
        let (mut counters, mut carried) = (Vec::new(), Vec::new());
        for (position, &param) in body.blocks[blocks[0]].params.iter().enumerate() {
            let initial = body.blocks[preheader].terminator.edges[0].args[position];
            let variable = Variable { param, initial, next: edges[back].args[position] };
            let line = counter_line(&lines, variable).filter(|_| matches!(body.types[param], Ty::I32 | Ty::I64));
            if line.is_some() { &mut counters } else { &mut carried }.push(variable);
            lines.inside.insert(param, line.map(|line| Linear { line, assumes: Vec::new() }));
        }
        let guard = body.new_block(loc);
        let (mut bounds, mut direction) = (Bounds::default(), None);
        for &block in blocks {
            for inst in body.blocks[block].insts.clone() {
                if let Some(linear) = lines.derive(&inst, &mut Builder::at_end(body, guard)) {
                    lines.inside.insert(inst.results[0], Some(linear));
                }
                // A check on one side of a branch may well be one that would fail on the other.
                let linear =
                    |position: usize| lines.get(inst.args[position]).filter(|_| loops.runs_every_trip(id, block));
                match inst.op {
                    Op::CheckIndex(_)
                        if lines.is_invariant(inst.args[1]) && is_unconditional(&inst, &body.blocks[block].insts) =>
                    {
                        linear(0).into_iter().for_each(|index| bounds.require(index, inst.args[1]))
                    }
                    Op::LoadAt | Op::StoreAt if lines.is_invariant(inst.args[1]) => {
                        if let Some(offset) = linear(2).filter(|offset| offset.line.step != Sum::default()) {
                            bounds.assume(&offset);
                            direction.get_or_insert(if offset.line.step.as_constant().is_some_and(|step| step < 0) {
                                -1
                            } else {
                                1
                            });
                        }
                    }
                    _ => {}
                }
            }
        }
        let test = Test::new(&lines, &Builder::at_end(body, guard), args[0], back == 0)?;
        let exit = edges[1 - back].clone();
        Some(Self {
            blocks,
            around: loops.all[id].parent.map_or(&[], |parent| loops.blocks(parent)),
            preheader,
            latch,
            exit,
            counters,
            carried,
            guard,
            lines,
            test,
            bounds,
            direction: direction?,
        })
    }

    fn insts<'b>(&self, body: &'b Body) -> impl Iterator<Item = &'b Inst> {
        self.blocks.iter().flat_map(move |&block| &body.blocks[block].insts)
    }

    /// Whether the tests before the fast copy make this check needless.
    fn is_proved(&self, inst: &Inst) -> bool {
        match inst.op {
            Op::Require(_) => self.lines.is_invariant(inst.args[0]),
            Op::CheckIndex(_) => {
                self.lines.get(inst.args[0]).is_some_and(|index| self.bounds.covers(&index, inst.args[1]))
            }
            _ => false,
        }
    }

    /// The stream of each access that has one, by its base and offset.
    fn streams(&self, body: &mut Body) -> HashMap<[Value; 2], Stream> {
        let accesses = self.insts(body).filter(|inst| matches!(inst.op, Op::LoadAt | Op::StoreAt));
        let places: Vec<[Value; 2]> = accesses.map(|inst| [inst.args[1], inst.args[2]]).collect();
        let (mut starts, mut streams) = (HashMap::new(), HashMap::new());
        let mut builder = Builder::at_end(body, self.guard);
        for [base, offset] in places.into_iter().filter(|place| self.lines.is_invariant(place[0])) {
            let Some(linear) = self.lines.get(offset).filter(|linear| self.bounds.trusts(linear)) else { continue };
            let Line { mut first, step } = linear.line;
            let displacement =
                if first.constant.unsigned_abs() < 1 << 30 { std::mem::take(&mut first.constant) } else { 0 };
            let start = *starts.entry((base, first.clone())).or_insert_with(|| {
                let first = first.emit(&mut builder);
                builder.binary(Add, base, first)
            });
            streams.insert([base, offset], Stream { start, displacement, step });
        }
        streams
    }

    /// The value of a counter, or of its successor, when the fast copy's counter is `position`.
    fn counter_at(&self, builder: &mut Builder<'_>, value: Value, position: Value) -> Value {
        let Line { first, step } = self.lines.get(value).expect("counters are linear").line;
        let mut before = Builder::at_end(builder.body, self.guard);
        let (ty, first, step) =
            (before.scalar_of(value), first.emit(&mut before), step.times(self.direction).emit(&mut before));
        let travel = builder.binary(Mul, position, step);
        let sum = builder.binary(Add, first, travel);
        builder.convert(Trunc, sum, ty)
    }

    fn build(
        mut self,
        body: &mut Body,
        duplicator: &mut Duplicator,
        uses: &SecondaryMap<Value, u32>,
        vectors: &mut Vectors,
    ) {
        let mut conditions = Vec::new();
        let mut builder = Builder::at_end(body, self.guard);
        let trips = self.test.emit(&mut builder, &mut conditions);
        conditions.insert(0, builder.with(Sge, trips, LEAST_TRIPS));
        self.bounds.emit(&mut builder, trips, &mut conditions);
        let (origin, goal) = (builder.constant(Scalar::I64, 0), builder.with(Mul, trips, self.direction));
        conditions.extend(
            self.insts(body)
                .filter(|inst| matches!(inst.op, Op::Require(_)) && self.is_proved(inst))
                .map(|inst| inst.args[0]),
        );
        let streams = self.streams(body);

        let [chunk, after] = [(); 2].map(|()| self.block_with_state(body));
        let initial: Values =
            [origin].into_iter().chain(self.carried.iter().map(|variable| variable.initial)).collect();
        self.enter_if(body, &conditions, Edge::new(chunk, &initial));

        let state = body.blocks[chunk].params.clone();
        let mut builder = Builder::at_end(body, chunk);
        let left =
            if self.direction > 0 { builder.binary(Sub, goal, state[0]) } else { builder.binary(Sub, state[0], goal) };
        let length = builder.with(MinU, left, CHUNK);
        builder.push(Inst::new(Op::Spend, &[length], &[], super::layout::start_of(builder.body, self.blocks[0])));
        let end = builder.binary(if self.direction > 0 { Add } else { Sub }, state[0], length);

        let fast = duplicator.copy(body, self.blocks);
        self.make_fast(body, &fast, &streams, end, after);
        let head = fast.blocks[&self.blocks[0]];
        Builder::at_end(body, chunk).jump(Edge::new(head, &state));
        if forward::forward(&self, body, &streams, &fast, chunk).is_none() {
            let chunk = vectorize::Chunk { block: chunk, trips, length, end, head, after };
            vectorize::vectorize(&self, body, &streams, uses, vectors, &chunk)
                .or_else(|| pack::pack(&self, body, &streams, uses, vectors, &chunk));
        }

        let (state, done) = (body.blocks[after].params.clone(), body.new_block(body.blocks[after].terminator.loc));
        let mut builder = Builder::at_end(body, after);
        if self.test.is_within(&self.lines, CHUNK) {
            builder.jump(Edge::new(done, &[]));
        } else {
            let has_more = builder.binary(Ne, state[0], goal);
            builder.branch(has_more, Edge::new(chunk, &state), Edge::new(done, &[]));
        }
        self.leave(Builder::at_end(body, done), duplicator, goal, &state[1..]);
    }

    /// A block that takes the fast copy's counter and the carried variables.
    fn block_with_state(&self, body: &mut Body) -> Block {
        let block = body.new_block(body.blocks[self.latch].terminator.loc);
        let types: Vec<Ty> =
            [Ty::I64].into_iter().chain(self.carried.iter().map(|variable| body.types[variable.param])).collect();
        body.blocks[block].params = types.into_iter().map(|ty| body.new_value(ty)).collect();
        block
    }

    /// Leads from the preheader along `fast` if all `conditions` hold, and else into the original loop.
    fn enter_if(&self, body: &mut Body, conditions: &[Value], fast: Edge) {
        let slow = std::mem::replace(&mut body.blocks[self.preheader].terminator.edges[0], Edge::new(self.guard, &[]));
        let conditions = self.merge_fixed(body, conditions);
        Builder::at_end(body, self.guard).branch_on_all(&conditions, fast, &slow);
    }

    /// Makes one of all the conditions that the loop around does not change, so that it is hoisted as a whole.
    fn merge_fixed(&self, body: &mut Body, conditions: &[Value]) -> Vec<Value> {
        if self.around.is_empty() || self.around.len() > MOST_BLOCKS_AROUND {
            return conditions.to_vec();
        }
        let around = self.around.iter().chain([&self.preheader]);
        let mut changing: HashSet<Value> = around.flat_map(|&block| body.blocks[block].definitions()).collect();
        for inst in &body.blocks[self.guard].insts {
            if inst.args.iter().any(|arg| changing.contains(arg)) {
                changing.extend(&inst.results);
            }
        }
        let (rest, fixed): (Vec<Value>, Vec<Value>) = conditions.iter().partition(|&test| changing.contains(test));
        let mut builder = Builder::at_end(body, self.guard);
        fixed.into_iter().reduce(|all, test| builder.binary(And, all, test)).into_iter().chain(rest).collect()
    }

    fn make_fast(
        &self,
        body: &mut Body,
        fast: &Copied,
        streams: &HashMap<[Value; 2], Stream>,
        end: Value,
        after: Block,
    ) {
        let (head, position) = (fast.blocks[&self.blocks[0]], body.new_value(Ty::I64));
        let carried =
            |part: fn(&Variable) -> Value| self.carried.iter().map(move |variable| fast.value(part(variable)));
        body.blocks[head].params = [position].into_iter().chain(carried(|variable| variable.param)).collect();
        for &original in self.blocks {
            let block = fast.blocks[&original];
            let insts =
                std::mem::take(&mut body.blocks[block].insts).into_iter().zip(body.blocks[original].insts.clone());
            let mut builder = Builder::at_end(body, block);
            if block == head {
                // Spending nothing marks the cycle as paid for.
                let nothing = builder.constant(Scalar::I64, 0);
                builder.effect(Op::Spend, &[nothing]);
                for &Variable { param, .. } in &self.counters {
                    let value = self.counter_at(&mut builder, param, position);
                    builder.push(Inst::new(Op::Scalar(Bitcast), &[value], &[fast.value(param)], builder.loc));
                }
            }
            for (mut inst, original) in insts.filter(|(_, original)| !self.is_proved(original)) {
                if matches!(inst.op, Op::LoadAt | Op::StoreAt)
                    && let Some(stream) = streams.get(&[original.args[1], original.args[2]])
                {
                    let step = stream.step.times(self.direction).emit(&mut Builder::at_end(builder.body, self.guard));
                    let travel = builder.binary(Mul, position, step);
                    (inst.args[1], inst.args[2]) = (stream.start, builder.with(Add, travel, stream.displacement));
                }
                builder.push(inst);
            }
        }
        let mut builder = Builder::at_end(body, fast.blocks[&self.latch]);
        let next = builder.with(Add, position, self.direction);
        let goes_on = builder.binary(Ne, next, end);
        let state = |position| [position].into_iter().chain(carried(|variable| variable.next)).collect::<Values>();
        builder.branch(goes_on, Edge::new(head, &state(next)), Edge::new(after, &state(end)));
    }

    /// Gives the variables their last values without keeping anything alive in the fast copy, and exits.
    fn leave(&self, mut builder: Builder<'_>, duplicator: &mut Duplicator, goal: Value, carried: &[Value]) {
        let last = builder.with(Add, goal, -self.direction);
        let mut values: HashMap<Value, Value> =
            self.carried.iter().map(|variable| variable.next).zip(carried.iter().copied()).collect();
        for value in self.counters.iter().flat_map(|counter| [counter.param, counter.next]) {
            values.insert(value, self.counter_at(&mut builder, value, last));
        }
        for (original, value) in values.into_iter().filter(|&(original, _)| !self.lines.is_invariant(original)) {
            duplicator.redefine(original, builder.block, value);
        }
        builder.jump(self.exit.clone());
    }
}

/// Whether a loop is small, is left only from `latch`, has no other cycle, and takes little time for each op.
pub fn is_plain(body: &Body, loops: &Loops, id: usize, latch: Block) -> bool {
    let is_quick = |inst: &Inst| match inst.op.effect() {
        Effect::Pure | Effect::Traps | Effect::ReadsGlobal | Effect::WritesGlobal => true,
        _ => matches!(inst.op, Op::LoadAt | Op::StoreAt) && !inst.hints.contains(Hints::VOLATILE),
    };
    let stays = |block: Block| {
        let mut targets = loops.cfg.successors(block).iter();
        block == latch || targets.all(|&target| loops.contains(id, target) && !loops.cfg.is_retreating(block, target))
    };
    let blocks = loops.blocks(id);
    blocks.iter().map(|&block| 1 + body.blocks[block].insts.len()).sum::<usize>() <= MOST_OPS
        && blocks
            .iter()
            .all(|&block| stays(block) && is_copyable(body, block) && body.blocks[block].insts.iter().all(is_quick))
}

/// Whether a check has no condition, or a twin from the other side of the branch that gave it one.
fn is_unconditional(check: &Inst, block: &[Inst]) -> bool {
    check.args.len() == 2
        || block.iter().any(|other| other.op == check.op && other.args[..2] == check.args[..2] && other != check)
}

fn counter_line(lines: &Lines<'_>, Variable { param, initial, next }: Variable) -> Option<Line> {
    let (step, sign) = match lines.defs.scalar(next)? {
        (Add, a, step) | (Add, step, a) if a == param => (step, 1),
        (Sub, a, step) if a == param => (step, -1),
        _ => return None,
    };
    lines
        .is_invariant(step)
        .then(|| Line { first: Sum::of(lines.defs, initial), step: Sum::of(lines.defs, step).times(sign) })
}
