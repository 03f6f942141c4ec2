//! Write loomvm providers in safe Rust.
//!
//! A provider is a module of ordinary functions. Their signatures are the ownership contract:
//!
//! ```
//! #[loomvm_sdk::provider(namespace = "tally")]
//! mod tally {
//!     use loomvm_sdk::Ref;
//!
//!     /// A running total.
//!     #[object]
//!     pub struct Counter(i64);
//!
//!     #[export]
//!     fn start(first: i64) -> Ref<Counter> {
//!         Ref::new(Counter(first))
//!     }
//!
//!     #[export]
//!     fn add(counter: &mut Counter, amount: i64) -> Result<i64, &'static str> {
//!         counter.0 = counter.0.checked_add(amount).ok_or("the total overflows")?;
//!         Ok(counter.0)
//!     }
//! }
//!
//! assert_eq!(tally::provider().namespace(), "tally");
//! ```
//!
//! Built as a `cdylib`, the crate is a plugin. Linked into a host, `tally::provider()` is what
//! `Engine::register` takes. [`Param`] and [`Returns`] list the types that exports may use.

mod access;
mod closure;
mod handle;
mod host;
mod object;
mod params;
mod provider;
mod returns;
mod scalars;
mod sender;
mod task;
mod term;
mod trampoline;

pub use access::{Conflict, ReadGuard, WriteGuard};
pub use closure::{Closure, HostFunction};
pub use handle::Handle;
pub use loomvm_sdk_macros::provider;
pub use object::{HandleType, Object, Ptr, Ref};
pub use params::Param;
pub use provider::Provider;
pub use returns::Returns;
pub use scalars::{BF16, F8E4M3, F8E5M2, F16, Number};
pub use sender::{Sender, is_abandoned};
#[cfg(feature = "serde")]
pub use term::Serde;
pub use term::{Atom, Class, Env, Exception, OwnedTerm, Term, TermError, ToTerm, View};

/// What the macro's output and the VM use. Nothing here is for other code.
#[doc(hidden)]
pub mod internal {
    pub use crate::access::{Access, Flagged, Immutable, Mutable, Unflagged};
    pub use crate::host::{LinkedHost, Sink, set_host};
    pub use crate::object::describe_type;
    pub use crate::provider::{
        PluginEntry, Shared, describe_function, describe_provider, end_process, load, named, unload,
    };
    pub use crate::returns::Fields;
    pub use crate::scalars::Word;
    pub use crate::task::{sendable, suspend};
    pub use crate::trampoline::{Failure, Loan, Scope, publish_first, trampoline};
    pub use {inventory, loomvm_abi as abi};
}

/// Calls a macro with one list of type names and positions for each tuple length that is supported.
#[doc(hidden)]
#[macro_export]
macro_rules! for_each_arity {
    ($apply:ident) => {
        $apply! {
            ()
            (A 0)
            (A 0 B 1)
            (A 0 B 1 C 2)
            (A 0 B 1 C 2 D 3)
            (A 0 B 1 C 2 D 3 E 4)
            (A 0 B 1 C 2 D 3 E 4 F 5)
            (A 0 B 1 C 2 D 3 E 4 F 5 G 6)
            (A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7)
        }
    };
}
