//! Opens the shared libraries that hold providers.

use super::Interface;
use crate::{Error, ErrorKind};
use loomvm_abi::{ENTRY_SYMBOL, ProviderInit};
use std::path::Path;
use std::sync::Arc;

/// A shared library whose provider has been read and checked, but not loaded into an engine.
#[derive(Clone)]
pub struct Plugin {
    pub(crate) interface: Arc<Interface>,
}

impl Plugin {
    /// Opens the library at `path`, which is never searched for and never unmapped.
    ///
    /// A plugin is native code, and is trusted as any library that the host links is.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let origin = format!("the plugin {}", path.display());
        let refuse = |cause: &dyn std::fmt::Display| {
            Error::new(ErrorKind::Registration, format_args!("cannot use {origin}: {cause}"))
        };
        // The system would look for a bare file name in its own folders.
        let absolute = path
            .canonicalize()
            .map_err(|cause| Error::new(ErrorKind::Io, format_args!("cannot read {origin}: {cause}")))?;
        let library =
            open_library(&absolute).map_err(|error| refuse(std::error::Error::source(&error).unwrap_or(&error)))?;
        // A finalizer may run at any later time, so its code must stay.
        let library = std::mem::ManuallyDrop::new(library);
        // SAFETY: the ABI gives this symbol its type, and keeps what it returns valid for good.
        let interface = unsafe {
            let init = library.get::<ProviderInit>(ENTRY_SYMBOL).map_err(|_| {
                Error::new(
                    ErrorKind::NotAProvider,
                    refuse(&format_args!("it is no provider: it lacks the symbol `{ENTRY_SYMBOL}`")),
                )
            })?;
            let provider = init();
            if provider.is_null() {
                return Err(refuse(&"it has no provider, or more than one"));
            }
            Interface::read(provider, origin)?
        };
        Ok(Self { interface: Arc::new(interface) })
    }

    /// What its provider offers.
    pub fn interface(&self) -> &Interface {
        &self.interface
    }
}

/// Resolves every symbol now, so that a missing one is an error here and not a crash in a call.
#[cfg(unix)]
fn open_library(path: &Path) -> Result<libloading::Library, libloading::Error> {
    use libloading::os::unix::{Library, RTLD_LOCAL, RTLD_NOW};
    // SAFETY: whoever names a plugin trusts its initializers.
    unsafe { Library::open(Some(path), RTLD_NOW | RTLD_LOCAL) }.map(Into::into)
}

#[cfg(not(unix))]
fn open_library(path: &Path) -> Result<libloading::Library, libloading::Error> {
    // SAFETY: whoever names a plugin trusts its initializers.
    unsafe { libloading::Library::new(path) }
}
