//! The frame ABI that both tiers share, and the runtime as compiled code sees it.
//!
//! Frames lie on the process's own stack, which grows upward and may move whenever the driver runs,
//! so no frame holds a pointer into it. The machine stack does not grow with Loom calls.
//!
//! ```text
//! frame ─▶ 0  return address: a site in compiled code, or the resume stub
//!          1  beside the resume stub, the interpreted caller's position
//!          2… arguments on entry, results on return, the function's own slots in between
//!          frame_slots: the callee's frame
//! ```
//!
//! A caller makes sure that its callee's header, arguments and results fit the stack. The callee
//! checks for the rest, and spends one reduction, before it touches anything.

use crate::ids::{DataId, FuncId, ImportId};
use crate::term::{Bump, Constants};
use crate::{Op, Scalar, Ty};
use loomvm_abi::{Buffer, Call, Object, Reply, Status};
use std::ffi::c_void;
use std::sync::atomic::AtomicUsize;

/// The size of a slot.
pub const SLOT_BYTES: usize = 8;
/// The slot of the return address.
pub const RETURN_SLOT: usize = 0;
/// The slot of an interpreted caller's position. Compiled code leaves it alone.
pub const POSITION_SLOT: usize = 1;
/// The slots before the first argument.
pub const HEADER_SLOTS: usize = 2;

/// How many words that are not `f32` or `f64` compiled code passes in registers.
pub const INT_REGISTERS: usize = 6;
/// How many `f32` and `f64` values compiled code passes in registers.
pub const FLOAT_REGISTERS: usize = 8;

/// Where compiled code has an argument or a result. The interpreter has all in their slots.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// This integer argument register.
    Int(usize),
    /// This float argument register.
    Float(usize),
    /// This slot of the callee's frame: [`HEADER_SLOTS`] plus the value's position.
    Slot(usize),
}

/// The places of a list of arguments, or of a list of results.
#[inline]
pub fn places(types: impl IntoIterator<Item = Ty>) -> impl Iterator<Item = Place> {
    let (mut ints, mut floats) = (0..INT_REGISTERS, 0..FLOAT_REGISTERS);
    types.into_iter().enumerate().map(move |(position, ty)| {
        let register = match ty {
            Ty::F32 | Ty::F64 => floats.next().map(Place::Float),
            _ => ints.next().map(Place::Int),
        };
        register.unwrap_or(Place::Slot(HEADER_SLOTS + position))
    })
}

/// Why compiled code handed control back to the driver. It has stored [`Context::frame`] and
/// [`Context::reductions`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Stop {
    /// `frame` returned to the resume stub. Its results are in the argument registers and slots.
    Returned = 0,
    /// The function of the [`EntryCell`] at `position` was called and has not begun: it has no code,
    /// or found too little stack or no reductions. `frame` is its frame, with the return address
    /// stored; its arguments are in the argument registers and slots.
    Entering = 1,
    /// Reductions ran out at the site at `position`. Every register is in the context.
    Safepoint = 2,
    /// The op at the site at `position` failed, and [`Context::trap`] or the runtime knows why.
    Failed = 3,
}

/// The state of a process that compiled code reads and writes.
#[repr(C)]
pub struct Context {
    /// First, so that the context's address is also the `call` that providers receive.
    pub call: Call,
    /// The frame that runs, or stopped.
    pub frame: *mut u64,
    /// The end of the stack. A function needs `frame + extent <= stack_end`.
    pub stack_end: *mut u64,
    /// One is spent at each call and in each cycle. Code stops when that makes it negative.
    pub reductions: i64,
    /// One slot for each global.
    pub globals: *mut u64,
    /// Where the process stopped; see [`Stop`].
    pub position: usize,
    /// A [`Trap`](crate::Trap) that code raised itself, or zero.
    pub trap: u64,
    /// The argument registers in order, then room for the others.
    pub int_registers: [u64; 16],
    /// The low words of the float argument registers in order, then room for the others.
    pub float_registers: [u64; 16],
}

/// Where the [`Bump`] of a process's heap is, from the address of its context.
pub const BUMP_OFFSET: usize = size_of::<Context>().next_multiple_of(align_of::<Bump>());

/// Set in the return slot of a frame whose callers a collection has seen. In a program with terms, a call
/// leaves it clear, and code goes on the same from both addresses.
pub const SEEN_MARK: usize = 1;

/// Where calls find a function's machine code. It never moves.
#[repr(C)]
pub struct EntryCell {
    /// Its entry, or until it has one the stub that stops with [`Stop::Entering`].
    pub code: AtomicUsize,
}

/// Runs an op that a tier has no inline code for. It takes the op's operands in canonical form, then
/// [`Service::detail`] if fewer than five came before. On failure it has recorded the cause.
pub type ServiceFn = unsafe extern "C" fn(*mut Context, u64, u64, u64, u64, u64) -> Reply;

/// The runtime's implementation of one op at one type.
#[derive(Clone, Copy)]
pub struct Service {
    /// What to call.
    pub function: ServiceFn,
    /// The word that tells it the op's immediate and types.
    pub detail: u64,
}

/// Finalizes an object or buffer after [`Object::release`] said so.
pub type FinalizeFn = unsafe extern "C" fn(*mut Context, *mut Object) -> Status;

/// Makes room for this many words at the top of the heap. It may end the slice of reductions.
pub type RefillFn = unsafe extern "C" fn(*mut Context, usize);

/// How to call an import.
#[derive(Clone, Copy)]
pub enum ImportEntry {
    /// The provider's direct entry; see [`loomvm_abi::UniformEntry`]. The caller clears the
    /// protection bit of pointer arguments, sets it on non-null pointer results, and brings scalar
    /// results into canonical form.
    Direct(*const c_void),
    /// A service that does all that. It takes `detail`, then the address of slots that hold the
    /// arguments, with room for the results right after them.
    Slots(Service),
}

/// The addresses that a linked program's code needs. Each stays valid as long as the program.
pub trait Runtime {
    /// The entry cell of a function.
    fn cell(&self, function: FuncId) -> &EntryCell;
    /// The distance in bytes from each function's cell to the next one's.
    fn cell_stride(&self) -> usize;
    /// The program's constant terms. None if it has no terms at all.
    fn constants(&self) -> Option<&dyn Constants>;
    /// The address of a copy of `words` that the program keeps, and that code may change.
    fn keep_words(&self, words: &[u64]) -> u64;
    /// What code calls when the heap has too little room.
    fn refill(&self) -> RefillFn;
    /// The entry of an import.
    fn import(&self, import: ImportId) -> ImportEntry;
    /// The buffer of read-only data.
    fn data(&self, data: DataId) -> *const Buffer;
    /// The one null buffer.
    fn null_buffer(&self) -> *const Buffer;
    /// What the last release of an object or buffer calls.
    fn finalize(&self) -> FinalizeFn;
    /// The service for any scalar op, `alloca`, or buffer op other than `length`, `load` and `store`.
    /// For a scalar op, `from` and `to` are its first operand and result types; for a fill or an
    /// atomic, both are the element type; otherwise they are ignored.
    ///
    /// The ops on terms that have at most one result have one too. It spends from [`Context::reductions`], and
    /// makes that negative when it wants a safepoint.
    fn service(&self, op: Op, from: Scalar, to: Scalar) -> Service;
    /// The service for an `unbox_object` that gives an owner of this type.
    fn unbox_service(&self, owner: Ty) -> Service;
}
