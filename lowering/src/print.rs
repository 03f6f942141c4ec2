//! Readable listings of typed bytecode. Nothing parses them.

use crate::bytecode::{BlockData, Body, Edge, Exit, Hints, Inst, Module, Terminator};
use loomvm_spec::ids::{Block, FuncId, Loc, Value};
use loomvm_spec::{Op, Scalar, Trap, Ty};

/// One line of a listing.
pub struct Line {
    /// The text, indented.
    pub text: String,
    /// Where its op was written; none for a block's label.
    pub loc: Option<Loc>,
}

/// Every function of `module` as it is stored.
pub fn module(module: &Module) -> String {
    let listings = module.functions.iter().map(|(id, function)| match &function.body {
        Some(stored) => format!("{} {{\n{}}}\n", heading(module, id), body(module, stored)),
        None => format!("{}\n", heading(module, id)),
    });
    listings.collect::<Vec<_>>().join("\n")
}

/// A function's name and signature.
pub fn heading(module: &Module, function: FuncId) -> String {
    let function = &module.functions[function];
    let types = |types: &[Ty]| list(types.iter().map(|&each| ty(module, each)));
    format!(
        "func @{}({}) -> ({})",
        function.symbol,
        types(&function.signature.params),
        types(&function.signature.results)
    )
}

/// The blocks of `body`, which may be in any form.
pub fn body(module: &Module, body: &Body) -> String {
    lines(module, body).into_iter().map(|line| line.text + "\n").collect()
}

/// The same as [`body`], line by line.
pub fn lines(module: &Module, body: &Body) -> Vec<Line> {
    let printer = Printer { module, body };
    let mut lines = Vec::new();
    for (block, data) in &body.blocks {
        lines.push(Line { text: printer.label(block, data), loc: None });
        lines.extend(data.insts.iter().map(|inst| Line { text: printer.inst(inst), loc: Some(inst.loc) }));
        lines.push(Line { text: printer.terminator(&data.terminator), loc: Some(data.terminator.loc) });
    }
    lines
}

/// The spelling of a type.
pub fn ty(module: &Module, ty: Ty) -> String {
    let handle = |mode, payload| {
        let name = &module.types[payload];
        format!("{mode}<{}.{}>", name.namespace, name.name)
    };
    match ty {
        Ty::Scalar(scalar) => scalar.name().into(),
        Ty::Buffer => "buffer".into(),
        Ty::Term => "term".into(),
        Ty::HeldBuffer => "held_buffer".into(),
        Ty::Covered => "covered".into(),
        Ty::Ref(payload) => handle("ref", payload),
        Ty::Ptr(payload) => handle("ptr", payload),
    }
}

fn list<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

fn words(words: impl IntoIterator<Item = String>) -> String {
    words.into_iter().filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

fn trap(trap: Trap) -> String {
    format!("{trap:?}").to_lowercase()
}

fn edge(edge: &Edge) -> String {
    if edge.args.is_empty() { edge.target.to_string() } else { format!("{}({})", edge.target, list(&edge.args)) }
}

struct Printer<'a> {
    module: &'a Module,
    body: &'a Body,
}

impl Printer<'_> {
    fn typed(&self, values: &[Value]) -> String {
        list(values.iter().map(|&value| format!("{value}: {}", ty(self.module, self.body.types[value]))))
    }

    fn label(&self, block: Block, data: &BlockData) -> String {
        if data.params.is_empty() { format!("{block}:") } else { format!("{block}({}):", self.typed(&data.params)) }
    }

    fn inst(&self, inst: &Inst) -> String {
        let results = if inst.results.is_empty() { String::new() } else { self.typed(&inst.results) + " =" };
        let volatile = if inst.hints.contains(Hints::VOLATILE) { "volatile" } else { "" };
        format!("  {}", words([results, volatile.into(), self.op(inst), list(&inst.args)]))
    }

    fn op(&self, inst: &Inst) -> String {
        let module = self.module;
        let immediate = match inst.op {
            Op::Scalar(op) => return words([op.name().into(), op.mode().unwrap_or_default().into()]),
            Op::Term(op) => return format!("term.{}", op.name()),
            Op::Is(test) => test.name().into(),
            Op::Take(segment) | Op::Append(segment) | Op::Read(segment) => segment.name().into(),
            Op::Literal(literal) => literal.to_string(),
            Op::Record(record) | Op::RecordIs(record) => format!("@{}", module.records[record].name),
            Op::RecordGet(field) | Op::RecordWith(field) => {
                let record = &module.records[field.record];
                format!("@{}[{}]", record.name, record.fields[field.index as usize])
            }
            Op::Const(bits) => match self.body.types[inst.results[0]] {
                Ty::F64 => format!("{:?}", f64::from_bits(bits)),
                Ty::F32 => format!("{:?}", f32::from_bits(bits as u32)),
                other if other.scalar().is_none_or(Scalar::is_float) => format!("{bits:#x}"),
                _ => (bits as i64).to_string(),
            },
            Op::Lookup(keys) | Op::Pick(keys) => format!("[{}]", list(&self.body.keys[keys])),
            Op::Require(kind) => trap(kind),
            Op::Call(callee) | Op::Try(callee) | Op::Fun(callee) | Op::Runs(callee) => {
                format!("@{}", module.functions[callee].symbol)
            }
            Op::CallImport(import) | Op::Builtin(import) => {
                // The VM adds imports of its own, for the two halves of a call that may wait.
                module.imports.get(import).map_or_else(
                    || format!("half {}", (import.as_u32() as usize - module.imports.len()) % 2 + 1),
                    |import| format!("@{}", import.symbol),
                )
            }
            Op::GlobalLoad(global) | Op::GlobalStore(global) => format!("@{}", module.globals[global].symbol),
            Op::Data(data) => module.data[data].symbol.as_ref().map_or(data.to_string(), |name| format!("@{name}")),
            Op::AtomicUpdate(op) | Op::Overflows(op) => op.name().into(),
            op => op.immediate().map(|word| format!("<{word}>")).unwrap_or_default(),
        };
        words([inst.op.name().into(), immediate])
    }

    fn terminator(&self, terminator: &Terminator) -> String {
        let name = match terminator.exit {
            Exit::Jump => "jump".into(),
            Exit::Branch => "branch".into(),
            Exit::Switch(keys) => format!("switch [{}]", list(&self.body.keys[keys])),
            Exit::Return => "return".into(),
            Exit::TailCall(callee) => format!("tail_call @{}", self.module.functions[callee].symbol),
            Exit::TailApply => "tail_apply".into(),
            Exit::Trap(kind) => format!("trap {}", trap(kind)),
        };
        let operands = terminator.args.iter().map(Value::to_string).chain(terminator.edges.iter().map(edge));
        format!("  {}", words([name, list(operands)]))
    }
}
