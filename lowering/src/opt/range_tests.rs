//! Two branches in a row that test one value against constants, as in `c >= 48 and c <= 57`, become one.

use super::Defs;
use super::builder::Builder;
use crate::analysis::{Cfg, Interval};
use crate::bytecode::{Body, Exit, Terminator};
use loomvm_spec::Scalar;
use loomvm_spec::ScalarOp::*;
use loomvm_spec::ids::Value;

/// Merges such tests in a body that [`clean`](super::clean) has left.
pub fn merge_range_tests(body: &mut Body) {
    let (mut facts, mut changed) = (None, false);
    for (block, side) in body.blocks.keys().flat_map(|block| [(block, 0), (block, 1)]) {
        let first = &body.blocks[block].terminator;
        let Some(inside) = first.edges.get(side).filter(|_| first.exit == Exit::Branch) else { continue };
        let (next, outside) = (&body.blocks[inside.target], &first.edges[1 - side]);
        let second = &next.terminator;
        let is_only_a_test = second.exit == Exit::Branch && next.insts.iter().all(|inst| inst.results == second.args);
        let Some(failing) = second.edges.iter().position(|edge| is_only_a_test && edge == outside) else { continue };
        let (cfg, defs) = facts.get_or_insert_with(|| (Cfg::new(body), Defs::new(body)));
        let tests = passing(body, defs, first, side).zip(passing(body, defs, second, 1 - failing));
        let Some(((value, a), (other, b))) = tests else { continue };
        let both = a.intersection(b);
        if value != other || both.is_empty() || cfg.predecessors(inside.target).len() != 1 {
            continue;
        }
        let (inside, outside) = (inside.clone(), outside.clone());
        let second = &mut body.blocks[inside.target].terminator;
        *second = Terminator::jump(second.edges[1 - failing].clone(), second.loc);
        let mut builder = Builder::at_end(body, block);
        let above = builder.with(Sub, value, both.low);
        let is_inside = builder.with(Ule, above, both.high.wrapping_sub(both.low));
        builder.branch(is_inside, inside, outside);
        changed = true;
    }
    if changed {
        super::clean(body);
    }
}

/// The value that a branch compares with a constant, and for which of its values it takes an edge.
fn passing(body: &Body, defs: &Defs, branch: &Terminator, side: usize) -> Option<(Value, Interval)> {
    let (op, value, bound) = defs.scalar(branch.args[0]).filter(|def| matches!(def.0, Slt | Sle | Sgt | Sge))?;
    let (ty, bound) = (body.types[value].scalar().filter(|&ty| ty != Scalar::I1)?, defs.constant(bound)?);
    let op = if side == 0 { op } else { op.negated()? };
    // At the very ends of `i64`, `given` is only a bound.
    let is_exact = bound != i64::MIN && bound != i64::MAX;
    is_exact.then(|| (value, Interval::of(ty).given(op, Interval::new(bound, bound))))
}
