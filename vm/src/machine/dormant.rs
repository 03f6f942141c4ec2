//! The small form of a process that sleeps: without its registers and all else that only running needs.

use super::frames::{self, Place};
use super::{Machine, Memory, Rare, Stack, State};
use crate::interp::LoopRegisters;
use crate::processes::Member;
use crate::program::Linked;
use crate::{Program, StackFrame};
use loomvm_terms::Heap;
use std::mem::ManuallyDrop;
use std::ops::ControlFlow;

pub(crate) struct Dormant {
    frame: *mut u64,
    position: usize,
    reductions: i64,
    registers: Registers,
    state: Option<State>,
    heap: Heap,
    memory: (usize, usize),
    stack: Stack,
    globals: Box<[u64]>,
    rare: Option<Box<Rare>>,
    member: Option<Box<Member>>,
    program: Program,
}

/// Those of the tier that it has stopped in.
enum Registers {
    Interpreted(LoopRegisters),
    Compiled([u64; 16], Option<Box<[u64; 16]>>),
}

// SAFETY: as for a machine.
unsafe impl Send for Dormant {}

impl Machine {
    pub fn can_be_dormant(&self) -> bool {
        self.provider_states.is_empty() && self.profiler.is_none()
    }

    /// It must be a spawned process that has yielded.
    pub fn into_dormant(self: Box<Self>) -> Box<Dormant> {
        let registers = match self.paused.and_then(State::place) {
            Some(Place::Compiled(site)) => {
                let has_floats = super::sites::find(self.linked(), site).table.has_floats;
                Registers::Compiled(
                    self.context.int_registers,
                    has_floats.then(|| Box::new(self.context.float_registers)),
                )
            }
            _ => Registers::Interpreted(self.loop_registers),
        };
        // Its parts go on, so it must not end. The parts that are left behind are dropped here.
        let machine = ManuallyDrop::new(*self);
        let Self { context, heap, memory, paused, rare, member, stack, globals, program, .. } = &*machine;
        // SAFETY: each field is read once, and the machine is not used again.
        unsafe {
            use std::ptr::read;
            drop((
                read(&machine.meter),
                read(&machine.host_buffers),
                read(&machine.provider_states),
                read(&machine.failure),
            ));
            Box::new(Dormant {
                frame: context.frame,
                position: context.position,
                reductions: context.reductions,
                registers,
                state: *paused,
                heap: read(heap),
                memory: read(memory).into_counts(),
                stack: read(stack),
                globals: read(globals),
                rare: read(rare),
                member: read(member),
                program: read(program),
            })
        }
    }

    /// The innermost call of a process that has yielded.
    pub fn whereabouts(&self) -> Option<StackFrame> {
        // SAFETY: that is where it has stopped.
        unsafe { innermost(self.linked(), self.context.frame, self.paused?) }
    }
}

impl Dormant {
    pub fn revive(self: Box<Self>) -> Box<Machine> {
        let Self { frame, position, reductions, registers, state, heap, memory, stack, globals, rare, member, program } =
            *self;
        let mut machine = Machine::assemble(program, &crate::Limits::default(), heap, globals);
        (machine.memory, machine.stack, machine.rare, machine.member) =
            (Memory::from_counts(memory), stack, rare, member);
        machine.paused = state;
        machine.point_at(0);
        machine.meter.resume_slice();
        let context = &mut machine.context;
        (context.frame, context.position, context.reductions) = (frame, position, reductions);
        match registers {
            Registers::Interpreted(saved) => machine.loop_registers = saved,
            Registers::Compiled(ints, floats) => {
                (context.int_registers, context.float_registers) = (ints, floats.map_or([0; 16], |floats| *floats))
            }
        }
        machine
    }

    pub fn whereabouts(&self) -> Option<StackFrame> {
        // SAFETY: that is where it has stopped.
        unsafe { innermost(self.program.linked(), self.frame, self.state?) }
    }
}

/// # Safety
/// `frame` must be the top one of a stopped process, at `state`.
unsafe fn innermost(linked: &Linked, frame: *mut u64, state: State) -> Option<StackFrame> {
    let (mut place, mut function) = (None, None);
    // SAFETY: passed on from the caller.
    unsafe {
        frames::walk(linked, frame, state.place()?, |frame| {
            place = place.or_else(|| frame.calls().next().map(|call| call.1));
            // The body of an `exc.try` is no function of the source.
            function = frame.calls().map(|call| call.0).find(|&function| !frames::is_region(linked, function));
            if function.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
    }
    function.zip(place).map(|call| frames::describe(linked, call))
}
