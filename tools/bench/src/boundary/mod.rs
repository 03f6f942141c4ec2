//! Times the crossings between a VM and native code, in nanoseconds each.

mod contenders;

use crate::output;
use anyhow::{Context, Result, ensure};
use contenders::Contender;
use loomvm::Tier;
use std::path::Path;
use std::process::Command;

/// Each trip adds three to a sum.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Job {
    Add,
    Method,
    Lifecycle,
    Guest,
    /// Makes and drops a process, or a store with an instance.
    Instance,
}

impl Job {
    const ALL: [Self; 5] = [Self::Add, Self::Method, Self::Lifecycle, Self::Guest, Self::Instance];

    /// Its name in the programs, and its heading.
    fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Add => ("add", "Call `add`"),
            Self::Method => ("method", "Call a method"),
            Self::Lifecycle => ("lifecycle", "Create, call, finalize"),
            Self::Guest => ("guest", "Host calls guest"),
            Self::Instance => ("instance", "New process"),
        }
    }

    fn trips(self) -> i64 {
        match self {
            Self::Add | Self::Method => 10_000_000,
            Self::Lifecycle | Self::Guest => 2_000_000,
            Self::Instance => 100_000,
        }
    }
}

/// Prints the least of `runs` times for each contender and job. Contenders take turns.
pub fn race(runs: u32) -> Result<()> {
    let bench = Path::new(env!("CARGO_MANIFEST_DIR"));
    let (sources, built) = (bench.join("boundary"), bench.join("target/release"));
    let (native, peers, plugin) = (built.join("libnative.so"), built.join("peers"), built.join("libboundary.so"));
    output(
        Command::new(env!("CARGO"))
            .args(["build", "--release", "--package", "boundary", "--target-dir", "target"])
            .current_dir(bench),
    )?;
    output(Command::new("gcc").args(["-O2", "-shared", "-fPIC"]).arg(sources.join("native.c")).arg("-o").arg(&native))?;
    let luajit = output(Command::new("pkg-config").args(["--cflags", "--libs", "luajit"]))
        .context("LuaJIT's headers are needed")?;
    output(
        Command::new("gcc")
            .arg("-O2")
            .arg(sources.join("peers.c"))
            .args(luajit.split_whitespace())
            .arg("-o")
            .arg(&peers),
    )?;

    let mut contenders: Vec<(&str, Contender)> = vec![
        ("C, through a pointer into a `.so`", contenders::program(&peers, &native, "c")),
        ("loomvm, compiled", contenders::loom(&plugin, Tier::Jit)?),
        ("Cranelift, `externref`", contenders::cranelift()?),
        ("LuaJIT, FFI", contenders::program(&peers, &native, "ffi")),
        ("loomvm, interpreted", contenders::loom(&plugin, Tier::Interp)?),
        ("LuaJIT -joff, C API", contenders::program(&peers, &native, "api")),
        ("wasmi, `externref`", contenders::wasmi()?),
    ];
    let mut least = vec![[f64::INFINITY; Job::ALL.len()]; contenders.len()];
    for (column, job) in (0..runs).flat_map(|_| Job::ALL.into_iter().enumerate()) {
        for ((name, contender), row) in contenders.iter_mut().zip(&mut least) {
            let Some((sum, seconds)) = contender(job)? else { continue };
            ensure!(sum == 3 * job.trips(), "{name} gave {sum} for {}", job.names().0);
            row[column] = row[column].min(seconds * 1e9 / job.trips() as f64);
        }
    }
    println!("| Nanoseconds |{}", Job::ALL.map(|job| format!(" {} |", job.names().1)).concat());
    println!("|---|{}", "---:|".repeat(Job::ALL.len()));
    for ((name, _), row) in contenders.iter().zip(least) {
        println!(
            "| {name} |{}",
            row.map(|time| if time.is_finite() { format!(" {time:.2} |") } else { " |".to_owned() }).concat()
        );
    }
    Ok(())
}
