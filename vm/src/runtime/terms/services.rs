//! The services of the ops on terms, as both tiers call them.

use super::{apply, rows, scan};
use crate::machine::Machine;
use crate::program::Linked;
use crate::runtime::buffers;
use crate::runtime::imports::Entry;
use loomvm_abi::{Buffer, FAILED, OK, Reply};
use loomvm_spec::Op;
use loomvm_spec::frame::{Context, Service, ServiceFn};
use loomvm_spec::ids::RecordId;
use loomvm_spec::term::{self, ByteClass, Field, Segment, TermOp, Test};
use loomvm_terms::builtins::Function;
use loomvm_terms::{Class, Heap, Outcome, Term, bits, map, ops};

/// The most bytes that one scan passes, so that a long run still reaches safepoints.
const MOST_SCANNED: usize = 1 << 16;
const SCANNED_PER_REDUCTION: usize = 32;

/// The row whose number is a const parameter.
pub(crate) const fn row(code: u8) -> TermOp {
    TermOp::from_code(code).expect("services are instantiated with the numbers of rows")
}

/// Runs `work`, charges it, and turns its outcome into a reply.
///
/// # Safety
/// `context` must be that of a machine that waits for the service.
#[inline(always)]
unsafe fn serve(context: *mut Context, work: impl FnOnce(&mut Machine) -> Outcome<u64>) -> Reply {
    // SAFETY: a machine starts with its context.
    let machine = unsafe { &mut *context.cast::<Machine>() };
    let outcome = work(machine);
    machine.settle_heap();
    match outcome.ok().or_else(|| machine.suspend()) {
        Some(value) => Reply { value, status: OK },
        None => Reply { value: 0, status: FAILED },
    }
}

macro_rules! services {
    ($($visibility:vis fn $name:ident $([$($generics:tt)*])? ($machine:ident, $($word:ident),*) $body:block)*) => {$(
        $visibility unsafe extern "C" fn $name $(<$($generics)*>)? (context: *mut Context, a: u64, b: u64, c: u64, d: u64, _: u64) -> Reply {
            let [$($word,)* ..] = [a, b, c, d];
            // SAFETY: a tier calls this with its machine, with operands of the op's verified types, and
            // with the detail that `service` chose.
            unsafe { serve(context, |$machine| $body) }
        }
    )*};
}

services! {
    pub(crate) fn service_of[const ROW: u8](machine, a, b, c) {
        let operands = [a, b, c];
        rows::run_row(&mut machine.heap, const { row(ROW) }, operands).unwrap_or_else(|| in_process(machine, const { row(ROW) }, operands))
    }

    fn is(machine, term, test) {
        on_heap(machine, Test::from_code(test as u8).map(Op::Is), [term, 0, 0])
    }

    fn has_header(machine, term, header) {
        on_heap(machine, Some(Op::HasHeader(header)), [term, 0, 0])
    }

    fn record_is(machine, term, record) {
        on_heap(machine, Some(Op::RecordIs(RecordId::from_u32(record as u32))), [term, 0, 0])
    }

    fn record_get(machine, record, field) {
        on_heap(machine, Some(Op::RecordGet(field_of(field))), [record, 0, 0])
    }

    fn record_with(machine, record, value, field) {
        on_heap(machine, Some(Op::RecordWith(field_of(field))), [record, value, 0])
    }

    fn append[const SEGMENT: u8](machine, bits, value, size) {
        let segment = const { Segment::from_code(SEGMENT).expect("it is a segment") };
        bits::append(&mut machine.heap, segment, Term::from_word(bits), Term::from_word(value), size as i64).map(Term::word)
    }

    fn read[const SEGMENT: u8](machine, bits, offset, size) {
        on_heap(machine, Segment::from_code(SEGMENT).map(Op::Read), [bits, offset, size])
    }

    fn take[const SEGMENT: u8](machine, bits, size) {
        let segment = const { Segment::from_code(SEGMENT).expect("it is a segment") };
        let taken = bits::take(&mut machine.heap, segment, Term::from_word(bits), size as i64)?;
        let more = taken.map_or([term::UNDEFINED, bits], |(value, rest)| [value.word(), rest.word()]);
        machine.context.int_registers[..2].copy_from_slice(&more);
        Ok(taken.is_some().into())
    }

    fn box_object(machine, object) {
        machine.heap.require(object != 0).map(|()| machine.heap.object(object as _).word())
    }

    fn unbox_object(machine, term, descriptor) {
        ops::unbox_object(&mut machine.heap, Term::from_word(term), descriptor as _).map(|object| object.as_ptr() as u64)
    }

    fn nullary(machine, function) {
        std::mem::transmute::<usize, fn(&mut Heap) -> Outcome>(function as usize)(&mut machine.heap).map(Term::word)
    }

    fn unary(machine, a, function) {
        let function = std::mem::transmute::<usize, fn(&mut Heap, Term) -> Outcome>(function as usize);
        function(&mut machine.heap, Term::from_word(a)).map(Term::word)
    }

    fn binary(machine, a, b, function) {
        let function = std::mem::transmute::<usize, fn(&mut Heap, Term, Term) -> Outcome>(function as usize);
        function(&mut machine.heap, Term::from_word(a), Term::from_word(b)).map(Term::word)
    }

    fn ternary(machine, a, b, c, function) {
        let function = std::mem::transmute::<usize, fn(&mut Heap, Term, Term, Term) -> Outcome>(function as usize);
        function(&mut machine.heap, Term::from_word(a), Term::from_word(b), Term::from_word(c)).map(Term::word)
    }
}

fn field_of(detail: u64) -> Field {
    Field { record: RecordId::from_u32(detail as u32), index: (detail >> 32) as u32 }
}

/// # Safety
/// The operands must be those of `op`, one that needs no process.
#[inline(always)]
unsafe fn on_heap(machine: &mut Machine, op: Option<Op>, operands: [u64; 3]) -> Outcome<u64> {
    // SAFETY: passed on from the caller.
    op.and_then(|op| unsafe { rows::run(machine.program.linked(), &mut machine.heap, op, operands) })
        .expect("it is such an op")
}

/// The rows that need more than a heap.
///
/// # Safety
/// The operands must have the row's types.
#[inline(always)]
unsafe fn in_process(machine: &mut Machine, row: TermOp, operands: [u64; 3]) -> Outcome<u64> {
    // SAFETY: passed on from the caller. Only operands of type `term` are taken for one.
    let term = |position: usize| unsafe { Term::from_word(operands[position]) };
    let heap = &mut machine.heap;
    let made = match row {
        TermOp::BoxBuffer => {
            // SAFETY: the operand is a live buffer, which nothing else uses meanwhile.
            let buffer = unsafe { &*(operands[0] as *const Buffer) };
            // SAFETY: as above, and it is not the null one.
            heap.require(!buffer.data.is_null()).and_then(|()| heap.binary(unsafe { buffers::bytes(buffer) }))?
        }
        TermOp::UnboxBuffer => return ops::unbox_bytes(heap, term(0)).map(|bytes| buffers::of_binary(machine, bytes)),
        TermOp::MapFind => {
            let value = map::find(heap, term(0), term(1))?;
            machine.context.int_registers[0] = value.map_or(term::UNDEFINED, Term::word);
            return Ok(value.is_some().into());
        }
        TermOp::Reraise => {
            let class = heap.need(Class::of(term(0)))?;
            let caught = &mut machine.rare().caught;
            (caught.stack, caught.is_reraising) = (Some(term(2)), true);
            return Err(machine.heap.raise(class, term(1)));
        }
        TermOp::Class | TermOp::Reason => {
            let (class, reason) = machine.rare().caught.terms.unwrap_or((Class::Error.term(), Term::NIL));
            if row == TermOp::Class { class } else { reason }
        }
        TermOp::Stack => machine.caught_stack()?,
        TermOp::Resumed => machine.rare().suspension.result.take().unwrap_or(Term::NIL),
        TermOp::Deadline => return machine.deadline_in(operands[0] as i64).map(|due| due as u64),
        TermOp::NextMessage => {
            return machine.next_message(operands[0] as i64, operands[1] as i64, term(2)).map(|number| number as u64);
        }
        TermOp::PeekMessage => machine.peek_message(operands[0] as i64),
        TermOp::TakeMessage => machine.take_message(operands[0] as i64)?,
        TermOp::Resolve => apply::resolve(machine, term(0), term(1), term(2))?,
        TermOp::ApplyBuiltin => apply::builtin(heap, term(0), term(1), term(2))?,
        TermOp::Arity => return apply::arity(machine, term(0), term(1)),
        TermOp::BadApply => return apply::check(machine, term(0), term(1).as_tuple().unwrap_or_default()).map(|()| 0),
        TermOp::Scan => {
            let rest = term(0).as_bits().and_then(|bits| {
                bits.part(operands[1] as usize, (bits.size().checked_sub(operands[1] as usize)?) & !7)
            });
            let bytes = rest.and_then(|rest| rest.aligned()).unwrap_or_default();
            // SAFETY: compiled code passes a class that its program keeps.
            let class = unsafe { &*(operands[2] as *const ByteClass) };
            let count = scan::leading(
                class,
                &bytes[..bytes.len().min(MOST_SCANNED)],
                machine.program.linked().settings.cpu_features,
            );
            machine.context.reductions -= (count / SCANNED_PER_REDUCTION) as i64;
            return Ok(count as u64);
        }
        _ => unreachable!("`{}` needs only a heap", row.name()),
    };
    Ok(made.word())
}

/// See [`Runtime::service`](loomvm_spec::frame::Runtime::service). An op with several results leaves those after
/// the first in the context's registers.
pub(crate) fn service(linked: &Linked, op: Op) -> Service {
    macro_rules! instance {
        ($function:ident, $row:expr, $ty:ident: $($variant:ident)*) => {
            match $row { $($ty::$variant => $function::<{ $ty::$variant as u8 }> as ServiceFn,)* }
        };
        ($function:ident, $segment:expr) => {
            instance!($function, $segment, Segment: UintBe UintLe SintBe SintLe FloatBe FloatLe Bits Utf8)
        };
    }
    let function: ServiceFn = match op {
        Op::Term(row) => instance!(
            service_of, row, TermOp: Add Sub Mul Fdiv Div Rem Band Bor Bxor Bsl Bsr Neg Bnot Eq Like Lt BoxInt BoxFloat BoxBool
            BoxBuffer UnboxInt UnboxFloat UnboxBool UnboxBuffer Require Element With Size Cons Head Tail Captured Map MapFind
            MapPut MapUpdate Array ArrayGet ArraySet Raise Reraise Class Reason Stack MapGet Sqrt Resolve ApplyBuiltin Arity
            BadApply Lookup Slice Replace Scan Resumed Deadline NextMessage PeekMessage TakeMessage
        ),
        Op::Is(_) => is,
        Op::HasHeader(_) => has_header,
        Op::RecordIs(_) => record_is,
        Op::RecordGet(_) => record_get,
        Op::RecordWith(_) => record_with,
        Op::Append(segment) => instance!(append, segment),
        Op::Read(segment) => instance!(read, segment),
        Op::Take(segment) => instance!(take, segment),
        Op::BoxObject => box_object,
        Op::Builtin(import) => {
            let Entry::Builtin(builtin) = linked.imports[import].entry else {
                unreachable!("the import is a built-in")
            };
            let (function, detail): (ServiceFn, usize) = match builtin.function {
                Function::Nullary(function) => (nullary, function as usize),
                Function::Unary(function) => (unary, function as usize),
                Function::Binary(function) => (binary, function as usize),
                Function::Ternary(function) => (ternary, function as usize),
            };
            return Service { function, detail: detail as u64 };
        }
        _ => unreachable!("both tiers have inline code for `{}`", op.name()),
    };
    Service { function, detail: op.immediate().unwrap_or(0) }
}

pub(crate) fn unbox_service(descriptor: usize) -> Service {
    Service { function: unbox_object, detail: descriptor as u64 }
}

/// See [`RefillFn`](loomvm_spec::frame::RefillFn).
///
/// # Safety
/// `context` must be that of a machine that waits for this.
pub(crate) unsafe extern "C" fn refill(context: *mut Context, words: usize) {
    // SAFETY: a machine starts with its context.
    let machine = unsafe { &mut *context.cast::<Machine>() };
    machine.heap.refill(words);
    machine.settle_heap();
}

/// The result of `op` on constants. None if it has an effect, or needs a process.
///
/// # Safety
/// The operands must have the op's types, and terms among them be literals.
pub(super) unsafe fn fold(linked: &Linked, heap: &mut Heap, op: Op, operands: &[u64]) -> Option<Outcome<u64>> {
    // SAFETY: passed on from the caller. The operands of these two ops are all words of terms.
    unsafe {
        let terms = || operands.iter().map(|&word| Term::from_word(word)).collect::<Vec<_>>();
        match op {
            Op::Construct(header) => Some(Ok(heap.construct(header, &terms()).word())),
            Op::Builtin(import) => match linked.imports[import].entry {
                Entry::Builtin(builtin) if builtin.is_pure => {
                    let outcome = builtin.call(heap, &terms());
                    // Work that pauses is too long to do here.
                    Some(outcome.map(Term::word)).filter(|outcome| outcome.is_ok() || heap.take_cause().is_none())
                }
                _ => None,
            },
            _ => rows::run(
                linked,
                heap,
                op,
                std::array::from_fn(|position| operands.get(position).copied().unwrap_or(0)),
            ),
        }
    }
}
