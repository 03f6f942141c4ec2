//! What each function of a program is passed and gives, inferred over all their calls.

use super::fact::{Fact, SMALLS};
use super::facts::{Facts, World, split_edges};
use cranelift_entity::SecondaryMap;
use loomvm_lowering::bytecode::{Body, Exit, Linkage, Module};
use loomvm_lowering::opt::{self, Program};
use loomvm_spec::ids::FuncId;
use loomvm_spec::term::Constants;
use loomvm_spec::{Op, Ty};
use std::collections::BTreeSet;

/// A larger program would keep its first compiled function waiting too long, and gets no summaries.
const MOST_OPS: usize = 60_000;
/// Nor does one whose facts settle this slowly, in walks for each function.
const MOST_WALKS: usize = 16;

/// Empty lists say nothing.
#[derive(Default)]
pub struct Summaries {
    params: SecondaryMap<FuncId, Vec<Fact>>,
    results: SecondaryMap<FuncId, Vec<Fact>>,
}

impl Summaries {
    pub fn new(module: &Module, constants: &dyn Constants) -> Self {
        Self::infer(module, constants).unwrap_or_default()
    }

    pub fn params(&self, function: FuncId) -> &[Fact] {
        &self.params[function]
    }

    pub fn results(&self, function: FuncId) -> &[Fact] {
        &self.results[function]
    }

    fn infer(module: &Module, constants: &dyn Constants) -> Option<Self> {
        let (mut this, mut budget) = (Self::default(), MOST_OPS);
        let mut bodies: SecondaryMap<FuncId, Option<Body>> = SecondaryMap::new();
        let mut callers: SecondaryMap<FuncId, Vec<FuncId>> = SecondaryMap::new();
        let mut closures = Vec::new();
        for (id, function) in &module.functions {
            let Some(stored) = &function.body else { continue };
            budget = budget.checked_sub(stored.insts().count() + stored.blocks.len())?;
            closures.extend(
                stored.insts().filter_map(|inst| if let Op::Fun(entry) = inst.op { Some(entry) } else { None }),
            );
            stored.callees().for_each(|callee| callers[callee].push(id));
            let is_open = function.export.is_some() || function.linkage.contains(Linkage::PUBLIC);
            this.params[id] = if is_open { Vec::new() } else { vec![Fact::NEVER; function.signature.params.len()] };
            this.results[id] = vec![Fact::NEVER; function.signature.results.len()];
            let mut body = opt::bound(Program { module, constants: Some(constants) }, id);
            split_edges(&mut body);
            bodies[id] = Some(body);
        }
        closures.into_iter().for_each(|entry| this.params[entry].clear());

        let mut pending: BTreeSet<FuncId> = module.functions.keys().collect();
        for _ in 0..MOST_WALKS * pending.len() {
            let Some(function) = pending.pop_first() else { return Some(this) };
            let Some(body) = &bodies[function] else { continue };
            let (passed, given) = this.walk(module, constants, function, body);
            for (callee, facts) in passed {
                pending.extend(widen(&mut this.params[callee], &facts).then_some(callee));
            }
            if given.iter().fold(false, |changed, facts| widen(&mut this.results[function], facts) | changed) {
                pending.extend(&callers[function]);
            }
        }
        pending.is_empty().then_some(this)
    }

    /// What `function` passes at each call, and gives at each return.
    #[allow(clippy::type_complexity)]
    fn walk(
        &self,
        module: &Module,
        constants: &dyn Constants,
        function: FuncId,
        body: &Body,
    ) -> (Vec<(FuncId, Vec<Fact>)>, Vec<Vec<Fact>>) {
        let mut facts = Facts::new(World { module, constants, summaries: self }, body, self.params(function));
        let (mut passed, mut given) = (Vec::new(), Vec::new());
        let of = |facts: &Facts<'_>, values: &[_]| -> Vec<Fact> {
            values
                .iter()
                .map(|&value| if body.types[value] == Ty::Term { facts.get(value) } else { Fact::ANY })
                .collect()
        };
        for block in facts.order.clone() {
            facts.enter(block);
            for inst in &body.blocks[block].insts {
                passed.extend(inst.op.callee().map(|callee| (callee, of(&facts, &inst.args))));
                facts.step(inst);
            }
            let end = &body.blocks[block].terminator;
            match end.exit {
                Exit::Return => given.push(of(&facts, &end.args)),
                Exit::TailCall(callee) => {
                    passed.push((callee, of(&facts, &end.args)));
                    given.push(self.results(callee).to_vec());
                }
                Exit::TailApply => given.push(vec![Fact::ANY]),
                _ => {}
            }
        }
        (passed, given)
    }
}

/// True if `known` has changed.
fn widen(known: &mut [Fact], seen: &[Fact]) -> bool {
    let changes = known.iter_mut().zip(seen).filter(|(_, seen)| !seen.kinds.is_empty());
    changes.fold(false, |changed, (known, &seen)| {
        let new = known.widened(seen, SMALLS);
        changed | (std::mem::replace(known, new) != new)
    })
}
