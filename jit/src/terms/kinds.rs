//! Tests of a term's kind or shape, which leave out what is known already.

use super::expander::{Expander, Form};
use super::fact::Fact;
use loomvm_lowering::bytecode::{Edge, Inst, Values};
use loomvm_spec::ScalarOp::{self, *};
use loomvm_spec::ids::{Block, RecordId, Value};
use loomvm_spec::term::{self, BIT_SIZE_WORD, KIND_MASK, KIND_SHIFT, Kind, Kinds, TermOp};
use loomvm_spec::{Op, Scalar, Ty};

/// Sets of terms that are not boxed, with the bits of a word that tell them and their value there.
const BY_WORD: [(Kinds, u64, u64); 7] = [
    (Kinds::CONS, term::BOXED_TAG, 0),
    (Kinds::SMALL, term::SMALL_TAG, term::SMALL_TAG),
    (Kinds::NIL, !0, term::NIL),
    (Kinds::EMPTY_TUPLE, !0, term::EMPTY_TUPLE),
    (Kinds::ATOM, term::ATOM_MASK, term::ATOM_TAG),
    (Kinds::BOOLEAN, !(term::TRUE ^ term::FALSE), term::FALSE),
    (Kinds::PID, term::SMALL_TAG, term::PID_TAG),
];

/// Sets of boxed terms, the widest first, with the first of the neighbouring kinds that they span, and how many.
const BY_HEADER: [(Kinds, Kind, u64); 11] = [
    (Kinds::BITSTRING, Kind::HeapBinary, 16),
    (Kinds::FLOAT.union(Kinds::BIGNUM), Kind::Float, 4),
    (Kinds::BIGNUM, Kind::PositiveBignum, 2),
    (Kinds::MAP, Kind::SmallMap, 2),
    (Kinds::REFERENCE, Kind::Reference, 2),
    (Kinds::BOXED_TUPLE, Kind::Tuple, 1),
    (Kinds::RECORD, Kind::Record, 1),
    (Kinds::CLOSURE, Kind::Closure, 1),
    (Kinds::ARRAY, Kind::Array, 1),
    (Kinds::SMALL_MAP, Kind::SmallMap, 1),
    (Kinds::FLOAT, Kind::Float, 1),
];

impl Expander<'_> {
    /// Expands an op that asks what a term is. The test misses for "no".
    pub fn test(&mut self, inst: &Inst) {
        let subject = inst.args[0];
        match inst.op {
            Op::Is(test) => self.guard_kinds(subject, test.kinds()),
            Op::RecordIs(record) => self.guard_record(subject, record),
            Op::HasHeader(header) => self.guard_header(subject, header),
            Op::Runs(function) => {
                let arity = self.facts.constant(inst.args[1]).expect("the arity is a constant");
                let closure = self.guard_closure(subject, arity as usize);
                let runs = self.field(closure, 1, Ty::I64);
                self.guard_with(Eq, runs, term::function_word(function) as i64);
            }
            _ => unreachable!("`{}` is no test", inst.op.name()),
        }
        let join = self.new_block();
        let truth = self.param(join, Ty::I1);
        self.answer(join, true);
        if self.enter_miss() {
            self.answer(join, false);
        }
        self.builder.block = join;
        self.define(inst, Form::Plain(truth));
    }

    /// Ends the block with a constant for `join`, by which jump threading leads it past the branch on that.
    pub fn answer(&mut self, join: Block, truth: bool) {
        let truth = self.builder.constant(Scalar::I1, truth.into());
        self.builder.jump(Edge::new(join, &[truth]));
    }

    /// Misses unless `value` is of one of `wanted`.
    pub fn guard_kinds(&mut self, value: Value, wanted: Kinds) {
        let (possible, subject) = match self.form(value) {
            Form::Float(_) => (Kinds::FLOAT, None),
            Form::Whole(..) if wanted & Kinds::INTEGER != Kinds::SMALL => (Kinds::INTEGER, None),
            Form::Rest(rest) => (self.fact(value).kinds, Some(rest.base)),
            _ => (self.fact(value).kinds, Some(self.plain(value))),
        };
        match subject {
            _ if wanted.contains(possible) => {}
            Some(subject) if wanted.intersects(possible) => self.tell_apart(value, subject, possible, wanted),
            _ => {
                self.is_hopeless = true;
                let never = self.builder.constant(Scalar::I1, 0);
                self.guard(never, true);
            }
        }
    }

    fn tell_apart(&mut self, value: Value, subject: Value, mut possible: Kinds, wanted: Kinds) {
        let (passed, word) = (self.new_block(), self.word_of(subject));
        let is_boxed_first = wanted.contains(Kinds::BOXED_TUPLE) && possible.contains(Kinds::BOXED_TUPLE);
        if is_boxed_first && (possible & wanted).contains(Kinds::EMPTY_TUPLE) {
            let (is_boxed, other) = (self.is_boxed(word), self.new_block());
            self.leave_if(is_boxed, false, Edge::new(other, &[]));
            self.guard_boxed_kinds(value, subject, possible & Kinds::BOXED, wanted);
            self.builder.jump(Edge::new(passed, &[]));
            (self.builder.block, possible) = (other, possible - Kinds::BOXED);
        }
        for (kinds, mask, bits) in BY_WORD {
            if possible.intersects(kinds) && wanted.contains(kinds & possible) {
                let is_one = self.has_bits(word, mask, bits);
                self.leave_if(is_one, true, Edge::new(passed, &[]));
                possible -= kinds;
            }
        }
        if (possible & wanted).is_empty() {
            let miss = self.miss_block();
            self.builder.jump(Edge::new(miss, &[]));
        } else {
            if !Kinds::BOXED.contains(possible) {
                let is_boxed = self.is_boxed(word);
                self.guard(is_boxed, true);
            }
            self.guard_boxed_kinds(value, subject, possible & Kinds::BOXED, wanted);
            self.builder.jump(Edge::new(passed, &[]));
        }
        self.builder.block = passed;
    }

    fn guard_boxed_kinds(&mut self, value: Value, boxed: Value, possible: Kinds, wanted: Kinds) {
        let loose = if wanted.contains(Kinds::BINARY) { wanted | Kinds::PARTIAL } else { wanted };
        if !loose.contains(possible) {
            let fits = |row: &&(Kinds, Kind, u64)| row.0 & possible == loose & possible;
            let &(_, first, count) = BY_HEADER.iter().find(fits).expect("each set that is asked for has a row");
            let header = self.field(boxed, 0, Ty::I64);
            let is_one = self.has_bits(header, KIND_MASK & !((count - 1) << KIND_SHIFT), term::header(first, 0));
            self.guard(is_one, true);
        }
        if loose != wanted && possible.contains(Kinds::PARTIAL) {
            let mut size = self.field(boxed, BIT_SIZE_WORD, Ty::I64);
            if let Form::Rest(rest) = self.form(value) {
                size = self.builder.binary(Sub, size, rest.offset);
            }
            let is_whole = self.has_bits(size, 7, 0);
            self.guard(is_whole, true);
        }
    }

    /// No other term has its lowest bit clear.
    pub fn is_boxed(&mut self, word: Value) -> Value {
        self.has_bits(word, term::LIST_TAG, 0)
    }

    /// Whether the bits of `mask` in `word` are `bits`.
    pub fn has_bits(&mut self, word: Value, mask: u64, bits: u64) -> Value {
        let is_low = mask.wrapping_add(1).is_power_of_two();
        let (word, bits) = if is_low { (self.builder.with(Sub, word, bits as i64), 0) } else { (word, bits) };
        let masked = if mask == !0 { word } else { self.builder.with(And, word, mask as i64) };
        let (op, bits): (ScalarOp, u64) = if mask.is_power_of_two() && bits != 0 { (Ne, 0) } else { (Eq, bits) };
        self.builder.with(op, masked, bits as i64)
    }

    /// Misses unless `value` is boxed, and gives it.
    pub fn guard_boxed(&mut self, value: Value) -> Value {
        let boxed = self.plain(value);
        if !self.fact(value).is(Kinds::BOXED) {
            let word = self.word_of(boxed);
            let is_boxed = self.is_boxed(word);
            self.guard(is_boxed, true);
        }
        boxed
    }

    fn guard_header(&mut self, value: Value, header: u64) {
        if !self.fact(value).may_be(Kinds::of_header(header)) {
            return self.guard_kinds(value, Kinds::of_header(header));
        }
        if self.fact(value).tuple_header() != Some(header) {
            let boxed = self.guard_boxed(value);
            let own = self.field(boxed, 0, Ty::I64);
            self.guard_with(Eq, own, header as i64);
        }
    }

    pub fn guard_record(&mut self, value: Value, record: RecordId) {
        let (known, record_type) = (self.fact(value), self.facts.world.constants.record_type(record));
        if known.is(Kinds::RECORD) && known.record == Some(record_type) {
            return;
        }
        if !known.is(Kinds::RECORD) {
            self.guard_header(value, self.record_header(record));
        }
        let boxed = self.plain(value);
        let own = self.field(boxed, 1, Ty::I64);
        self.guard_with(Eq, own, record_type as i64);
    }

    pub fn record_header(&self, record: RecordId) -> u64 {
        term::header(Kind::Record, 1 + self.facts.world.module.records[record].fields.len())
    }

    fn guard_closure(&mut self, value: Value, arity: usize) -> Value {
        self.guard_kinds(value, Kinds::CLOSURE);
        let closure = self.plain(value);
        let shape = self.field(closure, 2, Ty::I64);
        self.guard_with(Eq, shape, term::closure_shape(self.facts.world.constants.program(), arity) as i64);
        closure
    }

    /// The operands of an `apply` that need no more checks.
    pub fn checked_call(&mut self, operands: &[Value]) -> Values {
        let (plain, arity) = (self.plain_all(operands), operands.len() - 1);
        self.guard_closure(operands[arity], arity);
        self.facts.sharpen(operands[arity], Fact::of(Kinds::CLOSURE));
        let onward = self.builder.block;
        self.enter_miss();
        let arguments = match arity {
            0 => self.builder.word(term::EMPTY_TUPLE),
            _ => self.builder.value(Op::Construct(term::header(Kind::Tuple, arity)), &plain[..arity], Ty::Term),
        };
        self.builder.effect(Op::Term(TermOp::BadApply), &[plain[arity], arguments]);
        self.never_goes_on();
        self.builder.block = onward;
        plain
    }
}
