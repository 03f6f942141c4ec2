//! A tree to Loom IR.

use crate::syntax::Expression;
use loomvm_loom::FunctionBuilder;
use loomvm_loom::ir::{Modifiers, Module, Type, Value};
use loomvm_spec::ScalarOp;

/// A module whose `@main` gives the value of `expression`.
pub fn module(expression: &Expression) -> Module {
    let mut module = Module::default();
    let mut main = FunctionBuilder::new(&mut module, "main", &[], &[Type::I64]).with(Modifiers::PUBLIC);
    let result = value(&mut main, expression, &[]);
    main.ret(&[result]);
    main.finish();
    module
}

fn value(f: &mut FunctionBuilder, expression: &Expression, variables: &[Value]) -> Value {
    let with = |variable: Value| [variables, &[variable]].concat();
    match expression {
        Expression::Number(number) => f.constant(*number, Type::I64),
        Expression::Variable(position) => variables[*position],
        Expression::Binary(op, span, operands) => {
            let operands = operands.each_ref().map(|operand| value(f, operand, variables));
            // A division by zero will name the operator's line and column.
            f.at(*span);
            let result = f.compute(*op, &operands);
            if f.ty(result) == Type::I1 { f.convert(ScalarOp::ExtU, result, Type::I64) } else { result }
        }
        Expression::Let(parts) => {
            let bound = value(f, &parts[0], variables);
            value(f, &parts[1], &with(bound))
        }
        Expression::If(parts) => {
            let operands = [value(f, &parts[0], variables), f.constant(0, Type::I64)];
            let condition = f.compute(ScalarOp::Ne, &operands);
            let arm = |position: usize| move |f: &mut FunctionBuilder| vec![value(f, &parts[position], variables)];
            f.if_else(condition, &[Type::I64], arm(1), arm(2)).at(0)
        }
        Expression::Sum(parts) => {
            let count = value(f, &parts[0], variables);
            let bounds = [f.constant(0, Type::INDEX), f.cast(count, Type::INDEX), f.constant(1, Type::INDEX)];
            let zero = f.constant(0, Type::I64);
            let sums = f.for_loop(bounds, &[zero], |f, counter, total| {
                let counter = f.cast(counter, Type::I64);
                let term = value(f, &parts[1], &with(counter));
                vec![f.compute(ScalarOp::Add, &[total.at(0), term])]
            });
            sums.at(0)
        }
    }
}
