//! A schema and some inputs, with types and constraints in the form that plans use.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use sql::{Dialect, KeyPart, Plausible, Schema, Value};
use sqlparser::ast::DataType;

use crate::bind::Binder;
pub use crate::column::{Column, Limits};
use crate::datum::{Collation, Datum};
use crate::plan::{Expr, INPUTS, Type, Typed};
use crate::scope::Place;

pub struct Catalog<'a> {
    pub schema: &'a Schema,
    pub dialect: Dialect,
    /// The schema's tables, and then the inputs as a table of one row.
    pub(crate) tables: Vec<Table>,
    pub(crate) inputs: usize,
    /// What the clock reads, in seconds.
    pub(crate) now: i128,
}

pub struct Table {
    pub name: String,
    pub columns: Vec<Column>,
    rules: OnceCell<Rules>,
}

impl Table {
    fn new(name: &str, columns: Vec<Column>) -> Self {
        Self { name: name.into(), columns, rules: OnceCell::new() }
    }
}

/// A screen input of a scenario, or a parameter of a query.
#[derive(Clone)]
pub struct Input {
    /// Without the sign of its placeholder.
    pub name: String,
    pub ty: sql::Type,
    /// The column whose values it should look like.
    pub(crate) like: Option<Place>,
    /// Whether the user gave the type, so that a proof may rest on its limits.
    pub(crate) is_declared: bool,
}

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

impl<'a> Catalog<'a> {
    pub fn new(schema: &'a Schema) -> Self {
        let table = |each: &sql::Table| {
            let columns = each.columns.iter().map(|column| Column::new(column, schema.dialect));
            Table::new(&each.name.name, columns.collect())
        };
        let mut tables: Vec<_> = schema.tables.iter().map(table).collect();
        tables.push(Table::new("input", Vec::new()));
        // Whole hours, so that runs close in time give the same rows.
        let now = i128::from(chrono::Utc::now().timestamp()) / 3600 * 3600;
        Self { schema, dialect: schema.dialect, inputs: tables.len() - 1, tables, now }
    }

    /// Sets the values that conditions name by placeholders.
    pub(crate) fn set_inputs(&mut self, inputs: &[Input]) {
        let column = |input: &Input| {
            let mut column =
                Column::new(&sql::Column::new(&input.name, input.ty.clone()), self.dialect);
            column.enforced &= input.is_declared;
            if let Some((table, like)) = input.like {
                column.named_after = Some(self.tables[table].name.clone());
                column.source.name = self.tables[table].columns[like].name.to_string();
                column
                    .source
                    .declared
                    .clone_from(&self.tables[table].columns[like].source.declared);
            }
            column
        };
        self.tables[self.inputs].columns = inputs.iter().map(column).collect();
    }

    pub(crate) fn column(&self, (table, column): Place) -> &Column {
        &self.tables[table].columns[column]
    }

    pub(crate) fn rules(&self, table: usize) -> &Rules {
        let read = || {
            self.schema
                .tables
                .get(table)
                .map_or_else(Rules::default, |source| self.read(table, source))
        };
        self.tables[table].rules.get_or_init(read)
    }

    /// The constraints of a table that only an engine can check, each with why.
    pub fn unread(&self, table: usize) -> &[String] {
        &self.rules(table).unread
    }

    fn read(&self, table: usize, source: &sql::Table) -> Rules {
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

    pub(crate) fn plausible(&self, place: Place, seed: u64) -> Plausible {
        let column = self.column(place);
        Plausible::new(
            column.named_after.as_ref().unwrap_or(&self.tables[place.0].name),
            &column.source,
            seed,
        )
    }

    /// Some values of a column that takes only texts of a special form.
    pub(crate) fn special_values(&self, place: Place, count: usize) -> Vec<Datum> {
        let column = self.column(place);
        let examples = column.examples().take(count);
        match &column.limits {
            Limits::Labels(labels) => labels.iter().map(Datum::text).collect(),
            Limits::Special | Limits::Elements(_) | Limits::Length(1.., _) => examples.collect(),
            _ => Vec::new(),
        }
    }

    /// A column of the type that a cast names.
    pub(crate) fn cast_target(&self, data_type: &DataType) -> Option<Column> {
        Some(Column::new(
            &sql::Column::new("", self.type_named(&data_type.to_string())?),
            self.dialect,
        ))
    }

    /// A built-in type, or one that a column has.
    fn type_named(&self, spelt: &str) -> Option<sql::Type> {
        if let Some(element) = spelt.strip_suffix("[]") {
            return Some(sql::Type::Array(Box::new(self.type_named(element)?)));
        }
        let bare = |name: &str| {
            name.rsplit('.').next().unwrap_or_default().replace('"', "").to_lowercase()
        };
        crate::column::type_named(spelt, self.dialect).or_else(|| {
            let mut columns = self.schema.tables.iter().flat_map(|table| &table.columns);
            columns.find_map(|column| match (column.declared.strip_suffix("[]"), &column.ty) {
                (Some(name), sql::Type::Array(element)) => {
                    (bare(name) == bare(spelt)).then(|| (**element).clone())
                }
                (_, ty) => (bare(&column.declared) == bare(spelt)).then(|| ty.clone()),
            })
        })
    }

    /// The value of an expression of type `ty`.
    pub(crate) fn value(&self, datum: &Datum, ty: &Type) -> Value {
        crate::function::spell(datum, ty).and_then(|text| self.shown(&text, ty)).unwrap_or_default()
    }

    /// Reads a value of type `ty` as an engine shows it.
    pub(crate) fn shown(&self, text: &str, ty: &Type) -> Option<Value> {
        let declared = match ty {
            Type::Bool if self.dialect != Dialect::Postgres => sql::Type::BIGINT,
            _ => ty.declared(),
        };
        Value::parse(text, &declared)
    }
}
