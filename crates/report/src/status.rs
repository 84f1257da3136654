//! The four states that every obligation ends in, and counts of them.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    /// A test shows it.
    Covered,
    /// A proof shows that no test can.
    Infeasible,
    /// The user has recorded why the gap is acceptable.
    Justified,
    Open,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub covered: usize,
    pub infeasible: usize,
    pub justified: usize,
    pub open: usize,
}

impl Tally {
    pub fn total(self) -> usize {
        self.closed() + self.open
    }

    pub fn closed(self) -> usize {
        self.covered + self.infeasible + self.justified
    }

    /// The share that is not open; 100 when there is nothing to close.
    pub fn percent(self) -> f64 {
        if self.open == 0 { 100.0 } else { 100.0 * self.closed() as f64 / self.total() as f64 }
    }

    /// [`Self::percent`] for people. It rounds down, so that only no gap at all reads as 100.
    pub fn percent_text(self) -> String {
        format!("{}%", (self.percent() * 10.0).floor() / 10.0)
    }
}

impl FromIterator<Status> for Tally {
    fn from_iter<Statuses: IntoIterator<Item = Status>>(statuses: Statuses) -> Self {
        let mut tally = Self::default();
        for status in statuses {
            *match status {
                Status::Covered => &mut tally.covered,
                Status::Infeasible => &mut tally.infeasible,
                Status::Justified => &mut tally.justified,
                Status::Open => &mut tally.open,
            } += 1;
        }
        tally
    }
}

impl fmt::Display for Status {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(match self {
            Status::Covered => "covered",
            Status::Infeasible => "infeasible",
            Status::Justified => "justified",
            Status::Open => "open",
        })
    }
}

/// "12 of 15 covered, 2 infeasible, 1 open"
impl fmt::Display for Tally {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} of {} covered", self.covered, self.total())?;
        let others = [
            (self.infeasible, Status::Infeasible),
            (self.justified, Status::Justified),
            (self.open, Status::Open),
        ];
        others
            .iter()
            .filter(|(count, _)| *count > 0)
            .try_for_each(|(count, status)| write!(out, ", {count} {status}"))
    }
}
