//! Replaces the ops that name a table of the module by the words that the program has for them.

use super::{apply, builtins};
use crate::bytecode::{Body, Inst, Module, Values};
use crate::opt::Level;
use crate::opt::builder::{Builder, Rewritten, rewrite};
use loomvm_spec::ids::Value;
use loomvm_spec::term::{self, Constants, EMPTY_TUPLE, Kind};
use loomvm_spec::{Op, Ty};

/// Afterwards no `literal`, `tuple`, `record` or `fun` is left, and no import is a built-in.
pub(crate) fn bind(module: &Module, body: &mut Body, constants: &dyn Constants, level: Level) {
    apply::expand(module, body, constants);
    rewrite(body, |builder, defs, inst| match inst.op {
        Op::Literal(literal) => Rewritten::Value(builder.word(constants.literal(literal))),
        Op::Tuple if inst.args.is_empty() => Rewritten::Value(builder.word(EMPTY_TUPLE)),
        Op::Tuple => construct(builder, Kind::Tuple, &[], inst),
        Op::Record(record) => construct(builder, Kind::Record, &[constants.record_type(record)], inst),
        Op::Fun(function) => {
            let arity = module.functions[function].signature.params.len() - usize::from(!inst.args.is_empty());
            let leading = [term::function_word(function), term::closure_shape(constants.program(), arity)];
            construct(builder, Kind::Closure, &leading, inst)
        }
        Op::CallImport(import) if constants.is_builtin(import) => {
            let constant = |value: Value| match defs.get(value)?.op {
                Op::Literal(literal) => Some(constants.literal(literal)),
                _ => None,
            };
            let name = &module.imports[import].target;
            let as_ops =
                (level == Level::Full).then(|| builtins::as_ops(builder, name, &inst.args, constant)).flatten();
            Rewritten::Value(as_ops.unwrap_or_else(|| builder.value(Op::Builtin(import), &inst.args, Ty::Term)))
        }
        _ => Rewritten::Kept,
    });
}

fn construct(builder: &mut Builder<'_>, kind: Kind, leading: &[u64], inst: &Inst) -> Rewritten {
    let mut words: Values = leading.iter().map(|&word| builder.word(word)).collect();
    words.extend_from_slice(&inst.args);
    Rewritten::Value(builder.value(Op::Construct(term::header(kind, words.len())), &words, Ty::Term))
}
