//! `loomvm check`

use crate::failure::{Outcome, for_each};
use crate::files;
use crate::load::load;
use crate::report::{Format, Policy, Reporter};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Check {
    /// .loom or .lbc files, and folders to search for .loom files
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// How diagnostics are written
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    policy: Policy,
}

impl Check {
    pub fn run(self) -> Outcome {
        let mut reporter = Reporter::new(self.format, self.policy);
        let verdict = for_each(files::sources(&self.paths)?, |path| load(&path, &mut reporter).map(drop));
        reporter.finish().and(verdict)
    }
}
