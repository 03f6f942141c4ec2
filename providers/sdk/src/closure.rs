//! Host closures as functions that Loom can import.

use crate::scalars::Word;
use crate::trampoline::{publish_first, trampoline};
use crate::{Param, Returns};
use loomvm_abi::{Call, Field, Status};

type Entry = dyn Fn(*mut Call, *const u64, *mut u64) -> Status + Send + Sync;

/// A closure with its Loom signature.
pub struct Closure {
    params: Vec<Field>,
    results: Vec<Field>,
    entry: Box<Entry>,
}

// SAFETY: the fields point only at static text, and the entry is `Send`.
unsafe impl Send for Closure {}
// SAFETY: as for `Send`.
unsafe impl Sync for Closure {}

impl Closure {
    /// Its parameters and results, whose text is static.
    #[doc(hidden)]
    pub fn fields(&self) -> [&[Field]; 2] {
        [&self.params, &self.results]
    }

    /// Calls it as a uniform entry.
    ///
    /// # Safety
    /// That of [`loomvm_abi::UniformEntry`], for its signature as it was made.
    #[doc(hidden)]
    #[inline]
    pub unsafe fn call(&self, call: *mut Call, args: *const u64, results: *mut u64) -> Status {
        (self.entry)(call, args, results)
    }
}

/// A closure of up to eight parameters that are each a [`Param`], whose result is a [`Returns`].
#[diagnostic::on_unimplemented(
    message = "this closure cannot be called from Loom",
    note = "it must be `Fn + Send + Sync + 'static`, state the type of each parameter, and use only the types that an export can"
)]
pub trait HostFunction<Signature> {
    #[doc(hidden)]
    fn into_closure(self) -> Closure;
}

macro_rules! closures {
    ($(($($P:ident $position:tt)*))*) => {$(
        // The first bound lets the compiler infer the parameter types. The second is the one that is
        // called, and keeps the closure from holding on to a borrow.
        impl<Function, R: Returns, $($P: Param),*> HostFunction<fn($($P),*) -> R> for Function
        where
            Function: Fn($($P),*) -> R + for<'a> Fn($($P::Item<'a>),*) -> R + Send + Sync + 'static,
        {
            #[allow(unused_variables, unused_mut, clippy::unused_unit)]
            fn into_closure(self) -> Closure {
                fn invoke<R, $($P),*>(function: &impl Fn($($P),*) -> R, args: ($($P,)*)) -> R {
                    function($(args.$position),*)
                }
                const PARAMS: usize = <[usize]>::len(&[$($position),*]);
                // SAFETY: only `Closure::call` runs this, and its caller keeps the contract of a uniform entry.
                let entry = move |call: *mut Call, args: *const u64, results: *mut u64| unsafe {
                    let reply = trampoline::<R, PARAMS>(call, results.wrapping_add(1), |scope, ready| {
                        let mut held = ($($P::hold(Word::from_slot(*args.add($position))),)*);
                        let items = ($($P::lend(&mut held.$position, scope, $position)?,)*);
                        *ready = Some(invoke::<R, $($P::Item<'_>),*>(&self, items).prepare(scope)?);
                        Ok(())
                    });
                    publish_first::<R>(reply, results)
                };
                Closure { params: vec![$($P::FIELD),*], results: R::FIELDS.as_slice().to_vec(), entry: Box::new(entry) }
            }
        }
    )*};
}

crate::for_each_arity!(closures);
