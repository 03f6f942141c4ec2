//! The WebAssembly peers.

use crate::engines::Engine;
use anyhow::{Context, Result, anyhow, bail};
use sf_nano_core::{self as silverfir, Tier};
use std::path::Path;
use wasmtime::Strategy;

/// Calls the `kernel` function of a module.
pub fn run(engine: Engine, module: &Path, argument: i32) -> Result<i64> {
    let bytes = std::fs::read(module)?;
    match engine {
        Engine::Wasmi => in_wasmi(&bytes, argument),
        Engine::Cranelift => in_wasmtime(Strategy::Cranelift, &bytes, argument),
        Engine::Winch => in_wasmtime(Strategy::Winch, &bytes, argument),
        Engine::Silverfir => in_silverfir(Tier::Jit, &bytes, argument),
        Engine::SilverfirInterp => in_silverfir(Tier::Interp, &bytes, argument),
        _ => bail!("{engine} does not run WebAssembly"),
    }
}

fn in_wasmi(bytes: &[u8], argument: i32) -> Result<i64> {
    let engine = wasmi::Engine::new(wasmi::Config::default().compilation_mode(wasmi::CompilationMode::Eager));
    let mut store = wasmi::Store::new(&engine, ());
    let instance = wasmi::Instance::new(&mut store, &wasmi::Module::new(&engine, bytes)?, &[])?;
    Ok(instance.get_typed_func(&store, "kernel")?.call(&mut store, argument)?)
}

fn in_wasmtime(strategy: Strategy, bytes: &[u8], argument: i32) -> Result<i64> {
    let engine = wasmtime::Engine::new(wasmtime::Config::new().strategy(strategy))?;
    let mut store = wasmtime::Store::new(&engine, ());
    let instance = wasmtime::Instance::new(&mut store, &wasmtime::Module::new(&engine, bytes)?, &[])?;
    Ok(instance.get_typed_func(&mut store, "kernel")?.call(&mut store, argument)?)
}

fn in_silverfir(tier: Tier, bytes: &[u8], argument: i32) -> Result<i64> {
    let engine = silverfir::Engine::new(silverfir::Config::new().tier(tier)).map_err(|error| anyhow!("{error:?}"))?;
    let mut instance = silverfir::Instance::new(&engine, bytes, &[]).map_err(|error| anyhow!("{error}"))?;
    let (kernel, mut results) =
        (instance.get_func("kernel").context("no kernel is exported")?, [silverfir::Value::I64(0)]);
    instance.call(&kernel, &[silverfir::Value::I32(argument)], &mut results).map_err(|error| anyhow!("{error}"))?;
    let [silverfir::Value::I64(result)] = results else { bail!("the kernel gives no i64") };
    Ok(result)
}
