//! Rows that the schema itself inserts.

use sqlparser::ast::Expr;

use super::cursor::{Cursor, Read};
use super::draft::Draft;
use crate::{Column, ColumnId, Dialect, Table, Unread, Value, script};

impl Draft {
    /// Reads what follows `INSERT` or `REPLACE`; false if it adds no row to a table of the model.
    pub fn insert(&mut self, at: Cursor) -> Read<bool> {
        let mut at = at.after("into").unwrap_or(at);
        let name = { at }.name()?;
        if self.is_internal(&name) || self.find_view(&name).is_some() {
            // sqlite3's .dump writes a virtual table as a row of the catalogue.
            let is_definition = |text: &&str| text.starts_with("CREATE VIRTUAL TABLE");
            if let Some(text) = at.places().filter_map(|at| at.string()).find(is_definition) {
                self.read_text(text)?;
            }
            return Ok(false);
        }
        let (id, columns) = self.target(&mut at)?;
        let table = &mut self.tables[id].table;
        at.eat("overriding system value");
        if at.eat_any(&["values", "value"]).is_none() {
            table.unread.push(Unread {
                name: format!("the INSERT on line {}", at.line()),
                why: "the rows that it makes are not known".into(),
                ..Unread::default()
            });
            return Ok(true);
        }
        for mut row in at.until(&["on", "returning"]).items() {
            let cells = row.group()?.items();
            let value = |(&id, cell): (&ColumnId, Cursor)| {
                let literal = |expr: Expr| Value::of_literal(&expr, &table.columns[id].ty);
                Some((id, cell.expr().ok().and_then(literal)?))
            };
            let values = columns.iter().zip(cells).filter_map(value).collect();
            add_row(table, values);
        }
        Ok(true)
    }

    /// Reads what follows `COPY`, and its lines.
    pub fn copy(&mut self, mut at: Cursor, lines: &[String]) -> Read<()> {
        let (id, columns) = self.target(&mut at)?;
        let table = &mut self.tables[id].table;
        let before = table.existing.len();
        for line in lines {
            let value = |(&id, cell): (&ColumnId, &str)| {
                let parse = || Value::parse(&unescape(cell), &table.columns[id].ty);
                (id, (cell != "\\N").then(parse).flatten().unwrap_or_default())
            };
            let values = columns.iter().zip(line.split('\t')).map(value).collect();
            add_row(table, values);
        }
        if !lines.is_empty() {
            let rows = table.existing[before..].iter().map(Vec::as_slice);
            self.definitions.push(script::insert(Dialect::Postgres, table, rows));
        }
        Ok(())
    }

    fn target(&self, at: &mut Cursor) -> Read<(usize, Vec<ColumnId>)> {
        let id = self.known(at)?;
        let draft = &self.tables[id];
        if !at.sees("(") || at.sees("( select") {
            let every = (0..draft.table.columns.len()).collect();
            let sqlite = self.dialect == Dialect::Sqlite;
            return Ok((id, if sqlite { draft.table.stored().collect() } else { every }));
        }
        let names = at.group()?.items().into_iter();
        Ok((id, names.map(|mut name| draft.known(&mut name)).collect::<Read<_>>()?))
    }
}

pub fn default_value(column: &Column) -> Value {
    column.default.as_ref().and_then(|expr| Value::of_literal(expr, &column.ty)).unwrap_or_default()
}

fn add_row(table: &mut Table, values: Vec<(ColumnId, Value)>) {
    let mut row: Vec<_> = table.columns.iter().map(default_value).collect();
    for (id, value) in values {
        row[id] = value;
    }
    table.existing.push(row);
}

/// Gives rows the numbers that the table's counters would.
pub fn number(table: &mut Table) {
    for id in (0..table.columns.len()).filter(|&id| table.columns[id].counter.is_some()) {
        let mut highest = 0;
        for row in &mut table.existing {
            if row[id].is_null() {
                row[id] = Value::Int(highest + 1);
            }
            if let Value::Int(number) = row[id] {
                highest = highest.max(number);
            }
        }
    }
}

fn unescape(cell: &str) -> String {
    let run = |run: &str| run.replace("\\n", "\n").replace("\\t", "\t").replace("\\r", "\r");
    cell.split("\\\\").map(run).collect::<Vec<_>>().join("\\")
}
