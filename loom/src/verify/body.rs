//! The walk over a function: where ops may stand, which values they may use, and their rows' typing.

use super::calls::CallGraph;
use super::{Fault, Verified, advise_conversion, alignment, plural, reject, require};
use crate::ir::{Attr, Block, Function, Layout, Module, Op, SourceOp, Type, Value, ValueList};
use crate::limits;
use cranelift_entity::SecondaryMap;
use loomvm_spec::diagnostic::{Code, Diagnostic, Span};
use loomvm_spec::dominators::DominatorTree;
use loomvm_spec::source_op::{Behavior, Class, Part, Piece, Slot};

/// What a block is part of, which decides how it ends.
#[derive(Clone, Copy)]
pub(super) enum Place {
    Body,
    /// It yields values for this list.
    Yielding(ValueList),
    /// The first region of `scf.while`, which forwards values to either list.
    Testing([ValueList; 2]),
    /// The region of `proc.receive`, which yields an `i1`.
    Accepting,
    Exiting,
    Check,
    Trial,
    Comparison,
}

pub(super) struct Verifier<'a> {
    pub module: &'a Module,
    pub calls: &'a CallGraph<'a>,
    pub function: &'a Function,
    faults: &'a mut Vec<Fault>,
    /// For each value that is in scope, the position of the body's block that holds its definition.
    homes: Vec<Option<u32>>,
    /// The position of each block of the body.
    pub positions: SecondaryMap<Block, Option<u32>>,
    dominators: Option<DominatorTree>,
    current: u32,
    depth: usize,
}

pub(super) fn verify<'a>(
    module: &'a Module,
    calls: &'a CallGraph<'a>,
    function: &'a Function,
    faults: &'a mut Vec<Fault>,
) {
    let mut positions = SecondaryMap::<Block, Option<u32>>::new();
    for (position, &block) in function.body.iter().enumerate() {
        if positions[block].replace(position as u32).is_some() {
            return faults
                .push(Some(Diagnostic::error(Code::Redefined, function.span, "a block is entered twice").into()));
        }
    }
    let dominators = (function.body.len() > 1).then(|| {
        DominatorTree::new(function.body.len(), |position| {
            let last = function.blocks[function.body[position as usize]].ops.last();
            last.into_iter().flat_map(Op::successors).filter_map(|block| positions[block])
        })
    });
    let homes = vec![None; function.value_count()];
    let mut verifier = Verifier { module, calls, function, faults, homes, positions, dominators, current: 0, depth: 0 };
    for list in [function.params, function.results] {
        let defined = verifier.define(list, function.span);
        verifier.record(defined);
    }
    verifier.hide(function.results);
    if function.is_check() {
        verifier.record(verifier.check_header());
    }
    for (position, &block) in function.body.iter().enumerate() {
        verifier.current = position as u32;
        verifier.block(block, if function.is_check() { Place::Check } else { Place::Body });
    }
}

impl Verifier<'_> {
    fn record(&mut self, verified: Verified) {
        self.faults.extend(verified.err());
    }

    pub fn ty(&self, value: Value) -> Type {
        self.function.ty(value)
    }

    pub fn spell(&self, ty: Type) -> String {
        self.module.spell(ty, self.function)
    }

    fn block(&mut self, block: Block, place: Place) {
        let data = &self.function.blocks[block];
        if data.params != self.function.params {
            let defined = self.define(data.params, data.span);
            self.record(defined);
        }
        for (position, op) in data.ops.iter().enumerate() {
            let used = op.operands.iter().try_for_each(|&operand| self.usable(operand, op.span));
            let defined = self.define(op.results, op.span);
            let verified = used.and(defined).and_then(|()| self.op(op, place, position + 1 == data.ops.len()));
            self.record(verified);
            if matches!(op.kind.row().behavior, Behavior::Nests | Behavior::Checks) {
                self.regions(op);
            }
        }
        self.record(self.ending(block, place));
    }

    fn regions(&mut self, op: &Op) {
        if self.depth == limits::REGION_DEPTH && op.regions().next().is_some() {
            let message = format!("regions nest deeper than the limit of {}", limits::REGION_DEPTH);
            return self.record(reject(Diagnostic::error(Code::Limit, op.span, message)));
        }
        self.hide(op.results);
        self.depth += 1;
        for (position, region) in op.regions().enumerate() {
            limits::descend(|| self.block(region, self.place_of_region(op, position)));
            let data = &self.function.blocks[region];
            self.hide(data.params);
            data.ops.iter().for_each(|op| self.hide(op.results));
        }
        self.depth -= 1;
        self.show(op.results);
    }

    fn hide(&mut self, list: ValueList) {
        list.iter().for_each(|value| self.homes[value.as_u32() as usize] = None);
    }

    fn show(&mut self, list: ValueList) {
        list.iter().for_each(|value| self.homes[value.as_u32() as usize] = Some(self.current));
    }

    /// Brings `list` into scope, and checks its types.
    fn define(&mut self, list: ValueList, span: Span) -> Verified {
        self.show(list);
        list.iter().try_for_each(|value| self.well_formed(self.ty(value), span))
    }

    fn well_formed(&self, ty: Type, span: Span) -> Verified {
        if matches!(ty, Type::Tensor(_) | Type::Entropy) {
            require(self.function.is_check(), Code::Unsupported, span, || {
                format!("`{}` is unsupported outside checks", self.spell(ty))
            })?;
        }
        if let Type::Vector(lanes, _) = ty {
            require((1..=limits::LANES).contains(&lanes), Code::Limit, span, || {
                format!("a vector has 1 to {} lanes", limits::LANES)
            })?;
        }
        let Some(shape) = ty.shape().map(|shape| self.module.shape(shape)) else { return Ok(()) };
        for (value, wanted) in shape.values() {
            self.usable(value, span)?;
            self.expect(value, wanted, span, || "a type that names it needs".into())?;
        }
        require(Type::Scalar(shape.element).is(Class::Element), Code::ResultKind, span, || {
            "a view or tensor cannot have `i1` elements".into()
        })?;
        let rank = shape.dims.len();
        match &shape.layout {
            Layout::Dense => Ok(()),
            Layout::Strided(strides) => require(strides.len() == rank, Code::Count, span, || {
                format!("the view has {} and {}", plural(rank, "dimension"), plural(strides.len(), "stride"))
            }),
            Layout::Dynamic(_) => self.layout_rank(rank, span),
        }
    }

    pub fn layout_rank(&self, rank: usize, span: Span) -> Verified {
        require(rank <= limits::LAYOUT_RANK, Code::Limit, span, || {
            format!("a layout value holds at most {} strides", limits::LAYOUT_RANK)
        })
    }

    fn usable(&self, value: Value, span: Span) -> Verified {
        let reaches = |home| {
            let tree = self.dominators.as_ref();
            home == self.current
                || tree.is_none_or(|tree| tree.dominates(home, self.current) || !tree.is_reachable(self.current))
        };
        let home = self.homes.get(value.as_u32() as usize);
        if home.copied().flatten().is_some_and(reaches) {
            return Ok(());
        }
        let name = self.function.spelling(value);
        let error =
            Diagnostic::error(Code::NotDominated, span, format!("`{name}` is not defined on every path to this use"));
        let error =
            if home.is_some() { error.note(self.function.value_span(value), "it is defined here") } else { error };
        reject(error.help("define it before the paths part, or pass it along as a block argument"))
    }

    fn op(&self, op: &Op, place: Place, is_last: bool) -> Verified {
        self.placed(op, place, is_last)?;
        let row = op.kind.row();
        self.has_parts_of_form(op)?;
        self.typed(op, &op.operands, row.operands, Code::OperandKind)?;
        let results: smallvec::SmallVec<[Value; 4]> = op.results.iter().collect();
        self.typed(op, &results, row.results, Code::ResultKind)?;
        for attr in &op.attrs {
            if let Attr::Clause(clause) = attr
                && let ("align", Some(align)) = (clause.0, clause.1.int())
            {
                alignment(align, op.span)?;
            }
        }
        match row.behavior {
            Behavior::Checks => self.check_op(op),
            Behavior::Calls | Behavior::Nests | Behavior::Terminates => self.control_op(op, place),
            _ => self.data_op(op),
        }
    }

    /// The parser cannot make an op that fails this, but a builder can.
    fn has_parts_of_form(&self, op: &Op) -> Verified {
        let pieces = op.kind.row().pieces();
        let labels = pieces.iter().filter(|piece| matches!(piece.part, Part::Successor)).count();
        let has_clause = |piece: &Piece| !matches!(piece.part, Part::Clause(name, _) if !piece.optional && op.clause(name).is_none());
        let takes_values = !matches!(op.kind, SourceOp::If | SourceOp::Switch | SourceOp::Exit);
        let fits = |region: Block| {
            let first = self.function.blocks[region].params.iter().next().map(|param| self.ty(param));
            if op.kind == SourceOp::For {
                first == op.operands.first().map(|&low| self.ty(low))
            } else {
                takes_values || first.is_none()
            }
        };
        let complete = (op.successors().count() == labels || op.kind == SourceOp::BrSwitch)
            && pieces.iter().all(has_clause)
            && op.regions().all(fits);
        require(complete, Code::Count, op.span, || {
            format!("the op does not have the form `{} {}`", op.kind.name(), op.kind.row().form)
        })
    }

    fn placed(&self, op: &Op, place: Place, is_last: bool) -> Verified {
        let here = |allowed, message: &str| {
            require(allowed, Code::Placement, op.span, || format!("`{}` {message}", op.kind.name()))
        };
        here(op.kind.is_low() == self.function.is_low, "is of another dialect than its function")?;
        let behavior = op.kind.row().behavior;
        here(
            is_last || !(behavior == Behavior::Terminates || matches!(op.kind, SourceOp::Compare | SourceOp::Invoke)),
            "must be the last op of its block",
        )?;
        if self.function.is_check() {
            return self.placed_in_check(op, place);
        }
        here(behavior != Behavior::Checks && op.kind != SourceOp::CheckReturn, "belongs in a check")
    }

    /// Checks the operands or the results against their slots. `code` is for one of the wrong class.
    fn typed(&self, op: &Op, values: &[Value], slots: &[Slot], code: Code) -> Verified {
        let noun = if code == Code::OperandKind { "operand" } else { "result" };
        let required = Slot::required(slots);
        let dynamic =
            if code == Code::OperandKind { op.index_list().iter().filter(|index| index.is_none()).count() } else { 0 };
        let fits =
            values.len() == required + dynamic || (values.len() > required && required < slots.len() && dynamic == 0);
        require(fits, Code::Count, op.span, || {
            format!("`{}` needs {}, but has {}", op.kind.name(), plural(required + dynamic, noun), values.len())
        })?;
        for (position, &value) in values.iter().enumerate() {
            let (Some(slot), ty) = (Slot::at(slots, position), self.ty(value)) else { continue };
            if !ty.is(slot.class()) {
                let (name, wanted) = (self.function.spelling(value), slot.class().describe());
                let message = format!(
                    "this {noun} of `{}` must be {wanted}, but `{name}` is `{}`",
                    op.kind.name(),
                    self.spell(ty)
                );
                let error = Diagnostic::error(code, op.span, message);
                let wanted =
                    Type::only_one_of(slot.class()).or((slot.class() == Class::Position).then_some(Type::INDEX));
                return reject(advise_conversion(error, &name, ty, wanted.unwrap_or(Type::Unknown)));
            }
            let first = op.kind.row().operands.iter().position(|&other| other == slot);
            if let (Slot::Spelled(..), Some(first)) = (slot, first) {
                self.expect(value, self.ty(op.operands[first]), op.span, || format!("`{}` needs", op.kind.name()))?;
            }
        }
        Ok(())
    }

    /// `demand` says who wants the type, ending in a verb.
    pub fn expect(&self, value: Value, wanted: Type, span: Span, demand: impl FnOnce() -> String) -> Verified {
        if self.ty(value) == wanted {
            return Ok(());
        }
        reject(self.mismatch(value, wanted, &self.spell(wanted), span, &demand()))
    }

    pub fn mismatch(&self, value: Value, wanted: Type, spelled: &str, span: Span, demand: &str) -> Diagnostic {
        let (name, actual) = (self.function.spelling(value), self.ty(value));
        let message = format!("`{name}` is `{}`, but {demand} `{spelled}`", self.spell(actual));
        advise_conversion(Diagnostic::error(Code::TypeMismatch, span, message), &name, actual, wanted)
    }

    fn ending(&self, block: Block, place: Place) -> Verified {
        let data = &self.function.blocks[block];
        let last = data.ops.last();
        let ends = |op: &Op| {
            op.kind.row().behavior == Behavior::Terminates || matches!(op.kind, SourceOp::Compare | SourceOp::Invoke)
        };
        let optional = matches!(place, Place::Comparison) || matches!(place, Place::Yielding(list) if list.is_empty());
        require(
            optional || data.ops.iter().rev().any(ends),
            Code::Placement,
            last.map_or(data.span, |op| op.span),
            || format!("this block must end in {}", place.terminators()),
        )
    }
}

impl Place {
    pub fn terminators(self) -> &'static str {
        match self {
            Self::Body => "a return or a branch",
            Self::Yielding(_) | Self::Accepting => "`scf.yield`",
            Self::Testing(_) => "`scf.condition`",
            Self::Exiting => "`func.return`",
            Self::Check => "`check.return`",
            Self::Trial => "`check.compare` or `check.invoke`",
            Self::Comparison => "an expectation",
        }
    }
}
