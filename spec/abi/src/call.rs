//! What passes between the VM and a provider during a call.

use crate::{Buffer, Object, Processes, Provider, Str, Terms};
use std::ffi::c_void;

/// Zero for success. Anything else says that a failure was recorded through [`Call::fail`].
pub type Status = u64;
/// The call succeeded.
pub const OK: Status = 0;
/// The call failed.
pub const FAILED: Status = 1;

/// The failure is an error that the provider reports.
pub const FAILURE_ERROR: u32 = 0;
/// The failure is a bug in the provider: a caught panic.
pub const FAILURE_PANIC: u32 = 1;

/// The running call. It is valid until the entry or finalizer that received it returns.
#[repr(C)]
pub struct Call {
    /// Records a failure, copying `message`. The first failure wins.
    pub fail: unsafe extern "C" fn(call: *mut Call, kind: u32, message: Str),
}

/// What a direct entry returns, in two registers.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reply {
    /// The first result, as its slot would hold it.
    pub value: u64,
    /// Whether the call succeeded.
    pub status: Status,
}

/// The entry that every function has.
///
/// A slot holds a scalar in its low bits, a [`Term`](crate::Term), or the address of an object or a [`Buffer`]; a null handle
/// is zero. `ref` arguments belong to the function even if it fails; `ptr` and `buffer` arguments
/// are lent, and a buffer must not be kept past the call. Each handle or buffer result carries one reference. Result slots start as zero, and if
/// the call fails the VM releases those that were already written.
///
/// A function may also have a *direct entry* for compiled code, of the C type
/// `Reply (Call *, A0, A1, ..., uint64_t *rest)`. Its arguments have their C types (`bool`,
/// `int32_t`, `double`, `Object *`, ...; a narrow float is its bits). `rest` exists only with two or
/// more results, and receives those after the first. A direct entry that fails publishes nothing.
pub type UniformEntry = unsafe extern "C" fn(call: *mut Call, args: *const u64, results: *mut u64) -> Status;

/// The VM's services for providers. It lives as long as the OS process.
#[repr(C)]
pub struct Host {
    /// The size of this struct in the running VM.
    pub size: usize,
    /// Finalizes an object whose last reference is gone, bounding the depth of nested finalizers.
    pub finalize: unsafe extern "C" fn(call: *mut Call, object: *mut Object) -> Status,
    /// Makes a zeroed, writable buffer during an export's `call`, or records a failure and gives null.
    pub new_buffer: unsafe extern "C" fn(call: *mut Call, length: usize) -> *mut Buffer,
    /// During an export's `call`: the state that the provider's `load` left.
    pub provider_state: unsafe extern "C" fn(call: *mut Call, provider: *const Provider) -> *mut c_void,
    /// During an export's `call`: the place of the provider's state in the calling process. It starts
    /// as null, and anything else that is left there goes to the provider's `end_process`.
    pub process_state: unsafe extern "C" fn(call: *mut Call, provider: *const Provider) -> *mut *mut c_void,
    /// Since version 1.1.
    pub terms: &'static Terms,
    /// Since version 1.1.
    pub processes: &'static Processes,
}
