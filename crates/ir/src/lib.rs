//! The data that passes between the stages of test generation: a C program as typed register
//! code, its inputs, what a run covered, and finished tests.
//!
//! This crate holds no stage's logic and does no I/O.

mod arithmetic;
mod calls;
mod code;
mod coverage;
mod flow;
mod input;
mod program;
mod table;
mod test;
mod types;

pub use arithmetic::*;
pub use code::*;
pub use coverage::*;
pub use input::*;
pub use program::*;
pub use table::*;
pub use test::*;
pub use types::*;
