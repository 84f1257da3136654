//! What `solve` and `cover` share: a solver, and perhaps an engine.

use std::collections::BTreeSet;

use smt::Solver;
use sql::{DataSet, Dialect, Engine};

use crate::bind::{Binder, Goal};
use crate::catalog::Catalog;
use crate::document::{Heading, Run, Source};
use crate::find::{Fresh, Search};
use crate::scope::Scope;
use crate::text::{self, Fault, Strings};

/// How often rows are sought again, with other values, after an engine has rejected them.
pub const RETRIES: u64 = 4;

pub struct Workshop<'a, 'i> {
    pub solver: &'a mut Solver<'i>,
    pub engine: Option<&'a mut Engine>,
    /// The solver's bound on each table. Replication goes beyond it.
    pub most_rows: usize,
    pub seed: u64,
    /// What a reader of the report should know, such as constraints that were not understood.
    pub notes: BTreeSet<String>,
}

pub(crate) fn goal(catalog: &Catalog, condition: &str) -> Result<Goal, Fault> {
    Binder::new(catalog).goal(&text::expression(catalog.dialect, condition, Strings::Read)?)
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
