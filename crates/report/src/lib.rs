//! The format of `report.json`, and its views: for a terminal, a browser and CI systems.
//!
//! This crate knows nothing of how results are found, and does no I/O. Views for a terminal hold
//! ANSI styles, which the caller strips where they are not wanted.

pub mod explanation;
pub mod export;
mod format;
pub mod html;
pub mod listing;
mod reading;
mod status;
pub mod style;
pub mod summary;
mod table;

pub use format::*;
pub use status::*;
