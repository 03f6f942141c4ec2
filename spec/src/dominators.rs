//! Dominators of any directed graph, in near-linear time and without recursion.

const NONE: u32 = u32::MAX;

/// The dominator tree of the nodes that node zero reaches.
pub struct DominatorTree(Vec<Node>);

#[derive(Clone, Copy)]
struct Node {
    parent: u32,
    /// Its subtree is `size` numbers from this one on, with itself first.
    preorder: u32,
    size: u32,
}

impl DominatorTree {
    /// The tree of a graph of `nodes` nodes, by the algorithm of Lengauer and Tarjan.
    pub fn new<I: Iterator<Item = u32>>(nodes: usize, successors: impl Fn(u32) -> I) -> Self {
        // Until the end, nodes go by their depth-first numbers.
        let mut numbers = vec![NONE; nodes];
        let (mut originals, mut search_parents, mut edges) = (vec![0], vec![NONE], Vec::new());
        let mut path = vec![(0, successors(0))];
        numbers[0] = 0;
        while let Some((from, targets)) = path.last_mut() {
            let from = *from;
            let Some(target) = targets.next() else {
                path.pop();
                continue;
            };
            let number = &mut numbers[target as usize];
            if *number == NONE {
                *number = originals.len() as u32;
                originals.push(target);
                search_parents.push(from);
                path.push((*number, successors(target)));
            }
            edges.push((*number, from));
        }
        edges.sort_unstable();
        let dominators = immediate_dominators(&search_parents, edges);

        let parent = |node: usize| (originals[node], originals[dominators[node] as usize]);
        Self::from_parents(nodes, (1..originals.len()).map(parent))
    }

    /// The tree in which each listed node has the parent beside it. That is node zero or is listed earlier.
    pub fn from_parents(nodes: usize, parents: impl DoubleEndedIterator<Item = (u32, u32)> + Clone) -> Self {
        let mut tree = vec![Node { parent: NONE, preorder: NONE, size: 0 }; nodes];
        // At first `preorder` counts from the end of the parent's subtree.
        for (node, parent) in parents.clone().rev() {
            let size = tree[node as usize].size + 1;
            tree[parent as usize].size += size;
            tree[node as usize] = Node { parent, preorder: tree[parent as usize].size, size };
        }
        (tree[0].preorder, tree[0].size) = (0, tree[0].size + 1);
        for (node, parent) in parents {
            let (parent, node) = (tree[parent as usize], &mut tree[node as usize]);
            node.preorder = parent.preorder + parent.size - node.preorder;
        }
        Self(tree)
    }

    /// The immediate dominator; none for node zero and for unreachable nodes.
    #[inline]
    pub fn parent(&self, node: u32) -> Option<u32> {
        Some(self.0[node as usize].parent).filter(|&parent| parent != NONE)
    }

    /// Whether node zero reaches `node`.
    pub fn is_reachable(&self, node: u32) -> bool {
        self.0[node as usize].size > 0
    }

    /// Whether both are reachable and every path to `b` passes `a`. A node dominates itself.
    #[inline]
    pub fn dominates(&self, a: u32, b: u32) -> bool {
        self.preorder(b).wrapping_sub(self.preorder(a)) < self.0[a as usize].size
    }

    /// A reachable node's position in a preorder walk of the tree.
    #[inline]
    pub fn preorder(&self, node: u32) -> u32 {
        self.0[node as usize].preorder
    }
}

/// `edges` are sorted `(to, from)` pairs of depth-first numbers.
fn immediate_dominators(search_parents: &[u32], mut edges: Vec<(u32, u32)>) -> Vec<u32> {
    let count = search_parents.len();
    let identity = || (0..count as u32).collect::<Vec<u32>>();
    let mut forest = Forest { ancestors: vec![NONE; count], best: identity(), semi: identity(), path: Vec::new() };
    let mut dominators = vec![0; count];
    let (mut bucket_heads, mut bucket_links) = (vec![NONE; count], vec![NONE; count]);
    for node in (1..count).rev() {
        while let Some((_, from)) = edges.pop_if(|edge| edge.0 as usize == node) {
            let best = forest.least_on_path(from);
            forest.semi[node] = forest.semi[node].min(forest.semi[best as usize]);
        }
        bucket_links[node] = std::mem::replace(&mut bucket_heads[forest.semi[node] as usize], node as u32);
        let parent = search_parents[node];
        forest.ancestors[node] = parent;
        let mut waiting = std::mem::replace(&mut bucket_heads[parent as usize], NONE);
        while waiting != NONE {
            let best = forest.least_on_path(waiting);
            dominators[waiting as usize] = if forest.semi[best as usize] < parent { best } else { parent };
            waiting = bucket_links[waiting as usize];
        }
    }
    for node in 1..count {
        if dominators[node] != forest.semi[node] {
            dominators[node] = dominators[dominators[node] as usize];
        }
    }
    dominators
}

struct Forest {
    ancestors: Vec<u32>,
    best: Vec<u32>,
    semi: Vec<u32>,
    path: Vec<usize>,
}

impl Forest {
    /// The node of least semidominator on the way from `node` to its root, compressing that way.
    fn least_on_path(&mut self, node: u32) -> u32 {
        let mut top = node as usize;
        while self.ancestors[top] != NONE && self.ancestors[self.ancestors[top] as usize] != NONE {
            self.path.push(top);
            top = self.ancestors[top] as usize;
        }
        while let Some(below) = self.path.pop() {
            let above = self.ancestors[below] as usize;
            if self.semi[self.best[above] as usize] < self.semi[self.best[below] as usize] {
                self.best[below] = self.best[above];
            }
            self.ancestors[below] = self.ancestors[above];
        }
        self.best[node as usize]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reaches(graph: &[Vec<u32>], avoided: Option<u32>, target: u32) -> bool {
        let (mut seen, mut work) = (vec![false; graph.len()], vec![0]);
        while let Some(node) = work.pop() {
            if Some(node) != avoided && !std::mem::replace(&mut seen[node as usize], true) {
                work.extend(&graph[node as usize]);
            }
        }
        seen[target as usize]
    }

    #[test]
    fn a_node_dominates_what_cannot_be_reached_without_it() {
        let mut rng = fastrand::Rng::with_seed(2);
        for _ in 0..500 {
            let nodes = rng.u32(1..14);
            let graph: Vec<Vec<u32>> =
                (0..nodes).map(|_| (0..rng.u8(..4)).map(|_| rng.u32(..nodes)).collect()).collect();
            let tree = DominatorTree::new(graph.len(), |node| graph[node as usize].iter().copied());
            for (a, b) in (0..nodes).flat_map(|a| (0..nodes).map(move |b| (a, b))) {
                assert_eq!(tree.dominates(a, b), reaches(&graph, None, b) && !reaches(&graph, Some(a), b), "{graph:?}");
            }
        }
    }
}
