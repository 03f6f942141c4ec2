//! Runs most of each chunk as a [`VectorLoop`], where that gives the very same results: floats are never
//! summed in another order, and accesses that might overlap are tested first.

use super::{Counted, Stream};
use crate::middle::vector::{Node, NodeId, Place, VectorLoop, Vectors};
use cranelift_entity::SecondaryMap;
use hashbrown::HashMap;
use loomvm_lowering::bytecode::{BlockData, Body, Edge, Exit, Inst, Terminator, Values};
use loomvm_lowering::opt::builder::Builder;
use loomvm_spec::ScalarOp::{self, *};
use loomvm_spec::ids::{Block, Value};
use loomvm_spec::{Op, Scalar, Ty};

/// The most accesses, since each pair of them may need a test.
const MOST_ACCESSES: usize = 16;

/// A loop may have one branch, which has one side.
pub const MOST_BLOCKS: usize = 3;

/// The block that starts a chunk, and what it computes.
pub struct Chunk {
    pub block: Block,
    /// Of the whole loop.
    pub trips: Value,
    pub length: Value,
    pub end: Value,
    /// Where the fast copy starts, and where it goes at the chunk's end.
    pub head: Block,
    pub after: Block,
}

impl Chunk {
    /// Goes on from the vector loop with `state`, which starts with the fast copy's counter.
    pub fn resume(&self, mut builder: Builder<'_>, state: &[Value], may_finish: bool) {
        if may_finish {
            let has_rest = builder.binary(Ne, state[0], self.end);
            builder.branch(has_rest, Edge::new(self.head, state), Edge::new(self.after, state));
        } else {
            builder.jump(Edge::new(self.head, state));
        }
    }
}

/// How an input comes about.
#[derive(Clone, Copy)]
enum Input<'a> {
    Invariant(Value),
    Counter(Value),
    /// The carried variable at this position, or zero, if joining the lanes would count it many times.
    Carried(usize, ScalarOp),
    /// A load from a place that does not move.
    Load(&'a Inst, &'a Stream),
}

struct Access<'a> {
    stream: &'a Stream,
    size: i64,
    is_store: bool,
}

struct Plan<'a> {
    counted: &'a Counted<'a>,
    streams: &'a HashMap<[Value; 2], Stream>,

    types: HashMap<Value, Scalar>,
    ids: HashMap<Value, NodeId>,
    nodes: Vec<(Node, Scalar)>,
    pointers: Vec<Value>,
    inputs: Vec<Input<'a>>,
    accesses: Vec<Access<'a>>,
    buffers: Vec<Value>,
}

pub fn vectorize(
    counted: &Counted<'_>,
    body: &mut Body,
    streams: &HashMap<[Value; 2], Stream>,
    uses: &SecondaryMap<Value, u32>,
    vectors: &mut Vectors,
    chunk: &Chunk,
) -> Option<()> {
    if vectors.bytes == 0 {
        return None;
    }
    let data = straightened(counted, body)?;
    let insts: Vec<&Inst> = data.insts.iter().filter(|inst| !counted.is_proved(inst)).collect();
    let mut plan = Plan {
        counted,
        streams,
        types: data
            .uses()
            .chain(data.definitions())
            .filter_map(|value| Some((value, body.types[value].scalar()?)))
            .collect(),
        ids: HashMap::new(),
        nodes: Vec::new(),
        pointers: Vec::new(),
        inputs: Vec::new(),
        accesses: Vec::new(),
        buffers: Vec::new(),
    };
    plan.translate(&insts)?;
    let widest = plan.nodes.iter().map(|node| node.1.bytes()).max()?;
    let vector = VectorLoop {
        lanes: vectors.bytes / widest,
        advance: (vectors.bytes / widest) as i32 * counted.direction as i32,
        pointers: plan.pointers.len(),
        inputs: plan.inputs.len(),
        nodes: std::mem::take(&mut plan.nodes),
    };
    if vector.lanes < 2 || plan.accesses.len() > MOST_ACCESSES || !(vectors.is_supported)(&vector) {
        return None;
    }
    let may_finish = may_finish(counted, body, uses);
    plan.emit(body, chunk, Op::VectorLoop(vectors.loops.len() as u64), vector.lanes.into(), may_finish);
    vectors.loops.push(vector);
    Some(())
}

/// Whether vectors may make the last trip. They give only the variables, so any other value that is used after
/// the loop must come from the fast copy.
pub fn may_finish(counted: &Counted<'_>, body: &Body, uses: &SecondaryMap<Value, u32>) -> bool {
    let blocks = || counted.blocks.iter().map(|&block| &body.blocks[block]);
    let leaving = |value: Value| counted.exit.args.iter().filter(|&&arg| arg == value).count();
    let inner_uses =
        |value: Value| blocks().flat_map(BlockData::uses).filter(|&used| used == value).count() - leaving(value);
    let is_private = |value: Value| inner_uses(value) == uses[value] as usize;
    let is_redefined = |value: Value| {
        counted.counters.iter().any(|each| each.param == value || each.next == value)
            || counted.carried.iter().any(|each| each.next == value)
    };
    blocks().flat_map(BlockData::definitions).all(|value| is_private(value) || is_redefined(value))
}

/// The loop as one block. It may have one branch, around stores that then get its condition as a last operand.
fn straightened(counted: &Counted<'_>, body: &mut Body) -> Option<BlockData> {
    let [head, side, latch] = *counted.blocks else {
        return (counted.blocks.len() == 1).then(|| body.blocks[counted.latch].clone());
    };
    let [mut all, side_data, last] = [head, side, latch].map(|block| body.blocks[block].clone());
    let Terminator { exit: Exit::Branch, args, edges, loc } = &all.terminator else { return None };
    let taken = edges.iter().position(|edge| edge.target == side)?;
    if side_data.terminator.exit != Exit::Jump
        || edges[1 - taken].target != latch
        || side_data.insts.iter().any(|inst| inst.op == Op::LoadAt)
    {
        return None;
    }
    let (flip, mask) = (Builder::at_end(body, counted.guard).constant(Scalar::I1, 1), body.new_value(Ty::I1));
    let mask = if taken == 0 { args[0] } else { mask };
    all.insts.extend((taken != 0).then(|| Inst::new(Op::Scalar(Xor), &[args[0], flip], &[mask], *loc)));
    for mut inst in side_data.insts {
        inst.args.extend((inst.op == Op::StoreAt).then_some(mask));
        all.insts.push(inst);
    }
    for ((&param, &yes), &no) in last.params.iter().zip(&side_data.terminator.edges[0].args).zip(&edges[1 - taken].args)
    {
        all.insts.push(Inst::new(Op::Select, &[mask, yes, no], &[param], *loc));
    }
    all.insts.extend(last.insts);
    Some(BlockData { terminator: last.terminator, ..all })
}

impl<'a> Plan<'a> {
    fn translate(&mut self, insts: &[&'a Inst]) -> Option<()> {
        // Addresses and the loop's test are left out: only what is stored or carried is needed.
        let mut needed: hashbrown::HashSet<Value> = self.counted.carried.iter().map(|variable| variable.next).collect();
        let mut kept = Vec::new();
        for &inst in insts.iter().rev() {
            match inst.op {
                Op::StoreAt => needed.extend(&inst.args[3..]),
                Op::LoadAt => {}
                Op::Scalar(op) if op.can_trap() => return None,
                Op::Scalar(_) | Op::Select if !needed.contains(&inst.results[0]) => continue,
                Op::Scalar(_) | Op::Select => needed.extend(&inst.args),
                _ => return None,
            }
            kept.push(inst);
        }
        let carried = self.counted.carried.iter().enumerate();
        let ops: Vec<ScalarOp> = carried
            .clone()
            .map(|(_, variable)| reduction(insts, variable.param, variable.next))
            .collect::<Option<_>>()?;
        for (position, variable) in carried.clone() {
            let input = self.input(Input::Carried(position, ops[position]));
            self.define(variable.param, Node::Accumulator { input, next: 0, op: ops[position] })?;
        }
        kept.into_iter().rev().try_for_each(|inst| self.inst(inst))?;
        for (position, variable) in carried {
            self.nodes[position].0 =
                Node::Accumulator { input: position, next: self.node(variable.next)?, op: ops[position] };
        }
        Some(())
    }

    fn input(&mut self, input: Input<'a>) -> usize {
        self.inputs.push(input);
        self.inputs.len() - 1
    }

    fn define(&mut self, value: Value, node: Node) -> Option<NodeId> {
        self.nodes.push((node, *self.types.get(&value)?));
        self.ids.insert(value, self.nodes.len() - 1);
        Some(self.nodes.len() - 1)
    }

    fn node(&mut self, value: Value) -> Option<NodeId> {
        let node = match self.ids.get(&value) {
            Some(&id) => return Some(id),
            None if self.counted.lines.is_invariant(value) => Node::Splat(self.input(Input::Invariant(value))),
            None => self.ramp(value)?,
        };
        self.define(value, node)
    }

    fn ramp(&mut self, value: Value) -> Option<Node> {
        let linear = self.counted.lines.get(value).filter(|linear| self.counted.bounds.trusts(linear))?;
        let step = linear.line.step.as_constant()?;
        Some(Node::Ramp(self.input(Input::Counter(value)), step))
    }

    fn inst(&mut self, inst: &'a Inst) -> Option<()> {
        let Some(&result) = inst.results.first() else {
            let (value, ty) = (self.node(inst.args[3])?, *self.types.get(&inst.args[3])?);
            let place = self.place(inst, ty)??;
            let node = match inst.args.get(4) {
                Some(&mask) => Node::StoreIf(place, value, self.node(mask)?),
                None => Node::Store(place, value),
            };
            self.nodes.push((node, ty));
            return Some(());
        };
        let count = inst.args.get(1).and_then(|&count| self.counted.lines.defs.constant(count));
        let node = match inst.op {
            // These become ramps of their own type, if anything else needs them.
            _ if self.is_ramp(result) => return Some(()),
            Op::LoadAt => match self.place(inst, self.types[&result])? {
                Some(place) => Node::Load(place),
                None => Node::Splat(self.input(Input::Load(inst, self.accesses[self.accesses.len() - 1].stream))),
            },
            Op::Scalar(op @ (Shl | ShrS | ShrU | RotL | RotR)) => {
                Node::Shift(op, self.node(inst.args[0])?, count? as u32 % self.types[&result].bits())
            }
            Op::Scalar(op) if inst.args.len() == 1 => Node::Unary(op, self.node(inst.args[0])?),
            Op::Scalar(op) if inst.args.len() == 2 => {
                Node::Binary(op, self.node(inst.args[0])?, self.node(inst.args[1])?)
            }
            Op::Scalar(FmaF) => {
                Node::Fused(self.node(inst.args[0])?, self.node(inst.args[1])?, self.node(inst.args[2])?)
            }
            Op::Select => Node::Select(self.node(inst.args[0])?, self.node(inst.args[1])?, self.node(inst.args[2])?),
            _ => return None,
        };
        self.define(result, node).map(drop)
    }

    fn is_ramp(&self, value: Value) -> bool {
        let linear = self.counted.lines.get(value).filter(|_| !self.counted.lines.is_invariant(value));
        linear.is_some_and(|linear| self.counted.bounds.trusts(&linear) && linear.line.step.as_constant().is_some())
    }

    /// The place of an access that moves by one element a trip; `Some(None)` for one that does not move.
    fn place(&mut self, inst: &Inst, ty: Scalar) -> Option<Option<Place>> {
        let (stream, size) = (self.streams.get(&[inst.args[1], inst.args[2]])?, i64::from(ty.bytes()));
        self.accesses.push(Access { stream, size, is_store: inst.op == Op::StoreAt });
        self.buffers.push(Some(inst.args[0]).filter(|&buffer| self.counted.lines.is_invariant(buffer))?);
        match stream.step.as_constant()? {
            0 => Some(None),
            step if step == size * self.counted.direction => {
                let pointer =
                    self.pointers.iter().position(|&start| start == stream.start).unwrap_or(self.pointers.len());
                self.pointers.extend((pointer == self.pointers.len()).then_some(stream.start));
                Some(Some(Place { pointer, displacement: stream.displacement as i32 }))
            }
            _ => None,
        }
    }

    /// Whether doing `lanes` trips at once keeps the order of all accesses that overlap.
    fn is_independent(&self, builder: &mut Builder<'_>, trips: Value, lanes: i64) -> Value {
        let mut all = builder.constant(Scalar::I1, 1);
        for (position, later) in self.accesses.iter().enumerate() {
            for earlier in self.accesses[..position].iter().filter(|earlier| earlier.is_store || later.is_store) {
                let holds = if earlier.stream.step == later.stream.step {
                    // The later access must not reach what the earlier one will in the next few trips.
                    let (ahead, behind) = if self.counted.direction > 0 { (later, earlier) } else { (earlier, later) };
                    let gap = builder.binary(Sub, ahead.stream.start, behind.stream.start);
                    let gap = builder.with(Add, gap, ahead.stream.displacement - behind.stream.displacement - 1);
                    builder.with(Uge, gap, lanes * later.size - 1)
                } else {
                    let ([low, high], [other_low, other_high]) =
                        (earlier.extent(builder, trips), later.extent(builder, trips));
                    let (is_below, is_above) =
                        (builder.binary(Ule, high, other_low), builder.binary(Ule, other_high, low));
                    builder.binary(Or, is_below, is_above)
                };
                all = builder.binary(And, all, holds);
            }
        }
        all
    }

    fn emit(&self, body: &mut Body, chunk: &Chunk, op: Op, lanes: i64, may_finish: bool) {
        let is_independent = self.is_independent(&mut Builder::at_end(body, self.counted.guard), chunk.trips, lanes);
        let state = body.blocks[chunk.block].params.clone();
        let mut builder = Builder::at_end(body, chunk.block);
        let available = builder.with(Add, chunk.length, -i64::from(!may_finish));
        let covered = builder.with(And, available, -lanes);
        let is_long = builder.with(Ne, covered, 0);
        let vector = builder.body.new_block(builder.loc);
        builder.branch_on_all(&[is_independent, is_long], Edge::new(vector, &[]), &Edge::new(chunk.head, &state));
        builder.block = vector;

        let reached = builder.binary(if self.counted.direction > 0 { Add } else { Sub }, state[0], covered);
        let mut args: Values = [state[0], reached].iter().chain(&self.pointers).copied().collect();
        args.extend(self.inputs.iter().map(|&input| self.input_value(&mut builder, input, &state)));
        args.extend(self.buffers.iter().copied());
        let totals: Values =
            state[1..].iter().map(|&carried| builder.body.new_value(builder.body.types[carried])).collect();
        builder.push(Inst::new(op, &args, &totals, builder.loc));
        let mut next = Values::from_slice(&[reached]);
        for (&input, &total) in self.inputs.iter().zip(&totals) {
            let Input::Carried(position, op) = input else {
                unreachable!("the carried variables are the first inputs")
            };
            next.push(builder.binary(op, state[1 + position], total));
        }
        chunk.resume(builder, &next, may_finish);
    }

    fn input_value(&self, builder: &mut Builder<'_>, input: Input<'_>, state: &[Value]) -> Value {
        match input {
            Input::Invariant(value) if builder.body.types[value] == Ty::I1 => builder.convert(ExtS, value, Scalar::I64),
            Input::Invariant(value) => value,
            Input::Counter(value) => self.counted.counter_at(builder, value, state[0]),
            Input::Carried(position, Add | Xor) => builder.constant(builder.scalar_of(state[1 + position]), 0),
            Input::Carried(position, _) => state[1 + position],
            Input::Load(inst, stream) => {
                let offset = builder.constant(Scalar::I64, stream.displacement);
                builder.value(Op::LoadAt, &[inst.args[0], stream.start, offset], builder.body.types[inst.results[0]])
            }
        }
    }
}

impl Access<'_> {
    /// The first address that it touches in `trips` trips, and the one past its last.
    fn extent(&self, builder: &mut Builder<'_>, trips: Value) -> [Value; 2] {
        let step = self.stream.step.constant;
        let first = builder.with(Add, self.stream.start, self.stream.displacement);
        let last_trip = builder.with(Add, trips, -1);
        let travel = builder.with(Mul, last_trip, step);
        let last = builder.binary(Add, first, travel);
        let (low, high) = if step < 0 { (last, first) } else { (first, last) };
        [low, builder.with(Add, high, self.size)]
    }
}

/// The op by which a variable gathers values in any order, if nothing else in the loop reads it on the way.
fn reduction(insts: &[&Inst], param: Value, next: Value) -> Option<ScalarOp> {
    let users = |value: Value| {
        insts.iter().flat_map(move |&inst| inst.args.iter().filter(move |&&arg| arg == value).map(move |_| inst))
    };
    let (mut value, mut joined_by) = (param, None);
    while value != next {
        let [user] = users(value).collect::<Vec<_>>()[..] else { return None };
        let op = match user.op {
            Op::Scalar(Sub) if user.args[0] == value => Add,
            Op::Scalar(op @ (Add | Xor | And | Or | MinS | MaxS | MinU | MaxU)) => op,
            _ => return None,
        };
        if *joined_by.get_or_insert(op) != op {
            return None;
        }
        value = user.results[0];
    }
    joined_by.filter(|_| users(next).next().is_none())
}
