//! A call of a NIF, from the VM's entry to its result.

use crate::api::resources;
use crate::env::{Env, Role};
use crate::layout::{Nif, Word};
use crate::library::Library;
use loomvm_abi::{Call, FAILED, FAILURE_ERROR, OK, Status, Str};
use loomvm_terms::Heap;
use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::io::Write;
use std::ptr::null_mut;

pub struct Function {
    pub library: &'static Library,
    pub name: String,
    pub arity: usize,
    pub code: Nif,
    /// 0, 1 or 2.
    pub flags: u32,
}

thread_local!(static RUNNING: Cell<*mut Env> = const { Cell::new(null_mut()) });

/// The environment of the NIF or callback that this thread is in, or null.
pub fn running() -> *mut Env {
    RUNNING.get()
}

/// Runs code of a library, and then the destructors that had to wait for it.
#[inline(always)]
pub fn within<T>(env: *mut Env, code: impl FnOnce(*mut Env) -> T) -> T {
    let outer = RUNNING.replace(env);
    let result = code(env);
    if outer.is_null() && resources::has_dead() {
        resources::destroy_dead();
    }
    RUNNING.set(outer);
    result
}

/// Reports a fault that there is no call to fail for.
pub fn warn(message: &str) {
    // If stderr is closed there is nobody left to tell.
    _ = writeln!(std::io::stderr(), "error: {message}");
}

/// # Safety
/// `context` must be a [`Function`] of a loaded library, and the rest be what the VM gives its entry.
pub unsafe fn enter(
    context: *const c_void,
    call: *mut Call,
    heap: *mut Heap,
    args: *const Word,
    result: *mut Word,
) -> Status {
    // SAFETY: passed on from the caller.
    unsafe {
        let function = &*context.cast::<Function>();
        let mut env = Env::new(heap, call, Some(function.library), Role::of_call(function.flags));
        *result = within(&raw mut env, |env| (function.code)(env.cast(), function.arity as c_int, args));
        if env.exception.is_none() && env.rare.is_none() { OK } else { conclude(env, &mut *result) }
    }
}

/// Runs what the function has scheduled, and raises what it has left pending.
///
/// # Safety
/// `env` must be that of a function that has just returned `result`.
#[cold]
#[inline(never)]
unsafe fn conclude(mut env: Env, result: &mut Word) -> Status {
    loop {
        env.refresh_copies();
        if let Some(refusal) = env.take_refusal() {
            // SAFETY: the call is running.
            unsafe { ((*env.call).fail)(env.call, FAILURE_ERROR, Str::new(&refusal)) };
            return FAILED;
        }
        if let Some(reason) = env.exception {
            env.heap().error(reason);
            return FAILED;
        }
        let Some((code, flags, args)) = env.rare.take().and_then(|rare| rare.next) else { return OK };
        if env.heap().has_failed() || env.heap().poll().is_err() {
            return FAILED;
        }
        env = Env::new(env.heap, env.call, env.library, Role::of_call(flags));
        // SAFETY: the library asked for this call, and nothing has collected its arguments.
        *result = within(&raw mut env, |env| unsafe { code(env.cast(), args.len() as c_int, args.as_ptr()) });
    }
}
