//! Verified bytecode, from source or from a `.lbc` file.

use crate::{Error, ErrorKind};
use loomvm_loom::{Source, render};
use loomvm_lowering::verify::verify;
use loomvm_lowering::{bytecode, lbc};
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

/// Bytecode that has passed the type and ownership checks. It never changes, and cloning shares it.
#[derive(Clone, Debug)]
pub struct Module(pub(crate) Arc<bytecode::Module>);

impl Module {
    /// Compiles Loom source. `name` is the file that diagnostics and stack traces show.
    pub fn from_source(name: &str, text: &str) -> Result<Self, Error> {
        Self::compile(&Source::new(name, text))
    }

    /// Reads and verifies the content of a `.lbc` file, which need not be trusted.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        Self::from_vec(bytes.to_vec())
    }

    /// The same without a copy: the module keeps the bytes.
    pub fn from_vec(bytes: Vec<u8>) -> Result<Self, Error> {
        lbc::read_vec(bytes).map(|module| Self(Arc::new(module))).map_err(rejected)
    }

    /// Reads a file of source or of bytecode, which its content tells apart.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self, Error> {
        let name = path.as_ref().display().to_string();
        let bytes = read_limited(path.as_ref())
            .map_err(|cause| Error::new(ErrorKind::Io, format_args!("cannot read {name}: {cause}")))?;
        if lbc::is_lbc(&bytes) {
            Self::from_vec(bytes).map_err(|error| rejected(format_args!("{name}: {error}")))
        } else {
            Self::compile(&Source::from_bytes(name, bytes))
        }
    }

    /// Verifies bytecode that `loomvm-lowering` compiled or linked.
    pub fn from_bytecode(module: bytecode::Module) -> Result<Self, Error> {
        verify(&module).map_err(rejected)?;
        Ok(Self(Arc::new(module)))
    }

    /// The content of a `.lbc` file.
    pub fn to_bytes(&self) -> Vec<u8> {
        lbc::write(&self.0)
    }

    /// The bytecode.
    pub fn bytecode(&self) -> &bytecode::Module {
        &self.0
    }

    fn compile(source: &Source) -> Result<Self, Error> {
        let compiled = loomvm_lowering::compile(source);
        let errors =
            || compiled.diagnostics.iter().map(|diagnostic| render(diagnostic, source, false)).collect::<Vec<_>>();
        Self::from_bytecode(compiled.module.ok_or_else(|| rejected(errors().join("\n").trim_end()))?)
    }
}

/// A file's bytes. Of a file above the size limit, only enough is read to show that.
pub fn read_limited(path: &Path) -> std::io::Result<Vec<u8>> {
    let (file, most) = (std::fs::File::open(path)?, loomvm_loom::limits::SOURCE_BYTES as u64 + 1);
    let mut bytes = Vec::with_capacity(file.metadata()?.len().min(most) as usize);
    file.take(most).read_to_end(&mut bytes).map(|_| bytes)
}

fn rejected(cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Rejected, cause)
}
