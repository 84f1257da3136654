//! The schema of a running database, as the statements that would create it.

use anyhow::Result;

use super::{Address, Connection};
use crate::{Dialect, Schema, Table, Unread, Value};

/// The most rows of one table that are read, so that new rows do not clash with them.
const KNOWN_ROWS: usize = 100_000;

impl Schema {
    /// Reads the schema at `address`. Its rows become [`Table::existing`]. Nothing is written.
    pub fn from_database(address: &Address) -> Result<Self> {
        let mut connection = Connection::open(address)?;
        let text = match address.dialect {
            Dialect::Sqlite => {
                let query = "SELECT sql FROM sqlite_master ORDER BY type <> 'table', rowid";
                connection.column(query)?.join("\n;\n")
            }
            Dialect::Mysql => format!("DELIMITER ;;\n{}", mysql(&mut connection)?.join("\n;;\n")),
            Dialect::Postgres => {
                // With nothing on the path, the catalogue's functions qualify every name.
                connection.execute("SET search_path = ''")?;
                connection.column(include_str!("postgres.sql"))?.join(";\n")
            }
        };
        let mut schema = Self::parse(&text, address.dialect, &address.to_string())?;
        for table in schema.tables.iter_mut().filter(|table| table.closed.is_none()) {
            read_rows(&mut connection, table)?;
            // The embedded engine works on a copy, which needs the rows too.
            let batches = table.existing.chunks(500).filter(|_| address.dialect == Dialect::Sqlite);
            schema.definitions.extend(batches.map(|rows| {
                crate::script::insert(address.dialect, table, rows.iter().map(Vec::as_slice))
                    .replacen("INSERT", "INSERT OR IGNORE", 1)
            }));
        }
        Ok(schema)
    }
}

fn mysql(connection: &mut Connection) -> Result<Vec<String>> {
    let mut statements = Vec::new();
    for (kind, names, place) in [
        ("TABLE", "SHOW TABLES", 1),
        ("TRIGGER", "SHOW TRIGGERS", 2),
        ("PROCEDURE", &routines("PROCEDURE"), 2),
        ("FUNCTION", &routines("FUNCTION"), 2),
    ] {
        for name in connection.column(names)? {
            let show = format!("SHOW CREATE {kind} {}", Dialect::Mysql.quote(&name));
            statements.extend(connection.query(&show)?.concat().into_iter().nth(place).flatten());
        }
    }
    Ok(statements)
}

fn routines(kind: &str) -> String {
    format!(
        "SELECT routine_name FROM information_schema.routines
         WHERE routine_schema = database() AND routine_type = '{kind}'"
    )
}

fn read_rows(connection: &mut Connection, table: &mut Table) -> Result<()> {
    let dialect = connection.dialect();
    let shown = |column: &crate::Column| match (&column.ty, dialect, dialect.quote(&column.name)) {
        (crate::Type::Bytes { .. }, Dialect::Mysql, name) => {
            format!("concat(char(92), 'x', hex({name}))")
        }
        (crate::Type::Bytes { .. }, Dialect::Sqlite, name) => {
            format!("CASE WHEN {name} IS NOT NULL THEN '\\x' || hex({name}) END")
        }
        (.., name) => name,
    };
    let columns = table.columns.iter().map(shown).collect::<Vec<_>>().join(", ");
    let name = table.name.quoted(dialect);
    let rows = connection.query(&format!("SELECT {columns} FROM {name} LIMIT {KNOWN_ROWS}"))?;
    if rows.len() == KNOWN_ROWS {
        table.unread.push(Unread {
            name: "its rows".into(),
            why: format!("only the first {KNOWN_ROWS} were read"),
            ..Unread::default()
        });
    }
    let value = |(cell, column): (Option<String>, &crate::Column)| {
        cell.and_then(|text| Value::parse(&text, &column.ty)).unwrap_or_default()
    };
    let row = |row: Vec<_>| row.into_iter().zip(&table.columns).map(value).collect();
    table.existing = rows.into_iter().map(row).collect();
    Ok(())
}
