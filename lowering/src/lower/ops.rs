//! Ops that stay within one block: which routine lowers each, and the simple ones.

use super::emitter::Emitter;
use super::{Target, hints};
use crate::bytecode::{Hints, Values};
use loomvm_loom::ir::{self, Extent, SourceOp, Type};
use loomvm_spec::ids::Value;
use loomvm_spec::source_op::Behavior;
use loomvm_spec::{Op, Scalar, ScalarOp, Trap};

impl<'a> Emitter<'_, 'a> {
    pub fn op(&mut self, op: &'a ir::Op) {
        use SourceOp::*;
        match op.kind.meaning() {
            Arithmetic(_, arithmetic) => self.arithmetic(op, arithmetic),
            Constant | IndexConstant | Poison | SplatInt | SplatFloat => {
                let (result, lane) = (op.results.at(0), self.lane(op.results.at(0)));
                let constant =
                    self.constant(lane, op.literal().and_then(|literal| literal.bits(lane).ok()).unwrap_or(0));
                self.bind(result, &Values::from_elem(constant, self.ty(result).lanes()));
            }
            Call => self.call(op),
            Select => self.select(op),
            Lookup => self.lookup(op),
            IndexScale => self.direct(op, Op::Scalar(ScalarOp::Mul)),
            LowAdd => self.direct(op, Op::Scalar(ScalarOp::Add)),
            LowCompare => self.direct(op, Op::Scalar(op.low_predicate().expect("the verifier has checked it"))),
            IndexCast => {
                let (from, to) = (op.operands[0], op.results.at(0));
                let is_signed = self.ty(to) == Type::INDEX && self.ty(from) != Type::I1;
                let cast =
                    self.resize(if is_signed { ScalarOp::ExtS } else { ScalarOp::ExtU }, self.get(from), self.lane(to));
                self.bind(to, &[cast]);
            }

            RefNull | BufferNull => self.direct(op, Op::Null),
            RefDuplicate => self.direct(op, Op::Copy),
            RefRelease => self.direct(op, Op::Release),
            RefBorrow => self.direct(op, Op::Borrow),
            LowMove => self.direct(op, Op::Move),
            RefIsNull | BufferIsNull => self.direct(op, Op::IsNull),
            RefEq => self.direct(op, Op::Same),
            GlobalLoad | GlobalStore => match self.target(op) {
                Target::Global(global) if op.kind == GlobalStore => self.direct(op, Op::GlobalStore(global)),
                Target::Global(global) => self.direct(op, Op::GlobalLoad(global)),
                Target::Data(data) => self.direct(op, Op::Data(data)),
                _ => unreachable!("the verifier has resolved the global"),
            },

            Alloca | AllocaInit | BufferConstant | BufferLength | LoadByte | StoreByte | BufferCopy | BufferFill
            | BufferCompare | BufferCompareAddress | BufferDistance | BufferPack | BufferFence => self.buffer_op(op),
            ViewLoad | VectorLoad | AtomicLoad => self.load(op),
            ViewStore | VectorStore => self.store(op),
            AtomicStore | AtomicRmw | AtomicReduce | AtomicCmpxchg => self.atomic(op),
            Subview => self.subview(op),
            LayoutStrided | LayoutDense => self.layout(op),
            ViewRefine | ViewBitcast => self.alias(op.results.at(0), op.operands[0]),
            BufferView | FromElements => self.bind(op.results.at(0), &self.flatten(&op.operands)),
            Splat => self.bind(
                op.results.at(0),
                &Values::from_elem(self.get(op.operands[0]), self.ty(op.results.at(0)).lanes()),
            ),
            VectorExtract => self.extract(op),
            VectorInsert => self.insert(op),
            Prefetch | ScheduleFence => {}
            kind if kind.row().behavior == Behavior::Identity => {
                op.results.iter().zip(&op.operands).for_each(|(result, &operand)| self.alias(result, operand));
            }
            kind => self.term_op(op).unwrap_or_else(|| unreachable!("`{}` is not an op of a block", kind.name())),
        }
    }

    /// Emits `to` with the op's own operands and results.
    pub fn direct(&mut self, op: &ir::Op, to: Op) {
        self.direct_with(op, to, Hints::empty());
    }

    fn direct_with(&mut self, op: &ir::Op, to: Op, hints: Hints) {
        let (args, results) = (self.flatten(&op.operands), self.fresh(op.results));
        self.push(to, args, results, hints);
    }

    pub fn target(&self, op: &ir::Op) -> Target {
        op.symbols().next().map(|symbol| self.tables.targets[symbol]).unwrap_or_default()
    }

    fn call(&mut self, op: &ir::Op) {
        let callee = op.symbols().find_map(|symbol| self.tables.ir.function(symbol));
        let declared = callee.map(|callee| hints(callee.modifiers) & Hints::REMOVABLE).unwrap_or_default();
        let to = match self.target(op) {
            Target::Function(function) => Op::Call(function),
            Target::Import(import) => Op::CallImport(import),
            _ => unreachable!("the verifier has resolved the callee"),
        };
        self.direct_with(op, to, hints(op.modifiers()) | declared);
    }

    fn select(&mut self, op: &ir::Op) {
        let condition = self.get(op.operands[0]);
        for (part, result) in self.fresh(op.results).into_iter().enumerate() {
            let args = [condition, self.parts(op.operands[1])[part], self.parts(op.operands[2])[part]];
            self.push(Op::Select, args[..].into(), [result][..].into(), Hints::empty());
        }
    }

    fn lookup(&mut self, op: &ir::Op) {
        let (key, rows) = (self.get(op.operands[0]), self.flatten(&op.operands[1..]));
        let (keys, results) = (self.body.keys.push(op.keys().into()), self.fresh(op.results));
        for (column, &result) in results.iter().enumerate() {
            let args = [key].into_iter().chain(rows.iter().copied().skip(column).step_by(results.len()));
            self.push(Op::Lookup(keys), args.collect(), [result][..].into(), Hints::empty());
        }
    }

    /// The op's one index: a lane if that is known, or else a value that has been checked to be one.
    fn lane_index(&mut self, op: &ir::Op, lanes: usize) -> Result<usize, Value> {
        let index = self.term(op.indexes().next().unwrap_or(Extent::Fixed(0)));
        if let Some(lane) = index.known().and_then(|lane| usize::try_from(lane).ok()).filter(|&lane| lane < lanes) {
            return Ok(lane);
        }
        let (index, count) = (self.materialize(index), self.int(lanes as i64));
        let inside = self.compute(ScalarOp::Ult, &[index, count]);
        self.effect(Op::Require(Trap::OutOfBounds), &[inside]);
        Err(index)
    }

    fn extract(&mut self, op: &ir::Op) {
        let lanes = self.flatten(&op.operands[..1]);
        let element = match self.lane_index(op, lanes.len()) {
            Ok(lane) => lanes[lane],
            Err(index) => {
                let keys = self.body.keys.push((0..lanes.len() as i64 - 1).collect());
                self.value(Op::Lookup(keys), &[&[index], &lanes[..]].concat(), self.scalar_of(lanes[0]))
            }
        };
        self.bind(op.results.at(0), &[element]);
    }

    fn insert(&mut self, op: &ir::Op) {
        let (element, mut lanes) = (self.get(op.operands[0]), self.flatten(&op.operands[1..2]));
        match self.lane_index(op, lanes.len()) {
            Ok(lane) => lanes[lane] = element,
            Err(index) => {
                for (position, lane) in lanes.iter_mut().enumerate() {
                    let position = self.constant(Scalar::I64, position as u64);
                    let chosen = self.compute(ScalarOp::Eq, &[index, position]);
                    *lane = self.value(Op::Select, &[chosen, element, *lane], self.scalar_of(element));
                }
            }
        }
        self.bind(op.results.at(0), &lanes);
    }
}
