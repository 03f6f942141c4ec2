//! The instructions that have a ModRM byte, as data.

pub mod packed;

use loomvm_spec::Scalar;

/// All of an instruction that does not depend on its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Opcode {
    /// None, `66`, `F3` or `F2`, numbered as VEX does.
    pub prefix: u8,
    /// None, `0F`, `0F 38` or `0F 3A`, numbered as VEX does.
    pub map: u8,
    pub byte: u8,
    /// What the `reg` field holds, if that is no register.
    pub digit: u8,
    /// The W bit.
    pub wide: bool,
    /// Names the low byte of a register, which for some needs a REX prefix.
    pub has_byte_register: bool,
    pub vex: bool,
    /// The L bit: 256-bit vectors.
    pub long: bool,
    /// How many bytes its immediate has.
    pub immediate: u8,
}

const P66: u8 = 1;
const PF3: u8 = 2;
const PF2: u8 = 3;

const fn op(prefix: u8, map: u8, byte: u8) -> Opcode {
    Opcode { prefix, map, byte, digit: 0, wide: false, has_byte_register: false, vex: false, long: false, immediate: 0 }
}

impl Opcode {
    const fn digit(self, digit: u8) -> Self {
        Self { digit, ..self }
    }

    const fn immediate(self, immediate: u8) -> Self {
        Self { immediate, ..self }
    }

    const fn bytes(self) -> Self {
        Self { has_byte_register: true, ..self }
    }

    pub const fn wide(self, wide: bool) -> Self {
        Self { wide, ..self }
    }

    pub const fn vex(self, vex: bool) -> Self {
        Self { vex, ..self }
    }

    /// On 64 bits for types of that width, and on 32 for all others.
    pub const fn at(self, ty: Scalar) -> Self {
        self.wide(ty.bits() == 64)
    }

    /// On exactly the bytes of `ty`. Only for the classic instructions, whose byte form comes just before.
    pub fn exactly(self, ty: Scalar) -> Self {
        match ty.bytes() {
            1 if self.byte == 0x83 => Self { byte: 0x80, ..self.bytes() },
            1 => Self { byte: self.byte - 1, immediate: self.immediate.min(1), ..self.bytes() },
            2 => Self { prefix: P66, immediate: self.immediate.min(2), ..self },
            _ => self.at(ty),
        }
    }

    /// The form for one `f32` or `f64`.
    pub const fn single(self, ty: Scalar) -> Self {
        Self { prefix: if ty.bits() == 64 { PF2 } else { PF3 }, ..self }
    }

    /// The form whose name ends in `ps` or `pd`; also how `ucomis` tells its types apart.
    pub const fn packed(self, ty: Scalar) -> Self {
        Self { prefix: if ty.bits() == 64 { P66 } else { 0 }, ..self }
    }
}

/// The arithmetic instructions that share their encodings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Alu {
    Add = 0,
    Or = 1,
    And = 4,
    Sub = 5,
    Xor = 6,
    Cmp = 7,
}

impl Alu {
    /// `reg op= rm`
    pub const fn into_reg(self) -> Opcode {
        op(0, 0, self as u8 * 8 + 3)
    }

    /// `rm op= reg`
    pub const fn into_rm(self) -> Opcode {
        op(0, 0, self as u8 * 8 + 1)
    }

    /// `rm op= constant`
    pub fn constant(self, constant: i32) -> Opcode {
        let opcode =
            if i8::try_from(constant).is_ok() { op(0, 0, 0x83).immediate(1) } else { op(0, 0, 0x81).immediate(4) };
        opcode.digit(self as u8)
    }
}

/// Shifts and rotations.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shift {
    Rol = 0,
    Ror = 1,
    Shl = 4,
    Shr = 5,
    Sar = 7,
}

impl Shift {
    pub const fn by_constant(self) -> Opcode {
        op(0, 0, 0xC1).digit(self as u8).immediate(1)
    }

    pub const fn by_cl(self) -> Opcode {
        op(0, 0, 0xD3).digit(self as u8)
    }

    /// The BMI2 form, which takes the count in any register.
    pub const fn by_register(self) -> Option<Opcode> {
        match self {
            Self::Shl => Some(op(P66, 2, 0xF7).vex(true)),
            Self::Shr => Some(op(PF2, 2, 0xF7).vex(true)),
            Self::Sar => Some(op(PF3, 2, 0xF7).vex(true)),
            Self::Rol | Self::Ror => None,
        }
    }
}

/// A condition on the flags, as instructions encode it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Condition(pub u8);

impl Condition {
    pub const OVERFLOW: Self = Self(0);
    pub const BELOW: Self = Self(2);
    pub const ABOVE_OR_EQUAL: Self = Self(3);
    pub const EQUAL: Self = Self(4);
    pub const NOT_EQUAL: Self = Self(5);
    pub const BELOW_OR_EQUAL: Self = Self(6);
    pub const ABOVE: Self = Self(7);
    pub const SIGN: Self = Self(8);
    pub const PARITY: Self = Self(10);
    pub const LESS: Self = Self(12);
    pub const GREATER_OR_EQUAL: Self = Self(13);
    pub const LESS_OR_EQUAL: Self = Self(14);
    pub const GREATER: Self = Self(15);

    pub const fn negated(self) -> Self {
        Self(self.0 ^ 1)
    }

    pub const fn set(self) -> Opcode {
        op(0, 1, 0x90 + self.0).bytes()
    }

    pub const fn cmov(self) -> Opcode {
        op(0, 1, 0x40 + self.0)
    }
}

pub const LOAD: Opcode = op(0, 0, 0x8B);
pub const STORE: Opcode = op(0, 0, 0x89);
pub const STORE_CONSTANT: Opcode = op(0, 0, 0xC7).immediate(4);
pub const LEA: Opcode = op(0, 0, 0x8D);
pub const TEST: Opcode = op(0, 0, 0x85);
pub const TEST_CONSTANT: Opcode = op(0, 0, 0xF7).immediate(4);
pub const NOT: Opcode = op(0, 0, 0xF7).digit(2);
pub const NEG: Opcode = op(0, 0, 0xF7).digit(3);
pub const MUL_WIDE: Opcode = op(0, 0, 0xF7).digit(4);
pub const IMUL_WIDE: Opcode = op(0, 0, 0xF7).digit(5);
pub const DIV: Opcode = op(0, 0, 0xF7).digit(6);
pub const IDIV: Opcode = op(0, 0, 0xF7).digit(7);
pub const IMUL: Opcode = op(0, 1, 0xAF);
pub const IMUL_CONSTANT: Opcode = op(0, 0, 0x69).immediate(4);
pub const CALL: Opcode = op(0, 0, 0xFF).digit(2);
pub const JUMP: Opcode = op(0, 0, 0xFF).digit(4);
pub const PUSH: Opcode = op(0, 0, 0xFF).digit(6);
pub const POP: Opcode = op(0, 0, 0x8F);
pub const POPCNT: Opcode = op(PF3, 1, 0xB8);
pub const TZCNT: Opcode = op(PF3, 1, 0xBC);
pub const LZCNT: Opcode = op(PF3, 1, 0xBD);
pub const ANDN: Opcode = op(0, 2, 0xF2).vex(true);
pub const RORX: Opcode = op(PF2, 3, 0xF0).vex(true).immediate(1);

/// Reads a value of type `from` into all 64 bits of a register.
pub const fn extend(from: Scalar, signed: bool) -> Opcode {
    match (from.bytes(), signed) {
        (1, false) => op(0, 1, 0xB6).bytes(),
        (1, true) => op(0, 1, 0xBE).bytes().wide(true),
        (2, false) => op(0, 1, 0xB7),
        (2, true) => op(0, 1, 0xBF).wide(true),
        (4, true) => op(0, 0, 0x63).wide(true),
        _ => LOAD.at(from),
    }
}

pub const LOAD_FLOAT: Opcode = op(0, 1, 0x10);
pub const STORE_FLOAT: Opcode = op(0, 1, 0x11);
pub const MOVAPS: Opcode = op(0, 1, 0x28);
pub const INT_TO_FLOAT: Opcode = op(0, 1, 0x2A);
pub const FLOAT_TO_INT: Opcode = op(0, 1, 0x2C);
pub const UCOMIS: Opcode = op(0, 1, 0x2E);
pub const SQRT: Opcode = op(0, 1, 0x51);
pub const ANDPS: Opcode = op(0, 1, 0x54);
pub const ORPS: Opcode = op(0, 1, 0x56);
pub const XORPS: Opcode = op(0, 1, 0x57);
pub const ADD_FLOAT: Opcode = op(0, 1, 0x58);
pub const MUL_FLOAT: Opcode = op(0, 1, 0x59);
/// Its prefix names the type that it converts from.
pub const RESIZE_FLOAT: Opcode = op(0, 1, 0x5A);
pub const SUB_FLOAT: Opcode = op(0, 1, 0x5C);
pub const MIN_FLOAT: Opcode = op(0, 1, 0x5D);
pub const DIV_FLOAT: Opcode = op(0, 1, 0x5E);
pub const MAX_FLOAT: Opcode = op(0, 1, 0x5F);
pub const COMPARE_FLOAT: Opcode = op(0, 1, 0xC2).immediate(1);
pub const BITS_TO_FLOAT: Opcode = op(P66, 1, 0x6E);
pub const FLOAT_TO_BITS: Opcode = op(P66, 1, 0x7E);
/// `reg = second * rm + reg`
pub const FMA: Opcode = op(P66, 2, 0xB9).vex(true);

pub const fn round(ty: Scalar) -> Opcode {
    op(P66, 3, if ty.bits() == 64 { 0x0B } else { 0x0A }).immediate(1)
}
