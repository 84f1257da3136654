//! From a statement of an application to the query that is covered for it.

use sql::Dialect;
use sql::walk::{PartMut, Tree};
use sqlparser::ast::{
    Assignment, AssignmentTarget, Expr, FromTable, LimitClause, Query, SetExpr, Statement,
    UpdateTableFromKind, Value,
};

use super::targets::list;
use crate::text::{self, Fault};

/// What stands for a parameter of LIMIT. One of OFFSET is 0.
const LIMIT: u8 = 10;

/// A query for the rows that a statement reads, changes or deletes.
pub fn reading(dialect: Dialect, statement: Statement) -> Result<Option<Query>, Fault> {
    let (values, tables, filter) = match statement {
        Statement::Query(query) => {
            let (SetExpr::Insert(inner) | SetExpr::Update(inner) | SetExpr::Delete(inner)) =
                &*query.body
            else {
                return Ok(Some(*query));
            };
            let with =
                |inner: Query| Query { with: query.with.clone().or(inner.with.clone()), ..inner };
            return Ok(reading(dialect, inner.clone())?.map(with));
        }
        Statement::Insert(insert) => {
            return Ok(insert
                .source
                .filter(|source| !matches!(*source.body, SetExpr::Values(_)))
                .map(|source| *source));
        }
        Statement::Update(update) => {
            let others = update.from.map(
                |(UpdateTableFromKind::BeforeSet(all) | UpdateTableFromKind::AfterSet(all))| all,
            );
            let values = update.assignments.iter().filter_map(assigned).collect();
            (values, [vec![update.table], others.unwrap_or_default()].concat(), update.selection)
        }
        Statement::Delete(delete) => {
            let (FromTable::WithFromKeyword(own) | FromTable::WithoutKeyword(own)) = delete.from;
            // MySQL's USING names the table again.
            let tables = match delete.using {
                Some(others) if dialect == Dialect::Mysql => others,
                others => [own, others.unwrap_or_default()].concat(),
            };
            (Vec::new(), tables, delete.selection)
        }
        _ => return Ok(None),
    };
    let line = tables
        .first()
        .map_or(1, |table| sqlparser::ast::Spanned::span(&table.relation).start.line.max(1));
    let outputs = list(["1".to_owned()].into_iter().chain(values));
    let filter = filter.map(|filter| format!(" WHERE {filter}")).unwrap_or_default();
    // Faults are to name the statement's line.
    let above = "\n".repeat(line as usize - 1);
    text::query(dialect, &format!("{above}SELECT {outputs} FROM {}{filter}", list(tables)))
        .map(Some)
}

/// The new value beside its column, which tells a parameter its type.
fn assigned(Assignment { target, value }: &Assignment) -> Option<String> {
    let is_plain =
        matches!(target, AssignmentTarget::ColumnName(_)) && text::placeholder(value).is_some();
    match value {
        _ if is_plain => Some(format!("coalesce({value}, {target})")),
        Expr::Identifier(_) => None,
        _ => Some(value.to_string()),
    }
}

/// Puts numbers for the placeholders of LIMIT, FETCH and OFFSET, and returns them.
pub fn fix_counts(query: &mut Query) -> Vec<(String, u8)> {
    let mut counts = Vec::new();
    query.walk_mut(&mut |part| {
        let PartMut::Query(query) = part else { return };
        let (limit, offset) = match &mut query.limit_clause {
            Some(LimitClause::LimitOffset { limit, offset, .. }) => {
                (limit.as_mut(), offset.as_mut().map(|offset| &mut offset.value))
            }
            Some(LimitClause::OffsetCommaLimit { offset, limit }) => (Some(limit), Some(offset)),
            None => (None, None),
        };
        let limit = limit.or(query.fetch.as_mut().and_then(|fetch| fetch.quantity.as_mut()));
        for (count, number) in [(limit, LIMIT), (offset, 0)] {
            let Some(count) = count else { continue };
            let mut bare = &*count;
            while let Expr::Cast { expr, .. } | Expr::Nested(expr) = bare {
                bare = expr;
            }
            if let Some(name) = text::placeholder(bare) {
                counts.push((name.to_owned(), number));
                *count = Expr::value(Value::Number(number.to_string(), false));
            }
        }
    });
    counts
}

/// The names of the placeholders, each once.
pub fn parameters(query: &Query) -> Vec<String> {
    let mut names = Vec::new();
    query.each_expr(|expr| {
        names.extend(
            text::placeholder(expr).map(str::to_owned).filter(|name| !names.contains(name)),
        );
    });
    names
}
