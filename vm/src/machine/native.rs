//! The driver's steps into and out of compiled code.

use super::Machine;
use super::driver::State;
use super::frames::Place;
use crate::interp::{HOST_CALLER, Instr, NATIVE_CALLER};
use crate::program::Target;
use crate::{Error, Tier, tiering};
use loomvm_jit::{HostArguments, Jit, call_from_host};
use loomvm_spec::Ty;
use loomvm_spec::frame::{self, Context, HEADER_SLOTS, POSITION_SLOT, RETURN_SLOT, Stop, places};
use loomvm_spec::ids::FuncId;
use smallvec::SmallVec;
use std::mem::MaybeUninit;

/// What one call from compiled into interpreted code counts for, in reductions, toward compiling the callee.
const CROSSING_HEAT: u64 = 16;

impl Machine {
    /// Some code has been compiled, or none of these steps would be taken.
    #[inline]
    fn jit(&self) -> &'static Jit {
        self.linked().compiler.started().expect("compiled code has a JIT")
    }

    /// Calls `target` from the host with nothing passed through memory, if it is compiled and its
    /// signature allows that. Gives its result, or else where it stopped.
    ///
    /// # Safety
    /// The context's frame must be the first, with room for the arguments and results. `args` must be
    /// those of `target`, whose signature has the register classes of the two lists.
    #[inline(always)]
    pub unsafe fn call_compiled(
        &mut self,
        target: &Target,
        args: &[u64],
        params: &[Ty],
        results: &[Ty],
    ) -> Option<Result<u64, State>> {
        let mut registers = HostArguments { words: [MaybeUninit::uninit(); 4], floats: [MaybeUninit::uninit(); 4] };
        for (&arg, place) in args.iter().zip(places(params.iter().copied())) {
            match place {
                frame::Place::Int(register) => *registers.words.get_mut(register)? = MaybeUninit::new(arg),
                frame::Place::Float(register) => {
                    *registers.floats.get_mut(register)? = MaybeUninit::new(f64::from_bits(arg))
                }
                frame::Place::Slot(_) => return None,
            }
        }
        let native = target.native.get().filter(|_| results.len() <= 1 && target.params.is_none())?;
        // SAFETY: passed on from the caller. The function's prologue checks the stack, and only the
        // register of its result is read.
        unsafe {
            Some(match (call_from_host(self.as_context(), native.entry, registers), results) {
                (Ok(_), []) => Ok(0),
                (Ok((_, float)), [Ty::F32 | Ty::F64]) => Ok(float.assume_init().to_bits()),
                (Ok((word, _)), _) => Ok(word.assume_init()),
                (Err(stop), _) => Err(self.adopt_host_call(target, stop)),
            })
        }
    }

    /// Gives the first frame the header that the driver would have.
    #[cold]
    unsafe fn adopt_host_call(&mut self, target: &Target, stop: Stop) -> State {
        self.called = target.function;
        let first = self.stack_base();
        // SAFETY: that frame is still there, and `stop` has just happened.
        unsafe {
            (*first.add(RETURN_SLOT), *first.add(POSITION_SLOT)) =
                (self.jit().resume_stub() as u64, HOST_CALLER.as_ptr() as u64);
            self.after(stop)
        }
    }

    /// None if the interpreter is to run the target.
    pub(super) unsafe fn enter_compiled(&mut self, target: &Target) -> Result<Option<State>, Error> {
        let linked = self.linked();
        let sampled = self.next_slice(target.native.get().is_none())?;
        // SAFETY: the frame is entering, so it has its header and arguments.
        unsafe {
            let is_from_compiled = *self.context.frame.add(POSITION_SLOT) == NATIVE_CALLER.as_ptr() as u64;
            if target.native.get().is_none() {
                match linked.settings.tier {
                    Tier::Jit => tiering::compile_now(linked, target.function)?,
                    Tier::Auto => {
                        let heat = sampled + if is_from_compiled { CROSSING_HEAT } else { 0 };
                        tiering::sample_entry(linked, target.function, heat, &mut self.meter.random);
                    }
                    Tier::Interp => {}
                }
            }
            let Some(native) = target.native.get() else { return Ok(None) };
            self.reserve(native.extent_slots)?;
            if !is_from_compiled {
                *self.context.frame.add(RETURN_SLOT) = self.jit().resume_stub() as u64;
            }
            self.exchange::<true>(linked.params(target));
            // The prologue spends the call's reduction again.
            self.context.reductions += 1;
            let stop = self.jit().run(self.as_context(), native.entry);
            Ok(Some(self.after(stop)))
        }
    }

    /// Replaces the interpreted frame by that of the loop's compiled entry, if there is one by now.
    pub(super) unsafe fn leave_loop(&mut self, head: *const Instr, sampled: u64) -> Option<State> {
        let linked = self.linked();
        if linked.settings.tier != Tier::Auto {
            return None;
        }
        let function = linked.code_at(head as usize).1.function;
        let code = linked.interpreted(function);
        let entry = tiering::sample_loop(linked, function, code.loop_at(head)?, sampled, &mut self.meter.random)?;
        self.reserve(entry.target.native.get()?.extent_slots.max(HEADER_SLOTS + entry.args.len())).ok()?;
        let frame = self.context.frame;
        // SAFETY: the entry takes values that are live at the head, and there is room for them.
        unsafe {
            let args: SmallVec<[u64; 32]> = entry.args.iter().map(|&value| *frame.add(code.slot(value))).collect();
            frame.add(HEADER_SLOTS).copy_from_nonoverlapping(args.as_ptr(), args.len());
        }
        Some(State::Entering(&entry.target))
    }

    pub(super) unsafe fn pass_safepoint(&mut self) -> Result<State, Error> {
        self.next_slice(false)?;
        // SAFETY: the context still has the registers of the safepoint.
        unsafe {
            let stop = self.jit().resume(self.as_context());
            Ok(self.after(stop))
        }
    }

    /// The context's position is the function that has returned.
    pub(super) unsafe fn return_to_compiled(&mut self) -> State {
        let linked = self.linked();
        // SAFETY: compiled code called the frame, so its return slot is a site.
        unsafe {
            let function = FuncId::from_u32(self.context.position as u32);
            self.exchange::<true>(&linked.module.functions[function].signature.results);
            let address = *self.context.frame.add(RETURN_SLOT) as usize;
            let stop = self.jit().return_to(self.as_context(), address);
            self.after(stop)
        }
    }

    /// Brings the frame that compiled code stopped in into the form that the driver works with.
    #[inline(never)]
    unsafe fn after(&mut self, stop: Stop) -> State {
        let (linked, frame, position) = (self.linked(), self.context.frame, self.context.position);
        // SAFETY: the frame and position are what `Stop` says, and a cell is the start of its target.
        unsafe {
            match stop {
                Stop::Entering => {
                    if !self.jit().resumes(*frame.add(RETURN_SLOT)) {
                        *frame.add(POSITION_SLOT) = NATIVE_CALLER.as_ptr() as u64;
                    }
                    let target = position as *const Target;
                    self.exchange::<false>(linked.params(&*target));
                    // A prologue spends the call's reduction, but the stub that stands in for one does not.
                    self.context.reductions -= i64::from((*target).native.get().is_none());
                    State::Entering(target)
                }
                Stop::Returned => {
                    let call = *frame.add(POSITION_SLOT) as *const Instr;
                    let is_host = call == HOST_CALLER.as_ptr();
                    let function = if is_host {
                        Some(self.called)
                    } else {
                        (*call).callee().map(|callee| (*callee).target.function)
                    };
                    let results = function
                        .map_or(&[Ty::Term][..], |function| &linked.module.functions[function].signature.results);
                    self.exchange::<false>(results);
                    if is_host { State::Returned } else { self.return_to_interpreted(call, frame, results.len()) }
                }
                Stop::Safepoint => State::AtSafepoint(position),
                Stop::Failed => State::Failed(Place::Compiled(position)),
            }
        }
    }

    /// Copies the frame's arguments or results to the context's registers, or else from them.
    #[inline]
    unsafe fn exchange<const TO_REGISTERS: bool>(&mut self, types: &[Ty]) {
        for (position, place) in places(types.iter().copied()).enumerate() {
            let register = match place {
                frame::Place::Int(register) => &mut self.context.int_registers[register],
                frame::Place::Float(register) => &mut self.context.float_registers[register],
                frame::Place::Slot(_) => continue,
            };
            // SAFETY: the frame's caller made room for its arguments and results.
            let slot = unsafe { self.context.frame.add(HEADER_SLOTS + position) };
            // SAFETY: as above; the side that is read was written by the caller or the callee.
            unsafe { if TO_REGISTERS { *register = *slot } else { *slot = *register } }
        }
    }

    #[inline]
    fn as_context(&mut self) -> *mut Context {
        std::ptr::from_mut(self).cast()
    }
}
