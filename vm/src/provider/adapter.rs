//! For crates that present libraries of another ABI as providers. They share the VM's own heaps, so they must be
//! built with this very version.

pub use super::host::HOST;
pub use super::terms::detached_heap;

use super::interface::waiting;
use super::{Export, Interface, Plugin, Signature, Type};
use crate::runtime::imports::Entry;
use loomvm_abi::{Call, Status};
use loomvm_terms::Heap;
use std::ffi::c_void;
use std::sync::Arc;

/// A uniform entry that is also given its function's context, and the heap of the call.
pub type TermEntry = unsafe fn(*const c_void, *mut Call, *mut Heap, args: *const u64, result: *mut u64) -> Status;

/// Runs when an engine registers the provider, and may say why that fails.
pub type Prepare = Box<dyn Fn() -> Result<(), String> + Send + Sync>;

/// A function that takes terms and gives one.
pub struct TermFunction {
    /// The name within the namespace.
    pub name: String,
    /// How many terms it takes.
    pub arity: usize,
    /// The ABI's `FLAG_` constants.
    pub flags: u32,
    /// What its entry is given.
    pub context: *const c_void,
}

/// A provider of such functions, or why there can be none. `origin` names it in messages.
///
/// # Safety
/// Once `prepare` has succeeded, `entry` must be sound for each function, on any thread and for good.
pub unsafe fn plugin(
    origin: String,
    namespace: String,
    functions: impl Iterator<Item = TermFunction>,
    entry: TermEntry,
    prepare: Prepare,
) -> Result<Plugin, String> {
    let export = |TermFunction { name, arity, flags, context }| Export {
        name,
        doc: String::new(),
        signature: Signature { params: vec![Type::Term; arity], results: vec![Type::Term] },
        param_names: (1..=arity).map(|position| format!("arg{position}")).collect(),
        flags,
        entry: Entry::Adapted { entry, context, waiting: waiting(flags) },
    };
    let mut interface = Interface::of_exports(namespace, functions.map(export).collect()).checked()?;
    (interface.origin, interface.prepare) = (origin, Some(prepare));
    Ok(Plugin { interface: Arc::new(interface) })
}
