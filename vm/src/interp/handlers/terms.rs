//! Ops on terms. A handler with a fast path hands every other case to one that calls the op's service.

use super::instance;
use crate::interp::instr::{ACC, IMM, SLOT, Source};
use crate::interp::registers::{Halt, Handler, Registers, handlers};
use crate::runtime::terms::{self, row};
use loomvm_abi::{OK, Reply};
use loomvm_spec::Scalar::I64;
use loomvm_spec::frame::{Context, ServiceFn};
use loomvm_spec::term::{self, BOXED_TAG, KIND_MASK, Kind, Kinds, LIST_TAG, SMALL_TAG, TermOp, Test};

/// The word at `position` of a boxed term, counted from its header.
#[inline(always)]
pub(super) unsafe fn word_of(boxed: u64, position: usize) -> u64 {
    // SAFETY: the caller has found the term to be boxed, and long enough.
    unsafe { *((boxed - BOXED_TAG) as *const u64).add(position) }
}

/// The header of a term, or a word that is none.
#[inline(always)]
pub(super) unsafe fn header_of(term: u64) -> u64 {
    // SAFETY: only a boxed term has its lowest bit clear.
    if term & LIST_TAG == 0 { unsafe { word_of(term, 0) } } else { !0 }
}

impl Registers {
    /// Calls the runtime, which may spend reductions, and goes on after `length` instructions. If it wants a
    /// safepoint and `POLLS`, the site record of that is just before the next instruction.
    #[inline(always)]
    unsafe fn serve<const POLLS: bool>(mut self, length: usize, service: impl FnOnce(*mut Context) -> Reply) -> Halt {
        // SAFETY: a machine starts with its context, and `dst` is a slot of the frame.
        unsafe {
            let reply = self.with_reductions(service);
            if reply.status != OK {
                return self.fail();
            }
            *self.slot(self.instr().dst) = reply.value;
            if POLLS && self.reductions < 0 {
                return self.halt(Halt::Served, self.ip.add(length) as usize);
            }
            self.next_with(reply.value, length)
        }
    }

    #[inline(always)]
    pub(in crate::interp) unsafe fn with_reductions<T>(&mut self, call: impl FnOnce(*mut Context) -> T) -> T {
        let context = self.machine.cast::<Context>();
        // SAFETY: a machine starts with its context.
        unsafe {
            (*context).reductions = self.reductions;
            let result = call(context);
            self.reductions = (*context).reductions;
            result
        }
    }

    /// The address of `words` new words, if the heap has the room.
    #[inline(always)]
    unsafe fn reserve(self, words: usize) -> Option<*mut u64> {
        // SAFETY: nothing else uses the machine.
        let bump = unsafe { &mut (*self.machine).heap.bump };
        let (first, top) = (bump.top, bump.top.wrapping_add(words));
        (top <= bump.end).then(|| {
            bump.top = top;
            first
        })
    }
}

handlers! {
    /// `dst` is what the service `imm` makes of `COUNT` of `a`, `b` and `c`, and of the `imm` of a second
    /// instruction. The `a` and `b` of that get the `MORE` further results.
    fn service[const COUNT: usize, const MORE: usize, const POLLS: bool](r) {
        let (instr, more) = (r.instr(), &*r.ip.add(1));
        let operand = |position: usize, field: u32| if position < COUNT { *r.slot(field) } else { more.imm };
        let (a, b, c, frame) = (operand(0, instr.a), operand(1, instr.b), operand(2, instr.c), r);
        r.serve::<POLLS>(2, |context| {
            let reply = std::mem::transmute::<usize, ServiceFn>(instr.imm as usize)(context, a, b, c, more.imm, 0);
            for (position, field) in [more.a, more.b].into_iter().enumerate().take(MORE) {
                *frame.slot(field) = (*context).int_registers[position];
            }
            reply
        })
    }

    /// `dst` is the row `ROW` of `a` and `b`, by its service.
    #[cold]
    #[inline(never)]
    fn by_service[const ROW: u8, const A: Source, const B: Source](r) {
        let (a, b) = (r.get::<A>(I64, r.instr().a), r.get::<B>(I64, r.instr().b));
        let service = |context| terms::service_of::<ROW>(context, a, b, 0, 0, 0);
        if const { row(ROW).allocates() } { r.serve::<true>(1, service) } else { r.serve::<false>(1, service) }
    }

    /// `dst` is the arithmetic row `ROW` of `a` and `b`.
    fn arithmetic[const ROW: u8, const A: Source, const B: Source](r) {
        match small_arithmetic(const { row(ROW) }, r.get::<A>(I64, r.instr().a), r.get::<B>(I64, r.instr().b)) {
            Some(word) => r.finish::<true>(I64, Ok(word)),
            None => r.divert(by_service::<ROW, A, B>),
        }
    }

    /// `dst` is the head or the tail of `a`.
    fn cell_part[const ROW: u8, const A: Source](r) {
        let list = r.get::<A>(I64, r.instr().a);
        if list & BOXED_TAG != 0 {
            return r.divert(by_service::<ROW, A, IMM>);
        }
        r.finish::<true>(I64, Ok(*((list - LIST_TAG) as *const u64).add(usize::from(ROW == TermOp::Tail as u8))))
    }

    /// `dst` is the element `b` of the tuple, array or closure `a`.
    fn element[const ROW: u8, const A: Source, const B: Source](r) {
        let (kind, leading) = match const { row(ROW) } {
            TermOp::Element => (Kind::Tuple, 0),
            TermOp::ArrayGet => (Kind::Array, 1),
            _ => (Kind::Closure, 2),
        };
        let (boxed, index) = (r.get::<A>(I64, r.instr().a), r.get::<B>(I64, r.instr().b) as usize);
        let header = header_of(boxed);
        if header & KIND_MASK != term::header(kind, 0) || index >= term::word_count(header) - leading {
            return r.divert(by_service::<ROW, A, B>);
        }
        r.finish::<true>(I64, Ok(word_of(boxed, 1 + leading + index)))
    }

    /// If `a` is a record of the type `imm`, `dst` is its word `b`, and the service that follows is skipped.
    fn field(r) {
        let record = *r.slot(r.instr().a);
        if header_of(record) & KIND_MASK != term::header(Kind::Record, 0) || word_of(record, 1) != r.instr().imm {
            return r.next();
        }
        r.put::<true>(I64, word_of(record, r.instr().b as usize));
        r.go(r.ip.add(3))
    }

    /// `dst` is a cell of `a` and `b`.
    fn cons[const A: Source, const B: Source](r) {
        let Some(cell) = r.reserve(2) else { return r.divert(refill) };
        (*cell, *cell.add(1)) = (r.get::<A>(I64, r.instr().a), r.get::<B>(I64, r.instr().b));
        r.finish::<true>(I64, Ok(cell as u64 | LIST_TAG))
    }

    /// `dst` has the header `imm`, and `COUNT` of `a`, `b` and `c`.
    fn construct[const COUNT: usize](r) {
        let (instr, Some(boxed)) = (r.instr(), r.reserve(1 + COUNT)) else { return r.divert(refill) };
        *boxed = instr.imm;
        for (position, field) in [instr.a, instr.b, instr.c].into_iter().enumerate().take(COUNT) {
            *boxed.add(1 + position) = *r.slot(field);
        }
        r.finish::<true>(I64, Ok(boxed as u64 | BOXED_TAG))
    }

    /// `dst` has the header `imm`, and the words of the slots from `a` on.
    fn construct_many(r) {
        let count = term::word_count(r.instr().imm);
        let boxed = match r.reserve(1 + count) {
            Some(boxed) => boxed,
            None => {
                r.with_reductions(|context| terms::refill(context, 1 + count));
                r.reserve(1 + count).unwrap_unchecked()
            }
        };
        *boxed = r.instr().imm;
        boxed.add(1).copy_from_nonoverlapping(r.slot(r.instr().a), count);
        *r.slot(r.instr().dst) = boxed as u64 | BOXED_TAG;
        r.next_with(boxed as u64 | BOXED_TAG, 1)
    }

    /// Makes room for any term of one instruction, and runs that again.
    #[cold]
    #[inline(never)]
    fn refill(r) {
        r.with_reductions(|context| terms::refill(context, 4));
        r.go(r.ip)
    }

    /// A safepoint, if the runtime has asked for one.
    fn poll(r) {
        if r.reductions < 0 { r.halt(Halt::Served, r.ip.add(1) as usize) } else { r.next() }
    }

    /// Adds a reference to the buffer `a`.
    fn retain(r) {
        (*(*r.slot(r.instr().a) as *const loomvm_abi::Object)).retain();
        r.next()
    }

    /// Branches if whether `a` passes the test `TEST` is `dst`.
    fn is[const TEST: u8](r) {
        let (word, wanted) = (*r.slot(r.instr().a), const { Test::from_code(TEST).expect("it is a test").kinds() });
        let passes = match wanted {
            Kinds::CONS => word & BOXED_TAG == 0,
            Kinds::NIL => word == term::NIL,
            _ => wanted.contains(Kinds::of(word, |position| word_of(word, position))),
        };
        r.branch_if(passes)
    }

    /// The same for whether `a` has the header `imm`, or with `RECORD` is a record of that type.
    fn has_shape[const RECORD: bool](r) {
        let (word, imm) = (*r.slot(r.instr().a), r.instr().imm);
        let header = header_of(word);
        r.branch_if(if RECORD { header & KIND_MASK == term::header(Kind::Record, 0) && word_of(word, 1) == imm } else { header == imm })
    }

    /// The same for the comparison `ROW` of `a` and `b`.
    fn compare[const ROW: u8, const A: Source, const B: Source](r) {
        let (a, b) = (r.get::<A>(I64, r.instr().a), r.get::<B>(I64, r.instr().b));
        if a & b & SMALL_TAG != SMALL_TAG {
            return r.divert(compare_by_service::<ROW, A, B>);
        }
        r.branch_if(if ROW == TermOp::Lt as u8 { (a as i64) < b as i64 } else { a == b })
    }

    #[inline(never)]
    fn compare_by_service[const ROW: u8, const A: Source, const B: Source](r) {
        let (a, b) = (r.get::<A>(I64, r.instr().a), r.get::<B>(I64, r.instr().b));
        let reply = r.with_reductions(|context| terms::service_of::<ROW>(context, a, b, 0, 0, 0));
        if reply.status == OK { r.branch_if(reply.value != 0) } else { r.fail() }
    }
}

impl Registers {
    #[inline(always)]
    unsafe fn branch_if(self, truth: bool) -> Halt {
        // SAFETY: the instruction is a branch, whose `dst` is a truth value.
        unsafe { if u32::from(truth) == self.instr().dst { self.branch::<false>(self.instr().c) } else { self.next() } }
    }
}

/// The result of an op on small integers, if it is one too and is quickly had.
#[inline(always)]
fn small_arithmetic(op: TermOp, a: u64, b: u64) -> Option<u64> {
    if a & b & SMALL_TAG != SMALL_TAG {
        return None;
    }
    let (scaled, left, right) = ((b - SMALL_TAG) as i64, term::small_value(a)?, term::small_value(b)?);
    Some(match op {
        TermOp::Add => (a as i64).checked_add(scaled)? as u64,
        TermOp::Sub => (a as i64).checked_sub(scaled)? as u64,
        TermOp::Mul => left.checked_mul(scaled)? as u64 | SMALL_TAG,
        TermOp::Div => term::small(left.checked_div(right)?)?,
        TermOp::Rem => term::small(left.checked_rem(right)?)?,
        TermOp::Band => a & b,
        TermOp::Bor => a | b,
        TermOp::Bxor => a ^ scaled as u64,
        TermOp::Bsr => term::small(left.checked_shr(right.try_into().ok()?)?)?,
        _ => term::small(left.checked_mul(1i64.checked_shl(right.try_into().ok().filter(|&count| count < 63)?)?)?)?,
    })
}

macro_rules! rows {
    ($($name:ident $variant:ident)*) => { $(const $name: u8 = TermOp::$variant as u8;)* };
}
rows!(ADD Add SUB Sub MUL Mul DIV Div REM Rem BAND Band BOR Bor BXOR Bxor BSL Bsl BSR Bsr);
rows!(EQ Eq LIKE Like LT Lt HEAD Head TAIL Tail ELEMENT Element ARRAY_GET ArrayGet CAPTURED Captured);

/// The handler with a fast path for `op`, if it has one.
pub(in crate::interp) fn row_handler(op: TermOp, [a, b]: [Source; 2]) -> Option<Handler> {
    let (is_cons, op) = (op == TermOp::Cons, op as u8);
    if is_cons {
        return instance!(cons[], a in [SLOT, ACC], b in [SLOT, IMM]);
    }
    let on_numbers = instance!(arithmetic[], op in [ADD, SUB, MUL, DIV, REM, BAND, BOR, BXOR, BSL, BSR], a in [SLOT, ACC], b in [SLOT, IMM]);
    let on_cells = instance!(cell_part[], op in [HEAD, TAIL], a in [SLOT, ACC]);
    let on_boxes = instance!(element[], op in [ELEMENT, ARRAY_GET, CAPTURED], a in [SLOT, ACC], b in [SLOT, IMM]);
    on_numbers.or(on_cells).or(on_boxes)
}

pub(in crate::interp) fn service_handler(count: usize, more: usize, polls: bool) -> Option<Handler> {
    match (count, more) {
        (2, 1) => Some(service::<2, 1, false>),
        (2, 2) => Some(service::<2, 2, true>),
        _ => instance!(service[], count in [0, 1, 2, 3], more in [0], polls in [true, false]),
    }
}

pub(in crate::interp) fn is_handler(test: Test) -> Option<Handler> {
    let test = test as u8;
    instance!(is[], test in [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16])
}

pub(in crate::interp) fn compare_handler(op: TermOp, [a, b]: [Source; 2]) -> Option<Handler> {
    let op = op as u8;
    instance!(compare[], op in [EQ, LIKE, LT], a in [SLOT, IMM], b in [SLOT, IMM])
}
