//! Several modules into one.
//!
//! - Payload types are one if their namespace and name are. So are imports, if their signatures are too.
//! - A declaration is satisfied by the `public` definition of its symbol, or else by a private one in
//!   the first module, which is the main one. Its signature must be the same.
//! - Other private functions, globals and named data stay apart, whatever their symbols. Only data that
//!   some module declares must have a single definition.

mod functions;
mod missing;
mod relocate;

pub use missing::missing_definitions;

use crate::bytecode::{Data, Import, Linkage, Module, QualifiedName};
use hashbrown::HashMap;
use loomvm_spec::Op;
use loomvm_spec::Signature;
use loomvm_spec::diagnostic::Code;
use loomvm_spec::ids::{DataId, FileId, FuncId, ImportId, Location, TypeId};
use relocate::Relocation;

/// Why modules do not link.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{file}:{line}:{column}: {message} [{code}]")]
pub struct LinkError {
    /// The rule.
    pub code: Code,
    /// One sentence that stands by itself.
    pub message: String,
    /// What to do about it.
    pub help: &'static str,
    /// The source file.
    pub file: String,
    /// From one.
    pub line: u32,
    /// From one, in characters.
    pub column: u32,
}

impl LinkError {
    fn new(module: &Module, location: Location, code: Code, message: String, help: &'static str) -> Self {
        let file = module.files.get(location.file).cloned().unwrap_or_default();
        Self { code, message, help, file, line: location.line, column: location.column }
    }
}

/// What linking gives.
#[derive(Debug)]
pub struct Linked {
    /// The one module. Declarations that nothing satisfies remain in it.
    pub module: Module,
    /// What may be run: the functions that the main module exports or retains, and every initializer and
    /// deinitializer.
    pub roots: Vec<FuncId>,
}

/// Links modules in placed form. The first is the main one, and the others are libraries.
pub fn link(modules: Vec<Module>) -> Result<Linked, Vec<LinkError>> {
    let mut linker = Linker::default();
    let mut relocations: Vec<_> = modules.iter().map(|module| linker.merge_tables(module)).collect();
    linker.merge_data(&modules, &mut relocations);
    let main_exports = modules.first().into_iter().flat_map(|main| &main.functions);
    let main_roots: Vec<_> = main_exports
        .filter(|(_, function)| function.export.is_some() || function.linkage.contains(Linkage::RETAIN))
        .map(|(id, _)| id)
        .collect();
    linker.merge_functions(modules, &mut relocations);
    let Linker { module, errors, .. } = linker;
    let runs_itself = module
        .functions
        .iter()
        .filter(|(_, function)| function.linkage.intersects(Linkage::INITIALIZER | Linkage::DEINITIALIZER));
    let roots =
        main_roots.into_iter().map(|id| relocations[0].functions[id]).chain(runs_itself.map(|(id, _)| id)).collect();
    if errors.is_empty() { Ok(Linked { module, roots }) } else { Err(errors) }
}

#[derive(Default)]
struct Linker {
    module: Module,
    errors: Vec<LinkError>,
    files: HashMap<String, FileId>,
    types: HashMap<QualifiedName, TypeId>,
    imports: HashMap<(QualifiedName, Signature, bool), ImportId>,
}

impl Linker {
    /// Adds the files, types, imports, globals, literals and records of `from`.
    fn merge_tables(&mut self, from: &Module) -> Relocation {
        let (to, mut moved) = (&mut self.module, Relocation::default());
        for file in from.files.values() {
            moved.files.push(*self.files.entry(file.clone()).or_insert_with(|| to.files.push(file.clone())));
        }
        for ty in from.types.values() {
            moved.types.push(*self.types.entry(ty.clone()).or_insert_with(|| to.types.push(ty.clone())));
        }
        for (id, import) in from.imports.iter() {
            let (signature, location) = (moved.signature(&import.signature), moved.location(import.location));
            let entry = self.imports.entry((import.target.clone(), signature.clone(), from.yields(id)));
            moved.imports.push(
                *entry.or_insert_with(|| {
                    to.add_import(Import { signature, location, ..import.clone() }, from.yields(id))
                }),
            );
        }
        moved.globals = from.globals.values().map(|global| to.globals.push(global.clone())).collect();
        moved.literals = from.literals.values().map(|literal| to.literals.push(literal.clone())).collect();
        moved.records = from.records.values().map(|record| to.records.push(record.clone())).collect();
        moved
    }

    fn merge_data(&mut self, modules: &[Module], relocations: &mut [Relocation]) {
        let mut named: HashMap<&str, Vec<(DataId, usize)>> = HashMap::new();
        let mut constants: HashMap<(&[u8], u64), DataId> = HashMap::new();
        for (unit, (module, moved)) in modules.iter().zip(&mut *relocations).enumerate() {
            for data in module.data.values() {
                let mut add = || self.module.data.push(data.clone());
                moved.data.push(match data {
                    Data { symbol: Some(symbol), bytes: Some(_), .. } => {
                        let id = add();
                        named.entry(symbol).or_default().push((id, unit));
                        id
                    }
                    Data { bytes: Some(bytes), align, .. } => *constants.entry((bytes, *align)).or_insert_with(add),
                    // Declarations are settled below, once every definition is known.
                    Data { bytes: None, .. } => DataId::from_u32(0),
                });
            }
        }
        for (unit, (module, moved)) in modules.iter().zip(relocations).enumerate() {
            for (id, data) in module.data.iter().filter(|(_, data)| data.bytes.is_none()) {
                let symbol = data.symbol.as_deref().unwrap_or_default();
                let found = named.entry(symbol).or_insert_with(|| vec![(self.module.data.push(data.clone()), unit)]);
                moved.data[id] = found[0].0;
                if let [(_, first), (_, second), ..] = found[..] {
                    let [first, second] = [first, second].map(|unit| main_file(&modules[unit]));
                    let message = format!("`@{symbol}` is defined in both {first} and {second}");
                    let (code, help) = (Code::Redefined, "rename one of the definitions");
                    // Bytecode does not say where data was declared.
                    self.errors.push(match first_load(module, id) {
                        Some(location) => LinkError::new(module, location, code, message, help),
                        None => LinkError { code, message, help, file: main_file(module).into(), line: 1, column: 1 },
                    });
                }
            }
        }
    }
}

fn first_load(module: &Module, data: DataId) -> Option<Location> {
    let mut bodies = module.functions.values().filter_map(|function| function.body.as_ref());
    bodies.find_map(|body| body.insts().find(|inst| inst.op == Op::Data(data)).map(|inst| body.locations[inst.loc]))
}

fn main_file(module: &Module) -> &str {
    module.files.values().next().map_or("", String::as_str)
}
