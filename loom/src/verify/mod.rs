//! The rules that a module must keep, apart from those of ownership:
//!
//! - Each symbol has one definition, and each use names the right kind of thing (`items`).
//! - Each block ends in the terminator that its place requires, and each value's definition dominates
//!   its uses (`body`).
//! - Operands and results are as the op table says (`body`), and relate as the op requires (`control`,
//!   `data`, `terms`, `checks`).
//! - A call claims no more purity than its callee has, and constants are stored only by initializers (`calls`).

mod body;
mod calls;
mod checks;
mod control;
mod data;
mod items;
mod terms;

use crate::ir::{Definition, Function, Health, Module, Type, Value};
use crate::limits;
use loomvm_spec::diagnostic::{Code, Diagnostic, Span};
use loomvm_spec::source_op::Class;

/// Why an op or item is rejected. None when the cause is an error that is reported elsewhere.
type Fault = Option<Box<Diagnostic>>;
type Verified<T = ()> = Result<T, Fault>;

fn reject<T>(error: Diagnostic) -> Verified<T> {
    Err(Some(error.into()))
}

fn require(holds: bool, code: Code, span: Span, message: impl FnOnce() -> String) -> Verified {
    if holds { Ok(()) } else { reject(Diagnostic::error(code, span, message())) }
}

/// The errors in `module`, at most one for each op. Functions that have any are marked [`Health::Faulty`].
pub fn verify(module: &mut Module) -> Vec<Diagnostic> {
    let mut diagnostics = Vec::new();
    let mut faulty = Vec::new();
    let calls = calls::CallGraph::new(module);
    let mut exports = hashbrown::HashMap::new();
    let mut lanes = 0;
    for (index, item) in module.items().iter().enumerate() {
        let mut faults: Vec<Fault> = items::verify(module, item, &mut exports).err().into_iter().collect();
        if let Some(function) = item.function().filter(|function| function.health < Health::Incomplete) {
            body::verify(module, &calls, function, &mut faults);
            faults.extend(spend_lanes(function, &mut lanes).err());
        }
        if !faults.is_empty() {
            faulty.push(index);
        }
        diagnostics.extend(faults.into_iter().flatten().map(|error| *error));
    }
    drop((calls, exports));
    for index in faulty {
        if let Definition::Function(function) = &mut module.items_mut()[index].definition {
            function.health = function.health.max(Health::Faulty);
        }
    }
    diagnostics
}

/// The function that passes the limit gets the error, and later ones with vectors are only marked.
fn spend_lanes(function: &Function, spent: &mut usize) -> Verified {
    let lanes = |value: Value| match function.ty(value) {
        Type::Vector(lanes, _) => lanes.into(),
        _ => 0,
    };
    let defined: usize = function.values().map(lanes).sum();
    if defined == 0 {
        return Ok(());
    }
    if *spent > limits::TOTAL_LANES {
        return Err(None);
    }
    let operands = function.ops().flat_map(|op| op.operands.iter().copied());
    *spent +=
        defined + operands.filter(|value| (value.as_u32() as usize) < function.value_count()).map(lanes).sum::<usize>();
    require(*spent <= limits::TOTAL_LANES, Code::Limit, function.span, || {
        format!("the file's vector operands and results have more lanes than the limit of {}", limits::TOTAL_LANES)
    })
}

/// `1 result`, `2 results`
pub(crate) fn plural(count: usize, noun: &str) -> String {
    let ending = if noun.ends_with('x') { "es" } else { "s" };
    format!("{count} {noun}{}", if count == 1 { "" } else { ending })
}

/// Adds to a type error how to get a `wanted` from the value `name`, where there is one clear way.
pub(crate) fn advise_conversion(error: Diagnostic, name: &str, actual: Type, wanted: Type) -> Diagnostic {
    let is_position = |ty| matches!(ty, Type::INDEX | Type::OFFSET);
    match (actual, wanted) {
        (Type::Ref(a), Type::Ptr(b)) if a == b => {
            error.help(format!("an owner does not turn into a pointer by itself: write `ref.borrow {name}`"))
        }
        (Type::Ptr(a), Type::Ref(b)) if a == b => {
            error.help("a pointer cannot become an owner: use the owner, or a `ref.duplicate` of it")
        }
        (_, Type::Term) if actual.is(Class::Boxable) => {
            error.help(format!("nothing converts implicitly: write `term.box {name}`, with its type"))
        }
        (Type::Term, _) if wanted.is(Class::Boxable) => {
            error.help(format!("nothing converts implicitly: write `term.unbox {name}`, with the type"))
        }
        (Type::Scalar(a), Type::Scalar(b))
            if a.is_int() && b.is_int() && (is_position(actual) || is_position(wanted)) =>
        {
            error.help(format!("nothing converts implicitly: write `index.cast {name} : {a} to {b}`"))
        }
        _ => error,
    }
}

fn alignment(align: i64, span: Span) -> Verified {
    let is_power = align > 0 && align.count_ones() == 1;
    require(is_power, Code::Attribute, span, || format!("the alignment {align} is not a power of two"))?;
    require(align <= limits::ALIGNMENT, Code::Limit, span, || {
        format!("the alignment {align} is above the limit of {}", limits::ALIGNMENT)
    })
}
