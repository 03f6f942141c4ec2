//! From a path to verified bytecode.

use crate::failure::{Failure, Outcome};
use crate::files;
use crate::report::Reporter;
use loomvm_loom::Source;
use loomvm_lowering::bytecode::Module;
use loomvm_lowering::{Compiled, compile, lbc};
use std::path::Path;

/// Compiles a `.loom` file or reads a `.lbc` file, told apart by content, and reports its diagnostics.
/// Also gives the text of a `.loom` file.
pub fn load(path: &Path, reporter: &mut Reporter) -> Outcome<(Module, Option<Source>)> {
    let (name, bytes) = (path.to_string_lossy(), files::read(path)?);
    if lbc::is_lbc(&bytes) {
        return Ok((lbc::read(&bytes).map_err(|error| reporter.invalid_bytecode(&name, &error))?, None));
    }
    compile_source(path, bytes, reporter).map(|(module, source)| (module, Some(source)))
}

/// Compiles the content of a `.loom` file, and reports its diagnostics.
pub fn compile_source(path: &Path, bytes: Vec<u8>, reporter: &mut Reporter) -> Outcome<(Module, Source)> {
    let source = Source::from_bytes(path.to_string_lossy(), bytes);
    let Compiled { module, diagnostics } = compile(&source);
    reporter.report(&source, diagnostics)?;
    Ok((module.ok_or(Failure::Reported)?, source))
}
