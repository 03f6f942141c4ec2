//! The tables by which a provider describes itself.

use crate::{Call, Host, Status, TypeDescriptor, UniformEntry};
use std::ffi::c_void;

/// Borrowed UTF-8 text with no terminator.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Str {
    /// The first byte; may be null when `length` is zero.
    pub data: *const u8,
    /// The length in bytes.
    pub length: usize,
}

impl Str {
    /// Points at `text`.
    pub const fn new(text: &str) -> Self {
        Self { data: text.as_ptr(), length: text.len() }
    }

    /// The bytes of the text.
    ///
    /// # Safety
    /// The text must still exist, and stay unchanged for `'a`.
    pub unsafe fn bytes<'a>(self) -> &'a [u8] {
        if self.data.is_null() {
            return &[];
        }
        // SAFETY: the caller vouches for the range.
        unsafe { std::slice::from_raw_parts(self.data, self.length) }
    }
}

/// The numbers of Loom's types, in [`Field::kind`] and in `.lbc` files.
#[allow(missing_docs)]
pub mod kind {
    pub const I1: u32 = 1;
    pub const I8: u32 = 2;
    pub const I16: u32 = 3;
    pub const I32: u32 = 4;
    pub const I64: u32 = 5;
    pub const INDEX: u32 = 6;
    pub const OFFSET: u32 = 7;
    pub const F32: u32 = 8;
    pub const F64: u32 = 9;
    pub const F16: u32 = 10;
    pub const BF16: u32 = 11;
    pub const F8E5M2: u32 = 12;
    pub const F8E4M3: u32 = 13;
    pub const BUFFER: u32 = 14;
    pub const REF: u32 = 15;
    pub const PTR: u32 = 16;
    pub const TERM: u32 = 17;
}

/// One parameter or result.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Field {
    /// One of [`kind`].
    pub kind: u32,
    /// For a handle, the namespace of its type, which may be another provider's.
    pub type_namespace: Str,
    /// For a handle, the name of its type.
    pub type_name: Str,
    /// A parameter's name, for documentation; may be empty.
    pub name: Str,
}

/// The call has no observable effect.
pub const FLAG_PURE: u32 = 1;
/// The call may suspend its process.
pub const FLAG_MAY_YIELD: u32 = 2;
/// The call computes for a long time.
pub const FLAG_DIRTY_CPU: u32 = 4;
/// The call blocks on input or output.
pub const FLAG_DIRTY_IO: u32 = 8;

/// One function of a provider.
#[repr(C)]
pub struct FunctionDescriptor {
    /// The name within the provider's namespace.
    pub name: Str,
    /// Its documentation; may be empty.
    pub doc: Str,
    /// The parameters.
    pub params: *const Field,
    /// How many parameters there are.
    pub param_count: usize,
    /// The results.
    pub results: *const Field,
    /// How many results there are.
    pub result_count: usize,
    /// The `FLAG_` constants, joined.
    pub flags: u32,
    /// Required.
    pub uniform: Option<UniformEntry>,
    /// The direct entry (see [`UniformEntry`]), or null.
    pub direct: *const c_void,
}

/// A provider. It and all that it points at must stay valid and unchanged for good.
#[repr(C)]
pub struct Provider {
    /// The [`ABI_MAJOR`](crate::ABI_MAJOR) that it was built against.
    pub abi_major: u32,
    /// The [`ABI_MINOR`](crate::ABI_MINOR) that it was built against.
    pub abi_minor: u32,
    /// The size of this struct in the provider.
    pub size: u32,
    /// The size of a [`TypeDescriptor`] in the provider.
    pub type_size: u32,
    /// The size of a [`FunctionDescriptor`] in the provider.
    pub function_size: u32,
    /// The size of a [`Field`] in the provider.
    pub field_size: u32,
    /// What `import("namespace", ...)` names.
    pub namespace: Str,
    /// Its documentation; may be empty.
    pub doc: Str,
    /// The type table.
    pub types: *const TypeDescriptor,
    /// How many types there are.
    pub type_count: usize,
    /// The function table.
    pub functions: *const FunctionDescriptor,
    /// How many functions there are.
    pub function_count: usize,
    /// Runs when an engine registers the provider, after its tables were checked. It may leave the
    /// provider's state for that engine in `state`, which is null unless an embedder supplied one.
    pub load: Option<unsafe extern "C" fn(call: *mut Call, host: *const Host, state: *mut *mut c_void) -> Status>,
    /// Runs once for each successful `load`, when that engine and its programs are gone.
    pub unload: Option<unsafe extern "C" fn(state: *mut c_void)>,
    /// Frees the state that the provider left in a process, when that ends.
    pub end_process: Option<unsafe extern "C" fn(state: *mut c_void)>,
}

/// The type of [`ENTRY_SYMBOL`](crate::ENTRY_SYMBOL).
pub type ProviderInit = unsafe extern "C" fn() -> *const Provider;
