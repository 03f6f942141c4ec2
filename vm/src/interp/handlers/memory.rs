//! Loads and stores. The buffer is the field `c`.

use super::code::*;
use super::instance;
use crate::interp::instr::*;
use crate::interp::registers::{Handler, Registers, handlers, scalar};
use loomvm_abi::Buffer;
use loomvm_spec::{Scalar, Trap};

/// The address of the instruction's element, if that lies within the buffer.
///
/// # Safety
/// The instruction must be an access with this addressing.
#[inline(always)]
unsafe fn element<const MODE: Addressing, const A: Source>(r: Registers, size: u64, writes: bool) -> Option<*mut u8> {
    // SAFETY: `c` holds a buffer, which is never a null pointer, and is kept alive by its frame or a caller.
    unsafe {
        let instr = r.instr();
        let a = || r.get::<A>(Scalar::I64, instr.a);
        let b = || *r.slot(instr.b);
        let offset = instr.imm.wrapping_add(match MODE {
            FIXED => 0,
            PLAIN => a(),
            SCALED => a().wrapping_mul(size),
            SUM => a().wrapping_add(b()),
            SCALED_PLUS => a().wrapping_mul(size).wrapping_add(b()),
            SCALED_SUM => a().wrapping_add(b()).wrapping_mul(size),
            NARROW_SUM => Scalar::I32.canonical(a().wrapping_add(b())).wrapping_mul(size),
            _ => Scalar::I32.canonical(a().wrapping_add(instr.b.into())).wrapping_mul(size),
        });
        let buffer = &*(*r.slot(instr.c) as *const Buffer);
        let length = if writes { buffer.writable } else { buffer.readable } as u64;
        // A length is below 2^63, so the sum of one that passed the first test does not wrap.
        (offset < length && (size == 1 || offset + size <= length)).then(|| buffer.data.add(offset as usize))
    }
}

handlers! {
    /// `dst = c[offset]`, zero-extended if `UNSIGNED`.
    fn load[const UNSIGNED: bool, const T: u8, const MODE: Addressing, const A: Source, const KEEP: bool](r) {
        let ty = const { scalar(T) };
        let bits = element::<MODE, A>(r, ty.bytes().into(), false).map(|address| match ty.bytes() {
            1 => address.read().into(),
            2 => u16::from_le(address.cast::<u16>().read_unaligned()).into(),
            4 => u32::from_le(address.cast::<u32>().read_unaligned()).into(),
            _ => u64::from_le(address.cast::<u64>().read_unaligned()),
        });
        r.finish::<KEEP>(ty, bits.map(|bits| if UNSIGNED { bits } else { ty.canonical(bits) }).ok_or(Trap::OutOfBounds))
    }

    /// `c[offset] = dst`
    fn store[const T: u8, const MODE: Addressing, const A: Source, const VALUE: Source](r) {
        let ty = const { scalar(T) };
        let Some(address) = element::<MODE, A>(r, ty.bytes().into(), true) else {
            return r.trap(Trap::OutOfBounds as u64);
        };
        let bits = r.get::<VALUE>(ty, r.instr().dst);
        match ty.bytes() {
            1 => address.write(bits as u8),
            2 => address.cast::<u16>().write_unaligned((bits as u16).to_le()),
            4 => address.cast::<u32>().write_unaligned((bits as u32).to_le()),
            _ => address.cast::<u64>().write_unaligned(bits.to_le()),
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

pub(in crate::interp) fn load_handler(
    ty: Scalar,
    unsigned: bool,
    mode: Addressing,
    a: Source,
    keep: bool,
) -> Option<Handler> {
    let ty = stored_as(ty);
    macro_rules! pick {
        ($unsigned:literal $types:tt) => {
            instance!(load[$unsigned,], ty in $types, mode in [FIXED, PLAIN, SCALED, SUM, SCALED_PLUS, SCALED_SUM, NARROW_SUM, NARROW_STEP], a in [SLOT, ACC, COUNTER], keep in [true, false])
        };
    }
    if unsigned { pick!(true [I8, I16, I32]) } else { pick!(false [I8, I16, I32, I64, F32, F64]) }
}

pub(in crate::interp) fn store_handler(ty: Scalar, mode: Addressing, a: Source, value: Source) -> Option<Handler> {
    let ty = stored_as(ty);
    instance!(store[], ty in [I8, I16, I32, I64, F32, F64], mode in [FIXED, PLAIN, SCALED, SUM, SCALED_PLUS, SCALED_SUM, NARROW_SUM, NARROW_STEP], a in [SLOT, ACC, COUNTER], value in [SLOT, ACC, SHORT])
}
