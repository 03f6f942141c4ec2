//! Inline arithmetic on small integers and on floats.

use super::expander::{Expander, Form};
use super::fact::{Fact, Range, SMALLS, WORDS, integer_range, intersection, is_within};
use loomvm_lowering::bytecode::{Edge, Inst};
use loomvm_spec::ids::Value;
use loomvm_spec::term::{Kinds, SMALL_SHIFT, SMALL_TAG, TermOp};
use loomvm_spec::{Op, Scalar, ScalarOp, Ty};

/// What a version of a region takes an operand of unknown kind for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Guess {
    Integers,
    Floats,
}

const TAG: i64 = SMALL_TAG as i64;

impl Expander<'_> {
    /// Whether the two guesses give `inst` different code.
    pub fn may_guess_floats(&self, inst: &Inst) -> bool {
        use TermOp::*;
        let Op::Term(op @ (Add | Sub | Mul | Neg | Lt | Like)) = inst.op else { return false };
        let kinds = || inst.args.iter().map(|&arg| self.fact(arg).kinds);
        let mut are_floats = kinds().map(|kinds| kinds.contains(Kinds::FLOAT));
        // A float is often multiplied by an integer, but what an integer is added to is mostly one too.
        let is_possible = if op == Mul { are_floats.any(|may| may) } else { are_floats.all(|may| may) };
        is_possible && !kinds().any(|kinds| kinds == Kinds::FLOAT)
    }

    pub fn is_on_floats(&self, inst: &Inst, guess: Guess) -> bool {
        use TermOp::*;
        let has_float = inst.args.iter().any(|&arg| self.fact(arg).kinds == Kinds::FLOAT);
        match inst.op {
            Op::Term(Fdiv | Sqrt) => true,
            Op::Term(Add | Sub | Mul | Neg | Lt | Like) => {
                has_float || guess == Guess::Floats && self.may_guess_floats(inst)
            }
            _ => false,
        }
    }

    pub fn arithmetic(&mut self, op: TermOp, inst: &Inst, guess: Guess) -> Form {
        let (a, b) = (inst.args[0], inst.args[inst.args.len() - 1]);
        if self.is_on_floats(inst, guess) {
            return Form::Float(self.float_arithmetic(op, a, b));
        }
        self.guard_smalls(a, b);
        let is_tagged = |value: Value| !matches!(self.form(value), Form::Whole(..));
        let range = integer_range(op, Some(self.range(a)), Some(self.range(b)));
        match op {
            TermOp::Add | TermOp::Sub | TermOp::Band | TermOp::Bor | TermOp::Bxor if is_tagged(a) && is_tagged(b) => {
                let word = self.tagged_arithmetic(op, a, b, range.is_none_or(|range| !is_within(range, SMALLS)));
                Form::Plain(self.immediate(word))
            }
            _ => {
                let may_overflow = range.is_none_or(|range| !is_within(range, WORDS));
                let whole = self.whole_arithmetic(op, a, b, may_overflow);
                Form::Whole(whole, intersection(range.unwrap_or(WORDS), WORDS))
            }
        }
    }

    /// Records what inline code has made of `result`. A float that is not finite misses, unless it is
    /// sure to make one of the `later` results so.
    pub fn settle(&mut self, result: Value, is_output: bool, later: &[Inst]) {
        let fact = match self.form(result) {
            Form::Float(float) => {
                let spreads = |inst: &Inst| {
                    matches!(inst.op, Op::Term(TermOp::Add | TermOp::Sub | TermOp::Mul | TermOp::Neg | TermOp::Sqrt))
                };
                if is_output || !later.iter().any(|inst| spreads(inst) && inst.args.contains(&result)) {
                    let zero = self.builder.binary(ScalarOp::SubF, float, float);
                    self.guard_that(ScalarOp::OrdF, zero, zero);
                }
                Fact::of(Kinds::FLOAT)
            }
            Form::Whole(_, range) => Fact::integer(range),
            _ => Fact::of(Kinds::SMALL),
        };
        self.facts.sharpen(result, fact);
    }

    /// Misses unless each is an integer that inline code can hold.
    pub fn guard_smalls(&mut self, a: Value, b: Value) {
        let is_open = |value: Value| {
            let fact = self.fact(value);
            matches!(self.form(value), Form::Plain(_)) && fact.may_be(Kinds::SMALL) && !fact.is(Kinds::SMALL)
        };
        if a != b && is_open(a) && is_open(b) {
            let words = [a, b].map(|value| self.word(value));
            let both = self.builder.binary(ScalarOp::And, words[0], words[1]);
            let are_small = self.has_bits(both, SMALL_TAG, SMALL_TAG);
            self.guard(are_small, true);
            [a, b].into_iter().for_each(|value| self.facts.sharpen(value, Fact::of(Kinds::SMALL)));
        }
        for value in [a, b] {
            if !matches!(self.form(value), Form::Whole(..)) {
                self.guard_kinds(value, Kinds::SMALL);
                self.facts.sharpen(value, Fact::of(Kinds::SMALL));
            }
        }
    }

    /// The range of an integer that has been guarded.
    pub fn range(&self, value: Value) -> Range {
        match (self.form(value), self.fact(value).range) {
            (Form::Whole(_, range), _) => range,
            (_, range) if range.0 <= range.1 => range,
            _ => SMALLS,
        }
    }

    /// The `i64` of an integer that has been guarded.
    pub fn whole(&mut self, value: Value) -> Value {
        if let Form::Whole(whole, _) = self.form(value) {
            return whole;
        }
        let word = self.word(value);
        self.builder.with(ScalarOp::ShrS, word, SMALL_SHIFT.into())
    }

    fn tagged_arithmetic(&mut self, op: TermOp, a: Value, b: Value, may_overflow: bool) -> Value {
        let (a, b) = if op != TermOp::Sub && self.facts.constant(a).is_some() { (b, a) } else { (a, b) };
        let [a, b] = [a, b].map(|value| self.word(value));
        match op {
            TermOp::Band => self.builder.binary(ScalarOp::And, a, b),
            TermOp::Bor => self.builder.binary(ScalarOp::Or, a, b),
            _ => {
                let scaled = self.builder.with(ScalarOp::Sub, b, TAG);
                let op = if op == TermOp::Add {
                    ScalarOp::Add
                } else if op == TermOp::Sub {
                    ScalarOp::Sub
                } else {
                    ScalarOp::Xor
                };
                self.checked(op, a, scaled, may_overflow)
            }
        }
    }

    fn checked(&mut self, op: ScalarOp, a: Value, b: Value, may_overflow: bool) -> Value {
        if may_overflow && op != ScalarOp::Xor {
            let overflows = self.builder.value(Op::Overflows(op), &[a, b], Ty::I1);
            self.guard(overflows, false);
        }
        self.builder.binary(op, a, b)
    }

    fn whole_arithmetic(&mut self, op: TermOp, left: Value, right: Value, may_overflow: bool) -> Value {
        use ScalarOp::*;
        let (a, b, (least, most)) = (self.whole(left), self.whole(right), self.range(right));
        match op {
            TermOp::Add => self.checked(Add, a, b, may_overflow),
            TermOp::Sub => self.checked(Sub, a, b, may_overflow),
            TermOp::Mul => self.checked(Mul, a, b, may_overflow),
            TermOp::Neg => {
                let zero = self.int(0);
                self.checked(Sub, zero, a, may_overflow)
            }
            TermOp::Bnot => self.builder.with(Xor, a, -1),
            TermOp::Band => self.builder.binary(And, a, b),
            TermOp::Bor => self.builder.binary(Or, a, b),
            TermOp::Bxor => self.builder.binary(Xor, a, b),
            TermOp::Div | TermOp::Rem => {
                if least <= 0 && most >= -1 {
                    // One test keeps out both zero and -1, by which a quotient can overflow.
                    let above = self.builder.with(Add, b, 1);
                    self.guard_with(Ugt, above, 1);
                }
                let is_natural = self.range(left).0 >= 0 && least >= 0;
                let ops = if is_natural { [DivU, RemU] } else { [DivS, RemS] };
                self.builder.binary(ops[usize::from(op == TermOp::Rem)], a, b)
            }
            _ => {
                if least < 0 || most > 63 {
                    self.guard_with(Ult, b, 64);
                }
                let shifted = self.builder.binary(if op == TermOp::Bsl { Shl } else { ShrS }, a, b);
                if op == TermOp::Bsl && may_overflow {
                    let back = self.builder.binary(ShrS, shifted, b);
                    self.guard_that(Eq, back, a);
                }
                shifted
            }
        }
    }

    fn float_arithmetic(&mut self, op: TermOp, a: Value, b: Value) -> Value {
        use ScalarOp::*;
        let [a, b] = self.floats(a, b, matches!(op, TermOp::Fdiv | TermOp::Sqrt));
        match op {
            TermOp::Neg => self.builder.value(Op::Scalar(NegF), &[a], Ty::F64),
            TermOp::Sqrt => self.builder.value(Op::Scalar(SqrtF), &[a], Ty::F64),
            TermOp::Add => self.builder.binary(AddF, a, b),
            TermOp::Sub => self.builder.binary(SubF, a, b),
            TermOp::Mul => self.builder.binary(MulF, a, b),
            _ => self.builder.binary(DivF, a, b),
        }
    }

    /// Both as `f64`. Unless the op `takes_integers` alone too, one must be a float.
    fn floats(&mut self, a: Value, b: Value, takes_integers: bool) -> [Value; 2] {
        if !takes_integers && ![a, b].iter().any(|&value| self.fact(value).kinds == Kinds::FLOAT) {
            let open = [a, b].into_iter().find(|&value| self.fact(value).may_be(Kinds::FLOAT));
            self.guard_float(open.unwrap_or(a));
        }
        [a, b].map(|value| self.number(value))
    }

    pub fn guard_float(&mut self, value: Value) {
        self.guard_kinds(value, Kinds::FLOAT);
        self.facts.sharpen(value, Fact::of(Kinds::FLOAT));
    }

    /// The `f64` of a float or of a small integer.
    fn number(&mut self, value: Value) -> Value {
        let fact = self.fact(value);
        let convert = |this: &mut Self| {
            this.guard_smalls(value, value);
            let whole = this.whole(value);
            this.builder.convert(ScalarOp::SToF, whole, Scalar::F64)
        };
        if !fact.may_be(Kinds::FLOAT) {
            return convert(self);
        }
        if !fact.may_be(Kinds::SMALL) {
            self.guard_float(value);
            return self.float(value);
        }
        let (join, mark, miss) = (self.new_block(), self.facts.mark(), self.miss.take());
        let number = self.param(join, Ty::F64);
        self.guard_kinds(value, Kinds::FLOAT);
        let float = self.float(value);
        self.builder.jump(Edge::new(join, &[float]));
        self.enter_miss();
        self.miss = miss;
        let converted = convert(self);
        self.builder.jump(Edge::new(join, &[converted]));
        self.facts.forget(mark);
        self.builder.block = join;
        number
    }
}
