//! The types of typed bytecode, and how their values sit in an 8-byte slot.

use crate::ids::TypeId;
use loomvm_abi::kind;
use std::fmt;

macro_rules! scalars {
    ($($(#[$doc:meta])* $variant:ident $name:literal $bits:literal $code:ident;)*) => {
        /// A number type.
        ///
        /// In a slot, a register at a call and a constant, a value has its *canonical form*: an
        /// integer is sign-extended to 64 bits, except that an `i1` is 0 or 1. A float is its bits,
        /// and what lies above them is unspecified.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[repr(u8)]
        pub enum Scalar { $($(#[$doc])* $variant = kind::$code as u8,)* }

        impl Scalar {
            /// Every scalar type.
            pub const ALL: &[Scalar] = &[$(Self::$variant),*];

            /// The spelling in source.
            pub const fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            /// The width.
            #[inline]
            pub const fn bits(self) -> u32 {
                match self { $(Self::$variant => $bits,)* }
            }

            /// The type with this number in the provider ABI and in `.lbc` files.
            #[inline]
            pub const fn from_code(code: u32) -> Option<Self> {
                match code { $(kind::$code => Some(Self::$variant),)* _ => None }
            }
        }
    };
}

scalars! {
    /// A truth value. Read as signed, true is -1.
    I1 "i1" 1 I1;
    /// An 8-bit integer.
    I8 "i8" 8 I8;
    /// A 16-bit integer.
    I16 "i16" 16 I16;
    /// A 32-bit integer.
    I32 "i32" 32 I32;
    /// A 64-bit integer.
    I64 "i64" 64 I64;
    /// A signed element position. Only in signatures: bodies use `i64`.
    Index "index" 64 INDEX;
    /// An unsigned byte count. Only in signatures: bodies use `i64`.
    Offset "offset" 64 OFFSET;
    /// IEEE 754 single precision.
    F32 "f32" 32 F32;
    /// IEEE 754 double precision.
    F64 "f64" 64 F64;
    /// IEEE 754 half precision.
    F16 "f16" 16 F16;
    /// The upper half of an `f32`.
    BF16 "bf16" 16 BF16;
    /// The upper half of an `f16`.
    F8E5M2 "f8E5M2" 8 F8E5M2;
    /// Four exponent and three fraction bits, with no infinity.
    F8E4M3 "f8E4M3" 8 F8E4M3;
}

impl Scalar {
    /// The type with this spelling.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|scalar| scalar.name() == name)
    }

    /// The size in a buffer.
    #[inline]
    pub const fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }

    /// True also for `index` and `offset`.
    #[inline]
    pub const fn is_int(self) -> bool {
        self as u8 <= Self::Offset as u8
    }

    /// True for every float, narrow ones included.
    #[inline]
    pub const fn is_float(self) -> bool {
        !self.is_int()
    }

    /// True for floats of fewer than 32 bits.
    #[inline]
    pub const fn is_narrow_float(self) -> bool {
        self.is_float() && self.bits() < 32
    }

    /// The integer type with as many bits.
    pub const fn same_width_int(self) -> Self {
        match self.bits() {
            1 => Self::I1,
            8 => Self::I8,
            16 => Self::I16,
            32 => Self::I32,
            _ => Self::I64,
        }
    }

    /// The type that a body uses for this one.
    #[inline]
    pub const fn in_body(self) -> Self {
        match self {
            Self::Index | Self::Offset => Self::I64,
            other => other,
        }
    }

    /// The canonical form of the value in the low bits of `raw`. Floats are zero-extended.
    #[inline]
    pub const fn canonical(self, raw: u64) -> u64 {
        if self.is_float() || self.bits() == 1 { self.unsigned(raw) } else { self.signed(raw) as u64 }
    }

    /// The low bits of `raw`, read as signed.
    #[inline]
    pub const fn signed(self, raw: u64) -> i64 {
        let unused = 64 - self.bits();
        (raw << unused) as i64 >> unused
    }

    /// The low bits of `raw`, read as unsigned.
    #[inline]
    pub const fn unsigned(self, raw: u64) -> u64 {
        raw & (u64::MAX >> (64 - self.bits()))
    }

    /// The least signed value of an integer type.
    #[inline]
    pub const fn min_signed(self) -> i64 {
        i64::MIN >> (64 - self.bits())
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// The bit of a `ptr` that says that it holds a reference. A null pointer never has it.
pub const PROTECTED_BIT: u64 = 1;

/// The type of a bytecode value. Every value is one word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ty {
    /// A number.
    Scalar(Scalar),
    /// The address of a [`loomvm_abi::Buffer`], never null. Stored bytecode does not count buffers.
    Buffer,
    /// An owner: the address of an object, or null.
    Ref(TypeId),
    /// A pointer: null, or the address of an object, with [`PROTECTED_BIT`] if it holds a reference.
    Ptr(TypeId),
    /// A tagged word; see [`term`](crate::term). The collector manages what it points at.
    Term,
    /// Only in memory: a buffer value that holds a reference, and ends once, as an owner does.
    HeldBuffer,
    /// Only in memory: a pointer known to be unprotected. It is a plain word that nothing need end.
    Covered,
}

#[allow(missing_docs)]
impl Ty {
    pub const I1: Ty = Ty::Scalar(Scalar::I1);
    pub const I8: Ty = Ty::Scalar(Scalar::I8);
    pub const I16: Ty = Ty::Scalar(Scalar::I16);
    pub const I32: Ty = Ty::Scalar(Scalar::I32);
    pub const I64: Ty = Ty::Scalar(Scalar::I64);
    pub const F32: Ty = Ty::Scalar(Scalar::F32);
    pub const F64: Ty = Ty::Scalar(Scalar::F64);
}

impl Ty {
    /// The number type, if this is one.
    #[inline]
    pub const fn scalar(self) -> Option<Scalar> {
        match self {
            Self::Scalar(scalar) => Some(scalar),
            _ => None,
        }
    }

    /// The payload type of a `ref` or `ptr`.
    #[inline]
    pub const fn payload(self) -> Option<TypeId> {
        match self {
            Self::Ref(payload) | Self::Ptr(payload) => Some(payload),
            _ => None,
        }
    }

    /// True for `ref` and `ptr`.
    #[inline]
    pub const fn is_handle(self) -> bool {
        self.payload().is_some()
    }

    /// True for `ref`.
    #[inline]
    pub const fn is_owner(self) -> bool {
        matches!(self, Self::Ref(_))
    }

    /// True for `ptr`.
    #[inline]
    pub const fn is_pointer(self) -> bool {
        matches!(self, Self::Ptr(_))
    }

    /// True for buffers, held or not.
    #[inline]
    pub const fn is_buffer(self) -> bool {
        matches!(self, Self::Buffer | Self::HeldBuffer)
    }

    /// True for values that may hold a reference: each ends exactly once on a path that returns.
    #[inline]
    pub const fn is_linear(self) -> bool {
        matches!(self, Self::Ref(_) | Self::Ptr(_) | Self::HeldBuffer)
    }

    /// The type that a body uses for this type of a signature.
    #[inline]
    pub const fn in_body(self) -> Self {
        match self {
            Self::Scalar(scalar) => Self::Scalar(scalar.in_body()),
            other => other,
        }
    }
}

impl From<Scalar> for Ty {
    fn from(scalar: Scalar) -> Self {
        Self::Scalar(scalar)
    }
}

/// What a function takes and gives. A view is a buffer and an `offset`; a vector is its lanes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Signature {
    /// The parameter types.
    pub params: Vec<Ty>,
    /// The result types.
    pub results: Vec<Ty>,
}

impl Signature {
    /// Whether it takes only terms and gives one, as a closure's function and a built-in do.
    pub fn is_of_terms(&self) -> bool {
        self.results == [Ty::Term] && self.params.iter().all(|&ty| ty == Ty::Term)
    }
}
