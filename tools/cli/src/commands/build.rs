//! `loomvm build`

use crate::failure::Outcome;
use crate::files;
use crate::load::load;
use crate::report::{Format, Policy, Reporter};
use loomvm_lowering::lbc;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Build {
    /// A .loom or .lbc file
    file: PathBuf,
    /// The file to write
    #[arg(short, long, value_name = "OUT.lbc")]
    output: PathBuf,
    #[command(flatten)]
    policy: Policy,
}

impl Build {
    pub fn run(self) -> Outcome {
        let module = load(&self.file, &mut Reporter::new(Format::Human, self.policy))?;
        files::replace(&self.output, &lbc::write(&module))
    }
}
