//! Makes a map of many entries at once, with no garbage.

use super::trie::{BRANCHES, LEVELS, Shape, branch};
use super::{large, search, small};
use crate::hash::hash;
use crate::work::Steps;
use crate::{Heap, Outcome, Term};
use loomvm_spec::term::{Kind, SMALL_MAP_KEYS};
use smallvec::SmallVec;

type Sorted = SmallVec<[[Term; 2]; 8]>;

/// The last value of a repeated key wins.
#[derive(Default)]
pub(crate) struct MapBuilder {
    /// The entries, while they are few.
    sorted: Sorted,
    /// Later all of them, with their hashes.
    hashed: Vec<(u64, [Term; 2])>,
}

/// The map of these keys and values. The last value of a repeated key wins.
pub fn from_pairs(heap: &mut Heap, pairs: impl IntoIterator<Item = [Term; 2]>) -> Outcome {
    let (mut builder, mut steps) = (MapBuilder::default(), Steps::new());
    pairs.into_iter().try_for_each(|pair| builder.push(heap, pair).and_then(|()| steps.tick(heap, 4)))?;
    steps.settle(heap);
    builder.finish(heap)
}

fn insert(heap: &mut Heap, sorted: &mut Sorted, pair: [Term; 2]) -> Outcome<()> {
    match search(heap, sorted.len(), |index| sorted[index][0], pair[0])? {
        Ok(index) => sorted[index] = pair,
        Err(index) => sorted.insert(index, pair),
    }
    Ok(())
}

impl MapBuilder {
    pub fn push(&mut self, heap: &mut Heap, pair: [Term; 2]) -> Outcome<()> {
        if !self.hashed.is_empty() {
            heap.reserve(&mut self.hashed, 1)?;
            return hash(heap, pair[0]).map(|hash| self.hashed.push((hash, pair)));
        }
        insert(heap, &mut self.sorted, pair)?;
        if self.sorted.len() > SMALL_MAP_KEYS {
            self.hashed = self.sorted.drain(..).map(|pair| Ok((hash(heap, pair[0])?, pair))).collect::<Outcome<_>>()?;
        }
        Ok(())
    }

    pub fn finish(&mut self, heap: &mut Heap) -> Outcome {
        if self.hashed.is_empty() {
            return Ok(small(heap, &self.sorted));
        }
        let mut all = std::mem::take(&mut self.hashed);
        heap.charge(all.len() * 8);
        all.sort_by_key(|&(hash, _)| hash);
        let mut unique = Vec::with_capacity(all.len());
        for group in all.chunk_by(|left, right| left.0 == right.0) {
            let mut sorted = Sorted::new();
            group.iter().try_for_each(|&(_, pair)| insert(heap, &mut sorted, pair))?;
            unique.extend(sorted.iter().map(|&pair| (group[0].0, pair)));
        }
        let root = node(heap, &unique, 0);
        Ok(large(heap, unique.len(), root))
    }
}

/// The node for entries that are sorted by hash. It recurses at most [`LEVELS`] deep.
fn node(heap: &mut Heap, entries: &[(u64, [Term; 2])], level: u32) -> Term {
    if level == LEVELS {
        return heap.boxed(Kind::MapBucket, [&entries.iter().flat_map(|&(_, pair)| pair).collect::<Vec<_>>()]);
    }
    let mut shape = Shape::default();
    let (mut children, mut own) = (SmallVec::<[Term; BRANCHES]>::new(), SmallVec::<[Term; 2 * BRANCHES]>::new());
    for group in entries.chunk_by(|left, right| branch(left.0, level) == branch(right.0, level)) {
        let bit = 1 << branch(group[0].0, level);
        if let [(_, pair)] = group {
            shape.keys |= bit;
            own.extend_from_slice(pair);
        } else {
            shape.children |= bit;
            children.push(node(heap, group, level + 1));
        }
    }
    heap.boxed(Kind::MapNode, [&[shape.term()], &children, &own])
}
