//! The `loomvm` binary.

fn main() -> std::process::ExitCode {
    loomvm_cli::main()
}
