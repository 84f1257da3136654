//! The path of a C file: from its source, through the search, to a confirmed suite and a report.
//!
//! This crate orders the stages and owns the files on disk. It knows nothing of the command line
//! or the terminal, nor of how any stage does its work.

pub mod assess;
mod budget;
mod cache;
pub mod config;
mod cover;
mod draft;
mod explain;
mod file;
mod findings;
mod flow;
mod justify;
mod kept;
mod merge;
mod naming;
mod native;
pub mod output;
mod peers;
mod plan;
mod proofs;
mod request;
mod run;
mod subject;
mod suggest;
pub mod tools;

pub use cover::{Tests, cover};
pub use explain::explain;
pub use merge::merge;
pub use request::*;
pub use run::{Observer, run};
