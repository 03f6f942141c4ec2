//! The `io` provider: standard streams, arguments, clocks, numbers as text, and files.
//!
//! `loomvm run` has it built in. An embedder gets it only by asking:
//!
//! ```
//! let io = loomvm_io::Io::new().args(["first", "second"]).allow_read(".")?;
//! let provider = io.into_provider(); // for `Engine::register`
//! assert_eq!(provider.namespace(), "io");
//! # Ok::<(), std::io::Error>(())
//! ```

#![forbid(unsafe_code)]

mod folders;
mod stream;

pub use io::Io;

/// The message of the failure when whoever read the standard output has stopped.
pub const CLOSED_PIPE: &str = "the standard output is closed";

/// Standard streams, arguments, clocks, numbers as text, and files under the folders that are allowed.
#[loomvm_sdk::provider(namespace = "io")]
mod io {
    use crate::folders::{Folders, Mode};
    use crate::stream::Stream;
    use loomvm_sdk::{Provider, Ref};
    use std::io::{Error, Result};
    use std::path::Path;
    use std::time::{Instant, SystemTime};

    /// What the provider lets programs reach. At first that is the standard streams and no file.
    #[state]
    pub struct Io {
        args: Vec<Vec<u8>>,
        folders: Folders,
        started: Instant,
        deadline: Option<Instant>,
    }

    impl Default for Io {
        fn default() -> Self {
            Self { args: Vec::new(), folders: Folders::default(), started: Instant::now(), deadline: None }
        }
    }

    impl Io {
        /// No arguments, and no folders.
        pub fn new() -> Self {
            Self::default()
        }

        /// Sets what `arg` gives.
        #[must_use]
        pub fn args(self, args: impl IntoIterator<Item = impl Into<Vec<u8>>>) -> Self {
            Self { args: args.into_iter().map(Into::into).collect(), ..self }
        }

        /// Lets programs read the files under `folder`.
        pub fn allow_read(mut self, folder: impl AsRef<Path>) -> Result<Self> {
            self.folders.allow(folder.as_ref(), false).map(|()| self)
        }

        /// Lets programs create and write files under `folder`.
        pub fn allow_write(mut self, folder: impl AsRef<Path>) -> Result<Self> {
            self.folders.allow(folder.as_ref(), true).map(|()| self)
        }

        /// Ends a wait for input or output at `deadline`, which should be that of the process.
        #[must_use]
        pub fn deadline(self, deadline: Option<Instant>) -> Self {
            Self { deadline, ..self }
        }

        /// The provider, for `Engine::register`.
        pub fn into_provider(self) -> Provider {
            provider_with(self)
        }

        fn file(&self, path: &str, mode: Mode) -> Result<Ref<File>> {
            self.folders.open(Path::new(path), mode).map(|file| Ref::new(File(Stream::File(file))))
        }
    }

    /// An open file or standard stream. Its last release closes it.
    #[object]
    pub struct File(Stream);

    /// The standard input.
    #[export]
    fn stdin() -> Ref<File> {
        Ref::new(File(Stream::Stdin))
    }

    /// The standard output, which is flushed at each line end.
    #[export]
    fn stdout() -> Ref<File> {
        Ref::new(File(Stream::Stdout))
    }

    /// The standard error.
    #[export]
    fn stderr() -> Ref<File> {
        Ref::new(File(Stream::Stderr))
    }

    /// Opens a file to read. It must lie under a folder given with `--allow-read`.
    #[export(dirty_io)]
    fn open(#[state] io: &Io, path: &str) -> Result<Ref<File>> {
        io.file(path, Mode::Read)
    }

    /// Creates or empties a file to write. It must lie under a folder given with `--allow-write`.
    #[export(dirty_io)]
    fn create(#[state] io: &Io, path: &str) -> Result<Ref<File>> {
        io.file(path, Mode::Create)
    }

    /// As `create`, but keeps what the file holds and writes after it.
    #[export(dirty_io)]
    fn append(#[state] io: &Io, path: &str) -> Result<Ref<File>> {
        io.file(path, Mode::Append)
    }

    /// Reads what is there, up to the length of `bytes`, to their start. Gives the count; 0 at the end.
    #[export(dirty_io)]
    fn read(#[state] io: &Io, file: &File, bytes: &mut [u8]) -> Result<usize> {
        file.0.read(bytes, io.deadline)
    }

    /// Writes all of `bytes`.
    #[export(dirty_io)]
    fn write(#[state] io: &Io, file: &File, bytes: &[u8]) -> Result<()> {
        file.0.write(bytes, io.deadline)
    }

    /// Writes `length` bytes from `start` on.
    #[export(dirty_io)]
    fn write_range(#[state] io: &Io, file: &File, bytes: &[u8], start: usize, length: usize) -> Result<()> {
        let range = bytes.get(start..).and_then(|rest| rest.get(..length));
        write(
            io,
            file,
            range.ok_or_else(|| Error::other(format!("{length} bytes from {start} are not within {}", bytes.len())))?,
        )
    }

    /// The length of a file in bytes.
    #[export(dirty_io)]
    fn size(file: &File) -> Result<usize> {
        file.0.size()
    }

    /// Writes `text` to the standard output.
    #[export(dirty_io)]
    fn print(#[state] io: &Io, text: &[u8]) -> Result<()> {
        Stream::Stdout.write(text, io.deadline)
    }

    /// Writes `text` and a line end to the standard output.
    #[export(dirty_io)]
    fn println(#[state] io: &Io, text: &[u8]) -> Result<()> {
        // Lines of several processes must not mix.
        let _whole_line = std::io::stdout().lock();
        print(io, text).and_then(|()| print(io, b"\n"))
    }

    /// How many arguments the program was started with.
    #[export(pure)]
    fn arg_count(#[state] io: &Io) -> isize {
        io.args.len() as isize
    }

    /// The argument at `position`, from zero; null if there is none.
    #[export(pure)]
    fn arg(#[state] io: &Io, position: isize) -> Option<&[u8]> {
        io.args.get(usize::try_from(position).ok()?).map(Vec::as_slice)
    }

    /// Nanoseconds on a clock that never goes back.
    #[export]
    fn monotonic_nanos(#[state] io: &Io) -> i64 {
        io.started.elapsed().as_nanos() as i64
    }

    /// Nanoseconds since 1970 began in UTC.
    #[export]
    fn unix_nanos() -> std::result::Result<i64, std::time::SystemTimeError> {
        SystemTime::UNIX_EPOCH.elapsed().map(|since| since.as_nanos() as i64)
    }

    /// A signed integer in decimal.
    #[export(pure)]
    fn format_i64(value: i64) -> String {
        value.to_string()
    }

    /// An unsigned integer in decimal.
    #[export(pure)]
    fn format_u64(value: u64) -> String {
        value.to_string()
    }

    /// The shortest text that reads back as the same float.
    #[export(pure)]
    fn format_f64(value: f64) -> String {
        format!("{value:?}").replace("NaN", "nan")
    }

    /// A float with `digits` after the point, where `digits` is unsigned.
    #[export(pure)]
    fn format_fixed(value: f64, digits: u8) -> String {
        format!("{value:.0$}", digits.into()).replace("NaN", "nan")
    }

    /// Whether `text` is a decimal integer, and if so which.
    #[export(pure)]
    fn parse_i64(text: &[u8]) -> (bool, i64) {
        parse(text)
    }

    /// Whether `text` is a float, and if so which.
    #[export(pure)]
    fn parse_f64(text: &[u8]) -> (bool, f64) {
        parse(text)
    }

    fn parse<N: std::str::FromStr + Default>(text: &[u8]) -> (bool, N) {
        let parsed = str::from_utf8(text).ok().and_then(|text| text.trim().parse().ok());
        (parsed.is_some(), parsed.unwrap_or_default())
    }

    #[unload]
    fn flush() {
        // A reader that has gone away needs nothing more.
        let _ = std::io::Write::flush(&mut std::io::stdout());
    }
}
