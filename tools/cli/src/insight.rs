//! What `--stats` and `--profile` print.

use loomvm::{Activity, Compilation, Product, Sample};
use std::collections::BTreeMap;
use std::fmt::Write;
use std::time::Duration;

/// How many rows of a profile are printed.
const MOST_ROWS: usize = 20;

fn milliseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}

pub fn stats(compilations: &[Compilation]) -> String {
    let mut text = format!("{:>10} {:>10} {:>9}  code\n", "at, ms", "took, ms", "bytes");
    for Compilation { function, product, began, took, outcome } in compilations {
        let made = match product {
            Product::Interpreted => "for the interpreter".to_owned(),
            Product::Compiled => "compiled".to_owned(),
            Product::LoopEntry(line) => format!("compiled from its loop on line {line}"),
        };
        let (bytes, failure) =
            outcome.as_ref().map_or_else(|cause| (0, format!(": failed, {cause}")), |&bytes| (bytes, String::new()));
        _ = writeln!(
            text,
            "{:>10.3} {:>10.3} {bytes:>9}  @{function} {made}{failure}",
            milliseconds(*began),
            milliseconds(*took)
        );
    }
    let took = compilations.iter().map(|compilation| compilation.took).sum();
    let bytes: usize = compilations.iter().filter_map(|compilation| compilation.outcome.as_ref().ok()).sum();
    text + &format!("{:>10} {:>10.3} {bytes:>9}  in all\n", "", milliseconds(took))
}

/// The time that each function spent itself, and then each line.
pub fn profile(samples: &[Sample]) -> String {
    let by_function = table(samples, "function", |sample| match (&sample.activity, sample.stack.first()) {
        (Activity::Provider(name), _) => Some(format!("{name} (provider)")),
        (activity, frame) => Some(format!("@{} ({})", frame?.function, tier(activity))),
    });
    let by_line = table(samples, "line of the loop or function, with its provider calls", |sample| {
        sample.stack.first().map(|frame| format!("{}:{} in @{}", frame.file, frame.line, frame.function))
    });
    format!("{by_function}\n{by_line}")
}

pub fn tier(activity: &Activity) -> &'static str {
    match activity {
        Activity::Interpreted => "interpreted",
        Activity::Compiled => "compiled",
        Activity::Provider(_) => "provider",
    }
}

fn table(samples: &[Sample], heading: &str, label: impl Fn(&Sample) -> Option<String>) -> String {
    let mut times: BTreeMap<String, Duration> = BTreeMap::new();
    for (label, time) in samples.iter().filter_map(|sample| Some((label(sample)?, sample.time))) {
        *times.entry(label).or_default() += time;
    }
    let total: Duration = samples.iter().map(|sample| sample.time).sum();
    let mut rows: Vec<_> = times.into_iter().collect();
    rows.sort_by_key(|row| std::cmp::Reverse(row.1));
    let row = |(label, time): &(String, Duration)| {
        format!("{:>10.1} {:>5.1}%  {label}\n", milliseconds(*time), 100.0 * time.div_duration_f64(total))
    };
    format!("{:>10} {:>6}  {heading}\n", "ms", "share") + &rows.iter().take(MOST_ROWS).map(row).collect::<String>()
}
