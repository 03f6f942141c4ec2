//! A builder's mistakes are diagnostics, at the spans that it gave.

use loomvm_loom::ir::{Module, SourceOp, Type};
use loomvm_loom::{FunctionBuilder, Source};
use loomvm_lowering::compile_ir;
use loomvm_spec::ScalarOp;
use loomvm_spec::diagnostic::{Code, Span};

fn errors(build: impl FnOnce(&mut FunctionBuilder)) -> Vec<(Code, u32)> {
    let mut module = Module::default();
    let mut builder = FunctionBuilder::new(&mut module, "f", &[Type::I1, Type::I64], &[]);
    builder.at(Span { start: 4, end: 5 });
    build(&mut builder);
    builder.ret(&[]);
    builder.finish();
    let compiled = compile_ir(&mut module, &Source::new("a.calc", "1 + x"), Vec::new());
    compiled.diagnostics.iter().map(|error| (error.code, error.primary.span.start)).collect()
}

#[test]
fn operands_of_different_types() {
    assert_eq!(errors(|f| _ = f.compute(ScalarOp::Add, &[f.param(0), f.param(1)])), [(Code::TypeMismatch, 4)]);
}

#[test]
fn a_value_that_leaves_its_region() {
    let escape = |f: &mut FunctionBuilder| {
        let mut inner = Vec::new();
        let then = |f: &mut FunctionBuilder| {
            inner.push(f.constant(1, Type::I64));
            Vec::new()
        };
        f.if_else(f.param(0), &[], then, |_| Vec::new());
        f.compute(ScalarOp::Neg, &inner);
    };
    assert_eq!(errors(escape), [(Code::NotDominated, 4)]);
}

#[test]
fn an_owner_that_is_never_ended() {
    let leak = |f: &mut FunctionBuilder| {
        let symbol = f.module().symbol("Item");
        let owner = Type::Ref(f.module().declare_type(symbol, "store".into(), "item".into(), Span::default()));
        FunctionBuilder::new(f.module(), "create", &[], &[owner]).import("store", "create");
        f.call("create", &[], &[owner]);
    };
    assert_eq!(errors(leak), [(Code::Leak, 4)]);
}

#[test]
fn no_op_without_its_parts_gets_past_the_verifier_as_a_panic() {
    let mut accepted = 0;
    for kind in SourceOp::all() {
        for (operands, results) in (0..4).flat_map(|operands| (0..3).map(move |results| (operands, results))) {
            let found = errors(|f| _ = f.op(kind, &vec![f.param(1); operands], [], &vec![Type::I64; results]));
            accepted += usize::from(found.is_empty());
        }
    }
    assert!(accepted > 30);
}
