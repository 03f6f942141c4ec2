//! Typed bytecode: flat SSA with block parameters.
//!
//! A body passes through these forms:
//!
//! 1. **As written**, from lowering. Owners are linear, but pointers end only where the source says.
//! 2. **Placed**, after the ownership checker. Every handle ends exactly once on each path that
//!    returns. This is what a `.lbc` file holds and the verifier proves.
//! 3. **Optimized**, in memory. No `lookup`, `move` or `select` of handles is left, and pointers
//!    known to be unprotected have the type [`Ty::Covered`](loomvm_spec::Ty::Covered).
//! 4. **Counted**, last. Buffer values that hold a reference have the type
//!    [`Ty::HeldBuffer`](loomvm_spec::Ty::HeldBuffer), and are linear too.

mod body;
mod module;
mod provenance;
mod stored;

pub use body::*;
pub use module::*;
pub use provenance::*;
pub use stored::*;
