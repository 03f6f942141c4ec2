//! Packs like ops on neighbouring elements, which is what `vector` ops were lowered to, into vectors again.
//!
//! Each trip stays one trip, and accesses keep their order. So nothing is tested at run time, and each lane of a
//! carried vector sums its floats in the order of the source.

use super::vectorize::{Chunk, may_finish};
use super::{Counted, Stream};
use crate::middle::vector::{Node, NodeId, Place, VectorLoop, Vectors};
use cranelift_entity::SecondaryMap;
use hashbrown::HashMap;
use loomvm_lowering::bytecode::{Body, Edge, Inst, Values};
use loomvm_lowering::opt::builder::Builder;
use loomvm_spec::ScalarOp::*;
use loomvm_spec::ids::Value;
use loomvm_spec::{Op, Scalar, Ty};

/// The fewest bytes that one access moves, and the most elements that a trip advances by.
const LEAST_BYTES: u32 = 4;
const LONGEST_ADVANCE: i64 = 1 << 16;

/// One value for each lane.
type Lanes = Vec<Value>;

/// What a trip does, with the accesses that may be packed.
struct Trip<'a> {
    counted: &'a Counted<'a>,
    streams: &'a HashMap<[Value; 2], Stream>,
    body: &'a Body,
    insts: Vec<&'a Inst>,
    /// The position in `insts` that defines each value.
    positions: HashMap<Value, usize>,
    /// The positions of the stores, in order.
    stores: Vec<usize>,
}

#[derive(Default)]
struct Plan {
    vector: VectorLoop,
    ids: HashMap<Lanes, NodeId>,
    pointers: Vec<Value>,
    buffers: Vec<Value>,
    /// What comes after the carried variables among the inputs. A single value goes to every lane.
    invariants: Vec<Lanes>,
}

pub fn pack(
    counted: &Counted<'_>,
    body: &mut Body,
    streams: &HashMap<[Value; 2], Stream>,
    uses: &SecondaryMap<Value, u32>,
    vectors: &mut Vectors,
    chunk: &Chunk,
) -> Option<()> {
    let [block] = *counted.blocks else { return None };
    let insts: Vec<&Inst> = body.blocks[block].insts.iter().filter(|inst| !counted.is_proved(inst)).collect();
    let stores: Vec<usize> = (0..insts.len()).filter(|&at| insts[at].op == Op::StoreAt).collect();
    let is_silent = |inst: &&Inst| !inst.op.effect().can_fail() && !inst.results.is_empty();
    let widths = [32, 16, 8, 4, 2].into_iter().filter(|&lanes| lanes <= vectors.bytes as usize);
    let mut widths = widths
        .filter(|&lanes| stores.len().is_multiple_of(lanes) && counted.carried.len().is_multiple_of(lanes))
        .peekable();
    if widths.peek().is_none()
        || !insts.iter().all(|inst| is_silent(inst) || matches!(inst.op, Op::LoadAt | Op::StoreAt))
    {
        return None;
    }
    let positions = insts.iter().enumerate().filter_map(|(at, inst)| Some((*inst.results.first()?, at))).collect();
    let trip = Trip { counted, streams, body, insts, positions, stores: stores.clone() };
    let fits = |plan: &Plan| {
        let sizes = || {
            plan.vector.nodes.iter().filter(|node| node.1 != Scalar::I1).map(|node| node.1.bytes() * plan.vector.lanes)
        };
        plan.vector.advance > 0
            && sizes().all(|bytes| (LEAST_BYTES..=vectors.bytes).contains(&bytes))
            && (vectors.is_supported)(&plan.vector)
    };
    let plan = widths.filter_map(|lanes| trip.plan(lanes)).find(fits)?;
    let may_finish = may_finish(counted, body, uses);
    plan.emit(body, chunk, Op::VectorLoop(vectors.loops.len() as u64), may_finish);
    vectors.loops.push(plan.vector);
    Some(())
}

/// How many inputs hold `lanes` of `ty`.
fn words(lanes: usize, ty: Scalar) -> usize {
    (lanes * ty.bytes() as usize).div_ceil(8)
}

impl Trip<'_> {
    fn plan(&self, lanes: usize) -> Option<Plan> {
        let mut plan = Plan::default();
        plan.vector.lanes = lanes as u32;
        let carried = |part: fn(&super::Variable) -> Value| {
            self.counted.carried.chunks(lanes).map(move |group| group.iter().map(part).collect::<Lanes>())
        };
        for params in carried(|variable| variable.param) {
            let (input, ty) = (plan.vector.inputs, self.lane_type(&params)?);
            plan.vector.inputs += words(lanes, ty);
            plan.define(params, Node::Carried { input, next: 0 }, ty);
        }
        let groups = self.groups(carried(|variable| variable.next), lanes);
        groups.iter().try_for_each(|group| self.group(&mut plan, group))?;
        for (id, nexts) in carried(|variable| variable.next).enumerate() {
            let (next, Node::Carried { next: slot, .. }) = (self.node(&mut plan, nexts)?, &mut plan.vector.nodes[id].0)
            else {
                return None;
            };
            *slot = next;
        }
        plan.vector.pointers = plan.pointers.len();
        Some(plan)
    }

    /// The ops, lane by lane, that the stores and `results` need, in an order in which they may run.
    fn groups(&self, results: impl Iterator<Item = Lanes>, lanes: usize) -> Vec<Vec<usize>> {
        let defining = |values: &mut dyn Iterator<Item = Value>| -> Option<Vec<usize>> {
            values.map(|value| self.positions.get(&value).copied()).collect()
        };
        let mut work: Vec<Vec<usize>> = self.stores.chunks(lanes).map(<[usize]>::to_vec).collect();
        work.extend(results.filter_map(|values| defining(&mut values.into_iter())));
        let mut found = hashbrown::HashSet::new();
        // Lanes that are shuffled could be grouped in very many ways. What is left out has no node later.
        while let Some(group) = work.pop().filter(|_| found.len() <= self.insts.len()) {
            if found.insert(group.clone()) {
                let operand = |at: usize| -> Option<Lanes> {
                    group.iter().map(|&lane| self.insts[lane].args.get(at).copied()).collect()
                };
                let first = if self.is_access(group[0]) { 3 } else { 0 };
                work.extend(
                    (first..self.insts[group[0]].args.len()).filter_map(|at| defining(&mut operand(at)?.into_iter())),
                );
            }
        }
        found.extend(self.stores.chunks(lanes).map(<[usize]>::to_vec));
        let mut groups: Vec<Vec<usize>> = found.into_iter().collect();
        groups.sort_by_cached_key(|group| (group.iter().max().copied(), group.clone()));
        groups
    }

    fn is_access(&self, position: usize) -> bool {
        matches!(self.insts[position].op, Op::LoadAt | Op::StoreAt)
    }

    fn lane_type(&self, values: &[Value]) -> Option<Scalar> {
        let ty = self.body.types[values[0]];
        ty.scalar().filter(|_| values.iter().all(|&value| self.body.types[value] == ty))
    }

    fn group(&self, plan: &mut Plan, group: &[usize]) -> Option<()> {
        let first = self.insts[group[0]];
        group.iter().all(|&at| self.insts[at].op == first.op).then_some(())?;
        let operand = |position: usize| group.iter().map(|&at| self.insts[at].args[position]).collect::<Lanes>();
        if first.op == Op::StoreAt {
            let ty = self.lane_type(&operand(3))?;
            let store = Node::Store(self.place(plan, group, ty)?, self.node(plan, operand(3))?);
            plan.vector.nodes.push((store, ty));
            return Some(());
        }
        let results: Lanes = group.iter().map(|&at| self.insts[at].results[0]).collect();
        let ty = self.lane_type(&results)?;
        let mut arg = |position: usize| self.node(plan, operand(position));
        let node = match (first.op, first.args.len()) {
            (Op::LoadAt, _) => Node::Load(self.place(plan, group, ty)?),
            (Op::Scalar(op @ (Shl | ShrS | ShrU | RotL | RotR)), _) => {
                let count = self.counted.lines.defs.constant(first.args[1]).filter(|_| is_uniform(&operand(1)))?;
                Node::Shift(op, arg(0)?, count as u32 % ty.bits())
            }
            (Op::Scalar(op), 1) => Node::Unary(op, arg(0)?),
            (Op::Scalar(op), 2) => Node::Binary(op, arg(0)?, arg(1)?),
            (Op::Scalar(FmaF), _) => Node::Fused(arg(0)?, arg(1)?, arg(2)?),
            (Op::Select, _) => Node::Select(arg(0)?, arg(1)?, arg(2)?),
            _ => return None,
        };
        plan.define(results, node, ty);
        Some(())
    }

    fn node(&self, plan: &mut Plan, values: Lanes) -> Option<NodeId> {
        if let Some(&id) = plan.ids.get(&values) {
            return Some(id);
        }
        let ty =
            self.lane_type(&values).filter(|_| values.iter().all(|&value| self.counted.lines.is_invariant(value)))?;
        let (input, count) = (plan.vector.inputs, if is_uniform(&values) { 1 } else { values.len() });
        plan.vector.inputs += words(count, ty);
        plan.invariants.push(values[..count].to_vec());
        Some(plan.define(values, if count == 1 { Node::Splat(input) } else { Node::Packed(input) }, ty))
    }

    /// The place of accesses to consecutive elements, if no other store comes between them.
    fn place(&self, plan: &mut Plan, group: &[usize], ty: Scalar) -> Option<Place> {
        let stream = |at: usize| self.streams.get(&[self.insts[at].args[1], self.insts[at].args[2]]);
        let (first, size) = (stream(group[0])?, i64::from(ty.bytes()));
        for (&at, lane) in group.iter().zip(0..) {
            let own = stream(at).filter(|own| own.start == first.start && own.step == first.step)?;
            (own.displacement == first.displacement + lane * size).then_some(())?;
            plan.buffers.push(Some(self.insts[at].args[0]).filter(|&buffer| self.counted.lines.is_invariant(buffer))?);
        }
        // A load among another group's stores is refused here too, as it would run before all or after all.
        let stores_before = |at: usize| self.stores.partition_point(|&store| store < at);
        let before = stores_before(group[0]);
        let is_whole = self.insts[group[0]].op == Op::StoreAt
            || before.is_multiple_of(group.len()) && group.iter().all(|&at| stores_before(at) == before);
        let advance = first
            .step
            .as_constant()
            .filter(|step| step % size == 0 && (1..LONGEST_ADVANCE).contains(&(step / size)))?
            / size;
        if !is_whole || self.counted.direction < 0 || ![0, advance as i32].contains(&plan.vector.advance) {
            return None;
        }
        plan.vector.advance = advance as i32;
        let pointer = plan.pointers.iter().position(|&start| start == first.start).unwrap_or(plan.pointers.len());
        plan.pointers.extend((pointer == plan.pointers.len()).then_some(first.start));
        Some(Place { pointer, displacement: first.displacement as i32 })
    }
}

fn is_uniform(values: &[Value]) -> bool {
    values.iter().all(|&value| value == values[0])
}

impl Plan {
    fn define(&mut self, values: Lanes, node: Node, ty: Scalar) -> NodeId {
        self.vector.nodes.push((node, ty));
        self.ids.insert(values, self.vector.nodes.len() - 1);
        self.vector.nodes.len() - 1
    }

    fn emit(&self, body: &mut Body, chunk: &Chunk, op: Op, may_finish: bool) {
        let state = body.blocks[chunk.block].params.clone();
        let mut builder = Builder::at_end(body, chunk.block);
        let reached = builder.with(Add, chunk.end, -i64::from(!may_finish));
        let (has_trips, vector) = (builder.binary(Ne, reached, state[0]), builder.body.new_block(builder.loc));
        builder.branch(has_trips, Edge::new(vector, &[]), Edge::new(chunk.head, &state));
        builder.block = vector;

        let ends = [state[0], reached].map(|position| builder.with(Mul, position, self.vector.advance.into()));
        let mut args: Values = ends.iter().chain(&self.pointers).copied().collect();
        let carried = || state[1..].chunks(self.vector.lanes as usize);
        let first = args.len();
        carried().for_each(|lanes| args.extend(join(&mut builder, lanes)));
        let results: Values = args[first..].iter().map(|_| builder.body.new_value(Ty::I64)).collect();
        for lanes in &self.invariants {
            match lanes[..] {
                [truth] if builder.scalar_of(truth) == Scalar::I1 => {
                    args.push(builder.convert(ExtS, truth, Scalar::I64))
                }
                [value] => args.push(value),
                _ => args.extend(join(&mut builder, lanes)),
            }
        }
        let mut buffers = self.buffers.clone();
        buffers.dedup();
        args.extend(buffers);
        builder.push(Inst::new(op, &args, &results, builder.loc));
        let (mut next, mut results) = (vec![reached], &results[..]);
        for lanes in carried() {
            let ty = builder.scalar_of(lanes[0]);
            next.extend((0..lanes.len() as u32).map(|lane| extract(&mut builder, results, lane, ty)));
            results = &results[words(lanes.len(), ty)..];
        }
        chunk.resume(builder, &next, may_finish);
    }
}

/// The words that hold `lanes` as memory would.
fn join(builder: &mut Builder<'_>, lanes: &[Value]) -> Vec<Value> {
    let ty = builder.scalar_of(lanes[0]);
    let word = |lanes: &[Value]| {
        lanes.iter().zip(0..).fold(builder.constant(Scalar::I64, 0), |word, (&lane, position)| {
            let bits = builder.convert(Bitcast, lane, ty.same_width_int());
            let wide = builder.convert(ExtU, bits, Scalar::I64);
            let placed = builder.with(Shl, wide, position * i64::from(ty.bits()));
            builder.binary(Or, word, placed)
        })
    };
    lanes.chunks(8 / ty.bytes() as usize).map(word).collect()
}

fn extract(builder: &mut Builder<'_>, words: &[Value], lane: u32, ty: Scalar) -> Value {
    let lowered = builder.with(ShrU, words[(lane * ty.bits() / 64) as usize], (lane * ty.bits() % 64).into());
    let bits = builder.convert(Trunc, lowered, ty.same_width_int());
    builder.convert(Bitcast, bits, ty)
}
