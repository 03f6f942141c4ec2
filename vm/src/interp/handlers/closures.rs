//! Calls of closures, and tail calls.

use super::terms::{header_of, word_of};
use crate::interp::registers::{Halt, Registers, handlers};
use crate::program::Callee;
use crate::runtime::terms;
use loomvm_spec::frame::{HEADER_SLOTS, POSITION_SLOT, RETURN_SLOT};
use loomvm_spec::ids::{FuncId, Loc};
use loomvm_spec::term::{self, KIND_MASK, Kind};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Set in the `imm` of a call that applies a closure, which tells it from one that names its callee.
pub(in crate::interp) const APPLIES: u64 = 1;
/// What [`ApplySite::seen`] holds before the first call, and after calls of different functions.
const NOTHING: u64 = 0;
const SEVERAL: u64 = 1;

/// One call of a closure.
pub(crate) struct ApplySite {
    #[cfg_attr(not(jit), allow(dead_code))]
    pub loc: Loc,
    shape: u64,
    /// The address of the program's first function.
    functions: usize,
    /// The word of the one function that it has run.
    seen: AtomicU64,
}

impl ApplySite {
    pub fn new(loc: Loc, shape: u64, functions: *const Callee) -> Self {
        Self { loc, shape, functions: functions as usize, seen: NOTHING.into() }
    }

    /// The function that it has run, if that was always the same.
    #[cfg_attr(not(jit), allow(dead_code))]
    pub fn only_callee(&self) -> Option<FuncId> {
        Some(self.seen.load(Relaxed)).filter(|&word| word > SEVERAL).map(term::function_of)
    }
}

impl Registers {
    /// The function of the closure that follows the `b` arguments in `frame`, if it takes those.
    #[inline(always)]
    unsafe fn applied(self, frame: *mut u64) -> Option<*const Callee> {
        // SAFETY: the instruction names its site. A closure of this shape was made by this program.
        unsafe {
            let site = &*((self.instr().imm & !APPLIES) as *const ApplySite);
            let closure = *frame.add(HEADER_SLOTS + self.instr().b as usize);
            if header_of(closure) & KIND_MASK != term::header(Kind::Closure, 0) || word_of(closure, 2) != site.shape {
                return None;
            }
            let (function, seen) = (word_of(closure, 1), site.seen.load(Relaxed));
            if seen != function && seen != SEVERAL {
                site.seen.store(if seen == NOTHING { function } else { SEVERAL }, Relaxed);
            }
            Some((site.functions as *const Callee).add(term::function_of(function).as_u32() as usize))
        }
    }

    /// Gives `frame`, which has its arguments, the header of a call by this instruction, and runs `callee` in it.
    #[inline(always)]
    pub(super) unsafe fn call(mut self, frame: *mut u64, callee: *const Callee) -> Halt {
        // SAFETY: the function's extent covers its callee's header.
        unsafe {
            (*frame.add(RETURN_SLOT), *frame.add(POSITION_SLOT), self.frame) = (0, self.ip as u64, frame);
            self.enter(callee)
        }
    }

    #[inline(always)]
    unsafe fn enter(mut self, callee: *const Callee) -> Halt {
        self.reductions -= 1;
        // SAFETY: the callee is the program's, and its code follows its header.
        unsafe {
            let (header, room) = ((*callee).header(), (*self.machine).context.stack_end as u64 - self.frame as u64);
            if (*header).imm > room || self.reductions < 0 {
                return self.halt(Halt::Entering, callee as usize);
            }
            self.go(header.add(1))
        }
    }
}

handlers! {
    /// As `call`, of the closure that moves have put after its `b` arguments. `imm` names its [`ApplySite`].
    fn apply(r) {
        let frame = r.slot(r.instr().c);
        match r.applied(frame) {
            Some(callee) => r.call(frame, callee),
            None => r.divert(misapply),
        }
    }

    /// The same in this frame, so `c` is zero.
    fn tail_apply(r) {
        match r.applied(r.frame) {
            Some(callee) => r.enter(callee),
            None => r.divert(misapply),
        }
    }

    /// Runs the [`Callee`] `imm` in this frame, where moves have put its arguments.
    fn tail_call(r) {
        r.enter(r.instr().imm as *const Callee)
    }

    #[cold]
    #[inline(never)]
    fn misapply(r) {
        terms::misapply(r.machine, r.slot(r.instr().c).add(HEADER_SLOTS), r.instr().b as usize);
        r.fail()
    }
}
