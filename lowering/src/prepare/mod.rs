//! The last steps between optimized bytecode and a tier's code, which both tiers share.

mod buffers;
mod loop_entry;

pub use buffers::count_buffers;
pub use loop_entry::{LoopEntry, loop_entry};
