//! Bytes for an [`Opcode`] with real operands. `dynasm!` does the rest, but it would pick the longest
//! form for operands that are known only at run time.

use super::opcodes::{Condition, Opcode};
use super::registers::RSP;
use dynasmrt::x64::X64Relocation;
use dynasmrt::{DynamicLabel, DynasmApi, DynasmLabelApi, VecAssembler, dynasm};

pub type Assembler = VecAssembler<X64Relocation>;

/// What the `r/m` field names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Location {
    Register(u8),
    /// `base + (index << shift) + displacement`
    Memory {
        base: Option<u8>,
        index: Option<(u8, u8)>,
        displacement: i32,
    },
    /// An earlier offset in the same code.
    Earlier(usize),
}

impl Location {
    pub const fn at(base: u8, displacement: i32) -> Self {
        Self::Memory { base: Some(base), index: None, displacement }
    }
}

/// Appends an instruction. `second` is the extra source of a VEX form, and otherwise zero.
pub fn encode(ops: &mut Assembler, opcode: Opcode, reg: u8, second: u8, rm: Location, immediate: i32) {
    let (base, index) = match rm {
        Location::Register(number) => (number, 0),
        Location::Memory { base, index, .. } => (base.unwrap_or(0), index.map_or(0, |index| index.0)),
        Location::Earlier(_) => (0, 0),
    };
    let extensions = (reg >> 3) << 2 | (index >> 3) << 1 | base >> 3;
    if opcode.vex {
        let last = (!second & 15) << 3 | u8::from(opcode.long) << 2 | opcode.prefix;
        if opcode.map == 1 && !opcode.wide && extensions & 3 == 0 {
            ops.extend([0xC5, (!extensions & 4) << 5 | last]);
        } else {
            ops.extend([0xC4, !extensions << 5 | opcode.map, u8::from(opcode.wide) << 7 | last]);
        }
    } else {
        ops.extend([&[][..], &[0x66], &[0xF3], &[0xF2]][usize::from(opcode.prefix)]);
        if opcode.wide || extensions != 0 || opcode.has_byte_register && (reg >= 4 || base >= 4) {
            ops.push(0x40 | u8::from(opcode.wide) << 3 | extensions);
        }
        ops.extend([&[][..], &[0x0F], &[0x0F, 0x38], &[0x0F, 0x3A]][usize::from(opcode.map)]);
    }
    ops.push(opcode.byte);
    operands(ops, reg, rm, opcode.immediate.into());
    ops.extend(&immediate.to_le_bytes()[..opcode.immediate.into()]);
}

fn operands(ops: &mut Assembler, reg: u8, rm: Location, trailing: usize) {
    const WITH_INDEX: u8 = 4;
    const NO_BASE: u8 = 5;
    let fields = |high: u8, middle: u8, low: u8| high << 6 | (middle & 7) << 3 | low & 7;
    match rm {
        Location::Register(number) => ops.push(fields(3, reg, number)),
        Location::Earlier(offset) => {
            ops.push(fields(0, reg, NO_BASE));
            let end = ops.offset().0 + 4 + trailing;
            ops.push_i32(offset.wrapping_sub(end) as i32);
        }
        Location::Memory { base, index, displacement } => {
            let (mode, bytes) = match base {
                None => (0, 4),
                Some(base) if displacement == 0 && base & 7 != NO_BASE => (0, 0),
                Some(_) if i8::try_from(displacement).is_ok() => (1, 1),
                Some(_) => (2, 4),
            };
            match (base, index) {
                (Some(base), None) if base & 7 != WITH_INDEX => ops.push(fields(mode, reg, base)),
                _ => {
                    let (index, shift) = index.unwrap_or((RSP, 0));
                    ops.extend([fields(mode, reg, WITH_INDEX), fields(shift, index, base.unwrap_or(NO_BASE))]);
                }
            }
            ops.extend(&displacement.to_le_bytes()[..bytes]);
        }
    }
}

/// Loads a constant by the shortest form. Zero changes the flags.
pub fn constant(ops: &mut Assembler, register: u8, bits: i64) {
    use super::opcodes::{Alu, STORE_CONSTANT};
    let rm = Location::Register(register);
    match (u32::try_from(bits), i32::try_from(bits)) {
        (Ok(0), _) => encode(ops, Alu::Xor.into_reg(), register, 0, rm, 0),
        (Ok(low), _) => {
            ops.extend((register >= 8).then_some(0x41));
            ops.push(0xB8 | register & 7);
            ops.push_u32(low);
        }
        (_, Ok(signed)) => encode(ops, STORE_CONSTANT.wide(true), 0, 0, rm, signed),
        _ => dynasm!(ops; .arch x64; mov Rq(register), QWORD bits),
    }
}

/// Jumps to `label`, if the condition holds. A jump a short way back takes two bytes.
pub fn jump(ops: &mut Assembler, condition: Option<Condition>, label: DynamicLabel) {
    let distance = ops.labels().resolve_dynamic(label).map(|target| target.0 as i64 - (ops.offset().0 as i64 + 2));
    if let Ok(Ok(short)) = distance.map(i8::try_from) {
        return ops.extend([condition.map_or(0xEB, |condition| 0x70 | condition.0), short as u8]);
    }
    macro_rules! by_number {
        ($($number:literal $mnemonic:ident)*) => {
            match condition {
                $(Some(Condition($number)) => dynasm!(ops; .arch x64; $mnemonic =>label),)*
                _ => dynasm!(ops; .arch x64; jmp =>label),
            }
        };
    }
    by_number!(0 jo 1 jno 2 jb 3 jae 4 je 5 jne 6 jbe 7 ja 8 js 9 jns 10 jp 11 jnp 12 jl 13 jge 14 jle 15 jg);
}

/// Fills `bytes` with as few instructions as possible that do nothing.
pub fn padding(ops: &mut Assembler, mut bytes: usize) {
    const FORMS: [&[u8]; 9] = [
        &[0x90],
        &[0x66, 0x90],
        &[0x0F, 0x1F, 0],
        &[0x0F, 0x1F, 0x40, 0],
        &[0x0F, 0x1F, 0x44, 0, 0],
        &[0x66, 0x0F, 0x1F, 0x44, 0, 0],
        &[0x0F, 0x1F, 0x80, 0, 0, 0, 0],
        &[0x0F, 0x1F, 0x84, 0, 0, 0, 0, 0],
        &[0x66, 0x0F, 0x1F, 0x84, 0, 0, 0, 0, 0],
    ];
    while bytes > 0 {
        let form = FORMS[bytes.min(FORMS.len()) - 1];
        ops.extend(form);
        bytes -= form.len();
    }
}
