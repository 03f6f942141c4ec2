//! Expands ops on terms into tests, loads and machine arithmetic. An op that is left is a call of its service.
//!
//! Each expansion has the same plan: inline code for the usual case, and a *miss* that runs the op itself.
//! So inline code need only be right where it goes through, and every error comes from the runtime.

mod allocations;
mod append;
mod arithmetic;
mod bits;
mod compare;
mod exclusive;
mod expander;
mod fact;
mod facts;
mod kinds;
mod maps;
mod peel;
mod reads;
mod regions;
mod scan;
mod summaries;
mod updates;

pub use allocations::finish;
pub use facts::World;
pub use summaries::Summaries;

use fact::Fact;
use facts::{Facts, split_edges};
use loomvm_lowering::bytecode::Body;
use loomvm_lowering::opt;
use loomvm_spec::frame::Runtime;
use loomvm_spec::ids::{FuncId, Value};

/// Expands `body`, which is that of `function`, or a loop entry that takes these values of that.
pub fn expand(
    world: World<'_>,
    runtime: &dyn Runtime,
    function: FuncId,
    body: &mut Body,
    origin: Option<(&Body, &[Value])>,
) {
    let own = world.summaries.params(function);
    let params: Vec<Fact> = origin.map_or(own.to_vec(), |(original, values)| {
        let mut original = original.clone();
        split_edges(&mut original);
        let facts = Facts::new(world, &original, own);
        values.iter().map(|&value| facts.everywhere(value)).collect()
    });
    scan::skip_classes(world.constants, runtime, body);
    split_edges(body);
    let mut facts = Facts::new(world, body, &params);
    if peel::peel_for_floats(body, &facts) {
        split_edges(body);
        facts = Facts::new(world, body, &params);
    }
    expander::expand(body, facts, runtime);
    opt::clean(body);
    opt::thread_all(body);
}
