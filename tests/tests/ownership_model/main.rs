//! On random control-flow graphs, the checker's verdict and each finalizer's moment match a naive model.
//! `LOOMVM_SEEDS=0..50000` tries more graphs.

mod model;
mod program;

use loomvm::Module;
use loomvm_loom::Source;
use std::cell::RefCell;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Event {
    Tick,
    Created(usize),
    Saw(Option<usize>),
    Finalized(usize),
}

/// What a run sees and does. It fails the run after some ticks, so endless loops test unwinding.
#[derive(Default)]
struct World {
    coin: fastrand::Rng,
    ticks_left: usize,
    objects: usize,
    events: Vec<Event>,
}

impl World {
    fn new(seed: u64) -> Self {
        let mut coin = fastrand::Rng::with_seed(seed);
        Self { ticks_left: coin.usize(5..120), coin, ..Self::default() }
    }

    fn tick(&mut self) -> Option<bool> {
        self.events.push(Event::Tick);
        self.ticks_left = self.ticks_left.checked_sub(1)?;
        Some(self.coin.bool())
    }

    fn create(&mut self) -> usize {
        self.objects += 1;
        self.events.push(Event::Created(self.objects));
        self.objects
    }

    /// Finalizers that run at one point may do so in any order (O20).
    fn into_history(mut self) -> Vec<Event> {
        self.events
            .chunk_by_mut(|a, b| matches!((a, b), (Event::Finalized(_), Event::Finalized(_))))
            .for_each(<[Event]>::sort);
        self.events
    }
}

thread_local!(static WORLD: RefCell<World> = RefCell::default());

#[loomvm_sdk::provider(namespace = "model")]
mod recorder {
    use crate::{Event, WORLD, World};
    use loomvm_sdk::{Ptr, Ref};

    #[object]
    pub struct Thing(usize);

    impl Drop for Thing {
        fn drop(&mut self) {
            WORLD.with_borrow_mut(|world| world.events.push(Event::Finalized(self.0)));
        }
    }

    #[export]
    fn tick() -> Result<bool, &'static str> {
        WORLD.with_borrow_mut(World::tick).ok_or("enough")
    }

    #[export]
    fn create() -> (Ref<Thing>, Ptr<Thing>) {
        let owner = Ref::new(Thing(WORLD.with_borrow_mut(World::create)));
        (owner.clone(), Ptr(owner))
    }

    #[export]
    fn read(thing: Option<&Thing>) {
        WORLD.with_borrow_mut(|world| world.events.push(Event::Saw(thing.map(|thing| thing.0))));
    }

    #[export]
    fn consume(thing: Option<Ref<Thing>>) {
        read(thing.as_deref());
    }
}

#[test]
fn verdicts_and_finalizer_moments_match_the_model() {
    let seeds = loomvm_tests::seeds(0..600);
    let mut verdicts = std::collections::BTreeMap::<&str, u64>::new();
    for seed in seeds.clone() {
        let program = program::Program::random(&mut fastrand::Rng::with_seed(seed));
        let (source, model) = (program.source(), model::Model::new(&program));
        let compiled = loomvm_lowering::compile(&Source::new("random.loom", &source));
        let code =
            compiled.diagnostics.iter().find(|diagnostic| diagnostic.is_error()).map(|error| error.code.as_str());
        let expected = model.verdict();
        assert!(
            code.map_or(expected.is_empty(), |code| expected.contains(&code)),
            "seed {seed}: {code:?}, not {expected:?}\n{source}"
        );
        *verdicts.entry(code.unwrap_or("accepted")).or_default() += 1;
        let Some(bytecode) = compiled.module else { continue };

        let module = Module::from_bytes(&loomvm_lowering::lbc::write(&bytecode))
            .unwrap_or_else(|error| panic!("seed {seed}: {error}\n{source}"));
        assert_eq!(*module.bytecode(), bytecode, "seed {seed}: writing and reading changed the module");
        let mut world = World::new(seed);
        model.run(&mut world);
        let history = world.into_history();
        for settings in loomvm_tests::every_tier() {
            let engine = loomvm::Engine::with_settings(settings);
            engine.register(recorder::provider()).unwrap();
            WORLD.set(World::new(seed));
            let outcome = engine.link(&module).unwrap().process().unwrap().call("main", &mut []);
            assert!(outcome.err().is_none_or(|error| error.message() == "enough"));
            assert_eq!(WORLD.take().into_history(), history, "seed {seed}, {settings:?}\n{source}");
        }
    }
    assert!(
        verdicts.len() == 5 && verdicts["accepted"] > (seeds.end - seeds.start) / 3,
        "the graphs are too alike: {verdicts:?}"
    );
}
