//! The external term format.

use super::binaries::Block;
use super::{give, items};
use crate::env::Env;
use crate::layout::Binary;
use loomvm_spec::term::external::{Name, Reader, Token, VERSION, tag};
use loomvm_terms::{Atom, Term, external};
use miniz_oxide::inflate::stream::{InflateState, inflate};
use miniz_oxide::{DataFormat, MZFlush, MZStatus};
use std::borrow::Cow;
use std::ffi::c_uint;

/// `ERL_NIF_BIN2TERM_SAFE`: no new atom may be made.
const SAFE: c_uint = 0x2000_0000;
/// Deflate cannot shrink anything further.
const GREATEST_RATIO: usize = 1032;

/// The first term of `bytes` without compression, and how many of them it takes.
fn first_term(bytes: &[u8], is_safe: bool) -> Option<(Cow<'_, [u8]>, usize)> {
    let [VERSION, tag::COMPRESSED, rest @ ..] = bytes else {
        return measure(bytes, is_safe).map(|length| (bytes[..length].into(), length));
    };
    let (&size, stream) = rest.split_first_chunk()?;
    let size = Some(u32::from_be_bytes(size) as usize).filter(|size| size / GREATEST_RATIO <= stream.len())?;
    let mut plain = vec![0; 1 + size];
    plain[0] = VERSION;
    let done = inflate(&mut InflateState::new_boxed(DataFormat::Zlib), stream, &mut plain[1..], MZFlush::Finish);
    let is_whole = done.status == Ok(MZStatus::StreamEnd) && done.bytes_written == size;
    (is_whole && measure(&plain, is_safe).is_some())
        .then(|| (plain.into(), bytes.len() - stream.len() + done.bytes_consumed))
}

fn measure(bytes: &[u8], is_safe: bool) -> Option<usize> {
    let is_new = |name: Name<'_>| is_safe && Atom::existing(&name.text()).is_none();
    let mut reader = Reader::new(bytes).ok()?;
    while let Some(token) = reader.token().ok()? {
        let adds_atom = match token {
            Token::Atom(name) => is_new(name),
            Token::Record(name, mut fields, _) => is_new(name) || fields.any(is_new),
            _ => false,
        };
        if adds_atom {
            return None;
        }
    }
    Some(reader.position())
}

api! {
    fn enif_term_to_binary(env: &mut Env, term: Term, binary: *mut Binary) -> bool {
        let encoded = env.attempt(|heap| {
            let started = external::term_to_binary(heap, term);
            heap.finish(started)
        });
        let bytes = encoded.and_then(Term::as_bits).map(|bits| bits.to_bytes());
        give(binary, bytes.map(|bytes| Block::of(&bytes).into_binary(bytes.len())))
    }
    fn enif_binary_to_term(env: &mut Env, data: *const u8, size: usize, result: *mut Term, options: c_uint) -> usize {
        let found = matches!(options, 0 | SAFE).then(|| first_term(items(data, size), options == SAFE)).flatten();
        let Some((plain, length)) = found else { return 0 };
        let binary = env.binary(&plain);
        let term = env.attempt(|heap| {
            let started = external::binary_to_term(heap, binary);
            heap.finish(started)
        });
        if give(result, term) { length } else { 0 }
    }
}
