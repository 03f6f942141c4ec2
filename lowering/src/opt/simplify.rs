//! One forward walk that folds constants and branches, applies [algebra](super::algebra), and merges
//! equal computations, checks and loads.

use super::edit::{Aliases, retain_params, table};
use super::known::{Fact, Key, Known};
use super::memory::{self, REGIONS};
use super::{Def, Defs};
use crate::analysis::{Cfg, Dominators};
use crate::bytecode::{Body, Exit, Hints, Inst, Terminator};
use cranelift_entity::SecondaryMap;
use hashbrown::HashMap;
use loomvm_spec::ids::{Block, Loc, Value};
use loomvm_spec::{Effect, Op, ScalarOp, Ty};

/// For each region of state, a number that changes whenever the state may have.
type Epochs = [u32; REGIONS];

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
    aliases: Aliases,
    known: Known,
    constants: HashMap<(Ty, u64), Value>,
    constant_insts: Vec<Inst>,
    received: SecondaryMap<Value, Received>,
    /// None for a block that no edge seen so far leads to.
    epochs_on_entry: SecondaryMap<Block, Option<Epochs>>,
    epochs: Epochs,
    last_epoch: u32,
    block: Block,
    loc: Loc,
    /// How many of the block's ops have been kept so far.
    kept: usize,
    /// The block's new ops, each with the number of kept ones before it.
    inserted: Vec<(usize, Inst)>,
    has_changed_edges: bool,
}

/// Simplifies `body`. True if edges changed: that may leave blocks unreachable, and those may use undefined values.
pub fn simplify(body: &mut Body) -> bool {
    let cfg = Cfg::new(body);
    let mut simplifier = Simplifier {
        defs: Defs::none(body),
        aliases: Aliases::new(body),
        known: Known::new(body, Dominators::new(&cfg)),
        constants: HashMap::with_capacity(28),
        constant_insts: Vec::with_capacity(14),
        received: table(body.types.len()),
        epochs_on_entry: table(body.blocks.len()),
        epochs: Epochs::default(),
        last_epoch: 0,
        block: body.entry(),
        loc: Loc::from_u32(0),
        kept: 0,
        inserted: Vec::new(),
        has_changed_edges: false,
        body,
    };
    simplifier.epochs_on_entry[simplifier.block] = Some(Epochs::default());
    for &block in cfg.order() {
        simplifier.visit(&cfg, block);
    }
    let Simplifier { aliases, mut constant_insts, has_changed_edges, .. } = simplifier;
    let entry = body.entry();
    constant_insts.append(&mut body.blocks[entry].insts);
    body.blocks[entry].insts = constant_insts;
    // Each use was resolved when it was visited.
    retain_params(body, |param| !aliases.contains(param));
    has_changed_edges
}

impl Simplifier<'_> {
    fn visit(&mut self, cfg: &Cfg, block: Block) {
        self.block = block;
        let mut later = cfg.predecessors(block).iter().filter(|&&from| cfg.is_retreating(from, block)).peekable();
        let is_revisited = later.peek().is_some();
        match self.epochs_on_entry[block] {
            Some(epochs) => self.epochs = epochs,
            None if later.all(|&from| self.known.dominators().dominates(block, from)) => return,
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
        let mut insts = std::mem::take(&mut self.body.blocks[block].insts);
        self.kept = 0;
        insts.retain_mut(|inst| {
            let is_kept = self.inst(inst);
            self.kept += usize::from(is_kept);
            is_kept
        });
        self.terminator();
        self.body.blocks[block].insts = self.with_inserted(insts);
    }

    fn with_inserted(&mut self, kept: Vec<Inst>) -> Vec<Inst> {
        if self.inserted.is_empty() {
            return kept;
        }
        let (mut all, mut kept, mut taken) =
            (Vec::with_capacity(kept.len() + self.inserted.len()), kept.into_iter(), 0);
        for (before, inst) in self.inserted.drain(..) {
            all.extend(kept.by_ref().take(before - std::mem::replace(&mut taken, before)));
            all.push(inst);
        }
        all.extend(kept);
        all
    }

    #[inline]
    fn operand(&mut self, value: Value) -> Value {
        let value = self.aliases.resolve(value);
        match self.known.decision(value, self.block) {
            Some(Fact::Truth(truth)) => self.constant(Ty::I1, truth.into()),
            _ => value,
        }
    }

    /// Simplifies an op in place. False if it is not needed.
    fn inst(&mut self, inst: &mut Inst) -> bool {
        self.loc = inst.loc;
        if let Op::Const(bits) = inst.op {
            let result = inst.results[0];
            let value = self.pooled(self.body.types[result], bits, Some(result));
            self.replace(result, value);
            return false;
        }
        for arg in &mut inst.args {
            *arg = self.operand(*arg);
        }
        if matches!(inst.op, Op::Load | Op::Store) {
            inst.args[1] = self.offset(inst.args[1]);
        }
        let is_computation = matches!(inst.op.effect(), Effect::Pure | Effect::Guarded | Effect::Traps)
            && inst.args.len() <= 3
            && !inst.hints.contains(Hints::VOLATILE);
        match inst.results.first() {
            Some(&result) if is_computation && !self.body.types[result].is_handle() => {
                let mut def = Def::new(inst.op, &inst.args);
                let value = self.simplest(&mut def, self.body.types[result], result);
                inst.op = def.op;
                inst.args.iter_mut().zip(def.args).for_each(|(arg, ordered)| *arg = ordered);
                self.replace(result, value);
                value == result
            }
            None if is_computation => self.check(inst),
            _ => self.effect(inst),
        }
    }

    fn replace(&mut self, result: Value, value: Value) {
        if value != result {
            self.aliases.set(result, value);
        }
    }

    fn check(&mut self, inst: &Inst) -> bool {
        let constant = |position: usize| self.defs.constant(inst.args[position]).map(|bits| bits as u64);
        let passes = match inst.op {
            Op::Require(_) => constant(0) == Some(1),
            _ => constant(0).zip(constant(1)).is_some_and(|(index, count)| index < count),
        };
        let key = Key::new(Def::new(inst.op, &inst.args), 0);
        if passes || self.known.find_or_add(key, self.block, |_| true, Fact::Truth(true)).is_some() {
            return false;
        }
        if let Op::Require(_) = inst.op {
            self.decide(inst.args[0], true);
        }
        true
    }

    fn effect(&mut self, inst: &Inst) -> bool {
        if let Some(region) = memory::read(inst, &self.body.types) {
            let (result, key) = (inst.results[0], Key::new(Def::new(inst.op, &inst.args), self.epochs[region]));
            if let Some(earlier) = self.earlier(key, self.body.types[result], result) {
                self.aliases.set(result, earlier);
                return false;
            }
        }
        let written = memory::written(inst, &self.body.types);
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
            self.known.add(Key::new(Def::new(load, place), epoch), self.block, Fact::Value(value));
        }
        if let [result] = inst.results[..] {
            self.defs.set(result, Def::new(inst.op, &inst.args));
        }
        true
    }

    fn clobber(&mut self, regions: u16) {
        if regions != 0 {
            self.last_epoch += 1;
            self.epochs =
                std::array::from_fn(|at| if regions >> at & 1 == 0 { self.epochs[at] } else { self.last_epoch });
        }
    }

    fn terminator(&mut self) {
        let placeholder = Terminator::new(Exit::Return, &[], [], self.loc);
        let mut terminator = std::mem::replace(&mut self.body.blocks[self.block].terminator, placeholder);
        terminator.uses_mut().for_each(|value| *value = self.operand(*value));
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
            self.has_changed_edges = true;
        }
        if let Some(taken) = self.taken_edge(&terminator) {
            terminator = Terminator::jump(terminator.edges.swap_remove(taken), terminator.loc);
            self.has_changed_edges = true;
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
            *merged =
                std::array::from_fn(|at| if merged[at] == self.epochs[at] { merged[at] } else { self.last_epoch });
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
            _ => None,
        }
    }

    /// Records that `condition` is `truth` from here on.
    fn decide(&mut self, condition: Value, truth: bool) {
        self.known.decide(condition, self.block, truth);
        if let Some((op, a, b)) = self.defs.scalar(condition)
            && let Some(negated) = op.negated()
        {
            self.known.add(Key::new(Def::new(Op::Scalar(negated), &[a, b]), 0), self.block, Fact::Truth(!truth));
        }
    }

    /// A value of type `ty` that is known to be `key` here. If there is none, `name` is it from now on.
    #[inline]
    fn earlier(&mut self, key: Key, ty: Ty, name: Value) -> Option<Value> {
        let fits = |fact| !matches!(fact, Fact::Value(value) if self.body.types[value] != ty);
        Some(match self.known.find_or_add(key, self.block, fits, Fact::Value(name))? {
            Fact::Value(value) => self.operand(value),
            Fact::Truth(truth) => self.constant(Ty::I1, truth.into()),
        })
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

    /// The simplest value for a computation. Ops that it needs go before the current one.
    pub fn compute(&mut self, mut def: Def, ty: Ty) -> Value {
        let name = self.body.new_value(ty);
        let value = self.simplest(&mut def, ty, name);
        if value == name {
            self.inserted.push((self.kept, Inst::new(def.op, def.operands(), &[name], self.loc)));
        }
        value
    }

    /// A simpler or earlier value for a computation, or else `name`, which the caller must define by `def`.
    fn simplest(&mut self, def: &mut Def, ty: Ty, name: Value) -> Value {
        self.order_operands(def);
        self.rewrite(*def, ty).or_else(|| self.earlier(Key::new(*def, 0), ty, name)).unwrap_or_else(|| {
            self.defs.set(name, *def);
            name
        })
    }
}
