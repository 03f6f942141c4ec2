//! Erlang's built-in functions, found by module, name and arity. `docs/builtins.md` lists them.

mod binaries;
mod format;
mod lists;
mod maps;
mod system;
mod table;
mod text;
mod tuples;
mod unicode;

use crate::{Heap, Outcome, Term};

pub use table::ALL;

/// The code of a built-in. Any may fail as [`Cause::Suspended`](crate::Cause::Suspended).
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub enum Function {
    Nullary(fn(&mut Heap) -> Outcome),
    Unary(fn(&mut Heap, Term) -> Outcome),
    Binary(fn(&mut Heap, Term, Term) -> Outcome),
    Ternary(fn(&mut Heap, Term, Term, Term) -> Outcome),
}

/// One row of the table.
#[derive(Clone, Copy)]
pub struct Builtin {
    /// The namespace of its import.
    pub module: &'static str,
    /// The name of its import.
    pub name: &'static str,
    /// Whether its outcome depends only on its arguments, and it has no other effect.
    pub is_pure: bool,
    /// Its code.
    pub function: Function,
}

impl Builtin {
    /// How many terms it takes. It gives one.
    pub const fn arity(&self) -> usize {
        match self.function {
            Function::Nullary(_) => 0,
            Function::Unary(_) => 1,
            Function::Binary(_) => 2,
            Function::Ternary(_) => 3,
        }
    }

    /// Calls it with the first [`arity`](Self::arity) of `args`.
    #[inline]
    pub fn call(&self, heap: &mut Heap, args: &[Term]) -> Outcome {
        match self.function {
            Function::Nullary(function) => function(heap),
            Function::Unary(function) => function(heap, args[0]),
            Function::Binary(function) => function(heap, args[0], args[1]),
            Function::Ternary(function) => function(heap, args[0], args[1], args[2]),
        }
    }
}

/// The built-in `module:name/arity`.
pub fn find(module: &str, name: &str, arity: usize) -> Option<&'static Builtin> {
    ALL.iter().find(|builtin| builtin.name == name && builtin.module == module && builtin.arity() == arity)
}
