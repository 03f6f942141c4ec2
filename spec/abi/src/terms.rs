//! Terms, since version 1.1.

use crate::{Call, Str};
use std::ffi::c_void;

/// A dynamic value, whose bits are the VM's business. Zero is no term.
///
/// One of a call's [`Env`] is valid until the call returns, and any other until its environment or
/// [`Owned`] is freed. A term that is returned, or becomes part of another, must be of that environment.
pub type Term = u64;

/// Where terms are made. One thread uses it at a time.
#[repr(C)]
pub struct Env([u8; 0]);

/// A copy of a term that belongs to no environment. Any thread may read or free it.
#[repr(C)]
pub struct Owned([u8; 0]);

/// The kinds of [`TermView`], each with the fields that it uses.
pub mod term_kind {
    /// `integer`.
    pub const TERM_INTEGER: u32 = 1;
    /// One beyond 64 bits: `length` words at `data`, the least significant first; `integer` is -1 or 1.
    pub const TERM_BIGNUM: u32 = 2;
    /// `real`, which is finite.
    pub const TERM_FLOAT: u32 = 3;
    /// `length` bytes of UTF-8 at `data`.
    pub const TERM_ATOM: u32 = 4;
    /// `length` terms at `data`: elements, then the tail. Inspecting gives two, or none for `[]`.
    pub const TERM_LIST: u32 = 5;
    /// `length` terms at `data`.
    pub const TERM_TUPLE: u32 = 6;
    /// `length` entries. To make one, `data` has a key and a value for each, and the last of a key wins.
    pub const TERM_MAP: u32 = 7;
    /// `length` bits at `data`. Inspecting gives null unless they are whole bytes in memory.
    pub const TERM_BITS: u32 = 8;
    /// The [`Object`](crate::Object) at `data`. Making the term adds a reference.
    pub const TERM_OBJECT: u32 = 9;
    /// Making one gives a new reference.
    pub const TERM_REFERENCE: u32 = 10;
    /// `length` fields at `data`. This kind and those after it cannot be made.
    pub const TERM_RECORD: u32 = 11;
    /// A closure of `length` arguments.
    pub const TERM_FUNCTION: u32 = 12;
    /// A process.
    pub const TERM_PID: u32 = 13;
    /// A mutable array of `length` terms at `data`.
    pub const TERM_ARRAY: u32 = 14;
}

/// The outermost layer of a term. What it points at lasts as long as the term.
#[repr(C)]
#[derive(Clone, Copy)]
#[allow(missing_docs)] // `term_kind` has their meanings.
pub struct TermView {
    pub kind: u32,
    pub integer: i64,
    pub real: f64,
    pub data: *const c_void,
    pub length: usize,
}

/// Receives text, which lasts only for this call.
pub type Writer = unsafe extern "C" fn(context: *mut c_void, text: Str);

/// The VM's services for terms.
///
/// A service that fails gives zero and leaves the failure in its environment; an export must then fail too.
/// One that makes no term also takes a null environment.
#[repr(C)]
pub struct Terms {
    /// The size of this struct in the running VM.
    pub size: usize,
    /// During an export's `call`: the environment of its arguments and results.
    pub env: unsafe extern "C" fn(call: *mut Call) -> *mut Env,
    /// An environment apart from any call.
    pub new_env: unsafe extern "C" fn() -> *mut Env,
    /// Frees such a one, with its terms.
    pub free_env: unsafe extern "C" fn(env: *mut Env),
    /// Takes a term apart.
    pub inspect: unsafe extern "C" fn(term: Term, view: *mut TermView),
    /// Makes a term, copying what the view points at. An impossible one is `badarg`.
    pub make: unsafe extern "C" fn(env: *mut Env, view: *const TermView) -> Term,
    /// Copies the bits of a bitstring to `bytes`, and pads the last with zeros.
    pub read_bits: unsafe extern "C" fn(bits: Term, bytes: *mut u8),
    /// The name of a record at `index` zero, and after that those of its fields. They last for good.
    pub record_name: unsafe extern "C" fn(record: Term, index: usize) -> Str,
    /// The value of a key in a map. Zero if it is not there, which is no failure.
    pub map_find: unsafe extern "C" fn(env: *mut Env, map: Term, key: Term) -> Term,
    /// Writes each key of a map and its value to `entries`, in key order. False if it fails.
    pub map_entries: unsafe extern "C" fn(env: *mut Env, map: Term, entries: *mut Term) -> bool,
    /// -1, 0 or 1 by term order, or if `is_exact` by the order of map keys.
    pub compare: unsafe extern "C" fn(env: *mut Env, left: Term, right: Term, is_exact: bool) -> i32,
    /// Copies a term into `env` from elsewhere. One that reaches an array is `badarg`.
    pub copy: unsafe extern "C" fn(env: *mut Env, term: Term) -> Term,
    /// Copies a term out of its environment.
    pub own: unsafe extern "C" fn(env: *mut Env, term: Term) -> *mut Owned,
    /// The term of a copy, to read. With an environment, a copy of it there.
    pub owned_term: unsafe extern "C" fn(env: *mut Env, owned: *const Owned) -> Term,
    /// Frees a copy.
    pub free_owned: unsafe extern "C" fn(owned: *mut Owned),
    /// A literal in Erlang's syntax. Text that is none is `badarg`, and `write` is told why.
    pub parse: unsafe extern "C" fn(env: *mut Env, text: Str, write: Writer, context: *mut c_void) -> Term,
    /// Gives `write` a term in Erlang's syntax.
    pub print: unsafe extern "C" fn(env: *mut Env, term: Term, write: Writer, context: *mut c_void),
    /// Leaves an exception in `env`. Its class is the atom `error`, `exit` or `throw`.
    pub raise: unsafe extern "C" fn(env: *mut Env, class: Term, reason: Term),
    /// Whether `env` has a failure. If so and there is a `write`, it is told what.
    pub has_failed: unsafe extern "C" fn(env: *mut Env, write: Option<Writer>, context: *mut c_void) -> bool,
}
