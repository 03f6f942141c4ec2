//! The C ABI between loomvm and its providers. `include/loomvm.h` declares the same layouts.
//!
//! A provider is a table of types and functions behind one symbol, [`ENTRY_SYMBOL`]. Tables state
//! the size of their rows, so a later minor version can append fields and still load older plugins.

mod call;
mod object;
mod processes;
mod tables;
mod terms;

pub use call::*;
pub use object::*;
pub use processes::*;
pub use tables::*;
pub use terms::*;

/// Changes when old plugins can no longer be loaded.
pub const ABI_MAJOR: u32 = 1;
/// Changes when fields are appended.
pub const ABI_MINOR: u32 = 1;
/// The one symbol that a plugin exports, of type [`ProviderInit`].
pub const ENTRY_SYMBOL: &str = "loomvm_provider_init";
