//! Dense indexes into the tables of a module or of one function body.

/// Defines `u32` newtypes that index dense maps. The calling crate must depend on `cranelift-entity`.
#[macro_export]
macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident $prefix:literal;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(u32);
        cranelift_entity::entity_impl!($name, $prefix);
    )*};
}

ids! {
    /// A payload type of a module. Two ids never name the same namespace and name.
    TypeId "type";
    /// A Loom function of a module.
    FuncId "func";
    /// A provider function that a module imports.
    ImportId "import";
    /// Read-only bytes of a module.
    DataId "data";
    /// A global of a module.
    GlobalId "global";
    /// A term literal of a module.
    LiteralId "literal";
    /// A record declaration of a module.
    RecordId "record";
    /// A source file that a module's locations name.
    FileId "file";
    /// An SSA value of a body.
    Value "%";
    /// A block of a body.
    Block "^";
    /// A list of case keys of a body.
    Keys "keys";
    /// A source location of a body.
    Loc "loc";
}

/// Where an op came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    /// The source file.
    pub file: FileId,
    /// From one.
    pub line: u32,
    /// From one, in characters.
    pub column: u32,
    /// Set only in memory, on ops that were inlined.
    pub inlined: Option<Inlined>,
}

impl Location {
    /// In memory, the column of a tail call that has become an ordinary one. A stack trace leaves out its frame.
    pub const LEFT: u32 = u32::MAX;
}

/// The call that inlining replaced.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Inlined {
    /// The function that the op was written in.
    pub callee: FuncId,
    /// The location of the call, in the same table.
    pub call: Loc,
}
