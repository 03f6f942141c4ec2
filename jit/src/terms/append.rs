//! Expands `bits.append` of a short integer or an ASCII character to a bitstring that ends its buffer.

use super::expander::{Expander, Form};
use loomvm_lowering::bytecode::{Hints, Inst};
use loomvm_spec::ScalarOp::*;
use loomvm_spec::frame::SLOT_BYTES;
use loomvm_spec::ids::Value;
use loomvm_spec::term::{self, BIT_SIZE_WORD, BOXED_TAG, CAPACITY_WORD, DATA_WORD, Kind, PARENT_WORD, Segment};
use loomvm_spec::{Op, Scalar, Ty};

/// The widest field that one stored word holds, wherever in a byte it starts.
const WIDEST: i64 = 56;
const SUB_BINARY: u64 = term::header(Kind::SubBinary, PARENT_WORD);

const fn offset(position: usize) -> i64 {
    (position * SLOT_BYTES) as i64 - BOXED_TAG as i64
}

impl Expander<'_> {
    /// A literal or a rest does not end a buffer that may grow.
    pub fn appends_inline(&self, segment: Segment, inst: &Inst) -> bool {
        let is_short = match (segment, self.fact(inst.args[2]).range) {
            (Segment::Utf8, _) => true,
            (Segment::UintBe | Segment::SintBe, (least, most)) => least <= WIDEST.into() && most >= 1,
            (Segment::UintLe | Segment::SintLe, (least, most)) => least == most && matches!(most, 8 | 16 | 24 | 32),
            _ => false,
        };
        is_short && self.facts.constant(inst.args[0]).is_none() && matches!(self.form(inst.args[0]), Form::Plain(_))
    }

    pub fn append(&mut self, segment: Segment, inst: &Inst) -> Value {
        let (bits, leading) = self.leading_bits(segment, inst);
        let subject = self.guard_boxed(inst.args[0]);
        let header = self.field(subject, 0, Ty::I64);
        self.guard_with(Eq, header, SUB_BINARY as i64);
        let [size, data] = [BIT_SIZE_WORD, DATA_WORD].map(|position| self.field(subject, position, Ty::I64));
        let parent = self.field(subject, PARENT_WORD, Ty::Term);
        let start = self.field(parent, DATA_WORD, Ty::I64);
        let [filled, capacity] = [BIT_SIZE_WORD, CAPACITY_WORD].map(|position| {
            let offset = self.int(offset(position));
            self.changing(Op::Field, [parent, offset], Ty::I64)
        });
        let skipped_bytes = self.builder.binary(Sub, data, start);
        let skipped = self.builder.with(Shl, skipped_bytes, 3);
        // What follows goes by `at`, which does not wait for the last append's store as `filled` does.
        let at = self.builder.binary(Add, skipped, size);
        let end = self.builder.binary(Add, at, bits);
        self.guard_that(Eq, at, filled);
        self.guard_that(Ule, end, capacity);

        let (byte, within) = (self.builder.with(ShrU, at, 3), self.builder.with(And, at, 7));
        let partial = self.changing(Op::LoadBits, [parent, byte], Scalar::I8.into());
        let kept = self.builder.convert(ExtU, partial, Scalar::I64);
        let placed = self.builder.binary(ShrU, leading, within);
        let swapped = self.builder.value(Op::SwapBytes, &[placed], Ty::I64);
        let (word, size_offset) = (self.builder.binary(Or, kept, swapped), self.int(offset(BIT_SIZE_WORD)));
        self.builder.value(Op::SetField, &[start, byte, word], Ty::I64);
        self.builder.value(Op::SetField, &[parent, size_offset, end], Ty::Term);
        let longer = self.builder.binary(Add, size, bits);
        self.builder.value(Op::Construct(SUB_BINARY), &[longer, data, parent], Ty::Term)
    }

    /// The size of the new field, and a word that has it in its most significant bits.
    fn leading_bits(&mut self, segment: Segment, inst: &Inst) -> (Value, Value) {
        self.guard_smalls(inst.args[1], inst.args[1]);
        let whole = self.whole(inst.args[1]);
        if segment == Segment::Utf8 {
            self.guard_with(Ule, whole, 0x7f);
            return (self.int(8), self.builder.with(Shl, whole, 56));
        }
        let (bits, width) = (self.plain(inst.args[2]), self.int(64));
        let below = self.builder.with(Sub, bits, 1);
        self.guard_with(Ult, below, WIDEST);
        let unused = self.builder.binary(Sub, width, bits);
        let leading = self.builder.binary(Shl, whole, unused);
        if matches!(segment, Segment::UintBe | Segment::SintBe) {
            return (bits, leading);
        }
        let truncated = self.builder.binary(ShrU, leading, unused);
        (bits, self.builder.value(Op::SwapBytes, &[truncated], Ty::I64))
    }

    /// A load of what appends change.
    fn changing(&mut self, op: Op, operands: [Value; 2], ty: Ty) -> Value {
        let value = self.builder.body.new_value(ty);
        self.builder.push(Inst { hints: Hints::VOLATILE, ..Inst::new(op, &operands, &[value], self.builder.loc) });
        value
    }
}
