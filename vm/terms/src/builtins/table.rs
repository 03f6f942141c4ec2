//! The table of built-ins. A row is `name(arguments) => outcome`, in which `h` is the heap.

use super::{Builtin, Function, binaries, format, lists, maps, system, text, tuples, unicode};
use crate::Test;
use crate::number::{math, real};
use crate::{Class, Heap, Outcome, Term, atoms, equal, external, map, number, ops};

macro_rules! table {
    ($heap:ident; $($module:literal $purity:ident { $($name:literal($($arg:pat),*) => $body:expr;)* })*) => {
        /// Every built-in.
        #[allow(unused_variables)] // Not every row needs the heap.
        pub static ALL: &[Builtin] = &[$($(
            Builtin { module: $module, name: $name, is_pure: $purity, function: table!(@variant $($arg),*)(|$heap, $($arg),*| $body) },
        )*)*];
    };
    (@variant) => { Function::Nullary };
    (@variant $a:pat) => { Function::Unary };
    (@variant $a:pat, $b:pat) => { Function::Binary };
    (@variant $a:pat, $b:pat, $c:pat) => { Function::Ternary };
}

const PURE: bool = true;
const IMPURE: bool = false;
const TEN: Term = Term::count(10);

fn is(test: Test, term: Term) -> Outcome {
    Ok(Term::boolean(ops::is(test, term)))
}

fn negated(holds: bool) -> Term {
    Term::boolean(!holds)
}

fn logic(heap: &mut Heap, left: Term, right: Term, op: fn(bool, bool) -> bool) -> Outcome {
    heap.need(left.as_bool().zip(right.as_bool())).map(|(left, right)| Term::boolean(op(left, right)))
}

fn math2(heap: &mut Heap, x: Term, y: Term, function: fn(f64, f64) -> f64) -> Outcome {
    let value = function(real(heap, x)?, real(heap, y)?);
    heap.float_result(value)
}

table! { h;
    "erlang" PURE {
        "+"(a, b) => number::add(h, a, b);
        "+"(a) => if ops::is(Test::Number, a) { Ok(a) } else { Err(h.badarith()) };
        "-"(a, b) => number::sub(h, a, b);
        "-"(a) => number::neg(h, a);
        "*"(a, b) => number::mul(h, a, b);
        "/"(a, b) => number::fdiv(h, a, b);
        "div"(a, b) => number::div(h, a, b);
        "rem"(a, b) => number::rem(h, a, b);
        "band"(a, b) => number::band(h, a, b);
        "bor"(a, b) => number::bor(h, a, b);
        "bxor"(a, b) => number::bxor(h, a, b);
        "bsl"(a, b) => number::bsl(h, a, b);
        "bsr"(a, b) => number::bsr(h, a, b);
        "bnot"(a) => number::bnot(h, a);
        "abs"(a) => number::abs(h, a);
        "trunc"(a) => number::rounded(h, a, f64::trunc);
        "round"(a) => number::rounded(h, a, f64::round);
        "floor"(a) => number::rounded(h, a, f64::floor);
        "ceil"(a) => number::rounded(h, a, f64::ceil);
        "float"(a) => h.need(number::to_float(a)).map(|value| h.float(value));

        "=:="(a, b) => equal(h, a, b).map(Term::boolean);
        "=/="(a, b) => equal(h, a, b).map(negated);
        "=="(a, b) => ops::like(h, a, b).map(Term::boolean);
        "/="(a, b) => ops::like(h, a, b).map(negated);
        "<"(a, b) => ops::less(h, a, b).map(Term::boolean);
        ">"(a, b) => ops::less(h, b, a).map(Term::boolean);
        "=<"(a, b) => ops::less(h, b, a).map(negated);
        ">="(a, b) => ops::less(h, a, b).map(negated);
        "min"(a, b) => Ok(if ops::less(h, b, a)? { b } else { a });
        "max"(a, b) => Ok(if ops::less(h, a, b)? { b } else { a });
        "and"(a, b) => logic(h, a, b, |a, b| a & b);
        "or"(a, b) => logic(h, a, b, |a, b| a | b);
        "xor"(a, b) => logic(h, a, b, |a, b| a ^ b);
        "not"(a) => h.need(a.as_bool()).map(negated);

        "is_atom"(a) => is(Test::Atom, a);
        "is_binary"(a) => is(Test::Binary, a);
        "is_bitstring"(a) => is(Test::Bitstring, a);
        "is_boolean"(a) => is(Test::Boolean, a);
        "is_float"(a) => is(Test::Float, a);
        "is_function"(a) => is(Test::Function, a);
        "is_function"(a, arity) => system::is_function(h, a, arity);
        "is_integer"(a) => is(Test::Integer, a);
        "is_list"(a) => is(Test::List, a);
        "is_map"(a) => is(Test::Map, a);
        "is_number"(a) => is(Test::Number, a);
        "is_pid"(a) => is(Test::Pid, a);
        "is_port"(_) => Ok(atoms::FALSE);
        "is_reference"(a) => is(Test::Reference, a);
        "is_tuple"(a) => is(Test::Tuple, a);

        "element"(n, tuple) => ops::element(h, tuple, tuples::index(n));
        "setelement"(n, tuple, value) => ops::with(h, tuple, tuples::index(n), value);
        "tuple_size"(a) => h.need(a.as_tuple()).map(|elements| Term::count(elements.len()));
        "size"(a) => h.need(a.as_tuple().map(<[_]>::len).or(a.as_bits().map(|bits| bits.size() / 8))).map(Term::count);
        "make_tuple"(n, element) => tuples::make(h, n, element);
        "append_element"(tuple, element) => tuples::insert(h, None, tuple, element);
        "insert_element"(n, tuple, element) => tuples::insert(h, Some(n), tuple, element);
        "delete_element"(n, tuple) => tuples::delete(h, n, tuple);
        "list_to_tuple"(list) => tuples::from_list(h, list);
        "tuple_to_list"(tuple) => h.need(tuple.as_tuple()).and_then(|all| lists::collect(h, all.iter().copied()));

        "hd"(list) => ops::head(h, list);
        "tl"(list) => ops::tail(h, list);
        "length"(list) => lists::length(h, list);
        "++"(a, b) => lists::append(h, a, b);
        "--"(a, b) => lists::subtract(h, a, b);

        "map_get"(key, m) => map::get(h, m, key);
        "is_map_key"(key, m) => maps::is_key(h, key, m);
        "map_size"(m) => maps::size(h, m);

        "bit_size"(a) => h.need(a.as_bits()).map(|bits| Term::count(bits.size()));
        "byte_size"(a) => h.need(a.as_bits()).map(|bits| Term::count(bits.size().div_ceil(8)));
        "binary_part"(a, range) => binaries::part_by_pair(h, a, range);
        "binary_part"(a, start, length) => binaries::part(h, a, start, length);
        "split_binary"(a, at) => binaries::split(h, a, at);
        "binary_to_list"(a) => h.need(a.as_binary()).and_then(|bits| binaries::to_list(h, bits));
        "binary_to_list"(a, first, last) => binaries::range_to_list(h, a, first, last);
        "list_to_binary"(list) => h.require(ops::is(Test::List, list)).and_then(|()| binaries::from_iolist(h, list));
        "iolist_to_binary"(a) => if a.as_binary().is_some() { Ok(a) } else { binaries::from_iolist(h, a) };
        "iolist_size"(a) => binaries::iolist_size(h, a);
        "term_to_binary"(a) => external::term_to_binary(h, a);
        "binary_to_term"(a) => external::binary_to_term(h, a);
        "phash2"(a) => system::phash2(h, a, Term::count(1 << 27));
        "phash2"(a, range) => system::phash2(h, a, range);

        "integer_to_list"(a) => text::of_integer(h, a, TEN, text::list);
        "integer_to_list"(a, base) => text::of_integer(h, a, base, text::list);
        "integer_to_binary"(a) => text::of_integer(h, a, TEN, text::binary);
        "integer_to_binary"(a, base) => text::of_integer(h, a, base, text::binary);
        "list_to_integer"(a) => text::from_list(h, a, |h, text| text::to_integer(h, text, TEN));
        "list_to_integer"(a, base) => text::from_list(h, a, move |h, text| text::to_integer(h, text, base));
        "binary_to_integer"(a) => text::from_binary(h, a, |h, text| text::to_integer(h, text, TEN));
        "binary_to_integer"(a, base) => text::from_binary(h, a, |h, text| text::to_integer(h, text, base));
        "float_to_list"(a) => text::of_float(h, a, Term::NIL, text::list);
        "float_to_list"(a, options) => text::of_float(h, a, options, text::list);
        "float_to_binary"(a) => text::of_float(h, a, Term::NIL, text::binary);
        "float_to_binary"(a, options) => text::of_float(h, a, options, text::binary);
        "list_to_float"(a) => text::from_list(h, a, text::to_float);
        "binary_to_float"(a) => text::from_binary(h, a, text::to_float);
        "atom_to_list"(a) => h.need(a.as_atom()).and_then(|atom| text::list(h, atom.text()));
        "atom_to_binary"(a) => text::atom_to_binary(h, a, None);
        "atom_to_binary"(a, encoding) => text::atom_to_binary(h, a, Some(encoding));
    }
    "erlang" IMPURE {
        "list_to_atom"(a) => text::list_to_atom(h, a, Heap::atom);
        "list_to_existing_atom"(a) => text::list_to_atom(h, a, text::existing_atom);
        "binary_to_atom"(a) => text::binary_to_atom(h, a, None, Heap::atom);
        "binary_to_atom"(a, encoding) => text::binary_to_atom(h, a, Some(encoding), Heap::atom);
        "binary_to_existing_atom"(a) => text::binary_to_atom(h, a, None, text::existing_atom);
        "binary_to_existing_atom"(a, encoding) => text::binary_to_atom(h, a, Some(encoding), text::existing_atom);
        "error"(reason) => Err(h.error(reason));
        "error"(reason, _) => Err(h.error(reason));
        "error"(reason, _, _) => Err(h.error(reason));
        "exit"(reason) => Err(h.raise(Class::Exit, reason));
        "throw"(reason) => Err(h.raise(Class::Throw, reason));
        "halt"() => system::halt(h, Term::count(0));
        "halt"(status) => system::halt(h, status);
        "display"(a) => system::display(h, a);
        "garbage_collect"() => system::garbage_collect(h);
        "make_ref"() => Ok(h.new_reference());
        "monotonic_time"() => system::time(h, system::monotonic(), None);
        "monotonic_time"(unit) => system::time(h, system::monotonic(), Some(unit));
        "system_time"() => system::time(h, system::since_1970(), None);
        "system_time"(unit) => system::time(h, system::since_1970(), Some(unit));
    }
    "lists" PURE {
        "reverse"(list) => lists::reverse(h, list);
        "reverse"(list, tail) => lists::reverse_onto(h, list, tail);
        "sort"(list) => lists::sort(h, list);
        "member"(element, list) => lists::member(h, element, list);
        "keyfind"(key, n, list) => lists::keyfind(h, key, n, list, |tuple| tuple);
        "keymember"(key, n, list) => lists::keyfind(h, key, n, list, |_| atoms::TRUE);
    }
    "maps" PURE {
        "new"() => Ok(map::empty(h));
        "get"(key, m) => map::get(h, m, key);
        "get"(key, m, default) => map::find(h, m, key).map(|value| value.unwrap_or(default));
        "find"(key, m) => map::find(h, m, key).map(|value| value.map_or(atoms::ERROR, |value| h.tuple(&[atoms::OK, value])));
        "is_key"(key, m) => maps::is_key(h, key, m);
        "size"(m) => maps::size(h, m);
        "put"(key, value, m) => map::put(h, m, key, value);
        "update"(key, value, m) => map::update(h, m, key, value);
        "remove"(key, m) => map::remove(h, m, key);
        "take"(key, m) => maps::take(h, key, m);
        "merge"(a, b) => maps::merge(h, a, b);
        "from_list"(list) => maps::from_list(h, list, |element| element.as_tuple()?.try_into().ok());
        "from_keys"(keys, value) => maps::from_list(h, keys, move |key| Some([key, value]));
        "to_list"(m) => maps::to_list(h, m, |h, pair| h.tuple(&pair));
        "keys"(m) => maps::to_list(h, m, |_, [key, _]| key);
        "values"(m) => maps::to_list(h, m, |_, [_, value]| value);
    }
    "binary" PURE {
        "at"(a, position) => binaries::at(h, a, position.as_count());
        "first"(a) => binaries::at(h, a, Some(0));
        "last"(a) => binaries::at(h, a, a.as_bits().and_then(|bits| (bits.size() / 8).checked_sub(1)));
        "part"(a, range) => binaries::part_by_pair(h, a, range);
        "part"(a, start, length) => binaries::part(h, a, start, length);
        "copy"(a) => binaries::copy(h, a, Term::count(1));
        "copy"(a, times) => binaries::copy(h, a, times);
    }
    "unicode" PURE {
        "characters_to_binary"(data) => unicode::convert(h, data, text::binary);
        "characters_to_list"(data) => unicode::convert(h, data, text::list);
    }
    "math" PURE {
        "pi"() => Ok(h.float(std::f64::consts::PI));
        "tau"() => Ok(h.float(std::f64::consts::TAU));
        "sqrt"(x) => math(h, x, f64::sqrt);
        "exp"(x) => math(h, x, libm::exp);
        "log"(x) => math(h, x, libm::log);
        "log2"(x) => math(h, x, libm::log2);
        "log10"(x) => math(h, x, libm::log10);
        "sin"(x) => math(h, x, libm::sin);
        "cos"(x) => math(h, x, libm::cos);
        "tan"(x) => math(h, x, libm::tan);
        "asin"(x) => math(h, x, libm::asin);
        "acos"(x) => math(h, x, libm::acos);
        "atan"(x) => math(h, x, libm::atan);
        "sinh"(x) => math(h, x, libm::sinh);
        "cosh"(x) => math(h, x, libm::cosh);
        "tanh"(x) => math(h, x, libm::tanh);
        "asinh"(x) => math(h, x, libm::asinh);
        "acosh"(x) => math(h, x, libm::acosh);
        "atanh"(x) => math(h, x, libm::atanh);
        "erf"(x) => math(h, x, libm::erf);
        "erfc"(x) => math(h, x, libm::erfc);
        "floor"(x) => math(h, x, f64::floor);
        "ceil"(x) => math(h, x, f64::ceil);
        "pow"(x, y) => math2(h, x, y, libm::pow);
        "atan2"(y, x) => math2(h, y, x, libm::atan2);
        "fmod"(x, y) => math2(h, x, y, |x, y| x % y);
    }
    "io" IMPURE {
        "format"(control) => format::write(h, control, Term::NIL);
        "format"(control, args) => format::write(h, control, args);
    }
    "io_lib" PURE {
        "format"(control, args) => format::format(h, control, args).and_then(|text| text::list(h, &text));
    }
}
