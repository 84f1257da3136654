//! The parts that the files of `solve` and `cover` have in common.

use std::path::PathBuf;

use report::Status;
use serde::Serialize;
use serde_json::Value as Json;
use sql::{Dialect, Value};

use crate::find::Failure;

/// Near its start, every JSON file that we write has this.
pub const JSON_SIGNATURE: &str = "\"generator\": \"casewright\"";

/// A path within the output folder, and the file's text.
pub type File = (PathBuf, String);

/// How every report begins.
#[derive(Serialize)]
pub struct Heading {
    pub format: u32,
    pub generator: &'static str,
    pub dialect: String,
    /// The engine that checked the rows, if any did.
    pub engine: Option<String>,
    pub notes: Vec<String>,
    pub casewright: &'static str,
    pub run: Run,
    pub sources: Vec<Source>,
}

/// What it takes to repeat a run.
#[derive(Serialize)]
pub struct Run {
    pub seed: u64,
    /// Those that bear on the result.
    pub flags: Vec<String>,
    /// The name and version of each other program that took part.
    pub tools: Vec<String>,
}

/// A file that was read, or a database whose schema was.
#[derive(Serialize)]
pub struct Source {
    pub source: String,
    pub sha256: String,
}

/// What became of one obligation.
#[derive(Clone, Serialize)]
pub struct Outcome {
    pub status: Status,
    /// The number of the data set that covers it, from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub case: Option<usize>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub reason: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub clash: Vec<String>,
}

impl Outcome {
    pub(crate) fn covered(index: usize) -> Self {
        Self {
            status: Status::Covered,
            case: Some(index + 1),
            reason: String::new(),
            clash: Vec::new(),
        }
    }

    pub(crate) fn failed(failure: &Failure) -> Self {
        let status = if matches!(failure, Failure::Impossible(_)) {
            Status::Infeasible
        } else {
            Status::Open
        };
        Self { status, case: None, reason: failure.to_string(), clash: failure.clash().to_vec() }
    }
}

pub fn json(value: &impl Serialize) -> String {
    serde_json::to_string_pretty(value).expect("its keys are strings") + "\n"
}

/// `body`, after the format and the signature.
pub(crate) fn signed_json(body: &impl Serialize) -> String {
    #[derive(Serialize)]
    struct Signed<B> {
        format: u32,
        generator: &'static str,
        #[serde(flatten)]
        body: B,
    }
    json(&Signed { format: report::FORMAT, generator: "casewright", body })
}

/// Dates are ISO 8601. SQLite compares them as text, so there they are spelt as in its rows.
pub fn plain_text(dialect: Dialect, value: &Value) -> String {
    match value {
        Value::Timestamp(_) if dialect != Dialect::Sqlite => {
            value.to_string().replacen(' ', "T", 1)
        }
        _ => value.to_string(),
    }
}

pub fn json_value(dialect: Dialect, value: &Value) -> Json {
    let text = plain_text(dialect, value);
    match value {
        Value::Null => Json::Null,
        Value::Bool(truth) => Json::Bool(*truth),
        // A decimal with more digits than a double keeps stays text.
        Value::Decimal(_) if text.len() > 16 => Json::String(text),
        Value::Int(_) | Value::Decimal(_) | Value::Float(_) => {
            text.parse().map_or(Json::String(text), Json::Number)
        }

        _ => Json::String(text),
    }
}
