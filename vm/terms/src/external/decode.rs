//! Makes terms of tokens. Children wait on a stack until their parent is complete.

use crate::bits::Bits;
use crate::work::{Steps, sliced};
use crate::{Cause, Heap, Outcome, RecordType, Term, map};
use loomvm_spec::term::external::{Reader, Token, VERSION, tag};

#[derive(Clone, Copy)]
enum Parent {
    List,
    Tuple,
    Map,
    Record(RecordType),
}

#[derive(Default)]
struct Decoder {
    /// Each with the places among `values` of its first child, and after its last.
    open: Vec<(Parent, usize, usize)>,
    values: Vec<Term>,
    may_repeat_keys: bool,
}

/// The term of a checked literal. The last value of a repeated key wins. It never suspends.
pub fn decode_literal(heap: &mut Heap, bytes: &[u8]) -> Outcome {
    let (mut reader, mut decoder) =
        (heap.need(Reader::new(bytes).ok())?, Decoder { may_repeat_keys: true, ..Decoder::default() });
    loop {
        if let Some(term) = decoder.advance(heap, &mut Steps::new(), &mut reader)? {
            return Ok(term);
        }
        heap.poll()?;
    }
}

/// `binary_to_term/1`. Bytes after the term are ignored.
pub fn binary_to_term(heap: &mut Heap, binary: Term) -> Outcome {
    let bits = heap.need(binary.as_binary())?;
    let plain = match bits.aligned() {
        Some([VERSION, tag::COMPRESSED, rest @ ..]) => inflate(heap, rest)?,
        Some(bytes) => {
            let (mut reader, mut decoder) = (heap.need(Reader::new(bytes).ok())?, Decoder::default());
            return sliced(heap, move |heap, steps| decoder.advance(heap, steps, &mut reader));
        }
        None => heap.bitstring(bits)?,
    };
    binary_to_term(heap, plain)
}

/// A binary in the format without compression.
fn inflate(heap: &mut Heap, bytes: &[u8]) -> Outcome {
    let (&size, stream) = heap.need(bytes.split_first_chunk())?;
    let size = u32::from_be_bytes(size) as usize;
    heap.allow(size)?;
    let plain = miniz_oxide::inflate::decompress_to_vec_zlib_with_limit(stream, size).ok();
    let mut plain = heap.need(plain.filter(|plain| plain.len() == size && plain.first() != Some(&tag::COMPRESSED)))?;
    heap.charge(size);
    plain.insert(0, VERSION);
    heap.binary(&plain)
}

impl Decoder {
    fn advance(&mut self, heap: &mut Heap, steps: &mut Steps, reader: &mut Reader<'_>) -> Outcome<Option<Term>> {
        while steps.take() {
            let Some(token) = heap.need(reader.token().ok())? else { return Ok(self.values.pop()) };
            let leaf = self.take(heap, steps, token)?;
            self.values.extend(leaf);
            while let Some((parent, start, _)) = self.open.pop_if(|&mut (_, _, end)| end == self.values.len()) {
                let term = self.close(heap, parent, &self.values[start..])?;
                self.values.truncate(start);
                self.values.push(term);
            }
        }
        Ok(None)
    }

    /// The term of a token that has no children to wait for.
    fn take(&mut self, heap: &mut Heap, steps: &mut Steps, token: Token<'_>) -> Outcome<Option<Term>> {
        let mut open = |parent, count: usize| {
            self.open.push((parent, self.values.len(), self.values.len() + count));
            Ok(None)
        };
        Ok(Some(match token {
            Token::Integer(value) => heap.integer(value.into()),
            Token::Bignum(is_negative, bytes) => {
                let word = |bytes: &[u8]| bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte));
                heap.build_integer(is_negative, bytes.len().div_ceil(8), |out| out.extend(bytes.chunks(8).map(word)))?
            }
            Token::Float(value) => heap.float(value),
            Token::Atom(name) => heap.atom(&name.text())?,
            Token::String(bytes) => {
                steps.spend(bytes.len());
                heap.list(bytes.iter().map(|&byte| Term::count(byte.into())))
            }
            Token::Bits(bytes, size) => {
                heap.need(Bits::from(bytes).part(0, size)).and_then(|bits| heap.bitstring(bits))?
            }
            Token::Pid(number) => Term::pid(number),
            Token::Reference(number) => heap.reference(number),
            Token::List(count) => return open(Parent::List, count + 1),
            Token::Tuple(count) => return open(Parent::Tuple, count),
            Token::Map(count) => return open(Parent::Map, count * 2),
            Token::Record(name, fields, count) => {
                let ty = RecordType::intern(&name.text(), fields.map(|field| field.text()), &heap.environment().atoms);
                return open(Parent::Record(ty.ok_or_else(|| heap.fail(Cause::AtomQuota))?), count);
            }
        }))
    }

    fn close(&self, heap: &mut Heap, parent: Parent, children: &[Term]) -> Outcome {
        Ok(match parent {
            Parent::List => {
                children.iter().copied().rev().reduce(|tail, head| heap.cons(head, tail)).unwrap_or(Term::NIL)
            }
            Parent::Tuple => heap.tuple(children),
            Parent::Record(ty) => heap.record(ty, children),
            Parent::Map => {
                let term = map::from_pairs(heap, children.as_chunks().0.iter().copied())?;
                let size = map::expect(heap, term)?.size();
                heap.require(self.may_repeat_keys || size * 2 == children.len()).map(|()| term)?
            }
        })
    }
}
