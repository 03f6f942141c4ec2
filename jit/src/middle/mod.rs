//! From optimized bytecode to what instruction selection takes. Nothing here knows the instruction set.

mod accesses;
mod arithmetic;
mod chains;
mod counted;
mod division;
mod indexes;
mod layout;
mod ranges;
mod switches;
mod unswitch;
pub mod vector;

pub use layout::Layout;

use loomvm_lowering::bytecode::Body;
use loomvm_lowering::opt;
use loomvm_lowering::prepare::count_buffers;
use loomvm_lowering::terms::has_terms;

/// Takes `body` to counted form, with accesses expanded, reductions spent and no critical edge.
pub fn prepare(body: &mut Body, vectors: &mut vector::Vectors) -> Layout {
    opt::tidy(body);
    switches::tabulate(body);
    accesses::expand(body);
    arithmetic::expand(body);
    opt::clean(body);
    ranges::exploit(body);
    division::expand(body);
    opt::hoist_and_clean(body);
    opt::merge_range_tests(body);
    unswitch::unswitch(body);
    if opt::convert_branches(body, opt::Costs::COMPILED) {
        opt::hoist(body);
    }
    counted::version(body, vectors);
    opt::unroll_partly(body, opt::Unrolling { most_ops: 10, most_blocks: 1, prepaid: true });
    indexes::extend_with_zeros(body);
    chains::shorten(body);
    opt::sweep(body);
    opt::sink(body);
    switches::expand(body);
    opt::edit::renumber(body);
    layout::spend_in_cycles(body);
    if has_terms(body) {
        crate::terms::finish(body);
    }
    count_buffers(body);
    Layout::new(body)
}
