//! Definitions, apart from their bodies.

use super::{Verified, alignment, reject, require};
use crate::ir::{Definition, Function, FunctionKind, Global, Item, Literal, Modifiers, Module, Symbol, Type};
use crate::parse::is_name;
use hashbrown::HashMap;
use loomvm_spec::Scalar;
use loomvm_spec::diagnostic::{Code, Diagnostic, Span};
use loomvm_spec::source_op::Class;

pub(super) fn verify<'m>(module: &'m Module, item: &'m Item, exports: &mut HashMap<&'m str, &'m Item>) -> Verified {
    let name = module.name(item.symbol);
    require(is_name(name), Code::Syntax, item.span, || format!("{name:?} is not a valid symbol"))?;
    agrees_with_chosen(module, item)?;
    match &item.definition {
        Definition::Function(function) => {
            header(function)?;
            let Some(name) = module.export_name(function) else { return Ok(()) };
            let first = *exports.entry(name).or_insert(item);
            if first.symbol == item.symbol {
                return Ok(());
            }
            let error =
                Diagnostic::error(Code::Redefined, item.span, format!("two functions are exported as `{name}`"));
            reject(error.note(first.span, "the first is here"))
        }
        Definition::Type(payload) => {
            let payload = &module.payloads()[*payload];
            identity(&payload.namespace, &payload.name, Code::TypeName, item.span)
        }
        Definition::Global(global) => self::global(global, item.span),
        Definition::Rodata(rodata) => rodata.align.map_or(Ok(()), |align| alignment(align, item.span)),
        Definition::Benchmark(check, _) => {
            resolve(module, *check, item.span, "a check", |item| item.function().filter(|function| function.is_check()))
                .map(drop)
        }
        Definition::Record(fields) => super::terms::declaration(name, fields, item.span),
        Definition::Target | Definition::Broken => Ok(()),
    }
}

/// What `symbol` means, if `accept` takes it for `wanted`.
pub(super) fn resolve<'m, T>(
    module: &'m Module,
    symbol: Symbol,
    span: Span,
    wanted: &str,
    accept: impl FnOnce(&'m Item) -> Option<T>,
) -> Verified<T> {
    let name = module.name(symbol);
    let Some(item) = module.item(symbol) else {
        let error = Diagnostic::error(Code::Undefined, span, format!("`@{name}` is not defined"));
        return reject(error.help("define it in this file, or declare it here if another file or a provider has it"));
    };
    if matches!(item.definition, Definition::Broken) {
        return Err(None);
    }
    accept(item).map_or_else(
        || {
            let error = Diagnostic::error(Code::SymbolMismatch, span, format!("`@{name}` is not {wanted}"));
            reject(error.note(item.span, "it is defined here"))
        },
        Ok,
    )
}

/// An item that its symbol does not mean must be a declaration or a `linkonce` copy of the one that it does.
fn agrees_with_chosen(module: &Module, item: &Item) -> Verified {
    let Some(chosen) = module.item(item.symbol).filter(|&chosen| !std::ptr::eq(chosen, item)) else { return Ok(()) };
    let link_once =
        |item: &Item| item.function().is_some_and(|function| function.modifiers.contains(Modifiers::LINKONCE));
    let name = module.name(item.symbol);
    if !(item.is_declaration() || (link_once(item) && link_once(chosen))) {
        let error = Diagnostic::error(Code::Redefined, item.span, format!("`@{name}` is defined twice"));
        return reject(error.note(chosen.span, "first defined here"));
    }
    match (&item.definition, &chosen.definition) {
        (Definition::Rodata(_), Definition::Rodata(_)) | (_, Definition::Broken) => Ok(()),
        (Definition::Function(a), Definition::Function(b))
            if !b.is_check()
                && (a.params.len(), a.results.len()) == (b.params.len(), b.results.len())
                && module.spell_signature(a) == module.spell_signature(b) =>
        {
            Ok(())
        }
        _ => {
            let error =
                Diagnostic::error(Code::SymbolMismatch, item.span, format!("`@{name}` differs from its definition"));
            reject(error.note(chosen.span, "it is defined here"))
        }
    }
}

fn identity(namespace: &str, name: &str, code: Code, span: Span) -> Verified {
    [("namespace", namespace), ("name", name)].into_iter().try_for_each(|(what, text)| {
        require(!text.is_empty(), code, span, || format!("the {what} of this import is empty"))?;
        require(!text.contains('\0'), code, span, || format!("the {what} of this import contains NUL"))
    })
}

pub(super) fn exclusive(modifiers: Modifiers, span: Span) -> Verified {
    use Modifiers as M;
    let pairs = [M::PURE | M::READONLY, M::HOT | M::COLD, M::INLINE | M::NOINLINE, M::INITIALIZER | M::DEINITIALIZER];
    pairs.into_iter().try_for_each(|pair| {
        require(!modifiers.contains(pair), Code::Attribute, span, || {
            format!("`{}` exclude each other", pair.words().collect::<Vec<_>>().join("` and `"))
        })
    })
}

fn header(function: &Function) -> Verified {
    let (span, modifiers) = (function.span, function.modifiers);
    exclusive(modifiers, span)?;
    if let Some((namespace, name)) = &function.import {
        let is_declaration = function.kind == FunctionKind::Declaration;
        require(is_declaration, Code::Attribute, span, || "only a declaration can have an `import`".into())?;
        identity(namespace, name, Code::Attribute, span)?;
    }
    require(function.import.is_some() || !modifiers.contains(Modifiers::YIELDS), Code::Attribute, span, || {
        "only an import is declared `yields`: any function may wait".into()
    })?;
    let is_plain = (modifiers - Modifiers::PUBLIC).is_empty() && function.export.is_none();
    require(is_plain || !function.is_check(), Code::Attribute, span, || "a check's only modifier is `public`".into())?;
    let mut signature = function.params.iter().chain(function.results.iter());
    if modifiers.intersects(Modifiers::INITIALIZER | Modifiers::DEINITIALIZER) {
        require(signature.clone().next().is_none(), Code::Count, span, || {
            "an initializer or deinitializer has no parameters or results".into()
        })?;
    }
    let has_vector = signature.any(|value| function.ty(value).is(Class::Vector));
    require(!(has_vector && modifiers.contains(Modifiers::PUBLIC)), Code::OperandKind, span, || {
        "a `public` function cannot take or give a vector".into()
    })
}

fn global(global: &Global, span: Span) -> Verified {
    match (global.ty, global.initial) {
        (Type::Scalar(scalar), Some(initial)) => literal(initial, scalar, span),
        (Type::Scalar(_) | Type::Buffer | Type::Term, None) => Ok(()),
        (Type::Term, Some(_)) => {
            reject(Diagnostic::error(Code::Literal, span, "a `term` global takes no literal: it starts as `undefined`"))
        }
        (Type::Buffer, Some(_)) => {
            reject(Diagnostic::error(Code::Literal, span, "a `buffer` global takes no literal: it starts as null"))
        }
        _ => reject(Diagnostic::error(Code::ResultKind, span, "a global is a scalar, a `buffer` or a `term`")),
    }
}

pub(super) fn literal(literal: Literal, ty: Scalar, span: Span) -> Verified {
    literal.bits(ty).map(drop).or_else(|advice| {
        reject(
            Diagnostic::error(Code::Literal, span, format!("`{literal}` is not a value of type `{ty}`")).help(advice),
        )
    })
}
