//! Ops on terms and exceptions: what their rows cannot say.

use super::body::Verifier;
use super::items::resolve;
use super::{Verified, plural, reject, require};
use crate::ir::{Definition, Op, SourceOp, Type};
use hashbrown::HashSet;
use loomvm_spec::diagnostic::{Code, Diagnostic, Span};
use loomvm_spec::term::external::MOST_ATOM_CHARS;
use loomvm_spec::term::{MOST_CLOSURE_ARGS, Segment, Test, syntax};

impl<'a> Verifier<'a> {
    pub(super) fn term_op(&self, op: &Op) -> Verified {
        use SourceOp::*;
        match op.kind {
            TermConstant => syntax::parse(op.text()).map(drop).or_else(|error| {
                let place = op.text().get(..error.offset).map_or(0, |before| before.chars().count()) + 1;
                let message = format!("this is no term: {}, at character {place} of the string", error.message);
                reject(Diagnostic::error(Code::Literal, op.span, message))
            }),
            TermIs => self.known(op, "kind", op.text(), &Test::ALL.iter().map(|test| test.name()).collect::<Vec<_>>()),
            TermCmp => self.known(op, "predicate", op.text(), &["eq", "ne", "like", "unlike", "lt", "le", "gt", "ge"]),
            TermElement | TermWith | TermArrayGet | TermArraySet => {
                let written = op.kind.row().operands.len() - 1;
                let values = op.index_list().iter().filter(|index| index.is_none()).count();
                require(
                    op.index_list().len() == 1 && op.operands.len() == written + values,
                    Code::Count,
                    op.span,
                    || format!("`{}` takes one index", op.kind.name()),
                )
            }
            TermMap => require(op.operands.len().is_multiple_of(2), Code::Count, op.span, || {
                "the last key of this map has no value".into()
            }),
            TermTake | TermAppend => self.segment(op),
            TermRecord => {
                let (name, fields) = self.record_of(op)?;
                require(fields.len() == op.operands.len(), Code::Count, op.span, || {
                    format!("`@{name}` has {}, but here there are {}", plural(fields.len(), "field"), op.operands.len())
                })
            }
            TermRecordIs => self.record_of(op).map(drop),
            TermRecordGet | TermRecordWith => {
                let (name, fields) = self.record_of(op)?;
                if fields.iter().any(|field| field == op.text()) {
                    return Ok(());
                }
                let error =
                    Diagnostic::error(Code::UnknownName, op.span, format!("`@{name}` has no field `{}`", op.text()));
                reject(error.help(format!("its fields are `[{}]`", fields.join(", "))))
            }
            TermFun => self.closure(op),
            TermApply => self.closure_arity(op, op.operands.len() - 1),
            _ => Ok(()),
        }
    }

    fn segment(&self, op: &Op) -> Verified {
        self.known(op, "kind", op.text(), &Segment::ALL.iter().map(|segment| segment.name()).collect::<Vec<_>>())?;
        let sizes = op.operands.len() + 1 - op.kind.row().operands.len();
        let is_sized = op.text() != Segment::Utf8.name();
        require(sizes == usize::from(is_sized), Code::Count, op.span, || {
            format!("`{}` takes {} size", op.text(), if is_sized { "one" } else { "no" })
        })
    }

    fn record_of(&self, op: &Op) -> Verified<(&'a str, &'a [String])> {
        let Some(symbol) = op.symbols().next() else {
            return reject(Diagnostic::error(Code::Count, op.span, "the record is missing"));
        };
        resolve(self.module, symbol, op.span, "a record", |item| match &item.definition {
            Definition::Record(fields) => Some((self.module.name(symbol), &fields[..])),
            _ => None,
        })
    }

    fn closure(&self, op: &Op) -> Verified {
        let body = self.callee(op, op.symbols().next())?;
        let name = self.module.name(body.symbol);
        let located =
            |code, message| reject(Diagnostic::error(code, op.span, message).note(body.span, "declared here"));
        let mut signature = body.params.iter().chain(body.results.iter());
        if body.results.len() != 1 || signature.any(|value| body.ty(value) != Type::Term) {
            return located(
                Code::TypeMismatch,
                format!("`@{name}` must take only `term`s and give one, to be a closure"),
            );
        }
        match body.params.len().checked_sub(op.operands.len()) {
            Some(arity) => self.closure_arity(op, arity),
            None => {
                let taken = plural(body.params.len(), "value");
                located(Code::Count, format!("`@{name}` takes {taken}, but the closure captures {}", op.operands.len()))
            }
        }
    }

    pub(super) fn closure_arity(&self, op: &Op, arity: usize) -> Verified {
        require(arity <= MOST_CLOSURE_ARGS, Code::Limit, op.span, || {
            format!("a closure takes at most {MOST_CLOSURE_ARGS} arguments")
        })
    }

    pub(super) fn handlers(&self, op: &Op) -> Verified {
        let [catch, after] = self.function.handlers(op);
        let params = |region| self.function.blocks[region].params;
        let is_in_order = op.regions().skip(1).eq(catch.into_iter().chain(after))
            && op.regions().take(1).all(|body| params(body).is_empty())
            && catch.is_none_or(|catch| params(catch).len() == 3);
        require(is_in_order, Code::Count, op.span, || {
            "`exc.try` has a body, then at most a `catch` of three values, then at most an `after`".into()
        })?;
        catch.into_iter().flat_map(|catch| params(catch).iter()).try_for_each(|param| {
            self.expect(param, Type::Term, self.function.value_span(param), || "`catch` receives".into())
        })
    }

    pub(super) fn receive(&self, op: &Op) -> Verified {
        if !op.operands.is_empty() {
            self.only(op, &op.operands, Type::I64, "`timeout` takes")?;
        }
        let params = |accept| self.function.blocks[accept].params.iter().collect::<Vec<_>>();
        op.regions().try_for_each(|accept| self.only(op, &params(accept), Type::Term, "`accept` takes"))
    }

    /// `values` must be one value of type `ty`.
    pub(super) fn only(&self, op: &Op, values: &[crate::ir::Value], ty: Type, demand: &str) -> Verified {
        require(values.len() == 1, Code::Count, op.span, || format!("{demand} one value, not {}", values.len()))?;
        self.expect(values[0], ty, op.span, || demand.into())
    }
}

pub(super) fn declaration(name: &str, fields: &[String], span: Span) -> Verified {
    let mut seen = HashSet::new();
    fields.iter().try_for_each(|field| {
        require(seen.insert(field), Code::Redefined, span, || format!("the field `{field}` is declared twice"))
    })?;
    let fits = fields.iter().map(String::as_str).chain([name]).all(|each| each.chars().count() <= MOST_ATOM_CHARS);
    require(fits, Code::Limit, span, || {
        format!("the name of a record or field has at most {MOST_ATOM_CHARS} characters")
    })
}
