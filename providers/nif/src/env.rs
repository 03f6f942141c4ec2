//! `ErlNifEnv`.

use crate::call;
use crate::layout::{Nif, Word};
use crate::library::Library;
use loomvm::adapter::detached_heap;
use loomvm_abi::Call;
use loomvm_terms::{Cause, Heap, Outcome, Term, atoms};
use std::any::Any;
use std::ffi::c_int;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// What an environment is for. The first four are the values of `enif_thread_type`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Independent,
    Normal,
    DirtyCpu,
    DirtyIo,
    Loading,
    Callback,
}

impl Role {
    /// That of a function with these flags, which are 0, 1 or 2.
    #[inline]
    pub fn of_call(flags: u32) -> Self {
        match flags {
            0 => Self::Normal,
            1 => Self::DirtyCpu,
            _ => Self::DirtyIo,
        }
    }
}

/// Invariant: `heap` outlives it and is not collected meanwhile, and `call` is null or a running export's.
pub struct Env {
    pub heap: *mut Heap,
    pub call: *mut Call,
    pub library: Option<&'static Library>,
    /// The reason of the error that is raised when the function returns.
    pub exception: Option<Term>,
    pub rare: Option<Box<Rare>>,
    pub percent_used: c_int,
    pub role: Role,
    /// Whether a binary has been made whose bytes may still be written.
    pub has_writable: bool,
}

/// What few calls need.
#[derive(Default)]
pub struct Rare {
    /// What `enif_schedule_nif` left: the function, its flags and its arguments.
    pub next: Option<(Nif, u32, Vec<Word>)>,
    /// The message for a function of the API that loomvm does not have.
    pub refusal: Option<String>,
    /// Memory that must last as long as the terms.
    pub kept: Vec<Box<dyn Any>>,
    /// Short parts of binaries are copies. These are the source and the copy of each whose source may still be written.
    pub early_copies: Vec<(*const u8, *mut [u8])>,
}

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    // No panic can leave the API, so none has left a change half done.
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs `work` on a heap of its own, for functions that have no environment. Its result must be no term of that.
pub fn on_scratch<T>(work: impl FnOnce(&mut Heap) -> Outcome<T>) -> Option<T> {
    // SAFETY: the heap's terms stay inside `work`, and it is never collected.
    work(&mut unsafe { detached_heap() }).ok()
}

impl Env {
    #[inline]
    pub fn new(heap: *mut Heap, call: *mut Call, library: Option<&'static Library>, role: Role) -> Self {
        Self { heap, call, library, exception: None, rare: None, percent_used: 0, role, has_writable: false }
    }

    /// Runs a callback of `library` in an environment that belongs to no process.
    pub fn for_callback<T>(library: &'static Library, role: Role, callback: impl FnOnce(*mut Self) -> T) -> T {
        // SAFETY: the manual ends the life of the terms with the callback.
        let mut heap = unsafe { detached_heap() };
        let mut env = Self::new(&raw mut heap, std::ptr::null_mut(), Some(library), role);
        let result = call::within(&raw mut env, callback);
        env.take_refusal().inspect(|refusal| call::warn(refusal));
        result
    }

    #[inline(always)]
    pub fn heap(&mut self) -> &mut Heap {
        // SAFETY: by the invariant, and one thread uses an environment at a time.
        unsafe { &mut *self.heap }
    }

    pub fn rare(&mut self) -> &mut Rare {
        self.rare.get_or_insert_default()
    }

    pub fn take_refusal(&mut self) -> Option<String> {
        self.rare.as_mut()?.refusal.take()
    }

    /// Has the call raise `badarg`, and gives what stands for that.
    #[cold]
    pub fn badarg(&mut self) -> Option<Term> {
        self.exception = Some(atoms::BADARG);
        None
    }

    /// The result of `work`. An exception of that is forgotten, but a passed limit stays and ends the call.
    #[inline(always)]
    pub fn attempt<T>(&mut self, work: impl FnOnce(&mut Heap) -> Outcome<T>) -> Option<T> {
        work(self.heap()).inspect_err(|_| self.forget_exception()).ok()
    }

    #[cold]
    fn forget_exception(&mut self) {
        let is_in_call = !self.call.is_null();
        let cause = self.heap().take_cause().filter(|cause| is_in_call && !matches!(cause, Cause::Exception(..)));
        cause.into_iter().for_each(|cause| _ = self.heap().fail(cause));
    }

    /// Brings the copies of parts of writable binaries up to date.
    pub fn refresh_copies(&mut self) {
        for &(source, copy) in self.rare.iter().flat_map(|rare| &rare.early_copies) {
            // SAFETY: both lie in binaries of this environment, which no other thread has seen.
            unsafe { copy.cast::<u8>().copy_from(source, copy.len()) };
        }
    }
}
