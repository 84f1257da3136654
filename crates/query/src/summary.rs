//! The reports of `solve` and `cover`, for a terminal.

use std::fmt::{Display, Formatter, Result};

use report::{Status, Tally};

use crate::document::{Heading, Outcome};
use crate::{cover, solve};

/// Queries with this many targets are counted apart as well, since the rest are easy.
const LARGE: usize = 10;

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn gap(out: &mut Formatter, title: &str, outcome: &Outcome) -> Result {
    let lead = if outcome.clash.is_empty() { "" } else { "; these clash:" };
    writeln!(out, "{title}: {}{lead}", outcome.reason)?;
    outcome.clash.iter().try_for_each(|constraint| writeln!(out, "    {constraint}"))
}

impl Display for Heading {
    fn fmt(&self, out: &mut Formatter) -> Result {
        self.notes.iter().try_for_each(|note| writeln!(out, "note: {note}"))?;
        match &self.engine {
            Some(engine) => writeln!(out, "Checked in {engine}."),
            None => writeln!(out, "Not checked in an engine; for that, give --database URL."),
        }
    }
}

impl Display for solve::Report {
    fn fmt(&self, out: &mut Formatter) -> Result {
        for scenario in &self.scenarios {
            let Some(&rows) = scenario.rows.first() else {
                gap(out, &scenario.name, &scenario.outcome)?;
                continue;
            };
            write!(out, "{}: solved with {}", scenario.name, counted(rows, "row"))?;
            if !scenario.conditions.is_empty() {
                let tally: Tally =
                    scenario.conditions.iter().map(|side| side.outcome.status).collect();
                write!(
                    out,
                    "; {}; sides of conditions: {tally}",
                    counted(scenario.rows.len(), "case")
                )?;
            }
            writeln!(out)?;
            for side in
                scenario.conditions.iter().filter(|side| side.outcome.status == Status::Open)
            {
                writeln!(out, "  open: {}: {}: {}", side.text, side.side, side.outcome.reason)?;
            }
        }
        self.heading.fmt(out)
    }
}

fn tally<'a>(queries: impl IntoIterator<Item = &'a cover::QueryReport>) -> Tally {
    queries
        .into_iter()
        .flat_map(|query| &query.targets)
        .map(|target| target.outcome.status)
        .collect()
}

impl cover::Report {
    pub fn tally(&self) -> Tally {
        tally(&self.queries)
    }
}

impl Display for cover::Report {
    fn fmt(&self, out: &mut Formatter) -> Result {
        for query in &self.queries {
            for each in query.targets.iter().filter(|target| target.outcome.status == Status::Open)
            {
                let title = format!(
                    "{}, line {}: open: {}: {}",
                    query.name, query.line, each.target.text, each.target.shows
                );
                gap(out, &title, &each.outcome)?;
            }
        }
        let sets = self.queries.iter().map(|query| query.rows.len()).sum();
        writeln!(
            out,
            "Queries: {}, with {}. Targets: {}.",
            self.queries.len(),
            counted(sets, "data set"),
            self.tally()
        )?;
        let large: Vec<_> =
            self.queries.iter().filter(|query| query.targets.len() >= LARGE).collect();
        if !large.is_empty() {
            writeln!(
                out,
                "Queries with {LARGE} or more targets: {}. Their targets: {}.",
                large.len(),
                tally(large)
            )?;
        }
        self.heading.fmt(out)
    }
}
