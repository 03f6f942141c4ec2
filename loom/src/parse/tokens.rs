//! Taking tokens, and noting how the formatter should space them.

use super::lexer::{Kind, Token, token_at};
use super::{Parsed, Parser};
use loomvm_spec::diagnostic::{Code, Diagnostic, Span};

/// What the canonical layout puts before a token.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gap {
    /// What its neighbours decide.
    Usual,
    Space,
    Nothing,
    /// A new line at this depth.
    Line(usize),
}

/// A token of the text, with what goes before it.
#[derive(Clone, Copy, Debug)]
pub struct Placed {
    pub span: Span,
    pub gap: Gap,
}

impl<'s> Parser<'s> {
    pub(super) fn take(&mut self) -> Token<'s> {
        let token = self.token;
        match token.text {
            "{" => self.braces += 1,
            "}" => self.braces = self.braces.saturating_sub(1),
            _ => {}
        }
        self.take_bytes(token.text.len());
        token
    }

    /// Takes the start of the next token, where a shape's `x` or digits run into what follows.
    pub(super) fn take_bytes(&mut self, length: usize) {
        self.taken_end = self.token.start + length as u32;
        if let Some(placed) = &mut self.placed {
            placed.push(Placed { span: Span { start: self.token.start, end: self.taken_end }, gap: self.gap });
        }
        self.gap = Gap::Usual;
        self.token = token_at(self.text, self.taken_end);
    }

    pub(super) fn after(&self, token: Token<'s>) -> Token<'s> {
        token_at(self.text, token.end())
    }

    /// From `start` to the end of the last token that was taken.
    pub(super) fn since(&self, start: u32) -> Span {
        Span { start, end: self.taken_end.max(start) }
    }

    #[inline]
    pub(super) fn at(&self, text: &str) -> bool {
        self.token.text == text
    }

    #[inline]
    pub(super) fn eat(&mut self, text: &str) -> bool {
        let found = self.at(text);
        if found {
            self.take();
        }
        found
    }

    #[inline]
    pub(super) fn expect(&mut self, text: &str) -> Parsed {
        if self.eat(text) { Ok(()) } else { Err(self.unexpected(&format!("`{text}`"))) }
    }

    /// As [`expect`](Self::expect), for a token that is written with no space before it.
    pub(super) fn expect_close(&mut self, text: &str) -> Parsed {
        self.gap = Gap::Nothing;
        self.expect(text)
    }

    pub(super) fn expect_kind(&mut self, kind: Kind) -> Parsed<Token<'s>> {
        if self.token.kind == kind {
            return Ok(self.take());
        }
        Err(self.unexpected(match kind {
            Kind::Value => "a value such as `%x`",
            Kind::Symbol => "a symbol such as `@name`",
            Kind::Label => "a block such as `^next`",
            Kind::Integer => "an integer",
            Kind::String => "a string",
            _ => "a word",
        }))
    }

    pub(super) fn word(&mut self) -> Parsed<&'s str> {
        Ok(self.expect_kind(Kind::Word)?.text)
    }

    /// `open item, ... close`, where the list may be empty.
    pub(super) fn list<T>(
        &mut self,
        [open, close]: [&str; 2],
        item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        self.expect(open)?;
        let items = if self.at(close) { Vec::new() } else { self.separated(item)? };
        if self.eat(close) { Ok(items) } else { Err(self.unexpected(&format!("`,` or `{close}`"))) }
    }

    /// `item, ...`
    pub(super) fn separated<T>(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// `(inner)`
    pub(super) fn parenthesized<T>(&mut self, inner: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.expect("(")?;
        let value = inner(self)?;
        self.expect(")")?;
        Ok(value)
    }

    /// Skips from the opening bracket that comes next to its partner.
    pub(super) fn skip_brackets(&mut self) -> Parsed {
        let mut closers = Vec::new();
        loop {
            match self.token.text {
                "(" => closers.push(")"),
                "[" => closers.push("]"),
                "{" => closers.push("}"),
                "<" => closers.push(">"),
                text if closers.last() == Some(&text) => drop(closers.pop()),
                text if closers.is_empty()
                    || matches!(text, ")" | "]" | "}" | ">" | "")
                    || !text.starts_with(|c: char| c.is_ascii_graphic()) =>
                {
                    return Err(self.unexpected(&format!("`{}`", closers.last().unwrap_or(&"("))));
                }
                _ => {}
            }
            self.take();
            if closers.is_empty() {
                return Ok(());
            }
            // What is not understood keeps its spaces.
            self.gap = if self.token.start == self.taken_end { Gap::Nothing } else { Gap::Space };
        }
    }

    /// The error for finding the next token where `wanted` belongs.
    #[cold]
    pub(super) fn unexpected(&self, wanted: &str) -> Box<Diagnostic> {
        let token = self.token;
        if token.kind == Kind::Invalid {
            return invalid(token).into();
        }
        let found = match token.kind {
            Kind::End => "the end of the file".into(),
            Kind::String => "a string".into(),
            _ => format!("`{:.60}`", token.text),
        };
        // What is missing at the end of a line is reported there, not at the op that follows.
        let cut_short = token.kind == Kind::End || (token.starts_line && !matches!(self.gap, Gap::Line(_)));
        let span = if cut_short { self.since(self.taken_end) } else { token.span() };
        Diagnostic::error(Code::Syntax, span, format!("expected {wanted}, found {found}")).into()
    }
}

fn invalid(token: Token) -> Diagnostic {
    let character = token.text.chars().next().unwrap_or_default();
    let error = |code, message: &str| Diagnostic::error(code, token.span(), message);
    let stray = |what: &str| error(Code::Encoding, &format!("{what} (U+{:04X}) outside a string", character as u32));
    match character {
        '"' => error(Code::Syntax, "the string is not closed on its line").help("write a line break as `\\n`"),
        '\u{a0}' | '\u{202f}' => stray("a no-break space").help("replace it with an ordinary space"),
        '\u{feff}' => stray("a byte order mark").help("remove it; only the start of a file may have one"),
        ';' => error(Code::Syntax, "unexpected `;`").help("ops need nothing between them"),
        '/' => error(Code::Syntax, "unexpected `/`").help("a comment starts with `//` and ends with its line"),
        '%' | '@' | '^' | '#' => error(Code::Syntax, &format!("expected a name after `{character}`"))
            .help("names are made of ASCII letters, digits, `_`, `$` and `-`"),
        _ if character.is_ascii_graphic() => error(Code::Syntax, &format!("unexpected `{character}`")),
        _ if character.is_whitespace() => stray("an unusual space").help("replace it with an ordinary space"),
        _ if character.is_control() => stray("a control character"),
        _ => stray("a character that is not ASCII"),
    }
}
