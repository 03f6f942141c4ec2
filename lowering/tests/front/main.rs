//! The front end, from text or a builder to checked bytecode.

mod builder;
mod hostile;
mod linking;
mod random;
mod round_trip;
mod text;

use loomvm_loom::{Source, render};
use loomvm_lowering::bytecode::Module;
use loomvm_lowering::{compile, verify::verify};
use std::path::Path;

/// The verified bytecode of a program that must be accepted.
fn accept(name: &str, text: &str) -> Module {
    let source = Source::new(name, text);
    let compiled = compile(&source);
    let report = || compiled.diagnostics.iter().map(|error| render(error, &source, false)).collect::<String>();
    let module = compiled.module.clone().unwrap_or_else(|| panic!("{}", report()));
    verify(&module).unwrap_or_else(|error| panic!("{error}\n{text}"));
    module
}

/// `line:column CODE message` for each diagnostic.
fn diagnose(source: &Source) -> Vec<String> {
    let describe = |diagnostic: loomvm_spec::diagnostic::Diagnostic| {
        let position = source.position(diagnostic.primary.span.start);
        assert!(render(&diagnostic, source, false).contains(diagnostic.code.as_str()));
        format!("{}:{} {} {}", position.line, position.column, diagnostic.code, diagnostic.message)
    };
    compile(source).diagnostics.into_iter().map(describe).collect()
}

/// The text of every end-to-end case, in a fixed order.
fn cases() -> Vec<String> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/cases");
    let files = walkdir::WalkDir::new(root).sort_by_file_name().into_iter().map(|entry| entry.unwrap().into_path());
    files
        .filter(|path| path.extension().is_some_and(|extension| extension == "loom"))
        .map(|path| std::fs::read_to_string(path).unwrap())
        .collect()
}

fn on_small_stack(work: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(256 << 10).spawn(work).unwrap().join().unwrap();
}
