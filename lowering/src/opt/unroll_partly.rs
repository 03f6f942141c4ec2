//! Gives a short counted loop a copy that makes several trips between two tests.
//!
//! ```text
//! preheader ─▶ tests ─▶ trip, trip, trip, trip ─▶ the original loop
//!                │      ▲───────────────────┘     ▲
//!                └────────────────────────────────┘
//! ```
//!
//! The original always makes the last trip, so nothing after the loop needs to know of the copy.

use super::Defs;
use super::builder::Builder;
use super::duplicate::{Duplicator, is_copyable};
use super::loops::{Loops, latches};
use crate::bytecode::{BlockData, Body, Edge, Exit};
use loomvm_spec::ScalarOp::{self, *};
use loomvm_spec::ids::{Block, Value};
use loomvm_spec::{Effect, Op, Scalar, Ty};

const TRIPS: i64 = 4;
/// Keeps the distance of [`TRIPS`] steps within every type.
const LONGEST_STEP: i64 = 1 << 20;
/// The most loops of one function that are copied, the deepest first.
const MOST_LOOPS: usize = 64;
/// How much longer a trip may be for each variable that it shifts, among this many of its first.
const OPS_PER_SHIFT: usize = 6;
const MOST_SHIFTED: usize = 16;

/// Which loops repay it.
#[derive(Clone, Copy)]
pub struct Unrolling {
    /// The most ops in a trip.
    pub most_ops: usize,
    /// The most blocks in a trip.
    pub most_blocks: usize,
    /// Whether to take the loops that have a `spend`, whose reductions are paid for, or else the others.
    pub prepaid: bool,
}

/// The loop goes round while `op` holds between the parameter at `position` plus `step`, and `bound`.
struct Test {
    back: usize,
    position: usize,
    step: i64,
    op: ScalarOp,
    bound: Value,
}

/// Unrolls the innermost loops of a body that [`clean`](super::clean) has left.
pub fn unroll_partly(body: &mut Body, unrolling: Unrolling) {
    let ends_short_loop = |(block, data): (Block, &BlockData)| {
        let is_near =
            |edge: &Edge| (block.as_u32().wrapping_sub(edge.target.as_u32()) as usize) < unrolling.most_blocks;
        let allowance = |edge: &Edge| unrolling.most_ops + allowance_for_shifts(body, edge);
        data.terminator.edges.iter().any(|edge| is_near(edge) && data.insts.len() <= allowance(edge))
    };
    if !latches(body).any(ends_short_loop) {
        return;
    }
    let (loops, defs) = (Loops::new(body), Defs::new(body));
    let short = (0..loops.all.len()).filter(|&id| is_short(body, &loops, id, unrolling));
    let mut chosen: Vec<(usize, Test)> = short.filter_map(|id| Some((id, test(body, &loops, id, &defs)?))).collect();
    chosen.sort_by_key(|&(id, _)| std::cmp::Reverse(loops.all[id].depth));
    chosen.truncate(MOST_LOOPS);
    let preheaders: Vec<Block> = chosen.iter().map(|&(id, _)| loops.make_preheader(body, id)).collect();
    for ((id, test), &preheader) in chosen.iter().zip(&preheaders) {
        unroll(body, loops.blocks(*id), preheader, test, unrolling.prepaid);
    }
    if !chosen.is_empty() {
        super::hoist_and_clean(body);
    }
}

/// A variable that takes the old value of another costs a move in each trip, but none between copies.
fn allowance_for_shifts(body: &Body, back: &Edge) -> usize {
    let params = &body.blocks[back.target].params;
    let first = &params[..params.len().min(MOST_SHIFTED)];
    OPS_PER_SHIFT * back.args.iter().zip(first).filter(|&(arg, param)| arg != param && first.contains(arg)).count()
}

/// Whether a loop is small, calls nothing, and goes round or is left only from its last block.
fn is_short(body: &Body, loops: &Loops, id: usize, unrolling: Unrolling) -> bool {
    let blocks = loops.blocks(id);
    let insts = || blocks.iter().flat_map(|&block| &body.blocks[block].insts);
    let back = body.blocks[blocks[blocks.len() - 1]].terminator.edges.iter().find(|edge| edge.target == blocks[0]);
    let allowance = back.map_or(0, |edge| allowance_for_shifts(body, edge));
    let goes_on = |&block: &Block| {
        loops
            .cfg
            .successors(block)
            .iter()
            .all(|&next| loops.contains(id, next) && !loops.cfg.is_retreating(block, next))
    };
    blocks.len() <= unrolling.most_blocks
        && loops.all[id].is_innermost
        && insts().count() <= unrolling.most_ops + allowance
        && insts().any(|inst| inst.op == Op::Spend) == unrolling.prepaid
        && insts().all(|inst| inst.op.effect() != Effect::Unknown && !inst.op.is_on_terms())
        && blocks.iter().all(|&block| is_copyable(body, block))
        && blocks[..blocks.len() - 1].iter().all(goes_on)
}

fn test(body: &Body, loops: &Loops, id: usize, defs: &Defs) -> Option<Test> {
    let blocks = loops.blocks(id);
    let end = Some(&body.blocks[*blocks.last()?].terminator).filter(|end| end.exit == Exit::Branch)?;
    let back = end.edges.iter().position(|edge| edge.target == blocks[0])?;
    let (op, a, b) = defs.scalar(end.args[0]).filter(|_| !loops.contains(id, end.edges[1 - back].target))?;
    let op = if back == 0 { op } else { op.negated()? };
    [(op, a, b), (op.swapped()?, b, a)].into_iter().find_map(|(op, next, bound)| {
        let (counter, step) =
            defs.with_constant(next, Add).filter(|_| matches!(body.types[next], Ty::I32 | Ty::I64))?;
        let position = body.blocks[blocks[0]].params.iter().position(|&param| param == counter)?;
        let op = match (op, step) {
            (Slt | Sle | Ult | Ule, 1..=LONGEST_STEP) => op,
            (Sgt | Sge | Ugt | Uge, ..0) if step >= -LONGEST_STEP => op,
            (Ne, 1) => Slt,
            (Ne, -1) => Sgt,
            _ => return None,
        };
        let is_fixed = blocks.iter().all(|&block| body.blocks[block].definitions().all(|value| value != bound));
        (is_fixed && end.edges[back].args[position] == next).then_some(Test { back, position, step, op, bound })
    })
}

fn unroll(body: &mut Body, blocks: &[Block], preheader: Block, test: &Test, prepaid: bool) {
    let (header, latch) = (blocks[0], blocks[blocks.len() - 1]);
    let copies: Vec<[Block; 2]> = (0..TRIPS)
        .map(|_| Duplicator::default().copy(body, blocks).blocks)
        .map(|copy| [copy[&header], copy[&latch]])
        .collect();
    let to_copy = |copy: usize, edge: &Edge| Edge::new(copies[copy][0], &edge.args);

    // From a counter that passes the test against `limit`, every one of the trips would go round.
    let entering = body.blocks[preheader].terminator.edges[0].clone();
    let mut builder = Builder::at_end(body, preheader);
    let limit = builder.with(Add, test.bound, -TRIPS * test.step);
    let tests =
        [builder.binary(test.op, entering.args[test.position], limit), builder.binary(test.op, limit, test.bound)];
    builder.branch_on_all(&tests, to_copy(0, &entering), &entering);

    for (number, &[_, latch]) in copies.iter().enumerate() {
        let onward = body.blocks[latch].terminator.edges[test.back].clone();
        let mut builder = Builder::at_end(body, latch);
        if number + 1 < copies.len() {
            builder.jump(to_copy(number + 1, &onward));
            continue;
        }
        if !prepaid {
            let skipped = builder.constant(Scalar::I64, TRIPS - 1);
            builder.effect(Op::Spend, &[skipped]);
        }
        let has_room = builder.binary(test.op, onward.args[test.position], limit);
        builder.branch(has_room, to_copy(0, &onward), Edge::new(header, &onward.args));
    }
}
