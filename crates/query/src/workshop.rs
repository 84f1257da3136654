//! What `solve` and `cover` share: a solver, perhaps an engine, and the report's common parts.

use std::collections::BTreeSet;
use std::path::PathBuf;

use report::Status;
use serde::Serialize;
use smt::Solver;
use sql::{DataSet, Engine};

use crate::bind::{Binder, Goal};
use crate::catalog::Catalog;
use crate::find::{Failure, Fresh, Search};
use crate::meaning::Tables;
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

    pub fn heading(&self, dialect: sql::Dialect) -> Heading {
        let engine = self.engine.as_ref().map(|engine| engine.product().to_owned());
        let notes = self.notes.iter().cloned().collect();
        Heading {
            format: report::FORMAT,
            generator: "casewright",
            dialect: dialect.to_string(),
            engine,
            notes,
        }
    }

    pub(crate) fn find(
        &mut self,
        scope: &Scope,
        goal: &Goal,
        fresh: &mut Fresh,
        smallest: bool,
        retry: u64,
    ) -> Result<Tables, Failure> {
        let seed = self.seed.wrapping_mul(2).wrapping_add(retry);
        Search { solver: self.solver, scope, fresh, most_rows: self.most_rows, smallest, seed }
            .find(goal)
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
