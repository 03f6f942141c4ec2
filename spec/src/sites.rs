//! Site records: what a frame holds at each place where it can stop.
//!
//! Both tiers write them in this one form. The collector, the unwinder and stack traces read nothing else, so
//! nothing in a frame is zeroed on entry or cleared on a move.

use crate::Ty;
use crate::ids::{FuncId, Loc, Location};
use crate::sets::{Set, Sets};
use cranelift_entity::PrimaryMap;

/// A frame slot that may hold a reference.
#[derive(Clone, Copy, Debug)]
pub struct Root {
    /// Counted from the frame pointer, header included.
    pub slot: u32,
    /// A linear type, which says how the word is released.
    pub ty: Ty,
}

/// A call, an op that can fail, or a loop's safepoint.
#[derive(Clone, Copy, Debug)]
pub struct Site {
    /// The address by which a stopped frame names it, in bytes from the start of its code.
    pub offset: u32,
    /// The roots that the frame holds, as indexes into [`SiteTable::roots`]. Operands that the op
    /// ends are not among them, and neither are its results.
    pub held: Set,
    /// An index into [`SiteTable::locations`].
    pub loc: Loc,
}

/// The site records of one function's code in one tier.
#[derive(Debug)]
pub struct SiteTable {
    /// The function that the code runs.
    pub function: FuncId,
    /// The distance in slots from this frame to that of its callee.
    pub frame_slots: u32,
    /// In order of their offsets.
    pub sites: Vec<Site>,
    /// Every root of the function.
    pub roots: Vec<Root>,
    /// The storage that the sites' sets share.
    pub sets: Sets,
    /// Source locations, with their inlined callers.
    pub locations: PrimaryMap<Loc, Location>,
    /// The live terms.
    pub terms: TermRoots,
    /// The offset of each call that catches, in order, and its callee.
    pub handlers: Vec<(u32, FuncId)>,
    /// Whether a float register may be live at a safepoint.
    pub has_floats: bool,
}

/// The terms that are live at the sites where a collection can happen: calls of Loom code, and safepoints.
#[derive(Debug)]
pub struct TermRoots {
    /// In order of their offsets. One with no live term may be left out.
    pub sites: Vec<TermSite>,
    /// The slot of each member of the sets.
    pub slots: Vec<u32>,
    /// The storage that the sites' sets share.
    pub sets: Sets,
}

impl Default for TermRoots {
    fn default() -> Self {
        Self { sites: Vec::new(), slots: Vec::new(), sets: Sets::new(0) }
    }
}

/// Where the live terms are at one site. A term may be in a slot and in a register.
#[derive(Clone, Copy, Debug)]
pub struct TermSite {
    /// As that of its [`Site`].
    pub offset: u32,
    /// Indexes into [`TermRoots::slots`].
    pub in_slots: Set,
    /// A bit for each of [`Context::int_registers`](crate::frame::Context::int_registers).
    pub in_registers: u16,
}

impl TermRoots {
    /// The roots of `sites`, which may be in any order.
    pub fn new(mut sites: Vec<TermSite>, slots: Vec<u32>, mut sets: Sets) -> Self {
        sites.sort_unstable_by_key(|site| site.offset);
        sets.freeze();
        Self { sites, slots, sets }
    }

    /// The slots, and the bits of the registers, that hold live terms at `offset`.
    pub fn at(&self, offset: u32) -> (Vec<u32>, u16) {
        let Ok(position) = self.sites.binary_search_by_key(&offset, |site| site.offset) else { return (Vec::new(), 0) };
        let TermSite { in_slots, in_registers, .. } = self.sites[position];
        let mut slots = self.sets.members(in_slots);
        slots.iter_mut().for_each(|root| *root = self.slots[*root as usize]);
        (slots, in_registers)
    }
}

impl SiteTable {
    /// The site at exactly `offset`.
    pub fn at(&self, offset: u32) -> Option<&Site> {
        let position = self.sites.binary_search_by_key(&offset, |site| site.offset).ok()?;
        Some(&self.sites[position])
    }

    /// The roots that the frame holds at `site`.
    pub fn held(&self, site: &Site) -> impl Iterator<Item = Root> {
        self.sets.members(site.held).into_iter().map(|root| self.roots[root as usize])
    }
}
