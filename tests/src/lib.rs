//! What the end-to-end tests share.

pub mod probe;

use loomvm::{Engine, Module, Program, Settings, Tier};
use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::ffi::OsStr;
use std::io::Write;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// The root of the repository.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("the tests lie in the repository")
}

/// The folder of the running test, where Cargo also puts the libraries that it depends on.
fn artifacts() -> PathBuf {
    std::env::current_exe().expect("a test has a path").with_file_name("")
}

/// The plugin that the package of this library name builds.
pub fn plugin(library: &str) -> PathBuf {
    artifacts().join(format!("{DLL_PREFIX}{library}{DLL_SUFFIX}"))
}

/// How a command ended.
#[derive(Debug)]
pub struct Ran {
    /// The process that it ran as.
    pub pid: u32,
    /// The exit status; -1 after a signal.
    pub status: i32,
    /// What it printed.
    pub stdout: String,
    /// What it reported.
    pub stderr: String,
}

/// The `loomvm` command, started in the root of the repository.
pub fn command() -> Command {
    let mut command = Command::new(artifacts().with_file_name("loomvm-under-test"));
    command.current_dir(root()).env_remove("LOOMVM_PROVIDER_PATH");
    command
}

/// Runs `loomvm` with no input.
pub fn loomvm(args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Ran {
    finish(command().args(args), b"")
}

/// Runs a command to its end.
pub fn finish(command: &mut Command, input: &[u8]) -> Ran {
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().expect("it starts");
    let (pid, mut stdin) = (child.id(), child.stdin.take().expect("it is piped"));
    let output = std::thread::scope(|scope| {
        // A command need not read all of its input.
        scope.spawn(move || stdin.write_all(input).ok());
        child.wait_with_output().expect("it ends")
    });
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Ran { pid, status: output.status.code().unwrap_or(-1), stdout: text(&output.stdout), stderr: text(&output.stderr) }
}

/// The seeds of a property test: `usual`, unless `LOOMVM_SEEDS` gives a range.
pub fn seeds(usual: Range<u64>) -> Range<u64> {
    let Ok(text) = std::env::var("LOOMVM_SEEDS") else { return usual };
    let range = text.split_once("..").and_then(|(start, end)| Some(start.parse().ok()?..end.parse().ok()?));
    range.expect("LOOMVM_SEEDS is a range, such as 0..1000")
}

/// Every tier, and then tier-up forced at two sets of moments.
pub fn every_tier() -> impl Iterator<Item = Settings> {
    let forced = [1, 2].map(|seed| Settings { forced_tier_up: Some(seed), ..Settings::default() });
    Tier::AVAILABLE.iter().map(|&tier| tier.into()).chain(forced)
}

/// `source` linked in each of [`every_tier`], by an engine that `prepare` has given its providers.
pub fn programs(source: &str, prepare: impl Fn(&Engine)) -> impl Iterator<Item = Program> {
    let module = Module::from_source("test.loom", source).unwrap_or_else(|error| panic!("{error}"));
    every_tier().map(move |settings| {
        println!("with {settings:?}");
        let engine = Engine::with_settings(settings);
        prepare(&engine);
        engine.link(&module).unwrap_or_else(|error| panic!("{error}"))
    })
}

/// The Rust in the manual runs as this crate's doc tests.
#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../../docs/embedding.md")]
    struct Embedding;

    #[doc = include_str!("../../docs/providers.md")]
    struct Providers;
}
