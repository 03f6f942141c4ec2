//! Passes over magnitudes, the least significant word first, that write straight into the heap.
//! For these a call to the bignum library would cost more in copies than the work itself.

use std::mem::MaybeUninit;

/// Words that are written in order.
pub(crate) struct Output<'a> {
    words: &'a mut [MaybeUninit<u64>],
    /// So many have been written.
    length: usize,
}

impl<'a> Output<'a> {
    #[inline]
    pub fn new(words: &'a mut [MaybeUninit<u64>]) -> Self {
        Self { words, length: 0 }
    }

    #[inline(always)]
    pub fn extend(&mut self, words: impl Iterator<Item = u64>) {
        self.length += self.words[self.length..].iter_mut().zip(words).map(|(place, word)| place.write(word)).count();
    }

    #[inline(always)]
    pub fn push(&mut self, word: u64) {
        self.words[self.length].write(word);
        self.length += 1;
    }

    #[inline]
    fn written(&mut self) -> &mut [u64] {
        // SAFETY: by the meaning of `length`.
        unsafe { self.words[..self.length].assume_init_mut() }
    }

    /// What was written, without leading zeros.
    #[inline]
    pub fn finish(&mut self) -> &[u64] {
        let written = self.written();
        &written[..written.iter().rposition(|&word| word != 0).map_or(0, |last| last + 1)]
    }
}

/// Adds or subtracts by `step`, four words at a time so that the carry stays in its flag. Gives the last carry.
#[inline(always)]
fn with_carry(out: &mut Output<'_>, long: &[u64], short: &[u64], step: impl Fn(u64, u64, bool) -> (u64, bool)) -> bool {
    let mut carry = false;
    let mut next = |left, right| {
        let word;
        (word, carry) = step(left, right, carry);
        word
    };
    let (blocks, _) = short.as_chunks::<4>();
    let places = out.words.as_chunks_mut::<4>().0;
    for ((place, left), right) in
        places[..blocks.len()].iter_mut().zip(&long.as_chunks::<4>().0[..blocks.len()]).zip(blocks)
    {
        *place = [next(left[0], right[0]), next(left[1], right[1]), next(left[2], right[2]), next(left[3], right[3])]
            .map(MaybeUninit::new);
    }
    out.length = blocks.len() * 4;
    out.extend(long[out.length..].iter().zip(&short[out.length..]).map(|(&left, &right)| next(left, right)));
    out.extend(long[short.len()..].iter().map(|&left| next(left, 0)));
    carry
}

pub(super) fn add(out: &mut Output<'_>, long: &[u64], short: &[u64]) {
    #[cfg(target_arch = "x86_64")]
    let step = |left, right, carry: bool| {
        let mut sum = 0;
        let carry = std::arch::x86_64::_addcarry_u64(carry.into(), left, right, &mut sum);
        (sum, carry != 0)
    };
    #[cfg(not(target_arch = "x86_64"))]
    let step = u64::carrying_add;
    let carry = with_carry(out, long, short, step);
    out.push(carry.into());
}

pub(super) fn sub(out: &mut Output<'_>, larger: &[u64], smaller: &[u64]) {
    #[cfg(target_arch = "x86_64")]
    let step = |left, right, borrow: bool| {
        let mut difference = 0;
        let borrow = std::arch::x86_64::_subborrow_u64(borrow.into(), left, right, &mut difference);
        (difference, borrow != 0)
    };
    #[cfg(not(target_arch = "x86_64"))]
    let step = u64::borrowing_sub;
    with_carry(out, larger, smaller, step);
}

pub(super) fn mul(out: &mut Output<'_>, long: &[u64], short: &[u64]) {
    let Some((&first, rest)) = short.split_first() else { return };
    let mut carry = 0;
    out.extend(long.iter().map(|&word| {
        let low;
        (low, carry) = word.carrying_mul(first, carry);
        low
    }));
    out.push(carry);
    for (row, &factor) in rest.iter().enumerate() {
        let mut carry = 0;
        for (sum, &word) in out.written()[row + 1..].iter_mut().zip(long) {
            (*sum, carry) = word.carrying_mul_add(factor, *sum, carry);
        }
        out.push(carry);
    }
}

/// Divides by one word that is not zero, with a reciprocal (Möller and Granlund). Gives the quotient's words to
/// `put`, the most significant first, and returns the remainder.
#[inline(always)]
pub(super) fn divide(words: &[u64], divisor: u64, mut put: impl FnMut(usize, u64)) -> u64 {
    if words.len() <= 2 {
        let value = words.iter().rfold(0, |value: u128, &word| value << 64 | u128::from(word));
        let quotient = value / u128::from(divisor);
        (0..words.len()).for_each(|index| put(index, (quotient >> (64 * index)) as u64));
        return (value - quotient * u128::from(divisor)) as u64;
    }
    let shift = divisor.leading_zeros();
    let divisor = divisor << shift;
    let reciprocal = ((u128::from(!divisor) << 64 | u128::from(u64::MAX)) / u128::from(divisor)) as u64;
    let mut rest = words[words.len() - 1].unbounded_shr(64 - shift);
    for index in (0..words.len()).rev() {
        let low =
            words[index] << shift | index.checked_sub(1).map_or(0, |below| words[below].unbounded_shr(64 - shift));
        let estimate =
            (u128::from(rest) * u128::from(reciprocal)).wrapping_add(u128::from(rest) << 64 | u128::from(low));
        let mut quotient = ((estimate >> 64) as u64).wrapping_add(1);
        rest = low.wrapping_sub(quotient.wrapping_mul(divisor));
        let is_over = rest > estimate as u64;
        quotient = quotient.wrapping_sub(is_over.into());
        rest = std::hint::select_unpredictable(is_over, rest.wrapping_add(divisor), rest);
        if rest >= divisor {
            (quotient, rest) = (quotient + 1, rest - divisor);
        }
        put(index, quotient);
    }
    rest >> shift
}

pub(super) fn div(out: &mut Output<'_>, words: &[u64], divisor: u64) {
    out.extend(std::iter::repeat_n(0, words.len()));
    let quotient = out.written();
    divide(words, divisor, |index, word| quotient[index] = word);
}

pub(super) fn shift_left(out: &mut Output<'_>, words: &[u64], count: usize) {
    let (bits, mut carry) = (count as u32 % 64, 0);
    out.extend(std::iter::repeat_n(0, count / 64));
    out.extend(words.iter().map(|&word| word << bits | std::mem::replace(&mut carry, word.unbounded_shr(64 - bits))));
    out.push(carry);
}

/// `bits` is below 64.
pub(super) fn shift_right(out: &mut Output<'_>, words: &[u64], bits: u32) {
    out.extend(words.windows(2).map(|pair| pair[0] >> bits | pair[1].unbounded_shl(64 - bits)));
    out.extend(words.last().map(|last| last >> bits).into_iter());
}
