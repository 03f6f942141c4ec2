//! Dynamic values: how they lie in memory, the ops on them, and how their literals are written.

pub mod bits;
pub mod external;
mod kinds;
mod layout;
mod ops;
mod runtime;
pub mod syntax;

pub use kinds::Kinds;
pub use layout::*;
pub use ops::{ByteClass, Field, NO_DEADLINE, Segment, TIMED_OUT, TermOp, Test};
pub use runtime::Constants;
