//! Text to tokens, one at a time. The lexer reports nothing: what it cannot read is a token too.

use loomvm_spec::diagnostic::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Word,
    /// `%name`
    Value,
    /// `@name`
    Symbol,
    /// `^name`
    Label,
    /// `#name`
    Attribute,
    Integer,
    Float,
    String,
    /// `->`, or one of `( ) [ ] { } < > , : = |`.
    Punctuation,
    /// A character that starts no token, or a string that its line does not close.
    Invalid,
    End,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'s> {
    pub kind: Kind,
    pub text: &'s str,
    pub start: u32,
    /// It is the first token of its line.
    pub starts_line: bool,
}

impl<'s> Token<'s> {
    pub fn end(self) -> u32 {
        self.start + self.text.len() as u32
    }

    pub fn span(self) -> Span {
        Span { start: self.start, end: self.end() }
    }

    /// Whether it looks like the name of an op or a definition, known or not.
    pub fn is_dotted_word(self) -> bool {
        self.kind == Kind::Word && self.text.contains('.')
    }

    /// The text after the sigil.
    pub fn name(self) -> &'s str {
        &self.text[1..]
    }
}

const IN_WORD: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0u8;
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$';
        byte += 1;
    }
    table
};

/// The first token at or after byte `from`.
pub fn token_at(text: &str, from: u32) -> Token<'_> {
    let bytes = Bytes(text.as_bytes());
    let mut start = from as usize;
    let mut starts_line = from == 0;
    loop {
        match bytes.at(start) {
            b' ' | b'\t' | b'\r' => start += 1,
            b'\n' => (start, starts_line) = (start + 1, true),
            b'/' if bytes.at(start + 1) == b'/' => {
                start += memchr::memchr(b'\n', &bytes.0[start..]).unwrap_or(text.len() - start);
            }
            _ => break,
        }
    }
    let (kind, end) = bytes.token(start);
    Token { kind, text: &text[start..end], start: start as u32, starts_line }
}

/// Whether `name` may follow a sigil.
pub fn is_name(name: &str) -> bool {
    let bytes = Bytes(name.as_bytes());
    IN_WORD[bytes.at(0) as usize] && bytes.word(0) == name.len()
}

#[derive(Clone, Copy)]
struct Bytes<'s>(&'s [u8]);

impl Bytes<'_> {
    /// Zero past the end.
    fn at(self, position: usize) -> u8 {
        self.0.get(position).copied().unwrap_or(0)
    }

    fn skip(self, mut position: usize, wanted: impl Fn(&u8) -> bool) -> usize {
        while wanted(&self.at(position)) {
            position += 1;
        }
        position
    }

    fn token(self, start: usize) -> (Kind, usize) {
        let next = self.at(start + 1);
        let named =
            |kind| if IN_WORD[next as usize] { (kind, self.word(start + 1)) } else { (Kind::Invalid, start + 1) };
        match self.at(start) {
            b'%' => named(Kind::Value),
            b'@' => named(Kind::Symbol),
            b'^' => named(Kind::Label),
            b'#' => named(Kind::Attribute),
            b'(' | b')' | b'[' | b']' | b'{' | b'}' | b'<' | b'>' | b',' | b':' | b'=' | b'|' => {
                (Kind::Punctuation, start + 1)
            }
            b'0'..=b'9' => self.number(start),
            b'-' if next == b'>' => (Kind::Punctuation, start + 2),
            b'-' if next.is_ascii_digit() => self.number(start + 1),
            b'-' if matches!(&self.0[start..self.word(start + 1)], b"-inf" | b"-nan") => (Kind::Float, start + 4),
            b'"' => self.string(start),
            first if IN_WORD[first as usize] => (Kind::Word, self.word(start)),
            _ if start == self.0.len() => (Kind::End, start),
            _ => (Kind::Invalid, self.skip(start + 1, |byte| byte & 0xc0 == 0x80)),
        }
    }

    fn word(self, mut position: usize) -> usize {
        loop {
            position = self.skip(position, |&byte| IN_WORD[byte as usize]);
            match (self.at(position), self.at(position + 1)) {
                (b'-', next) if next != b'>' => position += 1,
                (b'.', next) if IN_WORD[next as usize] => position += 1,
                _ => return position,
            }
        }
    }

    fn number(self, start: usize) -> (Kind, usize) {
        if self.at(start) == b'0' && matches!(self.at(start + 1), b'x' | b'X') && self.at(start + 2).is_ascii_hexdigit()
        {
            return (Kind::Integer, self.skip(start + 2, u8::is_ascii_hexdigit));
        }
        let whole = self.skip(start, u8::is_ascii_digit);
        let mut end = whole;
        if self.at(end) == b'.' && self.at(end + 1).is_ascii_digit() {
            end = self.skip(end + 1, u8::is_ascii_digit);
        }
        let exponent = end + 1 + usize::from(matches!(self.at(end + 1), b'+' | b'-'));
        if matches!(self.at(end), b'e' | b'E') && self.at(exponent).is_ascii_digit() {
            end = self.skip(exponent, u8::is_ascii_digit);
        }
        (if end == whole { Kind::Integer } else { Kind::Float }, end)
    }

    fn string(self, start: usize) -> (Kind, usize) {
        let mut position = start + 1;
        loop {
            match self.0.get(position) {
                Some(b'"') => return (Kind::String, position + 1),
                Some(b'\\') if matches!(self.at(position + 1), b'"' | b'\\') => position += 2,
                Some(b'\n' | b'\r') | None => return (Kind::Invalid, position),
                Some(_) => position += 1,
            }
        }
    }
}
