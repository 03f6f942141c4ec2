//! Walks the frames of both tiers by their site records.

use crate::StackFrame;
use crate::interp::{HOST_CALLER, NATIVE_CALLER};
use crate::program::{Linked, Target};
use cranelift_entity::PrimaryMap;
use loomvm_spec::frame::{HEADER_SLOTS, POSITION_SLOT, RETURN_SLOT};
use loomvm_spec::ids::{FuncId, Loc, Location};
use loomvm_spec::sets::Set;
use loomvm_spec::sites::{Site, SiteTable};
use std::ops::{ControlFlow, Range};
use std::sync::Arc;

/// Where a frame has stopped.
#[derive(Clone, Copy)]
pub(crate) enum Place {
    /// It has not begun, and holds its arguments.
    Entry(*const Target),
    /// The address of a site.
    Interpreted(usize),
    Compiled(usize),
}

/// One stopped frame.
// Invariant: `slots` is a frame that is where `record` says.
pub(super) struct Frame<'a> {
    linked: &'a Linked,
    slots: *const u64,
    record: Record<'a>,
}

enum Record<'a> {
    Entry(&'a Target),
    Site(&'a SiteTable, &'a Site),
}

/// One call of the source, which may have been inlined: its function, and where that is.
pub(crate) type Call = (FuncId, Location);

impl Frame<'_> {
    /// Visits each word that may hold a reference, with whether it is a pointer.
    pub fn for_each_root(&self, mut visit: impl FnMut(u64, bool)) {
        // SAFETY: by the invariant, the slots that the record names have been written.
        let mut slot = |slot: usize, is_pointer: bool| visit(unsafe { *self.slots.add(slot) }, is_pointer);
        match self.record {
            Record::Entry(target) => {
                let params = self.linked.params(target).iter().enumerate();
                params
                    .filter(|(_, ty)| ty.is_linear())
                    .for_each(|(position, ty)| slot(HEADER_SLOTS + position, ty.is_pointer()));
            }
            Record::Site(_, site) if site.held == Set::EMPTY => {}
            Record::Site(table, site) => {
                table.held(site).for_each(|root| slot(root.slot as usize, root.ty.is_pointer()))
            }
        }
    }

    /// The calls that were inlined where the frame is, innermost first, and then its own.
    pub fn calls(&self) -> impl Iterator<Item = Call> {
        let (function, locations, loc): (FuncId, &PrimaryMap<Loc, Location>, Loc) = match self.record {
            Record::Entry(target) => {
                let body = self.linked.module.functions[target.function]
                    .body
                    .as_ref()
                    .expect("only a defined function is entered");
                (target.function, &body.locations, Loc::from_u32(0))
            }
            Record::Site(table, site) => (table.function, &table.locations, site.loc),
        };
        std::iter::successors(Some(locations[loc]), |at| at.inlined.map(|inlined| locations[inlined.call]))
            .map(move |at| (at.inlined.map_or(function, |inlined| inlined.callee), Location { inlined: None, ..at }))
    }
}

pub(crate) fn describe(linked: &Linked, (function, at): Call) -> StackFrame {
    let module = &linked.module;
    StackFrame {
        function: module.functions[function].symbol.clone(),
        file: module.files[at.file].clone(),
        line: at.line,
        column: at.column,
    }
}

/// Visits `slots` and each frame below it, until the host's is reached or `visit` has seen enough.
///
/// # Safety
/// `slots` must be the top frame of a stopped process of `linked`, and be at `place`.
pub(super) unsafe fn walk(
    linked: &Linked,
    mut slots: *const u64,
    place: Place,
    mut visit: impl FnMut(Frame<'_>) -> ControlFlow<()>,
) {
    let mut code = CodeCache { linked, last: None };
    let mut next = Some(place);
    // SAFETY: each frame is at the site that its callee's header names, and lies its own size below that.
    unsafe {
        while let Some(place) = next {
            let record = match place {
                Place::Entry(target) => Record::Entry(&*target),
                Place::Interpreted(address) | Place::Compiled(address) => {
                    let (start, table) = code.at(address);
                    Record::Site(table, table.at((address - start) as u32).expect("code stops only at its sites"))
                }
            };
            if visit(Frame { linked, slots, record }).is_break() {
                return;
            }
            next = caller(linked, slots, place);
            if let Some(Place::Interpreted(address) | Place::Compiled(address)) = next {
                slots = slots.sub(code.at(address).1.frame_slots as usize);
            }
        }
    }
}

/// Where the caller of `frame` waits. None if that is the host.
///
/// # Safety
/// `frame` must be at `place`.
#[cfg_attr(not(jit), allow(unused_variables))]
unsafe fn caller(linked: &Linked, frame: *const u64, place: Place) -> Option<Place> {
    // SAFETY: only the slots that the frame's caller wrote are read.
    unsafe {
        #[cfg(jit)]
        if let Place::Compiled(_) = place
            && linked.compiler.started().is_some_and(|jit| *frame.add(RETURN_SLOT) as usize != jit.resume_stub())
        {
            return Some(Place::Compiled(*frame.add(RETURN_SLOT) as usize));
        }
        match *frame.add(POSITION_SLOT) as usize {
            position if position == HOST_CALLER.as_ptr() as usize => None,
            position if position == NATIVE_CALLER.as_ptr() as usize => {
                Some(Place::Compiled(*frame.add(RETURN_SLOT) as usize))
            }
            position => Some(Place::Interpreted(position)),
        }
    }
}

/// Deep stacks repeat one function, which is then looked up once.
struct CodeCache<'a> {
    linked: &'a Linked,
    last: Option<(Range<usize>, Arc<SiteTable>)>,
}

impl CodeCache<'_> {
    fn at(&mut self, address: usize) -> (usize, &SiteTable) {
        self.last.take_if(|(range, _)| !range.contains(&address));
        let (range, table) = self.last.get_or_insert_with(|| self.linked.code_at(address));
        (range.start, table)
    }
}
