//! `loomvm test`

use super::run::tier_parser;
use crate::checks::{Suite, compile_for_checks};
use crate::failure::{Failure, Outcome, for_each};
use crate::plugins::Plugins;
use crate::report::Reporter;
use crate::{arguments, files};
use loomvm::{Engine, Module, Tier};
use loomvm_io::Io;
use loomvm_loom::ir::Item;
use loomvm_lowering::Compiled;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

#[derive(clap::Args)]
pub struct Test {
    /// .loom files, and folders to search for them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Run only the checks whose names contain this text
    #[arg(long, value_name = "TEXT")]
    filter: Option<String>,
    /// What runs the calls; the second call of a comparison is always interpreted [default: jit, where there is one]
    #[arg(long, value_parser = tier_parser())]
    tier: Option<Tier>,
    #[command(flatten)]
    plugins: Plugins,
    /// Fail a sample after this long
    #[arg(long, value_name = "SECONDS", value_parser = arguments::seconds)]
    timeout: Option<Duration>,
}

#[derive(Default)]
struct Totals {
    passed: usize,
    failed: usize,
    skipped: usize,
}

impl Test {
    pub fn run(self) -> Outcome {
        let files = files::sources(&self.paths)?;
        let tier = self.tier.unwrap_or(if Tier::AVAILABLE.contains(&Tier::Jit) { Tier::Jit } else { Tier::Interp });
        let engine = Engine::with_settings(tier);
        engine.register(Io::new().into_provider())?;
        self.plugins.open()?.iter().try_for_each(|plugin| engine.register_plugin(plugin))?;
        let mut totals = Totals::default();
        let verdict = for_each(files, |path| self.file(&path, &engine, &mut totals));
        let Totals { passed, failed, skipped } = totals;
        say(&format!("{passed} passed, {failed} failed, {skipped} skipped"))?;
        verdict?;
        match &self.filter {
            Some(filter) if passed + failed + skipped == 0 => {
                Err(Failure::Usage(format!("no check has `{filter}` in its name")))
            }
            _ if failed > 0 => Err(Failure::Reported),
            _ => Ok(()),
        }
    }

    fn file(&self, path: &Path, engine: &Engine, totals: &mut Totals) -> Outcome {
        let (source, mut reporter) = (files::read_source(path)?.0, Reporter::default());
        let (module, Compiled { module: bytecode, diagnostics }) = compile_for_checks(&source);
        reporter.report(&source, diagnostics)?;
        let filter = self.filter.as_deref().unwrap_or_default().trim_start_matches('@');
        let functions = module.items().iter().filter_map(Item::function);
        let checks: Vec<_> =
            functions.filter(|function| function.is_check() && module.name(function.symbol).contains(filter)).collect();
        // A file with nothing to run needs none of its providers.
        let Some(bytecode) = bytecode.filter(|_| !checks.is_empty()) else { return Ok(()) };
        let bytecode = Module::from_bytecode(bytecode)?;
        let reference = engine.with_tier(Tier::Interp).link(&bytecode)?;
        let suite = Suite { module: &module, program: engine.link(&bytecode)?, reference, timeout: self.timeout };
        for check in checks {
            let name = format!("{} @{}", source.name(), module.name(check.symbol));
            if let Some(condition) = Suite::unmet_condition(check) {
                totals.skipped += 1;
                say(&format!("skip {name}: requires {condition}"))?;
                continue;
            }
            let tally = suite.run(check);
            let samples = format!("{} sample{}", tally.samples, if tally.samples == 1 { "" } else { "s" });
            if reporter.report(&source, tally.shown).is_ok() {
                totals.passed += 1;
                say(&format!("pass {name}: {samples}"))?;
            } else {
                totals.failed += 1;
                say(&format!("FAIL {name}: {} of {samples}", tally.failures))?;
            }
        }
        Ok(())
    }
}

/// A reader that has gone away changes no verdict.
fn say(line: &str) -> Outcome {
    match writeln!(io::stdout(), "{line}").map_err(Failure::from) {
        Err(Failure::ClosedPipe) => Ok(()),
        written => written,
    }
}
