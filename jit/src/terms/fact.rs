//! What is known about one term, or about the range of one integer.

use loomvm_spec::term::{self, Constants, Kind, Kinds, SMALL_MAX, SMALL_MIN, TermOp};

/// The least and the greatest of some integers. It is wide enough for the product of any two words.
pub type Range = (i128, i128);

pub const SMALLS: Range = (SMALL_MIN as i128, SMALL_MAX as i128);
pub const WORDS: Range = (i64::MIN as i128, i64::MAX as i128);
/// No term has more elements or bits.
pub const SIZES: Range = (0, 1 << 56);
const EMPTY: Range = (WORDS.1, WORDS.0);

pub fn is_within(inner: Range, outer: Range) -> bool {
    outer.0 <= inner.0 && inner.1 <= outer.1
}

pub fn intersection(a: Range, b: Range) -> Range {
    (a.0.max(b.0), a.1.min(b.1))
}

fn hull(a: Range, b: Range) -> Range {
    (a.0.min(b.0), a.1.max(b.1))
}

/// Each part speaks only of the case that the term is of its kind. No kind at all means that no value arrives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fact {
    pub kinds: Kinds,
    /// Its value as a small integer, or as an `i64`.
    pub range: Range,
    /// Its size as a tuple.
    pub size: Range,
    /// Its type as a record.
    pub record: Option<u64>,
}

impl Default for Fact {
    fn default() -> Self {
        Self::NEVER
    }
}

impl Fact {
    pub const NEVER: Self = Self { kinds: Kinds::empty(), range: EMPTY, size: EMPTY, record: None };
    pub const ANY: Self = Self::of(Kinds::all());

    pub const fn of(kinds: Kinds) -> Self {
        Self { kinds, range: SMALLS, size: SIZES, record: None }
    }

    /// An `i64`.
    pub fn word(range: Range) -> Self {
        Self { range: if is_within(range, WORDS) { range } else { WORDS }, ..Self::of(Kinds::SMALL) }
    }

    /// An integer term.
    pub fn integer(range: Range) -> Self {
        let kinds = if is_within(range, SMALLS) { Kinds::SMALL } else { Kinds::INTEGER };
        Self { range: intersection(range, SMALLS), ..Self::of(kinds) }
    }

    pub fn tuple(size: Range) -> Self {
        Self { size, ..Self::of(if size.0 > 0 { Kinds::BOXED_TUPLE } else { Kinds::TUPLE }) }
    }

    pub fn record(record_type: u64) -> Self {
        Self { record: Some(record_type), ..Self::of(Kinds::RECORD) }
    }

    /// A boxed term. `first` gives the word after its header, if that is known.
    pub fn boxed(header: u64, first: impl FnOnce() -> Option<u64>) -> Self {
        let count = term::word_count(header) as i128;
        match Kinds::of_header(header) {
            Kinds::BOXED_TUPLE => Self::tuple((count, count)),
            Kinds::RECORD => Self { record: first(), ..Self::of(Kinds::RECORD) },
            kinds => Self::of(kinds),
        }
    }

    pub fn constant(constants: &dyn Constants, word: u64) -> Self {
        match (constants.kind(word), term::small_value(word)) {
            (_, Some(value)) => Self::integer((value.into(), value.into())),
            (Kinds::BOXED_TUPLE | Kinds::RECORD, _) => {
                Self::boxed(constants.read(word, 0), || Some(constants.read(word, 1)))
            }
            (kinds, _) => Self::of(kinds),
        }
    }

    /// Whether it is surely of one of `kinds`.
    pub fn is(self, kinds: Kinds) -> bool {
        kinds.contains(self.kinds)
    }

    pub fn may_be(self, kinds: Kinds) -> bool {
        self.kinds.intersects(kinds)
    }

    /// Its header, if it is a tuple of a known size.
    pub fn tuple_header(self) -> Option<u64> {
        (self.kinds == Kinds::BOXED_TUPLE && self.size.0 == self.size.1)
            .then(|| term::header(Kind::Tuple, self.size.0 as usize))
    }

    /// What holds of a value that is either.
    pub fn or(self, other: Self) -> Self {
        let part = |kind: Kinds| match (self.may_be(kind), other.may_be(kind)) {
            (true, false) => (self, self),
            (false, true) => (other, other),
            _ => (self, other),
        };
        let (small, tuple, record) = (part(Kinds::SMALL), part(Kinds::BOXED_TUPLE), part(Kinds::RECORD));
        Self {
            kinds: self.kinds | other.kinds,
            range: hull(small.0.range, small.1.range),
            size: hull(tuple.0.size, tuple.1.size),
            record: record.0.record.filter(|_| record.0.record == record.1.record),
        }
    }

    /// The same, in a way that soon stops changing when it is repeated.
    pub fn widened(self, other: Self, limits: Range) -> Self {
        let mut joined = self.or(other);
        if self.may_be(Kinds::SMALL) && joined.range.0 < self.range.0 {
            joined.range.0 = if joined.range.0 >= 0 { 0 } else { limits.0 };
        }
        if self.may_be(Kinds::SMALL) && joined.range.1 > self.range.1 {
            // Masked values stay below a power of two, and one such step finds it.
            joined.range.1 = if joined.range.1 <= u32::MAX.into() { u32::MAX.into() } else { limits.1 };
        }
        joined
    }

    /// What holds of a value that is both.
    pub fn and(self, other: Self) -> Self {
        let (range, size) = (intersection(self.range, other.range), intersection(self.size, other.size));
        let mut kinds = self.kinds & other.kinds;
        kinds.set(Kinds::SMALL, kinds.contains(Kinds::SMALL) && range.0 <= range.1);
        kinds.set(Kinds::BOXED_TUPLE, kinds.contains(Kinds::BOXED_TUPLE) && size.0 <= size.1);
        Self { kinds, range, size, record: self.record.or(other.record) }
    }

    /// The result of an arithmetic op, if it gives one. A unary op has its operand twice.
    pub fn arithmetic(op: TermOp, a: Self, b: Self) -> Self {
        use TermOp::*;
        let takes = if matches!(op, Add | Sub | Mul | Neg | Fdiv | Sqrt) { Kinds::NUMBER } else { Kinds::INTEGER };
        let (a, b) = (a.and(Self::of(takes)), b.and(Self::of(takes)));
        if a.kinds.is_empty() || b.kinds.is_empty() {
            return Self::NEVER;
        }
        if matches!(op, Fdiv | Sqrt) || a.is(Kinds::FLOAT) || b.is(Kinds::FLOAT) {
            return Self::of(Kinds::FLOAT);
        }
        let range = |fact: Self| (!fact.may_be(Kinds::BIGNUM)).then_some(fact.range);
        let integer = integer_range(op, range(a), range(b)).map_or(Self::of(Kinds::INTEGER), Self::integer);
        Self { kinds: integer.kinds | (a.kinds | b.kinds) & Kinds::FLOAT, ..integer }
    }
}

/// The range of an op's result on integers. None stands for no bound, and any other range is within [`WORDS`].
pub fn integer_range(op: TermOp, a: Option<Range>, b: Option<Range>) -> Option<Range> {
    use TermOp::*;
    let natural = |range: Option<Range>| range.filter(|range| range.0 >= 0);
    let magnitude = |range: Range| range.1.abs().max(range.0.abs());
    let corners = |op: fn(i128, i128) -> i128, a: Range, b: Range| {
        let all = [op(a.0, b.0), op(a.0, b.1), op(a.1, b.0), op(a.1, b.1)];
        all.iter().min().copied().zip(all.iter().max().copied())
    };
    match op {
        Add => corners(|a, b| a + b, a?, b?),
        Sub => corners(|a, b| a - b, a?, b?),
        Mul => corners(|a, b| a * b, a?, b?),
        Neg => a.map(|a| (-a.1, -a.0)),
        Bnot => a.map(|a| (!a.1, !a.0)),
        Div if b.is_some_and(|b| b.0 > 0) => corners(|a, b| a / b, a?, b?),
        Div => a.map(|a| (-magnitude(a), magnitude(a))),
        Rem => {
            let most = [a.map(magnitude), b.map(|b| (magnitude(b) - 1).max(0))].into_iter().flatten().min()?;
            Some((if natural(a).is_some() { 0 } else { -most }, most))
        }
        Band if natural(a).or(natural(b)).is_some() => {
            Some((0, [natural(a), natural(b)].into_iter().flatten().map(|each| each.1).min()?))
        }
        Band | Bor | Bxor => {
            let both = hull(a?, b?);
            let ones = (both.1.max(!both.0) as u128 + 1).next_power_of_two() as i128 - 1;
            Some((if both.0 >= 0 { 0 } else { !ones }, ones))
        }
        Bsl => corners(|a, b| a << b, a?, natural(b).filter(|b| b.1 < 64)?),
        Bsr => corners(|a, b| a >> b.min(127), a?, natural(b)?),
        _ => None,
    }
}
