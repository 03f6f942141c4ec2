//! The optimizer that both tiers share: from the placed form to the optimized one.
//!
//! Every pass takes near-linear time and accepts irreducible graphs. An op that can fail is never
//! dropped, or moved to where it would not have run. Handles keep ending once and in order, which
//! holds because no pass copies a block that defines one or removes a parameter that receives one.
//!
//! In fully optimized bodies, each constant is defined once, in the entry block, and is the right
//! operand where it may be.

mod algebra;
mod bit_counts;
pub mod builder;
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
mod range_tests;
mod rotate;
mod selects;
mod simplify;
mod sink;
mod sweep;
mod tail;
mod thread;
mod unroll;
mod unroll_partly;

pub use defs::{Def, Defs};
pub use flow::tidy;
pub use hoist::{hoist, hoist_and_clean};
pub use range_tests::merge_range_tests;
pub use selects::Costs;
pub use simplify::simplify;
pub use sink::sink;
pub use sweep::sweep;
pub use unroll_partly::{Unrolling, unroll_partly};

use crate::bytecode::{Body, Module};
use crate::terms::{self, Folded};
use loomvm_spec::ids::FuncId;
use loomvm_spec::term::Constants;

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

/// Inlining one closure can show what the next one is.
const FOLDING_ROUNDS: usize = 4;

/// A module, and what its linked program knows.
#[derive(Clone, Copy)]
pub struct Program<'a> {
    /// The bytecode.
    pub module: &'a Module,
    /// Without these, ops on terms stay as they are stored, and no tier can run them.
    pub constants: Option<&'a dyn Constants>,
}

impl<'a> From<&'a Module> for Program<'a> {
    fn from(module: &'a Module) -> Self {
        Self { module, constants: None }
    }
}

/// The optimized form of a function.
///
/// # Panics
/// If the function has no body.
pub fn optimize<'a>(program: impl Into<Program<'a>>, function: FuncId, level: Level) -> Body {
    let program = program.into();
    let mut body = stored(program.module, function);
    if level == Level::Full {
        inline::inline(program.module, function, &mut body, inline::Calls::All);
    }
    adopt(program, &mut body, level);
    if level == Level::Full {
        fold_terms(program, function, &mut body);
        improve(&mut body);
        terms::name_awaited(&mut body);
        bit_counts::recognize(&mut body);
        unroll::unroll(&mut body);
    }
    tail::retain_passed_buffers(program.module, &mut body);
    tail::take_over_buffers(program.module, function, &mut body);
    edit::renumber(&mut body);
    body
}

/// A function with nothing inlined, in a form that analyses can read.
pub fn bound(program: Program<'_>, function: FuncId) -> Body {
    let mut body = stored(program.module, function);
    adopt(program, &mut body, Level::Full);
    clean(&mut body);
    body
}

/// Inlines the calls by name that closures have become in an optimized body.
pub(crate) fn inline_more(program: Program<'_>, function: FuncId, body: &mut Body) {
    inline::inline(program.module, function, body, inline::Calls::OfClosures);
    adopt(program, body, Level::Full);
    fold_terms(program, function, body);
    improve(body);
    tail::retain_passed_buffers(program.module, body);
    edit::renumber(body);
}

fn stored(module: &Module, function: FuncId) -> Body {
    let mut body = module.functions[function].body.as_ref().expect("only a defined function is optimized").to_body();
    flow::remove_unreachable(&mut body);
    body
}

/// Brings the stored ops in `body` into optimized form.
fn adopt(program: Program<'_>, body: &mut Body, level: Level) {
    if let Some(constants) = program.constants.filter(|_| terms::has_terms(body)) {
        terms::bind(program.module, body, constants, level);
        flow::remove_unreachable(body);
    }
    handles::expand_choices(body);
    handles::uncover(body);
}

fn fold_terms(program: Program<'_>, function: FuncId, body: &mut Body) {
    let Some(constants) = program.constants.filter(|_| terms::has_terms(body)) else { return };
    for round in 1..=FOLDING_ROUNDS {
        clean(body);
        thread_all(body);
        match terms::fold(program.module, body, constants) {
            Folded::Nothing => break,
            Folded::Calls if round < FOLDING_ROUNDS => {
                inline::inline(program.module, function, body, inline::Calls::OfClosures);
                adopt(program, body, Level::Full);
            }
            _ => {}
        }
    }
    clean(body);
    terms::test_headers(body);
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

/// Threads jumps in a body that [`clean`] has left.
pub fn thread_all(body: &mut Body) {
    for _ in 0..NESTING_ROUNDS {
        if !thread::thread(body) {
            break;
        }
        clean(body);
    }
}

/// Turns short branches into `select`s, in a body that [`clean`] has left. True if there were any.
pub fn convert_branches(body: &mut Body, costs: Costs) -> bool {
    (0..NESTING_ROUNDS).map_while(|_| selects::convert_branches(body, costs).then(|| clean(body))).count() > 0
}

/// The last passes for a body that only the interpreter will run. They would hide loops and ranges from the JIT.
pub fn favour_interpreter(body: &mut Body) {
    merge_range_tests(body);
    convert_branches(body, Costs::INTERPRETED);
    unroll_partly(body, Unrolling { most_ops: 12, most_blocks: 3, prepaid: false });
}
