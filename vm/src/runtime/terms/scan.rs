//! Counts the leading bytes that are in a class, many at a step.

use loomvm_spec::term::ByteClass;

pub(super) fn leading(class: &ByteClass, bytes: &[u8], may_use_avx2: bool) -> usize {
    #[cfg(target_arch = "x86_64")]
    if may_use_avx2 && is_x86_feature_detected!("avx2") {
        // SAFETY: the processor has the feature.
        return unsafe { with_avx2(class, bytes) };
    }
    let _ = may_use_avx2;
    one_by_one(class, bytes)
}

fn one_by_one(class: &ByteClass, bytes: &[u8]) -> usize {
    bytes.iter().take_while(|&&byte| class.contains(byte)).count()
}

/// A byte's low half picks a row from one of the class's two tables, and its high half a bit of that.
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
fn with_avx2(class: &ByteClass, bytes: &[u8]) -> usize {
    use std::arch::x86_64::*;
    // SAFETY: any 32 bytes are a vector.
    let vector = |bytes: [u8; 32]| unsafe { std::mem::transmute::<[u8; 32], __m256i>(bytes) };
    let tables = vector(class.0);
    let (ascii, upper) =
        (_mm256_permute2x128_si256::<0x00>(tables, tables), _mm256_permute2x128_si256::<0x11>(tables, tables));
    let bits = vector(std::array::from_fn(|half| 1 << (half % 8)));
    let (chunks, tail) = bytes.as_chunks::<32>();
    for (number, &chunk) in chunks.iter().enumerate() {
        // A shuffle gives zero for a byte whose top bit is set.
        let chunk = vector(chunk);
        let flipped = _mm256_xor_si256(chunk, _mm256_set1_epi8(i8::MIN));
        let rows = _mm256_or_si256(_mm256_shuffle_epi8(ascii, chunk), _mm256_shuffle_epi8(upper, flipped));
        let halves = _mm256_and_si256(_mm256_srli_epi16::<4>(chunk), _mm256_set1_epi8(15));
        let members = _mm256_and_si256(rows, _mm256_shuffle_epi8(bits, halves));
        let others = _mm256_movemask_epi8(_mm256_cmpeq_epi8(members, _mm256_setzero_si256()));
        if others != 0 {
            return number * 32 + others.trailing_zeros() as usize;
        }
    }
    chunks.len() * 32 + one_by_one(class, tail)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn vectors_stop_where_single_bytes_do() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let (mut class, members) =
                (ByteClass::default(), (0..random.usize(1..200)).map(|_| random.u8(..)).collect::<Vec<_>>());
            members.iter().for_each(|&byte| class.insert(byte));
            let byte = |_| if random.u8(..60) == 0 { random.u8(..) } else { members[random.usize(..members.len())] };
            let bytes: Vec<u8> = (0..150).map(byte).collect();
            let expected = bytes.iter().take_while(|byte| members.contains(byte)).count();
            assert_eq!([true, false].map(|may_use_avx2| leading(&class, &bytes, may_use_avx2)), [expected; 2]);
        }
    }
}
