//! A report on stale tests as a file: SARIF for code scanning, and a web page for people.
//!
//! This crate knows nothing of how verdicts are reached, and does no I/O.

mod align;
mod diagram;
mod html;
mod sarif;

use judge::Opinions;
use stale::Report;

pub struct Format {
    /// Text near the start of every such file, by which a later run knows it for its own.
    pub signature: &'static str,
    pub render: fn(&Report, &Opinions) -> String,
}

pub const HTML: Format = Format { signature: html::SIGNATURE, render: html::render };
pub const SARIF: Format =
    Format { signature: report::export::sarif::SIGNATURE, render: sarif::render };
