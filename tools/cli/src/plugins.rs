//! Finds the plugins that the user named. Native code comes from nowhere else.

use crate::failure::{Failure, Outcome};
use loomvm::Plugin;
use std::collections::HashSet;
use std::env::consts::DLL_EXTENSION;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

/// Files and folders, joined as in `PATH`.
const PATH_VARIABLE: &str = "LOOMVM_PROVIDER_PATH";

#[derive(clap::Args)]
pub struct Plugins {
    /// A plugin, or a folder of plugins. Those in LOOMVM_PROVIDER_PATH are loaded too
    #[arg(id = "plugins", long = "provider", value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// An Erlang NIF library, and the term for its `load` callback [default term: 0]
    #[arg(long = "nif", value_name = "PATH[=LOAD_INFO]")]
    nifs: Vec<OsString>,
}

impl Plugins {
    /// Whether the command line names any.
    pub fn are_named(&self) -> bool {
        !(self.paths.is_empty() && self.nifs.is_empty())
    }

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
        for word in &self.nifs {
            plugins.push(open_nif(word)?);
        }
        Ok(plugins)
    }
}

/// Both a path and a term may hold `=`, so the path is the first part that names a file.
fn open_nif(word: &OsStr) -> Outcome<Plugin> {
    let text = word.to_str().unwrap_or_default();
    let splits = || text.match_indices('=').map(|(at, _)| (Path::new(&text[..at]), &text[at + 1..]));
    let whole = (Path::new(word), "0");
    let (path, load_info) =
        splits().chain([whole]).find(|(path, _)| path.is_file()).or_else(|| splits().next()).unwrap_or(whole);
    let load_info = load_info
        .parse()
        .map_err(|error| Failure::Usage(format!("the load info of {} is no term: {error}", path.display())))?;
    Ok(loomvm_nif::open(path, load_info)?)
}

/// Opens a plugin or a NIF library, whichever it is, to see what it offers.
pub fn open_either(path: &Path) -> Outcome<Plugin> {
    use loomvm_nif::Error::{BadLibrary, NotExported};
    Plugin::open(path).or_else(|error| match loomvm_nif::open(path, loomvm::OwnedTerm::default()) {
        opened @ (Ok(_) | Err(BadLibrary { .. } | NotExported)) => Ok(opened?),
        Err(_) => Err(error.into()),
    })
}

impl From<loomvm_nif::Error> for Failure {
    fn from(error: loomvm_nif::Error) -> Self {
        match error {
            loomvm_nif::Error::Unreadable { .. } => Self::Usage(error.to_string()),
            _ => Self::Program(error.to_string()),
        }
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
