//! The `loomvm` command.

mod arguments;
mod checks;
mod commands;
mod failure;
mod files;
mod flame;
mod insight;
mod load;
mod plugins;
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
    let is_run = std::env::args_os().nth(1).is_some_and(|command| command == "run");
    let words = std::env::args_os().map(|word| if is_run { arguments::shield(word) } else { word });
    Cli::parse_from(words).command.run().map_or_else(failure::Failure::report, |()| ExitCode::SUCCESS)
}
