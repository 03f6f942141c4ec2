//! Literals, strings, bytes, dictionaries, promises and locations.

use super::lexer::Kind;
use super::{Gap, Parsed, Parser, fail};
use crate::ir::{Data, Dict, Extent, Literal, Origin, Promise};
use crate::limits;
use hashbrown::HashSet;
use loomvm_spec::diagnostic::{Code, Diagnostic};
use loomvm_spec::source_op::ClauseKind;

impl Parser<'_> {
    pub(super) fn integer(&mut self) -> Parsed<i64> {
        let token = self.expect_kind(Kind::Integer)?;
        let (sign, digits) = token.text.strip_prefix('-').map_or((1, token.text), |digits| (-1, digits));
        let hex = digits.strip_prefix("0x").or(digits.strip_prefix("0X"));
        let magnitude = u64::from_str_radix(hex.unwrap_or(digits), if hex.is_some() { 16 } else { 10 }).ok();
        magnitude.and_then(|magnitude| i64::try_from(sign * i128::from(magnitude)).ok()).ok_or_else(|| {
            let error =
                Diagnostic::error(Code::Literal, token.span(), format!("`{:.60}` does not fit `i64`", token.text));
            Box::new(match magnitude {
                Some(bits) if sign > 0 => {
                    error.help(format!("literals are signed: write `{}` for these bits", bits as i64))
                }
                _ => error,
            })
        })
    }

    /// `[N]`, for a number of runs.
    pub(super) fn count(&mut self) -> Parsed<i64> {
        self.expect("[")?;
        let span = self.token.span();
        let count = self.integer()?;
        self.expect("]")?;
        if count < 0 { fail(Code::Attribute, span, "a count cannot be negative") } else { Ok(count) }
    }

    fn at_literal(&self) -> bool {
        matches!(self.token.kind, Kind::Integer | Kind::Float)
            || matches!(self.token.text, "true" | "false" | "inf" | "nan")
    }

    pub(super) fn literal(&mut self) -> Parsed<Literal> {
        match (self.token.kind, self.token.text) {
            (Kind::Integer, _) => self.integer().map(Literal::Int),
            (_, "true" | "false") => Ok(Literal::Bool(self.take().text == "true")),
            (_, text) => match text.parse::<f64>() {
                Ok(value) if self.at_literal() => {
                    self.take();
                    Ok(value.into())
                }
                _ => Err(self.unexpected("a number")),
            },
        }
    }

    pub(super) fn string(&mut self) -> Parsed<String> {
        let token = self.expect_kind(Kind::String)?;
        serde_json::from_str(token.text).map_err(|_| {
            let message = "the string has a control character or an escape that is not valid";
            let help = r#"the escapes are `\" \\ \/ \b \f \n \r \t \uXXXX`, with surrogates in pairs"#;
            Diagnostic::error(Code::Syntax, token.span(), message).help(help).into()
        })
    }

    /// `bytes("00ff")` or `utf8("text")`
    pub(super) fn bytes(&mut self) -> Parsed<Vec<u8>> {
        let start = self.token.start;
        if self.eat("utf8") {
            return self.parenthesized(Self::string).map(String::into_bytes);
        }
        if !self.eat("bytes") {
            return Err(self.unexpected("`bytes(\"…\")` or `utf8(\"…\")`"));
        }
        let digits = self.parenthesized(Self::string)?;
        let digit = |byte: &u8| char::from(*byte).to_digit(16);
        let bytes = digits.as_bytes().chunks(2).map(|pair| Some((digit(&pair[0])? * 16 + digit(pair.get(1)?)?) as u8));
        match bytes.collect() {
            Some(bytes) => Ok(bytes),
            None => fail(Code::Syntax, self.since(start), "`bytes` takes pairs of hex digits"),
        }
    }

    pub(super) fn dict(&mut self) -> Parsed<Dict> {
        self.nested_dict(0)
    }

    fn nested_dict(&mut self, depth: usize) -> Parsed<Dict> {
        let mut keys = HashSet::new();
        self.list(["{", "}"], |parser| {
            let key = parser.expect_kind(Kind::Word)?;
            if !keys.insert(key.text) {
                return fail(Code::Redefined, key.span(), format!("the key `{}` is given twice", key.text));
            }
            parser.expect("=")?;
            Ok((key.text.into(), parser.data(depth + 1)?))
        })
    }

    fn data(&mut self, depth: usize) -> Parsed<Data> {
        let token = self.token;
        if depth > limits::DATA_DEPTH {
            let message = format!("lists and dictionaries nest deeper than the limit of {}", limits::DATA_DEPTH);
            return fail(Code::Limit, token.span(), message);
        }
        limits::descend(|| match (token.kind, token.text) {
            _ if self.at_literal() => self.literal().map(Data::Literal),
            (_, "[") => self.list(["[", "]"], |parser| parser.data(depth + 1)).map(Data::List),
            (_, "{") => self.nested_dict(depth).map(Data::Dict),
            (_, "bytes" | "utf8") if self.after(token).text == "(" => self.bytes().map(Data::Bytes),
            (Kind::String, _) => self.string().map(Data::String),
            (Kind::Word, _) => Ok(Data::Word(self.take().text.into())),
            (Kind::Symbol, _) => Ok(Data::Symbol(self.take().name().into())),
            (Kind::Attribute, _) => {
                self.take();
                if self.at("<") {
                    self.skip_brackets()?;
                }
                Ok(Data::Attribute(self.text[token.start as usize..self.taken_end as usize].into()))
            }
            _ => Err(self.unexpected("a number, string, word, symbol, list or dictionary")),
        })
    }

    /// `name(value)`
    pub(super) fn clause(&mut self, name: &str, kind: ClauseKind) -> Parsed<Data> {
        let literal = |parser: &mut Self| parser.literal().map(Data::Literal);
        self.expect(name)?;
        self.parenthesized(|parser| match kind {
            ClauseKind::Integer => Ok(Data::Literal(parser.integer()?.into())),
            ClauseKind::Literal => literal(parser),
            ClauseKind::Word => Ok(Data::Word(parser.word()?.into())),
            ClauseKind::String => parser.string().map(Data::String),
            ClauseKind::List => parser.list(["[", "]"], literal).map(Data::List),
            ClauseKind::Range => {
                let low = literal(parser)?;
                parser.expect("to")?;
                Ok(Data::List(vec![low, literal(parser)?]))
            }
        })
    }

    /// `align(N)`
    pub(super) fn alignment(&mut self) -> Parsed<i64> {
        self.expect("align")?;
        self.parenthesized(Self::integer)
    }

    /// A literal or a value.
    pub(super) fn extent(&mut self) -> Parsed<Extent> {
        match self.token.kind {
            Kind::Integer => self.integer().map(Extent::Fixed),
            Kind::Value => self.value_or_sibling().map(Extent::Dynamic),
            _ => Err(self.unexpected("an integer or a value")),
        }
    }

    /// `[word(arg, ...), ...]`
    pub(super) fn promises(&mut self) -> Parsed<Vec<Promise>> {
        self.gap = Gap::Space;
        self.list(["[", "]"], |parser| {
            Ok(Promise { name: parser.word()?.into(), args: parser.list(["(", ")"], Self::extent)? })
        })
    }

    /// An optional `loc(…)`. Only one that names a file says anything.
    pub(super) fn location(&mut self) -> Parsed<Option<Origin>> {
        self.gap = Gap::Usual;
        if !self.eat("loc") {
            return Ok(None);
        }
        if self.after(self.token).kind != Kind::String {
            return self.skip_brackets().map(|()| None);
        }
        self.parenthesized(|parser| {
            let file = parser.string()?;
            let (line, column) = (parser.coordinate()?, parser.coordinate()?);
            if parser.eat("to") {
                parser.integer()?;
                parser.coordinate()?;
            }
            Ok(Some(Origin { file, line, column }))
        })
    }

    /// `:N`
    fn coordinate(&mut self) -> Parsed<u32> {
        self.expect_close(":")?;
        self.gap = Gap::Nothing;
        let span = self.token.span();
        self.integer()?.try_into().or_else(|_| fail(Code::Attribute, span, "the line or column is out of range"))
    }
}
