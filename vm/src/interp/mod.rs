//! The interpreter: a register machine over frame slots, with threaded dispatch.
//!
//! A function's code is made on its first call: [`select`] fuses ops into steps, [`slots`] gives each
//! value a place, and [`emit`] writes the instructions that [`handlers`] run.

mod emit;
mod handlers;
mod inner_loops;
mod instr;
mod moves;
mod plan;
mod registers;
mod roots;
mod select;
mod slots;

pub(crate) use handlers::{HOST_CALLER, NATIVE_CALLER, NOT_INTERPRETED};
pub(crate) use instr::Instr;
pub(crate) use registers::{Halt, LoopRegisters, run};

use crate::program::Linked;
use cranelift_entity::SecondaryMap;
use loomvm_lowering::analysis::{Cfg, Roots};
use loomvm_lowering::bytecode::{Body, Inst};
use loomvm_lowering::prepare::count_buffers;
use loomvm_spec::Op;
use loomvm_spec::ids::{Block, FuncId, Value};
use loomvm_spec::sites::SiteTable;
use std::ops::Range;
use std::sync::Arc;

/// Added to a loop head's offset to name its safepoint, as its first instruction may be a site too.
pub(crate) const SAFEPOINT_MARK: usize = 1;

/// Taken from the offset of an instruction to name the safepoint between it and the op before it.
pub(crate) const SERVED_MARK: usize = 1;

/// One function as the interpreter runs it.
#[cfg_attr(not(jit), allow(dead_code))]
pub(crate) struct Code {
    /// The first is a header, which holds the frame's extent.
    instrs: Vec<Instr>,
    /// The operands that do not fit an instruction. Instructions point into these.
    _tables: Vec<Box<[i64]>>,
    pub sites: Arc<SiteTable>,
    /// The offset of each loop head, in order.
    loop_heads: Vec<(u32, Block)>,
    slots: SecondaryMap<Value, u32>,
    /// Instructions point at these.
    #[allow(clippy::vec_box)]
    applies: Vec<Box<handlers::closures::ApplySite>>,
}

/// A provider that gives terms may have filled the heap. The other ops that may have look for that themselves.
fn poll_after_providers(body: &mut Body) {
    for block in body.blocks.keys() {
        for position in (0..body.blocks[block].insts.len()).rev() {
            let inst = &body.blocks[block].insts[position];
            if matches!(inst.op, Op::CallImport(_)) && body.allocates(inst) {
                let poll = Inst::new(Op::Poll, &[], &[], inst.loc);
                body.blocks[block].insts.insert(position + 1, poll);
            }
        }
    }
}

impl Code {
    /// The code of an optimized body.
    pub fn new(linked: &Linked, function: FuncId, mut body: Body) -> Self {
        let aliases = select::aliases(&body, linked.settings.optimize);
        poll_after_providers(&mut body);
        count_buffers(&mut body);
        let cfg = Cfg::new(&body);
        let roots = Roots::new(&body, &cfg);
        let plan = select::select(linked, function, &body, &cfg, &roots, &aliases);
        let results = linked.module.functions[function].signature.results.len();
        let passed =
            body.blocks.values().filter(|data| data.terminator.exit.leaves()).map(|data| data.terminator.args.len());
        let slots = slots::assign(&body, &cfg, &plan, passed.fold(results, usize::max));
        let emitted = emit::emit(linked, &body, &cfg, &roots, &plan, &slots);
        let sites = roots.into_site_table(function, &body, slots.frame, emitted.sites, |root| slots.of[root]);
        Self {
            instrs: emitted.instrs,
            _tables: emitted.tables,
            sites: Arc::new(SiteTable { terms: emitted.terms, handlers: emitted.handlers, ..sites }),
            applies: emitted.applies,
            loop_heads: emitted.loop_heads,
            slots: slots.of,
        }
    }

    pub fn header(&self) -> *const Instr {
        self.instrs.as_ptr()
    }

    pub fn range(&self) -> Range<usize> {
        let range = self.instrs.as_ptr_range();
        range.start as usize..range.end as usize
    }

    /// The function of each call of a closure that has only ever run one.
    #[cfg(jit)]
    pub fn only_callees(&self) -> hashbrown::HashMap<loomvm_spec::ids::Loc, FuncId> {
        self.applies.iter().filter_map(|site| Some((site.loc, site.only_callee()?))).collect()
    }

    /// The loop whose first instruction is at `position`.
    #[cfg(jit)]
    pub fn loop_at(&self, position: *const Instr) -> Option<Block> {
        let offset = (position as usize - self.header() as usize) as u32;
        let index = self.loop_heads.binary_search_by_key(&offset, |head| head.0).ok()?;
        Some(self.loop_heads[index].1)
    }

    /// The slot of a value, while it is live across a loop head.
    #[cfg(jit)]
    pub fn slot(&self, value: Value) -> usize {
        self.slots[value] as usize
    }
}
