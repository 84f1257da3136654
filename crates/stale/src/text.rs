//! The report for a terminal: one paragraph for each cause.

use std::fmt::{self, Display, Formatter};

use report::style::{ERROR, GOOD, HEADING, NOTE, WARNING, count, paint};

use crate::{Effort, Group, Report, Verdict};

/// A longer list of tests that need no attention is cut short.
const VALID_TESTS_SHOWN: usize = 10;

impl Display for Report {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        for group in &self.groups {
            self.write_group(group, out)?;
        }
        let totals = self.totals().map(|(verdict, total)| format!("{total} {verdict}"));
        let tests = paint(HEADING, count(self.tests.len(), "test"));
        writeln!(out, "{tests}: {}", totals.collect::<Vec<_>>().join(", "))
    }
}

impl Report {
    fn write_group(&self, group: &Group, out: &mut Formatter) -> fmt::Result {
        let style = match group.verdict {
            Verdict::Stale => ERROR,
            Verdict::Failing => WARNING,
            Verdict::Undecided => NOTE,
            Verdict::Valid | Verdict::Unaffected => GOOD,
        };
        let heading = match group.verdict {
            Verdict::Failing => group.verdict.to_string(),
            _ => format!("{} [{}]", group.verdict, group.category),
        };
        writeln!(out, "{} {}", paint(style, heading), group.cause)?;
        let shown = if group.verdict == Verdict::Valid { VALID_TESTS_SHOWN } else { usize::MAX };
        let tests = group.tests.iter().take(shown).filter_map(|name| self.test(name));
        let tests: Vec<_> = tests.collect();
        for test in &tests {
            let place = test.location.as_ref().map(|at| format!("  {at}")).unwrap_or_default();
            writeln!(out, "    {}{place}", paint(HEADING, &test.name))?;
        }
        if group.tests.len() > shown {
            writeln!(out, "    and {} more", group.tests.len() - shown)?;
        }
        let efforts =
            tests.iter().filter_map(|test| test.effort.filter(|_| test.verdict == Verdict::Valid));
        let least_effort = efforts.min_by_key(|effort| effort.sequences);
        if let Some(test) = tests.iter().find(|test| !test.witness.is_empty()) {
            writeln!(out, "  {} {}", paint(NOTE, "witness:"), test.witness)?;
            writeln!(out, "  {}", paint(NOTE, "a test that pins the old behaviour:"))?;
            test.case.lines().try_for_each(|line| writeln!(out, "    {line}"))?;
        } else if let Some(effort) = least_effort {
            writeln!(out, "  {effort}")?;
        }
        writeln!(out)
    }
}

impl Display for Effort {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        if self.sequences == 0 {
            return write!(
                out,
                "No generated call reached the change, so only traces were compared."
            );
        }
        let (sequences, calls) =
            (count(self.sequences, "call sequence"), count(self.calls, "call"));
        write!(out, "No difference in {sequences} ({calls})")?;
        if self.ignored > 0 {
            write!(out, "; {} more were undefined or too slow in the old code", self.ignored)?;
        }
        write!(out, ".")
    }
}
