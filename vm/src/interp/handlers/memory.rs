//! Loads and stores. The buffer is the field `c`.

use super::code::*;
use super::instance;
use crate::interp::instr::*;
use crate::interp::registers::{Handler, Registers, handlers, scalar};
use loomvm_abi::Buffer;
use loomvm_spec::{Scalar, Trap};

/// Where an access finds its offset and its buffer.
#[derive(Clone, Copy)]
pub(in crate::interp) struct Place {
    pub mode: Addressing,
    pub a: Source,
    pub buffer: Source,
}

/// The address of the instruction's element, if that lies within the buffer.
///
/// # Safety
/// The instruction must be an access with this addressing.
#[inline(always)]
unsafe fn element<const MODE: Addressing, const A: Source, const BUFFER: Source>(
    r: Registers,
    displacement: u64,
    size: u64,
    writes: bool,
) -> Option<*mut u8> {
    // SAFETY: `c` holds a buffer, which is never a null pointer, and is kept alive by its frame or a caller.
    unsafe {
        let instr = r.instr();
        let a = || r.get::<A>(Scalar::I64, instr.a);
        let b = || *r.slot(instr.b);
        let offset = displacement.wrapping_add(match MODE {
            FIXED => 0,
            PLAIN => a(),
            SCALED => a().wrapping_mul(size),
            SUM => a().wrapping_add(b()),
            SCALED_PLUS => a().wrapping_mul(size).wrapping_add(b()),
            SCALED_SUM => a().wrapping_add(b()).wrapping_mul(size),
            NARROW_SUM => Scalar::I32.canonical(a().wrapping_add(b())).wrapping_mul(size),
            _ => Scalar::I32.canonical(a().wrapping_add(instr.b.into())).wrapping_mul(size),
        });
        let (data, length) = if BUFFER == SLOT {
            let buffer = &*(*r.slot(instr.c) as *const Buffer);
            (buffer.data, if writes { buffer.writable } else { buffer.readable } as u64)
        } else {
            let [data, length] = r.pins[usize::from(BUFFER == SECOND_PIN)];
            (data.to_bits() as usize as *mut u8, length.to_bits())
        };
        let fits = if size == 1 { offset < length } else { offset.checked_add(size).is_some_and(|end| end <= length) };
        fits.then(|| data.add(offset as usize))
    }
}

/// # Safety
/// `address` must have room for a `ty`.
#[inline(always)]
unsafe fn write(address: *mut u8, ty: Scalar, bits: u64) {
    // SAFETY: passed on from the caller.
    unsafe {
        match ty.bytes() {
            1 => address.write(bits as u8),
            2 => address.cast::<u16>().write_unaligned((bits as u16).to_le()),
            4 => address.cast::<u32>().write_unaligned((bits as u32).to_le()),
            _ => address.cast::<u64>().write_unaligned(bits.to_le()),
        }
    }
}

handlers! {
    /// `dst = c[offset]`, zero-extended if `UNSIGNED`.
    fn load[const UNSIGNED: bool, const T: u8, const MODE: Addressing, const A: Source, const BUFFER: Source, const KEEP: bool](r) {
        let ty = const { scalar(T) };
        let bits = element::<MODE, A, BUFFER>(r, r.instr().imm, ty.bytes().into(), false).map(|address| match ty.bytes() {
            1 => address.read().into(),
            2 => u16::from_le(address.cast::<u16>().read_unaligned()).into(),
            4 => u32::from_le(address.cast::<u32>().read_unaligned()).into(),
            _ => u64::from_le(address.cast::<u64>().read_unaligned()),
        });
        if bits.is_none() && BUFFER != SLOT {
            // The pinned length may be the writable one of a buffer that can only be read.
            return r.divert(load::<UNSIGNED, T, MODE, A, SLOT, KEEP>);
        }
        r.finish::<KEEP>(ty, bits.map(|bits| if UNSIGNED { bits } else { ty.canonical(bits) }).ok_or(Trap::OutOfBounds))
    }

    /// `c[offset] = dst`
    fn store[const T: u8, const MODE: Addressing, const A: Source, const BUFFER: Source, const VALUE: Source](r) {
        let ty = const { scalar(T) };
        let Some(address) = element::<MODE, A, BUFFER>(r, r.instr().imm, ty.bytes().into(), true) else {
            return r.trap(Trap::OutOfBounds as u64);
        };
        write(address, ty, r.get::<VALUE>(ty, r.instr().dst));
        r.next()
    }

    /// `c[offset] = dst` if the slot in the high half of `imm` is true, with no branch on that. The low half is
    /// the displacement.
    fn store_if[const T: u8, const MODE: Addressing](r) {
        let (ty, instr) = (const { scalar(T) }, r.instr());
        let is_wanted = *r.slot((instr.imm >> 32) as u32) != 0;
        match element::<MODE, SLOT, SLOT>(r, instr.imm as i32 as u64, ty.bytes().into(), true) {
            Some(address) => {
                // Only a safepoint gives this a meaning.
                let unused = (&raw mut (*r.machine).loop_registers.counter).cast();
                write(std::hint::select_unpredictable(is_wanted, address, unused), ty, *r.slot(instr.dst));
            }
            None if is_wanted => return r.trap(Trap::OutOfBounds as u64),
            None => {}
        }
        r.next()
    }

    /// `dst` is the length of the buffer `a`.
    fn length(r) {
        r.finish::<true>(Scalar::I64, Ok((*(*r.slot(r.instr().a) as *const Buffer)).readable as u64))
    }
}

/// The type whose handlers move the same bytes, through the same accumulator.
fn stored_as(ty: Scalar) -> u8 {
    match ty {
        Scalar::F8E5M2 | Scalar::F8E4M3 => I8,
        Scalar::F16 | Scalar::BF16 => I16,
        _ => ty as u8,
    }
}

/// An `instance!` for each place. Only those in `$common` types have forms for pinned buffers.
macro_rules! at_place {
    ($handler:ident $chosen:tt, $ty:ident in $types:tt, pinned $common:tt, $place:ident $($rest:tt)*) => {{
        let Place { mode, a, buffer } = $place;
        let in_slot = SLOT;
        match mode {
            FIXED => instance!($handler $chosen, $ty in $common, mode in [FIXED], a in [SLOT], buffer in [FIRST_PIN, SECOND_PIN] $($rest)*),
            _ => instance!(
                $handler $chosen, $ty in $common, mode in [PLAIN, SCALED, SCALED_PLUS, SCALED_SUM, NARROW_STEP],
                a in [SLOT, ACC, COUNTER], buffer in [FIRST_PIN, SECOND_PIN] $($rest)*
            ),
        }
        .or_else(|| match mode {
            FIXED => instance!($handler $chosen, $ty in $types, mode in [FIXED], a in [SLOT], in_slot in [SLOT] $($rest)*),
            _ => instance!(
                $handler $chosen, $ty in $types, mode in [PLAIN, SCALED, SUM, SCALED_PLUS, SCALED_SUM, NARROW_SUM, NARROW_STEP],
                a in [SLOT, ACC, COUNTER], in_slot in [SLOT] $($rest)*
            ),
        })
    }};
}

pub(in crate::interp) fn load_handler(ty: Scalar, unsigned: bool, place: Place, keep: bool) -> Option<Handler> {
    let ty = stored_as(ty);
    if unsigned {
        at_place!(load[true,], ty in [I8, I16, I32], pinned [I8], place, keep in [true, false])
    } else {
        at_place!(load[false,], ty in [I8, I16, I32, I64, F32, F64], pinned [I32, I64, F32, F64], place, keep in [true, false])
    }
}

pub(in crate::interp) fn store_handler(ty: Scalar, place: Place, value: Source) -> Option<Handler> {
    let ty = stored_as(ty);
    at_place!(store[], ty in [I8, I16, I32, I64, F32, F64], pinned [I8, I32, I64, F32, F64], place, value in [SLOT, ACC, SHORT])
}

pub(in crate::interp) fn store_if_handler(ty: Scalar, mode: Addressing) -> Option<Handler> {
    let ty = [I8, I16, I32, I64][ty.bytes().ilog2() as usize];
    instance!(store_if[], ty in [I8, I16, I32, I64], mode in [FIXED, PLAIN, SCALED, SUM, SCALED_PLUS, SCALED_SUM, NARROW_SUM, NARROW_STEP])
}
