//! Inline comparisons.

use super::arithmetic::Guess;
use super::expander::{Expander, Form};
use super::fact::{Range, is_within};
use loomvm_lowering::bytecode::{Edge, Inst};
use loomvm_spec::ids::Value;
use loomvm_spec::term::{BIT_SIZE_WORD, Constants, IMMEDIATE_TAG, Kinds, PRIMARY_MASK, TermOp};
use loomvm_spec::{Op, Scalar, ScalarOp, Ty};

/// The integers that an `f64` holds exactly.
const EXACT: Range = (-(1 << 53), 1 << 53);

pub fn is_empty_binary(constants: &dyn Constants, word: u64) -> bool {
    constants.kind(word) == Kinds::BINARY && constants.read(word, BIT_SIZE_WORD) == 0
}

impl Expander<'_> {
    pub fn compare(&mut self, op: TermOp, inst: &Inst, guess: Guess) -> Value {
        let (a, b) = (inst.args[0], inst.args[1]);
        let (left, right) = (self.fact(a), self.fact(b));
        let is_exact = op == TermOp::Eq
            || op == TermOp::Like && [left, right].iter().any(|fact| fact.is(Kinds::IMMEDIATE - Kinds::SMALL));
        let is_whole = |value: Value| matches!(self.form(value), Form::Whole(..));
        if is_exact && !(is_whole(a) && right.is(Kinds::INTEGER) || is_whole(b) && left.is(Kinds::INTEGER)) {
            return self.identical(a, b);
        }
        if self.is_on_floats(inst, guess) {
            let [a, b] = [a, b].map(|value| self.exact_float(value));
            return self.builder.binary(if op == TermOp::Lt { ScalarOp::OltF } else { ScalarOp::OeqF }, a, b);
        }
        let has_whole = is_whole(a) || is_whole(b);
        self.guard_smalls(a, b);
        let [a, b] = [a, b].map(|value| if has_whole { self.whole(value) } else { self.word(value) });
        self.builder.binary(if op == TermOp::Lt { ScalarOp::Slt } else { ScalarOp::Eq }, a, b)
    }

    fn exact_float(&mut self, value: Value) -> Value {
        if !self.fact(value).is(Kinds::INTEGER) {
            self.guard_float(value);
            return self.float(value);
        }
        self.guard_smalls(value, value);
        let whole = self.whole(value);
        if !is_within(self.range(value), EXACT) {
            let biased = self.builder.with(ScalarOp::Sub, whole, EXACT.0 as i64);
            self.guard_with(ScalarOp::Ule, biased, (EXACT.1 - EXACT.0) as i64);
        }
        self.builder.convert(ScalarOp::SToF, whole, Scalar::F64)
    }

    fn identical(&mut self, a: Value, b: Value) -> Value {
        let (left, right) = (self.fact(a), self.fact(b));
        if !left.may_be(right.kinds) {
            return self.builder.constant(Scalar::I1, 0);
        }
        if left.kinds == Kinds::FLOAT && right.kinds == Kinds::FLOAT {
            let [a, b] = [a, b]
                .map(|value| self.float(value))
                .map(|float| self.builder.convert(ScalarOp::Bitcast, float, Scalar::I64));
            return self.builder.binary(ScalarOp::Eq, a, b);
        }
        if let Some(is_empty) = self.is_empty_bits(a, b).or_else(|| self.is_empty_bits(b, a)) {
            return is_empty;
        }
        if left.is(Kinds::IMMEDIATE) || right.is(Kinds::IMMEDIATE) {
            // The base of a rest is an immediate just if that is.
            let [a, b] = [a, b].map(|value| match self.form(value) {
                Form::Rest(rest) => self.word_of(rest.base),
                _ => self.word(value),
            });
            return self.builder.binary(ScalarOp::Eq, a, b);
        }
        let (terms, join) = ([a, b].map(|value| self.plain(value)), self.new_block());
        let same = self.builder.value(Op::SameWord, &terms, Ty::I1);
        let [yes, no] = [1, 0].map(|truth| Edge::new(join, &[self.builder.constant(Scalar::I1, truth)]));
        self.leave_if(same, true, yes);
        for (term, _) in terms.into_iter().zip([left, right]).filter(|(_, fact)| fact.may_be(Kinds::IMMEDIATE)) {
            let word = self.word_of(term);
            let is_immediate = self.has_bits(word, PRIMARY_MASK, IMMEDIATE_TAG);
            self.leave_if(is_immediate, true, no.clone());
        }
        let miss = self.miss_block();
        self.builder.jump(Edge::new(miss, &[]));
        self.builder.block = join;
        self.param(join, Ty::I1)
    }

    /// Whether `value` has no bits, if `other` is the constant `<<>>`.
    fn is_empty_bits(&mut self, value: Value, other: Value) -> Option<Value> {
        self.facts.constant(other).filter(|&word| is_empty_binary(self.facts.world.constants, word))?;
        self.guard_kinds(value, Kinds::BITSTRING);
        let size = self.bit_size(value);
        Some(self.builder.with(ScalarOp::Eq, size, 0))
    }
}
