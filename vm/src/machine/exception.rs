//! A failure as an exception: its class, reason and stack for a handler, and the host's error if none takes it.

use super::Machine;
use super::frames::{self, Call, Frame, Stop};
use crate::program::Linked;
use crate::{Error, ErrorKind, StackFrame};
use loomvm_spec::Trap;
use loomvm_spec::term::external::MOST_ATOM_CHARS;
use loomvm_terms::{Cause, Class, Heap, Outcome, Term, atoms};
use smallvec::SmallVec;
use std::path::Path;

/// How many of the innermost calls an error lists, and how many the stack of an exception does.
const TRACED_IN_ERROR: usize = 32;
pub(super) const TRACED_IN_TERM: usize = 8;

/// A failure that can be caught.
pub(super) enum Exception {
    /// A trap, or a provider's message. Its reason is made only for a handler.
    Typed(Error),
    Raised(Class, Term),
    /// With the stack that a handler was given.
    Reraised(Class, Term, Term),
}

/// The innermost frames of a failure. Few handlers read the stack, so the calls of the source are found only then.
#[derive(Default)]
pub(super) struct Trace {
    stops: Vec<Stop>,
    /// How many calls of the source all frames stand for, kept or not.
    depth: usize,
}

impl Trace {
    #[inline]
    pub fn push(&mut self, frame: &Frame<'_>) {
        if self.depth < TRACED_IN_ERROR {
            self.stops.push(frame.stop());
        }
        self.depth += frame.depth();
    }

    pub fn len(&self) -> usize {
        self.depth
    }

    fn calls(&self, linked: &Linked) -> Vec<Call> {
        // Where a guarded region is, until the function that it belongs to is reached.
        let (mut calls, mut inside) = (Vec::new(), None);
        for &stop in &self.stops {
            stop.for_each_call(linked, |(function, at)| {
                let at = inside.take().unwrap_or(at);
                if frames::is_region(linked, function) { inside = Some(at) } else { calls.push((function, at)) }
            });
        }
        calls.truncate(TRACED_IN_ERROR);
        calls
    }

    pub fn attach_to(&self, linked: &Linked, error: Error) -> Error {
        let stack = self.calls(linked).into_iter().map(|call| frames::describe(linked, call)).collect();
        error.with_stack(stack, self.depth.saturating_sub(TRACED_IN_ERROR))
    }

    /// `[{Module, Function, Arity, [{file, File}, {line, Line}]}]`
    fn to_term(&self, linked: &Linked, heap: &mut Heap) -> Outcome {
        let mut entries = SmallVec::<[Term; TRACED_IN_TERM]>::new();
        for (function, at) in self.calls(linked).into_iter().take(TRACED_IN_TERM) {
            let (function, file) = (&linked.module.functions[function], &linked.module.files[at.file]);
            let [module, name] = [module_name(file), &function.symbol]
                .map(|name| name.chars().take(MOST_ATOM_CHARS).collect::<String>());
            let file = heap.list(file.chars().map(|character| Term::count(character as usize)));
            let place =
                [[atoms::FILE, file], [atoms::LINE, Term::count(at.line as usize)]].map(|pair| heap.tuple(&pair));
            let place = heap.list(place.into_iter());
            let entry = [heap.atom(&module)?, heap.atom(&name)?, Term::count(function.signature.params.len()), place];
            entries.push(heap.tuple(&entry));
        }
        Ok(heap.list(entries.into_iter()))
    }
}

/// The module that stack traces and `apply/3` take the functions of a file to be in.
pub(crate) fn module_name(file: &str) -> &str {
    Path::new(file).file_stem().and_then(|stem| stem.to_str()).unwrap_or(file)
}

/// What a process caught last.
#[derive(Default)]
pub(crate) struct Caught {
    /// The class and the reason.
    pub terms: Option<(Term, Term)>,
    /// The stack that `exc.reraise` gave for the failure at hand, or for the one that was caught.
    pub stack: Option<Term>,
    /// Whether `stack` is for the failure at hand.
    pub is_reraising: bool,
    /// Where it was first raised, and the error that it was. An `after` passes it on with these intact.
    trace: Option<Box<Trace>>,
    typed: Option<Error>,
    /// The memory of an earlier trace, for the next.
    spare: Option<Box<Trace>>,
}

impl Caught {
    pub fn forget_terms(&mut self) {
        (self.terms, self.stack) = (None, None);
    }
}

impl Machine {
    /// Empties the failure channel. An error is one that cannot be caught.
    #[inline]
    pub(super) fn take_failure(&mut self) -> Result<Exception, Error> {
        let is_only_in_heap = self.context.trap == 0 && self.failure.is_none();
        if is_only_in_heap
            && self.rare.as_ref().is_none_or(|rare| rare.caught.stack.is_none())
            && let Some((class, reason)) = self.heap.take_exception()
        {
            return Ok(Exception::Raised(class, reason));
        }
        self.take_any_failure()
    }

    #[cold]
    fn take_any_failure(&mut self) -> Result<Exception, Error> {
        if let Some(trap) = Trap::from_code(std::mem::take(&mut self.context.trap)) {
            self.fail(Error::of_trap(trap));
        }
        let stack = self
            .rare
            .as_mut()
            .and_then(|rare| rare.caught.stack.take().filter(|_| std::mem::take(&mut rare.caught.is_reraising)));
        let limit = |message: &str| Err(Error::new(ErrorKind::MemoryLimit, message));
        match (self.failure.take(), self.heap.take_cause()) {
            (Some(error), _) if !matches!(error.kind(), ErrorKind::Trap(_) | ErrorKind::Provider) => Err(error),
            (_, Some(Cause::Exception(class, reason))) => {
                Ok(stack.map_or(Exception::Raised(class, reason), |stack| Exception::Reraised(class, reason, stack)))
            }
            (_, Some(Cause::MemoryLimit)) => Err(self.memory.heap_refusal()),
            (_, Some(Cause::AtomQuota)) => limit(&format!(
                "atom limit: the program would make more than {} atoms",
                self.heap.environment().atoms.limit()
            )),
            (_, Some(Cause::Halt(status))) => {
                Err(Error::new(ErrorKind::Halt(status), format_args!("the program halted with status {status}")))
            }
            (error, _) => Ok(Exception::Typed(
                error.unwrap_or_else(|| Error::new(ErrorKind::Provider, "a provider failed, and gave no reason")),
            )),
        }
    }

    /// The failure of work on the heap while no call runs.
    #[cold]
    pub fn failure_outside_call(&mut self) -> Error {
        self.take_failure().map_or_else(|error| error, |exception| self.uncaught(exception, Trace::default()))
    }

    /// An empty trace. A process that keeps catching allocates none.
    #[inline]
    pub(super) fn new_trace(&mut self) -> Box<Trace> {
        let mut trace = self.rare.as_mut().and_then(|rare| rare.caught.spare.take()).unwrap_or_default();
        trace.stops.clear();
        trace.depth = 0;
        trace
    }

    /// Keeps an exception for the handler that is about to run.
    #[inline]
    pub(super) fn remember(&mut self, exception: Exception, trace: Box<Trace>) {
        let (class, reason, typed) = match exception {
            Exception::Typed(error) => (Class::Error, reason_of(&mut self.heap, &error), Some(error)),
            Exception::Raised(class, reason) => (class, reason, None),
            Exception::Reraised(class, reason, stack) => {
                let caught = &mut self.rare().caught;
                caught.spare = Some(trace);
                return (caught.terms, caught.stack) = (Some((class.term(), reason)), Some(stack));
            }
        };
        let caught = &mut self.rare().caught;
        (caught.terms, caught.stack, caught.is_reraising) = (Some((class.term(), reason)), None, false);
        caught.typed = typed;
        caught.spare = caught.trace.replace(trace);
    }

    /// The stack of what was caught last.
    pub fn caught_stack(&mut self) -> Outcome {
        let linked = self.linked();
        let caught = &self.rare.get_or_insert_default().caught;
        caught.stack.map_or_else(
            || caught.trace.as_ref().map_or(Ok(Term::NIL), |trace| trace.to_term(linked, &mut self.heap)),
            Ok,
        )
    }

    /// A spawned process keeps the exception that ends it for its links.
    pub(super) fn note_exit(&mut self, exception: &Exception, trace: &Trace) {
        if self.member.as_ref().is_none_or(|member| member.is_root()) {
            return;
        }
        let (linked, heap) = (self.linked(), &mut self.heap);
        let (class, reason, stack) = match *exception {
            Exception::Typed(ref error) => (Class::Error, reason_of(heap, error), None),
            Exception::Raised(class, reason) => (class, reason, None),
            Exception::Reraised(class, reason, stack) => (class, reason, Some(stack)),
        };
        let stack = stack.or_else(|| (class != Class::Exit).then(|| trace.to_term(linked, heap).ok()).flatten());
        self.note_exit_reason(class, reason, stack.unwrap_or(Term::NIL));
    }

    pub(super) fn uncaught(&mut self, exception: Exception, trace: Trace) -> Error {
        let (linked, heap) = (self.linked(), &mut self.heap);
        let (class, reason, stack) = match exception {
            Exception::Typed(error) => return trace.attach_to(linked, error),
            Exception::Raised(class, reason) => {
                return trace.attach_to(linked, Error::of_exception(heap, class, reason));
            }
            Exception::Reraised(class, reason, stack) => (class, reason, stack),
        };
        let Caught { trace, typed, .. } = std::mem::take(&mut self.rare.get_or_insert_default().caught);
        let trace = trace.unwrap_or_default();
        let is = |heap: &mut Heap, a: Term, b: Term| loomvm_terms::equal(heap, a, b).unwrap_or(false);
        let typed = typed.filter(|error| {
            let own = reason_of(heap, error);
            class == Class::Error && is(heap, own, reason)
        });
        let error = typed.unwrap_or_else(|| Error::of_exception(heap, class, reason));
        let is_as_caught = trace.to_term(linked, heap).is_ok_and(|own| is(heap, own, stack));
        heap.take_cause();
        if is_as_caught { trace.attach_to(linked, error) } else { error.with_stack(frames_of(stack), 0) }
    }
}

fn reason_of(heap: &mut Heap, error: &Error) -> Term {
    match error.kind() {
        ErrorKind::Trap(Trap::Arithmetic) => atoms::BADARITH,
        ErrorKind::Trap(Trap::OutOfBounds) => atoms::OUT_OF_BOUNDS,
        ErrorKind::Trap(Trap::Unreachable) => atoms::UNREACHABLE,
        _ => {
            let message = heap.binary(error.message().as_bytes()).unwrap_or(Term::NIL);
            heap.take_cause();
            heap.tuple(&[atoms::PROVIDER_ERROR, message])
        }
    }
}

fn elements(list: Term) -> impl Iterator<Item = Term> {
    std::iter::successors(list.as_cons(), |cell| cell.1.as_cons()).map(|cell| cell.0)
}

/// The entries of a stack that have the form in which handlers are given them.
fn frames_of(stack: Term) -> Vec<StackFrame> {
    let frame = |entry: Term| {
        let &[_, function, _, place] = entry.as_tuple()? else { return None };
        let mut values = elements(place).filter_map(|pair| pair.as_tuple()?.get(1).copied());
        let (file, line) = (values.next()?, values.next()?.as_count()?.try_into().ok()?);
        let file =
            elements(file).map(|code| char::from_u32(code.as_count()?.try_into().ok()?)).collect::<Option<_>>()?;
        Some(StackFrame { function: function.as_atom()?.text().into(), file, line, column: 1 })
    };
    elements(stack).take(TRACED_IN_ERROR).filter_map(frame).collect()
}
