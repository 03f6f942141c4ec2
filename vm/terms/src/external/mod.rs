//! Terms to and from the external format.

mod decode;
mod encode;

pub use decode::{binary_to_term, decode_literal};
pub use encode::term_to_binary;
