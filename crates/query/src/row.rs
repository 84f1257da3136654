//! One row of a table on its own: what its definition computes from it, and how to mend it.

use std::collections::BTreeMap;
use std::rc::Rc;

use smt::integer::{Answer, Formula};
use smt::{Effort, Solver};
use sql::{ColumnId, Row, TableId, Value};

use crate::catalog::Catalog;
use crate::datum::Datum;
use crate::meaning::{Machine, Tables};
use crate::plan::{Expr, From, Query};
use crate::scope::Scope;
use crate::symbolic::bounded::{Problem, Samples};

/// The constraints that are understood; [`Catalog::unread`] names the others.
pub struct RowRules<'a> {
    scope: Scope<'a>,
    table: TableId,
    /// The columns that any expression of the table reads.
    read: Vec<ColumnId>,
}

impl<'a> RowRules<'a> {
    pub fn new(catalog: &'a Catalog<'a>, table: TableId) -> Self {
        let (scope, rules) = (Scope::of_row(catalog, table), catalog.rules(table));
        let mut read = scope.columns[&table].clone();
        read.extend(rules.uniques.iter().flat_map(|unique| &unique.columns));
        read.extend(
            rules.generated.iter().flat_map(|generated| generated.1.reads()).map(|read| read.1),
        );
        Self { scope, table, read: read.into_iter().collect() }
    }

    fn data(&self, row: &[Value]) -> Rc<[Datum]> {
        let catalog = self.scope.catalog;
        let mut data = vec![Datum::Null; row.len()];
        self.read.iter().for_each(|&column| {
            data[column] = catalog.column((self.table, column)).datum(&row[column])
        });
        catalog.with_generated(self.table, data)
    }

    /// The columns that checks read, directly or through a generated column.
    pub fn checked_columns(&self) -> impl Iterator<Item = ColumnId> {
        self.scope.columns[&self.table].iter().copied()
    }

    /// Fills in the generated columns.
    pub fn generate(&self, row: &mut Row) {
        let (catalog, data) = (self.scope.catalog, self.data(row));
        for &(column, _) in &catalog.rules(self.table).generated {
            row[column] = catalog.column((self.table, column)).value(&data[column]);
        }
    }

    /// The first check that refuses the row.
    pub fn broken_check(&self, row: &[Value]) -> Option<&'a str> {
        self.refusal(self.data(row))
    }

    fn refusal(&self, row: Rc<[Datum]>) -> Option<&'a str> {
        let tables = Tables::new();
        let mut machine = Machine::over(&tables, row);
        let mut checks = self.scope.catalog.rules(self.table).checks.iter();
        let refuses = |check: &&(String, Expr)| {
            machine.evaluate(&check.1).is_none_or(|value| value.truth() == Some(false))
        };
        checks.find(refuses).map(|check| check.0.as_str())
    }

    /// A hash of the row's values in one of the table's keys, equal for rows that clash. `None` if
    /// the key does not apply to the row, or is not understood.
    pub fn key(&self, key: usize, row: &[Value]) -> Option<u64> {
        let catalog = self.scope.catalog;
        let unique = catalog.rules(self.table).uniques.iter().find(|unique| unique.index == key)?;
        let values = catalog.key_of(unique, &self.data(row))?;
        Some(std::hash::BuildHasher::hash_one(&rustc_hash::FxBuildHasher, values))
    }

    /// Changes few of the columns that are not `fixed`, so that all checks pass. Returns whether
    /// that worked. Another seed gives other texts for patterns.
    pub fn mend(&self, solver: &mut Solver, row: &mut Row, fixed: &[ColumnId], seed: u64) -> bool {
        let (scope, table, before) = (&self.scope, self.table, self.data(row));
        let pinned: Vec<_> =
            fixed.iter().map(|&column| ((table, column), before[column].clone())).collect();
        let goal = Expr::Exists(Box::new(Query {
            base: 1,
            from: From::Table { source: 3, table },
            offset: scope.catalog.rules(table).rows.len() as i128,
            ..Query::default()
        }));
        let samples = Rc::new(Samples::new(scope, &goal, &before, 2, seed));
        let problem = Problem {
            scope,
            goal: &goal,
            samples,
            bounds: &BTreeMap::from([(table, 1)]),
            pinned: &pinned,
        };
        let formula = Formula::default();
        let Some(encoding) = problem.encode(&formula, 100_000, false) else { return false };
        let mut session = solver.integers(&formula);
        session.assert(formula.all(encoding.facts.iter().copied()));
        let Answer::Sat(model) = session.check(&[], Effort::work(3_000_000)) else { return false };
        let Some(mut after) =
            problem.decode(&encoding, &model).remove(&table).and_then(|mut rows| rows.pop())
        else {
            return false;
        };
        for column in self.checked_columns() {
            let mut restored = after.to_vec();
            restored[column] = before[column].clone();
            let restored = scope.finished(table, restored);
            if self.refusal(restored.clone()).is_none() {
                after = restored;
            }
        }
        for column in self.checked_columns().filter(|&column| after[column] != before[column]) {
            row[column] = scope.catalog.column((table, column)).value(&after[column]);
        }
        self.broken_check(row).is_none()
    }
}
