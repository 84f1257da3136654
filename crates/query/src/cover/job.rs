//! Few data sets that together meet all targets of a query.

use sql::Value;

use super::Target;
use crate::bind::Goal;
use crate::catalog::{Catalog, Input};
use crate::datum::Datum;
use crate::find::{self, Failure, Fresh};
use crate::function::Function;
use crate::meaning::Tables;
use crate::plan::{Comparison, Expr, INPUTS};
use crate::scope::Scope;
use crate::text;
use crate::workshop::{self, RETRIES, Workshop};

/// Data sets are not merged beyond this many rows, so that they stay readable.
const MOST_MERGED: usize = 60;
/// Rows are sought for the parameters of this many earlier data sets, before new ones are.
const MOST_SHARED: usize = 2;

/// Rows, and the targets that they must go on meeting.
struct Draft {
    tables: Tables,
    meets: Vec<usize>,
}

pub struct DataSet {
    pub rows: sql::DataSet,
    pub inputs: Vec<Value>,
    pub meets: Vec<usize>,
    pub checked: bool,
}

struct Job<'a> {
    scope: &'a Scope<'a>,
    inputs: &'a [Input],
    targets: &'a [Target],
    goals: Vec<Result<Goal, Failure>>,
    /// True unless the query itself fails, where that is a risk.
    guard: Option<Expr>,
    fresh: Fresh,
}

/// The data sets, and for each target why none meets it if that is so. The first target is the
/// query itself.
pub fn run(
    catalog: &Catalog,
    inputs: &[Input],
    targets: &[Target],
    workshop: &mut Workshop,
) -> (Vec<DataSet>, Vec<Failure>) {
    let guard = targets.first().and_then(|query| guard(goal(catalog, &query.sql, &None).ok()?));
    let goals: Vec<_> = targets.iter().map(|target| goal(catalog, &target.sql, &guard)).collect();
    let scope = Scope::new(catalog, goals.iter().flatten().map(|goal| &goal.expr).chain(&guard));
    let mut job =
        Job { scope: &scope, inputs, targets, goals, guard, fresh: Fresh::new(workshop.seed) };
    let sets = job.run(workshop);
    let unconfirmed =
        || Failure::Unknown("the engine does not confirm the rows that were solved for it".into());
    (sets, job.goals.into_iter().map(|goal| goal.err().unwrap_or_else(unconfirmed)).collect())
}

/// Rows for one target must not make the whole query recur for ever, or read as JSON what is none.
fn guard(query: Goal) -> Option<Expr> {
    let mut reads_json = false;
    query.expr.visit(&mut |expr| reads_json |= matches!(expr, Expr::Call(Function::Json(_), _)));
    let all: Vec<_> =
        query.guard.into_iter().chain(reads_json.then(|| query.expr.evaluated())).collect();
    (!all.is_empty()).then_some(Expr::And(all))
}

fn goal(catalog: &Catalog, query: &str, guard: &Option<Expr>) -> Result<Goal, Failure> {
    let goal = workshop::goal(catalog, &format!("EXISTS ({query})"))
        .map_err(|fault| Failure::Unknown(fault.cause))?;
    Ok(Goal { guard: guard.clone().or(goal.guard), ..goal })
}

impl Job<'_> {
    fn meets(&self, tables: &Tables, target: usize) -> bool {
        self.goals[target]
            .as_ref()
            .is_ok_and(|goal| self.scope.machine(tables).satisfies(&goal.expr))
    }

    fn run(&mut self, workshop: &mut Workshop) -> Vec<DataSet> {
        let mut sets: Vec<DataSet> = Vec::new();
        let mut rejections = vec![None; self.targets.len()];
        for retry in 0..RETRIES {
            let mut drafts = Vec::new();
            for target in (0..self.targets.len())
                .filter(|target| !sets.iter().any(|set| set.meets.contains(target)))
            {
                self.place(workshop, target, &mut drafts, retry);
            }
            for draft in drafts {
                match self.finish(workshop, &draft) {
                    Ok(set) => sets.push(set),
                    Err(why) => draft
                        .meets
                        .iter()
                        .for_each(|&target| rejections[target] = Some(why.clone())),
                }
            }
        }
        for (goal, rejection) in self.goals.iter_mut().zip(rejections) {
            if let (Ok(_), Some(why)) = (&goal, rejection) {
                *goal = Err(Failure::Unknown(why));
            }
        }
        let shown: Vec<_> = sets.iter().map(|set| set.meets.clone()).collect();
        let needs: Vec<logic::Need> =
            (0..self.targets.len()).map(|target| vec![vec![target]]).collect();
        let kept = logic::minimise(&shown, &needs);
        sets.into_iter()
            .enumerate()
            .filter(|(index, _)| kept.contains(index))
            .map(|(_, set)| set)
            .collect()
    }

    /// Finds rows for a target unless a draft meets it, and adds them to the first draft that can
    /// take them. After a rejection, each target gets a draft of its own.
    fn place(
        &mut self,
        workshop: &mut Workshop,
        target: usize,
        drafts: &mut Vec<Draft>,
        retry: u64,
    ) {
        let Ok(plain) = &self.goals[target] else { return };
        let richer = self.targets[target]
            .richer
            .as_ref()
            .filter(|_| retry == 0)
            .and_then(|sql| goal(self.scope.catalog, sql, &self.guard).ok());
        let wanted = richer.as_ref().unwrap_or(plain);
        if let Some(draft) = drafts
            .iter_mut()
            .find(|draft| retry == 0 && self.scope.machine(&draft.tables).satisfies(&wanted.expr))
        {
            return draft.meets.push(target);
        }
        let with_inputs =
            |draft: &Draft| Expr::And(vec![wanted.guarded(), self.has_inputs_of(&draft.tables)]);
        let sharing =
            drafts.iter().filter(|_| retry == 0 && !self.inputs.is_empty()).take(MOST_SHARED);
        let (plain, shared): (_, Vec<_>) = (plain.clone(), sharing.map(with_inputs).collect());
        for (goal, draft) in shared.iter().zip(drafts.iter_mut()) {
            let tables = workshop.search(self.scope, &mut self.fresh, false, retry).glance(goal);
            if tables.is_some_and(|tables| self.merge(draft, target, &tables)) {
                return;
            }
        }
        let mut search = workshop.search(self.scope, &mut self.fresh, false, retry);
        let mut tables = match search.find(&plain) {
            Ok(tables) => tables,
            Err(failure) => return self.goals[target] = Err(failure),
        };
        if let Some(richer) = richer {
            search.most_rows = 3;
            tables = search.find(&richer).unwrap_or(tables);
        }
        if retry > 0 || !drafts.iter_mut().any(|draft| self.merge(draft, target, &tables)) {
            drafts.push(Draft { tables, meets: vec![target] });
        }
    }

    fn has_inputs_of(&self, tables: &Tables) -> Expr {
        let catalog = self.scope.catalog;
        let is = |(column, datum): (usize, &Datum)| {
            let (input, collation) = (
                Expr::Column { source: INPUTS, column },
                catalog.column((catalog.inputs, column)).ty.collation(),
            );
            match datum {
                Datum::Null => input.tested_for_null(),
                _ => Expr::Compare(
                    Comparison::Equal,
                    collation,
                    Box::new([input, Expr::Constant(datum.clone())]),
                ),
            }
        };
        Expr::And(tables[&catalog.inputs][0].iter().enumerate().map(is).collect())
    }

    /// Adds a target's rows to a draft, if all its targets are then met.
    fn merge(&self, draft: &mut Draft, target: usize, tables: &Tables) -> bool {
        let (merged, catalog) = (self.union(&draft.tables, tables), self.scope.catalog);
        let new_rows: usize =
            merged.iter().map(|(&table, rows)| rows.len() - catalog.rules(table).rows.len()).sum();
        let fits = new_rows <= MOST_MERGED
            && self.scope.allows(&merged)
            && self.guard.iter().all(|guard| self.scope.machine(&merged).satisfies(guard))
            && [target].iter().chain(&draft.meets).all(|&each| self.meets(&merged, each));
        if fits {
            draft.tables = merged;
            draft.meets.push(target);
        }
        fits
    }

    /// A row that is there already is added again only to a table without a key in the scope.
    fn union(&self, old: &Tables, new: &Tables) -> Tables {
        let (catalog, mut all) = (self.scope.catalog, old.clone());
        for (&table, rows) in new.iter().filter(|table| *table.0 != catalog.inputs) {
            let keyed = self.scope.uniques(table).next().is_some();
            let added = rows[catalog.rules(table).rows.len()..]
                .iter()
                .filter(|row| !keyed || !old[&table].contains(row));
            all.entry(table).or_default().extend(added.cloned());
        }
        all
    }

    fn finish(&mut self, workshop: &mut Workshop, draft: &Draft) -> Result<DataSet, String> {
        let (rows, inputs) = find::complete(self.scope, &draft.tables, &mut self.fresh)?;
        let mut meets: Vec<_> =
            (0..self.targets.len()).filter(|&target| self.meets(&draft.tables, target)).collect();
        let dialect = self.scope.catalog.dialect;
        // InnoDB's full-text index has only committed rows, and we commit none.
        let can_ask = |&target: &usize| {
            dialect != sql::Dialect::Mysql || !self.targets[target].sql.contains(") AGAINST (")
        };
        let asked: Vec<_> = meets.iter().copied().filter(can_ask).collect();
        let query = |&target: &usize| {
            text::query_with_inputs(dialect, &self.targets[target].sql, self.inputs, &inputs)
        };
        let answers = workshop
            .ask(self.scope, &rows, &asked.iter().map(query).collect::<Vec<_>>())
            .transpose()?;
        let checked = answers.is_some() && asked.len() == meets.len();
        if answers.is_some() && !checked {
            workshop.notes.insert(
                "MATCH ... AGAINST sees only committed rows, so its targets were not checked"
                    .into(),
            );
        }
        let refuted: Vec<_> =
            asked.iter().zip(answers.iter().flatten()).filter(|each| each.1.is_none()).collect();
        meets.retain(|target| refuted.iter().all(|each| each.0 != target));
        Ok(DataSet { rows, inputs, meets, checked })
    }
}
