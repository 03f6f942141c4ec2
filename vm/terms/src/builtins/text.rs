//! Numbers and atoms to and from text, which is a list of characters or a binary.

use super::lists::each;
use crate::number::text;
use crate::work::{ready, sliced};
use crate::{Atom, Heap, Outcome, Term, ops};
use loomvm_spec::term::external::MOST_ATOM_CHARS;
use loomvm_spec::term::syntax::plain_float;

/// The most characters that Erlang makes of a float.
const LONGEST_FLOAT: usize = 255;

/// Makes a term of text.
pub(super) type Make = fn(&mut Heap, &str) -> Outcome;

pub(super) fn list(heap: &mut Heap, text: &str) -> Outcome {
    heap.allow(text.len() * 2 * size_of::<Term>())?;
    heap.charge(text.len());
    Ok(heap.list(text.chars().map(|char| Term::count(char as usize))))
}

pub(super) fn binary(heap: &mut Heap, text: &str) -> Outcome {
    heap.binary(text.as_bytes())
}

pub(super) fn from_list(
    heap: &mut Heap,
    mut list: Term,
    read: impl Fn(&mut Heap, &[u8]) -> Outcome + Send + 'static,
) -> Outcome {
    let mut bytes = smallvec::SmallVec::<[u8; 32]>::new();
    sliced(heap, move |heap, steps| {
        ready!(each(heap, steps, &mut list, |heap, element| {
            heap.need(element.as_small().and_then(|code| code.try_into().ok())).map(|byte| bytes.push(byte))
        }));
        read(heap, &bytes).map(Some)
    })
}

pub(super) fn from_binary(heap: &mut Heap, binary: Term, read: impl Fn(&mut Heap, &[u8]) -> Outcome) -> Outcome {
    heap.need(binary.as_binary()).and_then(|bits| read(heap, &bits.to_bytes()))
}

fn radix(heap: &mut Heap, base: Term) -> Outcome<u32> {
    heap.need(base.as_small().filter(|base| (2..=36).contains(base))).map(|base| base as u32)
}

pub(super) fn of_integer(heap: &mut Heap, integer: Term, base: Term, make: Make) -> Outcome {
    let (value, radix, mut digits) = (heap.need(integer.as_integer())?, radix(heap, base)?, String::with_capacity(24));
    text::write_integer(heap, &mut digits, value, radix);
    make(heap, &digits)
}

pub(super) fn to_integer(heap: &mut Heap, digits: &[u8], base: Term) -> Outcome {
    radix(heap, base).and_then(|radix| text::parse_integer(heap, digits, radix))
}

pub(super) fn to_float(heap: &mut Heap, digits: &[u8]) -> Outcome {
    heap.charge(digits.len());
    heap.need(str::from_utf8(digits).ok().and_then(plain_float)).map(|value| heap.float(value))
}

pub(super) fn atom_text(term: Term) -> Option<&'static str> {
    term.as_atom().map(Atom::text)
}

pub(super) fn of_float(heap: &mut Heap, float: Term, mut options: Term, make: Make) -> Outcome {
    let (value, mut notation, mut decimals, mut is_compact) = (heap.need(float.as_float())?, "scientific", 20, false);
    while let Some((option, rest)) = options.as_cons() {
        match (atom_text(option), option.as_tuple()) {
            (Some("compact"), _) => is_compact = true,
            (Some("short"), _) => notation = "short",
            (_, Some(&[name, count])) => {
                let name = atom_text(name).filter(|name| matches!(*name, "decimals" | "scientific"));
                (notation, decimals) =
                    heap.need(name.zip(count.as_small().filter(|&count| count <= LONGEST_FLOAT as i64)))?;
            }
            _ => return Err(heap.badarg()),
        }
        options = rest;
    }
    let mut digits = String::new();
    match (notation, usize::try_from(decimals).ok()) {
        ("short", _) => text::write_float(&mut digits, value),
        ("scientific", decimals) => digits = text::scientific(value, decimals.unwrap_or(6)),
        (_, decimals) => {
            digits = text::fixed(value, heap.need(decimals)?);
            while is_compact && decimals > Some(0) && digits.ends_with('0') && !digits.ends_with(".0") {
                digits.pop();
            }
        }
    }
    heap.require(options == Term::NIL && digits.len() <= LONGEST_FLOAT)?;
    make(heap, &digits)
}

fn is_latin1(heap: &mut Heap, encoding: Option<Term>) -> Outcome<bool> {
    match encoding.map_or(Some("utf8"), atom_text) {
        Some(name @ ("latin1" | "utf8" | "unicode")) => Ok(name == "latin1"),
        _ => Err(heap.badarg()),
    }
}

pub(super) fn atom_to_binary(heap: &mut Heap, atom: Term, encoding: Option<Term>) -> Outcome {
    let text = heap.need(atom_text(atom))?;
    if !is_latin1(heap, encoding)? {
        return binary(heap, text);
    }
    let bytes: Vec<u8> = heap.need(text.chars().map(|char| char.try_into().ok()).collect())?;
    heap.binary(&bytes)
}

pub(super) fn existing_atom(heap: &mut Heap, text: &str) -> Outcome {
    heap.need(Atom::existing(text)).map(Atom::term)
}

pub(super) fn list_to_atom(heap: &mut Heap, mut list: Term, make: Make) -> Outcome {
    let (mut text, mut places) = (String::new(), 0..MOST_ATOM_CHARS);
    while let Some((head, tail)) = list.as_cons() {
        places.next().ok_or_else(|| heap.system_limit())?;
        text.push(heap.need(ops::as_char(head))?);
        list = tail;
    }
    heap.require(list == Term::NIL).and_then(|()| make(heap, &text))
}

pub(super) fn binary_to_atom(heap: &mut Heap, binary: Term, encoding: Option<Term>, make: Make) -> Outcome {
    let (bytes, is_latin1) = (heap.need(binary.as_binary())?.to_bytes(), is_latin1(heap, encoding)?);
    if is_latin1 {
        return make(heap, &bytes.iter().take(MOST_ATOM_CHARS + 1).copied().map(char::from).collect::<String>());
    }
    heap.need(str::from_utf8(&bytes).ok()).and_then(|text| make(heap, text))
}
