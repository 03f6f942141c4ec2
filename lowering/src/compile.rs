//! From source to checked bytecode.

use crate::bytecode::Module;
use crate::{lower, ownership};
use hashbrown::{HashMap, HashSet};
use loomvm_loom::{Source, ir};
use loomvm_spec::diagnostic::Diagnostic;

/// What compiling one file gives.
#[derive(Debug)]
pub struct Compiled {
    /// The module in placed form, unless a diagnostic is an error.
    pub module: Option<Module>,
    /// Errors and remarks, in the order of the text.
    pub diagnostics: Vec<Diagnostic>,
}

/// Parses, verifies and lowers `source`, and checks its ownership. One run reports every faulty function.
pub fn compile(source: &Source) -> Compiled {
    let (mut module, diagnostics) = loomvm_loom::parse(source);
    compile_ir(&mut module, source, diagnostics)
}

/// The same for IR that was parsed from `source` with these `diagnostics`, or that a builder made. The spans
/// of built IR refer to `source` too, which may be the text of another language, or empty.
pub fn compile_ir(module: &mut ir::Module, source: &Source, mut diagnostics: Vec<Diagnostic>) -> Compiled {
    // An op with a wrong annotation is likely to fail verification for the same cause.
    let reported: HashSet<u32> = diagnostics.iter().map(|diagnostic| diagnostic.primary.span.start).collect();
    let verified = loomvm_loom::verify(module);
    diagnostics.extend(verified.into_iter().filter(|error| !reported.contains(&error.primary.span.start)));
    let lowered =
        lower::module(module, source, |body, provenance| diagnostics.extend(ownership::check(body, provenance)));
    let accepted = !diagnostics.iter().any(Diagnostic::is_error);
    // Remarks describe the code of an accepted program.
    diagnostics.retain(|diagnostic| accepted || diagnostic.is_error());
    diagnostics.sort_by_key(|diagnostic| diagnostic.primary.span.start);
    note_origins(module, &mut diagnostics);
    Compiled { module: accepted.then_some(lowered), diagnostics }
}

/// Adds to a diagnostic the `loc(…)` of its op or function.
fn note_origins(module: &ir::Module, diagnostics: &mut [Diagnostic]) {
    if diagnostics.is_empty() {
        return;
    }
    let mut origins = HashMap::new();
    for function in module.items().iter().filter_map(ir::Item::function) {
        let places = function.ops().map(|op| (op.span, op.origin())).chain([(function.span, function.origin.as_ref())]);
        // Built IR may have no spans, and then they tell no ops apart.
        origins
            .extend(places.filter(|(span, _)| span.end > 0).filter_map(|(span, origin)| Some((span.start, origin?))));
    }
    for diagnostic in diagnostics {
        if let Some(ir::Origin { file, line, column }) = origins.get(&diagnostic.primary.span.start) {
            diagnostic.message += &format!(" (generated from {file}:{line}:{column})");
        }
    }
}
