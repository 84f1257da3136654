//! The text and the shape of the code, so that a report can be read without its sources.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Listing {
    /// The source as it was compiled.
    pub source: String,
    /// The body of each test case.
    pub tests: Vec<String>,
    pub flows: Vec<Flow>,
}

/// The control flow of one function.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Flow {
    pub function: String,
    /// In the order of the code. The first is the entry.
    pub nodes: Vec<Node>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Shape {
    Entry,
    Statement,
    Condition,
    Switch,
    Case,
    Return,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Node {
    pub shape: Shape,
    pub line: u32,
    pub text: String,
    /// Its obligation; for a condition, the one for true and then the one for false.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub obligations: Vec<usize>,
    /// The nodes that can follow; for a condition, when it is true.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub next: Vec<usize>,
    /// Those that can follow when a condition is false.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub otherwise: Vec<usize>,
}
