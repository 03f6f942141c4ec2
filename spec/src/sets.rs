//! Immutable sets of small integers that share their structure.
//!
//! A function with many blocks and many live values has one large set at each point, each nearly
//! equal to its neighbours. As interned binary tries they take space for their differences only,
//! compare in constant time and combine in time proportional to where they differ.

use hashbrown::HashMap;
use std::ops::Range;

/// A set within one [`Sets`]. Equal sets have equal handles.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Set(u32);

impl Set {
    /// The set with no members, in every [`Sets`].
    pub const EMPTY: Set = Set(0);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Combine {
    Union,
    Difference,
}

/// A leaf is a bit mask of this many members.
const LEAF: u32 = 64;

/// The storage of sets whose members are below a fixed bound.
#[derive(Clone, Debug)]
pub struct Sets {
    /// A leaf's bits, or two child handles: the height at which it is reached says which.
    nodes: Vec<u64>,
    /// For each node, the first inner node that has it as its later child. Most nodes have no other, so
    /// a new path is made without a miss in the large table for each of its levels.
    first_parents: Vec<Set>,
    /// Leaves, and inner nodes that are no first parent.
    interned: HashMap<u64, Set>,
    combined: HashMap<(Combine, u32, Set, Set), Set>,
    height: u32,
}

impl Sets {
    /// Storage for sets of members below `bound`.
    pub fn new(bound: usize) -> Self {
        let height = bound.div_ceil(LEAF as usize).next_power_of_two().ilog2();
        Self {
            nodes: vec![0],
            first_parents: vec![Set::EMPTY],
            interned: HashMap::new(),
            combined: HashMap::new(),
            height,
        }
    }

    /// Frees the tables that only making new sets needs. Afterwards, sets may only be read.
    pub fn freeze(&mut self) {
        self.first_parents = Vec::new();
        self.interned = HashMap::new();
        self.combined = HashMap::new();
        self.nodes.shrink_to_fit();
    }

    /// Whether `member` is in `set`.
    #[inline]
    pub fn contains(&self, mut set: Set, member: u32) -> bool {
        for height in (1..=self.height).rev() {
            set = self.children(set)[side(member, height)];
        }
        self.nodes[set.0 as usize] >> (member % LEAF) & 1 == 1
    }

    /// `set` with `member`.
    #[must_use]
    pub fn with(&mut self, set: Set, member: u32) -> Set {
        self.update(set, self.height, member, true)
    }

    /// `set` without `member`.
    #[must_use]
    pub fn without(&mut self, set: Set, member: u32) -> Set {
        self.update(set, self.height, member, false)
    }

    /// The set of `members`, which are in increasing order and may repeat.
    pub fn of_sorted(&mut self, members: &[u32]) -> Set {
        self.build(members, self.height)
    }

    /// The members of either.
    #[must_use]
    pub fn union(&mut self, a: Set, b: Set) -> Set {
        self.combine(Combine::Union, self.height, a, b)
    }

    /// The members of `a` that are not in `b`.
    #[must_use]
    pub fn difference(&mut self, a: Set, b: Set) -> Set {
        self.combine(Combine::Difference, self.height, a, b)
    }

    /// The members, in increasing order.
    pub fn members(&self, set: Set) -> Vec<u32> {
        self.members_in(set, 0..u32::MAX)
    }

    /// The members that lie in `range`, in increasing order.
    pub fn members_in(&self, set: Set, range: Range<u32>) -> Vec<u32> {
        let mut members = Vec::new();
        self.collect(set, self.height, 0, &range, &mut members);
        members
    }

    fn children(&self, set: Set) -> [Set; 2] {
        let node = self.nodes[set.0 as usize];
        [Set(node as u32), Set((node >> 32) as u32)]
    }

    fn intern(&mut self, node: u64) -> Set {
        if node == 0 {
            return Set::EMPTY;
        }
        *self.interned.entry(node).or_insert_with(|| {
            self.nodes.push(node);
            self.first_parents.push(Set::EMPTY);
            Set(self.nodes.len() as u32 - 1)
        })
    }

    fn join(&mut self, [low, high]: [Set; 2]) -> Set {
        let (node, later) = (u64::from(low.0) | u64::from(high.0) << 32, low.0.max(high.0) as usize);
        if node != 0 && self.first_parents[later] == Set::EMPTY {
            self.first_parents[later] = Set(self.nodes.len() as u32);
            self.nodes.push(node);
            self.first_parents.push(Set::EMPTY);
        }
        let first = self.first_parents[later];
        if self.nodes[first.0 as usize] == node { first } else { self.intern(node) }
    }

    fn build(&mut self, members: &[u32], height: u32) -> Set {
        if height == 0 || members.is_empty() {
            return self.intern(members.iter().fold(0, |bits, member| bits | 1 << (member % LEAF)));
        }
        let (low, high) = members.split_at(members.partition_point(|&member| side(member, height) == 0));
        let children = [self.build(low, height - 1), self.build(high, height - 1)];
        self.join(children)
    }

    fn update(&mut self, set: Set, height: u32, member: u32, present: bool) -> Set {
        if height == 0 {
            let (old, bit) = (self.nodes[set.0 as usize], 1 << (member % LEAF));
            let new = if present { old | bit } else { old & !bit };
            return if new == old { set } else { self.intern(new) };
        }
        let mut children = self.children(set);
        let child = &mut children[side(member, height)];
        let updated = self.update(*child, height - 1, member, present);
        if std::mem::replace(child, updated) == updated { set } else { self.join(children) }
    }

    fn combine(&mut self, how: Combine, height: u32, a: Set, b: Set) -> Set {
        match how {
            _ if b == Set::EMPTY => return a,
            Combine::Union if a == b || a == Set::EMPTY => return b,
            Combine::Difference if a == b || a == Set::EMPTY => return Set::EMPTY,
            _ => {}
        }
        if height == 0 {
            let (of_a, of_b) = (self.nodes[a.0 as usize], self.nodes[b.0 as usize]);
            let bits = if how == Combine::Union { of_a | of_b } else { of_a & !of_b };
            return if bits == of_a {
                a
            } else if bits == of_b {
                b
            } else {
                self.intern(bits)
            };
        }
        // Remembering every third height bounds repeated work at a third of the cost.
        let remembered = height.is_multiple_of(3);
        if remembered && let Some(&known) = self.combined.get(&(how, height, a, b)) {
            return known;
        }
        let (of_a, of_b) = (self.children(a), self.children(b));
        let children = [0, 1].map(|side| self.combine(how, height - 1, of_a[side], of_b[side]));
        let result = if children == of_a { a } else { self.join(children) };
        if remembered {
            self.combined.insert((how, height, a, b), result);
        }
        result
    }

    fn collect(&self, set: Set, height: u32, first: u64, range: &Range<u32>, members: &mut Vec<u32>) {
        let width = u64::from(LEAF) << height;
        if set == Set::EMPTY || first >= range.end.into() || first + width <= range.start.into() {
            return;
        }
        if height > 0 {
            let [low, high] = self.children(set);
            self.collect(low, height - 1, first, range, members);
            return self.collect(high, height - 1, first + width / 2, range, members);
        }
        let mut bits = self.nodes[set.0 as usize];
        while bits != 0 {
            members.extend(Some(first as u32 + bits.trailing_zeros()).filter(|member| range.contains(member)));
            bits &= bits - 1;
        }
    }
}

/// Which child of a node at `height` leads to `member`.
fn side(member: u32, height: u32) -> usize {
    (member / LEAF) as usize >> (height - 1) & 1
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeSet;

    #[test]
    fn shared_sets_agree_with_plain_ones() {
        let mut rng = fastrand::Rng::with_seed(1);
        for bound in [1, 64, 65, 700, 5000] {
            let mut sets = Sets::new(bound as usize);
            let mut all = vec![(Set::EMPTY, BTreeSet::new())];
            for _ in 0..1500 {
                let (a, mut plain) = all[rng.usize(all.len() / 2..all.len())].clone();
                let (b, other) = &all[rng.usize(..all.len())];
                let member = rng.u32(..bound);
                let (set, _) = match rng.u8(..8) {
                    0 => (sets.without(a, member), plain.remove(&member)),
                    1 => {
                        (sets.difference(a, *b), std::mem::take(&mut plain).difference(other).all(|&m| plain.insert(m)))
                    }
                    2 | 3 => (sets.union(a, *b), other.iter().fold(true, |_, &m| plain.insert(m))),
                    _ => (sets.with(a, member), plain.insert(member)),
                };
                let members: Vec<u32> = plain.iter().copied().collect();
                assert_eq!(sets.members(set), members);
                assert_eq!(sets.of_sorted(&members), set);
                assert_eq!(sets.contains(set, member), plain.contains(&member));
                assert!(sets.members_in(set, member / 2..member).iter().eq(plain.range(member / 2..member)));
                all.push((set, plain));
            }
        }
    }
}
