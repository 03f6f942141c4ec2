//! Replaces a short loop with a known number of trips by that many copies, in which its counter is a constant.

use super::Defs;
use super::duplicate::{Duplicator, is_copyable};
use super::edit::redirect;
use super::loops::{Loops, has_cycle, latches};
use crate::bytecode::{Body, Exit};
use loomvm_spec::ids::Value;
use loomvm_spec::{Op, Scalar};

const MOST_TRIPS: usize = 9;
/// The most ops that one loop becomes, and that all of them do.
const MOST_OPS: usize = 320;
const BUDGET: usize = 2000;
/// How many levels of a nest may go.
const ROUNDS: usize = 2;

/// Unrolls the loops of a body in reverse postorder.
pub fn unroll(body: &mut Body) {
    let mut budget = BUDGET;
    for _ in 0..ROUNDS {
        if !has_cycle(body) || !unroll_innermost(body, &mut budget) {
            return;
        }
        super::improve(body);
    }
}

fn unroll_innermost(body: &mut Body, budget: &mut usize) -> bool {
    let defs = Defs::new(body);
    let has_constant_bound =
        |&test: &Value| defs.scalar(test).is_some_and(|(_, _, bound)| defs.constant(bound).is_some());
    if !latches(body).any(|(_, data)| data.terminator.args.iter().any(has_constant_bound)) {
        return false;
    }
    let (loops, mut duplicator) = (Loops::new(body), Duplicator::default());
    let before = *budget;
    for id in (0..loops.all.len()).filter(|&id| loops.all[id].is_innermost) {
        let (blocks, Some(trips)) = (loops.blocks(id), trips(body, &loops, id, &defs)) else { continue };
        let size = trips * blocks.iter().map(|&block| 1 + body.blocks[block].insts.len()).sum::<usize>();
        if size > MOST_OPS.min(*budget) || !blocks.iter().all(|&block| is_copyable(body, block)) {
            continue;
        }
        *budget -= size;
        // The last copy leads to the loop itself, until folding finds that it never does.
        let (header, latch) = (blocks[0], loops.all[id].latches[0]);
        let mut way_in = (loops.entries(id).next().expect("a loop has an entry"), header);
        for _ in 0..trips {
            let copy = duplicator.copy(body, blocks).blocks;
            redirect(body, way_in.0, way_in.1, copy[&header]);
            way_in = (copy[&latch], copy[&header]);
        }
        redirect(body, way_in.0, way_in.1, header);
    }
    if *budget != before {
        duplicator.finish(body);
    }
    *budget != before
}

/// Runs the loop's test on its constant start values.
fn trips(body: &Body, loops: &Loops, id: usize, defs: &Defs) -> Option<usize> {
    let (header, [latch]) = (loops.all[id].header, &loops.all[id].latches[..]) else { return None };
    let [entry] = loops.entries(id).collect::<Vec<_>>()[..] else { return None };
    let (test, params) = (&body.blocks[*latch].terminator, &body.blocks[header].params);
    let back = test
        .edges
        .iter()
        .position(|edge| edge.target == header)
        .filter(|_| test.exit == Exit::Branch && params.len() <= MOST_OPS)?;
    let first = body.blocks[entry].terminator.edges.iter().find(|edge| edge.target == header)?;
    let mut known: Vec<(Value, u64)> =
        params.iter().zip(&first.args).filter_map(|(&param, &arg)| Some((param, defs.constant(arg)? as u64))).collect();
    (1..=MOST_TRIPS).find_map(|trip| {
        let evaluate = |value| evaluate(body, defs, &known, value, 4);
        let goes_on = evaluate(test.args[0]).map(|truth| (truth == 1) == (back == 0));
        known = params
            .iter()
            .zip(&test.edges[back].args)
            .filter_map(|(&param, &next)| Some((param, evaluate(next)?)))
            .collect();
        (goes_on != Some(true)).then(|| goes_on.map(|_| trip))
    })?
}

fn evaluate(body: &Body, defs: &Defs, known: &[(Value, u64)], value: Value, depth: u32) -> Option<u64> {
    let Some(def) = defs.get(value) else { return known.iter().find(|each| each.0 == value).map(|each| each.1) };
    let scalar = |value: Value| body.types[value].scalar().unwrap_or(Scalar::I64);
    match def.op {
        Op::Const(bits) => Some(bits),
        Op::Scalar(op) => {
            let mut operands = [0; 3];
            for (operand, &arg) in operands.iter_mut().zip(def.operands()) {
                *operand = evaluate(body, defs, known, arg, depth.checked_sub(1)?)?;
            }
            op.eval(scalar(def.args[0]), scalar(value), operands).ok()
        }
        _ => None,
    }
}
