//! Structured IR to typed bytecode, in the form "as written".
//!
//! A source value becomes one or more *parts*:
//!
//! - a vector is its lanes;
//! - a view is its buffer and its byte origin;
//! - a layout is an `i1` that says whether it is dense, then [`LAYOUT_RANK`] strides.
//!
//! Only structured ops add blocks. No handle op is added, and buffers are not counted.

mod arithmetic;
mod control;
mod emitter;
mod exceptions;
mod memory;
mod ops;
mod outline;
mod receive;
mod terms;
mod views;

use crate::bytecode::{
    Body, Data, Function, Global, Hints, Import, Linkage, Module, Provenance, QualifiedName, Record,
};
use crate::terms::has_terms;
use cranelift_entity::SecondaryMap;
use hashbrown::HashMap;
use loomvm_loom::Source;
use loomvm_loom::ir::{self, Definition, FunctionKind, Health, Modifiers, Origin, Type};
use loomvm_loom::limits::LAYOUT_RANK;
use loomvm_spec::diagnostic::Span;
use loomvm_spec::ids::{DataId, FileId, FuncId, GlobalId, ImportId, LiteralId, Location, RecordId, TypeId};
use loomvm_spec::{Scalar, Signature, Ty};

/// What a symbol has become.
#[derive(Clone, Copy, Default)]
enum Target {
    #[default]
    Nothing,
    Function(FuncId),
    Import(ImportId),
    Global(GlobalId),
    Data(DataId),
    Record(RecordId),
}

/// The module that is being made.
struct Tables<'a> {
    ir: &'a ir::Module,
    source: &'a Source,
    module: Module,
    targets: SecondaryMap<ir::Symbol, Target>,
    files: HashMap<&'a str, FileId>,
    imports: HashMap<(QualifiedName, Signature, bool), ImportId>,
    constants: HashMap<(&'a [u8], u64), DataId>,
    literals: HashMap<&'a str, LiteralId>,
    /// By the function and the number of terms that its closures capture.
    closure_entries: HashMap<(ir::Symbol, usize), FuncId>,
    /// The bodies of functions that lowering has added, until they are checked.
    added: Vec<(FuncId, Body, Provenance)>,
}

/// Lowers a module that has been verified, handing each body to `finish`. A function that is not
/// sound gets no body.
pub fn module(ir: &ir::Module, source: &Source, mut finish: impl FnMut(&mut Body, &Provenance)) -> Module {
    let mut tables = Tables {
        ir,
        source,
        module: Module::default(),
        targets: SecondaryMap::new(),
        files: HashMap::new(),
        imports: HashMap::new(),
        constants: HashMap::new(),
        literals: HashMap::new(),
        closure_entries: HashMap::new(),
        added: Vec::new(),
    };
    tables.module.files.push(source.name().into());
    for payload in ir.payloads().values() {
        tables.module.types.push(QualifiedName { namespace: payload.namespace.clone(), name: payload.name.clone() });
    }
    for item in ir.chosen_items() {
        tables.targets[item.symbol] = tables.declare(item);
    }
    let mut uses_terms = false;
    let mut finish = |body: &mut Body, provenance: &Provenance| {
        uses_terms |= has_terms(body);
        finish(body, provenance);
    };
    for function in ir.items().iter().filter_map(ir::Item::function) {
        if function.kind == FunctionKind::Definition && function.health == Health::Sound {
            let (mut body, provenance) = emitter::body(&mut tables, function);
            finish(&mut body, &provenance);
            for (id, mut body, provenance) in std::mem::take(&mut tables.added) {
                finish(&mut body, &provenance);
                tables.module.functions[id].body = Some(body.into());
            }
            // Of several `linkonce` copies all are checked, and the first is kept.
            let is_chosen = ir.function(function.symbol).is_some_and(|chosen| std::ptr::eq(chosen, function));
            if let (Target::Function(id), true) = (tables.targets[function.symbol], is_chosen) {
                tables.module.functions[id].body = Some(body.into());
            }
        }
    }
    if uses_terms || tables.module.names_terms() {
        tables.literal("[]");
    }
    tables.module
}

impl<'a> Tables<'a> {
    fn declare(&mut self, item: &'a ir::Item) -> Target {
        let symbol = self.ir.name(item.symbol).to_owned();
        match &item.definition {
            Definition::Function(function) if !function.is_check() => self.declare_function(symbol, function),
            Definition::Global(global) => {
                let initial = global.initial.zip(global.ty.scalar()).and_then(|(literal, ty)| literal.bits(ty).ok());
                let ty = parts_of(global.ty).next().unwrap_or(Ty::Buffer);
                Target::Global(self.module.globals.push(Global { symbol, ty, initial: initial.unwrap_or(0) }))
            }
            Definition::Rodata(rodata) => {
                let align = rodata.align.unwrap_or(1) as u64;
                Target::Data(self.module.data.push(Data { symbol: Some(symbol), align, bytes: rodata.bytes.clone() }))
            }
            Definition::Record(fields) => {
                Target::Record(self.module.records.push(Record { name: symbol, fields: fields.clone() }))
            }
            _ => Target::Nothing,
        }
    }

    fn declare_function(&mut self, symbol: String, function: &'a ir::Function) -> Target {
        let types = |list: ir::ValueList| list.iter().map(|value| function.ty(value));
        let [params, results] =
            [function.params, function.results].map(|list| types(list).flat_map(parts_of).collect());
        let signature = Signature { params, results };
        if let Some((namespace, name)) = function.import.clone() {
            let location = self.location(function.span, function.origin.as_ref());
            let yields = function.modifiers.contains(Modifiers::YIELDS);
            let entry = self.imports.entry((QualifiedName { namespace, name }, signature, yields));
            return Target::Import(*entry.or_insert_with_key(|(target, signature, _)| {
                self.module.add_import(
                    Import { symbol, target: target.clone(), signature: signature.clone(), location },
                    yields,
                )
            }));
        }
        let is_flattened = |ty| matches!(ty, Type::Vector(..) | Type::View(_) | Type::Layout);
        let has_shapes = types(function.params).chain(types(function.results)).any(is_flattened);
        Target::Function(self.module.functions.push(Function {
            symbol,
            export: self.ir.export_name(function).map(String::from),
            linkage: linkage(function.modifiers),
            hints: hints(function.modifiers),
            signature,
            shapes: if has_shapes { self.ir.spell_signature(function) } else { String::new() },
            body: None,
        }))
    }

    /// Adds a private function that the source has no name for.
    fn add_function(
        &mut self,
        symbol: String,
        linkage: Linkage,
        results: Vec<Ty>,
        body: Body,
        provenance: Provenance,
    ) -> FuncId {
        let signature = Signature { params: body.params().iter().map(|&param| body.types[param]).collect(), results };
        let (export, hints, shapes) = Default::default();
        let id = self.module.functions.push(Function { symbol, export, linkage, hints, signature, shapes, body: None });
        self.added.push((id, body, provenance));
        id
    }

    fn location(&mut self, span: Span, origin: Option<&'a Origin>) -> Location {
        let Some(origin) = origin else {
            let position = self.source.position(span.start);
            return Location { file: FileId::from_u32(0), line: position.line, column: position.column, inlined: None };
        };
        let file = *self.files.entry(&origin.file).or_insert_with(|| self.module.files.push(origin.file.clone()));
        Location { file, line: origin.line, column: origin.column, inlined: None }
    }

    fn constant(&mut self, bytes: &'a [u8], align: u64) -> DataId {
        let data = || Data { symbol: None, align, bytes: Some(bytes.to_vec()) };
        *self.constants.entry((bytes, align)).or_insert_with(|| self.module.data.push(data()))
    }
}

/// The types of a value's parts, as a signature has them.
pub fn parts_of(ty: Type) -> impl Iterator<Item = Ty> {
    let payload = |payload: ir::Payload| TypeId::from_u32(payload.as_u32());
    let (first, rest, rest_count) = match ty {
        // A rejected function still has its signature lowered, and that may hold a vector of no lanes.
        Type::Scalar(lane) | Type::Vector(_, lane) => (lane.into(), lane, ty.lanes().saturating_sub(1)),
        Type::View(_) => (Ty::Buffer, Scalar::Offset, 1),
        Type::Layout => (Ty::I1, Scalar::Index, LAYOUT_RANK),
        Type::Ref(id) => (Ty::Ref(payload(id)), Scalar::I1, 0),
        Type::Ptr(id) => (Ty::Ptr(payload(id)), Scalar::I1, 0),
        Type::Term => (Ty::Term, Scalar::I1, 0),
        Type::Buffer | Type::Tensor(_) | Type::Entropy | Type::Unknown => (Ty::Buffer, Scalar::I1, 0),
    };
    std::iter::once(first).chain(std::iter::repeat_n(rest.into(), rest_count))
}

fn translate<T: FromIterator<T> + Copy>(modifiers: Modifiers, pairs: &[(Modifiers, T)]) -> T {
    pairs.iter().filter(|(modifier, _)| modifiers.intersects(*modifier)).map(|pair| pair.1).collect()
}

fn linkage(modifiers: Modifiers) -> Linkage {
    let pairs = [
        (Modifiers::PUBLIC, Linkage::PUBLIC),
        (Modifiers::LINKONCE, Linkage::LINK_ONCE),
        (Modifiers::RETAIN, Linkage::RETAIN),
        (Modifiers::INITIALIZER, Linkage::INITIALIZER),
        (Modifiers::DEINITIALIZER, Linkage::DEINITIALIZER),
    ];
    translate(modifiers, &pairs)
}

fn hints(modifiers: Modifiers) -> Hints {
    let pairs = [
        (Modifiers::PURE | Modifiers::READONLY, Hints::REMOVABLE),
        (Modifiers::INLINE, Hints::INLINE),
        (Modifiers::NOINLINE, Hints::NO_INLINE),
        (Modifiers::HOT, Hints::HOT),
        (Modifiers::COLD, Hints::COLD),
    ];
    translate(modifiers, &pairs)
}
