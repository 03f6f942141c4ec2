//! The provider of the boundary benchmark, as a plugin.

#![forbid(unsafe_code)]

pub mod provider;
