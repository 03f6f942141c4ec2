//! The visible values by name.

use crate::ir::{Function, Value};
use hashbrown::hash_table::Entry;
use hashbrown::{DefaultHashBuilder, HashTable};
use std::hash::BuildHasher;

/// Small, and free of the name itself, so that the table of a very large function stays in the cache.
#[derive(Clone, Copy)]
struct Binding {
    hash: u32,
    value: Value,
    depth: u32,
}

/// The table reads both ends of a hash.
fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

#[derive(Default)]
pub struct Scopes {
    hasher: DefaultHashBuilder,
    visible: HashTable<Binding>,
    /// Each binding of an open region, with what it hid.
    bound: Vec<(Binding, Option<Binding>)>,
    /// Where each open region starts in `bound`.
    starts: Vec<usize>,
}

impl Scopes {
    /// The number of open regions.
    pub fn depth(&self) -> usize {
        self.starts.len()
    }

    pub fn find(&self, name: &str, function: &Function) -> Option<Value> {
        let hash = self.hasher.hash_one(name) as u32;
        self.visible.find(spread(hash), |binding| function.name(binding.value) == name).map(|binding| binding.value)
    }

    /// Makes `value` visible in the innermost scope. Gives the value of that scope that had its name.
    pub fn bind(&mut self, value: Value, function: &Function) -> Option<Value> {
        let name = function.name(value);
        let binding = Binding { hash: self.hasher.hash_one(name) as u32, value, depth: self.depth() as u32 };
        let is_namesake = |other: &Binding| other.hash == binding.hash && function.name(other.value) == name;
        let entry = self.visible.entry(spread(binding.hash), is_namesake, |other| spread(other.hash));
        let hidden = if let Entry::Occupied(occupied) = &entry { Some(*occupied.get()) } else { None };
        entry.insert(binding);
        if binding.depth > 0 {
            self.bound.push((binding, hidden));
        }
        hidden.filter(|hidden| hidden.depth == binding.depth).map(|hidden| hidden.value)
    }

    pub fn enter(&mut self) {
        self.starts.push(self.bound.len());
    }

    pub fn leave(&mut self) {
        for (binding, hidden) in self.bound.drain(self.starts.pop().unwrap_or(0)..).rev() {
            let Ok(mut entry) = self.visible.find_entry(spread(binding.hash), |other| other.value == binding.value)
            else {
                continue;
            };
            match hidden {
                Some(hidden) => *entry.get_mut() = hidden,
                None => _ = entry.remove(),
            }
        }
    }

    /// Forgets a function's names. A table that a large one has grown would slow down all that follow.
    pub fn clear(&mut self) {
        if self.visible.capacity() > 1024 {
            self.visible = HashTable::new();
        }
        self.visible.clear();
        self.bound.clear();
        self.starts.clear();
    }
}
