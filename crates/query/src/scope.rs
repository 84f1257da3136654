//! The part of a schema that bears on some conditions.
//!
//! Only this part goes to the solver. The other columns, and the parent rows that do no more than
//! exist, are added afterwards and cannot change a condition's value.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use crate::catalog::{Catalog, Reference, Unique};
use crate::datum::Datum;
use crate::meaning::{Concrete, Domain, Index, Machine, Tables};
use crate::plan::{Comparison, Expr, INPUTS, Query};

/// A table and one of its columns.
pub type Place = (usize, usize);

pub struct Scope<'a> {
    pub catalog: &'a Catalog<'a>,
    /// The columns that matter, of each table that does. The inputs are such a table.
    pub columns: BTreeMap<usize, BTreeSet<usize>>,
    /// Columns that are compared for equality, or joined by a foreign key.
    links: Vec<[Place; 2]>,
    /// Whether only the constraints within a row count.
    lone_row: bool,
}

impl<'a> Scope<'a> {
    pub fn new<'e>(
        catalog: &'a Catalog<'a>,
        expressions: impl IntoIterator<Item = &'e Expr>,
    ) -> Self {
        let inputs = (0..catalog.tables[catalog.inputs].columns.len()).collect();
        let mut scope = Self {
            catalog,
            columns: [(catalog.inputs, inputs)].into(),
            links: Vec::new(),
            lone_row: false,
        };
        expressions.into_iter().for_each(|expr| scope.note(expr, &[(INPUTS, catalog.inputs)]));
        scope.close();
        scope
    }

    /// The scope of one row of a table, apart from all others.
    pub fn of_row(catalog: &'a Catalog<'a>, table: usize) -> Self {
        let mut scope = Self {
            catalog,
            columns: [(table, BTreeSet::new())].into(),
            links: Vec::new(),
            lone_row: true,
        };
        scope.add_checked_columns(table);
        scope
    }

    fn note(&mut self, expr: &Expr, tables: &[(usize, usize)]) {
        let place = |expr: &Expr| {
            let Expr::Column { source, column } = expr else { return None };
            Some((tables.iter().find(|table| table.0 == *source)?.1, *column))
        };
        if let Some((table, column)) = place(expr) {
            self.columns.entry(table).or_default().insert(column);
        }
        if let Expr::Compare(Comparison::Equal, _, pair) = expr {
            self.links.extend(place(&pair[0]).zip(place(&pair[1])).map(<[Place; 2]>::from));
        }
        expr.subquery().into_iter().for_each(|query| self.note_query(query, tables));
        expr.operands().into_iter().for_each(|operand| self.note(operand, tables));
    }

    fn note_query(&mut self, query: &Query, outer: &[(usize, usize)]) {
        let mut tables = query.from.tables();
        for &(_, table) in &tables {
            self.columns.entry(table).or_default();
        }
        tables.extend(outer.iter().filter(|table| table.0 < query.base));
        query.expressions().into_iter().for_each(|expr| self.note(expr, &tables));
        query.from.branches().for_each(|branch| self.note_query(branch, &tables));
    }

    fn close(&mut self) {
        loop {
            let before = self.columns.clone();
            for &table in before.keys() {
                self.add_checked_columns(table);
                for reference in &self.catalog.rules(table).references {
                    if self.is_followed(table, reference) && self.matters(table, reference) {
                        let pairs = reference.pairs.iter();
                        self.columns
                            .entry(table)
                            .or_default()
                            .extend(pairs.clone().map(|pair| pair.child));
                        self.columns
                            .entry(reference.parent)
                            .or_default()
                            .extend(pairs.map(|pair| pair.parent));
                    }
                }
            }
            if before == self.columns {
                break;
            }
        }
        for table in self.columns.keys().copied().collect::<Vec<_>>() {
            let links = self.references(table).flat_map(|reference| {
                reference
                    .pairs
                    .iter()
                    .map(move |pair| [(table, pair.child), (reference.parent, pair.parent)])
            });
            self.links.extend(links.collect::<Vec<_>>());
        }
    }

    fn add_checked_columns(&mut self, table: usize) {
        let (rules, fields) = (self.catalog.rules(table), &self.catalog.tables[table].columns);
        let columns = self.columns.entry(table).or_default();
        columns.extend(rules.checks.iter().flat_map(|check| check.1.reads()).map(|read| read.1));
        // A key can be made unique afterwards only through a column that has values to spare.
        for unique in &rules.uniques {
            if unique.period.is_some()
                || unique
                    .key_columns()
                    .all(|column| columns.contains(&column) || fields[column].has_few_values())
            {
                columns.extend(&unique.columns);
            }
        }
        for (column, expr) in rules.generated.iter().rev() {
            if columns.contains(column) {
                columns.extend(expr.reads().iter().map(|read| read.1));
            }
        }
    }

    pub fn has(&self, (table, column): Place) -> bool {
        self.columns.get(&table).is_some_and(|columns| columns.contains(&column))
    }

    /// Whether a foreign key cannot just be left NULL.
    fn is_followed(&self, table: usize, reference: &Reference) -> bool {
        let fields = &self.catalog.tables[table].columns;
        let bound = |column: usize| !fields[column].nullable || self.has((table, column));
        let mut children = reference.pairs.iter().map(|pair| pair.child);
        if reference.full { children.any(bound) } else { children.all(bound) }
    }

    /// Whether adding a parent afterwards could fail, or could change a table of the scope.
    fn matters(&self, table: usize, reference: &Reference) -> bool {
        let tables = &self.catalog.tables;
        let narrower = reference.pairs.iter().any(|pair| {
            let (child, parent) = (
                &tables[table].columns[pair.child],
                &tables[reference.parent].columns[pair.parent],
            );
            self.has((table, pair.child)) && child.source.ty != parent.source.ty
        });
        let (mut seen, mut pending) = (BTreeSet::new(), vec![reference.parent]);
        while let Some(next) = pending.pop() {
            let rules = self.catalog.rules(next);
            if self.columns.contains_key(&next)
                || !rules.checks.is_empty()
                || !rules.rows.is_empty()
            {
                return true;
            }
            if seen.insert(next) {
                pending.extend(
                    rules.references.iter().filter(|r| self.is_followed(next, r)).map(|r| r.parent),
                );
            }
        }
        narrower
    }

    pub fn holds_reference(&self, table: usize, reference: &Reference) -> bool {
        !self.lone_row
            && reference.pairs.iter().all(|pair| {
                self.has((table, pair.child)) && self.has((reference.parent, pair.parent))
            })
    }

    pub fn references(&self, table: usize) -> impl Iterator<Item = &'a Reference> {
        self.catalog
            .rules(table)
            .references
            .iter()
            .filter(move |each| self.holds_reference(table, each))
    }

    pub fn uniques(&self, table: usize) -> impl Iterator<Item = &'a Unique> {
        let held = move |unique: &&Unique| {
            !self.lone_row && unique.columns.iter().all(|&column| self.has((table, column)))
        };
        self.catalog.rules(table).uniques.iter().filter(held)
    }

    /// The columns that tend to hold the same values as this one, itself among them.
    pub fn linked(&self, place: Place) -> BTreeSet<Place> {
        let (mut found, mut pending) = (BTreeSet::new(), vec![place]);
        while let Some(next) = pending.pop() {
            if found.insert(next) {
                pending.extend(self.links.iter().filter(|link| link.contains(&next)).flatten());
            }
        }
        found
    }

    /// Fills in the generated columns of a row.
    pub fn generate<D: Domain>(
        &self,
        machine: &mut Machine<D>,
        table: usize,
        present: D::Bool,
        row: &mut [D::Value],
    ) {
        for (column, expr) in &self.catalog.rules(table).generated {
            if self.has((table, *column)) {
                row[*column] =
                    machine.on_row(&(present, row.to_vec().into()), |machine| machine.value(expr));
            }
        }
    }

    /// A concrete row with its generated columns.
    pub fn finished(&self, table: usize, mut row: Vec<Datum>) -> Rc<[Datum]> {
        self.generate(&mut Machine::over(&Tables::new(), [].into()), table, true, &mut row);
        row.into()
    }

    /// An evaluator of conditions on `tables`, which include the inputs.
    pub fn machine<'t>(&self, tables: &'t Tables) -> Machine<Concrete<'t>> {
        let inputs = tables.get(&self.catalog.inputs).and_then(|rows| rows.first().cloned());
        Machine::over(tables, inputs.unwrap_or_default())
    }

    /// Whether `tables` meet all constraints of the scope.
    pub fn allows(&self, tables: &Tables) -> bool {
        let mut machine = self.machine(tables);
        let holds = tables
            .keys()
            .all(|&table| self.constraints(&mut machine, table).iter().all(|each| each.1));
        holds && machine.is_sound()
    }

    /// Each constraint on a table whose rows are all known, by name, with whether it holds.
    pub fn constraints<D: Domain>(
        &self,
        machine: &mut Machine<D>,
        table: usize,
    ) -> Vec<(&'a str, D::Bool)> {
        let (rows, mut all) = (machine.domain.table(table), Vec::new());
        // The rows that the schema inserts come first, and the engine has accepted them.
        let known = self.catalog.rules(table).rows.len().min(rows.len());
        if known == rows.len() {
            return all;
        }
        for (name, check) in &self.catalog.rules(table).checks {
            all.extend(rows[known..].iter().map(|row| (name.as_str(), machine.passes(row, check))));
        }
        for unique in self.uniques(table) {
            let entries: Vec<_> = rows.iter().map(|row| machine.entry(row, unique)).collect();
            let mut any = D::FALSE;
            let alike =
                Index::new(entries.len(), |row| machine.key_of(&entries[row].1, &unique.keys));
            for (index, entry) in
                entries.iter().enumerate().skip(known).filter(|entry| entry.1.0 != D::FALSE)
            {
                for earlier in alike
                    .rows(|| machine.key_of(&entry.1, &unique.keys))
                    .take_while(|&row| row < index)
                {
                    let clash = machine.clash(unique, &entries[earlier], entry);
                    any = machine.domain.or(any, clash);
                }
            }
            all.push((&unique.name, machine.domain.not(any)));
        }
        for reference in self.references(table) {
            let parents = machine.domain.table(reference.parent);
            let pairs = || reference.pairs.iter();
            let index = Index::new(parents.len(), |row| {
                machine.key(pairs().map(|pair| (&parents[row].1[pair.parent], pair.collation)))
            });
            for row in &rows[known..] {
                let likely = index
                    .rows(|| machine.key(pairs().map(|pair| (&row.1[pair.child], pair.collation))));
                let refers = machine.refers(reference, row);
                let has =
                    machine.has_parent(reference, &row.1, likely.map(|parent| &parents[parent]));
                all.push((&reference.name, machine.domain.or(machine.domain.not(refers), has)));
            }
        }
        all
    }
}
