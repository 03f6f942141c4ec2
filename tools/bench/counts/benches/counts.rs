//! Instruction counts, which unlike times are the same on a busy machine. A count that grows by more
//! than 2% over the baseline fails the run.

use iai_callgrind::{Callgrind, EventKind, LibraryBenchmarkConfig, library_benchmark, library_benchmark_group, main};
use loomvm::{Engine, Module, Process, Tier, Value};
use std::hint::black_box;

const BOUNDARY: &str = include_str!("../../boundary/jobs.loom");
const RECURSION: &str = include_str!("../../kernels/fib.loom");
const LOOPS: &str = include_str!("../../kernels/stack_machine.loom");
const LARGE: &str = include_str!("../../kernels/json_walk.loom");

#[path = "../../boundary/plugin/src/provider.rs"]
mod provider;

/// A process, an entry and its argument.
type Job = (Process, &'static str, Value<'static>);

fn job(source: &str, tier: Tier, entry: &'static str, argument: impl Into<Value<'static>>) -> Job {
    let engine = Engine::with_settings(tier);
    engine.register(provider::provider()).unwrap();
    let program = engine.link(&Module::from_source("job.loom", source).unwrap()).unwrap();
    (program.process().unwrap(), entry, argument.into())
}

/// The same, with its code made already.
fn warm(source: &str, tier: Tier, entry: &'static str, argument: impl Into<Value<'static>> + Copy) -> Job {
    let mut job = job(source, tier, entry, argument);
    job.0.call(entry, &mut [argument.into()]).unwrap();
    job
}

#[library_benchmark]
#[bench::dispatch(warm(LOOPS, Tier::Interp, "main", 2_000))]
#[bench::interpreted_calls(warm(RECURSION, Tier::Interp, "main", 24))]
#[bench::compiled_calls(warm(RECURSION, Tier::Jit, "main", 24))]
#[bench::interpreted_provider_calls(warm(BOUNDARY, Tier::Interp, "lifecycle", 100_000i64))]
#[bench::compiled_provider_calls(warm(BOUNDARY, Tier::Jit, "lifecycle", 100_000i64))]
#[bench::compiling(job(LARGE, Tier::Jit, "main", 0))]
fn run((mut process, entry, argument): Job) -> Process {
    black_box(process.call(entry, &mut [argument]).unwrap());
    process
}

#[library_benchmark]
#[bench::interpreted(warm(BOUNDARY, Tier::Interp, "add", 1i64))]
#[bench::compiled(warm(BOUNDARY, Tier::Jit, "add", 1i64))]
fn host_calls((mut process, entry, _): Job) -> Process {
    let function = process.program().function::<i64, i64>(entry).unwrap();
    (0..100_000).for_each(|_| _ = black_box(function.call(&mut process, 0)));
    process
}

#[library_benchmark]
#[bench::bytecode(Module::from_source("large.loom", LARGE).unwrap().to_bytes())]
fn load(bytes: Vec<u8>) -> Module {
    Module::from_bytes(&bytes).unwrap()
}

#[library_benchmark]
fn check_source() -> Module {
    Module::from_source("large.loom", black_box(LARGE)).unwrap()
}

library_benchmark_group!(name = all; benchmarks = run, host_calls, load, check_source);

main!(
    config = LibraryBenchmarkConfig::default().tool(Callgrind::with_args(["cache-sim=no"]).soft_limits([(EventKind::Ir, 2.0)]));
    library_benchmark_groups = all
);
