//! Buffer ops.

use super::emitter::Emitter;
use super::views::Term;
use loomvm_loom::ir::{self, Data, SourceOp};
use loomvm_spec::ids::Value;
use loomvm_spec::{Op, Scalar, ScalarOp, Ty};

impl<'a> Emitter<'_, 'a> {
    pub fn buffer_op(&mut self, op: &'a ir::Op) {
        let args = self.flatten(&op.operands);
        let align = op.clause("align").and_then(Data::int).unwrap_or(1) as u64;
        let result = match op.kind {
            SourceOp::Alloca => return self.direct(op, Op::Alloca(align)),
            SourceOp::BufferLength => return self.direct(op, Op::Length),
            SourceOp::BufferCopy => return self.direct(op, Op::CopyBytes),
            SourceOp::BufferCompare => return self.direct(op, Op::CompareBytes),
            SourceOp::BufferFence => return self.direct(op, Op::Fence),
            SourceOp::BufferFill => return self.effect(Op::Fill, &[args[1], args[2], args[0], args[3]]),
            SourceOp::BufferPack => return self.pack(op, &args),
            SourceOp::StoreByte => {
                let byte = self.convert(ScalarOp::Trunc, args[0], Scalar::I8);
                return self.effect(Op::Store, &[args[1], args[2], byte]);
            }
            SourceOp::LoadByte => {
                let byte = self.value(Op::Load, &args, Scalar::I8);
                self.convert(ScalarOp::ExtU, byte, Scalar::I32)
            }
            SourceOp::BufferConstant => self.data(op.bytes(), align),
            SourceOp::AllocaInit => {
                let (data, zero, length) = (self.data(op.bytes(), 1), self.int(0), self.int(op.bytes().len() as i64));
                let buffer = self.value(Op::Alloca(align), &[length], Ty::Buffer);
                self.effect(Op::CopyBytes, &[data, zero, buffer, zero, length]);
                buffer
            }
            SourceOp::BufferCompareAddress if op.text() == "eq" => return self.direct(op, Op::SameAddress),
            SourceOp::BufferCompareAddress => {
                let (same, truth) = (self.value(Op::SameAddress, &args, Ty::I1), self.constant(Scalar::I1, 1));
                self.compute(ScalarOp::Xor, &[same, truth])
            }
            SourceOp::BufferDistance => {
                let distance = self.compute(ScalarOp::Sub, &[args[1], args[3]]);
                self.convert(ScalarOp::Trunc, distance, self.lane(op.results.at(0)))
            }
            kind => unreachable!("`{}` is not a buffer op", kind.name()),
        };
        self.bind(op.results.at(0), &[result]);
    }

    fn data(&mut self, bytes: &'a [u8], align: u64) -> Value {
        let data = self.tables.constant(bytes, align);
        self.value(Op::Data(data), &[], Ty::Buffer)
    }

    fn pack(&mut self, op: &ir::Op, lengths: &[Value]) {
        let mut end = Term::Known(0);
        for ((&length, &align), result) in lengths.iter().zip(op.keys()).zip(op.results.skip(1).iter()) {
            let start = self.round_up(end, align);
            self.bind(result, &[start]);
            end = self.add(Term::Value(start), Term::Value(length));
        }
        let total = self.round_up(end, op.keys().iter().copied().max().unwrap_or(1));
        self.bind(op.results.at(0), &[total]);
    }

    fn round_up(&mut self, position: Term, align: i64) -> Value {
        let past = self.add(position, Term::Known(align - 1));
        let (past, mask) = (self.materialize(past), self.int(-align));
        self.compute(ScalarOp::And, &[past, mask])
    }
}
