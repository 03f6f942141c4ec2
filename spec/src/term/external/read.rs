//! Reads untrusted bytes as tokens, without allocating.

use super::{MOST_ATOM_CHARS, MOST_INTEGER_BITS, MOST_TUPLE_ELEMENTS, NODE, REFERENCE_BITS, VERSION, tag};
use crate::term::SMALL_SHIFT;
use std::borrow::Cow;
use std::fmt;

/// Why bytes are not a term.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FormatError {
    /// Where the reader was.
    pub offset: usize,
    /// What is wrong there.
    pub message: &'static str,
}

impl fmt::Display for FormatError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} at byte {} of a term", self.message, self.offset)
    }
}

impl std::error::Error for FormatError {}

/// The text of an atom.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Name<'a> {
    /// In UTF-8.
    Utf8(&'a str),
    /// A byte for each character.
    Latin1(&'a [u8]),
}

impl<'a> Name<'a> {
    /// The text in UTF-8.
    pub fn text(self) -> Cow<'a, str> {
        match self {
            Self::Utf8(text) => text.into(),
            Self::Latin1(bytes) => bytes.iter().copied().map(char::from).collect(),
        }
    }
}

/// The names of a record's fields, which have been checked.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Names<'a>(&'a [u8]);

impl<'a> Iterator for Names<'a> {
    type Item = Name<'a>;

    fn next(&mut self) -> Option<Name<'a>> {
        let mut reader = Reader { bytes: self.0, position: 0, pending: 0 };
        let name = reader.name().ok()?;
        self.0 = &self.0[reader.position..];
        Some(name)
    }
}

/// A term without its children.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Token<'a> {
    /// A short integer.
    Integer(i32),
    /// Whether it is negative, and its magnitude: the least significant byte first, and the last not zero.
    Bignum(bool, &'a [u8]),
    /// A finite float.
    Float(f64),
    /// An atom.
    Atom(Name<'a>),
    /// A proper list of bytes, which may be empty.
    String(&'a [u8]),
    /// This many elements follow, then the tail.
    List(usize),
    /// This many elements follow.
    Tuple(usize),
    /// This many keys follow, each with its value after it.
    Map(usize),
    /// Its name, the names of its fields, and how many of those follow.
    Record(Name<'a>, Names<'a>, usize),
    /// The bytes of a bitstring, and its size in bits.
    Bits(&'a [u8], usize),
    /// The number of a pid.
    Pid(u64),
    /// The number of a reference.
    Reference(u64),
}

/// The tokens of one term.
///
/// Invariant: each term that is still expected has a byte left for it, so the counts of all tokens
/// together are no more than the length of the input.
#[derive(Clone, Copy)]
pub struct Reader<'a> {
    bytes: &'a [u8],
    position: usize,
    pending: usize,
}

type Read<T> = Result<T, FormatError>;

impl<'a> Reader<'a> {
    /// Starts at the version byte.
    pub fn new(bytes: &'a [u8]) -> Read<Self> {
        let reader = Self { bytes, position: 1, pending: 1 };
        reader.require(bytes.first() == Some(&VERSION), "the version is not 131").map(|()| reader)
    }

    /// How many bytes have been read.
    pub fn position(&self) -> usize {
        self.position
    }

    /// The next token, or None when the term is complete.
    #[inline]
    pub fn token(&mut self) -> Read<Option<Token<'a>>> {
        if self.pending == 0 {
            return Ok(None);
        }
        let token = self.read_token()?;
        let children = match token {
            Token::List(count) => count + 1,
            Token::Tuple(count) | Token::Record(_, _, count) => count,
            Token::Map(count) => count * 2,
            _ => 0,
        };
        self.pending = self.pending - 1 + children;
        self.require(self.pending <= self.bytes.len() - self.position, "the bytes end early").map(|()| Some(token))
    }

    #[inline]
    fn read_token(&mut self) -> Read<Token<'a>> {
        let tag = self.number(1)? as u8;
        Ok(match tag {
            tag::BYTE => Token::Integer(self.number(1)? as i32),
            tag::INTEGER => Token::Integer(self.number(4)? as i32),
            tag::SHORT_BIGNUM => self.bignum(1)?,
            tag::BIGNUM => self.bignum(4)?,
            tag::FLOAT => self.number(8).and_then(|bits| self.float(Some(f64::from_bits(bits as u64))))?,
            tag::FLOAT_TEXT => {
                let text = self.take(31)?.split(|&byte| byte == 0).next().and_then(|text| str::from_utf8(text).ok());
                self.float(text.and_then(crate::term::syntax::plain_float))?
            }
            tag::NIL => Token::String(&[]),
            tag::STRING => Token::String(self.counted(2)?),
            tag::LIST => Token::List(self.number(4)?),
            tag::SHORT_TUPLE => Token::Tuple(self.number(1)?),
            tag::TUPLE => Token::Tuple(self.arity()?),
            tag::MAP => Token::Map(self.number(4)?),
            tag::BINARY => self.counted(4).map(|bytes| Token::Bits(bytes, bytes.len() * 8))?,
            tag::BITS => {
                let (length, last) = (self.number(4)?, self.number(1)?);
                self.require(length > 0 && (1..=8).contains(&last), "the last byte must have 1 to 8 bits")?;
                Token::Bits(self.take(length)?, length * 8 - 8 + last)
            }
            tag::RECORD => self.record()?,
            tag::PID => self.pid()?,
            tag::REFERENCE => self.reference()?,
            _ => Token::Atom(self.name_after(tag)?),
        })
    }

    #[inline]
    fn require(&self, holds: bool, message: &'static str) -> Read<()> {
        if holds { Ok(()) } else { Err(self.error(message)) }
    }

    fn error(&self, message: &'static str) -> FormatError {
        FormatError { offset: self.position, message }
    }

    #[inline]
    fn take(&mut self, length: usize) -> Read<&'a [u8]> {
        let bytes = self.bytes[self.position..].get(..length).ok_or(self.error("the bytes end early"))?;
        self.position += length;
        Ok(bytes)
    }

    #[inline]
    fn number(&mut self, width: usize) -> Read<usize> {
        Ok(self.take(width)?.iter().fold(0, |number, &byte| number << 8 | usize::from(byte)))
    }

    #[inline]
    fn counted(&mut self, width: usize) -> Read<&'a [u8]> {
        self.number(width).and_then(|length| self.take(length))
    }

    fn arity(&mut self) -> Read<usize> {
        let arity = self.number(4)?;
        self.require(arity <= MOST_TUPLE_ELEMENTS, "a tuple or record is too large").map(|()| arity)
    }

    fn float(&self, value: Option<f64>) -> Read<Token<'a>> {
        value.filter(|value| value.is_finite()).map(Token::Float).ok_or(self.error("a float is not a finite number"))
    }

    fn bignum(&mut self, width: usize) -> Read<Token<'a>> {
        let (length, sign) = (self.number(width)?, self.number(1)?);
        let bytes = self.take(length)?;
        let length = bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
        self.require(length * 8 <= MOST_INTEGER_BITS, "an integer is too large")?;
        Ok(Token::Bignum(sign != 0, &bytes[..length]))
    }

    fn name(&mut self) -> Read<Name<'a>> {
        self.number(1).and_then(|tag| self.name_after(tag as u8))
    }

    fn name_after(&mut self, tag: u8) -> Read<Name<'a>> {
        let bytes = match tag {
            tag::SHORT_ATOM | tag::SHORT_LATIN1_ATOM => self.counted(1)?,
            tag::ATOM | tag::LATIN1_ATOM => self.counted(2)?,
            _ => return Err(self.error("the tag is unknown or out of place")),
        };
        let (name, chars) = if let tag::LATIN1_ATOM | tag::SHORT_LATIN1_ATOM = tag {
            (Name::Latin1(bytes), bytes.len())
        } else {
            let text = str::from_utf8(bytes).map_err(|_| self.error("an atom is not UTF-8"))?;
            (Name::Utf8(text), text.chars().count())
        };
        self.require(chars <= MOST_ATOM_CHARS, "an atom is too long").map(|()| name)
    }

    /// Flags and a module come before the name. Neither has a meaning here.
    fn record(&mut self) -> Read<Token<'a>> {
        let (count, _, _, name) = (self.arity()?, self.take(1)?, self.name()?, self.name()?);
        let start = self.position;
        (0..count).try_for_each(|_| self.name().map(drop))?;
        Ok(Token::Record(name, Names(&self.bytes[start..self.position]), count))
    }

    fn pid(&mut self) -> Read<Token<'a>> {
        let (node, low, high, creation) = (self.name()?, self.number(4)?, self.number(4)?, self.number(4)?);
        let number = (high << 32 | low) as u64;
        let is_local = node == Name::Utf8(NODE) && creation == 0 && number.leading_zeros() >= SMALL_SHIFT;
        self.require(is_local, "a pid is of another node").map(|()| Token::Pid(number))
    }

    fn reference(&mut self) -> Read<Token<'a>> {
        const FOREIGN: &str = "a reference is of another node";
        let (words, node, creation) = (self.number(2)?, self.name()?, self.number(4)?);
        self.require(words == REFERENCE_BITS.len() && node == Name::Utf8(NODE) && creation == 0, FOREIGN)?;
        let (mut number, mut shift) = (0, 0);
        for bits in REFERENCE_BITS {
            let word = self.number(4)? as u64;
            self.require(word >> bits == 0, FOREIGN)?;
            (number, shift) = (number | word << shift, shift + bits);
        }
        Ok(Token::Reference(number))
    }
}

/// Checks that `bytes` are one literal and nothing more. A literal has no pid or reference, and where
/// its maps repeat a key, the last value counts.
pub fn check(bytes: &[u8]) -> Result<(), FormatError> {
    let mut reader = Reader::new(bytes)?;
    while let Some(token) = reader.token()? {
        reader.require(!matches!(token, Token::Pid(_) | Token::Reference(_)), "a literal has a pid or reference")?;
    }
    reader.require(reader.position == bytes.len(), "more bytes follow")
}
