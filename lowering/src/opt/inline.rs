//! Replaces calls by the callee's stored body, most rewarding first, within a budget for growth.

use super::duplicate::is_copyable;
use super::loops::Loops;
use super::tail;
use crate::bytecode::{Body, Edge, Exit, Hints, Inst, Module, Terminator, Values};
use hashbrown::HashSet;
use loomvm_spec::ids::{Block, FuncId, Inlined, Keys, Loc, Location, Value};
use loomvm_spec::{Effect, Op, Ty};
use smallvec::SmallVec;

/// How deep inlined calls nest.
const MAX_DEPTH: usize = 8;
/// A callee of this size is about as long as calling it.
const TINY: usize = 12;
/// The largest callee that is inlined outside loops.
const SMALL: usize = 48;
/// The largest callee that is inlined in a loop or a recursion, or where the source says `hot`.
const MEDIUM: usize = 160;
/// The largest callee that is inlined where the source says `inline`.
const LARGE: usize = 1000;
/// What any function may grow by, beyond twice its own size.
const ALLOWANCE: usize = 1200;
/// What is kept for tiny callees, which the last large ones bring with them.
const RESERVE: usize = 2400;

/// Which calls to consider.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Calls {
    All,
    /// Only those that take and give terms, which suit a body that is in optimized form already.
    OfClosures,
}

/// Inlines into `body`, which is that of `function`.
pub fn inline(module: &Module, function: FuncId, body: &mut Body, calls: Calls) {
    let mut budget = ALLOWANCE + if calls == Calls::All { 2 * body.size() } else { 0 };
    let mut reserve = RESERVE;
    let results = &module.functions[function].signature.results;
    for _ in 0..MAX_DEPTH {
        if calls == Calls::All {
            tail::close_loops(function, body);
        }
        body.blocks.keys().for_each(|block| tail::spell_out(body, block, results, Hints::TAIL));
        let mut sites = candidates(module, function, body, calls);
        sites.sort_by_key(|site| (site.size > TINY, std::cmp::Reverse(site.depth), site.size));
        let pay = |funds: &mut usize, size: usize| funds.checked_sub(size).map(|rest| *funds = rest).is_some();
        sites.retain(|site| pay(&mut budget, site.size) || site.size <= 2 * TINY && pay(&mut reserve, site.size));
        if sites.is_empty() {
            break;
        }
        let chosen: HashSet<(Block, usize)> = sites.iter().map(|site| (site.block, site.position)).collect();
        replace_calls(body, |body, place, current, callee, call| {
            let stored = module.functions[callee].body.as_ref().filter(|_| chosen.contains(&place))?;
            Some(splice(stored, body, current, callee, call))
        });
        tail::restore(body);
    }
    tail::restore(body);
    if calls == Calls::All {
        inline_base_case(module, function, body, budget);
    }
}

/// Offers each call, with its first place and the block that it would now end, to `replace`. That
/// gives the block where the caller goes on, if it took the call.
fn replace_calls(
    body: &mut Body,
    mut replace: impl FnMut(&mut Body, (Block, usize), Block, FuncId, &Inst) -> Option<Block>,
) {
    for block in body.blocks.keys() {
        let mut current = block;
        for (position, inst) in std::mem::take(&mut body.blocks[block].insts).into_iter().enumerate() {
            let after = if let Op::Call(callee) = inst.op {
                replace(body, (block, position), current, callee, &inst)
            } else {
                None
            };
            match after {
                Some(after) => current = after,
                None => body.blocks[current].insts.push(inst),
            }
        }
    }
    super::flow::remove_unreachable(body);
}

/// Most calls of a recursion end it, so each recursive call first tries that case itself.
fn inline_base_case(module: &Module, function: FuncId, body: &mut Body, mut budget: usize) {
    let is_allowed =
        |inst: &Inst| !(inst.hints | module.functions[function].hints).intersects(Hints::NO_INLINE | Hints::COLD);
    if !body.insts().any(|inst| inst.op == Op::Call(function) && is_allowed(inst)) {
        return;
    }
    let Some(base) = module.functions[function].body.as_deref().and_then(base_case) else { return };
    let cost = base.size();
    replace_calls(body, |body, _, current, callee, call| {
        budget = budget.checked_sub(cost).filter(|_| callee == function && is_allowed(call))?;
        let after = splice(&base, body, current, callee, call);
        let results: Values = call.results.iter().map(|&result| body.new_value(body.types[result])).collect();
        let (_, general) = body.blocks.last_mut()?;
        general.terminator = Terminator::jump(Edge::new(after, &results), call.loc);
        general.insts.push(Inst { results, ..call.clone() });
        Some(after)
    });
}

/// The first test of a function and the short way from it to a return, if those may be run twice.
/// The other way leads to an empty block, which is the last.
fn base_case(stored: &Body) -> Option<Body> {
    let is_repeatable = |block: Block| {
        let data = &stored.blocks[block];
        let only_reads = |inst: &Inst| {
            matches!(inst.op.effect(), Effect::Pure | Effect::Guarded | Effect::Traps)
                || inst.op == Op::Load && inst.hints.is_empty()
        };
        // The test is made again by the call, so it must be cheap.
        let is_cheap = |inst: &Inst| block != stored.entry() || !inst.op.allocates();
        data.insts.len() <= SMALL
            && data.insts.iter().all(is_cheap)
            && data.insts.iter().all(only_reads)
            && is_copyable(stored, block)
    };
    let test = &stored.blocks[stored.entry()].terminator;
    let way_out = |side: usize| {
        let onward = |&block: &Block| {
            Some(&stored.blocks[block].terminator).filter(|end| end.exit == Exit::Jump).map(|end| end.edges[0].target)
        };
        let way: Vec<Block> = std::iter::successors(Some(test.edges[side].target), onward).take(3).collect();
        let returns = stored.blocks[*way.last()?].terminator.exit == Exit::Return;
        (returns && way.iter().all(|&block| is_repeatable(block))).then_some((side, way))
    };
    if test.exit != Exit::Branch || !is_repeatable(stored.entry()) || stored.size() > LARGE {
        return None;
    }
    let (side, way) = way_out(0).or_else(|| way_out(1))?;
    let mut base = stored.clone();
    base.blocks = [stored.entry()].iter().chain(&way).map(|&block| stored.blocks[block].clone()).collect();
    let general = base.new_block(test.loc);
    for (block, data) in base.blocks.iter_mut() {
        for (position, edge) in data.terminator.edges.iter_mut().enumerate() {
            edge.target = Block::from_u32(block.as_u32() + 1);
            if block == stored.entry() && position != side {
                *edge = Edge::new(general, &[]);
            }
        }
    }
    Some(base)
}

struct Site {
    block: Block,
    position: usize,
    size: usize,
    depth: u32,
}

fn candidates(module: &Module, function: FuncId, body: &Body, calls: Calls) -> Vec<Site> {
    let (mut sites, mut loops) = (Vec::new(), None);
    let recurs = body.insts().any(|inst| inst.op == Op::Call(function));
    for (block, data) in &body.blocks {
        for (position, inst) in data.insts.iter().enumerate() {
            let Op::Call(callee) = inst.op else { continue };
            let Some(stored) = &module.functions[callee].body else { continue };
            let (size, hints) = (stored.size(), inst.hints | module.functions[callee].hints);
            let is_considered =
                calls == Calls::All || module.functions[callee].signature.is_of_terms() && callee != function;
            if size > LARGE || hints.contains(Hints::NO_INLINE) || !is_considered {
                continue;
            }
            let depth = loops.get_or_insert_with(|| Loops::new(body)).depth(block);
            let callers = std::iter::successors(body.locations[inst.loc].inlined, |at| body.locations[at.call].inlined);
            let active = callers.map(|at| at.callee).chain([function]).filter(|&caller| caller == callee).count();
            let limit = match active {
                0 if hints.contains(Hints::INLINE) => LARGE,
                _ if hints.contains(Hints::COLD) => 0,
                0 if depth > 0 || recurs || hints.contains(Hints::HOT) => MEDIUM,
                0 => SMALL,
                // Unrolling a recursion once halves its calls.
                1 if callee == function => SMALL,
                _ => 0,
            };
            if size <= limit {
                sites.push(Site { block, position, size, depth });
            }
        }
    }
    sites
}

/// Ends `block` with a copy of the callee, and gives the block where the caller goes on.
fn splice(stored: &Body, body: &mut Body, block: Block, callee: FuncId, call: &Inst) -> Block {
    let after = body.new_block(call.loc);
    let [blocks, values, keys, locs] =
        [body.blocks.len(), body.types.len(), body.keys.len(), body.locations.len()].map(|count| count as u32);
    let rename = |value: &mut Value| *value = Value::from_u32(value.as_u32() + values);
    let relocate = |loc: &mut Loc| *loc = Loc::from_u32(loc.as_u32() + locs);
    let rekey = |list: &mut Keys| *list = Keys::from_u32(list.as_u32() + keys);
    stored.types.values().for_each(|&ty| _ = body.types.push(ty));
    stored.keys.values().for_each(|list| _ = body.keys.push(list.clone()));
    let inlined = Some(Inlined { callee, call: call.loc });
    stored.locations.values().for_each(|&location| _ = body.locations.push(Location { inlined, ..location }));
    let results: SmallVec<[Ty; 4]> = call.results.iter().map(|&result| body.types[result]).collect();
    for mut data in stored.blocks.values().cloned() {
        data.uses_mut().for_each(rename);
        data.params.iter_mut().for_each(rename);
        for inst in &mut data.insts {
            inst.results.iter_mut().for_each(rename);
            relocate(&mut inst.loc);
            if let Op::Lookup(list) = &mut inst.op {
                rekey(list);
            }
        }
        let terminator = &mut data.terminator;
        relocate(&mut terminator.loc);
        terminator.edges.iter_mut().for_each(|edge| edge.target = Block::from_u32(edge.target.as_u32() + blocks));
        match &mut terminator.exit {
            Exit::Switch(list) => rekey(list),
            Exit::TailCall(again) if *again == callee => {
                *terminator = Terminator::jump(Edge::new(Block::from_u32(blocks), &terminator.args), terminator.loc);
            }
            _ => {}
        }
        let copy = body.blocks.push(data);
        // Under a tail call, the callee's ways out are the caller's own.
        if !call.hints.contains(Hints::TAIL) && body.blocks[copy].terminator.exit.leaves() {
            tail::spell_out(body, copy, &results, Hints::empty());
            let terminator = &mut body.blocks[copy].terminator;
            *terminator = Terminator::jump(Edge::new(after, &terminator.args), terminator.loc);
        }
    }
    let enter = Terminator::jump(Edge::new(Block::from_u32(blocks), &call.args), call.loc);
    body.blocks[after].terminator = std::mem::replace(&mut body.blocks[block].terminator, enter);
    body.blocks[after].params = call.results.clone();
    after
}
