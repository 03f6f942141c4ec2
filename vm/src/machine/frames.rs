//! Walks the frames of both tiers by their site records.

use super::sites::{self, Found};
use crate::StackFrame;
use crate::interp::{HOST_CALLER, NATIVE_CALLER};
use crate::program::{Linked, Target};
use cranelift_entity::PrimaryMap;
use loomvm_lowering::bytecode::Linkage;
use loomvm_spec::Ty;
use loomvm_spec::frame::{HEADER_SLOTS, POSITION_SLOT, RETURN_SLOT, SEEN_MARK};
use loomvm_spec::ids::{FuncId, Loc, Location};
use loomvm_spec::sets::Set;
use std::ops::ControlFlow;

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
    pub slots: *mut u64,
    pub place: Place,
    record: Record<'a>,
}

#[derive(Clone, Copy)]
enum Record<'a> {
    Entry(&'a Target),
    Site(&'a Found),
}

/// One call of the source, which may have been inlined: its function, and where that is.
pub(crate) type Call = (FuncId, Location);

impl Frame<'_> {
    /// The slot and type of each argument of a frame that has not begun.
    fn arguments<'a>(&'a self, target: &'a Target) -> impl Iterator<Item = (usize, Ty)> {
        (HEADER_SLOTS..).zip(self.linked.params(target).iter().copied())
    }

    /// Visits each word that may hold a reference, with whether it is a pointer.
    #[inline]
    pub fn for_each_root(&self, mut visit: impl FnMut(u64, bool)) {
        // SAFETY: by the invariant, the slots that the record names have been written.
        let mut slot = |slot: usize, ty: Ty| visit(unsafe { *self.slots.add(slot) }, ty.is_pointer());
        match self.record {
            Record::Entry(target) => {
                self.arguments(target).filter(|arg| arg.1.is_linear()).for_each(|arg| slot(arg.0, arg.1))
            }
            Record::Site(found) if found.site.held == Set::EMPTY => {}
            Record::Site(found) => found.table.held(&found.site).for_each(|root| slot(root.slot as usize, root.ty)),
        }
    }

    /// Visits each slot that holds a live term. Gives a bit for each register that does.
    #[inline]
    pub fn for_each_term(&self, mut visit: impl FnMut(*mut u64)) -> u16 {
        let mut slot = |slot: usize| visit(self.slots.wrapping_add(slot));
        match self.record {
            Record::Entry(target) => {
                self.arguments(target).filter(|arg| arg.1 == Ty::Term).for_each(|arg| slot(arg.0));
                0
            }
            Record::Site(found) => {
                found.term_slots.iter().for_each(|&term| slot(term as usize));
                found.term_registers
            }
        }
    }

    /// If it waits in a call that catches: the callee, and the callee's frame.
    pub fn handler(&self) -> Option<(FuncId, *mut u64)> {
        let Record::Site(found) = self.record else { return None };
        Some((found.catches?, self.slots.wrapping_add(found.table.frame_slots as usize)))
    }

    /// The calls that were inlined where the frame is, innermost first, and then its own.
    pub fn calls(&self) -> impl Iterator<Item = Call> {
        match self.record {
            Record::Entry(target) => calls_at_entry(self.linked, target.function),
            Record::Site(found) => found.calls(),
        }
    }

    /// How many of its calls a stack trace lists.
    #[inline]
    pub fn depth(&self) -> usize {
        match self.record {
            Record::Entry(_) => depth(self.linked, self.calls()),
            Record::Site(found) => found.depth,
        }
    }

    #[inline]
    pub fn stop(&self) -> Stop {
        match self.record {
            Record::Entry(target) => Stop::Entry(target.function),
            Record::Site(found) => Stop::Site(found.address),
        }
    }
}

/// Where a frame was. It outlives the frame, as a program keeps all its code.
#[derive(Clone, Copy)]
pub(super) enum Stop {
    Entry(FuncId),
    Site(usize),
}

impl Stop {
    /// Visits what [`Frame::calls`] gave.
    pub fn for_each_call(self, linked: &Linked, visit: impl FnMut(Call)) {
        match self {
            Self::Entry(function) => calls_at_entry(linked, function).for_each(visit),
            Self::Site(address) => sites::find(linked, address).calls().for_each(visit),
        }
    }
}

/// The calls at one place of a function's code, innermost first.
pub(super) struct Calls<'a> {
    pub function: FuncId,
    pub locations: &'a PrimaryMap<Loc, Location>,
    pub next: Option<Loc>,
}

impl Iterator for Calls<'_> {
    type Item = Call;

    fn next(&mut self) -> Option<Call> {
        loop {
            let at = self.locations[self.next?];
            self.next = at.inlined.map(|inlined| inlined.call);
            if at.column != Location::LEFT {
                let function = at.inlined.map_or(self.function, |inlined| inlined.callee);
                return Some((function, Location { inlined: None, ..at }));
            }
        }
    }
}

fn calls_at_entry(linked: &Linked, function: FuncId) -> Calls<'_> {
    let body = linked.module.functions[function].body.as_ref().expect("only a defined function is entered");
    Calls { function, locations: &body.locations, next: Some(Loc::from_u32(0)) }
}

/// Whether `function` is the body of an `exc.try`, which is no call of the source.
pub(super) fn is_region(linked: &Linked, function: FuncId) -> bool {
    linked.module.functions[function].linkage.contains(Linkage::REGION)
}

pub(super) fn depth(linked: &Linked, calls: impl Iterator<Item = Call>) -> usize {
    calls.filter(|call| !is_region(linked, call.0)).count()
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
#[inline]
pub(super) unsafe fn walk(
    linked: &Linked,
    mut slots: *mut u64,
    mut place: Place,
    mut visit: impl FnMut(Frame<'_>) -> ControlFlow<()>,
) {
    let (mut found, mut is_top) = (None::<std::rc::Rc<Found>>, true);
    // SAFETY: each frame is at the site that its callee's header names, and lies its own size below that.
    unsafe {
        loop {
            let record = match place {
                Place::Entry(target) => Record::Entry(&*target),
                Place::Interpreted(address) | Place::Compiled(address) => {
                    // A deep stack mostly repeats one site.
                    found.take_if(|last| last.address != address);
                    let found = found.get_or_insert_with(|| sites::find(linked, address));
                    slots = slots.sub(if is_top { 0 } else { found.table.frame_slots as usize });
                    Record::Site(found)
                }
            };
            if visit(Frame { linked, slots, place, record }).is_break() {
                return;
            }
            let Some(caller) = caller(linked, slots, place) else { return };
            (place, is_top) = (caller, false);
        }
    }
}

/// Where the caller of `frame` waits. None if that is the host.
///
/// # Safety
/// `frame` must be at `place`.
#[cfg_attr(not(jit), allow(unused_variables))]
#[inline]
unsafe fn caller(linked: &Linked, frame: *const u64, place: Place) -> Option<Place> {
    // SAFETY: only the slots that the frame's caller wrote are read.
    unsafe {
        let mark = if linked.module.has_terms() { SEEN_MARK } else { 0 };
        let compiled = || Some(Place::Compiled(*frame.add(RETURN_SLOT) as usize & !mark));
        #[cfg(jit)]
        if let Place::Compiled(_) = place
            && linked.compiler.started().is_some_and(|jit| !jit.resumes(*frame.add(RETURN_SLOT)))
        {
            return compiled();
        }
        match *frame.add(POSITION_SLOT) as usize {
            position if position == HOST_CALLER.as_ptr() as usize => None,
            position if position == NATIVE_CALLER.as_ptr() as usize => compiled(),
            position => Some(Place::Interpreted(position)),
        }
    }
}
