//! The references that a frame holds at each op, from which both tiers write their site records.

use super::{Cfg, Numbering};
use crate::bytecode::Body;
use cranelift_entity::SecondaryMap;
use loomvm_spec::ids::{Block, FuncId, Value};
use loomvm_spec::sets::{Set, Sets};
use loomvm_spec::sites::{Root, Site, SiteTable};

/// The linear values of a counted body, and where each is held.
pub struct Roots {
    /// Every linear value. Sets hold their numbers.
    pub numbering: Numbering,
    /// The storage of the sets.
    pub sets: Sets,
    on_entry: SecondaryMap<Block, Set>,
    /// For each op and then the terminator. Empty if the body has no roots.
    during: SecondaryMap<Block, Vec<Set>>,
}

impl Roots {
    /// The roots of `body`.
    pub fn new(body: &Body, cfg: &Cfg) -> Self {
        let numbering = Numbering::of_type(body, |ty| ty.is_linear());
        let sets = Sets::new(numbering.values().len());
        let mut roots = Self { numbering, sets, on_entry: SecondaryMap::new(), during: SecondaryMap::new() };
        if roots.numbering.values().is_empty() {
            return roots;
        }
        for &block in cfg.order() {
            let data = &body.blocks[block];
            // All edges into a block agree, so any of those that come before it will do.
            let mut held = roots.change(roots.on_entry[block], &data.params, Sets::with);
            roots.on_entry[block] = held;
            for inst in &data.insts {
                let ended = inst.args.iter().filter(|&&arg| inst.op.ends(body.types[arg]));
                held = roots.change(held, ended, Sets::without);
                roots.during[block].push(held);
                held = roots.change(held, &inst.results, Sets::with);
            }
            roots.during[block].push(held);
            for edge in data.terminator.edges.iter().filter(|edge| !cfg.is_retreating(block, edge.target)) {
                roots.on_entry[edge.target] = roots.change(held, &edge.args, Sets::without);
            }
        }
        roots
    }

    fn change<'a>(
        &mut self,
        set: Set,
        values: impl IntoIterator<Item = &'a Value>,
        how: fn(&mut Sets, Set, u32) -> Set,
    ) -> Set {
        let numbers = values.into_iter().filter_map(|&value| self.numbering.get(value));
        numbers.fold(set, |set, number| how(&mut self.sets, set, number))
    }

    /// What is held at the start of `block`, its parameters included.
    pub fn on_entry(&self, block: Block) -> Set {
        self.on_entry[block]
    }

    /// What is held while the op at `position` runs: neither the operands that it ends nor its
    /// results. The position after the last op is that of the terminator, which has ended nothing.
    pub fn during(&self, block: Block, position: usize) -> Set {
        self.during[block].get(position).copied().unwrap_or_default()
    }

    /// The site table of code made from `body`, where `slot` gives each root's place in the frame.
    /// It is never read for a root that no site holds.
    pub fn into_site_table(
        mut self,
        function: FuncId,
        body: &Body,
        frame_slots: u32,
        mut sites: Vec<Site>,
        slot: impl Fn(Value) -> u32,
    ) -> SiteTable {
        let roots =
            self.numbering.values().iter().map(|&value| Root { slot: slot(value), ty: body.types[value] }).collect();
        sites.sort_by_key(|site| site.offset);
        self.sets.freeze();
        let (locations, (terms, handlers)) = (body.locations.clone(), Default::default());
        SiteTable {
            function,
            frame_slots,
            sites,
            roots,
            sets: self.sets,
            locations,
            terms,
            handlers,
            has_floats: false,
        }
    }
}
