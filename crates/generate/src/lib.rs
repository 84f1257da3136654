//! The path of a C file: from its source, through the search, to a confirmed suite and a report.
//!
//! This crate orders the stages and owns the files on disk. It knows nothing of the command line
//! or the terminal, nor of how any stage does its work.

mod assess;
mod budget;
mod cache;
mod config;
mod cover;
mod doubts;
mod draft;
mod explain;
mod file;
mod findings;
mod flow;
#[cfg(test)]
mod fuzz;
mod inclusion;
mod justify;
mod kept;
mod naming;
mod native;
pub mod output;
mod paths;
mod peers;
mod plan;
mod proofs;
mod reporting;
mod request;
mod roll;
mod run;
mod shard;
mod state;
mod subject;
mod suggest;
pub mod tools;

pub use cover::{Tests, cover};
pub use explain::explain;
pub use request::*;
pub use run::{Observer, run};
pub use shard::merge;
