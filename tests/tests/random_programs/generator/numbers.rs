//! Constants and computations: every row of the op table, at every type.

use super::{Generator, I1, I64, Type, list};
use loomvm_spec::Scalar;
use loomvm_spec::ScalarOp::{self, *};
use loomvm_spec::scalar::Form;

const EDGES: [i64; 12] = [0, 1, -1, 2, 3, 7, 10, 255, 65535, 1_000_000_007, 0xFFFF_FFFF, -5];
const FLOATS: [&str; 12] = ["0.0", "-0.0", "1.0", "-1.5", "0.5", "2.5", "4.0", "0.1", "100.25", "inf", "-inf", "nan"];
/// The ops that real programs use most, and that the optimizer knows most about.
const COMMON: [ScalarOp; 22] = [
    Add, Add, Add, Sub, Mul, And, Or, Xor, Shl, ShrS, ShrU, DivS, DivU, RemS, RemU, MinS, MaxS, ExtS, ExtU, Trunc,
    AddF, MulF,
];

impl Generator {
    pub fn number_type(&mut self) -> Scalar {
        if self.one_in(3) {
            self.pick(Scalar::ALL).in_body()
        } else {
            self.pick(&[Scalar::I32, Scalar::I32, Scalar::I64, Scalar::F64])
        }
    }

    pub fn int(&mut self, ty: Scalar, value: i64) -> String {
        self.op(format_args!("scalar.constant {} : {ty}", ty.canonical(value as u64) as i64))
    }

    pub fn constant(&mut self, ty: Scalar) -> String {
        if ty.is_float() {
            let literal = self.pick(&FLOATS);
            return self.op(format_args!("scalar.constant {literal} : {ty}"));
        }
        let value = match self.rng.u8(..6) {
            0 | 1 => self.pick(&EDGES),
            2 => self.rng.i64(-20..70),
            3 => (1i64 << self.rng.u32(..ty.bits())).wrapping_sub(self.rng.i64(0..2)),
            4 => ty.min_signed().wrapping_add(self.rng.i64(-3..3)),
            _ => self.rng.i64(..) >> self.rng.u32(..64),
        };
        self.int(ty, value)
    }

    /// A constant, or a number that depends on the arguments.
    pub fn new_number(&mut self, ty: Scalar) -> String {
        if self.one_in(2) {
            return self.constant(ty);
        }
        let word = if ty == Scalar::I64 { self.op("global.load @sum : i64") } else { self.value(I64) };
        match ty {
            Scalar::I64 => word,
            _ if ty.is_int() => self.define(Type::Number(ty), format_args!("scalar.trunci {word} : i64 to {ty}")),
            _ => {
                let small = self.op(format_args!("scalar.trunci {word} : i64 to i8"));
                self.define(Type::Number(ty), format_args!("scalar.sitofp {small} : i8 to {ty}"))
            }
        }
    }

    pub fn binary(&mut self, op: &str, a: &str, constant: i64, ty: Scalar) -> String {
        let b = self.int(ty, constant);
        self.op(format_args!("scalar.{op} {a}, {b} : {ty}"))
    }

    /// A value of this type whose bits are the same in every tier.
    pub fn settled(&mut self, value: &str, ty: Scalar) -> String {
        if ty.is_int() {
            return value.into();
        }
        let (is_nan, other) = (
            self.op(format_args!("scalar.isnanf {value} : {ty}")),
            self.op(format_args!("scalar.constant 3.0 : {ty}")),
        );
        self.op(format_args!("scf.select {is_nan}, {other}, {value} : {ty}"))
    }

    /// The bits of a number, as an `i64`.
    pub fn bits(&mut self, value: &str, ty: Scalar) -> String {
        let mut value = self.settled(value, ty);
        if ty.is_float() {
            value = self.op(format_args!("scalar.bitcast {value} : {ty} to i{}", ty.bits()));
        }
        let extension = self.pick(&["extsi", "extui"]);
        if ty.bits() == 64 {
            value
        } else {
            self.op(format_args!("scalar.{extension} {value} : i{} to i64", ty.bits()))
        }
    }

    pub fn computation(&mut self) {
        loop {
            let op = if self.one_in(2) { self.pick(&COMMON) } else { self.pick(ScalarOp::ALL) };
            let (from, other) = (self.number_type(), self.number_type());
            let to = op.form().result(from).unwrap_or(other);
            if op.accepts(from, to) && op != FrexpExponentF && !(op == Bitcast && from == to) {
                return drop(self.compute(op, from, to));
            }
        }
    }

    pub fn condition(&mut self) -> String {
        if self.one_in(4) {
            return self.value(I1);
        }
        if self.one_in(4) && self.depth < 6 {
            return self.short_circuit();
        }
        loop {
            let (op, from) = (self.pick(ScalarOp::ALL), self.number_type());
            if op.form() == Form::Compare && op.accepts(from, Scalar::I1) {
                return self.compute(op, from, Scalar::I1);
            }
        }
    }

    fn operand(&mut self, op: ScalarOp, position: usize, ty: Scalar) -> String {
        let value = if position == 1 && self.one_in(3) { self.constant(ty) } else { self.value(Type::Number(ty)) };
        match (op, position) {
            (Bitcast, _) | (CopySignF, 1) => self.settled(&value, ty),
            _ if !op.can_trap() || self.is_reckless() => value,
            (FToS | FToU, _) => {
                let [low, high] = ["0.0", "100.0"].map(|bound| self.op(format_args!("scalar.constant {bound} : {ty}")));
                self.op(format_args!("scalar.clampf<number> {value}, {low}, {high} : {ty}"))
            }
            (_, 1) => {
                let is_zero = self.binary("cmpi eq,", &value, 0, ty);
                let three = self.int(ty, 3);
                self.op(format_args!("scf.select {is_zero}, {three}, {value} : {ty}"))
            }
            _ => value,
        }
    }

    pub fn compute(&mut self, op: ScalarOp, from: Scalar, to: Scalar) -> String {
        if op.can_trap() && to == Scalar::I1 && !self.is_reckless() {
            return self.value(I1);
        }
        let form = op.form();
        let args = list(
            (0..form.arity())
                .map(|position| self.operand(op, position, form.operand(position, from)))
                .collect::<Vec<_>>(),
        );
        let (name, mode) = (op.name(), op.mode().unwrap_or_default());
        if op == FrexpFractionF {
            let types = [Type::Number(from), Type::Number(Scalar::I32)];
            return self
                .defining(&types, |this, names| this.line(format_args!("{names}scalar.frexpf {args} : {from}, i32")))
                .remove(0);
        }
        let text = match form {
            Form::Compare => format!("{name} {mode}, {args} : {from}"),
            Form::Scale => format!("{name} {args} : {from}, i32"),
            _ if form.result(from).is_none() => format!("{name} {args} : {from} to {to}"),
            _ if mode.is_empty() => format!("{name} {args} : {from}"),
            _ => format!("{name}<{mode}> {args} : {from}"),
        };
        self.define(Type::Number(to), format_args!("scalar.{text}"))
    }

    pub fn global(&mut self) {
        let (name, ty) =
            self.pick(&[("@count", super::I32), ("@ratio", Type::Number(Scalar::F64)), ("@memory", Type::Buffer)]);
        if self.one_in(2) {
            self.define(ty, format_args!("global.load {name} : {ty}"));
        } else {
            let value = self.value(ty);
            self.line(format_args!("global.store {value}, {name} : {ty}"));
        }
    }
}
