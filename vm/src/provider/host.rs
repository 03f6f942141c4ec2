//! The services that providers call, and the hooks of theirs that the VM calls.

use super::Interface;
use crate::machine::Machine;
use crate::runtime::{buffers, objects};
use crate::{Error, ErrorKind};
use loomvm_abi::{self as abi, Call, Host, OK};
use loomvm_sdk::internal::Sink;
use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::Arc;

/// The services for providers.
pub static HOST: Host = Host {
    size: size_of::<Host>(),
    finalize: objects::finalize,
    new_buffer,
    provider_state,
    process_state,
    terms: &super::terms::TERMS,
    processes: &crate::processes::services::PROCESSES,
};

loomvm_sdk::internal::inventory::submit!(loomvm_sdk::internal::LinkedHost(&HOST));

/// Gives the host's own copy of the SDK what a plugin's copy gets when it is loaded.
pub(crate) fn connect_sdk() {
    loomvm_sdk::internal::set_host(&HOST);
}

/// A provider whose `load` hook has run. Dropping it runs `unload`.
pub(crate) struct Loaded {
    pub interface: Arc<Interface>,
    state: *mut c_void,
}

// SAFETY: the ABI requires a provider's state to be usable from any thread.
unsafe impl Send for Loaded {}
// SAFETY: as for `Send`.
unsafe impl Sync for Loaded {}

impl Loaded {
    /// `state` is null, or what the provider's own `Provider::into_state` gave.
    pub fn new(interface: Arc<Interface>, mut state: *mut c_void) -> Result<Self, Error> {
        let mut sink = Sink::default();
        // SAFETY: the tables were checked, and the arguments are what the ABI promises.
        let failed = interface.tables.load.is_some_and(|load| unsafe { load(sink.as_call(), &HOST, &mut state) } != OK);
        let cause = failed.then(|| sink.failure.unwrap_or_else(|| "it gave no reason".to_owned()));
        if let Some(cause) = cause.or_else(|| interface.prepare.as_ref()?().err()) {
            return Err(Error::new(
                ErrorKind::Registration,
                format_args!("{} failed to load: {cause}", interface.origin),
            ));
        }
        Ok(Self { interface, state })
    }

    /// Frees the state that the provider left in a process.
    ///
    /// # Safety
    /// `state` must be that, and not be used again.
    pub unsafe fn end_process(&self, state: *mut c_void) {
        if let Some(end_process) = self.interface.tables.end_process.filter(|_| !state.is_null()) {
            // SAFETY: passed on from the caller.
            unsafe { end_process(state) };
        }
    }
}

impl Drop for Loaded {
    fn drop(&mut self) {
        if let Some(unload) = self.interface.tables.unload {
            // SAFETY: `load` succeeded, and no program that could call the provider is left.
            unsafe { unload(self.state) };
        }
    }
}

/// The machine of an export's call, and the position of `provider` in its program.
///
/// # Safety
/// `call` must be what a running export received.
unsafe fn caller<'a>(call: *mut Call, provider: *const abi::Provider) -> (&'a mut Machine, Option<usize>) {
    // SAFETY: an export's `call` is the start of its machine, which waits for it.
    let machine = unsafe { &mut *call.cast::<Machine>() };
    let position = machine.program.providers().iter().position(|loaded| loaded.interface.address == provider as usize);
    (machine, position)
}

unsafe extern "C" fn new_buffer(call: *mut Call, length: usize) -> *mut abi::Buffer {
    // SAFETY: the ABI allows this only during an export's call, which is the start of its machine.
    buffers::allocate(unsafe { &mut *call.cast::<Machine>() }, length as u64, 1).unwrap_or(null_mut())
}

unsafe extern "C" fn provider_state(call: *mut Call, provider: *const abi::Provider) -> *mut c_void {
    // SAFETY: the ABI allows this only during an export's call.
    let (machine, position) = unsafe { caller(call, provider) };
    position.map_or(null_mut(), |position| machine.program.providers()[position].state)
}

unsafe extern "C" fn process_state(call: *mut Call, provider: *const abi::Provider) -> *mut *mut c_void {
    // SAFETY: the ABI allows this only during an export's call.
    let (machine, position) = unsafe { caller(call, provider) };
    // It gets its whole length at once, so that the places never move.
    machine.provider_states.resize(machine.program.providers().len(), null_mut());
    position.map_or(null_mut(), |position| machine.provider_states.as_mut_ptr().wrapping_add(position))
}
