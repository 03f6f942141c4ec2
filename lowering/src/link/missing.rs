//! Uses of what no module defines.

use super::LinkError;
use crate::bytecode::{Exit, Module};
use cranelift_entity::EntitySet;
use loomvm_spec::Op;
use loomvm_spec::diagnostic::Code;
use loomvm_spec::ids::FuncId;

/// An error at each use of a declaration without a definition, in the code that `roots` reach.
pub fn missing_definitions(module: &Module, roots: impl IntoIterator<Item = FuncId>) -> Vec<LinkError> {
    const HELP: &str =
        "link a file that defines it; a function must be `public` there, or else be imported from a provider";
    let mut reached = EntitySet::with_capacity(module.functions.len());
    let mut pending: Vec<FuncId> = roots.into_iter().collect();
    let mut errors = Vec::new();
    while let Some(id) = pending.pop() {
        let Some(body) = module.functions[id].body.as_ref().filter(|_| reached.insert(id)) else { continue };
        let tail_calls = body.blocks.values().filter_map(|data| match data.terminator.exit {
            Exit::TailCall(callee) => Some((Op::Call(callee), data.terminator.loc)),
            _ => None,
        });
        for (op, loc) in body.insts().map(|inst| (inst.op, inst.loc)).chain(tail_calls) {
            let symbol = match op {
                Op::Call(callee) | Op::Try(callee) | Op::Fun(callee) if module.functions[callee].body.is_some() => {
                    pending.push(callee);
                    continue;
                }
                Op::Call(callee) | Op::Try(callee) | Op::Fun(callee) => &module.functions[callee].symbol,
                Op::Data(data) if module.data[data].bytes.is_none() => {
                    module.data[data].symbol.as_deref().unwrap_or_default()
                }
                _ => continue,
            };
            let message = format!("`@{symbol}` is declared, but nothing defines it");
            errors.push(LinkError::new(module, body.locations[loc], Code::MissingDefinition, message, HELP));
        }
    }
    errors.sort_by(|a, b| (&a.file, a.line, a.column).cmp(&(&b.file, b.line, b.column)));
    errors
}
