//! `loomvm build`

use crate::failure::{Failure, Outcome, for_each};
use crate::files;
use crate::load::load;
use crate::report::{Format, Policy, Reporter};
use loomvm_lowering::lbc;
use loomvm_lowering::link::{Linked, link, missing_definitions};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Build {
    /// .loom and .lbc files: the main one, then its libraries
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The file to write
    #[arg(short, long, value_name = "OUT.lbc")]
    output: PathBuf,
    /// Allow calls of declarations that a later build will satisfy
    #[arg(long)]
    library: bool,
    #[command(flatten)]
    policy: Policy,
}

impl Build {
    pub fn run(self) -> Outcome {
        let mut reporter = Reporter::new(Format::Human, self.policy);
        let (mut modules, mut sources) = (Vec::new(), Vec::new());
        for_each(&self.files, |path| {
            let (module, source) = load(path, &mut reporter)?;
            if source.is_some() && same_file::is_same_file(path, &self.output).unwrap_or(false) {
                return Err(Failure::Usage(format!("the output would replace the source {}", path.display())));
            }
            modules.push(module);
            sources.extend(source);
            Ok(())
        })?;
        let errors = match link(modules) {
            Ok(Linked { module, roots }) => {
                let missing = if self.library { Vec::new() } else { missing_definitions(&module, roots) };
                if missing.is_empty() {
                    return files::replace(&self.output, &lbc::write(&module));
                }
                missing
            }
            Err(errors) => errors,
        };
        errors.into_iter().for_each(|error| reporter.link_error(error, &sources));
        Err(Failure::Reported)
    }
}
