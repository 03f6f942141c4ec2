//! The ways in which an instruction reads and writes its operands.

use super::Selector;
use crate::allocate::{Operand, PRegSet, RegClass, VReg};
use crate::x64::inst::{Address, Inst, Kind, Rm};
use crate::x64::opcodes::*;
use loomvm_spec::Scalar;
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
        self.push_clobbering(kind, operands, PRegSet::EMPTY);
    }

    pub fn push_clobbering(&mut self, kind: Kind, operands: impl IntoIterator<Item = Operand>, clobbers: PRegSet) {
        let mut list = SmallVec::new();
        operands.into_iter().for_each(|operand| list.push(operand));
        self.push_list(kind, list, clobbers);
    }

    #[inline]
    fn push_list(&mut self, kind: Kind, operands: SmallVec<[Operand; 4]>, clobbers: PRegSet) {
        let may_collect = matches!(kind, Kind::Call(..) | Kind::Spend(_) | Kind::Poll);
        self.function.graph.insts.push(Inst { kind, operands, clobbers, loc: self.loc, held: self.held, may_collect });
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
        let mut operands: SmallVec<[Operand; 4]> = SmallVec::from_slice(leading);
        let mut add = |operand| {
            operands.push(operand);
            operands.len() as u8 - 1
        };
        let rm = match rm {
            Source::Any(register) => Rm::Operand(add(Operand::Any(register))),
            Source::Register(register) => Rm::Operand(add(Operand::Use(register))),
            Source::Memory(address) => Rm::Memory(address.map(|register| add(Operand::Use(register)))),
        };
        self.push_list(Kind::Plain { opcode, reg, second, rm, immediate }, operands, PRegSet::EMPTY);
    }

    /// `result = op(source, immediate)`
    pub fn define_with(&mut self, opcode: Opcode, result: VReg, source: impl Into<Source>, immediate: i32) {
        self.plain(opcode, &[Operand::Def(result)], Some(0), None, source.into(), immediate);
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
        let result = if opcode.vex { Operand::Def(result) } else { Operand::Overwrite(result) };
        self.plain(opcode, &[result, Operand::Use(a)], Some(0), opcode.vex.then_some(1), b, immediate);
    }

    /// `result = op(a, b)`
    pub fn combine(&mut self, opcode: Opcode, result: VReg, a: VReg, b: Source) {
        self.combine_with(opcode, result, a, b, 0);
    }

    /// `result = op(sum, a, b)`, overwriting `sum`.
    pub fn accumulate(&mut self, opcode: Opcode, result: VReg, sum: VReg, a: VReg, b: Source) {
        let leading = [Operand::Overwrite(result), Operand::Use(sum), Operand::Use(a)];
        self.plain(opcode, &leading, Some(0), Some(2), b, 0);
    }

    /// `result = op(a, immediate)`, overwriting `a`.
    pub fn modify(&mut self, opcode: Opcode, result: VReg, a: VReg, immediate: i32) {
        let kind = Kind::Plain { opcode, reg: None, second: None, rm: Rm::Operand(0), immediate };
        self.push(kind, [Operand::Overwrite(result), Operand::Use(a)]);
    }

    /// An instruction that writes only flags or memory.
    pub fn consume(&mut self, opcode: Opcode, register: VReg, rm: impl Into<Source>) {
        self.plain(opcode, &[Operand::Use(register)], Some(0), None, rm.into(), 0);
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
        self.push(kind, [Operand::Def(result), Operand::Use(float)]);
    }

    /// A new register with a constant. This may change the flags.
    pub fn materialize(&mut self, class: RegClass, bits: i64) -> VReg {
        let result = self.temporary(class);
        if class == RegClass::Int {
            self.push(Kind::Constant(bits), [Operand::Def(result)]);
        } else if bits == 0 {
            let (opcode, itself) = (self.sse(XORPS), Some(0));
            let kind = Kind::Plain { opcode, reg: itself, second: itself, rm: Rm::Operand(0), immediate: 0 };
            self.push(kind, [Operand::Def(result)]);
        } else {
            let word = Address::Pool(self.pooled(bits as u64));
            self.define(self.sse(LOAD_FLOAT.single(Scalar::F64)), result, word);
        }
        result
    }
}
