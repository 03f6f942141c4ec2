//! Typed bytecode: how it is made from Loom IR, checked, stored, and prepared for the two tiers.

#![forbid(unsafe_code)]

pub mod analysis;
pub mod bytecode;
pub mod lbc;
pub mod opt;
pub mod ownership;
pub mod prepare;
pub mod print;
pub mod verify;
