//! `loomvm fmt`

use crate::failure::{Failure, Outcome, for_each};
use crate::files;
use crate::report::Reporter;
use loomvm_loom::format;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Fmt {
    /// .loom files, and folders to search for them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Change nothing, and fail if a file is not in the canonical layout
    #[arg(long)]
    check: bool,
}

impl Fmt {
    pub fn run(self) -> Outcome {
        for_each(files::sources(&self.paths)?, |path| self.file(&path))
    }

    fn file(&self, path: &Path) -> Outcome {
        let (source, mark) = files::read_source(path)?;
        let formatted = match format(&source) {
            Ok(formatted) => formatted,
            Err(errors) => return Reporter::default().report(&source, errors),
        };
        // A byte order mark and the kind of line end belong to the editor or the checkout, not to the layout.
        let line_end = if source.text()[source.line_range(1).end..].starts_with('\r') { "\r\n" } else { "\n" };
        let formatted = formatted.replace('\n', line_end);
        if formatted == source.text() {
            return Ok(());
        }
        if !self.check {
            return files::replace(path, [mark, &formatted].concat().as_bytes());
        }
        let agreeing = source.text().bytes().zip(formatted.bytes()).take_while(|(old, new)| old == new);
        let line = 1 + agreeing.filter(|(byte, _)| *byte == b'\n').count();
        Err(Failure::Program(format!("{}:{line}: the layout is not canonical; run `loomvm fmt`", path.display())))
    }
}
