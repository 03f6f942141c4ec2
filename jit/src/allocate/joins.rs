//! What the registers hold at the start of a block, and the moves that make each edge agree.

use super::facts::LOOP_EXIT;
use super::moves::sequence;
use super::scan::{Picture, Scan};
use super::{Allocation, Move, PReg, PRegSet, VReg};

impl<K> Scan<'_, K> {
    fn exit(&self, block: usize) -> &Picture {
        self.experience.exits[block].as_ref().expect("the block has been scanned")
    }

    /// Of `blocks`, the one that is likely to run and leaves the most in registers.
    fn best_of(&self, blocks: impl DoubleEndedIterator<Item = usize>) -> Option<usize> {
        let scanned = blocks.filter(|&block| self.experience.exits[block].is_some());
        scanned.max_by_key(|&block| {
            let useful = self.exit(block).iter().filter(|&(_, vreg)| self.facts.is_live_in(self.block, vreg));
            (!self.graph.blocks[block].is_cold, useful.count(), std::cmp::Reverse(block))
        })
    }

    pub(super) fn enter(&mut self) {
        let (number, block) = (self.block, &self.graph.blocks[self.block]);
        let earlier = || block.predecessors.iter().copied().filter(|&from| from < number);
        let model = if let [only] = block.predecessors[..] { Some(only) } else { self.best_of(earlier()) };
        let Some(model) = model else { return };
        let before = self.exit(model).clone();
        for (register, vreg) in before.iter().filter(|&(_, vreg)| self.facts.is_live_in(number, vreg)) {
            self.now.put(register, vreg, before.unsaved.contains(register));
        }
        for other in earlier().filter(|&other| other != model) {
            self.meet(other);
        }
        let latch = self.best_of(block.predecessors.iter().copied().filter(|&from| from >= number));
        let wanted = latch.map(|latch| self.exit(latch).clone());
        if let Some(wanted) = &wanted {
            self.drop_unwanted(wanted);
        }
        let mut unplaced = Vec::new();
        for (position, &param) in block.params.iter().enumerate() {
            let passed = |from: usize| self.graph.blocks[from].args[position];
            let register = before.find(passed(model));
            let is_wanted = match (&wanted, latch) {
                (Some(wanted), Some(latch)) => wanted.find(passed(latch)).is_some(),
                _ => {
                    earlier().count() < block.predecessors.len()
                        || earlier().any(|from| self.exit(from).find(passed(from)).is_some())
                }
            };
            if is_wanted && self.facts.about[param.index()].last >= self.position as u32 {
                let free = self.candidates(param, self.now.taken);
                let choices = if self.experience.wants_kept[param.index()] { free & self.machine.kept } else { free };
                let own = register.filter(|&own| choices.contains(own));
                match self.homes[param.index()].filter(|&home| choices.contains(home)).or(own) {
                    Some(register) => self.define(register, param),
                    None => unplaced.push(param),
                }
            }
        }
        for param in unplaced {
            self.experience.was_crowded |= self.free_register(param, PRegSet::EMPTY).is_none();
            self.room_for(param).into_iter().for_each(|register| self.define(register, param));
        }
        if let Some(wanted) = &wanted {
            self.load_wanted(wanted);
        }
    }

    /// Takes in another edge. It must load what it lacks, which is worth it only for what this loop uses.
    fn meet(&mut self, other: usize) {
        for (register, vreg) in self.now.clone().iter() {
            match self.exit(other).find(vreg) {
                Some(there) if self.exit(other).unsaved.contains(there) => self.now.put(register, vreg, true),
                Some(_) => {}
                None if self.graph.blocks[other].is_cold => {}
                None if self.facts.loop_of[self.block].is_some() && self.distance(vreg) < LOOP_EXIT => {}
                None => self.abandon(register),
            }
        }
    }

    /// At a loop's head, lets go of what did not last to its end, and saves what will have to leave.
    fn drop_unwanted(&mut self, wanted: &Picture) {
        for (register, vreg) in self.now.clone().iter() {
            let must_move = |there: PReg| self.machine.kept.contains(there) && !self.machine.kept.contains(register);
            match wanted.find(vreg) {
                Some(there) if !(must_move(there) && self.experience.wants_kept[vreg.index()]) => {
                    let is_unsaved =
                        self.now.unsaved.contains(register) && !self.experience.leaves_in_loop[vreg.index()];
                    self.now.put(register, vreg, is_unsaved);
                }
                _ => self.abandon(register),
            }
        }
    }

    fn load_wanted(&mut self, wanted: &Picture) {
        for (_, vreg) in wanted.iter() {
            if self.facts.is_live_in(self.block, vreg)
                && self.now.find(vreg).is_none()
                && self.distance(vreg) < LOOP_EXIT
            {
                self.room_for(vreg).into_iter().for_each(|register| self.place(register, vreg, false));
            }
        }
    }

    /// A register that is free, or whose value is needed later than `vreg`.
    fn room_for(&self, vreg: VReg) -> Option<PReg> {
        self.free_register(vreg, PRegSet::EMPTY).or_else(|| {
            let (distance, register) = self.least_needed(self.candidates(vreg, PRegSet::EMPTY))?;
            (distance > self.distance(vreg)).then_some(register)
        })
    }

    pub(super) fn match_edges(&mut self) {
        let (mut moves, mut copies) = (Vec::new(), Vec::new());
        for (number, block) in self.graph.blocks.iter().enumerate() {
            let [target] = block.successors[..] else { continue };
            let (from, to, params) = (self.exit(number), &self.entries[target], &self.graph.blocks[target].params);
            copies.clear();
            for (&param, &arg) in params.iter().zip(&block.args) {
                copies.push((from.locate(arg), to.locate(param)));
            }
            for (register, vreg) in to.iter().filter(|&(_, vreg)| self.facts.is_live_in(target, vreg)) {
                copies.push((from.locate(vreg), Allocation::Register(register)));
            }
            for register in from.unsaved.iter() {
                let vreg = from.holder(register);
                if self.facts.is_live_in(target, vreg) && to.find(vreg).is_none_or(|there| !to.unsaved.contains(there))
                {
                    copies.push((Allocation::Register(register), Allocation::slot_of(vreg)));
                }
            }
            let spare = |like: Allocation| {
                let free = like.register().and_then(|like| {
                    ((self.machine.available & PRegSet::of_class(like.class())) - from.taken - to.taken).first()
                });
                free.map_or(Allocation::Slot(self.graph.registers as u32), Allocation::Register)
            };
            sequence(&copies, spare, |from, to| moves.push(Move { before: block.insts.end - 1, from, to }));
        }
        self.moves.append(&mut moves);
    }
}
