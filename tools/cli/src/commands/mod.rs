//! One module for each command.

mod build;
mod check;
mod dis;
mod explain;
mod fmt;
mod provider;
mod run;
mod test;

use crate::failure::Outcome;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Run a .loom or .lbc file, and print its results
    Run(run::Run),
    /// Compile and link files into one .lbc file
    Build(build::Build),
    /// Report the errors in files and folders, without running anything
    Check(check::Check),
    /// Show the rule behind a diagnostic code, with a wrong and a right example
    Explain(explain::Explain),
    /// Show the bytecode of a file, and its machine code
    Dis(dis::Dis),
    /// Put source files in the canonical layout
    Fmt(fmt::Fmt),
    /// Start a provider, or look into one
    #[command(subcommand)]
    Provider(provider::Provider),
    /// Run the check.case and check.scenario definitions of files
    Test(test::Test),
}

impl Command {
    pub fn run(self) -> Outcome {
        match self {
            Self::Run(command) => command.run(),
            Self::Build(command) => command.run(),
            Self::Check(command) => command.run(),
            Self::Explain(command) => command.run(),
            Self::Dis(command) => command.run(),
            Self::Fmt(command) => command.run(),
            Self::Provider(command) => command.run(),
            Self::Test(command) => command.run(),
        }
    }
}
