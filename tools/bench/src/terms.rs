//! Races loomvm against Erlang/OTP on the programs in `terms/`, which are translated to Loom on the spot.

use crate::engines::{Engine, Workshop};
use crate::output;
use crate::report::print_row;
use anyhow::{Context, Result, ensure};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

const TIERS: [Engine; 3] = [Engine::Auto, Engine::Jit, Engine::Interp];

pub struct Run {
    pub printed: String,
    seconds: f64,
    pub peak_mib: f64,
}

pub fn race(only: &[String], runs: u32, loomvm: Option<PathBuf>) -> Result<()> {
    let workshop = Workshop::new(loomvm, &TIERS)?;
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("terms");
    let files =
        folder.read_dir()?.map(|entry| Ok(entry?.file_name().display().to_string())).collect::<Result<Vec<_>>>()?;
    let mut names: Vec<_> = files.iter().filter_map(|file| file.strip_suffix(".erl")).collect();
    names.retain(|name| only.is_empty() || only.iter().any(|wanted| wanted == name));
    names.sort_unstable();
    ensure!(!names.is_empty(), "there is no such program");

    println!("Speed over that of OTP; higher is better. Only loomvm's time includes starting.\n");
    print_row("program", ["OTP, ms", "auto", "jit", "interp", "OTP, MiB", "auto, MiB"].map(String::from));
    print_row("---", ["---:"; 6].map(String::from));
    let mut logs = [0.0; TIERS.len()];
    for name in &names {
        let (source, loom) =
            (folder.join(name).with_extension("erl"), workshop.folder.join(name).with_extension("terms.loom"));
        output(Command::new("erlc").arg("-o").arg(&workshop.folder).arg(&source))?;
        output(Command::new("escript").arg(folder.join("to_loom.escript")).arg(&source).arg(&loom))?;
        let mut least = [f64::INFINITY; 1 + TIERS.len()];
        let mut peaks = [0f64; 1 + TIERS.len()];
        for _ in 0..runs {
            let otp = in_otp(name, &workshop.folder)?;
            (least[0], peaks[0]) = (least[0].min(otp.seconds), peaks[0].max(otp.peak_mib));
            for (tier, column) in TIERS.into_iter().zip(1..) {
                let ours =
                    measure(Command::new(&workshop.loomvm).arg("run").arg(&loom).args(["--tier", &tier.to_string()]))?;
                ensure!(
                    ours.printed == otp.printed,
                    "{name}: {tier} gave {}, but OTP gave {}",
                    ours.printed,
                    otp.printed
                );
                (least[column], peaks[column]) = (least[column].min(ours.seconds), peaks[column].max(ours.peak_mib));
            }
        }
        let speeds = [1, 2, 3].map(|column| least[0] / least[column]);
        logs.iter_mut().zip(speeds).for_each(|(sum, speed)| *sum += speed.ln());
        let whole = |number: f64| format!("{number:.0}");
        let speeds = speeds.map(|speed| format!("{speed:.2}"));
        print_row(name, [whole(least[0] * 1e3)].into_iter().chain(speeds).chain([peaks[0], peaks[1]].map(whole)));
    }
    let means = logs.map(|sum| format!("{:.2}", (sum / names.len() as f64).exp()));
    print_row("geometric mean", [String::new()].into_iter().chain(means).chain([String::new(), String::new()]));
    Ok(())
}

/// In a fresh process on one scheduler, timed from inside.
fn in_otp(module: &str, folder: &Path) -> Result<Run> {
    let job =
        format!(r#"spawn(fun() -> io:format("~w ~kw", tuple_to_list(timer:tc({module}, main, []))), halt() end)"#);
    let run = measure(Command::new("erl").args(["+S", "1", "-noshell", "-eval", &job, "-pa"]).arg(folder))?;
    let (micros, printed) = run.printed.split_once(' ').context("OTP printed no time")?;
    Ok(Run { printed: printed.to_owned(), seconds: micros.parse::<f64>()? / 1e6, ..run })
}

pub fn measure(command: &mut Command) -> Result<Run> {
    let start = Instant::now();
    let mut child = command.stdout(Stdio::piped()).spawn().with_context(|| format!("cannot start {command:?}"))?;
    let printed = std::io::read_to_string(child.stdout.take().context("it is piped")?)?.trim().to_owned();
    let mut status = -1;
    // SAFETY: zeros are a valid `rusage`, and the child is ours and has not been waited for.
    let usage = unsafe {
        let mut usage = std::mem::zeroed();
        libc::wait4(child.id() as libc::pid_t, &mut status, 0, &mut usage);
        usage
    };
    ensure!(status == 0, "{command:?} failed");
    Ok(Run { printed, seconds: start.elapsed().as_secs_f64(), peak_mib: usage.ru_maxrss as f64 / 1024.0 })
}
