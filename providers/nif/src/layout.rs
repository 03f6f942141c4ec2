//! The structs of `erl_nif.h`, under its names for their fields. What it leaves to the VM is named for its use here.
#![allow(missing_docs)]

use std::ffi::{c_char, c_int, c_uint, c_void};
use std::mem::offset_of;

/// The newest version of the API that is implemented, and the release of ERTS that has it.
pub const MAJOR: c_int = 2;
pub const MINOR: c_int = 18;
pub const ERTS_MAJOR: u32 = 17;

/// A term, or zero.
pub type Word = u64;
/// Each callback's first parameter is an environment.
pub type Nif = unsafe extern "C" fn(*mut c_void, c_int, *const Word) -> Word;
pub type Load = unsafe extern "C" fn(*mut c_void, *mut *mut c_void, Word) -> c_int;
pub type Destructor = unsafe extern "C" fn(*mut c_void, *mut c_void);
pub type Down = unsafe extern "C" fn(*mut c_void, *mut c_void, *const Word, *const Monitor);
pub type DynamicCall = unsafe extern "C" fn(*mut c_void, *mut c_void, *mut c_void);

/// Declares structs with their sizes and offsets, which are asserted.
macro_rules! layouts {
    ($($name:ident = $c:literal, $size:literal { $($offset:literal $field:ident: $ty:ty,)* $(; $($own:ident: $own_ty:ty,)*)? })*) => {
        $(
            #[repr(C)]
            pub struct $name { $(pub $field: $ty,)* $($(pub $own: $own_ty,)*)? }
            const _: () = assert!(size_of::<$name>() == $size $(&& offset_of!($name, $field) == $offset)*);
        )*
        /// Expressions in C, and the values that they have here.
        pub fn facts() -> Vec<(&'static str, usize)> {
            vec![$(
                (concat!("sizeof(", $c, ")"), size_of::<$name>()),
                $((concat!("offsetof(", $c, ", ", stringify!($field), ")"), offset_of!($name, $field)),)*
            )*]
        }
    };
}

pub use structs::*;

#[allow(non_snake_case)]
mod structs {
    use super::*;

    layouts! {
        Entry = "ErlNifEntry", 96 {
            0 major: c_int,
            4 minor: c_int,
            8 name: *const c_char,
            16 num_of_funcs: c_int,
            24 funcs: *const Func,
            32 load: Option<Load>,
            40 reload: *const c_void,
            48 upgrade: *const c_void,
            56 unload: *const c_void,
            64 vm_variant: *const c_char,
            72 options: c_uint,
            80 sizeof_ErlNifResourceTypeInit: usize,
            88 min_erts: *const c_char,
        }
        Func = "ErlNifFunc", 32 { 0 name: *const c_char, 8 arity: c_uint, 16 fptr: Option<Nif>, 24 flags: c_uint, }
        TypeInit = "ErlNifResourceTypeInit", 40 {
            0 dtor: Option<Destructor>,
            8 stop: *const c_void,
            16 down: Option<Down>,
            24 members: c_int,
            32 dyncall: Option<DynamicCall>,
        }
        Binary = "ErlNifBinary", 40 { 0 size: usize, 8 data: *mut u8, ; block: *mut u8, spare: [usize; 2], }
        Pid = "ErlNifPid", 8 { 0 pid: Word, }
        Monitor = "ErlNifMonitor", 32 { ; number: [u8; 8], spare: [u8; 24], }
        MapIterator = "ErlNifMapIterator", 56 {
            0 map: Word,
            8 size: usize,
            16 idx: usize,
            ; sorted: *mut [Word; 2], spare: [usize; 3],
        }
        IoVec = "ErlNifIOVec", 424 {
            0 iovcnt: c_int,
            8 size: usize,
            16 iov: *mut libc::iovec,
            24 ref_bins: *mut c_void,
            32 flags: c_int,
            ; spare: [usize; 48],
        }
        ThreadOptions = "ErlNifThreadOpts", 4 { 0 suggested_stack_size: c_int, }
        SystemInfo = "ErlNifSysInfo", 56 {
            0 driver_major_version: c_int,
            4 driver_minor_version: c_int,
            8 erts_version: *const c_char,
            16 otp_release: *const c_char,
            24 thread_support: c_int,
            28 smp_support: c_int,
            32 async_threads: c_int,
            36 scheduler_threads: c_int,
            40 nif_major_version: c_int,
            44 nif_minor_version: c_int,
            48 dirty_scheduler_support: c_int,
        }
    }
}
