//! One forward walk that folds constants and branches, applies [algebra](super::algebra), and merges
//! equal computations, checks and loads.

use super::edit::{Aliases, table};
use super::memory::{self, REGIONS};
use super::{Def, Defs};
use crate::analysis::{Cfg, Dominators};
use crate::bytecode::{Body, Exit, Hints, Inst, Terminator};
use cranelift_entity::SecondaryMap;
use hashbrown::HashMap;
use loomvm_spec::ids::{Block, Loc, Value};
use loomvm_spec::{Effect, Op, ScalarOp, Ty};
use smallvec::SmallVec;

/// How many earlier copies of a computation are tried, which keeps the walk linear.
const CANDIDATES: usize = 6;

/// For each region of state, a number that changes whenever the state may have.
type Epochs = [u32; REGIONS];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    /// An op with its result type and the epoch of what it reads.
    Computed(Def, Ty, u32),
    /// An `i1` that a branch or a check has decided.
    Decided(Value),
}

/// What a block's parameter has received from the edges seen so far.
#[derive(Clone, Copy, Default)]
enum Received {
    #[default]
    Nothing,
    Only(Value),
    Several,
}

pub(super) struct Simplifier<'a> {
    pub body: &'a mut Body,
    pub defs: Defs,
    dominators: Dominators,
    aliases: Aliases,
    known: HashMap<Key, SmallVec<[(Block, Value); 1]>>,
    constants: HashMap<(Ty, u64), Value>,
    constant_insts: Vec<Inst>,
    received: SecondaryMap<Value, Received>,
    /// None for a block that no edge seen so far leads to.
    epochs_on_entry: SecondaryMap<Block, Option<Epochs>>,
    epochs: Epochs,
    last_epoch: u32,
    block: Block,
    loc: Loc,
    output: Vec<Inst>,
}

/// Simplifies `body`. It may leave blocks unreachable, and those may use undefined values.
pub fn simplify(body: &mut Body) {
    let cfg = Cfg::new(body);
    let mut simplifier = Simplifier {
        defs: Defs::none(body),
        dominators: Dominators::new(body),
        aliases: Aliases::new(body),
        known: HashMap::with_capacity(body.insts().count() + body.blocks.len()),
        constants: HashMap::with_capacity(14),
        constant_insts: Vec::with_capacity(14),
        received: table(body.types.len()),
        epochs_on_entry: table(body.blocks.len()),
        epochs: Epochs::default(),
        last_epoch: 0,
        block: body.entry(),
        loc: Loc::from_u32(0),
        output: Vec::new(),
        body,
    };
    simplifier.epochs_on_entry[simplifier.block] = Some(Epochs::default());
    for &block in cfg.order() {
        simplifier.visit(&cfg, block);
    }
    let Simplifier { aliases, constant_insts, .. } = simplifier;
    let entry = body.entry();
    body.blocks[entry].insts.splice(0..0, constant_insts);
    aliases.apply(body);
}

impl Simplifier<'_> {
    fn visit(&mut self, cfg: &Cfg, block: Block) {
        self.block = block;
        let mut later = cfg.predecessors(block).iter().filter(|&&from| cfg.is_retreating(from, block)).peekable();
        let is_revisited = later.peek().is_some();
        match self.epochs_on_entry[block] {
            Some(epochs) => self.epochs = epochs,
            None if later.all(|&from| self.dominators.dominates(block, from)) => return,
            None => {}
        }
        if is_revisited {
            self.clobber(u16::MAX);
        } else {
            for &param in &self.body.blocks[block].params {
                if let Received::Only(value) = self.received[param] {
                    self.aliases.set(param, value);
                }
            }
        }
        if let [from] = *cfg.predecessors(block)
            && let Terminator { exit: Exit::Branch, args, edges, .. } = &self.body.blocks[from].terminator
        {
            self.decide(args[0], edges[0].target == block);
        }
        let insts = std::mem::take(&mut self.body.blocks[block].insts);
        self.output.reserve(insts.len());
        for inst in insts {
            self.inst(inst);
        }
        self.terminator();
        self.body.blocks[block].insts = std::mem::take(&mut self.output);
    }

    fn operand(&mut self, value: Value) -> Value {
        let value = self.aliases.resolve(value);
        if self.body.types[value] == Ty::I1 { self.find(Key::Decided(value)).unwrap_or(value) } else { value }
    }

    fn inst(&mut self, mut inst: Inst) {
        self.loc = inst.loc;
        for arg in &mut inst.args {
            *arg = self.operand(*arg);
        }
        if matches!(inst.op, Op::Load | Op::Store) {
            inst.args[1] = self.offset(inst.args[1]);
        }
        let result = inst.results.first().copied();
        let is_computation = matches!(inst.op.effect(), Effect::Pure | Effect::Traps) && inst.args.len() <= 3;
        match result {
            Some(result) if is_computation && !self.body.types[result].is_handle() => {
                let value = self.compute(Def::new(inst.op, &inst.args), self.body.types[result], Some(result));
                if value != result {
                    self.aliases.set(result, value);
                }
            }
            None if is_computation => self.check(inst),
            _ => self.effect(inst),
        }
    }

    fn check(&mut self, inst: Inst) {
        let constant = |position: usize| self.defs.constant(inst.args[position]).map(|bits| bits as u64);
        let passes = match inst.op {
            Op::Require(_) => constant(0) == Some(1),
            _ => constant(0).zip(constant(1)).is_some_and(|(index, count)| index < count),
        };
        let key = Key::Computed(Def::new(inst.op, &inst.args), Ty::I1, 0);
        if passes || self.find(key).is_some() {
            return;
        }
        self.remember(key, inst.args[0]);
        if let Op::Require(_) = inst.op {
            self.decide(inst.args[0], true);
        }
        self.output.push(inst);
    }

    fn effect(&mut self, inst: Inst) {
        if let Some(region) = memory::read(&inst, &self.body.types) {
            let result = inst.results[0];
            let key = Key::Computed(Def::new(inst.op, &inst.args), self.body.types[result], self.epochs[region]);
            if let Some(earlier) = self.find(key) {
                return self.aliases.set(result, earlier);
            }
            self.remember(key, result);
        }
        let written = memory::written(&inst, &self.body.types);
        self.clobber(written);
        let reads_back = match inst.op {
            _ if inst.hints.contains(Hints::VOLATILE) => None,
            Op::Store => Some(Op::Load),
            Op::StoreAt => Some(Op::LoadAt),
            Op::GlobalStore(global) => Some(Op::GlobalLoad(global)),
            _ => None,
        };
        if let Some((load, (&value, place))) = reads_back.zip(inst.args.split_last()) {
            let epoch = self.epochs[written.trailing_zeros() as usize];
            self.remember(Key::Computed(Def::new(load, place), self.body.types[value], epoch), value);
        }
        if let [result] = inst.results[..] {
            self.defs.set(result, Def::new(inst.op, &inst.args));
        }
        self.output.push(inst);
    }

    fn clobber(&mut self, regions: u16) {
        if regions != 0 {
            self.last_epoch += 1;
            for region in (0..REGIONS).filter(|region| regions >> region & 1 != 0) {
                self.epochs[region] = self.last_epoch;
            }
        }
    }

    fn terminator(&mut self) {
        let placeholder = Terminator::new(Exit::Return, &[], [], self.loc);
        let mut terminator = std::mem::replace(&mut self.body.blocks[self.block].terminator, placeholder);
        for value in terminator.uses_mut() {
            *value = self.operand(*value);
        }
        if terminator.exit == Exit::Branch {
            for (edge, truth) in terminator.edges.iter_mut().zip([1, 0]) {
                for arg in edge.args.iter_mut().filter(|arg| **arg == terminator.args[0]) {
                    *arg = self.constant(Ty::I1, truth);
                }
            }
        }
        if terminator.exit == Exit::Branch
            && let Some((condition, 1)) = self.defs.with_constant(terminator.args[0], ScalarOp::Xor)
        {
            terminator.args[0] = condition;
            terminator.edges.swap(0, 1);
        }
        if let Some(taken) = self.taken_edge(&terminator) {
            terminator = Terminator::jump(terminator.edges.swap_remove(taken), terminator.loc);
        }
        for edge in &terminator.edges {
            for (&param, &arg) in self.body.blocks[edge.target].params.iter().zip(&edge.args) {
                self.received[param] = match self.received[param] {
                    Received::Nothing => Received::Only(arg),
                    Received::Only(earlier) if earlier == arg => Received::Only(arg),
                    _ => Received::Several,
                };
            }
            let merged = self.epochs_on_entry[edge.target].get_or_insert(self.epochs);
            self.last_epoch += 1;
            for (merged, _) in merged.iter_mut().zip(self.epochs).filter(|(merged, own)| **merged != *own) {
                *merged = self.last_epoch;
            }
        }
        self.body.blocks[self.block].terminator = terminator;
    }

    fn taken_edge(&self, terminator: &Terminator) -> Option<usize> {
        let Terminator { exit, args, edges, .. } = terminator;
        if edges.len() > 1 && edges.iter().all(|edge| *edge == edges[0]) {
            return Some(0);
        }
        match *exit {
            Exit::Branch => Some(usize::from(self.defs.constant(args[0])? == 0)),
            Exit::Switch(keys) => {
                Some(self.body.keys[keys].binary_search(&self.defs.constant(args[0])?).unwrap_or(edges.len() - 1))
            }
            Exit::Jump | Exit::Return | Exit::Trap(_) => None,
        }
    }

    /// Records that `condition` is `truth` from here on.
    fn decide(&mut self, condition: Value, truth: bool) {
        let same = self.constant(Ty::I1, truth.into());
        self.remember(Key::Decided(condition), same);
        if let Some((op, a, b)) = self.defs.scalar(condition)
            && let Some(negated) = op.negated()
        {
            let opposite = self.constant(Ty::I1, (!truth).into());
            self.remember(computed(Def::new(Op::Scalar(negated), &[a, b]), Ty::I1), opposite);
        }
    }

    fn find(&self, key: Key) -> Option<Value> {
        let mut candidates = self.known.get(&key)?.iter().rev().take(CANDIDATES);
        candidates.find(|(block, _)| self.dominators.dominates(*block, self.block)).map(|&(_, value)| value)
    }

    fn remember(&mut self, key: Key, value: Value) {
        self.known.entry(key).or_default().push((self.block, value));
    }

    /// The one value of a constant.
    pub fn constant(&mut self, ty: Ty, bits: i64) -> Value {
        self.pooled(ty, bits as u64, None)
    }

    fn pooled(&mut self, ty: Ty, bits: u64, name: Option<Value>) -> Value {
        let bits = ty.scalar().map_or(bits, |scalar| scalar.canonical(bits));
        *self.constants.entry((ty, bits)).or_insert_with(|| {
            let value = name.unwrap_or_else(|| self.body.new_value(ty));
            self.defs.set(value, Def::new(Op::Const(bits), &[]));
            self.constant_insts.push(Inst::new(Op::Const(bits), &[], &[value], Loc::from_u32(0)));
            value
        })
    }

    /// The simplest value for a computation, which gets `name` if it has to be emitted.
    pub fn compute(&mut self, mut def: Def, ty: Ty, name: Option<Value>) -> Value {
        if let Op::Const(bits) = def.op {
            return self.pooled(ty, bits, name);
        }
        self.order_operands(&mut def);
        if let Some(simpler) = self.rewrite(def, ty) {
            return simpler;
        }
        let key = computed(def, ty);
        if let Some(earlier) = self.find(key) {
            return self.operand(earlier);
        }
        let value = name.unwrap_or_else(|| self.body.new_value(ty));
        self.defs.set(value, def);
        self.remember(key, value);
        self.output.push(Inst::new(def.op, def.operands(), &[value], self.loc));
        value
    }
}

/// The key of a computation, which is the same for either order of its operands.
fn computed(mut def: Def, ty: Ty) -> Key {
    if let Op::Scalar(op) = def.op
        && def.args[0] > def.args[1]
        && let Some(swapped) = super::algebra::exchanged(op)
    {
        def = Def::new(Op::Scalar(swapped), &[def.args[1], def.args[0]]);
    }
    Key::Computed(def, ty, 0)
}
