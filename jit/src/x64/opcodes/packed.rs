//! The AVX2 instructions, on 256 bits unless they move fewer.

use super::{
    ADD_FLOAT, BITS_TO_FLOAT, COMPARE_FLOAT, DIV_FLOAT, FLOAT_TO_BITS, MUL_FLOAT, Opcode, P66, PF3, SUB_FLOAT, op,
};
use loomvm_spec::Scalar;
use loomvm_spec::ScalarOp::{self, *};

const fn long(opcode: Opcode) -> Opcode {
    Opcode { long: true, ..opcode.vex(true) }
}

/// An instruction of the map `0F`, or with `0x3800` added, of `0F 38`.
const fn ints(code: u16) -> Opcode {
    long(op(P66, if code > 0xFF { 2 } else { 1 }, code as u8))
}

/// The one of four codes that is for lanes of 1, 2, 4 or 8 bytes; zero if there is none.
fn by_size(ty: Scalar, codes: [u16; 4]) -> Option<Opcode> {
    Some(codes[ty.bytes().ilog2() as usize]).filter(|&code| code != 0).map(ints)
}

pub const SHUFFLE_BYTES: Opcode = ints(0x3800);
pub const MULTIPLY_HALVES: Opcode = ints(0xF4);
pub const SHIFT_BYTES: Opcode = ints(0x73).digit(3).immediate(1);
pub const PERMUTE_WORDS: Opcode = long(op(P66, 3, 0x00)).wide(true).immediate(1);
pub const BLEND: Opcode = long(op(P66, 3, 0x4C)).immediate(1);
pub const INTS_TO_SINGLES: Opcode = long(op(0, 1, 0x5B));
pub const INTS_TO_DOUBLES: Opcode = long(op(PF3, 1, 0xE6));

pub fn load(bytes: u32) -> Opcode {
    match bytes {
        4 | 8 => BITS_TO_FLOAT.wide(bytes == 8).vex(true),
        _ => Opcode { long: bytes == 32, ..op(PF3, 1, 0x6F).vex(true) },
    }
}

pub fn store(bytes: u32) -> Opcode {
    Opcode { byte: if bytes <= 8 { FLOAT_TO_BITS.byte } else { 0x7F }, ..load(bytes) }
}

pub fn masked_store(bytes: u32, ty: Scalar) -> Option<Opcode> {
    (ty.bytes() >= 4).then(|| Opcode { long: bytes == 32, ..ints(0x388E).at(ty) })
}

/// Clears the zero flag if its operands have a bit in common.
pub fn any_set(long: bool) -> Opcode {
    Opcode { long, ..ints(0x3817) }
}

pub fn broadcast(ty: Scalar) -> Opcode {
    ints([0x3878, 0x3879, 0x3858, 0x3859][ty.bytes().ilog2() as usize])
}

/// Adds the product of its sources to its result.
pub fn fused(ty: Scalar) -> Opcode {
    ints(0x38B8).at(ty)
}

pub fn magnitude(ty: Scalar) -> Opcode {
    ints(0x381C + ty.bytes().ilog2() as u16)
}

pub fn widen(from: Scalar, to: Scalar, is_signed: bool) -> Opcode {
    let pair = [0, 2, 3][from.bytes().ilog2() as usize] + to.bytes().ilog2() as u16 - 1;
    ints(if is_signed { 0x3820 } else { 0x3830 } + pair)
}

pub fn floats(opcode: Opcode, ty: Scalar) -> Opcode {
    long(opcode.packed(ty))
}

pub fn int_binary(op: ScalarOp, ty: Scalar) -> Option<Opcode> {
    let codes = match op {
        Add => [0xFC, 0xFD, 0xFE, 0xD4],
        Sub => [0xF8, 0xF9, 0xFA, 0xFB],
        Mul => [0, 0xD5, 0x3840, 0],
        And => [0xDB; 4],
        Or => [0xEB; 4],
        Xor => [0xEF; 4],
        MinS => [0x3838, 0xEA, 0x3839, 0],
        MaxS => [0x383C, 0xEE, 0x383D, 0],
        MinU => [0xDA, 0x383A, 0x383B, 0],
        MaxU => [0xDE, 0x383E, 0x383F, 0],
        Eq => [0x74, 0x75, 0x76, 0x3829],
        Sgt => [0x64, 0x65, 0x66, 0x3837],
        _ => return None,
    };
    by_size(ty, codes)
}

/// A shift by the immediate.
pub fn shift(op: ScalarOp, ty: Scalar) -> Option<Opcode> {
    let (digit, of_words) = match op {
        Shl => (6, 0x73),
        ShrU => (2, 0x73),
        ShrS => (4, 0),
        _ => return None,
    };
    Some(by_size(ty, [0, 0x71, 0x72, of_words])?.digit(digit).immediate(1))
}

/// The instruction, and for a comparison its immediate.
pub fn float_binary(op: ScalarOp) -> Option<(Opcode, u8)> {
    const PREDICATES: [(ScalarOp, u8); 14] = [
        (OeqF, 0),
        (OltF, 1),
        (OleF, 2),
        (UnoF, 3),
        (UneF, 4),
        (UgeF, 5),
        (UgtF, 6),
        (OrdF, 7),
        (UeqF, 8),
        (UltF, 9),
        (UleF, 10),
        (OneF, 12),
        (OgeF, 13),
        (OgtF, 14),
    ];
    Some(match op {
        AddF => (ADD_FLOAT, 0),
        SubF => (SUB_FLOAT, 0),
        MulF => (MUL_FLOAT, 0),
        DivF => (DIV_FLOAT, 0),
        _ => (COMPARE_FLOAT, PREDICATES.iter().find(|row| row.0 == op)?.1),
    })
}
