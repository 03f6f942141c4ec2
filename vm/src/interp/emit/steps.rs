//! Instructions for the steps within a block.

use super::{Accumulators, Emitter, chosen, immediate, offset, plain_source};
use crate::interp::handlers::memory::Place;
use crate::interp::handlers::{arithmetic, calls, control, memory, words};
use crate::interp::instr::{
    ACC, Addressing, COUNTER, FIRST_PIN, IMM, Instr, NARROW_SUM, SCALED_SUM, SECOND_PIN, SHORT, SLOT, SUM,
};
use crate::interp::moves::{From, Move};
use crate::interp::plan::{Kind, Operand, Step};
use crate::interp::registers::Handler;
use crate::interp::roots::When;
use loomvm_spec::Scalar::{self, I64};
use loomvm_spec::ScalarOp;
use loomvm_spec::frame::{HEADER_SLOTS, Service};
use loomvm_spec::ids::{FuncId, ImportId};
use loomvm_spec::sites::Site;
use smallvec::SmallVec;

impl Emitter<'_> {
    pub(super) fn step(&mut self, step: &Step) {
        let inputs = &step.inputs[..];
        let plain = |this: &Self, handler: Handler, imm: u64| Instr { imm, ..this.instr(handler, step, inputs) };
        let (instr, accumulator) = match step.kind {
            Kind::Move => return self.moves(&[(self.slots.of[step.outputs[0]], self.from(inputs[0]))]),
            Kind::Unary { op, from, to } => {
                let a = self.source(inputs[0], from, SLOT);
                let instr = self.instr(control::trap, step, inputs);
                return self.produce(step, instr, to, |keep| arithmetic::unary_handler(op, from, to, a, keep));
            }
            Kind::Binary { op, ty } => {
                let (op, operands) = self.accumulator_first(op, ty, [inputs[0], inputs[1]]);
                let reads_counter =
                    self.is_counter(operands[0]) && arithmetic::binary_handler(op, ty, [COUNTER, SLOT], true).is_some();
                let a = if reads_counter { COUNTER } else { self.source(operands[0], ty, IMM) };
                let b = if matches!(a, ACC | COUNTER) {
                    plain_source(operands[1], IMM)
                } else {
                    self.source(operands[1], ty, IMM)
                };
                let (instr, to) = (self.instr(control::trap, step, &operands), op.form().result(ty).unwrap_or(ty));
                return self.produce(step, instr, to, |keep| arithmetic::binary_handler(op, ty, [a, b], keep));
            }
            Kind::Fused { inner, outer, flip, ty } => {
                let (_, [a, b]) = self.accumulator_first(inner, ty, [inputs[0], inputs[1]]);
                let sources = [self.source(a, ty, SLOT), plain_source(b, IMM), self.source(inputs[2], ty, SHORT)];
                (
                    self.instr(
                        chosen(arithmetic::fused_handler(inner, outer, flip, ty, sources)),
                        step,
                        &[a, b, inputs[2]],
                    ),
                    Some(ty),
                )
            }
            Kind::DivideByPower => {
                let handler = if self.source(inputs[0], I64, SLOT) == ACC {
                    arithmetic::divide_by_power::<ACC>
                } else {
                    arithmetic::divide_by_power::<SLOT>
                };
                (self.instr(handler, step, inputs), Some(I64))
            }
            Kind::DivideByConstant { divisor, remainder } => {
                let handler = chosen(arithmetic::divide_handler(remainder, self.source(inputs[0], I64, SLOT)));
                let (imm, shift) = arithmetic::reciprocal(divisor);
                (Instr { b: shift, c: divisor, ..plain(self, handler, imm) }, Some(I64))
            }
            Kind::Select => {
                let sources = [(0, SLOT), (1, IMM), (2, SHORT)]
                    .map(|(input, constant)| self.source(inputs[input], I64, constant));
                (
                    self.instr(chosen(words::select_handler(sources)), step, &[inputs[1], inputs[2], inputs[0]]),
                    Some(I64),
                )
            }
            Kind::CompareAndSelect(op) => {
                let (op, [a, b]) = self.accumulator_first(op, I64, [inputs[0], inputs[1]]);
                let handler =
                    chosen(words::compare_and_select_handler(op, [self.source(a, I64, SLOT), plain_source(b, SHORT)]));
                let imm = u64::from(self.field(inputs[2])) | u64::from(self.field(inputs[3])) << 32;
                (Instr { imm, ..self.instr(handler, step, &[a, b]) }, Some(I64))
            }
            Kind::Load { ty, unsigned, mode, displacement } => {
                let (instr, place) = self.access(step, &inputs[1..], mode, displacement);
                return self.produce(step, instr, ty, |keep| memory::load_handler(ty, unsigned, place, keep));
            }
            Kind::Store { ty, mode, displacement } => {
                let (instr, place) = self.access(step, &inputs[2..], mode, displacement);
                let value = self.source(inputs[1], ty, SHORT);
                let handler = chosen(memory::store_handler(ty, place, value));
                (Instr { handler, dst: self.field(inputs[1]), ..instr }, None)
            }
            Kind::StoreIf { ty, mode, displacement } => {
                let instr = self.instr(chosen(memory::store_if_handler(ty, mode)), step, &inputs[3..]);
                let imm = u64::from(self.field(inputs[0])) << 32 | u64::from(displacement as u32);
                (Instr { c: self.field(inputs[1]), dst: self.field(inputs[2]), imm, ..instr }, None)
            }
            Kind::Spend => (self.instr(control::spend, step, inputs), None),
            Kind::Length => (plain(self, memory::length, 0), Some(I64)),
            Kind::GlobalLoad(global) => (plain(self, words::global_load, global.as_u32().into()), Some(I64)),
            Kind::GlobalStore(global) => (plain(self, words::global_store, global.as_u32().into()), None),
            Kind::Same => (plain(self, words::same, 0), Some(I64)),
            Kind::Protect => (plain(self, words::protect, 0), Some(I64)),
            Kind::Copy { pointer } => {
                (plain(self, if pointer { words::copy::<true> } else { words::copy::<false> }, 0), Some(I64))
            }
            Kind::Release { pointer } => {
                return self.call_out(
                    step,
                    plain(self, if pointer { words::release::<true> } else { words::release::<false> }, 0),
                );
            }
            Kind::Require(trap) => (plain(self, control::require, trap as u64), None),
            Kind::Service(service) => return self.service(step, service),
            Kind::Call(callee) => return self.call(step, callee),
            Kind::CallImport(import) => return self.call_import(step, import),
            Kind::Term(op) => return self.term_step(op, step),
            Kind::Exit(_) => unreachable!("an exit is the last step, and is written with its edges"),
        };
        self.push_step(step, instr);
        if let Some(ty) = accumulator {
            *self.accumulators.of(ty) = Some(step.outputs[0]);
        }
    }

    /// An instruction whose `a`, `b` and `c` are `operands`, and whose `dst` is the step's result.
    pub(super) fn instr(&self, handler: Handler, step: &Step, operands: &[Operand]) -> Instr {
        let field = |position: usize| operands.get(position).map_or(0, |&operand| self.field(operand));
        let dst = offset(if let [result] = step.outputs[..] { self.slots.of[result] } else { self.slots.scratch });
        Instr { handler, dst, a: field(0), b: field(1), c: field(2), imm: immediate(operands) }
    }

    pub(super) fn push_step(&mut self, step: &Step, instr: Instr) {
        let offset = self.position();
        self.out.sites.extend(step.site.map(|(held, loc)| Site { offset, held, loc }));
        self.push(instr);
    }

    /// Exchanges the operands if that is allowed and brings the accumulator, or else the counter, to the left.
    pub(super) fn accumulator_first(
        &mut self,
        op: ScalarOp,
        ty: Scalar,
        [a, b]: [Operand; 2],
    ) -> (ScalarOp, [Operand; 2]) {
        let is_better_left = self.is_accumulated(b, ty) || (self.is_counter(b) && !self.is_accumulated(a, ty));
        op.exchanged().filter(|_| is_better_left).map_or((op, [a, b]), |mirrored| (mirrored, [b, a]))
    }

    /// Writes an instruction that has a form which leaves its result in the accumulator only.
    fn produce(&mut self, step: &Step, instr: Instr, ty: Scalar, handler: impl Fn(bool) -> Option<Handler>) {
        let (result, index) = (step.outputs[0], self.out.instrs.len());
        self.push_step(step, Instr { handler: chosen(handler(true)), ..instr });
        *self.accumulators.of(ty) = Some(result);
        if self.plan.use_counts[result] == 1 {
            self.transient = Some((result, index, chosen(handler(false))));
        }
    }

    fn access(&mut self, step: &Step, parts: &[Operand], mode: Addressing, displacement: u64) -> (Instr, Place) {
        let swapped;
        let parts = if matches!(mode, SUM | SCALED_SUM | NARROW_SUM) {
            swapped = self.accumulator_first(ScalarOp::Add, I64, [parts[0], parts[1]]).1;
            &swapped
        } else {
            parts
        };
        let a = parts.first().map_or(SLOT, |&a| self.index_source(a));
        let pin =
            self.pinned.iter().position(|pin| pin.is_some_and(|pin| Operand::Value(pin.buffer) == step.inputs[0]));
        let buffer = pin.map_or(SLOT, |pin| [FIRST_PIN, SECOND_PIN][pin]);
        (
            Instr { c: self.field(step.inputs[0]), imm: displacement, ..self.instr(control::trap, step, parts) },
            Place { mode, a, buffer },
        )
    }

    /// Writes an instruction that loses the accumulators, and leaves a single result in that of words.
    pub(super) fn call_out(&mut self, step: &Step, instr: Instr) {
        self.push_step(step, instr);
        self.accumulators = Accumulators::default();
        if let [result] = step.outputs[..] {
            *self.accumulators.of(I64) = Some(result);
        }
    }

    fn service(&mut self, step: &Step, service: Service) {
        use calls::service as run;
        let handlers: [Handler; 6] = [run::<0>, run::<1>, run::<2>, run::<3>, run::<4>, run::<5>];
        let instr = self.instr(handlers[step.inputs.len()], step, &step.inputs);
        self.call_out(step, Instr { imm: service.function as usize as u64, ..instr });
        self.push(Instr {
            imm: service.detail,
            ..self.instr(control::trap, step, step.inputs.get(3..).unwrap_or_default())
        });
    }

    /// The slot of the callee's value at `position`, and with that a claim on the stack.
    pub(super) fn outgoing_slot(&mut self, position: usize) -> u32 {
        self.outgoing = self.outgoing.max(position + 1);
        self.slots.frame + (HEADER_SLOTS + position) as u32
    }

    pub(super) fn pass_arguments(&mut self, step: &Step, skipped: usize) {
        let moves: SmallVec<[Move; 8]> =
            (0..step.inputs.len()).map(|at| (self.outgoing_slot(at), self.from(step.inputs[at]))).collect();
        self.moves(&moves[skipped..]);
    }

    fn take_results(&mut self, step: &Step, first: usize) {
        let results = step.outputs.iter().enumerate();
        let moves: SmallVec<[Move; 8]> =
            results.map(|(at, &result)| (self.slots.of[result], From::Slot(self.outgoing_slot(first + at)))).collect();
        self.moves(&moves);
    }

    pub(super) fn call(&mut self, step: &Step, callee: FuncId) {
        let direct = if step.inputs.get(1).is_some_and(|second| second.value().is_none()) { 1 } else { 2 }
            .min(step.inputs.len());
        self.pass_arguments(step, direct);
        // A result passes through the callee's first slot when that returns to compiled code.
        self.outgoing_slot(0);
        let first = step.inputs.first().map_or(SLOT, |&first| self.source(first, I64, SHORT));
        let is_short =
            matches!(step.inputs.first(), Some(&Operand::Constant(bits)) if i32::try_from(bits as i64).is_ok());
        let mut instr = self.instr(control::trap, step, &step.inputs);
        if first == SHORT && !is_short {
            let slot = self.outgoing_slot(0);
            self.moves(&[(slot, self.from(step.inputs[0]))]);
            instr.a = offset(slot);
        }
        let handler = chosen(calls::call_handler(direct, if first == SHORT && !is_short { SLOT } else { first }));
        let imm = std::ptr::from_ref(&self.linked.functions[callee]) as u64;
        self.live_terms.note(self.position(), When::During);
        self.call_out(step, Instr { handler, c: offset(self.slots.frame), imm, ..instr });
        if step.outputs.len() > 1 {
            self.take_results(step, 0);
        }
    }

    fn call_import(&mut self, step: &Step, import: ImportId) {
        use calls::call_quick_import as quick;
        let binding = &self.linked.imports[import];
        let imm = std::ptr::from_ref(binding) as u64;
        if binding.is_quick() {
            let handlers: [Handler; 4] = [quick::<0>, quick::<1>, quick::<2>, quick::<3>];
            return self.call_out(step, Instr { imm, ..self.instr(handlers[step.inputs.len()], step, &step.inputs) });
        }
        self.pass_arguments(step, 0);
        let c = offset(self.outgoing_slot(0));
        self.push_step(step, Instr { c, imm, ..Instr::new(calls::call_import) });
        self.accumulators = Accumulators::default();
        self.take_results(step, step.inputs.len());
    }
}
