//! Changes to a body that several passes make.

use crate::bytecode::{Body, Edge, Terminator, Values};
use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
use loomvm_spec::ids::{Block, Value};

/// Values that stand for others.
#[derive(Default)]
pub struct Aliases {
    targets: SecondaryMap<Value, PackedOption<Value>>,
    any: bool,
}

impl Aliases {
    /// None yet, with room for the values of `body`.
    pub fn new(body: &Body) -> Self {
        Self { targets: SecondaryMap::with_capacity(body.types.len()), any: false }
    }

    /// Makes `value` stand for `target`, which must not stand for it.
    pub fn set(&mut self, value: Value, target: Value) {
        self.targets[value] = target.into();
        self.any = true;
    }

    /// Whether `value` stands for another.
    pub fn contains(&self, value: Value) -> bool {
        self.targets[value].is_some()
    }

    /// What `value` stands for in the end.
    #[inline]
    pub fn resolve(&mut self, mut value: Value) -> Value {
        let mut end = value;
        while let Some(next) = self.targets[end].expand() {
            end = next;
        }
        while value != end {
            value = std::mem::replace(&mut self.targets[value], end.into()).unwrap();
        }
        end
    }

    /// Replaces every use of an alias, and removes the block parameters that are aliases.
    pub fn apply(mut self, body: &mut Body) {
        if !self.any {
            return;
        }
        retain_params(body, |param| !self.contains(param));
        body.blocks.values_mut().for_each(|block| block.uses_mut().for_each(|value| *value = self.resolve(*value)));
    }
}

/// Removes the block parameters that are not to be `kept`, and their arguments. The entry's all stay.
pub fn retain_params(body: &mut Body, kept: impl Fn(Value) -> bool) {
    let mut changed: SecondaryMap<Block, Values> = SecondaryMap::new();
    let blocks = body.blocks.len();
    for (block, data) in body.blocks.iter_mut().skip(1) {
        if !data.params.iter().all(|&param| kept(param)) {
            changed.resize(blocks);
            changed[block] = Values::from_slice(&data.params);
            data.params.retain(|param| kept(*param));
        }
    }
    if changed.is_empty() {
        return;
    }
    for edge in body.blocks.values_mut().flat_map(|block| &mut block.terminator.edges) {
        if !changed[edge.target].is_empty() {
            let mut params = changed[edge.target].iter();
            edge.args.retain(|_| params.next().is_some_and(|&param| kept(param)));
        }
    }
}

/// A new block that takes the same arguments as `target` and passes them on.
pub fn forwarder(body: &mut Body, target: Block) -> Block {
    let loc = body.blocks[target].terminator.loc;
    let block = body.new_block(loc);
    let params: Values = body.blocks[target].params.iter().map(|&param| body.types.push(body.types[param])).collect();
    body.blocks[block].terminator = Terminator::jump(Edge::new(target, &params), loc);
    body.blocks[block].params = params;
    block
}

/// Sends every edge from `from` to `old` to `new` instead.
pub fn redirect(body: &mut Body, from: Block, old: Block, new: Block) {
    for edge in body.blocks[from].terminator.edges.iter_mut().filter(|edge| edge.target == old) {
        edge.target = new;
    }
}

/// A map that will not have to grow for the first `length` keys.
pub fn table<K: EntityRef, V: Clone + Default>(length: usize) -> SecondaryMap<K, V> {
    let mut table = SecondaryMap::new();
    table.resize(length);
    table
}

/// The arguments of the edges into each block.
pub struct Incoming<'a> {
    last: SecondaryMap<Block, u32>,
    /// Each edge, and the one before it into the same block, counted from one.
    edges: Vec<(&'a [Value], u32)>,
}

impl<'a> Incoming<'a> {
    /// Those of `body`.
    pub fn new(body: &'a Body) -> Self {
        let (mut last, mut edges) = (table(body.blocks.len()), Vec::with_capacity(2 * body.blocks.len()));
        for data in body.blocks.values() {
            for edge in data.terminator.edges.iter().filter(|edge| !edge.args.is_empty()) {
                edges.push((&edge.args[..], last[edge.target]));
                last[edge.target] = edges.len() as u32;
            }
        }
        Self { last, edges }
    }

    /// What each edge passes to the parameter of `block` at `position`.
    pub fn args(&self, block: Block, position: usize) -> impl Iterator<Item = Value> {
        let edge = |number: u32| self.edges.get((number as usize).wrapping_sub(1));
        std::iter::successors(edge(self.last[block]), move |earlier| edge(earlier.1)).map(move |edge| edge.0[position])
    }
}

/// How many edges lead to each block.
pub fn entry_counts(body: &Body) -> SecondaryMap<Block, u32> {
    let mut counts = table(body.blocks.len());
    body.blocks.values().for_each(|data| data.terminator.edges.iter().for_each(|edge| counts[edge.target] += 1));
    counts
}

/// How many operands each value is.
pub fn use_counts(body: &Body) -> SecondaryMap<Value, u32> {
    let mut counts = table(body.types.len());
    body.blocks.values().for_each(|block| block.uses().for_each(|value| counts[value] += 1));
    counts
}

/// The block that defines each value.
pub fn homes(body: &Body) -> SecondaryMap<Value, Block> {
    let mut homes = SecondaryMap::with_default(body.entry());
    homes.resize(body.types.len());
    for (block, data) in &body.blocks {
        data.definitions().for_each(|value| homes[value] = block);
    }
    homes
}

/// Numbers the values in the order of their definitions, leaving no gaps.
pub fn renumber(body: &mut Body) {
    let mut names: SecondaryMap<Value, PackedOption<Value>> = table(body.types.len());
    let mut types = PrimaryMap::with_capacity(body.types.len());
    for block in body.blocks.values_mut() {
        for value in block.params.iter_mut().chain(block.insts.iter_mut().flat_map(|inst| &mut inst.results)) {
            let name = types.push(body.types[*value]);
            names[std::mem::replace(value, name)] = name.into();
        }
    }
    let rename = |value: &mut Value| *value = names[*value].expect("every operand is defined");
    body.blocks.values_mut().for_each(|block| block.uses_mut().for_each(rename));
    body.types = types;
}
