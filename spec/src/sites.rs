//! Site records: what a frame holds at each place where it can stop.
//!
//! Both tiers write them in this one form. The unwinder and stack traces read nothing else, so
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
