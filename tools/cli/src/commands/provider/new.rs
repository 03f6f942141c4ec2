//! `loomvm provider new`

use crate::failure::{Failure, Outcome};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::{env, fs};

/// Each file of a new crate. `{{name}}` and the like are filled in.
const TEMPLATE: &[(&str, &str)] = &[
    ("Cargo.toml", include_str!("template/manifest.toml")),
    ("src/lib.rs", include_str!("template/lib.rs.in")),
    ("main.loom", include_str!("template/main.loom.in")),
    (".gitignore", "/target\n"),
];

/// Names that the built-in provider, Rust or the crate's own dependencies have.
const TAKEN: &[&str] =
    &["io", "alloc", "core", "std", "test", "proc_macro", "loomvm", "loomvm_sdk", "crate", "self", "super"];

#[derive(clap::Args)]
pub struct New {
    /// The folder to make. Its name is that of the crate, the library and the namespace
    #[arg(value_name = "NAME")]
    folder: PathBuf,
    /// A loomvm checkout or repository [default: the one that this binary was built from]
    #[arg(long, value_name = "PATH_OR_GIT_URL")]
    sdk: Option<String>,
}

impl New {
    pub fn run(self) -> Outcome {
        let name = self.name()?;
        let [sdk, vm] = self.dependencies()?;
        if self.folder.symlink_metadata().is_ok() {
            return Err(Failure::Usage(format!("{} exists already", self.folder.display())));
        }
        let library = format!("{}{name}{}", env::consts::DLL_PREFIX, env::consts::DLL_SUFFIX);
        let fill = |text: &str| {
            let values = [("name", name), ("library", &library), ("sdk", &sdk), ("vm", &vm)];
            // In one pass, so that a value is never taken for a placeholder.
            let pieces = text.split("{{").map(|piece| match piece.split_once("}}") {
                Some((key, rest)) => {
                    values.iter().find(|value| value.0 == key).map_or("", |value| value.1).to_owned() + rest
                }
                None => piece.to_owned(),
            });
            pieces.collect::<String>()
        };
        write_folder(&self.folder, fill).map_err(|error| Failure::file("create", &self.folder, &error))?;
        let folder = self.folder.display();
        let steps = format!(
            "  cargo test\n  cargo build --release\n  loomvm run main.loom --provider target/release/{library}"
        );
        Ok(writeln!(io::stdout(), "Created {folder}. In that folder, try:\n\n{steps}")?)
    }

    fn name(&self) -> Outcome<&str> {
        let name = self.folder.file_name().and_then(|name| name.to_str()).unwrap_or_default();
        let is_identifier = name.starts_with(|first: char| first.is_ascii_alphabetic())
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        let cause = match (is_identifier, TAKEN.contains(&name)) {
            (true, false) => return Ok(name),
            (true, true) => "that name is taken by loomvm or by Rust",
            (false, _) => "a library's name starts with a letter and has only ASCII letters, digits and `_`",
        };
        Err(Failure::Usage(format!("cannot name a provider {name:?}: {cause}")))
    }

    /// Where Cargo finds the SDK and the VM, as the inside of a TOML table.
    fn dependencies(&self) -> Outcome<[String; 2]> {
        let quoted = |text: &str| serde_json::Value::from(text).to_string();
        if let Some(url) = self.sdk.as_deref().and_then(git_url) {
            return Ok([(); 2].map(|()| format!("git = {}", quoted(&url))));
        }
        let checkout =
            self.sdk.as_ref().map_or_else(|| Path::new(env!("CARGO_MANIFEST_DIR")).join("../.."), PathBuf::from);
        let found = |folder: &str| {
            let path = checkout.join(folder).canonicalize().ok().filter(|path| path.join("Cargo.toml").is_file())?;
            Some(format!("path = {}", quoted(path.to_str()?)))
        };
        found("providers/sdk").zip(found("vm")).map(Into::into).ok_or_else(|| {
            Failure::Usage(format!(
                "{} is no loomvm checkout; give --sdk the folder of one, or a git URL such as https://host/loomvm.git",
                checkout.display()
            ))
        })
    }
}

/// `source` as Cargo wants it, if it is a URL, git's `user@host:path`, or the folder of a bare repository.
fn git_url(source: &str) -> Option<String> {
    let path = Path::new(source);
    if source.contains("://") {
        Some(source.to_owned())
    } else if path.join("HEAD").is_file() {
        Some(format!("file://{}", path.canonicalize().ok()?.display()))
    } else {
        let (login, repository) = source.split_once(':').filter(|(login, _)| login.contains('@') && !path.exists())?;
        Some(format!("ssh://{login}/{}", repository.trim_start_matches('/')))
    }
}

/// The folder appears whole or not at all.
fn write_folder(folder: &Path, fill: impl Fn(&str) -> String) -> io::Result<()> {
    let folder = std::path::absolute(folder)?;
    let scratch = tempfile::tempdir_in(folder.parent().unwrap_or(&folder))?;
    let draft = scratch.path().join("crate");
    fs::create_dir_all(draft.join("src"))?;
    TEMPLATE.iter().try_for_each(|(file, text)| fs::write(draft.join(file), fill(text)))?;
    fs::rename(draft, folder)
}
