//! Writes new ops into a body.

use super::Defs;
use super::edit::Aliases;
use crate::bytecode::{Body, Edge, Exit, Hints, Inst, Terminator};
use loomvm_spec::ids::{Block, Loc, Value};
use loomvm_spec::op::Pattern;
use loomvm_spec::scalar::Form;
use loomvm_spec::term::TermOp;
use loomvm_spec::{Op, Scalar, ScalarOp, Ty};

/// Appends to one block. It simplifies next to nothing: the shared passes do that afterwards.
pub struct Builder<'a> {
    /// What it writes into.
    pub body: &'a mut Body,
    /// The block that it appends to.
    pub block: Block,
    /// The location of what it writes.
    pub loc: Loc,
}

#[allow(missing_docs)] // The undocumented ones write the op of their name.
impl<'a> Builder<'a> {
    /// Appends to `block`, at the location of its terminator.
    pub fn at_end(body: &'a mut Body, block: Block) -> Self {
        Self { loc: body.blocks[block].terminator.loc, body, block }
    }

    /// Appends an op.
    #[inline]
    pub fn push(&mut self, inst: Inst) {
        self.body.blocks[self.block].insts.push(inst);
    }

    /// Ends the block.
    pub fn end(&mut self, terminator: Terminator) {
        self.body.blocks[self.block].terminator = terminator;
    }

    /// Lets `write` fill and end a block that runs if `condition` holds, and goes on where it does not.
    pub fn if_then(&mut self, condition: Value, write: impl FnOnce(&mut Self)) {
        let [yes, no] = [(); 2].map(|()| self.body.new_block(self.loc));
        self.branch(condition, Edge::new(yes, &[]), Edge::new(no, &[]));
        self.block = yes;
        write(self);
        self.block = no;
    }

    /// Says that the block rarely runs.
    pub fn rarely(&mut self) {
        self.push(Inst { hints: Hints::COLD, ..Inst::new(Op::Rarely, &[], &[], self.loc) });
    }

    /// A constant term.
    pub fn word(&mut self, word: u64) -> Value {
        self.value(Op::Const(word), &[], Ty::Term)
    }

    /// An op on terms that has one result.
    pub fn term_op(&mut self, op: TermOp, args: &[Value]) -> Value {
        let [Pattern::Is(ty)] = *op.types().1 else { unreachable!("`{}` has not one result", op.name()) };
        self.value(Op::Term(op), args, ty)
    }

    /// Ends the block with a jump.
    #[inline]
    pub fn jump(&mut self, edge: Edge) {
        self.body.blocks[self.block].terminator = Terminator::jump(edge, self.loc);
    }

    /// Ends the block with a branch.
    #[inline]
    pub fn branch(&mut self, condition: Value, yes: Edge, no: Edge) {
        self.body.blocks[self.block].terminator = Terminator::new(Exit::Branch, &[condition], [yes, no], self.loc);
    }

    /// Takes `yes` if all `conditions` hold, testing each in a block of its own.
    pub fn branch_on_all(&mut self, conditions: &[Value], yes: Edge, no: &Edge) {
        for &condition in conditions {
            let next = self.body.new_block(self.loc);
            self.branch(condition, Edge::new(next, &[]), no.clone());
            self.block = next;
        }
        self.jump(yes);
    }

    /// An op with no result.
    #[inline]
    pub fn effect(&mut self, op: Op, args: &[Value]) {
        self.push(Inst::new(op, args, &[], self.loc));
    }

    /// An op with one result.
    #[inline]
    pub fn value(&mut self, op: Op, args: &[Value], ty: Ty) -> Value {
        let result = self.body.new_value(ty);
        self.push(Inst::new(op, args, &[result], self.loc));
        result
    }

    /// The number whose low bits these are.
    #[inline]
    pub fn constant(&mut self, ty: Scalar, bits: i64) -> Value {
        self.value(Op::Const(ty.canonical(bits as u64)), &[], ty.into())
    }

    /// The type of a number.
    #[inline]
    pub fn scalar_of(&self, value: Value) -> Scalar {
        self.body.types[value].scalar().expect("the value is a number")
    }

    /// A binary op or a comparison.
    pub fn binary(&mut self, op: ScalarOp, a: Value, b: Value) -> Value {
        self.value(Op::Scalar(op), &[a, b], if op.form() == Form::Compare { Ty::I1 } else { self.body.types[a] })
    }

    /// The same, with a constant on the right.
    pub fn with(&mut self, op: ScalarOp, a: Value, constant: i64) -> Value {
        if constant == 0 && matches!(op, ScalarOp::Add | ScalarOp::Sub) || constant == 1 && op == ScalarOp::Mul {
            return a;
        }
        let b = self.constant(self.scalar_of(a), constant);
        self.binary(op, a, b)
    }

    /// A conversion, or `a` itself if it has the type already.
    pub fn convert(&mut self, op: ScalarOp, a: Value, to: Scalar) -> Value {
        if self.scalar_of(a) == to { a } else { self.value(Op::Scalar(op), &[a], to.into()) }
    }
}

/// What becomes of an op.
pub enum Rewritten {
    /// It stays, after whatever was written.
    Kept,
    /// What was written does its job, and defines its results.
    Replaced,
    /// This value is its result.
    Value(Value),
}

impl From<Option<Value>> for Rewritten {
    fn from(value: Option<Value>) -> Self {
        value.map_or(Self::Kept, Self::Value)
    }
}

/// Offers every op to `rule`, with the definitions as they were before.
pub fn rewrite(body: &mut Body, mut rule: impl FnMut(&mut Builder<'_>, &Defs, &Inst) -> Rewritten) {
    let (defs, mut aliases, mut spare) = (Defs::new(body), Aliases::new(body), Vec::new());
    for block in body.blocks.keys() {
        // The builder appends to the block, so the old ops wait outside it. Those before the first change do not move.
        let mut old = std::mem::replace(&mut body.blocks[block].insts, spare);
        let mut apply =
            |body: &mut Body, inst: &Inst| match rule(&mut Builder { body, block, loc: inst.loc }, &defs, inst) {
                Rewritten::Kept => true,
                Rewritten::Replaced => false,
                Rewritten::Value(value) => {
                    aliases.set(inst.results[0], value);
                    false
                }
            };
        let mut is_kept = true;
        let first = old.iter().position(|inst| {
            is_kept = apply(body, inst);
            !is_kept || !body.blocks[block].insts.is_empty()
        });
        if let Some(first) = first {
            let mut rest = old.drain(first..);
            body.blocks[block].insts.reserve(rest.len() + 8);
            body.blocks[block].insts.extend(rest.next().filter(|_| is_kept));
            for inst in rest {
                if apply(body, &inst) {
                    body.blocks[block].insts.push(inst);
                }
            }
            old.append(&mut body.blocks[block].insts);
        }
        spare = std::mem::replace(&mut body.blocks[block].insts, old);
    }
    aliases.apply(body);
}
