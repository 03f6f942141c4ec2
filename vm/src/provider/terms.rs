//! The services for terms that providers and the host call. An environment is a [`Heap`], and an owned
//! copy is a boxed [`Fragment`].

use crate::machine::Machine;
use loomvm_abi::term_kind::*;
use loomvm_abi::{self as abi, Call, Env, Object, Owned, Str, TermView, Terms, Writer};
use loomvm_sdk::OwnedTerm;
use loomvm_sdk::internal::Sink;
use loomvm_spec::term::external::MOST_TUPLE_ELEMENTS;
use loomvm_spec::term::syntax;
use loomvm_terms::bits::Bits;
use loomvm_terms::{
    AtomQuota, Cause, Class, CopyOptions, Environment, Fragment, Heap, Order, Outcome, Term, View, describe, external,
    map, ops,
};
use std::ffi::c_void;
use std::sync::{Arc, LazyLock};

/// Text that is asked for outside a call, where no limit applies, is cut after this many bytes.
const LONGEST_TEXT: usize = 1 << 30;
/// A message has at most this many bytes of a reason.
const LONGEST_REASON: usize = 2000;

pub(super) static TERMS: Terms = Terms {
    size: size_of::<Terms>(),
    env,
    new_env,
    free_env,
    inspect,
    make,
    read_bits,
    record_name,
    map_find,
    map_entries,
    compare,
    copy,
    own,
    owned_term,
    free_owned,
    parse,
    print,
    raise,
    has_failed,
};

/// A heap apart from any process. All such heaps share one quota of atoms.
///
/// # Safety
/// That of [`Heap::new`] for its terms.
pub unsafe fn detached_heap() -> Heap {
    unsafe fn finalize(_: *mut Heap, object: *mut Object) {
        // SAFETY: the last reference is gone. With no call to fail, a finalizer's failure is dropped.
        unsafe { crate::runtime::objects::finalize(Sink::default().as_call(), object) };
    }
    static DETACHED: LazyLock<Environment> =
        LazyLock::new(|| Environment::detached(Arc::new(AtomQuota::new(AtomQuota::DEFAULT)), finalize));
    // SAFETY: passed on from the caller.
    unsafe { Heap::new(&DETACHED) }
}

/// A heap in which to put a message together, before it is copied out.
pub(crate) fn scratch_heap() -> Heap {
    // SAFETY: its users keep none of its terms, and never collect it.
    unsafe { detached_heap() }
}

pub(crate) fn describe_term(heap: &mut Heap, term: Term) -> String {
    describe(heap, term, LONGEST_REASON)
}

/// A copy that depends on no program.
pub(crate) fn keep(heap: &mut Heap, term: Term) -> Outcome<OwnedTerm> {
    // SAFETY: the copy is given up.
    own_in(heap, term).map(|owned| unsafe { OwnedTerm::from_raw(owned) }.unwrap_or_default())
}

fn own_in(heap: &mut Heap, term: Term) -> Outcome<*mut Owned> {
    Fragment::new(heap, term, CopyOptions::default()).map(|copy| Box::into_raw(Box::new(copy)).cast())
}

pub(crate) fn fragment(term: &OwnedTerm) -> &Fragment {
    // SAFETY: only this module makes copies, and the term keeps its own alive.
    unsafe { &*term.as_raw().cast() }
}

/// `class: reason`, for a message.
pub(crate) fn describe_exception(heap: &mut Heap, class: Class, reason: Term) -> String {
    format!("{}: {}", describe(heap, class.term(), LONGEST_REASON), describe(heap, reason, LONGEST_REASON))
}

/// Runs `work` on the heap of `env`, or on a new one if that is null. None if it fails.
///
/// # Safety
/// `env` must be null or valid, and if it is null, no term that `work` makes may leave it.
#[inline]
unsafe fn in_env<T>(env: *mut Env, work: impl FnOnce(&mut Heap) -> Outcome<T>) -> Option<T> {
    // SAFETY: passed on from the caller.
    unsafe {
        match env.cast::<Heap>().as_mut() {
            Some(heap) => work(heap).ok(),
            None => work(&mut detached_heap()).ok(),
        }
    }
}

/// # Safety
/// The view must have `count` of `T` at its data.
unsafe fn items<'a, T>(view: &TermView, count: usize) -> &'a [T] {
    // SAFETY: passed on from the caller.
    if count == 0 { &[] } else { unsafe { std::slice::from_raw_parts(view.data.cast(), count) } }
}

fn view_of(term: Term) -> TermView {
    let plain = |kind, length| TermView { kind, integer: 0, real: 0.0, data: std::ptr::null(), length };
    let sequence = |kind, data: *const u8, length| TermView { data: data.cast(), ..plain(kind, length) };
    let terms = |kind, terms: &[Term]| sequence(kind, terms.as_ptr().cast(), terms.len());
    match term.view() {
        View::Integer(value) => match term.as_i64() {
            Some(integer) => TermView { integer, ..plain(TERM_INTEGER, 0) },
            None => {
                let integer = if value.is_negative() { -1 } else { 1 };
                TermView { integer, ..sequence(TERM_BIGNUM, value.limbs().as_ptr().cast(), value.limbs().len()) }
            }
        },
        View::Float(real) => TermView { real, ..plain(TERM_FLOAT, 0) },
        View::Atom(atom) => sequence(TERM_ATOM, atom.text().as_ptr(), atom.text().len()),
        View::Nil | View::Cons(..) => terms(TERM_LIST, term.cell().map_or(&[], |cell| cell)),
        View::Tuple(elements) => terms(TERM_TUPLE, elements),
        View::Record(_, fields) => terms(TERM_RECORD, fields),
        View::Map(map) => plain(TERM_MAP, map.size()),
        View::Bits(bits) => sequence(TERM_BITS, bits.aligned().map_or(std::ptr::null(), <[u8]>::as_ptr), bits.size()),
        View::Object(object) => sequence(TERM_OBJECT, object.as_ptr().cast(), 0),
        View::Array(array) => sequence(TERM_ARRAY, array.cells().cast(), array.cells().len()),
        View::Closure(closure) => plain(TERM_FUNCTION, closure.arity),
        View::Reference(_) => plain(TERM_REFERENCE, 0),
        View::Pid(_) => plain(TERM_PID, 0),
    }
}

/// # Safety
/// The view must point at what its kind says, and any terms there be of `heap`.
unsafe fn term_of(heap: &mut Heap, view: &TermView) -> Outcome {
    let length = view.length;
    heap.allow(if matches!(view.kind, TERM_LIST | TERM_TUPLE | TERM_MAP) {
        length.saturating_mul(size_of::<Term>())
    } else {
        0
    })?;
    // SAFETY: passed on from the caller.
    unsafe {
        match view.kind {
            TERM_INTEGER => Ok(heap.integer(view.integer)),
            TERM_BIGNUM => heap.integer_of_words(view.integer < 0, items(view, length)),
            TERM_FLOAT => ops::box_float(heap, view.real),
            TERM_ATOM => heap.need(str::from_utf8(items(view, length)).ok()).and_then(|text| heap.atom(text)),
            TERM_LIST => Ok(items(view, length)
                .iter()
                .copied()
                .rev()
                .reduce(|tail, head| heap.cons(head, tail))
                .unwrap_or(Term::NIL)),
            TERM_TUPLE if length <= MOST_TUPLE_ELEMENTS => Ok(heap.tuple(items(view, length))),
            TERM_MAP => map::from_pairs(heap, items(view, length).iter().copied()),
            TERM_BITS => heap
                .need(Bits::from(items(view, length.div_ceil(8))).part(0, length))
                .and_then(|bits| heap.bitstring(bits)),
            TERM_OBJECT if !view.data.is_null() => {
                (*view.data.cast::<Object>()).retain();
                Ok(heap.object(view.data.cast_mut().cast()))
            }
            TERM_REFERENCE => Ok(heap.new_reference()),
            _ => Err(heap.badarg()),
        }
    }
}

/// Defines services whose callers keep the contract that [`Terms`] states. `term` reads an argument as one.
macro_rules! services {
    ($term:ident; $(fn $name:ident($($arg:ident: $ty:ty),*) $(-> $result:ty)? $body:block)*) => {$(
        #[allow(unused_variables)]
        unsafe extern "C" fn $name($($arg: $ty),*) $(-> $result)? {
            // SAFETY: by that contract each pointer is valid, each term is live, and a service that makes terms
            // has an environment.
            unsafe {
                let $term = |word: abi::Term| Term::from_word(word);
                $body
            }
        }
    )*};
}

services! { term;
    fn env(call: *mut Call) -> *mut Env {
        (&raw mut (*call.cast::<Machine>()).heap).cast()
    }
    fn new_env() -> *mut Env {
        Box::into_raw(Box::new(detached_heap())).cast()
    }
    fn free_env(env: *mut Env) {
        drop(Box::from_raw(env.cast::<Heap>()));
    }
    fn inspect(word: abi::Term, view: *mut TermView) {
        view.write(view_of(term(word)));
    }
    fn make(env: *mut Env, view: *const TermView) -> abi::Term {
        term_of(&mut *env.cast(), &*view).map_or(0, Term::word)
    }
    fn read_bits(bits: abi::Term, bytes: *mut u8) {
        let bits = term(bits).as_bits().map(Bits::to_bytes).unwrap_or_default();
        bytes.copy_from_nonoverlapping(bits.as_ptr(), bits.len());
    }
    fn record_name(record: abi::Term, index: usize) -> Str {
        let name = term(record).as_record().and_then(|(ty, _)| [ty.name()].into_iter().chain(ty.fields()).nth(index));
        Str::new(name.unwrap_or_default())
    }
    fn map_find(env: *mut Env, map: abi::Term, key: abi::Term) -> abi::Term {
        in_env(env, |heap| map::find(heap, term(map), term(key))).flatten().map_or(0, Term::word)
    }
    fn map_entries(env: *mut Env, map: abi::Term, entries: *mut abi::Term) -> bool {
        let sorted = in_env(env, |heap| heap.need(term(map).as_map())?.sorted(heap));
        sorted.map(|sorted| entries.cast::<[Term; 2]>().copy_from_nonoverlapping(sorted.as_ptr(), sorted.len())).is_some()
    }
    fn compare(env: *mut Env, left: abi::Term, right: abi::Term, is_exact: bool) -> i32 {
        let order = if is_exact { Order::Key } else { Order::Term };
        in_env(env, |heap| loomvm_terms::compare(heap, term(left), term(right), order)).map_or(0, |order| order as i32)
    }
    fn copy(env: *mut Env, word: abi::Term) -> abi::Term {
        let heap = &mut *env.cast();
        Fragment::new(heap, term(word), CopyOptions::default()).and_then(|copy| copy.copy_into(heap)).map_or(0, Term::word)
    }
    fn own(env: *mut Env, word: abi::Term) -> *mut Owned {
        in_env(env, |heap| own_in(heap, term(word))).unwrap_or_default()
    }
    fn owned_term(env: *mut Env, owned: *const Owned) -> abi::Term {
        let copy = &*owned.cast::<Fragment>();
        env.cast::<Heap>().as_mut().map_or(Ok(copy.root()), |heap| copy.copy_into(heap)).map_or(0, Term::word)
    }
    fn free_owned(owned: *mut Owned) {
        drop(Box::from_raw(owned.cast::<Fragment>()));
    }
    fn parse(env: *mut Env, text: Str, write: Writer, context: *mut c_void) -> abi::Term {
        let (heap, text) = (&mut *env.cast::<Heap>(), str::from_utf8(text.bytes()).map_err(|error| error.to_string()));
        let bytes = text.and_then(|text| syntax::parse(text).map_err(|error| error.to_string()));
        let bytes = heap.need(bytes.map_err(|cause| write(context, Str::new(&cause))).ok());
        bytes.and_then(|bytes| external::decode_literal(heap, &bytes)).map_or(0, Term::word)
    }
    fn print(env: *mut Env, word: abi::Term, write: Writer, context: *mut c_void) {
        let text = |heap: &mut Heap| if env.is_null() { Ok(describe(heap, term(word), LONGEST_TEXT)) } else { loomvm_terms::print(heap, term(word)) };
        in_env(env, text).inspect(|text| write(context, Str::new(text)));
    }
    fn raise(env: *mut Env, class: abi::Term, reason: abi::Term) {
        in_env(env, |heap| heap.need(Class::of(term(class))).map(|class| heap.raise(class, term(reason))));
    }
    fn has_failed(env: *mut Env, write: Option<Writer>, context: *mut c_void) -> bool {
        let Some(heap) = env.cast::<Heap>().as_mut() else { return false };
        let Some(cause) = heap.take_cause() else { return false };
        write.inspect(|write| write(context, Str::new(&describe_cause(heap, &cause))));
        heap.fail(cause);
        true
    }
}

fn describe_cause(heap: &mut Heap, cause: &Cause) -> String {
    match *cause {
        Cause::Exception(class, reason) => describe_exception(heap, class, reason),
        Cause::MemoryLimit => "it would pass the memory limit".to_owned(),
        Cause::AtomQuota => "the quota of atoms is used up".to_owned(),
        Cause::Halt(_) | Cause::Interrupted | Cause::Suspended(_) => "the work was interrupted".to_owned(),
    }
}
