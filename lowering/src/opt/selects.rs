//! If-conversion: a branch whose sides do little becomes `select`s, which cannot be mispredicted.
//!
//! Both sides' computations run. If the sides make matching bare accesses, each pair becomes one access
//! with selected operands, and each check is made to depend on the condition of its side. So is
//! each whole store, for the interpreter.

use super::Defs;
use super::edit::entry_counts;
use super::hoist::is_cheap;
use crate::bytecode::{Body, Edge, Exit, Inst, Terminator};
use loomvm_spec::ids::{Block, Loc, Value};
use loomvm_spec::{Effect, Op, ScalarOp, Ty};

/// What a branch is worth to a tier.
#[derive(Clone, Copy)]
pub struct Costs {
    /// The most ops, selects included, that replace one branch.
    most_ops: usize,
    /// The same where the condition comes from memory, and so is less likely to be predicted.
    most_ops_on_data: usize,
    /// Whether accesses are whole, with their checks, and a store may be given a condition.
    has_store_if: bool,
}

impl Costs {
    /// For code that is, or may come to be, compiled.
    pub const COMPILED: Self = Self { most_ops: 9, most_ops_on_data: 24, has_store_if: false };
    /// For code that is only interpreted, where each op costs about as much as a branch.
    pub const INTERPRETED: Self = Self { most_ops: 3, most_ops_on_data: 10, has_store_if: true };

    fn is_conditional_store(self, inst: &Inst) -> bool {
        self.has_store_if && inst.op == Op::Store && inst.hints.is_empty()
    }

    fn is_from_memory(self, defs: &Defs, value: Value, steps: u32) -> bool {
        defs.get(value).is_some_and(|def| {
            def.op == if self.has_store_if { Op::Load } else { Op::LoadAt }
                || steps > 0 && def.operands().iter().any(|&operand| self.is_from_memory(defs, operand, steps - 1))
        })
    }
}

/// Converts the innermost such branches of a body in reverse postorder. True if there were any.
pub fn convert_branches(body: &mut Body, costs: Costs) -> bool {
    let entries = entry_counts(body);
    let (mut defs, mut changed) = (None, false);
    for block in body.blocks.keys().rev() {
        let Terminator { exit: Exit::Branch, args, edges, loc } = &body.blocks[block].terminator else { continue };
        let (condition, loc) = (args[0], *loc);
        let [(yes_ops, yes), (no_ops, no)] =
            [0, 1].map(|side| side_of(body, &edges[side], entries[edges[side].target], costs));
        let differing = || yes.args.iter().zip(&no.args).filter(|(a, b)| a != b);
        if yes.target != no.target || differing().any(|(&a, _)| body.types[a].scalar().is_none()) {
            continue;
        }
        let size = yes_ops.len() + no_ops.len() + differing().count();
        let only_computes = yes_ops.iter().chain(no_ops).all(|inst| inst.op.effect() == Effect::Pure);
        let is_worth_it = only_computes && size <= costs.most_ops
            || size <= costs.most_ops_on_data
                && costs.is_from_memory(defs.get_or_insert_with(|| Defs::new(body)), condition, 3);
        if is_worth_it && accesses_match(body, yes_ops, no_ops) {
            let (sides, mut joined, others) = ([yes_ops.to_vec(), no_ops.to_vec()], yes.clone(), no.args.clone());
            let mut merger = Merger { body, block, condition, loc };
            merger.merge(sides);
            merger.choose(&mut joined.args, &others);
            body.blocks[block].terminator = Terminator::jump(joined, loc);
            changed = true;
        }
    }
    if changed {
        super::flow::remove_unreachable(body);
    }
    changed
}

fn is_access(inst: &Inst) -> bool {
    matches!(inst.op, Op::LoadAt | Op::StoreAt) && inst.hints.is_empty()
}

/// The ops that an edge leads through, if they can be merged with the other side's, and the edge after them.
fn side_of<'a>(body: &'a Body, edge: &'a Edge, entries: u32, costs: Costs) -> (&'a [Inst], &'a Edge) {
    let data = &body.blocks[edge.target];
    let is_mergeable = |inst: &Inst| match inst.op {
        Op::CheckIndex(_) => inst.args.len() == 2,
        Op::Store => costs.is_conditional_store(inst),
        op => {
            is_access(inst) || op.effect() == Effect::Pure && is_cheap(inst) && !body.types[inst.results[0]].is_handle()
        }
    };
    let is_side = entries == 1 && edge.args.is_empty() && data.terminator.exit == Exit::Jump;
    if is_side && data.insts.len() <= costs.most_ops_on_data && data.insts.iter().all(is_mergeable) {
        (&data.insts, &data.terminator.edges[0])
    } else {
        (&[], edge)
    }
}

fn accesses_match(body: &Body, yes: &[Inst], no: &[Inst]) -> bool {
    let shape = |inst: &Inst| {
        let element = inst.results.first().or(inst.args.last()).map(|&element| body.types[element]);
        (is_access(inst) || inst.op == Op::Store).then(|| (inst.op, inst.args[0], element))
    };
    yes.iter().filter_map(shape).eq(no.iter().filter_map(shape))
}

struct Merger<'a> {
    body: &'a mut Body,
    block: Block,
    condition: Value,
    loc: Loc,
}

impl Merger<'_> {
    fn push(&mut self, op: Op, args: &[Value], result: Value) -> Value {
        self.body.blocks[self.block].insts.push(Inst::new(op, args, &[result], self.loc));
        result
    }

    fn value(&mut self, op: Op, args: &[Value], ty: Ty) -> Value {
        let result = self.body.new_value(ty);
        self.push(op, args, result)
    }

    /// Replaces each of `values` that differs from the other side's by a choice between the two.
    fn choose(&mut self, values: &mut [Value], others: &[Value]) {
        for (value, &other) in values.iter_mut().zip(others).filter(|(a, b)| **a != **b) {
            *value = self.value(Op::Select, &[self.condition, *value, other], self.body.types[other]);
        }
    }

    fn merge(&mut self, sides: [Vec<Inst>; 2]) {
        let truth = self.value(Op::Const(1), &[], Ty::I1);
        let negated = self.value(Op::Scalar(ScalarOp::Xor), &[self.condition, truth], Ty::I1);
        let [mut yes, mut no] = sides.map(Vec::into_iter);
        while let (Some(mut access), Some(other)) =
            (self.until_access(&mut yes, self.condition), self.until_access(&mut no, negated))
        {
            self.choose(&mut access.args, &other.args);
            let loaded = access.results.first().copied();
            self.body.blocks[self.block].insts.push(access);
            if let Some(loaded) = loaded {
                self.push(Op::Scalar(ScalarOp::Bitcast), &[loaded], other.results[0]);
            }
        }
    }

    /// Takes the ops of a side up to its next access, and gives that.
    fn until_access(&mut self, side: &mut impl Iterator<Item = Inst>, is_taken: Value) -> Option<Inst> {
        for mut inst in side {
            match inst.op {
                Op::LoadAt | Op::StoreAt => return Some(inst),
                Op::CheckIndex(_) => inst.args.push(is_taken),
                Op::Store => {
                    inst.op = Op::StoreIf;
                    inst.args.push(is_taken);
                }
                _ => {}
            }
            self.body.blocks[self.block].insts.push(inst);
        }
        None
    }
}
