//! The link to the VM that loaded this copy of the SDK.

use loomvm_abi::{Call, Host, Str};
use std::sync::atomic::{AtomicPtr, Ordering};

static HOST: AtomicPtr<Host> = AtomicPtr::new(std::ptr::null_mut());

/// Remembers the VM's services.
pub fn set_host(host: &'static Host) {
    HOST.store(std::ptr::from_ref(host).cast_mut(), Ordering::Release);
}

/// None where no VM has loaded anything, as in a provider's unit tests.
#[inline]
pub(crate) fn host() -> Option<&'static Host> {
    // SAFETY: only `set_host` stores, and it takes a static reference.
    unsafe { HOST.load(Ordering::Acquire).as_ref() }
}

/// The services of a VM that is linked into this executable, which need no engine to be found.
pub struct LinkedHost(pub &'static Host);
inventory::collect!(LinkedHost);

/// The services for terms.
#[inline]
pub(crate) fn terms() -> &'static loomvm_abi::Terms {
    services().terms
}

#[inline]
pub(crate) fn services() -> &'static Host {
    let host =
        host().or_else(|| inventory::iter::<LinkedHost>().next().map(|linked| linked.0).inspect(|host| set_host(host)));
    host.expect("terms need a VM: link the `loomvm` crate, or have one load this provider")
}

/// Receives the failure of native code that runs outside any Loom call.
#[repr(C)]
pub struct Sink {
    call: Call,
    /// The message of the first failure.
    pub failure: Option<String>,
}

impl Default for Sink {
    #[inline]
    fn default() -> Self {
        unsafe extern "C" fn record(call: *mut Call, _kind: u32, message: Str) {
            // SAFETY: this function is reached only through the `call` at the start of a live sink,
            // and the ABI keeps the message valid during the call.
            let (sink, message) = unsafe { (&mut *call.cast::<Sink>(), message.bytes()) };
            sink.failure.get_or_insert_with(|| String::from_utf8_lossy(message).into_owned());
        }
        Self { call: Call { fail: record }, failure: None }
    }
}

impl Sink {
    /// What to pass as the `call`.
    #[inline]
    pub fn as_call(&mut self) -> *mut Call {
        std::ptr::from_mut(self).cast()
    }
}
