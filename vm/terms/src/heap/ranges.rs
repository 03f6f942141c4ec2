//! Tells the addresses that a collection empties from those of old terms and of literals.

use super::chunk::SEGMENT_BYTES;
use smallvec::SmallVec;
use std::ops::Range;

/// The addresses from `start` on.
#[derive(Clone, Copy, Default)]
pub(super) struct Span {
    start: usize,
    length: usize,
}

impl Span {
    pub fn new(range: Range<usize>) -> Self {
        Self { start: range.start, length: range.len() }
    }

    #[inline(always)]
    pub fn contains(self, address: usize) -> bool {
        address.wrapping_sub(self.start) < self.length
    }
}

/// Several ranges that do not overlap.
pub(super) struct Ranges {
    /// In order.
    ranges: SmallVec<[Range<usize>; 4]>,
    /// The numbers of segments that lie wholly inside, each at its low bits. Empty, or a power of two long.
    segments: Vec<usize>,
    /// The last answers of [`search`](Self::search).
    inside: Span,
    outside: Span,
}

impl Ranges {
    pub fn new(ranges: impl Iterator<Item = Range<usize>>) -> Self {
        let mut ranges: SmallVec<[_; 4]> = ranges.collect();
        ranges.sort_unstable_by_key(|range| range.start);
        let whole = ranges.iter().flat_map(|range| range.start.div_ceil(SEGMENT_BYTES)..range.end / SEGMENT_BYTES);
        let count = whole.clone().count();
        let mut segments = if count == 0 { Vec::new() } else { vec![0; (count * 4).next_power_of_two()] };
        let mask = segments.len().wrapping_sub(1);
        whole.for_each(|segment| segments[segment & mask] = segment);
        Self { ranges, segments, inside: Span::default(), outside: Span::default() }
    }

    /// The one range, if there is no other.
    pub fn only(&self) -> Option<Span> {
        if let [only] = &self.ranges[..] { Some(Span::new(only.clone())) } else { None }
    }

    #[inline(always)]
    pub fn contains(&mut self, address: usize) -> bool {
        let segment = address / SEGMENT_BYTES;
        self.segments
            .get(segment & self.segments.len().wrapping_sub(1))
            .is_some_and(|&known| known == segment && known != 0)
            || self.inside.contains(address)
            || !self.outside.contains(address) && self.search(address)
    }

    #[inline(never)]
    fn search(&mut self, address: usize) -> bool {
        let next = self.ranges.partition_point(|range| range.end <= address);
        match self.ranges.get(next) {
            Some(range) if range.start <= address => self.inside = Span::new(range.clone()),
            after => {
                let start = next.checked_sub(1).map_or(0, |before| self.ranges[before].end);
                self.outside = Span::new(start..after.map_or(usize::MAX, |range| range.start));
            }
        }
        self.inside.contains(address)
    }
}
