//! A module as the tiers would see it, for tools that show code and have no providers.

use crate::link::bind_builtin;
use crate::program::Linked;
use crate::runtime::imports::{Binding, Entry};
use crate::{Error, Settings};
use loomvm_abi::{Call, FAILED, Status};
use loomvm_lowering::bytecode::{Body, Import, Module};
use loomvm_spec::frame::Runtime;
use loomvm_spec::ids::FuncId;
use loomvm_terms::AtomQuota;
use std::sync::Arc;

/// A program whose imports and types are placeholders, but for the built-ins. It cannot run.
pub struct Unlinked(Linked);

impl Unlinked {
    /// Fails if the module's constants cannot be made.
    pub fn new(module: Arc<Module>) -> Result<Self, Error> {
        extern "C" fn never(_: *mut Call, _: *const u64, _: *mut u64) -> Status {
            FAILED
        }
        let placeholder = Entry::Native { uniform: never, direct: never as *const _, waiting: None };
        let bind = |import: &Import| {
            bind_builtin(import).and_then(Result::ok).unwrap_or_else(|| Binding::new(import, placeholder, Vec::new()))
        };
        let (settings, imports) = (Settings::default(), module.imports.values().map(bind).collect());
        let (atoms, types) = (Arc::new(AtomQuota::new(settings.max_atoms)), vec![0; module.types.len()]);
        Linked::new(module, settings, &atoms, &Arc::new(crate::processes::Scheduler::new(None)), types, imports)
            .map(Self)
    }

    /// The bytecode that the tiers start from.
    pub fn optimize(&self, function: FuncId) -> Body {
        self.0.optimize(function)
    }

    /// What the compiler asks of a program.
    pub fn runtime(&self) -> &dyn Runtime {
        &self.0
    }
}
