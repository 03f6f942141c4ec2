//! `loomvm provider`

mod inspect;
mod new;

use crate::failure::Outcome;

#[derive(clap::Subcommand)]
pub enum Provider {
    /// Make the folder NAME: a Rust crate that builds the plugin libNAME.so
    New(new::New),
    /// Print what a plugin offers, as Loom declarations
    Inspect(inspect::Inspect),
}

impl Provider {
    pub fn run(self) -> Outcome {
        match self {
            Self::New(command) => command.run(),
            Self::Inspect(command) => command.run(),
        }
    }
}
