//! The op behind each value, for matching patterns.

use crate::bytecode::Body;
use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::ReservedValue;
use loomvm_spec::ids::Value;
use loomvm_spec::{Op, ScalarOp};

/// An op with at most three operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Def {
    /// What it does.
    pub op: Op,
    /// Its operands, then a reserved value.
    pub args: [Value; 3],
}

impl Def {
    /// The op with its first three operands.
    #[inline]
    pub fn new(op: Op, args: &[Value]) -> Self {
        Self {
            op,
            args: std::array::from_fn(|position| args.get(position).copied().unwrap_or(Value::reserved_value())),
        }
    }

    /// Its operands.
    #[inline]
    pub fn operands(&self) -> &[Value] {
        &self.args[..self.args.iter().take_while(|arg| !arg.is_reserved_value()).count()]
    }
}

/// The definitions of the values that are the one result of an op.
pub struct Defs(SecondaryMap<Value, Option<Def>>);

impl Defs {
    /// No definitions, with room for those of `body`.
    pub fn none(body: &Body) -> Self {
        Self(super::edit::table(body.types.len()))
    }

    /// The definitions in `body`.
    pub fn new(body: &Body) -> Self {
        let mut defs = Self::none(body);
        body.insts().for_each(|inst| {
            if let [result] = inst.results[..] {
                defs.set(result, Def::new(inst.op, &inst.args));
            }
        });
        defs
    }

    /// Records a definition.
    #[inline]
    pub fn set(&mut self, value: Value, def: Def) {
        self.0[value] = Some(def);
    }

    /// The op that defines `value`.
    #[inline]
    pub fn get(&self, value: Value) -> Option<Def> {
        self.0[value]
    }

    /// The canonical form of a constant.
    #[inline]
    pub fn constant(&self, value: Value) -> Option<i64> {
        match self.get(value)?.op {
            Op::Const(bits) => Some(bits as i64),
            _ => None,
        }
    }

    /// The computation that defines `value`, and its first two operands.
    #[inline]
    pub fn scalar(&self, value: Value) -> Option<(ScalarOp, Value, Value)> {
        match self.get(value)? {
            Def { op: Op::Scalar(op), args: [a, b, _] } => Some((op, a, b)),
            _ => None,
        }
    }

    /// The first two operands, if `op` defines `value`.
    #[inline]
    pub fn operands(&self, value: Value, op: ScalarOp) -> Option<(Value, Value)> {
        self.scalar(value).filter(|def| def.0 == op).map(|(_, a, b)| (a, b))
    }

    /// The operands, if the binary `op` defines `value` with a constant on its right.
    #[inline]
    pub fn with_constant(&self, value: Value, op: ScalarOp) -> Option<(Value, i64)> {
        let (a, b) = self.operands(value, op)?;
        Some((a, self.constant(b)?))
    }

    /// `value` as another plus a constant, which may be zero.
    pub fn split_sum(&self, value: Value) -> (Value, i64) {
        self.with_constant(value, ScalarOp::Add).unwrap_or((value, 0))
    }
}
