//! What `solve` and `cover` share: a solver, perhaps an engine, and the report's common parts.

use std::collections::BTreeSet;
use std::path::PathBuf;

use report::Status;
use serde::Serialize;
use serde_json::Value as Json;
use smt::Solver;
use sql::{DataSet, Dialect, Engine, Value};

use crate::bind::{Binder, Goal};
use crate::catalog::Catalog;
use crate::find::{Failure, Fresh, Search};

use crate::scope::Scope;
use crate::text::{self, Fault, Strings};

/// How often rows are sought again, with other values, after an engine has rejected them.
pub const RETRIES: u64 = 4;
/// Near its start, every JSON file that we write has this.
pub const JSON_SIGNATURE: &str = "\"generator\": \"casewright\"";

pub struct Workshop<'a, 'i> {
    pub solver: &'a mut Solver<'i>,
    pub engine: Option<&'a mut Engine>,
    /// The solver's bound on each table. Replication goes beyond it.
    pub most_rows: usize,
    pub seed: u64,
    /// What a reader of the report should know, such as constraints that were not understood.
    pub notes: BTreeSet<String>,
}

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

pub(crate) fn goal(catalog: &Catalog, condition: &str) -> Result<Goal, Fault> {
    Binder::new(catalog).goal(&text::expression(catalog.dialect, condition, Strings::Read)?)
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

/// The first value of each query's first row: `None` if there is no row.
pub(crate) type Answers = Vec<Option<Option<String>>>;

impl<'a, 'i> Workshop<'a, 'i> {
    pub fn new(
        solver: &'a mut Solver<'i>,
        engine: Option<&'a mut Engine>,
        most_rows: usize,
        seed: u64,
    ) -> Self {
        Self { solver, engine, most_rows, seed, notes: BTreeSet::new() }
    }

    pub fn heading(
        &mut self,
        dialect: Dialect,
        flags: Vec<String>,
        sources: Vec<Source>,
    ) -> Heading {
        let engine = self.engine.as_ref().map(|engine| engine.product().to_owned());
        let notes = self.notes.iter().cloned().collect();
        Heading {
            format: report::FORMAT,
            generator: "casewright",
            dialect: dialect.to_string(),
            casewright: env!("CARGO_PKG_VERSION"),
            run: Run {
                seed: self.seed,
                flags,
                tools: [self.solver.version()].into_iter().chain(engine.clone()).collect(),
            },
            sources,
            engine,
            notes,
        }
    }

    /// With `smallest`, it shows that no fewer rows will do. Each `retry` gives other rows.
    pub(crate) fn search<'s>(
        &'s mut self,
        scope: &'s Scope,
        fresh: &'s mut Fresh,
        smallest: bool,
        retry: u64,
    ) -> Search<'s, 'i> {
        let seed = self.seed.wrapping_mul(2).wrapping_add(retry);
        Search { solver: self.solver, scope, fresh, most_rows: self.most_rows, smallest, seed }
    }

    /// What the engine answers with `data` loaded; `None` if no engine can tell.
    pub(crate) fn ask(
        &mut self,
        scope: &Scope,
        data: &DataSet,
        queries: &[String],
    ) -> Option<Result<Answers, String>> {
        let catalog = scope.catalog;
        let unread = data.tables.keys().flat_map(|&table| catalog.unread(table));
        self.notes
            .extend(unread.map(|constraint| format!("only an engine can check {constraint}")));
        let engine = self.engine.as_mut()?;
        let involved =
            |table: &&usize| scope.columns.contains_key(table) || data.tables.contains_key(table);
        if let Some(&table) = engine.occupied().iter().find(involved) {
            let name = &catalog.tables[table].name;
            self.notes.insert(format!(
                "the database has rows in {name}, so data sets that involve it were not checked"
            ));
            return None;
        }
        let first = |rows: Vec<sql::engine::TextRow>| {
            rows.into_iter().next().map(|row| row.into_iter().next().flatten())
        };
        let answers = engine
            .evaluate(catalog.schema, data, queries)
            .and_then(|all| all.into_iter().map(|rows| rows.map(first)).collect());
        Some(answers.map_err(|error| format!("{} answers: {error:#}", engine.product())))
    }
}
