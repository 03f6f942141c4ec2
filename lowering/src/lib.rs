//! Typed bytecode: how it is made from Loom IR, checked, stored, and prepared for the two tiers.

#![forbid(unsafe_code)]

pub mod analysis;
pub mod bytecode;
mod compile;
pub mod lbc;
pub mod link;
mod lower;
pub mod opt;
pub mod ownership;
pub mod prepare;
pub mod print;
pub mod terms;
pub mod verify;

pub use compile::{Compiled, compile, compile_ir};
pub use lower::parts_of;
