//! The computations of `scalar.*`, `vector.*` and `index.*`: the rows of [`ScalarOp`], and a few
//! that lowering expands into several of them.

use super::{Behavior, Class, Row, Slot};
use crate::ScalarOp;
use crate::scalar::{Domain, Form};

/// The types that an arithmetic op works on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Family {
    /// `scalar.*`: integers and floats.
    Scalar,
    /// `vector.*`: the same, lane by lane.
    Vector,
    /// `index.*`: `index`, and for some ops `offset`.
    Index,
}

impl Family {
    /// Every family.
    pub const ALL: [Family; 3] = [Self::Scalar, Self::Vector, Self::Index];

    /// What the names of its ops start with.
    pub const fn prefix(self) -> &'static str {
        match self {
            Self::Scalar => "scalar.",
            Self::Vector => "vector.",
            Self::Index => "index.",
        }
    }
}

const T: Slot = Slot::Spelled('T', Class::Lanes);
const U: Slot = Slot::Spelled('U', Class::Lanes);
/// In the vector family, as many `i1` lanes as `T` has.
const TRUTH: Slot = Slot::Is(Class::Lanes);

macro_rules! row {
    ($form:literal $operands:tt -> $results:tt) => {{
        static ROW: Row = Row::new($form, &$operands, &$results, Behavior::Pure);
        &ROW
    }};
}

macro_rules! compounds {
    ($(
        #[doc = $doc:literal]
        $variant:ident $name:literal $domain:ident $form:literal $operands:tt -> $results:tt;
    )*) => {
        /// A computation on numbers, as the source names it.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Arithmetic {
            /// One op of the bytecode.
            Plain(ScalarOp),
            $(#[doc = $doc] $variant,)*
        }

        impl Arithmetic {
            const COMPOUNDS: &[Arithmetic] = &[$(Self::$variant),*];

            pub(super) const fn scalar_name(self) -> &'static str {
                match self { Self::Plain(op) => op.name(), $(Self::$variant => $name,)* }
            }

            /// The types of its first operand.
            pub const fn domain(self) -> Domain {
                match self { Self::Plain(op) => op.domain(), $(Self::$variant => Domain::$domain,)* }
            }

            pub(super) const fn doc(self) -> &'static str {
                match self { Self::Plain(op) => op.doc(), $(Self::$variant => $doc.trim_ascii(),)* }
            }

            pub(super) fn row(self) -> &'static Row {
                match self { Self::Plain(op) => plain_row(op), $(Self::$variant => row!($form $operands -> $results),)* }
            }
        }
    };
}

compounds! {
    /// The signed quotient and remainder. Fails as `divsi` does.
    DivRemS "divremsi" Int "%a, %b : T" [T, T] -> [T, T];
    /// The unsigned quotient and remainder. Fails on a zero divisor.
    DivRemU "divremui" Int "%a, %b : T" [T, T] -> [T, T];
    /// The wrapped sum, and the unsigned carry as an `i1`.
    AddExtended "addui_extended" Int "%a, %b : T" [T, T] -> [T, TRUTH];
    /// The wrapped difference, and the unsigned borrow as an `i1`.
    SubExtended "subui_extended" Int "%a, %b : T" [T, T] -> [T, TRUTH];
    /// The bits that `{offset = N, width = N}` names, zero-extended. The field must fit `T` and `U`.
    ExtractU "bitfield.extractu" Int "%a DICT : T -> U" [T] -> [U];
    /// The bits that `{offset = N, width = N}` names, sign-extended. The field must fit `T` and `U`.
    ExtractS "bitfield.extracts" Int "%a DICT : T -> U" [T] -> [U];
    /// A magnitude in [0.5, 1) and an `i32` power of two. Zero, infinity and NaN give themselves and 0.
    Frexp "frexpf" Float "FLAGS %a : T, U" [T] -> [T, U];
    /// `a * logisticf(S * a)`, with `{scale = S}`.
    GeluLogistic "geluf" Float "MODE %a «DICT» : T" [T] -> [T];
}

fn plain_row(op: ScalarOp) -> &'static Row {
    match (op.form(), op.mode()) {
        (Form::Unary, None) => row!("FLAGS %a : T" [T] -> [T]),
        (Form::Unary, Some(_)) => row!("MODE %a «DICT» : T" [T] -> [T]),
        (Form::Binary, _) => row!("FLAGS %a, %b : T" [T, T] -> [T]),
        (Form::Ternary, None) => row!("FLAGS %a, %b, %c : T" [T, T, T] -> [T]),
        (Form::Ternary, Some(_)) => row!("MODE %a, %b, %c : T" [T, T, T] -> [T]),
        (Form::Test, _) => row!("FLAGS %a : T" [T] -> [TRUTH]),
        (Form::Compare, _) => row!("FLAGS PREDICATE, %a, %b : T" [T, T] -> [TRUTH]),
        (Form::Scale, _) => row!("FLAGS %a, %b : T, U" [T, U] -> [T]),
        (Form::Exponent | Form::Widen | Form::Narrow | Form::Cross | Form::Reinterpret, _) => {
            row!("FLAGS %a : T to U" [T] -> [U])
        }
    }
}

impl From<ScalarOp> for Arithmetic {
    fn from(op: ScalarOp) -> Self {
        Self::Plain(op)
    }
}

impl Arithmetic {
    pub(super) fn all() -> impl Iterator<Item = Self> {
        let has_own_name = |op: &&ScalarOp| op.name() != Self::Frexp.scalar_name();
        ScalarOp::ALL.iter().filter(has_own_name).map(|&op| Self::Plain(op)).chain(Self::COMPOUNDS.iter().copied())
    }

    /// The name after the family's prefix, if the family has the op.
    pub fn name(self, family: Family) -> Option<&'static str> {
        use ScalarOp::*;
        Some(match (family, self) {
            (_, Self::Plain(FrexpFractionF | FrexpExponentF)) => return None,
            (Family::Scalar | Family::Vector, _) => self.scalar_name(),
            (_, Self::Plain(Add)) => "add",
            (_, Self::Plain(Sub)) => "sub",
            (_, Self::Plain(Mul)) => "mul",
            (_, Self::Plain(MulAdd)) => "madd",
            (_, Self::Plain(MinS)) => "min",
            (_, Self::Plain(MaxS)) => "max",
            (_, Self::Plain(DivU)) => "div",
            (_, Self::Plain(RemU)) => "rem",
            (_, Self::DivRemU) => "divrem",
            (_, Self::Plain(op)) if op.form() == Form::Compare && op.domain() == Domain::Int => "cmp",
            (_, Self::Plain(op @ (And | Or | Xor | Shl | ShrS | ShrU | RotL | RotR | Clz | Ctz | Popcount))) => {
                op.name()
            }
            _ => return None,
        })
    }

    /// Whether its `index.*` form takes `offset` too.
    pub fn takes_offset(self) -> bool {
        matches!(self, Self::Plain(op) if matches!(op, ScalarOp::Add | ScalarOp::Sub) || op.form() == Form::Compare)
    }

    /// The flags that it may carry. All are promises, which change nothing.
    pub fn flags(self) -> &'static [&'static str] {
        use ScalarOp::*;
        const FLOAT: &[&str] =
            &["daz", "ftz", "reassoc", "nnan", "ninf", "nsz", "arcp", "contract", "afn", "fast", "preserve"];
        match self {
            Self::Plain(Add | Sub | Mul | MulAdd | Shl) => &["nsw", "nuw"],
            Self::Plain(ExtF | TruncFloat) => FLOAT,
            Self::Plain(SToF | UToF) => &FLOAT[2..],
            _ if self.domain() == Domain::Float => &FLOAT[2..],
            _ => &[],
        }
    }

    pub(super) const fn mode(self) -> Option<&'static str> {
        match self {
            Self::Plain(op) => op.mode(),
            Self::GeluLogistic => Some("logistic"),
            _ => None,
        }
    }
}
