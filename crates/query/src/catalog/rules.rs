//! A table's constraints, bound to plans.

use std::collections::BTreeSet;
use std::rc::Rc;

use sql::KeyPart;

use super::Catalog;
use crate::bind::Binder;
use crate::datum::{Collation, Datum};
use crate::plan::{Expr, INPUTS, Type, Typed};

/// Their expressions read the row as source 0.
#[derive(Default)]
pub struct Rules {
    pub checks: Vec<(String, Expr)>,
    pub uniques: Vec<Unique>,
    pub references: Vec<Reference>,
    pub generated: Vec<(usize, Expr)>,
    /// Those that the schema inserts.
    pub rows: Vec<Rc<[Datum]>>,
    /// The constraints that only an engine can check, each with why.
    pub unread: Vec<String>,
    pub unread_columns: BTreeSet<usize>,
}

pub struct Unique {
    pub name: String,
    /// Its place among the table's keys in the schema. Those past them are not the schema's own, but
    /// enough to meet a constraint that is not understood.
    pub index: usize,
    /// Whether a proof may rest on it.
    pub holds_always: bool,
    /// The columns from one of which to the other two rows must also overlap, in order to clash.
    pub period: Option<[usize; 2]>,
    pub keys: Vec<Typed>,
    pub filter: Vec<Expr>,
    pub nulls_distinct: bool,
    /// Those that the keys and the filter read.
    pub columns: BTreeSet<usize>,
}

pub struct Reference {
    pub name: String,
    pub parent: usize,
    pub pairs: Vec<Pair>,
    /// The columns are all NULL, or none is.
    pub full: bool,
    pub holds_always: bool,
}

pub struct Pair {
    pub child: usize,
    pub parent: usize,
    pub collation: Option<Collation>,
}

impl Unique {
    pub fn key_columns(&self) -> impl Iterator<Item = usize> {
        self.keys.iter().flat_map(|key| key.expr.reads()).map(|read| read.1)
    }
}

impl Catalog<'_> {
    pub(super) fn read(&self, table: usize, source: &sql::Table) -> Rules {
        let (mut rules, columns) = (Rules::default(), &self.tables[table].columns);
        let binder = || Binder::of_row(self, table);
        let mut unread = Vec::new();
        let mut skip = |name: &str, why: &dyn ToString| {
            unread.push(format!("{}: {name}: {}", source.name, why.to_string()))
        };
        source.unread.iter().for_each(|each| skip(&each.name, &each.why));
        rules.unread_columns.extend(source.unread.iter().flat_map(|each| &each.columns));
        for check in &source.checks {
            match binder().test(&check.expr) {
                Ok(expr) => {
                    let expr = expr.typed(Type::Bool).approximate_if(check.doubtful).expr;
                    rules.checks.push((format!("{} CHECK ({})", source.name, check.expr), expr))
                }
                Err(fault) => {
                    skip(&check.name, &fault);
                    let named = crate::text::columns(&check.expr).into_iter();
                    rules
                        .unread_columns
                        .extend(named.filter_map(|path| self.schema.column(table, path.last()?)));
                }
            }
        }
        if let Some(why) = &source.closed {
            rules.checks.push((
                format!("{} takes no rows: {why}", source.name),
                Expr::whole(0).typed(Type::Bool).approximate().expr,
            ));
        }
        for (id, column) in source.columns.iter().enumerate() {
            match column
                .generated
                .as_ref()
                .and_then(|g| g.expr.as_ref())
                .map(|expr| binder().stored(expr, &columns[id].ty))
            {
                Some(Ok(value)) => rules.generated.push((id, value.expr)),
                Some(Err(fault)) => skip(&column.name, &fault),
                None => {}
            }
        }
        for (index, key) in source.keys.iter().enumerate() {
            let part = |part: &KeyPart| match part {
                KeyPart::Column(column) => Ok(Expr::Column { source: INPUTS, column: *column }
                    .typed(columns[*column].ty.clone())),
                KeyPart::Expr(expr) => binder().value(expr),
            };
            let keys: Result<Vec<_>, _> = key.parts.iter().map(part).collect();
            let filter: Result<Vec<_>, _> =
                key.filter.iter().map(|filter| binder().test(filter)).collect();
            let (keys, filter) = match (keys, filter) {
                (Ok(keys), Ok(filter)) => (keys, filter),
                (Err(fault), _) | (_, Err(fault)) => {
                    skip(&key.name, &fault);
                    continue;
                }
            };
            let reads = keys.iter().map(|key| &key.expr).chain(&filter).flat_map(Expr::reads);
            let spelt = key.parts.iter().map(|part| match part {
                KeyPart::Column(column) => columns[*column].name.to_string(),
                KeyPart::Expr(expr) => expr.to_string(),
            });
            let kind = if key.primary { "PRIMARY KEY" } else { "UNIQUE" };
            let name = format!("{} {kind} ({})", source.name, spelt.collect::<Vec<_>>().join(", "));
            let columns = reads.map(|read| read.1).collect();
            rules.uniques.push(Unique {
                name,
                index,
                columns,
                keys,
                filter,
                period: None,
                nulls_distinct: !key.nulls_equal,
                holds_always: !key.doubtful,
            });
        }
        let exclusions = source.unread.iter().filter(|unread| !unread.met_if_distinct.is_empty());
        for (place, unread) in exclusions.enumerate() {
            let apart = &unread.met_if_apart[..];
            let period = <[usize; 2]>::try_from(apart)
                .ok()
                .filter(|ends| ends.iter().all(|&end| !columns[end].ty.is_text()));
            // The ranges that we give a column lie apart if they differ.
            let mut equal: BTreeSet<_> = unread
                .met_if_distinct
                .iter()
                .chain(apart.iter().filter(|_| apart.len() == 1))
                .copied()
                .collect();
            equal.retain(|column| !period.is_some_and(|ends| ends.contains(column)));
            let key = |&column: &usize| {
                Expr::Column { source: INPUTS, column }.typed(columns[column].ty.clone())
            };
            rules.uniques.push(Unique {
                name: format!("{} {}", source.name, unread.name),
                index: source.keys.len() + place,
                keys: equal.iter().map(key).collect(),
                columns: equal.into_iter().chain(period.into_iter().flatten()).collect(),
                period,
                filter: Vec::new(),
                nulls_distinct: true,
                holds_always: false,
            });
        }
        rules.references =
            source.foreign_keys.iter().map(|key| self.reference(table, key)).collect();
        let data = |row: &sql::Row| {
            row.iter().zip(columns).map(|(value, column)| column.datum(value)).collect()
        };
        Rules { rows: source.existing.iter().map(data).collect(), unread, ..rules }
    }

    fn reference(&self, table: usize, key: &sql::ForeignKey) -> Reference {
        let pair = |(&child, &parent)| Pair {
            child,
            parent,
            collation: self.column((key.parent, parent)).ty.collation(),
        };
        let pairs: Vec<_> = key.columns.iter().zip(&key.parent_columns).map(pair).collect();
        let names: Vec<_> =
            key.columns.iter().map(|&column| &*self.column((table, column)).name).collect();
        let (child, parent) =
            (&self.schema.tables[table].name, &self.schema.tables[key.parent].name);
        // SQLite lets the two sides differ in type, and converts between them.
        let alike = pairs
            .iter()
            .all(|pair| self.column((table, pair.child)).ty.is_text() == pair.collation.is_some());
        let name = format!("{child} FOREIGN KEY ({}) REFERENCES {parent}", names.join(", "));
        Reference {
            name,
            parent: key.parent,
            pairs,
            full: key.match_full,
            holds_always: alike && !key.doubtful,
        }
    }
}
