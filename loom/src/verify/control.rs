//! Calls, branches and structured ops: values that are passed must match the list that receives them.

use super::body::{Place, Verifier};
use super::calls::Purity;
use super::items::{exclusive, resolve};
use super::{Verified, plural, reject, require};
use crate::ir::{Block, Function, Modifiers, Op, SourceOp, Symbol, Type, Value, ValueList};
use loomvm_spec::diagnostic::{Code, Diagnostic, Span};

/// A list of values whose types say what may be passed for them.
#[derive(Clone, Copy)]
pub(super) struct Receiver<'a> {
    pub owner: &'a Function,
    pub list: ValueList,
    /// Who receives, ending in a verb.
    pub demand: &'a dyn Fn() -> String,
    pub span: Span,
}

impl<'a> Verifier<'a> {
    pub(super) fn control_op(&self, op: &Op, place: Place) -> Verified {
        let regions: Vec<Block> = op.regions().collect();
        let params = |region: Block| self.function.blocks[region].params;
        match (op.kind.meaning(), place, &regions[..]) {
            (SourceOp::Call, ..) => self.call(op),
            (SourceOp::Return, Place::Body | Place::Exiting, _) => {
                let (owner, demand) =
                    (self.function, || format!("`@{}` returns", self.module.name(self.function.symbol)));
                self.passes_to(
                    op,
                    &op.operands,
                    Receiver { owner, list: owner.results, demand: &demand, span: owner.span },
                    |value| value,
                )
            }
            (SourceOp::TailCall | SourceOp::TermTailApply, Place::Body, _) => self.tail_call(op),
            (SourceOp::Raise, ..) => self.known(op, "class", op.text(), &["error", "exit", "throw"]),
            (SourceOp::Try, _, [_, ..]) => self.handlers(op),
            (SourceOp::Receive, _, [] | [_]) => self.receive(op),
            (SourceOp::Yield, Place::Accepting, _) => self.only(op, &op.operands, Type::I1, "`accept` must yield"),
            (SourceOp::Br | SourceOp::CondBr | SourceOp::BrSwitch, Place::Body, _) => self.branch(op),
            (SourceOp::Yield, Place::Yielding(list), _) => self.passes(op, &op.operands, list, "the region must yield"),
            (SourceOp::Condition, Place::Testing([results, body]), _) => {
                self.passes(op, &op.operands[1..], results, "the loop gives")?;
                self.passes(op, &op.operands[1..], body, "the `do` region takes")
            }
            (SourceOp::Unreachable | SourceOp::Reraise, ..)
            | (SourceOp::CheckReturn, Place::Check, _)
            | (SourceOp::Exit, _, [_]) => Ok(()),
            (SourceOp::If, _, [_, _]) => Ok(()),
            (SourceOp::If, _, [_]) => require(op.results.is_empty(), Code::Placement, op.span, || {
                "an `scf.if` with results needs an `else`".into()
            }),
            (SourceOp::Switch, ..) => self.keys(op, regions.len()),
            (SourceOp::For, _, &[body]) => {
                self.passes(op, &op.operands[3..], params(body).skip(1), "the loop carries")?;
                self.passes(op, &op.operands[3..], op.results, "the loop gives")?;
                self.passes(op, &params(body).skip(1).iter().collect::<Vec<_>>(), op.results, "the loop gives")
            }
            (SourceOp::While, _, &[test, _]) => self.passes(op, &op.operands, params(test), "the loop carries"),
            _ => {
                let message =
                    format!("`{}` cannot stand here: this block must end in {}", op.kind.name(), place.terminators());
                let error = Diagnostic::error(Code::Placement, op.span, message);
                reject(match op.kind {
                    SourceOp::Return => error.help("to return from within a region, use `func.exit`"),
                    SourceOp::TailCall | SourceOp::TermTailApply => {
                        error.help("a tail call ends a block of the body: branch to one with `cfg.cond_br`")
                    }
                    _ => error,
                })
            }
        }
    }

    pub(super) fn place_of_region(&self, op: &Op, position: usize) -> Place {
        let params =
            |position| op.regions().nth(position).map(|region| self.function.blocks[region].params).unwrap_or_default();
        match (op.kind, position) {
            (SourceOp::Exit, _) => Place::Exiting,
            (SourceOp::While, 0) => Place::Testing([op.results, params(1)]),
            (SourceOp::While, _) => Place::Yielding(params(0)),
            (SourceOp::For, _) => Place::Yielding(params(0).skip(1)),
            (SourceOp::Try, 1..) if params(position).is_empty() => Place::Yielding(ValueList::default()),
            (SourceOp::Receive, _) => Place::Accepting,
            (SourceOp::Trial, _) => Place::Trial,
            (SourceOp::Compare, _) => Place::Comparison,
            _ => Place::Yielding(op.results),
        }
    }

    /// There is one key for each choice but the default.
    pub(super) fn keys(&self, op: &Op, choices: usize) -> Verified {
        let keys = op.keys();
        require(keys.len() + 1 == choices, Code::Count, op.span, || {
            format!("{} for {}", plural(keys.len(), "key"), plural(choices.saturating_sub(1), "case"))
        })?;
        keys.windows(2).try_for_each(|pair| {
            require(pair[0] < pair[1], Code::Attribute, op.span, || {
                format!("keys must strictly increase, but {} follows {}", pair[1], pair[0])
            })
        })
    }

    fn branch(&self, op: &Op) -> Verified {
        if op.kind == SourceOp::BrSwitch {
            self.keys(op, op.successors().count())?;
        }
        let arguments = if op.kind.meaning() == SourceOp::Br { &op.operands[..] } else { &[] };
        op.successors().try_for_each(|block| {
            require(self.positions[block].is_some_and(|position| position > 0), Code::Placement, op.span, || {
                "a branch must go to a block of the body other than the first".into()
            })?;
            let target = &self.function.blocks[block];
            let demand = || format!("`^{}` takes", target.label);
            self.passes_to(
                op,
                arguments,
                Receiver { owner: self.function, list: target.params, demand: &demand, span: target.span },
                |value| value,
            )
        })
    }

    fn tail_call(&self, op: &Op) -> Verified {
        let own = self.function.results;
        let (agrees, gives) = if op.kind == SourceOp::TailCall {
            let callee = self.callee(op, op.symbols().next())?;
            self.arguments(op, callee)?;
            let meaning = |value| match (callee.params.position(value), callee.results.position(value)) {
                (Some(position), _) => op.operands[position],
                (_, Some(position)) => own.at(position),
                _ => value,
            };
            let fits = |(given, wanted)| match (callee.ty(given), self.ty(wanted)) {
                (Type::View(given), Type::View(wanted)) => {
                    self.module.shape(given).substitute(meaning) == *self.module.shape(wanted)
                }
                (given, wanted) => given == wanted,
            };
            let spelled: Vec<_> =
                callee.results.iter().map(|each| self.module.spell(callee.ty(each), callee)).collect();
            (callee.results.len() == own.len() && callee.results.iter().zip(own.iter()).all(fits), spelled.join(", "))
        } else {
            self.closure_arity(op, op.operands.len() - 1)?;
            (own.iter().map(|result| self.ty(result)).eq([Type::Term]), "term".into())
        };
        require(agrees, Code::TypeMismatch, op.span, || {
            let wanted: Vec<_> = own.iter().map(|result| self.spell(self.ty(result))).collect();
            let name = self.module.name(self.function.symbol);
            format!("the tail call gives `({gives})`, but `@{name}` returns `({})`", wanted.join(", "))
        })
    }

    fn call(&self, op: &Op) -> Verified {
        let callee = self.callee(op, op.symbols().next())?;
        self.arguments(op, callee)?;
        self.call_results(op, callee, op.results)?;
        let modifiers = op.modifiers();
        exclusive(modifiers, op.span)?;
        require(Modifiers::OF_CALLS.contains(modifiers), Code::Attribute, op.span, || {
            format!("a call's modifiers are `{}`", Modifiers::OF_CALLS.words().collect::<Vec<_>>().join(" "))
        })?;
        let Some(claimed) = Purity::marked(modifiers).filter(|&claimed| claimed < self.calls.purity(callee)) else {
            return Ok(());
        };
        let (name, mark) = (self.module.name(callee.symbol), if claimed == Purity::Pure { "pure" } else { "readonly" });
        let error = Diagnostic::error(
            Code::CallPurity,
            op.span,
            format!("the call is marked `{mark}`, but `@{name}` is not known to be"),
        );
        reject(
            error
                .note(callee.span, "declared here")
                .help(format!("remove `{mark}` from the call, or mark `@{name}` if it is")),
        )
    }

    pub(super) fn callee(&self, op: &Op, symbol: Option<Symbol>) -> Verified<&'a Function> {
        let Some(symbol) = symbol else {
            return reject(Diagnostic::error(Code::Count, op.span, "the callee is missing"));
        };
        resolve(self.module, symbol, op.span, "a function", |item| {
            item.function().filter(|function| !function.is_check())
        })
    }

    pub(super) fn arguments(&self, op: &Op, callee: &Function) -> Verified {
        let demand = || format!("`@{}` takes", self.module.name(callee.symbol));
        self.passes_to(
            op,
            &op.operands,
            Receiver { owner: callee, list: callee.params, demand: &demand, span: callee.span },
            |value| value,
        )
    }

    /// The arguments have been checked.
    pub(super) fn call_results(&self, op: &Op, callee: &Function, results: ValueList) -> Verified {
        let demand = || format!("`@{}` returns", self.module.name(callee.symbol));
        let receiver = Receiver { owner: callee, list: callee.results, demand: &demand, span: callee.span };
        let results: smallvec::SmallVec<[Value; 4]> = results.iter().collect();
        self.passes_to(op, &results, receiver, |value| {
            callee.params.position(value).map_or(value, |position| op.operands[position])
        })
    }

    /// For a list of this function.
    pub(super) fn passes(&self, op: &Op, values: &[Value], list: ValueList, demand: &str) -> Verified {
        let span = list.iter().next().map_or(op.span, |first| self.function.value_span(first));
        self.passes_to(op, values, Receiver { owner: self.function, list, demand: &|| demand.into(), span }, |value| {
            value
        })
    }

    /// Where a receiving type names a member of its list, it means the value passed for that member.
    /// `outer` says what any other name in it means.
    fn passes_to(&self, op: &Op, values: &[Value], to: Receiver, outer: impl Fn(Value) -> Value) -> Verified {
        let located = |error: Diagnostic| {
            reject(if (op.span.start..op.span.end).contains(&to.span.start) {
                error
            } else {
                error.note(to.span, "declared here")
            })
        };
        if values.len() != to.list.len() {
            let message = format!(
                "{} {}, but here there {}",
                (to.demand)(),
                plural(to.list.len(), "value"),
                match values.len() {
                    1 => "is 1".into(),
                    count => format!("are {count}"),
                }
            );
            return located(Diagnostic::error(Code::Count, op.span, message));
        }
        let meaning = |value| to.list.position(value).map_or_else(|| outer(value), |position| values[position]);
        for (&value, member) in values.iter().zip(to.list.iter()) {
            let wanted = to.owner.ty(member);
            let fits = match (self.ty(value), wanted) {
                (Type::View(actual) | Type::Tensor(actual), Type::View(wanted)) => {
                    *self.module.shape(actual) == self.module.shape(wanted).substitute(meaning)
                }
                (Type::Tensor(_), Type::Buffer) => true,
                (actual, _) => actual == wanted,
            };
            if !fits {
                let spelled = match wanted {
                    Type::View(_) => self.module.spell_with(wanted, &|value| self.function.spelling(meaning(value))),
                    _ => self.spell(wanted),
                };
                return located(self.mismatch(value, wanted, &spelled, op.span, &(to.demand)()));
            }
        }
        Ok(())
    }
}
