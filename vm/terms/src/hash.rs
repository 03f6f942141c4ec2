//! The hash of map keys. It differs from one OS process to the next, and no program can see it.

use crate::work::Steps;
use crate::{Heap, Outcome, Term, View};
use hashbrown::DefaultHashBuilder;
use smallvec::SmallVec;
use std::hash::{BuildHasher, Hasher};
use std::sync::LazyLock;

/// Exactly equal terms have equal hashes. The high bits are the best.
#[inline]
pub(crate) fn hash(heap: &mut Heap, term: Term) -> Outcome<u64> {
    // No two immediates collide, and the golden ratio spreads integers in a row evenly.
    if term.is_immediate() {
        Ok(term.word().rotate_right(4).wrapping_mul(0x9e37_79b9_7f4a_7c15))
    } else {
        hash_deep(heap, term)
    }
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
