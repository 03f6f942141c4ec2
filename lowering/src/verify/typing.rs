//! The rules for the types of ops and terminators.

use super::Fault;
use super::tables::is_alignment;
use crate::bytecode::{Body, Exit, Hints, Inst, Linkage, Module, Terminator};
use loomvm_spec::diagnostic::Code;
use loomvm_spec::ids::{Loc, Value};
use loomvm_spec::op::{Pattern, Typing};
use loomvm_spec::scalar::Form;
use loomvm_spec::term::MOST_CLOSURE_ARGS;
use loomvm_spec::term::external::MOST_TUPLE_ELEMENTS;
use loomvm_spec::{Op, Signature, Ty};

pub(super) fn check(module: &Module, signature: &Signature, body: &Body) -> Result<(), Fault> {
    let typer = Typer { module, body };
    let mismatch = |loc: Loc, cause: String| Fault { code: Some(Code::TypeMismatch), ..Fault::at(loc, cause) };
    if !typer.are(body.params(), &signature.params) {
        return Err(Fault::in_body("the entry block's parameters differ from the signature"));
    }
    for data in body.blocks.values() {
        if let Some(inst) = data.insts.iter().find(|inst| typer.inst_fits(inst) != Some(true)) {
            return Err(mismatch(
                inst.loc,
                format!("`{}` has the wrong operands, results or immediate", inst.op.name()),
            ));
        }
        if !typer.terminator_fits(&data.terminator, signature) {
            return Err(mismatch(data.terminator.loc, "a branch or return has the wrong operands or edges".to_owned()));
        }
    }
    Ok(())
}

struct Typer<'a> {
    module: &'a Module,
    body: &'a Body,
}

impl Typer<'_> {
    fn types(&self, values: &[Value]) -> impl Iterator<Item = Ty> {
        values.iter().map(|&value| self.body.types[value])
    }

    fn are(&self, values: &[Value], types: &[Ty]) -> bool {
        values.len() == types.len() && self.types(values).zip(types).all(|(ty, wanted)| ty == wanted.in_body())
    }

    fn are_alike(&self, a: &[Value], b: &[Value]) -> bool {
        a.len() == b.len() && self.types(a).zip(self.types(b)).all(|(a, b)| a == b)
    }

    /// None if something that the op needs is missing.
    fn inst_fits(&self, inst: &Inst) -> Option<bool> {
        let (module, body) = (self.module, self.body);
        let has = |params: &[Ty], results: &[Ty]| self.are(&inst.args, params) && self.are(&inst.results, results);
        let calls = |signature: &Signature| has(&signature.params, &signature.results);
        let result = || self.types(&inst.results).next();
        // Most ops are of these two kinds, which need no patterns.
        match (inst.op, &inst.args[..], &inst.results[..]) {
            (Op::Const(bits), [], &[result]) => return Some(body.types[result].scalar()?.canonical(bits) == bits),
            (Op::Scalar(op), args @ &[first, ..], &[result]) => {
                let (from, to, form) = (body.types[first].scalar()?, body.types[result].scalar()?, op.form());
                let fits = |(position, ty)| ty == Ty::from(form.operand(position, from));
                return Some(
                    op.accepts(from, to) && args.len() == form.arity() && self.types(args).enumerate().all(fits),
                );
            }
            (Op::Const(_) | Op::Scalar(_), ..) => return None,
            _ => {}
        }
        if let Typing::Fixed(operands, results) = inst.op.typing()
            && !self.matches(inst, operands, results)
        {
            return None;
        }
        let makes_term = self.are(&inst.results, &[Ty::Term]) && self.types(&inst.args).all(|ty| ty == Ty::Term);
        Some(match inst.op {
            Op::Lookup(keys) => {
                let (rows, ty) = (body.keys.get(keys)?.len() + 1, result()?);
                inst.results.len() == 1
                    && self.types(&inst.args).eq([Ty::I64].into_iter().chain(std::iter::repeat_n(ty, rows)))
            }
            // The optimizer gives this hint a meaning of its own on calls of Loom code.
            op if op.runs_loom() && inst.hints.contains(Hints::TAIL) => false,
            Op::Try(_) | Op::Term(_) if !module.has_terms() => false,
            Op::Call(callee) | Op::Try(callee) => calls(&module.functions.get(callee)?.signature),
            Op::Literal(literal) => module.literals.is_valid(literal),
            Op::Tuple => makes_term && inst.args.len() <= MOST_TUPLE_ELEMENTS,
            Op::Record(record) => makes_term && module.records.get(record)?.fields.len() == inst.args.len(),
            Op::RecordIs(record) => module.records.is_valid(record),
            Op::RecordGet(field) | Op::RecordWith(field) => {
                (field.index as usize) < module.records.get(field.record)?.fields.len()
            }
            Op::Fun(entry) => {
                let signature = &module.functions.get(entry)?.signature;
                let arity = signature.params.len().checked_sub(usize::from(!inst.args.is_empty()))?;
                makes_term && signature.is_of_terms() && arity <= MOST_CLOSURE_ARGS
            }
            Op::Apply => self.applies(&inst.args) && self.are(&inst.results, &[Ty::Term]),
            Op::CallImport(import) => calls(&module.imports.get(import)?.signature),
            Op::GlobalLoad(global) => has(&[], &[module.globals.get(global)?.ty]),
            Op::GlobalStore(global) => has(&[module.globals.get(global)?.ty], &[]),
            Op::Data(data) => module.data.is_valid(data),
            Op::Alloca(align) => is_alignment(align),
            Op::AtomicUpdate(op) => {
                let element = result()?.scalar()?;
                op.form() == Form::Binary && !op.can_trap() && op.accepts(element, element)
            }
            op => Op::decode(op.code(), || op.immediate()) == Some(op) && op.typing() != Typing::ByImmediate,
        })
    }

    fn applies(&self, operands: &[Value]) -> bool {
        (1..=1 + MOST_CLOSURE_ARGS).contains(&operands.len()) && self.types(operands).all(|ty| ty == Ty::Term)
    }

    fn matches(&self, inst: &Inst, operands: &[Pattern], results: &[Pattern]) -> bool {
        let mut bound: Option<Ty> = None;
        let mut pairs = operands.iter().chain(results).zip(self.types(&inst.args).chain(self.types(&inst.results)));
        (inst.args.len(), inst.results.len()) == (operands.len(), results.len())
            && pairs.all(|(&pattern, ty)| match pattern {
                Pattern::Is(wanted) => ty == wanted,
                Pattern::T(class) => class.admits(ty) && ty == *bound.get_or_insert(ty),
                Pattern::PointerToT => ty.is_pointer() && ty.payload() == bound.and_then(Ty::payload),
                Pattern::HandleToT => ty.is_handle() && ty.payload() == bound.and_then(Ty::payload),
            })
    }

    fn terminator_fits(&self, terminator: &Terminator, signature: &Signature) -> bool {
        let (operands, edges): (&[Ty], Option<usize>) = match terminator.exit {
            Exit::Jump => (&[], Some(1)),
            Exit::Branch => (&[Ty::I1], Some(2)),
            Exit::Switch(keys) => (&[Ty::I64], self.body.keys.get(keys).map(|keys| keys.len() + 1)),
            Exit::Return => (&signature.results, Some(0)),
            Exit::Trap(_) => (&[], Some(0)),
            Exit::TailCall(callee) => {
                let Some(callee) = self.module.functions.get(callee) else { return false };
                let Signature { params, results } = &callee.signature;
                let holds = callee.linkage.contains(Linkage::TAKES_BUFFERS) || !params.contains(&Ty::Buffer);
                (params, (holds && *results == signature.results).then_some(0))
            }
            Exit::TailApply => {
                return self.applies(&terminator.args)
                    && terminator.edges.is_empty()
                    && signature.results == [Ty::Term];
            }
        };
        self.are(&terminator.args, operands)
            && Some(terminator.edges.len()) == edges
            && terminator.edges.iter().all(|edge| self.are_alike(&edge.args, &self.body.blocks[edge.target].params))
    }
}
