//! Prints times as a Markdown table, row by row, and then how loomvm compares with each peer.

use crate::engines::Engine;
use crate::kernels::Kernel;

/// Each tier, and a peer that it is held against.
const RIVALS: [(Engine, Engine); 4] = [
    (Engine::Auto, Engine::Cranelift),
    (Engine::Jit, Engine::Cranelift),
    (Engine::Auto, Engine::Luajit),
    (Engine::Interp, Engine::Wasmi),
];

pub struct Table<'a> {
    engines: &'a [Engine],
    /// Each kernel's name, and its seconds in each engine.
    rows: Vec<(String, Vec<f64>)>,
}

fn print_row(label: &str, cells: impl IntoIterator<Item = String>) {
    println!("| {label:<16} |{}", cells.into_iter().map(|cell| format!(" {cell:>10} |")).collect::<String>());
}

fn geometric_mean(numbers: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = numbers.len() as f64;
    (numbers.map(f64::ln).sum::<f64>() / count).exp()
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

    pub fn row(&mut self, kernel: &Kernel, seconds: Vec<f64>) {
        let ratios = seconds[1..].iter().map(|time| format!("{:.2}", time / seconds[0]));
        print_row(&kernel.name, [format!("{:.0}", seconds[0] * 1e3)].into_iter().chain(ratios));
        self.rows.push((kernel.name.clone(), seconds));
    }

    /// Each kernel's time in one engine over its time in another.
    fn ratios(&self, over: usize, under: usize) -> impl ExactSizeIterator<Item = f64> {
        self.rows.iter().map(move |(_, seconds)| seconds[over] / seconds[under])
    }

    pub fn finish(self) {
        let means = (1..self.engines.len()).map(|engine| format!("{:.2}", geometric_mean(self.ratios(engine, 0))));
        print_row("geometric mean", [String::new()].into_iter().chain(means));
        println!();
        let position = |wanted| self.engines.iter().position(|&engine| engine == wanted);
        for (tier, peer) in RIVALS {
            let Some((ours, theirs)) = position(tier).zip(position(peer)) else { continue };
            let mean = geometric_mean(self.ratios(theirs, ours));
            if let Some((least, (name, _))) =
                self.ratios(theirs, ours).zip(&self.rows).min_by(|a, b| a.0.total_cmp(&b.0))
            {
                println!("{tier} runs at {mean:.2}x the speed of {peer}; at worst {least:.2}x, on {name}");
            }
        }
    }
}
