//! Times `loomvm check` on generated files of about 40,000 and 400,000 lines, and prints a Markdown table.
//!
//! `check-time [LOOMVM]` runs the given binary, or else the `loomvm` beside itself.

mod programs;

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

const RUNS: usize = 5;

fn main() -> Result<(), Box<dyn Error>> {
    let beside = std::env::current_exe()?.with_file_name(format!("loomvm{}", std::env::consts::EXE_SUFFIX));
    let loomvm = std::env::args_os().nth(1).map_or(beside, PathBuf::from);
    let folder = tempfile::tempdir()?;
    let file = folder.path().join("input.loom");
    println!("| What grows | 40,000 lines | 400,000 lines | Ratio |\n|---|--:|--:|--:|");
    for (name, generate) in programs::ALL {
        let measure = |lines| -> Result<f64, Box<dyn Error>> {
            std::fs::write(&file, generate(lines))?;
            Ok(least_time(&loomvm, &file)?.as_secs_f64() * 1e3)
        };
        let (small, large) = (measure(40_000)?, measure(400_000)?);
        println!("| {name} | {small:.0} ms | {large:.0} ms | {:.1} |", large / small);
    }
    Ok(())
}

fn least_time(loomvm: &Path, file: &Path) -> Result<Duration, Box<dyn Error>> {
    let mut least = Duration::MAX;
    for _ in 0..RUNS {
        let start = Instant::now();
        let status = Command::new(loomvm).arg("check").arg(file).status();
        least = least.min(start.elapsed());
        if !status.map_err(|error| format!("cannot run {}: {error}", loomvm.display()))?.success() {
            return Err("`loomvm check` rejected a generated file".into());
        }
    }
    Ok(least)
}
