//! Two revisions of a C++ project in, a verdict on each GoogleTest test out.
//!
//! This crate knows nothing of the command line, or of the IR and the search that serve C.
//! [`compare`] holds the stages in order.

mod build;
mod cache;
mod category;
mod code;
mod compare;
mod conclude;
mod copy;
mod diff;
mod git;
mod model;
mod names;
mod needs;
mod reading;
mod request;
mod rules;
mod run;
mod sides;
mod study;
mod text;
mod unrun;
mod witness;

pub use category::{Category, Verdict};
pub use compare::compare;
pub use model::*;
pub use needs::{Need, needs};
pub use request::{Mode, Request, Revisions};
