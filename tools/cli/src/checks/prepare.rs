//! Compiles a file so that its checks can call any of its functions.

use loomvm_loom::ir::{self, Function, FunctionKind, Op};
use loomvm_loom::{FunctionBuilder, Source, parse};
use loomvm_lowering::{Compiled, compile_ir};
use std::collections::BTreeSet;

/// The name by which a check calls `callee`.
pub fn entry_name(module: &ir::Module, callee: &Function) -> String {
    let suffix = if callee.kind == FunctionKind::Declaration { ".for-checks" } else { "" };
    [module.name(callee.symbol), suffix].concat()
}

/// The IR and the bytecode of `source`, in which every definition is exported by its symbol.
pub fn compile_for_checks(source: &Source) -> (ir::Module, Compiled) {
    let (mut module, diagnostics) = parse(source);
    let checks = module.items().iter().filter_map(ir::Item::function).filter(|function| function.is_check());
    let callees: BTreeSet<_> = checks.flat_map(Function::ops).flat_map(Op::symbols).collect();
    for callee in callees {
        if let Some(declaration) =
            module.function(callee).filter(|callee| callee.kind == FunctionKind::Declaration).cloned()
        {
            add_caller(&mut module, &declaration);
        }
    }
    let mut compiled = compile_ir(&mut module, source, diagnostics);
    for function in compiled.module.iter_mut().flat_map(|module| module.functions.values_mut()) {
        function.export = function.body.is_some().then(|| function.symbol.clone());
    }
    (module, compiled)
}

/// The host can call only definitions, so a declaration gets one that calls it.
fn add_caller(module: &mut ir::Module, declaration: &Function) {
    let [params, results] = [declaration.params, declaration.results]
        .map(|list| list.iter().map(|value| declaration.ty(value)).collect::<Vec<_>>());
    let (name, callee) = (entry_name(module, declaration), module.name(declaration.symbol).to_owned());
    let mut caller = FunctionBuilder::new(module, &name, &params, &results);
    caller.at(declaration.span);
    let args: Vec<_> = (0..params.len()).map(|position| caller.param(position)).collect();
    let results: Vec<_> = caller.call(&callee, &args, &results).iter().collect();
    caller.ret(&results);
    caller.finish();
}
