//! The passes on terms that both tiers share. They need a linked program, whose
//! [`Constants`](loomvm_spec::term::Constants) they ask.

mod apply;
mod bind;
mod builtins;
mod fold;
mod replies;
mod shapes;
mod speculate;

pub(crate) use bind::bind;
pub(crate) use fold::{Folded, fold};
pub(crate) use replies::name_awaited;
pub(crate) use shapes::test_headers;
pub use speculate::speculate;

use crate::bytecode::{Body, Module};
use loomvm_spec::Ty;
use loomvm_spec::ids::FuncId;

/// Whether a body has any value of type `term`.
pub fn has_terms(body: &Body) -> bool {
    body.types.values().any(|&ty| ty == Ty::Term)
}

/// The call that an `apply` is, if it runs `function`: that takes the closure too, or only the arguments.
fn direct_arguments<'a, T>(module: &Module, function: FuncId, operands: &'a [T]) -> &'a [T] {
    &operands[..module.functions[function].signature.params.len()]
}
