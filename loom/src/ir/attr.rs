//! The parts of an op that are not values.

use super::{Block, Extent, Symbol};
use loomvm_spec::Scalar;
use loomvm_spec::scalar::narrow;

/// A number as it was written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Literal {
    /// An integer.
    Int(i64),
    /// The bits of an `f64`.
    Float(u64),
    /// `true` or `false`.
    Bool(bool),
}

impl Literal {
    /// The canonical form of this literal as a `ty`, or why it is none.
    pub fn bits(self, ty: Scalar) -> Result<u64, String> {
        match (self, ty) {
            (Self::Bool(truth), Scalar::I1) => Ok(truth.into()),
            (Self::Int(value @ (0 | 1)), Scalar::I1) => Ok(value as u64),
            (_, Scalar::I1) => Err("an `i1` is `true`, `false`, `0` or `1`".into()),
            (Self::Float(bits), _) if ty.is_float() => Ok(narrow::from_f64(ty, f64::from_bits(bits))),
            (Self::Int(value), _) if ty.is_float() => Err(format!("write `{value}.0` for a float")),
            (Self::Int(..0), Scalar::Offset) => Err("an `offset` is never negative".into()),
            (Self::Int(value), _) if ty.signed(value as u64) == value => Ok(value as u64),
            (Self::Int(value), _) if ty.unsigned(value as u64) == value as u64 => {
                Err(format!("literals are signed: write `{}` for these bits", ty.signed(value as u64)))
            }
            (Self::Int(_), _) => Err(format!("the range is {} to {}", ty.min_signed(), !ty.min_signed())),
            _ => Err(format!("write {}", if ty.is_float() { "a float" } else { "an integer" })),
        }
    }

    /// The literal as checks read it for an element of type `ty`: there, an integer may stand for a float.
    #[must_use]
    pub fn for_element(self, ty: Scalar) -> Self {
        if ty.is_float() { self.to_f64().into() } else { self }
    }

    /// The nearest `f64`.
    pub fn to_f64(self) -> f64 {
        match self {
            Self::Int(value) => value as f64,
            Self::Float(bits) => f64::from_bits(bits),
            Self::Bool(truth) => u8::from(truth).into(),
        }
    }

    /// The integer that it is; a truth value is 0 or 1.
    pub fn to_i64(self) -> Option<i64> {
        match self {
            Self::Int(value) => Some(value),
            Self::Bool(truth) => Some(truth.into()),
            Self::Float(_) => None,
        }
    }
}

impl From<i64> for Literal {
    fn from(value: i64) -> Self {
        Self::Int(value)
    }
}

impl From<f64> for Literal {
    /// Every NaN is the positive quiet one, as in the text.
    fn from(value: f64) -> Self {
        Self::Float(if value.is_nan() { 0x7ff8 << 48 } else { value.to_bits() })
    }
}

impl From<bool> for Literal {
    fn from(truth: bool) -> Self {
        Self::Bool(truth)
    }
}

impl std::fmt::Display for Literal {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match *self {
            Self::Int(value) => write!(f, "{value}"),
            Self::Bool(truth) => write!(f, "{truth}"),
            Self::Float(_) if self.to_f64().is_nan() => f.write_str("nan"),
            Self::Float(_) => write!(f, "{:?}", self.to_f64()),
        }
    }
}

/// The entries of `{key = value, ...}`, with unique keys.
pub type Dict = Vec<(String, Data)>;

/// A constant in a dictionary or a clause.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Data {
    /// A number or a truth value.
    Literal(Literal),
    /// `"text"`
    String(String),
    /// A bare word.
    Word(String),
    /// `@symbol`, without the `@`. It need not be defined.
    Symbol(String),
    /// `bytes("…")` or `utf8("…")`
    Bytes(Vec<u8>),
    /// `[value, ...]`, or the two ends of a range.
    List(Vec<Data>),
    /// `{key = value, ...}`
    Dict(Dict),
    /// `#name<…>`, as it was written.
    Attribute(String),
}

impl Data {
    /// The literal that it is.
    pub fn literal(&self) -> Option<Literal> {
        if let Self::Literal(literal) = self { Some(*literal) } else { None }
    }

    /// The integer that it is.
    pub fn int(&self) -> Option<i64> {
        if let Self::Literal(Literal::Int(value)) = self { Some(*value) } else { None }
    }

    /// The word or string that it is.
    pub fn text(&self) -> Option<&str> {
        if let Self::Word(text) | Self::String(text) = self { Some(text) } else { None }
    }

    /// The literals of a list or a range; for a literal, itself.
    pub fn literals(&self) -> impl Iterator<Item = Literal> {
        let items = if let Self::List(items) = self { items } else { std::slice::from_ref(self) };
        items.iter().filter_map(Self::literal)
    }
}

/// A promise such as `range(%n, 0, 15)`, which loomvm neither checks nor uses.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Promise {
    /// The predicate.
    pub name: String,
    /// Its arguments.
    pub args: Vec<Extent>,
}

/// The place in another language's source that an op was made from: `loc("file":line:column)`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Origin {
    /// The file.
    pub file: String,
    /// From one.
    pub line: u32,
    /// From one.
    pub column: u32,
}

bitflags::bitflags! {
    /// The one-word modifiers of a function or a call, in the order in which they are written.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Modifiers: u16 {
        /// The host and other modules may call it.
        const PUBLIC = 1;
        /// Any one of equal definitions is kept.
        const LINKONCE = 1 << 1;
        /// It is kept when unused.
        const RETAIN = 1 << 2;
        /// Ignored.
        const HOST = 1 << 3;
        /// Ignored.
        const DEVICE = 1 << 4;
        /// It runs when a process is made.
        const INITIALIZER = 1 << 5;
        /// It runs when a process ends normally.
        const DEINITIALIZER = 1 << 6;
        /// It has no effects.
        const PURE = 1 << 7;
        /// It only reads.
        const READONLY = 1 << 8;
        /// It runs often.
        const HOT = 1 << 9;
        /// It runs seldom.
        const COLD = 1 << 10;
        /// Inline it.
        const INLINE = 1 << 11;
        /// Do not inline it.
        const NOINLINE = 1 << 12;
        /// The import may suspend its process.
        const YIELDS = 1 << 13;
    }
}

impl Modifiers {
    /// Those that a call may have.
    pub const OF_CALLS: Self = Self::from_bits_truncate(!(Self::PURE.bits() - 1) & !Self::YIELDS.bits());

    /// The modifier with this spelling.
    pub fn from_word(word: &str) -> Option<Self> {
        let mut all = Self::all().iter_names();
        all.find(|(name, _)| name.bytes().map(|byte| byte.to_ascii_lowercase()).eq(word.bytes())).map(|found| found.1)
    }

    /// Their spellings.
    pub fn words(self) -> impl Iterator<Item = String> {
        self.iter_names().map(|(name, _)| name.to_ascii_lowercase())
    }
}

/// A part of an op that is not an operand or a result. Which ones an op has, its form says.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Attr {
    /// `LITERAL`, or the count of a trial.
    Literal(Literal),
    /// `WORD` or `STRING`.
    Text(Box<str>),
    /// `<a, b|c>`: a mode, unless it is part of the op's kind, and then flags.
    Flags(Box<[String]>),
    /// `BYTES`
    Bytes(Box<[u8]>),
    /// `DICT`
    Dict(Box<[(String, Data)]>),
    /// `name(value)`
    Clause(Box<(&'static str, Data)>),
    /// `[I]`: a literal, or none where the next of the trailing operands stands.
    Indexes(Box<[Option<i64>]>),
    /// The keys of a switch or a lookup, or the alignments of `buffer.pack`.
    Keys(Box<[i64]>),
    /// `[PRED, ...]`
    Promises(Box<[Promise]>),
    /// The modifiers of a call.
    Modifiers(Modifiers),
    /// A callee or a global.
    Symbol(Symbol),
    /// A block that the op may go to. A default comes last.
    Successor(Block),
    /// A region. A default comes last.
    Region(Block),
    /// `loc(…)`
    Origin(Box<Origin>),
}
