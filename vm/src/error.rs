//! Why something failed, and where in Loom.

use crate::provider::terms;
use loomvm_sdk::{Atom, Exception, Handle};
use loomvm_spec::Trap;
use loomvm_terms::{Class, Heap, Term};
use std::fmt;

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
    /// An exit signal ended the process. [`Error::exception`] has its reason.
    ExitSignal,
    /// Every process waited for a message that nothing could send.
    Deadlock,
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
    exception: Option<Exception>,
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
            exception: None,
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
        let mut error = Self::new(
            ErrorKind::Exception,
            format_args!("uncaught {}", terms::describe_exception(heap, class, reason)),
        );
        let class = match class {
            Class::Error => loomvm_sdk::Class::Error,
            Class::Exit => loomvm_sdk::Class::Exit,
            Class::Throw => loomvm_sdk::Class::Throw,
        };
        error.0.exception = terms::keep(heap, reason).ok().map(|reason| Exception { class, reason });
        heap.take_cause();
        error
    }

    pub(crate) fn with_stack(mut self, stack: Vec<StackFrame>, omitted_frames: usize) -> Self {
        (self.0.stack, self.0.omitted_frames) = (stack, omitted_frames);
        self
    }

    pub(crate) fn with_exit_reason(mut self, reason: Option<loomvm_sdk::OwnedTerm>) -> Self {
        self.0.exception = reason.map(|reason| Exception { class: loomvm_sdk::Class::Exit, reason });
        self
    }

    /// Whether it is an exception of the class `exit`.
    pub(crate) fn is_exit(&self) -> bool {
        self.0.exception.as_ref().is_some_and(|exception| exception.class == loomvm_sdk::Class::Exit)
    }

    /// Any other failure ends the whole run.
    pub(crate) fn ends_only_its_process(&self) -> bool {
        matches!(self.kind(), ErrorKind::Trap(_) | ErrorKind::Exception | ErrorKind::Provider | ErrorKind::Panic)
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

    /// The class and reason that a handler would have been given. None for a failure that cannot be caught, and
    /// for a reason that the limits did not allow to be copied.
    pub fn exception(&self) -> Option<Exception> {
        match self.kind() {
            ErrorKind::Trap(Trap::Arithmetic) => Some(Exception::error(Atom("badarith"))),
            ErrorKind::Trap(Trap::OutOfBounds) => Some(Exception::error(Atom("out_of_bounds"))),
            ErrorKind::Trap(Trap::Unreachable) => Some(Exception::error(Atom("unreachable"))),
            ErrorKind::Provider => Some(Exception::error((Atom("provider_error"), self.message()))),
            _ => self.0.exception.clone(),
        }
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
