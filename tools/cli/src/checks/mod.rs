//! Runs `check.case` and `check.scenario`. Their bodies are recipes that are followed here; only the
//! functions that they call run in the VM.

mod elements;
mod expect;
mod generate;
mod parameters;
mod prepare;
mod world;

pub use prepare::compile_for_checks;

use generate::mix;
use loomvm::{Limits, Program};
use loomvm_loom::ir::{self, Function, FunctionKind, Op, SourceOp};
use loomvm_spec::diagnostic::{Code, Diagnostic, Span};
use parameters::Parameter;
use std::time::{Duration, Instant};
use world::{Part, World};

/// Why a sample does not pass.
struct Fault {
    span: Span,
    message: String,
}

impl Fault {
    fn at(op: &Op) -> impl Fn(String) -> Self {
        |message| Self { span: op.span, message }
    }
}

/// How the samples of one check went.
#[derive(Default)]
pub struct Tally {
    pub samples: u64,
    pub failures: u64,
    /// The first few failures.
    pub shown: Vec<Diagnostic>,
}

const SHOWN_FAILURES: usize = 3;

impl Tally {
    fn add(&mut self, outcome: Result<(), Fault>, sample: impl FnOnce() -> String) {
        self.samples += 1;
        let Err(Fault { span, message }) = outcome else { return };
        self.failures += 1;
        if self.shown.len() < SHOWN_FAILURES {
            self.shown.push(Diagnostic::error(Code::CheckFailed, span, message).label(sample()));
        }
    }
}

/// The checks of one file.
pub struct Suite<'a> {
    pub module: &'a ir::Module,
    /// Runs every call but the second of a comparison.
    pub program: Program,
    /// Runs the second call of a comparison.
    pub reference: Program,
    /// For each sample.
    pub timeout: Option<Duration>,
}

impl<'a> Suite<'a> {
    /// The condition for which a check is skipped, if it has one.
    pub fn unmet_condition(check: &Function) -> Option<&str> {
        check.ops().find(|op| op.kind == SourceOp::Requires).map(|op| op.flags().first().map_or("", String::as_str))
    }

    pub fn run(&self, check: &'a Function) -> Tally {
        let mut tally = Tally::default();
        let ops = &check.blocks[check.body[0]].ops;
        match check.kind {
            FunctionKind::Scenario(configurations) => {
                (0..configurations).for_each(|k| self.configuration(check, ops, k, &mut tally))
            }
            _ => self.case(check, ops, &mut tally),
        }
        tally
    }

    fn world(&self, check: &'a Function, program: &Program) -> Result<World<'a>, Fault> {
        let limits = Limits {
            deadline: self.timeout.and_then(|timeout| Instant::now().checked_add(timeout)),
            ..Limits::default()
        };
        let process =
            program.process_with(&limits).map_err(|error| Fault { span: check.span, message: error.to_string() })?;
        Ok(World::new(self.module, check, process))
    }

    fn case(&self, check: &'a Function, ops: &[Op], tally: &mut Tally) {
        let parameters = match Parameter::all(check, ops) {
            Ok(parameters) => parameters,
            Err(fault) => return tally.add(Err(fault), String::new),
        };
        for combination in 0..parameters.iter().map(Parameter::count).product() {
            let chosen = Parameter::combination(&parameters, combination);
            let outcome = self.world(check, &self.program).and_then(|mut world| {
                chosen.iter().for_each(|(parameter, bits)| world.set(parameter.value, vec![Part::Bits(*bits)]));
                world.follow(ops)?;
                world.finish()
            });
            let described: Vec<_> = chosen.iter().map(|(parameter, bits)| parameter.describe(*bits)).collect();
            tally.add(outcome, || {
                if described.is_empty() { String::new() } else { format!("with {}", described.join(", ")) }
            });
        }
    }

    fn configuration(&self, check: &'a Function, ops: &[Op], k: u64, tally: &mut Tally) {
        let stream = mix(generate::hash(self.module.name(check.symbol)), k);
        let start = |program: &Program, ops: &[Op]| {
            let mut world = self.world(check, program)?;
            world.set_counter_and_stream(check.params, k, stream);
            world.follow(ops).map(|()| world)
        };
        // What stands outside the trials counts as a sample only if it fails.
        if let Err(fault) = start(&self.program, ops) {
            return tally.add(Err(fault), || format!("in configuration {k}"));
        }
        let trials = ops.iter().enumerate().filter(|(_, op)| op.kind == SourceOp::Trial);
        for (number, (position, trial)) in trials.enumerate() {
            let Some(region) = trial.regions().next().map(|region| &check.blocks[region]) else { continue };
            let Some((last, recipe)) = region.ops.split_last() else { continue };
            for n in 0..trial.literal().and_then(ir::Literal::to_i64).unwrap_or(0) as u64 {
                let build = |program: &Program| {
                    let mut world = start(program, &ops[..position])?;
                    world.set_counter_and_stream(region.params, n, mix(mix(stream, number as u64), n));
                    world.follow(recipe).map(|()| world)
                };
                let outcome = build(&self.program).and_then(|mut world| {
                    match last.kind {
                        SourceOp::Compare => expect::compare(last, [&mut world, &mut build(&self.reference)?])?,
                        _ => world.follow(std::slice::from_ref(last))?,
                    }
                    world.finish()
                });
                tally.add(outcome, || format!("in configuration {k}, run {n} of trial {number}"));
            }
        }
    }
}
