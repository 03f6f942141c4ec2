//! `loomvm dis`

#[cfg(feature = "jit")]
mod native;

use crate::failure::{Failure, Outcome};
use crate::load::load;
use crate::report::Reporter;
use loomvm::Unlinked;
use loomvm_loom::Source;
use loomvm_lowering::bytecode::{Body, Module};
use loomvm_lowering::print;
use loomvm_spec::ids::{FuncId, Location};
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::sync::Arc;

#[derive(clap::Args)]
pub struct Dis {
    /// A .loom or .lbc file
    file: PathBuf,
    /// Show the bytecode that the tiers start from, rather than what a .lbc file holds
    #[arg(long)]
    optimized: bool,
    /// Show each function's machine code after its optimized bytecode
    #[arg(long)]
    native: bool,
    /// Show only the function with this symbol
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
}

impl Dis {
    pub fn run(self) -> Outcome {
        let (module, source) = load(&self.file, &mut Reporter::default())?;
        let module = Arc::new(module);
        let unlinked = (self.optimized || self.native).then(|| Unlinked::new(Arc::clone(&module))).transpose();
        let unlinked = unlinked.map_err(|error| Failure::Program(error.to_string()))?;
        // The file names in a .lbc file are not trusted, so its listing has only line numbers.
        let text = source.as_ref().map_or("", Source::text);
        let out = BufWriter::new(io::stdout().lock());
        let mut listing = Listing { module: &module, source: text.lines().collect(), last: None, out };
        for (position, function) in self.chosen(&module)?.into_iter().enumerate() {
            write!(listing.out, "{}{}", if position == 0 { "" } else { "\n" }, print::heading(&module, function))?;
            let Some(stored) = &module.functions[function].body else {
                writeln!(listing.out)?;
                continue;
            };
            writeln!(listing.out, " {{")?;
            let optimized = unlinked.as_ref().map(|unlinked| unlinked.optimize(function));
            listing.bytecode(optimized.as_ref().unwrap_or(stored))?;
            if let Some((body, unlinked)) = optimized.zip(unlinked.as_ref()).filter(|_| self.native) {
                writeln!(listing.out, "}} native {{")?;
                listing.native(function, body, unlinked.runtime())?;
            }
            writeln!(listing.out, "}}")?;
        }
        Ok(listing.out.flush()?)
    }

    fn chosen(&self, module: &Module) -> Outcome<Vec<FuncId>> {
        let Some(name) = &self.function else { return Ok(module.functions.keys().collect()) };
        let symbol = name.trim_start_matches('@');
        let chosen: Vec<FuncId> = module.functions.keys().filter(|&id| module.functions[id].symbol == symbol).collect();
        if chosen.is_empty() {
            return Err(Failure::Usage(format!("{} has no function @{symbol}", self.file.display())));
        }
        Ok(chosen)
    }
}

struct Listing<'a, W> {
    module: &'a Module,
    source: Vec<&'a str>,
    last: Option<Location>,
    out: W,
}

/// A source line is cut after this many characters, as it may be shown many times.
const LINE_WIDTH: usize = 140;

impl<W: Write> Listing<'_, W> {
    fn bytecode(&mut self, body: &Body) -> io::Result<()> {
        self.last = None;
        for line in print::lines(self.module, body) {
            if let Some(loc) = line.loc {
                self.source_line(body.locations[loc])?;
            }
            writeln!(self.out, "{}", line.text)?;
        }
        Ok(())
    }

    /// Shows where the next ops were written, unless that is where the last were.
    fn source_line(&mut self, location: Location) -> io::Result<()> {
        let location = Location { column: 0, ..location };
        if self.last.replace(location) == Some(location) {
            return Ok(());
        }
        write!(self.out, "  // {}:{}", self.module.files[location.file], location.line)?;
        if let Some(inlined) = location.inlined {
            write!(self.out, " (inlined @{})", self.module.functions[inlined.callee].symbol)?;
        }
        // With `loc(...)`, locations may name other files than the one that was read.
        match self.source.get((location.line as usize).wrapping_sub(1)).filter(|_| self.module.files.len() == 1) {
            Some(line) => writeln!(self.out, ": {:.LINE_WIDTH$}", line.trim()),
            None => writeln!(self.out),
        }
    }

    #[cfg(not(feature = "jit"))]
    fn native(&mut self, _: FuncId, _: Body, _: &dyn loomvm_spec::frame::Runtime) -> Outcome {
        Err(Failure::Usage("--native needs a loomvm built with the `jit` feature".into()))
    }
}
