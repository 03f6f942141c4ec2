//! The term runtime on heaps of its own, with no program.

mod bits;
mod collector;
mod limits;
mod maps;
mod recorded;

use loomvm_spec::term::syntax::parse;
use loomvm_terms::{AtomQuota, Environment, Heap, Term, external};
use std::sync::{Arc, LazyLock};

fn environment() -> Environment {
    // SAFETY: the objects of these tests need no call.
    Environment::detached(Arc::new(AtomQuota::new(AtomQuota::DEFAULT)), |_, object| unsafe {
        ((*(*object).descriptor).finalize)(std::ptr::null_mut(), object);
    })
}

fn heap() -> Heap {
    static ENVIRONMENT: LazyLock<Environment> = LazyLock::new(environment);
    // SAFETY: each test keeps its terms to their heaps.
    unsafe { Heap::new(&ENVIRONMENT) }
}

fn term(heap: &mut Heap, text: &str) -> Term {
    external::decode_literal(heap, &parse(text).unwrap_or_else(|error| panic!("{text}: {error}"))).unwrap()
}

fn elements(list: Term) -> Vec<Term> {
    std::iter::successors(list.as_cons(), |(_, tail)| tail.as_cons()).map(|(head, _)| head).collect()
}

fn text(heap: &mut Heap, term: Term) -> String {
    loomvm_terms::print(heap, term).unwrap()
}

/// Calls the built-in `module:name` to its end.
fn call(heap: &mut Heap, name: &str, args: &[Term]) -> loomvm_terms::Outcome {
    let (module, name) = name.split_once(':').filter(|_| name != "=:=").unwrap_or(("erlang", name));
    let outcome = loomvm_terms::builtins::find(module, name, args.len()).unwrap().call(heap, args);
    heap.finish(outcome)
}

fn collect(heap: &mut Heap, terms: &mut [Term]) -> loomvm_terms::Outcome<()> {
    // SAFETY: each test goes on with no other terms.
    unsafe { heap.collect(|roots, _| terms.iter_mut().for_each(|term| roots.keep(term))) }
}
