//! The `loomvm` command, for the tests of this package.

fn main() -> std::process::ExitCode {
    loomvm_cli::main()
}
