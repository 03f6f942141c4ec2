//! The state of lowering one function, and the means to add to its body.

use super::outline::{Needs, Ways};
use super::{Tables, parts_of};
use crate::bytecode::{Body, Hints, Inst, Named, Provenance, Terminator, Values};
use cranelift_entity::{PrimaryMap, SecondaryMap};
use hashbrown::HashMap;
use loomvm_loom::ir::{self, Origin, Type};
use loomvm_spec::diagnostic::Span;
use loomvm_spec::ids::{Block, Loc, Value};
use loomvm_spec::{Op, Scalar, ScalarOp, Ty};

pub(super) struct Emitter<'t, 'a> {
    pub tables: &'t mut Tables<'a>,
    pub function: &'a ir::Function,
    /// The block of each of the function's own.
    pub blocks: SecondaryMap<ir::Block, Option<Block>>,
    pub needs: HashMap<ir::Block, Needs>,
    /// For each source value, the start and length of its parts in `parts`.
    ranges: Vec<(u32, u32)>,
    parts: Vec<Value>,

    // The rest is the current [`Draft`].
    pub body: Body,
    pub provenance: Provenance,
    pub ways: Option<Ways>,
    /// Where ops go.
    pub current: Block,
    /// The place of the op that is being lowered.
    pub loc: Loc,
    /// The blocks in the order in which they were filled, which is that of the text.
    order: Vec<Block>,
    constants: SecondaryMap<Value, Option<i64>>,
}

/// A body that is finished, or set aside while a guarded region of it is made into another.
pub(super) struct Draft {
    pub body: Body,
    pub provenance: Provenance,
    pub ways: Option<Ways>,
    pub constants: SecondaryMap<Value, Option<i64>>,
    position: (Block, Loc, Vec<Block>),
}

pub(super) fn body<'a>(tables: &mut Tables<'a>, function: &'a ir::Function) -> (Body, Provenance) {
    let mut emitter = Emitter {
        tables,
        function,
        body: Body::default(),
        provenance: Provenance { is_low: function.is_low, ..Provenance::default() },
        blocks: SecondaryMap::new(),
        needs: HashMap::new(),
        ways: None,
        current: Block::from_u32(0),
        loc: Loc::from_u32(0),
        order: Vec::new(),
        ranges: vec![(0, 0); function.value_count()],
        parts: Vec::with_capacity(function.value_count()),
        constants: SecondaryMap::new(),
    };
    emitter.locate(function.span, function.origin.as_ref());
    emitter.function_body();
    emitter.keep_reachable();
    (emitter.body, emitter.provenance)
}

impl<'a> Emitter<'_, 'a> {
    /// Starts an empty body, and gives the one before.
    pub fn begin_draft(&mut self, ways: Option<Ways>) -> Draft {
        let (body, provenance, constants) = Default::default();
        self.swap_draft(Draft { body, provenance, ways, constants, position: (self.current, self.loc, Vec::new()) })
    }

    /// Goes back to `outer`, and gives the body that is finished.
    pub fn end_draft(&mut self, outer: Draft) -> Draft {
        self.keep_reachable();
        self.swap_draft(outer)
    }

    fn swap_draft(&mut self, Draft { body, provenance, ways, constants, position }: Draft) -> Draft {
        use std::mem::replace;
        Draft {
            body: replace(&mut self.body, body),
            provenance: replace(&mut self.provenance, provenance),
            ways: replace(&mut self.ways, ways),
            constants: replace(&mut self.constants, constants),
            position: (
                replace(&mut self.current, position.0),
                replace(&mut self.loc, position.1),
                replace(&mut self.order, position.2),
            ),
        }
    }

    /// Gives what is emitted next a new place.
    pub fn locate(&mut self, span: Span, origin: Option<&'a Origin>) {
        self.provenance.spans.push(span);
        self.loc = self.body.locations.push(self.tables.location(span, origin));
    }

    pub fn ty(&self, value: ir::Value) -> Type {
        self.function.ty(value)
    }

    /// The body's type for a scalar, or for the lanes of a vector.
    pub fn lane(&self, value: ir::Value) -> Scalar {
        self.ty(value).lane().expect("the verifier has shown it to be a number").in_body()
    }

    pub fn parts(&self, value: ir::Value) -> &[Value] {
        let (start, length) = self.ranges[value.as_u32() as usize];
        &self.parts[start as usize..][..length as usize]
    }

    /// The only part of a value.
    pub fn get(&self, value: ir::Value) -> Value {
        self.parts(value)[0]
    }

    /// The parts of several values, in order.
    pub fn flatten(&self, values: &[ir::Value]) -> Values {
        values.iter().flat_map(|&value| self.parts(value)).copied().collect()
    }

    pub fn bind(&mut self, value: ir::Value, parts: &[Value]) {
        self.ranges[value.as_u32() as usize] = (self.parts.len() as u32, parts.len() as u32);
        self.parts.extend_from_slice(parts);
    }

    pub fn alias(&mut self, value: ir::Value, same_as: ir::Value) {
        self.ranges[value.as_u32() as usize] = self.ranges[same_as.as_u32() as usize];
    }

    /// New parts for each value of `list`, which the caller defines.
    pub fn fresh(&mut self, list: ir::ValueList) -> Values {
        let first = self.parts.len();
        for value in list.iter() {
            let (start, ty) = (self.parts.len(), self.ty(value));
            self.parts.extend(parts_of(ty).map(|ty| self.body.types.push(ty.in_body())));
            self.ranges[value.as_u32() as usize] = (start as u32, (self.parts.len() - start) as u32);
            if ty.payload().is_some() {
                let function = self.function;
                let named = Named {
                    name: function.spelling(value),
                    ty: self.tables.ir.spell(ty, function),
                    span: function.value_span(value),
                };
                self.provenance.handles.insert(self.parts[start], named);
            }
        }
        Values::from_slice(&self.parts[first..])
    }

    pub fn push(&mut self, op: Op, args: Values, results: Values, hints: Hints) {
        self.body.blocks[self.current].insts.push(Inst { op, args, results, loc: self.loc, hints });
    }

    /// Emits an op with no result.
    pub fn effect(&mut self, op: Op, args: &[Value]) {
        self.push(op, args.into(), Values::new(), Hints::empty());
    }

    /// Emits an op with one result.
    pub fn value(&mut self, op: Op, args: &[Value], ty: impl Into<Ty>) -> Value {
        let result = self.body.new_value(ty.into());
        self.push(op, args.into(), Values::from_slice(&[result]), Hints::empty());
        result
    }

    pub fn constant(&mut self, ty: Scalar, bits: u64) -> Value {
        let value = self.value(Op::Const(ty.canonical(bits)), &[], ty);
        self.constants[value] = Some(bits as i64);
        value
    }

    pub fn int(&mut self, value: i64) -> Value {
        self.constant(Scalar::I64, value as u64)
    }

    /// The bits of a value that [`constant`](Self::constant) made.
    pub fn known(&self, value: Value) -> Option<i64> {
        self.constants[value]
    }

    pub fn scalar_of(&self, value: Value) -> Scalar {
        self.body.types[value].scalar().expect("only numbers are computed on")
    }

    /// Emits a row other than a conversion.
    pub fn compute(&mut self, op: ScalarOp, args: &[Value]) -> Value {
        let result = op.form().result(self.scalar_of(args[0])).expect("a conversion names its result");
        self.value(Op::Scalar(op), args, result)
    }

    /// Converts `value` by `op`, unless it already is a `to`.
    pub fn convert(&mut self, op: ScalarOp, value: Value, to: Scalar) -> Value {
        if self.scalar_of(value) == to { value } else { self.value(Op::Scalar(op), &[value], to) }
    }

    /// Truncates an integer, or widens it by `extend`.
    pub fn resize(&mut self, extend: ScalarOp, value: Value, to: Scalar) -> Value {
        self.convert(if to.bits() < self.scalar_of(value).bits() { ScalarOp::Trunc } else { extend }, value, to)
    }

    /// A block that receives `params`.
    pub fn block(&mut self, params: ir::ValueList) -> Block {
        let block = self.body.new_block(self.loc);
        self.body.blocks[block].params = self.fresh(params);
        block
    }

    /// Emits into `block` from here on.
    pub fn enter(&mut self, block: Block) {
        self.current = block;
        self.order.push(block);
    }

    pub fn terminate(&mut self, terminator: Terminator) {
        self.body.blocks[self.current].terminator = terminator;
    }

    /// Drops the blocks that the entry does not reach, and numbers the others in the order of the text.
    fn keep_reachable(&mut self) {
        if self.body.blocks.len() == 1 {
            return;
        }
        let mut reached = SecondaryMap::<Block, bool>::with_capacity(self.body.blocks.len());
        let mut pending = vec![self.body.entry()];
        while let Some(block) = pending.pop() {
            if !std::mem::replace(&mut reached[block], true) {
                pending.extend(self.body.blocks[block].terminator.edges.iter().map(|edge| edge.target));
            }
        }
        self.order.retain(|&block| reached[block]);
        let mut renamed = SecondaryMap::with_default(self.body.entry());
        for (position, &block) in self.order.iter().enumerate() {
            renamed[block] = Block::from_u32(position as u32);
        }
        let mut old: PrimaryMap<Block, _> =
            std::mem::take(&mut self.body.blocks).into_iter().map(|(_, data)| Some(data)).collect();
        self.body.blocks = self.order.iter().filter_map(|&block| old[block].take()).collect();
        for edge in self.body.blocks.values_mut().flat_map(|block| &mut block.terminator.edges) {
            edge.target = renamed[edge.target];
        }
        let structured = self.provenance.structured.iter().filter(|&(&block, _)| reached[block]);
        self.provenance.structured = structured.map(|(&block, &loc)| (renamed[block], loc)).collect();
    }
}
