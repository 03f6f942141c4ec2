//! `term_to_binary/1`.

use crate::work::{Steps, sliced};
use crate::{Heap, Outcome, Term, View};
use loomvm_spec::term::external::{VERSION, tag, write};

#[derive(Clone, Copy)]
enum Pending {
    Term(Term),
    /// The rest of a list, with where its count goes and the count so far.
    Rest(Term, usize, usize),
}

/// The external form, with the keys of maps in order. A closure, array or object has none, and is `badarg`.
pub fn term_to_binary(heap: &mut Heap, term: Term) -> Outcome {
    let (mut out, mut pending) = (vec![VERSION], vec![Pending::Term(term)]);
    sliced(heap, move |heap, steps| {
        while steps.take() {
            heap.reserve(&mut out, 16)?;
            match pending.pop() {
                None => return heap.binary(&out).map(Some),
                Some(Pending::Term(term)) => begin(heap, steps, &mut out, &mut pending, term)?,
                Some(Pending::Rest(rest, start, count)) => match rest.as_cons() {
                    Some((head, tail)) => pending.extend([Pending::Rest(tail, start, count + 1), Pending::Term(head)]),
                    None => {
                        let count = u32::try_from(count).map_err(|_| heap.system_limit())?;
                        out[start..][..4].copy_from_slice(&count.to_be_bytes());
                        pending.push(Pending::Term(rest));
                    }
                },
            }
        }
        Ok(None)
    })
}

fn begin(heap: &mut Heap, steps: &mut Steps, out: &mut Vec<u8>, pending: &mut Vec<Pending>, term: Term) -> Outcome<()> {
    let mut follow = |children: &[Term]| pending.extend(children.iter().rev().copied().map(Pending::Term));
    let before = out.len();
    match term.view() {
        View::Integer(value) => match term.as_small() {
            Some(value) => write::integer(out, value),
            None => write::bignum(out, value.is_negative(), value.limbs()),
        },
        View::Float(value) => write::float(out, value),
        View::Atom(atom) => write::atom(out, atom.text()),
        View::Reference(number) => write::reference(out, number),
        View::Pid(number) => write::pid(out, number),
        View::Nil => out.push(tag::NIL),
        View::Bits(bits) if bits.size().div_ceil(8) > u32::MAX as usize => return Err(heap.system_limit()),
        View::Bits(bits) => {
            heap.reserve(out, bits.size() / 8 + 8).map(|()| write::bits(out, &bits.to_bytes(), bits.size()))?
        }
        View::Tuple(elements) => {
            write::tuple(out, elements.len());
            follow(elements);
        }
        View::Record(ty, fields) => {
            write::record(out, ty.name(), ty.fields());
            follow(fields);
        }
        View::Map(map) => {
            write::counted(out, tag::MAP, map.size());
            follow(map.sorted(heap)?.as_flattened());
        }
        View::Cons(..) if string(steps, out, term).is_some() => {}
        View::Cons(..) => {
            out.truncate(before);
            write::counted(out, tag::LIST, 0);
            pending.push(Pending::Rest(term, before + 1, 0));
        }
        View::Closure(_) | View::Array(_) | View::Object(_) => return Err(heap.badarg()),
    }
    steps.spend((out.len() - before) / 8);
    Ok(())
}

/// Writes a short proper list of bytes in its compact form, or gives up part-way.
fn string(steps: &mut Steps, out: &mut Vec<u8>, mut list: Term) -> Option<()> {
    let (start, mut count) = (out.len(), 0u16);
    out.extend([tag::STRING, 0, 0]);
    while let Some((head, tail)) = list.as_cons() {
        out.push(head.as_small()?.try_into().ok()?);
        (list, count) = (tail, count.checked_add(1)?);
        steps.spend(1);
    }
    out[start + 1..][..2].copy_from_slice(&count.to_be_bytes());
    (list == Term::NIL).then_some(())
}
