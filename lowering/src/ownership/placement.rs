//! Makes automatically managed values linear, by ending each where it stops being live (O16 to O18).
//! Pointers are placed this way by the checker, and held buffers just before code generation.

use crate::analysis::{Cfg, Liveness, Numbering};
use crate::bytecode::{Body, Exit, Inst, Values};
use loomvm_spec::ids::{Block, Loc, Value};
use loomvm_spec::sets::Set;
use loomvm_spec::{Op, Ty};
use smallvec::SmallVec;

/// Inserts copies and releases, and splits edges to hold them.
///
/// `managed` gives, for each type concerned, the type of its values that hold a reference.
pub(crate) fn end_each_once(body: &mut Body, cfg: &Cfg, managed: fn(Ty) -> Option<Ty>) {
    let numbering = Numbering::of_type(body, |ty| managed(ty) == Some(ty));
    let liveness = Liveness::new(body, cfg, numbering);
    let mut placer = Placer { body, liveness, managed };
    for &block in cfg.order() {
        let live_out = placer.liveness.live_out(cfg, block);
        let live = placer.liveness.with(live_out, placer.body.blocks[block].terminator.uses());
        let mut insts = placer.place_insts(block, live);
        placer.place_terminator(block, live, &mut insts);
        placer.body.blocks[block].insts = insts;
    }
}

struct Placer<'a> {
    body: &'a mut Body,
    liveness: Liveness,
    managed: fn(Ty) -> Option<Ty>,
}

impl Placer<'_> {
    /// The ops of `block`, given what is live at its terminator.
    fn place_insts(&mut self, block: Block, mut live: Set) -> Vec<Inst> {
        let mut reversed = Vec::with_capacity(self.body.blocks[block].insts.len());
        for mut inst in std::mem::take(&mut self.body.blocks[block].insts).into_iter().rev() {
            let (live_after, loc) = (live, inst.loc);
            self.release_dead(&inst.results, live_after, loc, &mut reversed);
            live = self.liveness.without(live, inst.results.iter().copied());
            let mut before = Vec::new();
            for arg in inst.args.iter_mut().rev() {
                let value = *arg;
                if self.liveness.numbering.get(value).is_none() {
                    continue;
                }
                let is_last_use = !self.liveness.contains(live, value);
                live = self.liveness.with(live, [value]);
                // A store to a global takes a reference of its own, once placement is done.
                let ends = inst.op.ends(self.body.types[value]) && !matches!(inst.op, Op::GlobalStore(_));
                match (ends, is_last_use) {
                    (false, true) => reversed.push(Inst::new(Op::Release, &[value], &[], loc)),
                    // The caller's pointer covers the callee's (O17).
                    (true, false) if self.liveness.contains(live_after, value) => {
                        self.derive(Op::Borrow, arg, self.body.types[value], loc, &mut before);
                    }
                    (true, false) => self.derive(Op::Copy, arg, self.body.types[value], loc, &mut before),
                    _ => {}
                }
            }
            reversed.push(inst);
            reversed.append(&mut before);
        }
        let data = &self.body.blocks[block];
        let first_loc = reversed.last().map_or(data.terminator.loc, |inst| inst.loc);
        self.release_dead(&data.params, live, first_loc, &mut reversed);
        reversed.reverse();
        reversed
    }

    fn place_terminator(&mut self, block: Block, live: Set, insts: &mut Vec<Inst>) {
        let terminator = &mut self.body.blocks[block].terminator;
        let (exit, loc) = (terminator.exit, terminator.loc);
        if exit.leaves() {
            let mut results = std::mem::take(&mut terminator.args);
            let wanted: Vec<_> = results.iter().map(|&result| (self.managed)(self.body.types[result])).collect();
            self.hand_over(&mut results, &wanted, Set::EMPTY, loc, insts);
            self.body.blocks[block].terminator.args = results;
            return;
        }
        for index in 0..terminator.edges.len() {
            let edge = &mut self.body.blocks[block].terminator.edges[index];
            let (target, mut args) = (edge.target, std::mem::take(&mut edge.args));
            let param_types = self.body.blocks[target].params.iter().map(|&param| self.body.types[param]);
            let wanted: SmallVec<[_; 4]> =
                param_types.map(|ty| (self.managed)(ty).filter(|&held| held == ty)).collect();
            let mut on_edge = Vec::new();
            let needed = self.hand_over(&mut args, &wanted, self.liveness.live_in(target), loc, &mut on_edge);
            let retiring = self.liveness.sets.difference(live, needed);
            on_edge.extend(
                self.liveness.values(retiring).into_iter().map(|value| Inst::new(Op::Release, &[value], &[], loc)),
            );
            self.body.blocks[block].terminator.edges[index].args = args;
            if exit == Exit::Jump {
                insts.append(&mut on_edge);
            } else if !on_edge.is_empty() {
                let middle = self.body.split_edge(block, index);
                self.body.blocks[middle].insts = on_edge;
            }
        }
    }

    /// Gives each operand that has a `wanted` type a reference of its own: its last use moves, and
    /// the others copy. Returns `needed` with the values that moved.
    fn hand_over(
        &mut self,
        args: &mut Values,
        wanted: &[Option<Ty>],
        mut needed: Set,
        loc: Loc,
        insts: &mut Vec<Inst>,
    ) -> Set {
        for (arg, ty) in args.iter_mut().zip(wanted).filter_map(|(arg, &ty)| Some((arg, ty?))) {
            if self.body.types[*arg] == ty && !self.liveness.contains(needed, *arg) {
                needed = self.liveness.with(needed, [*arg]);
            } else {
                self.derive(Op::Copy, arg, ty, loc, insts);
            }
        }
        needed
    }

    /// Replaces `operand` by the result of `op` on it.
    fn derive(&mut self, op: Op, operand: &mut Value, ty: Ty, loc: Loc, insts: &mut Vec<Inst>) {
        let source = std::mem::replace(operand, self.body.new_value(ty));
        insts.push(Inst::new(op, &[source], &[*operand], loc));
    }

    fn release_dead(&self, defined: &[Value], live: Set, loc: Loc, insts: &mut Vec<Inst>) {
        let is_dead =
            |&&value: &&Value| self.liveness.numbering.get(value).is_some() && !self.liveness.contains(live, value);
        insts.extend(defined.iter().rev().filter(is_dead).map(|&value| Inst::new(Op::Release, &[value], &[], loc)));
    }
}
