//! Walks the frames of both tiers by their site records, to end a failed call (O32).

use super::Machine;
use crate::interp::{HOST_CALLER, NATIVE_CALLER};
use crate::program::{Linked, Target};
use crate::runtime::objects;
use crate::{Error, ErrorKind, StackFrame};
use cranelift_entity::PrimaryMap;
use loomvm_spec::Trap;
use loomvm_spec::frame::{HEADER_SLOTS, POSITION_SLOT, RETURN_SLOT};
use loomvm_spec::ids::{FuncId, Loc, Location};
use loomvm_spec::sets::Set;
use loomvm_spec::sites::SiteTable;
use std::ops::Range;
use std::sync::Arc;

/// How many of the innermost calls an error lists.
const TRACED_CALLS: usize = 32;

/// Where a frame has stopped.
#[derive(Clone, Copy)]
pub(crate) enum Place {
    /// It has not begun, and holds its arguments.
    Entry(*const Target),
    /// The address of a site.
    Interpreted(usize),
    Compiled(usize),
}

impl Machine {
    /// Releases what every frame holds, from the context's outward, and gives the failure with its stack.
    ///
    /// # Safety
    /// The context's frame must be at `place`.
    #[cold]
    pub(super) unsafe fn unwind(&mut self, place: Place) -> Error {
        if let Some(trap) = Trap::from_code(std::mem::take(&mut self.context.trap)) {
            self.fail(Error::of_trap(trap));
        }
        // Taken now, so that it is not one of a finalizer below.
        let error = self
            .failure
            .take()
            .unwrap_or_else(|| Error::new(ErrorKind::Provider, "a provider failed, and gave no reason"));
        let linked = self.linked();
        let mut trace = Trace { linked, frames: Vec::new(), omitted: 0 };
        let mut code = CodeCache { linked, last: None };
        let (mut frame, mut next) = (self.context.frame, Some(place));
        // SAFETY: each frame is at the site that its callee's header names, and holds what its record says.
        unsafe {
            while let Some(place) = next {
                match place {
                    Place::Entry(target) => {
                        for (position, ty) in
                            linked.params(&*target).iter().enumerate().filter(|(_, ty)| ty.is_linear())
                        {
                            objects::release(self.as_call(), *frame.add(HEADER_SLOTS + position), ty.is_pointer());
                        }
                        let function = (*target).function;
                        linked.module.functions[function]
                            .body
                            .iter()
                            .for_each(|body| trace.add(function, &body.locations, Loc::from_u32(0)));
                    }
                    Place::Interpreted(address) | Place::Compiled(address) => {
                        let (start, table) = code.at(address);
                        let site = table.at((address - start) as u32).expect("code stops only at its sites");
                        if site.held != Set::EMPTY {
                            for root in table.held(site) {
                                objects::release(self.as_call(), *frame.add(root.slot as usize), root.ty.is_pointer());
                            }
                        }
                        trace.add(table.function, &table.locations, site.loc);
                    }
                }
                next = caller(linked, frame, place);
                if let Some(Place::Interpreted(address) | Place::Compiled(address)) = next {
                    frame = frame.sub(code.at(address).1.frame_slots as usize);
                }
            }
        }
        self.failure = None;
        self.meter.end_slice(&mut self.context.reductions);
        self.free_stack();
        error.with_stack(trace.frames, trace.omitted)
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

struct Trace<'a> {
    linked: &'a Linked,
    frames: Vec<StackFrame>,
    omitted: usize,
}

impl Trace<'_> {
    /// Adds a frame of `function`, after the calls that were inlined at `loc`.
    fn add(&mut self, function: FuncId, locations: &PrimaryMap<Loc, Location>, loc: Loc) {
        let module = &self.linked.module;
        for at in std::iter::successors(Some(&locations[loc]), |at| at.inlined.map(|inlined| &locations[inlined.call]))
        {
            if self.frames.len() == TRACED_CALLS {
                self.omitted += 1;
                continue;
            }
            let function = module.functions[at.inlined.map_or(function, |inlined| inlined.callee)].symbol.clone();
            self.frames.push(StackFrame {
                function,
                file: module.files[at.file].clone(),
                line: at.line,
                column: at.column,
            });
        }
    }
}
