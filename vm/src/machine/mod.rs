//! The state of one process, and the driver that runs it.

mod collect;
mod dormant;
mod driver;
mod exception;
mod frames;
mod limits;
mod meter;
#[cfg(jit)]
mod native;
mod profiler;
mod sites;
mod stack;
mod unwind;

pub(crate) use dormant::Dormant;
pub(crate) use driver::{Outcome, State};
pub(crate) use exception::module_name;
pub use limits::Limits;
pub use meter::CancelHandle;
pub(crate) use meter::{cancelled, out_of_fuel, timeout};
pub(crate) use profiler::Profiler;
pub use profiler::{Activity, Sample};

use crate::processes::{Member, Turn, calls};
use crate::runtime::buffers::{self, HostBuffers};
use crate::runtime::objects;
use crate::{Error, ErrorKind, Program};
use limits::Memory;
use loomvm_abi::{Call, FAILED, FAILURE_PANIC, OK, Status, Str};
use loomvm_spec::Ty;
use loomvm_spec::frame::{BUMP_OFFSET, Context};
use loomvm_spec::ids::FuncId;
use loomvm_terms::Heap;
use meter::Meter;
use stack::Stack;
use std::ffi::c_void;
use std::ptr::null_mut;

/// A process. Its address is also that of its context, and the `call` that providers receive.
#[repr(C)]
pub(crate) struct Machine {
    pub context: Context,
    pub heap: Heap,
    /// The interpreter's registers for a loop, across a safepoint.
    pub loop_registers: crate::interp::LoopRegisters,
    pub memory: Memory,
    pub meter: Meter,
    pub host_buffers: HostBuffers,
    /// By the position of their providers in the program; empty until one is asked for.
    pub provider_states: Vec<*mut c_void>,
    /// Where a call that has yielded or run out of fuel waits.
    pub paused: Option<State>,
    pub profiler: Option<Box<profiler::Profiler>>,
    pub rare: Option<Box<Rare>>,
    /// Set once it has to do with other processes, or waits.
    pub member: Option<Box<Member>>,
    pub turn: Turn,
    /// The pid of the process whose dirty call it carries.
    pub stands_for: Option<loomvm_terms::Term>,
    /// The first failure of the running call.
    failure: Option<Error>,
    /// The function of the first frame.
    #[cfg_attr(not(jit), allow(dead_code))]
    called: FuncId,
    stack: Stack,
    globals: Box<[u64]>,
    /// Last, as all else may point into it.
    pub program: Program,
}

const _: () = assert!(std::mem::offset_of!(Machine, heap) == BUMP_OFFSET);

/// What most processes never need.
#[derive(Default)]
pub(crate) struct Rare {
    pub caught: exception::Caught,
    pub suspension: collect::Suspension,
    pub call: Option<calls::Pending>,
    /// That call has failed while the process waited.
    pub has_call_failed: bool,
    /// What the running export has left of itself.
    pub suspended: Option<loomvm_abi::Task>,
}

// SAFETY: its pointers lead to what it owns alone, to its immutable program, or to objects and
// provider state, which the ABI lets move between threads.
unsafe impl Send for Machine {}

impl Machine {
    pub fn new(program: &Program, limits: &Limits) -> Box<Self> {
        let mut machine = Self::fresh(program, limits);
        machine.meter.first_slice(&mut machine.context.reductions);
        machine
    }

    /// One that shares its thread.
    pub fn spawned(program: &Program, limits: &Limits) -> Box<Self> {
        let mut machine = Self::fresh(program, limits);
        machine.meter.share_thread();
        machine.meter.first_slice(&mut machine.context.reductions);
        machine
    }

    #[inline]
    fn fresh(program: &Program, limits: &Limits) -> Box<Self> {
        let linked = program.linked();
        for _ in linked.module.globals.values().filter(|global| global.ty == Ty::Buffer) {
            buffers::held_null();
        }
        // SAFETY: the machine keeps the program alive, which has the environment and the literals. Its hooks
        // expect the heap in a machine.
        let heap = unsafe { Heap::new(&linked.environment) };
        let mut machine = Self::assemble(program.clone(), limits, heap, linked.globals[..].into());
        machine.heap.set_budget(machine.memory.heap_budget());
        if linked.settings.stress_collector {
            machine.heap.stress();
        }
        machine
    }

    #[inline]
    fn assemble(program: Program, limits: &Limits, heap: Heap, mut globals: Box<[u64]>) -> Box<Self> {
        let linked = program.linked();
        let context = Context {
            call: Call { fail: record_failure },
            frame: null_mut(),
            stack_end: null_mut(),
            reductions: 0,
            globals: globals.as_mut_ptr(),
            position: 0,
            trap: 0,
            int_registers: [0; 16],
            float_registers: [0; 16],
        };
        Box::new(Self {
            context,
            heap,
            member: None,
            turn: Turn::default(),
            stands_for: None,
            rare: None,
            loop_registers: Default::default(),
            memory: Memory::new(limits),
            meter: Meter::new(limits, linked.settings),
            host_buffers: HostBuffers::default(),
            provider_states: Vec::new(),
            paused: None,
            profiler: linked.settings.profile.then(|| Box::new(profiler::Profiler::new())),
            failure: None,
            called: FuncId::from_u32(0),
            stack: Stack::new(limits),
            globals,
            program,
        })
    }

    /// What is left of its own limits.
    pub fn limits(&self) -> Limits {
        let (fuel, deadline) = (self.meter.fuel(self.context.reductions), self.meter.deadline);
        Limits { fuel, deadline, max_memory: self.memory.limit(), max_stack: self.stack.limit() }
    }

    pub fn failure_status(&self) -> Status {
        if self.failure.is_some() { FAILED } else { OK }
    }

    pub fn forget_failure(&mut self) -> Option<Error> {
        self.failure.take()
    }

    #[inline]
    pub fn as_call(&mut self) -> *mut Call {
        std::ptr::from_mut(self).cast()
    }

    pub fn rare(&mut self) -> &mut Rare {
        self.rare.get_or_insert_default()
    }

    /// Records a failure if work that cannot pause has used more than all the fuel, by a good deal.
    pub fn check_fuel(&mut self) -> Status {
        self.meter.check_overdraft(self.context.reductions).map_err(|error| self.fail(error)).map_or(FAILED, |()| OK)
    }

    /// Records a failure, unless one came first.
    #[cold]
    pub fn fail(&mut self, error: Error) {
        self.failure.get_or_insert(error);
    }

    /// Records a failure if the deadline has passed, the call is cancelled or the process must end.
    pub fn check_interrupts(&mut self) -> Status {
        self.meter
            .check_interrupts()
            .and_then(|()| self.check_fate())
            .map_err(|error| self.fail(error))
            .map_or(FAILED, |()| OK)
    }
}

impl Drop for Machine {
    fn drop(&mut self) {
        self.member.iter_mut().for_each(|root| root.close_run());
        // SAFETY: whatever the host lent to a call that is still paused may be gone, and is not touched.
        // Each global holds a reference, and each state is its provider's.
        unsafe {
            self.abandon(false);
            let call = self.as_call();
            let this = call.cast::<Self>();
            let (program, globals) = (&(*this).program, &(*this).globals);
            for (global, _) in
                program.linked().module.globals.values().enumerate().filter(|(_, global)| global.ty == Ty::Buffer)
            {
                objects::release(call, globals[global], false);
            }
            if self.has_pending_call() {
                self.orphan_call();
            }
            self.heap.clear();
            for (provider, &state) in self.program.providers().iter().zip(&self.provider_states).rev() {
                provider.end_process(state);
            }
        }
        if cfg!(debug_assertions) && !std::thread::panicking() {
            self.free_stack();
            assert!(self.memory.is_unused(), "a buffer of the process was never released");
        }
    }
}

unsafe extern "C" fn record_failure(call: *mut Call, kind: u32, message: Str) {
    // SAFETY: this is reached only through the call at the start of a machine that waits for native
    // code, and the ABI keeps the message valid meanwhile.
    let (machine, message) = unsafe { (&mut *call.cast::<Machine>(), String::from_utf8_lossy(message.bytes())) };
    machine.fail(if kind == FAILURE_PANIC {
        Error::new(ErrorKind::Panic, format_args!("a provider panicked: {message}"))
    } else {
        Error::new(ErrorKind::Provider, message)
    });
}
