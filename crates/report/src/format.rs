//! `report.json`, as docs/formats.md describes it. Numbers that name a test, a decision, a row or
//! a proof are positions in the file's list of those, counted from zero.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use logic::{Expr, Independence, Vector};
use serde::{Deserialize, Serialize};

use crate::listing::Listing;
use crate::{Status, Tally};

pub const FORMAT: u32 = 1;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Report {
    pub format: u32,
    /// Casewright's version.
    pub casewright: String,
    pub run: Run,
    pub files: Vec<File>,
    /// The sources that got no suite.
    pub failures: Vec<Failure>,
    /// About the run as a whole.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    /// What makes the run fail although no one source is at fault.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub errors: Vec<String>,
    /// The SHA-256 of each file that was read beside the sources, by path: headers, linked files
    /// and the configuration.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub inputs: BTreeMap<String, String>,
}

/// What is needed to repeat a run. It holds no clock time, so equal runs give equal reports.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Run {
    pub criterion: String,
    pub nested: bool,
    pub unique_cause: bool,
    pub strategies: Vec<String>,
    pub seed: u64,
    pub framework: String,
    /// The entries that were asked for; empty for all.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub functions: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub loop_bound: Option<u32>,
    /// The ceiling for each entry, as it is typed: `10s`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub time: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub total_time: Option<String>,
    /// The name and version of each other program that took part.
    pub tools: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<Shard>,
    pub interrupted: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub test_run: Option<TestRun>,
}

/// The user's own tests, which `cover` ran.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TestRun {
    pub command: String,
    /// How the command ended if it failed, with the last lines of its output.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shard {
    /// From 1 to `count`.
    pub index: usize,
    pub count: usize,
    /// A hash of the sources of all shards together, and of how they are compiled.
    pub plan: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub roll: Option<Roll>,
}

/// The functions that the user named and those that turned up. Only all sources together can show
/// that one is missing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Roll {
    /// The run is of every source of a project.
    pub is_whole: bool,
    /// Those that have a contract, each with how a message names that.
    pub contracts: BTreeMap<String, String>,
    /// Those whose contract some source used.
    pub contracted: BTreeSet<String>,
    pub defined: BTreeSet<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    pub source: String,
    pub cause: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct File {
    pub source: String,
    pub sha256: String,
    pub flags: Vec<String>,
    pub target: String,
    /// Relative to the report, as are all files that a run writes. Empty if it only measured.
    pub suite: String,
    /// Every file that was written for this source.
    pub outputs: Vec<String>,
    /// How many tests the suite has. In `test_cases`, the user's own test programs follow them.
    pub tests: usize,
    /// Whether the suite was built and run, so that `covered` rests on its probes.
    pub confirmed: bool,
    /// Why it was not.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unconfirmed: Option<String>,
    /// A time ceiling or an interruption ended the search, so another run may differ.
    pub cut_short: bool,
    pub functions: Vec<Function>,
    pub test_cases: Vec<TestCase>,
    pub obligations: Vec<Obligation>,
    pub decisions: Vec<Decision>,
    pub proofs: Vec<Proof>,
    pub findings: Vec<Finding>,
    pub requirements: Vec<Requirement>,
    /// What makes the run fail although a suite was written.
    pub errors: Vec<String>,
    pub warnings: Vec<String>,
    #[serde(default)]
    pub listing: Listing,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Function {
    pub name: String,
    pub line: u32,
    /// How many tests run it.
    pub hits: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TestCase {
    pub name: String,
    /// The function that it calls.
    pub function: String,
    /// What it is there to show.
    pub purpose: Vec<String>,
    /// How its result has changed since it was written.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Statement,
    Branch,
    Mcdc,
    DefUse,
    Path,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Obligation {
    pub kind: Kind,
    pub function: String,
    pub line: u32,
    pub column: u32,
    pub text: String,
    /// The value that a branch asks of its condition.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub value: Option<bool>,
    pub status: Status,
    pub reason: String,
    /// The first few tests that show it; for `mcdc`, those of its pair.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tests: Vec<usize>,
    /// How many tests show it.
    pub hits: usize,
    /// The decision, and the number of the condition in it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub condition: Option<(usize, usize)>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pair: Option<Pair>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub proofs: Vec<usize>,
    /// Only a direct call of a static function reached it, so it may be dead code.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub direct_call_only: bool,
    /// The user's own tests cover it, without any that were generated.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub existing: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pair {
    pub independence: Independence,
    /// The row in which the condition is true, then the one in which it is false.
    pub rows: [usize; 2],
}

/// A decision with `&&` or `||`, with the rows of its truth table that tests evaluate.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Decision {
    pub function: String,
    pub line: u32,
    pub column: u32,
    pub text: String,
    pub expression: Expr,
    pub conditions: Vec<Condition>,
    pub rows: Vec<Row>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Condition {
    pub text: String,
    /// It is observed, and held fixed in a pair, even where short circuit skips it.
    pub held: bool,
    pub pair: Option<Pair>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Row {
    /// `None` where a condition is skipped.
    pub values: Vector,
    pub outcome: bool,
    /// The first few tests that evaluate it.
    pub tests: Vec<usize>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Proof {
    pub function: String,
    pub line: u32,
    /// What never happens.
    pub claim: String,
    pub reason: String,
    /// The entries that it assumes; empty if it holds whoever calls the function.
    pub entries: Vec<String>,
    pub preconditions: Vec<String>,
    /// The SMT-LIB file, if proofs were exported and this one came from a solver.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub script: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub kind: String,
    pub function: String,
    /// The source, or a header that it includes.
    pub file: String,
    pub line: u32,
    pub column: u32,
    pub message: String,
    pub reproducer: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub requirement: Option<String>,
}

/// A postcondition that the user stated.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Requirement {
    pub id: String,
    pub function: String,
    pub text: String,
    /// A finding breaks it.
    pub violated: bool,
    /// The tests on whose inputs it holds.
    pub tests: Vec<usize>,
}

impl Report {
    pub fn new(run: Run, mut files: Vec<File>, mut failures: Vec<Failure>) -> Self {
        files.sort_by(|a, b| a.source.cmp(&b.source));
        failures.sort_by(|a, b| a.source.cmp(&b.source));
        let casewright = env!("CARGO_PKG_VERSION").into();
        Self { format: FORMAT, casewright, run, files, failures, ..Self::default() }
    }

    pub fn tally(&self) -> Tally {
        self.files.iter().flat_map(|file| &file.obligations).map(|o| o.status).collect()
    }

    /// Whether the user's tests failed, a kept test's result changed, a requirement is violated or
    /// unused, or a justification is stale.
    pub fn has_failed_checks(&self) -> bool {
        self.run.test_run.as_ref().is_some_and(|run| run.failure.is_some())
            || !self.errors.is_empty()
            || self
                .files
                .iter()
                .any(|file| !file.errors.is_empty() || file.requirements.iter().any(|r| r.violated))
    }
}

impl Failure {
    /// The line of `cause` that says most: a compiler's message starts with include chains.
    pub fn headline(&self) -> &str {
        let error = self.cause.lines().find(|line| line.contains("error"));
        error.or(self.cause.lines().next()).unwrap_or_default()
    }
}

impl Kind {
    pub const ALL: [Kind; 5] =
        [Kind::Statement, Kind::Branch, Kind::Mcdc, Kind::DefUse, Kind::Path];
}

impl fmt::Display for Kind {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(match self {
            Kind::Statement => "statement",
            Kind::Branch => "branch",
            Kind::Mcdc => "MC/DC",
            Kind::DefUse => "def-use",
            Kind::Path => "path",
        })
    }
}

impl Obligation {
    /// What it asks for: "`a > b` true", "pair for `a > b`".
    pub fn demand(&self) -> String {
        let text = crate::style::shorten(&self.text, 80);
        match (self.kind, self.value) {
            (Kind::Mcdc, _) => format!("pair for `{text}`"),
            (Kind::DefUse | Kind::Path, _) => format!("{} `{}`", self.kind, self.text),
            (_, Some(value)) => format!("`{text}` {value}"),
            (_, None) => format!("`{text}`"),
        }
    }
}
