//! The one loop through which every change of tier, safepoint and failure passes.
//!
//! Between tiers a frame is in one form: its arguments or results are in its slots, and its position
//! slot says who called it.

use super::Machine;
use super::frames::Place;
use crate::Error;
use crate::interp::{self, HOST_CALLER, Halt, Instr, SAFEPOINT_MARK, SERVED_MARK};
use crate::program::{Callee, Linked, Target};
use crate::runtime::buffers;
use loomvm_spec::Ty;
use loomvm_spec::frame::{HEADER_SLOTS, POSITION_SLOT, RETURN_SLOT};
use std::sync::Arc;

/// Where the context's frame is.
#[derive(Clone, Copy)]
pub(crate) enum State {
    /// About to begin, with its reduction spent.
    Entering(*const Target),
    /// At an interpreted loop head.
    AtLoop(*const Instr),
    /// Before this instruction, at the safepoint that the op before it has asked for.
    Served(*const Instr),
    /// At an instruction, with the latest result.
    Interpreting(*const Instr, u64),
    /// At a safepoint of compiled code.
    #[cfg(jit)]
    AtSafepoint(usize),
    /// At a site that failed, with the cause recorded.
    Failed(Place),
    /// It was the first frame, and has returned.
    Returned,
    /// It has left its thread, and the machine remembers where.
    Yielded,
}

impl State {
    pub(super) fn place(self) -> Option<Place> {
        match self {
            Self::Entering(target) => Some(Place::Entry(target)),
            Self::AtLoop(head) => Some(Place::Interpreted(head as usize + SAFEPOINT_MARK)),
            Self::Served(next) => Some(Place::Interpreted(next as usize - SERVED_MARK)),
            #[cfg(jit)]
            Self::AtSafepoint(site) => Some(Place::Compiled(site)),
            Self::Failed(place) => Some(place),
            Self::Interpreting(..) | Self::Returned | Self::Yielded => None,
        }
    }
}

/// How a call that did not fail stopped.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Outcome {
    /// Its results are in the slots of the first frame.
    Returned,
    /// It ran out of fuel, and the machine remembers where.
    Paused,
    /// It waits or lets others run, and the machine remembers where.
    Yielded,
}

impl Machine {
    /// The program's shared part, for as long as the machine is borrowed by the caller.
    #[inline]
    pub fn linked<'program>(&self) -> &'program Arc<Linked> {
        // SAFETY: it lies outside the machine, which keeps it alive; no caller lets it escape.
        unsafe { &*std::ptr::from_ref(self.program.linked()) }
    }

    /// Begins a call of the host's as an interpreted call would, and runs it as far as that goes.
    ///
    /// # Safety
    /// The context's frame must be the first, and hold the arguments of `callee`, a function of the program.
    #[inline(always)]
    pub unsafe fn begin(&mut self, callee: &Callee) -> State {
        let header = callee.header();
        // SAFETY: passed on from the caller. The code's first instruction follows its header.
        unsafe {
            let entering = self.prepare(callee);
            if self.context.reductions < 0 || (*header).extent_slots() > self.room() {
                return entering;
            }
            self.interpret(header.add(1), 0)
        }
    }

    /// Gives the first frame its header.
    ///
    /// # Safety
    /// As for [`begin`](Self::begin).
    #[inline(always)]
    pub unsafe fn prepare(&mut self, callee: &Callee) -> State {
        self.context.reductions -= 1;
        self.called = callee.target.function;
        // SAFETY: passed on from the caller.
        unsafe {
            (*self.context.frame.add(RETURN_SLOT), *self.context.frame.add(POSITION_SLOT)) =
                (0, HOST_CALLER.as_ptr() as u64);
            if let Some(params) = &callee.target.params {
                self.hand_over_buffers(params);
            }
        }
        State::Entering(&callee.target)
    }

    /// Adds the references that a function which holds its buffer parameters takes over.
    #[cold]
    unsafe fn hand_over_buffers(&mut self, params: &[Ty]) {
        for (slot, _) in (HEADER_SLOTS..).zip(params).filter(|param| *param.1 == Ty::HeldBuffer) {
            // SAFETY: the frame holds the arguments, and this one is a live buffer.
            unsafe { (*(*self.context.frame.add(slot) as *const loomvm_abi::Object)).retain() };
        }
    }

    /// Runs until the first frame returns or fails. A failure leaves no frame, and releases what they held.
    ///
    /// # Safety
    /// `state` must be where the machine is.
    pub unsafe fn drive(&mut self, mut state: State, may_pause: bool) -> Result<Outcome, Error> {
        loop {
            // SAFETY: each step starts from the state that the one before it gave.
            let next = unsafe {
                if self.profiler.is_some() && self.context.reductions < 0 {
                    state.place().into_iter().for_each(|place| self.take_sample(place));
                }
                match state {
                    State::Interpreting(ip, acc) => Ok(self.interpret(ip, acc)),
                    State::Failed(place) => Ok(self.unwind(place)?),
                    State::Returned => return Ok(Outcome::Returned),
                    State::Yielded => return Ok(Outcome::Yielded),
                    _ => self.pass(state),
                }
            };
            state = match next {
                Ok(next) => next,
                Err(error) if may_pause && error.kind() == crate::ErrorKind::OutOfFuel && !self.has_spawned() => {
                    self.paused = Some(state);
                    return Ok(Outcome::Paused);
                }
                Err(error) => {
                    self.fail(error);
                    State::Failed(state.place().expect("only a step from a site can fail"))
                }
            };
        }
    }

    /// Goes on from a safepoint.
    #[inline]
    unsafe fn pass(&mut self, state: State) -> Result<State, Error> {
        // SAFETY: passed on from the caller.
        unsafe {
            if self.member.is_some()
                && let Some(next) = self.attend_run(state)?
            {
                return Ok(next);
            }
            if let Some(place) = self.has_work_for_safepoint().then(|| state.place()).flatten()
                && let Some(next) = self.tend_heap(state, place)?
            {
                return Ok(next);
            }
            match state {
                State::Entering(target) => self.enter(&*target),
                State::AtLoop(head) => self.pass_loop_head(head),
                State::Served(next) => {
                    let ended = self.next_slice(true)?;
                    self.meter.carry_over(ended);
                    Ok(State::Interpreting(next, *(*next.sub(1)).result_in(self.context.frame)))
                }
                #[cfg(jit)]
                State::AtSafepoint(_) => self.pass_safepoint(),
                State::Interpreting(..) | State::Failed(_) | State::Returned | State::Yielded => Ok(state),
            }
        }
    }

    /// Gives the next state, or none if the process may go on from this safepoint.
    #[inline]
    fn attend_run(&mut self, state: State) -> Result<Option<State>, Error> {
        let must_yield = self.must_yield()?;
        if self.rare.as_mut().is_some_and(|rare| std::mem::take(&mut rare.has_call_failed)) {
            return Ok(state.place().map(State::Failed));
        }
        self.paused = must_yield.then_some(state);
        Ok(must_yield.then_some(State::Yielded))
    }

    /// Goes on after `call`, whose callee has left this many results in its frame.
    ///
    /// # Safety
    /// `call` must be where the caller of the frame `callee` waits.
    pub(super) unsafe fn return_to_interpreted(
        &mut self,
        call: *const Instr,
        callee: *mut u64,
        results: usize,
    ) -> State {
        // SAFETY: passed on from the caller.
        unsafe {
            let result = (results == 1).then(|| *callee.add(HEADER_SLOTS));
            let (caller, next) = Instr::return_to(call, callee, result);
            self.context.frame = caller;
            State::Interpreting(next, result.unwrap_or(0))
        }
    }

    /// Ends a paused call, if there is one, and the host's loans to it.
    ///
    /// # Safety
    /// If `loans_are_valid`, what the host lent to the call must still be there.
    pub unsafe fn abandon(&mut self, loans_are_valid: bool) {
        // SAFETY: a paused machine is where its state says; the rest is passed on from the caller.
        unsafe {
            if let Some(place) = self.paused.take().and_then(State::place) {
                self.fail(Error::new(crate::ErrorKind::Cancelled, "the call was abandoned"));
                drop(self.unwind(place));
            }
            buffers::settle(self, loans_are_valid);
        }
    }

    /// Ends a pause or a dirty call that the host has left behind, and has the next reduction look for a cancellation.
    #[cold]
    pub fn reset(&mut self) {
        self.await_abandoned_call();
        // SAFETY: the loans of a forgotten pause are not trusted.
        unsafe { self.abandon(false) };
        self.meter.end_slice(&mut self.context.reductions);
    }

    /// If the slice has run out, starts the next, and gives the length of the one that ended.
    #[inline]
    pub(super) fn next_slice(&mut self, is_interpreting: bool) -> Result<u64, Error> {
        if self.context.reductions >= 0 {
            Ok(0)
        } else {
            self.meter.refill(&mut self.context.reductions, is_interpreting)
        }
    }

    #[inline]
    unsafe fn enter(&mut self, target: &Target) -> Result<State, Error> {
        #[cfg(jit)]
        // SAFETY: passed on from the caller.
        if let Some(state) = unsafe { self.enter_compiled(target) }? {
            return Ok(state);
        }
        #[cfg(not(jit))]
        self.next_slice(true)?;
        let header = self.linked().interpreted(target.function).header();
        // SAFETY: code starts with its header, and its first instruction follows.
        unsafe {
            self.reserve((*header).extent_slots())?;
            Ok(self.interpret(header.add(1), 0))
        }
    }

    #[cfg_attr(not(jit), allow(unused_variables))]
    unsafe fn pass_loop_head(&mut self, head: *const Instr) -> Result<State, Error> {
        let sampled = self.next_slice(true)?;
        #[cfg(jit)]
        // SAFETY: passed on from the caller.
        if let Some(state) = unsafe { self.leave_loop(head, sampled) } {
            return Ok(state);
        }
        Ok(State::Interpreting(head, 0))
    }

    #[inline(always)]
    unsafe fn interpret(&mut self, ip: *const Instr, acc: u64) -> State {
        // SAFETY: `ip` belongs to the context's frame, which has had its extent since it was entered.
        unsafe {
            let halt = interp::run(self, ip, acc);
            if halt == Halt::ReturnedToHost { State::Returned } else { self.after_halt(halt) }
        }
    }

    unsafe fn after_halt(&mut self, halt: Halt) -> State {
        let position = self.context.position;
        match halt {
            Halt::ReturnedToHost => State::Returned,
            Halt::Entering => State::Entering(position as *const Target),
            Halt::Safepoint => State::AtLoop(position as *const Instr),
            Halt::Served => State::Served(position as *const Instr),
            Halt::Failed => State::Failed(Place::Interpreted(position)),
            #[cfg(jit)]
            // SAFETY: the frame has just returned.
            Halt::ReturnedToNative => unsafe { self.return_to_compiled() },
            #[cfg(not(all(jit, threaded)))]
            _ => unreachable!("the interpreter does not stop that way"),
        }
    }
}
