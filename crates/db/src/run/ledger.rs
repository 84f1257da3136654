//! Which rows are ours, and removing those and no others.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use sql::engine::Connection;
use sql::{Dialect, Schema, TableId, script};

/// Rows by table and identity, with how many share it: a table without a key may hold twins.
#[derive(Default)]
pub struct Rows(BTreeMap<(TableId, String), usize>);

impl Rows {
    pub fn read(connection: &mut Connection, schema: &Schema) -> Result<Self> {
        let mut rows = Self::default();
        for (id, table) in schema.tables.iter().enumerate().filter(|t| !t.1.columns.is_empty()) {
            let name = table.name.quoted(schema.dialect);
            let query = format!("SELECT {} FROM {name} r", identity(schema, id, "r."));
            for identity in connection.column(&query)? {
                *rows.0.entry((id, identity)).or_default() += 1;
            }
        }
        Ok(rows)
    }

    /// Those that cannot be taken for one of `earlier`.
    pub fn since(mut self, earlier: &Self) -> Self {
        self.0.retain(|row, _| !earlier.0.contains_key(row));
        self
    }

    pub fn tables(&self) -> BTreeSet<TableId> {
        self.0.keys().map(|row| row.0).collect()
    }

    /// Deletes these rows, except those that other rows refer to: the engine would refuse, or
    /// would delete or change the others too.
    pub fn remove(self, connection: &mut Connection, schema: &Schema) -> Result<()> {
        let now = Self::read(connection, schema)?;
        let unchanged = self.0.iter().filter(|(row, count)| now.0.get(row) == Some(count));
        let rows: Vec<_> = unchanged.map(|(row, _)| row.clone()).collect();
        // The last node stands for all the rows that are not ours.
        let others = rows.len();
        let node = |table, identity| rows.binary_search(&(table, identity)).unwrap_or(others);
        let mut children = vec![Vec::new(); others + 1];
        let tables = self.tables();
        for (id, table) in schema.tables.iter().enumerate() {
            for key in table.foreign_keys.iter().filter(|key| tables.contains(&key.parent)) {
                for pair in connection.query(&pairs(schema, id, key))? {
                    if let Ok([Some(child), Some(parent)]) = <[_; 2]>::try_from(pair) {
                        children[node(key.parent, parent)].push(node(id, child));
                    }
                }
            }
        }
        children[others].clear();
        let mut kept = vec![false; others + 1];
        kept[others] = true;
        for group in script::groups(&children) {
            if group.iter().any(|&row| kept[row] || children[row].iter().any(|&child| kept[child]))
            {
                group.iter().for_each(|&row| kept[row] = true);
                continue;
            }
            let delete = |&row: &usize| {
                let (id, own) = &rows[row];
                let name = schema.tables[*id].name.quoted(schema.dialect);
                let own = script::quoted(schema.dialect, own);
                format!("DELETE FROM {name} WHERE {} = {own}", identity(schema, *id, ""))
            };
            let mut statements: Vec<_> = group.iter().map(delete).collect();
            if group.len() > 1 || children[group[0]].contains(&group[0]) {
                statements = script::together(schema.dialect, statements);
            }
            statements.iter().try_for_each(|statement| connection.execute(statement))?;
        }
        Ok(())
    }
}

/// A query for the identities of each row and of its parent by `key`.
fn pairs(schema: &Schema, id: TableId, key: &sql::ForeignKey) -> String {
    let (dialect, child, parent) = (schema.dialect, &schema.tables[id], &schema.tables[key.parent]);
    let equal = |(&own, &theirs): (&usize, &usize)| {
        let (own, theirs) = (&child.columns[own].name, &parent.columns[theirs].name);
        format!("p.{} = c.{}", dialect.quote(theirs), dialect.quote(own))
    };
    format!(
        "SELECT {}, {} FROM {} c JOIN {} p ON {}",
        identity(schema, id, "c."),
        identity(schema, key.parent, "p."),
        child.name.quoted(dialect),
        parent.name.quoted(dialect),
        key.columns.iter().zip(&key.parent_columns).map(equal).collect::<Vec<_>>().join(" AND ")
    )
}

/// An expression for a text that tells a row from the others: of its primary key, or all of it.
fn identity(schema: &Schema, id: TableId, alias: &str) -> String {
    let (dialect, table) = (schema.dialect, &schema.tables[id]);
    let columns = table.primary_key().unwrap_or_else(|| (0..table.columns.len()).collect());
    let each = |before: &str, after: &str, between: &str| {
        let one = |&id: &usize| {
            format!("{before}{alias}{}{after}", dialect.quote(&table.columns[id].name))
        };
        columns.iter().map(one).collect::<Vec<_>>().join(between)
    };
    match dialect {
        Dialect::Postgres => format!("ROW({})::text", each("", "", ", ")),
        Dialect::Mysql => {
            format!("concat_ws(',', {})", each("coalesce(hex(concat(", ")), '-')", ", "))
        }
        Dialect::Sqlite => each("quote(", ")", " || ',' || "),
    }
}
