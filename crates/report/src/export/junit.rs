//! JUnit XML: one suite for each source, one case for each test and requirement.

use super::xml::{Element, element};
use crate::{File, Report};

pub const FAILURE: &str = "failure";
pub const ERROR: &str = "error";
pub const SKIPPED: &str = "skipped";

/// A name and, unless it passed, the element that says what happened, with its message.
pub type Case = (String, Option<(&'static str, String)>);

pub fn render(report: &Report) -> String {
    let failed = report.failures.iter().map(|failure| {
        let case = ("generate".into(), Some((ERROR, failure.headline().into())));
        (failure.source.clone(), vec![case])
    });
    let whole = (!report.errors.is_empty()).then(|| ("run".into(), checks(&report.errors)));
    let files = report.files.iter().map(|file| (file.source.clone(), cases(file)));
    of_suites(files.chain(failed).chain(whole))
}

/// A document of any suites, each a name and its cases.
pub fn of_suites(suites: impl IntoIterator<Item = (String, Vec<Case>)>) -> String {
    let suites = suites.into_iter().map(|(name, cases)| suite(&name, cases));
    element("testsuites").with("name", "casewright").holding(suites).document()
}

fn cases(file: &File) -> Vec<Case> {
    let not_run = || file.unconfirmed.clone().map(|reason| (SKIPPED, reason));
    let tests = file.test_cases.iter().take(file.tests).map(|test| {
        (test.name.clone(), test.failure.clone().map(|why| (FAILURE, why)).or_else(not_run))
    });
    let requirements = file.requirements.iter().map(|requirement| {
        let outcome = requirement.violated.then(|| format!("`{}` is violated", requirement.text));
        (format!("requirement {}", requirement.id), outcome.map(|why| (FAILURE, why)))
    });
    // Otherwise a run that exits 1 for its errors would show as passed.
    let is_told = file.test_cases.iter().any(|test| test.failure.is_some());
    let errors = if is_told { Vec::new() } else { checks(&file.errors) };
    tests.chain(requirements).chain(errors).collect()
}

fn checks(errors: &[String]) -> Vec<Case> {
    let check =
        |(error, nth): (&String, _)| (format!("check {nth}"), Some((FAILURE, error.clone())));
    errors.iter().zip(1usize..).map(check).collect()
}

fn suite(source: &str, cases: Vec<Case>) -> Element {
    let count = |kind| cases.iter().flat_map(|case| &case.1).filter(|(k, _)| *k == kind).count();
    let case = |(name, outcome): &Case| {
        let outcome = outcome.iter().map(|(kind, why)| element(kind).with("message", why));
        element("testcase").with("name", name).with("classname", source).holding(outcome)
    };
    element("testsuite")
        .with("name", source)
        .with("tests", cases.len())
        .with("failures", count(FAILURE))
        .with("errors", count(ERROR))
        .with("skipped", count(SKIPPED))
        .holding(cases.iter().map(case))
}
