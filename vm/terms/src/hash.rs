//! The hash of map keys. It differs from one OS process to the next, and no program can see it.

use crate::work::Steps;
use crate::{Heap, Outcome, Term, View};
use hashbrown::DefaultHashBuilder;
use smallvec::SmallVec;
use std::hash::{BuildHasher, Hasher};
use std::sync::LazyLock;

const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;

/// Exactly equal terms have equal hashes. The high bits are the best.
#[inline]
pub(crate) fn hash(heap: &mut Heap, term: Term) -> Outcome<u64> {
    // No two immediates collide, and the golden ratio spreads integers in a row evenly.
    if term.is_immediate() { Ok(term.word().rotate_right(4).wrapping_mul(GOLDEN)) } else { hash_deep(heap, term) }
}

fn hash_deep(heap: &mut Heap, term: Term) -> Outcome<u64> {
    static SEED: LazyLock<DefaultHashBuilder> = LazyLock::new(DefaultHashBuilder::default);
    let (mut hasher, mut steps) = (SEED.build_hasher(), Steps::new());
    let (mut rest, mut pending) = (std::slice::from_ref(&term), SmallVec::<[&[Term]; 8]>::new());
    while let Some((&term, after)) = rest.split_first().or_else(|| pending.pop()?.split_first()) {
        rest = after;
        steps.tick(heap, 1)?;
        if term.is_immediate() {
            hasher.write_u64(term.word());
        } else if let Some(parts) = term.structure() {
            hasher.write_u64(term.header().unwrap_or(0));
            pending.extend(Some(after).filter(|after| !after.is_empty()));
            rest = parts;
        } else {
            // With the kind, nobody can make a float that hashes as an integer does.
            hasher.write_u64(term.as_bits().map_or(term.header().unwrap_or(0), |_| 1));
            match term.view() {
                View::Bits(bits) => {
                    steps.spend(bits.size() / 64);
                    hasher.write_usize(bits.size());
                    hasher.write(&bits.to_bytes());
                }
                View::Integer(value) => {
                    steps.spend(value.limbs().len());
                    std::hash::Hash::hash(&(value.is_negative(), value.limbs()), &mut hasher);
                }
                View::Float(value) => hasher.write_u64(value.to_bits()),
                View::Reference(number) => hasher.write_u64(number),
                View::Object(object) => hasher.write_usize(object.addr().get()),
                View::Array(array) => hasher.write_i64(array.identity),
                _ => {}
            }
        }
    }
    steps.settle(heap);
    Ok(hasher.finish())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{AtomQuota, Environment, equal, map};

    #[test]
    fn keys_of_one_hash_share_a_bucket_and_leave_it_again() {
        const INVERSE: u64 = 0xf1de_83e1_9937_733d;
        assert_eq!(GOLDEN.wrapping_mul(INVERSE), 1);
        let environment = Environment::detached(AtomQuota::new(0).into(), |_, _| {});
        // SAFETY: the terms stay in this test.
        let heap = &mut unsafe { Heap::new(&environment) };
        // One tuple in sixteen has the hash of some small integer.
        let twins = (0..2000).filter_map(|number| {
            let tuple = heap.tuple(&[Term::count(number)]);
            let word = hash(heap, tuple).unwrap().wrapping_mul(INVERSE).rotate_left(4);
            Some([tuple, Term::small(loomvm_spec::term::small_value(word)?)?])
        });
        let keys: Vec<_> = twins.flatten().collect();
        assert!(keys.len() > 100);
        let at_once =
            |heap: &mut Heap, keys: &[Term]| map::from_pairs(heap, keys.iter().map(|&key| [key, key])).unwrap();
        let mut current = keys.iter().fold(map::empty(heap), |map, &key| map::put(heap, map, key, key).unwrap());
        for (position, &key) in keys.iter().enumerate() {
            let expected = at_once(heap, &keys[position..]);
            assert!(equal(heap, current, expected).unwrap());
            assert_eq!(map::find(heap, current, key).unwrap(), Some(key));
            current = map::remove(heap, current, key).unwrap();
        }
    }
}
