//! Which ops have inline code, and that of the ones that look into a term.

use super::arithmetic::Guess;
use super::expander::{Expander, Form};
use loomvm_lowering::bytecode::{Edge, Hints, Inst};
use loomvm_spec::ScalarOp::{Or, Shl, ShrU, Sub, Uge, Ult};
use loomvm_spec::frame::SLOT_BYTES;
use loomvm_spec::ids::Value;
use loomvm_spec::term::{self, BIT_SIZE_WORD, COUNT_SHIFT, Kind, Kinds, LIST_TAG, TermOp};
use loomvm_spec::{Op, Scalar, ScalarOp, Ty};

impl Expander<'_> {
    pub fn has_inline_code(&self, inst: &Inst) -> bool {
        use TermOp::*;
        match inst.op {
            Op::Term(MapGet | MapPut | MapUpdate) => self.facts.constant(inst.args[1]).is_some(),
            Op::Term(op) => {
                op.is_arithmetic()
                    || matches!(op, Eq | Like | Lt | BoxInt | BoxFloat | BoxBool | UnboxInt | UnboxFloat | UnboxBool)
                    || matches!(op, Require | Element | With | Size | Head | Tail | Captured | ArrayGet | ArraySet)
            }
            Op::Append(segment) => self.appends_inline(segment, inst),
            op => matches!(op, Op::RecordGet(_) | Op::RecordWith(_)),
        }
    }

    /// Writes the inline code of an op of a region.
    pub fn inline(&mut self, inst: &Inst, guess: Guess) {
        use TermOp::*;
        let subject = inst.args[0];
        let plain = match inst.op {
            Op::Term(op) if op.is_arithmetic() => {
                let form = self.arithmetic(op, inst, guess);
                return self.define(inst, form);
            }
            Op::Term(BoxInt) => {
                let (whole, range) = (self.plain(subject), self.fact(subject).range);
                return self
                    .define(inst, Form::Whole(whole, if range.0 <= range.1 { range } else { super::fact::WORDS }));
            }
            Op::Term(BoxFloat) => {
                let float = self.plain(subject);
                return self.define(inst, Form::Float(float));
            }
            Op::Term(Require) => {
                let holds = self.plain(subject);
                return self.guard(holds, true);
            }
            Op::Term(ArraySet) => return self.set_in_array(inst),
            Op::Term(op @ (Eq | Like | Lt)) => self.compare(op, inst, guess),
            Op::Append(segment) => self.append(segment, inst),
            Op::Term(BoxBool) => self.boolean(subject),
            Op::Term(UnboxInt) => {
                self.guard_smalls(subject, subject);
                self.whole(subject)
            }
            Op::Term(UnboxFloat) => {
                self.guard_float(subject);
                self.float(subject)
            }
            Op::Term(UnboxBool) => {
                self.guard_kinds(subject, Kinds::BOOLEAN);
                let word = self.word(subject);
                self.builder.with(ScalarOp::Eq, word, term::TRUE as i64)
            }
            Op::Term(op @ (Head | Tail)) => {
                self.guard_kinds(subject, Kinds::CONS);
                let (cell, offset) =
                    (self.plain(subject), self.int(i64::from(op == Tail) * SLOT_BYTES as i64 - LIST_TAG as i64));
                self.builder.value(Op::Field, &[cell, offset], Ty::Term)
            }
            Op::Term(Element) => self.word_at(inst, Kind::Tuple, Hints::empty()),
            Op::Term(Captured) => self.word_at(inst, Kind::Closure, Hints::empty()),
            Op::Term(ArrayGet) => self.word_at(inst, Kind::Array, Hints::VOLATILE),
            Op::Term(Size) => self.size(subject),
            Op::RecordGet(field) => {
                self.guard_record(subject, field.record);
                let record = self.plain(subject);
                self.field(record, 2 + field.index as usize, Ty::Term)
            }
            Op::Term(MapGet) => self.cached_value(inst),
            Op::Term(With | MapPut | MapUpdate) | Op::RecordWith(_) => self.update(inst),
            _ => return self.copy(inst),
        };
        self.define(inst, Form::Plain(plain));
    }

    fn boolean(&mut self, truth: Value) -> Value {
        let truth = self.plain(truth);
        let bit = self.builder.convert(ScalarOp::ExtU, truth, Scalar::I64);
        let index = self.builder.with(Shl, bit, term::ATOM_SHIFT.into());
        let word = self.builder.with(Or, index, term::FALSE as i64);
        self.immediate(word)
    }

    /// Misses unless the first operand is a `kind` that has the element which the second names. Gives the
    /// operand and the element's offset.
    pub fn place(&mut self, inst: &Inst, kind: Kind) -> (Value, Value) {
        let (subject, index) = (inst.args[0], inst.args[1]);
        let leading = if kind == Kind::Closure { 2 } else { usize::from(kind == Kind::Array) };
        let (known, (least, most)) = (self.fact(subject), self.fact(index).range);
        self.guard_kinds(subject, Kinds::of_header(term::header(kind, 0)));
        let (boxed, index) = (self.plain(subject), self.plain(index));
        if kind != Kind::Tuple || least < 0 || most >= known.size.0 {
            let header = self.field(boxed, 0, Ty::I64);
            if least == most && (0..1 << 20).contains(&least) {
                self.guard_with(Uge, header, term::header(kind, leading + 1 + least as usize) as i64);
            } else {
                let words = self.builder.with(ShrU, header, COUNT_SHIFT.into());
                let count = self.builder.with(Sub, words, leading as i64);
                self.guard_that(Ult, index, count);
            }
        }
        (boxed, self.offset_of(index, 1 + leading))
    }

    fn word_at(&mut self, inst: &Inst, kind: Kind, hints: Hints) -> Value {
        let ((boxed, offset), word) = (self.place(inst, kind), self.builder.body.new_value(Ty::Term));
        self.builder.push(Inst { hints, ..Inst::new(Op::Field, &[boxed, offset], &[word], inst.loc) });
        word
    }

    /// A store needs no barrier if the term is an immediate or the array is young.
    fn set_in_array(&mut self, inst: &Inst) {
        let ((array, offset), element) = (self.place(inst, Kind::Array), self.plain(inst.args[2]));
        if !self.fact(inst.args[2]).is(Kinds::IMMEDIATE) {
            let (word, store) = (self.word_of(element), self.new_block());
            let is_immediate = self.has_bits(word, term::PRIMARY_MASK, term::IMMEDIATE_TAG);
            self.leave_if(is_immediate, true, Edge::new(store, &[]));
            let is_young = self.is_young(array);
            self.guard(is_young, true);
            self.builder.jump(Edge::new(store, &[]));
            self.builder.block = store;
        }
        self.builder.value(Op::SetField, &[array, offset, element], Ty::Term);
    }

    fn size(&mut self, subject: Value) -> Value {
        let known = self.fact(subject);
        if known.tuple_header().is_some() {
            return self.int(known.size.0 as i64);
        }
        if matches!(self.form(subject), Form::Rest(_)) || known.is(Kinds::BITSTRING) {
            self.guard_kinds(subject, Kinds::BITSTRING);
            return self.bit_size(subject);
        }
        // The header counts an array's identity and a small map's keys too.
        let kinds = [Kinds::ARRAY, Kinds::SMALL_MAP]
            .into_iter()
            .find(|&kinds| known.may_be(kinds) && !known.may_be(Kinds::TUPLE));
        self.guard_kinds(subject, kinds.unwrap_or(Kinds::BOXED_TUPLE));
        let boxed = self.plain(subject);
        let header = self.field(boxed, 0, Ty::I64);
        let words = self.builder.with(ShrU, header, COUNT_SHIFT.into());
        self.builder.with(Sub, words, kinds.is_some().into())
    }

    /// The size of a value that is known to be a bitstring.
    pub fn bit_size(&mut self, value: Value) -> Value {
        if let Form::Rest(rest) = self.form(value) {
            let size = self.field(rest.base, BIT_SIZE_WORD, Ty::I64);
            return self.builder.binary(Sub, size, rest.offset);
        }
        let bits = self.plain(value);
        self.field(bits, BIT_SIZE_WORD, Ty::I64)
    }
}
