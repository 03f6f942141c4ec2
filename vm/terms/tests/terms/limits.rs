//! Long work yields or can be stopped, and memory and atoms run out cleanly.

use crate::{call, collect, elements, heap};
use loomvm_terms::{AtomQuota, Cause, Environment, Heap, Term, builtins};

#[test]
fn long_lists_suspend_and_short_ones_cost_nothing() {
    let (heap, mut random) = (&mut heap(), fastrand::Rng::with_seed(1));
    let short = heap.list((0..20).map(Term::count));
    call(heap, "lists:reverse", &[short]).unwrap();
    assert_eq!(heap.take_work(), 0);
    for as_floats in [false, true] {
        let mut numbers: Vec<_> = (0..50_000).map(|_| random.usize(..1000)).collect();
        let terms: Vec<_> = numbers
            .iter()
            .map(|&number| if as_floats { heap.float(number as f64) } else { Term::count(number) })
            .collect();
        let list = heap.list(terms.into_iter());
        let outcome = builtins::find("lists", "sort", 1).unwrap().call(heap, &[list]);
        assert!(outcome.is_err() && heap.take_work() > 0);
        let sorted = elements(heap.finish(outcome).unwrap());
        numbers.sort_unstable();
        assert!(sorted.into_iter().map(|term| loomvm_terms::number::to_float(term).unwrap() as usize).eq(numbers));
    }
}

#[test]
fn work_on_a_term_of_exponential_size_can_be_stopped() {
    let environment = Environment { must_stop: |_| true, ..crate::environment() };
    // SAFETY: the terms stay in this test.
    let heap = &mut unsafe { Heap::new(&environment) };
    let huge = [(); 2].map(|()| (0..80).fold(Term::NIL, |inner, _| heap.list([inner, inner].into_iter())));
    for (name, arity) in
        [("=:=", 2), ("<", 2), ("phash2", 1), ("display", 1), ("term_to_binary", 1), ("iolist_size", 1)]
    {
        assert!(call(heap, name, &huge[..arity]).is_err());
        assert!(matches!(heap.take_cause(), Some(Cause::Interrupted)), "{name}");
    }
}

#[test]
fn the_budget_counts_what_is_live_and_not_garbage() {
    let heap = &mut heap();
    heap.set_budget(1 << 20);
    for _ in 0..100 {
        let mut large = [heap.binary(&[0; 600_000]).unwrap()];
        collect(heap, &mut large).unwrap();
    }
    assert!(heap.array(1 << 40, Term::NIL).is_err());
    assert!(matches!(heap.take_cause(), Some(Cause::MemoryLimit)));
    let (mut list, mut cells) = ([Term::NIL], 0);
    while !heap.wants_collection() || collect(heap, &mut list).is_ok() {
        (list[0], cells) = (heap.cons(Term::NIL, list[0]), cells + 1);
    }
    assert!((30_000..80_000).contains(&cells), "{cells}");
}

#[test]
fn appending_without_end_reaches_the_budget_after_few_copies() {
    let heap = &mut heap();
    heap.set_budget(256 << 10);
    let (mut all, mut work) = ([crate::term(heap, "<<>>")], 0);
    while let Ok(longer) = loomvm_terms::bits::append(heap, loomvm_terms::Segment::UintBe, all[0], Term::count(7), 32) {
        (all[0], work) = (longer, work + heap.take_work());
        if heap.wants_collection() && collect(heap, &mut all).is_err() {
            break;
        }
    }
    assert!(matches!(heap.take_cause(), Some(Cause::MemoryLimit)) && work < 256 << 10, "{work}");
}

#[test]
fn only_new_atoms_cost_quota() {
    let environment = Environment { atoms: AtomQuota::new(1).into(), ..crate::environment() };
    // SAFETY: it makes only atoms.
    let heap = &mut unsafe { Heap::new(&environment) };
    assert!(["the only new one", "the only new one", "ok"].into_iter().all(|text| heap.atom(text).is_ok()));
    assert!(heap.atom("one too many").is_err());
    assert!(matches!(heap.take_cause(), Some(Cause::AtomQuota)));
}
