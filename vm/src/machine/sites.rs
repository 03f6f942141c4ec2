//! Finds the record of a site by its address. Collections and exceptions ask often, so each thread keeps the latest.

use super::frames::{self, Calls};
use crate::program::Linked;
use loomvm_spec::ids::FuncId;
use loomvm_spec::sites::{Site, SiteTable};
use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;

const KEPT: usize = 128;

/// All that is recorded about one site.
pub(super) struct Found {
    pub address: usize,
    /// Another program may later have code at the same address.
    program: u64,
    pub table: Arc<SiteTable>,
    pub site: Site,
    pub term_slots: Vec<u32>,
    pub term_registers: u16,
    pub catches: Option<FuncId>,
    /// How many of its calls a stack trace lists.
    pub depth: usize,
}

impl Found {
    pub fn calls(&self) -> Calls<'_> {
        Calls { function: self.table.function, locations: &self.table.locations, next: Some(self.site.loc) }
    }
}

thread_local! {
    static LATEST: [Cell<Option<Rc<Found>>>; KEPT] = const { [const { Cell::new(None) }; KEPT] };
}

/// The site of `linked` at `address`.
#[inline]
pub(super) fn find(linked: &Linked, address: usize) -> Rc<Found> {
    let cached = LATEST.try_with(|latest| {
        let entry = &latest[address.wrapping_mul(0x9e37_79b9) >> 16 & (KEPT - 1)];
        let known = entry.take().filter(|known| (known.address, known.program) == (address, linked.serial));
        let found = known.unwrap_or_else(|| look_up(linked, address));
        entry.set(Some(Rc::clone(&found)));
        found
    });
    // A process may be dropped while its thread ends.
    cached.unwrap_or_else(|_| look_up(linked, address))
}

#[cold]
fn look_up(linked: &Linked, address: usize) -> Rc<Found> {
    let (code, table) = linked.code_at(address);
    let offset = (address - code.start) as u32;
    let (site, (term_slots, term_registers)) =
        (*table.at(offset).expect("code stops only at its sites"), table.terms.at(offset));
    let catches = table.handlers.binary_search_by_key(&offset, |handler| handler.0).ok().map(|at| table.handlers[at].1);
    let mut found =
        Found { address, program: linked.serial, table, site, term_slots, term_registers, catches, depth: 0 };
    found.depth = frames::depth(linked, found.calls());
    Rc::new(found)
}
