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

            /// The rule in one sentence.
            pub const fn summary(self) -> &'static str {
                match self { $(Self::$variant => $summary.trim_ascii(),)* }
            }
        }
    };
}

codes! {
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
    /// A declaration that is called has neither an import nor a linked body.
    MissingDefinition "BACKEND/059";
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}
