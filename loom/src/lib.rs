//! The Loom language.

#![forbid(unsafe_code)]
