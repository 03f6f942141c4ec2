//! The programs that are raced.

use anyhow::{Context, Result, bail};
use std::fs;
use std::path::{Path, PathBuf};

/// One program, in Loom, C and Lua.
pub struct Kernel {
    pub name: String,
    /// What its `main` is given.
    pub argument: String,
    /// It was written after the compiler was tuned, and shows how far that carries.
    pub is_held_out: bool,
    pub loom: PathBuf,
}

impl Kernel {
    /// Its text in the language with this file extension.
    pub fn source(&self, extension: &str) -> PathBuf {
        self.loom.with_extension(extension)
    }
}

/// The kernels with these names, or all of them.
pub fn find(names: &[String]) -> Result<Vec<Kernel>> {
    let mut kernels = Vec::new();
    for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("kernels"))? {
        let loom = entry?.path();
        if loom.extension().is_some_and(|extension| extension == "loom") {
            let text = fs::read_to_string(&loom)?;
            let argument = text.lines().find_map(|line| Some(line.split_once("Argument: ")?.1.to_owned()));
            let argument = argument.with_context(|| format!("{} has no `Argument: N` comment", loom.display()))?;
            kernels.push(Kernel {
                name: loom.file_stem().unwrap_or_default().display().to_string(),
                argument,
                is_held_out: text.contains("Held out."),
                loom,
            });
        }
    }
    kernels.sort_by(|a, b| (a.is_held_out, &a.name).cmp(&(b.is_held_out, &b.name)));
    if let Some(unknown) = names.iter().find(|&name| kernels.iter().all(|kernel| kernel.name != *name)) {
        let known: Vec<&str> = kernels.iter().map(|kernel| kernel.name.as_str()).collect();
        bail!("there is no kernel `{unknown}`; there are {}", known.join(", "));
    }
    kernels.retain(|kernel| names.is_empty() || names.contains(&kernel.name));
    Ok(kernels)
}
