//! Spares 32-bit indexes their sign extension.
//!
//! With the count capped at 2^31, a negative index fails its check just as well when it is extended with
//! zeros, and those come for free with the op that computes it.

use cranelift_entity::SecondaryMap;
use hashbrown::HashSet;
use loomvm_lowering::bytecode::{Body, Inst};
use loomvm_lowering::opt::builder::{Builder, Rewritten, rewrite};
use loomvm_lowering::opt::loops::Loops;
use loomvm_lowering::opt::{self, Defs};
use loomvm_spec::ScalarOp::*;
use loomvm_spec::ids::Value;
use loomvm_spec::{Op, Scalar, Ty};

/// Capping a count costs about as much as this many extensions.
const LEAST_CHECKS: u32 = 4;

/// The `i32` that `index` is the sign extension of, unless that is free as well.
fn narrow(body: &Body, defs: &Defs, index: Value) -> Option<Value> {
    let (narrow, _) = defs.operands(index, ExtS).filter(|def| body.types[def.0] == Ty::I32)?;
    let is_extended = body.params().contains(&narrow)
        || defs.get(narrow).is_some_and(|def| matches!(def.op, Op::LoadAt | Op::Call(_)));
    (!is_extended).then_some(narrow)
}

pub fn extend_with_zeros(body: &mut Body) {
    if !body.insts().any(|inst| inst.op == Op::Scalar(ExtS)) {
        return;
    }
    let defs = Defs::new(body);
    let is_check =
        |body: &Body, inst: &Inst| inst.op == Op::CheckIndex(0) && narrow(body, &defs, inst.args[0]).is_some();
    if !body.insts().any(|inst| is_check(body, inst)) {
        return;
    }
    let loops = Loops::new(body);
    let mut weights: SecondaryMap<Value, u32> = SecondaryMap::new();
    for (block, data) in &body.blocks {
        for inst in data.insts.iter().filter(|inst| is_check(body, inst)) {
            weights[inst.args[1]] += if loops.depth(block) > 0 { LEAST_CHECKS } else { 1 };
        }
    }
    let is_repaid = |inst: &&Inst| is_check(body, inst) && weights[inst.args[1]] >= LEAST_CHECKS;
    let chosen: HashSet<Value> = body.insts().filter(is_repaid).map(|inst| inst.args[0]).collect();
    if chosen.is_empty() {
        return;
    }
    rewrite(body, |builder, defs, inst| {
        let unsigned = |builder: &mut Builder<'_>, index: Value| {
            let narrow = narrow(builder.body, defs, index).filter(|_| chosen.contains(&index))?;
            Some(builder.convert(ExtU, narrow, Scalar::I64))
        };
        let mut inst = inst.clone();
        match inst.op {
            Op::CheckIndex(0) => {
                let Some(index) = unsigned(builder, inst.args[0]) else { return Rewritten::Kept };
                (inst.args[0], inst.args[1]) = (index, builder.with(MinU, inst.args[1], 1 << 31));
            }
            // An offset from the start of a buffer that was checked is not negative.
            Op::LoadAt | Op::StoreAt if defs.get(inst.args[1]).is_some_and(|def| def.op == Op::Base) => {
                let scaled = defs.with_constant(inst.args[2], Shl).filter(|def| def.1 < 32);
                let (index, shift) = scaled.unwrap_or((inst.args[2], 0));
                let Some(index) = unsigned(builder, index) else { return Rewritten::Kept };
                inst.args[2] = builder.with(Shl, index, shift);
            }
            _ => return Rewritten::Kept,
        }
        builder.push(inst);
        Rewritten::Replaced
    });
    opt::hoist_and_clean(body);
}
