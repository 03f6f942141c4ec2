//! Terms that cross a call from the host. They are copied both ways.

use crate::machine::Machine;
use crate::provider::terms::{fragment, keep};
use crate::{Error, OwnedTerm};
use loomvm_terms::Term;

/// Why a term cannot be an argument.
pub(super) fn check(term: &OwnedTerm) -> Result<(), String> {
    if fragment(term).has_arrays() { Err("it reaches a mutable array".to_owned()) } else { Ok(()) }
}

/// The word of a checked argument. If that passes the memory limit, the call fails at its first safepoint.
pub(super) fn pass(machine: &mut Machine, term: &OwnedTerm) -> u64 {
    machine.heap.set_budget(usize::MAX);
    let copy = fragment(term).copy_into(&mut machine.heap).expect("the system has memory for an argument");
    machine.heap.set_budget(machine.memory.heap_budget());
    machine.settle_heap();
    copy.word()
}

/// # Safety
/// `word` must be a result of type `term`, of a call that has just returned.
pub(super) unsafe fn take(machine: &mut Machine, word: u64) -> Result<OwnedTerm, Error> {
    // SAFETY: passed on from the caller; nothing has collected since.
    keep(&mut machine.heap, unsafe { Term::from_word(word) }).map_err(|_| machine.failure_outside_call())
}

pub(super) fn print(machine: &mut Machine, term: &OwnedTerm) -> Result<String, Error> {
    // SAFETY: it is only read, while the copy is borrowed.
    let root = unsafe { fragment(term).root() };
    loomvm_terms::print(&mut machine.heap, root).map_err(|_| machine.failure_outside_call())
}
