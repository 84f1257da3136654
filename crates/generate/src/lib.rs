//! The path of a C file, from source to suite and report.

pub mod assess;
pub mod naming;
