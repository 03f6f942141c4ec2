//! The services that both tiers call.

pub(crate) mod buffers;
pub(crate) mod imports;
pub(crate) mod objects;
mod pages;
pub(crate) mod services;
pub(crate) mod terms;
