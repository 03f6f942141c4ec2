//! The services that both tiers call.

pub(crate) mod buffers;
pub(crate) mod imports;
pub(crate) mod objects;
pub(crate) mod services;
pub(crate) mod terms;
