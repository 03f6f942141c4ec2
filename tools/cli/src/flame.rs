//! Draws a profile as a flame graph: each call is a bar, as wide as its time, on top of its caller's.

use crate::insight::tier;
use loomvm::{Activity, Sample};
use std::collections::BTreeMap;
use svg::Document;
use svg::node::element::{Group, Rectangle, Text, Title};

const WIDTH: f64 = 1200.0;
const ROW: f64 = 18.0;
const CHARACTER: f64 = 7.3;
/// Bars narrower than this are left out.
const LEAST_WIDTH: f64 = 0.3;

#[derive(Default)]
struct Bar {
    seconds: f64,
    /// The part that it spent itself, by what ran.
    own: BTreeMap<&'static str, f64>,
    callees: BTreeMap<String, Bar>,
}

pub fn graph(samples: &[Sample]) -> String {
    let (mut root, mut depth) = (Bar::default(), 0);
    for Sample { stack, activity, time } in samples {
        let provider = if let Activity::Provider(name) = activity { Some(name.clone()) } else { None };
        let names: Vec<String> =
            stack.iter().rev().map(|frame| format!("@{}", frame.function)).chain(provider).collect();
        depth = depth.max(names.len());
        let mut bar = &mut root;
        for name in names {
            bar.seconds += time.as_secs_f64();
            bar = bar.callees.entry(name).or_default();
        }
        bar.seconds += time.as_secs_f64();
        *bar.own.entry(tier(activity)).or_default() += time.as_secs_f64();
    }
    let (height, mut bars) = ((depth + 1) as f64 * ROW, Vec::new());
    draw("all", &root, [0.0, height - ROW], root.seconds.max(f64::MIN_POSITIVE), &mut bars);
    let document =
        Document::new().set("viewBox", (0, 0, WIDTH, height)).set("font-family", "monospace").set("font-size", 12);
    bars.into_iter().fold(document, Document::add).to_string() + "\n"
}

fn draw(name: &str, bar: &Bar, [mut x, y]: [f64; 2], total: f64, bars: &mut Vec<Group>) {
    let width = WIDTH * bar.seconds / total;
    if width < LEAST_WIDTH {
        return;
    }
    // XML has no way to write most control characters.
    let name = name.replace(char::is_control, " ");
    let colour = match bar.own.iter().max_by(|a, b| a.1.total_cmp(b.1)).map(|most| *most.0) {
        Some("compiled") => "#8fd19e",
        Some("interpreted") => "#ffc078",
        Some(_) => "#91c4f2",
        None => "#d6d6d6",
    };
    let own: String = bar.own.iter().map(|(tier, seconds)| format!(", {:.1} ms {tier}", seconds * 1e3)).collect();
    let tip = Title::new(format!("{name}: {:.1} ms, {:.1}%{own}", bar.seconds * 1e3, 100.0 * bar.seconds / total));
    let shape = Rectangle::new()
        .set("x", x)
        .set("y", y)
        .set("width", width)
        .set("height", ROW - 1.0)
        .set("fill", colour)
        .set("stroke", "white");
    let label = Text::new(name.chars().take(((width - 4.0) / CHARACTER) as usize).collect::<String>())
        .set("x", x + 3.0)
        .set("y", y + 13.0);
    bars.push(Group::new().add(tip).add(shape).add(label));
    for (name, callee) in &bar.callees {
        draw(name, callee, [x, y - ROW], total, bars);
        x += WIDTH * callee.seconds / total;
    }
}
