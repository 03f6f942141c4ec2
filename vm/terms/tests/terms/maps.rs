//! Maps against a sorted model.

use crate::{heap, term};
use loomvm_terms::{Term, equal, map};
use std::collections::BTreeMap;

#[test]
fn random_changes_agree_with_a_model_and_leave_one_form() {
    for (seed, count) in [(0, 8), (1, 60), (2, 70), (3, 900)] {
        let (heap, mut random, mut model) = (&mut heap(), fastrand::Rng::with_seed(seed), BTreeMap::new());
        // They are in key order.
        let texts = ["N", "N.0", "{N}", "<<N:32>>"]
            .into_iter()
            .flat_map(|form| (0..count / 4).map(|n: usize| form.replace('N', &n.to_string())));
        let texts: Vec<_> = texts.collect();
        let [keys, copies] = [(); 2].map(|()| texts.iter().map(|text| term(heap, text)).collect::<Vec<_>>());
        let mut current = map::empty(heap);
        for step in 0..3000 {
            let index = random.usize(..keys.len());
            assert_eq!(map::find(heap, current, copies[index]).unwrap(), model.get(&index).copied());
            if random.bool() {
                current = map::put(heap, current, keys[index], Term::count(step)).unwrap();
                model.insert(index, Term::count(step));
            } else {
                current = map::remove(heap, current, copies[index]).unwrap();
                model.remove(&index);
            }
            if step % 20 == 0 {
                let expected: Vec<_> = model.iter().map(|(&index, &value)| [keys[index], value]).collect();
                assert_eq!(current.as_map().unwrap().sorted(heap).unwrap(), expected);
                let at_once = map::from_pairs(heap, expected.into_iter().rev()).unwrap();
                assert!(equal(heap, current, at_once).unwrap());
            }
        }
    }
}
