//! Calls whose types are checked once, when the function is looked up.

use super::convert::{Shape, check_handle};
use super::flight::Flight;
use super::{Args, Outputs, Process};
use crate::machine::{Outcome, State};
use crate::program::{Callee, Target};
use crate::provider::{Signature, Type};
use crate::{Error, ErrorKind, Program};
use loomvm_spec::ids::FuncId;
use std::any::type_name;
use std::marker::PhantomData;

/// The longest tuple of arguments.
const MOST_ARGS: usize = 8;

/// An exported function that takes `P` and gives `R`. A warm call allocates, locks and looks up nothing.
pub struct Function<P, R> {
    program: Program,
    /// Lies in the program.
    callee: *const Callee,
    types: PhantomData<fn(P) -> R>,
}

// SAFETY: it points only into its program, which is `Send` and `Sync`.
unsafe impl<P, R> Send for Function<P, R> {}
// SAFETY: as for `Send`.
unsafe impl<P, R> Sync for Function<P, R> {}

impl<P, R> Clone for Function<P, R> {
    fn clone(&self) -> Self {
        Self { program: self.program.clone(), ..*self }
    }
}

impl<P: Args, R: Outputs> Function<P, R> {
    pub(crate) fn new(program: &Program, function: FuncId) -> Result<Self, Error> {
        let linked = program.linked();
        let this = Self { program: program.clone(), callee: &linked.functions[function], types: PhantomData };
        let Signature { params, results } = Signature::of(&linked.module, &linked.module.functions[function].signature);
        let fit = |shapes: &[Shape], types: &[Type]| {
            shapes.len() == types.len() && shapes.iter().zip(types).all(|(shape, ty)| shape.fits(ty))
        };
        if fit(P::SHAPES, &params) && fit(R::SHAPES, &results) {
            return Ok(this);
        }
        Err(this.refusal(format!("it was asked for as `{} -> {}`", type_name::<P>(), type_name::<R>())))
    }

    /// Calls the function. Once the call has begun it owns its `ref` arguments, even if it fails.
    /// If it is refused before that, [`Error::take_refused_handles`] gives them back.
    #[inline(always)]
    pub fn call(&self, process: &mut Process, args: P::Items<'_>) -> Result<R, Error> {
        // SAFETY: the arguments stay borrowed until this returns, and a call that may not pause has ended by then.
        unsafe { self.begin(process, args, |results| results, |process, state| finish(process, state)) }
    }

    /// As [`call`](Self::call), but running out of fuel pauses the call instead of failing it.
    pub fn start<'a>(&self, process: &'a mut Process, args: P::Items<'a>) -> Result<Progress<'a, R>, Error> {
        // SAFETY: the arguments stay borrowed for as long as the pause can be resumed.
        unsafe { self.begin(process, args, Progress::Done, |process, state| advance(process, state)) }
    }

    /// As [`call`](Self::call), as a future for any executor. It gives its thread back when the program waits, and
    /// several thousand times a second while that computes. Dropping it cancels the call, and releases what that holds.
    ///
    /// Borrowed bytes are copied in, and mutable ones back when the call ends.
    pub fn call_async<'a>(
        &self,
        process: &'a mut Process,
        args: P::Items<'a>,
    ) -> impl Future<Output = Result<R, Error>> + Send + use<'a, P, R> {
        let flight = self.admit(process, &args).map_err(|error| Self::give_back(error, &args)).map(|slots| {
            let (mut lent, params) = (Vec::new(), self.program.linked().params(self.target()));
            let Ok(()) = P::try_handles(&args, |position, handle| {
                lent.extend(params[position].is_pointer().then(|| handle.clone()));
                Ok::<(), std::convert::Infallible>(())
            });
            // SAFETY: the arguments have the function's types, the slots have room for them, and they last for `'a`.
            unsafe {
                P::pass_all(args, process, slots);
                Flight::new(process, self.target().function, lent)
            }
        });
        async move {
            let process = flight?.await?;
            // SAFETY: the call has just returned, and has no loans.
            unsafe { results(process) }
        }
    }

    /// Runs the call as far as one tier takes it. Unless it is `done` by then, the driver must `go_on`.
    ///
    /// # Safety
    /// What `args` borrow must stay borrowed until the call is closed.
    #[inline(always)]
    unsafe fn begin<'a, T>(
        &self,
        process: &'a mut Process,
        args: P::Items<'_>,
        done: impl FnOnce(R) -> T,
        go_on: impl FnOnce(&'a mut Process, State) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let slots = self.admit(process, &args).map_err(|error| Self::give_back(error, &args))?;
        let mut words = [0; MOST_ARGS];
        // SAFETY: the process runs this function's program, the arguments have its types, and both the
        // words and the slots have room for them.
        unsafe {
            P::pass_all(args, process, words.as_mut_ptr());
            let words = &words[..P::SHAPES.len()];
            #[cfg(jit)]
            match process.0.call_compiled(self.target(), words, P::CLASSES, R::CLASSES) {
                Some(Ok(result)) => {
                    if const { Shape::any_is_buffer(P::SHAPES) } {
                        process.close_call();
                    }
                    return R::take_all(&result, process).map(done);
                }
                Some(Err(state)) => return go_on(process, state),
                None => {}
            }
            slots.copy_from_nonoverlapping(words.as_ptr(), words.len());
            match process.0.begin(&*self.callee) {
                State::Returned => R::take_all(process.close_call(), process).map(done),
                state => go_on(process, state),
            }
        }
    }

    #[inline(always)]
    fn admit(&self, process: &mut Process, args: &P::Items<'_>) -> Result<*mut u64, Error> {
        if !process.program().is(&self.program) {
            return Err(self.refusal("the process runs another program".to_owned()));
        }
        let linked = self.program.linked();
        let refuse = |position: usize, cause: String| self.refusal(format!("argument {}: {cause}", position + 1));
        P::try_handles(args, |position, handle| {
            check_handle(handle, linked.params(self.target())[position], linked)
                .map_err(|cause| refuse(position, cause))
        })?;
        P::try_terms(args, |position, term| super::terms::check(term).map_err(|cause| refuse(position, cause)))?;
        process.open_call(P::SHAPES.len().max(R::SHAPES.len()))
    }

    #[inline(always)]
    fn give_back(error: Error, args: &P::Items<'_>) -> Error {
        let mut owners = Vec::new();
        let Ok(()) = P::try_handles(args, |position, handle| {
            owners.extend(
                matches!(P::SHAPES[position], Shape::Handle { is_owner: Some(true), .. }).then(|| handle.clone()),
            );
            Ok::<(), std::convert::Infallible>(())
        });
        error.with_refused(owners)
    }

    #[cold]
    fn refusal(&self, cause: String) -> Error {
        let module = &self.program.linked().module;
        let function = &module.functions[self.target().function];
        Error::new(
            ErrorKind::BadCall,
            format_args!("cannot call @{}{}: {cause}", function.symbol, Signature::of(module, &function.signature)),
        )
    }

    #[inline(always)]
    fn target(&self) -> &Target {
        // SAFETY: the program keeps it alive.
        unsafe { &(*self.callee).target }
    }
}

/// How far a call that may pause has got.
pub enum Progress<'a, R> {
    /// It returned.
    Done(R),
    /// It ran out of fuel.
    Paused(Paused<'a, R>),
}

/// A call that ran out of fuel. Dropping it ends the call, and releases what that holds.
pub struct Paused<'a, R> {
    /// None once it has been resumed.
    process: Option<&'a mut Process>,
    results: PhantomData<fn() -> R>,
}

impl<'a, R: Outputs> Paused<'a, R> {
    /// Goes on with this much fuel.
    pub fn resume(mut self, fuel: u64) -> Result<Progress<'a, R>, Error> {
        let process = self.process.take().expect("only resuming takes the process");
        let state = process.0.paused.take().expect("the process was borrowed since it paused");
        process.set_fuel(fuel);
        // SAFETY: the call's arguments are borrowed for `'a`, and it gives an `R`.
        unsafe { advance(process, state) }
    }
}

impl<R> Drop for Paused<'_, R> {
    fn drop(&mut self) {
        if let Some(process) = self.process.take() {
            // SAFETY: the call's arguments are borrowed for as long as this exists.
            unsafe { process.0.abandon(true) };
        }
    }
}

/// # Safety
/// `state` must be where the process is, in a call that gives an `R` and whose loans last for `'a`.
unsafe fn advance<'a, R: Outputs>(process: &'a mut Process, state: State) -> Result<Progress<'a, R>, Error> {
    // SAFETY: passed on from the caller.
    unsafe {
        match process.drive(state, true)? {
            Outcome::Returned => results(process).map(Progress::Done),
            Outcome::Paused | Outcome::Yielded => {
                Ok(Progress::Paused(Paused { process: Some(process), results: PhantomData }))
            }
        }
    }
}

/// # Safety
/// `state` must be where the process is, in a call that gives an `R` and whose loans are valid.
#[inline(never)]
unsafe fn finish<R: Outputs>(process: &mut Process, state: State) -> Result<R, Error> {
    // SAFETY: passed on from the caller.
    unsafe { process.drive(state, false).and_then(|_| results(process)) }
}

/// # Safety
/// A call that gives an `R` must just have returned, and its loans be valid.
unsafe fn results<R: Outputs>(process: &mut Process) -> Result<R, Error> {
    // SAFETY: passed on from the caller.
    let results = unsafe { R::take_all(process.close_call(), process) };
    process.0.trim_stack();
    results
}
