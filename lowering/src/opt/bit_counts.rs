//! A loop that only clears the lowest set bit of a word until none is left, and counts its trips, is a `popcount`.

use super::Defs;
use super::builder::Builder;
use crate::bytecode::{BlockData, Body, Exit, Inst};
use loomvm_spec::ScalarOp::*;
use loomvm_spec::ids::{Block, Value};
use loomvm_spec::{Op, Scalar};

/// The word's decrement, the `and`, the test and the count.
const OPS: usize = 4;

/// Replaces such loops of one block, in a body that [`clean`](super::clean) has left.
pub fn recognize(body: &mut Body) {
    let (mut defs, mut changed) = (None, false);
    for block in body.blocks.keys() {
        let data = &body.blocks[block];
        let goes_round = data.terminator.edges.iter().position(|edge| edge.target == block);
        if let Some(back) = goes_round.filter(|_| data.insts.len() == OPS && data.terminator.exit == Exit::Branch)
            && let Some(found) = variables(data, back, defs.get_or_insert_with(|| Defs::new(body)))
        {
            changed |= replace(body, block, back, found).is_some();
        }
    }
    if changed {
        super::clean(body);
    }
}

/// The word and the count, each with its next value.
fn variables(data: &BlockData, back: usize, defs: &Defs) -> Option<[(Value, Value); 2]> {
    let (&[a, b], &[next_a, next_b]) = (&data.params[..], &data.terminator.edges[back].args[..]) else { return None };
    let (tested, bound) = defs.with_constant(data.terminator.args[0], if back == 0 { Ne } else { Eq })?;
    let is_counting = |&[(word, rest), (count, more)]: &[(Value, Value); 2]| {
        let is_decrement = |value| defs.with_constant(value, Add) == Some((word, -1));
        let clears =
            defs.operands(rest, And).is_some_and(|(x, y)| x == word && is_decrement(y) || y == word && is_decrement(x));
        clears && (tested, bound) == (rest, 0) && defs.with_constant(more, Add) == Some((count, 1))
    };
    [[(a, next_a), (b, next_b)], [(b, next_b), (a, next_a)]].into_iter().find(is_counting)
}

/// Goes straight to the last trip, so that every value of the loop is what it would have been.
fn replace(body: &mut Body, block: Block, back: usize, [(word, _), (count, _)]: [(Value, Value); 2]) -> Option<()> {
    let is_word = |value: Value| body.types[value].scalar().filter(|ty| matches!(ty, Scalar::I32 | Scalar::I64));
    let (word_type, count_type) = (is_word(word)?, is_word(count)?);
    let (last_trip, exit) =
        (std::mem::take(&mut body.blocks[block].insts), body.blocks[block].terminator.edges[1 - back].clone());
    let (first_word, first_count) = (body.new_value(word_type.into()), body.new_value(count_type.into()));
    body.blocks[block]
        .params
        .iter_mut()
        .for_each(|param| *param = if *param == word { first_word } else { first_count });
    let mut builder = Builder::at_end(body, block);
    // A word of zero takes one trip too, and stays zero.
    let bits = builder.value(Op::Scalar(Popcount), &[first_word], word_type.into());
    let trips = builder.with(MaxS, bits, 1);
    let trips = builder.convert(if count_type == Scalar::I64 { ExtU } else { Trunc }, trips, count_type);
    let total = builder.binary(Add, first_count, trips);
    let minus_one = builder.constant(count_type, -1);
    builder.push(Inst::new(Op::Scalar(Add), &[total, minus_one], &[count], builder.loc));
    let (zeros, top) = (
        builder.value(Op::Scalar(Clz), &[first_word], word_type.into()),
        builder.constant(word_type, word_type.min_signed()),
    );
    let highest = builder.binary(ShrU, top, zeros);
    builder.push(Inst::new(Op::Scalar(And), &[highest, first_word], &[word], builder.loc));
    // The last trip leaves nothing, which the passes could not see for themselves.
    for inst in last_trip {
        let zero = Inst::new(Op::Const(0), &[], &inst.results, inst.loc);
        builder.push(if inst.op == Op::Scalar(And) { zero } else { inst });
    }
    builder.jump(exit);
    Some(())
}
