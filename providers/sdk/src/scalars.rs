//! Numbers, and the C types in which values cross the ABI.

use loomvm_abi::{Buffer, Object, kind};

/// The C type of a direct entry's argument.
pub trait Word: Copy {
    /// The value in the low bits of a slot.
    fn from_slot(slot: u64) -> Self;
}

macro_rules! words {
    ($($ty:ty: $convert:expr;)*) => {$(
        impl Word for $ty {
            #[inline]
            fn from_slot(slot: u64) -> Self {
                $convert(slot)
            }
        }
    )*};
}

words! {
    bool: |slot| slot & 1 == 1;
    i8: |slot| slot as i8;
    i16: |slot| slot as i16;
    i32: |slot| slot as i32;
    i64: |slot| slot as i64;
    f32: |slot| f32::from_bits(slot as u32);
    f64: f64::from_bits;
    *mut Object: |slot| slot as *mut Object;
    *mut Buffer: |slot| slot as *mut Buffer;
}

/// A Rust type that stands for a Loom scalar.
///
/// | Rust | Loom |
/// |---|---|
/// | `bool` | `i1` |
/// | `i8` to `i64`, `u8` to `u64` | `i8` to `i64`, which are bit patterns |
/// | `isize`, `usize` | `index`, `offset` |
/// | `f32`, `f64`, [`F16`], [`BF16`], [`F8E5M2`], [`F8E4M3`] | the float of that name |
pub trait Number: Copy + sealed::Sealed + 'static {
    #[doc(hidden)]
    const KIND: u32;
    #[doc(hidden)]
    type Abi: Word;
    #[doc(hidden)]
    fn from_abi(abi: Self::Abi) -> Self;
    /// In the VM's canonical form.
    #[doc(hidden)]
    fn to_slot(self) -> u64;
}

mod sealed {
    pub trait Sealed {}
}

macro_rules! narrow_floats {
    ($($name:ident $bits:ident $text:literal,)*) => {$(
        #[doc = concat!("The bits of an `", $text, "`.")]
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        pub struct $name(pub $bits);
    )*};
}

narrow_floats! {
    F16 u16 "f16",
    BF16 u16 "bf16",
    F8E5M2 u8 "f8E5M2",
    F8E4M3 u8 "f8E4M3",
}

macro_rules! numbers {
    ($($($ty:ty)|* => $kind:ident $abi:ty, $from:expr, $to:expr;)*) => {$($(
        impl sealed::Sealed for $ty {}

        #[allow(clippy::unnecessary_cast)]
        impl Number for $ty {
            const KIND: u32 = kind::$kind;
            type Abi = $abi;

            #[inline]
            fn from_abi(abi: $abi) -> Self {
                let from: fn($abi) -> Self = $from;
                from(abi)
            }

            #[inline]
            fn to_slot(self) -> u64 {
                let to: fn(Self) -> u64 = $to;
                to(self)
            }
        }

        $crate::params::number_param!($ty);
        $crate::returns::number_result!($ty);
    )*)*};
}

numbers! {
    bool => I1 bool, |abi| abi, u64::from;
    i8 | u8 => I8 i8, |abi| abi as Self, |value| value as i8 as u64;
    i16 | u16 => I16 i16, |abi| abi as Self, |value| value as i16 as u64;
    i32 | u32 => I32 i32, |abi| abi as Self, |value| value as i32 as u64;
    i64 | u64 => I64 i64, |abi| abi as Self, |value| value as u64;
    isize => INDEX i64, |abi| abi as Self, |value| value as u64;
    usize => OFFSET i64, |abi| abi as Self, |value| value as u64;
    f32 => F32 f32, |abi| abi, |value| value.to_bits().into();
    f64 => F64 f64, |abi| abi, f64::to_bits;
    F16 => F16 i16, |abi| Self(abi as u16), |value| value.0.into();
    BF16 => BF16 i16, |abi| Self(abi as u16), |value| value.0.into();
    F8E5M2 => F8E5M2 i8, |abi| Self(abi as u8), |value| value.0.into();
    F8E4M3 => F8E4M3 i8, |abi| Self(abi as u8), |value| value.0.into();
}
