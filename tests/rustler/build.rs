//! Rustler exports `nif_init` only from the package that Cargo is asked to build, and the tests have this as a dependency.

fn main() {
    println!("cargo::rustc-env=RUSTLER_PRIMARY_NIF_INIT=1");
}
