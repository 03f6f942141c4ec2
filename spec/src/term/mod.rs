//! Dynamic values: how they lie in memory, the ops on them, and how their literals are written.

mod layout;

pub use layout::*;
