//! The WebAssembly peers, each with its default settings.

use crate::engines::Engine;
use anyhow::Result;
use std::path::Path;

/// Calls the `kernel` function of a module.
pub fn run(engine: Engine, module: &Path, argument: i32) -> Result<i64> {
    let bytes = std::fs::read(module)?;
    if engine == Engine::Wasmi {
        let engine = wasmi::Engine::default();
        let mut store = wasmi::Store::new(&engine, ());
        let instance = wasmi::Instance::new(&mut store, &wasmi::Module::new(&engine, bytes)?, &[])?;
        return Ok(instance.get_typed_func(&store, "kernel")?.call(&mut store, argument)?);
    }
    let strategy = if engine == Engine::Winch { wasmtime::Strategy::Winch } else { wasmtime::Strategy::Cranelift };
    let engine = wasmtime::Engine::new(wasmtime::Config::new().strategy(strategy))?;
    let mut store = wasmtime::Store::new(&engine, ());
    let instance = wasmtime::Instance::new(&mut store, &wasmtime::Module::new(&engine, bytes)?, &[])?;
    Ok(instance.get_typed_func(&mut store, "kernel")?.call(&mut store, argument)?)
}
