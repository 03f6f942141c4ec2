//! What each instruction does. Handlers are generic over a row of the op table, a type and the
//! sources of their operands; the `*_handler` functions pick the instance for a step.

pub(super) mod arithmetic;
pub(super) mod calls;
pub(super) mod closures;
pub(super) mod control;
pub(super) mod memory;
pub(super) mod terms;
pub(super) mod words;

pub(crate) use calls::{HOST_CALLER, NATIVE_CALLER, NOT_INTERPRETED};

/// Turns run-time choices into const parameters: `instance!(f[A], x in [1, 2], y in [true, false])`
/// is the `f::<A, x, y>` for the values that `x` and `y` have, or None if one is not listed.
macro_rules! instance {
    ($handler:ident [$($chosen:tt)*]) => {
        Some($handler::<$($chosen)*> as $crate::interp::registers::Handler)
    };
    ($handler:ident $chosen:tt, $value:ident in [$($option:tt),*] $($rest:tt)*) => {
        instance!(@match $handler $chosen $value [$($option)*] [$($rest)*])
    };
    (@match $handler:ident $chosen:tt $value:ident [$($option:tt)*] $rest:tt) => {{
        #[allow(unreachable_patterns)]
        match $value {
            $($option => instance!(@choose $handler $chosen $option $rest),)*
            _ => None,
        }
    }};
    (@choose $handler:ident [$($chosen:tt)*] $option:tt [$($rest:tt)*]) => {
        instance!($handler [$($chosen)* $option,] $($rest)*)
    };
}
use instance;

/// Type codes, as const parameters.
mod code {
    use loomvm_spec::Scalar;

    pub const I8: u8 = Scalar::I8 as u8;
    pub const I16: u8 = Scalar::I16 as u8;
    pub const I32: u8 = Scalar::I32 as u8;
    pub const I64: u8 = Scalar::I64 as u8;
    pub const F32: u8 = Scalar::F32 as u8;
    pub const F64: u8 = Scalar::F64 as u8;
}
