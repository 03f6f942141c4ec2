//! Connects the ops on terms with their implementations in `loomvm-terms`, for both tiers and for folding.

mod apply;
mod constants;
mod rows;
mod scan;
mod services;

pub(crate) use apply::misapply;
pub(crate) use constants::{ProgramTerms, environment, machine_of};
pub(crate) use services::{refill, row, service, service_of, unbox_service};
