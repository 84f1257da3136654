//! Rows that meet SQL conditions, and proofs that none can.
//!
//! SQL is bound to a `plan`, whose `meaning` is written once and read three ways: on concrete rows,
//! as a formula over tables of bounded size, and as a formula over tables of any size. Every answer
//! of the solver is checked on concrete rows, and then by an engine if there is one.
//!
//! This crate knows nothing of the command line or of HTTP, and writes no files.

mod bind;
mod catalog;
mod column;
pub mod cover;
mod datum;
mod decision;
mod document;
mod find;
mod function;
mod meaning;
mod plan;
mod row;
mod scope;
pub mod solve;
pub mod spec;
mod summary;
mod symbolic;
mod text;
mod workshop;

pub use bind::conjuncts;
pub use catalog::{Catalog, Input};
pub use document::{
    File, Heading, JSON_SIGNATURE, Outcome, Run, Source, json, json_value, plain_text,
};
pub use find::Failure;
pub use function::pattern::{Pattern, Syntax};
pub use row::RowRules;
pub use text::Fault;
pub use workshop::Workshop;
