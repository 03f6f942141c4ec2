//! Chooses the steps of a function, so that it runs as few as possible.
//!
//! Blocks and ops are visited last to first. A step may take over the work of a pure op before it,
//! and an op that no step then needs is left out. Only ops of the same block are taken over, so
//! what is live between blocks stays as in the bytecode, which loop entries rely on.

mod access;
mod aliases;
mod arithmetic;
mod branch;
mod order;
mod terms;

pub(super) use aliases::aliases;

use super::plan::{Exit, Kind, Operand, Operands, Plan, PlannedBlock, Step, Test};
use crate::program::Linked;
use crate::runtime::buffers;
use cranelift_entity::{EntitySet, SecondaryMap};
use loomvm_lowering::analysis::{Cfg, Roots};
use loomvm_lowering::bytecode::{self, Body, Inst, Values};
use loomvm_lowering::opt::edit::table;
use loomvm_spec::frame::Runtime;
use loomvm_spec::ids::{Block, FuncId, Value};
use loomvm_spec::types::PROTECTED_BIT;
use loomvm_spec::{Effect, Op, Scalar, ScalarOp, Ty};
use smallvec::smallvec;

pub(super) fn select(
    linked: &Linked,
    function: FuncId,
    body: &Body,
    cfg: &Cfg,
    roots: &Roots,
    aliases: &EntitySet<Value>,
) -> Plan {
    let mut selector = Selector::new(linked, function, body, cfg, aliases);
    for &block in cfg.order().iter().rev() {
        let mut planned = selector.block(block, roots);
        order::delay_updates(&mut planned, body, |target| cfg.is_retreating(block, target));
        selector.plan.blocks[block] = planned;
    }
    selector.plan
}

struct Selector<'a> {
    linked: &'a Linked,
    body: &'a Body,
    definitions: SecondaryMap<Value, Option<(Block, &'a Inst)>>,
    /// For an alias, the value whose word it is.
    originals: SecondaryMap<Value, Option<Value>>,
    /// In the bytecode, with the uses of an alias counted for its original.
    uses: SecondaryMap<Value, u32>,
    /// The block being selected.
    current: Block,
    /// The result of an op of that block that a later step has taken over, although it is needed.
    absorbed: Option<Value>,
    plan: Plan,
}

impl<'a> Selector<'a> {
    fn new(linked: &'a Linked, function: FuncId, body: &'a Body, cfg: &Cfg, aliases: &EntitySet<Value>) -> Self {
        let values = body.types.len();
        let plan = Plan { function, blocks: table(body.blocks.len()), aliases: Vec::new(), use_counts: table(values) };
        let (definitions, originals, uses) = (table(values), table(values), table(values));
        let mut this = Self { linked, body, definitions, originals, uses, current: body.entry(), absorbed: None, plan };
        for &block in cfg.order() {
            let data = &body.blocks[block];
            for inst in &data.insts {
                if inst.results.first().is_some_and(|&result| aliases.contains(result))
                    && this.constant(inst.args[0]).is_none()
                {
                    let (alias, original) = (inst.results[0], this.original(inst.args[0]));
                    this.originals[alias] = Some(original);
                    this.plan.aliases.push((alias, original));
                } else {
                    inst.results.iter().for_each(|&result| this.definitions[result] = Some((block, inst)));
                    inst.args.iter().for_each(|&arg| this.count_use(arg));
                }
            }
            data.terminator.uses().for_each(|used| this.count_use(used));
        }
        this
    }

    fn count_use(&mut self, value: Value) {
        let original = self.original(value);
        self.uses[original] += 1;
    }

    fn is_alias(&self, inst: &Inst) -> bool {
        inst.results.first().is_some_and(|&result| self.originals[result].is_some())
    }

    fn original(&self, value: Value) -> Value {
        self.originals[value].unwrap_or(value)
    }

    /// The type by which handlers read a value's word.
    fn scalar(&self, value: Value) -> Scalar {
        self.body.types[value].scalar().unwrap_or(Scalar::I64)
    }

    fn constant(&self, value: Value) -> Option<u64> {
        match self.definitions[value]?.1.op {
            Op::Const(bits) => Some(bits),
            _ => None,
        }
    }

    /// The value in its slot.
    fn slot(&self, value: Value) -> Operand {
        Operand::Value(self.original(value))
    }

    /// The value, or its bits if it is a constant.
    fn operand(&self, value: Value) -> Operand {
        self.constant(value).map_or(self.slot(value), Operand::Constant)
    }

    /// The value, or its bits if it is a constant that fits a field.
    fn short_operand(&self, value: Value) -> Operand {
        let bits = self.constant(value).map(|bits| self.scalar(value).signed(bits));
        let is_short = bits.is_some_and(|bits| i32::try_from(bits).is_ok());
        match self.operand(value) {
            Operand::Constant(bits) if is_short => Operand::Constant(bits),
            _ => self.slot(value),
        }
    }

    /// The op that computes `value` in the current block.
    fn local(&self, value: Value) -> Option<&'a Inst> {
        self.definitions[self.original(value)].filter(|&(block, _)| block == self.current).map(|(_, inst)| inst)
    }

    /// A value with the same low bits as `value`, for a step that reads no others.
    fn untruncated(&self, value: Value) -> Value {
        // An alias may have widened the truncated value again.
        let is_truncation = |inst: &&Inst| {
            inst.op == Op::Scalar(ScalarOp::Trunc) && self.scalar(inst.results[0]).bits() >= self.scalar(value).bits()
        };
        self.local(value).filter(is_truncation).map_or(value, |inst| inst.args[0])
    }

    /// The scalar op that computes `value` in the current block, for this one use alone.
    fn private(&self, value: Value) -> Option<(ScalarOp, &'a Inst)> {
        let inst = self.local(value).filter(|_| self.uses[self.original(value)] == 1)?;
        match inst.op {
            Op::Scalar(op) if !op.can_trap() => Some((op, inst)),
            _ => None,
        }
    }

    fn need(&mut self, operands: &[Operand]) {
        operands.iter().filter_map(|operand| operand.value()).for_each(|value| self.plan.use_counts[value] += 1);
    }

    fn block(&mut self, block: Block, roots: &Roots) -> PlannedBlock {
        (self.current, self.absorbed) = (block, None);
        let data = &self.body.blocks[block];
        let terminator = &data.terminator;
        let edges: Vec<(Block, Operands)> = terminator
            .edges
            .iter()
            .map(|edge| (edge.target, edge.args.iter().map(|&arg| self.operand(arg)).collect()))
            .collect();
        edges.iter().for_each(|edge| self.need(&edge.1));
        let mut exit = self.exit(data);
        let taken_over = data.insts.last().filter(|_| matches!(exit.kind, Kind::Exit(Exit::Branch(Test::Term { .. }))));
        if taken_over.is_some() || matches!(terminator.exit, bytecode::Exit::Trap(_) | bytecode::Exit::TailApply) {
            exit.site =
                Some((roots.during(block, data.insts.len()), taken_over.map_or(terminator.loc, |inst| inst.loc)));
        }
        self.need(&exit.inputs);
        let mut steps = Vec::with_capacity(1 + data.insts.len());
        steps.push(exit);
        for (position, inst) in data.insts.iter().enumerate().rev() {
            if self.is_left_out(inst) {
                continue;
            }
            let (kind, inputs) = self.inst(inst);
            let site = inst.op.effect().can_fail().then(|| (roots.during(block, position), inst.loc));
            let step = Step { kind, inputs, outputs: inst.results.clone(), site };
            self.need(&step.inputs);
            let step = self.with_extension(step, &mut steps);
            steps.push(step);
        }
        steps.reverse();
        PlannedBlock { steps, edges }
    }

    fn is_left_out(&self, inst: &Inst) -> bool {
        let &[result] = &inst.results[..] else {
            return inst.op == Op::Release && !self.body.types[inst.args[0]].is_linear();
        };
        let is_taken_over = inst.op.effect() == Effect::Pure
            && !self.body.types[result].is_linear()
            && self.plan.use_counts[result] == 0
            && (self.uses[result] > 0 || inst.args.is_empty());
        is_taken_over || self.originals[result].is_some() || self.absorbed == Some(result)
    }

    fn exit(&mut self, data: &bytecode::BlockData) -> Step {
        let args = &data.terminator.args;
        let (exit, inputs) = match data.terminator.exit {
            bytecode::Exit::Jump => (Exit::Jump, Operands::new()),
            bytecode::Exit::Branch => {
                let (test, inputs) = self.term_test(args[0], data).unwrap_or_else(|| self.test(args[0], data));
                (Exit::Branch(test), inputs)
            }
            bytecode::Exit::Switch(keys) => (Exit::Switch(keys), smallvec![self.slot(args[0])]),
            bytecode::Exit::Return => (Exit::Return, args.iter().map(|&arg| self.operand(arg)).collect()),
            exit @ (bytecode::Exit::TailCall(_) | bytecode::Exit::TailApply) => {
                let callee = if let bytecode::Exit::TailCall(callee) = exit { Some(callee) } else { None };
                (Exit::TailCall(callee), args.iter().map(|&arg| self.operand(arg)).collect())
            }
            bytecode::Exit::Trap(trap) => (Exit::Trap(trap), Operands::new()),
        };
        Step { kind: Kind::Exit(exit), inputs, outputs: Values::from_iter(self.absorbed), site: None }
    }

    fn inst(&self, inst: &Inst) -> (Kind, Operands) {
        let types = &self.body.types;
        let slots = || inst.args.iter().map(|&arg| self.slot(arg)).collect();
        let word = |bits: u64| (Kind::Move, smallvec![Operand::Constant(bits)]);
        let with_constant = |op: ScalarOp, bits: u64| {
            (Kind::Binary { op, ty: Scalar::I64 }, smallvec![self.slot(inst.args[0]), Operand::Constant(bits)])
        };
        let null = |value: Value| if types[value].is_buffer() { buffers::null() as u64 } else { 0 };
        let operand_type = || types[inst.args[0]];
        let kind = match inst.op {
            Op::Const(bits) => return word(bits),
            Op::Null => return word(null(inst.results[0])),
            Op::Data(data) => return word(self.linked.data(data) as u64),
            Op::IsNull => return with_constant(ScalarOp::Eq, null(inst.args[0])),
            Op::Borrow => return with_constant(ScalarOp::And, !PROTECTED_BIT),
            Op::Scalar(op) => return self.scalar_op(op, inst).unwrap_or_else(|| (self.service(inst), slots())),
            Op::Select => return self.choice(inst),
            Op::Load | Op::Store => return self.access(inst),
            Op::StoreIf => return self.conditional_store(inst),
            Op::Spend => return (Kind::Spend, smallvec![self.operand(inst.args[0])]),
            Op::Call(callee) => return (Kind::Call(callee), inst.args.iter().map(|&arg| self.operand(arg)).collect()),
            Op::CallImport(import) => Kind::CallImport(import),
            Op::Require(trap) => Kind::Require(trap),
            Op::GlobalLoad(global) => Kind::GlobalLoad(global),
            Op::GlobalStore(global) => Kind::GlobalStore(global),
            Op::Protect => Kind::Protect,
            Op::Copy if operand_type() != Ty::Covered => Kind::Copy { pointer: operand_type().is_pointer() },
            Op::Copy | Op::Move | Op::TakeOver => Kind::Move,
            op if op.is_on_terms() || matches!(op, Op::Apply | Op::Try(_) | Op::Poll | Op::Retain) => {
                return self.term_step(inst);
            }
            Op::Release => Kind::Release { pointer: operand_type().is_pointer() },
            Op::Same => Kind::Same,
            Op::Length => Kind::Length,
            _ => self.service(inst),
        };
        (kind, slots())
    }

    fn service(&self, inst: &Inst) -> Kind {
        let first = |values: &[Value]| values.first().map_or(Scalar::I64, |&value| self.scalar(value));
        let (from, to) = match inst.op {
            Op::Scalar(_) => (first(&inst.args), first(&inst.results)),
            Op::Fill => (self.scalar(inst.args[2]), self.scalar(inst.args[2])),
            _ => (first(&inst.results), first(&inst.results)),
        };
        Kind::Service(self.linked.service(inst.op, from, to))
    }
}
