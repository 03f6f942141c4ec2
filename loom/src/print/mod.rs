//! IR to text in the canonical layout. To keep a file's comments, use [`format`](crate::format).

mod constants;
mod names;
mod ops;

use crate::ir::{Definition, Function, FunctionKind, Global, Item, Module, Rodata};
use constants::{bytes, dict, join, location, string};
use ops::Printer;

/// The text of a module that verifies. Parsing it gives the same module, in which every value has a name.
pub fn print(module: &Module) -> String {
    // A type is declared before its uses, whatever the order in which a builder added them.
    let (types, others): (Vec<_>, Vec<_>) =
        module.items().iter().partition(|item| matches!(item.definition, Definition::Type(_)));
    let texts: Vec<_> = types.into_iter().chain(others).filter_map(|item| self::item(module, item)).collect();
    texts.join("\n")
}

fn item(module: &Module, item: &Item) -> Option<String> {
    let name = module.name(item.symbol);
    let text = match &item.definition {
        Definition::Function(function) => self::function(module, function),
        Definition::Type(payload) => {
            let payload = &module.payloads()[*payload];
            format!("type.decl import({}, {}) @{name}", string(&payload.namespace), string(&payload.name))
        }
        Definition::Global(Global { ty, is_constant, initial }) => {
            let (kind, ty) = (
                if *is_constant { "constant" } else { "variable" },
                module.spell_with(*ty, &|value| value.to_string()),
            );
            format!(
                "global.{kind} @{name} : {ty}{}",
                initial.map(|literal| format!(" = {literal}")).unwrap_or_default()
            )
        }
        Definition::Rodata(Rodata { bytes: None, .. }) => format!("global.rodata.decl @{name}"),
        Definition::Rodata(Rodata { align, bytes: Some(contents) }) => {
            format!(
                "global.rodata.def @{name} = {}{}",
                align.map(|align| format!("align({align}) ")).unwrap_or_default(),
                bytes(contents)
            )
        }
        Definition::Record(fields) => format!("term.record.decl @{name} [{}]", fields.join(", ")),
        Definition::Target => format!("vm.target<core> @{name}"),
        Definition::Benchmark(check, parameters) => {
            format!("check.benchmark<@{}> @{name} {}", module.name(*check), dict(parameters))
        }
        Definition::Broken => return None,
    };
    Some(text + "\n")
}

fn function(module: &Module, function: &Function) -> String {
    let mut printer = Printer::new(module, function);
    let keyword = match function.kind {
        FunctionKind::Definition => "func.def",
        FunctionKind::Declaration => "func.decl",
        FunctionKind::Case => "check.case",
        FunctionKind::Scenario(_) => "check.scenario",
    };
    let mut words = vec![format!("{}{keyword}", if function.is_low { "low." } else { "" })];
    words.extend(function.import.iter().map(|(namespace, name)| match (string(namespace), string(name)) {
        (namespace, name) if function.is_low => format!("import(native, {name}, module = {namespace})"),
        (namespace, name) => format!("import({namespace}, {name})"),
    }));
    words.extend(function.modifiers.words());
    words.extend(function.export.iter().map(|name| format!("export({})", string(name))));
    let (name, params) = (module.name(function.symbol), printer.bindings(function.params));
    words.push(match function.kind {
        FunctionKind::Scenario(count) if count != 1 || !params.is_empty() => {
            format!("@{name} configure[{count}]({params})")
        }
        FunctionKind::Scenario(_) | FunctionKind::Case => format!("@{name}"),
        FunctionKind::Definition | FunctionKind::Declaration => format!("@{name}({params})"),
    });
    if !function.results.is_empty() {
        let may_be_named = !function.promises.is_empty()
            || function.results.iter().any(|result| function.ty(result).shape().is_some());
        let results = if may_be_named {
            printer.bindings(function.results)
        } else {
            join(function.results.iter(), |result| printer.ty(result))
        };
        words.push(format!("-> ({results})"));
    }
    if !function.promises.is_empty() {
        words.push(format!("where {}", printer.promises(&function.promises)));
    }
    printer.text = words.join(" ");
    if function.kind != FunctionKind::Declaration {
        printer.text.push_str(if function.is_low { " asm " } else { " " });
        printer.body();
    }
    printer.text + &location(function.origin.as_ref())
}
