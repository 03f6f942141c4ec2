//! A provider's tables, its life cycle, and the symbol that makes a crate a plugin.

use crate::host::{Sink, set_host};
use crate::returns::Fields;
use crate::trampoline::{guard, report};
use loomvm_abi::{
    self as abi, Call, FAILED, FAILURE_ERROR, Field, FunctionDescriptor, Host, OK, Status, Str, TypeDescriptor,
};
use std::ffi::c_void;

/// A provider that is linked into the host, ready for `Engine::register`.
///
/// The macro adds `provider()` to the module, and `provider_with(state)` if it has a `#[state]` type.
// Invariant: the tables follow the ABI, and a state is of the type that their `load` expects.
pub struct Provider {
    tables: &'static Shared<abi::Provider>,
    state: Option<Box<dyn Send + Sync>>,
}

impl Provider {
    /// # Safety
    /// The tables must follow the ABI, and `state` be of the type that their `load` expects.
    #[doc(hidden)]
    pub unsafe fn new(tables: &'static Shared<abi::Provider>, state: Option<Box<dyn Send + Sync>>) -> Self {
        Self { tables, state }
    }

    /// What `import("namespace", ...)` names.
    pub fn namespace(&self) -> &'static str {
        // SAFETY: by the invariant, the text is static.
        str::from_utf8(unsafe { self.tables.0.namespace.bytes() }).unwrap_or_default()
    }

    #[doc(hidden)]
    pub fn tables(&self) -> *const abi::Provider {
        &self.tables.0
    }

    /// The state that the embedder supplied, or null. `load` takes it over.
    #[doc(hidden)]
    pub fn into_state(self) -> *mut c_void {
        self.state.map_or(std::ptr::null_mut(), |state| Box::into_raw(state).cast())
    }
}

/// Lets a static hold the ABI's tables, whose raw pointers name only other statics.
#[repr(transparent)]
pub struct Shared<T>(pub T);

// SAFETY: these types have no interior mutability, and reading through their pointers is unsafe.
unsafe impl Sync for Shared<abi::Provider> {}
// SAFETY: as above.
unsafe impl<const N: usize> Sync for Shared<[TypeDescriptor; N]> {}
// SAFETY: as above.
unsafe impl<const N: usize> Sync for Shared<[FunctionDescriptor; N]> {}

/// A parameter with its name.
pub const fn named(field: Field, name: &'static str) -> Field {
    Field { name: Str::new(name), ..field }
}

/// One row of the function table. `text` is the name and the documentation.
pub const fn describe_function(
    text: [&'static str; 2],
    params: &'static [Field],
    results: &'static Fields,
    flags: u32,
    (uniform, direct): (abi::UniformEntry, *const c_void),
) -> FunctionDescriptor {
    FunctionDescriptor {
        name: Str::new(text[0]),
        doc: Str::new(text[1]),
        params: params.as_ptr(),
        param_count: params.len(),
        results: results.as_slice().as_ptr(),
        result_count: results.as_slice().len(),
        flags,
        uniform: Some(uniform),
        direct,
    }
}

/// The tables, with no hooks yet. `text` is the namespace and the documentation.
pub const fn describe_provider(
    text: [&'static str; 2],
    types: &'static [TypeDescriptor],
    functions: &'static [FunctionDescriptor],
) -> abi::Provider {
    abi::Provider {
        abi_major: abi::ABI_MAJOR,
        abi_minor: abi::ABI_MINOR,
        size: size_of::<abi::Provider>() as u32,
        type_size: size_of::<TypeDescriptor>() as u32,
        function_size: size_of::<FunctionDescriptor>() as u32,
        field_size: size_of::<Field>() as u32,
        namespace: Str::new(text[0]),
        doc: Str::new(text[1]),
        types: types.as_ptr(),
        type_count: types.len(),
        functions: functions.as_ptr(),
        function_count: functions.len(),
        load: None,
        unload: None,
        end_process: None,
    }
}

/// What a `#[load]` function returns: the provider's state, or a `Result` of it.
#[diagnostic::on_unimplemented(
    message = "a `#[load]` function cannot return `{Self}`",
    note = "it returns the provider's `#[state]` type, or `()` if there is none, or a `Result` of that"
)]
pub trait Loaded<S> {
    /// The state, or why there is none.
    fn into_state(self) -> Result<S, String>;
}

impl<S> Loaded<S> for S {
    fn into_state(self) -> Result<S, String> {
        Ok(self)
    }
}

impl<S, E: std::fmt::Display> Loaded<S> for Result<S, E> {
    fn into_state(self) -> Result<S, String> {
        self.map_err(|error| format!("{error:#}"))
    }
}

/// The body of a `load` callback: makes the state, unless the embedder supplied one.
///
/// # Safety
/// The arguments must be those of the ABI's `load`, and a supplied state a boxed `S`.
pub unsafe fn load<S: Send + Sync, L: Loaded<S>>(
    call: *mut Call,
    host: *const Host,
    state: *mut *mut c_void,
    make: impl FnOnce() -> L,
) -> Status {
    let mut status = OK;
    // SAFETY: the ABI keeps `host` valid for good, and `call` and `state` during this call.
    unsafe {
        set_host(&*host);
        if !(*state).is_null() {
            return OK;
        }
        let panicked = guard(call, || match make().into_state() {
            Ok(made) => *state = Box::into_raw(Box::new(made)).cast(),
            Err(message) => {
                report(call, FAILURE_ERROR, &message);
                status = FAILED;
            }
        });
        panicked | status
    }
}

/// The body of an `unload` callback. A panic has nobody to fail, and the panic hook has reported it.
///
/// # Safety
/// `state` must be a boxed `S` that nothing uses any more.
pub unsafe fn unload<S>(state: *mut c_void, hook: fn(&S)) {
    // SAFETY: the caller vouches for the state, and the sink outlives the call.
    unsafe { guard(Sink::default().as_call(), || hook(&Box::from_raw(state.cast::<S>()))) };
}

/// The `end_process` callback for process state of type `P`.
///
/// # Safety
/// `state` must be a boxed `P` that nothing uses any more.
pub unsafe extern "C" fn end_process<P>(state: *mut c_void) {
    // SAFETY: passed on from the caller.
    unsafe { unload::<P>(state, |_| ()) }
}

/// A provider of this library or executable.
pub struct PluginEntry {
    /// Its tables.
    pub tables: &'static Shared<abi::Provider>,
    /// Cargo was asked to build its crate, rather than needing it as a dependency.
    pub is_primary: bool,
}

inventory::collect!(PluginEntry);

/// The plugin's provider, or null if it has none or several.
///
/// The symbol is defined here, once, and not by the macro: a host can then link many providers.
#[unsafe(no_mangle)]
extern "C" fn loomvm_provider_init() -> *const abi::Provider {
    let only = |wanted: fn(&&PluginEntry) -> bool| {
        let mut entries = inventory::iter::<PluginEntry>().filter(wanted);
        entries.next().filter(|_| entries.next().is_none())
    };
    only(|_| true).or_else(|| only(|entry| entry.is_primary)).map_or(std::ptr::null(), |entry| &entry.tables.0)
}
