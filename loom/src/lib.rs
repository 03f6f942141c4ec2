//! The Loom language: source text, structured IR, parser, verifier, printer and builder.

#![forbid(unsafe_code)]

mod builder;
mod format;
pub mod ir;
pub mod limits;
mod parse;
mod print;
mod render;
mod source;
mod verify;

pub use builder::FunctionBuilder;
pub use format::format;
pub use parse::parse;
pub use print::print;
pub use render::{render, render_unquoted};
pub use source::{Position, Source};
pub use verify::verify;
