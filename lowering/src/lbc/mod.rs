//! The `.lbc` file format. `docs/bytecode.md` describes it.
//!
//! Users keep these files: whatever a release has written, every later one must read.

mod codec;
mod layout;

use crate::bytecode::{Body, Module};
use crate::verify::{VerifyError, verify_function, verify_tables};
use codec::{Codec, Reader};
use std::sync::Arc;

/// Not text, and changed by any transfer that treats it as text.
const MAGIC: &[u8; 8] = b"\x89LBC\r\n\x1a\n";
/// The version that [`write()`] writes, and the newest that [`read`] reads.
pub const FORMAT_VERSION: u32 = 2;
/// The magic, the version and the checksum of all that follows them.
const HEADER_BYTES: usize = 16;

/// Why bytes are not a module.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ReadError {
    /// They do not start as a `.lbc` file does.
    #[error("this is not a Loom bytecode file")]
    NotBytecode,
    /// They are of a format version that this release does not know.
    #[error("the file has format version {0}, but this loomvm reads up to {FORMAT_VERSION}; it needs a newer loomvm")]
    Version(u32),
    /// They changed after they were written.
    #[error("the file is damaged or cut short: its checksum is wrong")]
    Checksum,
    /// They break the format.
    #[error("the file is malformed at byte {offset}: expected {expected}")]
    Malformed {
        /// Where reading stopped.
        offset: usize,
        /// What should be there.
        expected: &'static str,
    },
    /// The module breaks a rule of the verifier.
    #[error("the bytecode is invalid: {0}")]
    Invalid(#[from] VerifyError),
}

/// Whether `bytes` are meant as a `.lbc` file. No source file starts like one.
pub fn is_lbc(bytes: &[u8]) -> bool {
    bytes.starts_with(&MAGIC[..4])
}

/// The file of a module in placed form. Equal modules give equal bytes.
pub fn write(module: &Module) -> Vec<u8> {
    let mut bytes = [&MAGIC[..], &FORMAT_VERSION.to_le_bytes(), &[0; 4]].concat();
    layout::write_module(module, &mut bytes);
    seal(&mut bytes);
    bytes
}

/// Sets the checksum of a file that was changed on purpose, so that tests can reach the verifier.
pub fn seal(bytes: &mut [u8]) {
    if let Some((header, content)) = bytes.split_at_mut_checked(HEADER_BYTES) {
        header[12..].copy_from_slice(&crc32fast::hash(content).to_le_bytes());
    }
}

/// Decodes and verifies a file. No input makes it panic or allocate out of proportion.
pub fn read(bytes: &[u8]) -> Result<Module, ReadError> {
    read_vec(bytes.to_vec())
}

/// The same without a copy: the module keeps the bytes, and decodes a body again when it is needed.
pub fn read_vec(bytes: Vec<u8>) -> Result<Module, ReadError> {
    check_header(&bytes)?;
    let (file, mut unproved) = (Arc::new(bytes), Vec::new());
    let mut reader = Reader::new(&file, HEADER_BYTES);
    // A body that needs a later function waits for the end. So does a faulty one, as other faults come first.
    let module = layout::read_module(&mut reader, |module, id, body| {
        let calls_ahead = body.callees().any(|callee| callee > id);
        if calls_ahead || verify_function(module, id, body).is_err() {
            unproved.extend(module.functions[id].body.as_ref().and_then(|stored| Some((id, stored.offset()?))));
        }
    })
    .map_err(|expected| ReadError::Malformed { offset: reader.offset(), expected })?;
    verify_tables(&module)?;
    for (id, offset) in unproved {
        reader.body.read_over(&mut Reader::new(&file, offset)).expect(READ_BEFORE);
        verify_function(&module, id, &reader.body)?;
    }
    Ok(module)
}

const READ_BEFORE: &str = "these bytes were read before";

/// Where a file holds a body that has been read once.
#[derive(Clone)]
pub(crate) struct Encoded {
    file: Arc<Vec<u8>>,
    pub offset: usize,
}

impl Encoded {
    pub fn decode(&self) -> Body {
        Body::read(&mut Reader::new(&self.file, self.offset)).expect(READ_BEFORE)
    }
}

fn check_header(bytes: &[u8]) -> Result<(), ReadError> {
    if !is_lbc(bytes) {
        return Err(ReadError::NotBytecode);
    }
    let (header, content) =
        bytes.split_at_checked(HEADER_BYTES).filter(|_| bytes.starts_with(MAGIC)).ok_or(ReadError::Checksum)?;
    let words = header.as_chunks::<4>().0;
    let (version, checksum) = (u32::from_le_bytes(words[2]), u32::from_le_bytes(words[3]));
    if version > FORMAT_VERSION {
        return Err(ReadError::Version(version));
    }
    if version == 0 || checksum != crc32fast::hash(content) {
        return Err(ReadError::Checksum);
    }
    Ok(())
}
