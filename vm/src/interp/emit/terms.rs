//! Instructions for the ops on terms, for closures and for tail calls.

use super::{Emitter, chosen, offset, plain_source};
use crate::interp::handlers::closures::{self, APPLIES, ApplySite};
use crate::interp::handlers::{control, terms};
use crate::interp::instr::{IMM, Instr, SLOT};
use crate::interp::moves::{self, From};
use crate::interp::plan::{Operand, Step, TermTest};
use crate::interp::registers::Handler;
use crate::interp::{SERVED_MARK, roots::When};
use loomvm_spec::Op;
use loomvm_spec::Scalar::I64;
use loomvm_spec::frame::{HEADER_SLOTS, Runtime};
use loomvm_spec::ids::{FuncId, RecordId};
use loomvm_spec::sites::Site;
use loomvm_spec::term::{self, Constants};

impl Emitter<'_> {
    pub(super) fn term_step(&mut self, op: Op, step: &Step) {
        let inputs = &step.inputs[..];
        match op {
            Op::Try(callee) => {
                self.call(step, callee);
                self.out.handlers.extend(self.out.sites.last().map(|site| (site.offset, callee)));
            }
            Op::Apply => {
                self.pass_arguments(step, 0);
                let instr = Instr { c: offset(self.slots.frame), ..self.applying(closures::apply, step) };
                self.live_terms.note(self.position(), When::During);
                self.call_out(step, instr);
            }
            Op::Retain => {
                let [a, ..] = self.fields(inputs);
                self.push(Instr { a, ..Instr::new(terms::retain) });
            }
            Op::Poll => {
                self.call_out(&Step { site: None, ..step.clone() }, self.instr(terms::poll, step, &[]));
                self.served(step);
            }
            Op::Construct(header) => self.construct(step, header),
            Op::Term(row) if terms::row_handler(row, [SLOT; 2]).is_some() => {
                let sources =
                    [self.source(inputs[0], I64, SLOT), inputs.get(1).map_or(SLOT, |&b| plain_source(b, IMM))];
                self.call_out(step, self.instr(chosen(terms::row_handler(row, sources)), step, inputs));
                if op.allocates() {
                    self.served(step);
                }
            }
            _ => self.term_service(op, step),
        }
    }

    /// The slots of up to three operands. Constants are first put where arguments go.
    fn fields(&mut self, operands: &[Operand]) -> [u32; 3] {
        let (mut fields, mut moves) = ([0; 3], Vec::new());
        for (position, &operand) in operands.iter().enumerate() {
            fields[position] = match self.from(operand) {
                From::Slot(slot) => offset(slot),
                constant => {
                    moves.push((self.outgoing_slot(position), constant));
                    offset(self.outgoing_slot(position))
                }
            };
        }
        self.moves(&moves);
        fields
    }

    fn construct(&mut self, step: &Step, header: u64) {
        let handlers: [Handler; 3] = [terms::construct::<1>, terms::construct::<2>, terms::construct::<3>];
        let (handler, [a, b, c]) = match handlers.get(step.inputs.len() - 1) {
            Some(&handler) => (handler, self.fields(&step.inputs)),
            None => {
                self.pass_arguments(step, 0);
                (terms::construct_many as Handler, [offset(self.outgoing_slot(0)), 0, 0])
            }
        };
        self.call_out(step, Instr { a, b, c, imm: header, ..self.instr(handler, step, &[]) });
    }

    fn record_type(&self, record: RecordId) -> u64 {
        self.linked.record_type(record)
    }

    fn term_service(&mut self, op: Op, step: &Step) {
        let [a, b, c] = self.fields(&step.inputs);
        let result = |position: usize| {
            offset(step.outputs.get(position).map_or(self.slots.scratch, |&value| self.slots.of[value]))
        };
        let (dst, more) = (result(0), [result(1), result(2)]);
        if let Op::RecordGet(field) = op {
            let imm = self.record_type(field.record);
            self.push(Instr { dst, a, b: 2 + field.index, imm, ..Instr::new(terms::field) });
        }
        let service = match op {
            Op::UnboxObject => self.linked.unbox_service(self.body.types[step.outputs[0]]),
            _ => self.linked.service(op, I64, I64),
        };
        let handler =
            chosen(terms::service_handler(step.inputs.len(), step.outputs.len().saturating_sub(1), op.allocates()));
        self.call_out(step, Instr { handler, dst, a, b, c, imm: service.function as usize as u64 });
        self.push(Instr { dst, a: more[0], b: more[1], imm: service.detail, ..Instr::new(control::trap) });
        if op.allocates() {
            self.served(step);
        }
    }

    /// Records the safepoint that may follow the instruction just written.
    fn served(&mut self, step: &Step) {
        let offset = self.position() - SERVED_MARK as u32;
        self.out.sites.extend(step.site.map(|(held, loc)| Site { offset, held, loc }));
        self.live_terms.note(offset, When::After);
    }

    fn applying(&mut self, handler: Handler, step: &Step) -> Instr {
        let (arity, (_, loc)) = (step.inputs.len() - 1, step.site.expect("a call can fail"));
        let shape = term::closure_shape(self.linked.serial, arity);
        let site = Box::new(ApplySite::new(loc, shape, &self.linked.functions[FuncId::from_u32(0)]));
        let imm = std::ptr::from_ref(&*site) as u64 | APPLIES;
        self.out.applies.push(site);
        Instr { b: arity as u32, imm, ..self.instr(handler, step, &[]) }
    }

    /// A tail call of `callee`, or else of a closure.
    pub(super) fn tail_call(&mut self, step: &Step, callee: Option<FuncId>) {
        let parallel = (HEADER_SLOTS as u32..).zip(&step.inputs).map(|(slot, &arg)| (slot, self.from(arg))).collect();
        self.moves(&moves::sequence(parallel, self.slots.scratch));
        let instr = match callee {
            Some(callee) => Instr {
                imm: std::ptr::from_ref(&self.linked.functions[callee]) as u64,
                ..Instr::new(closures::tail_call)
            },
            None => self.applying(closures::tail_apply, step),
        };
        self.push_step(step, instr);
    }

    /// A branch that is taken if the test's outcome is `holds`. It is written next.
    pub(super) fn term_test(&mut self, test: TermTest, holds: bool, step: &Step) -> Instr {
        let instr = self.instr(control::trap, step, &step.inputs);
        let (handler, imm) = match test {
            TermTest::Is(test) => (chosen(terms::is_handler(test)), 0),
            TermTest::HasHeader(header) => (terms::has_shape::<false> as Handler, header),
            TermTest::IsRecord(record) => (terms::has_shape::<true> as Handler, self.record_type(record)),
            TermTest::Compare(op) => {
                let offset = self.position();
                self.out.sites.extend(step.site.map(|(held, loc)| Site { offset, held, loc }));
                (chosen(terms::compare_handler(op, [0, 1].map(|side| plain_source(step.inputs[side], IMM)))), instr.imm)
            }
        };
        Instr { handler, dst: holds.into(), imm, ..instr }
    }
}
