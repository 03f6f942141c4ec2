//! Maps and their iterators.

use super::{FromC, give, terms};
use crate::env::{Env, on_scratch};
use crate::layout::{MapIterator, Word};
use loomvm_terms::{Term, map};
use std::ffi::c_int;
use std::ptr::{null_mut, slice_from_raw_parts_mut};

const FIRST: c_int = 1;
const LAST: c_int = 2;

// An iterator's `idx` counts from one. Zero is before the first entry, and `size + 1` after the last.
api! {
    fn enif_is_map(_env: *mut Env, term: Term) -> bool {
        term.as_map().is_some()
    }
    fn enif_get_map_size(_env: *mut Env, term: Term, size: *mut usize) -> bool {
        give(size, term.as_map().map(map::Map::size))
    }
    fn enif_get_map_value(_env: *mut Env, term: Term, key: Term, value: *mut Term) -> bool {
        term.as_map().is_some() && give(value, on_scratch(|heap| map::find(heap, term, key)).flatten())
    }
    fn enif_make_new_map(env: &mut Env) -> Term {
        map::empty(env.heap())
    }
    fn enif_make_map_put(env: &mut Env, term: Term, key: Term, value: Term, result: *mut Term) -> bool {
        give(result, env.attempt(|heap| map::put(heap, term, key, value)))
    }
    fn enif_make_map_update(env: &mut Env, term: Term, key: Term, value: Term, result: *mut Term) -> bool {
        give(result, env.attempt(|heap| map::update(heap, term, key, value)))
    }
    fn enif_make_map_remove(env: &mut Env, term: Term, key: Term, result: *mut Term) -> bool {
        give(result, env.attempt(|heap| map::remove(heap, term, key)))
    }
    fn enif_make_map_from_arrays(env: &mut Env, keys: *const Word, values: *const Word, count: usize, result: *mut Term) -> bool {
        let Some((keys, values)) = terms(keys, count).zip(terms(values, count)) else { return false };
        let made = env.attempt(|heap| map::from_pairs(heap, keys.iter().zip(values).map(|(&key, &value)| [key, value])));
        give(result, made.filter(|made| made.as_map().is_some_and(|made| made.size() == count)))
    }

    fn enif_map_iterator_create(_env: *mut Env, term: Term, iterator: *mut MapIterator, entry: c_int) -> bool {
        let Some(map) = term.as_map().filter(|_| matches!(entry, FIRST | LAST)) else { return false };
        let sorted = match map.small_parts() {
            Some(_) => Some(null_mut()),
            None => on_scratch(|heap| map.sorted(heap)).map(|entries| Box::into_raw(entries.into_boxed_slice()).cast()),
        };
        let (size, idx) = (map.size(), if entry == FIRST { 1 } else { map.size() });
        give(iterator, sorted.map(|sorted| MapIterator { map: term.word(), size, idx, sorted, spare: [0; 3] }))
    }
    fn enif_map_iterator_destroy(_env: *mut Env, iterator: &mut MapIterator) {
        let sorted = std::mem::take(&mut iterator.sorted);
        if !sorted.is_null() {
            drop(Box::from_raw(slice_from_raw_parts_mut(sorted, iterator.size)));
        }
    }
    fn enif_map_iterator_is_head(_env: *mut Env, iterator: &mut MapIterator) -> bool {
        iterator.size == 0 || iterator.idx == 0
    }
    fn enif_map_iterator_is_tail(_env: *mut Env, iterator: &mut MapIterator) -> bool {
        iterator.size == 0 || iterator.idx > iterator.size
    }
    fn enif_map_iterator_next(_env: *mut Env, iterator: &mut MapIterator) -> bool {
        iterator.idx = iterator.idx.min(iterator.size) + 1;
        iterator.idx <= iterator.size
    }
    fn enif_map_iterator_prev(_env: *mut Env, iterator: &mut MapIterator) -> bool {
        iterator.idx = iterator.idx.saturating_sub(1);
        iterator.idx > 0
    }
    fn enif_map_iterator_get_pair(_env: *mut Env, iterator: &mut MapIterator, key: *mut Word, value: *mut Word) -> bool {
        let Some(at) = iterator.idx.checked_sub(1).filter(|&at| at < iterator.size) else { return false };
        let pair = match Term::from_c(iterator.map).as_map().and_then(map::Map::small_parts) {
            Some((keys, values)) => [keys[at].word(), values[at].word()],
            None => *iterator.sorted.add(at),
        };
        give(key, Some(pair[0])) && give(value, Some(pair[1]))
    }
}
