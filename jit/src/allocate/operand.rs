//! Registers, and what an instruction asks of them.

use std::ops::{BitAnd, BitOr, Sub};

/// How many registers each class may have.
const CLASS_SIZE: u8 = 16;
pub const REGISTERS: usize = 2 * CLASS_SIZE as usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RegClass {
    Int,
    Float,
}

/// A virtual register, which is defined once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct VReg(u32);

impl VReg {
    pub fn new(index: usize, class: RegClass) -> Self {
        Self((index as u32) << 1 | class as u32)
    }

    pub fn index(self) -> usize {
        self.0 as usize >> 1
    }

    pub fn class(self) -> RegClass {
        if self.0 & 1 == 0 { RegClass::Int } else { RegClass::Float }
    }
}

/// A register of the machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PReg(u8);

impl PReg {
    pub const fn new(number: u8, class: RegClass) -> Self {
        Self(class as u8 * CLASS_SIZE + number)
    }

    /// Its number within its class.
    pub fn number(self) -> u8 {
        self.0 % CLASS_SIZE
    }

    /// Its number among all, below [`REGISTERS`].
    pub fn index(self) -> usize {
        self.0.into()
    }

    pub fn class(self) -> RegClass {
        if self.0 < CLASS_SIZE { RegClass::Int } else { RegClass::Float }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PRegSet(u32);

impl PRegSet {
    pub const EMPTY: Self = Self(0);

    pub fn of_class(class: RegClass) -> Self {
        Self(((1 << CLASS_SIZE) - 1) << (class as u8 * CLASS_SIZE))
    }

    pub fn with(self, register: PReg) -> Self {
        Self(self.0 | 1 << register.0)
    }

    pub fn without(self, register: PReg) -> Self {
        Self(self.0 & !(1 << register.0))
    }

    pub fn contains(self, register: PReg) -> bool {
        self.0 >> register.0 & 1 != 0
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn first(self) -> Option<PReg> {
        (self.0 != 0).then(|| PReg(self.0.trailing_zeros() as u8))
    }

    pub fn iter(mut self) -> impl Iterator<Item = PReg> {
        std::iter::from_fn(move || self.first().inspect(|&first| self = self.without(first)))
    }
}

impl FromIterator<PReg> for PRegSet {
    fn from_iter<I: IntoIterator<Item = PReg>>(registers: I) -> Self {
        registers.into_iter().fold(Self::EMPTY, Self::with)
    }
}

impl BitOr for PRegSet {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAnd for PRegSet {
    type Output = Self;
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Sub for PRegSet {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

/// One operand of an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    /// Read from a register.
    Use(VReg),
    /// Read from a register or a slot.
    Any(VReg),
    FixedUse(VReg, PReg),
    /// Written after all reads.
    Def(VReg),
    FixedDef(VReg, PReg),
    /// Written over the next operand, which is a [`Use`](Self::Use). It must be the first.
    Overwrite(VReg),
    /// Written before the reads are done.
    Scratch(VReg),
}

impl Operand {
    pub fn vreg(self) -> VReg {
        use Operand::*;
        let (Use(vreg)
        | Any(vreg)
        | FixedUse(vreg, _)
        | Def(vreg)
        | FixedDef(vreg, _)
        | Overwrite(vreg)
        | Scratch(vreg)) = self;
        vreg
    }

    pub fn is_read(self) -> bool {
        matches!(self, Self::Use(_) | Self::Any(_) | Self::FixedUse(..))
    }
}

/// Where a value is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Allocation {
    Register(PReg),
    /// Until slots are assigned, each virtual register has the slot of its own index.
    Slot(u32),
}

impl Allocation {
    pub fn slot_of(vreg: VReg) -> Self {
        Self::Slot(vreg.index() as u32)
    }

    pub fn register(self) -> Option<PReg> {
        if let Self::Register(register) = self { Some(register) } else { None }
    }
}
