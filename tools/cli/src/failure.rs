//! Why a command does not succeed, and the exit status for it.

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

pub type Outcome<T = ()> = Result<T, Failure>;

#[derive(Debug)]
pub enum Failure {
    /// The program was rejected or failed, and the user has been told why.
    Reported,
    /// The program was rejected or failed for this reason.
    Program(String),
    /// A file could not be read or written, and the user has been told which.
    ReportedUsage,
    /// Wrong usage, or a file that cannot be read or written.
    Usage(String),
    /// Whoever read the output has stopped, as `head` does.
    ClosedPipe,
    /// The program asked to end with this status.
    Halted(u8),
}

impl Failure {
    /// `action` is a verb, such as "read".
    pub fn file(action: &str, path: &Path, error: &io::Error) -> Self {
        Self::Usage(format!("cannot {action} {}: {error}", path.display()))
    }

    pub fn report(self) -> ExitCode {
        ExitCode::from(self.tell())
    }

    /// Shows the reason, and gives the exit status.
    fn tell(self) -> u8 {
        if let Self::Program(message) | Self::Usage(message) = &self {
            // If stderr is closed there is nobody left to tell.
            let _ = writeln!(io::stderr(), "error: {message}");
        }
        match self {
            Self::ClosedPipe => 0,
            Self::Halted(status) => status,
            Self::Reported | Self::Program(_) => 1,
            Self::ReportedUsage | Self::Usage(_) => 2,
        }
    }
}

/// Does `work` for every item, also after one fails, and gives the gravest failure.
pub fn for_each<T>(items: impl IntoIterator<Item = T>, work: impl FnMut(T) -> Outcome) -> Outcome {
    match items.into_iter().map(work).filter_map(Result::err).map(Failure::tell).max() {
        None => Ok(()),
        Some(0) => Err(Failure::ClosedPipe),
        Some(1) => Err(Failure::Reported),
        Some(_) => Err(Failure::ReportedUsage),
    }
}

/// For errors in writing to stdout.
impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self::ClosedPipe,
            _ => Self::Usage(format!("cannot write the output: {error}")),
        }
    }
}
