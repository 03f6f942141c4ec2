//! What each register is for.
//!
//! `rbp` is the Loom frame and `r15` the reductions. The machine stack does not move while Loom code
//! runs, so the rest of the process's state lies at fixed offsets from `rsp`. A Loom call keeps no
//! other register.

use crate::allocate::{Machine, PReg, PRegSet, RegClass};
use loomvm_spec::frame::{FLOAT_REGISTERS, INT_REGISTERS, Place};

pub const RAX: u8 = 0;
pub const RCX: u8 = 1;
pub const RDX: u8 = 2;
pub const RBX: u8 = 3;
pub const RSP: u8 = 4;
pub const FRAME: u8 = 5;
pub const RSI: u8 = 6;
pub const RDI: u8 = 7;
pub const REDUCTIONS: u8 = 15;

/// Offsets from `rsp`: the address of the context, and copies of two of its fields.
pub const CONTEXT_AT: i32 = 0;
pub const STACK_END_AT: i32 = 8;
pub const GLOBALS_AT: i32 = 16;

/// The argument registers of C, and the argument and result registers of Loom.
pub const ARGUMENTS: [u8; INT_REGISTERS] = [RDI, RSI, RDX, RCX, 8, 9];
/// The other registers that a C function may change.
pub const SCRATCH: [u8; 3] = [RAX, 10, 11];
/// The allocatable registers that a C function keeps.
pub const KEPT_BY_C: [u8; 4] = [RBX, 12, 13, 14];
pub const FLOATS: u8 = 16;
const _: () = assert!(FLOAT_REGISTERS == 8, "C passes eight floats in registers");

pub const fn int(number: u8) -> PReg {
    PReg::new(number, RegClass::Int)
}

pub const fn float(number: u8) -> PReg {
    PReg::new(number, RegClass::Float)
}

/// The register of a place, or else its slot.
pub fn of_place(place: Place) -> Result<PReg, u32> {
    match place {
        Place::Int(position) => Ok(int(ARGUMENTS[position])),
        Place::Float(position) => Ok(float(position as u8)),
        Place::Slot(slot) => Err(slot as u32),
    }
}

pub fn ints(numbers: impl IntoIterator<Item = u8>) -> PRegSet {
    numbers.into_iter().map(int).collect()
}

fn with_floats(set: PRegSet) -> PRegSet {
    set | (0..FLOATS).map(float).collect()
}

pub fn changed_by_c() -> PRegSet {
    with_floats(ints(ARGUMENTS.into_iter().chain(SCRATCH)))
}

pub fn changed_by_loom() -> PRegSet {
    with_floats(ints(ARGUMENTS.into_iter().chain(SCRATCH).chain(KEPT_BY_C)))
}

pub fn machine() -> Machine {
    Machine { available: changed_by_loom(), kept: ints(KEPT_BY_C) }
}
