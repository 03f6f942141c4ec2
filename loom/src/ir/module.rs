//! One file's symbols.

use super::{
    Dict, Extent, Function, FunctionKind, Layout, Literal, Modifiers, Payload, Shape, ShapeId, Symbol, Type, Value,
};
use cranelift_entity::PrimaryMap;
use hashbrown::HashMap;
use loomvm_spec::diagnostic::Span;

/// `global.variable` or `global.constant`.
#[derive(Clone, Debug)]
pub struct Global {
    /// A scalar, `buffer` or `term`.
    pub ty: Type,
    /// Only initializers may store to it.
    pub is_constant: bool,
    /// Its first value; otherwise zero, null or `undefined`.
    pub initial: Option<Literal>,
}

/// `global.rodata.def` or `global.rodata.decl`.
#[derive(Clone, Debug)]
pub struct Rodata {
    /// The alignment, if one is given.
    pub align: Option<i64>,
    /// None for a declaration.
    pub bytes: Option<Vec<u8>>,
}

/// What a symbol stands for.
#[derive(Clone, Debug)]
pub enum Definition {
    /// A function, a declaration or a check.
    Function(Box<Function>),
    /// `type.decl`
    Type(Payload),
    /// A variable of the process.
    Global(Global),
    /// Read-only bytes.
    Rodata(Rodata),
    /// `term.record.decl`, with the names of its fields.
    Record(Vec<String>),
    /// `vm.target`, which means nothing here.
    Target,
    /// `check.benchmark`: a check, and values for its parameters.
    Benchmark(Symbol, Dict),
    /// Something that could not be parsed.
    Broken,
}

/// One definition of the file.
#[derive(Clone, Debug)]
pub struct Item {
    /// Its name.
    pub symbol: Symbol,
    /// What it is.
    pub definition: Definition,
    /// Its text, without any body.
    pub span: Span,
}

impl Item {
    /// The function or check that it is.
    pub fn function(&self) -> Option<&Function> {
        if let Definition::Function(function) = &self.definition { Some(function) } else { None }
    }

    /// Whether it only declares what another item or file defines.
    pub fn is_declaration(&self) -> bool {
        match &self.definition {
            Definition::Function(function) => function.kind == FunctionKind::Declaration && function.import.is_none(),
            Definition::Rodata(rodata) => rodata.bytes.is_none(),
            _ => false,
        }
    }
}

/// The identity of a provider's type.
#[derive(Clone, Debug)]
pub struct PayloadData {
    /// The provider.
    pub namespace: String,
    /// The name within it.
    pub name: String,
    /// The first symbol that was declared for it.
    pub symbol: Symbol,
}

#[derive(Clone, Debug)]
struct SymbolData {
    name: Box<str>,
    item: Option<usize>,
}

/// The definitions of one file.
#[derive(Clone, Debug, Default)]
pub struct Module {
    items: Vec<Item>,
    symbols: PrimaryMap<Symbol, SymbolData>,
    symbols_by_name: HashMap<Box<str>, Symbol>,
    payloads: PrimaryMap<Payload, PayloadData>,
    payloads_by_name: HashMap<(String, String), Payload>,
    shapes: PrimaryMap<ShapeId, Shape>,
    shape_ids: HashMap<Shape, ShapeId>,
}

impl Module {
    /// The symbol spelled `@name`, defined or not.
    pub fn symbol(&mut self, name: &str) -> Symbol {
        *self
            .symbols_by_name
            .entry_ref(name)
            .or_insert_with(|| self.symbols.push(SymbolData { name: name.into(), item: None }))
    }

    /// A symbol's name, without the `@`.
    pub fn name(&self, symbol: Symbol) -> &str {
        &self.symbols[symbol].name
    }

    /// Adds an item. Its symbol means the first item that is more than a declaration.
    pub fn push(&mut self, item: Item) {
        let meaning = &mut self.symbols[item.symbol].item;
        if meaning.is_none_or(|earlier| self.items[earlier].is_declaration() && !item.is_declaration()) {
            *meaning = Some(self.items.len());
        }
        self.items.push(item);
    }

    /// Every item, in the order of the text.
    pub fn items(&self) -> &[Item] {
        &self.items
    }

    /// The items that their symbols mean: without repeated declarations and `linkonce` copies.
    pub fn chosen_items(&self) -> impl Iterator<Item = &Item> {
        let items = self.items.iter().enumerate();
        items.filter(|(index, item)| self.symbols[item.symbol].item == Some(*index)).map(|(_, item)| item)
    }

    pub(crate) fn items_mut(&mut self) -> &mut [Item] {
        &mut self.items
    }

    /// What a symbol means.
    pub fn item(&self, symbol: Symbol) -> Option<&Item> {
        Some(&self.items[self.symbols.get(symbol)?.item?])
    }

    /// The function or check that a symbol means.
    pub fn function(&self, symbol: Symbol) -> Option<&Function> {
        self.item(symbol)?.function()
    }

    /// The fields of the record that a symbol means.
    pub fn record(&self, symbol: Symbol) -> Option<&[String]> {
        if let Definition::Record(fields) = &self.item(symbol)?.definition { Some(fields) } else { None }
    }

    /// Adds `type.decl import(namespace, name) @symbol`.
    pub fn declare_type(&mut self, symbol: Symbol, namespace: String, name: String, span: Span) -> Payload {
        let entry = self.payloads_by_name.entry((namespace.clone(), name.clone()));
        let payload = *entry.or_insert_with(|| self.payloads.push(PayloadData { namespace, name, symbol }));
        self.push(Item { symbol, definition: Definition::Type(payload), span });
        payload
    }

    /// The providers' types, each once.
    pub fn payloads(&self) -> &PrimaryMap<Payload, PayloadData> {
        &self.payloads
    }

    /// The id of a shape; equal shapes have one.
    pub fn intern(&mut self, shape: Shape) -> ShapeId {
        *self.shape_ids.entry(shape).or_insert_with_key(|shape| self.shapes.push(shape.clone()))
    }

    /// The shape with this id.
    pub fn shape(&self, id: ShapeId) -> &Shape {
        &self.shapes[id]
    }

    /// A type as the source spells it, with `name` spelling the values in it.
    pub fn spell_with(&self, ty: Type, name: &dyn Fn(Value) -> String) -> String {
        match ty {
            Type::Scalar(scalar) => scalar.name().into(),
            Type::Vector(lanes, lane) => format!("vector<{lanes}x{lane}>"),
            Type::Buffer => "buffer".into(),
            Type::Term => "term".into(),
            Type::View(shape) => format!("view<{}>", spell_shape(&self.shapes[shape], name)),
            Type::Tensor(shape) => format!("tensor<{}>", spell_shape(&self.shapes[shape], name)),
            Type::Layout => "encoding<layout>".into(),
            Type::Ref(payload) => ["ref<@", self.name(self.payloads[payload].symbol), ">"].concat(),
            Type::Ptr(payload) => ["ptr<@", self.name(self.payloads[payload].symbol), ">"].concat(),
            Type::Entropy => "check.entropy".into(),
            Type::Unknown => "?".into(),
        }
    }

    /// The name by which the host calls a function, if it may.
    pub fn export_name<'a>(&'a self, function: &'a Function) -> Option<&'a str> {
        let public = function.modifiers.contains(Modifiers::PUBLIC).then(|| self.name(function.symbol));
        function.export.as_deref().or(public).filter(|_| function.kind == FunctionKind::Definition)
    }

    /// A function's parameter and result types, free of local names: equal signatures give equal text in
    /// any module.
    pub fn spell_signature(&self, function: &Function) -> String {
        let spell = |value| match function.ty(value) {
            ty @ (Type::Ref(payload) | Type::Ptr(payload)) => {
                let PayloadData { namespace, name, .. } = &self.payloads[payload];
                format!("{}<{namespace:?}, {name:?}>", if ty == Type::Ref(payload) { "ref" } else { "ptr" })
            }
            // Parameters and results are the first values of a function, so their numbers are positions.
            ty => self.spell_with(ty, &|value| value.to_string()),
        };
        let [params, results] =
            [function.params, function.results].map(|list| list.iter().map(spell).collect::<Vec<_>>().join(", "));
        format!("({params}) -> ({results})")
    }

    /// A type as `function` spells it.
    pub fn spell(&self, ty: Type, function: &Function) -> String {
        register(self.spell_with(ty, &|value| function.spelling(value)), ty, function.is_low)
    }
}

/// In Low, every type is that of a register.
pub(crate) fn register(spelling: String, ty: Type, is_low: bool) -> String {
    if is_low { format!("reg<{} : {spelling}>", register_class(ty)) } else { spelling }
}

pub(crate) fn register_class(ty: Type) -> &'static str {
    if ty.scalar().is_some() { "vm.value" } else { "vm.ref" }
}

fn spell_shape(shape: &Shape, name: &dyn Fn(Value) -> String) -> String {
    let dims = shape.dims.iter().map(|dim| match *dim {
        Extent::Fixed(size) => format!("{size}x"),
        Extent::Dynamic(value) => format!("[{}]x", name(value)),
    });
    let layout = match &shape.layout {
        Layout::Dense => String::new(),
        Layout::Strided(strides) => format!(", #encoding.layout.strided<strides={strides:?}>"),
        Layout::Dynamic(value) => format!(", {}", name(*value)),
    };
    format!("{}{}{layout}", dims.collect::<String>(), shape.element)
}
