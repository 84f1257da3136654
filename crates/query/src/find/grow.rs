//! Goals that need many rows: solve them with small counts, then copy rows until the counts fit.

use std::collections::{BTreeMap, BTreeSet};

use super::Fresh;
use super::copying::Copying;
use crate::meaning::{Concrete, Machine, Tables};
use crate::plan::{Comparison, Expr, Fold, Query};
use crate::scope::Scope;

/// Counts up to this are left to the solver.
const FEW: i128 = 5;
const MOST_ROWS: usize = 20_000;
/// How many ways to copy are compared at each turn, and how many turns there are.
const WAYS: usize = 60;
const TURNS: usize = 200;
/// The distance of a condition that gives no hint of how near it is.
const FAR: f64 = 1e9;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scaled {
    Counts,
    /// Sums as well.
    Sums,
}

/// The kind of aggregate in each column of aggregates.
type Folds = BTreeMap<(usize, usize), Fold>;

fn folds(query: &Query) -> Folds {
    let aggregates =
        query.grouping.iter().flat_map(|grouping| grouping.aggregates.iter().enumerate());
    aggregates.map(|(column, how)| ((query.aggregate_source(), column), how.fold)).collect()
}

/// The kind of aggregate that an expression's value comes from.
fn fold_of(expr: &Expr, known: &Folds) -> Option<Fold> {
    match expr {
        Expr::Column { source, column } => known.get(&(*source, *column)).copied(),
        Expr::Scalar(query) => fold_of(&query.outputs[0].expr, &folds(query)),
        _ => expr.operands().into_iter().find_map(|operand| fold_of(operand, known)),
    }
}

/// The goal with small numbers in place of the large ones that aggregates are compared with, in
/// the same order, and without its large offsets. `None` if there are none of either.
pub fn scale_down(goal: &Expr, scaled: Scaled) -> Option<Expr> {
    let known: Folds = goal.queries().into_iter().flat_map(folds).collect();
    let fold_of = |expr: &Expr| {
        fold_of(expr, &known)
            .filter(|&fold| fold == Fold::Count || fold == Fold::Sum && scaled == Scaled::Sums)
    };
    let threshold = |expr: &Expr| {
        let Expr::Compare(_, None, pair) = expr else { return None };
        (0..2).find_map(|side| {
            Some((side, pair[side].constant()?.as_whole()?, fold_of(&pair[1 - side])?))
        })
    };
    let (mut all, mut has_sum) = (BTreeSet::new(), false);
    goal.visit(&mut |expr| {
        if let Some((_, value, fold)) = threshold(expr) {
            all.insert(value);
            has_sum |= fold == Fold::Sum;
        }
    });
    let large: Vec<i128> = all.split_off(&(FEW + 1)).into_iter().collect();
    let least = all.last().map_or(1, |&small| small + 1).max(1);
    let mut small = goal.clone();
    small.visit_mut(&mut |expr| {
        if let Expr::Exists(query) = expr
            && query.offset > FEW
        {
            query.offset = 0;
        }
        if let (Some((side, value, _)), Expr::Compare(_, _, pair)) = (threshold(expr), expr)
            && let Ok(rank) = large.binary_search(&value)
        {
            pair[side] = Expr::whole(least + 2 * (rank as i128).min(2));
        }
    });
    (small != *goal && has_sum == (scaled == Scaled::Sums)).then_some(small)
}

/// Zero if `expr` has the `wanted` value, and else roughly how many rows are missing.
fn distance(machine: &mut Machine<Concrete>, expr: &Expr, wanted: bool) -> f64 {
    match expr {
        Expr::Not(inner) => distance(machine, inner, !wanted),
        Expr::Part(_, inner) | Expr::IsTrue(inner) => distance(machine, inner, wanted),
        Expr::And(parts) => of_all(machine, parts, true, wanted),
        Expr::Or(parts) => of_all(machine, parts, false, wanted),
        Expr::Exists(query) if !query.is_cut() => of_rows(machine, query, wanted),
        Expr::Exists(query) if wanted && query.offset > 0 => {
            let rows = machine.query(&Query { offset: 0, limit: None, ..(**query).clone() }).len();
            (query.offset + 1 - rows as i128).max(0) as f64
        }
        Expr::Compare(how, None, pair) => {
            let [Some(a), Some(b)] = [0, 1].map(|side| machine.value(&pair[side]).as_float())
            else {
                return if wanted { FAR } else { 0.0 };
            };
            match (how, wanted) {
                (Comparison::Equal, true) => (a - b).abs(),
                (Comparison::Equal, false) => f64::from(a == b),
                (Comparison::Less, true) => f64::from(a >= b) * (a - b + 1.0),
                (Comparison::Less, false) => (b - a).max(0.0),
            }
        }
        _ => f64::from(machine.truth(expr).yes != wanted) * FAR,
    }
}

fn combine(distances: impl Iterator<Item = f64>, all: bool) -> f64 {
    if all { distances.sum() } else { distances.fold(FAR, f64::min) }
}

fn of_all(machine: &mut Machine<Concrete>, parts: &[Expr], and: bool, wanted: bool) -> f64 {
    combine(parts.iter().map(|part| distance(machine, part, wanted)), and == wanted)
}

fn of_rows(machine: &mut Machine<Concrete>, query: &Query, wanted: bool) -> f64 {
    let (rows, test) = match &query.grouping {
        Some(grouping) => (machine.groups(query), &grouping.having),
        None => (machine.rows_of(&query.from), &query.filter),
    };
    let each = rows.iter().map(|row| {
        machine.enter(row);
        of_all(machine, test, true, wanted)
    });
    combine(each, !wanted)
}

/// Takes the way of copying that gains most for each row, for as long as it gains.
pub fn grow(scope: &Scope, goal: &Expr, mut tables: Tables, fresh: &mut Fresh) -> Option<Tables> {
    let measure = |tables: &Tables| {
        let mut machine = scope.machine(tables);
        Some(distance(&mut machine, goal, true)).filter(|_| machine.is_sound())
    };
    let mut left = measure(&tables)?;
    let mut turns = TURNS;
    while left > 0.0 && turns > 0 {
        turns -= 1;
        let mut ways: Vec<Copying> = Vec::new();
        for _ in 0..WAYS {
            ways.extend(Copying::random(scope, &tables, fresh).filter(|way| !ways.contains(way)));
        }
        let mut step = |way: &Copying, tables: &Tables, times: usize, left: f64| {
            let room =
                tables.values().map(Vec::len).sum::<usize>() + times * way.rows.len() <= MOST_ROWS;
            let grown = room.then(|| way.apply(scope, tables, times, fresh))??;
            let after = measure(&grown).filter(|&after| after < left)?;
            scope.allows(&grown).then_some((grown, after))
        };
        let gains =
            ways.iter().filter_map(|way| Some((way, left - step(way, &tables, 1, left)?.1)));
        let worth =
            |(way, gain): &(&Copying, f64)| gain / way.rows.len() as f64 + way.variety() * 1e-4;
        let Some((way, gain)) = gains.max_by(|a, b| worth(a).total_cmp(&worth(b))) else {
            // A turn that gains nothing is seldom followed by one that does.
            turns = turns.saturating_sub(TURNS / 3);
            continue;
        };
        // Copies are made in halving batches, each kept only if every copy in it gained.
        let mut times = ((left / gain) as usize).clamp(1, MOST_ROWS);
        while times > 0 {
            match step(way, &tables, times, left) {
                Some(next) if times == 1 || left - next.1 >= gain * times as f64 * (1.0 - 1e-9) => {
                    (tables, left) = next
                }
                _ => times /= 2,
            }
            times = times.min((left / gain).ceil() as usize);
        }
    }
    super::polish::meets(scope, goal, &tables).then_some(tables)
}
