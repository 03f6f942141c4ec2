//! Terms as Erlang's `~w` prints them, with the keys of maps in order.

use crate::number::text::{write_float, write_integer};
use crate::work::Steps;
use crate::{Heap, Outcome, RecordType, Term, View};
use hashbrown::HashSet;
use loomvm_spec::term::syntax::{continues_name, starts_atom};
use std::fmt::Write;

const RESERVED: &str = "after and andalso band begin bnot bor bsl bsr bxor case catch cond div else end fun if let maybe not of \
                        or orelse receive rem try when xor";

/// The text of a term. An array that contains itself shows `#Array[...]` there.
pub fn print(heap: &mut Heap, term: Term) -> Outcome<String> {
    Printer::new(usize::MAX, false).run(heap, term)
}

/// For messages: the text, cut short with `...` after about `most` bytes. It leaves the failure channel as it was.
pub fn describe(heap: &mut Heap, term: Term, most: usize) -> String {
    let cause = heap.take_cause();
    let text = Printer::new(most, false).run(heap, term).unwrap_or_else(|_| "...".to_owned());
    heap.cause = cause;
    text
}

/// As [`print`], but lists and binaries of printable Latin-1 are strings, as with `~p`.
pub(crate) fn print_with_strings(heap: &mut Heap, term: Term) -> Outcome<String> {
    Printer::new(usize::MAX, true).run(heap, term)
}

enum Pending {
    Term(Term),
    Text(&'static str),
    /// What follows an element of a list.
    Rest(Term),
    /// The elements of a tuple, record or array, from this one on.
    Elements(Term, usize),
}

struct Printer {
    out: String,
    pending: Vec<Pending>,
    open_arrays: HashSet<i64>,
    most: usize,
    shows_strings: bool,
}

impl Printer {
    fn new(most: usize, shows_strings: bool) -> Self {
        Self { out: String::new(), pending: Vec::new(), open_arrays: HashSet::new(), most, shows_strings }
    }

    fn run(mut self, heap: &mut Heap, term: Term) -> Outcome<String> {
        let mut steps = Steps::new();
        self.pending.push(Pending::Term(term));
        while let Some(next) = self.pending.pop() {
            let before = self.out.len();
            match next {
                Pending::Term(term) => self.begin(heap, term)?,
                Pending::Text(text) => self.out.push_str(text),
                Pending::Rest(Term::NIL) => self.out.push(']'),
                Pending::Rest(rest) => match rest.as_cons() {
                    Some((head, tail)) => self.then(",", head, Pending::Rest(tail)),
                    None => self.then("|", rest, Pending::Text("]")),
                },
                Pending::Elements(parent, index) => self.element(parent, index),
            }
            if self.out.len() > self.most {
                self.out.truncate(self.out.floor_char_boundary(self.most));
                return Ok(self.out + "...");
            }
            if self.most == usize::MAX {
                steps.tick(heap, 1 + self.out.len() - before).and_then(|()| heap.allow(self.out.len()))?;
            }
        }
        steps.settle(heap);
        Ok(self.out)
    }

    fn then(&mut self, text: &str, term: Term, after: Pending) {
        self.out.push_str(text);
        self.pending.extend([after, Pending::Term(term)]);
    }

    fn element(&mut self, parent: Term, index: usize) {
        let (element, record, close): (_, Option<RecordType>, _) = match parent.view() {
            View::Array(array) => (array.cells.get(index).map(std::cell::Cell::get), None, ']'),
            View::Record(ty, fields) => (fields.get(index).copied(), Some(ty), '}'),
            _ => (parent.as_tuple().and_then(|elements| elements.get(index).copied()), None, '}'),
        };
        let Some(element) = element else {
            parent.as_array().map(|array| self.open_arrays.remove(&array.identity));
            return self.out.push(close);
        };
        self.out.extend((index > 0).then_some(','));
        record.inspect(|ty| self.name(ty.field(index)));
        self.then(if record.is_some() { " = " } else { "" }, element, Pending::Elements(parent, index + 1));
    }

    fn open(&mut self, text: &str, parent: Term) {
        self.out.push_str(text);
        self.pending.push(Pending::Elements(parent, 0));
    }

    // Writing to a string cannot fail.
    fn begin(&mut self, heap: &mut Heap, term: Term) -> Outcome<()> {
        match term.view() {
            View::Integer(value) => write_integer(heap, &mut self.out, value, 10),
            View::Float(value) => write_float(&mut self.out, value),
            View::Atom(atom) => match atom.text() {
                text if text.starts_with(starts_atom) && !RESERVED.split(' ').any(|word| word == text) => {
                    self.name(text)
                }
                text => self.quoted('\'', text.chars()),
            },
            View::Reference(number) => _ = write!(self.out, "#Ref<0.0.{}.{}>", number >> 32, number as u32),
            View::Object(object) => {
                // SAFETY: the term keeps the object alive, and descriptors are never unloaded.
                let name = unsafe { (*object.as_ref().descriptor).name.bytes() };
                _ = write!(self.out, "#Object<{}>", String::from_utf8_lossy(name));
            }
            View::Closure(closure) => _ = write!(self.out, "#Fun<{}/{}>", closure.function, closure.arity),
            View::Pid(number) => _ = write!(self.out, "<0.{}.{}>", number as u32, number >> 32),
            View::Array(array) if self.open_arrays.insert(array.identity) => self.open("#Array[", term),
            View::Array(_) => self.out.push_str("#Array[...]"),
            View::Tuple(_) => self.open("{", term),
            View::Record(ty, _) => {
                self.out.push('#');
                self.name(ty.name());
                self.open("{", term);
            }
            View::Map(map) => {
                self.out.push_str("#{");
                self.pending.push(Pending::Text("}"));
                for (index, [key, value]) in map.sorted(heap)?.into_iter().enumerate().rev() {
                    self.pending.extend([Pending::Term(value), Pending::Text(" => "), Pending::Term(key)]);
                    self.pending.extend((index > 0).then_some(Pending::Text(",")));
                }
            }
            View::Nil => self.out.push_str("[]"),
            View::Cons(head, tail) => match self.shows_strings.then(|| printable(term)).flatten() {
                Some(text) => self.quoted('"', text.into_iter().map(char::from)),
                None => self.then("[", head, Pending::Rest(tail)),
            },
            View::Bits(bits) => {
                let (whole, partial) = ((bits.size() / 8).min(self.most), bits.size() % 8);
                let byte = |index: usize| bits.read(index * 8, 8) as u8;
                self.out.push_str("<<");
                if self.shows_strings && whole > 0 && partial == 0 && (0..whole).map(byte).all(is_printable) {
                    self.quoted('"', (0..whole).map(byte).map(char::from));
                } else {
                    (0..whole).for_each(|index| _ = write!(self.out, "{},", byte(index)));
                    if partial > 0 {
                        _ = write!(self.out, "{}:{partial}", bits.read(bits.size() - partial, partial));
                    } else if whole > 0 {
                        self.out.pop();
                    }
                }
                self.out.push_str(">>");
            }
        }
        Ok(())
    }

    fn name(&mut self, text: &str) {
        if !text.is_empty() && text.chars().all(continues_name) {
            self.out.push_str(text)
        } else {
            self.quoted('\'', text.chars())
        }
    }

    fn quoted(&mut self, quote: char, text: impl Iterator<Item = char>) {
        self.out.push(quote);
        for char in text {
            _ = match char {
                _ if char == quote || char == '\\' => write!(self.out, "\\{char}"),
                '\x08'..='\r' => write!(self.out, "\\{}", char::from(b"btnvfr"[char as usize - 8])),
                '\x1b' => write!(self.out, "\\e"),
                '\x7f' => write!(self.out, "\\d"),
                '\0'..' ' | '\u{80}'..'\u{a0}' => write!(self.out, "\\{:03o}", char as u32),
                '\u{100}'.. => write!(self.out, "\\x{{{:X}}}", char as u32),
                _ => write!(self.out, "{char}"),
            };
        }
        self.out.push(quote);
    }
}

fn is_printable(byte: u8) -> bool {
    matches!(byte, 8..=13 | 27 | 32..=126 | 160..)
}

fn printable(mut list: Term) -> Option<Vec<u8>> {
    let mut text = Vec::new();
    while let Some((head, tail)) = list.as_cons() {
        text.push(head.as_small()?.try_into().ok().filter(|&byte| is_printable(byte))?);
        list = tail;
    }
    (list == Term::NIL).then_some(text)
}
