//! Processes, since version 1.1.

use crate::{Call, Status, Term};
use std::ffi::c_void;

/// The call has not ended. Only a function with [`FLAG_MAY_YIELD`](crate::FLAG_MAY_YIELD) may give this.
pub const PENDING: Status = 2;

/// The rest of a call that has given [`PENDING`]. Its arguments stay valid until it is freed. Any thread may
/// poll or free it, one at a time.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Task {
    /// The provider's own.
    pub state: *mut c_void,
    /// Ends the call as its entry would, or gives [`PENDING`]. It is then polled again after
    /// [`Processes::wake`] of `pid`, and may be at other times.
    pub poll: unsafe extern "C" fn(state: *mut c_void, call: *mut Call, pid: Term, results: *mut u64) -> Status,
    /// Called once: after the call has ended, or in place of that if its process does.
    pub free: unsafe extern "C" fn(state: *mut c_void, call: *mut Call),
}

/// While one exists, its run is not taken to be deadlocked.
#[repr(C)]
pub struct Hold([u8; 0]);

/// The VM's services for processes. Those with no `call` may be used on any thread, at any time: a pid belongs to no
/// environment, and is never used for a second process.
#[repr(C)]
pub struct Processes {
    /// The size of this struct in the running VM.
    pub size: usize,
    /// During an export's `call`: the pid of its caller.
    pub current: unsafe extern "C" fn(call: *mut Call) -> Term,
    /// The pid that has this name in the run of `neighbour`, or zero.
    pub whereis: unsafe extern "C" fn(neighbour: Term, name: Term) -> Term,
    /// Whether it is the pid of a live process.
    pub is_alive: extern "C" fn(pid: Term) -> bool,
    /// Sends a copy of a term of any environment. False if the process has ended, or the term reaches an array.
    pub send: unsafe extern "C" fn(pid: Term, message: Term) -> bool,
    /// Promises that a message may still come to the run of `pid`. Null if that has ended.
    pub hold: extern "C" fn(pid: Term) -> *mut Hold,
    /// Ends such a promise.
    pub release: unsafe extern "C" fn(hold: *mut Hold),
    /// Has `ended` called once, on any thread, when the process ends. Gives a number for `unwatch`, or zero if it has ended.
    pub watch:
        unsafe extern "C" fn(pid: Term, ended: unsafe extern "C" fn(context: *mut c_void), context: *mut c_void) -> u64,
    /// Undoes that. False if it is too late: the callback has been called, or will be.
    pub unwatch: extern "C" fn(pid: Term, watch: u64) -> bool,
    /// During an export's `call`, which must then give [`PENDING`]: leaves the rest of it. The struct is copied.
    pub suspend: unsafe extern "C" fn(call: *mut Call, task: *const Task),
    /// Has the task of a process polled.
    pub wake: extern "C" fn(pid: Term),
    /// Whether this thread runs a dirty call whose process has ended or given it up.
    pub is_abandoned: extern "C" fn() -> bool,
}
