//! Runs seeded random programs in every tier, and compares each with unoptimized interpretation.
//!
//! `LOOMVM_SEEDS=100..5000` chooses other seeds than the few that run by default.

mod generator;
mod probe;
mod terms;

use loomvm::{Engine, Error, Module, Settings, Tier};
use loomvm_tests::seeds;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

const DEFAULT_SEEDS: Range<u64> = 0..40;

/// All that can be seen of one call.
#[derive(Debug, PartialEq)]
struct Outcome {
    /// The result, or the failure with its stack.
    result: Result<i64, String>,
    /// A hash of all that the program has observed, and of its global buffer.
    digest: i64,
    events: Vec<probe::Event>,
}

fn run(module: &Module, settings: Settings, seed: u64) -> Result<Vec<Outcome>, Error> {
    let engine = Engine::with_settings(settings);
    engine.register(probe::provider())?;
    let program = engine.link(module)?;
    let (main, digest) = (program.function::<(i64, i64), i64>("main")?, program.function::<(), i64>("digest")?);
    let (mut process, mut rng) = (program.process()?, fastrand::Rng::with_seed(seed));
    let call = |_| {
        let result = main.call(&mut process, (rng.i64(..), rng.i64(-9..99))).map_err(|error| error.to_string());
        Ok(Outcome {
            events: probe::take_events(result.is_err() || module.bytecode().has_terms()),
            result,
            digest: digest.call(&mut process, ())?,
        })
    };
    (0..4).map(call).collect()
}

fn candidates(seed: u64, has_terms: bool) -> impl Iterator<Item = Settings> {
    let forced = |turn| Settings { forced_tier_up: Some(seed * 2 + turn), ..Tier::Auto.into() };
    let all = [
        Tier::Interp.into(),
        Tier::Jit.into(),
        Settings { cpu_features: false, optimize: seed.is_multiple_of(2), ..Tier::Jit.into() },
        forced(0),
        Settings { cpu_features: seed.is_multiple_of(2), optimize: seed.is_multiple_of(3), ..forced(1) },
    ];
    let stressed = move |(settings, turn): (Settings, u64)| Settings {
        stress_collector: (seed + turn).is_multiple_of(2) && has_terms,
        ..settings
    };
    all.into_iter().zip(0..).map(stressed).filter(|settings| Tier::AVAILABLE.contains(&settings.tier))
}

fn check(source: &str, seed: u64) {
    let module = Module::from_source("random.loom", source).unwrap_or_else(|error| panic!("{error}"));
    let expected = run(&module, Settings { optimize: false, ..Tier::Interp.into() }, seed).unwrap();
    for settings in candidates(seed, module.bytecode().has_terms()) {
        let outcomes = run(&module, settings, seed).unwrap_or_else(|error| panic!("{settings:?}: {error}"));
        for (actual, expected) in outcomes.iter().zip(&expected) {
            assert_eq!((&actual.result, actual.digest), (&expected.result, expected.digest), "{settings:?}");
            assert!(actual.events == expected.events, "{settings:?}: the provider saw other events");
        }
    }
}

#[test]
fn every_tier_agrees_on_typed_code() {
    compare("typed", generator::program);
}

#[test]
fn every_tier_agrees_on_terms() {
    compare("terms", terms::program);
}

fn compare(name: &str, program: fn(u64) -> String) {
    // A crash leaves its program in this file.
    let path = format!("{}/random-{name}-{}.loom", env!("CARGO_TARGET_TMPDIR"), seeds(DEFAULT_SEEDS).start);
    for seed in seeds(DEFAULT_SEEDS) {
        let source = format!("// Seed {seed}\n{}", program(seed));
        std::fs::write(&path, &source).unwrap();
        assert!(
            catch_unwind(AssertUnwindSafe(|| check(&source, seed))).is_ok(),
            "seed {seed} failed; its program is {path}"
        );
    }
}
