//! The checks of each table, taken apart so that a failing row shows which columns to change.

use fastrand::Rng;
use query::{Catalog, RowRules, conjuncts};
use sql::{Check, ColumnId, Generated, Row, Schema, Table, TableId, Value};

use super::hints::{Hint, Reader};
use super::source::{Limits, Source, fits, of_ordinal, ordinal, resized, stride};

/// The schema, followed by *probes*: copies of a table that keep one condition or compute one
/// expression, so that `query` evaluates it apart from the rest.
pub struct Dissected {
    pub schema: Schema,
    pub tables: Vec<Dissection>,
}

pub struct Dissection {
    pub conditions: Vec<Condition>,
    pub limits: Vec<Limits>,
}

pub struct Condition {
    /// Of the check that it is part of.
    pub name: String,
    pub probe: TableId,
    /// The stored columns that it depends on.
    pub columns: Vec<ColumnId>,
    pub hints: Vec<Suggestion>,
}

pub struct Suggestion {
    pub column: ColumnId,
    hint: Hint,
    /// The probe that computes a `NearExpr`.
    probe: Option<TableId>,
}

impl Dissected {
    pub fn new(original: &Schema) -> Self {
        let mut schema = Schema { definitions: Vec::new(), ..original.clone() };
        let mut tables = Vec::new();
        for (id, table) in original.tables.iter().enumerate() {
            let reader = Reader { dialect: schema.dialect, table };
            let mut limits = vec![Limits::default(); table.columns.len()];
            table
                .keys
                .iter()
                .flat_map(|key| &key.parts)
                .for_each(|part| reader.narrow_to_prefix(part, &mut limits));
            let (mut conditions, mut parts) = (Vec::new(), Vec::new());
            let mut probe = |change: &dyn Fn(&mut Table)| {
                let (name, columns) = (table.name.clone(), table.columns.clone());
                let mut copy = Table { name, columns, ..Table::default() };
                change(&mut copy);
                schema.tables.push(copy);
                schema.tables.len() - 1
            };
            for check in &table.checks {
                for expr in conjuncts(&check.expr) {
                    reader.narrow(expr, &mut limits);
                    let part = Check {
                        name: check.name.clone(),
                        expr: expr.clone(),
                        doubtful: check.doubtful,
                    };
                    let suggest = |(column, hint): (ColumnId, Hint)| {
                        let computed =
                            if let Hint::NearExpr(expr) = &hint { Some(expr) } else { None };
                        let probe = computed.map(|expr| {
                            let generated = Generated { expr: Some((**expr).clone()) };
                            probe(&|copy| copy.columns[column].generated = Some(generated.clone()))
                        });
                        Suggestion { column, hint, probe }
                    };
                    let hints = reader.hints(expr).into_iter().map(suggest).collect();
                    conditions.push(Condition {
                        name: check.name.clone(),
                        probe: probe(&|copy| copy.checks = vec![part.clone()]),
                        columns: inputs(original, id, table.columns_in(original.dialect, expr)),
                        hints,
                    });
                    parts.push(part);
                }
            }
            schema.tables[id].checks = parts;
            tables.push(Dissection { conditions, limits });
        }
        narrow_parents(original, &mut tables);
        Self { schema, tables }
    }
}

/// A key must also fit the columns that refer to it.
fn narrow_parents(schema: &Schema, tables: &mut [Dissection]) {
    for table in &schema.tables {
        for key in &table.foreign_keys {
            for (&own, &theirs) in key.columns.iter().zip(&key.parent_columns) {
                if let sql::Type::Text { length: Some(length), .. } = table.columns[own].ty {
                    let longest = &mut tables[key.parent].limits[theirs].longest;
                    *longest = Some(longest.map_or(length, |known| known.min(length)));
                }
            }
        }
    }
}

/// `columns`, with each generated one replaced by those that it is computed from.
pub fn inputs(schema: &Schema, table: TableId, mut columns: Vec<ColumnId>) -> Vec<ColumnId> {
    let table = &schema.tables[table];
    let mut next = 0;
    while let Some(&column) = columns.get(next) {
        if let Some(Generated { expr: Some(expr) }) = &table.columns[column].generated {
            let mut read = table.columns_in(schema.dialect, expr);
            read.retain(|column| !columns.contains(column));
            columns.extend(read);
        }
        next += 1;
    }
    columns.retain(|&column| table.columns[column].generated.is_none());
    columns
}

/// A suggestion that is ready to be followed.
pub struct Move<'a> {
    pub suggestion: &'a Suggestion,
    computer: Option<RowRules<'a>>,
}

impl<'a> Move<'a> {
    pub fn new(catalog: &'a Catalog<'a>, suggestion: &'a Suggestion) -> Self {
        let understood = suggestion.probe.filter(|&probe| catalog.unread(probe).is_empty());
        Self { suggestion, computer: understood.map(|probe| RowRules::new(catalog, probe)) }
    }

    /// Whether it tells what values look like, and not merely where a boundary is.
    pub fn is_shape(&self) -> bool {
        matches!(self.suggestion.hint, Hint::Pattern(_) | Hint::Json(_))
    }

    /// A value that fits the column; with `exactly`, the suggested one and not a neighbour.
    pub fn value(&self, row: &Row, source: &Source, exactly: bool, rng: &mut Rng) -> Option<Value> {
        let column = self.suggestion.column;
        let side = if exactly { 0 } else { rng.i8(-1..=1) };
        let centre = match &self.suggestion.hint {
            Hint::Near(value) => value.clone(),
            Hint::NearColumn(other) => row[*other].clone(),
            Hint::NearExpr(_) => {
                let mut copy = row.clone();
                self.computer.as_ref()?.generate(&mut copy);
                copy.swap_remove(column)
            }
            Hint::Pattern(pattern) => {
                // Mostly long enough to differ from the others, sometimes as short as can be.
                let slack = if rng.u8(..4) == 0 { rng.u32(..3) } else { 8 };
                Value::parse(&pattern.instance(slack, rng), &source.ty)?
            }
            Hint::Length(length) => {
                resized(source.any(rng), length.saturating_add_signed(side.into()) as usize)
            }
            Hint::Json(kind) => {
                let n = rng.u32(1..1_000_000);
                let text = match &**kind {
                    "array" => format!("[{n}]"),
                    "string" | "text" => format!("\"item {n}\""),
                    "number" | "integer" => n.to_string(),
                    _ => format!("{{\"id\": {n}}}"),
                };
                Value::parse(&text, &source.ty)?
            }
        };
        let value = match ordinal(&centre, &source.ty).filter(|_| side != 0) {
            Some(place) => {
                let reach = if rng.u8(..4) == 0 { 1 } else { 30 * stride(&source.ty) };
                of_ordinal(place + i128::from(side) * rng.i128(1..=reach), &source.ty)?
            }
            None => centre,
        };
        (!value.is_null() && fits(&value, &source.ty)).then_some(value)
    }
}
