//! Cases and scenarios.

use super::body::{Place, Verifier};
use super::items::literal;
use super::{Verified, require};
use crate::ir::{Arithmetic, Data, Family, FunctionKind, Literal, Op, SourceOp, Type, Value, ValueList};
use loomvm_spec::Scalar;
use loomvm_spec::diagnostic::{Code, Span};
use loomvm_spec::source_op::Behavior;

impl Verifier<'_> {
    pub(super) fn check_header(&self) -> Verified {
        let function = self.function;
        require(function.body.len() == 1, Code::Placement, function.span, || "a check has one block".into())?;
        self.counter_and_entropy(function.params, function.span)
    }

    fn counter_and_entropy(&self, params: ValueList, span: Span) -> Verified {
        let fits =
            params.iter().map(|param| self.ty(param)).eq([Type::INDEX, Type::Entropy].into_iter().take(params.len()));
        require(fits, Code::TypeMismatch, span, || "the parameters are `(%n: index, %e: check.entropy)`".into())
    }

    pub(super) fn placed_in_check(&self, op: &Op, place: Place) -> Verified {
        use SourceOp::*;
        let (at_top, in_case) = (matches!(place, Place::Check), self.function.kind == FunctionKind::Case);
        let (allowed, message) = match op.kind {
            ParamChoice | ParamRange | ParamSeed => (at_top && in_case, "belongs directly in a `check.case`"),
            Trial => (at_top && !in_case, "belongs directly in a `check.scenario`"),
            Compare | Invoke => (matches!(place, Place::Trial), "belongs at the end of a `check.trial`"),
            Call | Generate => {
                (!matches!(place, Place::Comparison), "cannot stand among the expectations of a comparison")
            }
            CheckReturn | Constant | IndexConstant | IndexCast | BufferNull => return Ok(()),
            Arithmetic(Family::Scalar | Family::Index, self::Arithmetic::Plain(_)) => return Ok(()),
            _ => (
                op.kind.row().behavior == Behavior::Checks,
                "cannot stand in a check: put it in a function, and call that",
            ),
        };
        require(allowed, Code::Placement, op.span, || format!("`{}` {message}", op.kind.name()))
    }

    pub(super) fn check_op(&self, op: &Op) -> Verified {
        use SourceOp::*;
        let int = |name| op.clause(name).and_then(Data::int);
        let valid = |holds, message: &str| require(holds, Code::Attribute, op.span, || message.into());
        let word =
            |name, known| op.clause(name).and_then(Data::text).map_or(Ok(()), |word| self.known(op, name, word, known));
        let region_params =
            || op.regions().next().map(|region| self.function.blocks[region].params).unwrap_or_default();
        match op.kind {
            ParamChoice => {
                valid(op.literals("values").next().is_some(), "a parameter needs at least one value")?;
                self.literals(op, "values")
            }
            ParamRange => {
                self.known(op, "progression", op.text(), &["linear", "po2"])?;
                valid(op.literals("step").all(|step| step.to_f64() > 0.0), "the step must be positive")?;
                self.range(op, "bounds").and_then(|()| self.literals(op, "step"))
            }
            ParamSeed => valid(int("count").is_some_and(|count| count > 0), "the count must be positive")
                .and_then(|()| self.literals(op, "base")),
            CheckLiteral | GenerateFill => self.literals(op, "value"),
            GenerateIota => {
                valid(int("period").is_none_or(|period| period > 0), "the period must be positive")?;
                let is_whole = op.literals("step").all(|step| step.to_i64().is_some());
                valid(is_whole || self.element(op, op.results.at(0))?.is_float(), "the step must be an integer")?;
                self.literals(op, "offset")
            }
            GenerateUniform => self.range(op, "range"),
            TensorView => valid(int("offset").is_some_and(|offset| offset >= 0), "the offset cannot be negative"),
            ExpectShape => self.element(op, op.operands[0]).map(drop),
            EntropyRead => self.rank(op, 1),
            Trial => self.counter_and_entropy(region_params(), op.span),
            Invoke | Generate | Compare => {
                let (params, count) = (region_params(), op.symbols().count());
                let most = if op.kind == Compare { 2 } else { 1 };
                require((1..=most).contains(&count), Code::Count, op.span, || {
                    format!("`{}` cannot name {count} functions", op.kind.name())
                })?;
                let halves = [params.take(params.len() / 2), params.skip(params.len() / 2)];
                op.symbols().try_for_each(|symbol| {
                    let callee = self.callee(op, Some(symbol))?;
                    self.arguments(op, callee)?;
                    let lists = if op.kind == Compare { &halves[..] } else { &[op.results] };
                    lists.iter().try_for_each(|&results| self.call_results(op, callee, results))
                })
            }
            ExpectApproximate | ExpectClose | ExpectCloseSigned | ExpectCloseUnsigned => {
                word("nan", &["same", "different"])?;
                word("subnormal", &["flush", "preserve"])?;
                let wants_integers = matches!(op.kind, ExpectCloseSigned | ExpectCloseUnsigned);
                op.operands.iter().try_for_each(|&operand| {
                    let element = self.element(op, operand)?;
                    require(element.is_int() == wants_integers, Code::OperandKind, op.span, || {
                        format!("`{}` does not work on `{element}`", op.kind.name())
                    })
                })
            }
            _ => Ok(()),
        }
    }

    fn element(&self, op: &Op, value: Value) -> Verified<Scalar> {
        let ty = self.ty(value);
        require(ty != Type::Buffer, Code::OperandKind, op.span, || {
            format!("`{}` needs a scalar, a tensor or a view", op.kind.name())
        })?;
        Ok(ty.scalar().unwrap_or_else(|| self.shape(value).element))
    }

    /// The literals of a clause must fit the result's elements. In a check, an integer may stand for a float.
    fn literals(&self, op: &Op, clause: &str) -> Verified {
        let element = self.element(op, op.results.at(0))?;
        op.literals(clause).try_for_each(|value| literal(value.for_element(element), element, op.span))
    }

    fn range(&self, op: &Op, clause: &str) -> Verified {
        self.literals(op, clause)?;
        let ascends = match op.literals(clause).collect::<Vec<_>>()[..] {
            [Literal::Int(low), Literal::Int(high)] => low <= high,
            [low, high] => low.to_f64() <= high.to_f64() && low.to_f64().is_finite() && high.to_f64().is_finite(),
            _ => false,
        };
        require(ascends, Code::Attribute, op.span, || {
            "the ends of a range must be finite, and the lower one first".into()
        })
    }
}
