//! The failure channel.

use crate::work::Steps;
use crate::{Heap, Term, atoms};

/// The work failed, and its heap has the [`Cause`].
#[derive(Debug)]
pub struct Raised(());

/// A result or a failure. With a term it fits one register.
pub type Outcome<T = Term> = Result<T, Raised>;

/// The class of an exception.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Class {
    Error,
    Exit,
    Throw,
}

impl Class {
    /// Its atom.
    #[inline]
    pub const fn term(self) -> Term {
        match self {
            Self::Error => atoms::ERROR,
            Self::Exit => atoms::EXIT,
            Self::Throw => atoms::THROW,
        }
    }

    /// The class that an atom names.
    pub fn of(term: Term) -> Option<Self> {
        [Self::Error, Self::Exit, Self::Throw].into_iter().find(|class| class.term() == term)
    }
}

/// Why work gave no result. Only an exception can be caught.
#[derive(Debug)]
pub enum Cause {
    /// With its reason.
    Exception(Class, Term),
    /// The budget would be passed, or the system has no more memory.
    MemoryLimit,
    /// The quota of atoms is used up.
    AtomQuota,
    /// `halt` was called with this status.
    Halt(i32),
    /// A hook of the [`Environment`](crate::Environment) stopped the work, and knows why.
    Interrupted,
    /// A built-in has done a slice of its work.
    Suspended(Continuation),
}

pub(crate) trait Task: FnMut(&mut Heap, &mut Steps) -> Outcome<Option<Term>> + Send + 'static {}
impl<F: FnMut(&mut Heap, &mut Steps) -> Outcome<Option<Term>> + Send + 'static> Task for F {}

/// The rest of a built-in's work. It holds terms, so its heap must not be collected while it exists.
pub struct Continuation(pub(crate) Box<dyn Task>);

impl Continuation {
    /// Does another slice, which may fail as [`Cause::Suspended`] again.
    pub fn resume(mut self, heap: &mut Heap) -> Outcome {
        Steps::slice(heap, &mut self.0)?.ok_or_else(|| heap.fail(Cause::Suspended(self)))
    }
}

impl std::fmt::Debug for Continuation {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Continuation")
    }
}

impl Heap {
    /// Records a failure, unless one came first.
    #[cold]
    pub fn fail(&mut self, cause: Cause) -> Raised {
        self.cause.get_or_insert(cause);
        Raised(())
    }

    /// Empties the failure channel.
    #[inline]
    pub fn take_cause(&mut self) -> Option<Cause> {
        self.cause.take()
    }

    /// Empties the failure channel if it has an exception, and gives its class and reason.
    #[inline]
    pub fn take_exception(&mut self) -> Option<(Class, Term)> {
        let Some(Cause::Exception(class, reason)) = self.cause else { return None };
        self.cause = None;
        Some((class, reason))
    }

    /// Empties the failure channel if it has suspended work.
    #[inline]
    pub fn take_suspended(&mut self) -> Option<Continuation> {
        match self.cause.take_if(|cause| matches!(cause, Cause::Suspended(_)))? {
            Cause::Suspended(rest) => Some(rest),
            _ => None,
        }
    }

    /// Whether the failure channel has a cause.
    #[inline]
    pub fn has_failed(&self) -> bool {
        self.cause.is_some()
    }

    /// Goes on with suspended work until it has a result, or fails for another cause.
    pub fn finish(&mut self, mut outcome: Outcome) -> Outcome {
        while let Some(rest) = self.take_suspended() {
            outcome = self.poll().and_then(|()| rest.resume(self));
        }
        outcome
    }

    /// Raises an exception.
    #[cold]
    pub fn raise(&mut self, class: Class, reason: Term) -> Raised {
        if self.cause.is_none() {
            self.cause = Some(Cause::Exception(class, reason));
        }
        Raised(())
    }

    /// Raises an exception of class `error`.
    #[cold]
    pub fn error(&mut self, reason: Term) -> Raised {
        self.raise(Class::Error, reason)
    }

    /// Raises the error `{tag, culprit}`.
    #[cold]
    pub fn tagged_error(&mut self, tag: Term, culprit: Term) -> Raised {
        let reason = self.tuple(&[tag, culprit]);
        self.error(reason)
    }

    /// Raises `badarg`.
    #[cold]
    pub fn badarg(&mut self) -> Raised {
        self.error(atoms::BADARG)
    }

    /// Raises `badarith`.
    #[cold]
    pub fn badarith(&mut self) -> Raised {
        self.error(atoms::BADARITH)
    }

    /// Raises `system_limit`.
    #[cold]
    pub fn system_limit(&mut self) -> Raised {
        self.error(atoms::SYSTEM_LIMIT)
    }

    /// The value if there is one, else `badarg`.
    #[inline]
    pub fn need<T>(&mut self, value: Option<T>) -> Outcome<T> {
        value.ok_or_else(|| self.badarg())
    }

    /// Raises `badarg` unless `condition` holds.
    #[inline]
    pub fn require(&mut self, condition: bool) -> Outcome<()> {
        self.need(condition.then_some(()))
    }
}
