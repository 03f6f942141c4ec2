//! Reaching a process from outside it.

use crate::host::{host, services};
use crate::{OwnedTerm, Term, ToTerm};
use loomvm_abi as abi;
use std::sync::Arc;

/// Sends messages to one process, from any thread. Cloning shares it.
///
/// While one exists, the run of that process is not taken to be deadlocked.
#[derive(Clone)]
pub struct Sender(Arc<Held>);

// Invariant: it owns the hold.
struct Held {
    pid: abi::Term,
    hold: *mut abi::Hold,
}

// SAFETY: the ABI lets any thread release a hold.
unsafe impl Send for Held {}
// SAFETY: as for `Send`.
unsafe impl Sync for Held {}

impl Drop for Held {
    fn drop(&mut self) {
        // SAFETY: by the invariant.
        unsafe { (services().processes.release)(self.hold) }
    }
}

impl Sender {
    /// None if the term is no pid. The process may have ended.
    pub fn new(pid: Term<'_>) -> Option<Self> {
        let is_pid = matches!(pid.view(), crate::View::Pid);
        is_pid.then(|| Self(Arc::new(Held { pid: pid.word, hold: (services().processes.hold)(pid.word) })))
    }

    /// Sends the term for `message`. False if the process has ended, or there is no such term or it reaches an array.
    pub fn send(&self, message: impl ToTerm) -> bool {
        // SAFETY: the term lasts until this returns.
        OwnedTerm::new(message)
            .is_ok_and(|message| unsafe { (services().processes.send)(self.0.pid, message.term().word) })
    }

    /// Whether the process has not ended.
    pub fn is_alive(&self) -> bool {
        (services().processes.is_alive)(self.0.pid)
    }
}

/// Whether this thread runs a dirty export whose results nobody waits for any more. One that may take long should ask
/// now and then, and return.
pub fn is_abandoned() -> bool {
    host().is_some_and(|host| (host.processes.is_abandoned)())
}
