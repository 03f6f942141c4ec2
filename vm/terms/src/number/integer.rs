//! Integers of any size. What is more than one short pass goes to `dashu`.

use super::limbs;
use crate::{Heap, Outcome, Term};
use dashu_int::{IBig, Sign, UBig};
use loomvm_spec::term::Kind;
use loomvm_spec::term::external::MOST_INTEGER_BITS;
use std::cmp::Ordering;

pub(crate) const MOST_LIMBS: usize = MOST_INTEGER_BITS / 64;
/// A product whose shorter factor has more words is the library's.
const SCHOOLBOOK_LIMBS: usize = 6;

/// A small integer or a bignum, as a sign and a magnitude.
#[derive(Clone, Copy)]
pub struct Integer<'a> {
    is_negative: bool,
    /// The magnitude of a small integer.
    small: u64,
    /// That of a bignum, else empty.
    big: &'a [u64],
}

impl From<i64> for Integer<'_> {
    #[inline]
    fn from(value: i64) -> Self {
        Self { is_negative: value < 0, small: value.unsigned_abs(), big: &[] }
    }
}

impl std::ops::Neg for Integer<'_> {
    type Output = Self;

    #[inline]
    fn neg(self) -> Self {
        Self { is_negative: !self.is_negative && !self.limbs().is_empty(), ..self }
    }
}

impl<'a> Integer<'a> {
    #[inline]
    pub(crate) fn new(is_negative: bool, big: &'a [u64]) -> Self {
        Self { is_negative, small: 0, big }
    }

    /// Whether it is below zero.
    #[inline]
    pub fn is_negative(self) -> bool {
        self.is_negative
    }

    /// The magnitude: the least significant word first, and the last not zero.
    #[inline]
    pub fn limbs(&self) -> &[u64] {
        if self.small == 0 { self.big } else { std::slice::from_ref(&self.small) }
    }

    /// The magnitude, if it fits.
    #[inline]
    pub fn magnitude(self) -> Option<u128> {
        (self.big.len() <= 2).then(|| self.limbs().iter().rfold(0, |value, &word| value << 64 | u128::from(word)))
    }

    /// Its value, if that fits.
    #[inline]
    pub fn to_i128(self) -> Option<i128> {
        let magnitude = self.magnitude()?;
        if self.is_negative { 0i128.checked_sub_unsigned(magnitude) } else { magnitude.try_into().ok() }
    }

    /// As Erlang converts it, which rounds after each word. It may be infinite.
    #[inline]
    pub fn to_f64(self) -> f64 {
        let magnitude = self.limbs().iter().rfold(0.0, |value, &word| value * (u64::MAX as f64) + word as f64);
        if self.is_negative { -magnitude } else { magnitude }
    }

    pub(crate) fn to_big(self) -> IBig {
        IBig::from_parts(Sign::from(self.is_negative), UBig::from_words(self.limbs()))
    }

    pub(crate) fn compare(self, other: Self) -> Ordering {
        let magnitudes = compare_magnitudes(self.limbs(), other.limbs());
        other.is_negative.cmp(&self.is_negative).then(if self.is_negative { magnitudes.reverse() } else { magnitudes })
    }

    /// Compares exactly with a finite float.
    pub(crate) fn compare_with_float(self, float: f64) -> Ordering {
        const EXACT: u64 = 1 << f64::MANTISSA_DIGITS;
        if self.big.is_empty() && self.small <= EXACT || float.abs() < EXACT as f64 {
            return self.to_f64().partial_cmp(&float).unwrap_or(Ordering::Equal);
        }
        let whole = of_whole_float(float);
        let (sign, words) = whole.as_sign_words();
        Integer::compare(self, Integer::new(sign.into(), words))
    }
}

/// The value of a float of at least 2^52.
pub(super) fn of_whole_float(value: f64) -> IBig {
    let (mantissa, exponent) = (value.to_bits() & ((1 << 52) - 1) | 1 << 52, (value.to_bits() >> 52) as usize & 0x7ff);
    IBig::from_parts(Sign::from(value < 0.0), UBig::from(mantissa) << (exponent - 1075))
}

#[inline]
pub(crate) fn as_small(is_negative: bool, magnitude: &[u64]) -> Option<Term> {
    match *magnitude {
        [] => Some(Term::count(0)),
        [word] => i64::try_from(word).ok().and_then(|value| Term::small(if is_negative { -value } else { value })),
        _ => None,
    }
}

#[inline]
fn compare_magnitudes(left: &[u64], right: &[u64]) -> Ordering {
    left.len().cmp(&right.len()).then_with(|| left.iter().rev().cmp(right.iter().rev()))
}

impl Heap {
    /// The integer of this sign and magnitude.
    #[inline]
    pub fn wide_integer(&mut self, is_negative: bool, magnitude: u128) -> Term {
        let kind = if is_negative { Kind::NegativeBignum } else { Kind::PositiveBignum };
        match (magnitude as u64, (magnitude >> 64) as u64) {
            (low, 0) => as_small(is_negative, &[low]).unwrap_or_else(|| self.boxed_words(kind, [low])),
            (low, high) => self.boxed_words(kind, [low, high]),
        }
    }

    /// The integer of this sign and magnitude, the least significant word first.
    pub fn integer_of_words(&mut self, is_negative: bool, words: &[u64]) -> Outcome {
        self.build_integer(is_negative, words.len(), |out| out.extend(words.iter().copied()))
    }

    pub(crate) fn big_integer(&mut self, value: &IBig) -> Outcome {
        let (sign, words) = value.as_sign_words();
        self.integer_of_words(sign.into(), words)
    }

    /// Pays for a product or quotient of operands with so many words.
    fn charge_product(&mut self, left: usize, right: usize) {
        self.charge(left.max(right) * left.min(right).min(256));
    }
}

#[inline]
pub(super) fn add(heap: &mut Heap, left: Integer<'_>, right: Integer<'_>) -> Outcome {
    let (large, small) =
        if compare_magnitudes(left.limbs(), right.limbs()).is_lt() { (right, left) } else { (left, right) };
    let pass = if left.is_negative == right.is_negative { limbs::add } else { limbs::sub };
    heap.build_integer(large.is_negative, large.limbs().len() + 1, |out| pass(out, large.limbs(), small.limbs()))
}

#[inline]
pub(super) fn mul(heap: &mut Heap, left: Integer<'_>, right: Integer<'_>) -> Outcome {
    let (is_negative, a, b) = (left.is_negative != right.is_negative, left.limbs(), right.limbs());
    let (long, short) = if a.len() < b.len() { (b, a) } else { (a, b) };
    match (long, short) {
        (&[a], &[b]) => Ok(heap.wide_integer(is_negative, u128::from(a) * u128::from(b))),
        _ if short.len() <= SCHOOLBOOK_LIMBS => {
            heap.build_integer(is_negative, a.len() + b.len(), |out| limbs::mul(out, long, short))
        }
        _ if a.len() + b.len() - 1 > MOST_LIMBS => Err(heap.system_limit()),
        _ => {
            heap.charge_product(a.len(), b.len());
            let product =
                if std::ptr::eq(a, b) { UBig::from_words(a).sqr() } else { UBig::from_words(a) * UBig::from_words(b) };
            heap.integer_of_words(is_negative, product.as_words())
        }
    }
}

pub(super) fn div(heap: &mut Heap, left: Integer<'_>, right: Integer<'_>) -> Outcome {
    let (is_negative, dividend) = (left.is_negative != right.is_negative, left.limbs());
    match *right.limbs() {
        [] => Err(heap.badarith()),
        [divisor] => heap.build_integer(is_negative, dividend.len(), |out| limbs::div(out, dividend, divisor)),
        _ => {
            heap.charge_product(dividend.len(), right.big.len());
            heap.big_integer(&(left.to_big() / right.to_big()))
        }
    }
}

pub(super) fn rem(heap: &mut Heap, left: Integer<'_>, right: Integer<'_>) -> Outcome {
    heap.charge_product(left.big.len(), right.limbs().len());
    match *right.limbs() {
        [] => Err(heap.badarith()),
        [divisor] => Ok(heap.wide_integer(left.is_negative, limbs::divide(left.limbs(), divisor, |_, _| {}).into())),
        _ => heap.big_integer(&(left.to_big() % right.to_big())),
    }
}

#[inline]
pub(super) fn bitwise(
    heap: &mut Heap,
    left: Integer<'_>,
    right: Integer<'_>,
    on_words: fn(u64, u64) -> u64,
    on_signed: fn(IBig, IBig) -> IBig,
) -> Outcome {
    if left.is_negative || right.is_negative {
        return heap.big_integer(&on_signed(left.to_big(), right.to_big()));
    }
    let (a, b) = (left.limbs(), right.limbs());
    let length = if on_words(1, 0) == 0 { a.len().min(b.len()) } else { a.len().max(b.len()) };
    let word = |index| on_words(a.get(index).copied().unwrap_or(0), b.get(index).copied().unwrap_or(0));
    heap.build_integer(false, length, |out| out.extend((0..length).map(word)))
}

pub(super) fn shift(heap: &mut Heap, value: Integer<'_>, left: Integer<'_>) -> Outcome {
    let words = value.limbs();
    let count = left.magnitude().unwrap_or(u128::MAX).min(MOST_INTEGER_BITS as u128 + 1) as usize;
    if words.is_empty() {
        Ok(Term::count(0))
    } else if !left.is_negative && count > MOST_INTEGER_BITS {
        Err(heap.system_limit())
    } else if !left.is_negative {
        heap.build_integer(value.is_negative, words.len() + count / 64 + 1, |out| limbs::shift_left(out, words, count))
    } else if value.is_negative {
        heap.big_integer(&(value.to_big() >> count))
    } else {
        let kept = words.get(count / 64..).unwrap_or_default();
        heap.build_integer(false, kept.len(), |out| limbs::shift_right(out, kept, count as u32 % 64))
    }
}
