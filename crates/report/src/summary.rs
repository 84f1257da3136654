//! What a run prints when it ends.

use std::fmt::{self, Write};
use std::path::Path;

use crate::style::{self, ERROR, GOOD, HEADING, WARNING, count, paint};
use crate::{File, Kind, Obligation, Report, Status, Tally};

/// How many lines a list may take, over all files together.
const LIST_LIMIT: usize = 40;

/// Lists at most [`LIST_LIMIT`] lines under `heading`, and says how many more there are.
pub fn list(
    out: &mut impl Write,
    heading: &str,
    mut lines: impl Iterator<Item = String>,
) -> fmt::Result {
    for (index, line) in lines.by_ref().take(LIST_LIMIT).enumerate() {
        if index == 0 {
            writeln!(out, "\n{heading}")?;
        }
        writeln!(out, "  {line}")?;
    }
    match lines.count() {
        0 => Ok(()),
        more => writeln!(out, "  ... and {more} more in report.json"),
    }
}

/// The summary of `report`, whose files are in `folder`.
pub struct Summary<'a> {
    pub report: &'a Report,
    pub folder: &'a Path,
}

impl fmt::Display for Summary<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let files = &self.report.files;
        files.iter().try_for_each(|file| self.headline(out, file))?;
        self.gaps(out)?;
        self.problems(out)?;
        if !files.is_empty() {
            self.totals(out)?;
        }
        for failure in &self.report.failures {
            let label = paint(ERROR, "failed");
            let cause = failure.headline();
            writeln!(out, "{label} {}: {cause}", failure.source)?;
        }
        if self.report.run.interrupted {
            writeln!(out, "{}", paint(WARNING, "Interrupted: this is what had been found."))?;
        }
        Ok(())
    }
}

impl Summary<'_> {
    fn headline(&self, out: &mut fmt::Formatter, file: &File) -> fmt::Result {
        let tally: Tally = file.obligations.iter().map(|o| o.status).collect();
        if file.suite.is_empty() {
            return writeln!(
                out,
                "{}: {} closed",
                paint(HEADING, &file.source),
                tally.percent_text()
            );
        }
        let failing = file.test_cases.iter().filter(|test| test.failure.is_some()).count();
        let state = match &file.unconfirmed {
            Some(reason) => paint(WARNING, format_args!("unconfirmed ({reason})")),
            None if failing > 0 => paint(ERROR, format_args!("{failing} failing")),
            None => paint(GOOD, "passing natively"),
        };
        writeln!(
            out,
            "{}: {} in {}, {state}; {} closed{}",
            paint(HEADING, &file.source),
            count(file.tests, "test"),
            self.folder.join(&file.suite).display(),
            tally.percent_text(),
            if file.cut_short && tally.open > 0 { " when time ran out" } else { "" },
        )
    }

    fn obligations(&self) -> impl Iterator<Item = (&File, &Obligation)> {
        self.report.files.iter().flat_map(|file| file.obligations.iter().map(move |o| (file, o)))
    }

    fn gaps(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let headings = [
            (Status::Infeasible, "Proved infeasible"),
            (Status::Justified, "Justified"),
            (Status::Open, "Open"),
        ];
        for (status, heading) in headings {
            let gaps = self.obligations().filter(|(_, o)| o.status == status);
            let lines = gaps.map(|(file, o)| {
                format!("{}:{}: {}: {}", file.source, o.line, o.demand(), o.reason)
            });
            list(out, &paint(style::of(status), heading), lines)?;
        }
        Ok(())
    }

    fn problems(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let files = || self.report.files.iter();
        let findings = files().flat_map(|file| &file.findings).map(|finding| {
            let reproducer = self.folder.join(&finding.reproducer);
            let (file, line) = (&finding.file, finding.line);
            format!("{file}:{line}: {} ({})", finding.message, reproducer.display())
        });
        list(out, &paint(ERROR, "Findings"), findings)?;
        let requirements = files().flat_map(|file| &file.requirements).map(|requirement| {
            let verdict = match requirement.violated {
                true => paint(ERROR, "violated"),
                false => format!("holds in {}", count(requirement.tests.len(), "test")),
            };
            format!("{} `{}`: {verdict}", requirement.id, requirement.text)
        });
        list(out, &paint(HEADING, "Requirements"), requirements)?;
        let notes = |of: fn(&File) -> &Vec<String>| {
            files().flat_map(move |f| of(f).iter().map(|note| format!("{}: {note}", f.source)))
        };
        let warnings = self.report.warnings.iter().cloned().chain(notes(|file| &file.warnings));
        list(out, &paint(WARNING, "Warnings"), warnings)?;
        let errors = self.report.errors.iter().cloned().chain(notes(|file| &file.errors));
        list(out, &paint(ERROR, "Errors"), errors)
    }

    fn totals(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out)?;
        for kind in Kind::ALL {
            let of_kind = self.obligations().filter(|(_, o)| o.kind == kind);
            let tally: Tally = of_kind.map(|(_, o)| o.status).collect();
            if tally.total() > 0 {
                writeln!(out, "{kind:10} {:>6}  {tally}", tally.percent_text())?;
            }
        }
        if self.report.run.test_run.is_some() {
            let share = |kind: Kind| {
                let of_kind = self.obligations().filter(|(_, o)| o.kind == kind);
                let existing: Vec<bool> = of_kind.map(|(_, o)| o.existing).collect();
                let covered = existing.iter().filter(|&&existing| existing).count();
                (!existing.is_empty()).then(|| format!("{kind} {covered} of {}", existing.len()))
            };
            let shares: Vec<_> = Kind::ALL.into_iter().filter_map(share).collect();
            writeln!(out, "Your own tests cover: {}", shares.join(", "))?;
        }
        let masking = |o: &Obligation| {
            o.pair.is_some_and(|pair| pair.independence == logic::Independence::Masking)
        };
        let masked = self.obligations().filter(|(_, o)| masking(o)).count();
        if masked > 0 {
            let pairs = count(masked, "masking pair");
            writeln!(out, "{pairs}, where a unique-cause pair is proved impossible")?;
        }
        let direct = self.obligations().filter(|(_, o)| o.direct_call_only).count();
        if direct > 0 {
            let obligations = count(direct, "obligation");
            writeln!(out, "{obligations} reached only by a direct call of a static function")?;
        }
        writeln!(out, "Report: {}", self.folder.join(crate::export::HTML.file).display())
    }
}
