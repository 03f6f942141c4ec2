//! Kinds, order, numbers, tuples, lists and exceptions.

use super::{give, terms};
use crate::env::{Env, on_scratch};
use crate::layout::Word;
use loomvm_spec::term::Kind;
use loomvm_spec::term::external::MOST_TUPLE_ELEMENTS;
use loomvm_terms::{CopyOptions, Fragment, Order, Term, View, compare, equal, phash2};
use std::ffi::{c_int, c_uint};

const INTERNAL_HASH: c_int = 1;
const PHASH2: c_int = 2;
/// The range of `erlang:phash2/1`.
const PHASH2_BITS: u32 = 27;

/// Visits the elements of a list. None if it is not proper, or `visit` gives none.
pub(super) fn each_element(mut list: Term, mut visit: impl FnMut(Term) -> Option<()>) -> Option<()> {
    while let Some((head, tail)) = list.as_cons() {
        visit(head)?;
        list = tail;
    }
    (list == Term::NIL).then_some(())
}

#[inline(always)]
fn integer<T: TryFrom<i64> + TryFrom<i128>>(term: Term) -> Option<T> {
    match term.as_small() {
        Some(small) => small.try_into().ok(),
        None => term.as_integer()?.to_i128()?.try_into().ok(),
    }
}

api! {
    fn enif_is_atom(_env: *mut Env, term: Term) -> bool {
        term.as_atom().is_some()
    }
    fn enif_is_binary(_env: *mut Env, term: Term) -> bool {
        term.as_binary().is_some()
    }
    fn enif_is_ref(_env: *mut Env, term: Term) -> bool {
        matches!(term.kind(), Some(Kind::Reference | Kind::Object))
    }
    fn enif_is_fun(_env: *mut Env, term: Term) -> bool {
        term.as_closure().is_some()
    }
    fn enif_is_pid(_env: *mut Env, term: Term) -> bool {
        term.as_pid().is_some()
    }
    fn enif_is_port(_env: *mut Env, _term: Term) -> bool {
        false
    }
    fn enif_is_list(_env: *mut Env, term: Term) -> bool {
        term == Term::NIL || term.cell().is_some()
    }
    fn enif_is_empty_list(_env: *mut Env, term: Term) -> bool {
        term == Term::NIL
    }
    fn enif_is_tuple(_env: *mut Env, term: Term) -> bool {
        term.as_tuple().is_some()
    }
    fn enif_is_number(_env: *mut Env, term: Term) -> bool {
        term.as_integer().is_some() || term.as_float().is_some()
    }
    fn enif_term_type(_env: *mut Env, term: Term) -> c_int {
        match term.view() {
            View::Atom(_) => 1,
            View::Bits(_) => 2,
            View::Float(_) => 3,
            View::Closure(_) => 4,
            View::Integer(_) => 5,
            View::Nil | View::Cons(..) => 6,
            View::Map(_) => 7,
            View::Pid(_) => 8,
            View::Reference(_) | View::Object(_) => 10,
            View::Tuple(_) => 11,
            // The manual tells libraries to expect kinds that they do not know.
            View::Record(..) | View::Array(_) => -1,
        }
    }

    fn enif_is_identical(left: Term, right: Term) -> bool {
        left == right
            || !(left.is_immediate() || right.is_immediate()) && on_scratch(|heap| equal(heap, left, right)) == Some(true)
    }
    fn enif_compare(left: Term, right: Term) -> c_int {
        if left == right { 0 } else { on_scratch(|heap| compare(heap, left, right, Order::Term)).map_or(0, |order| order as c_int) }
    }
    fn enif_hash(kind: c_int, term: Term, salt: u64) -> u64 {
        let hash = on_scratch(|heap| phash2(heap, term)).unwrap_or_default();
        u64::from(match kind {
            INTERNAL_HASH => (hash ^ salt as u32).wrapping_mul(0x9e37_79b1).rotate_left(15),
            PHASH2 => hash % (1 << PHASH2_BITS),
            _ => 0,
        })
    }
    fn enif_term_size(term: Term) -> usize {
        on_scratch(|heap| Fragment::new(heap, term, CopyOptions::default())).map_or(0, |copy| copy.bytes())
    }
    fn enif_make_copy(env: &mut Env, term: Term) -> Option<Term> {
        if term.is_immediate() {
            return Some(term);
        }
        // The term may be of either environment.
        env.refresh_copies();
        let running = crate::call::running();
        if !running.is_null() && !std::ptr::eq(running, env) {
            (*running).refresh_copies();
        }
        env.attempt(|heap| Fragment::new(heap, term, CopyOptions::default())?.copy_into(heap)).or_else(|| env.badarg())
    }
    fn enif_make_ref(env: &mut Env) -> Term {
        env.heap().new_reference()
    }

    fn enif_get_int(_env: *mut Env, term: Term, value: *mut c_int) -> bool {
        give(value, integer(term))
    }
    fn enif_get_uint(_env: *mut Env, term: Term, value: *mut c_uint) -> bool {
        give(value, integer(term))
    }
    fn enif_get_long(_env: *mut Env, term: Term, value: *mut i64) -> bool {
        give(value, integer(term))
    }
    fn enif_get_ulong(_env: *mut Env, term: Term, value: *mut u64) -> bool {
        give(value, integer(term))
    }
    fn enif_get_double(_env: *mut Env, term: Term, value: *mut f64) -> bool {
        give(value, term.as_float())
    }
    fn enif_make_int(_env: *mut Env, value: c_int) -> Option<Term> {
        Term::small(value.into())
    }
    fn enif_make_uint(_env: *mut Env, value: c_uint) -> Option<Term> {
        Term::small(value.into())
    }
    fn enif_make_long(env: *mut Env, value: i64) -> Term {
        Term::small(value).unwrap_or_else(|| (*env).heap().integer(value))
    }
    fn enif_make_ulong(env: *mut Env, value: u64) -> Term {
        value.try_into().ok().and_then(Term::small).unwrap_or_else(|| (*env).heap().wide_integer(false, value.into()))
    }
    fn enif_make_double(env: &mut Env, value: f64) -> Option<Term> {
        if value.is_finite() { Some(env.heap().float(value)) } else { env.badarg() }
    }

    fn enif_get_tuple(_env: *mut Env, term: Term, arity: *mut c_int, first: *mut *const Term) -> bool {
        term.as_tuple().is_some_and(|all| give(arity, Some(all.len() as c_int)) && give(first, Some(all.as_ptr())))
    }
    fn enif_make_tuple_from_array(env: &mut Env, first: *const Word, count: c_uint) -> Option<Term> {
        if count as usize > MOST_TUPLE_ELEMENTS {
            return env.badarg();
        }
        Some(env.heap().tuple(terms(first, count as usize)?))
    }
    fn enif_get_list_cell(_env: *mut Env, term: Term, head: *mut Term, tail: *mut Term) -> bool {
        term.as_cons().is_some_and(|cell| give(head, Some(cell.0)) && give(tail, Some(cell.1)))
    }
    fn enif_get_list_length(_env: *mut Env, list: Term, length: *mut c_uint) -> bool {
        let mut count: c_uint = 0;
        let end = each_element(list, |_| count.checked_add(1).map(|sum| count = sum));
        give(length, end.map(|()| count))
    }
    fn enif_make_list_cell(env: &mut Env, head: Term, tail: Term) -> Term {
        env.heap().cons(head, tail)
    }
    fn enif_make_list_from_array(env: &mut Env, first: *const Word, count: c_uint) -> Option<Term> {
        Some(env.heap().list(terms(first, count as usize)?.iter().copied()))
    }
    fn enif_make_reverse_list(env: &mut Env, list: Term, result: *mut Term) -> bool {
        let (heap, mut reversed) = (env.heap(), Term::NIL);
        let end = each_element(list, |element| {
            reversed = heap.cons(element, reversed);
            Some(())
        });
        give(result, end.map(|()| reversed))
    }

    fn enif_make_badarg(env: &mut Env) -> Option<Term> {
        env.badarg()
    }
    fn enif_raise_exception(env: &mut Env, reason: Term) -> Option<Term> {
        env.exception = Some(reason);
        None
    }
    fn enif_has_pending_exception(env: &mut Env, reason: *mut Term) -> bool {
        give(reason, env.exception)
    }
    fn enif_is_exception(env: &mut Env, word: Word) -> bool {
        word == 0 && env.exception.is_some()
    }
}
