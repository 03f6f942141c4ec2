//! How each engine builds and runs a kernel.

use crate::kernels::Kernel;
use crate::output;
use anyhow::Result;
use clap::ValueEnum;
use std::collections::HashSet;
use std::fmt;
use std::path::{Path, PathBuf};
use std::process::Command;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Engine {
    /// gcc -O2
    Gcc,
    /// gcc -O3 -march=native
    GccNative,
    /// loomvm --tier auto
    Auto,
    /// loomvm --tier jit
    Jit,
    /// Wasmtime's optimizing compiler, on what clang -O2 makes
    Cranelift,
    /// Wasmtime's single-pass compiler
    Winch,
    /// Silverfir-nano, compiling
    Silverfir,
    /// LuaJIT, with FFI arrays
    Luajit,
    /// loomvm --tier interp
    Interp,
    /// The wasmi interpreter, translating eagerly
    Wasmi,
    /// Silverfir-nano, interpreting
    SilverfirInterp,
}

impl Engine {
    pub const DEFAULT: [Self; 7] =
        [Self::Gcc, Self::Auto, Self::Jit, Self::Cranelift, Self::Luajit, Self::Interp, Self::Wasmi];

    pub const STARTUP: [Self; 5] = [Self::Wasmi, Self::Interp, Self::Auto, Self::Jit, Self::Cranelift];

    /// Its name in a chart.
    pub fn title(self) -> &'static str {
        match self {
            Self::Gcc => "gcc -O2",
            Self::GccNative => "gcc -O3 -march=native",
            Self::Auto => "loomvm",
            Self::Jit => "loomvm --tier jit",
            Self::Cranelift => "Wasmtime, Cranelift",
            Self::Winch => "Wasmtime, Winch",
            Self::Silverfir => "Silverfir",
            Self::Luajit => "LuaJIT",
            Self::Interp => "loomvm --tier interp",
            Self::Wasmi => "wasmi",
            Self::SilverfirInterp => "Silverfir, interpreting",
        }
    }

    pub fn is_loomvm(self) -> bool {
        matches!(self, Self::Auto | Self::Jit | Self::Interp)
    }
}

impl fmt::Display for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.to_possible_value().expect("no engine is hidden").get_name())
    }
}

/// Where kernels are built.
pub struct Workshop {
    pub loomvm: PathBuf,
    pub folder: PathBuf,
    /// Engines that run the same file share its build.
    built: HashSet<PathBuf>,
}

impl Workshop {
    /// Builds loomvm, unless a binary is given or no engine needs one.
    pub fn new(loomvm: Option<PathBuf>, engines: &[Engine]) -> Result<Self> {
        let bench = Path::new(env!("CARGO_MANIFEST_DIR"));
        let (root, folder) = (bench.join("../.."), bench.join("target/kernels"));
        std::fs::create_dir_all(&folder)?;
        if loomvm.is_none() && engines.iter().any(|engine| engine.is_loomvm()) {
            eprintln!("building loomvm");
            let build = ["build", "--release", "--package", "loomvm-cli", "--target-dir", "target"];
            output(Command::new(env!("CARGO")).args(build).current_dir(&root))?;
        }
        Ok(Self { loomvm: loomvm.unwrap_or_else(|| root.join("target/release/loomvm")), folder, built: HashSet::new() })
    }

    /// Builds a kernel, and gives the command that runs it.
    pub fn prepare(&mut self, engine: Engine, kernel: &Kernel) -> Result<Command> {
        let kind = match engine {
            Engine::Gcc | Engine::GccNative => engine.to_string(),
            _ => if engine.is_loomvm() { "lbc" } else { "wasm" }.to_owned(),
        };
        let built = self.folder.join(&kernel.name).with_extension(kind);
        let is_new = self.built.insert(built.clone());
        let build =
            |command: &mut Command| if is_new { output(command.arg("-o").arg(&built)).map(drop) } else { Ok(()) };
        let compile = |compiler: &str, flags: &[&str]| {
            // Fusing a multiplication with an addition would change results.
            let shared = ["-ffp-contract=off", "-fno-math-errno"];
            build(Command::new(compiler).arg(kernel.source("c")).args(flags).args(shared))
        };
        let mut command;
        match engine {
            Engine::Gcc | Engine::GccNative => {
                compile("gcc", if engine == Engine::Gcc { &["-O2"] } else { &["-O3", "-march=native"] })?;
                command = Command::new(&built);
            }
            Engine::Auto | Engine::Jit | Engine::Interp => {
                build(Command::new(&self.loomvm).arg("build").arg(kernel.source("loom")))?;
                command = Command::new(&self.loomvm);
                command.arg("run").arg(&built).arg("--tier").arg(engine.to_string());
            }
            Engine::Cranelift | Engine::Winch | Engine::Wasmi | Engine::Silverfir | Engine::SilverfirInterp => {
                let features = ["-mbulk-memory", "-msign-ext", "-mnontrapping-fptoint"];
                let link = "-Wl,--no-entry,--export=kernel,-z,stack-size=1048576";
                compile("clang", &[&["--target=wasm32", "-O2", "-nostdlib", link][..], &features].concat())?;
                command = Command::new(std::env::current_exe()?);
                command.arg("wasm").arg(engine.to_string()).arg(&built);
            }
            Engine::Luajit => {
                command = Command::new("luajit");
                command.arg(kernel.source("lua"));
            }
        }
        command.arg(&kernel.argument);
        Ok(command)
    }
}
