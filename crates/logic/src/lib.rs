//! Decisions, their truth tables, MC/DC pairs and suite minimisation.
//!
//! Pure: this crate knows nothing of C, SQL, solvers or files.

mod decision;
mod minimise;
mod pairs;

pub use decision::{Decision, Expr, Step, Truth, Vector, extends};
pub use minimise::{Need, minimise};
pub use pairs::Independence;
