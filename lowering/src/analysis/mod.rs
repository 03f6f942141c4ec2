//! Facts about a body, which the checker, the optimizer and both tiers share.

mod cfg;
mod dominators;
mod liveness;
mod numbering;
mod ranges;
mod roots;

pub use cfg::{Cfg, reverse_postorder};
pub use dominators::Dominators;
pub use liveness::Liveness;
pub use numbering::Numbering;
pub use ranges::{Interval, Ranges};
pub use roots::Roots;
