//! Function bodies and regions, and going on after an error in them.

use super::items::starts_item;
use super::lexer::Kind;
use super::{Gap, Parsed, Parser, fail};
use crate::ir::{Attr, Block, BlockData, Health, Op, SourceOp, ValueList};
use crate::limits;
use loomvm_spec::diagnostic::{Code, Diagnostic, Span};

/// After so many errors, the rest of a function is skipped.
const ERRORS_PER_FUNCTION: usize = 20;

impl Parser<'_> {
    /// Notes an error that leaves the function incomplete.
    pub(super) fn report(&mut self, error: Diagnostic) {
        self.function.health = self.function.health.max(Health::Incomplete);
        self.placed = None;
        let repeated = self.diagnostics.last().is_some_and(|last| last.primary.span == error.primary.span);
        if !repeated && !self.has_given_up() {
            self.diagnostics.push(error);
        }
    }

    fn has_given_up(&self) -> bool {
        self.function.health >= Health::Incomplete
            && self.diagnostics.len() - self.earlier_diagnostics >= ERRORS_PER_FUNCTION
    }

    /// `{ … }` with labelled blocks. The parameters are already bound.
    pub(super) fn body(&mut self) -> Parsed {
        self.labels = Default::default();
        let open = self.token.span();
        self.expect("{")?;
        let mut block =
            self.function.blocks.push(BlockData { params: self.function.params, span: open, ..Default::default() });
        if self.token.kind == Kind::Label {
            self.entry_label(block);
        }
        loop {
            self.function.body.push(block);
            self.ops(block, true);
            if self.token.kind != Kind::Label {
                break;
            }
            block = self.labelled_block();
        }
        let undefined =
            self.labels.values().filter(|(_, defined)| !defined && self.function.health < Health::Incomplete);
        let mut undefined: Vec<_> = undefined.map(|(block, _)| *block).collect();
        undefined.sort();
        for block in undefined {
            let BlockData { label, span, .. } = &self.function.blocks[block];
            self.report(Diagnostic::error(Code::Undefined, *span, format!("the block `^{label}` is not defined")));
        }
        self.close_brace(open)
    }

    /// `^name:` before the first op. The entry block's parameters are the function's, so it lists none.
    fn entry_label(&mut self, entry: Block) {
        self.gap = Gap::Line(0);
        let (token, braces) = (self.take(), self.braces);
        self.labels.insert(token.name(), (entry, true));
        self.function.blocks[entry].label = token.name().into();
        self.function.blocks[entry].span = token.span();
        let header = self.optional_parameters().and_then(|params| {
            self.bind(params);
            self.expect_close(":")?;
            if params.is_empty() {
                return Ok(());
            }
            let error = Diagnostic::error(Code::Placement, token.span(), "the entry block takes no arguments");
            Err(error.help("use the function's parameters, or branch to this block from one before it").into())
        });
        if let Err(error) = header {
            self.report(*error);
            self.skip_to_op(braces);
        }
    }

    /// `^name«(%a: T, ...)»:`
    fn labelled_block(&mut self) -> Block {
        self.gap = Gap::Line(0);
        let (token, braces) = (self.take(), self.braces);
        let fresh = BlockData { label: token.name().into(), ..Default::default() };
        let block = match self.labels.get(token.name()) {
            Some(&(block, false)) => block,
            Some(&(earlier, true)) => {
                let error =
                    Diagnostic::error(Code::Redefined, token.span(), format!("`{}` is defined twice", token.text));
                self.report(error.note(self.function.blocks[earlier].span, "first defined here"));
                self.function.blocks.push(fresh)
            }
            None => self.function.blocks.push(fresh),
        };
        self.labels.insert(token.name(), (block, true));
        self.function.blocks[block].span = token.span();
        let header = self.optional_parameters().and_then(|params| {
            self.function.blocks[block].params = params;
            self.bind(params);
            self.expect_close(":")
        });
        if let Err(error) = header {
            self.report(*error);
            self.skip_to_op(braces);
        }
        block
    }

    /// A use of a label.
    pub(super) fn successor(&mut self, op: &mut Op) -> Parsed {
        let token = self.expect_kind(Kind::Label)?;
        let (block, _) = *self.labels.entry(token.name()).or_insert_with(|| {
            (
                self.function.blocks.push(BlockData {
                    label: token.name().into(),
                    span: token.span(),
                    ..Default::default()
                }),
                false,
            )
        });
        op.attrs.push(Attr::Successor(block));
        Ok(())
    }

    /// `{ … }`: a region of `op` that receives `params`.
    pub(super) fn region(&mut self, op: &mut Op, params: ValueList) -> Parsed {
        self.end_span(op);
        let open = self.token.span();
        if self.scopes.depth() == limits::REGION_DEPTH {
            return fail(Code::Limit, open, format!("regions nest deeper than the limit of {}", limits::REGION_DEPTH));
        }
        self.gap = Gap::Space;
        self.expect("{")?;
        let block = self.function.blocks.push(BlockData { params, span: open, ..Default::default() });
        op.attrs.push(Attr::Region(block));
        self.scopes.enter();
        self.bind(params);
        limits::descend(|| self.ops(block, false));
        self.scopes.leave();
        self.close_brace(open)
    }

    /// Ends the op's span here, unless a region has done so.
    pub(super) fn end_span(&self, op: &mut Op) {
        if op.span.end == op.span.start {
            op.span.end = self.taken_end;
        }
    }

    fn close_brace(&mut self, open: Span) -> Parsed {
        self.gap = Gap::Line(self.indent);
        if self.eat("}") {
            return Ok(());
        }
        self.gap = Gap::Usual;
        Err(self.unexpected("`}`").note(open, "this is not closed").into())
    }

    fn ops(&mut self, block: Block, in_body: bool) {
        let (braces, indent) = (self.braces, self.indent);
        let mut ops = Vec::new();
        while !(self.at("}") || self.at_item() || (in_body && self.token.kind == Kind::Label)) {
            let start = self.token.start;
            self.indent = indent + 1;
            self.gap = Gap::Line(self.indent);
            match self.op() {
                Ok(op) => ops.push(op),
                Err(error) => {
                    self.report(*error);
                    if self.token.start == start {
                        self.take();
                    }
                    self.skip_to_op(braces);
                }
            }
        }
        self.indent = indent;
        self.function.blocks[block].ops = ops;
    }

    /// Whether a definition or the end of the file comes next, so that any open body is unclosed.
    pub(super) fn at_item(&self) -> bool {
        self.token.kind == Kind::End || (self.token.kind == Kind::Word && starts_item(self.token.text))
    }

    /// Whether what comes next reads like the start of an op.
    pub(super) fn at_op(&self) -> bool {
        let mut token = self.token;
        // A list of operands may be long, and is tried from each of its lines.
        for _ in 0..64 {
            if token.kind != Kind::Value {
                return token.is_dotted_word() && SourceOp::from_name(token.text, self.function.is_low).is_some();
            }
            let next = self.after(token);
            if next.text != "," {
                return next.text == "=" && self.after(next).kind == Kind::Word;
            }
            token = self.after(next);
        }
        false
    }

    /// Skips to the next line that starts an op or a block with `braces` open, or to the closing brace.
    fn skip_to_op(&mut self, braces: usize) {
        while !self.at_item() {
            let resumes = || {
                !self.has_given_up()
                    && self.token.starts_line
                    && (self.token.kind == Kind::Label || self.token.is_dotted_word() || self.at_op())
            };
            if self.braces <= braces && (self.at("}") || resumes()) {
                return;
            }
            self.take();
        }
    }
}
