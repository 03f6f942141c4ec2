//! Scalars, tensors and views, all as elements in row-major order.

use super::world::World;
use loomvm_loom::ir::{Layout, Type, Value};
use loomvm_spec::Scalar;
use std::ops::Range;

const TOO_LARGE: &str = "the shape is too large";
const MOST_ELEMENTS: i64 = 1 << 30;

/// A type with its dimensions and strides known. A scalar has none.
pub struct Grid {
    pub element: Scalar,
    pub dims: Vec<i64>,
    /// In bytes.
    strides: Vec<i64>,
    pub count: usize,
}

impl Grid {
    /// The indexes of the element at this position.
    pub fn indexes(&self, position: usize) -> Vec<i64> {
        let mut indexes: Vec<_> = self.reversed_indexes(position).collect();
        indexes.reverse();
        indexes
    }

    fn reversed_indexes(&self, position: usize) -> impl Iterator<Item = i64> {
        self.dims.iter().rev().scan(position as i64, |rest, &dim| Some(std::mem::replace(rest, *rest / dim) % dim))
    }

    /// The distance of an element from the origin, in bytes.
    pub fn offset(&self, position: usize) -> i64 {
        self.reversed_indexes(position).zip(self.strides.iter().rev()).map(|(index, stride)| index * stride).sum()
    }

    /// The bytes that the elements lie in, counted from the origin. [`offset`](Self::offset) cannot
    /// overflow if this succeeds.
    pub fn span(&self) -> Result<Span, String> {
        let mut span = 0..if self.count == 0 { 0 } else { self.element.bytes().into() };
        for (dim, &stride) in self.dims.iter().zip(&self.strides).filter(|_| self.count > 0) {
            let end = if stride < 0 { &mut span.start } else { &mut span.end };
            *end = (dim - 1).checked_mul(stride).and_then(|reach| reach.checked_add(*end)).ok_or(TOO_LARGE)?;
        }
        Ok(Span(span))
    }
}

/// Bytes around an origin.
pub struct Span(pub Range<i64>);

impl Span {
    pub fn len(&self) -> usize {
        self.0.end.abs_diff(self.0.start) as usize
    }
}

impl World<'_> {
    pub fn grid(&self, value: Value) -> Result<Grid, String> {
        let ty = self.check.ty(value);
        let Some(shape) = ty.shape().map(|shape| self.module.shape(shape)) else {
            return Ok(Grid {
                element: ty.scalar().unwrap_or(Scalar::I8),
                dims: Vec::new(),
                strides: Vec::new(),
                count: 1,
            });
        };
        let dims: Vec<i64> = shape.dims.iter().map(|&dim| self.extent(dim)).collect();
        if dims.iter().any(|&dim| dim < 0) {
            return Err(format!("the shape {dims:?} has a negative dimension"));
        }
        let product = |dims: &[i64]| dims.iter().try_fold(1i64, |product, &dim| product.checked_mul(dim));
        let stride = |axis: usize| {
            let elements = match &shape.layout {
                Layout::Strided(strides) => strides[axis],
                Layout::Dynamic(layout) if self.bits(*layout, 0) == 0 => self.bits(*layout, 1 + axis) as i64,
                _ => product(&dims[axis + 1..])?,
            };
            elements.checked_mul(shape.element.bytes().into())
        };
        let strides = (0..dims.len()).map(stride).collect::<Option<_>>().ok_or(TOO_LARGE)?;
        let count = product(&dims).filter(|&count| count <= MOST_ELEMENTS).ok_or(TOO_LARGE)? as usize;
        Ok(Grid { element: shape.element, dims, strides, count })
    }

    /// The bits of each element of a value.
    pub fn elements<'w>(&'w self, value: Value, grid: &'w Grid) -> Result<impl Iterator<Item = u64> + 'w, String> {
        let is_scalar = matches!(self.check.ty(value), Type::Scalar(_));
        let bytes = &self.memory[self.range(value).unwrap_or_default()];
        let (origin, Span(span)) = (self.bits(value, 1) as i64, grid.span()?);
        let inside =
            |distance: i64| origin.checked_add(distance).is_some_and(|at| (0..=bytes.len() as i64).contains(&at));
        if !is_scalar && grid.count > 0 && !(inside(span.start) && inside(span.end)) {
            return Err(format!("`{}` has elements outside its buffer", self.check.spelling(value)));
        }
        Ok((0..grid.count).map(move |position| {
            if is_scalar {
                return self.bits(value, 0);
            }
            let (mut word, size) = ([0; 8], grid.element.bytes() as usize);
            word[..size].copy_from_slice(&bytes[(origin + grid.offset(position)) as usize..][..size]);
            grid.element.canonical(u64::from_le_bytes(word))
        }))
    }
}

/// A number as `loomvm run` prints it.
pub fn spell(ty: Scalar, bits: u64) -> String {
    loomvm::Value::from_bits(ty, bits).to_string()
}
