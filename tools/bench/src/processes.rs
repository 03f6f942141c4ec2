//! Races loomvm's processes against Erlang/OTP's, on the programs in `processes/`.

use crate::engines::{Engine, Workshop};
use crate::output;
use crate::report::print_row;
use crate::terms::{Run, measure};
use anyhow::Result;
use std::path::{Path, PathBuf};
use std::process::Command;

const IDLE: u32 = 1_000_000;

/// A label, an entry, its count, its threads, and what the nanoseconds that it gives are divided by.
const ROWS: &[(&str, &str, u32, u32, u32)] = &[
    ("A hop in a ring of 1,000, ns", "ring", 5_000_000, 1, 5_000_000),
    ("Spawn, reply and exit, ns", "spawns", 1_000_000, 1, 1_000_000),
    ("A hop in 8 pairs, ns", "pairs", 8_000_000, 1, 8_000_000),
    ("The same on two threads, ns", "pairs", 8_000_000, 2, 8_000_000),
    ("A message of 100 senders to one, ns", "fan_in", 2_000_000, 1, 2_000_000),
    ("The same on two threads, ns", "fan_in", 2_000_000, 2, 2_000_000),
    ("Starting a million that stay, ms", "idle", IDLE, 1, 1_000_000),
    ("Delay of a 1 ms timer beside a spinner, 99th percentile, µs", "timers", 500, 1, 1000),
];

pub fn race(runs: u32, loomvm: Option<PathBuf>) -> Result<()> {
    let workshop = Workshop::new(loomvm, &[Engine::Auto])?;
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("processes/processes");
    output(Command::new("erlc").arg("-o").arg(&workshop.folder).arg(source.with_extension("erl")))?;
    let run = |engine: &str, entry: &str, count: u32, threads: u32| -> Result<Run> {
        let (count, threads) = (count.to_string(), threads.to_string());
        if engine == "otp" {
            let job = format!(r#"spawn(fun() -> io:format("~w", [processes:{entry}({count})]), halt() end)"#);
            return measure(
                Command::new("erl")
                    .args(["+S", &threads, "+P", "2000000", "-noshell", "-eval", &job, "-pa"])
                    .arg(&workshop.folder),
            );
        }
        let words = ["--tier", engine, "--threads", &threads, "--entry", entry, &count];
        measure(Command::new(&workshop.loomvm).arg("run").arg(source.with_extension("loom")).args(words))
    };
    let engines = ["otp", "auto", "interp"];
    let print = |label: &str, figures: [f64; 3]| {
        let ratio = format!("{:.2}", figures[0] / figures[1]);
        print_row(label, figures.map(|figure| format!("{figure:.0}")).into_iter().chain([ratio]));
    };
    print_row("", ["OTP", "auto", "interp", "OTP over auto"].map(String::from));
    print_row("---", ["---:"; 4].map(String::from));
    for &(label, entry, count, threads, divisor) in ROWS {
        let mut least = [f64::INFINITY; 3];
        for (engine, column) in (0..runs).flat_map(|_| engines.into_iter().zip(0..)) {
            let nanos: f64 = run(engine, entry, count, threads)?.printed.parse()?;
            least[column] = least[column].min(nanos / f64::from(divisor));
        }
        print(label, least);
    }
    let mut bytes = [0.0; 3];
    for (engine, each) in engines.into_iter().zip(&mut bytes) {
        let mib = run(engine, "idle", IDLE, 1)?.peak_mib - run(engine, "idle", 1, 1)?.peak_mib;
        *each = mib * f64::from(1 << 20) / f64::from(IDLE);
    }
    print("Resident bytes of an idle process", bytes);
    Ok(())
}
