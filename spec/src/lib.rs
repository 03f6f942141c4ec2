//! The contracts that all parts of loomvm share: types, the op table, the frame ABI, site records
//! and diagnostics. Nothing here does I/O.

pub mod diagnostic;
pub mod dominators;
pub mod frame;
pub mod ids;
pub mod op;
pub mod scalar;
pub mod sets;
pub mod sites;
pub mod source_op;
pub mod term;
pub mod types;

pub use op::{Effect, Op, Trap};
pub use scalar::ScalarOp;
pub use types::{Scalar, Signature, Ty};
