//! A NIF library that is built with Rustler and knows nothing of loomvm.

use rustler::{Atom, Binary, Encoder, Env, LocalPid, Monitor, OwnedEnv, Resource, ResourceArc, Term};
use std::collections::HashMap;
use std::sync::atomic::{AtomicI64, Ordering::SeqCst};

rustler::atoms!(ok, dropped, down, late);

/// It tells its owner when a process that it watches ends, and when it is dropped.
struct Counter {
    total: AtomicI64,
    owner: LocalPid,
    text: Vec<u8>,
}

#[rustler::resource_impl]
impl Resource for Counter {
    fn destructor(self, env: Env<'_>) {
        _ = env.send(&self.owner, (dropped(), self.total.load(SeqCst)));
    }

    fn down<'a>(&'a self, env: Env<'a>, pid: LocalPid, _: Monitor) {
        _ = env.send(&self.owner, (down(), pid));
    }
}

#[rustler::nif]
fn counter(env: Env<'_>, start: i64) -> ResourceArc<Counter> {
    Counter { total: start.into(), owner: env.pid(), text: b"text of the counter".to_vec() }.into()
}

#[rustler::nif]
fn add(counter: ResourceArc<Counter>, step: i64) -> i64 {
    counter.total.fetch_add(step, SeqCst) + step
}

#[rustler::nif]
fn text(env: Env<'_>, counter: ResourceArc<Counter>) -> Binary<'_> {
    counter.make_binary(env, |counter| &counter.text)
}

#[rustler::nif]
fn watch(env: Env<'_>, counter: ResourceArc<Counter>, pid: LocalPid) -> bool {
    env.monitor(&counter, &pid).is_some()
}

#[rustler::nif(schedule = "DirtyCpu")]
fn tally(words: Vec<String>) -> HashMap<String, u64> {
    let mut counts = HashMap::new();
    words.into_iter().for_each(|word| *counts.entry(word).or_default() += 1);
    counts
}

#[rustler::nif]
fn send_later(env: Env<'_>, message: Term<'_>) -> Atom {
    let (pid, mut own) = (env.pid(), OwnedEnv::new());
    let saved = own.save(message);
    std::thread::spawn(move || {
        std::thread::sleep(std::time::Duration::from_millis(20));
        _ = own.send_and_clear(&pid, |env| (late(), saved.load(env)).encode(env));
    });
    ok()
}

#[rustler::nif]
fn explode() -> Atom {
    panic!("as was asked")
}

rustler::init!("Elixir.Sample");
