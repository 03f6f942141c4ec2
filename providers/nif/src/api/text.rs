//! Atoms and strings, in Latin-1 and UTF-8.

use super::terms::each_element;
use super::{give, items};
use crate::env::{Env, on_scratch};
use loomvm_spec::term::external::MOST_ATOM_CHARS;
use loomvm_terms::{Atom, Term, describe};
use std::borrow::Cow;
use std::ffi::{CStr, c_char, c_int, c_uint};

const LATIN1: c_int = 1;
const UTF8: c_int = 2;
/// `%T` cuts a term after about this many bytes, unless it has a precision.
const LONGEST_TERM: usize = 100_000;

fn decode(bytes: &[u8], encoding: c_int) -> Option<Cow<'_, str>> {
    match encoding {
        LATIN1 if !bytes.is_ascii() => Some(bytes.iter().copied().map(char::from).collect()),
        LATIN1 | UTF8 => str::from_utf8(bytes).ok().map(Cow::Borrowed),
        _ => None,
    }
}

fn encode(character: char, encoding: c_int, bytes: &mut [u8; 4]) -> Option<&[u8]> {
    match encoding {
        LATIN1 => {
            bytes[0] = character.try_into().ok()?;
            Some(&bytes[..1])
        }
        UTF8 => Some(character.encode_utf8(bytes).as_bytes()),
        _ => None,
    }
}

fn character(term: Term) -> Option<char> {
    char::from_u32(term.as_count()?.try_into().ok()?)
}

fn atom_bytes(term: Term, encoding: c_int) -> Option<Cow<'static, [u8]>> {
    let text = term.as_atom()?.text();
    match encoding {
        LATIN1 if !text.is_ascii() => text.chars().map(|character| u8::try_from(character).ok()).collect(),
        LATIN1 | UTF8 => Some(text.as_bytes().into()),
        _ => None,
    }
}

/// # Safety
/// `env` must be null or valid.
unsafe fn atom(env: *mut Env, name: &[u8], encoding: c_int) -> Option<Term> {
    let text = decode(name, encoding)
        .filter(|text| text.len() <= MOST_ATOM_CHARS || text.chars().count() <= MOST_ATOM_CHARS)?;
    // SAFETY: passed on from the caller.
    match unsafe { env.as_mut() } {
        Some(env) => env.attempt(|heap| heap.atom(&text)),
        None => on_scratch(|heap| heap.atom(&text)),
    }
}

api! {
    fn enif_make_atom(env: *mut Env, name: *const c_char) -> Option<Term> {
        atom(env, CStr::from_ptr(name).to_bytes(), LATIN1).or_else(|| env.as_mut()?.badarg())
    }
    fn enif_make_atom_len(env: *mut Env, name: *const u8, length: usize) -> Option<Term> {
        atom(env, items(name, length), LATIN1).or_else(|| env.as_mut()?.badarg())
    }
    fn enif_make_new_atom(env: *mut Env, name: *const c_char, result: *mut Term, encoding: c_int) -> bool {
        give(result, atom(env, CStr::from_ptr(name).to_bytes(), encoding))
    }
    fn enif_make_new_atom_len(env: *mut Env, name: *const u8, length: usize, result: *mut Term, encoding: c_int) -> bool {
        give(result, atom(env, items(name, length), encoding))
    }
    fn enif_make_existing_atom(env: *mut Env, name: *const c_char, result: *mut Term, encoding: c_int) -> c_int {
        enif_make_existing_atom_len(env, name.cast(), libc::strlen(name), result, encoding)
    }
    fn enif_make_existing_atom_len(_env: *mut Env, name: *const u8, length: usize, result: *mut Term, encoding: c_int) -> bool {
        give(result, decode(items(name, length), encoding).and_then(|text| Atom::existing(&text)).map(Atom::term))
    }
    fn enif_get_atom_length(_env: *mut Env, term: Term, length: *mut c_uint, encoding: c_int) -> bool {
        give(length, atom_bytes(term, encoding).map(|bytes| bytes.len() as c_uint))
    }
    fn enif_get_atom(_env: *mut Env, term: Term, buffer: *mut u8, size: c_uint, encoding: c_int) -> c_int {
        let Some(bytes) = atom_bytes(term, encoding).filter(|bytes| bytes.len() < size as usize) else { return 0 };
        buffer.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
        *buffer.add(bytes.len()) = 0;
        bytes.len() as c_int + 1
    }

    fn enif_make_string(env: *mut Env, text: *const c_char, encoding: c_int) -> u64 {
        enif_make_string_len(env, text.cast(), libc::strlen(text), encoding)
    }
    fn enif_make_string_len(env: &mut Env, text: *const u8, length: usize, encoding: c_int) -> Option<Term> {
        let Some(text) = decode(items(text, length), encoding) else { return env.badarg() };
        Some(env.heap().list(text.chars().map(|character| Term::count(character as usize))))
    }
    fn enif_get_string_length(_env: *mut Env, list: Term, length: *mut c_uint, encoding: c_int) -> bool {
        let mut total: c_uint = 0;
        let end = each_element(list, |element| {
            total = total.checked_add(encode(character(element)?, encoding, &mut [0; 4])?.len() as c_uint)?;
            Some(())
        });
        give(length, end.map(|()| total))
    }
    fn enif_get_string(_env: *mut Env, list: Term, buffer: *mut u8, size: c_uint, encoding: c_int) -> c_int {
        if size == 0 {
            return 0;
        }
        let (mut filled, mut is_cut, mut scratch) = (0, false, [0; 4]);
        let end = each_element(list, |element| {
            let bytes = encode(character(element)?, encoding, &mut scratch)?;
            is_cut = filled + bytes.len() >= size as usize;
            (!is_cut).then(|| {
                buffer.add(filled).copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
                filled += bytes.len();
            })
        });
        let (terminator, result) = match end {
            Some(()) => (filled, filled as c_int + 1),
            None if is_cut => (filled, (size as c_int).wrapping_neg()),
            None => (0, 0),
        };
        *buffer.add(terminator) = 0;
        result
    }

    /// For `%T` in `variadic.c`: the text of a term, to be freed. A negative `most` is no precision.
    fn loomvm_nif_term_text(term: Term, most: c_int) -> *mut c_char {
        let text = on_scratch(|heap| Ok(describe(heap, term, most.try_into().unwrap_or(LONGEST_TERM)))).unwrap_or_default();
        libc::strndup(text.as_ptr().cast(), text.len())
    }
}
