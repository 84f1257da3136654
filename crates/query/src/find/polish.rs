//! Drops the rows that a solution does not need, and makes its values look plausible.

use std::collections::BTreeSet;

use super::Fresh;
use crate::datum::{DAY, Datum};
use crate::meaning::Tables;
use crate::plan::{Expr, Type};
use crate::scope::{Place, Scope};

/// How many plausible values are tried for each cell.
const DRAWS: usize = 4;
const TAME: [i128; 9] = [1, 2, 5, 10, 100, 0, -1, 1000, 10_000];

/// A column, and a row of its table.
type Cell = (Place, usize);

pub fn meets(scope: &Scope, goal: &Expr, tables: &Tables) -> bool {
    scope.machine(tables).satisfies(goal) && scope.allows(tables)
}

pub fn polish(scope: &Scope, goal: &Expr, tables: Tables, fresh: &mut Fresh) -> Tables {
    let mut draft = Draft { scope, goal, tables };
    while draft.drop_rows() {}
    let mut rough = draft.cells();
    // One value can stand in the way of another until it has changed itself.
    for _ in 0..2 {
        let mut done = BTreeSet::new();
        for &cell in &rough {
            if !done.contains(&cell) {
                done.extend(draft.improve(cell, &rough, fresh));
            }
        }
        rough.retain(|cell| !done.contains(cell));
    }
    rough.iter().for_each(|&cell| draft.tame(cell, &rough));
    draft.tables
}

struct Draft<'a> {
    scope: &'a Scope<'a>,
    goal: &'a Expr,
    tables: Tables,
}

impl Draft<'_> {
    fn new_rows(&self) -> Vec<(usize, usize)> {
        let rows = |(&table, rows): (&usize, &Vec<_>)| {
            (self.scope.catalog.rules(table).rows.len()..rows.len()).map(move |row| (table, row))
        };
        self.tables.iter().flat_map(rows).collect()
    }

    /// Keys come before what refers to them, so that they give their looks to it.
    fn cells(&self) -> Vec<Cell> {
        let catalog = self.scope.catalog;
        let row = |(table, row): (usize, usize)| {
            self.scope.columns[&table].iter().map(move |&column| ((table, column), row))
        };
        let mut cells: Vec<Cell> = self.new_rows().into_iter().flat_map(row).collect();
        cells.retain(|cell| !catalog.column(cell.0).generated);
        cells.sort_by_key(|cell| (catalog.is_reference(cell.0), !catalog.is_in_key(cell.0)));
        cells
    }

    fn get(&self, ((table, column), row): Cell) -> &Datum {
        &self.tables[&table][row][column]
    }

    fn accept(&mut self, tables: Tables) -> bool {
        let meets = meets(self.scope, self.goal, &tables);
        if meets {
            self.tables = tables;
        }
        meets
    }

    fn drop_rows(&mut self) -> bool {
        let (mut dropped, inputs) = (false, self.scope.catalog.inputs);
        for (table, row) in self.new_rows().into_iter().rev().filter(|row| row.0 != inputs) {
            let mut fewer = self.tables.clone();
            fewer.entry(table).or_default().remove(row);
            dropped |= self.accept(fewer);
        }
        dropped
    }

    fn set(&mut self, cells: &[Cell], value: &Datum) -> bool {
        if !cells.iter().all(|cell| self.scope.catalog.column(cell.0).admits(value)) {
            return false;
        }
        let mut changed = self.tables.clone();
        for &((table, column), row) in cells {
            let slot = &mut changed.entry(table).or_default()[row];
            let mut values = slot.to_vec();
            values[column] = value.clone();
            *slot = self.scope.finished(table, values);
        }
        self.accept(changed)
    }

    /// The sets of cells that may have to change together with one, the smallest first.
    fn companies(&self, cell: Cell, rough: &[Cell]) -> Vec<Vec<Cell>> {
        let (linked, value) = (self.scope.linked(cell.0), self.get(cell));
        let alike: Vec<Cell> = rough
            .iter()
            .copied()
            .filter(|&other| self.get(other) == value && *value != Datum::Null)
            .collect();
        let near = alike.iter().copied().filter(|other| linked.contains(&other.0)).collect();
        let mut companies = vec![vec![cell], near, alike];
        companies.retain(|company| !company.is_empty());
        companies.dedup();
        companies
    }

    /// Returns the cells that it has given a plausible value.
    fn improve(&mut self, cell: Cell, rough: &[Cell], fresh: &mut Fresh) -> Vec<Cell> {
        let catalog = self.scope.catalog;
        let distinct = catalog.is_in_key(cell.0) || self.scope.linked(cell.0).len() > 1;
        let companies = self.companies(cell, rough);
        for draw in 0..DRAWS {
            let mut value = fresh.datum(catalog, cell.0, distinct);
            // A check on a text is often one on its length.
            if let (Some(new), Some(old), true) =
                (value.as_text(), self.get(cell).as_text(), draw + 1 == DRAWS)
            {
                value =
                    Datum::text(new.chars().cycle().take(old.chars().count()).collect::<String>());
            }
            if let Some(company) = companies.iter().find(|company| self.set(company, &value)) {
                return company.clone();
            }
        }
        Vec::new()
    }

    /// A solver's number may be far out, and its date at the very edge of a range that moves with
    /// the clock. Tries tamer ones.
    fn tame(&mut self, cell: Cell, rough: &[Cell]) {
        let (catalog, Some(value)) = (self.scope.catalog, self.get(cell).as_whole()) else {
            return;
        };
        let candidates: Vec<i128> = match catalog.column(cell.0).ty {
            Type::Date | Type::Timestamp => {
                let days =
                    [-400, 400, -40, 40, -3, 3, 0].map(|days| (catalog.now / DAY + days) * DAY);
                let nudged =
                    [2 * DAY, -2 * DAY, DAY / 12, -DAY / 12].map(|seconds| value + seconds);
                let is_sane = (DAY * 400..DAY * 40_000).contains(&value);
                nudged.into_iter().filter(|_| is_sane).chain(days).collect()
            }
            _ if (1..=10_000).contains(&value) => return,
            // A large float may round onto the bound that it was to pass.
            Type::Float => TAME.into_iter().chain([2 * value, value / 2]).collect(),
            _ => TAME.into(),
        };
        let companies = self.companies(cell, rough);
        for value in candidates {
            if companies.iter().any(|company| self.set(company, &Datum::whole(value))) {
                return;
            }
        }
    }
}
