//! Calls and returns, and calls into the runtime and providers.

use super::instance;
use crate::interp::instr::{ACC, IMM, Instr, SHORT, SLOT, Source};
use crate::interp::registers::{Halt, Handler, handlers};
use crate::program::Callee;
use crate::runtime::imports::{Binding, QUICK_ARGS};
use loomvm_abi::OK;
use loomvm_spec::Scalar::I64;
use loomvm_spec::frame::{HEADER_SLOTS, POSITION_SLOT, SLOT_BYTES, ServiceFn};

const FIRST_VALUE: u32 = (HEADER_SLOTS * SLOT_BYTES) as u32;

/// A frame that no interpreted code called has one of these as its caller's position: a call that
/// leaves the result in the callee's own frame, then an instruction that stops.
const fn outside_caller<const NATIVE: bool>() -> [Instr; 2] {
    [Instr { dst: FIRST_VALUE, ..Instr::new(leave::<NATIVE>) }, Instr::new(leave::<NATIVE>)]
}

/// The position of the host.
pub(crate) static HOST_CALLER: [Instr; 2] = outside_caller::<false>();
/// The position of compiled code, whose address is in the frame's return slot.
pub(crate) static NATIVE_CALLER: [Instr; 2] = outside_caller::<true>();
/// The header of a function that the driver must enter. No stack has room for its extent.
pub(crate) static NOT_INTERPRETED: Instr = Instr { imm: u64::MAX, ..Instr::new(leave::<false>) };

handlers! {
    /// Calls the [`Callee`] `imm`, whose frame is `c` bytes on. Its first `ARGS` arguments are `a` and
    /// `b`, and moves have put the others there. A single result goes to `dst`.
    fn call[const ARGS: usize, const A: Source](r) {
        let instr = r.instr();
        let frame = r.slot(instr.c);
        if ARGS > 0 {
            *frame.add(HEADER_SLOTS) = r.get::<A>(I64, instr.a);
        }
        if ARGS > 1 {
            *frame.add(HEADER_SLOTS + 1) = r.get::<SLOT>(I64, instr.b);
        }
        r.call(frame, instr.imm as *const Callee)
    }

    /// Returns `a`. A return's `c` is the number of its function, which it leaves in an accumulator
    /// that is dead after a call, in case the next instruction is a `leave`.
    fn return_one[const A: Source](r) {
        let function = r.instr().c;
        r.acc = r.get::<A>(I64, r.instr().a);
        let call = *r.frame.add(POSITION_SLOT) as *const Instr;
        r.frame = r.frame.byte_sub((*call).c as usize);
        *r.slot((*call).dst) = r.acc;
        r.acc_f32 = f32::from_bits(function);
        r.go(call.add(1))
    }

    /// Returns nothing, or what moves have put in the result slots.
    fn return_slots(r) {
        r.acc_f32 = f32::from_bits(r.instr().c);
        let call = *r.frame.add(POSITION_SLOT) as *const Instr;
        r.frame = r.frame.byte_sub((*call).c as usize);
        r.go(call.add(1))
    }

    fn leave[const NATIVE: bool](r) {
        let halt = if NATIVE { Halt::ReturnedToNative } else { Halt::ReturnedToHost };
        halt.store(&mut (*r.machine).context, r.frame, r.reductions, r.acc_f32.to_bits() as usize)
    }

    /// `dst` is what the service `imm` makes of `COUNT` operands: `a`, `b`, `c`, then the `a` and `b`
    /// of a second instruction, whose `imm` is the service's detail.
    fn service[const COUNT: usize](r) {
        let (instr, more) = (r.instr(), &*r.ip.add(1));
        let operand = |position: usize, field: u32| if position < COUNT { *r.slot(field) } else { more.imm };
        let function = std::mem::transmute::<usize, ServiceFn>(instr.imm as usize);
        let reply = function(
            r.machine.cast(),
            operand(0, instr.a),
            operand(1, instr.b),
            operand(2, instr.c),
            operand(3, more.a),
            operand(4, more.b),
        );
        if reply.status != OK {
            return r.fail();
        }
        *r.slot(instr.dst) = reply.value;
        r.next_with(reply.value, 2)
    }

    /// Calls the [`Binding`] `imm` on the slots from `c` on.
    fn call_import(r) {
        let (binding, slots) = (&*(r.instr().imm as *const Binding), r.slot(r.instr().c));
        let status = r.with_reductions(|context| binding.call(context.cast(), slots));
        if status == OK { r.next_with(0, 1) } else { r.fail() }
    }

    /// Calls a [`Binding`] that is quick, with `ARGS` of `a`, `b` and `c`. Its result goes to `dst`.
    fn call_quick_import[const ARGS: usize](r) {
        let instr = r.instr();
        let fields: [u32; QUICK_ARGS] = [instr.a, instr.b, instr.c];
        let arg = |position: usize| if position < ARGS { *r.slot(fields[position]) } else { 0 };
        let reply = (*(instr.imm as *const Binding)).call_quick::<ARGS>(r.machine, [arg(0), arg(1), arg(2)]);
        if reply.status != OK {
            return r.fail();
        }
        *r.slot(instr.dst) = reply.value;
        r.next_with(reply.value, 1)
    }
}

impl Instr {
    /// Does for compiled code or the unwinder what a return does: takes the single `result`, if there is one, to the
    /// caller that made this call. Gives the caller's frame and its next instruction.
    ///
    /// # Safety
    /// `call` must be the position in the frame `callee`, which has returned.
    pub(crate) unsafe fn return_to(
        call: *const Instr,
        callee: *mut u64,
        result: Option<u64>,
    ) -> (*mut u64, *const Instr) {
        // SAFETY: the call's fields describe its own frame, which lies below the callee's.
        unsafe {
            let frame = callee.byte_sub((*call).c as usize);
            result.into_iter().for_each(|word| *frame.byte_add((*call).dst as usize) = word);
            (frame, call.add(1))
        }
    }

    /// The function that this call instruction calls, unless that is a closure's.
    #[cfg(jit)]
    pub(crate) fn callee(&self) -> Option<*const Callee> {
        (self.imm & super::closures::APPLIES == 0).then_some(self.imm as *const Callee)
    }
}

pub(in crate::interp) fn call_handler(args: usize, a: Source) -> Option<Handler> {
    instance!(call[], args in [0, 1, 2], a in [SLOT, ACC, SHORT])
}

pub(in crate::interp) fn return_handler(a: Source) -> Option<Handler> {
    instance!(return_one[], a in [SLOT, ACC, IMM])
}
