//! Rows as `INSERT` statements, minding what triggers insert.

use sql::{Dialect, TableId, script};

use super::Job;
use super::maker::Draft;

/// One `INSERT` of `drafts`.
pub fn insert(job: &Job, id: TableId, drafts: &[Draft]) -> String {
    let (dialect, table) = (job.schema.dialect, &job.schema.tables[id]);
    let columns: Vec<_> = table.stored().collect();
    let lookups: Vec<_> = columns.iter().map(|&column| lookup(job, id, column)).collect();
    let mut out = script::insert_head(dialect, table, &columns);
    for draft in drafts {
        out.push_str("\n  (");
        for (&column, lookup) in columns.iter().zip(&lookups) {
            match lookup.as_ref().and_then(|(index, query)| Some((query, draft.chosen[*index]?))) {
                Some((query, place)) => out += &format!("({query} LIMIT 1 OFFSET {place})"),
                None => {
                    let ty = &table.columns[column].ty;
                    script::write_literal(&mut out, dialect, &draft.row[column], ty);
                }
            }
            out.push_str(", ");
        }
        out.truncate(out.len() - 2);
        out.push_str("),");
    }
    out.pop();
    // PostgreSQL cannot skip a clash on a deferrable key.
    if job.plan.fed[id] && !table.keys.is_empty() && !table.keys.iter().any(|key| key.deferrable) {
        let first = dialect.quote(&table.columns[columns[0]].name);
        out += &match dialect {
            Dialect::Mysql => format!("\nON DUPLICATE KEY UPDATE {first} = {first}"),
            _ => "\nON CONFLICT DO NOTHING".to_owned(),
        };
    }
    out
}

/// Where a trigger may have made the parent in place of ours, and under a key of its own choice,
/// that key is looked up: the index of the reference, and a query for the column's values.
fn lookup(job: &Job, id: TableId, column: usize) -> Option<(usize, String)> {
    let dialect = job.schema.dialect;
    job.schema.tables[id].foreign_keys.iter().enumerate().find_map(|(index, key)| {
        let theirs = key.parent_columns[key.columns.iter().position(|&own| own == column)?];
        let parent = &job.schema.tables[key.parent];
        let inherited = parent.foreign_keys.iter().any(|key| key.columns.contains(&theirs));
        if key.parent == id || !job.plan.fed[key.parent] || parent.keys.len() < 2 || inherited {
            return None;
        }
        let name = |&column: &usize| dialect.quote(&parent.columns[column].name);
        let order = key.parent_columns.iter().map(name).collect::<Vec<_>>().join(", ");
        let table = parent.name.quoted(dialect);
        Some((index, format!("SELECT {} FROM {table} ORDER BY {order}", name(&theirs))))
    })
}
