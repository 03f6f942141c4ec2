//! The instructions that expand to several, some with a path that rarely runs.

use super::{Emitter, REFILL_WORD, SAFEPOINT_WORD, STUB_WORDS};
use crate::x64::encode::{self, Location};
use crate::x64::inst::{Address, Callee, Inst};
use crate::x64::opcodes::*;
use crate::x64::registers::*;
use crate::x64::vector::{Operand, Program, Step};
use dynasmrt::{DynamicLabel, DynasmApi, DynasmLabelApi, dynasm};
use loomvm_spec::frame::{BUMP_OFFSET, Context, SEEN_MARK, SLOT_BYTES};
use loomvm_spec::ids::FuncId;
use loomvm_spec::term::Bump;
use loomvm_spec::types::PROTECTED_BIT;
use loomvm_spec::{Scalar, Trap, Ty};
use std::mem::offset_of;

const _: () = assert!(offset_of!(loomvm_abi::Object, count) == 0 && PROTECTED_BIT == 1);

/// A constant, or else where the value is.
type Source = Result<i32, Location>;

impl<'a> Emitter<'a> {
    pub(super) fn skip_if(&mut self, condition: Condition, code: impl FnOnce(&mut Self)) {
        let after = self.ops.new_dynamic_label();
        self.jump(condition, after);
        code(self);
        self.bind(after);
    }

    /// If the condition holds, runs `rare` out of line, which jumps back to the label returned.
    fn detour(
        &mut self,
        condition: Condition,
        inst: &Inst,
        rare: impl FnOnce(&mut Self, DynamicLabel) + 'a,
    ) -> DynamicLabel {
        let back = self.ops.new_dynamic_label();
        let label = self.defer(inst.loc, move |emitter| rare(emitter, back));
        self.jump(condition, label);
        back
    }

    fn arithmetic(&mut self, alu: Alu, register: u8, source: Source) {
        match source {
            Ok(constant) => self.with_constant(alu, Location::Register(register), constant),
            Err(location) => self.op(alu.into_reg().wide(true), register, location),
        }
    }

    pub(super) fn extreme(&mut self, inst: &Inst, ty: Scalar, is_max: bool, ignores_nan: bool, a: u8, b: u8) {
        let (first, other) = (Location::Register(a), Location::Register(b));
        let compare = UCOMIS.packed(ty);
        self.op(compare, a, other);
        let back = self.detour(Condition::EQUAL, inst, move |emitter, back| {
            emitter.skip_if(Condition::PARITY, |emitter| {
                // Equal numbers differ at most in the sign of zero.
                emitter.op(if is_max { ANDPS } else { ORPS }, a, other);
                emitter.jump(None, back);
            });
            if ignores_nan {
                emitter.op(compare, a, first);
                emitter.jump(Condition::PARITY.negated(), back);
                emitter.op(MOVAPS, a, other);
                emitter.op(compare, a, first);
                emitter.jump(Condition::PARITY.negated(), back);
            }
            emitter.op(ADD_FLOAT.single(ty), a, other);
            emitter.jump(None, back);
        });
        self.op(if is_max { MAX_FLOAT } else { MIN_FLOAT }.single(ty), a, other);
        self.bind(back);
    }

    pub(super) fn divide(&mut self, inst: &'a Inst, ty: Scalar, is_signed: bool, is_remainder: bool, divisor: u8) {
        let rm = Location::Register(divisor);
        self.op(TEST.at(ty), divisor, rm);
        self.fail_if(Condition::EQUAL, inst, Some(Trap::Arithmetic));
        if !is_signed {
            encode::constant(&mut self.ops, RDX, 0);
            return self.unary(DIV.at(ty), rm, 0);
        }
        self.unary(Alu::Cmp.constant(-1).at(ty), rm, -1);
        let back = self.detour(Condition::EQUAL, inst, move |emitter, back| {
            if is_remainder {
                encode::constant(&mut emitter.ops, RDX, 0);
            } else {
                emitter.unary(NEG.at(ty), Location::Register(RAX), 0);
                emitter.fail_if(Condition::OVERFLOW, inst, Some(Trap::Arithmetic));
            }
            emitter.jump(None, back);
        });
        match ty {
            Scalar::I64 => dynasm!(self.ops; .arch x64; cqo),
            _ => dynasm!(self.ops; .arch x64; cdq),
        }
        self.unary(IDIV.at(ty), rm, 0);
        self.bind(back);
    }

    pub(super) fn check_index(
        &mut self,
        inst: &'a Inst,
        index: u8,
        ignored_bits: u8,
        count: Source,
        condition: Option<Location>,
    ) {
        self.arithmetic(Alu::Cmp, index, count);
        let back = self.detour(Condition::ABOVE_OR_EQUAL, inst, move |emitter, back| {
            if let Some(condition) = condition {
                emitter.unary(TEST_CONSTANT.exactly(Scalar::I8), condition, 1);
                emitter.jump(Condition::EQUAL, back);
            }
            if ignored_bits != 0 {
                let bits = ignored_bits as i8;
                dynasm!(emitter.ops; .arch x64; push Rq(index); shl Rq(index), bits; shr Rq(index), bits);
                emitter.arithmetic(Alu::Cmp, index, count);
                dynasm!(emitter.ops; .arch x64; pop Rq(index); jb =>back);
            }
            emitter.fail(inst, Some(Trap::OutOfBounds));
        });
        self.bind(back);
    }

    pub(super) fn spend(&mut self, inst: &'a Inst, amount: Source) {
        self.arithmetic(Alu::Sub, REDUCTIONS, amount);
        self.safepoint_if(Condition::LESS, inst);
    }

    pub(super) fn safepoint_if(&mut self, condition: Condition, inst: &'a Inst) {
        let back = self.detour(condition, inst, move |emitter, back| {
            emitter.call_word(SAFEPOINT_WORD);
            emitter.site(inst);
            emitter.jump(None, back);
        });
        self.bind(back);
    }

    /// The address is written last, so it may share a register with either scratch.
    pub(super) fn reserve(&mut self, inst: &Inst, words: u32, refill: u32, [address, context, top]: [u8; 3]) {
        let field = |offset: usize| Location::at(context, (BUMP_OFFSET + offset) as i32);
        let (bytes, again) = (words as i32 * SLOT_BYTES as i32, self.ops.new_dynamic_label());
        self.bind(again);
        self.op(LOAD.wide(true), context, Location::at(RSP, CONTEXT_AT));
        self.op(LOAD.wide(true), top, field(offset_of!(Bump, top)));
        self.with_constant(Alu::Add, Location::Register(top), bytes);
        self.op(Alu::Cmp.into_reg().wide(true), top, field(offset_of!(Bump, end)));
        let full = self.defer(inst.loc, move |emitter| {
            dynasm!(emitter.ops; .arch x64; push DWORD words as i32);
            emitter.unary(PUSH, emitter.address(Address::Pool(refill)), 0);
            emitter.call_word(REFILL_WORD);
            emitter.jump(None, again);
        });
        self.jump(Condition::ABOVE, full);
        self.op(STORE.wide(true), top, field(offset_of!(Bump, top)));
        self.op(LEA.wide(true), address, Location::at(top, -bytes));
    }

    /// Runs `code` if the word in `handle` holds a reference, giving it the offset of the count.
    fn if_counted(&mut self, ty: Ty, handle: u8, code: impl FnOnce(&mut Self, i8)) {
        let rm = Location::Register(handle);
        match ty {
            Ty::Ref(_) => self.op(TEST.wide(true), handle, rm),
            Ty::Ptr(_) => self.unary(TEST_CONSTANT.exactly(Scalar::I8), rm, PROTECTED_BIT as i32),
            _ => return code(self, 0),
        }
        self.skip_if(Condition::EQUAL, |emitter| code(emitter, -i8::from(ty.is_pointer())));
    }

    pub(super) fn retain(&mut self, ty: Ty, handle: u8) {
        self.if_counted(
            ty,
            handle,
            |emitter, count| dynasm!(emitter.ops; .arch x64; lock inc QWORD [BYTE Rq(handle) + count]),
        );
    }

    pub(super) fn protect(&mut self, pointer: u8) {
        dynasm!(self.ops; .arch x64
            ; test Rq(pointer), Rq(pointer)
            ; jz BYTE >done
            ; bts Rq(pointer), 0
            ; jc BYTE >done
            ; lock inc QWORD [BYTE Rq(pointer) - 1]
            ; done:
        );
    }

    /// See [`loomvm_abi::Object::release`].
    pub(super) fn release(&mut self, inst: &'a Inst, ty: Ty, finalize: u32) {
        self.if_counted(ty, RSI, |emitter, count| {
            if count != 0 {
                emitter.with_constant(Alu::Add, Location::Register(RSI), count.into());
            }
            let done = emitter.ops.new_dynamic_label();
            dynasm!(emitter.ops; .arch x64; cmp QWORD [rsi], 1; je BYTE >last; lock dec QWORD [rsi]; jnz =>done; last:);
            emitter.call_c(inst, finalize, 0, RAX, false);
            emitter.bind(done);
        });
    }

    pub(super) fn call(&mut self, inst: &Inst, callee: Callee, catches: Option<FuncId>) {
        let frame_bytes = (self.image.frame_slots as usize * SLOT_BYTES) as i32;
        self.with_constant(Alu::Add, Location::Register(FRAME), frame_bytes);
        if let Callee::Cell(cell) = callee {
            dynasm!(self.ops; .arch x64; mov rax, QWORD cell as i64);
        }
        // Only the direct call of itself has an odd length. The mark must be clear in the return address.
        if self.function.is_marked {
            let gap = (self.offset() + usize::from(matches!(callee, Callee::Itself))) & SEEN_MARK;
            encode::padding(&mut self.ops, gap);
        }
        match callee {
            Callee::Itself => dynasm!(self.ops; .arch x64; call =>self.entry),
            Callee::Direct(word) => self.call_word(STUB_WORDS + word as usize),
            Callee::Cell(_) | Callee::Computed => dynasm!(self.ops; .arch x64; call QWORD [rax]),
        }
        self.site(inst);
        self.image.handlers.extend(catches.map(|function| (self.ops.offset().0 as u32, function)));
        encode::padding(&mut self.ops, if self.function.is_marked { SEEN_MARK } else { 0 });
        self.with_constant(Alu::Sub, Location::Register(FRAME), frame_bytes);
    }

    /// The callee's prologue takes the return address off the machine stack again.
    pub(super) fn tail_call(&mut self, callee: Callee) {
        dynasm!(self.ops; .arch x64; push QWORD [rbp]);
        match callee {
            Callee::Itself => self.jump(None, self.entry),
            Callee::Direct(word) => self.unary(JUMP, self.address(Address::Pool(word)), 0),
            Callee::Cell(cell) => dynasm!(self.ops; .arch x64; mov rax, QWORD cell as i64; jmp QWORD [rax]),
            Callee::Computed => dynasm!(self.ops; .arch x64; jmp QWORD [rax]),
        }
    }

    pub(super) fn call_c(&mut self, inst: &'a Inst, function: u32, stack_words: u32, status: u8, spends: bool) {
        let reductions = Location::at(RDI, offset_of!(Context, reductions) as i32);
        self.op(LOAD.wide(true), RDI, Location::at(RSP, CONTEXT_AT));
        if spends {
            self.op(STORE.wide(true), REDUCTIONS, reductions);
        }
        let pushed = stack_words.next_multiple_of(2);
        for slot in (0..pushed).rev() {
            self.unary(PUSH, self.address(Address::Outgoing(slot.min(stack_words - 1))), 0);
        }
        self.call_word(STUB_WORDS + function as usize);
        if pushed != 0 {
            self.with_constant(Alu::Add, Location::Register(RSP), pushed as i32 * 8);
        }
        if spends {
            self.op(LOAD.wide(true), RDI, Location::at(RSP, CONTEXT_AT));
            self.op(LOAD.wide(true), REDUCTIONS, reductions);
        }
        self.op(TEST.wide(true), status, Location::Register(status));
        self.fail_if(Condition::NOT_EQUAL, inst, None);
    }

    pub(super) fn vector_loop(&mut self, program: &Program, counter: u8, end: u8, pointer: impl Fn(usize) -> u8) {
        let emit = |emitter: &mut Self, steps: &[Step]| {
            for &Step { opcode, reg, second, rm, mask, immediate, is_conditional } in steps {
                let rm = match rm {
                    Operand::Register(register) => Location::Register(register as u8),
                    Operand::Elements(place, size) => {
                        let (base, index) = (Some(pointer(place.pointer)), Some((counter, size.ilog2() as u8)));
                        Location::Memory { base, index, displacement: place.displacement }
                    }
                    Operand::Slot(slot) => emitter.address(Address::Outgoing(slot)),
                    Operand::Pool(word) => emitter.address(Address::Pool(word)),
                    Operand::Constant(_) => unreachable!("selection pools every constant"),
                };
                let (reg, second) = (reg.map_or(opcode.digit, |reg| reg as u8), second.unwrap_or(0) as u8);
                let immediate = mask.map_or(immediate.into(), |mask| (mask as i32) << 4);
                let step = |emitter: &mut Self| encode::encode(&mut emitter.ops, opcode, reg, second, rm, immediate);
                if is_conditional { emitter.skip_if(Condition::EQUAL, step) } else { step(emitter) }
            }
        };
        emit(self, &program.before);
        self.align_loop();
        let head = self.ops.new_dynamic_label();
        self.bind(head);
        emit(self, &program.trip);
        self.with_constant(Alu::Add, Location::Register(counter), program.advance);
        self.op(Alu::Cmp.into_reg().wide(true), counter, Location::Register(end));
        self.jump(Condition::NOT_EQUAL, head);
        emit(self, &program.after);
        dynasm!(self.ops; .arch x64; vzeroupper);
    }
}
