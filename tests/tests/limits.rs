//! Deep recursion, limits and interruptions, in every tier. Each ends cleanly, with nothing leaked.

use loomvm::{ErrorKind, Limits, Program, Progress, Ref};
use loomvm_tests::probe::{self, Cell, Link, live};
use std::time::{Duration, Instant};

const SOURCE: &str = "
// Holds an owner in each frame. A negative depth never ends.
func.def public @descend(%cell: ref<@Cell>, %depth: i64) -> (i64) {
  %zero = scalar.constant 0 : i64
  %one = scalar.constant 1 : i64
  %is_last = scalar.cmpi eq, %depth, %zero : i64
  %below = scf.if %is_last -> (i64) {
    scf.yield %zero : i64
  } else {
    %copy = ref.duplicate %cell : ref<@Cell>
    %less = scalar.subi %depth, %one : i64
    %sum = func.call @bounce(%copy, %less) : (ref<@Cell>, i64) -> (i64)
    scf.yield %sum : i64
  }
  ref.release %cell : ref<@Cell>
  %sum = scalar.addi %below, %depth : i64
  func.return %sum : i64
}
func.def noinline @bounce(%cell: ref<@Cell>, %depth: i64) -> (i64) {
  %sum = func.call @descend(%cell, %depth) : (ref<@Cell>, i64) -> (i64)
  func.return %sum : i64
}
func.def public @endless() {
  func.call @endless() : ()
  func.return
}
func.def public @spin(%cell: ref<@Cell>) {
  cfg.br ^again
^again:
  cfg.br ^again
}
func.def public @doze() {
  %while = scalar.constant 5 : i64
  cfg.br ^again
^again:
  func.call @nap(%while) : (i64)
  cfg.br ^again
}
func.def public @scale(%cell: ref<@Cell>, %bytes: buffer) -> (f64) {
  %start = index.constant 0 : offset
  %step = index.constant 1 : offset
  %none = scalar.constant 0.0 : f64
  %end = buffer.length %bytes
  %view = ref.borrow %cell : ref<@Cell> -> ptr<@Cell>
  %sum = scf.for %at = [%start to %end step %step](%sum = %none : f64) -> (f64) {
    %byte = buffer.load.i8.u %bytes[%at]
    %factor = func.call @get(%view) : (ptr<@Cell>) -> (i64)
    %x = scalar.sitofp %byte : i32 to f64
    %y = scalar.sitofp %factor : i64 to f64
    %next = scalar.fmaf %x, %y, %sum : f64
    scf.yield %next : f64
  }
  ref.release %cell : ref<@Cell>
  func.return %sum : f64
}
// Keeps one buffer while it makes the next.
func.def public @churn(%size: offset, %trips: index) -> (offset) {
  %zero = index.constant 0 : index
  %one = index.constant 1 : index
  %null = buffer.null : buffer
  %last = scf.for %i = [%zero to %trips step %one](%old = %null : buffer) -> (buffer) {
    %new = buffer.alloca<private> align(4096) %size : buffer
    %nothing = index.constant 0 : offset
    %same = buffer.compare.address eq, %old[%nothing], %new[%nothing]
    %next = scf.select %same, %null, %new : buffer
    scf.yield %next : buffer
  }
  %length = buffer.length %last
  func.return %length : offset
}
func.def public @chain(%length: index) -> (ref<@Link>) {
  %zero = index.constant 0 : index
  %one = index.constant 1 : index
  %end = ref.null : ref<@Link>
  %no_item = ref.null : ptr<@Item>
  %chain = scf.for %i = [%zero to %length step %one](%rest = %end : ref<@Link>) -> (ref<@Link>) {
    %longer = func.call @link(%rest, %no_item) : (ref<@Link>, ptr<@Item>) -> (ref<@Link>)
    scf.yield %longer : ref<@Link>
  }
  func.return %chain : ref<@Link>
}";

/// Compiling happens on that small stack too.
fn on_a_small_thread(test: impl Fn(Program) + Send + 'static) {
    let run = move || {
        probe::programs(SOURCE).for_each(test);
        assert_eq!(live(), 0);
    };
    std::thread::Builder::new().stack_size(256 << 10).spawn(run).unwrap().join().unwrap();
}

#[test]
fn recursion_a_million_deep_works() {
    on_a_small_thread(|program| {
        let descend = program.function::<(Ref<Cell>, i64), i64>("descend").unwrap();
        assert_eq!(descend.call(&mut program.process().unwrap(), (Cell::new(1), 1_000_000)).unwrap(), 500_000_500_000);
    });
}

#[test]
fn endless_recursion_fails_at_the_stack_or_memory_limit() {
    on_a_small_thread(|program| {
        let limited = [
            (Limits { max_stack: 4 << 20, ..Limits::default() }, ErrorKind::StackLimit, "stack limit"),
            (Limits { max_memory: Some(1 << 20), ..Limits::default() }, ErrorKind::MemoryLimit, "memory limit"),
        ];
        for (limits, kind, name) in limited {
            let (descend, process) = (
                program.function::<(Ref<Cell>, i64), i64>("descend").unwrap(),
                &mut program.process_with(&limits).unwrap(),
            );
            let error = descend.call(process, (Cell::new(1), -1)).unwrap_err();
            assert_eq!((error.kind(), error.stack().len(), live()), (kind, 32, 0));
            assert!(error.message().starts_with(name) && error.omitted_frames() > 1000, "{error}");
            assert_eq!(process.call("endless", &mut []).unwrap_err().kind(), kind);
            assert_eq!(descend.call(process, (Cell::new(1), 100)).unwrap(), 5050);
        }
    });
}

#[test]
fn a_long_chain_of_finalizers_needs_no_deep_stack() {
    on_a_small_thread(|program| {
        let chain = program
            .function::<i64, Ref<Link>>("chain")
            .unwrap()
            .call(&mut program.process().unwrap(), 100_000)
            .unwrap();
        assert_eq!(live(), 100_000);
        drop(chain);
    });
}

#[test]
fn wherever_fuel_runs_out_every_handle_is_released() {
    on_a_small_thread(|program| {
        let (descend, process) =
            (program.function::<(Ref<Cell>, i64), i64>("descend").unwrap(), &mut program.process().unwrap());
        let is_enough = |fuel: &u64| {
            process.set_fuel(*fuel);
            let outcome = descend.call(process, (Cell::new(1), 40)).map_err(|error| error.kind());
            assert!(
                matches!(outcome, Ok(820) | Err(ErrorKind::OutOfFuel)) && live() == 0 && process.fuel() <= Some(*fuel)
            );
            outcome.is_ok()
        };
        let least = (0..200).find(is_enough).unwrap();
        // Two calls a level, of which inlining removes some.
        assert!((10..=82).contains(&least), "forty levels of recursion took {least}");
    });
}

/// The result, and the number of pauses. Each resumption has a thread of its own.
fn resume_to_the_end(progress: Progress<'_, f64>) -> (f64, usize) {
    match progress {
        Progress::Done(sum) => (sum, 0),
        Progress::Paused(paused) => {
            let (sum, pauses) = resume_to_the_end(std::thread::scope(|scope| {
                scope.spawn(|| paused.resume(500).unwrap()).join().unwrap()
            }));
            (sum, pauses + 1)
        }
    }
}

#[test]
fn a_call_that_ran_out_of_fuel_resumes_on_any_thread_or_is_dropped() {
    for program in probe::programs(SOURCE) {
        let (scale, mut process) =
            (program.function::<(Ref<Cell>, &[u8]), f64>("scale").unwrap(), program.process().unwrap());
        let (bytes, cell) = ([2; 20_000], Cell::new(3));
        process.set_fuel(0);
        let (sum, pauses) = resume_to_the_end(scale.start(&mut process, (cell.clone(), &bytes)).unwrap());
        assert!(sum == 120_000.0 && pauses > 2, "{sum} after {pauses} pauses");

        for forget in [false, true] {
            process.set_fuel(100);
            let Progress::Paused(paused) = scale.start(&mut process, (cell.clone(), &bytes)).unwrap() else {
                panic!("it had too much fuel")
            };
            if forget {
                std::mem::forget(paused)
            } else {
                drop(paused)
            }
            process.set_fuel(None);
            assert_eq!(scale.call(&mut process, (cell.clone(), &[1])).unwrap(), 3.0);
            assert_eq!(cell.as_handle().reference_count(), 1);
        }
    }
}

#[test]
fn a_deadline_ends_an_empty_loop_and_a_loop_of_slow_calls() {
    for program in probe::programs(SOURCE) {
        let (spin, process) = (program.function::<Ref<Cell>, ()>("spin").unwrap(), &mut program.process().unwrap());
        process.set_deadline(Instant::now() + Duration::from_millis(30));
        assert_eq!((spin.call(process, Cell::new(1)).unwrap_err().kind(), live()), (ErrorKind::Timeout, 0));
        process.set_deadline(Instant::now() + Duration::from_millis(30));
        assert_eq!(process.call("doze", &mut []).unwrap_err().kind(), ErrorKind::Timeout);
        process.set_deadline(None);
        assert_eq!(process.call("churn", &mut [8i64.into(), 3i64.into()]).unwrap(), [loomvm::Value::Offset(8)]);
    }
}

#[test]
fn another_thread_cancels_the_running_call_or_the_next() {
    for program in probe::programs(SOURCE) {
        let (spin, process) = (program.function::<Ref<Cell>, ()>("spin").unwrap(), &mut program.process().unwrap());
        let (cancel, churn) = (process.cancel_handle(), program.function::<(u64, i64), u64>("churn").unwrap());
        std::thread::scope(|scope| {
            scope.spawn(|| {
                std::thread::sleep(Duration::from_millis(30));
                cancel.cancel();
            });
            assert_eq!((spin.call(process, Cell::new(1)).unwrap_err().kind(), live()), (ErrorKind::Cancelled, 0));
        });
        assert_eq!(churn.call(process, (1, 1)).unwrap(), 1);
        cancel.cancel();
        assert_eq!(churn.call(process, (1, 1)).unwrap_err().kind(), ErrorKind::Cancelled);
        assert_eq!(churn.call(process, (1, 1)).unwrap(), 1);
    }
}

#[test]
fn the_memory_limit_counts_the_buffers_that_are_alive() {
    for program in probe::programs(SOURCE) {
        let churn = program.function::<(u64, i64), u64>("churn").unwrap();
        let process = &mut program.process_with(&Limits { max_memory: Some(1 << 20), ..Limits::default() }).unwrap();
        for _ in 0..3 {
            assert_eq!(churn.call(process, (400_000, 100)).unwrap(), 400_000);
            assert_eq!(churn.call(process, (600_000, 2)).unwrap_err().kind(), ErrorKind::MemoryLimit);
            assert_eq!(churn.call(process, (100, 5000)).unwrap(), 100);
        }
        for size in [1 << 62, i64::MAX as u64, u64::MAX] {
            assert_eq!(
                churn.call(&mut program.process().unwrap(), (size, 1)).unwrap_err().kind(),
                ErrorKind::MemoryLimit
            );
        }
    }
}

/// The outer loop's buffer is borrowed on the first trip and held on all later ones.
const REPLACING_NEST: &str = "func.def public @replace(%first: buffer, %size: offset, %trips: index) -> (i32) {
  %zero = index.constant 0 : index
  %one = index.constant 1 : index
  %none = scalar.constant 0 : i32
  %last, %total = scf.for %i = [%zero to %trips step %one](%old = %first : buffer, %outer = %none : i32) -> (buffer, i32) {
    %sum = scf.for %j = [%zero to %trips step %one](%inner = %outer : i32) -> (i32) {
      %byte = buffer.load.i8.u %old[%j]
      %next = scalar.addi %inner, %byte : i32
      scf.yield %next : i32
    }
    %new = buffer.alloca<private> align(1) %size : buffer
    scf.yield %new, %sum : buffer, i32
  }
  func.return %total : i32
}";

#[test]
fn a_loop_that_moves_to_compiled_code_hands_over_the_buffer_that_it_holds() {
    let module = loomvm::Module::from_source("nest.loom", REPLACING_NEST).unwrap();
    for seed in 0..40 {
        let engine =
            loomvm::Engine::with_settings(loomvm::Settings { forced_tier_up: Some(seed), ..Default::default() });
        let program = engine.link(&module).unwrap();
        let replace = program.function::<(&[u8], u64, i64), i32>("replace").unwrap();
        let process = &mut program.process_with(&Limits { max_memory: Some(1 << 20), ..Limits::default() }).unwrap();
        assert_eq!(replace.call(process, (&[1; 12], 300_000, 12)).unwrap(), 12);
        assert_eq!(replace.call(process, (&[1], 900_000, 1)).map_err(|error| error.kind()), Ok(1), "seed {seed}");
    }
}
