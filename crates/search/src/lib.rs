//! Finds inputs that meet a criterion, and turns the few that are needed into tests.
//!
//! This crate knows nothing of files, C text or reports.

mod api;

pub use api::*;
