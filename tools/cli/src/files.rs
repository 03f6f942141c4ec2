//! Finding, reading and replacing files.

use crate::failure::{Failure, Outcome};
use loomvm_loom::Source;
use loomvm_lowering::lbc;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use walkdir::{DirEntry, WalkDir};

/// The files among `paths`, and the `.loom` files below the folders among them, in a fixed order.
/// Hidden files and folders are skipped unless they are named.
pub fn sources(paths: &[PathBuf]) -> Outcome<Vec<PathBuf>> {
    let is_visible = |entry: &DirEntry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".");
    let is_source = |path: &Path| {
        path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("loom")) && path.is_file()
    };
    let mut files = Vec::new();
    for path in paths {
        if !path.is_dir() {
            files.push(path.clone());
            continue;
        }
        let before = files.len();
        for entry in WalkDir::new(path).sort_by_file_name().into_iter().filter_entry(is_visible) {
            let entry = entry.map_err(|error| Failure::Usage(error.to_string()))?;
            files.extend(Some(entry.into_path()).filter(|path| is_source(path)));
        }
        if files.len() == before {
            return Err(Failure::Usage(format!("{} holds no .loom file", path.display())));
        }
    }
    let mut seen = std::collections::HashSet::new();
    files.retain(|file| seen.insert(file.clone()));
    Ok(files)
}

/// A file's bytes. Of a file above the size limit, only enough is read to show that.
pub fn read(path: &Path) -> Outcome<Vec<u8>> {
    loomvm::read_limited(path).map_err(|error| Failure::file("read", path, &error))
}

/// The text of a file that must not be bytecode, and the byte order mark that it starts with, if any.
pub fn read_source(path: &Path) -> Outcome<(Source, &'static str)> {
    let bytes = read(path)?;
    if lbc::is_lbc(&bytes) {
        return Err(Failure::Usage(format!("{} is bytecode, not source", path.display())));
    }
    let mark = if bytes.starts_with("\u{feff}".as_bytes()) { "\u{feff}" } else { "" };
    Ok((Source::from_bytes(path.to_string_lossy(), bytes), mark))
}

/// Replaces a file in one step, so that a failure leaves what was there. It keeps the file's permissions,
/// and writes through a symbolic link.
pub fn replace(path: &Path, bytes: &[u8]) -> Outcome {
    let write = || -> io::Result<()> {
        let existing = fs::metadata(path).ok();
        if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
            // A device or a pipe cannot be replaced, only written to.
            return fs::write(path, bytes);
        }
        let target = if existing.is_some() { fs::canonicalize(path)? } else { std::path::absolute(path)? };
        let folder = target.parent().unwrap_or(&target);
        // Made like any new file, so that it gets the usual permissions.
        let mut temporary = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
        temporary.write_all(bytes)?;
        if let Some(existing) = existing {
            temporary.as_file().set_permissions(existing.permissions())?;
        }
        temporary.as_file().sync_data()?;
        temporary.persist(&target).map(drop).map_err(|error| error.error)
    };
    write().map_err(|error| Failure::file("write", path, &error))
}
