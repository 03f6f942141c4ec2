//! The optimizer that both tiers share: from the placed form to the optimized one.
//!
//! Every pass takes near-linear time and accepts irreducible graphs. An op that can fail is never
//! dropped, or moved to where it would not have run. Handles keep ending once and in order, which
//! holds because no pass copies a block that defines one or removes a parameter that receives one.
//!
//! In fully optimized bodies, each constant is defined once, in the entry block, and is the right
//! operand where it may be.

mod algebra;
mod defs;
pub mod duplicate;
pub mod edit;
mod flow;
mod handles;
mod hoist;
mod inline;
mod joins;
mod known;
pub mod loops;
mod memory;
pub mod peel;
mod rotate;
mod selects;
mod simplify;
mod sink;
mod sweep;
mod thread;
mod unroll;

pub use defs::{Def, Defs};
pub use flow::tidy;
pub use hoist::{hoist, hoist_and_clean};
pub use simplify::simplify;
pub use sink::sink;
pub use sweep::sweep;
pub use unroll::unroll;

use crate::bytecode::{Body, Module};
use loomvm_spec::ids::FuncId;

/// How much to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    /// Only what the optimized form requires.
    None,
    /// Every pass.
    Full,
}

/// Removing one join can expose the next, as in `a and b and c`.
const NESTING_ROUNDS: usize = 6;

/// The optimized form of a function.
///
/// # Panics
/// If the function has no body.
pub fn optimize(module: &Module, function: FuncId, level: Level) -> Body {
    let mut body = module.functions[function].body.as_ref().expect("only a defined function is optimized").to_body();
    flow::remove_unreachable(&mut body);
    if level == Level::Full {
        inline::inline(module, function, &mut body);
    }
    handles::expand_choices(&mut body);
    handles::uncover(&mut body);
    if level == Level::Full {
        improve(&mut body);
    }
    edit::renumber(&mut body);
    body
}

/// Runs every pass but inlining on a body that is in optimized form already.
pub fn improve(body: &mut Body) {
    clean(body);
    thread_all(body);
    if rotate::rotate(body) {
        clean(body);
        thread_all(body);
        if joins::simplify_joins(body) {
            clean(body);
        }
    }
    hoist(body);
}

/// Runs the passes that only make a body smaller. Afterwards all its blocks are reachable.
pub fn clean(body: &mut Body) {
    flow::remove_unreachable(body);
    flow::remove_trivial_params(body);
    if simplify(body) {
        flow::remove_unreachable(body);
    }
    sweep(body);
    flow::tidy_ordered(body);
    handles::uncover(body);
}

fn thread_all(body: &mut Body) {
    for _ in 0..NESTING_ROUNDS {
        if !thread::thread(body) {
            break;
        }
        clean(body);
    }
}

/// Turns short branches into `select`s, in a body that [`clean`] has left. True if there were any.
pub fn convert_branches(body: &mut Body) -> bool {
    (0..NESTING_ROUNDS).map_while(|_| selects::convert_branches(body).then(|| clean(body))).count() > 0
}
