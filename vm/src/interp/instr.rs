//! The interpreter's instruction.

use super::registers::Handler;
use loomvm_spec::frame::SLOT_BYTES;

/// One instruction. Each handler documents its fields; a slot is given as a byte offset into the
/// frame, and a branch target as a signed byte distance from the instruction.
#[derive(Clone, Copy)]
#[repr(C, align(32))]
pub(crate) struct Instr {
    pub(super) handler: Handler,
    pub(super) dst: u32,
    pub(super) a: u32,
    pub(super) b: u32,
    pub(super) c: u32,
    pub(super) imm: u64,
}

impl Instr {
    pub(super) const fn new(handler: Handler) -> Self {
        Self { handler, dst: 0, a: 0, b: 0, c: 0, imm: 0 }
    }

    /// The slot of its result in `frame`.
    pub fn result_in(&self, frame: *mut u64) -> *mut u64 {
        frame.wrapping_byte_add(self.dst as usize)
    }

    /// For a function's header: how many slots it needs, its callees' arguments included.
    pub fn extent_slots(&self) -> usize {
        self.imm as usize / SLOT_BYTES
    }
}

/// Where an operand comes from: a const parameter of handlers.
pub(super) type Source = u8;
/// The slot that its field names.
pub(super) const SLOT: Source = 0;
/// The accumulator of its type, which still holds the latest result.
pub(super) const ACC: Source = 1;
/// The `imm` field.
pub(super) const IMM: Source = 2;
/// Its own field, sign-extended.
pub(super) const SHORT: Source = 3;
/// The register that holds the counter of the loop that is running.
pub(super) const COUNTER: Source = 4;
/// The registers that hold the address and length of a buffer that the running loop has pinned.
pub(super) const FIRST_PIN: Source = 5;
pub(super) const SECOND_PIN: Source = 6;

/// How an access computes its offset from the operands `a` and `b`, before it adds `imm`.
pub(super) type Addressing = u8;
pub(super) const FIXED: Addressing = 0;
/// `a`
pub(super) const PLAIN: Addressing = 1;
/// `a * size`
pub(super) const SCALED: Addressing = 2;
/// `a + b`
pub(super) const SUM: Addressing = 3;
/// `a * size + b`
pub(super) const SCALED_PLUS: Addressing = 4;
/// `(a + b) * size`
pub(super) const SCALED_SUM: Addressing = 5;
/// `(a + b) * size`, where the sum wraps as an `i32`.
pub(super) const NARROW_SUM: Addressing = 6;
/// The same, where `b` is a [`SHORT`] constant.
pub(super) const NARROW_STEP: Addressing = 7;
