//! The rules for a body's indexes, graph and definitions.

use super::tables::is_storable;
use super::{Fault, MAX_VALUES};
use crate::analysis::{Cfg, Dominators};
use crate::bytecode::{Body, Module};
use cranelift_entity::packed_option::PackedOption;
use loomvm_spec::ids::{Block, Loc, Value};

/// After this, indexing the body's own tables by its blocks and locations cannot fail.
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
        if !terminator.edges.iter().all(|edge| body.blocks.is_valid(edge.target) && edge.target != body.entry()) {
            return Err(Fault::at(terminator.loc, "a branch leads to the entry block, or to no block"));
        }
    }
    Ok(())
}

/// After this, neither can indexing by its values.
pub(super) fn check_definitions(body: &Body, cfg: &Cfg) -> Result<(), Fault> {
    if cfg.order().len() != body.blocks.len() {
        return Err(Fault::in_body("a block is unreachable"));
    }
    let dominators = Dominators::new(cfg);
    // Filled in reverse postorder, in which every valid definition comes before its uses.
    let mut homes: Vec<PackedOption<Block>> = vec![None.into(); body.types.len()];
    for &block in cfg.order() {
        let mut walk = Walk { homes: &mut homes, dominators: &dominators, block };
        let data = &body.blocks[block];
        let terminator = &data.terminator;
        walk.define(&data.params, terminator.loc)?;
        for inst in &data.insts {
            walk.read(&inst.args, inst.loc)?;
            walk.define(&inst.results, inst.loc)?;
        }
        walk.read(&terminator.args, terminator.loc)?;
        terminator.edges.iter().try_for_each(|edge| walk.read(&edge.args, terminator.loc))?;
    }
    Ok(())
}

struct Walk<'a> {
    homes: &'a mut [PackedOption<Block>],
    dominators: &'a Dominators,
    block: Block,
}

impl Walk<'_> {
    #[inline(always)]
    fn read(&self, values: &[Value], loc: Loc) -> Result<(), Fault> {
        for &value in values {
            let home = self.homes.get(value.as_u32() as usize).ok_or_else(untyped)?.expand();
            if !home.is_some_and(|home| home == self.block || self.dominators.dominates(home, self.block)) {
                return Err(misplaced(value, loc, "is used where no definition dominates"));
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn define(&mut self, values: &[Value], loc: Loc) -> Result<(), Fault> {
        for &value in values {
            let home = self.homes.get_mut(value.as_u32() as usize).ok_or_else(untyped)?;
            if std::mem::replace(home, self.block.into()).is_some() {
                return Err(misplaced(value, loc, "is defined twice"));
            }
        }
        Ok(())
    }
}

#[cold]
fn untyped() -> Fault {
    Fault::in_body("a value has no type")
}

#[cold]
fn misplaced(value: Value, loc: Loc, cause: &str) -> Fault {
    Fault::at(loc, format!("{value} {cause}"))
}
