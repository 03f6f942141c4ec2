//! One walk over the instructions, which places each operand.

use super::facts::{Facts, LOOP_EXIT};
use super::moves::sequence;
use super::{Allocation, Graph, Machine, Move, Operand, PReg, PRegSet, REGISTERS, VReg};
use hashbrown::HashMap;
use smallvec::SmallVec;

/// How far a value's successors are followed to find the register that they want.
const HINT_STEPS: usize = 8;

/// What the registers hold. Every other live value is in its slot.
#[derive(Clone, Default)]
pub struct Picture {
    /// Only those of taken registers mean anything.
    holders: [VReg; REGISTERS],
    pub taken: PRegSet,
    /// The registers whose values may not be in their slots.
    pub unsaved: PRegSet,
}

impl Picture {
    pub fn iter(&self) -> impl Iterator<Item = (PReg, VReg)> {
        self.taken.iter().map(|register| (register, self.holder(register)))
    }

    pub fn holder(&self, register: PReg) -> VReg {
        debug_assert!(self.taken.contains(register));
        self.holders[register.index()]
    }

    pub fn find(&self, vreg: VReg) -> Option<PReg> {
        (self.taken & PRegSet::of_class(vreg.class())).iter().find(|register| self.holders[register.index()] == vreg)
    }

    pub fn locate(&self, vreg: VReg) -> Allocation {
        self.find(vreg).map_or(Allocation::slot_of(vreg), Allocation::Register)
    }

    pub fn put(&mut self, register: PReg, vreg: VReg, is_unsaved: bool) {
        self.holders[register.index()] = vreg;
        self.taken = self.taken.with(register);
        self.unsaved = if is_unsaved { self.unsaved.with(register) } else { self.unsaved.without(register) };
    }

    pub fn free(&mut self, register: PReg) {
        (self.taken, self.unsaved) = (self.taken.without(register), self.unsaved.without(register));
    }
}

/// What a scan leaves for the next.
pub struct Experience {
    /// For each value, whether it lived in a register that a call changed while it kept others.
    pub wants_kept: Vec<bool>,
    /// For each value, whether it had to leave its register inside a loop that it was defined before.
    pub leaves_in_loop: Vec<bool>,
    /// Whether any value had to give up its register. If not, another scan would do no better.
    pub was_crowded: bool,
    /// The registers at the end of each block.
    pub exits: Vec<Option<Picture>>,
    /// In code with terms, the registers after each instruction during which a collection can happen.
    pub safepoints: HashMap<usize, Picture>,
}

impl Experience {
    pub fn new<K>(graph: &Graph<K>) -> Self {
        let flags = vec![false; graph.registers];
        Self {
            wants_kept: flags.clone(),
            leaves_in_loop: flags,
            was_crowded: false,
            exits: vec![None; graph.blocks.len()],
            safepoints: HashMap::new(),
        }
    }
}

pub struct Scan<'a, K> {
    pub graph: &'a Graph<K>,
    pub facts: &'a Facts,
    pub machine: Machine,
    pub experience: &'a mut Experience,
    is_final: bool,
    /// The registers at the start of each block.
    pub entries: Vec<Picture>,
    /// The register that each value had last, or is meant to get.
    pub homes: Vec<Option<PReg>>,
    pub now: Picture,
    pub block: usize,
    pub position: usize,
    pub moves: Vec<Move>,
    operands: Vec<Allocation>,
}

impl<'a, K> Scan<'a, K> {
    pub fn new(
        graph: &'a Graph<K>,
        facts: &'a Facts,
        machine: Machine,
        experience: &'a mut Experience,
        is_final: bool,
    ) -> Self {
        Self {
            graph,
            facts,
            machine,
            experience,
            is_final,
            entries: Vec::with_capacity(graph.blocks.len()),
            homes: vec![None; graph.registers],
            now: Picture::default(),
            block: 0,
            position: 0,
            moves: Vec::new(),
            operands: vec![Allocation::Slot(graph.registers as u32); facts.dies.len()],
        }
    }

    /// Gives the moves and the places of all operands, unless this is a rehearsal that taught something.
    pub fn run(mut self) -> Option<(Vec<Move>, Vec<Allocation>)> {
        for (number, block) in self.graph.blocks.iter().enumerate() {
            (self.block, self.position) = (number, block.insts.start);
            self.enter();
            self.entries.push(self.now.clone());
            for position in block.insts.clone() {
                self.position = position;
                self.inst();
                if self.graph.insts[position].may_collect && !self.graph.terms.is_empty() {
                    self.experience.safepoints.insert(position, self.now.clone());
                }
            }
            self.experience.exits[number] = Some(std::mem::take(&mut self.now));
        }
        (self.is_final || !self.experience.was_crowded).then(|| {
            self.match_edges();
            (self.moves, self.operands)
        })
    }

    pub fn distance(&self, vreg: VReg) -> u32 {
        self.facts.distance(vreg, self.block, self.position)
    }

    fn copy(&mut self, from: Allocation, to: PReg) {
        self.moves.push(Move { before: self.position, from, to: Allocation::Register(to) });
    }

    pub fn place(&mut self, register: PReg, vreg: VReg, is_unsaved: bool) {
        self.now.put(register, vreg, is_unsaved);
        self.homes[vreg.index()] = Some(register);
    }

    fn evict(&mut self, register: PReg) {
        let vreg = self.now.holder(register);
        if self.now.unsaved.contains(register) {
            self.moves.push(Move {
                before: self.position,
                from: Allocation::Register(register),
                to: Allocation::slot_of(vreg),
            });
        }
        self.abandon(register);
    }

    /// Frees a register whose value is still live, and which something else saves.
    pub fn abandon(&mut self, register: PReg) {
        let vreg = self.now.holder(register);
        let is_older = |id: usize| self.facts.about[vreg.index()].defined < self.facts.loops[id].span.start;
        self.experience.leaves_in_loop[vreg.index()] |= self.facts.loop_of[self.block].is_some_and(is_older);
        self.experience.was_crowded = true;
        self.now.free(register);
    }

    /// `vreg` and the values that it turns into.
    fn lineage(&self, vreg: VReg) -> impl Iterator<Item = VReg> + use<'a, K> {
        let facts = self.facts;
        std::iter::successors(Some(vreg), |vreg| facts.about[vreg.index()].becomes).take(HINT_STEPS)
    }

    /// The one of `choices` in which `vreg` would spare a move.
    pub fn hinted(&self, vreg: VReg, choices: PRegSet) -> Option<PReg> {
        let homes = self.lineage(vreg).filter_map(|each| self.homes[each.index()]);
        let wishes = self.lineage(vreg).filter_map(|each| self.facts.about[each.index()].wish);
        homes.chain(wishes).find(|&register| choices.contains(register))
    }

    pub fn candidates(&self, vreg: VReg, avoided: PRegSet) -> PRegSet {
        (self.machine.available & PRegSet::of_class(vreg.class())) - avoided
    }

    /// A free register for `vreg`.
    pub fn free_register(&self, vreg: VReg, avoided: PRegSet) -> Option<PReg> {
        let mut free = self.candidates(vreg, avoided) - self.now.taken;
        if self.experience.wants_kept[vreg.index()] && !(free & self.machine.kept).is_empty() {
            free = free & self.machine.kept;
        }
        // What the loop's head has in a register will want that register back.
        let head = self.facts.loop_of[self.block].and_then(|id| self.entries.get(self.facts.loops[id].head));
        let unclaimed = free - head.map_or(PRegSet::EMPTY, |head| head.taken);
        let by_preference = [unclaimed - self.machine.kept, unclaimed, free - self.machine.kept, free];
        self.hinted(vreg, free).or_else(|| by_preference.into_iter().find_map(PRegSet::first))
    }

    /// The one of `choices` whose value is needed latest, and how late.
    pub fn least_needed(&self, choices: PRegSet) -> Option<(u32, PReg)> {
        let each =
            (choices & self.now.taken).iter().map(|register| (self.distance(self.now.holder(register)), register));
        each.max_by_key(|&(distance, register)| (distance, !self.now.unsaved.contains(register)))
    }

    /// A register for `vreg`, which another value may have to leave.
    fn take_register(&mut self, vreg: VReg, avoided: PRegSet) -> PReg {
        self.free_register(vreg, avoided).unwrap_or_else(|| {
            let (_, register) =
                self.least_needed(self.candidates(vreg, avoided)).expect("no instruction reads every register");
            self.evict(register);
            register
        })
    }

    fn load(&mut self, vreg: VReg, avoided: PRegSet) -> PReg {
        self.now.find(vreg).unwrap_or_else(|| {
            let register = self.take_register(vreg, avoided);
            self.copy(Allocation::slot_of(vreg), register);
            self.place(register, vreg, false);
            register
        })
    }

    fn relocate(&mut self, from: PReg, to: PReg) {
        self.copy(Allocation::Register(from), to);
        self.now.put(to, self.now.holder(from), self.now.unsaved.contains(from));
        self.now.free(from);
    }

    fn inst(&mut self) {
        let (operands, first) =
            (&self.graph.insts[self.position].operands[..], self.facts.first_operands[self.position]);
        let dies = &self.facts.dies[first..first + operands.len()];
        let blocked = self.satisfy_fixed(operands, dies);
        let overwrites = matches!(operands.first(), Some(Operand::Overwrite(_)));
        let in_place =
            operands.iter().filter(|operand| operand.is_read()).filter_map(|operand| self.now.find(operand.vreg()));
        let mut busy = blocked | in_place.collect();
        for (position, &operand) in operands.iter().enumerate() {
            let register = match operand {
                Operand::Use(_) if overwrites && position == 1 => continue,
                Operand::Use(vreg) => self.load(vreg, busy),
                Operand::Any(vreg) if !dies[position] && self.is_worth_loading(vreg, busy) => self.load(vreg, busy),
                Operand::Scratch(vreg) => self.take_register(vreg, busy),
                Operand::FixedUse(_, register) | Operand::FixedDef(_, register) => register,
                _ => continue,
            };
            busy = busy.with(register);
            self.operands[first + position] = Allocation::Register(register);
        }
        for (position, &operand) in operands.iter().enumerate() {
            if let Operand::Any(vreg) = operand {
                self.operands[first + position] = self.now.locate(vreg);
            }
        }
        if overwrites {
            let register = self.overwritable(operands, dies[1], busy);
            self.operands[first..first + 2].fill(Allocation::Register(register));
        }
        for (operand, _) in operands.iter().zip(dies).filter(|(operand, dies)| operand.is_read() && **dies) {
            self.now.find(operand.vreg()).into_iter().for_each(|register| self.now.free(register));
        }
        for (position, &operand) in operands.iter().enumerate() {
            let register = match (operand, self.operands[first + position]) {
                (Operand::Def(vreg), _) => self.take_register(vreg, blocked),
                (Operand::Overwrite(_) | Operand::FixedDef(..), Allocation::Register(register)) => register,
                _ => continue,
            };
            self.operands[first + position] = Allocation::Register(register);
            if !dies[position] {
                self.define(register, operand.vreg());
            }
        }
    }

    pub fn define(&mut self, register: PReg, vreg: VReg) {
        self.place(register, vreg, true);
        for later in self.lineage(vreg) {
            self.homes[later.index()].get_or_insert(register);
        }
    }

    /// A rehearsal loads what a loop reads from memory, if there is room, so that its head gets it next time.
    fn is_worth_loading(&self, vreg: VReg, avoided: PRegSet) -> bool {
        let has_room = || {
            self.free_register(vreg, avoided).is_some()
                || self.least_needed(self.candidates(vreg, avoided)).is_some_and(|(distance, _)| distance >= LOOP_EXIT)
        };
        !self.is_final && self.facts.loop_of[self.block].is_some() && self.now.find(vreg).is_none() && has_room()
    }

    /// A register with the value of the second operand, which nothing needs afterwards.
    fn overwritable(&mut self, operands: &[Operand], source_dies: bool, busy: PRegSet) -> PReg {
        let (result, source) = (operands[0].vreg(), operands[1].vreg());
        let from = self.now.locate(source);
        if let Some(own) = from.register() {
            if source_dies {
                return own;
            }
            // Either value may be the one that moves.
            let is_wanted = self.hinted(result, PRegSet::EMPTY.with(own)).is_some();
            if let Some(other) = self
                .free_register(source, busy)
                .filter(|_| is_wanted && self.facts.about[source.index()].wish.is_none())
            {
                self.relocate(own, other);
                return own;
            }
            let is_full = self.free_register(result, busy).is_none();
            let later = self.facts.distance(source, self.block, self.position + 1);
            if is_full && self.least_needed(self.candidates(result, busy)).is_none_or(|(distance, _)| distance < later)
            {
                self.evict(own);
                return own;
            }
        }
        let register = self.take_register(result, busy);
        self.copy(from, register);
        register
    }

    /// Clears the registers that the instruction names, and fills those that it reads. Gives them all.
    fn satisfy_fixed(&mut self, operands: &[Operand], dies: &[bool]) -> PRegSet {
        let mut changed = self.graph.insts[self.position].clobbers;
        if changed.is_empty()
            && !operands.iter().any(|each| matches!(each, Operand::FixedUse(..) | Operand::FixedDef(..)))
        {
            return changed;
        }
        let mut reads: SmallVec<[(Allocation, Allocation); 8]> = SmallVec::new();
        let mut blocked = changed;
        for &operand in operands {
            let (Operand::FixedUse(vreg, register) | Operand::FixedDef(vreg, register)) = operand else { continue };
            blocked = blocked.with(register);
            if operand.is_read() {
                reads.push((self.now.locate(vreg), Allocation::Register(register)));
            }
            changed = changed.with(register);
        }
        let sources: PRegSet = reads.iter().filter_map(|read| read.0.register()).collect();
        let is_needed = |vreg: VReg| {
            let mut mentions = operands.iter().zip(dies).filter(|(operand, _)| operand.vreg() == vreg).peekable();
            mentions.peek().is_none()
                || mentions.any(|(operand, &dies)| !dies || !matches!(operand, Operand::FixedUse(..)))
        };
        let mut displaced: SmallVec<[PReg; 16]> = (changed & self.now.taken).iter().collect();
        displaced.sort_by_cached_key(|&register| {
            self.facts.distance(self.now.holder(register), self.block, self.position + 1)
        });
        let is_call_that_keeps = (self.machine.available - self.machine.kept - changed).is_empty();
        for register in displaced {
            let vreg = self.now.holder(register);
            if is_needed(vreg) {
                self.experience.wants_kept[vreg.index()] |=
                    is_call_that_keeps && (changed & self.machine.kept).is_empty();
                self.experience.was_crowded = true;
                self.rescue(register, blocked | sources);
            } else {
                self.now.free(register);
            }
        }
        let spare = Allocation::Slot(self.graph.registers as u32);
        sequence(&reads, |_| spare, |from, to| self.moves.push(Move { before: self.position, from, to }));
        blocked
    }

    /// Moves a value to another register, unless every other holds one that is needed sooner.
    fn rescue(&mut self, register: PReg, avoided: PRegSet) {
        let vreg = self.now.holder(register);
        let own = self.facts.distance(vreg, self.block, self.position + 1);
        let other = self.free_register(vreg, avoided).or_else(|| {
            let is_outside = |&(distance, _): &(u32, PReg)| distance / LOOP_EXIT > own / LOOP_EXIT;
            let (_, other) = self.least_needed(self.candidates(vreg, avoided)).filter(is_outside)?;
            self.evict(other);
            Some(other)
        });
        match other {
            Some(other) => self.relocate(register, other),
            None => self.evict(register),
        }
    }
}
