//! Finds the plugins that the user named. Native code comes from nowhere else.

use crate::failure::{Failure, Outcome};
use loomvm::Plugin;
use std::collections::HashSet;
use std::env::consts::DLL_EXTENSION;
use std::path::PathBuf;

/// Files and folders, joined as in `PATH`.
const PATH_VARIABLE: &str = "LOOMVM_PROVIDER_PATH";

#[derive(clap::Args)]
pub struct Plugins {
    /// A plugin, or a folder of plugins. Those in LOOMVM_PROVIDER_PATH are loaded too
    #[arg(id = "plugins", long = "provider", value_name = "PATH")]
    pub paths: Vec<PathBuf>,
}

impl Plugins {
    /// Opens each plugin once. None of their hooks runs yet.
    pub fn open(&self) -> Outcome<Vec<Plugin>> {
        let from_environment = std::env::var_os(PATH_VARIABLE).unwrap_or_default();
        // An empty entry would mean the current folder.
        let from_environment = std::env::split_paths(&from_environment).filter(|path| !path.as_os_str().is_empty());
        let (mut plugins, mut seen) = (Vec::new(), HashSet::new());
        for path in self.paths.iter().cloned().chain(from_environment) {
            let is_folder = path.is_dir();
            for file in if is_folder { libraries_in(path)? } else { vec![path] } {
                if !seen.insert(file.canonicalize().map_err(|error| Failure::file("read", &file, &error))?) {
                    continue;
                }
                match Plugin::open(&file) {
                    // A build folder holds other libraries too.
                    Err(error) if is_folder && error.kind() == loomvm::ErrorKind::NotAProvider => {}
                    opened => plugins.push(opened?),
                }
            }
        }
        Ok(plugins)
    }
}

fn libraries_in(folder: PathBuf) -> Outcome<Vec<PathBuf>> {
    let entries = folder.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut files: Vec<PathBuf> = entries.map_err(|error| Failure::file("read", &folder, &error))?;
    files.retain(|file| file.extension().is_some_and(|extension| extension == DLL_EXTENSION));
    files.sort();
    Ok(files)
}

impl From<loomvm::Error> for Failure {
    fn from(error: loomvm::Error) -> Self {
        match error.kind() {
            loomvm::ErrorKind::Io | loomvm::ErrorKind::BadCall => Self::Usage(error.to_string()),
            _ => Self::Program(error.to_string()),
        }
    }
}
