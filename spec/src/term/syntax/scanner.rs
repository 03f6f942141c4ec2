//! Punctuation, names and quoted text.

use super::{MOST_LITERAL_BYTES, Parsed, SyntaxError};
use crate::term::external::MOST_ATOM_CHARS;

/// Whether an atom without quotes may start with this character.
pub fn starts_atom(char: char) -> bool {
    matches!(char, 'a'..='z' | 'ß'..='ÿ') && char != '÷'
}

/// Whether a name without quotes may go on with this character.
pub fn continues_name(char: char) -> bool {
    matches!(char, 'a'..='z' | 'A'..='Z' | '0'..='9' | '_' | '@' | 'À'..='ÿ') && char != '÷' && char != '×'
}

#[derive(Clone, Copy)]
pub(super) struct Scanner<'a> {
    length: usize,
    pub rest: &'a str,
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { length: text.len(), rest: text.strip_prefix('\u{feff}').unwrap_or(text) }
    }

    pub fn error(&self, message: impl Into<String>) -> SyntaxError {
        SyntaxError { offset: self.length - self.rest.len(), message: message.into() }
    }

    pub fn unexpected(&self, expected: &str) -> SyntaxError {
        match self.rest.chars().next() {
            Some(found) => self.error(format!("expected {expected}, found `{}`", found.escape_debug())),
            None => self.error(format!("expected {expected}, but the text ends")),
        }
    }

    pub fn require_size(&self, bytes: usize) -> Parsed<()> {
        if bytes > MOST_LITERAL_BYTES {
            return Err(self.error(format!("a literal may take at most {} MiB", MOST_LITERAL_BYTES >> 20)));
        }
        Ok(())
    }

    /// The next character after spaces and comments, which it skips.
    pub fn peek(&mut self) -> Option<char> {
        loop {
            self.take_while(|char| matches!(char, '\0'..=' ' | '\u{80}'..='\u{a0}'));
            if !self.rest.starts_with('%') {
                return self.rest.chars().next();
            }
            self.take_while(|char| char != '\n');
        }
    }

    /// Takes `word` if it is next.
    pub fn eat(&mut self, word: &str) -> bool {
        self.peek();
        self.eat_adjacent(word)
    }

    /// Takes `word` if it is next, with no space before it.
    pub fn eat_adjacent(&mut self, word: &str) -> bool {
        self.rest.strip_prefix(word).map(|rest| self.rest = rest).is_some()
    }

    pub fn expect(&mut self, word: &str, expected: &str) -> Parsed<()> {
        if self.eat(word) { Ok(()) } else { Err(self.unexpected(expected)) }
    }

    pub fn take_while(&mut self, mut accept: impl FnMut(char) -> bool) -> &'a str {
        let taken;
        (taken, self.rest) = self.rest.split_at(self.rest.find(|char| !accept(char)).unwrap_or(self.rest.len()));
        taken
    }

    fn next(&mut self, expected: &str) -> Parsed<char> {
        let next = self.rest.chars().next().ok_or_else(|| self.unexpected(expected))?;
        self.rest = &self.rest[next.len_utf8()..];
        Ok(next)
    }

    /// An atom, or the name of a record or a field.
    pub fn name(&mut self) -> Parsed<String> {
        let (first, start) = (self.peek(), *self);
        let name = match first {
            _ if self.eat_adjacent("'") => self.quoted('\'', true)?,
            Some(first) if continues_name(first) => self.take_while(continues_name).to_owned(),
            _ => return Err(self.unexpected("a name")),
        };
        if name.chars().count() > MOST_ATOM_CHARS {
            return Err(start.error(format!("an atom may have at most {MOST_ATOM_CHARS} characters")));
        }
        Ok(name)
    }

    /// The text of one string, or of several in a row.
    pub fn strings(&mut self) -> Parsed<String> {
        let mut text = String::new();
        while self.eat("\"") {
            text += &self.quoted('"', true)?;
            if self.rest.starts_with('"') {
                return Err(self.error("strings in a row need a space between them"));
            }
        }
        Ok(text)
    }

    /// The text of `~"..."` and its kin, and whether it stands for a binary.
    pub fn sigil(&mut self) -> Parsed<(String, bool)> {
        self.eat("~");
        let (start, letter) = (*self, self.take_while(continues_name));
        let close = match (letter, self.next("a sigil's text")?) {
            ("" | "b" | "B" | "s" | "S", open) => match open {
                '(' => ')',
                '[' => ']',
                '{' => '}',
                '<' => '>',
                '/' | '|' | '\'' | '"' | '`' | '#' => open,
                _ => return Err(start.error("expected a sigil's opening quote")),
            },
            _ => return Err(start.error("a sigil is one of `~`, `~b`, `~B`, `~s` and `~S`")),
        };
        Ok((self.quoted(close, !matches!(letter, "B" | "S"))?, !matches!(letter, "s" | "S")))
    }

    fn quoted(&mut self, close: char, has_escapes: bool) -> Parsed<String> {
        let mut text = String::new();
        loop {
            match self.next("a closing quote")? {
                char if char == close => return Ok(text),
                '\\' if has_escapes => text.push(self.escape()?),
                char => text.push(char),
            }
        }
    }

    /// What follows a `$`.
    pub fn character(&mut self) -> Parsed<char> {
        self.next("a character").and_then(|char| if char == '\\' { self.escape() } else { Ok(char) })
    }

    /// What follows a backslash.
    fn escape(&mut self) -> Parsed<char> {
        let start = *self;
        let code = match self.next("an escape")? {
            '0'..='7' => {
                *self = start;
                u32::from_str_radix(self.digits(8, 3), 8).ok()
            }
            'x' if self.eat_adjacent("{") => {
                u32::from_str_radix(self.digits(16, usize::MAX), 16).ok().filter(|_| self.eat_adjacent("}"))
            }
            'x' => {
                Some(self.digits(16, 2)).filter(|two| two.len() == 2).and_then(|two| u32::from_str_radix(two, 16).ok())
            }
            '^' => match self.next("a letter")? {
                '?' => Some(127),
                letter @ ('@'..='_' | 'a'..='z') => Some(letter as u32 & 31),
                _ => None,
            },
            'b' => Some(8),
            't' => Some(9),
            'n' => Some(10),
            'v' => Some(11),
            'f' => Some(12),
            'r' => Some(13),
            'e' => Some(27),
            's' => Some(32),
            'd' => Some(127),
            other => Some(other.into()),
        };
        code.and_then(char::from_u32).ok_or_else(|| start.error("this escape stands for no character"))
    }

    fn digits(&mut self, radix: u32, most: usize) -> &'a str {
        let mut places = 0..most;
        self.take_while(|char| char.is_digit(radix) && places.next().is_some())
    }
}
