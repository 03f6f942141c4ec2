//! Each VM doing the jobs in the way that its own documentation shows.

use super::Job;
use crate::output;
use anyhow::{Context, Result};
use std::hint::black_box;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

/// Does a job, and gives its sum and its seconds. None if it has no such job.
pub type Contender = Box<dyn FnMut(Job) -> Result<Option<(i64, f64)>>>;

const WAT: &str = include_str!("../../boundary/jobs.wat");

fn timed(work: impl FnOnce() -> Result<i64>) -> Result<Option<(i64, f64)>> {
    let start = Instant::now();
    Ok(Some((work()?, start.elapsed().as_secs_f64())))
}

fn repeat<E: Into<anyhow::Error>>(job: Job, mut step: impl FnMut(i64) -> Result<i64, E>) -> Result<Option<(i64, f64)>> {
    timed(|| (0..job.trips()).try_fold(0, |sum, _| step(sum)).map_err(Into::into))
}

/// C and LuaJIT, which `peers.c` times.
pub fn program(peers: &Path, native: &Path, peer: &'static str) -> Contender {
    let (peers, native) = (peers.to_owned(), native.to_owned());
    Box::new(move |job| {
        if job == Job::Instance {
            return Ok(None);
        }
        let line = output(Command::new(&peers).arg(&native).args([peer, job.names().0, &job.trips().to_string()]))?;
        let (sum, seconds) = line.split_once(' ').context("expected a sum and seconds")?;
        Ok(Some((sum.parse()?, seconds.parse()?)))
    })
}

pub fn loom(plugin: &Path, tier: loomvm::Tier) -> Result<Contender> {
    let engine = loomvm::Engine::with_settings(tier);
    engine.load_plugin(plugin)?;
    let program = engine.link(&loomvm::Module::from_source("jobs.loom", include_str!("../../boundary/jobs.loom"))?)?;
    Ok(Box::new(move |job| {
        let (guest, mut process) = (program.function::<(i64, i64), i64>("guest")?, program.process()?);
        match job {
            Job::Guest => repeat(job, |sum| guest.call(&mut process, (sum, 3))),
            Job::Instance => repeat(job, |sum| black_box(program.process()).map(|_| sum + 3)),
            _ => {
                let function = program.function::<i64, i64>(job.names().0)?;
                function.call(&mut process, 1)?;
                timed(|| Ok(function.call(&mut process, job.trips())?))
            }
        }
    }))
}

/// The two WebAssembly engines have the same API but for their references.
macro_rules! wasm_contender {
    ($vm:ident, $instantiate:ident, $create:expr, $apply:expr) => {{
        let engine = $vm::Engine::default();
        let module = $vm::Module::new(&engine, wat::parse_str(WAT)?)?;
        let mut linker = $vm::Linker::<()>::new(&engine);
        linker.func_wrap("boundary", "add", |a: i64, b: i64| a.wrapping_add(b))?;
        linker.func_wrap("boundary", "create", $create)?.func_wrap("boundary", "apply", $apply)?;
        // With no imports, so that making an instance costs the least that it can.
        let bare = $vm::Module::new(&engine, wat::parse_str(r#"(module (func (export "guest")))"#)?)?;
        Ok(Box::new(move |job| {
            let mut store = $vm::Store::new(&engine, ());
            let instance = linker.$instantiate(&mut store, &module)?;
            let guest = instance.get_typed_func::<(i64, i64), i64>(&mut store, "guest")?;
            match job {
                Job::Guest => repeat(job, |sum| guest.call(&mut store, (sum, 3))),
                Job::Instance => repeat(job, |sum| {
                    black_box($vm::Instance::new(&mut $vm::Store::new(&engine, ()), &bare, &[])).map(|_| sum + 3)
                }),
                _ => {
                    let function = instance.get_typed_func::<i64, i64>(&mut store, job.names().0)?;
                    function.call(&mut store, 1)?;
                    // Dropping the store finalizes the objects that are left.
                    timed(move || {
                        let mut store = store;
                        Ok(function.call(&mut store, job.trips())?)
                    })
                }
            }
        }))
    }};
}

pub fn cranelift() -> Result<Contender> {
    use wasmtime::{Caller, ExternRef, Rooted};
    wasm_contender!(
        wasmtime,
        instantiate,
        |mut caller: Caller<'_, ()>, amount: i64| ExternRef::new(&mut caller, amount).map(Some),
        |caller: Caller<'_, ()>, offset: Option<Rooted<ExternRef>>, value: i64| {
            let data = offset.and_then(|offset| offset.data(&caller).ok()?);
            value + data.and_then(|data| data.downcast_ref::<i64>()).copied().unwrap_or_default()
        }
    )
}

pub fn wasmi() -> Result<Contender> {
    use wasmi::{Caller, ExternRef, Nullable};
    wasm_contender!(
        wasmi,
        instantiate_and_start,
        |mut caller: Caller<'_, ()>, amount: i64| Nullable::Val(ExternRef::new(&mut caller, amount)),
        |caller: Caller<'_, ()>, offset: Nullable<ExternRef>, value: i64| {
            value
                + offset
                    .val()
                    .and_then(|offset| offset.data(&caller).downcast_ref::<i64>())
                    .copied()
                    .unwrap_or_default()
        }
    )
}
