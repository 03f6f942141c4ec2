//! Orders moves that must behave as if they all happened at once.

use hashbrown::HashMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum From {
    Slot(u32),
    Constant(u64),
}

/// A destination slot and what goes there.
pub(super) type Move = (u32, From);

/// The same effect as `parallel`, whose destinations are distinct, one move after another.
pub(super) fn sequence(mut parallel: Vec<Move>, scratch: u32) -> Vec<Move> {
    parallel.retain(|&(to, from)| from != From::Slot(to));
    if parallel.len() < 2 {
        return parallel;
    }
    let mut pending: HashMap<u32, From> = parallel.iter().copied().collect();
    let mut readers: HashMap<u32, usize> = HashMap::new();
    for (_, from) in &parallel {
        if let &From::Slot(slot) = from {
            *readers.entry(slot).or_default() += 1;
        }
    }
    let mut ordered = Vec::with_capacity(parallel.len());
    // A slot that nothing pending reads can be written, which may free the slot that it read.
    for &(mut to, _) in &parallel {
        while readers.get(&to).is_none_or(|&count| count == 0)
            && let Some(from) = pending.remove(&to)
        {
            ordered.push((to, from));
            let From::Slot(slot) = from else { break };
            readers.entry(slot).and_modify(|count| *count -= 1);
            to = slot;
        }
    }
    // Only cycles are left.
    for &(first, _) in &parallel {
        if pending.contains_key(&first) {
            ordered.push((scratch, From::Slot(first)));
        }
        let mut to = first;
        while let Some(From::Slot(slot)) = pending.remove(&to) {
            ordered.push((to, From::Slot(if slot == first { scratch } else { slot })));
            to = slot;
        }
    }
    ordered
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sequence_acts_as_its_moves_would_all_at_once() {
        let mut rng = fastrand::Rng::with_seed(3);
        let read = |slots: &[u64], from| match from {
            From::Slot(slot) => slots[slot as usize],
            From::Constant(bits) => bits,
        };
        for _ in 0..2000 {
            let mut parallel: Vec<Move> = (0..8)
                .map(|to| (to, if rng.u8(..8) == 0 { From::Constant(99) } else { From::Slot(rng.u32(..8)) }))
                .collect();
            rng.shuffle(&mut parallel);
            parallel.truncate(rng.usize(..=8));
            let before: Vec<u64> = (0..9).collect();
            let (mut expected, mut actual) = (before.clone(), before.clone());
            parallel.iter().for_each(|&(to, from)| expected[to as usize] = read(&before, from));
            sequence(parallel, 8).into_iter().for_each(|(to, from)| actual[to as usize] = read(&actual, from));
            assert_eq!(actual[..8], expected[..8]);
        }
    }
}
