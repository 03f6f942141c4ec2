//! The text of one file, and places in it.

use crate::limits;
use loomvm_spec::diagnostic::{Code, Diagnostic, Span};
use std::ops::Range;

/// Characters are counted ahead for each run of this many bytes, so that a long line costs no more.
const RUN: usize = 256;

/// A line and a column in characters, both from one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    /// The line.
    pub line: u32,
    /// The column.
    pub column: u32,
}

/// A named text. Spans count bytes of [`text`](Self::text), which has no byte order mark.
#[derive(Clone, Debug)]
pub struct Source {
    name: String,
    text: String,
    line_starts: Vec<u32>,
    /// The characters before each run. Empty for ASCII.
    run_characters: Vec<u32>,
    fault: Option<Diagnostic>,
}

impl Source {
    /// The text of the file `name`. Parsing reports it if the text is too large or has bare CR line ends.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        let mut text = text.into();
        if text.starts_with('\u{feff}') {
            text.remove(0);
        }
        let fault = if text.len() > limits::SOURCE_BYTES {
            text = String::new();
            Some(too_large())
        } else {
            bare_carriage_return(&text)
        };
        let line_ends = memchr::memchr_iter(b'\n', text.as_bytes());
        let line_starts = std::iter::once(0).chain(line_ends.map(|end| end as u32 + 1)).collect();
        let mut run_characters = Vec::new();
        if !text.is_ascii() {
            run_characters.push(0);
            for run in text.as_bytes().chunks(RUN) {
                run_characters.push(run_characters[run_characters.len() - 1] + characters(run));
            }
        }
        Self { name: name.into(), text, line_starts, run_characters, fault }
    }

    /// The same from a file's bytes. Parsing reports it if they are not UTF-8.
    pub fn from_bytes(name: impl Into<String>, bytes: Vec<u8>) -> Self {
        if bytes.len() > limits::SOURCE_BYTES {
            return Self { fault: Some(too_large()), ..Self::new(name, "") };
        }
        match String::from_utf8(bytes) {
            Ok(text) => Self::new(name, text),
            Err(error) => {
                let (valid, invalid) = error.as_bytes().split_at(error.utf8_error().valid_up_to());
                let source = Self::new(name, String::from_utf8_lossy(valid));
                let end = source.text.len() as u32;
                let message = format!("the file is not UTF-8: byte 0x{:02x} starts no character", invalid[0]);
                let fault = Diagnostic::error(Code::Encoding, Span { start: end, end }, message);
                Self { fault: Some(fault.help("save the file as UTF-8")), ..source }
            }
        }
    }

    /// The name that diagnostics and stack traces show.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The text.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Where the byte at `offset` is.
    pub fn position(&self, offset: u32) -> Position {
        let offset = offset.min(self.text.len() as u32);
        let line = self.line_starts.partition_point(|&start| start <= offset);
        let column = self.characters_before(offset) - self.characters_before(self.line_starts[line - 1]) + 1;
        Position { line: line as u32, column }
    }

    /// The bytes of a line, from one, without its line end. A line past the last is empty.
    pub fn line_range(&self, line: u32) -> Range<usize> {
        let start_of = |line: usize| self.line_starts.get(line).map_or(self.text.len(), |&start| start as usize);
        let (start, next) = (start_of(line.saturating_sub(1) as usize), start_of(line as usize));
        start..start + self.text[start..next].trim_end_matches(['\n', '\r']).len()
    }

    /// From `position` to the end of its line.
    pub fn rest_of_line(&self, position: Position) -> Span {
        let line = self.line_range(position.line);
        let skipped = self.text[line.clone()].char_indices().nth(position.column.saturating_sub(1) as usize);
        Span { start: skipped.map_or(line.end, |(offset, _)| line.start + offset) as u32, end: line.end as u32 }
    }

    /// Why the text cannot be read at all.
    pub(crate) fn fault(&self) -> Option<&Diagnostic> {
        self.fault.as_ref()
    }

    fn characters_before(&self, offset: u32) -> u32 {
        let run = offset as usize / RUN;
        match self.run_characters.get(run) {
            Some(before) => before + characters(&self.text.as_bytes()[run * RUN..offset as usize]),
            None => offset,
        }
    }
}

fn characters(bytes: &[u8]) -> u32 {
    bytes.iter().filter(|&&byte| byte & 0xc0 != 0x80).count() as u32
}

fn too_large() -> Diagnostic {
    let message = format!("the file is larger than the limit of {} MiB", limits::SOURCE_BYTES >> 20);
    Diagnostic::error(Code::Limit, Span::default(), message).help("split it into files and link them")
}

fn bare_carriage_return(text: &str) -> Option<Diagnostic> {
    let bytes = text.as_bytes();
    let start = memchr::memchr_iter(b'\r', bytes).find(|&at| bytes.get(at + 1) != Some(&b'\n'))? as u32;
    let message = "a line ends in a bare carriage return (CR)";
    Some(Diagnostic::error(Code::Encoding, Span { start, end: start }, message).help("end lines with LF or CRLF"))
}
