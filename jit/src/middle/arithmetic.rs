//! Spells computations that machines lack in terms of those that they have.

use loomvm_lowering::bytecode::Body;
use loomvm_lowering::opt::builder::{Builder, Rewritten, rewrite};
use loomvm_spec::ScalarOp::{self, *};
use loomvm_spec::ids::Value;
use loomvm_spec::{Op, Scalar};

pub fn expand(body: &mut Body) {
    rewrite(body, |builder, _, inst| {
        let Op::Scalar(op) = inst.op else { return Rewritten::Kept };
        let to = builder.scalar_of(inst.results[0]);
        match builder.scalar_of(inst.args[0]) {
            Scalar::I8 | Scalar::I16 => narrow(builder, op, &inst.args, to),
            Scalar::I32 | Scalar::I64 => integer(builder, op, &inst.args, to),
            Scalar::F32 | Scalar::F64 => float(builder, op, &inst.args, to),
            Scalar::I1 if matches!(op, SToF | UToF) => narrow(builder, op, &inst.args, to),
            Scalar::I1 => truth(builder, op, &inst.args),
            _ => None,
        }
        .into()
    });
}

/// Arithmetic and signed order on `i1`, by ops that hold for 0 and 1. Read as signed, true is the lesser.
fn truth(builder: &mut Builder<'_>, op: ScalarOp, args: &[Value]) -> Option<Value> {
    let same = match op {
        Add | Sub => Xor,
        Mul | MinU | MaxS => And,
        MaxU | MinS => Or,
        Slt => Ugt,
        Sle => Uge,
        Sgt => Ult,
        Sge => Ule,
        _ => return None,
    };
    Some(builder.binary(same, args[0], args[1]))
}

fn narrow(builder: &mut Builder<'_>, op: ScalarOp, args: &[Value], to: Scalar) -> Option<Value> {
    let extension = match op {
        ShrS | RemS | SToF | Abs => ExtS,
        Shl | ShrU | DivU | RemU | UToF | Popcount => ExtU,
        _ => return None,
    };
    let a = builder.convert(extension, args[0], Scalar::I32);
    let wide = match op {
        SToF | UToF => return Some(builder.convert(SToF, a, to)),
        Abs | Popcount => builder.value(Op::Scalar(op), &[a], Scalar::I32.into()),
        _ => {
            let b = builder.convert(extension, args[1], Scalar::I32);
            let b = if op.can_trap() { b } else { builder.with(And, b, i64::from(to.bits()) - 1) };
            builder.binary(op, a, b)
        }
    };
    Some(builder.convert(Trunc, wide, to))
}

fn integer(builder: &mut Builder<'_>, op: ScalarOp, args: &[Value], to: Scalar) -> Option<Value> {
    let (a, from) = (args[0], builder.scalar_of(args[0]));
    Some(match op {
        Sign => {
            let (negative, positive) = (builder.with(ShrS, a, i64::from(from.bits()) - 1), builder.with(Sgt, a, 0));
            let positive = builder.convert(ExtU, positive, from);
            builder.binary(Or, negative, positive)
        }
        FloorDivS | CeilDivS | CeilDivU => rounded_quotient(builder, op, a, args[1]),
        UToF if from == Scalar::I32 => {
            let wide = builder.convert(ExtU, a, Scalar::I64);
            builder.convert(SToF, wide, to)
        }
        // Both halves convert exactly, so only their sum is rounded.
        UToF if to == Scalar::F64 => {
            let halves = [builder.with(ShrU, a, 32), builder.with(And, a, u32::MAX.into())];
            let [high, low] = halves.map(|half| builder.convert(SToF, half, to));
            let high = builder.with(MulF, high, 2f64.powi(32).to_bits() as i64);
            builder.binary(AddF, high, low)
        }
        _ => return None,
    })
}

fn rounded_quotient(builder: &mut Builder<'_>, op: ScalarOp, a: Value, b: Value) -> Value {
    let quotient = builder.binary(if op == CeilDivU { DivU } else { DivS }, a, b);
    let product = builder.binary(Mul, quotient, b);
    let mut moves = builder.binary(Ne, product, a);
    if op != CeilDivU {
        let signs = builder.binary(Xor, a, b);
        let is_toward = builder.with(if op == FloorDivS { Slt } else { Sge }, signs, 0);
        moves = builder.binary(And, moves, is_toward);
    }
    let step = builder.convert(ExtU, moves, builder.scalar_of(a));
    builder.binary(if op == FloorDivS { Sub } else { Add }, quotient, step)
}

fn float(builder: &mut Builder<'_>, op: ScalarOp, args: &[Value], to: Scalar) -> Option<Value> {
    let (a, from) = (args[0], builder.scalar_of(args[0]));
    let bits =
        |number: f64| if from == Scalar::F64 { number.to_bits() as i64 } else { (number as f32).to_bits().into() };
    Some(match op {
        IsNanF => builder.binary(UnoF, a, a),
        IsInfF | IsFiniteF => {
            let magnitude = builder.value(Op::Scalar(AbsF), &[a], from.into());
            builder.with(if op == IsInfF { OgeF } else { OltF }, magnitude, bits(f64::INFINITY))
        }
        RsqrtF => {
            let (one, root) = (builder.constant(to, bits(1.0)), builder.value(Op::Scalar(SqrtF), &[a], to.into()));
            builder.binary(DivF, one, root)
        }
        ClampNumberF | ClampIeeeF => {
            let (greater, lesser) = if op == ClampIeeeF { (MaximumF, MinimumF) } else { (MaxNumF, MinNumF) };
            let raised = builder.binary(greater, a, args[1]);
            builder.binary(lesser, raised, args[2])
        }
        _ => return None,
    })
}
