//! The optimizing compiler: typed bytecode to x86-64 machine code.
//!
//! `terms` and `middle` expand ops into simpler ones and optimize them, with no knowledge of the instruction
//! set. `x64` selects instructions, `allocate` gives them registers, and `x64` emits them.
//! The runtime is known only
//! through [`loomvm_spec::frame`].

mod allocate;
mod memory;
mod middle;
mod terms;
mod x64;

pub use x64::Cpu;
#[cfg(all(target_arch = "x86_64", unix))]
pub use x64::host_call::{HostArguments, call_from_host};

use loomvm_lowering::bytecode::{Body, Module};
use loomvm_lowering::terms::has_terms;
use loomvm_spec::frame::{Context, EntryCell, Runtime, SEEN_MARK, Stop};
use loomvm_spec::ids::{FuncId, Loc, Value};
use loomvm_spec::sites::SiteTable;
use memory::CodeMemory;
use std::ops::Range;
use std::sync::OnceLock;
use x64::Stubs;

/// Why there is no machine code. The interpreter can still run the program.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// There is no code generator for this machine.
    #[error("the JIT is unsupported on this machine: it needs x86-64 Unix")]
    Unsupported,
    /// The system gave no executable memory.
    #[error("cannot get executable memory: {0}")]
    Memory(#[from] std::io::Error),
    /// The function passes a limit of the instruction set.
    #[error("the function is too large to compile")]
    TooLarge,
}

/// What to compile.
pub struct Unit<'a> {
    /// The function whose results it returns, and that stack traces name.
    pub function: FuncId,
    /// In optimized form. The unit's parameters are those of the entry block.
    pub body: Body,
    /// What its prologue reports in [`Stop::Entering`]. A loop entry has a cell of its own.
    pub cell: &'a EntryCell,
    /// For a loop entry: the function's optimized body, and the value of it that each parameter takes.
    pub origin: Option<(&'a Body, &'a [Value])>,
}

/// A compiled unit. Its addresses are valid as long as the [`Jit`].
#[derive(Debug)]
pub struct Code {
    /// What to call.
    pub entry: usize,
    /// All of its memory. Site offsets count from the start.
    pub range: Range<usize>,
    /// What the prologue checks: its frame, and its callees' headers, arguments and results.
    pub extent_slots: u32,
    /// Its site records.
    pub sites: SiteTable,
    /// The part of `range` that holds instructions.
    pub instructions: Range<usize>,
    /// Each offset at which the source location changes, as an index into the sites' locations.
    pub lines: Vec<(u32, Loc)>,
}

/// The compiler of one program. It owns all machine code, and frees it when dropped.
pub struct Jit {
    cpu: Cpu,
    stubs: Stubs,
    memory: CodeMemory,
    /// Inferred when the first function with terms is compiled.
    summaries: OnceLock<terms::Summaries>,
}

type Trampoline = unsafe extern "C" fn(*mut Context, usize) -> Stop;

impl Jit {
    /// A compiler that uses what this processor has.
    pub fn new() -> Result<Self, Error> {
        Self::with_cpu(Cpu::detect())
    }

    /// A compiler that uses no more than `cpu`, and no more than this processor has.
    pub fn with_cpu(cpu: Cpu) -> Result<Self, Error> {
        if !cfg!(all(target_arch = "x86_64", unix)) {
            return Err(Error::Unsupported);
        }
        let memory = CodeMemory::default();
        Ok(Self { cpu: cpu.min(Cpu::detect()), stubs: Stubs::new(&memory)?, memory, summaries: OnceLock::new() })
    }

    /// The return address that interpreted callers and the host leave. It stops with [`Stop::Returned`].
    #[inline]
    pub fn resume_stub(&self) -> usize {
        self.stubs.returned
    }

    /// Whether a frame with this return address returns to the resume stub.
    #[inline]
    pub fn resumes(&self, address: u64) -> bool {
        address as usize & !SEEN_MARK == self.stubs.returned
    }

    /// The first content of every [`EntryCell`]. It stops with [`Stop::Entering`].
    #[inline]
    pub fn entering_stub(&self) -> usize {
        self.stubs.entering
    }

    /// Compiles a unit of `module`. The caller publishes its entry.
    pub fn compile(&self, module: &Module, mut unit: Unit<'_>, runtime: &dyn Runtime) -> Result<Code, Error> {
        let mut vectors = self.cpu.vectors();
        if let Some(constants) = runtime.constants().filter(|_| has_terms(&unit.body)) {
            let summaries = self.summaries.get_or_init(|| terms::Summaries::new(module, constants));
            terms::expand(
                terms::World { module, constants, summaries },
                runtime,
                unit.function,
                &mut unit.body,
                unit.origin,
            );
        }
        let layout = middle::prepare(&mut unit.body, &mut vectors);
        x64::compile(self, module, &unit, &layout, &vectors.loops, runtime)
    }

    /// A copy of the instructions of `code`, or none if another compiler made it.
    pub fn machine_code(&self, code: &Code) -> Option<Vec<u8>> {
        self.memory.read(code.instructions.clone())
    }

    /// Calls the entry `target` with the context's frame, reductions and argument registers.
    ///
    /// # Safety
    /// `target` must be a [`Code::entry`] of this compiler. The frame must hold a return address and
    /// have room for the arguments and results, and the arguments must have the unit's types.
    #[inline]
    pub unsafe fn run(&self, context: *mut Context, target: usize) -> Stop {
        // SAFETY: the caller's promises are the stub's.
        unsafe { enter(self.stubs.run, context, target) }
    }

    /// Returns from an interpreted callee, whose frame is the context's, into compiled code.
    ///
    /// # Safety
    /// `address` must be that frame's return address, and the results must be in their places.
    #[inline]
    pub unsafe fn return_to(&self, context: *mut Context, address: usize) -> Stop {
        // SAFETY: the caller's promises are the stub's.
        unsafe { enter(self.stubs.return_to, context, address) }
    }

    /// Goes on after [`Stop::Safepoint`], on any thread.
    ///
    /// # Safety
    /// The context's position and registers must be as that stop left them, and its frame the same
    /// one, though it may have moved.
    #[inline]
    pub unsafe fn resume(&self, context: *mut Context) -> Stop {
        // SAFETY: the caller's promises are the stub's.
        unsafe { enter(self.stubs.resume, context, 0) }
    }
}

/// # Safety
/// `stub` must be a live trampoline whose own requirements hold.
#[inline]
unsafe fn enter(stub: usize, context: *mut Context, address: usize) -> Stop {
    // SAFETY: trampolines follow the C calling convention, with this signature.
    unsafe { std::mem::transmute::<usize, Trampoline>(stub)(context, address) }
}
