//! The ownership checker. `docs/ownership.md` has the rules that the comments cite.
//!
//! It runs once on each body as lowering wrote it, before any optimization, so that no verdict and
//! no finalizer's moment depends on one. The verifier proves the result again on every load, with
//! the same [`balance`] and [`coverage`] analyses.

pub(crate) mod balance;
pub(crate) mod coverage;
mod dead;
mod ended;
pub(crate) mod placement;
mod report;

use crate::analysis::Cfg;
use crate::bytecode::{Body, Inst, Provenance, Values};
use coverage::{Coverage, ReleaseIs};
use ended::Stage;
use hashbrown::HashSet;
use loomvm_spec::diagnostic::Diagnostic;
use loomvm_spec::ids::{Block, Loc, Value};
use loomvm_spec::{Op, Ty};
use report::Reporter;

/// Checks a body as written. If no error is returned, the body is now in placed form.
pub fn check(body: &mut Body, provenance: &Provenance) -> Vec<Diagnostic> {
    let cfg = Cfg::new(body);
    if !body.types.values().any(|ty| ty.is_handle()) {
        dead::remove(body, &cfg);
        return Vec::new();
    }
    let misuses = ended::misuses(body, &cfg, Stage::AsWritten);
    if !misuses.is_empty() {
        let reporter = Reporter::new(body, &cfg, provenance);
        return misuses.iter().map(|misuse| reporter.misuse(misuse, Stage::AsWritten)).collect();
    }

    dead::remove(body, &cfg);
    let reporter = Reporter::new(body, &cfg, provenance);
    if let Some(misuse) = ended::misuses(body, &cfg, Stage::Forwarding).first() {
        return vec![reporter.misuse(misuse, Stage::Forwarding)];
    }
    if let Err(imbalance) = balance::check(body, Ty::is_owner) {
        return vec![reporter.imbalance(&imbalance)];
    }

    let uncovered = Coverage::new(body, &cfg).uncovered(ReleaseIs::AUse);
    let remarks = uncovered.iter().map(|borrow| reporter.protection(borrow)).collect();
    let protected: HashSet<Value> = uncovered.iter().map(|borrow| borrow.pointer).collect();
    placement::end_each_once(body, &cfg, |ty| ty.is_pointer().then_some(ty));
    protect(body, &protected);
    remarks
}

/// Takes protection at the `protected` borrows (O22), and for every returned pointer (O19).
fn protect(body: &mut Body, protected: &HashSet<Value>) {
    let Body { blocks, types, .. } = body;
    for block in blocks.values_mut() {
        for mut inst in std::mem::take(&mut block.insts) {
            if inst.op == Op::Borrow && protected.contains(&inst.results[0]) {
                let (pointer, loc) = (inst.results[0], inst.loc);
                let bare = types.push(types[pointer]);
                inst.results[0] = bare;
                block.insts.extend([inst, Inst::new(Op::Protect, &[bare], &[pointer], loc)]);
            } else {
                block.insts.push(inst);
            }
        }
        if block.terminator.exit.leaves() {
            for result in &mut block.terminator.args {
                if types[*result].is_pointer() {
                    let bare = std::mem::replace(result, types.push(types[*result]));
                    block.insts.push(Inst::new(Op::Protect, &[bare], &[*result], block.terminator.loc));
                }
            }
        }
    }
}

/// An op, or at the position after a block's last op, its terminator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Point {
    pub block: Block,
    pub position: usize,
}

impl Point {
    fn terminator(body: &Body, block: Block) -> Self {
        Self { block, position: body.blocks[block].insts.len() }
    }

    /// None at a terminator.
    fn inst(self, body: &Body) -> Option<&Inst> {
        body.blocks[self.block].insts.get(self.position)
    }

    pub fn loc(self, body: &Body) -> Loc {
        self.inst(body).map_or(body.blocks[self.block].terminator.loc, |inst| inst.loc)
    }

    /// The operands, with the arguments of edges.
    fn uses(self, body: &Body) -> Values {
        self.inst(body).map_or_else(|| body.blocks[self.block].terminator.uses().collect(), |inst| inst.args.clone())
    }

    /// Whether this ends its operand `value`, if that is linear.
    fn ends(self, body: &Body, value: Value) -> bool {
        self.inst(body).is_none_or(|inst| inst.op.ends(body.types[value]))
    }
}

/// Every point of the reachable blocks, in reverse postorder.
fn points(body: &Body, cfg: &Cfg) -> impl Iterator<Item = Point> {
    cfg.order()
        .iter()
        .flat_map(|&block| (0..=body.blocks[block].insts.len()).map(move |position| Point { block, position }))
}
