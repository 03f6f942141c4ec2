//! Literals in Erlang's syntax. A record is written as it prints: `#Point{x = 1, y = 2}`.

mod bitstring;
mod number;
mod scanner;

use super::external::{MOST_TUPLE_ELEMENTS, VERSION, tag, write};
use number::Number;
use scanner::Scanner;
use std::fmt;

pub use number::plain_float;
pub use scanner::{continues_name, starts_atom};

/// The most bytes of a literal in the external format. Within that, terms may nest to any depth.
pub const MOST_LITERAL_BYTES: usize = 64 << 20;
/// How deep bitstrings may be written inside bitstrings.
pub const DEEPEST_BITSTRING: usize = 16;

/// Why text is not a literal.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SyntaxError {
    /// The place, in bytes from the start of the text.
    pub offset: usize,
    /// What is wrong there.
    pub message: String,
}

impl fmt::Display for SyntaxError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} at byte {}", self.message, self.offset)
    }
}

impl std::error::Error for SyntaxError {}

type Parsed<T> = Result<T, SyntaxError>;

/// Turns one literal into the external term format. The result passes [`check`](super::external::check).
pub fn parse(text: &str) -> Result<Vec<u8>, SyntaxError> {
    let mut parser = Parser { text: Scanner::new(text), out: vec![VERSION], open: Vec::new(), records: Vec::new() };
    loop {
        let mut is_complete = parser.begin_term()?;
        while is_complete {
            parser.text.require_size(parser.out.len())?;
            let Some(open) = parser.open.pop() else { return parser.finish() };
            is_complete = parser.after_child(open)?;
        }
    }
}

/// What the term that is being read is a part of.
#[derive(Clone, Copy)]
enum Role {
    TupleElement,
    ListElement,
    ListTail,
    Key,
    Value,
    /// With the record's position among [`Parser::records`].
    Field(usize),
    Parenthesized,
}

#[derive(Clone, Copy)]
struct Open {
    role: Role,
    /// Where the parent's tag is, which its count follows.
    start: usize,
    count: usize,
}

/// The format has the names of all fields before the first value, so they are put in at the end.
struct RecordHead {
    position: usize,
    name: String,
    fields: Vec<String>,
}

struct Parser<'a> {
    text: Scanner<'a>,
    out: Vec<u8>,
    open: Vec<Open>,
    records: Vec<RecordHead>,
}

impl Parser<'_> {
    /// Reads a whole term, which gives true, or up to its first child.
    fn begin_term(&mut self) -> Parsed<bool> {
        if self.text.eat("{") {
            return Ok(self.begin_counted(tag::TUPLE, Role::TupleElement));
        } else if self.text.eat("[") {
            if !self.text.eat("]") {
                return Ok(self.begin_counted(tag::LIST, Role::ListElement));
            }
            self.out.push(tag::NIL);
        } else if self.text.eat("#") {
            return if self.text.eat("{") { Ok(self.begin_counted(tag::MAP, Role::Key)) } else { self.begin_record() };
        } else if self.text.eat("(") {
            self.open.push(Open { role: Role::Parenthesized, start: 0, count: 0 });
            return Ok(false);
        } else if self.text.eat("<<") {
            let bits = bitstring::parse(&mut self.text, 1)?;
            write::bits(&mut self.out, &bits.bytes, bits.size);
        } else {
            self.leaf()?;
        }
        Ok(true)
    }

    fn leaf(&mut self) -> Parsed<()> {
        match self.text.peek() {
            Some('"') => string(&mut self.out, &self.text.strings()?),
            Some('~') => match self.text.sigil()? {
                (text, true) => write::bits(&mut self.out, text.as_bytes(), text.len() * 8),
                (text, false) => string(&mut self.out, &text),
            },
            Some(first) if first == '\'' || starts_atom(first) => write::atom(&mut self.out, &self.text.name()?),
            _ => match Number::parse(&mut self.text, "a term")? {
                Number::Float(value) => write::float(&mut self.out, value),
                Number::Integer(value) => match (i64::try_from(&value), value.as_sign_words()) {
                    (Ok(value), _) => write::integer(&mut self.out, value),
                    (_, (sign, words)) => write::bignum(&mut self.out, sign.into(), words),
                },
            },
        }
        Ok(())
    }

    fn begin_counted(&mut self, tag: u8, role: Role) -> bool {
        let start = self.out.len();
        write::counted(&mut self.out, tag, 0);
        let is_empty = tag != tag::LIST && self.text.eat("}");
        self.open.extend((!is_empty).then_some(Open { role, start, count: 0 }));
        is_empty
    }

    fn begin_record(&mut self) -> Parsed<bool> {
        let record = self.records.len();
        self.records.push(RecordHead { position: self.out.len(), name: self.text.name()?, fields: Vec::new() });
        self.text.expect("{", "`{`")?;
        if self.text.eat("}") {
            return Ok(true);
        }
        self.open.push(Open { role: Role::Field(record), start: 0, count: 0 });
        self.field_name(record).map(|()| false)
    }

    fn field_name(&mut self, record: usize) -> Parsed<()> {
        self.records[record].fields.push(self.text.name()?);
        self.text.expect("=", "`=`")
    }

    /// Reads up to the next child of `open`, or to its end, which gives true.
    fn after_child(&mut self, open: Open) -> Parsed<bool> {
        let count = open.count + usize::from(!matches!(open.role, Role::Key | Role::ListTail));
        let next = match open.role {
            Role::TupleElement | Role::Field(_) if count > MOST_TUPLE_ELEMENTS => {
                return Err(self.text.error(format!("a tuple may have at most {MOST_TUPLE_ELEMENTS} elements")));
            }
            Role::TupleElement | Role::ListElement if self.text.eat(",") => Some(open.role),
            Role::Value if self.text.eat(",") => Some(Role::Key),
            Role::Field(record) if self.text.eat(",") => self.field_name(record).map(|()| Some(open.role))?,
            Role::ListElement if self.text.eat("|") => Some(Role::ListTail),
            Role::Key => self.text.expect("=>", "`=>`").map(|()| Some(Role::Value))?,
            Role::ListElement => {
                self.out.push(tag::NIL);
                self.text.expect("]", "`,`, `|` or `]`").map(|()| None)?
            }
            Role::ListTail => self.text.expect("]", "`]`").map(|()| None)?,
            Role::TupleElement | Role::Value => self.text.expect("}", "`,` or `}`").map(|()| None)?,
            Role::Field(_) => return self.text.expect("}", "`,` or `}`").map(|()| true),
            Role::Parenthesized => return self.text.expect(")", "`)`").map(|()| true),
        };
        match next {
            Some(role) => self.open.push(Open { role, count, ..open }),
            None => self.out[open.start + 1..][..4].copy_from_slice(&(count as u32).to_be_bytes()),
        }
        Ok(next.is_none())
    }

    fn finish(mut self) -> Parsed<Vec<u8>> {
        if self.text.peek().is_some() {
            return Err(self.text.unexpected("the end of the term"));
        }
        let (mut whole, mut copied) = (Vec::with_capacity(self.out.len()), 0);
        for RecordHead { position, name, fields } in &self.records {
            whole.extend_from_slice(&self.out[copied..*position]);
            write::record(&mut whole, name, fields.iter().map(String::as_str));
            copied = *position;
        }
        whole.extend_from_slice(&self.out[copied..]);
        self.text.require_size(whole.len()).map(|()| whole)
    }
}

fn string(out: &mut Vec<u8>, text: &str) {
    write::counted(out, tag::LIST, text.chars().count());
    text.chars().for_each(|char| write::integer(out, char as i64));
    out.push(tag::NIL);
}
