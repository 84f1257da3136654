//! The verdicts that follow from how a test ended in each revision.

use super::Finding;
use crate::run::Instance;
use crate::{Category, Outcome, Verdict};

/// `None` if it passes in both, so that only the other rules can tell.
pub fn by_outcome(old: Option<&Instance>, new: &Instance) -> Option<Finding> {
    let happened = match new.outcome {
        Outcome::Failed => Some("It fails"),
        Outcome::Crashed => Some("It crashes"),
        Outcome::Hung => Some("It hangs"),
        Outcome::Flaky => Some("It is flaky: it varies between runs, and passes only in some"),
        Outcome::NotRun | Outcome::Passed | Outcome::Skipped => None,
    };
    let was = old.map(|old| old.outcome);
    if let Some(happened) = happened {
        let already = if was == Some(new.outcome) { ", as it did before the change" } else { "" };
        let detail =
            if new.message.is_empty() { String::new() } else { format!(": {}", new.message) };
        return Some(Finding::new(Category::Failing, format!("{happened}{already}{detail}.")));
    }
    Some(match (was, new.outcome) {
        (None, _) => Finding::new(Category::Other, "The test is new."),
        (Some(Outcome::Passed), Outcome::Skipped) => {
            Finding::new(Category::Other, "It used to run, and now skips itself.")
                .with_verdict(Verdict::Stale)
        }
        (_, Outcome::Skipped) => Finding::new(Category::Unaffected, "It skips itself."),
        (Some(Outcome::Passed | Outcome::NotRun), _) => return None,
        (Some(Outcome::Flaky), _) => {
            Finding::new(Category::Other, "It passes now; before the change it was flaky.")
        }
        (Some(_), _) => {
            Finding::new(Category::Other, "It passes now, and did not before the change.")
        }
    })
}
