//! Views: from indexes to a byte offset, and the accesses there.

use super::emitter::Emitter;
use crate::bytecode::{Hints, Values};
use loomvm_loom::ir::{self, Extent, Layout, Shape, SourceOp};
use loomvm_loom::limits::LAYOUT_RANK;
use loomvm_spec::ids::Value;
use loomvm_spec::{Op, Scalar, ScalarOp};
use smallvec::{SmallVec, smallvec};

/// An `i64` in an address. Constants are folded here, so that a simple access is a few ops.
#[derive(Clone, Copy)]
pub enum Term {
    Known(i64),
    Value(Value),
}

impl Term {
    pub fn known(self) -> Option<i64> {
        if let Self::Known(value) = self { Some(value) } else { None }
    }
}

type Strides = SmallVec<[Term; 4]>;

/// Where an access starts.
struct Address {
    buffer: Value,
    offset: Term,
    strides: Strides,
    element: Scalar,
}

impl<'a> Emitter<'_, 'a> {
    pub fn term(&self, extent: Extent) -> Term {
        match extent {
            Extent::Fixed(value) => Term::Known(value),
            Extent::Dynamic(value) => self.term_of(self.get(value)),
        }
    }

    fn term_of(&self, value: Value) -> Term {
        self.known(value).map_or(Term::Value(value), Term::Known)
    }

    pub fn materialize(&mut self, term: Term) -> Value {
        match term {
            Term::Known(value) => self.int(value),
            Term::Value(value) => value,
        }
    }

    pub fn add(&mut self, a: Term, b: Term) -> Term {
        self.combine(ScalarOp::Add, 0, i64::wrapping_add, a, b)
    }

    fn multiply(&mut self, a: Term, b: Term) -> Term {
        self.combine(ScalarOp::Mul, 1, i64::wrapping_mul, a, b)
    }

    fn combine(&mut self, op: ScalarOp, neutral: i64, fold: fn(i64, i64) -> i64, a: Term, b: Term) -> Term {
        match (a, b) {
            (Term::Known(a), Term::Known(b)) => Term::Known(fold(a, b)),
            (Term::Known(known), other) | (other, Term::Known(known)) if known == neutral => other,
            _ => {
                let args = [self.materialize(a), self.materialize(b)];
                Term::Value(self.compute(op, &args))
            }
        }
    }

    /// The stride of each dimension, in elements.
    fn strides(&mut self, shape: &Shape) -> Strides {
        let layout = match &shape.layout {
            Layout::Dense => return self.dense_strides(shape),
            Layout::Strided(strides) => return strides.iter().map(|&stride| Term::Known(stride)).collect(),
            Layout::Dynamic(layout) => self.flatten(&[*layout]),
        };
        let (is_dense, given) = (layout[0], &layout[1..=shape.dims.len()]);
        match self.known(is_dense) {
            Some(0) => given.iter().map(|&stride| self.term_of(stride)).collect(),
            Some(_) => self.dense_strides(shape),
            None => {
                let dense = self.dense_strides(shape);
                let choose = |(dense, &given)| {
                    let args = [is_dense, self.materialize(dense), given];
                    Term::Value(self.value(Op::Select, &args, Scalar::I64))
                };
                dense.into_iter().zip(given).map(choose).collect()
            }
        }
    }

    fn dense_strides(&mut self, shape: &Shape) -> Strides {
        let mut strides: Strides = smallvec![Term::Known(1); shape.dims.len()];
        for axis in (1..shape.dims.len()).rev() {
            strides[axis - 1] = self.multiply(strides[axis], self.term(shape.dims[axis]));
        }
        strides
    }

    /// The element of `view` at the op's indexes.
    fn address(&mut self, op: &ir::Op, view: ir::Value) -> Address {
        let shape = self.tables.ir.shape(self.ty(view).shape().expect("the verifier has shown it to be a view"));
        let (buffer, offset) = (self.get(view), self.term_of(self.parts(view)[1]));
        let mut address = Address { buffer, offset, strides: self.strides(shape), element: shape.element.in_body() };
        for (axis, index) in op.indexes().enumerate() {
            address.offset = self.advance(&address, axis, self.term(index));
        }
        address
    }

    /// The offset that lies `count` elements further along `axis`.
    fn advance(&mut self, address: &Address, axis: usize, count: Term) -> Term {
        if count.known() == Some(0) {
            return address.offset;
        }
        let step = self.multiply(address.strides[axis], Term::Known(address.element.bytes().into()));
        let distance = self.multiply(count, step);
        self.add(address.offset, distance)
    }

    /// The offsets of `lanes` elements along the last axis.
    fn lane_offsets(&mut self, address: &Address, lanes: usize) -> Values {
        let offset = |lane| {
            let offset = self.advance(address, address.strides.len().saturating_sub(1), Term::Known(lane));
            self.materialize(offset)
        };
        (0..lanes as i64).map(offset).collect()
    }

    pub fn load(&mut self, op: &ir::Op) {
        let (address, results) = (self.address(op, op.operands[0]), self.fresh(op.results));
        let load = if op.kind == SourceOp::AtomicLoad { Op::AtomicLoad } else { Op::Load };
        for (offset, result) in self.lane_offsets(&address, results.len()).into_iter().zip(results) {
            self.push(load, smallvec![address.buffer, offset], smallvec![result], access_hints(op));
        }
    }

    pub fn store(&mut self, op: &ir::Op) {
        let (address, lanes) = (self.address(op, op.operands[1]), self.flatten(&op.operands[..1]));
        let offsets = self.lane_offsets(&address, lanes.len());
        // A vector fails as a whole, so no lane is written until the later ones are known to be in bounds.
        for &offset in &offsets[1..] {
            self.value(Op::Load, &[address.buffer, offset], address.element);
        }
        for (offset, lane) in offsets.into_iter().zip(lanes) {
            self.push(Op::Store, smallvec![address.buffer, offset, lane], Values::new(), access_hints(op));
        }
    }

    pub fn atomic(&mut self, op: &ir::Op) {
        let (operands, atomic) = match op.kind {
            SourceOp::AtomicCmpxchg => (2, Op::AtomicCompareSwap),
            _ => {
                let update = ScalarOp::ALL.iter().find(|row| op.flags().first().is_some_and(|mode| row.name() == mode));
                (1, update.map_or(Op::AtomicSwap, |&row| Op::AtomicUpdate(row)))
            }
        };
        let address = self.address(op, op.operands[operands]);
        let mut args: Values = smallvec![address.buffer, self.materialize(address.offset)];
        args.extend(self.flatten(&op.operands[..operands]));
        let old = self.value(atomic, &args, address.element);
        op.results.iter().for_each(|result| self.bind(result, &[old]));
    }

    pub fn subview(&mut self, op: &ir::Op) {
        let address = self.address(op, op.operands[0]);
        let origin = self.materialize(address.offset);
        self.bind(op.results.at(0), &[address.buffer, origin]);
        op.results.skip(1).iter().for_each(|layout| self.bind_layout(layout, false, &address.strides));
    }

    pub fn layout(&mut self, op: &ir::Op) {
        let strides: Strides = op.indexes().map(|stride| self.term(stride)).collect();
        self.bind_layout(op.results.at(0), op.kind == SourceOp::LayoutDense, &strides);
    }

    fn bind_layout(&mut self, layout: ir::Value, is_dense: bool, strides: &[Term]) {
        let mut parts = vec![self.constant(Scalar::I1, is_dense.into())];
        parts.extend(strides.iter().map(|&stride| self.materialize(stride)));
        parts.resize(1 + LAYOUT_RANK, self.int(0));
        self.bind(layout, &parts);
    }
}

fn access_hints(op: &ir::Op) -> Hints {
    if op.flags().is_empty() { Hints::empty() } else { Hints::VOLATILE }
}
