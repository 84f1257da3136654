//! Finds inputs that meet a criterion, and turns the few that are needed into tests.
//!
//! This crate knows nothing of files, suites or reports.

mod api;
mod archive;
mod atlas;
mod campaign;
mod entry;
mod explain;
mod feedback;
mod findings;
mod formula_text;
mod ledger;
mod linear;
mod misses;
mod recipe;
mod repair;
mod replay;
mod scenario;
mod search;
mod select;
mod simplify;
mod strategy;
mod throughput;
mod values;

pub use api::*;
pub use campaign::generate;
pub use explain::{Explained, Explanation, Part, explain};
pub use throughput::run_at_random;
