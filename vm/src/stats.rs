//! A record of the code that a program's tiers have made.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

/// What a [`Compilation`] made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Product {
    /// The interpreter's code for a function.
    Interpreted,
    /// Machine code for a function.
    Compiled,
    /// Machine code for the rest of a running call, from a loop on this line.
    LoopEntry(u32),
}

/// One piece of code that a tier made, or failed to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Compilation {
    /// The symbol, without `@`.
    pub function: String,
    /// What was made.
    pub product: Product,
    /// When the work began, counted from the linking of the program.
    pub began: Duration,
    /// How long it took.
    pub took: Duration,
    /// The size of the code in bytes, or why there is none.
    pub outcome: Result<usize, String>,
}

pub(crate) struct Stats {
    linked: Instant,
    compilations: Mutex<Vec<Compilation>>,
}

impl Stats {
    pub fn new() -> Self {
        Self { linked: Instant::now(), compilations: Mutex::default() }
    }

    /// Notes work that began at `began` and has just ended.
    pub fn record(&self, function: &str, product: Product, began: Instant, outcome: Result<usize, String>) {
        let compilation = Compilation {
            function: function.to_owned(),
            product,
            began: began - self.linked,
            took: began.elapsed(),
            outcome,
        };
        self.compilations.lock().unwrap_or_else(PoisonError::into_inner).push(compilation);
    }

    pub fn compilations(&self) -> Vec<Compilation> {
        self.compilations.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}

/// Names compiled code in the file where Linux's `perf` looks for that. A failure only loses the name.
#[cfg(jit)]
pub(crate) fn add_to_perf_map(code: &std::ops::Range<usize>, function: &str, product: Product) {
    use std::fs::File;
    use std::io::Write;
    static MAP: std::sync::LazyLock<Option<File>> = std::sync::LazyLock::new(|| {
        let path = format!("/tmp/perf-{}.map", std::process::id());
        // What is there already is an earlier process's, or a link that must not be written through.
        std::fs::remove_file(&path).ok();
        File::options().append(true).create_new(true).open(path).ok()
    });
    let place = if let Product::LoopEntry(line) = product { format!(" from line {line}") } else { String::new() };
    let line = format!("{:x} {:x} @{}{place}\n", code.start, code.len(), function.escape_debug());
    MAP.as_ref().and_then(|mut map| map.write_all(line.as_bytes()).ok());
}
