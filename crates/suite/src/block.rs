//! A test as C text, which outlives the run that found it.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::text;

/// The statement by which a test that repeats starts each round afresh.
pub(crate) const RESET: &str = "cw_reset();";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Block {
    /// The name of its C function, unique in the suite. It may be changed at any time.
    pub name: String,
    /// Lines of plain text. They may be changed at any time.
    pub comment: Vec<String>,
    /// It is a step of the suite's one scenario.
    pub stateful: bool,
    /// The function's body.
    pub(crate) lines: Vec<Line>,
    /// The globals that it sets or checks, and how many bytes of each must exist.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) globals: BTreeMap<String, u64>,
    /// The stubs that it scripts or points to.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub(crate) stubs: BTreeSet<String>,
    /// What a reproducer needs straight after the source.
    #[serde(skip)]
    pub(crate) preamble: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub(crate) enum Line {
    Plain(String),
    /// An assertion, and what must stay of the line if that is dropped.
    Check {
        check: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        without: Option<String>,
    },
}

impl Block {
    /// The text between the braces of its C function.
    pub fn body(&self) -> String {
        self.lines.iter().map(Line::text).collect::<Vec<_>>().join("\n")
    }

    pub(crate) fn statements(&self) -> impl Iterator<Item = &str> {
        self.lines.iter().map(|line| line.text().trim_start())
    }

    /// The stubs that the block expects calls of.
    pub(crate) fn expected_stubs(&self) -> impl Iterator<Item = &str> {
        self.statements().filter_map(expected_stub)
    }

    /// The stubs that the block tells to write something.
    pub(crate) fn writing_stubs(&self) -> impl Iterator<Item = &str> {
        let mut stub = None;
        self.statements().filter_map(move |statement| {
            stub = expected_stub(statement).or(stub);
            stub.filter(|_| statement.starts_with("THEN_"))
        })
    }
}

fn expected_stub(statement: &str) -> Option<&str> {
    let starts = ["EXPECT_CALL(", "EXPECT_AND_RETURN("];
    text::identifiers(starts.iter().find_map(|start| statement.strip_prefix(start))?).next()
}

impl Line {
    pub fn indented(self) -> Self {
        match self {
            Line::Plain(text) => Line::Plain(text::indent(&text)),
            Line::Check { check, without } => Line::Check {
                check: text::indent(&check),
                without: without.as_deref().map(text::indent),
            },
        }
    }

    pub fn text(&self) -> &str {
        match self {
            Line::Plain(text) | Line::Check { check: text, .. } => text,
        }
    }
}
