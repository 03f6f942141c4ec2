//! Settings and providers, from which programs are linked.

use crate::link::{Registry, link};
use crate::processes::Scheduler;
use crate::provider::{Interface, Loaded, Plugin};
use crate::{Error, ErrorKind, Module, Program, Settings};
use loomvm_sdk::{HostFunction, Provider};
use loomvm_terms::AtomQuota;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// Settings and providers. Cloning gives the same engine.
///
/// A provider is unloaded when the engine and every program linked with it are gone. Its code stays
/// mapped, so its objects may live on.
#[derive(Clone)]
pub struct Engine {
    settings: Settings,
    atoms: Arc<AtomQuota>,
    scheduler: Arc<Scheduler>,
    registry: Arc<Mutex<Registry>>,
}

impl Default for Engine {
    fn default() -> Self {
        Self::with_settings(Settings::default())
    }
}

impl Engine {
    /// An engine with no providers, that runs in [`Tier::Auto`](crate::Tier::Auto).
    pub fn new() -> Self {
        Self::default()
    }

    /// An engine with no providers, and with these settings or this [`Tier`](crate::Tier).
    pub fn with_settings(settings: impl Into<Settings>) -> Self {
        let settings: Settings = settings.into();
        Self {
            settings,
            atoms: Arc::new(AtomQuota::new(settings.max_atoms)),
            scheduler: Arc::new(Scheduler::new(settings.threads)),
            registry: Arc::default(),
        }
    }

    /// An engine that shares this one's providers and closures, and links for another tier.
    #[must_use]
    pub fn with_tier(&self, tier: crate::Tier) -> Self {
        Self { settings: Settings { tier, ..self.settings }, ..self.clone() }
    }

    /// Adds a provider that is linked into the host.
    pub fn register(&self, provider: Provider) -> Result<(), Error> {
        self.add(Arc::new(Interface::of(&provider)?), || provider.into_state())
    }

    /// Adds the provider of the plugin at `path`. Native code is trusted: see [`Plugin::open`].
    pub fn load_plugin(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        self.register_plugin(&Plugin::open(path)?)
    }

    /// Adds the provider of a plugin that is open already.
    pub fn register_plugin(&self, plugin: &Plugin) -> Result<(), Error> {
        self.add(Arc::clone(&plugin.interface), std::ptr::null_mut)
    }

    /// Makes a closure importable as `import("namespace", "name")`. It may take and return what an
    /// export of the SDK may. A namespace belongs either to closures or to one provider.
    pub fn define<Signature>(
        &self,
        namespace: &str,
        name: &str,
        function: impl HostFunction<Signature>,
    ) -> Result<(), Error> {
        crate::provider::connect_sdk();
        self.registry().define(namespace, name, function.into_closure())
    }

    /// Binds a module's imports to the providers and closures added so far. Nothing runs.
    pub fn link(&self, module: &Module) -> Result<Program, Error> {
        if !crate::Tier::AVAILABLE.contains(&self.settings.tier) {
            return Err(Error::new(ErrorKind::Compile, "this build of loomvm has no JIT"));
        }
        link(module, &self.registry(), self.settings, &self.atoms, &self.scheduler)
    }

    fn add(&self, interface: Arc<Interface>, state: impl FnOnce() -> *mut std::ffi::c_void) -> Result<(), Error> {
        crate::provider::connect_sdk();
        let mut registry = self.registry();
        registry.require_free(&interface.namespace, &interface.origin)?;
        registry.providers.push(Arc::new(Loaded::new(interface, state())?));
        Ok(())
    }

    fn registry(&self) -> MutexGuard<'_, Registry> {
        // Each change is one push, so a panic cannot leave half of one.
        self.registry.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
