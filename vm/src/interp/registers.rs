//! The interpreter's hot state, and how control passes from one handler to the next.

use super::instr::{ACC, COUNTER, IMM, Instr, SHORT, Source};
use crate::machine::Machine;
use loomvm_spec::frame::Context;
use loomvm_spec::{Scalar, Trap};

/// Why the interpreter handed control back. It has stored its frame and reductions in the context.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub(crate) enum Halt {
    /// The frame returned to the host, with its results in its slots.
    ReturnedToHost,
    /// The frame returned to compiled code, with its results in its slots. `position` is its function.
    ReturnedToNative,
    /// The function at `position` was called and has not begun. Its arguments are in its slots.
    Entering,
    /// Reductions ran out on the way to the loop head at `position`.
    Safepoint,
    /// The op before the instruction at `position` has asked for a safepoint.
    Served,
    /// The instruction at `position` failed.
    Failed,
    /// A handler finished, and left the registers in the machine.
    #[cfg(not(threaded))]
    Stepped,
}

impl Halt {
    #[inline(always)]
    pub(super) fn store(self, context: &mut Context, frame: *mut u64, reductions: i64, position: usize) -> Self {
        (context.frame, context.reductions, context.position) = (frame, reductions, position);
        self
    }
}

/// Takes the fields of [`Registers`] one by one, so that each has a machine register. Integer registers are few,
/// so some words travel as the bits of floats.
pub(super) type Handler =
    unsafe fn(*const Instr, *mut u64, *mut Machine, u64, i64, u64, f64, f32, f64, f64, f64, f64, f64) -> Halt;

/// What a loop had in its registers when it stopped at a safepoint.
#[derive(Clone, Copy, Default)]
pub(crate) struct LoopRegisters {
    pub(super) counter: u64,
    pins: [[f64; 2]; 2],
}

/// Invariant: `ip` is an instruction that `emit` wrote for the function whose frame is `frame`, the
/// stack has room for that function's extent, and nothing else uses `machine`.
#[derive(Clone, Copy)]
pub(super) struct Registers {
    pub ip: *const Instr,
    pub frame: *mut u64,
    pub machine: *mut Machine,
    pub acc: u64,
    pub reductions: i64,
    /// This and `pins` mean something only within an [`InnerLoop`](super::inner_loops::InnerLoop).
    pub counter: u64,
    /// The bits of two buffers' addresses and lengths.
    pub pins: [[f64; 2]; 2],
    pub acc_f64: f64,
    pub acc_f32: f32,
    /// The bits of the last back edge's target, or anything else.
    pub loop_head: f64,
}

#[cfg(not(threaded))]
thread_local! {
    /// Carries the registers from a handler to the dispatch loop.
    static STEPPED: std::cell::Cell<Option<Registers>> = const { std::cell::Cell::new(None) };
}

/// Runs from `ip` in the context's frame, with `acc` as the latest result.
///
/// # Safety
/// The invariant of [`Registers`] must hold.
#[inline]
pub(crate) unsafe fn run(machine: &mut Machine, ip: *const Instr, acc: u64) -> Halt {
    let (frame, reductions) = (machine.context.frame, machine.context.reductions);
    let LoopRegisters { counter, pins } = machine.loop_registers;
    let registers =
        Registers { ip, frame, machine, acc, reductions, counter, pins, acc_f64: 0.0, acc_f32: 0.0, loop_head: 0.0 };
    // SAFETY: the caller established the invariant, and every handler keeps it.
    unsafe {
        #[cfg(threaded)]
        return registers.call_handler((*registers.ip).handler);
        #[cfg(not(threaded))]
        {
            let mut halt = registers.call_handler((*registers.ip).handler);
            while let Some(registers) = STEPPED.take() {
                halt = registers.call_handler((*registers.ip).handler);
            }
            halt
        }
    }
}

/// Defines handlers whose bodies see their arguments as one [`Registers`].
macro_rules! handlers {
    ($($(#[$doc:meta])* fn $name:ident $([$($generics:tt)*])? ($registers:ident) $body:block)*) => {$(
        $(#[$doc])*
        #[allow(clippy::too_many_arguments)]
        pub(in crate::interp) unsafe fn $name $(<$($generics)*>)? (
            ip: *const $crate::interp::Instr,
            frame: *mut u64,
            machine: *mut $crate::machine::Machine,
            acc: u64,
            reductions: i64,
            counter: u64,
            acc_f64: f64,
            acc_f32: f32,
            loop_head: f64,
            first_data: f64,
            first_length: f64,
            second_data: f64,
            second_length: f64,
        ) -> $crate::interp::Halt {
            let pins = [[first_data, first_length], [second_data, second_length]];
            #[allow(unused_mut)]
            let mut $registers = $crate::interp::registers::Registers { ip, frame, machine, acc, reductions, counter, pins, acc_f64, acc_f32, loop_head };
            // SAFETY: by the invariant of `Registers`, `emit` filled this instruction's fields for this
            // handler: slots lie within the frame and hold values of the verified types.
            unsafe { $body }
        }
    )*};
}
pub(super) use handlers;

/// The type whose code is a handler's const parameter.
pub(super) const fn scalar(code: u8) -> Scalar {
    Scalar::from_code(code as u32).expect("handlers are instantiated with type codes")
}

/// `word`, of which the compiler can then assume nothing, at a place that it cannot move.
#[inline(always)]
#[cfg_attr(not(threaded), allow(unused_mut))]
fn opaque(mut word: usize) -> usize {
    #[cfg(threaded)]
    // SAFETY: it has no instruction.
    unsafe {
        std::arch::asm!("/* {0} */", inout(reg) word, options(nomem, nostack, preserves_flags));
    }
    word
}

/// Every method needs the invariant, and fields of the current instruction as its arguments.
impl Registers {
    #[inline(always)]
    unsafe fn call_handler(self, handler: Handler) -> Halt {
        let Self { ip, frame, machine, acc, reductions, counter, pins, acc_f64, acc_f32, loop_head } = self;
        let [[a, b], [c, d]] = pins;
        // SAFETY: the invariant is the handler's precondition.
        unsafe { handler(ip, frame, machine, acc, reductions, counter, acc_f64, acc_f32, loop_head, a, b, c, d) }
    }

    /// Has another handler run this instruction.
    #[inline(always)]
    pub unsafe fn divert(self, handler: Handler) -> Halt {
        // SAFETY: the caller names a handler that reads the instruction's fields as they were filled.
        unsafe { self.call_handler(handler) }
    }

    /// Goes on at `ip`.
    #[inline(always)]
    pub unsafe fn go(mut self, ip: *const Instr) -> Halt {
        self.ip = ip;
        #[cfg(threaded)]
        // SAFETY: the caller passes an instruction of the frame's function.
        return unsafe { self.call_handler((*ip).handler) };
        #[cfg(not(threaded))]
        {
            STEPPED.set(Some(self));
            Halt::Stepped
        }
    }

    #[inline(always)]
    pub unsafe fn next(self) -> Halt {
        // SAFETY: every block ends in an instruction that does not fall through.
        unsafe { self.go(self.ip.add(1)) }
    }

    /// Goes on after a call into the runtime, across which no accumulator is worth saving.
    #[inline(always)]
    pub unsafe fn next_with(mut self, acc: u64, instructions: usize) -> Halt {
        (self.acc, self.counter, self.acc_f64, self.acc_f32, self.loop_head) = (acc, 0, 0.0, 0.0, 0.0);
        self.pins = Default::default();
        // SAFETY: as for `next`.
        unsafe { self.go(self.ip.add(instructions)) }
    }

    /// Takes a branch. One that goes `BACK` spends a reduction.
    #[inline(always)]
    pub unsafe fn branch<const BACK: bool>(mut self, distance: u32) -> Halt {
        // SAFETY: `emit` resolved the distance to an instruction of this function.
        unsafe {
            let target = self.ip.byte_offset(distance as i32 as isize);
            if BACK {
                self.reductions -= 1;
                if self.reductions < 0 {
                    (*self.machine).loop_registers = LoopRegisters { counter: self.counter, pins: self.pins };
                    return self.halt(Halt::Safepoint, target as usize);
                }
                // `target` waits for a load that waits for `ip`, so each trip would wait for the one before.
                // A copy that is known already, and that a predicted branch confirms, lets trips overlap.
                let known = self.loop_head.to_bits() as usize;
                if opaque(known) == target as usize {
                    return self.go(known as *const Instr);
                }
                self.loop_head = f64::from_bits(opaque(target as usize) as u64);
            }
            if cfg!(threaded) {
                // Keeps the two ways of a branch from sharing one jump. One with a single target is twice as quick.
                let handler = std::mem::transmute::<usize, Handler>(opaque((*target).handler as usize));
                return Self { ip: target, ..self }.divert(handler);
            }
            self.go(target)
        }
    }

    #[inline(always)]
    pub unsafe fn instr<'code>(self) -> &'code Instr {
        // SAFETY: code lives as long as its program.
        unsafe { &*self.ip }
    }

    #[inline(always)]
    pub unsafe fn slot(self, offset: u32) -> *mut u64 {
        // SAFETY: the offset lies within the function's extent.
        unsafe { self.frame.byte_add(offset as usize) }
    }

    /// The operand of type `ty` that `field` and `SOURCE` describe.
    #[inline(always)]
    pub unsafe fn get<const SOURCE: Source>(self, ty: Scalar, field: u32) -> u64 {
        // SAFETY: a slot is read only after the value's definition wrote it.
        unsafe {
            match (SOURCE, ty) {
                (ACC, Scalar::F64) => self.acc_f64.to_bits(),
                (ACC, Scalar::F32) => self.acc_f32.to_bits().into(),
                (ACC, _) => self.acc,
                (COUNTER, _) => self.counter,
                (IMM, _) => self.instr().imm,
                (SHORT, _) => field as i32 as u64,
                _ => *self.slot(field),
            }
        }
    }

    /// Puts a result in its accumulator and, if `KEEP`, in the slot `dst`.
    #[inline(always)]
    pub unsafe fn put<const KEEP: bool>(&mut self, ty: Scalar, bits: u64) {
        match ty {
            Scalar::F64 => self.acc_f64 = f64::from_bits(bits),
            Scalar::F32 => self.acc_f32 = f32::from_bits(bits as u32),
            _ => self.acc = bits,
        }
        if KEEP {
            // SAFETY: `dst` is a slot of the frame.
            unsafe { *self.slot(self.instr().dst) = bits };
        }
    }

    /// Puts a result and goes on.
    #[inline(always)]
    pub unsafe fn finish<const KEEP: bool>(mut self, ty: Scalar, result: Result<u64, Trap>) -> Halt {
        // SAFETY: passed on from the caller.
        unsafe {
            match result {
                Ok(bits) => {
                    self.put::<KEEP>(ty, bits);
                    self.next()
                }
                Err(trap) => self.trap(trap as u64),
            }
        }
    }

    #[inline(always)]
    pub unsafe fn halt(self, halt: Halt, position: usize) -> Halt {
        #[cold]
        #[inline(never)]
        fn out_of_line(position: usize, frame: *mut u64, machine: &mut Machine, halt: Halt, reductions: i64) -> Halt {
            // Were the result known to callers, their calls would not be tail calls.
            std::hint::black_box(halt.store(&mut machine.context, frame, reductions, position))
        }
        // SAFETY: nothing else uses the machine.
        out_of_line(position, self.frame, unsafe { &mut *self.machine }, halt, self.reductions)
    }

    /// Stops after the runtime has recorded a failure.
    #[inline(always)]
    pub unsafe fn fail(self) -> Halt {
        // SAFETY: passed on from the caller.
        unsafe { self.halt(Halt::Failed, self.ip as usize) }
    }

    #[inline(always)]
    pub unsafe fn trap(self, trap: u64) -> Halt {
        // SAFETY: nothing else uses the machine.
        unsafe {
            (*self.machine).context.trap = trap;
            self.fail()
        }
    }
}
