//! Processes as hosts and providers see them. The `.loom` cases have what programs do.

mod probe;

use futures_lite::future::{block_on, poll_once};
use loomvm::sdk::{Atom, OwnedTerm};
use loomvm::{Engine, ErrorKind, Limits, Module, Program, Ref, Sender, Settings, Value};
use loomvm_tests::{every_tier, loomvm, plugin, seeds};
use probe::{Item, Probe};
use std::num::NonZero;
use std::time::{Duration, Instant};

fn link(source: &str, settings: Settings) -> Result<(Program, Probe), loomvm::Error> {
    let (engine, probe) = (Engine::with_settings(settings), Probe::default());
    engine.register(probe::provider_with(probe.clone()))?;
    Ok((engine.link(&Module::from_source("test.loom", source)?)?, probe))
}

fn programs() -> impl Iterator<Item = (Program, Probe)> {
    every_tier()
        .map(|settings| link(include_str!("waiting.loom"), Settings { threads: NonZero::new(1), ..settings }).unwrap())
}

#[test]
fn an_async_export_waits_in_blocking_and_async_calls() {
    for (program, _) in programs() {
        let (double, mut process) =
            (program.function::<(i64, &mut [u8]), i64>("double").unwrap(), program.process().unwrap());
        let (mut first, mut second) = ([0; 3], [0; 3]);
        assert_eq!(double.call(&mut process, (4, &mut first)).unwrap(), 8);
        assert_eq!(block_on(double.call_async(&mut process, (5, &mut second))).unwrap(), 10);
        assert_eq!([first, second], [[1; 3]; 2]);
        let mut args = [Value::I64(i64::MAX), Value::Buffer(Some(vec![0]))];
        assert_eq!(block_on(process.call_async("double", &mut args)).unwrap()[0].to_string(), "-1");
    }
}

#[test]
fn a_synchronous_import_of_an_async_export_is_refused() {
    let source = include_str!("waiting.loom").replace("yields @forever", "@forever");
    let error = link(&source, Settings::default()).map(drop).unwrap_err();
    assert!(error.kind() == ErrorKind::Link && error.message().contains("write `yields`"), "{error}");
    let stored = Module::from_source("test.loom", include_str!("waiting.loom")).unwrap().to_bytes();
    assert_eq!(Module::from_bytes(&stored).unwrap().bytecode().yielding.len(), 2);
}

#[test]
fn dropping_a_future_releases_its_handles_at_once() {
    for (program, probe) in programs() {
        let (hang, mut process) = (program.function::<(Ref<Item>,), ()>("hang").unwrap(), program.process().unwrap());
        drop(hang.call_async(&mut process, (probe.item(),)));
        assert_eq!(probe.live(), 0);
        let mut call = Box::pin(hang.call_async(&mut process, (probe.item(),)));
        while probe.live() < 3 {
            assert!(block_on(poll_once(&mut call)).is_none());
        }
        drop(call);
        assert_eq!(probe.live(), 0);
        assert!(process.sender().send(1));
        assert_eq!(process.call("next", &mut []).unwrap()[0].to_string(), "1");
    }
}

#[test]
fn a_wait_ends_at_a_deadline_or_a_cancellation() {
    for (program, probe) in programs() {
        let (hang, mut process) = (program.function::<(Ref<Item>,), ()>("hang").unwrap(), program.process().unwrap());
        let cancel = process.cancel_handle();
        std::thread::spawn(move || (std::thread::sleep(Duration::from_millis(20)), cancel.cancel()));
        assert_eq!(hang.call(&mut process, (probe.item(),)).unwrap_err().kind(), ErrorKind::Cancelled);
        process.set_deadline(Instant::now() + Duration::from_millis(20));
        assert_eq!(block_on(hang.call_async(&mut process, (probe.item(),))).unwrap_err().kind(), ErrorKind::Timeout);
        drop(process);
        assert_eq!(probe.live(), 0);
    }
}

#[test]
fn a_blocked_call_holds_up_nobody_and_can_be_killed() {
    for (program, probe) in programs() {
        let (unblock, mut process) =
            (program.function::<(bool,), OwnedTerm>("unblock").unwrap(), program.process().unwrap());
        assert_eq!(unblock.call(&mut process, (true,)).unwrap().to_string(), "killed");
        assert!(probe.live() <= 1, "only the call's argument may be left");
        process.end_spawned().unwrap();
        assert_eq!(probe.live(), 0);
        assert_eq!(unblock.call(&mut process, (false,)).unwrap().to_string(), "<<112,97,115,115,101,100>>");
    }
}

#[test]
fn hosts_and_providers_send_from_other_threads() {
    for (program, probe) in programs() {
        let (next, mut process) = (program.function::<(), OwnedTerm>("next").unwrap(), program.process().unwrap());
        assert_eq!(process.call("ask_provider", &mut []).unwrap()[0].to_string(), "{hello,<<1>>}");
        let pid = program.function::<(), OwnedTerm>("start_echo").unwrap().call(&mut process, ()).unwrap();
        let echo = Sender::new(pid.term()).unwrap();
        let sending = std::thread::spawn(move || (0..100).all(|number| echo.send((Atom("item"), number))));
        for number in 0..100 {
            assert_eq!(next.call(&mut process, ()).unwrap().to_string(), format!("{{item,{number}}}"));
        }
        assert!(sending.join().unwrap());
        assert_eq!(next.call(&mut process, ()).unwrap_err().kind(), ErrorKind::Deadlock);
        assert!(probe.live() == 0 && !Sender::new(pid.term()).unwrap().is_alive());
    }
}

#[test]
fn the_image_pool_replaces_a_worker_that_fails() {
    let folder = tempfile::tempdir().unwrap();
    let (path, images) = (folder.path().to_str().unwrap(), plugin("loomvm_images"));
    image::RgbaImage::new(70, 70).save(folder.path().join("good.png")).unwrap();
    std::fs::write(folder.path().join("bad.png"), "no image").unwrap();
    for tier in loomvm::Tier::AVAILABLE.iter().map(|tier| tier.name()) {
        let job = |(name, number)| format!(r#"{{<<"{path}/{name}.png">>,<<"{path}/{tier}{number}.png">>}}"#);
        let jobs = format!(
            "[{}]",
            ["bad", "bad", "good", "good", "good"].into_iter().zip(0..).map(job).collect::<Vec<_>>().join(",")
        );
        let flags =
            ["--provider", images.to_str().unwrap(), "--allow-read", path, "--allow-write", path, "--tier", tier];
        let ran = loomvm(["run", "examples/image_pool.loom", "2", &jobs].into_iter().chain(flags));
        assert_eq!(
            (ran.status, ran.stdout.matches('{').count(), ran.stderr.matches("error in process").count()),
            (0, 2, 2),
            "{ran:?}"
        );
        assert!((2..5).all(|number| image::open(format!("{path}/{tier}{number}.png")).unwrap().width() == 64));
    }
}

/// `LOOMVM_SEEDS=0..100000` runs it for longer.
#[test]
fn random_actors_keep_their_order_and_release_every_object() {
    for seed in seeds(0..24) {
        let mut rng = fastrand::Rng::with_seed(seed);
        let tier = rng.choice(every_tier().collect::<Vec<_>>()).unwrap();
        let forced_tier_up = tier.forced_tier_up.map(|_| seed);
        let settings = Settings {
            threads: NonZero::new(rng.usize(1..5)),
            forced_tier_up,
            stress_collector: seed % 5 == 4,
            ..tier
        };
        let (program, probe) = link(include_str!("stress.loom"), settings).unwrap();
        let limits = Limits {
            fuel: (seed % 7 == 6).then(|| rng.u64(..20_000)),
            max_memory: (seed % 6 == 5).then(|| rng.usize(..300_000)),
            ..Limits::default()
        };
        let (main, mut process) =
            (program.function::<(i64, i64), ()>("main").unwrap(), program.process_with(&limits).unwrap());
        let (args, cancel, pause) =
            ((seed as i64, rng.i64(50..400)), process.cancel_handle(), Duration::from_micros(rng.u64(..30_000)));
        let outcome = match seed % 4 {
            0 => main.call(&mut process, args),
            1 => block_on(main.call_async(&mut process, args)),
            2 => std::thread::scope(|scope| {
                scope.spawn(|| (std::thread::sleep(pause), cancel.cancel()));
                main.call(&mut process, args)
            }),
            _ => block_on(futures_lite::future::or(main.call_async(&mut process, args), async {
                blocking::unblock(move || std::thread::sleep(pause)).await;
                Ok(())
            })),
        };
        let is_expected = |kind| matches!(kind, ErrorKind::Cancelled | ErrorKind::OutOfFuel | ErrorKind::MemoryLimit);
        assert!(outcome.as_ref().err().is_none_or(|error| is_expected(error.kind())), "seed {seed}: {outcome:?}");
        assert!(process.end_spawned().err().is_none_or(|error| is_expected(error.kind())), "seed {seed}");
        drop(process);
        assert_eq!((probe.live(), &*probe.faults.lock().unwrap()), (0, &Vec::new()), "seed {seed}");
    }
}
