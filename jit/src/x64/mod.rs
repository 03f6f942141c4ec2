//! Everything that knows x86-64.

// `dynasm!` converts each register number that it is given.
#![allow(clippy::useless_conversion)]

mod emit;
mod encode;
#[cfg(all(target_arch = "x86_64", unix))]
pub mod host_call;
mod inst;
mod opcodes;
mod registers;
mod select;
mod stubs;
mod vector;

pub use stubs::Stubs;

use crate::allocate::{LiveTerms, allocate};
use crate::middle::Layout;
use crate::middle::vector::{VectorLoop, Vectors};
use crate::{Code, Error, Jit, Unit};
use loomvm_lowering::analysis::Roots;
use loomvm_lowering::bytecode::Module;
use loomvm_spec::frame::Runtime;
use loomvm_spec::sites::{SiteTable, TermRoots, TermSite};

/// The instructions that generated code may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cpu {
    /// What every x86-64 processor has.
    Baseline,
    /// Also AVX2, FMA, BMI1, BMI2, LZCNT and POPCNT: the level `x86-64-v3`.
    V3,
}

impl Cpu {
    /// What this processor has.
    pub fn detect() -> Self {
        #[cfg(target_arch = "x86_64")]
        {
            use std::arch::is_x86_feature_detected as has;
            if has!("avx2") && has!("fma") && has!("bmi1") && has!("bmi2") && has!("lzcnt") && has!("popcnt") {
                return Self::V3;
            }
        }
        Self::Baseline
    }

    pub(crate) fn vectors(self) -> Vectors {
        Vectors {
            loops: Vec::new(),
            bytes: if self >= Self::V3 { vector::BYTES } else { 0 },
            is_supported: vector::is_supported,
        }
    }
}

pub fn compile(
    jit: &Jit,
    module: &Module,
    unit: &Unit<'_>,
    layout: &Layout,
    vectors: &[VectorLoop],
    runtime: &dyn Runtime,
) -> Result<Code, Error> {
    let roots = Roots::new(&unit.body, &layout.loops.cfg);
    let function = select::select(jit, module, unit, layout, vectors, &roots, runtime);
    let mut allocation = allocate(&function.graph, layout, registers::machine());
    let mut image = emit::emit(jit, &function, &allocation, std::ptr::from_ref(unit.cell) as usize)?;
    let start = jit.memory.add(&image.bytes, |bytes, address| image.link(bytes, address))?;
    let root_slots: hashbrown::HashMap<_, _> =
        roots.numbering.values().iter().copied().zip(function.first_root..).collect();
    let terms = allocation.terms.take().map(|LiveTerms { at, slots, sets }| {
        let site = |&(offset, inst): &(u32, usize)| TermSite {
            offset,
            in_slots: at[&inst].0,
            in_registers: stubs::saved_in(at[&inst].1),
        };
        let slots = slots.into_iter().map(|slot| function.first_spill + slot).collect();
        TermRoots::new(image.safepoints.iter().map(site).collect(), slots, sets)
    });
    let (sites, handlers) = (std::mem::take(&mut image.sites), std::mem::take(&mut image.handlers));
    let has_floats = unit.body.types.values().any(|ty| ty.scalar().is_some_and(loomvm_spec::Scalar::is_float));
    let sites = roots.into_site_table(unit.function, &unit.body, image.frame_slots, sites, |root| root_slots[&root]);
    Ok(Code {
        entry: start + image.instructions.start,
        range: start..start + image.bytes.len(),
        instructions: start + image.instructions.start..start + image.instructions.end,
        extent_slots: image.frame_slots + function.outgoing_slots,
        sites: SiteTable { terms: terms.unwrap_or_default(), handlers, has_floats, ..sites },
        lines: image.lines,
    })
}
