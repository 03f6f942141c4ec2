//! The names of values: their uses, and the lists that bring them in.

use super::items::starts_item;
use super::lexer::{Kind, Token, token_at};
use super::{Parsed, Parser};
use crate::ir::{Type, Value, ValueList};
use hashbrown::HashMap;
use loomvm_spec::diagnostic::{Code, Diagnostic, Span};

/// The list whose members a view type may name before they are defined. Their names are gathered only
/// if a type names a value.
pub enum Siblings<'s> {
    None,
    /// The results of an op.
    Results(ValueList),
    /// A list of bindings: where its first member starts in the text, and the value that it becomes.
    Ahead(u32, Value),
    Gathered(HashMap<&'s str, Value>),
}

impl<'s> Parser<'s> {
    fn source_name(&self, value: Value) -> Option<&'s str> {
        let Span { start, end } = self.function.value_span(value);
        (!self.function.name(value).is_empty()).then(|| &self.text[start as usize + 1..end as usize])
    }

    /// Makes the named values of `list` visible in the innermost scope.
    pub(super) fn bind(&mut self, list: ValueList) {
        for value in list.iter() {
            let name = self.function.name(value);
            let earlier = if name.is_empty() { None } else { self.scopes.bind(value, &self.function) };
            if let Some(earlier) = earlier.filter(|&earlier| self.function.ty(earlier) != Type::Unknown) {
                let error = Diagnostic::error(
                    Code::Redefined,
                    self.function.value_span(value),
                    format!("`%{name}` is defined twice"),
                );
                let error = error.note(self.function.value_span(earlier), "first defined here");
                self.report(error.help("a value is defined once: give this one another name"));
            }
        }
    }

    /// A use of a visible value.
    pub(super) fn value(&mut self) -> Parsed<Value> {
        let token = self.expect_kind(Kind::Value)?;
        self.scopes.find(token.name(), &self.function).ok_or_else(|| self.undefined(token))
    }

    /// Defines the name too, so that it is reported once.
    #[cold]
    fn undefined(&mut self, token: Token<'s>) -> Box<Diagnostic> {
        let mut list = self.function.new_list();
        self.function.push_value(&mut list, token.name(), Type::Unknown, token.span());
        self.bind(list);
        let error =
            Diagnostic::error(Code::NotDominated, token.span(), format!("`{}` is not defined here", token.text));
        error.help("define a value before its uses; one from inside a region must be yielded to be seen outside").into()
    }

    pub(super) fn sibling_or_value(&mut self) -> Parsed<Value> {
        self.sibling().map_or_else(|| self.value(), Ok)
    }

    pub(super) fn value_or_sibling(&mut self) -> Parsed<Value> {
        if self.scopes.find(self.token.name(), &self.function).is_some() {
            self.value()
        } else {
            self.sibling_or_value()
        }
    }

    fn sibling(&mut self) -> Option<Value> {
        let gathered = match self.siblings {
            Siblings::Results(list) => {
                Some(list.iter().filter_map(|value| Some((self.source_name(value)?, value))).collect())
            }
            Siblings::Ahead(start, first) => Some(self.names_ahead(start, first)),
            Siblings::None | Siblings::Gathered(_) => None,
        };
        if let Some(names) = gathered {
            self.siblings = Siblings::Gathered(names);
        }
        let (Siblings::Gathered(names), Kind::Value) = (&self.siblings, self.token.kind) else { return None };
        let sibling = *names.get(self.token.name())?;
        self.take();
        Some(sibling)
    }

    fn names_ahead(&self, start: u32, first: Value) -> HashMap<&'s str, Value> {
        let mut names = HashMap::new();
        let (mut token, mut depth, mut member, mut starts_member) =
            (token_at(self.text, start), 0, first.as_u32(), true);
        // A list that is never closed ends with its definition.
        while depth >= 0 && token.kind != Kind::End && !starts_item(token.text) {
            let next = self.after(token);
            if starts_member && token.kind == Kind::Value && matches!(next.text, ":" | "=") {
                names.insert(token.name(), Value::from_u32(member));
            }
            starts_member = depth == 0 && token.text == ",";
            member += u32::from(starts_member);
            depth += i32::from(matches!(token.text, "(" | "[" | "<" | "{"))
                - i32::from(matches!(token.text, ")" | "]" | ">" | "}"));
            token = next;
        }
        names
    }

    /// Runs `read` where types may name `siblings`.
    pub(super) fn among<T>(&mut self, siblings: Siblings<'s>, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.siblings = siblings;
        let parsed = read(self);
        self.siblings = Siblings::None;
        parsed
    }

    /// The members of the list that the next token opens, as they will be numbered.
    pub(super) fn list_ahead(&self) -> Siblings<'s> {
        Siblings::Ahead(self.token.end(), Value::from_u32(self.function.value_count() as u32))
    }

    /// `(%a: T, ...)`, added to `list`. In a signature a member may be a bare or tied type, and may carry a promise.
    pub(super) fn parameters(&mut self, list: &mut ValueList, in_signature: bool) -> Parsed {
        let member = |parser: &mut Self| {
            let token = parser.token;
            let named = !in_signature || (token.kind == Kind::Value && parser.after(token).text != "as");
            if named {
                parser.expect_kind(Kind::Value)?;
                parser.expect_close(":")?;
            }
            let ty = parser.result_type()?;
            if in_signature && parser.at("{") {
                parser.dict()?;
            }
            parser.function.push_value(list, if named { token.name() } else { "" }, ty, token.span());
            Ok(())
        };
        self.among(self.list_ahead(), |parser| parser.list(["(", ")"], member)).map(drop)
    }

    /// The same, for a block or region that may have none.
    pub(super) fn optional_parameters(&mut self) -> Parsed<ValueList> {
        let mut list = self.function.new_list();
        if self.at("(") {
            self.parameters(&mut list, false)?;
        }
        Ok(list)
    }
}
