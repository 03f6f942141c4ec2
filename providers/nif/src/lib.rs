//! Loads unmodified Erlang NIF libraries as providers.
//!
//! ```no_run
//! let engine = loomvm::Engine::new();
//! engine.register_plugin(&loomvm_nif::open("jiffy.so", "0".parse()?)?)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A library looks for the `enif_*` functions in the executable, whose build script must therefore print
//! `cargo::rustc-link-arg=-Wl,--export-dynamic-symbol=enif_*`.

#[cfg(supported)]
mod api;
#[cfg(supported)]
mod call;
#[cfg(supported)]
mod env;
#[cfg(supported)]
#[doc(hidden)]
pub mod layout;
#[cfg(supported)]
mod library;

use loomvm::{OwnedTerm, Plugin};
use std::path::{Path, PathBuf};

/// Why a library cannot be opened.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)] // The fields are the library's path and the cause.
pub enum Error {
    /// The file is missing, or cannot be reached.
    #[error("cannot read the NIF library {}: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: std::io::Error },
    /// The system cannot load it, or it has no `nif_init`.
    #[error("cannot open the NIF library {}: {cause}", path.display())]
    CannotOpen { path: PathBuf, cause: String },
    /// Its version, variant or table of functions is refused.
    #[error("cannot use the NIF library {}: {cause}", path.display())]
    BadLibrary { path: PathBuf, cause: String },
    /// The executable was linked without the argument that exports the API.
    #[error("this executable does not export the NIF API: link it with `-Wl,--export-dynamic-symbol=enif_*`")]
    NotExported,
    /// This is not 64-bit Linux.
    #[error("NIF libraries need 64-bit Linux")]
    Unsupported,
}

/// Opens and checks the library at `path`, which is never searched for and never unmapped. It is native code, and trusted.
///
/// Its `load` callback is given `load_info` when an engine first registers the plugin. A library's statics exist once in
/// an OS process, so later engines share what that left, and must give the same `load_info`.
pub fn open(path: impl AsRef<Path>, load_info: OwnedTerm) -> Result<Plugin, Error> {
    #[cfg(supported)]
    return library::open(path.as_ref(), load_info);
    #[cfg(not(supported))]
    {
        drop((path, load_info));
        Err(Error::Unsupported)
    }
}
