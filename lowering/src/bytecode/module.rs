//! What a `.lbc` file holds.

use super::{Hints, StoredBody};
use cranelift_entity::PrimaryMap;
use loomvm_spec::ids::{DataId, FileId, FuncId, GlobalId, ImportId, LiteralId, Location, RecordId, TypeId};
use loomvm_spec::{Signature, Ty};

/// A unit of typed bytecode.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Module {
    /// The names of the source files.
    pub files: PrimaryMap<FileId, String>,
    /// The payload types, each once.
    pub types: PrimaryMap<TypeId, QualifiedName>,
    /// The provider functions.
    pub imports: PrimaryMap<ImportId, Import>,
    /// The Loom functions, in file order.
    pub functions: PrimaryMap<FuncId, Function>,
    /// The read-only bytes.
    pub data: PrimaryMap<DataId, Data>,
    /// The globals, of which each process has its own.
    pub globals: PrimaryMap<GlobalId, Global>,
    /// The term literals, each in Erlang's external term format. A module that uses terms has at least one.
    pub literals: PrimaryMap<LiteralId, Vec<u8>>,
    /// The record declarations.
    pub records: PrimaryMap<RecordId, Record>,
    /// The imports that are declared `yields`, in order.
    pub yielding: Vec<ImportId>,
}

impl Module {
    /// Whether the import may be bound to a function that suspends its process.
    pub fn yields(&self, import: ImportId) -> bool {
        self.yielding.binary_search(&import).is_ok()
    }

    pub(crate) fn add_import(&mut self, import: Import, yields: bool) -> ImportId {
        let id = self.imports.push(import);
        self.yielding.extend(yields.then_some(id));
        id
    }

    /// Whether any of it may have to do with terms or exceptions. The verifier holds a module to this.
    #[inline]
    pub fn has_terms(&self) -> bool {
        !self.literals.is_empty()
    }

    /// Whether a signature or a global has the type `term`.
    pub(crate) fn names_terms(&self) -> bool {
        let signatures = self
            .functions
            .values()
            .map(|each| &each.signature)
            .chain(self.imports.values().map(|each| &each.signature));
        let mut types = signatures
            .flat_map(|each| each.params.iter().chain(&each.results))
            .chain(self.globals.values().map(|each| &each.ty));
        types.any(|&ty| ty == Ty::Term)
    }
}

/// A kind of record. Equal declarations are one kind, in any module.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Record {
    /// The symbol, without `@`.
    pub name: String,
    /// The names of its fields.
    pub fields: Vec<String>,
}

/// The identity of a provider's type or function.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct QualifiedName {
    /// The provider.
    pub namespace: String,
    /// The name within it.
    pub name: String,
}

/// A function that a provider supplies at link time.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Import {
    /// The local symbol, without `@`.
    pub symbol: String,
    /// What it binds to.
    pub target: QualifiedName,
    /// What the program expects.
    pub signature: Signature,
    /// Where it was declared.
    pub location: Location,
}

bitflags::bitflags! {
    /// How a function links, and when it runs by itself. The bits are those of `.lbc` files.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Linkage: u8 {
        /// Other modules may call it.
        const PUBLIC = 1;
        /// Any one of several definitions is kept.
        const LINK_ONCE = 2;
        /// It is kept when unused.
        const RETAIN = 4;
        /// It runs when a process is made.
        const INITIALIZER = 8;
        /// It runs when a process ends normally.
        const DEINITIALIZER = 16;
        /// It is the guarded part of its one caller, and stack traces show both as that.
        const REGION = 32;
        /// A tail call may leave it the only one to name a buffer, so it holds its buffer parameters.
        const TAKES_BUFFERS = 64;
    }
}

/// A function written in Loom.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Function {
    /// The symbol, without `@`. After linking, private functions may share one.
    pub symbol: String,
    /// The name by which the host calls it: its `export`, or its symbol if it is public.
    pub export: Option<String>,
    /// How it links.
    pub linkage: Linkage,
    /// What the source says about it.
    pub hints: Hints,
    /// What it takes and gives.
    pub signature: Signature,
    /// For a signature with views, vectors or layouts, which the bytecode flattens, a spelling of
    /// those types that is free of local names. Linking compares it. Otherwise empty.
    pub shapes: String,
    /// None for a declaration that linking must satisfy.
    pub body: Option<StoredBody>,
}

/// Read-only bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Data {
    /// The symbol of named data, without `@`.
    pub symbol: Option<String>,
    /// A power of two.
    pub align: u64,
    /// None for a declaration that linking must satisfy.
    pub bytes: Option<Vec<u8>>,
}

/// A variable of a process.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Global {
    /// The symbol, without `@`.
    pub symbol: String,
    /// A scalar, `buffer` or `term`.
    pub ty: Ty,
    /// A scalar's first value, in canonical form. A buffer starts as null, and a term as `undefined`.
    pub initial: u64,
}
