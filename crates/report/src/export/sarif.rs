//! Findings as SARIF 2.1.0.

use std::collections::BTreeSet;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use crate::{Finding, Report};

const PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'_').remove(b'-');

pub fn render(report: &Report) -> String {
    let findings = || report.files.iter().flat_map(|file| &file.findings);
    let kinds: BTreeSet<&str> = findings().map(|finding| finding.kind.as_str()).collect();
    let rule =
        |kind: &&str| json!({ "id": kind, "shortDescription": { "text": kind.replace('-', " ") } });
    super::pretty(&json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "properties": { "format": report.format, "generator": "casewright" },
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": {
                "name": "Casewright",
                "version": report.casewright,
                "rules": kinds.iter().map(rule).collect::<Value>(),
            } },
            "results": findings().map(result).collect::<Value>(),
        }],
    }))
}

fn result(finding: &Finding) -> Value {
    let scheme = if finding.file.starts_with('/') { "file://" } else { "" };
    let uri = format!("{scheme}{}", utf8_percent_encode(&finding.file, PATH));
    json!({
        "ruleId": finding.kind,
        "level": "error",
        "message": { "text": format!("{}. Reproducer: {}", finding.message, finding.reproducer) },
        "locations": [{
            "physicalLocation": {
                "artifactLocation": { "uri": uri },
                "region": { "startLine": finding.line.max(1), "startColumn": finding.column.max(1) },
            },
            "logicalLocations": [{ "name": finding.function, "kind": "function" }],
        }],
    })
}
