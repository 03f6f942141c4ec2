//! The bit syntax: `<<Value:Size/Specifier-Specifier, ...>>`.

use super::{DEEPEST_BITSTRING, Number, Parsed, Scanner};
use crate::term::bits;

#[derive(Default)]
pub(super) struct Bitstring {
    pub bytes: Vec<u8>,
    pub size: usize,
}

enum Value {
    /// One number, or the characters of a string.
    Numbers(Vec<Number>),
    Bits(Bitstring),
}

#[derive(Clone, Copy, PartialEq)]
enum Type {
    Integer,
    Float,
    Binary,
    Bits,
    /// With the bits of a code unit.
    Utf(usize),
}

struct Format {
    ty: Type,
    /// In bits.
    size: Option<usize>,
    is_little: bool,
}

/// What follows `<<`.
pub(super) fn parse(text: &mut Scanner<'_>, depth: usize) -> Parsed<Bitstring> {
    if depth > DEEPEST_BITSTRING {
        return Err(text.error(format!("bitstrings may nest at most {DEEPEST_BITSTRING} deep")));
    }
    let mut all = Bitstring::default();
    if text.eat(">>") {
        return Ok(all);
    }
    loop {
        let (_, start) = (text.peek(), *text);
        match (value(text, depth)?, format(text)?) {
            (Value::Bits(part), format) => all.push_bits(&part, &format, &start)?,
            (Value::Numbers(numbers), format) => {
                numbers.iter().try_for_each(|number| all.push_number(number, &format, &start))?;
            }
        }
        if !text.eat(",") {
            return text.expect(">>", "`,` or `>>`").map(|()| all);
        }
    }
}

fn value(text: &mut Scanner<'_>, depth: usize) -> Parsed<Value> {
    let is_parenthesized = text.eat("(");
    let value = if text.eat("<<") {
        Value::Bits(parse(text, depth + 1)?)
    } else if text.peek() == Some('"') {
        Value::Numbers(text.strings()?.chars().map(|char| Number::Integer(u32::from(char).into())).collect())
    } else {
        Value::Numbers(vec![Number::parse(text, "a number, a string or a bitstring")?])
    };
    if is_parenthesized { text.expect(")", "`)`").map(|()| value) } else { Ok(value) }
}

fn count(text: &mut Scanner<'_>) -> Parsed<usize> {
    let start = *text;
    match Number::parse(text, "a size")? {
        Number::Integer(count) => usize::try_from(count).ok(),
        Number::Float(_) => None,
    }
    .ok_or_else(|| start.error("this is not a possible size"))
}

fn format(text: &mut Scanner<'_>) -> Parsed<Format> {
    let size = text.eat(":").then(|| count(text)).transpose()?;
    let (mut ty, mut unit, mut is_little, mut separator) = (Type::Integer, None, false, "/");
    while text.eat(separator) {
        let start = *text;
        match text.name()?.as_str() {
            "integer" => ty = Type::Integer,
            "float" => ty = Type::Float,
            "binary" | "bytes" => ty = Type::Binary,
            "bitstring" | "bits" => ty = Type::Bits,
            "utf8" => ty = Type::Utf(8),
            "utf16" => ty = Type::Utf(16),
            "utf32" => ty = Type::Utf(32),
            "big" => is_little = false,
            // The same text must give the same bytes on every machine.
            "little" | "native" => is_little = true,
            "signed" | "unsigned" => {}
            "unit" if size.is_some() && text.eat(":") => unit = Some(count(text)?),
            other => return Err(start.error(format!("`{}` does not apply to this segment", other.escape_debug()))),
        }
        separator = "-";
    }
    let unit = unit.unwrap_or(if ty == Type::Binary { 8 } else { 1 });
    Ok(Format { ty, size: size.map(|size| size.saturating_mul(unit)), is_little })
}

impl Bitstring {
    /// Makes room for `count` more bits, and gives their position.
    fn grow(&mut self, count: usize, place: &Scanner<'_>) -> Parsed<usize> {
        place.require_size(self.size.saturating_add(count) / 8)?;
        self.size += count;
        self.bytes.resize(self.size.div_ceil(8), 0);
        Ok(self.size - count)
    }

    fn push_word(&mut self, word: u64, count: usize, format: &Format, place: &Scanner<'_>) -> Parsed<()> {
        let at = self.grow(count, place)?;
        bits::write(&mut self.bytes, at, count, if format.is_little { bits::to_little(word, count) } else { word });
        Ok(())
    }

    fn push_bits(&mut self, part: &Self, format: &Format, place: &Scanner<'_>) -> Parsed<()> {
        let count = format.size.unwrap_or(part.size);
        match format.ty {
            _ if count > part.size => return Err(place.error("the bitstring is shorter than its segment")),
            Type::Binary if format.size.is_some() || count.is_multiple_of(8) => {}
            Type::Bits => {}
            _ => return Err(place.error("a bitstring needs `/bits`, or `/binary` if it is whole bytes")),
        }
        self.grow(count, place).map(|at| bits::copy(&mut self.bytes, at, &part.bytes, 0, count))
    }

    fn push_number(&mut self, number: &Number, format: &Format, place: &Scanner<'_>) -> Parsed<()> {
        match (format.ty, number) {
            (Type::Integer, Number::Integer(value)) => {
                let count = format.size.unwrap_or(8);
                let at = self.grow(count, place)?;
                bits::write_integer(&mut self.bytes, at, count, &value.to_le_bytes(), format.is_little);
                Ok(())
            }
            (Type::Float, _) => {
                let value = match number {
                    Number::Integer(value) => value.to_f64().value(),
                    Number::Float(value) => *value,
                };
                let count = format.size.unwrap_or(64);
                let word = bits::from_float(value, count).filter(|_| value.is_finite());
                let word = word.ok_or_else(|| place.error("a float must be finite, and of 16, 32 or 64 bits"))?;
                self.push_word(word, count, format, place)
            }
            (Type::Utf(unit), Number::Integer(value)) if format.size.is_none() => {
                let char = u32::try_from(value).ok().and_then(char::from_u32);
                let char = char.ok_or_else(|| place.error("this is not a code point"))?;
                let mut push = |word: u32| self.push_word(word.into(), unit, format, place);
                match unit {
                    8 => char.encode_utf8(&mut [0; 4]).bytes().try_for_each(|byte| push(byte.into())),
                    16 => char.encode_utf16(&mut [0; 2]).iter().try_for_each(|&half| push(half.into())),
                    _ => push(char.into()),
                }
            }
            _ => Err(place.error("this value does not fit the type and size of its segment")),
        }
    }
}
