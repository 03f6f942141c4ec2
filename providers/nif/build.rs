//! Compiles the functions that stable Rust cannot define.

fn main() {
    println!("cargo::rerun-if-changed=src/variadic.c");
    println!("cargo::rustc-check-cfg=cfg(supported)");
    let target = |key: &str| std::env::var(format!("CARGO_CFG_TARGET_{key}")).unwrap_or_default();
    if target("OS") == "linux" && target("POINTER_WIDTH") == "64" {
        println!("cargo::rustc-cfg=supported");
        cc::Build::new().file("src/variadic.c").link_lib_modifier("+whole-archive").compile("loomvm_nif_variadic");
    }
}
