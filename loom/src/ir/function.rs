//! Functions, their blocks and their ops.

use super::{Attr, Block, Data, Extent, Literal, Modifiers, Origin, Promise, SourceOp, Symbol, Type, Value};
use cranelift_entity::PrimaryMap;
use loomvm_spec::ScalarOp;
use loomvm_spec::diagnostic::Span;
use smallvec::SmallVec;

/// Values that were defined together, which have consecutive numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ValueList {
    first: u32,
    len: u32,
}

impl ValueList {
    /// How many there are.
    pub fn len(self) -> usize {
        self.len as usize
    }

    /// Whether there are none.
    pub fn is_empty(self) -> bool {
        self.len == 0
    }

    /// The value at `position`.
    ///
    /// # Panics
    /// If the list is shorter.
    pub fn at(self, position: usize) -> Value {
        assert!(position < self.len(), "no value at position {position} of a list of {}", self.len);
        Value::from_u32(self.first + position as u32)
    }

    /// Where `value` is in the list.
    pub fn position(self, value: Value) -> Option<usize> {
        value.as_u32().checked_sub(self.first).filter(|&position| position < self.len).map(|position| position as usize)
    }

    /// The list without its first `count` values.
    #[must_use]
    pub fn skip(self, count: usize) -> Self {
        let count = self.len.min(count as u32);
        Self { first: self.first + count, len: self.len - count }
    }

    /// The first `count` values.
    #[must_use]
    pub fn take(self, count: usize) -> Self {
        Self { first: self.first, len: self.len.min(count as u32) }
    }

    /// The values in order.
    pub fn iter(self) -> impl ExactSizeIterator<Item = Value> + Clone {
        (self.first..self.first + self.len).map(Value::from_u32)
    }
}

/// One op. Its row in the op table says what its parts are.
#[derive(Clone, Debug)]
pub struct Op {
    /// Which op it is.
    pub kind: SourceOp,
    /// The operands, in the order of the text.
    pub operands: SmallVec<[Value; 4]>,
    /// The values that it defines.
    pub results: ValueList,
    /// Everything else, in the order of the text.
    pub attrs: SmallVec<[Attr; 1]>,
    /// Its text, up to its first region.
    pub span: Span,
}

/// Defines an accessor for the first attribute of a variant.
macro_rules! accessors {
    ($($(#[$doc:meta])* $name:ident -> $ty:ty: $pattern:pat => $value:expr;)*) => {$(
        $(#[$doc])*
        pub fn $name(&self) -> $ty {
            self.attrs.iter().find_map(|attr| if let $pattern = attr { Some($value) } else { None }).unwrap_or_default()
        }
    )*};
}

impl Op {
    /// An op with no operands, results or attributes yet.
    pub fn new(kind: SourceOp) -> Self {
        Self {
            kind,
            operands: SmallVec::new(),
            results: ValueList::default(),
            attrs: SmallVec::new(),
            span: Span::default(),
        }
    }

    accessors! {
        /// Its literal.
        literal -> Option<Literal>: Attr::Literal(literal) => Some(*literal);
        /// Its word or string.
        text -> &str: Attr::Text(text) => &**text;
        /// Its mode and flags.
        flags -> &[String]: Attr::Flags(flags) => &**flags;
        /// Its bytes.
        bytes -> &[u8]: Attr::Bytes(bytes) => &**bytes;
        /// The entries of its dictionary.
        dict -> &[(String, Data)]: Attr::Dict(entries) => &**entries;
        /// Its keys or alignments.
        keys -> &[i64]: Attr::Keys(keys) => &**keys;
        /// Its promises.
        promises -> &[Promise]: Attr::Promises(promises) => &**promises;
        /// The modifiers of a call.
        modifiers -> Modifiers: Attr::Modifiers(modifiers) => *modifiers;
        /// Where it came from.
        origin -> Option<&Origin>: Attr::Origin(origin) => Some(&**origin);
        /// Its `[I]`, with none for each operand.
        index_list -> &[Option<i64>]: Attr::Indexes(indexes) => &**indexes;
    }

    /// The entries of its `[I]`. The op must have an operand for each that is not a literal.
    pub fn indexes(&self) -> impl ExactSizeIterator<Item = Extent> {
        let mut next = self.operands.len() - self.index_list().iter().filter(|index| index.is_none()).count();
        self.index_list().iter().map(move |index| {
            index.map(Extent::Fixed).unwrap_or_else(|| {
                next += 1;
                Extent::Dynamic(self.operands[next - 1])
            })
        })
    }

    /// The value of the clause `name(…)`.
    pub fn clause(&self, name: &str) -> Option<&Data> {
        self.attrs.iter().find_map(|attr| match attr {
            Attr::Clause(clause) if clause.0 == name => Some(&clause.1),
            _ => None,
        })
    }

    /// The value for `key` in its dictionary.
    pub fn entry(&self, key: &str) -> Option<&Data> {
        self.dict().iter().find(|entry| entry.0 == key).map(|entry| &entry.1)
    }

    /// The literals in the clause `name(…)`.
    pub fn literals(&self, name: &str) -> impl Iterator<Item = Literal> {
        self.clause(name).into_iter().flat_map(Data::literals)
    }

    /// The offset and width of a `bitfield` op.
    pub fn bit_field(&self) -> Option<(u32, u32)> {
        let small = |key| u8::try_from(self.entry(key)?.int()?).ok().map(u32::from);
        small("offset").zip(small("width"))
    }

    /// The comparison that `integer.compare.i32` names.
    pub fn low_predicate(&self) -> Option<ScalarOp> {
        ScalarOp::ALL.iter().copied().find(|op| op.name() == ScalarOp::Eq.name() && op.mode() == Some(self.text()))
    }

    /// The modes of `view.atomic.rmw`. All but the first two are the names of scalar ops.
    pub const ATOMIC_MODES: &[&str] = &[
        "xchgi", "xchgf", "addi", "addf", "subi", "andi", "ori", "xori", "minsi", "maxsi", "minui", "maxui",
        "minimumf", "maximumf", "minnumf", "maxnumf",
    ];

    /// The symbols that it names.
    pub fn symbols(&self) -> impl Iterator<Item = Symbol> {
        self.attrs.iter().filter_map(|attr| if let Attr::Symbol(symbol) = attr { Some(*symbol) } else { None })
    }

    /// The blocks that it may go to.
    pub fn successors(&self) -> impl Iterator<Item = Block> {
        self.attrs.iter().filter_map(|attr| if let Attr::Successor(block) = attr { Some(*block) } else { None })
    }

    /// Its regions.
    pub fn regions(&self) -> impl Iterator<Item = Block> {
        self.attrs.iter().filter_map(|attr| if let Attr::Region(block) = attr { Some(*block) } else { None })
    }
}

/// A block of a body, or a region.
#[derive(Clone, Debug, Default)]
pub struct BlockData {
    /// The label, without `^`. Empty for a region, and for an entry block that has none.
    pub label: Box<str>,
    /// The values that it receives.
    pub params: ValueList,
    /// Its ops. A region may lack a final `scf.yield` with no operands.
    pub ops: Vec<Op>,
    /// Its label, or the brace that opens it.
    pub span: Span,
}

#[derive(Clone, Debug)]
struct ValueData {
    ty: Type,
    /// Where the name ends in the pool; it starts where the name before it ends.
    name_end: u32,
    span: Span,
}

/// What a function-like symbol is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FunctionKind {
    /// `func.def`
    Definition,
    /// `func.decl`
    Declaration,
    /// `check.case`
    Case,
    /// `check.scenario`, with its number of configurations.
    Scenario(u64),
}

/// How far a function can be trusted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Health {
    /// No error has been found in it.
    Sound,
    /// It is complete, and has an error.
    Faulty,
    /// Part of its body could not be parsed.
    Incomplete,
}

/// A function, a declaration or a check.
#[derive(Clone, Debug)]
pub struct Function {
    /// Its name.
    pub symbol: Symbol,
    /// What it is.
    pub kind: FunctionKind,
    /// It is authored Low.
    pub is_low: bool,
    /// Its one-word modifiers.
    pub modifiers: Modifiers,
    /// The namespace and name of the provider function that a declaration binds to.
    pub import: Option<(String, String)>,
    /// The name in its `export(…)`.
    pub export: Option<String>,
    /// The parameters, which are also those of the entry block.
    pub params: ValueList,
    /// Stand-ins for the results, which result types may name.
    pub results: ValueList,
    /// Its `where` list.
    pub promises: Vec<Promise>,
    /// Every block and region.
    pub blocks: PrimaryMap<Block, BlockData>,
    /// The blocks of the body, in the order of the text. Empty for a declaration.
    pub body: Vec<Block>,
    /// Its text, up to its body.
    pub span: Span,
    /// The place in another source that it came from.
    pub origin: Option<Origin>,
    /// Whether errors have been found in it.
    pub health: Health,
    values: PrimaryMap<Value, ValueData>,
    names: String,
}

impl Function {
    /// A function with no parameters, results or blocks yet.
    pub fn new(symbol: Symbol, kind: FunctionKind) -> Self {
        Self {
            symbol,
            kind,
            is_low: false,
            modifiers: Modifiers::empty(),
            import: None,
            export: None,
            params: ValueList::default(),
            results: ValueList::default(),
            promises: Vec::new(),
            blocks: PrimaryMap::new(),
            body: Vec::new(),
            span: Span::default(),
            origin: None,
            health: Health::Sound,
            values: PrimaryMap::new(),
            names: String::new(),
        }
    }

    /// Whether it is a case or a scenario.
    pub fn is_check(&self) -> bool {
        matches!(self.kind, FunctionKind::Case | FunctionKind::Scenario(_))
    }

    /// An empty list, to which [`push_value`](Self::push_value) adds.
    pub fn new_list(&self) -> ValueList {
        ValueList { first: self.values.len() as u32, len: 0 }
    }

    /// Makes a value at the end of `list`. `name` has no `%`, and may be empty.
    ///
    /// # Panics
    /// If another value has been made since the last one of the list.
    pub fn push_value(&mut self, list: &mut ValueList, name: &str, ty: Type, span: Span) -> Value {
        assert_eq!((list.first + list.len) as usize, self.values.len(), "the values of a list are made together");
        list.len += 1;
        self.names.push_str(name);
        self.values.push(ValueData { ty, name_end: self.names.len() as u32, span })
    }

    /// The `catch` and the `after` of an `exc.try`. Only the first takes values.
    pub fn handlers(&self, op: &Op) -> [Option<Block>; 2] {
        [false, true]
            .map(|is_after| op.regions().skip(1).find(|&region| self.blocks[region].params.is_empty() == is_after))
    }

    /// The number of values.
    pub fn value_count(&self) -> usize {
        self.values.len()
    }

    /// Every value.
    pub fn values(&self) -> impl Iterator<Item = Value> + use<> {
        self.values.keys()
    }

    /// A value's type.
    pub fn ty(&self, value: Value) -> Type {
        self.values[value].ty
    }

    /// Changes a value's type.
    pub fn set_type(&mut self, value: Value, ty: Type) {
        self.values[value].ty = ty;
    }

    /// A value's name without the `%`; empty if it has none.
    pub fn name(&self, value: Value) -> &str {
        let start = value.as_u32().checked_sub(1).map_or(0, |before| self.values[Value::from_u32(before)].name_end);
        &self.names[start as usize..self.values[value].name_end as usize]
    }

    /// A value as messages name it, with the `%`.
    pub fn spelling(&self, value: Value) -> String {
        match self.values.get(value).map(|_| self.name(value)) {
            None | Some("") => value.to_string(),
            Some(name) => ["%", name].concat(),
        }
    }

    /// A value's name at its definition.
    pub fn value_span(&self, value: Value) -> Span {
        self.values[value].span
    }

    /// Every op, in no particular order.
    pub fn ops(&self) -> impl Iterator<Item = &Op> {
        self.blocks.values().flat_map(|block| &block.ops)
    }
}
