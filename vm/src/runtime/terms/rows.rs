//! The ops that need nothing but a heap and their program.

use crate::program::Linked;
use loomvm_spec::Op;
use loomvm_spec::term::{self, BOXED_TAG, Kinds, NONE, TermOp};
use loomvm_terms::{Heap, Outcome, Term, bits, equal, map, number, ops};
use std::sync::atomic::{AtomicU64, Ordering};

/// The first result of `op` as a word. None if the op needs a process.
///
/// # Safety
/// The operands must have the op's types, and terms among them be of `heap` or literals.
#[inline(always)]
pub(super) unsafe fn run(linked: &Linked, heap: &mut Heap, op: Op, operands: [u64; 3]) -> Option<Outcome<u64>> {
    // SAFETY: passed on from the caller. Only operands of type `term` are taken for one.
    unsafe {
        let term = |position: usize| Term::from_word(operands[position]);
        let read = |position: usize| *((operands[0] - BOXED_TAG) as *const u64).add(position);
        let record = |record| linked.terms().records[record];
        Some(match op {
            Op::Term(row) => return run_row(heap, row, operands),
            Op::Is(test) => Ok(test.kinds().contains(Kinds::of(operands[0], read)).into()),
            Op::HasHeader(header) => Ok((operands[0] & term::PRIMARY_MASK == BOXED_TAG && read(0) == header).into()),
            Op::RecordIs(id) => Ok(ops::record_is(record(id), term(0)).into()),
            Op::RecordGet(field) => {
                ops::record_get(heap, record(field.record), field.index as usize, term(0)).map(Term::word)
            }
            Op::RecordWith(field) => {
                ops::record_with(heap, record(field.record), field.index as usize, term(0), term(1)).map(Term::word)
            }
            Op::Append(segment) => bits::append(heap, segment, term(0), term(1), operands[2] as i64).map(Term::word),
            Op::Read(segment) => bits::take_at(heap, segment, term(0), operands[1] as usize, operands[2] as i64)
                .map(|taken| taken.map_or(NONE, |(value, _)| value.word())),
            _ => return None,
        })
    }
}

/// # Safety
/// As for [`run`].
#[inline(always)]
pub(super) unsafe fn run_row(heap: &mut Heap, row: TermOp, operands: [u64; 3]) -> Option<Outcome<u64>> {
    use TermOp::*;
    // SAFETY: passed on from the caller. Only operands of type `term` are taken for one.
    let term = |position: usize| unsafe { Term::from_word(operands[position]) };
    let int = |position: usize| operands[position] as i64;
    let made = match row {
        Add => number::add(heap, term(0), term(1)),
        Sub => number::sub(heap, term(0), term(1)),
        Mul => number::mul(heap, term(0), term(1)),
        Fdiv => number::fdiv(heap, term(0), term(1)),
        Div => number::div(heap, term(0), term(1)),
        Rem => number::rem(heap, term(0), term(1)),
        Band => number::band(heap, term(0), term(1)),
        Bor => number::bor(heap, term(0), term(1)),
        Bxor => number::bxor(heap, term(0), term(1)),
        Bsl => number::bsl(heap, term(0), term(1)),
        Bsr => number::bsr(heap, term(0), term(1)),
        Neg => number::neg(heap, term(0)),
        Bnot => number::bnot(heap, term(0)),
        Sqrt => number::math(heap, term(0), f64::sqrt),
        BoxInt => Ok(heap.integer(int(0))),
        BoxFloat => ops::box_float(heap, f64::from_bits(operands[0])),
        BoxBool => Ok(Term::boolean(operands[0] != 0)),
        Element => ops::element(heap, term(0), int(1)),
        With => ops::with(heap, term(0), int(1), term(2)),
        Cons => Ok(heap.cons(term(0), term(1))),
        Head => ops::head(heap, term(0)),
        Tail => ops::tail(heap, term(0)),
        Captured => heap.need(term(0).as_closure().and_then(|closure| closure.captured.get(int(1) as usize).copied())),
        Map => heap
            .need(term(0).as_tuple().filter(|pairs| pairs.len() % 2 == 0))
            .and_then(|pairs| map::from_pairs(heap, pairs.as_chunks().0.iter().copied())),
        MapGet => map::get(heap, term(0), term(1)),
        MapPut => map::put(heap, term(0), term(1), term(2)),
        MapUpdate => map::update(heap, term(0), term(1), term(2)),
        Array => ops::array(heap, int(0), term(1)),
        ArrayGet => ops::array_get(heap, term(0), int(1)),
        Slice if operands[1] == 0 => Ok(term(0)),
        Slice => bits::slice(heap, term(0), operands[1] as usize),
        // SAFETY: compiled code has found the term to have such a word.
        Replace => Ok(unsafe { heap.copy_with(term(0), operands[1] as usize, term(2)) }),
        _ => {
            return Some(match row {
                Eq => equal(heap, term(0), term(1)).map(u64::from),
                Like => ops::like(heap, term(0), term(1)).map(u64::from),
                Lt => ops::less(heap, term(0), term(1)).map(u64::from),
                UnboxInt => heap.need(term(0).as_i64()).map(|value| value as u64),
                UnboxFloat => heap.need(term(0).as_float()).map(f64::to_bits),
                UnboxBool => heap.need(term(0).as_bool()).map(u64::from),
                Require => heap.require(operands[0] != 0).map(|()| 0),
                Size => ops::size(heap, term(0)).map(|size| size as u64),
                ArraySet => ops::array_set(heap, term(0), int(1), term(2)).map(|()| 0),
                Raise => heap.need(loomvm_terms::Class::of(term(0))).and_then(|class| Err(heap.raise(class, term(1)))),
                // SAFETY: compiled code passes a cell of its program, or zero.
                Lookup => look_up(heap, term(0), term(1), unsafe { (operands[2] as *const AtomicU64).as_ref() }),
                _ => return None,
            });
        }
    };
    Some(made.map(Term::word))
}

#[inline(always)]
fn look_up(heap: &mut Heap, map: Term, key: Term, cell: Option<&AtomicU64>) -> Outcome<u64> {
    if let Some((cell, (keys, _))) = cell.zip(map.as_map().and_then(|map| map.small_parts()))
        && let Some(position) = keys.iter().position(|&own| own == key)
    {
        cell.store(1 + position as u64, Ordering::Relaxed);
    }
    map::find(heap, map, key).map(|value| value.map_or(NONE, Term::word))
}
