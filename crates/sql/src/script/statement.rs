//! The statements that scripts are made of. None ends in a semicolon.

use super::{quoted, write_literal};
use crate::{ColumnId, Counter, Dialect, Table, Value};

/// What every script starts with, and by which a later run knows it for its own.
pub const SIGNATURE: &str = "-- Written by Casewright.";

/// Settings under which literals mean what they say, and every check is on.
pub fn settings(dialect: Dialect) -> &'static [&'static str] {
    match dialect {
        Dialect::Postgres => &[
            "SET client_encoding = 'UTF8'",
            "SET standard_conforming_strings = on",
            "SET TIME ZONE 'UTC'",
        ],
        Dialect::Mysql => &[
            "SET NAMES utf8mb4",
            "SET time_zone = '+00:00'",
            "SET sql_mode = CONCAT(@@sql_mode, ',NO_AUTO_VALUE_ON_ZERO')",
        ],
        Dialect::Sqlite => &["PRAGMA foreign_keys = ON"],
    }
}

/// A script up to its first `INSERT`.
pub fn opening(dialect: Dialect) -> String {
    format!("{SIGNATURE}\n{};\nBEGIN;\n", settings(dialect).join(";\n"))
}

pub const CLOSING: &str = "COMMIT;\n";

/// An `INSERT` of `columns`, up to its first row.
pub fn insert_head(dialect: Dialect, table: &Table, columns: &[ColumnId]) -> String {
    let name = table.name.quoted(dialect);
    let columns = || columns.iter().map(|&id| &table.columns[id]);
    let names: Vec<_> = columns().map(|column| dialect.quote(&column.name)).collect();
    let always = columns().any(|column| column.counter == Some(Counter::Own { always: true }));
    let overriding = if always { " OVERRIDING SYSTEM VALUE" } else { "" };
    format!("INSERT INTO {name} ({}){overriding} VALUES", names.join(", "))
}

/// One `INSERT` of all the stored columns of `rows`.
pub fn insert<'a>(
    dialect: Dialect,
    table: &Table,
    rows: impl IntoIterator<Item = &'a [Value]>,
) -> String {
    let columns: Vec<_> = table.stored().collect();
    let mut out = insert_head(dialect, table, &columns);
    for row in rows {
        out.push_str("\n  (");
        for (place, &id) in columns.iter().enumerate() {
            out.push_str(if place == 0 { "" } else { ", " });
            write_literal(&mut out, dialect, &row[id], &table.columns[id].ty);
        }
        out.push_str("),");
    }
    out.pop();
    out
}

/// Makes `inserts`, whose rows refer to one another, load together.
pub fn together(dialect: Dialect, mut inserts: Vec<String>) -> Vec<String> {
    let around = |before: &str, inserts: Vec<String>, after: Option<&str>| {
        [before.to_owned()].into_iter().chain(inserts).chain(after.map(Into::into)).collect()
    };
    match dialect {
        // The keys are checked at the commit. Setting this back would forget their violations.
        Dialect::Sqlite => around("PRAGMA defer_foreign_keys = ON", inserts, None),
        Dialect::Mysql => {
            around("SET foreign_key_checks = 0", inserts, Some("SET foreign_key_checks = 1"))
        }
        // Even a key that cannot be deferred is checked only when the statement ends.
        Dialect::Postgres => {
            let Some(last) = inserts.pop() else { return inserts };
            let named = |(n, insert)| format!("cycle_{n} AS ({insert})");
            let first: Vec<_> = inserts.iter().enumerate().map(named).collect();
            vec![if first.is_empty() {
                last
            } else {
                format!("WITH {}\n{last}", first.join(",\n"))
            }]
        }
    }
}

/// Moves the table's sequences past its rows, and never back. The other engines do so themselves.
pub fn advance_sequences(dialect: Dialect, table: &Table) -> Vec<String> {
    let name = table.name.quoted(dialect);
    let numbered = table.columns.iter().filter(|_| dialect == Dialect::Postgres);
    let advance = |column: &crate::Column| {
        let sequence = match column.counter.as_ref()? {
            Counter::Sequence(sequence) => quoted(dialect, sequence),
            Counter::Own { .. } => {
                let (table, column) = (quoted(dialect, &name), quoted(dialect, &column.name));
                format!("pg_get_serial_sequence({table}, {column})")
            }
        };
        let highest = format!("max({})", dialect.quote(&column.name));
        Some(format!(
            "SELECT setval(s.seqrelid, t.n::bigint) FROM (SELECT {highest} AS n FROM {name}) t, \
             pg_sequence s\n  WHERE s.seqrelid = {sequence}::regclass AND s.seqincrement > 0 \
             AND t.n BETWEEN coalesce(pg_sequence_last_value(s.seqrelid), s.seqstart) AND s.seqmax"
        ))
    };
    numbered.filter_map(advance).collect()
}
