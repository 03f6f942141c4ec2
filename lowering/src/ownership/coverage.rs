//! Decides, over the whole graph, which borrows their anchors outlast (O21 to O24).
//!
//! A borrow's *family* is its result and the copies, moves and borrows of that. Its *anchor* is the
//! handle that it borrows from. A covered family holds no reference.

use super::{Point, points};
use crate::analysis::{Cfg, Liveness, Numbering};
use crate::bytecode::Body;
use cranelift_entity::SecondaryMap;
use hashbrown::HashMap;
use loomvm_spec::Op;
use loomvm_spec::ids::{Block, Value};
use loomvm_spec::sets::Set;
use std::ops::Range;

/// Whether releasing a member keeps its object alive.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ReleaseIs {
    /// The rule of the language, with the exception of O24.
    AUse,
    /// What memory safety needs: releasing an unprotected pointer touches nothing.
    Harmless,
}

/// Why a family is not covered. A reason that the language requires comes before one that is only unproved.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Reason {
    Returned,
    /// One op uses a member and ends the anchor.
    SharedOp,
    /// A member is live after the anchor ends.
    Outlives,
    BranchArgument,
    Selected,
}

pub(crate) struct Uncovered {
    /// The borrow's result.
    pub pointer: Value,
    pub anchor: Value,
    pub borrow: Point,
    pub reason: Reason,
    /// Where coverage ends, or can no longer be proved.
    pub at: Point,
    pub final_use: Point,
}

struct Family {
    pointer: Value,
    anchor: Value,
    borrow: Point,
    /// In reverse postorder.
    uses: Vec<Point>,
    /// With whether the member at fault is live beyond that block.
    fault: Option<(Reason, Point, bool)>,
}

#[derive(Default)]
struct Anchor {
    /// The numbers of all members of its families.
    members: Range<u32>,
    ends: Vec<Point>,
}

pub(crate) struct Coverage<'a> {
    body: &'a Body,
    cfg: &'a Cfg,
    families: Vec<Family>,
    family_of: SecondaryMap<Value, Option<u32>>,
    members: Vec<Value>,
    anchors: HashMap<Value, Anchor>,
}

impl<'a> Coverage<'a> {
    pub fn new(body: &'a Body, cfg: &'a Cfg) -> Self {
        let (families, members) = (Vec::new(), Vec::new());
        let mut this = Self { body, cfg, families, family_of: SecondaryMap::new(), members, anchors: HashMap::new() };
        points(body, cfg).for_each(|point| this.enlist(point));
        // With each anchor's members numbered together, its end asks for one range of a live set.
        let anchor_of = |member: Value| this.family_of[member].map(|family| this.families[family as usize].anchor);
        this.members.sort_by_key(|&member| anchor_of(member));
        let mut first = 0;
        for members in this.members.chunk_by(|&a, &b| anchor_of(a) == anchor_of(b)) {
            let anchor = Anchor { members: first..first + members.len() as u32, ends: Vec::new() };
            first = anchor.members.end;
            this.anchors.extend(anchor_of(members[0]).map(|value| (value, anchor)));
        }
        this
    }

    /// The borrows that need protection, in reverse postorder.
    pub fn uncovered(mut self, release: ReleaseIs) -> Vec<Uncovered> {
        if self.families.is_empty() {
            return Vec::new();
        }
        let (body, cfg) = (self.body, self.cfg);
        points(body, cfg).for_each(|point| self.note_uses(point));
        let counts = |op: Op| op != Op::Release || release == ReleaseIs::AUse;
        let numbering = Numbering::new(std::mem::take(&mut self.members));
        let mut liveness = Liveness::counting(body, cfg, numbering, |inst| counts(inst.op));
        for &block in cfg.order() {
            self.find_outliving(block, &mut liveness, counts);
        }
        let excused = |family: &Family| release == ReleaseIs::AUse && self.only_releases_are_late(family);
        let uncovered = self.families.iter().filter_map(|family| {
            let (reason, at, leaves_block) = family.fault?;
            let in_block = family.uses.iter().rfind(|used| used.block == at.block).filter(|_| !leaves_block);
            let final_use = *in_block.or(family.uses.last())?;
            let Family { pointer, anchor, borrow, .. } = *family;
            (!excused(family)).then_some(Uncovered { pointer, anchor, borrow, reason, at, final_use })
        });
        uncovered.collect()
    }

    fn enlist(&mut self, point: Point) {
        let Some(inst) = point.inst(self.body).filter(|inst| matches!(inst.op, Op::Borrow | Op::Copy | Op::Move))
        else {
            return;
        };
        let (source, pointer) = (inst.args[0], inst.results[0]);
        let family = self.family_of[source].or_else(|| {
            (inst.op == Op::Borrow).then(|| {
                self.families.push(Family { pointer, anchor: source, borrow: point, uses: Vec::new(), fault: None });
                self.families.len() as u32 - 1
            })
        });
        if family.is_some() {
            self.family_of[pointer] = family;
            self.members.push(pointer);
        }
    }

    fn family(&mut self, member: Value) -> Option<&mut Family> {
        Some(&mut self.families[self.family_of[member]? as usize])
    }

    fn blame(&mut self, member: Value, reason: Reason, at: Point, leaves_block: bool) {
        if let Some(family) = self.family(member)
            && family.fault.is_none_or(|(known, ..)| reason < known)
        {
            family.fault = Some((reason, at, leaves_block));
        }
    }

    /// Records the uses and ends at `point`, and the faults that need no liveness.
    fn note_uses(&mut self, point: Point) {
        let body = self.body;
        let operands = point.uses(body);
        for &value in operands.iter().filter(|&&value| point.ends(body, value)) {
            if let Some(anchor) = self.anchors.get_mut(&value) {
                anchor.ends.push(point);
            }
        }
        for &member in &operands {
            let Some(family) = self.family(member) else { continue };
            family.uses.push(point);
            let anchor = family.anchor;
            let reason = match point.inst(body).map(|inst| inst.op) {
                None if body.blocks[point.block].terminator.exit.leaves() => Reason::Returned,
                None => Reason::BranchArgument,
                Some(Op::Select | Op::Lookup(_)) => Reason::Selected,
                Some(_) if self.anchors[&anchor].ends.last() == Some(&point) => Reason::SharedOp,
                Some(_) => continue,
            };
            self.blame(member, reason, point, false);
        }
    }

    fn find_outliving(&mut self, block: Block, liveness: &mut Liveness, counts: impl Fn(Op) -> bool) {
        let body = self.body;
        let data = &body.blocks[block];
        let live_out = liveness.live_out(self.cfg, block);
        let mut ends = |anchor: Value, live: Set, at: Point, liveness: &Liveness| {
            let Some(members) = self.anchors.get(&anchor).map(|anchor| anchor.members.clone()) else { return };
            for number in liveness.sets.members_in(live, members) {
                let leaves_block = liveness.sets.contains(live_out, number);
                self.blame(liveness.numbering.value(number), Reason::Outlives, at, leaves_block);
            }
        };
        for edge in &data.terminator.edges {
            for &arg in &edge.args {
                ends(arg, liveness.live_in(edge.target), Point::terminator(body, block), liveness);
            }
        }
        let mut live = liveness.with(live_out, data.terminator.uses());
        for (position, inst) in data.insts.iter().enumerate().rev() {
            for &arg in inst.args.iter().filter(|&&arg| inst.op.ends(body.types[arg])) {
                ends(arg, live, Point { block, position }, liveness);
            }
            live = liveness.without(live, inst.results.iter().copied());
            if counts(inst.op) {
                live = liveness.with(live, inst.args.iter().copied());
            }
        }
    }

    /// The exception of O24.
    fn only_releases_are_late(&self, family: &Family) -> bool {
        let ends = &self.anchors[&family.anchor].ends;
        // An owner ends at most once in a block, but two edges of one branch may both forward it.
        let Some(&end) = ends.first().filter(|&first| ends.last() == Some(first)) else { return false };
        family.uses.iter().all(|used| match used.inst(self.body).map(|inst| inst.op) {
            Some(Op::Release) => true,
            None | Some(Op::Select | Op::Lookup(_)) => false,
            Some(_) => used.block == family.borrow.block && (used.block != end.block || used.position < end.position),
        })
    }
}
