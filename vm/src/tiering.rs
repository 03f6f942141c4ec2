//! Decides what is hot, and has it compiled.
//!
//! Each slice of reductions that ends in the interpreter is a sample. A function is compiled once its
//! entry has had enough of them for its size, and a running loop gets an entry of its own.

use crate::interp::NOT_INTERPRETED;
use crate::processes::lock;
use crate::program::{Linked, Target};
use crate::stats::{Product, add_to_perf_map};
use crate::{Error, ErrorKind, Settings, Tier};
use loomvm_jit::{Cpu, Jit, Unit};
use loomvm_lowering::bytecode::Body;
use loomvm_lowering::opt::improve;
use loomvm_lowering::prepare::loop_entry;
use loomvm_spec::ids::{Block, FuncId, Value};
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Instant;

/// The reductions after which the smallest function is hot, and those added for each op.
const BASE_HEAT: u64 = 2000;
const HEAT_PER_OP: u64 = 16;

/// Published machine code.
pub(crate) struct Native {
    pub entry: usize,
    pub extent_slots: usize,
}

/// The compiled rest of a function, from a loop head.
pub(crate) struct LoopTarget {
    pub target: Target,
    /// The interpreter's values that it takes.
    pub args: Vec<Value>,
}

struct Loop {
    head: Block,
    heat: u64,
    is_requested: bool,
    /// Boxed, as frames and code point at it.
    compiled: Option<Box<LoopTarget>>,
}

/// What is known about how one function runs.
#[derive(Default)]
pub(crate) struct Profile {
    /// What the interpreter's code was made from, which a loop entry must match.
    optimized: OnceLock<Box<(Body, u64)>>,
    heat: AtomicU64,
    is_requested: AtomicBool,
    /// An interpreted call has left one of its loops for compiled code.
    has_left_loop: AtomicBool,
    /// One of its loops waits for the compiler.
    is_waiting: AtomicBool,
    loops: Mutex<Vec<Loop>>,
}

impl Profile {
    pub fn keep(&self, body: &Body, settings: Settings) {
        if settings.tier == Tier::Auto {
            self.optimized
                .get_or_init(|| Box::new((body.clone(), BASE_HEAT + HEAT_PER_OP * body.insts().count() as u64)));
        }
    }

    fn is_hot(&self, heat: u64, settings: Settings, random: &mut fastrand::Rng) -> bool {
        if settings.forced_tier_up.is_some() {
            random.u8(..3) == 0
        } else {
            self.optimized.get().is_some_and(|kept| heat >= kept.1)
        }
    }
}

#[derive(Clone, Copy)]
struct Job {
    function: FuncId,
    /// None for the function's own entry.
    head: Option<Block>,
}

/// A program's JIT, started when it is first needed, and its queue of work.
#[derive(Default)]
pub(crate) struct Compiler {
    jit: OnceLock<Result<Jit, String>>,
    /// None while no thread is working.
    queue: Mutex<Option<VecDeque<Job>>>,
    /// Held while `Tier::Jit` compiles, so that threads do not all compile one function.
    turn: Mutex<()>,
}

impl Compiler {
    #[inline]
    pub fn started(&self) -> Option<&Jit> {
        self.jit.get()?.as_ref().ok()
    }
}

/// Counts reductions toward compiling a function that is being entered.
#[inline]
pub(crate) fn sample_entry(linked: &Arc<Linked>, function: FuncId, heat: u64, random: &mut fastrand::Rng) {
    let profile = &linked.functions[function].profile;
    if heat > 0
        && !profile.is_requested.load(Ordering::Relaxed)
        && profile.is_hot(profile.heat.fetch_add(heat, Ordering::Relaxed) + heat, linked.settings, random)
    {
        request_function(linked, function);
    }
}

/// Counts reductions toward compiling a loop, and gives its entry once there is one.
pub(crate) fn sample_loop<'a>(
    linked: &'a Arc<Linked>,
    function: FuncId,
    head: Block,
    heat: u64,
    random: &mut fastrand::Rng,
) -> Option<&'a LoopTarget> {
    let profile = &linked.functions[function].profile;
    // A function that runs once needs only its loops. This one has been called again.
    if profile.has_left_loop.load(Ordering::Relaxed) {
        request_function(linked, function);
    }
    let mut loops = lock(&profile.loops);
    let position = loops.iter().position(|known| known.head == head).unwrap_or_else(|| {
        loops.push(Loop { head, heat: 0, is_requested: false, compiled: None });
        loops.len() - 1
    });
    let sampled = &mut loops[position];
    if let Some(compiled) = &sampled.compiled {
        profile.has_left_loop.store(true, Ordering::Relaxed);
        // SAFETY: the box is neither changed nor dropped before the program is.
        return Some(unsafe { &*std::ptr::from_ref(&**compiled) });
    }
    sampled.heat += heat;
    if !sampled.is_requested
        && profile.is_hot(sampled.heat, linked.settings, random)
        && !profile.is_waiting.swap(true, Ordering::Relaxed)
    {
        sampled.is_requested = true;
        drop(loops);
        request(linked, Job { function, head: Some(head) });
    }
    None
}

/// Compiles a function on this thread.
pub(crate) fn compile_now(linked: &Linked, function: FuncId) -> Result<(), Error> {
    let _turn = lock(&linked.compiler.turn);
    if linked.functions[function].target.native.get().is_some() {
        return Ok(());
    }
    compile_function(linked, function).map_err(|cause| {
        Error::new(
            ErrorKind::Compile,
            format_args!("cannot compile @{}: {cause}", linked.module.functions[function].symbol),
        )
    })
}

fn request_function(linked: &Arc<Linked>, function: FuncId) {
    if !linked.functions[function].profile.is_requested.swap(true, Ordering::Relaxed) {
        request(linked, Job { function, head: None });
    }
}

fn request(linked: &Arc<Linked>, job: Job) {
    if linked.settings.forced_tier_up.is_some() {
        return perform(linked, job);
    }
    let mut queue = lock(&linked.compiler.queue);
    if let Some(jobs) = &mut *queue {
        return jobs.push_back(job);
    }
    // The thread ends with the queue, or after one more job if the program is gone.
    let program = Arc::downgrade(linked);
    let work = move || {
        while let Some(linked) = program.upgrade() {
            let mut queue = lock(&linked.compiler.queue);
            let Some(job) = queue.as_mut().and_then(VecDeque::pop_front) else { return *queue = None };
            drop(queue);
            perform(&linked, job);
        }
    };
    // Where no thread can be had, the interpreter goes on.
    *queue = std::thread::Builder::new().name("loomvm-jit".to_owned()).spawn(work).ok().map(|_| VecDeque::from([job]));
}

/// What cannot be compiled, as where executable memory is denied, stays interpreted.
fn perform(linked: &Linked, Job { function, head }: Job) {
    let Some(head) = head else { return drop(compile_function(linked, function)) };
    let (profile, began) = (&linked.functions[function].profile, Instant::now());
    let compiled = profile.optimized.get().and_then(|kept| {
        let (mut entry, data) = (loop_entry(&kept.0, head)?, &kept.0.blocks[head]);
        let product = Product::LoopEntry(kept.0.locations[data.first_loc()].line);
        if linked.settings.optimize {
            improve(&mut entry.body);
        }
        speculate(linked, function, &mut entry.body);
        let params = entry.body.params().iter().map(|&param| entry.body.types[param]).collect();
        let compiled = Box::new(LoopTarget { target: Target::new(function, Some(params)), args: entry.args });
        let unit =
            Unit { function, body: entry.body, cell: &compiled.target.cell, origin: Some((&kept.0, &compiled.args)) };
        compile(linked, &compiled.target, unit, product, began).ok().map(|()| compiled)
    });
    if let Some(waiting) = lock(&profile.loops).iter_mut().find(|known| known.head == head) {
        waiting.compiled = compiled;
    }
    profile.is_waiting.store(false, Ordering::Relaxed);
}

fn compile_function(linked: &Linked, function: FuncId) -> Result<(), String> {
    let (callee, began) = (&linked.functions[function], Instant::now());
    let mut body = callee.profile.optimized.get().map_or_else(|| linked.optimize(function), |kept| kept.0.clone());
    speculate(linked, function, &mut body);
    let unit = Unit { function, body, cell: &callee.target.cell, origin: None };
    compile(linked, &callee.target, unit, Product::Compiled, began)?;
    // Waiting for the interpreter's code, if another thread is making it, keeps that from undoing this.
    if callee.profile.optimized.get().is_some() {
        callee.interpreted.wait();
    }
    callee.set_header(&NOT_INTERPRETED);
    Ok(())
}

/// Inlines the closures that the interpreter has found to be the only ones at their calls.
fn speculate(linked: &Linked, function: FuncId, body: &mut Body) {
    let expected = linked.functions[function].interpreted.get().map(|code| code.only_callees()).unwrap_or_default();
    if linked.settings.optimize && !expected.is_empty() {
        loomvm_lowering::terms::speculate(linked.for_optimizer(), function, body, |loc| expected.get(&loc).copied());
        crate::processes::calls::split(linked, body);
    }
}

/// Compiles and publishes `unit`, and records that with the work since `began`.
fn compile(linked: &Linked, target: &Target, unit: Unit<'_>, product: Product, began: Instant) -> Result<(), String> {
    let (code, symbol) = (publish(linked, target, unit), &linked.module.functions[target.function].symbol);
    if let Some(code) = code.as_ref().ok().filter(|_| linked.settings.perf_map) {
        add_to_perf_map(code, symbol, product);
    }
    linked.stats.record(symbol, product, began, code.clone().map(|code| code.len()));
    code.map(drop)
}

/// Gives the addresses of the instructions.
fn publish(linked: &Linked, target: &Target, unit: Unit<'_>) -> Result<Range<usize>, String> {
    let jit = linked.compiler.jit.get_or_init(|| {
        let jit = Jit::with_cpu(if linked.settings.cpu_features { Cpu::detect() } else { Cpu::Baseline })
            .map_err(|error| error.to_string())?;
        linked
            .functions
            .values()
            .for_each(|callee| callee.target.cell.code.store(jit.entering_stub(), Ordering::Relaxed));
        Ok(jit)
    });
    let jit = jit.as_ref().map_err(String::clone)?;
    let code = jit.compile(&linked.module, unit, linked).map_err(|error| error.to_string())?;
    linked.register(code.range, Arc::new(code.sites));
    let native = target.native.get_or_init(|| Native { entry: code.entry, extent_slots: code.extent_slots as usize });
    target.cell.code.store(native.entry, Ordering::Release);
    Ok(code.instructions)
}
