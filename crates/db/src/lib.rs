//! Filling a schema, and running solved cases against an application.
//!
//! This crate knows nothing of the command line. What SQL means it leaves to `query`.

pub mod fill;
pub mod run;
