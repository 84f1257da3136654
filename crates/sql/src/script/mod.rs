//! Scripts that load rows through an engine's own client, with all constraints and triggers on.

mod literal;
mod order;
mod statement;

use std::hash::Hasher;

pub use literal::{literal, quoted, write_literal};
pub use order::groups;
use rustc_hash::{FxHashMap, FxHasher};
pub use statement::*;

use crate::{ColumnId, DataSet, Dialect, Row, Schema, Table, TableId, Value};

/// The whole text of a `.sql` file. Each line of `comment` becomes a comment.
pub fn script(schema: &Schema, data: &DataSet, comment: &str) -> String {
    let mut out = opening(schema.dialect);
    let lines = comment.split(char::is_control).filter(|line| !line.is_empty());
    let comment: String = lines.map(|line| format!("-- {line}\n")).collect();
    out.insert_str(SIGNATURE.len() + 1, &comment);
    for statement in statements(schema, data).into_iter().chain(sequences(schema, data)) {
        out += &statement;
        out += ";\n";
    }
    out + CLOSING
}

/// What leaves the sequences ready for the next insert. A rollback does not undo it.
pub fn sequences(schema: &Schema, data: &DataSet) -> Vec<String> {
    let advance = |&table: &TableId| advance_sequences(schema.dialect, &schema.tables[table]);
    data.tables.keys().flat_map(advance).collect()
}

/// The statements that insert `data` within a transaction, each row after those it refers to.
pub fn statements(schema: &Schema, data: &DataSet) -> Vec<String> {
    let rows = in_table_order(schema, data);
    let mut out = Vec::new();
    let mut plain = Vec::new();
    for group in groups(&references(schema, &rows)) {
        if let [single] = group[..] {
            plain.push(rows[single]);
        } else {
            out.extend(inserts(schema, &std::mem::take(&mut plain)));
            out.extend(cycle(schema, &group.iter().map(|&row| rows[row]).collect::<Vec<_>>()));
        }
    }
    out.extend(inserts(schema, &plain));
    out
}

type Placed<'a> = (TableId, &'a Row);

fn in_table_order<'a>(schema: &Schema, data: &'a DataSet) -> Vec<Placed<'a>> {
    let tables: Vec<_> = data.tables.keys().copied().collect();
    let parents = |&table: &TableId| {
        let keys = schema.tables[table].foreign_keys.iter();
        keys.filter_map(|key| tables.binary_search(&key.parent).ok()).collect()
    };
    let order = groups(&tables.iter().map(parents).collect::<Vec<_>>()).concat();
    let rows = |table| data.rows(table).iter().map(move |row| (table, row));
    order.into_iter().flat_map(|index| rows(tables[index])).collect()
}

/// For each row, the rows that it refers to.
fn references(schema: &Schema, rows: &[Placed]) -> Vec<Vec<usize>> {
    let mut indexes = FxHashMap::default();
    let mut parents_of = |&(table, row): &Placed| {
        let keys = schema.tables[table].foreign_keys.iter();
        keys.filter_map(|key| {
            let parent = &schema.tables[key.parent];
            let hash = |row: &Row, columns: &[ColumnId]| {
                let mut state = FxHasher::default();
                for (&own, &theirs) in columns.iter().zip(&key.parent_columns) {
                    let value = Some(&row[own]).filter(|value| !value.is_null())?;
                    value.hash_under(&parent.columns[theirs].collation, &mut state);
                }
                Some(state.finish())
            };
            let index = indexes.entry((key.parent, &key.parent_columns)).or_insert_with(|| {
                let own = rows.iter().enumerate().filter(|(_, row)| row.0 == key.parent);
                own.filter_map(|(at, row)| Some((hash(row.1, &key.parent_columns)?, at)))
                    .collect::<FxHashMap<_, _>>()
            });
            index.get(&hash(row, &key.columns)?).copied()
        })
        .collect()
    };
    rows.iter().map(&mut parents_of).collect()
}

fn inserts(schema: &Schema, rows: &[Placed]) -> Vec<String> {
    let run = |run: &[Placed]| {
        insert(schema.dialect, &schema.tables[run[0].0], run.iter().map(|(_, row)| &row[..]))
    };
    rows.chunk_by(|a, b| a.0 == b.0).map(run).collect()
}

/// Loads rows that refer to one another in a circle.
fn cycle(schema: &Schema, rows: &[Placed]) -> Vec<String> {
    let by_update = (schema.dialect == Dialect::Mysql).then(|| by_update(schema, rows)).flatten();
    by_update.unwrap_or_else(|| together(schema.dialect, inserts(schema, rows)))
}

/// MySQL defers nothing, but its checks can stay on if a reference may be NULL at first.
fn by_update(schema: &Schema, rows: &[Placed]) -> Option<Vec<String>> {
    let mut opened: Vec<(TableId, Row)> = Vec::new();
    let mut updates = Vec::new();
    for &(id, row) in rows {
        let table = &schema.tables[id];
        let inward = table.foreign_keys.iter().filter(|k| rows.iter().any(|r| r.0 == k.parent));
        let loose = |&column: &ColumnId| table.columns[column].nullable && !row[column].is_null();
        let later: Vec<_> = inward.flat_map(|key| key.columns.clone()).filter(loose).collect();
        let mut first = row.clone();
        if let Some(key) = table.primary_key().filter(|_| !later.is_empty()) {
            later.iter().for_each(|&column| first[column] = Value::Null);
            updates.push(update(table, row, later, &key));
        }
        opened.push((id, first));
    }
    let opened: Vec<Placed> = opened.iter().map(|(table, row)| (*table, row)).collect();
    let order = groups(&references(schema, &opened));
    let ordered: Vec<_> = order.concat().into_iter().map(|row| opened[row]).collect();
    (order.len() == rows.len()).then(|| [inserts(schema, &ordered), updates].concat())
}

fn update(table: &Table, row: &Row, mut columns: Vec<ColumnId>, key: &[ColumnId]) -> String {
    let dialect = Dialect::Mysql;
    columns.extend(table.stored().filter(|&id| table.columns[id].stamped_on_update));
    let equal = |columns: &[ColumnId], between: &str| {
        let one = |&id: &ColumnId| {
            let column = &table.columns[id];
            format!("{} = {}", dialect.quote(&column.name), literal(dialect, &row[id], &column.ty))
        };
        columns.iter().map(one).collect::<Vec<_>>().join(between)
    };
    let name = table.name.quoted(dialect);
    format!("UPDATE {name} SET {} WHERE {}", equal(&columns, ", "), equal(key, " AND "))
}
