//! Races loomvm against its peers on the kernels in `kernels/`, and checks that all agree.

mod boundary;
mod chart;
mod engines;
mod kernels;
mod processes;
mod report;
mod startup;
mod terms;
mod wasm;

use anyhow::{Context, Result, bail};
use clap::{Args, Parser, Subcommand};
use engines::{Engine, Workshop};
use std::path::PathBuf;
use std::process::Command;
use std::time::Instant;

#[derive(Parser)]
#[command(about, args_conflicts_with_subcommands = true)]
struct Cli {
    #[command(subcommand)]
    task: Option<Task>,
    #[command(flatten)]
    race: Race,
}

#[derive(Subcommand)]
enum Task {
    /// Times calls between each VM and native code
    Boundary {
        /// How often to run each; the least time counts
        #[arg(short, long, default_value_t = 7)]
        runs: u32,
    },
    /// Races messages and spawns against Erlang/OTP, whose `erl` and `erlc` must be on the path
    Processes {
        /// How often to run each; the least time counts
        #[arg(short, long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
        runs: u32,
        /// The loomvm binary, rather than a release build of this checkout
        #[arg(long)]
        loomvm: Option<PathBuf>,
    },
    /// Races programs on terms against Erlang/OTP, whose `erl`, `erlc` and `escript` must be on the path
    Terms {
        /// Only these programs
        programs: Vec<String>,
        /// How often to run each; the least time counts
        #[arg(short, long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
        runs: u32,
        /// The loomvm binary, rather than a release build of this checkout
        #[arg(long)]
        loomvm: Option<PathBuf>,
    },
    /// Runs one kernel in a WebAssembly engine, as the race does
    #[command(hide = true)]
    Wasm { engine: Engine, module: PathBuf, argument: i32 },
}

#[derive(Args)]
struct Race {
    /// Only these kernels
    #[arg(short, long, value_delimiter = ',')]
    kernels: Vec<String>,
    /// Only these engines; the first is the one that times are divided by
    #[arg(short, long, value_delimiter = ',')]
    engines: Vec<Engine>,
    /// Time starting, and loading and compiling 5,000 functions, instead of the kernels
    #[arg(long, conflicts_with = "kernels")]
    startup: bool,
    /// Also draw the geometric means in this file
    #[arg(long, value_name = "OUT.svg", conflicts_with = "startup")]
    chart: Option<PathBuf>,
    /// How often to run each; the least time counts
    #[arg(short, long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
    /// The loomvm binary, rather than a release build of this checkout
    #[arg(long)]
    loomvm: Option<PathBuf>,
}

fn main() -> Result<()> {
    let cli = Cli::parse();
    match cli.task {
        Some(Task::Boundary { runs }) => boundary::race(runs)?,
        Some(Task::Wasm { engine, module, argument }) => println!("{}", wasm::run(engine, &module, argument)?),
        Some(Task::Processes { runs, loomvm }) => processes::race(runs, loomvm)?,
        Some(Task::Terms { programs, runs, loomvm }) => terms::race(&programs, runs, loomvm)?,
        None => race(cli.race)?,
    }
    Ok(())
}

fn race(options: Race) -> Result<()> {
    let usual = if options.startup { &Engine::STARTUP[..] } else { &Engine::DEFAULT };
    let engines = if options.engines.is_empty() { usual.to_vec() } else { options.engines };
    let chosen = kernels::find(&options.kernels)?;
    let mut workshop = Workshop::new(options.loomvm, &engines)?;
    let kernels = if options.startup { startup::kernels(&workshop.folder)? } else { chosen };
    let mut table = report::Table::start(&engines);
    for kernel in &kernels {
        let mut commands: Vec<Command> =
            engines.iter().map(|&engine| workshop.prepare(engine, kernel)).collect::<Result<_>>()?;
        let mut least = vec![f64::INFINITY; engines.len()];
        let mut agreed = None;
        // Engines take turns, so that a busy spell on the machine slows them alike.
        for _ in 0..options.runs {
            for (position, command) in commands.iter_mut().enumerate() {
                let start = Instant::now();
                let result = output(command)?;
                least[position] = least[position].min(start.elapsed().as_secs_f64());
                let expected = agreed.get_or_insert_with(|| result.clone());
                if result != *expected {
                    bail!("{}: {} gave {result}, but {} gave {expected}", kernel.name, engines[position], engines[0]);
                }
            }
        }
        table.row(kernel, least);
    }
    if !options.startup {
        table.summarize();
    }
    options.chart.iter().try_for_each(|path| chart::write(path, table.means(), kernels.len()))
}

/// Runs a command to its end, and gives what it printed.
fn output(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output = command.output().with_context(|| format!("cannot start `{program}`; is it installed?"))?;
    if !output.status.success() {
        bail!("{command:?} ended with {}:\n{}", output.status, String::from_utf8_lossy(&output.stderr));
    }
    Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}
