//! Times `loomvm check` on generated files of about 40,000 and 400,000 lines, and prints a Markdown table.
//!
//! `check-time [LOOMVM]` runs the given binary, or else the `loomvm` beside itself.

mod programs;

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

const RUNS: usize = 15;

fn main() -> Result<(), Box<dyn Error>> {
    let beside = std::env::current_exe()?.with_file_name(format!("loomvm{}", std::env::consts::EXE_SUFFIX));
    let loomvm = std::env::args_os().nth(1).map_or(beside, PathBuf::from);
    let folder = tempfile::tempdir()?;
    let files = ["small.loom", "large.loom"].map(|name| folder.path().join(name));
    println!("| What grows | 40,000 lines | 400,000 lines | Ratio |\n|---|--:|--:|--:|");
    for (name, generate) in programs::ALL {
        std::fs::write(&files[0], generate(40_000))?;
        std::fs::write(&files[1], generate(400_000))?;
        // The sizes take turns, so that a busy moment of the machine does not favour one.
        let mut least = [Duration::MAX; 2];
        for size in (0..2).cycle().take(2 * RUNS) {
            least[size] = least[size].min(time(&loomvm, &files[size])?);
        }
        let [small, large] = least.map(|time| time.as_secs_f64() * 1e3);
        println!("| {name} | {small:.0} ms | {large:.0} ms | {:.1} |", large / small);
    }
    Ok(())
}

fn time(loomvm: &Path, file: &Path) -> Result<Duration, Box<dyn Error>> {
    let start = Instant::now();
    let status = Command::new(loomvm).arg("check").arg(file).status();
    if !status.map_err(|error| format!("cannot run {}: {error}", loomvm.display()))?.success() {
        return Err("`loomvm check` rejected a generated file".into());
    }
    Ok(start.elapsed())
}
