//! The result of a comparison. It is also the JSON format, and all that a view may use.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Category, Verdict};

pub const FORMAT: u32 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Report {
    pub format: u32,
    /// What was compared: a git revision or a folder.
    pub before: String,
    pub after: String,
    /// False if nothing was built or run, so that calls are those that the source names.
    pub ran: bool,
    /// The tests of the new revision, in the order of their names.
    pub tests: Vec<Test>,
    /// Tests that share a cause, gravest first. Unaffected tests are in no group.
    pub groups: Vec<Group>,
    pub changes: Vec<Change>,
}

impl Report {
    pub fn count(&self, verdict: Verdict) -> usize {
        self.tests.iter().filter(|test| test.verdict == verdict).count()
    }

    /// The counts that a summary shows, gravest first: of stale tests even if there are none.
    pub fn totals(&self) -> impl Iterator<Item = (Verdict, usize)> {
        use Verdict::*;
        let all = [Stale, Failing, Undecided, Valid, Unaffected].map(|own| (own, self.count(own)));
        all.into_iter().filter(|&(verdict, total)| verdict == Stale || total > 0)
    }

    pub fn test(&self, name: &str) -> Option<&Test> {
        let index = self.tests.binary_search_by(|test| test.name.as_str().cmp(name)).ok()?;
        Some(&self.tests[index])
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Test {
    /// `Suite.Name` as in the source, for all instances together.
    pub name: String,
    pub verdict: Verdict,
    pub category: Category,
    pub evidence: String,
    /// Calls and what they give in each revision, or empty.
    pub witness: String,
    /// A GoogleTest case for the witness, which passes before and fails after; or empty.
    pub case: String,
    pub outcome: Outcome,
    pub location: Option<Location>,
    /// The places that the evidence speaks of.
    pub related: Vec<Related>,
    /// How hard the search for a witness looked, if there was one.
    pub effort: Option<Effort>,
    /// The first calls that it makes, in order. Empty for an unaffected test.
    pub calls: Sides<Vec<Call>>,
    /// How many of its assertions were executed.
    pub assertions: Sides<usize>,
    /// The changes that it runs, as indices into [`Report::changes`].
    pub changes: Vec<usize>,
    /// Its text. Empty for an unaffected test.
    pub source: Sides<String>,
}

/// How the test ended in the new revision.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    #[default]
    NotRun,
    Passed,
    Skipped,
    Failed,
    Crashed,
    Hung,
    /// It passed in some runs and not in others.
    Flaky,
}

/// One of a thing for each revision.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sides<T> {
    pub before: T,
    pub after: T,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Side {
    Before,
    After,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Location {
    /// Relative to the root of the checkout or folder.
    pub file: String,
    pub line: u32,
}

impl fmt::Display for Location {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}:{}", self.file, self.line)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Related {
    pub side: Side,
    pub location: Location,
    /// Such as "the old callee".
    pub label: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Effort {
    /// Call sequences that ran the test's changed code in both revisions.
    pub sequences: usize,
    pub calls: usize,
    /// Sequences set aside because the old code misbehaved or took too long on them.
    pub ignored: usize,
}

/// One arrow of a sequence diagram. Its caller is the nearest call above it with a smaller depth.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Call {
    /// 0 for what GoogleTest calls: the fixture's constructor, `SetUp`, `TestBody`.
    pub depth: usize,
    /// The lifeline: the callee's class, or its file if it has none, or "test" for a fixture.
    pub owner: String,
    /// Without scope or parameters.
    pub function: String,
    /// Values where they are known, and otherwise types.
    pub arguments: String,
    /// The parameters' types, which tell overloads apart.
    pub parameters: Vec<String>,
    pub location: Location,
    /// The function changed, or runs in this revision only.
    pub changed: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Group {
    pub verdict: Verdict,
    pub category: Category,
    /// The evidence that the tests share.
    pub cause: String,
    pub tests: Vec<String>,
}

/// A function, class, variable or macro that was added, removed or altered.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Change {
    pub name: String,
    pub before: Option<Excerpt>,
    pub after: Option<Excerpt>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Excerpt {
    pub location: Location,
    pub text: String,
}
