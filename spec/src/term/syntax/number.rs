//! Integers, floats and characters.

use super::{Parsed, Scanner};
use crate::term::external::MOST_INTEGER_BITS;
use dashu_int::IBig;
use dashu_int::ops::BitTest;

pub(super) enum Number {
    Integer(IBig),
    Float(f64),
}

/// The value of text such as `-1.5e3`, which must have digits on both sides of its point and be finite.
pub fn plain_float(text: &str) -> Option<f64> {
    let (whole, fraction) = text.split_once(['.', ','])?;
    let is_digit = |char: char| char.is_ascii_digit();
    let has_digits = whole.ends_with(is_digit) && fraction.starts_with(is_digit);
    text.replacen(',', ".", 1).parse().ok().filter(|value: &f64| has_digits && value.is_finite())
}

impl Number {
    /// A number with an optional sign. `expected` says what else could have been here.
    pub fn parse(text: &mut Scanner<'_>, expected: &str) -> Parsed<Self> {
        let is_negative = !text.eat("+") && text.eat("-");
        let number =
            if text.eat("$") { Self::Integer(u32::from(text.character()?).into()) } else { unsigned(text, expected)? };
        Ok(match number {
            Self::Integer(value) if is_negative => Self::Integer(-value),
            Self::Float(value) if is_negative => Self::Float(-value),
            number => number,
        })
    }
}

fn unsigned(text: &mut Scanner<'_>, expected: &str) -> Parsed<Number> {
    let (start, mut radix, mut whole) = (*text, 10, digits(text, 10, expected)?);
    let is_based = text.eat_adjacent("#");
    if is_based {
        let given = whole.parse().ok().filter(|radix| (2..=36).contains(radix));
        radix = given.ok_or_else(|| start.error("a base must be from 2 to 36"))?;
        whole = digits(text, radix, "a digit")?;
    }
    let too_large = || start.error(format!("an integer may have at most {MOST_INTEGER_BITS} bits"));
    if !text.eat_adjacent(".") {
        return integer(&whole, radix).map(Number::Integer).ok_or_else(too_large);
    }
    let fraction = digits(text, radix, "a digit")?;
    let marks = if is_based { ["#e", "#E"] } else { ["e", "E"] };
    let mut exponent = String::from("0");
    if marks.iter().any(|mark| text.eat_adjacent(mark)) {
        let sign = if !text.eat_adjacent("+") && text.eat_adjacent("-") { "-" } else { "" };
        exponent = format!("{sign}{}", digits(text, 10, "an exponent")?);
    }
    let value = if radix == 10 {
        plain_float(&format!("{whole}.{fraction}e{exponent}"))
    } else {
        let mantissa = integer(&(whole + &fraction), radix).ok_or_else(too_large)?.to_f64().value();
        let scale = |exponent: f64| libm::pow(radix.into(), exponent - fraction.len() as f64);
        exponent.parse().ok().map(|exponent| mantissa * scale(exponent)).filter(|value| value.is_finite())
    };
    value.map(Number::Float).ok_or_else(|| start.error("this float is out of range"))
}

/// None if it is too large. Length alone refuses what would take long to convert.
fn integer(digits: &str, radix: u32) -> Option<IBig> {
    let least_bits = digits.trim_start_matches('0').len().saturating_sub(1) * radix.ilog2() as usize;
    let value = (least_bits <= MOST_INTEGER_BITS).then(|| IBig::from_str_radix(digits, radix).ok())??;
    (value.bit_len() <= MOST_INTEGER_BITS).then_some(value)
}

/// One digit or more, without the underscores that may stand between two.
fn digits(text: &mut Scanner<'_>, radix: u32, expected: &str) -> Parsed<String> {
    let mut digits = String::new();
    loop {
        match text.take_while(|char| char.is_digit(radix)) {
            "" => return Err(text.unexpected(if digits.is_empty() { expected } else { "a digit" })),
            group => digits += group,
        }
        if !text.eat_adjacent("_") {
            return Ok(digits);
        }
    }
}
