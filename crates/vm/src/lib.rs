//! Checked execution of the IR: it stops at undefined behaviour, gives inputs their values on
//! first use, and cannot touch the machine that it runs on.
//!
//! This crate does no I/O and knows nothing of goals or strategies.

mod addresses;
mod bulk;
mod byte_terms;
mod calls;
mod endless;
mod history;
mod inputs;
mod interpret;
mod intrinsics;
mod journal;
mod layout;
mod lazy;
mod machine;
mod memory;
mod naming;
mod observe;
mod record;
mod scalars;
mod statics;
mod stubs;
mod symbolic;

pub use history::{Activation, History, Step};
pub use inputs::{Inputs, Read};
pub use machine::{Halt, Machine, Run, Setting};
pub use naming::slot_name;
pub use observe::{Comparison, Observer, Point};
pub use statics::Statics;
pub use symbolic::{Constraint, Fork, Trace};
