//! Nested lists of code points and of binaries in UTF-8.

use super::binaries::{Leaf, Leaves};
use super::text::Make;
use crate::work::{Steps, ready, sliced};
use crate::{Heap, Outcome, Term, atoms};

/// Gathers the text of such data.
pub(super) struct Gatherer {
    leaves: Leaves,
    pub text: String,
    /// Bytes that are no character yet, or that follow an error.
    unread: Vec<u8>,
    /// An integer that is no code point, or that cut a character short.
    refused: Option<i64>,
    /// Whether a byte of a binary is a character, and so must an integer be.
    is_latin1: bool,
}

impl Gatherer {
    pub fn new(data: Term, is_latin1: bool) -> Self {
        Self { leaves: Leaves::new(data), text: String::new(), unread: Vec::new(), refused: None, is_latin1 }
    }

    /// Whether all was text. None if the steps run out first.
    pub fn advance(&mut self, heap: &mut Heap, steps: &mut Steps) -> Outcome<Option<bool>> {
        let end = self.leaves.walk(heap, steps, |heap, leaf| match leaf {
            Leaf::Integer(code) => {
                let char = u32::try_from(code).ok().and_then(char::from_u32);
                let char = char.filter(|_| self.unread.is_empty() && (code < 256 || !self.is_latin1));
                self.refused = char.is_none().then_some(code);
                self.text.extend(char);
                Ok(char.is_some())
            }
            Leaf::Binary(bits) => {
                heap.allow(self.text.len() + bits.size() / 8)?;
                if self.is_latin1 {
                    self.text.extend(bits.to_bytes().iter().copied().map(char::from));
                    return Ok(true);
                }
                self.unread.extend_from_slice(&bits.to_bytes());
                let valid = self.unread.utf8_chunks().next().map_or("", |chunk| chunk.valid());
                self.text.push_str(valid);
                self.unread.drain(..valid.len());
                Ok(str::from_utf8(&self.unread).err().is_none_or(|error| error.error_len().is_none()))
            }
        });
        heap.allow(self.text.len())?;
        Ok(end?.map(|has_ended| has_ended && self.unread.is_empty()))
    }

    /// `{incomplete, Done, Bytes}`, or `{error, Done, Rest}` where the rest is again such data.
    fn failure(&self, heap: &mut Heap, done: Term, was_binary: bool) -> Outcome {
        let bytes = heap.binary(&self.unread)?;
        let is_cut_short =
            self.refused.is_none() && str::from_utf8(&self.unread).is_err_and(|error| error.error_len().is_none());
        let mut rest = bytes;
        if !is_cut_short && !was_binary {
            let refused = self.refused.map(|code| heap.integer(code));
            let mut parts: Vec<_> = (!self.unread.is_empty())
                .then_some(bytes)
                .into_iter()
                .chain(refused)
                .chain(self.leaves.rests())
                .collect();
            let tail = parts.pop_if(|last| last.as_cons().is_some()).unwrap_or(Term::NIL);
            rest = parts.into_iter().rfold(tail, |tail, head| heap.cons(head, tail));
        }
        Ok(heap.tuple(&[if is_cut_short { atoms::INCOMPLETE } else { atoms::ERROR }, done, rest]))
    }
}

pub(super) fn convert(heap: &mut Heap, data: Term, make: Make) -> Outcome {
    let mut gatherer = Gatherer::new(data, false);
    sliced(heap, move |heap, steps| {
        let is_text = ready!(gatherer.advance(heap, steps));
        let done = make(heap, &gatherer.text)?;
        if is_text { Ok(Some(done)) } else { gatherer.failure(heap, done, data.as_bits().is_some()).map(Some) }
    })
}
