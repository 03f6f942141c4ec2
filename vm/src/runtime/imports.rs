//! Calls from Loom into providers and host closures.

use super::{buffers, objects};
use crate::machine::Machine;
use crate::{Error, ErrorKind};
use loomvm_abi::{FAILED, OK, PENDING, Reply, Status, UniformEntry};
use loomvm_lowering::bytecode::Import;
use loomvm_sdk::Closure;
use loomvm_spec::frame::{Context, ImportEntry, Service};
use loomvm_spec::ids::ImportId;
use loomvm_spec::types::PROTECTED_BIT;
use loomvm_spec::{Scalar, Signature, Ty};
use loomvm_terms::builtins::Builtin;
use std::ffi::c_void;
use std::time::Instant;

/// The most arguments of a quick call.
pub(crate) const QUICK_ARGS: usize = 3;

/// The native code behind an import.
#[derive(Clone, Copy)]
pub(crate) enum Entry {
    Native {
        uniform: UniformEntry,
        direct: *const c_void,
        waiting: Option<Waiting>,
    },
    /// A function of an adapter, with its context.
    Adapted {
        entry: crate::adapter::TermEntry,
        context: *const c_void,
        waiting: Option<Waiting>,
    },
    /// The program's registry keeps it alive.
    Closure(*const Closure),
    /// The optimizer replaces each call of this, and of the next.
    Builtin(&'static Builtin),
    Apply,
    /// The halves of a call that may wait.
    Begin(ImportId),
    End,
}

/// Why a call may take long.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Waiting {
    DirtyCpu,
    DirtyIo,
    Yields,
}

/// An import whose signature was found equal to its provider's.
pub(crate) struct Binding {
    pub entry: Entry,
    pub signature: Signature,
    /// The imports that stand for it, if it may wait.
    pub halves: Option<[ImportId; 2]>,
    /// The position and descriptor of each result whose type is another provider's. Safe code could
    /// have such a handle from an engine where that namespace means other code, so it is checked.
    foreign_results: Vec<(usize, usize)>,
    pub has_terms: bool,
    quick: Option<Quick>,
    /// Set if calls are timed for a profile.
    timed: Option<ImportId>,
}

// SAFETY: it points only at code and closures, which may be called from any thread.
unsafe impl Send for Binding {}
// SAFETY: as for `Send`.
unsafe impl Sync for Binding {}

/// How to call a function with few arguments and at most one simple result, with no look at its types.
struct Quick {
    uniform: UniformEntry,
    /// Clears the protection bit of pointers.
    masks: [u64; QUICK_ARGS],
    /// The result's bits above its width.
    unused_bits: u32,
    /// Keeps an `i1` from being extended.
    result_mask: u64,
}

impl Binding {
    pub fn new(import: &Import, entry: Entry, foreign_results: Vec<(usize, usize)>) -> Self {
        Self::of(import.signature.clone(), entry, foreign_results)
    }

    pub fn of(signature: Signature, entry: Entry, foreign_results: Vec<(usize, usize)>) -> Self {
        let result = match signature.results[..] {
            [] | [Ty::Ref(_)] => Some(Scalar::I64),
            [Ty::Scalar(scalar)] => Some(scalar),
            _ => None,
        };
        let quick = match (entry, result) {
            (Entry::Native { uniform, waiting: None, .. }, Some(result)) if signature.params.len() <= QUICK_ARGS => {
                Some(Quick {
                    uniform,
                    masks: std::array::from_fn(|at| {
                        if signature.params.get(at).is_some_and(|ty| ty.is_pointer()) { !PROTECTED_BIT } else { !0 }
                    }),
                    unused_bits: 64 - result.bits(),
                    result_mask: if result == Scalar::I1 { 1 } else { !0 },
                })
            }
            _ => None,
        };
        let has_terms = signature.params.contains(&Ty::Term) || signature.results.contains(&Ty::Term);
        let quick = quick.filter(|_| foreign_results.is_empty() && !has_terms);
        Self { entry, signature, quick, foreign_results, has_terms, timed: None, halves: None }
    }

    /// Has each call timed for the profile of its process.
    pub fn time_as(&mut self, import: ImportId) {
        (self.quick, self.timed) = (None, Some(import));
    }

    pub fn waiting(&self) -> Option<Waiting> {
        if let Entry::Native { waiting, .. } | Entry::Adapted { waiting, .. } = self.entry { waiting } else { None }
    }

    pub fn is_quick(&self) -> bool {
        self.quick.is_some()
    }

    pub fn for_compiled_code(&self) -> ImportEntry {
        unsafe extern "C" fn call(context: *mut Context, binding: u64, slots: u64, _: u64, _: u64, _: u64) -> Reply {
            // SAFETY: compiled code passes the detail below and the slots that `ImportEntry::Slots` describes.
            let status = unsafe { (*(binding as *const Binding)).call(context.cast(), slots as *mut u64) };
            Reply { value: 0, status }
        }
        let Signature { params, results } = &self.signature;
        // C compilers differ on what a caller must put above a narrow float's bits.
        let needs_slots = results.contains(&Ty::Buffer)
            || self.has_terms
            || params.iter().any(|ty| ty.scalar().is_some_and(Scalar::is_narrow_float));
        match self.entry {
            Entry::Native { direct, waiting: None, .. }
                if !direct.is_null() && !needs_slots && self.timed.is_none() && self.foreign_results.is_empty() =>
            {
                ImportEntry::Direct(direct)
            }
            _ => ImportEntry::Slots(Service { function: call, detail: std::ptr::from_ref(self) as u64 }),
        }
    }

    /// # Safety
    /// `slots` must hold the arguments, with room for the results after them, and `machine` be the caller.
    #[inline(never)]
    pub unsafe fn call(&self, machine: *mut Machine, slots: *mut u64) -> Status {
        // SAFETY: passed on from the caller.
        unsafe {
            let (Entry::Adapted { entry, context, .. }, None) = (self.entry, self.timed) else {
                return self.call_by_types(machine, slots);
            };
            // It takes terms and gives one, so there is nothing to convert or release.
            let result = slots.add(self.signature.params.len());
            let status = entry(context, machine.cast(), &raw mut (*machine).heap, slots, result);
            let is_plain = status == OK && *result != 0 && !(*machine).heap.needs_attention();
            if is_plain && !(*machine).heap.has_failed() { OK } else { self.check_terms(&mut *machine, status, result) }
        }
    }

    /// # Safety
    /// As for [`call`](Self::call).
    #[inline(never)]
    unsafe fn call_by_types(&self, machine: *mut Machine, slots: *mut u64) -> Status {
        let Signature { params, results } = &self.signature;
        // SAFETY: the caller vouches for the slots, and linking found that the entry has this signature.
        unsafe {
            for position in (0..params.len()).filter(|&position| params[position].is_pointer()) {
                *slots.add(position) &= !PROTECTED_BIT;
            }
            let published = slots.add(params.len());
            (0..results.len()).for_each(|position| published.add(position).write(0));
            let timer = self.timed.map(|import| (import, Instant::now()));
            let status = match self.entry {
                Entry::Native { uniform, .. } => uniform(machine.cast(), slots, published),
                Entry::Adapted { entry, context, .. } => {
                    entry(context, machine.cast(), &raw mut (*machine).heap, slots, published)
                }
                Entry::Begin(import) => return (*machine).begin_call(import, slots),
                Entry::End => (*machine).end_call(published),
                Entry::Closure(closure) => (*closure).call(machine.cast(), slots, published),
                Entry::Builtin(_) | Entry::Apply => unreachable!("no call of such an import is left"),
            };
            if let Some(((import, began), profiler)) = timer.zip((*machine).profiler.as_mut()) {
                profiler.add_import_time(import, began.elapsed());
            }
            if status == PENDING && self.waiting() == Some(Waiting::Yields) {
                status
            } else {
                self.conclude(machine, status, published)
            }
        }
    }

    /// Checks the results of a call that has ended with `status`, and brings them into the form that code expects.
    ///
    /// # Safety
    /// They must be at `published`, and `machine` be the caller.
    #[inline(always)]
    pub unsafe fn conclude(&self, machine: *mut Machine, status: Status, published: *mut u64) -> Status {
        let results = &self.signature.results;
        // SAFETY: passed on from the caller.
        unsafe {
            let status = if self.has_terms { self.check_terms(&mut *machine, status, published) } else { status };
            let is_alien = |&(position, descriptor): &(usize, usize)| {
                objects::referent(*published.add(position), false)
                    .is_some_and(|object| object.as_ref().descriptor as usize != descriptor)
            };
            if status != OK {
                return self.discard(machine, published);
            }
            if self.foreign_results.iter().any(is_alien) {
                (*machine)
                    .fail(Error::new(ErrorKind::Provider, "a result comes from another copy of its type's provider"));
                return self.discard(machine, published);
            }
            for (word, ty) in std::slice::from_raw_parts_mut(published, results.len()).iter_mut().zip(results) {
                match ty {
                    Ty::Scalar(scalar) => *word = scalar.canonical(*word),
                    Ty::Ptr(_) => *word = objects::protected(*word),
                    Ty::Buffer if *word == 0 => *word = buffers::held_null(),
                    _ => {}
                }
            }
        }
        OK
    }

    /// # Safety
    /// The binding must be quick, the first `ARGS` words its arguments, and `machine` the caller.
    #[inline(always)]
    pub unsafe fn call_quick<const ARGS: usize>(&self, machine: *mut Machine, args: [u64; QUICK_ARGS]) -> Reply {
        // SAFETY: passed on from the caller; linking found that the entry has this signature.
        unsafe {
            let quick = self.quick.as_ref().unwrap_unchecked();
            // The interpreter has no other use for these, and a handler may not lend its own locals.
            let slots = (&raw mut (*machine).context.int_registers).cast::<u64>();
            (0..ARGS).for_each(|position| *slots.add(position) = args[position] & quick.masks[position]);
            let published = slots.add(QUICK_ARGS);
            *published = 0;
            if (quick.uniform)(machine.cast(), slots, published) != OK {
                return Reply { value: 0, status: self.discard(machine, published) };
            }
            let result = *published;
            Reply {
                value: ((result << quick.unused_bits) as i64 >> quick.unused_bits) as u64 & quick.result_mask,
                status: OK,
            }
        }
    }

    /// The status of a call that had terms, which also fails if making one did.
    ///
    /// # Safety
    /// The call's results must be at `published`.
    unsafe fn check_terms(&self, machine: &mut Machine, status: Status, published: *const u64) -> Status {
        machine.settle_heap();
        if status != OK || machine.heap.has_failed() {
            return FAILED;
        }
        // SAFETY: passed on from the caller.
        let is_missing = |(position, &ty): (usize, &Ty)| ty == Ty::Term && unsafe { *published.add(position) } == 0;
        if self.signature.results.iter().enumerate().any(is_missing) {
            machine.fail(Error::new(ErrorKind::Provider, "a provider left a result of type `term` unset"));
            return FAILED;
        }
        OK
    }

    /// Releases the results that a failed call had published (O32).
    #[cold]
    #[inline(never)]
    pub unsafe fn discard(&self, machine: *mut Machine, published: *const u64) -> Status {
        for (position, _) in
            self.signature.results.iter().enumerate().filter(|(_, ty)| ty.is_handle() || ty.is_buffer())
        {
            // SAFETY: each such slot is still zero, or carries a reference.
            unsafe { objects::release(machine.cast(), *published.add(position), false) };
        }
        FAILED
    }
}
