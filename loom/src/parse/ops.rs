//! One op, by the form in its row.

use super::bindings::Siblings;
use super::lexer::Kind;
use super::{Gap, Parsed, Parser, fail, unknown};
use crate::ir::{Attr, Family, Modifiers, Op, SourceOp, Type, ValueList};
use crate::verify::plural;
use loomvm_spec::Scalar;
use loomvm_spec::diagnostic::{Code, Diagnostic, Span};
use loomvm_spec::source_op::{Directive, Part, Piece, Slot};

impl Parser<'_> {
    /// `«%r, ... =» name …`. The results are defined even if the rest has an error.
    pub(super) fn op(&mut self) -> Parsed<Op> {
        let start = self.token.start;
        let mut results = self.function.new_list();
        let op = self.result_names(&mut results).and_then(|()| self.named_op(results, start));
        if op.is_err() {
            results.iter().for_each(|result| self.function.set_type(result, Type::Unknown));
        }
        self.bind(results);
        op
    }

    fn result_names(&mut self, results: &mut ValueList) -> Parsed {
        if self.token.kind != Kind::Value {
            return Ok(());
        }
        loop {
            let token = self.expect_kind(Kind::Value)?;
            self.function.push_value(results, token.name(), Type::Unknown, token.span());
            if !self.eat(",") {
                return self.expect("=");
            }
        }
    }

    fn named_op(&mut self, results: ValueList, start: u32) -> Parsed<Op> {
        if self.token.kind != Kind::Word {
            return Err(self.unexpected("an op"));
        }
        let (name, is_low) = (self.take(), self.function.is_low);
        let kind = SourceOp::from_name(name.text, is_low).ok_or_else(|| unknown::op(name, is_low))?;
        let mut op = Op { results, span: Span { start, end: start }, ..Op::new(kind) };
        for piece in kind.row().pieces() {
            self.gap = if piece.spaced { Gap::Space } else { Gap::Nothing };
            self.piece(piece, &mut op)?;
        }
        self.unspelled_results(&op)?;
        self.end_span(&mut op);
        if let Some(origin) = self.location()? {
            op.attrs.push(Attr::Origin(origin.into()));
        }
        Ok(op)
    }

    fn piece(&mut self, piece: &Piece, op: &mut Op) -> Parsed {
        match piece.part {
            Part::Text(text) => self.expect(text)?,
            Part::Operand => {
                // The values of an `[I]` stay last.
                let indexes = op.index_list().iter().filter(|index| index.is_none()).count();
                op.operands.insert(op.operands.len() - indexes, self.value()?);
            }
            Part::Operands => self.operands(op)?,
            Part::Type(letter) => self.spelled_type(letter, op)?,
            Part::ResultTypes => {
                let types = self.among(Siblings::Results(op.results), |parser| parser.separated(Self::ty))?;
                self.set_results(op, &types)?;
            }
            Part::Indexes => {
                let indexes = self.list(["[", "]"], Self::extent)?;
                op.operands.extend(indexes.iter().filter_map(|index| index.value()));
                op.attrs.push(Attr::Indexes(indexes.iter().map(|index| index.fixed()).collect()));
            }
            Part::Symbol => op.attrs.push(Attr::Symbol(self.symbol()?)),
            Part::Successor => self.successor(op)?,
            Part::Clause(name, _) if piece.optional && !self.at(name) => {}
            Part::Clause(name, kind) => op.attrs.push(Attr::Clause((name, self.clause(name, kind)?).into())),
            Part::Directive(Directive::Dict) if piece.optional && !self.at("{") => {}
            Part::Directive(directive) => self.directive(directive, op)?,
        }
        Ok(())
    }

    fn directive(&mut self, directive: Directive, op: &mut Op) -> Parsed {
        let attr = match directive {
            Directive::Flags if !self.at("<") => return Ok(()),
            Directive::Flags | Directive::Mode => return self.flags(op, directive == Directive::Mode),
            Directive::Predicate => return self.mode(op, "predicate"),
            Directive::Word => Attr::Text(self.word()?.into()),
            Directive::String => Attr::Text(self.string()?.into()),
            Directive::Literal => Attr::Literal(self.literal()?),
            Directive::Bytes => Attr::Bytes(self.bytes()?.into()),
            Directive::Dict => Attr::Dict(self.dict()?.into()),
            Directive::Promises => Attr::Promises(self.among(Siblings::Results(op.results), Self::promises)?.into()),
            Directive::Modifiers if self.token.kind != Kind::Word => return Ok(()),
            Directive::Modifiers => Attr::Modifiers(self.modifiers(Modifiers::empty())?),
            Directive::Typed if self.eat(":") => return self.spelled_type('T', op),
            Directive::Typed => return self.set_results(op, &[Type::I32]),
            Directive::Call => return self.call(op),
            Directive::Passed => return self.call_operands(op),
            Directive::Terms => return if self.at_operand() { self.operands(op) } else { Ok(()) },
            Directive::Bracketed => return self.list(["(", ")"], |parser| parser.operand(op)).map(drop),
            Directive::Size => return if self.eat(",") { self.operand(op) } else { Ok(()) },
            Directive::Handlers => return self.handlers(op),
            Directive::Receipt => return self.receipt(op),
            Directive::Results => return self.results(op),
            Directive::Values => return self.typed_values(op),
            Directive::Arguments => return self.arguments(op),
            Directive::Cases => return self.cases(op),
            Directive::Rows => return self.rows(op),
            Directive::Ranges => return self.ranges(op),
            Directive::Peers => return if self.eat("peers") { self.operands(op) } else { Ok(()) },
            Directive::Else if !self.eat("else") => return Ok(()),
            Directive::Region | Directive::Else => return self.region(op, ValueList::default()),
            Directive::Arms => return self.arms(op),
            Directive::For => return self.for_loop(op),
            Directive::While => return self.while_loop(op),
            Directive::Callees => return self.callees(op),
            Directive::Trial => return self.trial(op),
            Directive::Comparison => return self.comparison(op),
        };
        op.attrs.push(attr);
        Ok(())
    }

    pub(super) fn operand(&mut self, op: &mut Op) -> Parsed {
        op.operands.push(self.value()?);
        Ok(())
    }

    pub(super) fn operands(&mut self, op: &mut Op) -> Parsed {
        self.separated(|parser| parser.operand(op)).map(drop)
    }

    /// Reads the type for `letter`, which the operands of that letter must have and its results get.
    fn spelled_type(&mut self, letter: char, op: &Op) -> Parsed {
        let row = op.kind.row();
        let has_letter = |slot: &Slot| matches!(*slot, Slot::Spelled(other, _) if other == letter);
        let start = self.token.start;
        let ty = if op.results.len() > 1 && row.results.iter().any(has_letter) {
            self.among(Siblings::Results(op.results), Self::ty)?
        } else {
            self.ty()?
        };
        let wrong = row
            .operands
            .iter()
            .zip(&op.operands)
            .find(|&(slot, &value)| has_letter(slot) && self.function.ty(value) != ty);
        if let Some((_, &value)) = wrong {
            self.check_annotation(value, ty, self.since(start), op.span.start);
        }
        for (_, result) in row.results.iter().zip(op.results.iter()).filter(|(slot, _)| has_letter(slot)) {
            match self.function.ty(result) {
                Type::Unknown => self.function.set_type(result, ty),
                _ => self.check_annotation(result, ty, self.since(start), op.span.start),
            }
        }
        Ok(())
    }

    /// Gives their types to the results whose types are not written.
    fn unspelled_results(&mut self, op: &Op) -> Parsed {
        let slots = op.kind.row().results;
        let required = Slot::required(slots);
        if op.results.len() < required || (op.results.len() > required && required == slots.len()) {
            return Err(self.result_count(op, required));
        }
        for (position, result) in op.results.iter().enumerate() {
            let (Some(Slot::Is(class) | Slot::Rest(class)), Type::Unknown) =
                (Slot::at(slots, position), self.function.ty(result))
            else {
                continue;
            };
            let truth = || self.function.ty(op.operands[0]).with_lane(Scalar::I1);
            self.function.set_type(result, Type::only_one_of(class).unwrap_or_else(truth));
            // A comparison of vectors may spell its mask.
            self.gap = Gap::Usual;
            if matches!(op.kind, SourceOp::Arithmetic(Family::Vector, _)) && self.eat("->") {
                self.annotation(result, op.span.start)?;
            }
        }
        Ok(())
    }

    pub(super) fn set_results(&mut self, op: &Op, types: &[Type]) -> Parsed {
        if types.len() != op.results.len() {
            return Err(self.result_count(op, types.len()));
        }
        op.results.iter().zip(types).for_each(|(result, &ty)| self.function.set_type(result, ty));
        Ok(())
    }

    fn result_count(&self, op: &Op, count: usize) -> Box<Diagnostic> {
        let message =
            format!("this `{}` gives {}, but names {}", op.kind.name(), plural(count, "result"), op.results.len());
        Diagnostic::error(Code::Count, self.since(op.span.start), message)
            .help("name every result, as in `%a, %b = …`")
            .into()
    }

    /// `<a, b|c>`. An arithmetic op's mode becomes part of its kind.
    fn flags(&mut self, op: &mut Op, has_mode: bool) -> Parsed {
        self.expect("<")?;
        let mut flags = Vec::new();
        if has_mode && op.kind.mode().is_some() {
            self.mode(op, "mode")?;
        } else {
            flags.push(self.word()?.into());
        }
        while self.eat("|") || self.eat(",") {
            flags.push(self.word()?.into());
        }
        if !flags.is_empty() {
            op.attrs.push(Attr::Flags(flags.into()));
        }
        self.expect(">")
    }

    fn mode(&mut self, op: &mut Op, what: &str) -> Parsed {
        let token = self.expect_kind(Kind::Word)?;
        op.kind = op.kind.with_mode(token.text).ok_or_else(|| {
            let known: Vec<_> = op.kind.modes().filter_map(SourceOp::mode).collect();
            unknown::name(what, token, known.iter()).help(format!("write one of `{}`", known.join(" ")))
        })?;
        Ok(())
    }

    /// Adds to `modifiers` those that come next.
    pub(super) fn modifiers(&mut self, mut modifiers: Modifiers) -> Parsed<Modifiers> {
        while let Some(modifier) = Modifiers::from_word(self.token.text) {
            let token = self.take();
            if modifiers.contains(modifier) {
                return fail(Code::Attribute, token.span(), format!("`{}` is given twice", token.text));
            }
            modifiers |= modifier;
        }
        Ok(modifiers)
    }
}
