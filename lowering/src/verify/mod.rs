//! Proves that a module from anywhere is safe to run. It refuses; it never repairs.
//!
//! The rules:
//!
//! - Every index names an entry of its table. Payload types are distinct and well named.
//! - No type, op or location is of a kind that exists only in memory.
//! - Every block is reachable, and none leads to the entry.
//! - Every value is defined once, and its definition dominates its uses.
//! - Every op, edge and return has the types that the op table, its target or its signature gives.
//! - Every literal is a term. A closure's function takes and gives only terms.
//! - Every handle ends exactly once on each path that returns, and is not used afterwards.
//! - The anchor of every unprotected pointer outlasts it, and returned pointers are protected.

mod handles;
mod ssa;
mod tables;
mod typing;

pub(crate) use tables::check as verify_tables;

use crate::analysis::Cfg;
use crate::bytecode::{Body, Function, Module};
use loomvm_spec::diagnostic::Code;
use loomvm_spec::ids::{FuncId, Loc};

/// The largest alignment of a buffer.
pub const MAX_ALIGN: u64 = 1 << 20;
/// The most values in one function, which keeps every frame offset within 32 bits.
pub const MAX_VALUES: usize = 1 << 24;

/// A broken rule.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}{place}: {cause}", code.map_or(String::new(), |code| format!("{code}: ")))]
pub struct VerifyError {
    /// The diagnostic code, for a rule that source can break too.
    pub code: Option<Code>,
    /// The function or table, with the source position if the module gives a valid one.
    pub place: String,
    /// What is wrong.
    pub cause: String,
}

/// A broken rule within one body.
struct Fault {
    code: Option<Code>,
    loc: Option<Loc>,
    cause: String,
}

impl Fault {
    fn at(loc: Loc, cause: impl Into<String>) -> Self {
        Self { code: None, loc: Some(loc), cause: cause.into() }
    }

    fn in_body(cause: impl Into<String>) -> Self {
        Self { code: None, loc: None, cause: cause.into() }
    }
}

/// Checks a module whose bodies are in placed form.
pub fn verify(module: &Module) -> Result<(), VerifyError> {
    verify_tables(module)?;
    let mut bodies = module.functions.iter().filter_map(|(id, function)| Some((id, function.body.as_ref()?)));
    bodies.try_for_each(|(id, body)| verify_function(module, id, body))
}

/// Checks the body of one function. What passes in a module also passes once that has more functions.
pub(crate) fn verify_function(module: &Module, id: FuncId, body: &Body) -> Result<(), VerifyError> {
    let function = &module.functions[id];
    verify_body(module, function, body).map_err(|fault| locate(module, function, body, fault))
}

fn verify_body(module: &Module, function: &Function, body: &Body) -> Result<(), Fault> {
    ssa::check_indexes(module, body)?;
    let cfg = Cfg::new(body);
    ssa::check_definitions(body, &cfg)?;
    typing::check(module, &function.signature, body)?;
    handles::check(body, &cfg)
}

fn locate(module: &Module, function: &Function, body: &Body, fault: Fault) -> VerifyError {
    let position = fault.loc.and_then(|loc| body.locations.get(loc)).and_then(|location| {
        Some(format!(" at {}:{}:{}", module.files.get(location.file)?, location.line, location.column))
    });
    let place = format!("@{}{}", function.symbol, position.unwrap_or_default());
    VerifyError { code: fault.code, place, cause: fault.cause }
}
