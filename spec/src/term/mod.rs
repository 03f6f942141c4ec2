//! Dynamic values: how they lie in memory, the ops on them, and how their literals are written.

pub mod bits;
pub mod external;
mod layout;
pub mod syntax;

pub use layout::*;
