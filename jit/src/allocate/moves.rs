//! Copies that must act all at once, one after another.

use super::Allocation;
use hashbrown::HashMap;

/// Gives `emit` the `(from, to)` pairs in an order that overwrites nothing that is still to be read. No two
/// may have one target. A cycle goes through the place that `spare` gives for the value that it holds.
pub fn sequence(
    copies: &[(Allocation, Allocation)],
    spare: impl Fn(Allocation) -> Allocation,
    mut emit: impl FnMut(Allocation, Allocation),
) {
    let real = || copies.iter().copied().filter(|(from, to)| from != to);
    if real().nth(1).is_none() {
        return real().for_each(|(from, to)| emit(from, to));
    }
    let mut sources: HashMap<Allocation, Allocation> = real().map(|(from, to)| (to, from)).collect();
    let mut readers: HashMap<Allocation, u32> = HashMap::new();
    real().for_each(|(from, _)| *readers.entry(from).or_default() += 1);
    for (_, mut to) in real() {
        while readers.get(&to).is_none_or(|&count| count == 0)
            && let Some(from) = sources.remove(&to)
        {
            emit(from, to);
            readers.entry(from).and_modify(|count| *count -= 1);
            to = from;
        }
    }
    // Only cycles are left.
    for (_, start) in real() {
        if !sources.contains_key(&start) {
            continue;
        }
        let (saved, mut to) = (spare(start), start);
        emit(start, saved);
        while let Some(from) = sources.remove(&to) {
            emit(if from == start { saved } else { from }, to);
            to = from;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_target_gets_what_its_source_had_at_first() {
        const PLACES: u32 = 7;
        let mut rng = fastrand::Rng::with_seed(3);
        for _ in 0..2000 {
            let sources: Vec<u32> = (0..PLACES).map(|_| rng.u32(..PLACES)).collect();
            let copies: Vec<_> =
                sources.iter().zip(0..).map(|(&from, to)| (Allocation::Slot(from), Allocation::Slot(to))).collect();
            let mut contents: HashMap<_, _> = (0..PLACES).map(|place| (Allocation::Slot(place), place)).collect();
            sequence(&copies, |_| Allocation::Slot(PLACES), |from, to| _ = contents.insert(to, contents[&from]));
            assert!(copies.iter().zip(&sources).all(|(copy, source)| contents[&copy.1] == *source), "{sources:?}");
        }
    }
}
