//! Terms over Booleans, bit-vectors and floats, and two ways to solve them: [`local::Path`], a quick
//! search in this process, and [`Solver`], a complete SMT solver in another.
//!
//! This crate knows nothing of C or SQL.

mod bound;
mod eval;
mod external;
pub mod integer;
pub mod local;
mod node;
mod range;
mod rewrite;
mod slice;
mod terms;

pub use eval::{Evaluator, Model};
pub use external::{Effort, Error, Integers, Session, Solver, Statistics, script};
pub use node::{Binary, Node, Rounding, Run, Sort, Table, Term, Unary};
pub use range::Range;
pub use terms::Terms;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    /// The evaluator has confirmed the model.
    Sat(Model),
    Unsat,
    Unknown,
}
