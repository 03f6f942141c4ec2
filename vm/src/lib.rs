//! An embeddable virtual machine that drives native objects quickly and safely.
//!
//! An [`Engine`] holds settings and providers. It links a verified [`Module`] into a [`Program`],
//! which any number of threads share. A [`Process`] runs calls of that program, one at a time.
//!
//! ```
//! use loomvm::{Engine, Module};
//!
//! let source = r#"
//!     func.decl import("host", "weigh") @weigh(%text: buffer) -> (i64)
//!
//!     func.def public @twice(%text: buffer) -> (i64) {
//!       %weight = func.call @weigh(%text) : (buffer) -> (i64)
//!       %sum = scalar.addi %weight, %weight : i64
//!       func.return %sum : i64
//!     }
//! "#;
//! let engine = Engine::new();
//! engine.define("host", "weigh", |text: &str| text.len() as i64)?;
//! let program = engine.link(&Module::from_source("twice.loom", source)?)?;
//! let twice = program.function::<&str, i64>("twice")?;
//! let mut process = program.process()?;
//! assert_eq!(twice.call(&mut process, "loom")?, 8);
//! # Ok::<(), loomvm::Error>(())
//! ```

mod embed;
mod engine;
mod error;
mod interp;
mod link;
mod machine;
mod module;
mod processes;
mod program;
mod provider;
mod runtime;
mod settings;
mod stats;
#[cfg(jit)]
mod tiering;
mod unlinked;

pub use embed::{Arg, Args, Function, Output, Outputs, Paused, Process, Progress, Value};
pub use engine::Engine;
pub use error::{Error, ErrorKind, StackFrame};
pub use link::{ImportFault, check_imports};
pub use loomvm_lowering::bytecode::QualifiedName;
pub use loomvm_sdk::{self as sdk, Class, Env, Exception, Handle, OwnedTerm, Provider, Ref, Sender, Term, TermError};
pub use loomvm_spec::{Scalar, Trap};
pub use machine::{Activity, CancelHandle, Limits, Sample};
pub use module::Module;
#[doc(hidden)]
pub use module::read_limited;
pub use program::Program;
#[doc(hidden)]
pub use provider::adapter;
pub use provider::{Export, Interface, PayloadType, Plugin, Signature, Type};
pub use settings::{Settings, Tier};
pub use stats::{Compilation, Product};
#[doc(hidden)]
pub use unlinked::Unlinked;
