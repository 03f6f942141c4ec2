//! A stable merge sort that can stop after any comparison and go on later.

use crate::work::Steps;
use crate::{Heap, Order, Outcome, Term, compare};
use std::hint::select_unpredictable;

/// Small integers are sorted in blocks of this many by the standard library.
const BLOCK: usize = 1 << 12;

/// Sorts items by their first terms.
pub(crate) struct Sorter<const WIDTH: usize> {
    items: Vec<[Term; WIDTH]>,
    merged: Vec<[Term; WIDTH]>,
    order: Order,
    /// Runs of this length are in order.
    run: usize,
    /// The next items of the two runs that are being merged, or the next block.
    left: usize,
    right: usize,
    has_blocks: bool,
}

impl<const WIDTH: usize> Sorter<WIDTH> {
    pub fn new(items: Vec<[Term; WIDTH]>, order: Order) -> Self {
        let has_blocks = items.iter().all(|item| item[0].as_small().is_some());
        Self { items, merged: Vec::new(), order, run: 1, left: 0, right: 1, has_blocks }
    }

    /// The sorted items, unless the steps run out first.
    pub fn advance(&mut self, heap: &mut Heap, steps: &mut Steps) -> Outcome<Option<Vec<[Term; WIDTH]>>> {
        let length = self.items.len();
        while self.has_blocks {
            let block = &mut self.items[self.left..length.min(self.left + BLOCK)];
            let key = |item: &[Term; WIDTH]| item[0].word() as i64;
            if WIDTH == 1 {
                block.sort_unstable_by_key(key)
            } else {
                block.sort_by_key(key)
            }
            steps.spend(block.len() * 4);
            self.left += BLOCK;
            if self.left >= length {
                (self.has_blocks, self.run, self.left, self.right) = (false, BLOCK, 0, BLOCK);
            } else if !steps.take() {
                return Ok(None);
            }
        }
        while self.run < length {
            let done = self.merged.len();
            heap.reserve(&mut self.merged, length - done)?;
            let start = done & !(2 * self.run - 1);
            let (middle, end) = (length.min(start + self.run), length.min(start + 2 * self.run));
            let (mut left, mut right) = (self.left, self.right);
            while left < middle && right < end {
                if !steps.take() {
                    (self.left, self.right) = (left, right);
                    return Ok(None);
                }
                let (first, second) = (self.items[left], self.items[right]);
                let takes_right = compare(heap, second[0], first[0], self.order)?.is_lt();
                self.merged.push(select_unpredictable(takes_right, second, first));
                (left, right) = (left + usize::from(!takes_right), right + usize::from(takes_right));
            }
            self.merged.extend_from_slice(if left < middle {
                &self.items[left..middle]
            } else {
                &self.items[right..end]
            });
            if end == length {
                std::mem::swap(&mut self.items, &mut self.merged);
                self.merged.clear();
                self.run *= 2;
            }
            (self.left, self.right) = (end % length, end % length + self.run);
        }
        Ok(Some(std::mem::take(&mut self.items)))
    }

    /// The sorted items, without yielding.
    pub fn finish(mut self, heap: &mut Heap) -> Outcome<Vec<[Term; WIDTH]>> {
        loop {
            let mut steps = Steps::new();
            let sorted = self.advance(heap, &mut steps)?;
            steps.settle(heap);
            match sorted {
                Some(sorted) => return Ok(sorted),
                None => heap.poll()?,
            }
        }
    }
}
