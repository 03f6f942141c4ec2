//! Instructions for the ends of blocks, and the resolving of their targets.

use super::{Emitter, chosen, plain_source, single_move};
use crate::interp::SAFEPOINT_MARK;
use crate::interp::handlers::{calls, control, words};
use crate::interp::instr::{ACC, COUNTER, IMM, Instr, SHORT, SLOT};
use crate::interp::moves::{self, From, Move};
use crate::interp::plan::{Exit, Kind, Operand, Step, Test};
use crate::interp::registers::Handler;
use crate::interp::roots::When;
use cranelift_entity::SecondaryMap;
use loomvm_lowering::analysis::Roots;
use loomvm_spec::Scalar::I64;
use loomvm_spec::ScalarOp;
use loomvm_spec::frame::HEADER_SLOTS;
use loomvm_spec::ids::{Block, Value};
use loomvm_spec::sites::Site;
use smallvec::SmallVec;

/// A switch has a table entry for each number in its range if at most this many fall to each key.
const MOST_ENTRIES_PER_KEY: u64 = 8;

/// How often the branch that ends a loop is written.
const MOST_COPIES: usize = 16;

/// An edge, as the moves that it needs and where it leads.
#[derive(Clone)]
struct Way {
    moves: Vec<Move>,
    target: Block,
    is_back: bool,
}

impl Way {
    fn label(&self) -> Label {
        if self.is_back { Label::Repeat(self.target) } else { Label::Block(self.target) }
    }
}

#[derive(Clone, Copy)]
enum Label {
    Block(Block),
    Repeat(Block),
    /// Code after the last block that makes an edge's moves.
    Detour(usize),
}

#[derive(Default)]
pub(super) struct Links {
    starts: SecondaryMap<Block, u32>,
    /// Where back edges lead: past the loading of the loop's registers.
    repeats: SecondaryMap<Block, u32>,
    detours: Vec<Way>,
    /// The index of each instruction whose `c` is a target.
    branches: Vec<(usize, Label)>,
    /// The index of each switch, the start of its table, and the targets that follow that.
    switches: Vec<(usize, Vec<i64>, Vec<Label>)>,
}

impl<'a> Emitter<'a> {
    pub(super) fn start_block(&mut self, block: Block, roots: &Roots) {
        self.links.starts[block] = self.position();
        (self.accumulators, self.transient) = (self.inherited[block], None);
        let inner = self.inner_loops[block];
        (self.counter, self.pinned) =
            inner.map_or_else(Default::default, |inner| (inner.counter.map(|counter| counter.0), inner.pins));
        if inner.is_some_and(|inner| inner.head == block) {
            self.enter_loop();
        }
        let offset = self.position();
        self.links.repeats[block] = offset;
        if self.cfg.predecessors(block).iter().any(|&from| self.cfg.is_retreating(from, block)) {
            let loc = self.body.blocks[block].first_loc();
            self.out.sites.push(Site { offset: offset + SAFEPOINT_MARK as u32, held: roots.on_entry(block), loc });
            self.live_terms.note(offset + SAFEPOINT_MARK as u32, When::Before);
            self.out.loop_heads.push((offset, block));
        }
    }

    fn enter_loop(&mut self) {
        let field = |value: Option<Value>| value.map_or(0, |value| self.field(Operand::Value(value)));
        let [b, c] = self.pinned.map(|pin| field(pin.map(|pin| pin.buffer)));
        let [first, second] = self.pinned.map(|pin| pin.map_or(control::NO_PIN, |pin| pin.is_written.into()));
        let handler = chosen(control::enter_loop_handler(self.counter.is_some(), first, second));
        self.push(Instr { a: field(self.counter), b, c, ..Instr::new(handler) });
    }

    /// `following` is the block that is written next.
    pub(super) fn exit(&mut self, block: Block, exit: Exit, step: &Step, following: Option<Block>) {
        let mut ways: SmallVec<[Way; 2]> =
            self.plan.blocks[block].edges.iter().map(|(target, args)| self.way(block, *target, args)).collect();
        let falls_through = |way: &Way| Some(way.target) == following;
        match exit {
            Exit::Jump => match self.lone_latch(&ways[0]).filter(|_| !falls_through(&ways[0])) {
                Some((exit, step)) => {
                    self.moves(&ways[0].moves);
                    (self.accumulators, self.transient) = Default::default();
                    return self.exit(ways[0].target, exit, step, following);
                }
                None => self.follow(&ways[0], following),
            },
            Exit::Branch(mut test) => {
                // The branch is best taken round a loop, or else to where nothing needs moving.
                let rank = |way: &Way| {
                    (way.is_back && way.moves.is_empty(), !falls_through(way) && !way.is_back, way.moves.is_empty())
                };
                if rank(&ways[1]) > rank(&ways[0]) {
                    ways.swap(0, 1);
                    test = test.negated();
                }
                let is_back = ways[0].is_back && ways[0].moves.is_empty() && !matches!(test, Test::Term { .. });
                let (instr, label) = (self.test(block, test, step, is_back), self.label(&ways[0], is_back));
                self.push_branch(instr, label);
                self.follow(&ways[1], following);
            }
            Exit::Switch(keys) => self.switch(step, &self.body.keys[keys], &ways),
            Exit::Return => self.leave(step),
            Exit::TailCall(callee) => self.tail_call(step, callee),
            Exit::Trap(trap) => self.push_step(step, Instr { imm: trap as u64, ..Instr::new(control::trap) }),
        }
        for way in ways.iter().filter(|way| self.cfg.predecessors(way.target).len() == 1) {
            self.inherited[way.target] = self.accumulators;
        }
    }

    /// The end of a join that only branches back to a loop's head. Doing that here saves the jump to it.
    fn lone_latch(&self, way: &Way) -> Option<(Exit, &'a Step)> {
        let (plan, cfg, join) = (self.plan, self.cfg, way.target);
        let [step @ Step { kind: Kind::Exit(exit @ Exit::Branch(test)), .. }] = &plan.blocks[join].steps[..] else {
            return None;
        };
        let sources = cfg.predecessors(join);
        let is_plain_join =
            (2..=MOST_COPIES).contains(&sources.len()) && sources.iter().all(|&from| !cfg.is_retreating(from, join));
        // A test of terms has a site, which belongs to its own block.
        (is_plain_join
            && !matches!(test, Test::Term { .. })
            && cfg.successors(join).iter().any(|&head| cfg.is_retreating(join, head)))
        .then_some((*exit, step))
    }

    fn way(&self, from: Block, target: Block, args: &[Operand]) -> Way {
        let pairs = self.body.blocks[target].params.iter().zip(args);
        let all = pairs.map(|(&param, &arg)| (self.slots.of[param], self.from(arg)));
        let parallel = all.filter(|&(to, from)| from != From::Slot(to)).collect();
        Way {
            moves: moves::sequence(parallel, self.slots.scratch),
            target,
            is_back: self.cfg.is_retreating(from, target),
        }
    }

    /// Where a branch must go to take `way`, given whether it spends a reduction itself.
    fn label(&mut self, way: &Way, spends: bool) -> Label {
        if way.moves.is_empty() && way.is_back == spends {
            return way.label();
        }
        self.links.detours.push(way.clone());
        Label::Detour(self.links.detours.len() - 1)
    }

    fn push_branch(&mut self, instr: Instr, label: Label) {
        self.links.branches.push((self.out.instrs.len(), label));
        self.push(instr);
    }

    fn follow(&mut self, way: &Way, following: Option<Block>) {
        // Two loop heads must not share an address, as each has its own site record.
        let is_empty_head =
            way.moves.is_empty() && self.out.loop_heads.last().is_some_and(|head| head.0 == self.position());
        if Some(way.target) == following && !is_empty_head {
            return self.moves(&way.moves);
        }
        let jump = match way.moves.split_last() {
            Some((&last, others)) => {
                self.moves(others);
                let (instr, source) = single_move(last);
                Instr { handler: chosen(words::move_and_jump_handler(source, way.is_back)), ..instr }
            }
            None => Instr::new(if way.is_back { control::jump::<true> } else { control::jump::<false> }),
        };
        self.push_branch(jump, way.label());
    }

    fn test(&mut self, block: Block, test: Test, step: &Step, is_back: bool) -> Instr {
        let inputs = &step.inputs;
        let counter =
            if self.inner_loops[block].and_then(|inner| inner.counter).is_some_and(|(_, latch)| latch == block) {
                COUNTER
            } else {
                SLOT
            };
        let (op, ty) = match test {
            Test::Compare { op, ty } => (op, ty),
            Test::Within { low, width } => {
                let source = self.source(inputs[0], I64, SLOT);
                let instr = Instr::new(chosen(control::within_handler(source, is_back)));
                return Instr {
                    b: self.field(inputs[0]),
                    imm: low,
                    dst: width as u32,
                    a: (width >> 32) as u32,
                    ..instr
                };
            }
            Test::Bits { .. } => (ScalarOp::And, I64),
            Test::Term { test, holds } => return self.term_test(test, holds, step),
            Test::Step { op, ty } => {
                let sources = [counter, plain_source(inputs[1], IMM), plain_source(inputs[2], SHORT)];
                return self.counting(step, control::step_handler(op, ty, sources, is_back));
            }
            Test::Stride { ahead } => {
                return self
                    .counting(step, control::stride_handler(ahead, [counter, plain_source(inputs[1], IMM)], is_back));
            }
        };
        let (op, [a, b]) = self.accumulator_first(op, ty, [inputs[0], inputs[1]]);
        let sources = [self.source(a, ty, SLOT), plain_source(b, IMM)];
        let handler = match test {
            Test::Bits { any } => control::test_bits_handler(any, sources, is_back),
            _ => control::compare_handler(op, ty, sources, is_back),
        };
        self.instr(chosen(handler), step, &[a, b])
    }

    /// A branch whose inputs are a counter, its step and a bound.
    fn counting(&mut self, step: &Step, handler: Option<Handler>) -> Instr {
        let inputs = &step.inputs;
        let imm = if let Operand::Constant(bits) = inputs[1] { bits } else { self.field(inputs[1]).into() };
        *self.accumulators.of(I64) = Some(step.outputs[0]);
        Instr { imm, ..self.instr(chosen(handler), step, &[inputs[0], inputs[2]]) }
    }

    fn switch(&mut self, step: &Step, keys: &[i64], ways: &[Way]) {
        let labels: Vec<Label> = ways.iter().map(|way| self.label(way, false)).collect();
        let (first, last) = (keys.first().copied().unwrap_or(0), keys.last().copied().unwrap_or(0));
        let mut instr = self.instr(control::switch_sparse, step, &step.inputs);
        let (start, labels) = if last.abs_diff(first) < MOST_ENTRIES_PER_KEY * keys.len() as u64 {
            let mut dense = vec![labels[keys.len()]; last.abs_diff(first) as usize + 2];
            keys.iter().zip(labels).for_each(|(key, label)| dense[key.abs_diff(first) as usize] = label);
            let is_accumulated = self.source(step.inputs[0], I64, SLOT) == ACC;
            instr.handler = if is_accumulated { control::switch_dense::<ACC> } else { control::switch_dense::<SLOT> };
            (vec![first], dense)
        } else {
            (keys.to_vec(), labels)
        };
        instr.b = labels.len() as u32 - 1;
        self.links.switches.push((self.out.instrs.len(), start, labels));
        self.push(instr);
    }

    fn leave(&mut self, step: &Step) {
        let c = self.plan.function.as_u32();
        if let [result] = step.inputs[..] {
            let handler = chosen(calls::return_handler(self.source(result, I64, IMM)));
            return self.push(Instr { c, ..self.instr(handler, step, &[result]) });
        }
        let parallel =
            (HEADER_SLOTS as u32..).zip(&step.inputs).map(|(slot, &result)| (slot, self.from(result))).collect();
        self.moves(&moves::sequence(parallel, self.slots.scratch));
        self.push(Instr { c, ..Instr::new(calls::return_slots) });
    }

    /// Writes the detours, and fills in every target.
    pub(super) fn link(&mut self) {
        let mut detour_starts = Vec::new();
        for way in std::mem::take(&mut self.links.detours) {
            detour_starts.push(self.position());
            self.follow(&way, None);
        }
        let distance = |index: usize, label: Label| {
            let start = match label {
                Label::Block(block) => self.links.starts[block],
                Label::Repeat(block) => self.links.repeats[block],
                Label::Detour(detour) => detour_starts[detour],
            };
            start.wrapping_sub((index * size_of::<Instr>()) as u32)
        };
        for &(index, label) in &self.links.branches {
            self.out.instrs[index].c = distance(index, label);
        }
        for (index, start, labels) in &self.links.switches {
            let table: Box<[i64]> =
                start.iter().copied().chain(labels.iter().map(|&label| distance(*index, label).into())).collect();
            self.out.tables.push(table);
            self.out.instrs[*index].imm = self.out.tables.last().map_or(0, |table| table.as_ptr() as u64);
        }
    }
}
