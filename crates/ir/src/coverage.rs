//! What a run can show, and what can be shown never to happen.

use std::collections::BTreeSet;

use logic::Vector;
use serde::{Deserialize, Serialize};

use crate::*;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Criterion {
    Statement,
    /// Both values of every condition, every case of every switch, and every statement.
    Branch,
    /// `Branch`, and an independence pair for each condition of a decision that has several.
    #[default]
    Mcdc,
    /// `Branch`, and each definition of a variable with each use that it reaches.
    DefUse,
    /// `Branch`, and each path through a function, up to a bound on loops.
    Path,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Event {
    Statement(StatementId),
    /// Short circuit reached the condition, and it had this value.
    Branch(ConditionId, bool),
    /// The switch jumped to this label.
    Case(CaseId),
    /// One evaluation of a decision that has several conditions. In coverage the vector is
    /// whole; as a goal or in a proof it may be a prefix, and stands for all that extend it.
    Vector(DecisionId, Vector),
}

pub type Coverage = BTreeSet<Event>;

/// A sound argument that no input makes `event` happen.
#[derive(Clone, Debug, PartialEq)]
pub struct Proof {
    pub event: Event,
    /// In source terms: "pressure > 1200 follows from pressure > 1600, line 32".
    pub reason: String,
    /// The entries that it assumes; empty if it holds whoever calls the function.
    pub entries: Vec<FunctionId>,
    /// The user's preconditions that it rests on.
    pub preconditions: Vec<String>,
    /// An SMT-LIB script that any solver finds unsatisfiable; `None` for an interval proof.
    pub script: Option<String>,
}

impl Program {
    /// Whether `event` stands for a def-use pair or a path.
    pub fn is_derived(&self, event: &Event) -> bool {
        matches!(event, Event::Case(case) if case.index() + self.derived_cases >= self.cases.len())
    }

    /// The piece of source that `event` is about.
    pub fn site(&self, event: &Event) -> &Site {
        match event {
            Event::Statement(statement) => &self.statements[*statement],
            Event::Branch(condition, _) => &self.conditions[*condition].site,
            Event::Case(case) => &self.cases[*case],
            Event::Vector(decision, _) => &self.decisions[*decision].site,
        }
    }
}
