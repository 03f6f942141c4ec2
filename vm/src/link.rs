//! Matches a module's types and imports with what providers offer (O35).

use crate::processes::{self, Scheduler};
use crate::program::{Linked, Program};
use crate::provider::{Export, Interface, Loaded, Plugin, Signature};
use crate::runtime::imports::{Binding, Entry};
use crate::{Error, ErrorKind, Module, Settings};
use loomvm_lowering::bytecode::{self, Import, QualifiedName};
use loomvm_sdk::Closure;
use loomvm_spec::ids::{ImportId, Location, TypeId};
use loomvm_terms::{AtomQuota, builtins};
use std::sync::Arc;

/// What an engine can link against.
#[derive(Clone, Default)]
pub(crate) struct Registry {
    pub providers: Vec<Arc<Loaded>>,
    closures: hashbrown::HashMap<QualifiedName, Vec<Arc<(Signature, Closure)>>>,
}

impl Registry {
    /// Fails if anything has `namespace` already.
    pub fn require_free(&self, namespace: &str, newcomer: &str) -> Result<(), Error> {
        let closures = || self.closures.keys().any(|name| name.namespace == namespace).then_some("the host's closures");
        match self.provider(namespace).map(|known| known.origin.as_str()).or_else(closures) {
            Some(known) => Err(taken(namespace, newcomer, known)),
            None => Ok(()),
        }
    }

    pub fn define(&mut self, namespace: &str, name: &str, closure: Closure) -> Result<(), Error> {
        if let Some(known) = self.provider(namespace) {
            return Err(taken(namespace, &format!("the closure {name:?}"), &known.origin));
        }
        let [params, results] = closure.fields();
        // SAFETY: the SDK made these fields, with static text.
        let signature =
            unsafe { Signature::read(params, results) }.map_err(|cause| Error::new(ErrorKind::Registration, cause))?;
        let qualified = QualifiedName { namespace: namespace.to_owned(), name: name.to_owned() };
        let overloads = self.closures.entry(qualified).or_default();
        if overloads.iter().any(|known| known.0.params.len() == signature.params.len()) {
            return Err(Error::new(
                ErrorKind::Registration,
                format_args!("{name:?} of {namespace:?} is defined already"),
            ));
        }
        overloads.push(Arc::new((signature, closure)));
        Ok(())
    }

    fn provider(&self, namespace: &str) -> Option<&Interface> {
        self.interfaces().find(|interface| interface.namespace == namespace)
    }

    fn interfaces(&self) -> impl Iterator<Item = &Interface> {
        self.providers.iter().map(|loaded| &*loaded.interface)
    }
}

/// Later providers may use earlier ones, so they go first.
impl Drop for Registry {
    fn drop(&mut self) {
        self.closures.clear();
        while self.providers.pop().is_some() {}
    }
}

fn taken(namespace: &str, newcomer: &str, known: &str) -> Error {
    Error::new(
        ErrorKind::Registration,
        format_args!("{newcomer} cannot have the namespace {namespace:?}: it belongs to {known}"),
    )
}

/// A declaration that no provider satisfies.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ImportFault {
    /// The import at fault; none if it is a type.
    pub import: Option<ImportId>,
    /// The type at fault; none if it is an import.
    pub ty: Option<TypeId>,
    /// What is missing, or both signatures.
    pub message: String,
}

/// What linking `module` against `plugins` and the static `providers` would refuse. No provider's
/// `load` hook runs.
pub fn check_imports(module: &bytecode::Module, plugins: &[Plugin], providers: &[crate::Provider]) -> Vec<ImportFault> {
    let statics: Vec<Interface> = providers.iter().filter_map(|provider| Interface::of(provider).ok()).collect();
    let interfaces: Vec<&Interface> = plugins.iter().map(Plugin::interface).chain(&statics).collect();
    resolve(module, &interfaces, &Registry::default()).err().unwrap_or_default()
}

pub(crate) fn link(
    module: &Module,
    registry: &Registry,
    settings: Settings,
    atoms: &Arc<AtomQuota>,
    scheduler: &Arc<Scheduler>,
) -> Result<Program, Error> {
    let bytecode = module.bytecode();
    let interfaces: Vec<&Interface> = registry.interfaces().collect();
    let (types, imports) = resolve(bytecode, &interfaces, registry).map_err(|faults| {
        let place = |Location { file, line, column, .. }| format!("{}:{line}:{column}: ", bytecode.files[file]);
        let describe = |fault: &ImportFault| {
            fault.import.map(|import| place(bytecode.imports[import].location)).unwrap_or_default() + &fault.message
        };
        let mut lines: Vec<String> = faults.iter().map(describe).collect();
        lines.dedup();
        Error::new(ErrorKind::Link, lines.join("\n"))
    })?;
    let linked = Linked::new(Arc::clone(&module.0), settings, atoms, scheduler, types, imports)?;
    Ok(Program::new(linked, registry.clone()))
}

/// The address of each type's descriptor, and each import's binding.
type Resolved = (Vec<usize>, Vec<Binding>);

fn resolve(
    module: &bytecode::Module,
    interfaces: &[&Interface],
    registry: &Registry,
) -> Result<Resolved, Vec<ImportFault>> {
    let (mut faults, mut types, mut imports) = (Vec::new(), Vec::new(), Vec::new());
    let provider = |namespace: &str| {
        interfaces.iter().copied().find(|interface| interface.namespace == namespace).ok_or_else(|| {
            let loaded: Vec<String> = interfaces.iter().map(|interface| format!("{:?}", interface.namespace)).collect();
            format!(
                "no provider {namespace:?} is loaded (loaded: {})",
                if loaded.is_empty() { "none".to_owned() } else { loaded.join(", ") }
            )
        })
    };
    for (id, QualifiedName { namespace, name }) in module.types.iter() {
        let found = provider(namespace).and_then(|interface| {
            let known = interface.types.iter().find(|ty| ty.name == *name);
            known.ok_or_else(|| {
                format!("its provider has only {:?}", interface.types.iter().map(|ty| &ty.name).collect::<Vec<_>>())
            })
        });
        match found {
            Ok(ty) => types.push(ty.descriptor),
            Err(cause) => faults.push(ImportFault {
                import: None,
                ty: Some(id),
                message: format!("cannot link the type {name:?} of {namespace:?}: {cause}"),
            }),
        }
    }
    for (id, import) in module.imports.iter() {
        let QualifiedName { namespace, name } = &import.target;
        let arity = import.signature.params.len();
        // With no function of that arity, another of the name shows what was meant.
        let overloads = registry.closures.get(&import.target);
        let offered = match overloads.and_then(|all| all.iter().min_by_key(|known| known.0.params.len() != arity)) {
            Some(defined) => Ok((&defined.0, Entry::Closure(&defined.1))),
            None if registry.closures.keys().any(|known| known.namespace == *namespace) => {
                Err("the host defines no such closure".to_owned())
            }
            None => provider(namespace)
                .and_then(|interface| export(interface, name, arity, module.yields(id)))
                .map(|export| (&export.signature, export.entry)),
        };
        let bound = offered.and_then(|(signature, entry)| bind(module, &types, import, signature, entry));
        match bound.or_else(|cause| bind_builtin(import).unwrap_or(Err(cause))) {
            Ok(binding) => imports.push(binding),
            Err(cause) => {
                let message = format!("cannot link @{} to {name:?} of {namespace:?}: {cause}", import.symbol);
                faults.push(ImportFault { import: Some(id), ty: None, message });
            }
        }
    }
    if faults.is_empty() { Ok((types, imports)) } else { Err(faults) }
}

/// What no provider offers may be a built-in. None if its namespace has none, or the import has no `term`.
pub(crate) fn bind_builtin(import: &Import) -> Option<Result<Binding, String>> {
    let (QualifiedName { namespace, name }, arity) = (&import.target, import.signature.params.len());
    let mut types = import.signature.params.iter().chain(&import.signature.results);
    if !types.any(|&ty| ty == loomvm_spec::Ty::Term) && namespace != "erlang"
        || !builtins::ALL.iter().any(|known| known.module == namespace)
    {
        return None;
    }
    let is_apply = (namespace.as_str(), name.as_str()) == ("erlang", "apply") && matches!(arity, 2 | 3);
    Some(
        match is_apply
            .then_some(Entry::Apply)
            .or_else(|| processes::builtins::find(namespace, name, arity).map(Entry::Builtin))
        {
            Some(entry) if import.signature.is_of_terms() => Ok(Binding::new(import, entry, Vec::new())),
            Some(_) => Err("a built-in takes only `term`s, and gives one".to_owned()),
            None => Err(format!("there is no built-in {namespace}:{name}/{arity}")),
        },
    )
}

fn export<'a>(interface: &'a Interface, name: &str, arity: usize, yields: bool) -> Result<&'a Export, String> {
    match interface.overload(name, arity).or_else(|| interface.export(name)) {
        Some(export) if export.flags & loomvm_abi::FLAG_MAY_YIELD != 0 && !yields => {
            Err("it may yield, and the import is synchronous; write `yields` after `import(...)`".to_owned())
        }
        Some(export) => Ok(export),
        None => Err("the provider has no such function".to_owned()),
    }
}

fn bind(
    module: &bytecode::Module,
    types: &[usize],
    import: &Import,
    offered: &Signature,
    entry: Entry,
) -> Result<Binding, String> {
    let declared = Signature::of(module, &import.signature);
    if declared != *offered {
        return Err(format!(
            "the signatures differ\n  the program declares {declared}\n  the provider defines {offered}"
        ));
    }
    let foreign_results = import.signature.results.iter().enumerate().filter_map(|(position, ty)| {
        let payload = ty.payload().filter(|&payload| module.types[payload].namespace != import.target.namespace)?;
        Some((position, *types.get(payload.as_u32() as usize)?))
    });
    Ok(Binding::new(import, entry, foreign_results.collect()))
}
