//! A report as a file, in its own format or in one that CI systems read.

mod coverage;
pub mod junit;
pub mod sarif;
mod xml;

use crate::{Report, html};

#[derive(Clone, Copy, Debug)]
pub struct Export {
    /// What `--emit` calls it.
    pub name: &'static str,
    pub file: &'static str,
    /// Text near the start of every such file, by which a later run knows it for its own.
    pub signature: &'static str,
    pub render: fn(&Report) -> String,
}

pub const JSON: Export =
    Export { name: "json", file: "report.json", signature: "\"casewright\": \"", render: json };

pub const HTML: Export =
    Export { name: "html", file: "report.html", signature: html::SIGNATURE, render: html::render };

/// Those that every run writes.
pub const ALWAYS: [Export; 2] = [HTML, JSON];

/// Those that are written on request.
pub const OPTIONAL: [Export; 4] = [
    Export { name: "junit", file: "junit.xml", signature: xml::SIGNATURE, render: junit::render },
    Export { name: "lcov", file: "lcov.info", signature: "TN:casewright", render: coverage::lcov },
    Export {
        name: "cobertura",
        file: "cobertura.xml",
        signature: xml::SIGNATURE,
        render: coverage::cobertura,
    },
    Export {
        name: "sarif",
        file: "findings.sarif",
        signature: sarif::SIGNATURE,
        render: sarif::render,
    },
];

fn json(report: &Report) -> String {
    pretty(report)
}

fn pretty(value: &impl serde::Serialize) -> String {
    serde_json::to_string_pretty(value).expect("every key is a string") + "\n"
}
