//! A warm call allocates nothing, and a process frees all that it allocated.

use loomvm::{Ref, Tier};
use loomvm_tests::probe::{self, Cell};
use std::alloc::{GlobalAlloc, Layout, System};

thread_local! {
    /// How many blocks this thread has allocated, and how many it has freed.
    static COUNTS: std::cell::Cell<(u64, u64)> = const { std::cell::Cell::new((0, 0)) };
}

struct Counting;

// SAFETY: it only counts, and leaves the rest to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        COUNTS.set((COUNTS.get().0 + 1, COUNTS.get().1));
        // SAFETY: passed on from the caller.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        COUNTS.set((COUNTS.get().0, COUNTS.get().1 + 1));
        // SAFETY: passed on from the caller.
        unsafe { System.dealloc(block, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

const SOURCE: &str = "global.variable @kept : buffer
func.def public @work(%cell: ptr<@Cell>, %bytes: buffer, %owner: ref<@Cell>) -> (i64, ref<@Cell>) {
  %size = buffer.length %bytes
  %scratch = buffer.alloca<private> align(8) %size : buffer
  func.call @copy(%bytes, %scratch) : (buffer, buffer)
  %value = func.call @get(%cell) : (ptr<@Cell>) -> (i64)
  func.return %value, %owner : i64, ref<@Cell>
}
func.def public @hoard(%bytes: buffer, %divisor: i32) -> (buffer, i32) {
  %word = func.call @first_word(%bytes) : (buffer) -> (buffer)
  global.store %bytes, @kept : buffer
  %quotient = scalar.divsi %divisor, %divisor : i32
  func.return %word, %quotient : buffer, i32
}";

/// In `auto` the compiler's own allocations would be counted.
fn programs() -> impl Iterator<Item = loomvm::Program> {
    probe::programs(SOURCE).zip(Tier::AVAILABLE).filter(|(_, tier)| **tier != Tier::Auto).map(|(program, _)| program)
}

#[test]
fn a_warm_call_with_handles_bytes_and_a_scratch_buffer_allocates_nothing() {
    for program in programs() {
        let work = program.function::<(&Ref<Cell>, &[u8], Ref<Cell>), (i64, Ref<Cell>)>("work").unwrap();
        let (mut process, cell) = (program.process().unwrap(), Cell::new(7));
        let mut call = || assert_eq!(work.call(&mut process, (&cell, b"bytes", cell.clone())).unwrap().0, 7);
        call();
        let before = COUNTS.get();
        (0..200_000).for_each(|_| call());
        assert_eq!(COUNTS.get(), before);
    }
}

#[test]
fn a_process_frees_its_buffers_after_returns_and_failures() {
    for program in programs() {
        let hoard = program.function::<(&str, i32), (Vec<u8>, i32)>("hoard").unwrap();
        let cycle = || {
            let mut process = program.process().unwrap();
            assert_eq!(
                [1, 0, 1].map(|divisor| hoard.call(&mut process, ("two words", divisor)).is_ok()),
                [true, false, true]
            );
        };
        cycle();
        let before = COUNTS.get();
        cycle();
        assert_eq!(COUNTS.get().0 - before.0, COUNTS.get().1 - before.1);
    }
}
