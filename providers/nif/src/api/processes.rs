//! Environments, pids, messages and scheduling.

use super::{Callback, FromC, give, items};
use crate::call;
use crate::env::{Env, Role, lock};
use crate::layout::{Nif, Word};
use loomvm::adapter::{HOST, detached_heap};
use loomvm_spec::term::external::MOST_ATOM_CHARS;
use loomvm_terms::{Term, atoms};
use std::cell::Cell;
use std::collections::BTreeMap;
use std::ffi::{c_char, c_int, c_void};
use std::ptr::null_mut;
use std::sync::Mutex;

/// The steps of work in one percent of a time slice of 4,000 reductions.
const STEPS_PER_PERCENT: usize = 160;

/// The live processes whose pids a library may know, each with its hold.
static KNOWN: Mutex<BTreeMap<Word, usize>> = Mutex::new(BTreeMap::new());

/// A library may send to `pid` from a thread that the VM knows nothing of, so its run is not deadlocked while it lives.
fn expect_messages(pid: Word) {
    thread_local!(static LATEST: Cell<Word> = const { Cell::new(0) });
    unsafe extern "C" fn forget(pid: *mut c_void) {
        let hold = lock(&KNOWN).remove(&(pid as Word));
        // SAFETY: the table had the hold, and has it no more.
        hold.inspect(|&hold| unsafe { (HOST.processes.release)(hold as *mut _) });
    }
    if LATEST.replace(pid) == pid || lock(&KNOWN).contains_key(&pid) {
        return;
    }
    let hold = (HOST.processes.hold)(pid);
    let twin = lock(&KNOWN).insert(pid, hold as usize);
    // SAFETY: each hold is released once, and `forget` may run on any thread.
    unsafe {
        match twin {
            Some(twin) => (HOST.processes.release)(twin as *mut _),
            None if (HOST.processes.watch)(pid, forget, pid as *mut c_void) == 0 => forget(pid as *mut c_void),
            None => {}
        }
    }
}

/// # Safety
/// `env` must be null or valid.
unsafe fn caller(env: *mut Env) -> Option<Word> {
    // SAFETY: passed on from the caller, and by the invariant of an environment.
    unsafe { (!env.is_null() && !(*env).call.is_null()).then(|| (HOST.processes.current)((*env).call)) }
}

/// For what a library does in order to send later, when it may have the pid only inside some other term.
pub(super) fn expect_messages_for_caller() {
    // SAFETY: the running environment is valid.
    unsafe { caller(call::running()) }.into_iter().for_each(expect_messages);
}

api! {
    fn enif_alloc_env() -> *mut Env {
        expect_messages_for_caller();
        let heap = Box::into_raw(Box::new(detached_heap()));
        Box::into_raw(Box::new(Env::new(heap, null_mut(), None, Role::Independent)))
    }
    fn enif_clear_env(env: &mut Env) {
        *env = Env::new(env.heap, null_mut(), None, Role::Independent);
        env.heap().clear();
    }
    fn enif_free_env(env: *mut Env) {
        drop(Box::from_raw(Box::from_raw(env).heap));
    }
    fn enif_priv_data(env: &mut Env) -> *mut c_void {
        env.library.map_or(null_mut(), |library| *library.private.as_ptr())
    }

    fn enif_self(env: *mut Env, pid: *mut Word) -> *mut Word {
        if give(pid, caller(env).inspect(|&own| expect_messages(own))) { pid } else { null_mut() }
    }
    fn enif_get_local_pid(_env: *mut Env, term: Term, pid: *mut Word) -> bool {
        give(pid, term.as_pid().map(|_| term.word()).inspect(|&pid| expect_messages(pid)))
    }
    fn enif_set_pid_undefined(pid: *mut Term) {
        pid.write(atoms::UNDEFINED);
    }
    fn enif_is_pid_undefined(pid: *const Word) -> bool {
        *pid == atoms::UNDEFINED.word()
    }
    fn enif_is_process_alive(_env: *mut Env, pid: *const Word) -> bool {
        (HOST.processes.is_alive)(*pid)
    }
    fn enif_is_current_process_alive(env: *mut Env) -> bool {
        !(HOST.processes.is_abandoned)() && caller(env).is_some_and(|pid| (HOST.processes.is_alive)(pid))
    }
    /// Each run has its own names. Outside a call, those of the runs that libraries know of are searched.
    fn enif_whereis_pid(env: *mut Env, name: Term, pid: *mut Word) -> bool {
        let neighbours = caller(env).map_or_else(|| lock(&KNOWN).keys().copied().collect(), |own| vec![own]);
        let holder = |neighbour| Some((HOST.processes.whereis)(neighbour, name.word())).filter(|&found| found != 0);
        name.as_atom().is_some() && give(pid, neighbours.into_iter().find_map(holder).inspect(|&found| expect_messages(found)))
    }
    fn enif_send(env: *mut Env, pid: *const Word, message_env: *mut Env, message: Word) -> bool {
        [env, message_env].into_iter().filter_map(|env| env.as_mut()).for_each(Env::refresh_copies);
        (HOST.processes.send)(*pid, Term::from_c(message).word())
    }

    fn enif_consume_timeslice(env: &mut Env, percent: c_int) -> bool {
        let percent = percent.clamp(1, 100);
        env.heap().charge(percent as usize * STEPS_PER_PERCENT);
        env.percent_used = (env.percent_used + percent).min(100);
        env.percent_used == 100
    }
    fn enif_schedule_nif(env: &mut Env, name: *const c_char, flags: c_int, code: Callback<Nif>, count: c_int, args: *const Word) -> Option<Term> {
        let is_valid = matches!(flags, 0..=2) && count >= 0 && !env.call.is_null() && libc::strlen(name) <= MOST_ATOM_CHARS;
        let Some(code) = code.0.filter(|_| is_valid) else { return env.badarg() };
        env.rare().next = Some((code, flags as u32, items(args, count as usize).to_vec()));
        None
    }
    fn enif_thread_type() -> c_int {
        match call::running().as_ref().map_or(Role::Independent, |env| env.role) {
            Role::Loading | Role::Callback => Role::Normal as c_int,
            role => role as c_int,
        }
    }
}
