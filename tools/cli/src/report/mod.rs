//! Telling the user about diagnostics.

mod machine;

use crate::failure::{Failure, Outcome};
use anstream::{AutoStream, ColorChoice};
use loomvm_loom::{Position, Source, render, render_unquoted};
use loomvm_lowering::lbc::ReadError;
use loomvm_lowering::link::LinkError;
use loomvm_lowering::verify::VerifyError;
use loomvm_spec::diagnostic::{Code, Diagnostic, Severity, Span};
use machine::Finding;
use std::io::{self, Write};

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// Text with source lines, on stderr
    #[default]
    Human,
    /// One JSON object a line, on stdout
    Json,
    /// A SARIF 2.1.0 log, on stdout
    Sarif,
    /// GitHub Actions annotations, on stdout
    Github,
}

/// Which diagnostics are shown, and which are errors.
#[derive(Default, clap::Args)]
pub struct Policy {
    /// Also show remarks, which say why a borrow takes a reference
    #[arg(long)]
    remarks: bool,
    /// Make the remarks with this code errors
    #[arg(long, value_name = "CODE", value_parser = parse_code)]
    deny: Vec<Code>,
}

pub fn parse_code(text: &str) -> Result<Code, String> {
    Code::from_name(text).ok_or_else(|| "there is no such code; `loomvm explain` lists them".into())
}

/// By default it shows errors to a person.
#[derive(Default)]
pub struct Reporter {
    format: Format,
    policy: Policy,
    /// SARIF is one document, which is written at the end.
    held: Vec<Finding>,
    /// Why stdout can no longer be written to.
    output_error: Option<io::Error>,
}

impl Reporter {
    pub fn new(format: Format, policy: Policy) -> Self {
        Self { format, policy, ..Self::default() }
    }

    /// Shows the diagnostics of one file, and fails if one of them is an error.
    pub fn report(&mut self, source: &Source, diagnostics: Vec<Diagnostic>) -> Outcome {
        let mut outcome = Ok(());
        for mut diagnostic in diagnostics {
            if self.policy.deny.contains(&diagnostic.code) {
                diagnostic.severity = Severity::Error;
            }
            if diagnostic.is_error() {
                outcome = Err(Failure::Reported);
            }
            if diagnostic.severity != Severity::Remark || self.policy.remarks {
                self.show(source, diagnostic);
            }
        }
        outcome
    }

    pub fn invalid_bytecode(&mut self, file: &str, error: &ReadError) -> Failure {
        let (code, message) = match error {
            ReadError::Invalid(VerifyError { code: Some(code), place, cause }) => (*code, format!("{place}: {cause}")),
            _ => (Code::InvalidBytecode, error.to_string()),
        };
        self.show(&Source::new(file, ""), Diagnostic::error(code, Span::default(), message));
        Failure::Reported
    }

    /// Shows an error that has a line and a column, with its text if that is among `sources`.
    pub fn link_error(&mut self, error: LinkError, sources: &[Source]) {
        let LinkError { code, message, help, file, line, column } = error;
        let position = Position { line, column };
        let source = sources.iter().find(|source| source.name() == file);
        let span = source.map(|source| source.rest_of_line(position)).unwrap_or_default();
        let diagnostic = Diagnostic::error(code, span, message).help(help);
        match source {
            Some(source) => self.show(source, diagnostic),
            None if self.format == Format::Human => tell(|color| render_unquoted(&diagnostic, &file, position, color)),
            None => self.add(Finding::new(&file, diagnostic, |_| position)),
        }
    }

    fn show(&mut self, source: &Source, diagnostic: Diagnostic) {
        match self.format {
            Format::Human => tell(|color| render(&diagnostic, source, color)),
            _ => self.add(Finding::new(source.name(), diagnostic, |offset| source.position(offset))),
        }
    }

    fn add(&mut self, finding: Finding) {
        match self.format {
            Format::Sarif => self.held.push(finding),
            Format::Github => self.print(finding.annotation()),
            _ => self.print(finding.json()),
        }
    }

    fn print(&mut self, line: impl ToString) {
        if self.output_error.is_none() {
            self.output_error = io::stdout().write_all((line.to_string() + "\n").as_bytes()).err();
        }
    }

    /// Ends the output. A reader that has gone away changes no verdict.
    pub fn finish(mut self) -> Outcome {
        if self.format == Format::Sarif {
            self.print(machine::sarif(&self.held));
        }
        self.output_error
            .filter(|error| error.kind() != io::ErrorKind::BrokenPipe)
            .map_or(Ok(()), |error| Err(error.into()))
    }
}

/// Writes to stderr what `render` gives, in colour on a terminal unless `NO_COLOR` is set.
fn tell(render: impl FnOnce(bool) -> String) {
    let text = render(AutoStream::choice(&io::stderr()) != ColorChoice::Never) + "\n";
    // If stderr is closed there is nobody left to tell, and the exit status still does.
    let _ = io::stderr().write_all(text.as_bytes());
}
