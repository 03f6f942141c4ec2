//! Calls from the host.

mod convert;
mod flight;
mod process;
mod terms;
mod typed;
mod value;

pub use convert::{Arg, Args, Output, Outputs};
pub use process::Process;
pub use typed::{Function, Paused, Progress};
pub use value::Value;
