//! The ops on tuples, lists, records, arrays and closures, and those that box and unbox.
//! Arithmetic is in [`number`](crate::number), maps in [`map`](crate::map), bitstrings in [`bits`](crate::bits).

use crate::Test;
use crate::bits::Bytes;
use crate::{Closure, Heap, Order, Outcome, RecordType, Term, atoms, compare};
use loomvm_abi::{Object, TypeDescriptor};
use loomvm_spec::term::Kind;
use std::cell::Cell;
use std::ptr::NonNull;

/// `term.is`. An object counts as a reference.
#[inline]
pub fn is(test: Test, term: Term) -> bool {
    match test {
        Test::Atom => term.as_atom().is_some(),
        Test::Boolean => term.as_bool().is_some(),
        Test::Integer => term.as_integer().is_some(),
        Test::Float => term.as_float().is_some(),
        Test::Number => term.as_integer().is_some() || term.as_float().is_some(),
        Test::Tuple => term.as_tuple().is_some(),
        Test::List => term == Term::NIL || term.as_cons().is_some(),
        Test::Cons => term.as_cons().is_some(),
        Test::Nil => term == Term::NIL,
        Test::Map => matches!(term.kind(), Some(Kind::SmallMap | Kind::LargeMap)),
        Test::Bitstring => term.as_bits().is_some(),
        Test::Binary => term.as_binary().is_some(),
        Test::Function => term.is_boxed_as(Kind::Closure),
        Test::Pid => term.as_pid().is_some(),
        Test::Reference => matches!(term.kind(), Some(Kind::Reference | Kind::Object)),
        Test::Array => term.is_boxed_as(Kind::Array),
    }
}

/// `==`.
#[inline]
pub fn like(heap: &mut Heap, left: Term, right: Term) -> Outcome<bool> {
    if left.is_immediate() && right.is_immediate() {
        return Ok(left == right);
    }
    compare(heap, left, right, Order::Term).map(|order| order.is_eq())
}

/// `<`.
#[inline]
pub fn less(heap: &mut Heap, left: Term, right: Term) -> Outcome<bool> {
    match (left.as_float(), right.as_float()) {
        (Some(left), Some(right)) => Ok(left < right),
        _ => compare(heap, left, right, Order::Term).map(|order| order.is_lt()),
    }
}

/// A tuple's element, from zero.
#[inline]
pub fn element(heap: &mut Heap, tuple: Term, index: i64) -> Outcome {
    heap.need(tuple.as_tuple().and_then(|elements| elements.get(index as usize).copied()))
}

/// A tuple with another element, from zero.
#[inline]
pub fn with(heap: &mut Heap, tuple: Term, index: i64, element: Term) -> Outcome {
    let elements = heap.need(tuple.as_tuple().filter(|elements| (index as usize) < elements.len()))?;
    heap.charge(elements.len());
    Ok(heap.boxed_with(Kind::Tuple, elements, index as usize, element))
}

/// The elements of a tuple or array, the entries of a map, the bits of a bitstring.
#[inline]
pub fn size(heap: &mut Heap, term: Term) -> Outcome<i64> {
    let size = (term.as_tuple().map(<[_]>::len))
        .or_else(|| term.as_bits().map(|bits| bits.size()))
        .or_else(|| term.as_array().map(|array| array.cells.len()))
        .or_else(|| term.as_map().map(|map| map.size()));
    heap.need(size).map(|size| size as i64)
}

/// `hd`.
#[inline]
pub fn head(heap: &mut Heap, list: Term) -> Outcome {
    heap.need(list.as_cons()).map(|(head, _)| head)
}

/// `tl`.
#[inline]
pub fn tail(heap: &mut Heap, list: Term) -> Outcome {
    heap.need(list.as_cons()).map(|(_, tail)| tail)
}

/// Whether `term` is a record of this type.
#[inline]
pub fn record_is(ty: RecordType, term: Term) -> bool {
    term.as_record().is_some_and(|(found, _)| found == ty)
}

/// The type word and the fields, else `{badrecord, term}`.
#[inline]
fn record_words<'a>(heap: &mut Heap, ty: RecordType, term: Term) -> Outcome<&'a [Term]> {
    term.fields(Kind::Record)
        .filter(|words| words[0] == ty.term())
        .ok_or_else(|| heap.tagged_error(atoms::BADRECORD, term))
}

/// A field, which the type must have.
#[inline]
pub fn record_get(heap: &mut Heap, ty: RecordType, field: usize, record: Term) -> Outcome {
    record_words(heap, ty, record).map(|words| words[field + 1])
}

/// A record with another value in a field, which the type must have.
#[inline]
pub fn record_with(heap: &mut Heap, ty: RecordType, field: usize, record: Term, value: Term) -> Outcome {
    record_words(heap, ty, record).map(|words| heap.boxed_with(Kind::Record, words, field + 1, value))
}

/// A new array.
pub fn array(heap: &mut Heap, length: i64, element: Term) -> Outcome {
    heap.need(length.try_into().ok()).and_then(|length| heap.array(length, element))
}

#[inline]
fn array_cell<'a>(heap: &mut Heap, array: Term, index: i64) -> Outcome<&'a Cell<Term>> {
    heap.need(array.as_array().and_then(|array| array.cells.get(index as usize)))
}

/// An array's element, from zero.
#[inline]
pub fn array_get(heap: &mut Heap, array: Term, index: i64) -> Outcome {
    array_cell(heap, array, index).map(Cell::get)
}

/// Changes an array's element, from zero.
#[inline]
pub fn array_set(heap: &mut Heap, array: Term, index: i64, value: Term) -> Outcome<()> {
    // SAFETY: no array is a literal, so it is this heap's.
    array_cell(heap, array, index).map(|cell| unsafe { heap.store(cell.as_ptr().cast(), value) })
}

/// The parts of `term` if `program` may call it with `args`; else `{badfun, F}` or `{badarity, {F, Args}}`.
pub fn callee<'a>(heap: &mut Heap, term: Term, program: u64, args: &[Term]) -> Outcome<Closure<'a>> {
    match term.as_closure().filter(|closure| closure.program == program) {
        Some(closure) if closure.arity == args.len() => Ok(closure),
        Some(_) => {
            let args = heap.list(args.iter().copied());
            let call = heap.tuple(&[term, args]);
            Err(heap.tagged_error(atoms::BADARITY, call))
        }
        None => Err(heap.tagged_error(atoms::BADFUN, term)),
    }
}

/// A float. One that is not finite is `badarg`.
#[inline]
pub fn box_float(heap: &mut Heap, value: f64) -> Outcome {
    heap.require(value.is_finite()).map(|()| heap.float(value))
}

/// The bytes of a binary.
pub fn unbox_bytes(heap: &mut Heap, term: Term) -> Outcome<Bytes> {
    heap.need(Bytes::of(term))
}

/// A new reference to the object of `term`, which must be of this type.
pub fn unbox_object(heap: &mut Heap, term: Term, descriptor: *const TypeDescriptor) -> Outcome<NonNull<Object>> {
    // SAFETY: the term keeps it alive.
    let object = term.as_object().map(|object| (object, unsafe { object.as_ref() }));
    heap.need(object.filter(|(_, header)| header.descriptor == descriptor)).map(|(object, header)| {
        header.retain();
        object
    })
}

/// The character of a code point.
#[inline]
pub(crate) fn as_char(term: Term) -> Option<char> {
    char::from_u32(term.as_small()?.try_into().ok()?)
}
