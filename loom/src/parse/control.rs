//! The directives of calls, branches, structured ops and checks.

use super::bindings::Siblings;
use super::lexer::{Kind, Token};
use super::{Gap, Parsed, Parser, fail};
use crate::ir::{Attr, Op, SourceOp, Type, Value, ValueList};
use crate::verify::plural;
use loomvm_spec::diagnostic::Code;

const PARENTHESES: [&str; 2] = ["(", ")"];
const BRACKETS: [&str; 2] = ["[", "]"];

impl<'s> Parser<'s> {
    /// `T, ...`, one for each operand.
    fn annotations(&mut self, op: &Op) -> Parsed {
        for (position, &operand) in op.operands.iter().enumerate() {
            if position > 0 && !self.eat(",") {
                return self.annotation_count(op);
            }
            self.annotation(operand, op.span.start)?;
        }
        if self.at(",") { self.annotation_count(op) } else { Ok(()) }
    }

    fn annotation_count(&self, op: &Op) -> Parsed {
        let message = format!("expected {}, one for each operand", plural(op.operands.len(), "type"));
        fail(Code::Count, self.since(op.span.start), message)
    }

    /// Whether an optional list of operands is there, rather than the next op's results.
    pub(super) fn at_operand(&self) -> bool {
        self.token.kind == Kind::Value && !self.at_op()
    }

    /// `«%a, ... : T, ...»`
    pub(super) fn typed_values(&mut self, op: &mut Op) -> Parsed {
        if self.token.kind != Kind::Value || (self.token.starts_line && !self.at_operand()) {
            return Ok(());
        }
        self.operands(op)?;
        if op.kind == SourceOp::LowReturn && !self.at(":") {
            return Ok(());
        }
        self.expect(":")?;
        self.annotations(op)
    }

    /// `(%a, ...) : (T, ...)`
    pub(super) fn call_operands(&mut self, op: &mut Op) -> Parsed {
        self.list(PARENTHESES, |parser| parser.operand(op))?;
        self.expect(":")?;
        self.parenthesized(|parser| {
            if parser.at(")") == op.operands.is_empty() { parser.annotations(op) } else { parser.annotation_count(op) }
        })
    }

    pub(super) fn call(&mut self, op: &mut Op) -> Parsed {
        self.call_operands(op)?;
        if op.kind != SourceOp::Invoke || !op.results.is_empty() {
            return self.results(op);
        }
        // Nothing can use the results of `check.invoke`, so they need no names.
        let types = self.result_list(op.results)?;
        op.results = self.function.new_list();
        for ty in types {
            self.function.push_value(&mut op.results, "", ty, op.span);
        }
        Ok(())
    }

    /// `«-> (T, ...)»`
    pub(super) fn results(&mut self, op: &Op) -> Parsed {
        let types = self.result_list(op.results)?;
        self.set_results(op, &types)
    }

    fn result_list(&mut self, results: ValueList) -> Parsed<Vec<Type>> {
        self.gap = Gap::Space;
        if !self.eat("->") {
            return Ok(Vec::new());
        }
        self.among(Siblings::Results(results), |parser| parser.list(PARENTHESES, Self::result_type))
    }

    /// `«(%a: T, ...)»`
    pub(super) fn arguments(&mut self, op: &mut Op) -> Parsed {
        if self.at("(") {
            self.list(PARENTHESES, |parser| {
                parser.operand(op)?;
                parser.expect_close(":")?;
                parser.annotation(op.operands[op.operands.len() - 1], op.span.start)
            })?;
        }
        Ok(())
    }

    /// `cases [N, ...] -> [^b, ...]`
    pub(super) fn cases(&mut self, op: &mut Op) -> Parsed {
        self.expect("cases")?;
        self.gap = Gap::Space;
        op.attrs.push(Attr::Keys(self.list(BRACKETS, Self::integer)?.into()));
        self.expect("->")?;
        self.list(BRACKETS, |parser| parser.successor(op)).map(drop)
    }

    /// `{ N = (%a, ...), ... } default(%d, ...)`
    pub(super) fn rows(&mut self, op: &mut Op) -> Parsed {
        let row = |parser: &mut Self, op: &mut Op| {
            let start = parser.token.start;
            let count = parser.list(PARENTHESES, |parser| parser.operand(op))?.len();
            if count == op.results.len() {
                return Ok(());
            }
            let message = format!(
                "this row has {}, but the op names {}",
                plural(count, "value"),
                plural(op.results.len(), "result")
            );
            fail(Code::Count, parser.since(start), message)
        };
        self.expect("{")?;
        let mut keys = Vec::new();
        while !self.at("}") {
            if !keys.is_empty() {
                self.expect(",")?;
            }
            self.gap = Gap::Line(self.indent + 1);
            keys.push(self.integer()?);
            self.expect("=")?;
            row(self, op)?;
        }
        self.gap = Gap::Line(self.indent);
        self.take();
        op.attrs.push(Attr::Keys(keys.into()));
        self.expect("default")?;
        row(self, op)
    }

    /// `[align(N) %n, ...]`
    pub(super) fn ranges(&mut self, op: &mut Op) -> Parsed {
        let alignments = self.list(BRACKETS, |parser| {
            let alignment = parser.alignment()?;
            parser.operand(op).map(|()| alignment)
        })?;
        op.attrs.push(Attr::Keys(alignments.into()));
        Ok(())
    }

    /// `{ case N { … } ... default { … } }`
    pub(super) fn arms(&mut self, op: &mut Op) -> Parsed {
        self.end_span(op);
        self.expect("{")?;
        self.indent += 1;
        let mut keys = Vec::new();
        loop {
            self.gap = Gap::Line(self.indent);
            if !self.eat("case") {
                break;
            }
            keys.push(self.integer()?);
            self.region(op, ValueList::default())?;
        }
        op.attrs.push(Attr::Keys(keys.into()));
        if !self.eat("default") {
            return Err(self.unexpected("`case` or `default`"));
        }
        self.region(op, ValueList::default())?;
        self.indent -= 1;
        self.gap = Gap::Line(self.indent);
        self.expect("}")
    }

    /// `«(%x = %init : T, ...)»`, or grouped as `(%x = %a, %y = %b : T, T)`. Adds to `params` and the operands.
    fn carried(&mut self, op: &mut Op, params: &mut ValueList) -> Parsed {
        if !self.at("(") {
            return Ok(());
        }
        let group = |parser: &mut Self| {
            let names: Vec<Token<'s>> = parser.separated(|parser| {
                let name = parser.expect_kind(Kind::Value)?;
                parser.expect("=")?;
                parser.operand(op).map(|()| name)
            })?;
            for (position, name) in names.into_iter().enumerate() {
                parser.expect(if position == 0 { ":" } else { "," })?;
                let ty = parser.ty()?;
                parser.function.push_value(params, name.name(), ty, name.span());
            }
            Ok(())
        };
        self.among(self.list_ahead(), |parser| parser.list(PARENTHESES, group)).map(drop)
    }

    pub(super) fn for_loop(&mut self, op: &mut Op) -> Parsed {
        let counter = self.expect_kind(Kind::Value)?;
        self.expect("=")?;
        for before in ["[", "to", "step"] {
            self.expect(before)?;
            self.operand(op)?;
        }
        self.expect("]")?;
        let mut params = self.function.new_list();
        self.function.push_value(&mut params, counter.name(), self.function.ty(op.operands[0]), counter.span());
        self.carried(op, &mut params)?;
        self.results(op)?;
        self.adopt_result_shapes(op, params.skip(1));
        self.loop_hints()?;
        self.region(op, params)
    }

    /// A binding may spell the type of its initial value, and leave it to the result types to say which
    /// dimensions change from trip to trip. It then has the result's type, over its own siblings.
    fn adopt_result_shapes(&mut self, op: &Op, carried: ValueList) {
        if carried.len() != op.results.len() {
            return;
        }
        for ((binding, result), &initial) in carried.iter().zip(op.results.iter()).zip(&op.operands[3..]) {
            let Type::View(shape) = self.function.ty(result) else { continue };
            if self.function.ty(binding) == self.function.ty(initial) {
                let sibling = |value: Value| op.results.position(value).map_or(value, |position| carried.at(position));
                let shape = self.module.intern(self.module.shape(shape).substitute(sibling));
                self.function.set_type(binding, Type::View(shape));
            }
        }
    }

    /// `«pipeline(%d)» «unroll«(%n)»» «schedule(word)»`, which change nothing.
    fn loop_hints(&mut self) -> Parsed {
        if self.eat("pipeline") {
            self.parenthesized(Self::extent)?;
        }
        if self.eat("unroll") && self.at("(") {
            self.parenthesized(Self::extent)?;
        }
        if self.eat("schedule") {
            self.parenthesized(Self::word)?;
        }
        Ok(())
    }

    pub(super) fn while_loop(&mut self, op: &mut Op) -> Parsed {
        let mut params = self.function.new_list();
        self.carried(op, &mut params)?;
        self.results(op)?;
        self.region(op, params)?;
        self.expect("do")?;
        let params = self.optional_parameters()?;
        self.region(op, params)
    }

    /// `«catch(%class: term, %reason: term, %stack: term) { … }» «after { … }»`
    pub(super) fn handlers(&mut self, op: &mut Op) -> Parsed {
        if self.at("catch") {
            let keyword = self.take();
            let params = self.optional_parameters()?;
            if params.len() != 3 {
                return fail(
                    Code::Count,
                    self.since(keyword.start),
                    "`catch` takes the class, the reason and the stack",
                );
            }
            self.region(op, params)?;
        }
        if self.eat("after") { self.region(op, ValueList::default()) } else { Ok(()) }
    }

    /// `«timeout(%ms)» «accept(%candidate: term) { … }»`
    pub(super) fn receipt(&mut self, op: &mut Op) -> Parsed {
        if self.eat("timeout") {
            self.expect("(")?;
            self.operand(op)?;
            self.expect(")")?;
        }
        if !self.eat("accept") {
            return Ok(());
        }
        let params = self.optional_parameters()?;
        self.region(op, params)
    }

    /// `<@f«, @g»>`
    pub(super) fn callees(&mut self, op: &mut Op) -> Parsed {
        op.attrs.extend(self.list(["<", ">"], Self::symbol)?.into_iter().map(Attr::Symbol));
        Ok(())
    }

    /// `[N](%n: index, %e: check.entropy) { … }`
    pub(super) fn trial(&mut self, op: &mut Op) -> Parsed {
        op.attrs.push(Attr::Literal(self.count()?.into()));
        let params = self.optional_parameters()?;
        self.region(op, params)
    }

    /// The region receives the actual results, then the expected ones.
    pub(super) fn comparison(&mut self, op: &mut Op) -> Parsed {
        self.call_operands(op)?;
        self.expect("->")?;
        let mut params = self.function.new_list();
        if self.at("(") {
            self.parenthesized(|_| Ok(()))?;
        } else {
            for [before, side] in [["[", "actual"], [",", "expected"]] {
                self.expect(before)?;
                self.expect(side)?;
                self.parameters(&mut params, false)?;
            }
            self.expect("]")?;
        }
        self.region(op, params)
    }
}
