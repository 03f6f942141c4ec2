//! The terms that belong to a program, and the hooks by which heaps reach their processes.

use super::services;
use crate::machine::Machine;
use crate::program::Linked;
use crate::runtime::imports::Entry;
use crate::runtime::objects;
use crate::{Error, ErrorKind};
use cranelift_entity::PrimaryMap;
use loomvm_abi::{OK, Object};
use loomvm_lowering::bytecode::Module;
use loomvm_sdk::internal::Sink;
use loomvm_spec::frame::BUMP_OFFSET;
use loomvm_spec::ids::{ImportId, LiteralId, RecordId};
use loomvm_spec::op::{Pattern, Typing};
use loomvm_spec::term::{BOXED_TAG, Constants};
use loomvm_spec::{Op, Ty};
use loomvm_terms::{AtomQuota, Cause, Environment, Heap, Literals, RecordType, Term};
use std::io::Write;
use std::sync::{Arc, Mutex, PoisonError};

/// The most bytes that folding one op may use. What needs more is left to run time, where limits hold.
const FOLDING_BUDGET: usize = 16 << 10;

/// A module's literals and records, as terms.
pub(crate) struct ProgramTerms {
    pub area: Literals,
    literals: PrimaryMap<LiteralId, Term>,
    pub records: PrimaryMap<RecordId, RecordType>,
    /// What compiled code keeps beside itself.
    kept_words: Mutex<Vec<Box<[u64]>>>,
}

impl ProgramTerms {
    pub fn new(module: &Module, atoms: &Arc<AtomQuota>) -> Result<Self, Error> {
        let refusal = |cause: Cause| match cause {
            Cause::AtomQuota => Error::new(
                ErrorKind::MemoryLimit,
                format_args!("atom limit: the program's literals would make more than {} atoms", atoms.limit()),
            ),
            Cause::Exception(..) => Error::new(ErrorKind::Link, "a literal of the program is no term"),
            _ => Error::new(ErrorKind::MemoryLimit, "the system has no memory for the program's literals"),
        };
        // SAFETY: the hooks need no process, and processes keep their program alive.
        let area = unsafe { Literals::new(Environment::detached(Arc::clone(atoms), finalize)) };
        let literals =
            module.literals.values().map(|bytes| area.decode(bytes).map_err(refusal)).collect::<Result<_, _>>()?;
        let records = module.records.values().map(|record| RecordType::intern(&record.name, &record.fields, atoms));
        let records = records.collect::<Option<_>>().ok_or_else(|| refusal(Cause::AtomQuota))?;
        Ok(Self { area, literals, records, kept_words: Mutex::default() })
    }

    pub fn keep_words(&self, words: &[u64]) -> u64 {
        let mut kept = self.kept_words.lock().unwrap_or_else(PoisonError::into_inner);
        kept.push(words.into());
        kept.last_mut().map_or(0, |words| words.as_mut_ptr() as u64)
    }
}

impl Constants for Linked {
    fn literal(&self, literal: LiteralId) -> u64 {
        self.terms().literals[literal].word()
    }

    fn record_type(&self, record: RecordId) -> u64 {
        self.terms().records[record].word()
    }

    fn program(&self) -> u64 {
        self.serial
    }

    fn is_builtin(&self, import: ImportId) -> bool {
        matches!(self.imports[import].entry, Entry::Builtin(_) | Entry::Apply)
    }

    fn evaluate(&self, op: Op, operands: &[u64]) -> Option<u64> {
        let (mut word, mut is_folded) = (0, false);
        let gives_term = !matches!(op.typing(), Typing::Fixed(_, [Pattern::Is(ty)]) if *ty != Ty::Term);
        // SAFETY: the optimizer passes numbers and constants of the op's types, and only the result is kept.
        let literal = unsafe {
            self.terms().area.make(FOLDING_BUDGET, |heap| {
                word = services::fold(self, heap, op, operands).inspect(|_| is_folded = true).unwrap_or(Ok(0))?;
                Ok(if is_folded && gives_term { Term::from_word(word) } else { Term::NIL })
            })
        };
        literal.ok().filter(|_| is_folded).map(|literal| if gives_term { literal.word() } else { word })
    }

    fn read(&self, boxed: u64, position: usize) -> u64 {
        debug_assert!(self.terms().area.contains(boxed));
        // SAFETY: the trait's users pass a boxed literal, and a position that its header allows.
        unsafe { *((boxed - BOXED_TAG) as *const u64).add(position) }
    }
}

/// The environment of the heaps of processes.
pub(crate) fn environment(atoms: Arc<AtomQuota>) -> Environment {
    Environment { atoms, must_stop, finalize, write }
}

/// # Safety
/// `heap` must be that of a process, which waits for the hook.
#[inline(always)]
pub(crate) unsafe fn machine_of<'a>(heap: *mut Heap) -> &'a mut Machine {
    // SAFETY: that is where a machine has its heap.
    unsafe { &mut *heap.byte_sub(BUMP_OFFSET).cast() }
}

unsafe fn must_stop(heap: *mut Heap) -> bool {
    // SAFETY: only the heaps of processes have this hook.
    let machine = unsafe { machine_of(heap) };
    machine.settle_heap();
    machine.check_fuel() != OK || machine.check_interrupts() != OK
}

/// No literal holds an object, so any heap here is that of a process.
pub(crate) unsafe fn finalize(heap: *mut Heap, object: *mut Object) {
    let mut sink = Sink::default();
    // SAFETY: the heap has given up the last reference.
    unsafe { objects::finalize(if heap.is_null() { sink.as_call() } else { machine_of(heap).as_call() }, object) };
}

unsafe fn write(heap: *mut Heap, text: &[u8]) -> bool {
    let failed = |cause: std::io::Error| match cause.kind() {
        std::io::ErrorKind::BrokenPipe => Error::new(ErrorKind::Provider, "the standard output is closed"),
        _ => Error::new(ErrorKind::Provider, format_args!("cannot write to the standard output: {cause}")),
    };
    // SAFETY: only the heaps of processes have this hook.
    std::io::stdout().write_all(text).map_err(|cause| unsafe { machine_of(heap) }.fail(failed(cause))).is_ok()
}
