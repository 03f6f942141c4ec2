//! Identities. Each rule keeps the type and gives something simpler, so rewriting ends.

use super::Def;
use super::simplify::Simplifier;
use loomvm_spec::ScalarOp::{self, *};
use loomvm_spec::ids::Value;
use loomvm_spec::scalar::Form;
use loomvm_spec::{Op, Scalar, Ty};

impl Simplifier<'_> {
    /// Puts a constant on the right, and in a sum a scaled index on the left.
    pub fn order_operands(&self, def: &mut Def) {
        let Def { op: Op::Scalar(op), args: [a, b, _] } = *def else { return };
        let Some(swapped) = op.exchanged() else { return };
        let rank = |value| match self.defs.get(value).map(|def| def.op) {
            Some(Op::Const(_)) => 2,
            Some(Op::Scalar(Shl)) if op == Add => 0,
            _ => 1,
        };
        if rank(a) > rank(b) {
            *def = Def::new(Op::Scalar(swapped), &[b, a]);
        }
    }

    /// The offset of an access, with constants moved out of its index.
    pub fn offset(&mut self, offset: Value) -> Value {
        let (scaled, displacement) = self.defs.split_sum(offset);
        let Some((index, shift)) = self.defs.with_constant(scaled, Shl) else { return offset };
        let Some((index, step)) = self.defs.with_constant(index, Add) else { return offset };
        let scaled = self.with(Shl, index, shift);
        self.with(Add, scaled, displacement.wrapping_add(step.wrapping_shl(shift as u32)))
    }

    /// A simpler value for a computation, if there is one.
    pub fn rewrite(&mut self, def: Def, ty: Ty) -> Option<Value> {
        let [a, b, c] = def.args;
        match def.op {
            Op::Scalar(op) => self.fold(op, def.operands(), ty).or_else(|| self.scalar_rule(op, def.args, ty)),
            Op::Select => self.select(a, b, c, ty),
            Op::TermWord => match self.defs.get(a)? {
                Def { op: Op::WordTerm, args: [word, ..] } => Some(word),
                Def { op: Op::Const(word), .. } => Some(self.constant(ty, word as i64)),
                _ => None,
            },
            Op::Length | Op::WritableLength => match self.defs.get(a)? {
                Def { op: Op::Alloca(_), args: [length, ..] } => Some(length),
                Def { op: Op::Null, .. } => Some(self.constant(ty, 0)),
                _ => None,
            },
            Op::IsNull => match self.defs.get(a)?.op {
                Op::Null => Some(self.constant(ty, 1)),
                Op::Alloca(_) | Op::Data(_) => Some(self.constant(ty, 0)),
                _ => None,
            },
            _ => None,
        }
    }

    fn number_type(&self, value: Value) -> Scalar {
        self.body.types[value].scalar().expect("scalar ops take numbers")
    }

    fn make(&mut self, op: ScalarOp, args: &[Value], ty: Ty) -> Value {
        self.compute(Def::new(Op::Scalar(op), args), ty)
    }

    /// A binary op or comparison with a constant.
    fn with(&mut self, op: ScalarOp, a: Value, constant: i64) -> Value {
        let ty = self.body.types[a];
        let b = self.constant(ty, constant);
        self.make(op, &[a, b], if op.form() == Form::Compare { Ty::I1 } else { ty })
    }

    fn fold(&mut self, op: ScalarOp, args: &[Value], ty: Ty) -> Option<Value> {
        let mut operands = [0; 3];
        for (operand, &arg) in operands.iter_mut().zip(args) {
            *operand = self.defs.constant(arg)? as u64;
        }
        let result = op.eval(self.number_type(args[0]), ty.scalar()?, operands).ok()?;
        Some(self.constant(ty, result as i64))
    }

    fn scalar_rule(&mut self, op: ScalarOp, [a, b, c]: [Value; 3], ty: Ty) -> Option<Value> {
        let from = self.number_type(a);
        match op.form() {
            Form::Widen | Form::Narrow | Form::Reinterpret => self.conversion(op, a, ty),
            Form::Ternary if op == MulAdd => {
                let product = self.make(Mul, &[a, b], ty);
                Some(self.make(Add, &[product, c], ty))
            }
            Form::Binary | Form::Compare if from.is_int() => match self.defs.constant(b) {
                Some(constant) if from == Scalar::I1 => self.truth_with_constant(op, a, constant != 0),
                Some(constant) if op.form() == Form::Compare => self.compare_with_constant(op, a, constant),
                Some(constant) => self.int_with_constant(op, a, constant),
                None => self.int_pair(op, a, b, ty),
            },
            Form::Binary if op == DivF => self.halving(a, b, ty),
            _ => None,
        }
    }

    /// Dividing by a power of two is multiplying by its reciprocal, which is exact.
    fn halving(&mut self, a: Value, b: Value, ty: Ty) -> Option<Value> {
        let divisor = f64::from_bits(self.defs.constant(b).filter(|_| ty == Ty::F64)? as u64);
        if divisor.to_bits() << 12 != 0 || !divisor.is_normal() || !divisor.recip().is_normal() {
            return None;
        }
        Some(self.with(MulF, a, divisor.recip().to_bits() as i64))
    }

    fn conversion(&mut self, op: ScalarOp, a: Value, ty: Ty) -> Option<Value> {
        if self.body.types[a] == ty {
            return Some(a);
        }
        let (inner, source, _) = self.defs.scalar(a)?;
        let op = match (op, inner) {
            (Trunc, ExtS | ExtU) | (Bitcast, Bitcast) if self.body.types[source] == ty => return Some(source),
            (Trunc, ExtS | ExtU) if self.number_type(source).bits() > ty.scalar()?.bits() => Trunc,
            (Trunc, ExtS | ExtU | Trunc) | (ExtS, ExtS | ExtU) | (ExtU, ExtU) => inner,
            _ => return None,
        };
        Some(self.make(op, &[source], ty))
    }

    fn truth_with_constant(&mut self, op: ScalarOp, a: Value, constant: bool) -> Option<Value> {
        Some(match (op, constant) {
            (And | Eq, true) | (Or | Xor | Ne, false) => a,
            (And, false) | (Or, true) => self.constant(Ty::I1, constant.into()),
            (Eq, false) | (Ne, true) => self.with(Xor, a, 1),
            (Xor, true) => match self.defs.scalar(a)? {
                (Xor, inner, mask) if self.defs.constant(mask) == Some(1) => inner,
                (compare, left, right) => self.make(compare.negated()?, &[left, right], Ty::I1),
            },
            _ => return None,
        })
    }

    fn compare_with_constant(&mut self, op: ScalarOp, a: Value, constant: i64) -> Option<Value> {
        match (op, constant) {
            (Ult, 0) | (Uge, 0) => return Some(self.constant(Ty::I1, (op == Uge).into())),
            (Ugt, 0) => return Some(self.with(Ne, a, 0)),
            (Ule, 0) => return Some(self.with(Eq, a, 0)),
            _ => {}
        }
        // A value with two known outcomes is compared by its condition.
        let (condition, outcomes) = match self.defs.get(a)? {
            Def { op: Op::Scalar(ExtU), args: [truth, ..] } if self.body.types[truth] == Ty::I1 => (truth, [1, 0]),
            Def { op: Op::Select, args: [truth, yes, no] } => {
                (truth, [self.defs.constant(yes)?, self.defs.constant(no)?])
            }
            Def { op: Op::Scalar(Sub | Xor), args: [left, right, _] } if constant == 0 && matches!(op, Eq | Ne) => {
                return Some(self.make(op, &[left, right], Ty::I1));
            }
            _ => return None,
        };
        let from = self.number_type(a);
        let [yes, no] =
            outcomes.map(|outcome| op.eval(from, Scalar::I1, [outcome as u64, constant as u64, 0]) == Ok(1));
        Some(if yes == no { self.constant(Ty::I1, yes.into()) } else { self.with(Xor, condition, no.into()) })
    }

    fn int_with_constant(&mut self, op: ScalarOp, a: Value, constant: i64) -> Option<Value> {
        let (ty, scalar) = (self.body.types[a], self.number_type(a));
        let unsigned = scalar.unsigned(constant as u64);
        let (bits, log) = (i64::from(scalar.bits()), i64::from(unsigned.trailing_zeros()));
        let earlier = self.defs.with_constant(a, op);
        Some(match (op, constant) {
            (Add | Sub | Or | Xor | Shl | ShrS | ShrU | RotL | RotR, 0) | (Mul | DivS | DivU, 1) | (And, -1) => a,
            (Mul | And, 0) | (RemS | RemU, 1) | (RemS, -1) => self.constant(ty, 0),
            (Or, -1) => self.constant(ty, -1),
            (Sub, _) => self.with(Add, a, constant.wrapping_neg()),
            (Shl | ShrS | ShrU | RotL | RotR, _) if !(0..bits).contains(&constant) => {
                self.with(op, a, constant & (bits - 1))
            }
            (Mul, _) if unsigned.is_power_of_two() => self.with(Shl, a, log),
            (DivU, _) if unsigned.is_power_of_two() => self.with(ShrU, a, log),
            (RemU, _) if unsigned.is_power_of_two() => self.with(And, a, constant.wrapping_sub(1)),
            (Add | Mul | And | Or | Xor, _) if earlier.is_some() => {
                let (inner, first) = earlier?;
                let both = op.eval(scalar, scalar, [first as u64, constant as u64, 0]).ok()?;
                self.with(op, inner, both as i64)
            }
            (Shl | ShrS | ShrU, _) => {
                let (inner, first) = earlier.filter(|earlier| earlier.1 + constant < bits)?;
                self.with(op, inner, first + constant)
            }
            (And, _) => {
                let (source, _) = self.defs.operands(a, ExtU)?;
                let all = self.number_type(source).unsigned(u64::MAX);
                return (unsigned & all == all).then_some(a);
            }
            _ => return None,
        })
    }

    fn int_pair(&mut self, op: ScalarOp, a: Value, b: Value, ty: Ty) -> Option<Value> {
        Some(match op {
            And | Or | MinS | MaxS | MinU | MaxU if a == b => a,
            Sub | Xor | Ne | Slt | Sgt | Ult | Ugt if a == b => self.constant(ty, 0),
            Eq | Sle | Sge | Ule | Uge if a == b => self.constant(ty, 1),
            Sub if self.defs.constant(a) == Some(0) => self.make(Neg, &[b], ty),
            Sub => match self.defs.operands(a, Add)? {
                (left, right) if left == b => right,
                (left, right) if right == b => left,
                _ => return None,
            },
            Or => return self.rotation(a, b).or_else(|| self.rotation(b, a)),
            _ => return None,
        })
    }

    fn rotation(&mut self, high: Value, low: Value) -> Option<Value> {
        let ((source, left), (other, right)) =
            (self.defs.with_constant(high, Shl)?, self.defs.with_constant(low, ShrU)?);
        let is_whole = source == other && left + right == i64::from(self.number_type(source).bits());
        is_whole.then(|| self.with(RotL, source, left))
    }

    fn select(&mut self, condition: Value, yes: Value, no: Value, ty: Ty) -> Option<Value> {
        if let Some(truth) = self.defs.constant(condition) {
            return Some(if truth != 0 { yes } else { no });
        }
        if yes == no {
            return Some(yes);
        }
        if let Some((negated, 1)) = self.defs.with_constant(condition, Xor) {
            return Some(self.compute(Def::new(Op::Select, &[negated, no, yes]), ty));
        }
        ty.scalar().filter(|scalar| scalar.is_int())?;
        match (self.defs.constant(yes), self.defs.constant(no)) {
            (Some(1), Some(0)) => return Some(self.make(ExtU, &[condition], ty)),
            (Some(0), Some(1)) => {
                let negated = self.with(Xor, condition, 1);
                return Some(self.make(ExtU, &[negated], ty));
            }
            (_, Some(0)) if ty == Ty::I1 => return Some(self.make(And, &[condition, yes], ty)),
            (Some(1), _) if ty == Ty::I1 => return Some(self.make(Or, &[condition, no], ty)),
            _ => {}
        }
        if let Some(sum) = self.conditional_step(condition, [yes, no], ty) {
            return Some(sum);
        }
        let compare = match self.defs.scalar(condition)? {
            (compare, left, right) if (left, right) == (yes, no) => compare,
            (compare, left, right) if (left, right) == (no, yes) => compare.swapped()?,
            _ => return None,
        };
        let extreme = match compare {
            Slt | Sle => MinS,
            Sgt | Sge => MaxS,
            Ult | Ule => MinU,
            Ugt | Uge => MaxU,
            _ => return None,
        };
        Some(self.make(extreme, &[yes, no], ty))
    }

    /// `c ? a + n : a` is `a + (c ? n : 0)`, which takes the select off the path that a loop carries.
    fn conditional_step(&mut self, condition: Value, sides: [Value; 2], ty: Ty) -> Option<Value> {
        let step_at = |side: usize| match self.defs.scalar(sides[side])? {
            (op @ (Add | Sub | Xor | Or), base, step) if base == sides[1 - side] => Some((side, op, step)),
            (op @ (Add | Xor | Or), step, base) if base == sides[1 - side] => Some((side, op, step)),
            _ => None,
        };
        let (side, op, step) = step_at(0).or_else(|| step_at(1))?;
        let mut steps = [self.constant(ty, 0); 2];
        steps[side] = step;
        let step = self.compute(Def::new(Op::Select, &[condition, steps[0], steps[1]]), ty);
        Some(self.make(op, &[sides[1 - side], step], ty))
    }
}
