//! Why something failed, and where in Loom.

use loomvm_sdk::Handle;
use loomvm_spec::Trap;
use loomvm_terms::{Class, Heap, Term, describe};
use std::fmt;

/// A message shows about this much of the reason of an exception.
const MOST_REASON_BYTES: usize = 2000;

/// What kind of thing went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A file could not be read.
    Io,
    /// Source or bytecode was rejected.
    Rejected,
    /// A library holds no provider.
    NotAProvider,
    /// A provider could not be loaded or registered.
    Registration,
    /// An import or declaration has no matching definition.
    Link,
    /// The host's call does not fit the function. It was refused before it began.
    BadCall,
    /// A result does not fit the Rust type that the host asked for.
    BadResult,
    /// Typed code failed.
    Trap(Trap),
    /// Nothing caught an exception.
    Exception,
    /// The program called `erlang:halt` with this status.
    Halt(i32),
    /// A provider reported an error, or refused an argument.
    Provider,
    /// An export or a finalizer panicked.
    Panic,
    /// The fuel ran out.
    OutOfFuel,
    /// The deadline passed.
    Timeout,
    /// A [`CancelHandle`](crate::CancelHandle) was used.
    Cancelled,
    /// The memory limit was reached, or the system has no more.
    MemoryLimit,
    /// The stack limit was reached.
    StackLimit,
    /// [`Tier::Jit`](crate::Tier::Jit) was asked for, but code could not be compiled.
    Compile,
}

/// One Loom call that was running.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StackFrame {
    /// The symbol, without `@`.
    pub function: String,
    /// The source file.
    pub file: String,
    /// From one.
    pub line: u32,
    /// From one.
    pub column: u32,
}

/// A failure. It prints as its message, followed by the Loom stack if there is one.
pub struct Error(Box<Details>);

struct Details {
    kind: ErrorKind,
    message: String,
    stack: Vec<StackFrame>,
    omitted_frames: usize,
    refused: Vec<Handle>,
}

impl Error {
    #[cold]
    pub(crate) fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self(Box::new(Details {
            kind,
            message: message.to_string(),
            stack: Vec::new(),
            omitted_frames: 0,
            refused: Vec::new(),
        }))
    }

    pub(crate) fn of_trap(trap: Trap) -> Self {
        let message = match trap {
            Trap::Arithmetic => "badarith: a division or conversion has no result, or a loop's step is not positive",
            Trap::OutOfBounds => "out_of_bounds: an access is outside its buffer, or the buffer is null or read-only",
            Trap::Unreachable => "unreachable: `func.unreachable` was reached",
        };
        Self::new(ErrorKind::Trap(trap), message)
    }

    pub(crate) fn of_exception(heap: &mut Heap, class: Class, reason: Term) -> Self {
        let [class, reason] = [class.term(), reason].map(|term| describe(heap, term, MOST_REASON_BYTES));
        Self::new(ErrorKind::Exception, format_args!("uncaught {class}: {reason}"))
    }

    pub(crate) fn with_stack(mut self, stack: Vec<StackFrame>, omitted_frames: usize) -> Self {
        (self.0.stack, self.0.omitted_frames) = (stack, omitted_frames);
        self
    }

    pub(crate) fn with_refused(mut self, handles: Vec<Handle>) -> Self {
        self.0.refused = handles;
        self
    }

    /// What kind of thing went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The cause, without the stack.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The innermost Loom calls that were running, inlined ones included, the innermost first.
    pub fn stack(&self) -> &[StackFrame] {
        &self.0.stack
    }

    /// How many outer calls [`stack`](Self::stack) leaves out.
    pub fn omitted_frames(&self) -> usize {
        self.0.omitted_frames
    }

    /// The owners that a typed call was given, if it was refused before it began.
    pub fn take_refused_handles(&mut self) -> Vec<Handle> {
        std::mem::take(&mut self.0.refused)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.message())?;
        for StackFrame { function, file, line, column } in self.stack() {
            write!(f, "\n  in @{function} at {file}:{line}:{column}")?;
        }
        match self.omitted_frames() {
            0 => Ok(()),
            omitted => write!(f, "\n  and {omitted} more"),
        }
    }
}

/// As [`Display`](fmt::Display), which is what a `main` that returns it should print.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {self}", self.kind())
    }
}

impl std::error::Error for Error {}
