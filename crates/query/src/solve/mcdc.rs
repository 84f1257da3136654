//! The cases on both sides of each condition of a precondition.

use anyhow::Result;
use logic::{Decision, Independence, Vector};
use serde::Serialize;
use sql::walk::Tree;
use sqlparser::ast::{self, Expr, Spanned, UnaryOperator};

use super::{Case, Task};
use crate::bind::Goal;
use crate::decision::{self, all, decompose};
use crate::document::Outcome;
use crate::find::Failure;
use crate::text::{self, Strings};
use crate::workshop::{self, Workshop};

/// One side of one condition, on which it decides the precondition.
#[derive(Clone, Serialize)]
pub struct Side {
    pub text: String,
    /// `true` or `false`; for a condition in a subquery, which has a value for each row, whether
    /// the precondition `holds` or `fails` because of it.
    pub side: &'static str,
    #[serde(flatten)]
    pub outcome: Outcome,
    /// How the cases show the condition to be independent, if they do.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pair: Option<Independence>,
}

/// Adds to `cases` until every side that can be shown is.
pub fn extend(task: &Task, workshop: &mut Workshop, cases: &mut Vec<Case>) -> Result<Vec<Side>> {
    let (scope, given) = (&task.scope, &task.scenario.given);
    let fault = |fault| task.spec.error(given, &fault);
    let goal = |sql: &str| workshop::goal(scope.catalog, sql).map_err(fault);
    let tree =
        text::expression(scope.catalog.dialect, &given.text, Strings::Kept).map_err(fault)?;
    let meets = |case: &Case, goal: &Goal| scope.machine(&case.tables).satisfies(&goal.expr);
    let mut show = |sql: &str, cases: &mut Vec<Case>| -> Result<Result<usize, Failure>> {
        let goal = Goal { guard: task.given.guard.clone(), ..goal(sql)? };
        Ok(cases.iter().position(|case| meets(case, &goal)).map(Ok).unwrap_or_else(|| {
            cases.push(task.case(workshop, &goal, sql)?);
            Ok(cases.len() - 1)
        }))
    };
    let outcome = |shown: Result<usize, Failure>| {
        shown.map_or_else(|failure| Outcome::failed(&failure), Outcome::covered)
    };

    // SQL has no short circuit, so every condition is held fixed in a pair.
    let (shape, conditions) = decompose(&tree);
    let decision = Decision::new(shape).holding(|_| true);
    for vector in decision.plan() {
        let sides = conditions
            .iter()
            .zip(vector)
            .filter_map(|(each, value)| Some(decision::side(each.expr, value?)));
        // Where a planned vector is infeasible, a masking pair is sought below.
        let _ = show(&all(sides), cases)?;
    }
    let mut sides = Vec::new();
    for (condition, value) in conditions.iter().flat_map(|each| [(each, true), (each, false)]) {
        let sql = all(condition
            .others
            .iter()
            .map(|other| other.sql())
            .chain([decision::side(condition.expr, value)]));
        let side = if value { "true" } else { "false" };
        sides.push(Side {
            text: condition.expr.to_string(),
            side,
            outcome: outcome(show(&sql, cases)?),
            pair: None,
        });
    }
    for condition in inner_conditions(&tree) {
        let flipped = with_negated(&tree, &condition);
        for (side, yes, no) in [("holds", &tree, &flipped), ("fails", &flipped, &tree)] {
            let shown = show(&format!("({yes}) AND ({no}) IS NOT TRUE"), cases)?;
            sides.push(Side {
                text: condition.to_string(),
                side,
                outcome: outcome(shown),
                pair: None,
            });
        }
    }

    let truths =
        conditions.iter().map(|each| goal(&each.expr.to_string())).collect::<Result<Vec<_>>>()?;
    let vectors: Vec<Vector> = cases
        .iter()
        .map(|case| truths.iter().map(|truth| Some(meets(case, truth))).collect())
        .collect();
    for (index, pair) in sides.chunks_mut(2).take(conditions.len()).enumerate() {
        let differs = |(yes, no): (usize, usize)| cases[yes].holds != cases[no].holds;
        let kinds = [Independence::UniqueCause, Independence::Masking];
        let kind =
            kinds.into_iter().find(|&kind| decision.pairs(&vectors, index, kind).any(differs));
        pair.iter_mut().for_each(|side| side.pair = kind);
    }
    Ok(sides)
}

/// The conditions of WHERE and HAVING in all subqueries.
fn inner_conditions(tree: &Expr) -> Vec<Expr> {
    let mut pending = text::outside_subqueries(tree, |_| ());
    let mut found = Vec::new();
    while !pending.is_empty() {
        let query = pending.remove(0);
        for select in text::selects(&query.body) {
            let clauses = [&select.selection, &select.having].into_iter().flatten();
            found.extend(
                clauses
                    .flat_map(|clause| decompose(clause).1)
                    .map(|condition| condition.expr.clone()),
            );
        }
        pending.extend(text::outside_subqueries(&query.with, |_| ()));
        pending.extend(text::outside_subqueries(&*query.body, |_| ()));
    }
    found
}

fn with_negated(tree: &Expr, condition: &Expr) -> Expr {
    let (mut changed, mut is_done) = (tree.clone(), false);
    changed.each_expr_mut(|expr| {
        if !is_done && expr == condition && expr.span() == condition.span() {
            let inner = Box::new(ast::Expr::Nested(Box::new(condition.clone())));
            *expr = Expr::Nested(Box::new(Expr::UnaryOp { op: UnaryOperator::Not, expr: inner }));
            is_done = true;
        }
    });
    changed
}
