//! `io:format`. A directive is `~`, then optionally `WIDTH.PRECISION.PAD` and modifiers, then a letter.

use super::text::atom_text;
use super::unicode::Gatherer;
use crate::number::text::{split_scientific, write_integer};
use crate::print::print_with_strings;
use crate::work::Steps;
use crate::{Heap, Outcome, Term, atoms, ops, print};
use std::iter::{Peekable, repeat_n};
use std::str::Chars;

pub(super) fn write(heap: &mut Heap, control: Term, args: Term) -> Outcome {
    let text = format(heap, control, args)?;
    heap.write_output(text.as_bytes()).map(|()| atoms::OK)
}

pub(super) fn format(heap: &mut Heap, control: Term, args: Term) -> Outcome<String> {
    let control = text_of(heap, control, control.as_bits().is_some())?;
    let (mut formatter, mut out) = (Formatter { heap, control: control.chars().peekable(), args }, String::new());
    while let Some(char) = formatter.control.next() {
        if char == '~' {
            out += &formatter.directive()?
        } else {
            out.push(char)
        }
        formatter.heap.allow(out.len())?;
    }
    formatter.heap.charge(out.len());
    formatter.heap.require(formatter.args == Term::NIL).map(|()| out)
}

/// The text of an atom, a binary or a nested list.
fn text_of(heap: &mut Heap, data: Term, is_latin1: bool) -> Outcome<String> {
    let mut gatherer = Gatherer::new(data, is_latin1);
    while data.as_atom().is_none() {
        match gatherer.advance(heap, &mut Steps::new())? {
            Some(true) => return Ok(gatherer.text),
            // Like Erlang, it takes a binary that is not UTF-8 for Latin-1.
            Some(false) if !is_latin1 => return text_of(heap, data, true),
            Some(false) => return Err(heap.badarg()),
            None => heap.poll()?,
        }
    }
    heap.need(atom_text(data).filter(|text| !is_latin1 || text.chars().all(|char| char <= 'ÿ'))).map(str::to_owned)
}

struct Formatter<'a> {
    heap: &'a mut Heap,
    control: Peekable<Chars<'a>>,
    args: Term,
}

impl Formatter<'_> {
    fn arg(&mut self) -> Outcome {
        let arg;
        (arg, self.args) = self.heap.need(self.args.as_cons())?;
        Ok(arg)
    }

    fn eat(&mut self, char: char) -> bool {
        self.control.next_if_eq(&char).is_some()
    }

    fn number(&mut self) -> Outcome<Option<i64>> {
        let sign = if self.eat('-') { -1 } else { 1 };
        let mut number =
            if self.eat('*') { Some(self.arg().and_then(|arg| self.heap.need(arg.as_small()))?) } else { None };
        while let Some(digit) = self.control.next_if(char::is_ascii_digit) {
            number = Some(number.unwrap_or(0).saturating_mul(10).saturating_add(digit as i64 - '0' as i64));
        }
        self.heap.require(number.is_none_or(|number| number.unsigned_abs() <= u32::MAX.into()))?;
        self.heap.allow(number.map_or(0, |number| number.unsigned_abs() as usize))?;
        Ok(number.map(|number| number * sign))
    }

    fn character(&mut self) -> Outcome<char> {
        self.arg().and_then(|arg| self.heap.need(ops::as_char(arg)))
    }

    fn directive(&mut self) -> Outcome<String> {
        let width = self.number()?;
        let precision = if self.eat('.') { self.number()? } else { None };
        let precision = precision.map(|precision| self.heap.need(usize::try_from(precision).ok())).transpose()?;
        let pad = match self.eat('.').then(|| self.control.next()).flatten() {
            Some('*') => self.character()?,
            pad => pad.unwrap_or(' '),
        };
        let modifiers: String = std::iter::from_fn(|| self.control.next_if(|char| "tlk".contains(*char))).collect();
        let (field, letter) = (width.map(|width| width.unsigned_abs() as usize), self.heap.need(self.control.next())?);
        let text = match letter {
            'n' => return Ok("\n".repeat(field.unwrap_or(1))),
            'i' => return self.arg().map(|_| String::new()),
            '~' => "~".repeat(precision.or(field).unwrap_or(1)),
            'c' => repeat_n(self.character()?, precision.or(field).unwrap_or(1)).collect(),
            'p' if !modifiers.contains('l') => return self.arg().and_then(|arg| print_with_strings(self.heap, arg)),
            'w' | 'p' => self.arg().and_then(|arg| print(self.heap, arg))?,
            's' => {
                let text = self.arg().and_then(|arg| text_of(self.heap, arg, !modifiers.contains('t')))?;
                match precision {
                    Some(precision) => text.chars().chain(std::iter::repeat(pad)).take(precision).collect(),
                    None => text.chars().take(field.unwrap_or(usize::MAX)).collect(),
                }
            }
            'b' | 'B' => {
                let (arg, radix, mut digits) = (self.arg()?, precision.unwrap_or(10), String::new());
                let value = self.heap.need(arg.as_integer().filter(|_| (2..=36).contains(&radix)))?;
                write_integer(self.heap, &mut digits, value, radix as u32);
                if letter == 'b' { digits.to_ascii_lowercase() } else { digits }
            }
            'f' | 'e' => {
                let (arg, precision) = (self.arg()?, precision.unwrap_or(6));
                let value = self.heap.need(arg.as_float().filter(|_| precision > usize::from(letter == 'e')))?;
                float(value, precision, letter == 'e')
            }
            _ => return Err(self.heap.badarg()),
        };
        let Some(field) = field else { return Ok(text) };
        Ok(match field.checked_sub(text.chars().count()) {
            None => "*".repeat(field),
            Some(spare) if width < Some(0) => text.chars().chain(repeat_n(pad, spare)).collect(),
            Some(spare) => repeat_n(pad, spare).chain(text.chars()).collect(),
        })
    }
}

/// Erlang starts from 21 digits, and rounds a half up. `precision` counts the digits after the point, or all of them.
fn float(value: f64, precision: usize, is_scientific: bool) -> String {
    let (digits, exponent) = split_scientific(&format!("{value:.20e}"));
    let (zeros, whole) =
        if is_scientific { (0, 1) } else { ((-exponent).max(0) as usize, exponent.max(0) as usize + 1) };
    let kept = if is_scientific { precision } else { whole + precision };
    let mut digits: Vec<u8> =
        repeat_n(b'0', zeros + 1).chain(digits.bytes()).chain(std::iter::repeat(b'0')).take(kept + 2).collect();
    if digits.pop() >= Some(b'5') {
        let last = digits.iter().rposition(|&digit| digit != b'9').unwrap_or(0);
        digits[last] += 1;
        digits[last + 1..].fill(b'0');
    }
    let (has_carried, sign) = (digits[0] != b'0', if value.is_sign_negative() { "-" } else { "" });
    let digits = String::from_utf8_lossy(&digits[usize::from(!has_carried)..]);
    if is_scientific {
        return format!("{sign}{}.{}e{:+}", &digits[..1], &digits[1..kept], exponent + i32::from(has_carried));
    }
    let (whole, fraction) = digits.split_at(digits.len() - precision);
    format!("{sign}{whole}.{fraction}")
}
