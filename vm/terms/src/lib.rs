//! Dynamic values: their heap and collector, their ops, and Erlang's built-ins.
//!
//! Three invariants hold throughout.
//!
//! - **Allocation never collects and never moves anything.** A [`Term`] is a plain word, valid until
//!   its [`Heap`] is collected or cleared. Making a heap and collecting it are `unsafe` for that
//!   reason, and nearly all else is safe.
//! - **A failure is not in a value.** [`Raised`] is empty, and the [`Cause`] waits in the heap.
//! - **Nothing recurses on the depth of a term**, and whatever can run long asks the
//!   [`Environment`] now and then whether it must stop.

mod atom;
pub mod bits;
pub mod builtins;
mod compare;
mod environment;
pub mod external;
mod failure;
mod fragment;
mod hash;
mod heap;
mod literals;
pub mod map;
pub mod number;
pub mod ops;
mod phash;
mod print;
mod record;
mod sort;
mod term;
mod work;

pub use atom::{Atom, AtomQuota, atoms};
pub use compare::{Order, compare, equal};
pub use environment::Environment;
pub use failure::{Cause, Class, Continuation, Outcome, Raised};
pub use fragment::{CopyOptions, Fragment};
pub use heap::{Collection, Heap, Roots};
pub use literals::Literals;
pub use loomvm_spec::term::{Segment, Test};
pub use phash::phash2;
pub use print::{describe, print};
pub use record::RecordType;
pub use term::{Array, Closure, Term, View};
