//! Draws each engine's mean time as a bar.

use crate::engines::Engine;
use anyhow::{Context, Result};
use std::path::Path;
use svg::Document;
use svg::node::element::{Rectangle, Text};

const WIDTH: f64 = 720.0;
const ROW: f64 = 24.0;
/// The room for the title, for the names, and for the figure beside the longest bar.
const TOP: f64 = 44.0;
const LEFT: f64 = 170.0;
const RIGHT: f64 = 60.0;

/// Writes an SVG file of times over that of the first engine.
pub fn write(path: &Path, mut means: Vec<(Engine, f64)>, kernels: usize) -> Result<()> {
    let title =
        format!("Time over that of {}, geometric mean of {kernels} kernels; shorter is faster", means[0].0.title());
    means.sort_by(|a, b| a.1.total_cmp(&b.1));
    let (height, longest) = (TOP + ROW * means.len() as f64 + 8.0, means[means.len() - 1].1);
    let mut chart = Document::new()
        .set("viewBox", (0.0, 0.0, WIDTH, height))
        .set("width", WIDTH)
        .set("font-family", "sans-serif")
        .set("font-size", 13)
        .add(Rectangle::new().set("width", WIDTH).set("height", height).set("fill", "white"))
        .add(Text::new(title).set("x", 12).set("y", 24).set("font-weight", "bold"));
    for (row, (engine, mean)) in means.into_iter().enumerate() {
        let (top, length) = (TOP + ROW * row as f64, (mean / longest * (WIDTH - LEFT - RIGHT)).round());
        let bar = Rectangle::new().set("x", LEFT).set("y", top).set("width", length).set("height", ROW - 6.0);
        chart = chart
            .add(bar.set("fill", if engine.is_loomvm() { "#d9622b" } else { "#8a9bb0" }))
            .add(Text::new(engine.title()).set("x", LEFT - 8.0).set("y", top + 14.0).set("text-anchor", "end"))
            .add(Text::new(format!("{mean:.2}")).set("x", LEFT + length + 6.0).set("y", top + 14.0));
    }
    svg::save(path, &chart).with_context(|| format!("cannot write {}", path.display()))
}
