//! SQL as databases see it: schemas, values, scripts that load rows, and the engines themselves.
//!
//! This crate knows nothing of solvers, or of why a row was chosen. It keeps expressions as
//! `sqlparser` trees and never evaluates one.

mod data;
mod dialect;
pub mod engine;
mod plausible;
pub mod read;
mod schema;
pub mod script;
pub mod syntax;
mod types;
mod value;
pub mod walk;

pub use data::{DataSet, Row};
pub use dialect::Dialect;
pub use engine::{Address, Engine};
pub use plausible::Plausible;
pub use schema::*;
pub use types::{Collation, Type};
pub use value::{Value, unhex};
pub use {chrono, rust_decimal::Decimal, sqlparser};
