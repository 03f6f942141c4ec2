//! Splits each load and store into its checks and the bare access, so that the shared passes merge
//! the checks and hoist the base and the length.

use loomvm_lowering::bytecode::{Body, Inst};
use loomvm_lowering::opt::Defs;
use loomvm_lowering::opt::builder::{Builder, Rewritten, rewrite};
use loomvm_spec::ScalarOp::*;
use loomvm_spec::ids::Value;
use loomvm_spec::{Op, Trap, Ty};

pub fn expand(body: &mut Body) {
    rewrite(body, |builder, defs, inst| {
        let (op, element) = match inst.op {
            Op::Load => (Op::LoadAt, inst.results[0]),
            Op::Store => (Op::StoreAt, inst.args[2]),
            Op::IsNull if builder.body.types[inst.args[0]].is_buffer() => {
                let base = builder.value(Op::Base, &inst.args, Ty::I64);
                return Rewritten::Value(builder.with(Eq, base, 0));
            }
            _ => return Rewritten::Kept,
        };
        let (buffer, offset) = (inst.args[0], inst.args[1]);
        check_range(builder, defs, buffer, offset, builder.scalar_of(element).bytes().into());
        // Checked apart from the range, this is the same for all stores to a buffer.
        if op == Op::StoreAt && !defs.get(buffer).is_some_and(|def| matches!(def.op, Op::Alloca(_))) {
            let writable = builder.value(Op::WritableLength, &[buffer], Ty::I64);
            let is_writable = builder.with(Ne, writable, 0);
            builder.effect(Op::Require(Trap::OutOfBounds), &[is_writable]);
        }
        let mut access = Inst { op, ..inst.clone() };
        access.args.insert(1, builder.value(Op::Base, &[buffer], Ty::I64));
        builder.push(access);
        Rewritten::Replaced
    });
}

fn check_range(builder: &mut Builder<'_>, defs: &Defs, buffer: Value, offset: Value, size: i64) {
    let length = builder.value(Op::Length, &[buffer], Ty::I64);
    let shift = i64::from(size.trailing_zeros());
    let (scaled, displacement) = defs.split_sum(offset);
    match defs.with_constant(scaled, Shl) {
        _ if size == 1 => builder.effect(Op::CheckIndex(0), &[offset, length]),
        None if defs.constant(offset).is_some_and(|offset| offset % size == 0) => {
            let (index, count) = (builder.with(ShrU, offset, shift), builder.with(ShrU, length, shift));
            builder.effect(Op::CheckIndex(0), &[index, count]);
        }
        // Comparing elements rather than bytes leaves the scaling to the addressing mode.
        Some((index, scale)) if scale == shift && displacement % size == 0 => {
            let (index, count) = (builder.with(Add, index, displacement >> shift), builder.with(ShrU, length, shift));
            builder.effect(Op::CheckIndex(shift as u64), &[index, count]);
        }
        _ => {
            let starts = builder.with(Add, length, 1 - size);
            let starts = builder.with(MaxS, starts, 0);
            builder.effect(Op::CheckIndex(0), &[offset, starts]);
        }
    }
}
