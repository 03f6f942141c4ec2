//! The checks behind calls of closures, and behind `erlang:apply`.

use crate::machine::{Machine, module_name};
use loomvm_spec::ids::Loc;
use loomvm_spec::term::MOST_CLOSURE_ARGS;
use loomvm_terms::builtins::Builtin;
use loomvm_terms::{Heap, Outcome, Term, atoms, ops};
use smallvec::SmallVec;

/// Raises unless `closure` takes `args`.
pub(super) fn check(machine: &mut Machine, closure: Term, args: &[Term]) -> Outcome<()> {
    ops::callee(&mut machine.heap, closure, machine.program.linked().serial, args).map(drop)
}

/// Raises for an interpreted call whose closure does not take its arguments.
///
/// # Safety
/// `slots` must hold `arity` terms and then the closure, and nothing else use `machine`.
pub(crate) unsafe fn misapply(machine: *mut Machine, slots: *const u64, arity: usize) {
    // SAFETY: passed on from the caller; a term is its word.
    unsafe {
        let args = std::slice::from_raw_parts(slots.cast(), arity);
        _ = check(&mut *machine, Term::from_word(*slots.add(arity)), args);
    }
}

/// The elements of a proper list, or of one that is too long to be arguments, enough of them to show that.
fn arguments(heap: &mut Heap, mut list: Term) -> Outcome<SmallVec<[Term; 8]>> {
    let mut args = SmallVec::new();
    while list != Term::NIL && args.len() <= MOST_CLOSURE_ARGS {
        let (head, tail) = heap.need(list.as_cons())?;
        args.push(head);
        list = tail;
    }
    Ok(args)
}

pub(super) fn arity(machine: &mut Machine, closure: Term, list: Term) -> Outcome<u64> {
    let args = arguments(&mut machine.heap, list)?;
    check(machine, closure, &args).map(|()| args.len() as u64)
}

fn names(heap: &mut Heap, module: Term, function: Term) -> Outcome<(&'static str, &'static str)> {
    heap.need(module.as_atom().zip(function.as_atom())).map(|(module, function)| (module.text(), function.text()))
}

/// A closure of the exported function that is named, or `false` for a built-in.
pub(super) fn resolve(machine: &mut Machine, module: Term, function: Term, list: Term) -> Outcome {
    let (heap, linked) = (&mut machine.heap, machine.program.linked());
    let ((module, name), arity) = (names(heap, module, function)?, arguments(heap, list)?.len());
    let exported = machine.program.export(name).filter(|&id| {
        let function = &linked.module.functions[id];
        let file = function.body.as_ref().map(|body| &linked.module.files[body.locations[Loc::from_u32(0)].file]);
        let fits = function.signature.is_of_terms() && function.signature.params.len() == arity;
        fits && file.is_some_and(|file| module_name(file) == module) && linked.require_defined(id).is_ok()
    });
    match exported.zip(u8::try_from(arity).ok()) {
        Some((id, arity)) => Ok(heap.closure(id.as_u32(), linked.serial, arity, &[])),
        None => find_builtin(heap, (module, name), arity).map(|_| atoms::FALSE),
    }
}

fn find_builtin(heap: &mut Heap, (module, name): (&str, &str), arity: usize) -> Outcome<&'static Builtin> {
    crate::processes::builtins::find(module, name, arity).ok_or_else(|| heap.error(atoms::UNDEF))
}

pub(super) fn builtin(heap: &mut Heap, module: Term, function: Term, list: Term) -> Outcome {
    let (names, args) = (names(heap, module, function)?, arguments(heap, list)?);
    find_builtin(heap, names, args.len())?.call(heap, &args)
}
