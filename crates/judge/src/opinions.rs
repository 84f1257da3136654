//! What the model said, and how that joins the detector's report.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};

use report::style::{HEADING, WARNING, count, paint};
use serde::Serialize;
use serde_json::{Value, json};
use stale::{Category, Group, Report, Test, Verdict};

/// Opens the evidence for a verdict that is the model's.
const DECIDED: &str = "The judge, from the code alone:";

#[derive(Debug, Serialize)]
#[serde(untagged)]
pub enum Opinion {
    Given { verdict: Verdict, category: Category, reasoning: String },
    Unusable { error: String },
}

impl Display for Opinion {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::Given { verdict, category, reasoning } => {
                write!(out, "{verdict} [{category}] {reasoning}")
            }
            Self::Unusable { error } => write!(out, "no opinion: {error}"),
        }
    }
}

#[derive(Debug, Default)]
pub struct Opinions {
    pub tests: BTreeMap<String, Opinion>,
    /// Tests that were past the limit, or had not been answered when the server failed.
    pub unasked: usize,
    /// Why the server stopped answering.
    pub error: Option<String>,
}

impl Opinions {
    /// Where the detector ran nothing and has no verdict, the model's stands. No other is changed.
    pub fn settle(&self, report: &mut Report) {
        for test in report.tests.iter_mut().filter(|test| test.verdict == Verdict::Undecided) {
            let Some(&Opinion::Given { verdict, category, ref reasoning }) =
                self.tests.get(&test.name)
            else {
                continue;
            };
            (test.verdict, test.category) = (verdict, category);
            test.evidence = format!("{DECIDED} {reasoning}");
            report.groups.iter_mut().for_each(|group| group.tests.retain(|it| *it != test.name));
            let (cause, tests) = (test.evidence.clone(), vec![test.name.clone()]);
            report.groups.push(Group { verdict, category, cause, tests });
        }
        report.groups.retain(|group| !group.tests.is_empty());
        report.groups.sort_by_key(|group| group.verdict);
    }

    /// The report as JSON, with a `judge` beside each verdict that was asked about.
    pub fn json(&self, report: &Report) -> Value {
        let mut json = json!(report);
        json["judge"] =
            json!({ "asked": self.tests.len(), "unasked": self.unasked, "error": self.error });
        for (index, test) in report.tests.iter().enumerate() {
            if let Some(opinion) = self.tests.get(&test.name) {
                json["tests"][index]["judge"] = json!(opinion);
            }
        }
        json
    }

    /// The opinion on a test, unless it has become the test's verdict.
    pub fn second(&self, test: &Test) -> Option<&Opinion> {
        self.tests.get(&test.name).filter(|_| !test.evidence.starts_with(DECIDED))
    }

    /// For a terminal, to follow the report's own text.
    pub fn text(&self, report: &Report) -> String {
        let mut text = String::new();
        let (mut agreed, mut total) = (0, 0);
        for test in &report.tests {
            let Some(opinion) = self.second(test) else { continue };
            let agrees =
                matches!(opinion, Opinion::Given { verdict, .. } if *verdict == test.verdict);
            agreed += usize::from(agrees);
            total += 1;
            let style = if agrees { HEADING } else { WARNING };
            text += &format!("    {}: {opinion}\n", paint(style, &test.name));
        }
        if total > 0 {
            let heading = format!("Second opinion: agrees on {agreed} of {}", count(total, "test"));
            text = format!("\n{}\n{text}", paint(HEADING, heading));
        }
        if self.unasked > 0 {
            let why = if self.error.is_some() { "the judge failed" } else { "see --judge-limit" };
            text += &format!("{} not judged: {why}\n", count(self.unasked, "test"));
        }
        text
    }
}
