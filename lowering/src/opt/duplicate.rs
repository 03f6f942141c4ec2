//! Copies blocks, and afterwards joins each value with its copies so that the body is in SSA form again.

use crate::analysis::{Cfg, Dominators};
use crate::bytecode::Body;
use cranelift_entity::{PrimaryMap, SecondaryMap};
use hashbrown::{HashMap, HashSet};
use loomvm_spec::Ty;
use loomvm_spec::ids::{Block, Value};
use smallvec::SmallVec;

/// Whether a block may be copied: joining handles would change where they end.
pub fn is_copyable(body: &Body, block: Block) -> bool {
    body.blocks[block].definitions().all(|value| !body.types[value].is_handle())
}

/// The names in one copy of some blocks.
pub struct Copied {
    /// The copy of each block.
    pub blocks: HashMap<Block, Block>,
    /// The copy of each value that they define.
    pub values: HashMap<Value, Value>,
}

impl Copied {
    /// What the copy calls `value`.
    pub fn value(&self, value: Value) -> Value {
        self.values.get(&value).copied().unwrap_or(value)
    }
}

type Versions = SmallVec<[(Block, Value); 2]>;

/// The values that have several definitions now.
#[derive(Default)]
pub struct Duplicator {
    has_copied: bool,
    versions: SecondaryMap<Value, Versions>,
}

impl Duplicator {
    /// Copies `region`, with the edges within it. Nothing leads to the copy yet. The first block of
    /// the region must dominate the others, and none may be a copy.
    pub fn copy(&mut self, body: &mut Body, region: &[Block]) -> Copied {
        let values = region.iter().map(|&block| body.blocks[block].params.len() + body.blocks[block].insts.len()).sum();
        let mut copied =
            Copied { blocks: HashMap::with_capacity(region.len()), values: HashMap::with_capacity(values) };
        self.has_copied = true;
        for &block in region {
            let (mut data, copy) = (body.blocks[block].clone(), body.blocks.next_key());
            for value in data.params.iter_mut().chain(data.insts.iter_mut().flat_map(|inst| &mut inst.results)) {
                let name = body.new_value(body.types[*value]);
                if self.versions[*value].is_empty() {
                    self.versions[*value].push((block, *value));
                }
                self.versions[*value].push((copy, name));
                copied.values.insert(std::mem::replace(value, name), name);
            }
            copied.blocks.insert(block, body.blocks.push(data));
        }
        for block in region {
            let data = &mut body.blocks[copied.blocks[block]];
            data.uses_mut().for_each(|value| *value = copied.value(*value));
            for edge in &mut data.terminator.edges {
                edge.target = copied.blocks.get(&edge.target).copied().unwrap_or(edge.target);
            }
        }
        copied
    }

    /// Finishes, and cleans up as much as there is need to.
    pub fn finish_and_clean(self, body: &mut Body) {
        if !self.has_copied {
            return super::tidy(body);
        }
        self.finish(body);
        super::clean(body);
    }

    /// Says that in `block`, which is new, a value that was copied has the version `value`.
    pub fn redefine(&mut self, original: Value, block: Block, value: Value) {
        self.versions[original].push((block, value));
    }

    /// Makes each use of a copied value name the version that reaches it, adding parameters at joins.
    /// Blocks that cannot be reached are left as they are, and must be removed.
    pub fn finish(self, body: &mut Body) {
        let cfg = Cfg::new(body);
        let dominators = Dominators::new(&cfg);
        let frontiers = frontiers(&cfg, &dominators);
        let mut joiner =
            Joiner { versions: self.versions, frontiers, dominators, places: HashMap::new(), joins: Vec::new() };
        for &block in cfg.order() {
            body.blocks[block].uses_mut().for_each(|value| {
                if joiner.versions[*value].first().is_some_and(|original| original.0 != block) {
                    *value = joiner.reaching(&mut body.types, *value, block);
                }
            });
        }
        let mut added: SecondaryMap<Block, Vec<Value>> = SecondaryMap::new();
        let mut arguments: HashMap<(Block, Value), Value> = HashMap::new();
        while let Some((original, join, param)) = joiner.joins.pop() {
            body.blocks[join].params.push(param);
            added[join].push(param);
            for &from in cfg.predecessors(join) {
                arguments.insert((from, param), joiner.reaching(&mut body.types, original, from));
            }
        }
        for &block in cfg.order() {
            for edge in &mut body.blocks[block].terminator.edges {
                edge.args.extend(added[edge.target].iter().map(|&param| arguments[&(block, param)]));
            }
        }
    }
}

/// For each block, the joins where its dominance ends.
fn frontiers(cfg: &Cfg, dominators: &Dominators) -> SecondaryMap<Block, SmallVec<[Block; 2]>> {
    let mut frontiers: SecondaryMap<Block, SmallVec<[Block; 2]>> = SecondaryMap::with_capacity(cfg.block_count());
    for &join in cfg.order() {
        for &from in cfg.predecessors(join) {
            let mut runner = Some(from);
            while let Some(block) = runner.filter(|_| runner != dominators.parent(join))
                && frontiers[block].last() != Some(&join)
            {
                frontiers[block].push(join);
                runner = dominators.parent(block);
            }
        }
    }
    frontiers
}

/// A block where a value has a version, or would get one as a parameter if that were needed.
struct Place {
    block: Block,
    version: Option<Value>,
}

struct Joiner {
    versions: SecondaryMap<Value, Versions>,
    frontiers: SecondaryMap<Block, SmallVec<[Block; 2]>>,
    dominators: Dominators,
    /// For each value, its places in preorder of the dominator tree.
    places: HashMap<Value, Vec<Place>>,
    /// The parameters that have no arguments yet, each with its original and its block.
    joins: Vec<(Value, Block, Value)>,
}

impl Joiner {
    /// The version of `original` at the end of `block`.
    fn reaching(&mut self, types: &mut PrimaryMap<Value, Ty>, original: Value, block: Block) -> Value {
        let dominators = &self.dominators;
        let places = self.places.entry(original).or_insert_with(|| {
            let defined = self.versions[original].iter().filter(|version| dominators.dominates(version.0, version.0));
            let mut places: Vec<Place> = defined.map(|&(block, value)| Place { block, version: Some(value) }).collect();
            let mut seen: HashSet<Block> = places.iter().map(|place| place.block).collect();
            let mut next = 0;
            while let Some(place) = places.get(next) {
                let joins = self.frontiers[place.block].iter().filter(|&&join| seen.insert(join));
                places.extend(joins.map(|&block| Place { block, version: None }));
                next += 1;
            }
            places.sort_unstable_by_key(|place| dominators.preorder(place.block));
            places
        });
        let before = places.partition_point(|place| dominators.preorder(place.block) <= dominators.preorder(block));
        let nearest = places[..before].iter_mut().rev().find(|place| dominators.dominates(place.block, block));
        let place = nearest.expect("some version reaches each use");
        *place.version.get_or_insert_with(|| {
            let param = types.push(types[original]);
            self.joins.push((original, place.block, param));
            param
        })
    }
}
