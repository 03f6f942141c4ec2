//! Words the checker's findings as diagnostics.

use super::balance::{Fault, Imbalance};
use super::coverage::{Reason, Uncovered};
use super::ended::{Misuse, Stage};
use super::{Point, points};
use crate::analysis::Cfg;
use crate::bytecode::{Body, Exit, Named, Provenance};
use cranelift_entity::EntitySet;
use loomvm_spec::Op;
use loomvm_spec::diagnostic::{Code, Diagnostic, Span};
use loomvm_spec::ids::{Block, Value};
use std::collections::VecDeque;

/// How many other endings of an owner a diagnostic shows.
const MOST_ENDS_SHOWN: usize = 3;

pub(super) struct Reporter<'a> {
    body: &'a Body,
    cfg: &'a Cfg,
    provenance: &'a Provenance,
}

impl<'a> Reporter<'a> {
    pub fn new(body: &'a Body, cfg: &'a Cfg, provenance: &'a Provenance) -> Self {
        Self { body, cfg, provenance }
    }

    pub fn misuse(&self, misuse: &Misuse, stage: Stage) -> Diagnostic {
        let Misuse { at, value, is_repeat } = *misuse;
        let Named { name, span: defined, .. } = &self.named(value);
        let duplicate = self.duplicate(value);
        let code = match (stage, is_repeat) {
            (Stage::Forwarding, _) => Code::UseAfterForward,
            (Stage::AsWritten, true) => Code::OwnerTwice,
            (Stage::AsWritten, false) => Code::UseAfterEnd,
        };
        let end = if is_repeat { at } else { self.end_before(at, value, stage) };
        let ended = self.how_ended(end);
        let diagnostic = if is_repeat {
            Diagnostic::error(code, self.span(at), format!("the owner `{name}` is {ended} twice at once"))
                .label(format!("`{name}` fills two operands, but owns one reference"))
                .help(format!("make a second owner with `{duplicate}`, and pass that as one of them"))
        } else if end == at {
            Diagnostic::error(
                code,
                self.span(at),
                format!("`{name}` is used after it was {ended} on an earlier trip of the loop"),
            )
            .label(format!("{ended} here on one trip, and used again on the next"))
            .help(format!("give each trip its own with `{duplicate}`, or carry the handle as a loop value"))
        } else {
            let help = match stage {
                Stage::Forwarding => {
                    "use the name that received it: the block's parameter, or the op's result".to_owned()
                }
                Stage::AsWritten => format!("move this use before the end, or keep a second handle: `{duplicate}`"),
            };
            let by = self.body.locations.get(end.loc(self.body));
            let line = by.map_or(String::new(), |location| format!(" on line {}", location.line));
            Diagnostic::error(code, self.span(at), format!("`{name}` is used after it was {ended}{line}"))
                .label(format!("`{name}` is used here"))
                .note(self.span(end), format!("`{name}` is {ended} here"))
                .help(help)
        };
        diagnostic.note(*defined, format!("`{name}` is defined here"))
    }

    pub fn imbalance(&self, imbalance: &Imbalance) -> Diagnostic {
        let Imbalance { fault, at, value, .. } = *imbalance;
        let Named { name, span: defined, .. } = &self.named(value);
        let (span, release) = (self.edge_span(at.block), self.release(value));
        let diagnostic = match fault {
            Fault::NotHeld => return self.misuse(&Misuse { at, value, is_repeat: false }, Stage::AsWritten),
            Fault::Overwritten => Diagnostic::error(
                Code::Leak,
                span,
                format!("the loop overwrites `{name}` while it still owns a reference"),
            )
            .label(format!("the next trip assigns `{name}` anew"))
            .help(format!("pass `{name}` on to the next trip, or end it first with `{release}`")),
            Fault::Uneven { target, held_here: true } if self.cfg.is_retreating(at.block, target) => {
                Diagnostic::error(Code::UnevenJoin, span, format!("each trip of the loop leaks the owner `{name}`"))
                    .label(format!("`{name}` is still owned when the next trip starts"))
                    .help(format!("end it within the trip with `{release}`, or carry it as a loop value"))
            }
            Fault::Uneven { target, held_here } => {
                let (here, there) = if held_here { ("still owned", "not owned") } else { ("not owned", "still owned") };
                let diagnostic = Diagnostic::error(
                    Code::UnevenJoin,
                    span,
                    format!("paths that meet disagree on whether `{name}` is still owned"),
                )
                .help(format!(
                    "end it on every path with `{release}`, or on none; or pass it on as a result or block argument"
                ));
                match imbalance.reached_from[target].map(|first| self.edge_span(first)).filter(|&first| first != span) {
                    Some(first) => diagnostic
                        .label(format!("`{name}` is {here} on this path"))
                        .note(first, format!("it is {there} on this one")),
                    None => diagnostic.label(format!("`{name}` is still owned after only some paths through this op")),
                }
            }
            Fault::Leaked => Diagnostic::error(
                Code::Leak,
                span,
                format!("the owner `{name}` is never released on a path to this return"),
            )
            .label(format!("`{name}` is still owned here"))
            .help(format!("write `{release}` before the return, pass it to a call that takes it, or return it")),
        };
        self.with_other_paths(diagnostic.note(*defined, format!("`{name}` becomes an owner here")), imbalance)
    }

    pub fn protection(&self, borrow: &Uncovered) -> Diagnostic {
        let (pointer, owner) = (self.named(borrow.pointer).name, self.named(borrow.anchor).name);
        let ended = self.how_ended(borrow.at);
        let (reason, note, help) = match borrow.reason {
            Reason::Returned => (
                "it is returned".to_owned(),
                "a returned pointer keeps its object alive by itself".to_owned(),
                format!("to avoid the reference, return only `{owner}` and borrow in the caller"),
            ),
            Reason::SharedOp => (
                format!("one call takes both it and its owner `{owner}`"),
                format!("the callee may release `{owner}` before its final use of the pointer"),
                "to avoid the reference, pass only the owner and borrow in the callee".to_owned(),
            ),
            Reason::Outlives => (
                format!("it is still needed after its owner `{owner}` is {ended}"),
                format!("`{owner}` is {ended} here"),
                format!("to avoid the reference, end `{owner}` after the pointer's final use"),
            ),
            Reason::BranchArgument | Reason::Selected => {
                let how = if borrow.reason == Reason::Selected { "selected" } else { "passed to a block" };
                (
                    format!("it is {how}"),
                    format!("beyond this, `{owner}` is not proved to outlast the pointer"),
                    format!("to avoid the reference, borrow from `{owner}` where the pointer is used"),
                )
            }
        };
        let remark = Diagnostic::remark(
            Code::Protected,
            self.span(borrow.borrow),
            format!("`{pointer}` takes a reference, because {reason}"),
        )
        .label("protection is taken here")
        .note(self.span(borrow.at), note)
        .help(help);
        match borrow.reason {
            Reason::Returned | Reason::SharedOp | Reason::Outlives => {
                remark.note(self.span(borrow.final_use), "the pointer's final use")
            }
            Reason::BranchArgument | Reason::Selected => remark,
        }
    }

    /// Shows where other paths end the owner, and the branch at which the faulty one leaves them.
    fn with_other_paths(&self, mut diagnostic: Diagnostic, imbalance: &Imbalance) -> Diagnostic {
        let body = self.body;
        let is_end = |point: &Point| point.uses(body).contains(&imbalance.value) && point.ends(body, imbalance.value);
        let path_to = |block: Block| std::iter::successors(Some(block), |&block| imbalance.reached_from[block]);
        let mut leads_to_end = EntitySet::new();
        for end in points(body, self.cfg).filter(is_end).take(MOST_ENDS_SHOWN) {
            diagnostic = diagnostic.note(self.span(end), format!("on one path it is {} here", self.how_ended(end)));
            leads_to_end.extend(path_to(end.block));
        }
        let mut steps = path_to(imbalance.at.block).zip(path_to(imbalance.at.block).skip(1));
        let Some((taken, fork)) =
            steps.find(|&(taken, fork)| !leads_to_end.contains(taken) && leads_to_end.contains(fork))
        else {
            return diagnostic;
        };
        let terminator = &body.blocks[fork].terminator;
        let edge = terminator.edges.iter().position(|edge| edge.target == taken).unwrap_or_default();
        let way = match terminator.exit {
            Exit::Branch => format!("the condition is {}", edge == 0),
            Exit::Switch(keys) => {
                body.keys[keys].get(edge).map_or("no case matches".to_owned(), |key| format!("the key is {key}"))
            }
            _ => return diagnostic,
        };
        match self.edge_span(fork) {
            span if span == diagnostic.primary.span => diagnostic,
            span => diagnostic.note(span, format!("it stays owned when {way} here")),
        }
    }

    /// The nearest end of `value` from which a path leads to `at`.
    fn end_before(&self, at: Point, value: Value, stage: Stage) -> Point {
        let body = self.body;
        let mut seen = EntitySet::new();
        let mut queue = VecDeque::from([(at.block, at.position)]);
        while let Some((block, limit)) = queue.pop_front() {
            let mut earlier = (0..limit).rev().map(|position| Point { block, position });
            if let Some(end) =
                earlier.find(|&point| point.uses(body).contains(&value) && stage.ends(body, point, value))
            {
                return end;
            }
            if !body.blocks[block].definitions().any(|defined| defined == value) {
                let unseen = self.cfg.predecessors(block).iter().filter(|&&from| seen.insert(from));
                queue.extend(unseen.map(|&from| (from, body.blocks[from].insts.len() + 1)));
            }
        }
        at
    }

    fn how_ended(&self, end: Point) -> &'static str {
        match end.inst(self.body).map(|inst| inst.op) {
            Some(Op::Release) => "released",
            Some(Op::Move) => "moved",
            Some(Op::BoxObject) => "boxed",
            Some(_) => "consumed by a call",
            None if self.body.blocks[end.block].terminator.exit == Exit::Return => "returned",
            None if self.body.blocks[end.block].terminator.exit.leaves() => "consumed by a call",
            None => "forwarded",
        }
    }

    fn named(&self, value: Value) -> Named {
        self.provenance.handles.get(&value).cloned().unwrap_or_else(|| Named {
            name: value.to_string(),
            ty: "_".to_owned(),
            span: self.provenance.spans.values().next().copied().unwrap_or_default(),
        })
    }

    fn release(&self, value: Value) -> String {
        let Named { name, ty, .. } = self.named(value);
        format!("{}.release {name} : {ty}", if self.provenance.is_low { "low" } else { "ref" })
    }

    fn duplicate(&self, value: Value) -> String {
        let Named { name, ty, .. } = self.named(value);
        if self.provenance.is_low {
            format!("%copy = copy {name} : {ty} -> {ty}")
        } else {
            format!("%copy = ref.duplicate {name} : {ty}")
        }
    }

    fn span(&self, point: Point) -> Span {
        self.provenance.spans.get(point.loc(self.body)).copied().unwrap_or_default()
    }

    /// The branch, or the structured op that made it.
    fn edge_span(&self, block: Block) -> Span {
        let structured = self.provenance.structured.get(&block).and_then(|&loc| self.provenance.spans.get(loc));
        structured.copied().unwrap_or_else(|| self.span(Point::terminator(self.body, block)))
    }
}
