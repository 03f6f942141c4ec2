//! The structured IR: a module as it was written, with regions, views and vectors.
//!
//! Every op has the same shape, [`Op`], and its row in the op table says what the parts mean. Type
//! annotations are not kept: they are the types of the values. Blocks live in one arena per function,
//! so nothing here is recursive in the depth of regions.

mod attr;
mod function;
mod module;
mod types;

pub use attr::*;
pub use function::*;
pub use loomvm_spec::source_op::{Arithmetic, Family, SourceOp};
pub use module::*;
pub use types::*;

loomvm_spec::ids! {
    /// A value of a function.
    Value "%";
    /// A block of a function's body, or the one block of a region.
    Block "^";
    /// A name that starts with `@`.
    Symbol "@";
    /// A provider's type: a namespace and a name.
    Payload "payload";
    /// The dimensions, element and layout of a view or tensor.
    ShapeId "shape";
}
