//! Chooses how the interpreter dispatches.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(threaded)");
    println!("cargo::rustc-check-cfg=cfg(jit)");
    let is = |name: &str, values: &[&str]| env::var(name).is_ok_and(|value| values.contains(&value.as_str()));
    // Handlers may call each other only where those calls are known to become jumps. Assertions,
    // sanitizers and coverage counters all put code after a call, or keep it from being inlined.
    let is_instrumented = env::var("CARGO_CFG_DEBUG_ASSERTIONS").is_ok()
        || env::var("CARGO_ENCODED_RUSTFLAGS")
            .is_ok_and(|flags| flags.contains("sanitizer") || flags.contains("instrument"));
    let has_argument_registers =
        is("CARGO_CFG_TARGET_ARCH", &["x86_64", "aarch64"]) && env::var("CARGO_CFG_UNIX").is_ok();
    if is("OPT_LEVEL", &["2", "3"]) && has_argument_registers && !is_instrumented {
        println!("cargo::rustc-cfg=threaded");
    }
    if env::var("CARGO_FEATURE_JIT").is_ok()
        && is("CARGO_CFG_TARGET_ARCH", &["x86_64"])
        && env::var("CARGO_CFG_UNIX").is_ok()
    {
        println!("cargo::rustc-cfg=jit");
    }
}
