//! Gives a solution the columns and the parent rows that its scope left out.

use std::collections::BTreeSet;
use std::rc::Rc;

use sql::{DataSet, Value};

use super::Fresh;
use crate::catalog::{Catalog, Pair, Reference, Unique};
use crate::datum::Datum;
use crate::meaning::{Machine, Tables};
use crate::scope::Scope;

/// How often a row's free values are drawn before it is given up.
const DRAWS: usize = 8;
/// Chains of required parents are no longer than this.
const DEEPEST: usize = 64;

/// The rows to insert, and the inputs. An error names the constraint that could not be met.
pub fn complete(
    scope: &Scope,
    solution: &Tables,
    fresh: &mut Fresh,
) -> Result<(DataSet, Vec<Value>), String> {
    let catalog = scope.catalog;
    let mut builder =
        Builder { scope, catalog, fresh, tables: solution.clone(), keys: BTreeSet::new() };
    for (&table, rows) in solution {
        for row in catalog.rules(table).rows.len()..rows.len() {
            builder.finish(table, row, &scope.columns[&table], 0)?;
        }
    }
    let mut data = DataSet::default();
    for (&table, rows) in &builder.tables {
        let columns = &catalog.tables[table].columns;
        for row in &rows[catalog.rules(table).rows.len()..] {
            data.push(
                table,
                row.iter().zip(columns).map(|(datum, column)| column.value(datum)).collect(),
            );
        }
    }
    let inputs = data.tables.remove(&catalog.inputs).and_then(|mut rows| rows.pop());
    Ok((data, inputs.unwrap_or_default()))
}

struct Builder<'a> {
    scope: &'a Scope<'a>,
    catalog: &'a Catalog<'a>,
    fresh: &'a mut Fresh,
    tables: Tables,
    /// The values that finished rows have in each key of each table.
    keys: BTreeSet<(usize, usize, Vec<Datum>)>,
}

impl Builder<'_> {
    fn rows(&mut self, table: usize) -> &mut Vec<Rc<[Datum]>> {
        self.tables.entry(table).or_insert_with(|| self.catalog.rules(table).rows.clone())
    }

    /// Gives values to all columns of a row but the `fixed` ones.
    fn finish(
        &mut self,
        table: usize,
        row: usize,
        fixed: &BTreeSet<usize>,
        depth: usize,
    ) -> Result<(), String> {
        let (catalog, rules) = (self.catalog, self.catalog.rules(table));
        let mut clashing = BTreeSet::new();
        let mut cause = format!("the parents of {} never end", catalog.tables[table].name);
        for _ in (0..DRAWS).take_while(|_| depth < DEEPEST) {
            let mut values = self.rows(table)[row].to_vec();
            for column in (0..values.len()).filter(|column| !fixed.contains(column)) {
                let place = (table, column);
                values[column] = match catalog.is_reference(place) || catalog.is_best_null(place) {
                    true => Datum::Null,
                    false => catalog.safe_default(place).unwrap_or_else(|| {
                        self.fresh.datum(catalog, place, catalog.is_in_key(place))
                    }),
                };
            }
            // A cycle of references may come back to this row for its key.
            self.rows(table)[row] = values.clone().into();
            for reference in
                rules.references.iter().filter(|each| !self.scope.holds_reference(table, each))
            {
                let anew = reference.pairs.iter().any(|pair| clashing.contains(&pair.child));
                self.refer(table, reference, &mut values, fixed, anew, depth)?;
            }
            let values = catalog.with_generated(table, values);
            self.rows(table)[row] = values.clone();
            let keys: Vec<_> = rules
                .uniques
                .iter()
                .filter(|unique| unique.period.is_none())
                .filter_map(|unique| Some((unique, catalog.key_of(unique, &values)?)))
                .collect();
            let existing = |unique, key: &Vec<Datum>| {
                rules.rows.iter().any(|row| catalog.key_of(unique, row).as_ref() == Some(key))
            };
            let taken = keys.iter().find(|(unique, key)| {
                self.keys.contains(&(table, unique.index, key.clone())) || existing(unique, key)
            });
            let Some((unique, _)) = taken else {
                self.keys.extend(keys.into_iter().map(|(unique, key)| (table, unique.index, key)));
                return Ok(());
            };
            // One new parent is enough, if no column of the row's own can change.
            let free: Vec<_> =
                unique.key_columns().filter(|column| !fixed.contains(column)).collect();
            if free.iter().all(|&column| catalog.is_reference((table, column))) {
                clashing.extend(free.into_iter().rfind(|column| !clashing.contains(column)));
            }
            cause = format!("no values were found for {}", unique.name);
        }
        Err(cause)
    }

    /// Makes a row refer to a parent that fits the values it has, or to none if that is allowed.
    fn refer(
        &mut self,
        table: usize,
        reference: &Reference,
        values: &mut [Datum],
        fixed: &BTreeSet<usize>,
        anew: bool,
        depth: usize,
    ) -> Result<(), String> {
        let catalog = self.catalog;
        let stays_null =
            |child: usize| values[child] == Datum::Null && catalog.column((table, child)).nullable;
        if reference.pairs.iter().any(|pair| stays_null(pair.child)) {
            return Ok(());
        }
        let known: Vec<_> =
            reference.pairs.iter().filter(|pair| values[pair.child] != Datum::Null).collect();
        let fits = |parent: &Rc<[Datum]>| {
            let same = |pair: &&Pair| {
                parent[pair.parent].key(pair.collation) == values[pair.child].key(pair.collation)
            };
            known.iter().all(same)
                && reference.pairs.iter().all(|pair| parent[pair.parent] != Datum::Null)
        };
        let parents = self.rows(reference.parent);
        let row = match parents
            .iter()
            .position(fits)
            .filter(|_| !anew || known.len() == reference.pairs.len())
        {
            Some(row) => row,
            None => {
                let mut parent = vec![Datum::Null; catalog.tables[reference.parent].columns.len()];
                known.iter().for_each(|pair| parent[pair.parent] = values[pair.child].clone());
                parents.push(parent.into());
                let row = parents.len() - 1;
                self.finish(
                    reference.parent,
                    row,
                    &known.iter().map(|pair| pair.parent).collect(),
                    depth + 1,
                )?;
                row
            }
        };
        let parent = &self.rows(reference.parent)[row];
        for pair in reference.pairs.iter().filter(|pair| !fixed.contains(&pair.child)) {
            values[pair.child] = parent[pair.parent].clone();
        }
        Ok(())
    }
}

impl Catalog<'_> {
    /// NULL passes most of the constraints that are not understood.
    fn is_best_null(&self, (table, column): (usize, usize)) -> bool {
        let own = self.column((table, column));
        own.generated || own.nullable && self.rules(table).unread_columns.contains(&column)
    }

    /// So does a column's default.
    fn safe_default(&self, place: (usize, usize)) -> Option<Datum> {
        let column = self.column(place);
        let is_doubtful =
            self.rules(place.0).unread_columns.contains(&place.1) && !self.is_in_key(place);
        let default = Value::of_literal(
            column.source.default.as_ref().filter(|_| is_doubtful)?,
            &column.source.ty,
        )?;
        Some(column.datum(&default)).filter(|datum| column.admits(datum))
    }

    pub(crate) fn with_generated(&self, table: usize, mut row: Vec<Datum>) -> Rc<[Datum]> {
        for (column, expr) in &self.rules(table).generated {
            row[*column] =
                Machine::over(&Tables::new(), row[..].into()).evaluate(expr).unwrap_or(Datum::Null);
        }
        row.into()
    }

    /// A row's values in a key, such that equal ones are the same; `None` if it does not apply.
    pub(crate) fn key_of(&self, unique: &Unique, row: &Rc<[Datum]>) -> Option<Vec<Datum>> {
        let (applies, values) =
            Machine::over(&Tables::new(), row.clone()).entry(&(true, row.clone()), unique);
        applies.then(|| {
            values
                .iter()
                .zip(&unique.keys)
                .map(|(value, key)| value.key(key.ty.collation()))
                .collect()
        })
    }
}
