//! `loomvm run`

use super::check;
use crate::failure::{Failure, Outcome};
use crate::plugins::Plugins;
use crate::report::Reporter;
use crate::{arguments, files, flame, insight, load};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use loomvm::{Engine, ErrorKind, Limits, Module, Process, Program, Settings, Tier, Value};
use loomvm_io::Io;
use loomvm_loom::Source;
use loomvm_lowering::lbc;
use loomvm_lowering::link::missing_definitions;
use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

#[derive(clap::Args)]
pub struct Run {
    /// A .loom or .lbc file
    file: PathBuf,
    /// One for each parameter of the entry. Put `--` before one that looks like a flag
    #[arg(value_name = "ARG")]
    args: Vec<OsString>,
    /// The public function to call
    #[arg(long, value_name = "NAME", default_value = "main")]
    entry: String,
    /// `auto` interprets and compiles what is hot; the others use one tier alone
    #[arg(long, default_value = "auto", value_parser = tier_parser())]
    tier: Tier,
    #[command(flatten)]
    plugins: Plugins,
    /// Fail after this long
    #[arg(long, value_name = "SECONDS", value_parser = arguments::seconds)]
    timeout: Option<Duration>,
    /// Fail after this many reductions: calls and trips of loops
    #[arg(long, value_name = "N")]
    fuel: Option<u64>,
    /// Limit stacks, terms and buffers together, such as 256M
    #[arg(long, value_name = "SIZE", value_parser = arguments::size)]
    max_memory: Option<usize>,
    /// Limit the stack [default: 1G]
    #[arg(long, value_name = "SIZE", value_parser = arguments::size)]
    max_stack: Option<usize>,
    /// Limit the atoms that the program adds
    #[arg(long, value_name = "N", default_value_t = Settings::default().max_atoms)]
    max_atoms: usize,
    /// How many threads run spawned processes [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// Collect terms at every safepoint
    #[arg(long, hide = true)]
    stress_collector: bool,
    /// Let the io provider read files under this folder
    #[arg(long, value_name = "FOLDER")]
    allow_read: Vec<PathBuf>,
    /// Let the io provider create and write files under this folder
    #[arg(long, value_name = "FOLDER")]
    allow_write: Vec<PathBuf>,
    /// Report what was compiled, when, and at what cost
    #[arg(long)]
    stats: bool,
    /// Report the time of each function and line; with a file, also draw a flame graph there
    #[arg(long, value_name = "OUT.svg", require_equals = true)]
    profile: Option<Option<PathBuf>>,
    /// Name compiled functions for perf, in /tmp/perf-PID.map
    #[arg(long)]
    perf_map: bool,
}

pub fn tier_parser() -> impl TypedValueParser<Value = Tier> {
    let named = |name: String| Tier::AVAILABLE.iter().copied().find(|tier| tier.name() == name).unwrap_or_default();
    PossibleValuesParser::new(Tier::AVAILABLE.iter().map(|tier| tier.name())).map(named)
}

impl Run {
    pub fn run(self) -> Outcome {
        let (module, source) = load_module(&self.file)?;
        let words: Vec<Vec<u8>> = self.args.iter().map(arguments::unshield).collect();
        let limits = Limits {
            fuel: self.fuel,
            deadline: self.timeout.and_then(|timeout| Instant::now().checked_add(timeout)),
            max_memory: self.max_memory,
            max_stack: self.max_stack.unwrap_or(Limits::default().max_stack),
        };
        let engine = Engine::with_settings(Settings {
            profile: self.profile.is_some(),
            perf_map: self.perf_map,
            max_atoms: self.max_atoms,
            threads: self.threads.and_then(|threads| usize::from(threads).try_into().ok()),
            stress_collector: self.stress_collector,
            ..self.tier.into()
        });
        engine.register(self.io(&words, &limits)?.into_provider())?;
        let plugins = self.plugins.open()?;
        plugins.iter().try_for_each(|plugin| engine.register_plugin(plugin))?;
        let program = engine.link(&module).or_else(|error| {
            check::imports(&self.file, module.bytecode(), source.as_ref(), &plugins, &mut Reporter::default())
                .and(Err(error.into()))
        })?;

        let entry = self.entry.strip_prefix('@').unwrap_or(&self.entry);
        program.signature(entry).map_err(|error| explain_missing(error, &module, entry, source.as_slice()))?;
        let reads_words = module
            .bytecode()
            .imports
            .values()
            .any(|import| import.target.namespace == "io" && import.target.name == "arg");
        let mut args = entry_arguments(&program, entry, &words, reads_words)?;
        let mut process = program.process_with(&limits)?;
        // Results are printed after all that the program and its finalizers print.
        let output = process.call(entry, &mut args).map(|results| lines(&mut process, results));
        // After a success, deinitializers may still want them.
        let ended = if output.is_err() || self.profile.is_some() { process.end_spawned() } else { Ok(()) };
        let output = output.and_then(|lines| ended.map(|()| lines));
        let reported = self.report(&mut process);
        // Whoever read what `io` printed has stopped, as `head` does.
        let output = output.map_err(|error| match error.kind() {
            _ if error.message() == loomvm_io::CLOSED_PIPE => Failure::ClosedPipe,
            loomvm::ErrorKind::Halt(status) => Failure::Halted(status as u8),
            _ => error.into(),
        })??;
        process.finish()?;
        // The command is about to exit, which frees a large module faster than dropping it would.
        std::mem::forget(module);
        let mut stdout = io::stdout();
        stdout.write_all(&output).and_then(|()| stdout.flush())?;
        reported
    }

    /// Also after a failure: a run that timed out is the one whose profile is wanted.
    fn report(&self, process: &mut Process) -> Outcome {
        if self.stats {
            io::stderr().write_all(insight::stats(&process.program().compilations()).as_bytes())?;
        }
        let Some(graph) = &self.profile else { return Ok(()) };
        let samples = process.take_profile();
        io::stderr().write_all(insight::profile(&samples).as_bytes())?;
        graph.iter().try_for_each(|path| files::replace(path, flame::graph(&samples).as_bytes()))
    }

    fn io(&self, words: &[Vec<u8>], limits: &Limits) -> Outcome<Io> {
        let mut io = Io::new().args(words.to_vec()).deadline(limits.deadline);
        for folder in &self.allow_read {
            io = io.allow_read(folder).map_err(|error| Failure::file("open the folder", folder, &error))?;
        }
        for folder in &self.allow_write {
            io = io.allow_write(folder).map_err(|error| Failure::file("open the folder", folder, &error))?;
        }
        Ok(io)
    }
}

/// Bytecode goes straight to the VM, which verifies it.
fn load_module(path: &Path) -> Outcome<(Module, Option<Source>)> {
    let bytes = files::read(path)?;
    if lbc::is_lbc(&bytes) {
        let module =
            Module::from_vec(bytes).map_err(|error| Failure::Program(format!("{}: {error}", path.display())))?;
        return Ok((module, None));
    }
    let (module, source) = load::compile_source(path, bytes, &mut Reporter::default())?;
    Ok((Module::from_bytecode(module)?, Some(source)))
}

/// If `entry` was refused because it reaches a missing definition, shows each with its source line.
fn explain_missing(error: loomvm::Error, module: &Module, entry: &str, sources: &[Source]) -> Failure {
    if error.kind() != ErrorKind::Link {
        return error.into();
    }
    let module = module.bytecode();
    let roots = module.functions.iter().filter(|(_, function)| function.export.as_deref() == Some(entry));
    for missing in missing_definitions(module, roots.map(|(id, _)| id)) {
        Reporter::default().link_error(missing, sources);
    }
    Failure::Reported
}

/// A program that asks `io` for its arguments may be given more than its entry takes.
fn entry_arguments(
    program: &Program,
    entry: &str,
    words: &[Vec<u8>],
    admits_more: bool,
) -> Outcome<Vec<Value<'static>>> {
    let signature = program.signature(entry)?;
    let wanted = signature.params.len();
    if words.len() < wanted || (words.len() > wanted && !admits_more) {
        return Err(Failure::Usage(format!("@{entry}{signature} takes {wanted} ARG, but {} given", words.len())));
    }
    let parse = |(position, (word, ty)): (usize, (&Vec<u8>, _))| {
        arguments::value(word, ty).map_err(|cause| {
            Failure::Usage(format!(
                "ARG {} of @{entry}, {:?}, is no {ty}: {cause}",
                position + 1,
                String::from_utf8_lossy(word)
            ))
        })
    };
    words.iter().zip(&signature.params).enumerate().map(parse).collect()
}

/// The results as text. Their handles are released, which may fail.
fn lines(process: &mut Process, results: Vec<Value<'_>>) -> Outcome<Vec<u8>> {
    let (mut text, mut released, mut failure) = (Vec::new(), Ok(()), None);
    for result in results {
        match &result {
            Value::Buffer(Some(bytes)) => text.extend(bytes),
            Value::Term(term) => match process.print(term) {
                Ok(printed) => text.extend(printed.bytes()),
                Err(error) => failure = failure.or(Some(error)),
            },
            other => text.extend(other.to_string().bytes()),
        }
        text.push(b'\n');
        if let Value::Handle(Some(handle)) = result {
            released = released.and(handle.release());
        }
    }
    failure.map_or(Ok(()), Err)?;
    released.map(|()| text).map_err(|message| Failure::Program(format!("a result's finalizer failed: {message}")))
}
