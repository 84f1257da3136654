//! Reading a stored report. Views trust the positions in a report, so all are checked here.

use serde::Deserialize;

use crate::{Decision, FORMAT, File, Obligation, Pair, Report, Status};

impl Report {
    /// The error follows the file's name in a sentence.
    pub fn read(bytes: &[u8]) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct Any {
            format: u32,
        }
        let other_format = |format| format!("is in format {format}, not {FORMAT}");
        let report: Self =
            serde_json::from_slice(bytes).map_err(|error| match serde_json::from_slice(bytes) {
                Ok(Any { format }) if format != FORMAT => other_format(format),
                _ => format!("is not a report of `casewright gen`: {error}"),
            })?;
        if report.format != FORMAT {
            return Err(other_format(report.format));
        }
        if report.run.shard.as_ref().is_some_and(|it| !(1..=it.count).contains(&it.index)) {
            return Err("is damaged: its shard's number is out of range".into());
        }
        match report.files.iter().find(|file| !file.is_consistent()) {
            Some(file) => Err(format!("is damaged: its parts on {} disagree", file.source)),
            None => Ok(report),
        }
    }
}

fn all_below(positions: &[usize], end: usize) -> bool {
    positions.iter().all(|&position| position < end)
}

impl File {
    fn is_consistent(&self) -> bool {
        let tests = self.test_cases.len();
        let flows_hold = self.listing.flows.iter().all(|flow| {
            flow.nodes.iter().all(|node| {
                all_below(&node.obligations, self.obligations.len())
                    && all_below(&node.next, flow.nodes.len())
                    && all_below(&node.otherwise, flow.nodes.len())
            })
        });
        flows_hold
            && self.tests <= tests
            && (self.suite.is_empty() || self.outputs.contains(&self.suite))
            && self.requirements.iter().all(|requirement| all_below(&requirement.tests, tests))
            && self.decisions.iter().all(|decision| decision.is_consistent(tests))
            && self.obligations.iter().all(|obligation| self.holds(obligation))
    }

    fn holds(&self, obligation: &Obligation) -> bool {
        let is_placed = obligation.condition.is_none_or(|(decision, condition)| {
            self.decisions.get(decision).is_some_and(|decision| {
                condition < decision.conditions.len() && decision.has_rows(obligation.pair)
            })
        });
        is_placed
            && (obligation.status == Status::Covered) != obligation.tests.is_empty()
            && all_below(&obligation.tests, self.test_cases.len())
            && all_below(&obligation.proofs, self.proofs.len())
    }
}

impl Decision {
    fn has_rows(&self, pair: Option<Pair>) -> bool {
        pair.is_none_or(|pair| all_below(&pair.rows, self.rows.len()))
    }

    fn is_consistent(&self, tests: usize) -> bool {
        let width = self.conditions.len();
        self.conditions.iter().all(|condition| self.has_rows(condition.pair))
            && self.rows.iter().all(|row| row.values.len() == width && all_below(&row.tests, tests))
    }
}
