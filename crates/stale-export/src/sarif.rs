//! Stale and failing tests as SARIF 2.1.0: one result for each, at the test.

use std::collections::BTreeSet;

use judge::{Opinion, Opinions};
use report::export::sarif::{log, physical_location, rule};
use serde_json::{Value, json};
use stale::{Category, Location, Report, Side, Test, Verdict};

pub fn render(report: &Report, opinions: &Opinions) -> String {
    let alarms =
        || report.tests.iter().filter(|it| matches!(it.verdict, Verdict::Stale | Verdict::Failing));
    let categories: BTreeSet<Category> = alarms().map(|test| test.category).collect();
    log(
        report.format,
        env!("CARGO_PKG_VERSION"),
        categories.iter().map(|category| rule(category.id(), category.rule())).collect(),
        alarms().map(|test| result(test, opinions.tests.get(&test.name))).collect(),
    )
}

fn result(test: &Test, opinion: Option<&Opinion>) -> Value {
    let mut text = format!("{} is {}. {}", test.name, test.verdict, test.evidence);
    if !test.witness.is_empty() {
        text += &format!("\nWitness: {}", test.witness);
    }
    let mut location = json!({ "logicalLocations": [{ "name": test.name, "kind": "function" }] });
    if let Some(at) = &test.location {
        location["physicalLocation"] = place(at);
    }
    // A viewer has only the new revision, in which the old one's lines would mislead.
    let related = test.related.iter().filter(|related| related.side == Side::After);
    let related = related.enumerate().map(|(id, related)| {
        json!({ "id": id, "physicalLocation": place(&related.location), "message": message(&related.label) })
    });
    let mut properties = json!({ "verdict": test.verdict });
    if !test.case.is_empty() {
        properties["case"] = json!(test.case);
    }
    if let Some(opinion) = opinion {
        properties["judge"] = json!(opinion);
    }
    json!({
        "ruleId": test.category,
        "level": if test.verdict == Verdict::Stale { "error" } else { "warning" },
        "message": message(&text),
        "locations": [location],
        "relatedLocations": related.collect::<Value>(),
        "partialFingerprints": { "testName/v1": test.name },
        "properties": properties,
    })
}

fn place(location: &Location) -> Value {
    physical_location(&location.file, location.line, 1)
}

/// In a SARIF message `[text](target)` is a link, and so would be C++'s `table[i](3)`.
fn message(text: &str) -> Value {
    json!({ "text": text.replace("](", "] (") })
}
