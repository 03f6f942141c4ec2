//! Writes a plan as instructions, and with that establishes the invariant that handlers rely on.

mod control;
mod steps;
mod terms;

use super::handlers::{closures::ApplySite, control::trap, words};
use super::inner_loops::{self, InnerLoop, Pins};
use super::instr::{ACC, COUNTER, IMM, Instr, SHORT, SLOT, Source};
use super::moves::{From, Move};
use super::plan::{Kind, Operand, Plan};
use super::registers::Handler;
use super::roots::LiveTerms;
use super::slots::Slots;
use crate::program::Linked;
use cranelift_entity::SecondaryMap;
use loomvm_lowering::analysis::{Cfg, Roots};
use loomvm_lowering::bytecode::Body;
use loomvm_lowering::opt::edit::table;
use loomvm_spec::Scalar;
use loomvm_spec::frame::{HEADER_SLOTS, SLOT_BYTES};
use loomvm_spec::ids::{Block, FuncId, Value};
use loomvm_spec::sites::{Site, TermRoots};

#[derive(Default)]
pub(super) struct Emitted {
    pub instrs: Vec<Instr>,
    pub tables: Vec<Box<[i64]>>,
    pub sites: Vec<Site>,
    pub loop_heads: Vec<(u32, Block)>,
    pub terms: TermRoots,
    pub handlers: Vec<(u32, FuncId)>,
    #[allow(clippy::vec_box)]
    pub applies: Vec<Box<ApplySite>>,
}

pub(super) fn emit(linked: &Linked, body: &Body, cfg: &Cfg, roots: &Roots, plan: &Plan, slots: &Slots) -> Emitted {
    let mut instrs = Vec::with_capacity(4 + plan.blocks.values().map(|block| block.steps.len()).sum::<usize>());
    instrs.push(Instr::new(trap));
    let mut emitter = Emitter {
        linked,
        body,
        cfg,
        plan,
        slots,
        out: Emitted { instrs, ..Emitted::default() },
        accumulators: Accumulators::default(),
        inherited: table(body.blocks.len()),
        pinned: Pins::default(),
        inner_loops: inner_loops::find(body, plan, slots),
        counter: None,
        transient: None,
        outgoing: 0,
        live_terms: LiveTerms::new(body, cfg, plan),
        links: control::Links::default(),
    };
    for (position, &block) in cfg.order().iter().enumerate() {
        emitter.live_terms.step = Some((block, 0));
        emitter.start_block(block, roots);
        let steps = &plan.blocks[block].steps;
        for (number, step) in steps.iter().enumerate() {
            emitter.live_terms.step = Some((block, number));
            match step.kind {
                Kind::Exit(exit) => emitter.exit(block, exit, step, cfg.order().get(position + 1).copied()),
                _ => emitter.step(step),
            }
        }
    }
    emitter.link();
    emitter.out.instrs[0].imm = ((slots.frame as usize + HEADER_SLOTS + emitter.outgoing) * SLOT_BYTES) as u64;
    Emitted { terms: emitter.live_terms.finish(slots), ..emitter.out }
}

/// The value that each accumulator is known to hold: of words, of `f64` and of `f32`.
#[derive(Clone, Copy, Default)]
struct Accumulators([Option<Value>; 3]);

impl Accumulators {
    fn of(&mut self, ty: Scalar) -> &mut Option<Value> {
        &mut self.0[usize::from(ty == Scalar::F64) + 2 * usize::from(ty == Scalar::F32)]
    }
}

struct Emitter<'a> {
    linked: &'a Linked,
    body: &'a Body,
    cfg: &'a Cfg,
    plan: &'a Plan,
    slots: &'a Slots,
    out: Emitted,
    accumulators: Accumulators,
    /// What the one edge into a block brings.
    inherited: SecondaryMap<Block, Accumulators>,
    inner_loops: SecondaryMap<Block, Option<InnerLoop>>,
    /// The buffers that are in registers in the current block.
    pinned: Pins,
    /// The value that the counter register holds in the current block.
    counter: Option<Value>,
    /// A result that the next instruction alone reads. If that takes it from the accumulator, the
    /// instruction at this index gets this handler, which does not store it.
    transient: Option<(Value, usize, Handler)>,
    /// The most slots that a call needs beyond its callee's header.
    outgoing: usize,
    live_terms: LiveTerms,
    links: control::Links,
}

fn offset(slot: u32) -> u32 {
    slot * SLOT_BYTES as u32
}

impl Emitter<'_> {
    fn position(&self) -> u32 {
        (self.out.instrs.len() * size_of::<Instr>()) as u32
    }

    fn push(&mut self, instr: Instr) {
        self.transient = None;
        self.out.instrs.push(instr);
    }

    /// The field of an operand: its slot, or the low half of its bits.
    fn field(&self, operand: Operand) -> u32 {
        match operand {
            Operand::Value(value) => offset(self.slots.of[value]),
            Operand::Constant(bits) => bits as u32,
        }
    }

    fn from(&self, operand: Operand) -> From {
        match operand {
            Operand::Value(value) => From::Slot(self.slots.of[value]),
            Operand::Constant(bits) => From::Constant(bits),
        }
    }

    fn is_accumulated(&mut self, operand: Operand, ty: Scalar) -> bool {
        operand.value().is_some() && *self.accumulators.of(ty) == operand.value()
    }

    /// The source of an operand that may be in the accumulator. The handler must then take it there.
    fn source(&mut self, operand: Operand, ty: Scalar, constant: Source) -> Source {
        if !self.is_accumulated(operand, ty) {
            return plain_source(operand, constant);
        }
        if let Some((_, index, handler)) = self.transient.take_if(|transient| Some(transient.0) == operand.value()) {
            self.out.instrs[index].handler = handler;
        }
        ACC
    }

    fn is_counter(&self, operand: Operand) -> bool {
        operand.value().is_some() && operand.value() == self.counter
    }

    /// As [`source`](Self::source) of a word, for a handler that can also read the counter register.
    fn index_source(&mut self, operand: Operand) -> Source {
        if self.is_counter(operand) { COUNTER } else { self.source(operand, Scalar::I64, SLOT) }
    }

    /// Writes moves that are already in order, several at a time where they fit.
    fn moves(&mut self, moves: &[Move]) {
        let mut rest = moves;
        while let Some((&first, later)) = rest.split_first() {
            if let Some((instr, count)) = run_of_moves(rest) {
                self.push(instr);
                rest = &rest[count..];
                continue;
            }
            let (mut instr, source) = single_move(first);
            rest = later;
            let second = later.first().map(|&(to, from)| match from {
                From::Slot(slot) => Some((to, offset(slot), SLOT)),
                From::Constant(bits) => i32::try_from(bits as i64).ok().map(|short| (to, short as u32, SHORT)),
            });
            if let Some((to, field, second_source)) = second.flatten() {
                (instr.handler, instr.b, instr.c) =
                    (chosen(words::move_two_handler([source, second_source])), field, offset(to));
                rest = &later[1..];
            }
            self.push(instr);
        }
    }
}

/// One instruction for the first moves, and their number, if they fill consecutive slots as arguments do.
fn run_of_moves(moves: &[Move]) -> Option<(Instr, usize)> {
    let (first, mut sources, mut count) = (moves[0].0, [0; words::LONGEST_RUN], 0);
    while let (Some(&(to, From::Slot(slot))), Some(source)) = (moves.get(count), sources.get_mut(count))
        && to == first + count as u32
    {
        (*source, count) = (offset(slot), count + 1);
    }
    let [a, b, c, low, high] = sources;
    let imm = u64::from(low) | u64::from(high) << 32;
    Some((Instr { handler: words::move_run_handler(count)?, dst: offset(first), a, b, c, imm }, count))
}

fn single_move((to, from): Move) -> (Instr, Source) {
    match from {
        From::Slot(slot) => (Instr { dst: offset(to), a: offset(slot), ..Instr::new(words::move_one::<SLOT>) }, SLOT),
        From::Constant(imm) => (Instr { dst: offset(to), imm, ..Instr::new(words::move_one::<IMM>) }, IMM),
    }
}

/// The source of an operand for which the handler has no accumulator form.
fn plain_source(operand: Operand, constant: Source) -> Source {
    if operand.value().is_some() { SLOT } else { constant }
}

/// The bits of the first constant among `operands`.
fn immediate(operands: &[Operand]) -> u64 {
    let bits = |operand: &Operand| if let &Operand::Constant(bits) = operand { Some(bits) } else { None };
    operands.iter().find_map(bits).unwrap_or(0)
}

fn chosen(handler: Option<Handler>) -> Handler {
    handler.expect("selection makes only steps that have a handler")
}
