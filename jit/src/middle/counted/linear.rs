//! Values that change by the same amount in each trip of a loop.
//!
//! Everything is computed in 64 bits, from sign-extended operands. For a narrower value, only the low
//! bits of that result are right, so extending it is linear only if it [stays in range](Extension).

use hashbrown::HashMap;
use loomvm_lowering::bytecode::Inst;
use loomvm_lowering::opt::Defs;
use loomvm_lowering::opt::builder::Builder;
use loomvm_spec::ScalarOp::*;
use loomvm_spec::ids::Value;
use loomvm_spec::{Op, Scalar, Ty};
use smallvec::SmallVec;

/// Values from before the loop, each times a factor, in the order of the values.
pub type Terms = SmallVec<[(Value, i64); 2]>;

/// The most terms in a sum, and the most extensions in a value.
const MOST_PARTS: usize = 6;

/// Terms plus a constant.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Sum {
    pub terms: Terms,
    pub constant: i64,
}

impl Sum {
    pub fn constant(constant: i64) -> Self {
        Self { terms: Terms::new(), constant }
    }

    /// A value from before the loop.
    pub fn of(defs: &Defs, value: Value) -> Self {
        let (rest, constant) = defs.split_sum(value);
        defs.constant(value).map_or_else(|| Self { terms: [(rest, 1)].into_iter().collect(), constant }, Self::constant)
    }

    pub fn as_constant(&self) -> Option<i64> {
        self.terms.is_empty().then_some(self.constant)
    }

    /// `self + other * factor`
    pub fn plus(mut self, other: &Self, factor: i64) -> Self {
        for &(value, times) in &other.terms {
            let times = times.wrapping_mul(factor);
            match self.terms.binary_search_by_key(&value, |term| term.0) {
                Ok(position) => self.terms[position].1 = self.terms[position].1.wrapping_add(times),
                Err(position) => self.terms.insert(position, (value, times)),
            }
        }
        self.terms.retain(|term| term.1 != 0);
        Self { constant: self.constant.wrapping_add(other.constant.wrapping_mul(factor)), ..self }
    }

    pub fn times(&self, factor: i64) -> Self {
        Self::default().plus(self, factor)
    }

    pub fn emit(&self, builder: &mut Builder<'_>) -> Value {
        let mut total = None;
        for &(value, times) in &self.terms {
            let wide = builder.convert(ExtS, value, Scalar::I64);
            let term = builder.with(Mul, wide, times.wrapping_abs());
            total = Some(match total {
                Some(total) => builder.binary(if times < 0 { Sub } else { Add }, total, term),
                None if times < 0 => builder.value(Op::Scalar(Neg), &[term], Ty::I64),
                None => term,
            });
        }
        match total {
            Some(total) => builder.with(Add, total, self.constant),
            None => builder.constant(Scalar::I64, self.constant),
        }
    }

    fn product(&self, other: &Self, builder: &mut Builder<'_>) -> Self {
        match (self.as_constant(), other.as_constant()) {
            (Some(factor), _) => other.times(factor),
            (_, Some(factor)) => self.times(factor),
            _ => {
                let (a, b) = (self.emit(builder), other.emit(builder));
                Self { terms: [(builder.binary(Mul, a, b), 1)].into_iter().collect(), constant: 0 }
            }
        }
    }
}

/// `first + step * trip`
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Line {
    pub first: Sum,
    pub step: Sum,
}

impl Line {
    fn plus(&self, other: &Self, factor: i64) -> Self {
        Self { first: self.first.clone().plus(&other.first, factor), step: self.step.clone().plus(&other.step, factor) }
    }

    /// How far this is ahead of `other` in every trip.
    pub fn distance(&self, other: &Self) -> Option<i64> {
        (self.step == other.step && self.first.terms == other.first.terms)
            .then(|| self.first.constant.wrapping_sub(other.first.constant))
    }
}

/// The assumption that a line stays among the signed or unsigned 32-bit numbers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Extension {
    pub line: Line,
    pub is_signed: bool,
}

/// A value's line, and what it rests on.
#[derive(Clone, Debug, Default)]
pub struct Linear {
    pub line: Line,
    pub assumes: Vec<Extension>,
}

/// The linear values of one loop.
pub struct Lines<'a> {
    pub defs: &'a Defs,
    /// Every value that the loop defines.
    pub inside: HashMap<Value, Option<Linear>>,
}

impl Lines<'_> {
    pub fn is_invariant(&self, value: Value) -> bool {
        !self.inside.contains_key(&value)
    }

    /// The line of an `i32` or `i64`.
    pub fn get(&self, value: Value) -> Option<Linear> {
        let invariant =
            || Linear { line: Line { first: Sum::of(self.defs, value), step: Sum::default() }, assumes: Vec::new() };
        self.inside.get(&value).cloned().unwrap_or_else(|| Some(invariant()))
    }

    /// The line of an op's result. Products of invariants are written by `builder`.
    pub fn derive(&self, inst: &Inst, builder: &mut Builder<'_>) -> Option<Linear> {
        let Op::Scalar(op) = inst.op else { return None };
        if !inst.args.iter().chain(&inst.results).all(|&value| matches!(builder.body.types[value], Ty::I32 | Ty::I64)) {
            return None;
        }
        let Linear { line: a, mut assumes } = self.get(inst.args[0])?;
        let Linear { line: b, assumes: more } =
            inst.args.get(1).map_or(Some(Linear::default()), |&arg| self.get(arg))?;
        assumes.extend(more);
        let is_fixed = |line: &Line| line.step.as_constant() == Some(0);
        let line = match op {
            Add => a.plus(&b, 1),
            Sub => a.plus(&b, -1),
            Neg => b.plus(&a, -1),
            Shl => {
                Line::default().plus(&a, 1 << self.defs.constant(inst.args[1]).filter(|count| (0..32).contains(count))?)
            }
            Mul if is_fixed(&a) || is_fixed(&b) => {
                let (moving, factor) = if is_fixed(&b) { (a, b.first) } else { (b, a.first) };
                Line { first: moving.first.product(&factor, builder), step: moving.step.product(&factor, builder) }
            }
            Trunc => a,
            ExtS | ExtU => {
                assumes.push(Extension { line: a.clone(), is_signed: op == ExtS });
                a
            }
            _ => return None,
        };
        let parts = [line.first.terms.len(), line.step.terms.len(), assumes.len()];
        parts.iter().all(|&count| count <= MOST_PARTS).then_some(Linear { line, assumes })
    }
}
