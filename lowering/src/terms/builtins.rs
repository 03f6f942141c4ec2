//! The built-ins that are ops by another name, errors included.

use crate::bytecode::QualifiedName;
use crate::opt::builder::Builder;
use loomvm_spec::ids::Value;
use loomvm_spec::term::{self, TermOp, Test};
use loomvm_spec::{Op, Scalar, ScalarOp, Ty};

/// Writes the ops for a call of the built-in `name`, if there are such, and gives its result.
pub(super) fn as_ops(
    builder: &mut Builder<'_>,
    name: &QualifiedName,
    args: &[Value],
    constant: impl Fn(Value) -> Option<u64>,
) -> Option<Value> {
    use TermOp::*;
    let index = |builder: &mut Builder<'_>, position: Value| match constant(position).and_then(term::small_value) {
        Some(position) => builder.constant(Scalar::I64, position - 1),
        None => {
            let position = builder.term_op(UnboxInt, &[position]);
            builder.with(ScalarOp::Sub, position, 1)
        }
    };
    Some(match (name.namespace.as_str(), name.name.as_str(), args) {
        ("maps", "put", &[key, value, map]) => builder.term_op(MapPut, &[map, key, value]),
        ("maps", "update", &[key, value, map]) => builder.term_op(MapUpdate, &[map, key, value]),
        ("maps", "get", &[key, map]) | ("erlang", "map_get", &[key, map]) => builder.term_op(MapGet, &[map, key]),
        ("math", "sqrt", [_]) => builder.term_op(Sqrt, args),
        ("erlang", "element", &[position, tuple]) => {
            let index = index(builder, position);
            builder.term_op(Element, &[tuple, index])
        }
        ("erlang", "setelement", &[position, tuple, element]) => {
            let index = index(builder, position);
            builder.term_op(With, &[tuple, index, element])
        }
        ("erlang", "tuple_size", &[tuple]) => size(builder, Test::Tuple, tuple, 0),
        ("erlang", "bit_size", &[bits]) => size(builder, Test::Bitstring, bits, 0),
        ("erlang", "byte_size", &[bits]) => size(builder, Test::Bitstring, bits, 3),
        ("erlang", name, _) => match operator(name, args.len()) {
            Some(row) => builder.term_op(row, args),
            None => {
                let truth = test(builder, name, args)?;
                builder.term_op(BoxBool, &[truth])
            }
        },
        _ => return None,
    })
}

fn operator(name: &str, arity: usize) -> Option<TermOp> {
    use TermOp::*;
    Some(match (name, arity) {
        ("+", 2) => Add,
        ("-", 2) => Sub,
        ("*", 2) => Mul,
        ("/", 2) => Fdiv,
        ("-", 1) => Neg,
        ("hd", 1) => Head,
        ("tl", 1) => Tail,
        ("div" | "rem" | "band" | "bor" | "bxor" | "bsl" | "bsr", 2) | ("bnot", 1) => TermOp::from_name(name)?,
        _ => return None,
    })
}

fn test(builder: &mut Builder<'_>, name: &str, args: &[Value]) -> Option<Value> {
    let (row, operands, is_negated) = match (name, args) {
        ("=:=" | "=/=", &[a, b]) => (TermOp::Eq, [a, b], name == "=/="),
        ("==" | "/=", &[a, b]) => (TermOp::Like, [a, b], name == "/="),
        ("<" | ">=", &[a, b]) => (TermOp::Lt, [a, b], name == ">="),
        (">" | "=<", &[a, b]) => (TermOp::Lt, [b, a], name == "=<"),
        (_, [_]) => return Some(builder.value(Op::Is(Test::from_name(name.strip_prefix("is_")?)?), args, Ty::I1)),
        _ => return None,
    };
    let holds = builder.term_op(row, &operands);
    Some(builder.with(ScalarOp::Xor, holds, is_negated.into()))
}

/// The size in units of `1 << shift`, rounded up.
fn size(builder: &mut Builder<'_>, kind: Test, term: Value, shift: i64) -> Value {
    let is_right = builder.value(Op::Is(kind), &[term], Ty::I1);
    builder.effect(Op::Term(TermOp::Require), &[is_right]);
    let size = builder.term_op(TermOp::Size, &[term]);
    let padded = builder.with(ScalarOp::Add, size, (1 << shift) - 1);
    let units = builder.with(ScalarOp::ShrU, padded, shift);
    builder.term_op(TermOp::BoxInt, &[units])
}
