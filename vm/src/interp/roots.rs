//! Which terms are live at each place where the collector can see an interpreted frame.

use super::plan::Plan;
use super::slots::Slots;
use cranelift_entity::SecondaryMap;
use loomvm_lowering::analysis::{Cfg, Liveness, Numbering};
use loomvm_lowering::bytecode::Body;
use loomvm_spec::Ty;
use loomvm_spec::ids::Block;
use loomvm_spec::sets::Set;
use loomvm_spec::sites::{TermRoots, TermSite};

/// A moment of a step.
#[derive(Clone, Copy)]
pub(super) enum When {
    Before,
    /// It has read its operands, and has no results yet.
    During,
    After,
}

/// Gathers the sites as the steps are written. It does nothing for a function with no terms.
#[derive(Default)]
pub(super) struct LiveTerms {
    liveness: Option<Liveness>,
    /// For each step, what is live at each [`When`].
    live: SecondaryMap<Block, Vec<[Set; 3]>>,
    /// The step that is being written.
    pub step: Option<(Block, usize)>,
    sites: Vec<TermSite>,
}

impl LiveTerms {
    pub fn new(body: &Body, cfg: &Cfg, plan: &Plan) -> Self {
        let numbering = Numbering::of_type(body, |ty| ty == Ty::Term);
        if numbering.values().is_empty() {
            return Self::default();
        }
        let outputs = |block: Block| plan.blocks[block].steps.iter().flat_map(|step| &step.outputs);
        let definitions = |block: Block| body.blocks[block].params.iter().chain(outputs(block)).copied();
        let mut liveness = Liveness::of_blocks(cfg, numbering, |block| plan.blocks[block].uses(), definitions);
        let mut all: SecondaryMap<Block, Vec<[Set; 3]>> = SecondaryMap::new();
        for &block in cfg.order() {
            let live_out = liveness.live_out(cfg, block);
            let mut after = liveness.with(live_out, plan.blocks[block].edge_values());
            for step in plan.blocks[block].steps.iter().rev() {
                let during = liveness.without(after, step.outputs.iter().copied());
                let before = liveness.with(during, step.inputs.iter().filter_map(|input| input.value()));
                all[block].push([before, during, std::mem::replace(&mut after, before)]);
            }
            all[block].reverse();
        }
        Self { liveness: Some(liveness), live: all, step: None, sites: Vec::new() }
    }

    /// Records that a collection can happen at `offset`, at this moment of the current step.
    pub fn note(&mut self, offset: u32, when: When) {
        let live = self.step.and_then(|(block, step)| self.live[block].get(step)).map(|sets| sets[when as usize]);
        self.sites.extend(live.filter(|&live| live != Set::EMPTY).map(|in_slots| TermSite {
            offset,
            in_slots,
            in_registers: 0,
        }));
    }

    pub fn finish(self, slots: &Slots) -> TermRoots {
        let Some(Liveness { numbering, sets, .. }) = self.liveness else { return TermRoots::default() };
        TermRoots::new(self.sites, numbering.values().iter().map(|&term| slots.of[term]).collect(), sets)
    }
}
