//! Where the live terms are at each instruction during which a collection can happen.

use super::facts::as_value;
use super::scan::Picture;
use super::{Graph, PRegSet, VReg};
use crate::middle::Layout;
use hashbrown::HashMap;
use loomvm_lowering::analysis::{Liveness, Numbering};
use loomvm_spec::ids::Block;
use loomvm_spec::sets::{Set, Sets};

pub struct LiveTerms {
    /// By instruction: those that are in their slots, as indexes into `slots`, and the registers that hold any.
    pub at: HashMap<usize, (Set, PRegSet)>,
    pub slots: Vec<u32>,
    pub sets: Sets,
}

/// `pictures` has the registers after each such instruction, and `slots` the slot of each virtual register.
pub fn find<K>(graph: &Graph<K>, layout: &Layout, pictures: &HashMap<usize, Picture>, slots: &[u32]) -> LiveTerms {
    let numbers: HashMap<Block, usize> = layout.order().iter().copied().zip(0..).collect();
    let mentions = |block: Block, is_read: bool| graph.mentions(numbers[&block], is_read).map(as_value);
    let (cfg, numbering) = (&layout.loops.cfg, Numbering::new(graph.terms.clone()));
    let mut liveness =
        Liveness::of_blocks(cfg, numbering, |block| mentions(block, true), |block| mentions(block, false));
    let mut at = HashMap::with_capacity(pictures.len());
    for (data, &block) in graph.blocks.iter().zip(layout.order()) {
        let live_out = liveness.live_out(cfg, block);
        let mut live = liveness.with(live_out, data.args.iter().copied().map(as_value));
        for position in data.insts.clone().rev() {
            let operands = |is_read: bool| {
                let all = graph.insts[position].operands.iter();
                all.filter(move |operand| operand.is_read() == is_read).map(|operand| as_value(operand.vreg()))
            };
            live = liveness.without(live, operands(false));
            if let Some(picture) = pictures.get(&position) {
                let holds_term = |&(_, vreg): &(_, VReg)| liveness.contains(live, as_value(vreg));
                let registers: PRegSet = picture.iter().filter(holds_term).map(|held| held.0).collect();
                let unsaved = (registers & picture.unsaved).iter().map(|register| as_value(picture.holder(register)));
                at.insert(position, (liveness.without(live, unsaved), registers));
            }
            live = liveness.with(live, operands(true));
        }
    }
    let slots = graph.terms.iter().map(|term| slots.get(term.as_u32() as usize).copied().unwrap_or(0)).collect();
    LiveTerms { at, slots, sets: liveness.sets }
}
