//! ROLLUP, CUBE and GROUPING SETS, as the union of one query for each set of keys.

use sql::Dialect;
use sqlparser::ast::{self, GroupByExpr, GroupByWithModifier};

use super::Bound;
use super::select::refuse;
use crate::plan::{Expr, From, Query, Sort, Type};

const MOST_SETS: usize = 32;

/// Each expression that GROUP BY names, once.
pub fn group_keys(clause: &GroupByExpr) -> Vec<&ast::Expr> {
    let GroupByExpr::Expressions(written, _) = clause else { return Vec::new() };
    let mut keys = Vec::new();
    for key in written.iter().flat_map(|item| units(item).concat()) {
        if !keys.contains(&key) {
            keys.push(key);
        }
    }
    keys
}

/// The keys of one item of GROUP BY, in the groups that stay or go together.
fn units(item: &ast::Expr) -> Vec<Vec<&ast::Expr>> {
    match item {
        ast::Expr::Rollup(units) | ast::Expr::Cube(units) | ast::Expr::GroupingSets(units) => {
            units.iter().map(|unit| unit.iter().collect()).collect()
        }
        ast::Expr::Tuple(keys) => vec![keys.iter().collect()],
        key => vec![vec![key]],
    }
}

/// `None` if there are too many, or of a kind that we do not know.
fn sets(clause: &GroupByExpr) -> Option<Vec<Vec<&ast::Expr>>> {
    fn prefixes<T: Clone>(units: &[Vec<T>]) -> Vec<Vec<T>> {
        (0..=units.len()).rev().map(|length| units[..length].concat()).collect()
    }
    fn product<T: Clone>(a: Vec<Vec<T>>, b: Vec<Vec<T>>) -> Option<Vec<Vec<T>>> {
        let pairs = a.iter().flat_map(|a| b.iter().map(move |b| [&a[..], b].concat()));
        (a.len() * b.len() <= MOST_SETS).then(|| pairs.collect())
    }
    let GroupByExpr::Expressions(written, modifiers) = clause else { return None };
    match modifiers[..] {
        [] => written.iter().try_fold(vec![Vec::new()], |sets, item| match item {
            ast::Expr::Rollup(_) => product(sets, prefixes(&units(item))),
            ast::Expr::Cube(_) => units(item)
                .into_iter()
                .try_fold(sets, |sets, unit| product(sets, vec![unit, Vec::new()])),
            _ => product(sets, units(item)),
        }),
        [GroupByWithModifier::Rollup] => {
            Some(prefixes(&written.iter().flat_map(units).collect::<Vec<_>>()))
        }
        _ => None,
    }
}

/// `query` is grouped by all of [`group_keys`].
pub fn expanded(dialect: Dialect, mut query: Query, clause: &GroupByExpr) -> Bound<Query> {
    let Some(sets) = sets(clause).filter(|sets| sets.len() == 1 || query.windows.is_empty()) else {
        return refuse(clause);
    };
    if sets.len() == 1 {
        return Ok(query);
    }
    let (written, width) = (group_keys(clause), query.outputs.len());
    let (distinct, order) = (std::mem::take(&mut query.distinct), std::mem::take(&mut query.order));
    query.outputs.extend(order.iter().map(|sort| sort.key.clone()));
    let branch = |set: &Vec<&ast::Expr>| {
        let mut branch = query.clone();
        let grouping = branch.grouping.get_or_insert_default();
        let (kept, absent): (Vec<_>, Vec<_>) =
            grouping.keys.drain(..).zip(&written).partition(|key| set.contains(key.1));
        grouping.keys = kept.into_iter().map(|key| key.0).collect();
        let present: Vec<_> = grouping.keys.iter().map(|key| key.expr.clone()).collect();
        let absent: Vec<_> = absent.into_iter().map(|key| key.0.expr).collect();
        if present.is_empty() && dialect == Dialect::Mysql {
            // Its grand total is left out if there are no rows.
            grouping.keys.push(Expr::whole(1).typed(Type::INT));
        }
        let outputs = branch.outputs.iter_mut().map(|output| &mut output.expr);
        outputs.chain(&mut grouping.having).for_each(|expr| blank(expr, &present, &absent));
        branch
    };
    // Each branch is done with its own sources before its rows are bound.
    let source = query.window_source() + 1;
    let mut outputs = query.as_columns(source);
    let order = order
        .into_iter()
        .zip(outputs.split_off(width))
        .map(|(sort, key)| Sort { key, ..sort })
        .collect();
    let from = From::Derived { source, branches: sets.iter().map(branch).collect() };
    Ok(Query { base: query.base, from, outputs, distinct, order, ..Query::default() })
}

/// Makes NULL of the keys that a set lacks.
fn blank(expr: &mut Expr, present: &[Expr], absent: &[Expr]) {
    if present.contains(expr) {
    } else if absent.contains(expr) {
        *expr = Expr::NULL;
    } else if let Expr::Grouping(keys) = expr {
        *expr = Expr::whole(
            keys.iter().fold(0, |bits, key| bits << 1 | i128::from(!present.contains(key))),
        );
    } else if expr.subquery().is_some()
        && absent.iter().any(|key| !key.reads().is_disjoint(&expr.reads()))
    {
        *expr = Expr::Unsupported("a subquery on a key of ROLLUP".into());
    } else {
        expr.operands_mut().into_iter().for_each(|operand| blank(operand, present, absent));
    }
}
