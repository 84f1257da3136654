//! SARIF 2.1.0: the parts that every log has, and the findings of `gen`.

use std::collections::BTreeSet;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use crate::{Finding, Report};

/// Text near the start of every log that Casewright writes.
pub const SIGNATURE: &str = "\"generator\": \"casewright\"";

const PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'_').remove(b'-');

/// A log of one run, by this `version` of Casewright.
pub fn log(format: u32, version: &str, rules: Value, results: Value) -> String {
    super::pretty(&json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "properties": { "format": format, "generator": "casewright" },
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": { "name": "Casewright", "version": version, "rules": rules } },
            "results": results,
        }],
    }))
}

pub fn rule(id: &str, description: &str) -> Value {
    json!({ "id": id, "shortDescription": { "text": description } })
}

pub fn physical_location(file: &str, line: u32, column: u32) -> Value {
    let scheme = if file.starts_with('/') { "file://" } else { "" };
    json!({
        "artifactLocation": { "uri": format!("{scheme}{}", utf8_percent_encode(file, PATH)) },
        "region": { "startLine": line.max(1), "startColumn": column.max(1) },
    })
}

pub(super) fn render(report: &Report) -> String {
    let findings = || report.files.iter().flat_map(|file| &file.findings);
    let kinds: BTreeSet<&str> = findings().map(|finding| finding.kind.as_str()).collect();
    let rules = kinds.iter().map(|kind| rule(kind, &kind.replace('-', " "))).collect();
    log(report.format, &report.casewright, rules, findings().map(result).collect())
}

fn result(finding: &Finding) -> Value {
    json!({
        "ruleId": finding.kind,
        "level": "error",
        "message": { "text": format!("{}. Reproducer: {}", finding.message, finding.reproducer) },
        "locations": [{
            "physicalLocation": physical_location(&finding.file, finding.line, finding.column),
            "logicalLocations": [{ "name": finding.function, "kind": "function" }],
        }],
    })
}
