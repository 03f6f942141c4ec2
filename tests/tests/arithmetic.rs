//! Every integer op at every width, on the values where mistakes hide, against the op table.
//!
//! A constant operand makes the tiers use other instructions, so each op is also tried with each of those.

use loomvm::{Engine, Module, Settings, Tier};
use loomvm_spec::scalar::{Domain, Form};
use loomvm_spec::{Scalar, ScalarOp};

const CONSTANTS: [i64; 14] = [0, 1, 2, 3, 7, 10, 31, 255, 641, 1_000_000_007, -1, -2, -7, 0x7FFF_FFFF_FFFF_FFF3];

fn edges(ty: Scalar) -> Vec<i64> {
    let extremes = [ty.min_signed(), ty.min_signed() + 1, !ty.min_signed(), !ty.min_signed() - 1];
    let mut edges: Vec<i64> =
        CONSTANTS.into_iter().chain(extremes).map(|edge| ty.canonical(edge as u64) as i64).collect();
    edges.sort_unstable();
    edges.dedup();
    edges
}

/// A function of two `i64` that narrows them to `ty`, applies `op`, and widens the result.
fn function(name: &str, op: ScalarOp, ty: Scalar, constant: Option<i64>) -> String {
    let to = op.form().result(ty).unwrap();
    let narrowed = |value| {
        if ty == Scalar::I64 { format!("duplicate {value} : i64") } else { format!("trunci {value} : i64 to {ty}") }
    };
    let second = constant.map_or(narrowed("%y"), |constant| format!("constant {constant} : {ty}"));
    let operands = if op.form() == Form::Unary { "%a" } else { "%a, %b" };
    let predicate = op.mode().map(|mode| format!("{mode},")).unwrap_or_default();
    let widened = match to {
        Scalar::I64 => "duplicate %r : i64".into(),
        Scalar::I1 => "extui %r : i1 to i64".into(),
        _ => format!("extsi %r : {to} to i64"),
    };
    format!(
        "func.def public @{name}(%x: i64, %y: i64) -> (i64) {{
           %a = scalar.{}
           %b = scalar.{second}
           %r = scalar.{} {predicate} {operands} : {ty}
           %wide = scalar.{widened}
           func.return %wide : i64
         }}\n",
        narrowed("%x"),
        op.name()
    )
}

fn check(op: ScalarOp, ty: Scalar, settings: &[Settings]) {
    let (edges, to) = (edges(ty), op.form().result(ty).unwrap());
    let constants = edges.iter().copied().map(Some).filter(|_| op.form() != Form::Unary);
    let variants: Vec<Option<i64>> = [None].into_iter().chain(constants).collect();
    let source: String = variants
        .iter()
        .enumerate()
        .map(|(number, &constant)| function(&format!("f{number}"), op, ty, constant))
        .collect();
    let module = Module::from_source("arithmetic.loom", &source).unwrap_or_else(|error| panic!("{error}"));
    for &settings in settings {
        let program = Engine::with_settings(settings).link(&module).unwrap();
        let mut process = program.process().unwrap();
        for (number, constant) in variants.iter().enumerate() {
            let function = program.function::<(i64, i64), i64>(&format!("f{number}")).unwrap();
            let seconds = if constant.is_some() { constant.as_slice() } else { &edges };
            for (&a, &b) in edges.iter().flat_map(|a| seconds.iter().map(move |b| (a, b))) {
                // What lies above a narrow operand must not matter.
                let noise = 0x5A5A_5A5A_5A5A_5A5A & !(ty.unsigned(u64::MAX) as i64);
                let actual = function.call(&mut process, (a ^ noise, b ^ noise)).ok();
                let expected = op.eval(ty, to, [a as u64, b as u64, 0]).ok().map(|bits| bits as i64);
                assert_eq!(actual, expected, "{op:?} {a}, {b} : {ty} with constant {constant:?} in {settings:?}");
            }
        }
    }
}

#[test]
fn integer_ops_agree_with_the_op_table_in_every_tier() {
    let all = [Tier::Interp.into(), Tier::Jit.into(), Settings { cpu_features: false, ..Tier::Jit.into() }];
    let settings: Vec<Settings> = all.into_iter().filter(|settings| Tier::AVAILABLE.contains(&settings.tier)).collect();
    for &op in ScalarOp::ALL {
        if op.domain() == Domain::Int && matches!(op.form(), Form::Unary | Form::Binary | Form::Compare) {
            [Scalar::I1, Scalar::I8, Scalar::I16, Scalar::I32, Scalar::I64]
                .into_iter()
                .for_each(|ty| check(op, ty, &settings));
        }
    }
}
