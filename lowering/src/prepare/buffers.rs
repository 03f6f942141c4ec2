//! Inserts the counting of buffers, which stored bytecode leaves out.
//!
//! Parameters are borrowed from the caller and constants from the program, so code that only reads
//! and writes its buffers counts nothing.

use crate::analysis::Cfg;
use crate::bytecode::{Body, Inst};
use crate::ownership::placement::end_each_once;
use cranelift_entity::SecondaryMap;
use loomvm_spec::ids::Value;
use loomvm_spec::{Op, Ty};

/// Takes an optimized body to counted form. Blocks and values keep their numbers.
pub fn count_buffers(body: &mut Body) {
    if only_borrows(body) {
        return;
    }
    let cfg = Cfg::new(body);
    mark_held(body, &cfg);
    end_each_once(body, &cfg, |ty| ty.is_buffer().then_some(Ty::HeldBuffer));
    for &block in cfg.order() {
        if !body.blocks[block]
            .insts
            .iter()
            .any(|inst| matches!(inst.op, Op::Select | Op::GlobalLoad(_) | Op::GlobalStore(_)))
        {
            continue;
        }
        let mut insts = Vec::with_capacity(body.blocks[block].insts.len());
        for inst in std::mem::take(&mut body.blocks[block].insts) {
            count_word_moves(body, inst, &mut insts);
        }
        body.blocks[block].insts = insts;
    }
}

/// Whether every buffer is a parameter or a constant, and none is kept or returned.
fn only_borrows(body: &Body) -> bool {
    let has_buffer = |values: &[Value]| values.iter().any(|&value| body.types[value].is_buffer());
    let counts = |inst: &Inst| match inst.op {
        Op::Null | Op::Data(_) => false,
        Op::GlobalStore(_) => has_buffer(&inst.args),
        _ => has_buffer(&inst.results),
    };
    !body.types.values().any(|&ty| ty == Ty::HeldBuffer)
        && !body.blocks.values().any(|data| has_buffer(&data.terminator.args) || data.insts.iter().any(counts))
}

/// Retypes each buffer value that may be the only one to name its buffer.
fn mark_held(body: &mut Body, cfg: &Cfg) {
    let is_buffer = |value: Value| body.types[value].is_buffer();
    let mut held: Vec<Value> =
        body.params().iter().copied().filter(|&param| body.types[param] == Ty::HeldBuffer).collect();
    let mut flows_to: SecondaryMap<Value, Vec<Value>> = SecondaryMap::new();
    for data in cfg.order().iter().map(|&block| &body.blocks[block]) {
        for inst in &data.insts {
            for &result in inst.results.iter().filter(|&&result| is_buffer(result)) {
                match inst.op {
                    Op::Null | Op::Data(_) => {}
                    Op::Select => inst.args[1..].iter().for_each(|&choice| flows_to[choice].push(result)),
                    _ => held.push(result),
                }
            }
        }
        for edge in &data.terminator.edges {
            let pairs = edge.args.iter().zip(&body.blocks[edge.target].params);
            pairs.filter(|&(&arg, _)| is_buffer(arg)).for_each(|(&arg, &param)| flows_to[arg].push(param));
        }
    }
    body.types.values_mut().filter(|ty| ty.is_buffer()).for_each(|ty| *ty = Ty::Buffer);
    while let Some(value) = held.pop() {
        body.types[value] = Ty::HeldBuffer;
        held.append(&mut flows_to[value]);
    }
}

/// Spells out the references of the ops that, for the tiers, only move a word.
fn count_word_moves(body: &mut Body, mut inst: Inst, insts: &mut Vec<Inst>) {
    let loc = inst.loc;
    match inst.op {
        Op::Select | Op::GlobalLoad(_) if body.types[inst.results[0]] == Ty::HeldBuffer => {
            let word = body.new_value(Ty::Buffer);
            let held = std::mem::replace(&mut inst.results[0], word);
            insts.extend([inst, Inst::new(Op::Copy, &[word], &[held], loc)]);
        }
        Op::GlobalStore(global) if body.types[inst.args[0]].is_buffer() => {
            let (new, old) = (body.new_value(Ty::HeldBuffer), body.new_value(Ty::HeldBuffer));
            insts.extend([
                Inst::new(Op::Copy, &inst.args, &[new], loc),
                Inst::new(Op::GlobalLoad(global), &[], &[old], loc),
                Inst::new(inst.op, &[new], &[], loc),
                Inst::new(Op::Release, &[old], &[], loc),
            ]);
        }
        _ => insts.push(inst),
    }
}
