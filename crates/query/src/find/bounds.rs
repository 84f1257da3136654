//! How many rows to allow in each table.

use std::collections::BTreeMap;

use crate::plan::{Comparison, Expr};
use crate::scope::Scope;

pub type Bounds = BTreeMap<usize, usize>;

/// Rows for the tables that the goal names, and for their parents.
fn bounds(scope: &Scope, goal: &Expr, rows: impl Fn(usize) -> usize) -> Bounds {
    let named = goal.queries().into_iter().flat_map(|query| query.from.tables());
    let mut bounds: Bounds = named.map(|(_, table)| (table, rows(table))).collect();
    let mut pending: Vec<usize> = bounds.keys().copied().collect();
    while let Some(table) = pending.pop() {
        for reference in scope.references(table) {
            if bounds.insert(reference.parent, rows(reference.parent)).is_none() {
                pending.push(reference.parent);
            }
        }
    }
    bounds
}

pub fn even(scope: &Scope, goal: &Expr, rows: usize) -> Bounds {
    bounds(scope, goal, |_| rows)
}

/// Bounds in which only one table, perhaps with those that refer to it, has many rows. The cost of
/// a join is the product of its tables' bounds.
pub fn uneven(scope: &Scope, goal: &Expr, rows: usize) -> Vec<Bounds> {
    let froms: Vec<_> = goal.queries().iter().map(|query| query.from.tables()).collect();
    let uses = |table| {
        froms
            .iter()
            .map(|from| from.iter().filter(|used| used.1 == table).count())
            .max()
            .unwrap_or(0)
    };
    let tables: Vec<usize> = even(scope, goal, 1).into_keys().collect();
    let family = |root: usize| {
        let mut family = vec![root];
        let joins = |family: &[usize], table: usize| {
            !family.contains(&table)
                && scope.references(table).any(|each| family.contains(&each.parent))
        };
        while let Some(&child) = tables.iter().find(|&&table| joins(&family, table)) {
            family.push(child);
        }
        family
    };
    let named = tables.iter().copied().filter(|&table| uses(table) > 0);
    let mut sets: Vec<Vec<usize>> = named.flat_map(|table| [vec![table], family(table)]).collect();
    // A reference that is to differ from its parent's key needs a second parent.
    let unequal = goal.columns_under(|expr| matches!(expr, Expr::Not(inner) if matches!(**inner, Expr::Compare(Comparison::Equal, ..))));
    sets.sort_by_key(|set| (set.len(), !unequal.iter().any(|place| place.0 == set[0])));
    let of_set = |set: &Vec<usize>| {
        bounds(scope, goal, |table| {
            if set.contains(&table) || uses(table) == 0 { rows } else { uses(table).min(rows) }
        })
    };
    sets.iter().map(of_set).collect()
}
