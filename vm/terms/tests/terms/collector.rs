//! Collections and copies keep what is reachable as it was, and release the rest.

use crate::{call, collect, heap, term, text};
use loomvm_abi::{Call, OK, Object, Status, Str, TypeDescriptor};
use loomvm_terms::{CopyOptions, Fragment, Literals, Segment, Term, bits, equal, map, ops};
use std::cell::Cell;

#[test]
fn random_work_prints_the_same_with_and_without_collections() {
    for seed in 0..12 {
        // SAFETY: the literals outlive both heaps.
        let literals = unsafe { Literals::new(crate::environment()) };
        let literal =
            literals.decode(&loomvm_spec::term::syntax::parse("{1.5,<<7:800>>,#{a => [b]}}").unwrap()).unwrap();
        let [plain, collected] = [false, true].map(|collects| {
            let (heap, mut random, mut log) = (&mut heap(), fastrand::Rng::with_seed(seed), Vec::new());
            if collects && seed % 2 == 0 {
                heap.stress();
            }
            let mut slots = [literal; 12];
            slots[..3].copy_from_slice(&[heap.array(100, literal).unwrap(), map::empty(heap), term(heap, "<<>>")]);
            for step in 0..2000 {
                let [a, b] = [(); 2].map(|()| slots[random.usize(3..slots.len())]);
                let (number, target) = (random.usize(..100), random.usize(3..slots.len()));
                match random.u8(..11) {
                    0 => slots[target] = heap.cons(a, b),
                    1 => slots[target] = heap.tuple(&[a, Term::count(number), b]),
                    2 => slots[target] = heap.float(number as f64),
                    3 => slots[target] = heap.wide_integer(true, random.u128(..)),
                    4 => slots[target] = heap.binary(&vec![step as u8; number]).unwrap(),
                    5 => ops::array_set(heap, slots[0], number as i64, a).unwrap(),
                    6 => slots[target] = ops::array_get(heap, slots[0], number as i64).unwrap(),
                    7 => slots[1] = map::put(heap, slots[1], Term::count(number), a).unwrap(),
                    8 => {
                        slots[2] =
                            bits::append(heap, Segment::UintBe, slots[2], Term::count(step), number as i64).unwrap()
                    }
                    9 => {
                        slots[target] = bits::take(heap, Segment::Bits, slots[2], number as i64)
                            .unwrap()
                            .map_or(a, |(_, rest)| rest)
                    }
                    _ => {
                        let options = CopyOptions { literals: Some(&literals), refuses_arrays: true };
                        slots[target] = Fragment::new(heap, a, options).unwrap().copy_into(heap).unwrap();
                    }
                }
                if collects && heap.wants_collection() {
                    collect(heap, &mut slots).unwrap();
                }
                if step % 250 == 249 {
                    log.extend(slots.map(|slot| text(heap, slot)));
                }
            }
            log
        });
        assert!(plain == collected, "seed {seed}");
    }
}

#[test]
fn a_large_array_stays_in_place_and_keeps_what_is_stored_in_it() {
    let heap = &mut heap();
    let mut array = [heap.array(100_000, Term::NIL).unwrap()];
    let address = array[0].word();
    for index in 0..300_000 {
        let value = heap.float(index as f64);
        ops::array_set(heap, array[0], index % 100_000, value).unwrap();
        if heap.wants_collection() {
            collect(heap, &mut array).unwrap();
        }
    }
    assert_eq!(array[0].word(), address);
    assert!(
        (0..100_000)
            .all(|index| ops::array_get(heap, array[0], index).unwrap().as_float() == Some(index as f64 + 200_000.0))
    );
    assert_eq!(call(heap, "garbage_collect", &[]).and_then(|_| collect(heap, &mut [])).ok(), Some(()));
    assert!(heap.bytes_in_use() < 20 << 20);
}

#[test]
fn depth_needs_no_stack() {
    let work = || {
        let heap = &mut heap();
        let mut deep = [(); 2].map(|()| {
            (0..200_000).fold(Term::NIL, |inner, level| {
                if level % 2 == 0 { heap.cons(inner, Term::NIL) } else { heap.tuple(&[inner, Term::NIL]) }
            })
        });
        collect(heap, &mut deep).unwrap();
        let bytes = call(heap, "term_to_binary", &deep[..1]).unwrap();
        let copy = Fragment::new(heap, deep[0], CopyOptions::default()).unwrap().copy_into(heap).unwrap();
        for other in [deep[1], copy, call(heap, "binary_to_term", &[bytes]).unwrap()] {
            assert!(equal(heap, deep[0], other).unwrap() && ops::like(heap, deep[0], other).unwrap());
        }
        assert_eq!(call(heap, "phash2", &deep[..1]).unwrap(), call(heap, "phash2", &deep[1..]).unwrap());
        assert_eq!(text(heap, deep[0]).len(), 700_002);
    };
    std::thread::Builder::new().stack_size(256 << 10).spawn(work).unwrap().join().unwrap();
}

#[test]
fn copies_keep_sharing_and_cycles() {
    let heap = &mut heap();
    let shared = (0..100).fold(Term::NIL, |inner, _| heap.tuple(&[inner, inner]));
    assert_eq!(Fragment::new(heap, shared, CopyOptions::default()).unwrap().bytes(), 100 * 24);
    let mut array = [heap.array(1, Term::NIL).unwrap()];
    ops::array_set(heap, array[0], 0, array[0]).unwrap();
    collect(heap, &mut array).unwrap();
    let copy = Fragment::new(heap, array[0], CopyOptions::default()).unwrap();
    // SAFETY: the copy is still there.
    assert_eq!(text(heap, unsafe { copy.root() }), "#Array[#Array[...]]");
    assert!(copy.copy_into(heap).is_err());
    assert!(Fragment::new(heap, array[0], CopyOptions { literals: None, refuses_arrays: true }).is_err());
}

#[test]
fn each_object_is_finalized_once_and_soon() {
    thread_local!(static LIVE: Cell<usize> = const { Cell::new(0) });
    unsafe extern "C" fn finalize(_: *mut Call, object: *mut Object) -> Status {
        LIVE.set(LIVE.get() - 1);
        // SAFETY: it was boxed below.
        drop(unsafe { Box::from_raw(object) });
        OK
    }
    let descriptor = TypeDescriptor { finalize, is_leaf: true, name: Str::new("probe"), doc: Str::new("") };
    let (mut heap, mut last) = (heap(), [Term::NIL]);
    for _ in 0..20_000 {
        LIVE.set(LIVE.get() + 1);
        // SAFETY: the term gets the only reference.
        last[0] = unsafe { heap.object(Box::into_raw(Box::new(Object::new(&descriptor)))) };
        if heap.wants_collection() {
            collect(&mut heap, &mut last).unwrap();
        }
        assert!(LIVE.get() < 300);
    }
    let copy = Fragment::new(&mut heap, last[0], CopyOptions::default()).unwrap();
    drop(heap);
    assert_eq!(LIVE.get(), 1);
    drop(copy);
    assert_eq!(LIVE.get(), 0);
}
