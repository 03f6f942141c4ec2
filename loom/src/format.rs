//! The canonical layout. The parser says where lines start, and only the space between tokens changes,
//! so names, comments, promises and the spelling of literals all stay.

use crate::Source;
use crate::parse::{Gap, place_tokens};
use loomvm_spec::diagnostic::Diagnostic;

const INDENT: &str = "  ";

/// `source` in the canonical layout, or the errors that keep it from being read.
pub fn format(source: &Source) -> Result<String, Vec<Diagnostic>> {
    let text = source.text();
    let mut layout = Layout { output: String::with_capacity(text.len()), previous: "", depth: 0, ended_body: false };
    let mut end = 0;
    for placed in place_tokens(source)? {
        let start = placed.span.start as usize;
        let between = &text[std::mem::replace(&mut end, placed.span.end as usize)..start];
        layout.token(between, placed.gap, &text[start..end]);
    }
    layout.token(&text[end..], Gap::Line(0), "");
    Ok(layout.output)
}

struct Layout<'s> {
    output: String,
    previous: &'s str,
    /// The indentation of the last line that an op or definition started.
    depth: usize,
    /// The last such line closed the body of a function.
    ended_body: bool,
}

impl<'s> Layout<'s> {
    /// Writes the comments in `between`, then `token`, which is empty at the end of the file.
    fn token(&mut self, between: &str, gap: Gap, token: &'s str) {
        let (starts_line, depth) = if let Gap::Line(depth) = gap { (true, depth) } else { (false, self.depth + 2) };
        let closes = starts_line && token == "}";
        let mut blank = starts_line && self.ended_body;
        let (mut may_be_blank, mut commented) = (self.previous != "{", false);
        let mut lines = between.split('\n').map(str::trim).enumerate().peekable();
        while let Some((number, comment)) = lines.next() {
            if comment.is_empty() {
                blank |= starts_line && number > 0 && lines.peek().is_some();
                continue;
            }
            if number == 0 && !self.output.is_empty() {
                self.output.push(' ');
            } else {
                self.line(depth + usize::from(closes), std::mem::take(&mut blank) && may_be_blank);
                may_be_blank = true;
            }
            self.output.push_str(comment);
            commented = true;
        }
        if starts_line || commented {
            self.line(depth, blank && may_be_blank && !closes && !token.is_empty());
        } else if gap == Gap::Space || (gap == Gap::Usual && usually_spaced(self.previous, token)) {
            self.output.push(' ');
        }
        if starts_line {
            (self.depth, self.ended_body) = (depth, closes && depth == 0);
        }
        self.output.push_str(token);
        self.previous = token;
    }

    fn line(&mut self, depth: usize, after_blank: bool) {
        if !self.output.is_empty() {
            self.output.push_str(if after_blank { "\n\n" } else { "\n" });
        }
        self.output.extend(std::iter::repeat_n(INDENT, depth));
    }
}

fn usually_spaced(before: &str, token: &str) -> bool {
    match (before, token) {
        ("(" | "[" | "{" | "<" | "|", _) | (_, ")" | "]" | "}" | ">" | "," | "<" | "|") => false,
        (_, "(" | "[") => matches!(before, ":" | "=" | "->" | ","),
        _ => true,
    }
}
