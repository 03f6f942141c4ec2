//! Calls whose types are checked once, when the function is looked up.

use super::convert::{Shape, check_handle};
use super::{Args, Outputs, Process};
use crate::machine::{Outcome, State};
use crate::program::Target;
use crate::provider::{Signature, Type};
use crate::{Error, ErrorKind, Program};
use loomvm_spec::ids::FuncId;
use std::any::type_name;
use std::marker::PhantomData;

/// An exported function that takes `P` and gives `R`. A warm call allocates, locks and looks up nothing.
pub struct Function<P, R> {
    program: Program,
    /// Lies in the program.
    target: *const Target,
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
        let this = Self { program: program.clone(), target: &linked.functions[function].target, types: PhantomData };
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
    #[inline]
    pub fn call(&self, process: &mut Process, args: P::Items<'_>) -> Result<R, Error> {
        // SAFETY: the arguments stay borrowed until this returns, and a call that may not pause has ended by then.
        unsafe {
            let state = self.begin(process, args)?;
            if !matches!(state, State::Returned) {
                drive(process, state, false)?;
            }
            results(process)
        }
    }

    /// As [`call`](Self::call), but running out of fuel pauses the call instead of failing it.
    pub fn start<'a>(&self, process: &'a mut Process, args: P::Items<'a>) -> Result<Progress<'a, R>, Error> {
        // SAFETY: the arguments stay borrowed for as long as the pause can be resumed.
        unsafe {
            let state = self.begin(process, args)?;
            advance(process, state)
        }
    }

    /// # Safety
    /// What `args` borrow must stay borrowed until the call is closed.
    #[inline(always)]
    unsafe fn begin(&self, process: &mut Process, args: P::Items<'_>) -> Result<State, Error> {
        let slots = match self.admit(process, &args) {
            Ok(slots) => slots,
            Err(error) => return Err(Self::give_back(error, &args)),
        };
        // SAFETY: the process runs this function's program, and the arguments have its types.
        unsafe {
            P::pass_all(args, process, slots);
            #[cfg(jit)]
            return Ok(process.0.begin_quickly(self.target(), P::CLASSES, R::CLASSES));
            #[cfg(not(jit))]
            Ok(process.0.begin(self.target()))
        }
    }

    #[inline(always)]
    fn admit(&self, process: &mut Process, args: &P::Items<'_>) -> Result<*mut u64, Error> {
        if !process.program().is(&self.program) {
            return Err(self.refusal("the process runs another program".to_owned()));
        }
        let linked = self.program.linked();
        P::try_handles(args, |position, handle| {
            check_handle(handle, linked.params(self.target())[position], linked)
                .map_err(|cause| self.refusal(format!("argument {}: {cause}", position + 1)))
        })?;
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
        unsafe { &*self.target }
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
        match drive(process, state, true)? {
            Outcome::Returned => results(process).map(Progress::Done),
            Outcome::Paused => Ok(Progress::Paused(Paused { process: Some(process), results: PhantomData })),
        }
    }
}

/// # Safety
/// `state` must be where the process is, and the call's loans valid.
#[inline]
unsafe fn drive(process: &mut Process, state: State, may_pause: bool) -> Result<Outcome, Error> {
    // SAFETY: passed on from the caller.
    unsafe { process.0.drive(state, may_pause).inspect_err(|_| _ = process.close_call()) }
}

/// # Safety
/// A call that gives an `R` must just have returned, and its loans be valid.
#[inline(always)]
unsafe fn results<R: Outputs>(process: &mut Process) -> Result<R, Error> {
    // SAFETY: passed on from the caller.
    let results = unsafe { R::take_all(process.close_call(), process) };
    process.0.trim_stack();
    results
}
