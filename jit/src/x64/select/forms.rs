//! The ways in which an instruction reads and writes its operands.

use super::Selector;
use crate::x64::inst::{Address, Inst, Kind, Rm};
use crate::x64::opcodes::*;
use loomvm_spec::Scalar;
use regalloc2::{Operand, OperandKind, PRegSet, RegClass, VReg};
use smallvec::SmallVec;

/// What the `r/m` field reads.
#[derive(Clone, Copy, Debug)]
pub enum Source {
    /// A register, or the slot that it was spilled to.
    Any(VReg),
    Register(VReg),
    Memory(Address<VReg>),
}

impl From<Address<VReg>> for Source {
    fn from(address: Address<VReg>) -> Self {
        Self::Memory(address)
    }
}

impl Selector<'_> {
    pub fn push(&mut self, kind: Kind, operands: impl IntoIterator<Item = Operand>) {
        self.push_clobbering(kind, operands, PRegSet::empty());
    }

    /// Registers that the instruction defines are taken out of `clobbers`.
    pub fn push_clobbering(&mut self, kind: Kind, operands: impl IntoIterator<Item = Operand>, mut clobbers: PRegSet) {
        let operands: SmallVec<[Operand; 4]> = operands.into_iter().collect();
        for operand in operands.iter().filter(|operand| operand.kind() == OperandKind::Def) {
            if let regalloc2::OperandConstraint::FixedReg(register) = operand.constraint() {
                clobbers.remove(register);
            }
        }
        self.function.insts.push(Inst { kind, operands, clobbers, loc: self.loc, held: self.held });
    }

    /// `reg` and `second` are positions in `leading`.
    fn plain(
        &mut self,
        opcode: Opcode,
        leading: &[Operand],
        reg: Option<u8>,
        second: Option<u8>,
        rm: Source,
        immediate: i32,
    ) {
        let mut operands: SmallVec<[Operand; 4]> = leading.into();
        let mut add = |operand| {
            operands.push(operand);
            operands.len() as u8 - 1
        };
        let rm = match rm {
            Source::Any(register) => Rm::Operand(add(Operand::any_use(register))),
            Source::Register(register) => Rm::Operand(add(Operand::reg_use(register))),
            Source::Memory(address) => Rm::Memory(address.map(|register| add(Operand::reg_use(register)))),
        };
        self.push(Kind::Plain { opcode, reg, second, rm, immediate }, operands);
    }

    /// `result = op(source, immediate)`
    pub fn define_with(&mut self, opcode: Opcode, result: VReg, source: impl Into<Source>, immediate: i32) {
        self.plain(opcode, &[Operand::reg_def(result)], Some(0), None, source.into(), immediate);
    }

    /// `result = op(source)`
    pub fn define(&mut self, opcode: Opcode, result: VReg, source: impl Into<Source>) {
        self.define_with(opcode, result, source, 0);
    }

    /// The same into a new register.
    pub fn defined(&mut self, opcode: Opcode, class: RegClass, source: impl Into<Source>) -> VReg {
        let result = self.temporary(class);
        self.define(opcode, result, source);
        result
    }

    /// `result = op(a, b, immediate)`, which overwrites `a` unless the opcode has a VEX form.
    pub fn combine_with(&mut self, opcode: Opcode, result: VReg, a: VReg, b: Source, immediate: i32) {
        let result = if opcode.vex { Operand::reg_def(result) } else { Operand::reg_reuse_def(result, 1) };
        self.plain(opcode, &[result, Operand::reg_use(a)], Some(0), opcode.vex.then_some(1), b, immediate);
    }

    /// `result = op(a, b)`
    pub fn combine(&mut self, opcode: Opcode, result: VReg, a: VReg, b: Source) {
        self.combine_with(opcode, result, a, b, 0);
    }

    /// `result = op(sum, a, b)`, overwriting `sum`.
    pub fn accumulate(&mut self, opcode: Opcode, result: VReg, sum: VReg, a: VReg, b: Source) {
        let leading = [Operand::reg_reuse_def(result, 1), Operand::reg_use(sum), Operand::reg_use(a)];
        self.plain(opcode, &leading, Some(0), Some(2), b, 0);
    }

    /// `result = op(a, immediate)`, overwriting `a`.
    pub fn modify(&mut self, opcode: Opcode, result: VReg, a: VReg, immediate: i32) {
        let kind = Kind::Plain { opcode, reg: None, second: None, rm: Rm::Operand(0), immediate };
        self.push(kind, [Operand::reg_reuse_def(result, 1), Operand::reg_use(a)]);
    }

    /// An instruction that writes only flags or memory.
    pub fn consume(&mut self, opcode: Opcode, register: VReg, rm: impl Into<Source>) {
        self.plain(opcode, &[Operand::reg_use(register)], Some(0), None, rm.into(), 0);
    }

    /// The same, with a constant for the register.
    pub fn consume_constant(&mut self, opcode: Opcode, rm: impl Into<Source>, constant: i32) {
        self.plain(opcode, &[], None, None, rm.into(), constant);
    }

    /// A float instruction in the encoding that the processor prefers.
    pub fn sse(&self, opcode: Opcode) -> Opcode {
        opcode.vex(self.is_v3)
    }

    /// Moves the bits of a float register to a new integer one.
    pub fn float_bits(&mut self, result: VReg, float: VReg, ty: Scalar) {
        let opcode = self.sse(FLOAT_TO_BITS.at(ty));
        let kind = Kind::Plain { opcode, reg: Some(1), second: None, rm: Rm::Operand(0), immediate: 0 };
        self.push(kind, [Operand::reg_def(result), Operand::reg_use(float)]);
    }

    /// A new register with a constant. This may change the flags.
    pub fn materialize(&mut self, class: RegClass, bits: i64) -> VReg {
        let result = self.temporary(class);
        if class == RegClass::Int {
            self.push(Kind::Constant(bits), [Operand::reg_def(result)]);
        } else if bits == 0 {
            let (opcode, itself) = (self.sse(XORPS), Some(0));
            let kind = Kind::Plain { opcode, reg: itself, second: itself, rm: Rm::Operand(0), immediate: 0 };
            self.push(kind, [Operand::reg_def(result)]);
        } else {
            let word = Address::Pool(self.pooled(bits as u64));
            self.define(self.sse(LOAD_FLOAT.single(Scalar::F64)), result, word);
        }
        result
    }
}
