//! Blocks and ops, by the forms of the op table.

use super::constants::{bytes, data, dict, join, location, string};
use super::names::distinct;
use crate::ir::{Attr, Block, Extent, Function, Module, Op, Promise, SourceOp, Value, ValueList, register};
use crate::limits::descend;
use loomvm_spec::source_op::{ClauseKind, Directive, Part, Slot};
use std::vec::IntoIter;

pub struct Printer<'a> {
    module: &'a Module,
    function: &'a Function,
    values: Vec<String>,
    labels: Vec<String>,
    depth: usize,
    pub text: String,
}

/// The parts of an op that have not been printed yet.
struct Rest<'a> {
    op: &'a Op,
    operands: &'a [Value],
    successors: IntoIter<Block>,
    regions: IntoIter<Block>,
}

impl<'a> Rest<'a> {
    fn take(&mut self, count: usize) -> &'a [Value] {
        let (taken, rest) = self.operands.split_at(count.min(self.operands.len()));
        self.operands = rest;
        taken
    }

    fn all(&mut self) -> &'a [Value] {
        self.take(usize::MAX)
    }
}

impl<'a> Printer<'a> {
    pub fn new(module: &'a Module, function: &'a Function) -> Self {
        let values = distinct('%', function.values().map(|value| function.name(value)));
        let labels = distinct('^', function.blocks.values().map(|block| &*block.label));
        Self { module, function, values, labels, depth: 0, text: String::new() }
    }

    fn name(&self, value: Value) -> String {
        self.values[value.as_u32() as usize].clone()
    }

    fn names(&self, values: &[Value]) -> String {
        join(values, |&value| self.name(value))
    }

    fn label(&self, block: Option<Block>) -> String {
        block.map(|block| self.labels[block.as_u32() as usize].clone()).unwrap_or_default()
    }

    pub fn ty(&self, value: Value) -> String {
        let ty = self.function.ty(value);
        register(self.module.spell_with(ty, &|value| self.name(value)), ty, self.function.is_low)
    }

    fn types(&self, values: &[Value]) -> String {
        join(values, |&value| self.ty(value))
    }

    fn binding(&self, value: Value) -> String {
        format!("{}: {}", self.name(value), self.ty(value))
    }

    /// `%a: T, ...`
    pub fn bindings(&self, list: ValueList) -> String {
        join(list.iter(), |value| self.binding(value))
    }

    fn extent(&self, extent: Extent) -> String {
        match extent {
            Extent::Fixed(value) => value.to_string(),
            Extent::Dynamic(value) => self.name(value),
        }
    }

    pub fn promises(&self, promises: &[Promise]) -> String {
        format!(
            "[{}]",
            join(promises, |promise| format!("{}({})", promise.name, join(&promise.args, |&arg| self.extent(arg))))
        )
    }

    fn line(&mut self, depth: usize, text: &str) {
        self.text.push('\n');
        self.text.extend(std::iter::repeat_n("  ", depth));
        self.text.push_str(text);
    }

    pub fn body(&mut self) {
        self.text.push('{');
        for (position, &block) in self.function.body.iter().enumerate() {
            if position == 0 && !self.function.blocks[block].label.is_empty() {
                self.line(0, &format!("{}:", self.label(Some(block))));
            } else if position > 0 {
                self.line(
                    0,
                    &format!("{}{}:", self.label(Some(block)), parenthesized(self.bindings(self.params(Some(block))))),
                );
            }
            self.ops(block);
        }
        self.line(0, "}");
    }

    fn params(&self, block: Option<Block>) -> ValueList {
        block.map(|block| self.function.blocks[block].params).unwrap_or_default()
    }

    /// `header`, then the region between braces.
    fn region(&mut self, header: &str, region: Option<Block>) {
        self.text.push_str(header);
        self.text.push('{');
        region.into_iter().for_each(|region| descend(|| self.ops(region)));
        self.line(self.depth, "}");
    }

    fn ops(&mut self, block: Block) {
        self.depth += 1;
        self.function.blocks[block].ops.iter().for_each(|op| self.op(op));
        self.depth -= 1;
    }

    fn op(&mut self, op: &'a Op) {
        let results = join(op.results.iter(), |result| self.name(result));
        self.line(self.depth, &format!("{results}{}{}", if results.is_empty() { "" } else { " = " }, op.kind.name()));
        let (successors, regions) =
            (op.successors().collect::<Vec<_>>().into_iter(), op.regions().collect::<Vec<_>>().into_iter());
        let mut rest = Rest { op, operands: &op.operands, successors, regions };
        for piece in op.kind.row().pieces() {
            let before = self.text.len();
            self.text.push_str(if piece.spaced { " " } else { "" });
            let start = self.text.len();
            let text = self.part(piece.part, piece.optional, &mut rest);
            self.text.push_str(&text);
            if self.text.len() == start {
                self.text.truncate(before);
            }
        }
        self.text.push_str(&location(op.origin()));
    }

    /// The text of one part. Parts with regions add to `self.text` instead.
    fn part(&mut self, part: Part, optional: bool, rest: &mut Rest<'a>) -> String {
        let op = rest.op;
        match part {
            Part::Text(text) => text.into(),
            Part::Operand => self.names(rest.take(1)),
            Part::Operands if op.kind == SourceOp::RestrictBegin => self.names(rest.take(op.results.len())),
            Part::Operands => self.names(rest.all()),
            Part::Type(letter) => {
                let row = op.kind.row();
                let mut slots = row
                    .operands
                    .iter()
                    .zip(op.operands.iter().copied())
                    .chain(row.results.iter().zip(op.results.iter()));
                slots
                    .find(|(slot, _)| matches!(**slot, Slot::Spelled(other, _) if other == letter))
                    .map(|(_, value)| self.ty(value))
                    .unwrap_or_default()
            }
            Part::ResultTypes => join(op.results.iter(), |result| self.ty(result)),
            Part::Indexes => format!("[{}]", join(op.indexes(), |index| self.extent(index))),
            Part::Symbol => join(op.symbols(), |symbol| format!("@{}", self.module.name(symbol))),
            Part::Successor => self.label(rest.successors.next()),
            Part::Clause(name, ClauseKind::Range) => {
                format!("{name}({})", op.literals(name).map(|end| end.to_string()).collect::<Vec<_>>().join(" to "))
            }
            Part::Clause(name, _) => {
                op.clause(name).map(|value| format!("{name}({})", data(value))).unwrap_or_default()
            }
            Part::Directive(Directive::Dict)
                if optional && !op.attrs.iter().any(|attr| matches!(attr, Attr::Dict(_))) =>
            {
                String::new()
            }
            Part::Directive(directive) => self.directive(directive, rest),
        }
    }

    fn directive(&mut self, directive: Directive, rest: &mut Rest<'a>) -> String {
        let op = rest.op;
        match directive {
            Directive::Flags if op.flags().is_empty() => String::new(),
            Directive::Flags => format!("<{}>", op.flags().join("|")),
            Directive::Mode => {
                let mut words = op.kind.mode().into_iter().chain(op.flags().iter().map(String::as_str));
                let (mode, flags) = (words.next().unwrap_or_default(), words.collect::<Vec<_>>().join("|"));
                format!("<{mode}{}>", prefixed(", ", flags))
            }
            Directive::Predicate => op.kind.mode().unwrap_or_default().into(),
            Directive::Word => op.text().into(),
            Directive::String => string(op.text()),
            Directive::Literal => op.literal().map(|literal| literal.to_string()).unwrap_or_default(),
            Directive::Bytes => bytes(op.bytes()),
            Directive::Dict => dict(op.dict()),
            Directive::Promises => self.promises(op.promises()),
            Directive::Modifiers => op.modifiers().words().collect::<Vec<_>>().join(" "),
            Directive::Call => self.call_operands(op) + &prefixed(" ", self.results(op)),
            Directive::Passed => self.call_operands(op),
            Directive::Terms => self.names(rest.all()),
            Directive::Bracketed => format!("({})", self.names(rest.all())),
            Directive::Size => prefixed(", ", self.names(rest.all())),
            Directive::Handlers => {
                let [catch, after] = self.function.handlers(op);
                if catch.is_some() {
                    self.region(&format!("catch({}) ", self.bindings(self.params(catch))), catch);
                }
                if after.is_some() {
                    self.region(if catch.is_some() { " after " } else { "after " }, after);
                }
                String::new()
            }
            Directive::Receipt => {
                let timeout = op.operands.first().map(|_| format!("timeout({})", self.names(rest.all())));
                let Some(accept) = op.regions().next() else { return timeout.unwrap_or_default() };
                let lead = timeout.map(|timeout| timeout + " ").unwrap_or_default();
                self.region(&format!("{lead}accept({}) ", self.bindings(self.params(Some(accept)))), Some(accept));
                String::new()
            }
            Directive::Results => self.results(op),
            Directive::Values => self.names(&op.operands) + &prefixed(" : ", self.types(&op.operands)),
            Directive::Typed => prefixed(": ", self.part(Part::Type('T'), false, rest)),
            Directive::Arguments => parenthesized(join(rest.all(), |&value| self.binding(value))),
            Directive::Cases => {
                format!("cases {:?} -> [{}]", op.keys(), join(op.keys(), |_| self.label(rest.successors.next())))
            }
            Directive::Ranges => {
                format!("[{}]", join(op.keys(), |align| format!("align({align}) {}", self.names(rest.take(1)))))
            }
            Directive::Peers => prefixed("peers ", self.names(rest.all())),
            Directive::Callees => format!("<{}>", self.part(Part::Symbol, false, rest)),
            Directive::Else if rest.regions.len() == 0 => String::new(),
            Directive::Rows
            | Directive::Region
            | Directive::Else
            | Directive::Arms
            | Directive::For
            | Directive::While
            | Directive::Trial
            | Directive::Comparison => {
                self.multiline(directive, rest);
                String::new()
            }
        }
    }

    fn call_operands(&self, op: &Op) -> String {
        format!("({}) : ({})", self.names(&op.operands), self.types(&op.operands))
    }

    fn results(&self, op: &Op) -> String {
        prefixed("-> ", parenthesized(join(op.results.iter(), |result| self.ty(result))))
    }

    /// `(%x = %init : T, ...) -> (U, ...) `
    fn carried(&self, params: ValueList, rest: &mut Rest) -> String {
        let carried = join(params.iter(), |param| {
            format!("{} = {} : {}", self.name(param), self.names(rest.take(1)), self.ty(param))
        });
        format!("{}{} ", parenthesized(carried), prefixed(" ", self.results(rest.op)))
    }

    fn multiline(&mut self, directive: Directive, rest: &mut Rest<'a>) {
        let (op, mut region) = (rest.op, rest.regions.next());
        let params = self.params(region);
        let header = match directive {
            Directive::Rows => return self.rows(rest),
            Directive::Arms => return self.arms(op),
            Directive::Else => "else ".into(),
            Directive::For => {
                let [low, high, step] = [(); 3].map(|()| self.names(rest.take(1)));
                format!(
                    "{} = [{low} to {high} step {step}]{}",
                    self.name(params.at(0)),
                    self.carried(params.skip(1), rest)
                )
            }
            Directive::While => {
                let header = self.carried(params, rest);
                self.region(&header, std::mem::replace(&mut region, rest.regions.next()));
                format!(" do{} ", parenthesized(self.bindings(self.params(region))))
            }
            Directive::Trial => format!("[{}]({}) ", self.directive(Directive::Literal, rest), self.bindings(params)),
            Directive::Comparison if params.is_empty() => format!("{} -> () ", self.call_operands(op)),
            Directive::Comparison => {
                let [actual, expected] =
                    [params.take(params.len() / 2), params.skip(params.len() / 2)].map(|half| self.bindings(half));
                format!("{} -> [actual({actual}), expected({expected})] ", self.call_operands(op))
            }
            _ => String::new(),
        };
        self.region(&header, region);
    }

    fn rows(&mut self, rest: &mut Rest) {
        let (keys, width) = (rest.op.keys(), rest.op.results.len());
        self.text.push('{');
        for (position, key) in keys.iter().enumerate() {
            let comma = if position + 1 < keys.len() { "," } else { "" };
            self.line(self.depth + 1, &format!("{key} = ({}){comma}", self.names(rest.take(width))));
        }
        self.line(self.depth, &format!("}} default({})", self.names(rest.all())));
    }

    fn arms(&mut self, op: &Op) {
        self.text.push('{');
        self.depth += 1;
        let labels = op.keys().iter().map(|key| format!("case {key} ")).chain(["default ".into()]);
        for (label, region) in labels.zip(op.regions()) {
            self.line(self.depth, &label);
            self.region("", Some(region));
        }
        self.depth -= 1;
        self.line(self.depth, "}");
    }
}

/// Empty if `text` is.
fn prefixed(prefix: &str, text: String) -> String {
    if text.is_empty() { text } else { format!("{prefix}{text}") }
}

/// Empty if `text` is.
fn parenthesized(text: String) -> String {
    if text.is_empty() { text } else { format!("({text})") }
}
