//! Bitstrings against a vector of bits.

use crate::{heap, term};
use loomvm_terms::{Segment, Term, bits, equal};

fn bits_of(term: Term) -> Vec<bool> {
    let bits = term.as_bits().unwrap();
    bits.to_bytes().iter().flat_map(|byte| (0..8).map(move |bit| byte << bit & 0x80 != 0)).take(bits.size()).collect()
}

#[test]
fn what_is_appended_is_taken_again_and_older_versions_stay() {
    for seed in 0..40 {
        let (heap, mut random) = (&mut heap(), fastrand::Rng::with_seed(seed));
        let mut versions = vec![(term(heap, "<<>>"), Vec::new())];
        for _ in 0..60 {
            let from = if random.u8(..8) == 0 { random.usize(..versions.len()) } else { versions.len() - 1 };
            let (before, mut model) = versions[from].clone();
            let (size, is_little, at) =
                (if seed % 2 == 0 { random.usize(..14) * 8 } else { random.usize(..110) }, random.bool(), model.len());
            let number = (random.i128(..) >> random.u32(..128)).unbounded_shr(128 - size as u32);
            let number = if size == 0 { 0 } else { number };
            let bytes = (0..size).step_by(8).flat_map(|low| (low..size.min(low + 8)).rev());
            let order: Vec<_> = if is_little { bytes.collect() } else { (0..size).rev().collect() };
            model.extend(order.into_iter().map(|bit| number >> bit & 1 == 1));
            let (segment, value) = (
                if is_little { Segment::SintLe } else { Segment::SintBe },
                heap.wide_integer(number < 0, number.unsigned_abs()),
            );
            let after = bits::append(heap, segment, before, value, size as i64).unwrap();
            let rest = bits::slice(heap, after, at / 3).unwrap();
            assert_eq!(bits_of(rest), model[at / 3..]);
            let (taken, _) = bits::take_at(heap, segment, rest, at - at / 3, size as i64).unwrap().unwrap();
            assert!(equal(heap, taken, value).unwrap(), "{number} in {size} bits");
            assert!(bits::take_at(heap, segment, after, at, size as i64 + 1).unwrap().is_none());
            versions.push((after, model));
        }
        assert!(versions.iter().all(|(term, model)| bits_of(*term) == *model));
    }
}

#[test]
fn a_long_bitstring_is_taken_apart_field_by_field() {
    let (heap, mut random) = (&mut heap(), fastrand::Rng::with_seed(1));
    let mut rest = heap.binary(&std::iter::repeat_with(|| random.u8(..)).take(2000).collect::<Vec<_>>()).unwrap();
    loop {
        let (model, size, is_signed) = (bits_of(rest), random.usize(1..60), random.bool());
        let segment = if is_signed { Segment::SintBe } else { Segment::UintBe };
        let Some((value, after)) = bits::take(heap, segment, rest, size as i64).unwrap() else {
            return assert!(model.len() < size);
        };
        let sign = -i64::from(is_signed && model[0]);
        assert_eq!(value.as_i64(), Some(model[..size].iter().fold(sign, |value, &bit| value << 1 | i64::from(bit))));
        assert_eq!(bits_of(after), model[size..]);
        rest = after;
    }
}

#[test]
fn appending_takes_memory_in_proportion() {
    let heap = &mut heap();
    let all = (0..100_000).fold(term(heap, "<<>>"), |all, char| {
        bits::append(heap, Segment::Utf8, all, Term::count(char % 999), 0).unwrap()
    });
    assert!(heap.bytes_in_use() < 100_000 * 64);
    assert_eq!(str::from_utf8(&bits::Bytes::of(all).unwrap()).unwrap().chars().count(), 100_000);
}
