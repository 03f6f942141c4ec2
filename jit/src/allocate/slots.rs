//! Lets values share a slot if their lives do not overlap, which keeps frames small.

use super::facts::Facts;
use super::{Allocation, Graph, Output};
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// Replaces the slot of each virtual register in `output` by a real one, and gives those.
pub fn assign<K>(output: &mut Output, graph: &Graph<K>, facts: &Facts) -> Vec<u32> {
    let mut spilled: Vec<u32> = slots(output).map(|slot| *slot).collect();
    if spilled.is_empty() {
        return Vec::new();
    }
    let lives = lives(graph, facts);
    spilled.sort_unstable_by_key(|&index| (lives[index as usize].0, index));
    spilled.dedup();
    let (mut real, mut count) = (vec![0; lives.len()], 0);
    let mut in_use: BinaryHeap<Reverse<(u32, u32)>> = BinaryHeap::new();
    for index in spilled {
        let (start, end) = lives[index as usize];
        let slot = in_use.peek().filter(|first| first.0.0 < start).map_or(count, |first| first.0.1);
        if slot == count {
            count += 1;
        } else {
            in_use.pop();
        }
        real[index as usize] = slot;
        in_use.push(Reverse((end, slot)));
    }
    slots(output).for_each(|slot| *slot = real[*slot as usize]);
    output.slots = count;
    real
}

fn slots(output: &mut Output) -> impl Iterator<Item = &mut u32> {
    let all = output.moves.iter_mut().flat_map(|each| [&mut each.from, &mut each.to]).chain(&mut output.operands);
    all.filter_map(|allocation| if let Allocation::Slot(slot) = allocation { Some(slot) } else { None })
}

/// The first and last position at which each slot may matter. The spare one, for cycles of moves, comes last.
fn lives<K>(graph: &Graph<K>, facts: &Facts) -> Vec<(u32, u32)> {
    let end_of = |block: usize| graph.blocks[block].insts.end as u32 - 1;
    // Stretches of code that overlapping cycles cover. What lives into one may live to its end.
    let mut cycles: Vec<(u32, u32)> = Vec::new();
    for block in &graph.blocks {
        let start = block.insts.start as u32;
        if let Some(end) = block.predecessors.iter().map(|&from| end_of(from)).max().filter(|&end| end >= start) {
            match cycles.last_mut() {
                Some(last) if last.1 >= start => last.1 = last.1.max(end),
                _ => cycles.push((start, end)),
            }
        }
    }
    let life = |about: &super::facts::About| {
        let around =
            cycles[..cycles.partition_point(|cycle| cycle.0 <= about.last)].last().filter(|_| !about.is_block_local);
        (about.defined, around.map_or(0, |cycle| cycle.1).max(about.last).max(about.defined))
    };
    let mut lives: Vec<(u32, u32)> = facts.about.iter().map(life).chain([(0, u32::MAX)]).collect();
    for block in graph.blocks.iter().filter(|block| !block.params.is_empty()) {
        let edges = block.predecessors.iter().map(|&from| end_of(from));
        let (first, last) = edges.fold((u32::MAX, 0), |(first, last), edge| (first.min(edge), last.max(edge)));
        for param in &block.params {
            let (start, end) = &mut lives[param.index()];
            (*start, *end) = (first.min(*start), last.max(*end));
        }
    }
    lives
}
