//! Reading and writing, with waits that end at a deadline.

use std::fs::File;
use std::io::{self, Error, ErrorKind, Read, Result, Write};
use std::time::Instant;

/// A pipe that is ready takes this much without blocking.
const ATOMIC_WRITE: usize = 4096;
/// How often a wait asks whether its process has ended.
#[cfg(unix)]
const PATIENCE: std::time::Duration = std::time::Duration::from_millis(20);

pub enum Stream {
    Stdin,
    Stdout,
    Stderr,
    File(File),
}

impl Stream {
    /// Reads nothing if the deadline comes first. The VM then fails the call with its own message.
    pub fn read(&self, bytes: &mut [u8], deadline: Option<Instant>) -> Result<usize> {
        if let Self::Stdin = self {
            // What was printed may be the question that this waits for an answer to.
            io::stdout().flush()?;
        }
        if matches!(self, Self::Stdin | Self::File(_)) && !self.is_ready(false, deadline)? {
            return Ok(0);
        }
        loop {
            let read = match self {
                Self::Stdin => read_stdin(bytes),
                Self::File(file) => (&*file).read(bytes),
                Self::Stdout | Self::Stderr => Err(Error::other("an output stream cannot be read")),
            };
            if !read.as_ref().is_err_and(|error| error.kind() == ErrorKind::Interrupted) {
                return read;
            }
        }
    }

    /// Stops early if the deadline comes first, as `read` does.
    pub fn write(&self, bytes: &[u8], deadline: Option<Instant>) -> Result<()> {
        for piece in bytes.chunks(if deadline.is_some() { ATOMIC_WRITE } else { usize::MAX }) {
            match self {
                Self::Stdin => Err(Error::other("the standard input cannot be written")),
                _ if !self.is_ready(true, deadline)? => break,
                Self::Stdout if deadline.is_some() => io::stdout().write_all(piece).and_then(|()| io::stdout().flush()),
                Self::Stdout => io::stdout().write_all(piece),
                Self::Stderr => io::stderr().write_all(piece),
                Self::File(file) => (&*file).write_all(piece),
            }
            .map_err(|error| match (self, error.kind()) {
                (Self::Stdout, ErrorKind::BrokenPipe) => Error::other(crate::CLOSED_PIPE),
                _ => error,
            })?;
        }
        Ok(())
    }

    pub fn size(&self) -> Result<usize> {
        match self {
            Self::File(file) => file.metadata().map(|metadata| metadata.len() as usize),
            _ => Err(Error::other("a standard stream has no size")),
        }
    }

    /// Waits until the stream is ready, the deadline has passed, or the process has ended.
    #[cfg(unix)]
    fn is_ready(&self, to_write: bool, deadline: Option<Instant>) -> Result<bool> {
        use rustix::event::{PollFd, PollFlags, poll};
        use std::os::fd::AsFd;
        if deadline.is_none() && to_write {
            return Ok(true);
        }
        let streams = (io::stdin(), io::stdout(), io::stderr());
        let descriptor = match self {
            Self::Stdin => streams.0.as_fd(),
            Self::Stdout => streams.1.as_fd(),
            Self::Stderr => streams.2.as_fd(),
            Self::File(file) => file.as_fd(),
        };
        let mut polled = [PollFd::from_borrowed_fd(descriptor, if to_write { PollFlags::OUT } else { PollFlags::IN })];
        loop {
            let left = deadline.map_or(PATIENCE, |deadline| deadline.saturating_duration_since(Instant::now()));
            let is_ready =
                rustix::io::retry_on_intr(|| poll(&mut polled, left.min(PATIENCE).try_into().ok().as_ref()))? > 0;
            let is_abandoned = loomvm_sdk::is_abandoned();
            if is_ready || is_abandoned || left.is_zero() {
                return Ok(is_ready && !is_abandoned);
            }
        }
    }

    #[cfg(not(unix))]
    fn is_ready(&self, _: bool, _: Option<Instant>) -> Result<bool> {
        Ok(true)
    }
}

/// Past the standard library's buffer, whose content a wait could not see.
#[cfg(unix)]
fn read_stdin(bytes: &mut [u8]) -> Result<usize> {
    Ok(rustix::io::read(io::stdin(), bytes)?)
}

#[cfg(not(unix))]
fn read_stdin(bytes: &mut [u8]) -> Result<usize> {
    io::stdin().read(bytes)
}
