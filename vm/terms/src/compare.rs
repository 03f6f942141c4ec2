//! Equality and order.
//!
//! `number < atom < reference < object < array < closure < pid < tuple < record < map < [] < list < bitstring`

use crate::map::Map;
use crate::work::Steps;
use crate::{Heap, Outcome, Term, View};
use smallvec::SmallVec;
use std::cmp::Ordering;
use std::slice::from_ref;

/// Which order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// That of `<` and `==`, in which `1` and `1.0` are equal.
    Term,
    /// That of map keys, in which only exactly equal terms are, and every integer is before every float.
    Key,
}

/// `=:=`. It fails only if it outlasts a limit.
#[inline]
pub fn equal(heap: &mut Heap, left: Term, right: Term) -> Outcome<bool> {
    if left == right || left.is_immediate() || right.is_immediate() {
        Ok(left == right)
    } else {
        equal_deep(heap, left, right)
    }
}

/// A map has one form for its keys, so maps too are compared part by part.
fn equal_deep(heap: &mut Heap, left: Term, right: Term) -> Outcome<bool> {
    let (mut pending, mut steps) = (SmallVec::<[(&[Term], &[Term]); 8]>::new(), Steps::new());
    let mut rest = (from_ref(&left), from_ref(&right));
    let is_equal = loop {
        let ([left, lefts @ ..], [right, rights @ ..]) = rest else {
            let Some(outer) = pending.pop() else { break true };
            rest = outer;
            continue;
        };
        rest = (lefts, rights);
        steps.tick(heap, 1)?;
        if left == right {
            continue;
        }
        match (left.structure(), right.structure()) {
            (Some(left_parts), Some(right_parts)) if left.header() == right.header() => {
                if !lefts.is_empty() {
                    pending.push(rest);
                }
                rest = (left_parts, right_parts);
            }
            (None, None) if !left.is_immediate() && !right.is_immediate() => {
                let (left, right) = (left.view(), right.view());
                if matches!((left, right), (View::Bits(left), View::Bits(right)) if left.size() != right.size())
                    || shallow(left, right, Order::Key, &mut steps).is_ne()
                {
                    break false;
                }
            }
            _ => break false,
        }
    };
    steps.settle(heap);
    Ok(is_equal)
}

/// Compares. It fails only if it outlasts a limit.
#[inline]
pub fn compare(heap: &mut Heap, left: Term, right: Term, order: Order) -> Outcome<Ordering> {
    match (left.as_small(), right.as_small()) {
        (Some(left), Some(right)) => Ok(left.cmp(&right)),
        _ => compare_deep(heap, left, right, order),
    }
}

fn compare_deep(heap: &mut Heap, left: Term, right: Term, order: Order) -> Outcome<Ordering> {
    let (mut pending, mut steps) = (SmallVec::<[(&[Term], &[Term], Order); 8]>::new(), Steps::new());
    let mut rest = (from_ref(&left), from_ref(&right), order);
    let found = loop {
        let ([left, lefts @ ..], [right, rights @ ..], order) = rest else {
            let Some(outer) = pending.pop() else { break Ordering::Equal };
            rest = outer;
            continue;
        };
        rest = (lefts, rights, order);
        steps.tick(heap, 1)?;
        if left == right {
            continue;
        }
        if let (Some(left), Some(right)) = (left.as_small(), right.as_small()) {
            break left.cmp(&right);
        }
        let parts = match (left.view(), right.view()) {
            (View::Tuple(left), View::Tuple(right)) if left.len() == right.len() => (left, right),
            (View::Cons(..), View::Cons(..)) => {
                (left.structure().unwrap_or_default(), right.structure().unwrap_or_default())
            }
            (View::Record(left_type, left), View::Record(right_type, right)) if left_type == right_type => {
                (left, right)
            }
            (View::Map(left), View::Map(right)) if left.size() == right.size() => {
                match left.small_parts().zip(right.small_parts()) {
                    Some(((left_keys, left_values), (right_keys, right_values))) => {
                        pending.extend([rest, (left_values, right_values, order)]);
                        rest = (left_keys, right_keys, Order::Key);
                    }
                    None => match stacker::maybe_grow(64 << 10, 1 << 20, || large_maps(heap, left, right, order))? {
                        Ordering::Equal => steps.tick(heap, left.size() * 16)?,
                        found => break found,
                    },
                }
                continue;
            }
            (left, right) => match (shallow(left, right, order, &mut steps), left, right) {
                (Ordering::Equal, View::Closure(left), View::Closure(right)) => (left.captured, right.captured),
                (Ordering::Equal, ..) => continue,
                (found, ..) => break found,
            },
        };
        if !lefts.is_empty() {
            pending.push(rest);
        }
        rest = (parts.0, parts.1, order);
    };
    steps.settle(heap);
    Ok(found)
}

/// Their keys must be sorted first, which compares, so this one case recurses on a stack that grows.
#[cold]
fn large_maps(heap: &mut Heap, left: Map<'_>, right: Map<'_>, order: Order) -> Outcome<Ordering> {
    let (left, right) = (left.sorted(heap)?, right.sorted(heap)?);
    heap.poll()?;
    for (part, order) in [(0, Order::Key), (1, order)] {
        for (left, right) in left.iter().zip(&right) {
            match compare(heap, left[part], right[part], order)? {
                Ordering::Equal => {}
                found => return Ok(found),
            }
        }
    }
    Ok(Ordering::Equal)
}

/// Compares all but the children.
#[inline(always)]
fn shallow(left: View<'_>, right: View<'_>, order: Order, steps: &mut Steps) -> Ordering {
    match (left, right) {
        (View::Integer(left), View::Integer(right)) => {
            steps.spend(left.limbs().len());
            left.compare(right)
        }
        (View::Float(left), View::Float(right)) if order == Order::Term && left == right => Ordering::Equal,
        (View::Float(left), View::Float(right)) => left.total_cmp(&right),
        (View::Integer(left), View::Float(right)) if order == Order::Term => left.compare_with_float(right),
        (View::Float(left), View::Integer(right)) if order == Order::Term => right.compare_with_float(left).reverse(),
        (View::Atom(left), View::Atom(right)) => left.text().bytes().cmp(right.text().bytes()),
        (View::Reference(left), View::Reference(right)) | (View::Pid(left), View::Pid(right)) => left.cmp(&right),
        (View::Object(left), View::Object(right)) => left.cmp(&right),
        (View::Array(left), View::Array(right)) => left.identity.cmp(&right.identity),
        (View::Closure(left), View::Closure(right)) => {
            let key = |closure: crate::Closure<'_>| {
                (closure.program, closure.function, closure.arity, closure.captured.len())
            };
            key(left).cmp(&key(right))
        }
        (View::Tuple(left), View::Tuple(right)) => left.len().cmp(&right.len()),
        (View::Record(left, _), View::Record(right, _)) => {
            left.name().cmp(right.name()).then_with(|| left.fields().cmp(right.fields()))
        }
        (View::Map(left), View::Map(right)) => left.size().cmp(&right.size()),
        (View::Bits(left), View::Bits(right)) => {
            steps.spend(left.size().min(right.size()) / 256);
            left.compare(right)
        }
        _ => rank(left).cmp(&rank(right)),
    }
}

fn rank(view: View<'_>) -> u8 {
    match view {
        View::Integer(_) => 0,
        View::Float(_) => 1,
        View::Atom(_) => 2,
        View::Reference(_) => 3,
        View::Object(_) => 4,
        View::Array(_) => 5,
        View::Closure(_) => 6,
        View::Pid(_) => 7,
        View::Tuple(_) => 8,
        View::Record(..) => 9,
        View::Map(_) => 10,
        View::Nil => 11,
        View::Cons(..) => 12,
        View::Bits(_) => 13,
    }
}
