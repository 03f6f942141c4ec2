//! Which computations have inline code. The others call the runtime's service.

use super::{Selector, class};
use crate::x64::opcodes::*;
use loomvm_lowering::bytecode::Inst;
use loomvm_spec::Scalar;
use loomvm_spec::ScalarOp::{self, *};

/// The immediates of the rounding instructions, with the inexact flag suppressed.
const TO_EVEN: i32 = 8;
const DOWN: i32 = 9;
const UP: i32 = 10;
const TO_ZERO: i32 = 11;

/// Whether the flags can hold the answer of `op`, if that is a comparison of this type.
pub fn is_comparable(op: ScalarOp, from: Scalar) -> bool {
    op.swapped().is_some()
        && !from.is_narrow_float()
        && (from != Scalar::I1 || matches!(op, Eq | Ne | Ult | Ule | Ugt | Uge))
}

impl Selector<'_> {
    pub fn scalar(&mut self, op: ScalarOp, inst: &Inst) {
        let (value, a, b) = (inst.results[0], inst.args[0], inst.args[inst.args.len().min(2) - 1]);
        let (from, to, result) = (self.scalar_of(a), self.scalar_of(value), self.result(value));
        if self.same_bits(value).is_some() {
            return;
        }
        let is_word = matches!(from, Scalar::I32 | Scalar::I64);
        let is_number = from != Scalar::I1;
        let is_float = matches!(from, Scalar::F32 | Scalar::F64);
        let to_float = matches!(to, Scalar::F32 | Scalar::F64);
        match op {
            Add if is_number => self.add(result, a, b),
            Sub if is_number => self.alu(Alu::Sub, result, a, b),
            Mul if is_number => self.multiply(result, a, b),
            Neg if is_number => self.negate(result, a),
            Abs if is_word => self.magnitude(result, a),
            DivS | DivU | RemS | RemU if is_word => self.divide(op, result, a, b),
            MinS | MaxS | MinU | MaxU if is_number => self.int_extreme(op, result, a, b),
            And => self.alu(Alu::And, result, a, b),
            Or => self.alu(Alu::Or, result, a, b),
            Xor => self.alu(Alu::Xor, result, a, b),
            Shl if is_word => self.shift(Shift::Shl, result, a, b),
            ShrS if is_word => self.shift(Shift::Sar, result, a, b),
            ShrU if is_word => self.shift(Shift::Shr, result, a, b),
            RotL if is_number => self.shift(Shift::Rol, result, a, b),
            RotR if is_number => self.shift(Shift::Ror, result, a, b),
            Clz if is_word && self.is_v3 => self.unary(LZCNT.at(from), result, a),
            Ctz if is_word && self.is_v3 => self.unary(TZCNT.at(from), result, a),
            Popcount if is_word && self.is_v3 => self.unary(POPCNT.at(from), result, a),
            _ if is_comparable(op, from) => self.truth(value),

            AddF if is_float => self.float_binary(ADD_FLOAT, result, self.commuted(a, b)),
            MulF if is_float => self.float_binary(MUL_FLOAT, result, self.commuted(a, b)),
            SubF if is_float => self.float_binary(SUB_FLOAT, result, (a, b)),
            DivF if is_float => self.float_binary(DIV_FLOAT, result, (a, b)),
            SqrtF if is_float => self.float_unary(SQRT.single(from), result, a, 0),
            FmaF if is_float && self.is_v3 => self.fused(result, a, b, inst.args[2]),
            NegF | AbsF | CopySignF if is_float => self.sign_op(op, result, a, b),
            MinimumF | MaximumF | MinNumF | MaxNumF if is_float => self.float_extreme(op, result, a, b),
            RoundEvenF if is_float && self.is_v3 => self.float_unary(round(from), result, a, TO_EVEN),
            FloorF if is_float && self.is_v3 => self.float_unary(round(from), result, a, DOWN),
            CeilF if is_float && self.is_v3 => self.float_unary(round(from), result, a, UP),
            TruncF if is_float && self.is_v3 => self.float_unary(round(from), result, a, TO_ZERO),

            ExtS if from == Scalar::I1 => {
                let truth = self.reg(a);
                self.modify(NEG.wide(true), result, truth, 0);
            }
            ExtS | ExtU => self.unary(extend(from, op == ExtS), result, a),
            Trunc => {
                let bits = self.reg(a);
                self.modify(Alu::And.constant(1), result, bits, 1);
            }
            SToF if is_word && to_float => self.int_to_float(result, a, to),
            FToS if is_float && to != Scalar::I1 => self.float_to_int(result, a, to, true),
            FToU if is_float && to != Scalar::I1 && to != Scalar::I64 => self.float_to_int(result, a, to, false),
            ExtF | TruncFloat if is_float && to_float => self.float_unary(RESIZE_FLOAT.single(from), result, a, 0),
            Bitcast if class(to.into()) == crate::allocate::RegClass::Float => {
                self.unary(self.sse(BITS_TO_FLOAT.at(to)), result, a)
            }
            Bitcast => {
                let float = self.reg(a);
                self.float_bits(result, float, from);
            }

            Add | Sub | Mul | MulAdd | Neg | Abs | Sign | DivS | DivU | CeilDivS | CeilDivU | FloorDivS | RemS
            | RemU | MinS | MaxS | MinU | MaxU | Shl | ShrS | ShrU | RotL | RotR | Clz | Ctz | Popcount | Eq | Ne
            | Slt | Sle | Sgt | Sge | Ult | Ule | Ugt | Uge | AddF | SubF | MulF | DivF | SqrtF | FmaF | RemF
            | NegF | AbsF | CopySignF | MinimumF | MaximumF | MinNumF | MaxNumF | ClampOrderedF | ClampNumberF
            | ClampIeeeF | CeilF | FloorF | TruncF | RoundF | RoundEvenF | SignF | IsNanF | IsInfF | IsFiniteF
            | LdexpF | FrexpFractionF | FrexpExponentF | OeqF | OneF | OltF | OleF | OgtF | OgeF | OrdF | UeqF
            | UneF | UltF | UleF | UgtF | UgeF | UnoF | ExpF | Exp2F | Expm1F | LogF | Log2F | Log10F | Log1pF
            | CbrtF | SinF | CosF | TanF | AsinF | AcosF | AtanF | SinhF | CoshF | TanhF | AsinhF | AcoshF | AtanhF
            | ErfF | ErfcF | PowF | Atan2F | RsqrtF | SinTurnsF | CosTurnsF | LogisticF | SiluF | SoftplusF
            | GeluErfF | GeluTanhF | SToF | UToF | FToS | FToU | ExtF | TruncFloat => self.service(inst, from, to),
        }
    }
}
