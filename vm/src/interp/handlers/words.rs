//! Moves, selections, globals and handles: the ops that treat a value as a word.

use super::instance;
use crate::interp::instr::{ACC, IMM, SHORT, SLOT, Source};
use crate::interp::registers::{Handler, handlers};
use crate::runtime::objects;
use loomvm_abi::OK;
use loomvm_spec::Scalar::{self, I64};
use loomvm_spec::ScalarOp;
use loomvm_spec::scalar::{Row, rows};
use loomvm_spec::types::PROTECTED_BIT;
use std::hint::select_unpredictable;

pub(in crate::interp) const LONGEST_RUN: usize = 5;

handlers! {
    /// `dst = a`. Moves leave the accumulators alone.
    fn move_one[const A: Source](r) {
        *r.slot(r.instr().dst) = r.get::<A>(I64, r.instr().a);
        r.next()
    }

    /// `dst = a`, then `c = b`.
    fn move_two[const A: Source, const B: Source](r) {
        *r.slot(r.instr().dst) = r.get::<A>(I64, r.instr().a);
        *r.slot(r.instr().c) = r.get::<B>(I64, r.instr().b);
        r.next()
    }

    /// Fills `COUNT` slots from `dst` on, in order, from `a`, `b`, `c` and the halves of `imm`.
    fn move_run[const COUNT: usize](r) {
        let instr = r.instr();
        let sources: [u32; LONGEST_RUN] = [instr.a, instr.b, instr.c, instr.imm as u32, (instr.imm >> 32) as u32];
        let first = r.slot(instr.dst);
        sources.iter().take(COUNT).enumerate().for_each(|(position, &source)| *first.add(position) = *r.slot(source));
        r.next()
    }

    /// `dst = a`, then goes to `c`.
    fn move_and_jump[const A: Source, const BACK: bool](r) {
        *r.slot(r.instr().dst) = r.get::<A>(I64, r.instr().a);
        r.branch::<BACK>(r.instr().c)
    }

    /// `dst = if c { a } else { b }`
    fn select[const C: Source, const A: Source, const B: Source](r) {
        let instr = r.instr();
        let chosen = select_unpredictable(r.get::<C>(I64, instr.c) != 0, r.get::<A>(I64, instr.a), r.get::<B>(I64, instr.b));
        r.finish::<true>(I64, Ok(chosen))
    }

    /// `dst` is the slot in the low half of `imm` if `R(a, b)`, else the slot in its high half.
    fn compare_and_select[R: Row, const A: Source, const B: Source](r) {
        let instr = r.instr();
        let holds = R::eval(I64, Scalar::I1, [r.get::<A>(I64, instr.a), r.get::<B>(I64, instr.b), 0]) == Ok(1);
        let chosen = select_unpredictable(holds, *r.slot(instr.imm as u32), *r.slot((instr.imm >> 32) as u32));
        r.finish::<true>(I64, Ok(chosen))
    }

    /// `dst` is the global `imm`.
    fn global_load(r) {
        r.finish::<true>(I64, Ok(*(*r.machine).context.globals.add(r.instr().imm as usize)))
    }

    /// The global `imm` is `a`.
    fn global_store(r) {
        *(*r.machine).context.globals.add(r.instr().imm as usize) = *r.slot(r.instr().a);
        r.next()
    }

    /// `dst` says whether the handles `a` and `b` name one object.
    fn same(r) {
        let differing = *r.slot(r.instr().a) ^ *r.slot(r.instr().b);
        r.finish::<true>(I64, Ok((differing & !PROTECTED_BIT == 0).into()))
    }

    /// `dst` is the pointer `a`, protected.
    fn protect(r) {
        r.finish::<true>(I64, Ok(objects::protect(*r.slot(r.instr().a))))
    }

    /// `dst` is a copy of `a`, a pointer or else an owner or buffer.
    fn copy[const POINTER: bool](r) {
        let word = *r.slot(r.instr().a);
        if let Some(object) = objects::referent(word, POINTER) {
            object.as_ref().retain();
        }
        r.finish::<true>(I64, Ok(word))
    }

    /// Ends `a`, a pointer or else an owner or buffer.
    fn release[const POINTER: bool](r) {
        let status = objects::release(r.machine.cast(), *r.slot(r.instr().a), POINTER);
        if status == OK { r.next_with(0, 1) } else { r.fail() }
    }
}

pub(in crate::interp) fn move_two_handler([a, b]: [Source; 2]) -> Option<Handler> {
    instance!(move_two[], a in [SLOT, IMM], b in [SLOT, SHORT])
}

pub(in crate::interp) fn move_run_handler(count: usize) -> Option<Handler> {
    instance!(move_run[], count in [3, 4, 5])
}

pub(in crate::interp) fn move_and_jump_handler(a: Source, back: bool) -> Option<Handler> {
    instance!(move_and_jump[], a in [SLOT, IMM], back in [true, false])
}

pub(in crate::interp) fn select_handler([c, a, b]: [Source; 3]) -> Option<Handler> {
    instance!(select[], c in [SLOT, ACC], a in [SLOT, ACC, IMM], b in [SLOT, ACC, SHORT])
}

pub(in crate::interp) fn compare_and_select_handler(op: ScalarOp, [a, b]: [Source; 2]) -> Option<Handler> {
    macro_rules! pick {
        ($($row:ident)*) => {
            match op {
                $(ScalarOp::$row => instance!(compare_and_select[rows::$row,], a in [SLOT, ACC], b in [SLOT, SHORT]),)*
                _ => None,
            }
        };
    }
    pick!(Eq Ne Slt Sle Sgt Sge Ult Ule Ugt Uge)
}
