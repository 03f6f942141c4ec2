//! The table of diagnostic codes.

use std::fmt;

macro_rules! codes {
    ($(#[doc = $summary:literal] $variant:ident $text:literal;)*) => {
        /// The rule that a diagnostic is about.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Code { $(#[doc = $summary] $variant,)* }

        impl Code {
            /// Every code.
            pub const ALL: &[Code] = &[$(Self::$variant),*];

            /// The code as users see it, such as `TYPE/001`.
            pub const fn as_str(self) -> &'static str {
                match self { $(Self::$variant => $text,)* }
            }

            /// The code with this spelling, in either case.
            pub fn from_name(name: &str) -> Option<Self> {
                Self::ALL.iter().copied().find(|code| code.as_str().eq_ignore_ascii_case(name))
            }

            /// The rule in one sentence.
            pub const fn summary(self) -> &'static str {
                match self { $(Self::$variant => $summary.trim_ascii(),)* }
            }
        }
    };
}

codes! {
    /// The text does not follow the grammar.
    Syntax "PARSE/001";
    /// The file is not UTF-8 text with LF or CRLF line ends, or has a stray character.
    Encoding "PARSE/002";
    /// No op, type, flag or predicate has this name.
    UnknownName "PARSE/003";
    /// The input is past a limit of size or nesting.
    Limit "PARSE/004";
    /// The construct is part of Loom, but loomvm does not run it.
    Unsupported "PARSE/005";
    /// A symbol, alias or block label is used but not defined.
    Undefined "SYMBOL/001";
    /// A name is defined twice.
    Redefined "SYMBOL/002";
    /// A symbol names the wrong kind of thing, or a definition differs from its declaration.
    SymbolMismatch "SYMBOL/003";
    /// An op has the wrong number of operands, results or indexes.
    Count "STRUCTURE/001";
    /// An op stands where it is not allowed, or a block lacks its terminator.
    Placement "STRUCTURE/002";
    /// A key, alignment, modifier or other fixed part of an op is not valid.
    Attribute "STRUCTURE/003";
    /// A value is used where its definition has not certainly run.
    NotDominated "DOMINANCE/001";
    /// A literal does not fit its type.
    Literal "TYPE/002";
    /// A value's type differs from the one that its place requires.
    TypeMismatch "TYPE/001";
    /// An operand is of the wrong kind of type.
    OperandKind "TYPE/003";
    /// A result is of the wrong kind of type.
    ResultKind "TYPE/004";
    /// A type's namespace or name is empty or contains NUL.
    TypeName "TYPE/021";
    /// A call is marked stricter than its callee.
    CallPurity "STRUCTURE/034";
    /// A handle is used after some path has released, moved or consumed it.
    UseAfterEnd "DOMINANCE/002";
    /// An owner is used after some path has forwarded it to a block.
    UseAfterForward "DOMINANCE/012";
    /// An owner is never ended.
    Leak "DOMINANCE/014";
    /// The edges into a block disagree on which owners are unended.
    UnevenJoin "DOMINANCE/015";
    /// One owner fills two operands of a call or return.
    OwnerTwice "DOMINANCE/019";
    /// A pointer in bytecode is not covered, or does not end exactly once.
    PointerCleanup "DOMINANCE/020";
    /// A borrow takes a reference, because its owner may not outlast it.
    Protected "DOMINANCE/021";
    /// A `.lbc` file is damaged, of another format version, or does not verify.
    InvalidBytecode "BACKEND/001";
    /// No provider supplies an imported type or function as it is declared.
    ImportMismatch "BACKEND/002";
    /// A declaration that is called has neither an import nor a linked body.
    MissingDefinition "BACKEND/059";
    /// An expectation of a check does not hold, or one of its calls fails.
    CheckFailed "CHECK/001";
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}
