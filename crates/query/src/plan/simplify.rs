//! Removes from a plan what cannot change its value, and filters rows as early as possible.

use super::walk::Reads;
use super::{Aggregate, Expr, Fold, From, JoinKind, Query, Recursion};

pub fn simplify(expr: &mut Expr) {
    match expr {
        Expr::Exists(query) => simplify_query(query, None),
        Expr::Scalar(query) => simplify_query(query, Some(&[0])),
        _ => expr.operands_mut().into_iter().for_each(simplify),
    }
}

/// `needed` lists the outputs that are read; it is `None` if all that counts is whether there is
/// a row.
fn simplify_query(query: &mut Query, needed: Option<&[usize]>) {
    let existence = needed.is_none() && query.offset == 0 && query.limit != Some(0);
    if existence {
        (query.distinct, query.limit) = (false, None);
        query.picks.clear();
    }
    if needed.is_none() && query.offset > 0 && query.limit != Some(0) {
        query.limit = Some(1);
    }
    // Whether there is a row at some place does not depend on the order.
    if !query.is_cut() || needed.is_none() {
        query.order.clear();
    }
    for (index, output) in query.outputs.iter_mut().enumerate() {
        if !query.distinct && !needed.is_some_and(|needed| needed.contains(&index)) {
            output.expr = Expr::NULL;
        }
    }
    query.expressions_mut().into_iter().for_each(simplify);
    if !query.reads().iter().any(|read| read.0 == query.window_source()) {
        query.windows.clear();
    }
    let (reads, source) = (query.reads(), query.aggregate_source());
    if let Some(grouping) = &mut query.grouping {
        for (index, aggregate) in grouping.aggregates.iter_mut().enumerate() {
            if !reads.contains(&(source, index)) {
                aggregate.argument.expr = Expr::NULL;
            }
        }
        if existence && grouping.having.is_empty() && !grouping.keys.is_empty() {
            query.grouping = None;
        }
    }
    let ignores_repeats = |how: &Aggregate| {
        how.distinct || matches!(how.fold, Fold::Min | Fold::Max) || how.argument.expr == Expr::NULL
    };
    let set_like = query
        .grouping
        .as_ref()
        .map_or(existence, |grouping| grouping.aggregates.iter().all(ignores_repeats));
    if set_like {
        while drop_idle_join(query) {}
    }
    let reads = query.reads();
    for leaf in query.from.parts_mut().1 {
        if let From::Derived { source, branches } = leaf {
            let mut needed = columns_of(&reads, *source);
            branches.last().into_iter().for_each(|step| add_carried(step, &mut needed));
            branches.iter_mut().for_each(|branch| simplify_query(branch, Some(&needed)));
        }
    }
    let filter = std::mem::take(&mut query.filter);
    query.filter = filter.into_iter().filter_map(|part| push_down(&mut query.from, part)).collect();
}

fn columns_of(reads: &Reads, source: usize) -> Vec<usize> {
    reads.iter().filter(|read| read.0 == source).map(|read| read.1).collect()
}

/// Adds the columns that a recursion needs in order to go on.
fn add_carried(step: &Query, needed: &mut Vec<usize>) {
    match (step.recursion, step.from.latest()) {
        (None, _) => {}
        (Some(Recursion::All), Some(latest)) => loop {
            let mut trial = step.clone();
            simplify_query(&mut trial, Some(needed));
            let mut more = columns_of(&trial.reads(), latest);
            more.retain(|column| !needed.contains(column));
            if more.is_empty() {
                break;
            }
            needed.extend(more);
        },
        _ => *needed = (0..step.outputs.len()).collect(),
    }
}

/// A left join whose columns nobody reads only repeats rows. Returns whether one was dropped.
fn drop_idle_join(query: &mut Query) -> bool {
    let joins = std::mem::take(&mut query.from);
    let mut reads: Vec<_> = query.reads().into_iter().collect();
    query.from = joins;
    let mut from = &mut query.from;
    loop {
        let From::Join(join) = from else { return false };
        let right = join.right.sources();
        if join.kind == JoinKind::Left && !reads.iter().any(|read| right.contains(&read.0)) {
            *from = std::mem::take(&mut join.left);
            return true;
        }
        reads.extend(join.on.iter().flat_map(Expr::reads));
        reads.extend(join.right.branches().flat_map(Query::outer_reads));
        let From::Join(join) = from else { return false };
        from = &mut join.left;
    }
}

/// Moves a conjunct into the earliest inner join that has all its columns, or gives it back.
fn push_down(from: &mut From, conjunct: Expr) -> Option<Expr> {
    let From::Join(join) = from else { return Some(conjunct) };
    let right = join.right.sources();
    let left_only = !conjunct.reads().iter().any(|read| right.contains(&read.0));
    let conjunct = match join.kind {
        JoinKind::Inner | JoinKind::Left if left_only => push_down(&mut join.left, conjunct)?,
        _ => conjunct,
    };
    if join.kind != JoinKind::Inner {
        return Some(conjunct);
    }
    join.on.push(conjunct);
    None
}
