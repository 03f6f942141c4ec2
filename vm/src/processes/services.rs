//! The services for processes that providers and the host call.

use super::dirty;
use super::run::{self, Hold};
use super::table::Pid;
use super::ties::Watcher;
use crate::machine::Machine;
use crate::provider::terms::scratch_heap;
use loomvm_abi::{self as abi, Call, Processes, Task};
use loomvm_terms::{CopyOptions, Fragment, Term};
use std::ffi::c_void;

pub(crate) static PROCESSES: Processes = Processes {
    size: size_of::<Processes>(),
    current,
    whereis,
    is_alive,
    send,
    hold,
    release,
    watch,
    unwatch,
    suspend,
    wake,
    is_abandoned,
};

fn pid_of(word: abi::Term) -> Option<Pid> {
    // SAFETY: it is only asked whether it is a pid, which needs no memory.
    (word != 0).then(|| Pid::of(unsafe { Term::from_word(word) })).flatten()
}

unsafe extern "C" fn current(call: *mut Call) -> abi::Term {
    // SAFETY: the ABI allows this only during an export's call, which is the start of its machine.
    let machine = unsafe { &mut *call.cast::<Machine>() };
    machine.stands_for.unwrap_or_else(|| machine.pid()).word()
}

unsafe extern "C" fn whereis(neighbour: abi::Term, name: abi::Term) -> abi::Term {
    let run = pid_of(neighbour).and_then(run::of);
    // SAFETY: the ABI asks for a term.
    let found =
        run.and_then(|run| run.resolve(unsafe { Term::from_word(name) }).filter(|&holder| run.is_alive(holder)));
    found.map_or(0, |holder| holder.term().word())
}

extern "C" fn is_alive(pid: abi::Term) -> bool {
    pid_of(pid).and_then(Pid::lock).is_some_and(|locked| !locked.is_doomed())
}

unsafe extern "C" fn send(pid: abi::Term, message: abi::Term) -> bool {
    let options = CopyOptions { literals: None, refuses_arrays: true };
    // SAFETY: the ABI asks for a term.
    let Ok(message) = Fragment::new(&mut scratch_heap(), unsafe { Term::from_word(message) }, options) else {
        return false;
    };
    pid_of(pid).and_then(run::reach).map(|(run, locked)| run.post(locked, message)).is_some()
}

extern "C" fn hold(pid: abi::Term) -> *mut abi::Hold {
    let run = pid_of(pid).and_then(run::of);
    run.map_or(std::ptr::null_mut(), |run| Box::into_raw(Box::new(Hold::new(run))).cast())
}

unsafe extern "C" fn release(hold: *mut abi::Hold) {
    if !hold.is_null() {
        // SAFETY: the ABI asks for one that `hold` gave, once.
        drop(unsafe { Box::from_raw(hold.cast::<Hold>()) });
    }
}

unsafe extern "C" fn watch(pid: abi::Term, ended: unsafe extern "C" fn(*mut c_void), context: *mut c_void) -> u64 {
    let number = super::mailbox::reference(scratch_heap().new_reference()).unwrap_or_default();
    let Some(mut locked) = pid_of(pid).and_then(Pid::lock) else { return 0 };
    let context = context as usize;
    // SAFETY: the ABI lets any thread call it, once.
    locked.ties().watchers.insert(number, Watcher::Native(Box::new(move || unsafe { ended(context as *mut c_void) })));
    number + 1
}

extern "C" fn unwatch(pid: abi::Term, watch: u64) -> bool {
    pid_of(pid)
        .and_then(Pid::lock)
        .is_some_and(|mut locked| locked.ties().watchers.remove(&watch.wrapping_sub(1)).is_some())
}

unsafe extern "C" fn suspend(call: *mut Call, task: *const Task) {
    // SAFETY: the ABI allows this only during an export's call, with a task.
    unsafe { (*call.cast::<Machine>()).rare().suspended = Some(*task) };
}

extern "C" fn wake(pid: abi::Term) {
    pid_of(pid).into_iter().for_each(run::wake);
}

extern "C" fn is_abandoned() -> bool {
    dirty::is_abandoned()
}
