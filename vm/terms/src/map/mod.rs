//! Maps. One of at most [`SMALL_MAP_KEYS`] keys has them sorted in a tuple, and a larger one is a hash trie.
//! So a map has one form for its keys, however it was made.

mod build;
mod trie;

pub(crate) use build::MapBuilder;
pub use build::from_pairs;

use crate::sort::Sorter;
use crate::{Heap, Order, Outcome, Term, atoms, compare, equal};
use loomvm_spec::term::{Kind, SMALL_MAP_KEYS};
use smallvec::SmallVec;
use std::cmp::Ordering;

/// A map's parts.
#[derive(Clone, Copy)]
pub struct Map<'a>(Form<'a>);

#[derive(Clone, Copy)]
enum Form<'a> {
    /// The keys, and the words after the header: their tuple, then the values.
    Small(&'a [Term], &'a [Term]),
    /// The size and the root.
    Large(usize, Term),
}

impl Term {
    /// The map that it is.
    #[inline]
    pub fn as_map<'a>(self) -> Option<Map<'a>> {
        match (self.fields(Kind::SmallMap), self.fields(Kind::LargeMap)) {
            (Some(fields), _) => Some(Map(Form::Small(fields[0].as_tuple()?, fields))),
            (_, Some(&[size, root])) => Some(Map(Form::Large(size.as_count()?, root))),
            _ => None,
        }
    }
}

impl<'a> Map<'a> {
    /// How many keys it has.
    #[inline]
    pub fn size(self) -> usize {
        match self.0 {
            Form::Small(keys, _) => keys.len(),
            Form::Large(size, _) => size,
        }
    }

    /// The keys of a small map, in key order, and their values.
    #[inline]
    pub fn small_parts(self) -> Option<(&'a [Term], &'a [Term])> {
        if let Form::Small(keys, fields) = self.0 { Some((keys, &fields[1..])) } else { None }
    }

    /// The tuple of a small map's keys, which maps that are made from it by updates share.
    pub fn keys_tuple(self) -> Option<Term> {
        if let Form::Small(_, fields) = self.0 { Some(fields[0]) } else { None }
    }

    /// Its keys and values, in an order that must not show in any result.
    pub fn entries(self) -> impl Iterator<Item = [Term; 2]> + Send + use<'a> {
        let (keys, values) = self.small_parts().unwrap_or_default();
        let root = if let Form::Large(_, root) = self.0 { Some(root) } else { None };
        keys.iter().zip(values).map(|(&key, &value)| [key, value]).chain(trie::entries(root))
    }

    /// Its keys and values in key order.
    pub fn sorted(self, heap: &mut Heap) -> Outcome<Vec<[Term; 2]>> {
        let mut entries = Vec::new();
        heap.reserve(&mut entries, self.size())?;
        entries.extend(self.entries());
        if self.size() <= SMALL_MAP_KEYS { Ok(entries) } else { Sorter::new(entries, Order::Key).finish(heap) }
    }
}

/// The map that `term` is, else `{badmap, term}`.
#[inline]
pub(crate) fn expect<'a>(heap: &mut Heap, term: Term) -> Outcome<Map<'a>> {
    term.as_map().ok_or_else(|| heap.tagged_error(atoms::BADMAP, term))
}

#[inline]
fn position(heap: &mut Heap, keys: &[Term], key: Term) -> Outcome<Option<usize>> {
    let same_word = keys.iter().position(|&other| other == key);
    if same_word.is_some() || key.is_immediate() {
        return Ok(same_word);
    }
    let size = key.as_bits().map(|bits| bits.size());
    for (index, &other) in keys.iter().enumerate() {
        if other.as_bits().map(|bits| bits.size()) == size && equal(heap, key, other)? {
            return Ok(Some(index));
        }
    }
    Ok(None)
}

/// Where `key` is among `count` sorted keys, or else where it belongs.
fn search(heap: &mut Heap, count: usize, key_at: impl Fn(usize) -> Term, key: Term) -> Outcome<Result<usize, usize>> {
    let (mut low, mut high) = (0, count);
    while low < high {
        let middle = low.midpoint(high);
        match compare(heap, key_at(middle), key, Order::Key)? {
            Ordering::Less => low = middle + 1,
            Ordering::Equal => return Ok(Ok(middle)),
            Ordering::Greater => high = middle,
        }
    }
    Ok(Err(low))
}

/// `#{}`.
pub fn empty(heap: &mut Heap) -> Term {
    heap.boxed(Kind::SmallMap, [&[Term::EMPTY_TUPLE]])
}

fn small(heap: &mut Heap, sorted: &[[Term; 2]]) -> Term {
    let (keys, values): (SmallVec<[_; SMALL_MAP_KEYS]>, SmallVec<[_; SMALL_MAP_KEYS]>) =
        sorted.iter().map(|&[key, value]| (key, value)).unzip();
    let keys = heap.tuple(&keys);
    heap.boxed(Kind::SmallMap, [&[keys], &values])
}

#[inline]
fn large(heap: &mut Heap, size: usize, root: Term) -> Term {
    heap.boxed(Kind::LargeMap, [&[Term::count(size), root]])
}

/// The value of `key`, if `map` has it.
#[inline]
pub fn find(heap: &mut Heap, map: Term, key: Term) -> Outcome<Option<Term>> {
    match expect(heap, map)?.0 {
        Form::Small(keys, fields) => Ok(position(heap, keys, key)?.map(|index| fields[index + 1])),
        Form::Large(_, root) => trie::find(heap, root, key),
    }
}

/// The value of `key`, else `{badkey, key}`.
pub fn get(heap: &mut Heap, map: Term, key: Term) -> Outcome {
    find(heap, map, key)?.ok_or_else(|| heap.tagged_error(atoms::BADKEY, key))
}

/// A map in which `key` has `value`.
pub fn put(heap: &mut Heap, map: Term, key: Term, value: Term) -> Outcome {
    set(heap, map, key, value, true)
}

/// As [`put`], but a key that is not there is `{badkey, key}`.
pub fn update(heap: &mut Heap, map: Term, key: Term, value: Term) -> Outcome {
    set(heap, map, key, value, false)
}

#[inline(always)]
fn set(heap: &mut Heap, map: Term, key: Term, value: Term, may_add: bool) -> Outcome {
    let changed = match expect(heap, map)?.0 {
        Form::Small(keys, fields) => match position(heap, keys, key)? {
            Some(index) => Some(heap.boxed_with(Kind::SmallMap, fields, index + 1, value)),
            None => may_add.then(|| add_to_small(heap, keys, &fields[1..], key, value)).transpose()?,
        },
        Form::Large(size, root) => match trie::put(heap, root, key, value)? {
            (new_root, _) if new_root == root => Some(map),
            (root, is_added) => (may_add || !is_added).then(|| large(heap, size + usize::from(is_added), root)),
        },
    };
    changed.ok_or_else(|| heap.tagged_error(atoms::BADKEY, key))
}

fn add_to_small(heap: &mut Heap, keys: &[Term], values: &[Term], key: Term, value: Term) -> Outcome {
    if keys.len() == SMALL_MAP_KEYS {
        return from_pairs(heap, keys.iter().zip(values).map(|(&key, &value)| [key, value]).chain([[key, value]]));
    }
    let (Ok(index) | Err(index)) = search(heap, keys.len(), |index| keys[index], key)?;
    let keys = heap.boxed(Kind::Tuple, [&keys[..index], &[key], &keys[index..]]);
    Ok(heap.boxed(Kind::SmallMap, [&[keys], &values[..index], &[value], &values[index..]]))
}

/// A map without `key`.
pub fn remove(heap: &mut Heap, map: Term, key: Term) -> Outcome {
    match expect(heap, map)?.0 {
        Form::Small(keys, fields) => Ok(match position(heap, keys, key)? {
            None => map,
            Some(_) if keys.len() == 1 => empty(heap),
            Some(index) => {
                let keys = heap.boxed(Kind::Tuple, [&keys[..index], &keys[index + 1..]]);
                heap.boxed(Kind::SmallMap, [&[keys], &fields[1..index + 1], &fields[index + 2..]])
            }
        }),
        Form::Large(size, root) => match trie::remove(heap, root, key)? {
            None => Ok(map),
            Some(root) if size - 1 == SMALL_MAP_KEYS => from_pairs(heap, trie::entries(Some(root))),
            Some(root) => Ok(large(heap, size - 1, root)),
        },
    }
}
