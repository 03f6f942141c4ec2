//! Diagnostics for other programs: JSON lines, SARIF 2.1.0 and GitHub's workflow commands.

use loomvm_loom::Position;
use loomvm_spec::diagnostic::{Code, Diagnostic, Label, Severity};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

/// A label with its span as lines and columns. The end is one past the last character.
struct Place {
    start: Position,
    end: Position,
    text: String,
}

/// A diagnostic that no longer needs its source.
pub struct Finding {
    severity: Severity,
    code: Code,
    message: String,
    help: Option<String>,
    file: String,
    primary: Place,
    notes: Vec<Place>,
}

impl Finding {
    pub fn new(file: &str, diagnostic: Diagnostic, position: impl Fn(u32) -> Position) -> Self {
        let place = |Label { span, text }| Place { start: position(span.start), end: position(span.end), text };
        let Diagnostic { severity, code, message, primary, notes, help } = diagnostic;
        let (primary, notes) = (place(primary), notes.into_iter().map(place).collect());
        Self { severity, code, message, help, file: file.into(), primary, notes }
    }

    /// The formats differ only in their word for a remark.
    fn level(&self, remark: &'static str) -> &'static str {
        match self.severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Remark => remark,
        }
    }

    pub fn json(&self) -> Value {
        let place = |Place { start, end, text }: &Place| json!({ "line": start.line, "column": start.column, "end_line": end.line, "end_column": end.column, "label": text });
        let mut object = place(&self.primary);
        object["severity"] = self.level("remark").into();
        object["code"] = self.code.as_str().into();
        object["message"] = self.message.as_str().into();
        object["file"] = self.file.as_str().into();
        object["notes"] = self.notes.iter().map(place).collect();
        object["help"] = self.help.as_deref().into();
        object
    }

    /// The message, then each note and the help on a line of its own.
    fn full_text(&self) -> String {
        let notes = self.notes.iter().map(|note| format!("\nline {}: {}", note.start.line, note.text));
        let help = self.help.iter().map(|help| format!("\nhelp: {help}"));
        std::iter::once(self.message.clone()).chain(notes).chain(help).collect()
    }

    /// The path as code hosts match it against a repository.
    fn path(&self) -> String {
        self.file.replace(std::path::MAIN_SEPARATOR, "/").trim_start_matches("./").into()
    }

    pub fn annotation(&self) -> String {
        let data = |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
        let file = data(&self.path()).replace(':', "%3A").replace(',', "%2C");
        let Place { start, end, .. } = self.primary;
        // GitHub takes columns only within one line.
        let columns = if start.line == end.line {
            format!(",col={},endColumn={}", start.column, end.column)
        } else {
            String::new()
        };
        let (level, code, text) = (self.level("notice"), self.code, data(&self.full_text()));
        format!("::{level} file={file},line={},endLine={}{columns},title={code}::{text}", start.line, end.line)
    }

    fn sarif_location(&self, Place { start, end, text }: &Place) -> Value {
        const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');
        let scheme = if self.file.starts_with('/') { "file://" } else { "" };
        let mut location = json!({ "physicalLocation": {
            "artifactLocation": { "uri": format!("{scheme}{}", utf8_percent_encode(&self.path(), RESERVED)) },
            "region": { "startLine": start.line, "startColumn": start.column, "endLine": end.line, "endColumn": end.column },
        }});
        if !text.is_empty() {
            location["message"] = sarif_message(text);
        }
        location
    }

    fn sarif_result(&self) -> Value {
        let related = self.notes.iter().enumerate().map(|(id, note)| {
            let mut location = self.sarif_location(note);
            location["id"] = id.into();
            location
        });
        json!({
            "ruleId": self.code.as_str(),
            "level": self.level("note"),
            "message": sarif_message(&self.full_text()),
            "locations": [self.sarif_location(&self.primary)],
            "relatedLocations": related.collect::<Value>(),
        })
    }
}

/// In a SARIF message, braces mark placeholders and square brackets mark links.
fn sarif_message(text: &str) -> Value {
    json!({ "text": text.replace('{', "{{").replace('}', "}}").replace('[', "\\[").replace(']', "\\]") })
}

pub fn sarif(findings: &[Finding]) -> Value {
    let rules =
        Code::ALL.iter().map(|code| json!({ "id": code.as_str(), "shortDescription": { "text": code.summary() } }));
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": { "name": "loomvm", "version": env!("CARGO_PKG_VERSION"), "rules": rules.collect::<Value>() } },
            "columnKind": "unicodeCodePoints",
            "results": findings.iter().map(Finding::sarif_result).collect::<Value>(),
        }],
    })
}
