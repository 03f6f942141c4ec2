//! What a linked program tells the passes that work on terms.

use super::Kinds;
use crate::Op;
use crate::ids::{ImportId, LiteralId, RecordId};

/// The terms of a linked program that are on no process's heap, and the runtime's own ops on them.
///
/// Every word that is passed in must be one that came out, or an immediate.
pub trait Constants {
    /// The word of a literal.
    fn literal(&self, literal: LiteralId) -> u64;
    /// The word that the records of a declaration start with.
    fn record_type(&self, record: RecordId) -> u64;
    /// The program's part of a [`closure_shape`](super::closure_shape).
    fn program(&self) -> u64;
    /// Whether an import is bound to the built-in of its name.
    fn is_builtin(&self, import: ImportId) -> bool;
    /// The result of an op on constants, unless it has an effect, fails, takes long or is large.
    fn evaluate(&self, op: Op, operands: &[u64]) -> Option<u64>;
    /// A word of a boxed constant, counted from its header.
    fn read(&self, boxed: u64, position: usize) -> u64;

    /// The kind of a constant.
    fn kind(&self, word: u64) -> Kinds {
        Kinds::of(word, |position| self.read(word, position))
    }
}
