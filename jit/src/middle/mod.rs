//! From optimized bytecode to what instruction selection takes. Nothing here knows the instruction set.

mod accesses;
mod arithmetic;
mod builder;
mod division;
mod layout;
mod switches;

pub use layout::Layout;

use loomvm_lowering::bytecode::Body;
use loomvm_lowering::opt;
use loomvm_lowering::prepare::count_buffers;

/// Takes `body` to counted form, with accesses expanded, reductions spent and no critical edge.
pub fn prepare(body: &mut Body) -> Layout {
    opt::clean(body);
    accesses::expand(body);
    arithmetic::expand(body);
    opt::improve(body);
    division::expand(body);
    opt::clean(body);
    switches::expand(body);
    layout::spend_in_cycles(body);
    count_buffers(body);
    Layout::new(body)
}
