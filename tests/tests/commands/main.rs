//! `check`, `build`, `fmt`, `test` and `explain`, as users run them.

mod build;
mod check;
mod examples;
mod fmt;
mod test;

use loomvm_tests::{Ran, command, finish, plugin};
use std::path::PathBuf;

/// A temporary folder in which commands run.
struct Folder(tempfile::TempDir);

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        for (name, text) in files {
            std::fs::create_dir_all(folder.path(name).parent().unwrap()).unwrap();
            std::fs::write(folder.path(name), text).unwrap();
        }
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// The word LIFETIME stands for that plugin.
    fn run(&self, words: &str) -> Ran {
        let args =
            words.split(' ').map(|word| if word == "LIFETIME" { plugin("loomvm_lifetime") } else { word.into() });
        finish(command().current_dir(self.0.path()).args(args), b"")
    }
}
