//! Providers as the VM sees them: their tables, their libraries and their life cycle.

pub mod adapter;
mod host;
mod interface;
mod plugin;
mod signature;
pub(crate) mod terms;

pub(crate) use host::{Loaded, connect_sdk};
pub use interface::{Export, Interface, PayloadType};
pub use plugin::Plugin;
pub use signature::{Signature, Type};
