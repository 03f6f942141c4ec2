//! The folders that a program may use. Neither `..` nor a symbolic link leads out of one.

use cap_std::fs::{Dir, OpenOptions};
use std::io::{Error, ErrorKind, Result};
use std::path::{Path, PathBuf, absolute};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Read,
    Create,
    Append,
}

struct Folder {
    /// As it was given, and with its links resolved.
    spellings: [PathBuf; 2],
    dir: Dir,
    is_for_writing: bool,
}

#[derive(Default)]
pub struct Folders(Vec<Folder>);

impl Folders {
    pub fn allow(&mut self, path: &Path, is_for_writing: bool) -> Result<()> {
        let dir = Dir::open_ambient_dir(path, cap_std::ambient_authority())?;
        self.0.push(Folder { spellings: [absolute(path)?, path.canonicalize()?], dir, is_for_writing });
        Ok(())
    }

    pub fn open(&self, path: &Path, mode: Mode) -> Result<std::fs::File> {
        let (writes, mut options) = (mode != Mode::Read, OpenOptions::new());
        options.read(!writes).write(writes).create(writes).truncate(mode == Mode::Create).append(mode == Mode::Append);
        let flag = if writes { "--allow-write" } else { "--allow-read" };
        let mut failure = Error::new(ErrorKind::PermissionDenied, format!("it is under no folder given with {flag}"));
        let whole = absolute(path).unwrap_or_default();
        for folder in self.0.iter().filter(|folder| folder.is_for_writing == writes) {
            let Some(within) = folder.spellings.iter().find_map(|root| whole.strip_prefix(root).ok()) else { continue };
            match folder.dir.open_with(within, &options) {
                Ok(file) => return Ok(file.into_std()),
                Err(error) => failure = error,
            }
        }
        Err(Error::new(failure.kind(), format!("cannot open {}: {failure}", path.display())))
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;
    use std::fs;

    #[test]
    fn only_files_under_an_allowed_folder_open_and_only_in_its_mode() {
        let root = tempfile::tempdir().unwrap();
        let [inside, sibling] = ["data", "data2"].map(|name| root.path().join(name));
        for folder in [&inside, &sibling] {
            fs::create_dir(folder).unwrap();
            fs::write(folder.join("file"), "text").unwrap();
        }
        std::os::unix::fs::symlink(sibling.join("file"), inside.join("link")).unwrap();
        let mut folders = Folders::default();
        folders.allow(&inside, false).unwrap();

        assert!(folders.open(&inside.join("file"), Mode::Read).is_ok());
        for outside in [sibling.join("file"), inside.join("../data2/file"), inside.join("link"), PathBuf::new()] {
            assert_eq!(
                folders.open(&outside, Mode::Read).unwrap_err().kind(),
                ErrorKind::PermissionDenied,
                "{outside:?}"
            );
        }
        assert!(folders.open(&inside.join("file"), Mode::Create).unwrap_err().to_string().contains("--allow-write"));
        assert_eq!(fs::read(inside.join("file")).unwrap(), b"text");
    }
}
