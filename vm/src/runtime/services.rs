//! The ops that a tier runs by a call. Each is written here once, for both.

use super::buffers;
use crate::machine::Machine;
use loomvm_abi::{Buffer, FAILED, OK, Reply};
use loomvm_spec::frame::{Context, Service, ServiceFn};
use loomvm_spec::{Op, Scalar, ScalarOp, Trap};
use std::ptr::slice_from_raw_parts_mut;
use std::sync::atomic::{Ordering, fence};

/// An op on this many bytes takes long enough to be worth a look at the clock.
const LONG_OP_BYTES: u64 = 1 << 16;

/// The types and the scalar op that a service is for, as one word.
#[derive(Clone, Copy)]
struct Detail(u64);

impl Detail {
    fn new(op: ScalarOp, from: Scalar, to: Scalar) -> Self {
        Self(op as u64 | (from as u64) << 8 | (to as u64) << 16)
    }

    #[inline]
    fn scalar(self, shift: u32) -> Scalar {
        Scalar::from_code((self.0 >> shift) as u32 & 0xff).unwrap_or(Scalar::I64)
    }

    #[inline]
    fn element(self) -> Scalar {
        self.scalar(8)
    }

    #[inline]
    fn eval(self, operands: [u64; 3]) -> Result<u64, Trap> {
        ScalarOp::from_code(self.0 as u8).ok_or(Trap::Unreachable)?.eval(self.scalar(8), self.scalar(16), operands)
    }
}

/// See [`Runtime::service`](loomvm_spec::frame::Runtime::service).
pub(crate) fn service(op: Op, from: Scalar, to: Scalar) -> Service {
    let typed = |op: ScalarOp| Detail::new(op, from, to).0;
    let element = typed(ScalarOp::Add);
    let (function, detail): (ServiceFn, u64) = match op {
        Op::Scalar(op) => ([unary, binary, ternary][op.form().arity() - 1], typed(op)),
        Op::Alloca(align) => (alloca, align),
        Op::CopyBytes => (copy_bytes, 0),
        Op::Fill => (fill, element),
        Op::CompareBytes => (compare_bytes, 0),
        Op::SameAddress => (same_address, 0),
        Op::Fence => (full_fence, 0),
        Op::AtomicLoad => (atomic_load, element),
        Op::AtomicSwap => (atomic_swap, element),
        Op::AtomicUpdate(op) => (atomic_update, typed(op)),
        Op::AtomicCompareSwap => (atomic_compare_swap, element),
        other => unreachable!("both tiers have inline code for `{}`", other.name()),
    };
    Service { function, detail }
}

/// Why a service failed.
enum Failed {
    Trap(Trap),
    /// The cause is in the machine.
    Recorded,
}

impl From<Trap> for Failed {
    fn from(trap: Trap) -> Self {
        Self::Trap(trap)
    }
}

macro_rules! services {
    ($(fn $name:ident($machine:pat, $($word:ident),*) $body:block)*) => {$(
        unsafe extern "C" fn $name(context: *mut Context, a: u64, b: u64, c: u64, d: u64, e: u64) -> Reply {
            // SAFETY: a tier calls this with its machine and with operands of the op's verified types,
            // so each buffer is live. No other thread can write to one.
            unsafe {
                let run = |$machine: &mut Machine, [$($word,)* ..]: [u64; 5]| -> Result<u64, Failed> { $body };
                match run(&mut *context.cast(), [a, b, c, d, e]) {
                    Ok(value) => return Reply { value, status: OK },
                    Err(Failed::Trap(trap)) => (*context).trap = trap as u64,
                    Err(Failed::Recorded) => {}
                }
                Reply { value: 0, status: FAILED }
            }
        }
    )*};
}

services! {
    fn unary(_, a, detail) {
        Ok(Detail(detail).eval([a, 0, 0])?)
    }

    fn binary(_, a, b, detail) {
        Ok(Detail(detail).eval([a, b, 0])?)
    }

    fn ternary(_, a, b, c, detail) {
        Ok(Detail(detail).eval([a, b, c])?)
    }

    fn alloca(machine, length, align) {
        pace(machine, length)?;
        buffers::allocate(machine, length, align).map(|buffer| buffer as u64).ok_or(Failed::Recorded)
    }

    fn copy_bytes(machine, from, from_offset, to, to_offset, length) {
        let (source, target) = (range(from, from_offset, length, false)?, range(to, to_offset, length, true)?);
        pace(machine, length)?;
        target.cast::<u8>().copy_from(source.cast(), source.len());
        Ok(0)
    }

    fn fill(machine, buffer, offset, value, length, detail) {
        let target = &mut *range(buffer, offset, length, true)?;
        pace(machine, length)?;
        // Eight bytes hold a whole number of copies of any element.
        let element = Detail(detail).element();
        let pattern = (element.unsigned(value) * (u64::MAX / element.unsigned(u64::MAX))).to_le_bytes();
        if pattern == [pattern[0]; 8] {
            target.fill(pattern[0]);
        } else {
            let (words, tail) = target.as_chunks_mut();
            words.fill(pattern);
            tail.copy_from_slice(&pattern[..tail.len()]);
        }
        Ok(0)
    }

    fn compare_bytes(machine, a, a_offset, b, b_offset, length) {
        let (a, b) = (&*range(a, a_offset, length, false)?, &*range(b, b_offset, length, false)?);
        pace(machine, length)?;
        Ok(a.cmp(b) as i64 as u64)
    }

    fn same_address(_, a, a_offset, b, b_offset) {
        let place = |buffer: *const Buffer, offset: u64| (buffers::identity(buffer), ((*buffer).data as u64).wrapping_add(offset));
        Ok((place(a as _, a_offset) == place(b as _, b_offset)).into())
    }

    fn full_fence(_,) {
        fence(Ordering::SeqCst);
        Ok(0)
    }

    fn atomic_load(_, buffer, offset, detail) {
        atomically(buffer, offset, Detail(detail), None::<fn(u64) -> Result<u64, Trap>>)
    }

    fn atomic_swap(_, buffer, offset, value, detail) {
        atomically(buffer, offset, Detail(detail), Some(|_| Ok(value)))
    }

    fn atomic_update(_, buffer, offset, value, detail) {
        atomically(buffer, offset, Detail(detail), Some(|old| Detail(detail).eval([old, value, 0])))
    }

    fn atomic_compare_swap(_, buffer, offset, wanted, new, detail) {
        let wanted = Detail(detail).element().canonical(wanted);
        atomically(buffer, offset, Detail(detail), Some(|old| Ok(if old == wanted { new } else { old })))
    }
}

/// One reduction may stand for much work here, so the deadline and cancellation are looked at too.
#[inline]
fn pace(machine: &mut Machine, bytes: u64) -> Result<(), Failed> {
    if bytes < LONG_OP_BYTES || machine.check_interrupts() == OK { Ok(()) } else { Err(Failed::Recorded) }
}

/// The bytes of a range, if the buffer allows the access.
///
/// # Safety
/// `buffer` must be a live buffer.
#[inline]
unsafe fn range(buffer: u64, offset: u64, length: u64, writes: bool) -> Result<*mut [u8], Trap> {
    // SAFETY: passed on from the caller.
    let buffer = unsafe { &*(buffer as *const Buffer) };
    let fits = offset.checked_add(length).is_some_and(|end| end <= buffer.readable as u64);
    if !fits || buffer.data.is_null() || (writes && !buffer.is_writable) {
        return Err(Trap::OutOfBounds);
    }
    Ok(slice_from_raw_parts_mut(buffer.data.wrapping_add(offset as usize), length as usize))
}

/// Gives an element, and replaces it by what `update` makes of it. A writable buffer has one thread,
/// so plain accesses are sequentially consistent.
///
/// # Safety
/// `buffer` must be a live buffer.
#[inline]
unsafe fn atomically(
    buffer: u64,
    offset: u64,
    detail: Detail,
    update: Option<impl Fn(u64) -> Result<u64, Trap>>,
) -> Result<u64, Failed> {
    let (element, size) = (detail.element(), detail.element().bytes() as usize);
    // SAFETY: passed on from the caller; the bytes are written only if `range` allowed that.
    unsafe {
        let bytes = range(buffer, offset, size as u64, update.is_some())?;
        if !(bytes.cast::<u8>() as usize).is_multiple_of(size) {
            return Err(Trap::OutOfBounds.into());
        }
        let mut word = [0; 8];
        word[..size].copy_from_slice(&*bytes);
        let old = element.canonical(u64::from_le_bytes(word));
        if let Some(update) = update {
            (*bytes).copy_from_slice(&update(old)?.to_le_bytes()[..size]);
        }
        Ok(old)
    }
}
