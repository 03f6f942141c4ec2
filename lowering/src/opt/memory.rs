//! Which state an op reads and which it may change.

use crate::bytecode::{Hints, Inst};
use cranelift_entity::PrimaryMap;
use loomvm_spec::ids::Value;
use loomvm_spec::{Effect, Op, Ty};

/// How many regions state is divided into: the bytes of all buffers, then groups of globals.
pub const REGIONS: usize = 16;
const BYTES: usize = 0;

/// The region that a load reads, if equal loads may be merged.
pub fn read(inst: &Inst, types: &PrimaryMap<Value, Ty>) -> Option<usize> {
    match inst.op {
        _ if inst.hints.contains(Hints::VOLATILE) => None,
        Op::Load | Op::LoadAt => Some(BYTES),
        Op::GlobalLoad(global) => Some(global_region(global.as_u32(), types[inst.results[0]])),
        _ => None,
    }
}

/// One bit for each region that an op may change.
pub fn written(inst: &Inst, types: &PrimaryMap<Value, Ty>) -> u16 {
    match inst.op {
        op if op.runs_loom() => u16::MAX,
        Op::GlobalStore(global) => 1 << global_region(global.as_u32(), types[inst.args[0]]),
        // Providers and finalizers cannot reach the process's globals.
        op if matches!(op.effect(), Effect::WritesMemory | Effect::Unknown) => 1 << BYTES,
        _ => 0,
    }
}

/// Buffer globals are read far more often than written, so they share no region with numbers.
fn global_region(global: u32, ty: Ty) -> usize {
    if ty.is_buffer() { 1 } else { 2 + global as usize % (REGIONS - 2) }
}
