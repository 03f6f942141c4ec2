//! Erlang's arithmetic. Each op tries small integers inline.

mod integer;
mod limbs;
pub(crate) mod text;

pub use integer::Integer;
pub(crate) use integer::{MOST_LIMBS, as_small};
pub(crate) use limbs::Output;

use crate::{Heap, Outcome, Term};

impl Heap {
    /// An integer.
    #[inline]
    pub fn integer(&mut self, value: i64) -> Term {
        Term::small(value).unwrap_or_else(|| self.wide_integer(value < 0, value.unsigned_abs().into()))
    }

    /// A float if `value` is finite, else `badarith`.
    #[inline]
    pub fn float_result(&mut self, value: f64) -> Outcome {
        if value.is_finite() { Ok(self.float(value)) } else { Err(self.badarith()) }
    }
}

/// The value of a float, or of an integer that is not too large for one.
#[inline]
pub fn to_float(term: Term) -> Option<f64> {
    term.as_float().or_else(|| term.as_integer().map(Integer::to_f64).filter(|value| value.is_finite()))
}

#[inline]
fn on_floats(heap: &mut Heap, left: Term, right: Term, op: fn(f64, f64) -> f64) -> Outcome {
    heap.float_result(to_float(left).zip(to_float(right)).map_or(f64::NAN, |(left, right)| op(left, right)))
}

macro_rules! binary_ops {
    ($($(#[$doc:meta])* $name:ident: $small:expr, $big:expr $(, $float:expr)?;)*) => {$(
        $(#[$doc])*
        #[inline]
        pub fn $name(heap: &mut Heap, left: Term, right: Term) -> Outcome {
            #[inline(never)]
            fn slow(heap: &mut Heap, left: Term, right: Term) -> Outcome {
                $(if left.as_float().is_some() || right.as_float().is_some() {
                    return on_floats(heap, left, right, $float);
                })?
                let (Some(left), Some(right)) = (left.as_integer(), right.as_integer()) else { return Err(heap.badarith()) };
                let big: fn(&mut Heap, Integer<'_>, Integer<'_>) -> Outcome = $big;
                big(heap, left, right)
            }
            let small: fn(i64, i64) -> Option<i64> = $small;
            let quick = left.as_small().zip(right.as_small()).and_then(|(left, right)| Term::small(small(left, right)?));
            quick.map_or_else(|| slow(heap, left, right), Ok)
        }
    )*};
}

binary_ops! {
    /// `+`.
    add: |a, b| Some(a + b), integer::add, |a, b| a + b;
    /// `-`.
    sub: |a, b| Some(a - b), |heap, a, b| integer::add(heap, a, -b), |a, b| a - b;
    /// `*`.
    mul: i64::checked_mul, integer::mul, |a, b| a * b;
    /// `div`, which rounds toward zero.
    div: i64::checked_div, integer::div;
    /// `rem`, which has the sign of the dividend.
    rem: i64::checked_rem, integer::rem;
    /// `band`.
    band: |a, b| Some(a & b), |heap, a, b| integer::bitwise(heap, a, b, |a, b| a & b, |a, b| a & b);
    /// `bor`.
    bor: |a, b| Some(a | b), |heap, a, b| integer::bitwise(heap, a, b, |a, b| a | b, |a, b| a | b);
    /// `bxor`.
    bxor: |a, b| Some(a ^ b), |heap, a, b| integer::bitwise(heap, a, b, |a, b| a ^ b, |a, b| a ^ b);
    /// `bsl`. A negative count shifts right.
    bsl: shift_small, integer::shift;
    /// `bsr`. A negative count shifts left.
    bsr: |a, b| shift_small(a, -b), |heap, a, b| integer::shift(heap, a, -b);
}

#[inline]
fn shift_small(value: i64, left: i64) -> Option<i64> {
    if left <= 0 {
        Some(value >> (-left).min(63))
    } else {
        value.checked_mul(1 << Some(left).filter(|&left| left < 63)?)
    }
}

/// The argument of a function of `math`.
pub(crate) fn real(heap: &mut Heap, term: Term) -> Outcome<f64> {
    heap.require(crate::ops::is(loomvm_spec::term::Test::Number, term))?;
    to_float(term).ok_or_else(|| heap.badarith())
}

/// A function of `math`, applied to a number.
pub fn math(heap: &mut Heap, x: Term, function: fn(f64) -> f64) -> Outcome {
    real(heap, x).and_then(|x| heap.float_result(function(x)))
}

/// `/`.
#[inline]
pub fn fdiv(heap: &mut Heap, left: Term, right: Term) -> Outcome {
    on_floats(heap, left, right, |left, right| left / right)
}

/// Unary `-`.
pub fn neg(heap: &mut Heap, term: Term) -> Outcome {
    match term.as_float() {
        Some(value) => Ok(heap.float(-value)),
        None => sub(heap, Term::count(0), term),
    }
}

/// `bnot`.
pub fn bnot(heap: &mut Heap, term: Term) -> Outcome {
    let minus_one = heap.integer(-1);
    if term.as_float().is_some() { Err(heap.badarith()) } else { sub(heap, minus_one, term) }
}

pub(crate) fn abs(heap: &mut Heap, term: Term) -> Outcome {
    let is_negative = term.as_float().map(f64::is_sign_negative).or_else(|| Some(term.as_integer()?.is_negative()));
    if heap.need(is_negative)? { neg(heap, term) } else { Ok(term) }
}

/// The integer that `round` makes of a float, or an integer as it is.
#[inline]
pub(crate) fn rounded(heap: &mut Heap, term: Term, round: fn(f64) -> f64) -> Outcome {
    match term.as_float().map(round) {
        Some(value) if value.abs() < i64::MAX as f64 => Ok(heap.integer(value as i64)),
        Some(value) => heap.big_integer(&integer::of_whole_float(value)),
        None => heap.need(term.as_integer().map(|_| term)),
    }
}
