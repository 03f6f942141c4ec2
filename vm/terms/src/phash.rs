//! `phash2`, which gives the same number as Erlang for every term that both have.
//! It folds the parts of a term into one word with Bob Jenkins's 1996 mixing function.

use crate::bits::Bits;
use crate::number::Integer;
use crate::work::Steps;
use crate::{Heap, Outcome, Term, View};

const GOLDEN: u32 = 0x9e37_79b9;

/// Each kind of part mixes in its own multiple of the golden ratio.
const fn salt(kind: u32) -> u32 {
    GOLDEN.wrapping_mul(kind)
}

fn mix(mut words: [u32; 3]) -> [u32; 3] {
    for (step, shift) in [13, 8, 13, 12, 16, 5, 3, 10, 15].into_iter().enumerate() {
        let (other, last) = (words[(step + 1) % 3], words[(step + 2) % 3]);
        let stirred = if step % 3 == 1 { last << shift } else { last >> shift };
        words[step % 3] = words[step % 3].wrapping_sub(other).wrapping_sub(last) ^ stirred;
    }
    words
}

enum Pending {
    Term(Term),
    /// An entry of a map has been hashed.
    Entry,
    /// A map has ended, with the hash before it and the entries of the map around it.
    Map(u32, u32),
}

#[derive(Default)]
struct State {
    hash: u32,
    /// The hashes of a map's entries, joined so that their order does not matter.
    entries: u32,
    pending: Vec<Pending>,
}

/// All 32 bits. Arrays, objects and references hash by identity.
pub fn phash2(heap: &mut Heap, term: Term) -> Outcome<u32> {
    let (mut state, mut steps) = (State::default(), Steps::new());
    state.term(term, &mut steps);
    while let Some(next) = state.pending.pop() {
        match next {
            Pending::Term(term) => state.term(term, &mut steps),
            Pending::Entry => state.entries ^= std::mem::take(&mut state.hash),
            Pending::Map(before, outer) => {
                let entries = std::mem::replace(&mut state.entries, outer);
                state.hash = before;
                state.add(entries.into(), 19);
            }
        }
        steps.tick(heap, 2)?;
    }
    steps.settle(heap);
    Ok(state.hash)
}

impl State {
    fn add(&mut self, word: u64, kind: u32) {
        self.hash =
            mix([salt(kind).wrapping_add(word as u32), salt(kind).wrapping_add((word >> 32) as u32), self.hash])[2];
    }

    /// Adds the count of `children`, and has them follow.
    fn parent(&mut self, children: &[Term], kind: u32) {
        self.add(children.len() as u64, kind);
        self.pending.extend(children.iter().rev().copied().map(Pending::Term));
    }

    fn term(&mut self, term: Term, steps: &mut Steps) {
        match term.view() {
            View::Integer(value) => self.integer(value, steps),
            View::Float(value) => self.add((value + 0.0).to_bits().rotate_left(32), 12),
            View::Atom(atom) if self.hash == 0 => self.hash = text_hash(atom.text()),
            View::Atom(atom) => self.add(text_hash(atom.text()).into(), 3),
            View::Nil => self.add(2, 2),
            View::Reference(number) => self.add(number & ((1 << 18) - 1), 7),
            View::Object(object) => self.add(object.addr().get() as u64, 7),
            View::Array(array) => self.add(array.identity as u64, 7),
            View::Pid(number) => self.add((number as u32).into(), 5),
            View::Tuple(elements) => self.parent(elements, 9),
            View::Record(ty, fields) => {
                self.add(text_hash(ty.name()).into(), 3);
                self.parent(fields, 9);
            }
            View::Closure(closure) => {
                self.add(closure.function.into(), 1);
                self.parent(closure.captured, 1);
            }
            View::Map(map) => {
                self.add(map.size() as u64, 16);
                if map.size() > 0 {
                    self.pending.push(Pending::Map(std::mem::take(&mut self.hash), std::mem::take(&mut self.entries)));
                    self.pending.extend(
                        map.entries()
                            .flat_map(|[key, value]| [Pending::Entry, Pending::Term(value), Pending::Term(key)]),
                    );
                }
            }
            View::Cons(..) => self.list(term),
            View::Bits(bits) => self.bits(bits, steps),
        }
    }

    fn integer(&mut self, value: Integer<'_>, steps: &mut Steps) {
        steps.spend(value.limbs().len());
        match value.to_i128().filter(|short| (-(1 << 27)..1 << 27).contains(short)) {
            Some(short) => {
                if short < 0 {
                    self.add(-short as u64, 1);
                }
                self.add((short as u32).into(), 1);
            }
            None => value.limbs().iter().for_each(|&word| self.add(word, if value.is_negative() { 10 } else { 11 })),
        }
    }

    /// Up to four bytes in a row are one part.
    fn list(&mut self, mut rest: Term) {
        let (mut packed, mut count) = (0, 0);
        while let Some((byte, tail)) =
            rest.as_cons().and_then(|(head, tail)| Some((u8::try_from(head.as_small()?).ok()?, tail)))
        {
            (packed, count, rest) = (packed << 8 | u64::from(byte), count + 1, tail);
            if count == 4 {
                break;
            }
        }
        match rest.as_cons() {
            Some((head, tail)) if count == 0 => self.pending.extend([tail, head].map(Pending::Term)),
            _ => {
                self.add(packed, 4);
                self.pending.push(Pending::Term(rest));
            }
        }
    }

    fn bits(&mut self, bits: Bits<'_>, steps: &mut Steps) {
        let (bytes, length, partial) = (bits.to_bytes(), bits.size() / 8, bits.size() % 8);
        steps.spend(length / 4);
        self.hash = self.hash.wrapping_add(salt(13));
        if bits.size() == 0 {
            return;
        }
        let add = |words: [u32; 3], block: &[u8; 12]| {
            mix(std::array::from_fn(|index| words[index].wrapping_add(u32::from_le_bytes(block.as_chunks().0[index]))))
        };
        let (blocks, tail) = bytes[..length].as_chunks();
        let mut words = blocks.iter().fold([GOLDEN, GOLDEN, self.hash], add);
        // The length takes the place of the last block's ninth byte.
        let mut last = [0; 12];
        tail.iter().enumerate().for_each(|(index, &byte)| last[index + index / 8] = byte);
        words[2] = words[2].wrapping_add(length as u32);
        self.hash = add(words, &last)[2];
        if partial > 0 {
            self.add(partial as u64 | bits.read(length * 8, partial) << 32, 15);
        }
    }
}

/// Weinberger's hash, over one byte for a Latin-1 character and the UTF-8 of any other.
fn text_hash(text: &str) -> u32 {
    let step = |hash: u32, byte: u8| {
        let hash = (hash << 4).wrapping_add(byte.into());
        (hash ^ (hash & 0xf000_0000) >> 24) & 0x0fff_ffff
    };
    text.chars().fold(0, |hash, char| match u8::try_from(char) {
        Ok(byte) => step(hash, byte),
        Err(_) => char.encode_utf8(&mut [0; 4]).bytes().fold(hash, step),
    })
}
