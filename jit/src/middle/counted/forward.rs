//! Keeps what one trip stores in a register for the next to load, as in `row[j] = f(row[j - 1])` and
//! `sums[i] += x[j]`.

use super::linear::Sum;
use super::{Counted, Stream};
use hashbrown::HashMap;
use loomvm_lowering::bytecode::{Body, Inst};
use loomvm_lowering::opt::builder::Builder;
use loomvm_lowering::opt::duplicate::Copied;
use loomvm_spec::Op;
use loomvm_spec::ScalarOp::{Add, Bitcast, Mul};
use loomvm_spec::ids::{Block, Value};

/// Changes the fast copy, to which `chunk` jumps, if its only store is such a one.
pub fn forward(
    counted: &Counted<'_>,
    body: &mut Body,
    streams: &HashMap<[Value; 2], Stream>,
    fast: &Copied,
    chunk: Block,
) -> Option<()> {
    // The first and the last block run in every trip.
    let (first, last) = (&body.blocks[counted.blocks[0]].insts, &body.blocks[counted.latch].insts);
    let [store] = counted.insts(body).filter(|inst| inst.op == Op::StoreAt).collect::<Vec<_>>()[..] else {
        return None;
    };
    let stream_of = |inst: &Inst| streams.get(&[inst.args[1], inst.args[2]]);
    let (written, stored) = (stream_of(store).filter(|_| last.contains(store))?, store.args[3]);
    let step = written.step.as_constant().filter(|&step| i32::try_from(step).is_ok())?;
    let reads_last_store = |inst: &&Inst| {
        let is_one_behind = |read: &Stream| {
            read.start == written.start
                && read.step == Sum::constant(step)
                && read.displacement + step == written.displacement
        };
        inst.op == Op::LoadAt
            && body.types[inst.results[0]] == body.types[stored]
            && stream_of(inst).is_some_and(is_one_behind)
    };
    let load = first.iter().take_while(|inst| inst.op != Op::StoreAt).find(reads_last_store)?;
    let (buffer, loaded, ty) = (load.args[0], fast.value(load.results[0]), body.types[stored]);
    counted.lines.is_invariant(buffer).then_some(())?;

    let position = body.blocks[chunk].params[0];
    let mut builder = Builder::at_end(body, chunk);
    let travel = builder.with(Mul, position, step * counted.direction);
    let offset = builder.with(Add, travel, written.displacement - step);
    let initial = builder.value(Op::LoadAt, &[buffer, written.start, offset], ty);
    let (head, kept) = (fast.blocks[&counted.blocks[0]], body.new_value(ty));
    body.blocks[chunk].terminator.edges[0].args.push(initial);
    body.blocks[fast.blocks[&counted.latch]].terminator.edges[0].args.push(fast.value(stored));
    body.blocks[head].params.push(kept);
    let load = body.blocks[head].insts.iter_mut().find(|inst| inst.results.contains(&loaded))?;
    *load = Inst::new(Op::Scalar(Bitcast), &[kept], &[loaded], load.loc);
    Some(())
}
