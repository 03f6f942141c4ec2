//! The rules for everything outside function bodies.

use super::{MAX_ALIGN, MAX_VALUES, VerifyError};
use crate::bytecode::{Linkage, Module, QualifiedName};
use hashbrown::HashSet;
use loomvm_spec::term::external;
use loomvm_spec::{Signature, Ty};

pub(crate) fn check(module: &Module) -> Result<(), VerifyError> {
    let mut identities = HashSet::new();
    for name in module.types.values() {
        let place = || format!("the type {:?} of {:?}", name.name, name.namespace);
        require(is_well_named(name), place, "a name is empty or contains NUL")?;
        require(identities.insert(name), place, "it is declared twice")?;
    }
    for import in module.imports.values() {
        let place = || format!("@{}", import.symbol);
        require(is_valid(module, &import.signature), place, "its signature has an invalid type")?;
        require(module.files.is_valid(import.location.file), place, "its location names no file")?;
    }
    let mut exports = HashSet::new();
    for function in module.functions.values() {
        let place = || format!("@{}", function.symbol);
        require(is_valid(module, &function.signature), place, "its signature has an invalid type")?;
        let export = function.export.as_ref().filter(|_| function.body.is_some());
        require(export.is_none_or(|name| exports.insert(name)), place, "another function is exported by its name")?;
        let runs_by_itself = function.linkage.intersects(Linkage::INITIALIZER | Linkage::DEINITIALIZER);
        let takes_nothing = function.signature == Signature::default();
        require(!runs_by_itself || takes_nothing, place, "an initializer has no parameters or results")?;
    }
    for (id, data) in module.data.iter() {
        require(is_alignment(data.align), || id.to_string(), "its alignment is not a power of two up to 1 MiB")?;
    }
    for (id, literal) in module.literals.iter() {
        external::check(literal).map_err(|cause| VerifyError {
            code: None,
            place: id.to_string(),
            cause: cause.to_string(),
        })?;
    }
    for record in module.records.values() {
        let mut fields = HashSet::new();
        let fits =
            record.fields.iter().chain([&record.name]).all(|name| name.chars().count() <= external::MOST_ATOM_CHARS);
        let is_valid = fits && record.fields.iter().all(|field| fields.insert(field));
        require(is_valid, || format!("@{:.60}", record.name), "a field is repeated, or a name is too long")?;
    }
    for global in module.globals.values() {
        let is_valid = match global.ty {
            Ty::Scalar(scalar) => scalar.canonical(global.initial) == global.initial,
            Ty::Buffer | Ty::Term => global.initial == 0 && is_storable(module, global.ty),
            _ => false,
        };
        require(is_valid, || format!("@{}", global.symbol), "a global has an invalid type or first value")?;
    }
    Ok(())
}

pub(super) fn is_alignment(align: u64) -> bool {
    align.is_power_of_two() && align <= MAX_ALIGN
}

/// Whether a file may hold `ty`.
pub(super) fn is_storable(module: &Module, ty: Ty) -> bool {
    match ty {
        Ty::Scalar(_) | Ty::Buffer => true,
        Ty::Term => module.has_terms(),
        Ty::Ref(payload) | Ty::Ptr(payload) => module.types.is_valid(payload),
        Ty::HeldBuffer | Ty::Covered => false,
    }
}

fn is_valid(module: &Module, signature: &Signature) -> bool {
    let lists = [&signature.params, &signature.results];
    lists.iter().all(|types| types.len() <= MAX_VALUES && types.iter().all(|&ty| is_storable(module, ty)))
}

fn is_well_named(name: &QualifiedName) -> bool {
    [&name.namespace, &name.name].iter().all(|part| !part.is_empty() && !part.contains('\0'))
}

fn require(holds: bool, place: impl FnOnce() -> String, cause: &str) -> Result<(), VerifyError> {
    if holds { Ok(()) } else { Err(VerifyError { code: None, place: place(), cause: cause.to_owned() }) }
}
