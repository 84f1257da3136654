//! Reasoning about all inputs of a function at once: proofs that an event cannot happen
//! ([`Prover`]), inputs from one constraint system ([`Bounded`]), and necessary [`ranges`].
//!
//! One symbolic executor turns code into a graph of values; intervals and solvers then question
//! that graph. This crate runs no code, and knows nothing of searching, tests or C's syntax.

mod bounded;
mod encode;
mod execute;
mod flow;
mod goal;
mod graph;
mod guard;
mod intervals;
mod necessary;
mod prover;
mod range;
mod reason;
mod scope;

pub use bounded::{Bounded, Bounds};
pub use necessary::{Destination, Interval, ranges};
pub use prover::{Prover, Verdict};
pub use scope::Scope;
