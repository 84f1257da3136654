//! A schema and some inputs, with types and constraints in the form that plans use.

mod rules;

use std::cell::OnceCell;

use sql::{Dialect, Plausible, Schema, Value};
use sqlparser::ast::DataType;

pub use crate::column::{Column, Limits};
use crate::datum::Datum;
use crate::plan::Type;
use crate::scope::Place;
pub use rules::{Pair, Reference, Rules, Unique};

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
