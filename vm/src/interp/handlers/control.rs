//! Branches within a function. The target is always the field `c`.

use super::code::*;
use super::instance;
use crate::interp::instr::{ACC, COUNTER, IMM, SHORT, SLOT, Source};
use crate::interp::registers::{Handler, handlers, scalar};
use loomvm_abi::Buffer;
use loomvm_spec::scalar::{Row, rows};
use loomvm_spec::{Scalar, ScalarOp};

pub(in crate::interp) const NO_PIN: u8 = 2;

handlers! {
    fn jump[const BACK: bool](r) {
        r.branch::<BACK>(r.instr().c)
    }

    /// Branches if `R(a, b)`.
    fn compare[R: Row, const T: u8, const A: Source, const B: Source, const BACK: bool](r) {
        let (ty, instr) = (const { scalar(T) }, r.instr());
        let holds = R::eval(ty, Scalar::I1, [r.get::<A>(ty, instr.a), r.get::<B>(ty, instr.b), 0]) == Ok(1);
        if holds { r.branch::<BACK>(instr.c) } else { r.next() }
    }

    /// Branches if `b - imm` is at most the word whose halves are `dst` and `a`, unsigned.
    fn within[const B: Source, const BACK: bool](r) {
        let instr = r.instr();
        let width = u64::from(instr.dst) | u64::from(instr.a) << 32;
        if r.get::<B>(Scalar::I64, instr.b).wrapping_sub(instr.imm) <= width { r.branch::<BACK>(instr.c) } else { r.next() }
    }

    /// `dst = a + step`, then branches if `R(dst, b)`. The step is `imm`, or the slot that it names.
    fn step_and_compare[R: Row, const T: u8, const A: Source, const STEP: Source, const B: Source, const BACK: bool](r) {
        let (ty, instr) = (const { scalar(T) }, r.instr());
        let next = ty.canonical(r.get::<A>(ty, instr.a).wrapping_add(r.get::<STEP>(ty, instr.imm as u32)));
        let bound = r.get::<B>(ty, instr.b);
        r.put::<true>(ty, next);
        if A == COUNTER {
            r.counter = next;
        }
        if R::eval(ty, Scalar::I1, [next, bound, 0]) == Ok(1) { r.branch::<BACK>(instr.c) } else { r.next() }
    }

    /// Spends `imm` reductions. The next back edge or call finds out if they ran out.
    fn spend(r) {
        r.reductions -= r.instr().imm as i64;
        r.next()
    }

    /// Starts a loop whose counter, if it `COUNTS`, is `a`, and whose pinned buffers are `b` and `c`. `FIRST` and
    /// `SECOND` say whether it writes to each, or are [`NO_PIN`].
    fn enter_loop[const COUNTS: bool, const FIRST: u8, const SECOND: u8](r) {
        if COUNTS {
            r.counter = *r.slot(r.instr().a);
        }
        for (pin, writes, field) in [(0, FIRST, r.instr().b), (1, SECOND, r.instr().c)] {
            if writes != NO_PIN {
                let buffer = &*(*r.slot(field) as *const Buffer);
                let length = if writes == 0 { buffer.readable } else { buffer.writable };
                r.pins[pin] = [buffer.data as usize, length].map(|word| f64::from_bits(word as u64));
            }
        }
        r.next()
    }

    /// Branches if `a & b` has a bit set, or with `ANY` false, if it has none.
    fn test_bits[const ANY: bool, const A: Source, const B: Source, const BACK: bool](r) {
        let bits = r.get::<A>(Scalar::I64, r.instr().a) & r.get::<B>(Scalar::I64, r.instr().b);
        if (bits != 0) == ANY { r.branch::<BACK>(r.instr().c) } else { r.next() }
    }

    /// `dst = a + step`, and branches if `b` is more than the step beyond `a`, or with `AHEAD` false, if not.
    fn stride[const AHEAD: bool, const A: Source, const STEP: Source, const BACK: bool](r) {
        let instr = r.instr();
        let (counter, step) = (r.get::<A>(Scalar::I64, instr.a), r.get::<STEP>(Scalar::I64, instr.imm as u32));
        let is_ahead = (*r.slot(instr.b)).wrapping_sub(counter) > step;
        r.put::<true>(Scalar::I64, counter.wrapping_add(step));
        if A == COUNTER {
            r.counter = r.acc;
        }
        if is_ahead == AHEAD { r.branch::<BACK>(instr.c) } else { r.next() }
    }

    /// Branches by `a`. `imm` points at the first key and then `b + 1` distances: one for each key
    /// from the first on, and the default.
    fn switch_dense[const A: Source](r) {
        let (table, count) = (r.instr().imm as *const i64, u64::from(r.instr().b));
        let position = r.get::<A>(Scalar::I64, r.instr().a).wrapping_sub(*table as u64).min(count);
        r.branch::<false>(*table.add(1 + position as usize) as u32)
    }

    /// Branches by `a`. `imm` points at `b` keys and then `b + 1` distances.
    fn switch_sparse(r) {
        let (table, count) = (r.instr().imm as *const i64, r.instr().b as usize);
        let position = search(std::slice::from_raw_parts(table, count), *r.slot(r.instr().a) as i64);
        r.branch::<false>(*table.add(count + position) as u32)
    }

    /// Fails with the trap `imm` unless `a`.
    fn require(r) {
        if *r.slot(r.instr().a) != 0 { r.next() } else { r.trap(r.instr().imm) }
    }

    /// Fails with the trap `imm`.
    fn trap(r) {
        r.trap(r.instr().imm)
    }
}

/// Apart from its handler, whose locals must stay in registers for its last call to be a jump.
#[inline(never)]
fn search(keys: &[i64], key: i64) -> usize {
    keys.binary_search(&key).unwrap_or(keys.len())
}

pub(in crate::interp) fn compare_handler(op: ScalarOp, ty: Scalar, [a, b]: [Source; 2], back: bool) -> Option<Handler> {
    let ty = ty as u8;
    macro_rules! pick {
        ($([$($row:ident)*] $types:tt;)*) => {
            match op {
                $($(ScalarOp::$row => {
                    instance!(compare[rows::$row,], ty in $types, a in [SLOT, ACC], b in [SLOT, IMM], back in [true, false])
                })*)*
                _ => None,
            }
        };
    }
    pick! {
        [Eq Ne Slt Sle Sgt Sge Ult Ule Ugt Uge] [I64];
        [OeqF UneF OltF OleF OgtF OgeF UltF UleF UgtF UgeF] [F32, F64];
    }
}

pub(in crate::interp) fn enter_loop_handler(counts: bool, first: u8, second: u8) -> Option<Handler> {
    instance!(enter_loop[], counts in [true, false], first in [0, 1, NO_PIN], second in [0, 1, NO_PIN])
}

pub(in crate::interp) fn within_handler(b: Source, back: bool) -> Option<Handler> {
    instance!(within[], b in [SLOT, ACC], back in [true, false])
}

pub(in crate::interp) fn test_bits_handler(any: bool, [a, b]: [Source; 2], back: bool) -> Option<Handler> {
    instance!(test_bits[], any in [true, false], a in [SLOT, ACC], b in [SLOT, IMM], back in [true, false])
}

pub(in crate::interp) fn stride_handler(ahead: bool, [a, step]: [Source; 2], back: bool) -> Option<Handler> {
    instance!(stride[], ahead in [true, false], a in [SLOT, COUNTER], step in [SLOT, IMM], back in [true, false])
}

pub(in crate::interp) fn step_handler(
    op: ScalarOp,
    ty: Scalar,
    [a, step, b]: [Source; 3],
    back: bool,
) -> Option<Handler> {
    let ty = ty as u8;
    macro_rules! pick {
        ($($row:ident)*) => {
            match op {
                $(ScalarOp::$row => instance!(
                    step_and_compare[rows::$row,], ty in [I32, I64], a in [SLOT, COUNTER], step in [SLOT, IMM], b in [SLOT, SHORT], back in [true, false]
                ),)*
                _ => None,
            }
        };
    }
    pick!(Eq Ne Slt Sle Sgt Sge Ult Ule Ugt Uge)
}
