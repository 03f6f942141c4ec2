//! What diagnostics need to know about a body beyond what a `.lbc` file keeps.

use cranelift_entity::PrimaryMap;
use hashbrown::HashMap;
use loomvm_spec::diagnostic::Span;
use loomvm_spec::ids::{Block, Loc, Value};

/// How a handle appears in the source.
#[derive(Clone, Debug)]
pub struct Named {
    /// Its name, with the `%`.
    pub name: String,
    /// Its type as the source spells it, such as `ref<@Item>`.
    pub ty: String,
    /// The name at its definition.
    pub span: Span,
}

/// The source text behind one body, as lowering left it.
#[derive(Clone, Debug, Default)]
pub struct Provenance {
    /// For each location of the body, its op; for an op with regions, only up to the first region.
    pub spans: PrimaryMap<Loc, Span>,
    /// Every handle value of the body.
    pub handles: HashMap<Value, Named>,
    /// For each block whose terminator a structured op made, that op. The terminator's own location
    /// is the op that names its operands, such as the `scf.yield`.
    pub structured: HashMap<Block, Loc>,
    /// The body is authored Low, so advice uses those spellings.
    pub is_low: bool,
}
