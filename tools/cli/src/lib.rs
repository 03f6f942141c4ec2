//! The `loomvm` command.

mod commands;
mod failure;
mod files;
mod load;
mod report;

use clap::Parser;
use std::process::ExitCode;

/// Runs, checks and builds Loom programs.
#[derive(Parser)]
#[command(
    name = "loomvm",
    version,
    after_help = "Exit status: 0 success; 1 the program was rejected or failed; 2 wrong usage or an unreadable file."
)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    Cli::parse().command.run().map_or_else(failure::Failure::report, |()| ExitCode::SUCCESS)
}
