//! Prints times as a Markdown table, row by row, and then how loomvm compares with each peer.

use crate::engines::Engine;
use crate::kernels::Kernel;

/// Each tier, and a peer that it is held against.
const RIVALS: [(Engine, Engine); 6] = [
    (Engine::Auto, Engine::Cranelift),
    (Engine::Jit, Engine::Cranelift),
    (Engine::Auto, Engine::Luajit),
    (Engine::Auto, Engine::Silverfir),
    (Engine::Interp, Engine::Wasmi),
    (Engine::Interp, Engine::SilverfirInterp),
];

/// A kernel, and its seconds in each engine.
type Row<'a> = (&'a Kernel, Vec<f64>);

pub struct Table<'a> {
    engines: &'a [Engine],
    rows: Vec<Row<'a>>,
}

pub fn print_row(label: &str, cells: impl IntoIterator<Item = String>) {
    println!("| {label:<17} |{}", cells.into_iter().map(|cell| format!(" {cell:>10} |")).collect::<String>());
}

/// The geometric mean of the time in one engine over the time in another.
fn mean(rows: &[Row<'_>], over: usize, under: usize) -> f64 {
    (rows.iter().map(|(_, seconds)| (seconds[over] / seconds[under]).ln()).sum::<f64>() / rows.len() as f64).exp()
}

impl<'a> Table<'a> {
    pub fn start(engines: &'a [Engine]) -> Self {
        println!("Whole-process time over that of {}; lower is better.\n", engines[0]);
        print_row(
            "kernel",
            [format!("{}, ms", engines[0])].into_iter().chain(engines[1..].iter().map(Engine::to_string)),
        );
        print_row("---", engines.iter().map(|_| "---:".to_owned()));
        Self { engines, rows: Vec::new() }
    }

    /// Kernels that are held out come last.
    pub fn row(&mut self, kernel: &'a Kernel, seconds: Vec<f64>) {
        let ratios = seconds[1..].iter().map(|time| format!("{:.2}", time / seconds[0]));
        let label = format!("{}{}", kernel.name, if kernel.is_held_out { " †" } else { "" });
        print_row(&label, [format!("{:.1}", seconds[0] * 1e3)].into_iter().chain(ratios));
        self.rows.push((kernel, seconds));
    }

    /// Each engine's mean time over that of the first.
    pub fn means(&self) -> Vec<(Engine, f64)> {
        self.engines.iter().enumerate().map(|(position, &engine)| (engine, mean(&self.rows, position, 0))).collect()
    }

    pub fn summarize(&self) {
        let held_out = &self.rows[self.rows.partition_point(|row| !row.0.is_held_out)..];
        for (label, rows) in [("geometric mean", &self.rows[..]), ("mean of † alone", held_out)] {
            if !rows.is_empty() {
                let means = (1..self.engines.len()).map(|engine| format!("{:.2}", mean(rows, engine, 0)));
                print_row(label, [String::new()].into_iter().chain(means));
            }
        }
        println!();
        let position = |wanted| self.engines.iter().position(|&engine| engine == wanted);
        for (tier, peer) in RIVALS {
            let Some((ours, theirs)) = position(tier).zip(position(peer)) else { continue };
            let speeds = self.rows.iter().map(|(kernel, seconds)| (seconds[theirs] / seconds[ours], &kernel.name));
            if let Some((least, name)) = speeds.min_by(|a, b| a.0.total_cmp(&b.0)) {
                let fresh = if held_out.is_empty() {
                    String::new()
                } else {
                    format!(" ({:.2}x on †)", mean(held_out, theirs, ours))
                };
                let mean = mean(&self.rows, theirs, ours);
                println!("{tier} runs at {mean:.2}x the speed of {peer}{fresh}; at worst {least:.2}x, on {name}");
            }
        }
    }
}
