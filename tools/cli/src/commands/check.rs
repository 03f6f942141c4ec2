//! `loomvm check`

use crate::failure::{Failure, Outcome, for_each};
use crate::files;
use crate::load::load;
use crate::plugins::Plugins;
use crate::report::{Format, Policy, Reporter};
use loomvm::{ImportFault, Plugin, check_imports};
use loomvm_io::Io;
use loomvm_loom::ir::Definition;
use loomvm_loom::{Source, parse};
use loomvm_lowering::bytecode::Module;
use loomvm_lowering::link::LinkError;
use loomvm_spec::diagnostic::{Code, Diagnostic};
use std::collections::HashMap;
use std::path::{Path, PathBuf};

const IMPORT_HELP: &str = "`loomvm provider inspect PLUGIN` lists what a provider has";

#[derive(clap::Args)]
#[command(mut_arg("plugins", |arg| arg.help("Check imports against this plugin or folder of plugins, and those in LOOMVM_PROVIDER_PATH")))]
pub struct Check {
    /// .loom or .lbc files, and folders to search for .loom files
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// How diagnostics are written
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    policy: Policy,
    #[command(flatten)]
    plugins: Plugins,
}

impl Check {
    pub fn run(self) -> Outcome {
        // No native code is loaded unless it is asked for here.
        let plugins = self.plugins.are_named().then(|| self.plugins.open()).transpose()?;
        let mut reporter = Reporter::new(self.format, self.policy);
        let verdict = for_each(files::sources(&self.paths)?, |path| check(&path, plugins.as_deref(), &mut reporter));
        reporter.finish().and(verdict)
    }
}

fn check(path: &Path, plugins: Option<&[Plugin]>, reporter: &mut Reporter) -> Outcome {
    let (module, source) = load(path, reporter)?;
    plugins.map_or(Ok(()), |plugins| imports(path, &module, source.as_ref(), plugins, reporter))
}

/// Reports each import and type of `module` that neither `plugins` nor `io` supply as it is declared.
pub fn imports(
    path: &Path,
    module: &Module,
    source: Option<&Source>,
    plugins: &[Plugin],
    reporter: &mut Reporter,
) -> Outcome {
    let faults = check_imports(module, plugins, &[Io::new().into_provider()]);
    if faults.is_empty() {
        return Ok(());
    }
    if let Some(source) = source {
        return reporter.report(source, at_declarations(faults, module, source));
    }
    for ImportFault { import, message, .. } in faults {
        let location = import.map(|import| module.imports[import].location);
        let place = location.map(|location| (module.files[location.file].clone(), location.line, location.column));
        let (file, line, column) = place.unwrap_or_else(|| (path.display().to_string(), 1, 1));
        reporter
            .link_error(LinkError { code: Code::ImportMismatch, message, help: IMPORT_HELP, file, line, column }, &[]);
    }
    Err(Failure::Reported)
}

/// Bytecode does not say where a type was declared, so the source is read once more.
fn at_declarations(faults: Vec<ImportFault>, module: &Module, source: &Source) -> Vec<Diagnostic> {
    let (ir, _) = parse(source);
    let (mut types, mut symbols) = (HashMap::new(), HashMap::new());
    for item in ir.chosen_items() {
        symbols.insert(ir.name(item.symbol), item.span);
        if let Definition::Type(payload) = item.definition {
            types.entry(payload.as_u32()).or_insert(item.span);
        }
    }
    let diagnose = |ImportFault { import, ty, message }| {
        let of_import = import.and_then(|import| symbols.get(&*module.imports[import].symbol));
        let span = of_import.or_else(|| types.get(&ty?.as_u32()));
        Diagnostic::error(Code::ImportMismatch, span.copied().unwrap_or_default(), message).help(IMPORT_HELP)
    };
    faults.into_iter().map(diagnose).collect()
}
