//! The ops of the source language. A [`Row`] gives an op's name, text form, typing, effect and
//! description; the parser, the printer, the verifier and the reference pages read only this.

mod arithmetic;
mod form;
mod table;

pub use arithmetic::{Arithmetic, Family};
pub use form::{ClauseKind, Directive, Part, Piece};
pub use table::SourceOp;

use hashbrown::HashMap;
use std::sync::{LazyLock, OnceLock};

/// A set of source types.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)] // `describe` says what each is.
pub enum Class {
    Any,
    I1,
    I32,
    I64,
    Index,
    Offset,
    Position,
    Number,
    AnyScalar,
    Integer,
    Element,
    Vector,
    Lanes,
    Buffer,
    View,
    Storage,
    ViewPart,
    Layout,
    Handle,
    Owner,
    Tensor,
    Sample,
    Entropy,
    Term,
    Boxable,
    Count,
}

impl Class {
    /// The set in words, to follow "must be".
    pub const fn describe(self) -> &'static str {
        match self {
            Self::Any => "any type",
            Self::I1 => "`i1`",
            Self::I32 => "`i32`",
            Self::I64 => "`i64`",
            Self::Index => "`index`",
            Self::Offset => "`offset`",
            Self::Position => "`index` or `offset`",
            Self::Number => "an integer or a float",
            Self::AnyScalar => "an integer, a float, `index` or `offset`",
            Self::Integer => "an integer, `index` or `offset`",
            Self::Element => "a scalar other than `i1`",
            Self::Vector => "a vector",
            Self::Lanes => "a scalar or a vector",
            Self::Buffer => "`buffer`",
            Self::View => "a view",
            Self::Storage => "a buffer or a view",
            Self::ViewPart => "a view, a dimension or a layout",
            Self::Layout => "`encoding<layout>`",
            Self::Handle => "a `ref` or a `ptr`",
            Self::Owner => "a `ref`",
            Self::Tensor => "a tensor",
            Self::Sample => "a scalar, a buffer, a tensor or a view",
            Self::Entropy => "`check.entropy`",
            Self::Term => "`term`",
            Self::Boxable => "an integer, a float, `index`, `buffer` or a `ref`",
            Self::Count => "`index` or `term`",
        }
    }
}

/// The type of an operand or result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    /// A type of the class, which the text does not spell.
    Is(Class),
    /// The type that this letter of the form spells, which is of the class.
    Spelled(char, Class),
    /// Any number of further values of the class. Always last.
    Rest(Class),
}

impl Slot {
    /// The types that the slot admits.
    pub const fn class(self) -> Class {
        match self {
            Self::Is(class) | Self::Spelled(_, class) | Self::Rest(class) => class,
        }
    }

    /// The slot of the value at `position` of a list.
    pub fn at(slots: &[Slot], position: usize) -> Option<Slot> {
        slots.get(position).or(slots.last().filter(|last| matches!(last, Self::Rest(_)))).copied()
    }

    /// The fewest values that fill `slots`.
    pub fn required(slots: &[Slot]) -> usize {
        slots.len() - usize::from(matches!(slots.last(), Some(Self::Rest(_))))
    }
}

/// What a source op does besides giving results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Behavior {
    /// Nothing, though it may fail.
    Pure,
    /// Its results are its first operands.
    Identity,
    /// Reads a buffer or a global.
    Reads,
    /// Writes a buffer or a global, or may run a finalizer.
    Writes,
    /// Whatever its callee does.
    Calls,
    /// Whatever its regions do.
    Nests,
    /// Ends a block.
    Terminates,
    /// A step of a check, which is not VM code.
    Checks,
}

/// The description of an op.
#[derive(Debug)]
pub struct Row {
    /// The text after the name. See [`Part`].
    pub form: &'static str,
    /// The types of the operands, in the order of the text.
    pub operands: &'static [Slot],
    /// The types of the results.
    pub results: &'static [Slot],
    /// Its effect.
    pub behavior: Behavior,
    pieces: OnceLock<Vec<Piece>>,
}

impl Row {
    const fn new(form: &'static str, operands: &'static [Slot], results: &'static [Slot], behavior: Behavior) -> Self {
        Self { form, operands, results, behavior, pieces: OnceLock::new() }
    }

    /// The form, taken apart.
    pub fn pieces(&self) -> &[Piece] {
        self.pieces.get_or_init(|| form::pieces(self.form))
    }
}

impl SourceOp {
    /// Every op. Those that differ only in a predicate or mode share a name.
    pub fn all() -> impl Iterator<Item = Self> {
        let arithmetic = Family::ALL.into_iter().flat_map(|family| {
            Arithmetic::all().filter(move |op| op.name(family).is_some()).map(move |op| Self::Arithmetic(family, op))
        });
        arithmetic.chain(Self::LISTED.iter().copied())
    }

    /// The op that `name` means in an ordinary body, or in one of authored Low. Of ops that share the
    /// name it is the first; [`with_mode`](Self::with_mode) picks among them.
    pub fn from_name(name: &str, low: bool) -> Option<Self> {
        static ORDINARY: LazyLock<HashMap<String, SourceOp>> = LazyLock::new(|| {
            let mut names = HashMap::with_capacity(400);
            for op in SourceOp::all().filter(|op| !op.is_low()) {
                names.entry(op.name()).or_insert(op);
            }
            names
        });
        if !low {
            return ORDINARY.get(name).copied();
        }
        let bare = |name| str::strip_prefix(name, "low.").unwrap_or(name);
        let low_ops = Self::LISTED.iter().copied().skip_while(|op| !op.is_low());
        low_ops.into_iter().find(|op| bare(op.name_parts().1) == bare(name))
    }

    /// The name in source.
    pub fn name(self) -> String {
        let (prefix, name) = self.name_parts();
        [prefix, name].concat()
    }

    /// The predicate or mode that tells it from other ops of its name.
    pub fn mode(self) -> Option<&'static str> {
        match self {
            Self::Arithmetic(_, op) => op.mode(),
            _ => None,
        }
    }

    /// The op of the same name that has this predicate or mode.
    pub fn with_mode(self, mode: &str) -> Option<Self> {
        self.modes().find(|op| op.mode() == Some(mode))
    }

    /// The arithmetic ops of the same name, one for each predicate or mode.
    pub fn modes(self) -> impl Iterator<Item = Self> {
        let named = if let Self::Arithmetic(family, op) = self { Some((family, op.scalar_name())) } else { None };
        named.into_iter().flat_map(|(family, name)| {
            Arithmetic::all().filter(move |op| op.scalar_name() == name).map(move |op| Self::Arithmetic(family, op))
        })
    }
}
