//! Has the linker put the code that every run needs in one place. The kernel maps code in large pieces, so scattered
//! it makes nearly the whole command resident.

use std::path::PathBuf;
use std::{env, fs};

const FUNCTIONS: &str = "startup/functions.txt";
/// What runs before and after `main`.
const C_RUNTIME: &str = ".init : { KEEP(*(.init)) } .fini : { KEEP(*(.fini)) } .plt : { *(.plt) }";

fn main() -> std::io::Result<()> {
    println!("cargo::rerun-if-changed={FUNCTIONS}");
    let setting = |name: &str| env::var(name).unwrap_or_default();
    if setting("CARGO_CFG_TARGET_OS") == "linux" {
        // NIF libraries look for their API in the executable.
        println!("cargo::rustc-link-arg-bins=-Wl,--export-dynamic-symbol=enif_*");
    }
    // The default linkers, LLD and GNU ld, read such a script. Others that a user may choose do not.
    let flags = setting("CARGO_ENCODED_RUSTFLAGS");
    let has_own_linker = !setting("RUSTC_LINKER").is_empty() || flags.contains("linker") || flags.contains("fuse-ld");
    if setting("CARGO_CFG_TARGET_OS") != "linux" || setting("PROFILE") != "release" || has_own_linker {
        return Ok(());
    }
    let group = |names: &str| {
        let sections: String = names.lines().map(|name| format!(".text.{name}* .text.unlikely.{name}*\n")).collect();
        format!("*({sections})")
    };
    let groups: String = fs::read_to_string(FUNCTIONS)?.split("\n\n").map(group).collect();
    let script = PathBuf::from(setting("OUT_DIR")).join("startup.ld");
    fs::write(
        &script,
        format!("SECTIONS {{ {C_RUNTIME} .text.startup : {{ *crt*.o(.text) {groups} }} }} INSERT BEFORE .text;\n"),
    )?;
    println!("cargo::rustc-link-arg-bins=-T{}", script.display());
    Ok(())
}
