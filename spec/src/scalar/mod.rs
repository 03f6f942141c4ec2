//! Computations on numbers. Each is one row of [`ScalarOp`], with the function that defines it for
//! the constant folder, the interpreter and whatever the JIT does not emit inline.

mod float;
mod int;
pub mod narrow;
mod table;

pub use table::{ScalarOp, rows};

use crate::{Scalar, Trap};

/// The operand and result types of a row, in terms of its first operand's type `T`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// `(T) -> T`
    Unary,
    /// `(T, T) -> T`
    Binary,
    /// `(T, T, T) -> T`
    Ternary,
    /// `(T) -> i1`
    Test,
    /// `(T, T) -> i1`
    Compare,
    /// `(T, i32) -> T`
    Scale,
    /// `(T) -> i32`
    Exponent,
    /// To a strictly wider type of the same domain.
    Widen,
    /// To a strictly narrower type of the same domain.
    Narrow,
    /// From an integer to a float, or back.
    Cross,
    /// To any type of the same width.
    Reinterpret,
}

impl Form {
    /// The number of operands.
    pub const fn arity(self) -> usize {
        match self {
            Self::Ternary => 3,
            Self::Binary | Self::Compare | Self::Scale => 2,
            _ => 1,
        }
    }

    /// The type of the operand at `position` when the first has type `first`.
    pub const fn operand(self, position: usize, first: Scalar) -> Scalar {
        if matches!(self, Self::Scale) && position == 1 { Scalar::I32 } else { first }
    }

    /// The result type, unless this is a conversion, which names its own.
    pub const fn result(self, first: Scalar) -> Option<Scalar> {
        match self {
            Self::Unary | Self::Binary | Self::Ternary | Self::Scale => Some(first),
            Self::Test | Self::Compare => Some(Scalar::I1),
            Self::Exponent => Some(Scalar::I32),
            Self::Widen | Self::Narrow | Self::Cross | Self::Reinterpret => None,
        }
    }
}

/// The types that a row's first operand may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Domain {
    /// Integers of every width.
    Int,
    /// Floats of every width.
    Float,
    /// Both.
    Bits,
}

/// A row of the table as a type, so that generic code can be specialized to it.
pub trait Row {
    /// The row as a value.
    const OP: ScalarOp;

    /// See [`ScalarOp::eval`].
    fn eval(from: Scalar, to: Scalar, operands: [u64; 3]) -> Result<u64, Trap>;
}

/// The other op of the pair that `$op` is in.
macro_rules! partner {
    ($op:expr, $($a:ident $b:ident),*) => {
        match $op {
            $(ScalarOp::$a => Some(ScalarOp::$b), ScalarOp::$b => Some(ScalarOp::$a),)*
            _ => None,
        }
    };
}

impl ScalarOp {
    /// Whether the op exists with a first operand of type `from` and a result of type `to`.
    #[inline]
    pub fn accepts(self, from: Scalar, to: Scalar) -> bool {
        let in_domain = match self.domain() {
            Domain::Int => from.is_int(),
            Domain::Float => from.is_float(),
            Domain::Bits => true,
        };
        let same_domain = from.is_int() == to.is_int();
        let result_fits = match self.form() {
            Form::Widen => same_domain && to.bits() > from.bits(),
            Form::Narrow => same_domain && to.bits() < from.bits(),
            Form::Cross => !same_domain,
            Form::Reinterpret => to.bits() == from.bits(),
            form => form.result(from) == Some(to),
        };
        in_domain && result_fits && from == from.in_body() && to == to.in_body()
    }

    /// Whether the first two operands may change places.
    #[inline]
    pub fn is_commutative(self) -> bool {
        use ScalarOp::*;
        matches!(self, Add | Mul | And | Or | Xor | MinS | MaxS | MinU | MaxU | AddF | MulF)
            || self.swapped() == Some(self)
    }

    /// The op that gives the same result with its two operands exchanged.
    #[inline]
    pub fn exchanged(self) -> Option<Self> {
        self.swapped().or(self.is_commutative().then_some(self))
    }

    /// For a comparison, the one that gives the same answer with its operands exchanged.
    #[inline]
    pub fn swapped(self) -> Option<Self> {
        let partner = partner!(self, Slt Sgt, Sle Sge, Ult Ugt, Ule Uge, OltF OgtF, OleF OgeF, UltF UgtF, UleF UgeF);
        (self.form() == Form::Compare).then_some(partner.unwrap_or(self))
    }

    /// For a comparison, the one that gives the opposite answer.
    #[inline]
    pub fn negated(self) -> Option<Self> {
        partner!(self, Eq Ne, Slt Sge, Sle Sgt, Ult Uge, Ule Ugt,
            OeqF UneF, OneF UeqF, OltF UgeF, OleF UgtF, OgtF UleF, OgeF UltF, OrdF UnoF)
    }
}
