//! Turns allocated instructions into bytes: the pool, the prologue, the blocks, the paths that rarely
//! run, and the jump tables, in that order.

mod order;
mod sequences;

use super::encode::{self, Assembler, Location};
use super::inst::{Address, Function, Inst, Kind, Rm};
use super::opcodes::*;
use super::registers::*;
use crate::allocate::{Allocation, Output, RegClass};
use crate::{Cpu, Error, Jit};
use dynasmrt::{DynamicLabel, DynasmApi, DynasmLabelApi, dynasm};
use loomvm_spec::frame::SLOT_BYTES;
use loomvm_spec::ids::{FuncId, Loc};
use loomvm_spec::sites::Site;
use loomvm_spec::{Scalar, Trap};
use std::ops::Range;

/// Frames and code must be addressable by 32-bit displacements.
const MOST_BYTES: usize = 1 << 30;
const LOOP_ALIGNMENT: usize = 32;

/// The pool starts with the addresses of the stubs that code leaves through: these three, then one for each trap.
const REFUSED_WORD: usize = 0;
const SAFEPOINT_WORD: usize = 1;
const REFILL_WORD: usize = 2;
const FAILED_WORDS: usize = 3;
const STUB_WORDS: usize = FAILED_WORDS + 4;

/// Code that is not at its address yet.
#[derive(Default)]
pub struct Image {
    pub bytes: Vec<u8>,
    pub instructions: Range<usize>,
    pub frame_slots: u32,
    pub sites: Vec<Site>,
    pub lines: Vec<(u32, Loc)>,
    /// The offset of each site at which a collection can happen, and its instruction.
    pub safepoints: Vec<(u32, usize)>,
    pub handlers: Vec<(u32, FuncId)>,
    /// The end of each six-byte call through the pool, and its target.
    far_calls: Vec<(usize, u64)>,
    /// The words that hold offsets in the code, and must hold addresses.
    tables: Range<usize>,
}

impl Image {
    /// Fits the code to its address, making calls direct where their targets are near enough.
    pub fn link(&self, bytes: &mut [u8], address: usize) {
        for &(end, target) in &self.far_calls {
            if let Ok(distance) = i32::try_from(target.wrapping_sub((address + end) as u64) as i64) {
                // An address-size prefix, which a call ignores, keeps the length.
                bytes[end - 6..end - 4].copy_from_slice(&[0x67, 0xE8]);
                bytes[end - 4..end].copy_from_slice(&distance.to_le_bytes());
            }
        }
        for word in bytes[self.tables.clone()].as_chunks_mut::<8>().0 {
            *word = (u64::from_le_bytes(*word) + address as u64).to_le_bytes();
        }
    }
}

type Deferred<'a> = Box<dyn FnOnce(&mut Emitter<'a>) + 'a>;

struct Emitter<'a> {
    ops: Assembler,
    image: Image,
    function: &'a Function,
    pool: Vec<u64>,
    has_avx: bool,
    entry: DynamicLabel,
    labels: Vec<DynamicLabel>,
    /// For each block, where a jump to it really goes: past blocks that have no code.
    destinations: Vec<usize>,
    deferred: Vec<(DynamicLabel, Loc, Deferred<'a>)>,
    tables: Vec<(DynamicLabel, Vec<DynamicLabel>)>,
}

pub fn emit(jit: &Jit, function: &Function, allocation: &Output, cell: usize) -> Result<Image, Error> {
    let frame_slots = function.first_spill as usize + allocation.slots as usize;
    if (frame_slots + function.outgoing_slots as usize) * SLOT_BYTES > MOST_BYTES {
        return Err(Error::TooLarge);
    }
    let (insts, blocks) = (function.graph.insts.len(), function.graph.blocks.len());
    let mut ops = Assembler::new_with_capacity(0, 128 + 8 * insts, 0, 0, 2 * blocks, 0, 2 * blocks);
    let stubs = [jit.stubs.refused, jit.stubs.safepoint, jit.stubs.refill].into_iter().chain(jit.stubs.failed);
    let mut emitter = Emitter {
        image: Image { frame_slots: frame_slots as u32, lines: Vec::with_capacity(insts), ..Image::default() },
        function,
        pool: stubs.map(|stub| stub as u64).chain(function.pool.iter().copied()).collect(),
        has_avx: jit.cpu >= Cpu::V3,
        entry: ops.new_dynamic_label(),
        labels: function.graph.blocks.iter().map(|_| ops.new_dynamic_label()).collect(),
        destinations: order::destinations(function, allocation),
        deferred: Vec::new(),
        tables: Vec::new(),
        ops,
    };
    emitter.pool.iter().for_each(|&word| emitter.ops.push_u64(word));
    emitter.ops.align(crate::memory::ALIGNMENT, 0);
    emitter.image.instructions.start = emitter.offset();
    emitter.prologue(cell);
    emitter.blocks(allocation);
    emitter.finish()
}

impl<'a> Emitter<'a> {
    fn offset(&self) -> usize {
        self.ops.offset().0
    }

    fn bind(&mut self, label: DynamicLabel) {
        self.ops.dynamic_label(label);
    }

    fn op(&mut self, opcode: Opcode, reg: u8, rm: Location) {
        encode::encode(&mut self.ops, opcode, reg, 0, rm, 0);
    }

    /// An instruction with no `reg` operand.
    fn unary(&mut self, opcode: Opcode, rm: Location, immediate: i32) {
        encode::encode(&mut self.ops, opcode, opcode.digit, 0, rm, immediate);
    }

    fn with_constant(&mut self, alu: Alu, rm: Location, constant: i32) {
        self.unary(alu.constant(constant).wide(true), rm, constant);
    }

    fn jump(&mut self, condition: impl Into<Option<Condition>>, label: DynamicLabel) {
        encode::jump(&mut self.ops, condition.into(), label);
    }

    /// The label of code that goes after all blocks.
    fn defer(&mut self, loc: Loc, code: impl FnOnce(&mut Self) + 'a) -> DynamicLabel {
        let label = self.ops.new_dynamic_label();
        self.deferred.push((label, loc, Box::new(code)));
        label
    }

    fn mark_line(&mut self, loc: Loc) {
        if self.image.lines.last().is_none_or(|line| line.1 != loc) {
            self.image.lines.push((self.offset() as u32, loc));
        }
    }

    /// Records a site at the return address of the call just emitted.
    fn site(&mut self, inst: &Inst) {
        let offset = self.offset() as u32;
        self.image.sites.push(Site { offset, held: inst.held, loc: inst.loc });
        if inst.may_collect && !self.function.graph.terms.is_empty() {
            let number = self.function.graph.insts.element_offset(inst).expect("it is one of the function's");
            self.image.safepoints.push((offset, number));
        }
    }

    fn call_word(&mut self, word: usize) {
        self.unary(CALL, Location::Earlier(word * 8), 0);
        self.image.far_calls.push((self.offset(), self.pool[word]));
    }

    /// Stops with a trap, or with a failure that the runtime has recorded.
    fn fail(&mut self, inst: &Inst, trap: Option<Trap>) {
        self.call_word(FAILED_WORDS + trap.map_or(0, |trap| trap as usize));
        self.site(inst);
    }

    fn fail_if(&mut self, condition: Condition, inst: &'a Inst, trap: Option<Trap>) {
        let label = self.defer(inst.loc, move |emitter| emitter.fail(inst, trap));
        self.jump(condition, label);
    }

    fn slot(slot: u32) -> Location {
        Location::at(FRAME, (slot as usize * SLOT_BYTES) as i32)
    }

    fn location(&self, allocation: Allocation) -> Location {
        match allocation {
            Allocation::Slot(spill) => Self::slot(self.function.first_spill + spill),
            Allocation::Register(register) => Location::Register(register.number()),
        }
    }

    fn address(&self, address: Address<u8>) -> Location {
        match address {
            Address::Sum { base, index, displacement } => Location::Memory { base, index, displacement },
            Address::Frame(slot) => Self::slot(slot),
            Address::Outgoing(slot) => Self::slot(self.image.frame_slots + slot),
            Address::Machine(offset) => Location::at(RSP, offset),
            Address::Pool(word) => Location::Earlier((STUB_WORDS + word as usize) * 8),
        }
    }

    fn prologue(&mut self, cell: usize) {
        let start = Loc::from_u32(0);
        self.mark_line(start);
        self.bind(self.entry);
        let refuse = self.defer(start, move |emitter| {
            encode::constant(&mut emitter.ops, RAX, cell as i64);
            emitter.unary(JUMP, Location::Earlier(REFUSED_WORD * 8), 0);
        });
        dynasm!(self.ops; .arch x64; pop QWORD [rbp]);
        self.op(LEA.wide(true), RAX, self.address(Address::Outgoing(self.function.outgoing_slots)));
        self.op(Alu::Cmp.into_reg().wide(true), RAX, Location::at(RSP, STACK_END_AT));
        self.jump(Condition::ABOVE, refuse);
        self.with_constant(Alu::Sub, Location::Register(REDUCTIONS), 1);
        self.jump(Condition::SIGN, refuse);
    }

    fn blocks(&mut self, allocation: &Output) {
        let function = self.function;
        let order = order::arrange(function, &self.destinations);
        for (position, &(block, is_aligned)) in order.iter().enumerate() {
            if is_aligned {
                self.align_loop();
            }
            self.bind(self.labels[block]);
            let insts = function.graph.blocks[block].insts.clone();
            let mut moves = allocation.moves(insts.clone()).iter().peekable();
            for number in insts {
                let inst = &function.graph.insts[number];
                self.mark_line(inst.loc);
                while let Some(each) = moves.next_if(|each| each.before == number) {
                    self.copy(each.from, each.to);
                }
                self.inst(inst, allocation.operands(number), block, order.get(position + 1).map(|next| next.0));
            }
        }
    }

    fn align_loop(&mut self) {
        let gap = self.offset().next_multiple_of(LOOP_ALIGNMENT) - self.offset();
        encode::padding(&mut self.ops, gap);
    }

    fn copy(&mut self, from: Allocation, to: Allocation) {
        let Some(either) = from.register().or(to.register()) else {
            self.unary(PUSH, self.location(from), 0);
            return self.unary(POP, self.location(to), 0);
        };
        let is_float = either.class() == RegClass::Float;
        let float = |opcode: Opcode| opcode.single(Scalar::F64).vex(self.has_avx);
        let (opcode, reg, rm) = match (is_float, from.register().is_some(), to.register().is_some()) {
            (true, true, true) => (MOVAPS.vex(self.has_avx), to, from),
            (true, false, _) => (float(LOAD_FLOAT), to, from),
            (true, true, false) => (float(STORE_FLOAT), from, to),
            (false, _, true) => (LOAD.wide(true), to, from),
            (false, _, false) => (STORE.wide(true), from, to),
        };
        self.op(opcode, register(reg), self.location(rm));
    }

    fn inst(&mut self, inst: &'a Inst, operands: &[Allocation], block: usize, next: Option<usize>) {
        let reg = |position: u8| register(operands[usize::from(position)]);
        let successor = |position: usize| self.destinations[self.function.graph.blocks[block].successors[position]];
        match inst.kind {
            Kind::Plain { opcode, reg: first, second, rm, immediate } => {
                let rm = match rm {
                    Rm::Operand(position) => self.location(operands[usize::from(position)]),
                    Rm::Memory(address) => self.address(address.map(reg)),
                };
                encode::encode(
                    &mut self.ops,
                    opcode,
                    first.map_or(opcode.digit, reg),
                    second.map_or(0, reg),
                    rm,
                    immediate,
                );
            }
            Kind::Nothing => {}
            Kind::Poll => {
                self.op(TEST.wide(true), REDUCTIONS, Location::Register(REDUCTIONS));
                self.safepoint_if(Condition::SIGN, inst);
            }
            Kind::SwapBytes => dynasm!(self.ops; .arch x64; bswap Rq(reg(0))),
            Kind::Reserve { words, refill } => self.reserve(inst, words, refill, [reg(0), reg(1), reg(2)]),
            Kind::Constant(bits) => encode::constant(&mut self.ops, reg(0), bits),
            Kind::MoveIf(condition) => {
                self.skip_if(condition.negated(), |emitter| emitter.copy(operands[2], operands[0]));
            }
            Kind::Extreme { ty, is_max, ignores_nan } => self.extreme(inst, ty, is_max, ignores_nan, reg(0), reg(2)),
            Kind::Divide { ty, is_signed, is_remainder } => self.divide(inst, ty, is_signed, is_remainder, reg(2)),
            Kind::Guard(condition, trap) => self.fail_if(condition, inst, Some(trap)),
            Kind::CheckIndex { ignored_bits, count, has_condition } => {
                let condition = has_condition.then(|| self.location(operands[operands.len() - 1]));
                self.check_index(
                    inst,
                    reg(0),
                    ignored_bits,
                    count.ok_or_else(|| self.location(operands[1])),
                    condition,
                );
            }
            Kind::Spend(amount) => self.spend(inst, amount.ok_or_else(|| self.location(operands[0]))),
            Kind::Retain(ty) => self.retain(ty, reg(0)),
            Kind::Protect => self.protect(reg(0)),
            Kind::Release(ty, finalize) => self.release(inst, ty, finalize),
            Kind::VectorLoop(ref program) => {
                self.vector_loop(program, reg(0), reg(2), |pointer| reg(3 + pointer as u8))
            }
            Kind::Call(callee, catches) => self.call(inst, callee, catches),
            Kind::TailCall(callee) => self.tail_call(callee),
            Kind::CallC { function, stack_words, spends } => self.call_c(inst, function, stack_words, RDX, spends),
            Kind::Jump => self.go_to(successor(0), next),
            Kind::Branch(condition) => {
                let (yes, no) = (successor(0), successor(1));
                // The conditional jump takes the back edge, if there is one.
                let is_inverted = Some(yes) == next || Some(no) != next && no <= block;
                let (condition, taken, other) =
                    if is_inverted { (condition.negated(), no, yes) } else { (condition, yes, no) };
                self.jump(condition, self.labels[taken]);
                self.go_to(other, next);
            }
            Kind::Table(ref cases) => {
                let labels = cases.iter().map(|&case| self.labels[successor(case as usize)]).collect();
                self.table(labels, reg(0), reg(1));
            }
            Kind::Return => dynasm!(self.ops; .arch x64; push QWORD [rbp]; ret),
            Kind::Trap(trap) => self.fail(inst, Some(trap)),
        }
    }

    fn go_to(&mut self, block: usize, next: Option<usize>) {
        if Some(block) != next {
            self.jump(None, self.labels[block]);
        }
    }

    fn table(&mut self, mut labels: Vec<DynamicLabel>, index: u8, scratch: u8) {
        let (default, table) = (labels.pop().expect("a table has a default"), self.ops.new_dynamic_label());
        self.with_constant(Alu::Cmp, Location::Register(index), labels.len() as i32);
        self.jump(Condition::ABOVE_OR_EQUAL, default);
        dynasm!(self.ops; .arch x64; lea Rq(scratch), [=>table]);
        self.unary(JUMP, Location::Memory { base: Some(scratch), index: Some((index, 3)), displacement: 0 }, 0);
        self.tables.push((table, labels));
    }

    fn finish(mut self) -> Result<Image, Error> {
        while let Some((label, loc, code)) = self.deferred.pop() {
            self.mark_line(loc);
            self.bind(label);
            code(&mut self);
        }
        // Keeps the last site's address inside the code.
        dynasm!(self.ops; .arch x64; ud2);
        self.image.instructions.end = self.offset();
        self.ops.align(8, 0xCC);
        let start = self.offset();
        for (table, labels) in std::mem::take(&mut self.tables) {
            self.bind(table);
            for label in labels {
                let target = self.ops.labels().resolve_dynamic(label).expect("every block is emitted");
                self.ops.push_u64(target.0 as u64);
            }
        }
        self.image.tables = start..self.offset();
        self.image.bytes = self.ops.finalize().ok().filter(|bytes| bytes.len() <= MOST_BYTES).ok_or(Error::TooLarge)?;
        Ok(self.image)
    }
}

fn register(allocation: Allocation) -> u8 {
    allocation.register().expect("the operand asked for a register").number()
}
