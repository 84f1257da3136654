//! Two revisions of a C++ project in, a verdict on each GoogleTest test out.
//!
//! This crate knows nothing of the command line, or of the IR and the search that serve C.

mod category;
mod model;
mod request;
mod text;

pub use category::{Category, Verdict};
pub use model::*;
pub use request::{Mode, Request, Revisions};

/// Compares the revisions. `progress` is told of each stage, and of the fraction that is done.
pub fn compare(
    _request: &Request,
    _progress: &(dyn Fn(&str, f64) + Sync),
) -> anyhow::Result<Report> {
    anyhow::bail!("this build cannot compare revisions")
}
