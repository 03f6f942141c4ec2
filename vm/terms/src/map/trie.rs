//! A persistent hash trie of 16 branches.
//!
//! A node is its [`Shape`], its children, then its own keys and values in turn. A key lies in the
//! first node where no other key has its branch. Keys of one whole hash lie sorted in a bucket.

use super::search;
use crate::hash::hash;
use crate::term::prefetch;
use crate::{Heap, Order, Outcome, Term, compare, equal};
use loomvm_spec::term::Kind;
use smallvec::SmallVec;

const BRANCH_BITS: u32 = 4;
pub(super) const BRANCHES: usize = 1 << BRANCH_BITS;
/// The depth of buckets.
pub(super) const LEVELS: u32 = u64::BITS / BRANCH_BITS;

#[inline(always)]
pub(super) fn branch(hash: u64, level: u32) -> u32 {
    (hash << (level * BRANCH_BITS) >> (u64::BITS - BRANCH_BITS)) as u32
}

/// Baseline x86-64 has no instruction for this.
#[inline(always)]
fn count(bits: u16) -> usize {
    static ONES: [u8; 256] = {
        let (mut ones, mut byte) = ([0; 256], 0);
        while byte < ones.len() {
            ones[byte] = byte.count_ones() as u8;
            byte += 1;
        }
        ones
    };
    bits.to_le_bytes().into_iter().map(|byte| usize::from(ONES[usize::from(byte)])).sum()
}

/// Which branches of a node have a child, and which a key.
#[derive(Clone, Copy, Default)]
pub(super) struct Shape {
    pub children: u16,
    pub keys: u16,
}

impl Shape {
    #[inline(always)]
    fn of(node: &[Term]) -> Self {
        let bits = node[0].as_small().unwrap_or(0);
        Self { children: bits as u16, keys: (bits >> 16) as u16 }
    }

    #[inline(always)]
    pub fn term(self) -> Term {
        Term::count(usize::from(self.children) | usize::from(self.keys) << 16)
    }

    #[inline(always)]
    fn toggled(self, children: u16, keys: u16) -> Term {
        Self { children: self.children ^ children, keys: self.keys ^ keys }.term()
    }

    #[inline(always)]
    fn child_index(self, bit: u16) -> usize {
        1 + count(self.children & (bit - 1))
    }

    #[inline(always)]
    fn key_index(self, bit: u16) -> usize {
        1 + count(self.children) + 2 * count(self.keys & (bit - 1))
    }
}

#[inline(always)]
fn parts<'a>(node: Term) -> &'a [Term] {
    node.structure().unwrap_or_default()
}

/// Follows `hash` down to the node that has no child for it, and tells `pass` of each node and branch on the way.
/// Gives that node and its branch as a bit, which is zero for a bucket.
#[inline(always)]
fn descend<'a>(root: Term, hash: u64, mut pass: impl FnMut(&'a [Term], usize, u16)) -> (&'a [Term], u16) {
    let mut node = parts(root);
    for level in 0..LEVELS {
        let (shape, branch) = (Shape::of(node), branch(hash, level));
        // A full node is found without waiting for its shape.
        let index = match shape.children {
            u16::MAX => 1 + branch as usize,
            children if children >> branch & 1 == 0 => return (node, 1 << branch),
            _ => shape.child_index(1 << branch),
        };
        pass(node, index, 1 << branch);
        // A node spans up to three cache lines, and its shape says only later which is needed.
        [64, 128].into_iter().for_each(|ahead| prefetch(node[index].word() + ahead));
        node = parts(node[index]);
    }
    (node, 0)
}

fn search_bucket(heap: &mut Heap, bucket: &[Term], key: Term) -> Outcome<Result<usize, usize>> {
    Ok(search(heap, bucket.len() / 2, |index| bucket[index * 2], key)?.map(|at| at * 2).map_err(|at| at * 2))
}

/// The index of `key` in the node where [`descend`] ended.
#[inline(always)]
fn locate(heap: &mut Heap, node: &[Term], bit: u16, key: Term) -> Outcome<Option<usize>> {
    if bit == 0 {
        return search_bucket(heap, node, key).map(Result::ok);
    }
    let (shape, index) = (Shape::of(node), Shape::of(node).key_index(bit));
    Ok((shape.keys & bit != 0 && equal(heap, node[index], key)?).then_some(index))
}

pub(super) fn find(heap: &mut Heap, root: Term, key: Term) -> Outcome<Option<Term>> {
    let (node, bit) = descend(root, hash(heap, key)?, |_, _, _| {});
    Ok(locate(heap, node, bit, key)?.map(|index| node[index + 1]))
}

type Path<'a> = SmallVec<[(&'a [Term], u8, u16); LEVELS as usize]>;

#[inline(always)]
fn rebuild(heap: &mut Heap, path: &[(&[Term], u8, u16)], node: Term) -> Term {
    path.iter().rfold(node, |child, &(parent, index, _)| heap.boxed_with(Kind::MapNode, parent, index.into(), child))
}

/// The new root, which is the old one if nothing changes, and whether the key is new.
pub(super) fn put(heap: &mut Heap, root: Term, key: Term, value: Term) -> Outcome<(Term, bool)> {
    let (key_hash, mut path) = (hash(heap, key)?, Path::new());
    let (node, bit) = descend(root, key_hash, |node, index, bit| path.push((node, index as u8, bit)));
    let (found, shape) = (locate(heap, node, bit, key)?, Shape::of(node));
    let changed = match found {
        Some(index) if node[index + 1] == value => return Ok((root, false)),
        Some(index) => heap.boxed_with(if bit == 0 { Kind::MapBucket } else { Kind::MapNode }, node, index + 1, value),
        None if bit == 0 => {
            let (Ok(at) | Err(at)) = search_bucket(heap, node, key)?;
            heap.boxed(Kind::MapBucket, [&node[..at], &[key, value], &node[at..]])
        }
        None if shape.keys & bit == 0 => {
            let at = shape.key_index(bit);
            heap.boxed(Kind::MapNode, [&[shape.toggled(0, bit)], &node[1..at], &[key, value], &node[at..]])
        }
        None => {
            let (child_at, at) = (shape.child_index(bit), shape.key_index(bit));
            let other = (hash(heap, node[at])?, [node[at], node[at + 1]]);
            let child = fork(heap, path.len() as u32 + 1, other, (key_hash, [key, value]))?;
            let head = [shape.toggled(bit, bit)];
            heap.boxed(Kind::MapNode, [&head, &node[1..child_at], &[child], &node[child_at..at], &node[at + 2..]])
        }
    };
    Ok((rebuild(heap, &path, changed), found.is_none()))
}

/// The node at `level` for two entries, each with its hash.
fn fork(heap: &mut Heap, level: u32, a: (u64, [Term; 2]), b: (u64, [Term; 2])) -> Outcome {
    let parting = (a.0 ^ b.0).leading_zeros() / BRANCH_BITS;
    let is_in_order = if parting == LEVELS { compare(heap, a.1[0], b.1[0], Order::Key)?.is_lt() } else { a.0 < b.0 };
    let (first, second) = if is_in_order { (a.1, b.1) } else { (b.1, a.1) };
    let last = if parting == LEVELS {
        heap.boxed(Kind::MapBucket, [&first, &second])
    } else {
        let shape = Shape { children: 0, keys: 1 << branch(a.0, parting) | 1 << branch(b.0, parting) };
        heap.boxed(Kind::MapNode, [&[shape.term()], &first, &second])
    };
    let above = |child, level| {
        heap.boxed(Kind::MapNode, [&[Shape { children: 1 << branch(a.0, level), keys: 0 }.term(), child]])
    };
    Ok((level..parting).rev().fold(last, above))
}

/// The new root, if the key was there. The trie must have more than two keys.
pub(super) fn remove(heap: &mut Heap, root: Term, key: Term) -> Outcome<Option<Term>> {
    let mut path = Path::new();
    let (node, bit) = descend(root, hash(heap, key)?, |node, index, bit| path.push((node, index as u8, bit)));
    let Some(at) = locate(heap, node, bit, key)? else { return Ok(None) };
    let (shape, after) = (Shape::of(node), &node[at + 2..]);
    let changed = if node.len() / 2 == 2 && (bit == 0 || shape.children == 0) {
        // The other key is alone now, and moves up to the first node that has anything else.
        let other = if after.is_empty() { &node[at - 2..at] } else { after };
        let (parent, _, bit) =
            std::iter::from_fn(|| path.pop()).find(|(parent, ..)| parent.len() > 2).expect("a third key");
        let shape = Shape::of(parent);
        let (child_at, at) = (shape.child_index(bit), shape.key_index(bit));
        let head = [shape.toggled(bit, bit)];
        heap.boxed(Kind::MapNode, [&head, &parent[1..child_at], &parent[child_at + 1..at], other, &parent[at..]])
    } else if bit == 0 {
        heap.boxed(Kind::MapBucket, [&node[..at], after])
    } else {
        heap.boxed(Kind::MapNode, [&[shape.toggled(0, bit)], &node[1..at], after])
    };
    Ok(Some(rebuild(heap, &path, changed)))
}

pub(super) fn entries(root: Option<Term>) -> impl Iterator<Item = [Term; 2]> {
    let mut pending: Vec<_> = root.into_iter().collect();
    let own_entries = std::iter::from_fn(move || {
        let term = pending.pop()?;
        let node = parts(term);
        let first_key = if term.is_boxed_as(Kind::MapBucket) { 0 } else { Shape::of(node).key_index(1) };
        pending.extend(node[..first_key].iter().skip(1));
        Some(node[first_key..].as_chunks().0)
    });
    own_entries.flatten().copied()
}
