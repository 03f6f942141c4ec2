//! Clocks, output, and the process as a whole.

use super::text::atom_text;
use crate::{Cause, Heap, Outcome, Term, atoms, print};
use std::sync::LazyLock;
use std::time::{Duration, Instant, SystemTime};

const NANOS_PER_SECOND: u128 = 1_000_000_000;

pub(super) fn monotonic() -> Duration {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed()
}

pub(super) fn since_1970() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

/// The native unit is the nanosecond.
pub(super) fn time(heap: &mut Heap, time: Duration, unit: Option<Term>) -> Outcome {
    let per_second = match unit.map_or(Some("native"), atom_text) {
        Some("second") => 1,
        Some("millisecond") => 1000,
        Some("microsecond") => 1_000_000,
        Some("nanosecond" | "native") => NANOS_PER_SECOND,
        _ => heap.need(unit.and_then(Term::as_count).filter(|&parts| parts > 0))? as u128,
    };
    Ok(heap.wide_integer(false, time.as_nanos() * per_second / NANOS_PER_SECOND))
}

pub(super) fn halt(heap: &mut Heap, status: Term) -> Outcome {
    let status = heap.need(status.as_count())?;
    Err(heap.fail(Cause::Halt(status as i32 & i32::MAX)))
}

pub(super) fn display(heap: &mut Heap, term: Term) -> Outcome {
    let line = print(heap, term)? + "\n";
    heap.write_output(line.as_bytes()).map(|()| atoms::TRUE)
}

pub(super) fn garbage_collect(heap: &mut Heap) -> Outcome {
    heap.want_major_collection();
    Ok(atoms::TRUE)
}

pub(super) fn phash2(heap: &mut Heap, term: Term, range: Term) -> Outcome {
    let range = heap.need(range.as_count().filter(|range| (1..=1 << 32).contains(range)))?;
    crate::phash2(heap, term).map(|hash| Term::count(hash as usize % range))
}

pub(super) fn is_function(heap: &mut Heap, term: Term, arity: Term) -> Outcome {
    heap.require(arity.as_integer().is_some_and(|arity| !arity.is_negative()))?;
    Ok(Term::boolean(term.as_closure().is_some_and(|closure| Term::count(closure.arity) == arity)))
}
