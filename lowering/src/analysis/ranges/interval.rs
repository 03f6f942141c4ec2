//! Sets of consecutive integers, and what ops make of them.

use loomvm_spec::Scalar;
use loomvm_spec::ScalarOp::{self, *};

/// Bounds on a value in canonical form, both included. It is empty in code that cannot run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interval {
    /// The least.
    pub low: i64,
    /// The greatest.
    pub high: i64,
}

impl Default for Interval {
    fn default() -> Self {
        Self::EMPTY
    }
}

impl Interval {
    /// No value.
    pub const EMPTY: Self = Self::new(i64::MAX, i64::MIN);
    /// Every value that is not negative.
    pub const NATURAL: Self = Self::new(0, i64::MAX);

    /// The values from `low` to `high`.
    pub const fn new(low: i64, high: i64) -> Self {
        Self { low, high }
    }

    /// Every value of an integer type.
    pub fn of(ty: Scalar) -> Self {
        if ty == Scalar::I1 { Self::new(0, 1) } else { Self::new(ty.min_signed(), !ty.min_signed()) }
    }

    /// Whether it has no value.
    pub fn is_empty(self) -> bool {
        self.low > self.high
    }

    /// Whether no value is negative.
    pub fn is_natural(self) -> bool {
        self.low >= 0
    }

    /// Whether `other` has all of its values.
    pub fn is_within(self, other: Self) -> bool {
        other.low <= self.low && self.high <= other.high
    }

    /// The least interval that holds both.
    pub fn union(self, other: Self) -> Self {
        Self::new(self.low.min(other.low), self.high.max(other.high))
    }

    /// The values of both.
    pub fn intersection(self, other: Self) -> Self {
        Some(Self::new(self.low.max(other.low), self.high.min(other.high)))
            .filter(|both| !both.is_empty())
            .unwrap_or_default()
    }

    /// The values of a function that has its extremes at the corners, if all fit `ty`.
    fn corners(self, other: Self, ty: Scalar, exact: impl Fn(i128, i128) -> i128) -> Option<Self> {
        let corners = [self.low, self.high].map(|a| [other.low, other.high].map(|b| exact(a.into(), b.into())));
        let (low, high) = (corners.as_flattened().iter().min()?, corners.as_flattened().iter().max()?);
        Some(Self::new((*low).try_into().ok()?, (*high).try_into().ok()?)).filter(|all| all.is_within(Self::of(ty)))
    }

    /// The results of a binary op on `ty`, which is not `i1`. None if it may wrap, or nothing is known.
    pub fn apply(self, op: ScalarOp, other: Self, ty: Scalar) -> Option<Self> {
        let is_count = other.is_within(Self::new(0, i64::from(ty.bits()) - 1));
        let are_natural = self.is_natural() && other.is_natural();
        match op {
            Add => self.corners(other, ty, |a, b| a + b),
            Sub => self.corners(other, ty, |a, b| a - b),
            Mul => self.corners(other, ty, |a, b| a * b),
            Shl if is_count => self.corners(other, ty, |a, b| a << b),
            ShrS | ShrU if is_count && (op == ShrS || self.is_natural()) => self.corners(other, ty, |a, b| a >> b),
            ShrU if is_count && other.low > 0 => Some(Self::new(0, (ty.unsigned(u64::MAX) >> other.low) as i64)),
            DivS | DivU if other.low > 0 && (op == DivS || self.is_natural()) => self.corners(other, ty, |a, b| a / b),
            RemS | RemU if other.is_natural() && other.high > 0 => {
                Some(Self::new(if op == RemU || self.is_natural() { 0 } else { 1 - other.high }, other.high - 1))
            }
            RemS if self.is_natural() => Some(Self::new(0, self.high)),
            MinS => self.corners(other, ty, i128::min),
            MaxS => self.corners(other, ty, i128::max),
            And | MinU => [self, other]
                .iter()
                .filter(|each| each.is_natural())
                .map(|each| Self::new(0, each.high))
                .reduce(Self::intersection),
            Or | Xor | MaxU if are_natural => {
                Some(Self::new(0, i64::MAX >> ((self.high | other.high).leading_zeros() - 1)))
            }
            _ => None,
        }
    }

    /// Those of these values for which the comparison with some value of `other` holds.
    pub fn given(self, op: ScalarOp, other: Self) -> Self {
        let are_natural = self.is_natural() && other.is_natural();
        self.intersection(match op {
            _ if self.is_empty() || other.is_empty() => Self::EMPTY,
            Eq => other,
            Ne if other.low == other.high && other.low == self.low => Self::new(self.low.saturating_add(1), i64::MAX),
            Ne if other.low == other.high && other.low == self.high => Self::new(i64::MIN, self.high.saturating_sub(1)),
            Slt => Self::new(i64::MIN, other.high.saturating_sub(1)),
            Sle => Self::new(i64::MIN, other.high),
            Sgt => Self::new(other.low.saturating_add(1), i64::MAX),
            Sge => Self::new(other.low, i64::MAX),
            Ult if other.is_natural() => Self::new(0, other.high - 1),
            Ule if other.is_natural() => Self::new(0, other.high),
            Ugt if are_natural => Self::new(other.low.saturating_add(1), i64::MAX),
            Uge if are_natural => Self::new(other.low, i64::MAX),
            _ => self,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_result_lies_in_the_interval_of_its_op() {
        let (mut rng, ty) = (fastrand::Rng::with_seed(5), Scalar::I8);
        for _ in 0..20_000 {
            let [(a, left), (b, right)] = [(); 2].map(|()| {
                let mut points = [(); 3].map(|()| i64::from(rng.i8(..)) >> rng.u8(..7));
                points.sort_unstable();
                (points[1], Interval::new(points[0], points[2]))
            });
            for &op in ScalarOp::ALL.iter().filter(|op| op.form().arity() == 2) {
                let eval = |to| op.accepts(ty, to).then(|| op.eval(ty, to, [a as u64, b as u64, 0]).ok()).flatten();
                if let Some((result, bounds)) = eval(ty).zip(left.apply(op, right, ty)) {
                    assert!(Interval::new(result as i64, result as i64).is_within(bounds), "{op:?} {left:?} {right:?}");
                }
                if eval(Scalar::I1) == Some(1) {
                    assert!(Interval::new(a, a).is_within(left.given(op, right)), "{op:?} {left:?} {right:?}");
                }
            }
        }
    }
}
