//! From a path to verified bytecode.

use crate::failure::{Failure, Outcome};
use crate::files;
use crate::report::Reporter;
use loomvm_loom::Source;
use loomvm_lowering::bytecode::Module;
use loomvm_lowering::{Compiled, compile, lbc};
use std::path::Path;

/// Compiles a `.loom` file or reads a `.lbc` file, told apart by content, and reports its diagnostics.
pub fn load(path: &Path, reporter: &mut Reporter) -> Outcome<Module> {
    let (name, bytes) = (path.to_string_lossy(), files::read(path)?);
    if lbc::is_lbc(&bytes) {
        return lbc::read(&bytes).map_err(|error| reporter.invalid_bytecode(&name, &error));
    }
    let source = Source::from_bytes(name, bytes);
    let Compiled { module, diagnostics } = compile(&source);
    reporter.report(&source, diagnostics)?;
    module.ok_or(Failure::Reported)
}
