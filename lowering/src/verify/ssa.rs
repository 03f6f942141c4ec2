//! The rules for a body's indexes, graph and definitions.

use super::tables::is_storable;
use super::{Fault, MAX_VALUES};
use crate::analysis::{Cfg, Dominators};
use crate::bytecode::{Body, Module};
use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use loomvm_spec::ids::{Block, Loc, Value};

/// After this, indexing the body's own tables by its blocks, values and locations cannot fail.
pub(super) fn check_indexes(module: &Module, body: &Body) -> Result<(), Fault> {
    let require = |holds: bool, cause: &str| if holds { Ok(()) } else { Err(Fault::in_body(cause)) };
    require(!body.blocks.is_empty() && !body.locations.is_empty(), "it has no block or no location")?;
    require(body.types.len() <= MAX_VALUES, "it has more than 16,777,216 values")?;
    require(
        body.types.values().all(|&ty| is_storable(module, ty) && ty == ty.in_body()),
        "a value has an invalid type",
    )?;
    let mut locations = body.locations.values();
    require(locations.all(|at| module.files.is_valid(at.file) && at.inlined.is_none()), "a location names no file")?;
    require(body.keys.values().all(|keys| keys.is_sorted_by(|a, b| a < b)), "case keys do not strictly increase")?;
    for data in body.blocks.values() {
        let terminator = &data.terminator;
        let mut locs = data.insts.iter().map(|inst| inst.loc).chain([terminator.loc]);
        require(locs.all(|loc| body.locations.is_valid(loc)), "an op has no location")?;
        require(data.definitions().chain(data.uses()).all(|value| body.types.is_valid(value)), "a value has no type")?;
        if !terminator.edges.iter().all(|edge| body.blocks.is_valid(edge.target) && edge.target != body.entry()) {
            return Err(Fault::at(terminator.loc, "a branch leads to the entry block, or to no block"));
        }
    }
    Ok(())
}

pub(super) fn check_definitions(body: &Body, cfg: &Cfg) -> Result<(), Fault> {
    if cfg.order().len() != body.blocks.len() {
        return Err(Fault::in_body("a block is unreachable"));
    }
    let dominators = Dominators::new(body);
    // Filled in reverse postorder, in which every valid definition comes before its uses.
    let mut defined_in: SecondaryMap<Value, PackedOption<Block>> = SecondaryMap::with_capacity(body.types.len());
    for &block in cfg.order() {
        let mut step = |loc: Loc, uses: &[Value], results: &[Value]| {
            let dominates = |home: Block| home == block || dominators.dominates(home, block);
            if let Some(value) = uses.iter().find(|&&value| !defined_in[value].expand().is_some_and(dominates)) {
                return Err(Fault::at(loc, format!("{value} is used where no definition dominates")));
            }
            match results.iter().find(|&&value| std::mem::replace(&mut defined_in[value], block.into()).is_some()) {
                Some(value) => Err(Fault::at(loc, format!("{value} is defined twice"))),
                None => Ok(()),
            }
        };
        let data = &body.blocks[block];
        let terminator = &data.terminator;
        step(terminator.loc, &[], &data.params)?;
        data.insts.iter().try_for_each(|inst| step(inst.loc, &inst.args, &inst.results))?;
        step(terminator.loc, &terminator.args, &[])?;
        terminator.edges.iter().try_for_each(|edge| step(terminator.loc, &edge.args, &[]))?;
    }
    Ok(())
}
