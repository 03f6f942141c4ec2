//! The Loom language: source text, structured IR, parser, verifier, printer and builder.

#![forbid(unsafe_code)]

mod format;
pub mod ir;
pub mod limits;
mod parse;
mod render;
mod source;
mod verify;

pub use format::format;
pub use parse::parse;
pub use render::render;
pub use source::{Position, Source};
pub use verify::verify;
