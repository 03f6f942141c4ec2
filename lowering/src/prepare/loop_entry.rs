//! Turns a running loop into a function, so that the interpreter can leave it by a tail call and
//! the JIT needs to know nothing of such entries.

use super::count_buffers;
use crate::analysis::{Cfg, Dominators, Liveness, Numbering, Roots};
use crate::bytecode::{BlockData, Body, Edge, Exit, Inst, Terminator, Values};
use crate::opt::peel::peel_around;
use cranelift_entity::SecondaryMap;
use hashbrown::HashSet;
use loomvm_spec::ids::{Block, Value};
use loomvm_spec::{Op, Trap, Ty};

/// Renaming costs blocks times redefined values. Past this, a loop finishes in the interpreter.
const MOST_RENAMING: usize = 1 << 24;

/// The rest of a function, from the head of one of its loops.
pub struct LoopEntry {
    /// In optimized form, though worth optimizing again.
    pub body: Body,
    /// For each parameter, the value of the original body that it takes. A held buffer is handed over.
    pub args: Vec<Value>,
}

/// The entry at `head` of an optimized body.
pub fn loop_entry(original: &Body, head: Block) -> Option<LoopEntry> {
    // Which buffers are held is as the interpreter has it, though a peeled first trip might only borrow one.
    let mut counted = original.clone();
    count_buffers(&mut counted);
    let Some(peeled) = peel_around(original, head) else {
        return enter_at(original, head, |value| counted.types[value]);
    };
    let unpeeled = |value: Value| peeled.originals.get(&value).copied().unwrap_or(value);
    let mut entry = enter_at(&peeled.body, peeled.block, |value| counted.types[unpeeled(value)])?;
    entry.args.iter_mut().for_each(|arg| *arg = unpeeled(*arg));
    Some(entry)
}

/// `passed_as` gives the type with which a live value arrives.
fn enter_at(original: &Body, head: Block, passed_as: impl Fn(Value) -> Ty) -> Option<LoopEntry> {
    let cfg = Cfg::new(original);
    let roots = Roots::new(original, &cfg);
    let liveness = Liveness::new(original, &cfg, Numbering::of_type(original, |ty| !ty.is_linear()));

    let head_params = &original.blocks[head].params;
    let held = roots.sets.members(roots.on_entry(head)).into_iter().map(|root| roots.numbering.value(root));
    let mut incoming = liveness.values(liveness.live_in(head));
    incoming.extend(held.filter(|value| !head_params.contains(value)));

    let mut body = original.clone();
    let constants = take_constants(&mut body, &mut incoming);
    let preheader = add_preheader(&mut body, &cfg, head);
    let (entry, loc) = (body.entry(), body.blocks[head].terminator.loc);
    let mut params: Values = head_params.iter().map(|&param| body.new_value(passed_as(param))).collect();
    let terminator = Terminator::jump(Edge::new(preheader, &params), loc);
    body.blocks[entry] = BlockData { params: Values::new(), insts: constants, terminator };

    let cfg = Cfg::new(&body);
    for (_, data) in body.blocks.iter_mut().filter(|&(block, _)| !cfg.is_reachable(block)) {
        let terminator = Terminator::new(Exit::Trap(Trap::Unreachable), &[], [], loc);
        *data = BlockData { params: Values::new(), insts: Vec::new(), terminator };
    }
    // An outer loop defines some of the incoming values again, so those need a second name.
    let still_defined: HashSet<Value> = body.blocks.values().flat_map(BlockData::definitions).collect();
    let (mut redefined, mut first_names) = (Vec::new(), Vec::new());
    for &value in &incoming {
        if still_defined.contains(&value) {
            redefined.push(value);
            first_names.push(body.new_value(passed_as(value)));
            params.extend(first_names.last().copied());
        } else {
            body.types[value] = passed_as(value);
            params.push(value);
        }
    }
    body.blocks[entry].params = params;
    if redefined.len() * cfg.order().len() > MOST_RENAMING {
        return None;
    }
    let is_needed = |block: Block, value: Value| {
        let block = if block == preheader { head } else { block };
        let is_held = roots.numbering.get(value).is_some_and(|root| roots.sets.contains(roots.on_entry(block), root));
        liveness.contains(liveness.live_in(block), value)
            || (is_held && !original.blocks[block].params.contains(&value))
    };
    rename(&mut body, &cfg, &Numbering::new(redefined), first_names, is_needed);
    Some(LoopEntry { body, args: head_params.iter().copied().chain(incoming).collect() })
}

/// Takes out the ops that define constants among `incoming`: the interpreter may keep those in no slot,
/// and the compiler does better for knowing them.
fn take_constants(body: &mut Body, incoming: &mut Vec<Value>) -> Vec<Inst> {
    let mut remaining: HashSet<Value> = incoming.iter().copied().collect();
    let mut constants = Vec::new();
    let types = &body.types;
    let is_constant =
        |inst: &Inst| matches!(inst.op, Op::Const(_) | Op::Data(_) | Op::Null) && !types[inst.results[0]].is_linear();
    for data in body.blocks.values_mut() {
        constants.extend(data.insts.extract_if(.., |inst| is_constant(inst) && remaining.remove(&inst.results[0])));
    }
    incoming.retain(|value| remaining.contains(value));
    constants
}

/// Leads the edges from outside the loop through one block, which keeps an inner loop a loop of its own.
fn add_preheader(body: &mut Body, cfg: &Cfg, head: Block) -> Block {
    let dominators = Dominators::new(cfg);
    let loc = body.blocks[head].terminator.loc;
    let preheader = body.new_block(loc);
    let params: Values =
        body.blocks[head].params.clone().into_iter().map(|param| body.new_value(body.types[param])).collect();
    body.blocks[preheader].terminator = Terminator::jump(Edge::new(head, &params), loc);
    body.blocks[preheader].params = params;
    for &outside in cfg.predecessors(head).iter().filter(|&&from| !dominators.dominates(head, from)) {
        let edges = body.blocks[outside].terminator.edges.iter_mut();
        edges.filter(|edge| edge.target == head).for_each(|edge| edge.target = preheader);
    }
    preheader
}

/// Restores SSA form by passing each redefined value to every join that needs it.
fn rename(
    body: &mut Body,
    cfg: &Cfg,
    redefined: &Numbering,
    first_names: Vec<Value>,
    is_needed: impl Fn(Block, Value) -> bool,
) {
    let passed_to = |block: Block| {
        let is_join = cfg.predecessors(block).len() > 1;
        let is_needed = &is_needed;
        redefined.values().iter().enumerate().filter(move |&(_, &value)| is_join && is_needed(block, value))
    };
    let mut names_at_end: SecondaryMap<Block, Vec<Value>> = SecondaryMap::new();
    for &block in cfg.order() {
        let mut names =
            cfg.predecessors(block).first().map_or_else(|| first_names.clone(), |&from| names_at_end[from].clone());
        for (number, &value) in passed_to(block) {
            names[number] = body.new_value(body.types[value]);
            body.blocks[block].params.push(names[number]);
        }
        let data = &mut body.blocks[block];
        // A block that defines a value uses only that definition.
        for (value, number) in data.definitions().filter_map(|value| Some((value, redefined.get(value)?))) {
            names[number as usize] = value;
        }
        for used in data.uses_mut() {
            *used = redefined.get(*used).map_or(*used, |number| names[number as usize]);
        }
        for edge in &mut data.terminator.edges {
            edge.args.extend(passed_to(edge.target).map(|(number, _)| names[number]));
        }
        names_at_end[block] = names;
    }
}
