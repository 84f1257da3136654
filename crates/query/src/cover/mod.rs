//! Few data sets that together meet all targets of a query.

mod groups;
mod joins;
mod read;
mod targets;

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use report::Status;
use serde::Serialize;
use sql::DataSet;
use sqlparser::ast::Expr;

use crate::bind::{Binder, Goal};
use crate::catalog::Catalog;
use crate::find::{self, Failure, Fresh};
use crate::meaning::Tables;
use crate::scope::Scope;
use crate::workshop::{self, File, Heading, Outcome, RETRIES, Workshop};
pub use read::Entry;
pub use targets::{Kind, Target};

/// Data sets are not merged beyond this many rows, so that they stay readable.
const MOST_MERGED: usize = 60;

#[derive(Serialize)]
pub struct Report {
    #[serde(flatten)]
    pub heading: Heading,
    pub queries: Vec<QueryReport>,
}

#[derive(Serialize)]
pub struct QueryReport {
    /// Its folder, such as `q0001`.
    pub name: String,
    pub line: usize,
    pub sql: String,
    /// The number of rows in each data set.
    pub rows: Vec<usize>,
    /// Whether an engine has confirmed every covered target.
    pub checked: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub milliseconds: Option<f64>,
    pub targets: Vec<TargetReport>,
}

#[derive(Serialize)]
pub struct TargetReport {
    #[serde(flatten)]
    pub target: Target,
    #[serde(flatten)]
    pub outcome: Outcome,
}

/// The statements of a file. A query that names what the schema lacks is an error.
pub fn read(catalog: &Catalog, path: &Path) -> Result<Vec<Entry>> {
    let error = |fault: crate::Fault| anyhow!("{}:{}: {fault}", path.display(), fault.line);
    let entries = read::entries(catalog.dialect, &sql::read::text(path)?.replace("\r\n", "\n"))
        .map_err(error)?;
    for query in entries.iter().filter_map(|entry| entry.query.clone()) {
        match Binder::new(catalog).goal(&Expr::Exists { subquery: Box::new(query), negated: false })
        {
            Err(fault) if !fault.unsupported => return Err(error(fault)),
            _ => {}
        }
    }
    ensure!(
        entries.iter().any(|entry| entry.query.is_some()),
        "{}: there is no SELECT",
        path.display()
    );
    Ok(entries)
}

/// Rows, and the targets that they must go on meeting.
struct Draft {
    tables: Tables,
    meets: Vec<usize>,
}

struct Finished {
    data: DataSet,
    meets: Vec<usize>,
    checked: bool,
}

struct Job<'a> {
    scope: &'a Scope<'a>,
    targets: &'a [Target],
    goals: Vec<Result<Goal, Failure>>,
    fresh: Fresh,
}

/// Covers the `number`th statement of a file, counted from 1.
pub fn cover(
    catalog: &Catalog,
    number: usize,
    entry: &Entry,
    workshop: &mut Workshop,
) -> (QueryReport, Vec<File>) {
    let name = format!("q{number:04}");
    if entry.query.is_none() {
        workshop
            .notes
            .insert(format!("{name}, on line {}, is no SELECT and has no targets", entry.line));
    }
    let targets =
        entry.query.as_ref().map_or_else(Vec::new, |query| targets::targets(catalog, query));
    let goals: Vec<_> = targets.iter().map(|target| goal(catalog, &target.sql)).collect();
    let scope = Scope::new(catalog, goals.iter().flatten().map(|goal| &goal.expr));
    let mut job = Job { scope: &scope, targets: &targets, goals, fresh: Fresh::new(workshop.seed) };
    let sets = job.run(workshop);

    let outcome = |(index, target): (usize, &Target)| {
        let mut outcome =
            match (sets.iter().position(|set| set.meets.contains(&index)), &job.goals[index]) {
                (Some(set), _) => Outcome::covered(set),
                (None, Err(failure)) => Outcome::failed(failure),
                (None, Ok(_)) => Outcome::failed(&Failure::Unknown(
                    "the engine does not confirm the rows that were solved for it".into(),
                )),
            };
        let title = format!("{}: {}", target.text, target.shows);
        if let Some((_, reason)) = entry
            .justifications
            .iter()
            .find(|each| outcome.status == Status::Open && title.contains(&each.0))
        {
            (outcome.status, outcome.reason) = (Status::Justified, reason.clone());
        }
        TargetReport { target: target.clone(), outcome }
    };
    let file = |(index, set): (usize, &Finished)| {
        let shown = set
            .meets
            .iter()
            .map(|&target| format!("\n{}: {}", targets[target].text, targets[target].shows));
        let comment = format!(
            "Data set {} of query {number}. It shows:{}",
            index + 1,
            shown.collect::<String>()
        );
        (
            PathBuf::from(format!("{name}/{:03}.sql", index + 1)),
            sql::script::script(catalog.schema, &set.data, &comment),
        )
    };
    let files = sets.iter().enumerate().map(file).collect();
    let report = QueryReport {
        line: entry.line,
        sql: entry.text.clone(),
        rows: sets.iter().map(|set| set.data.row_count()).collect(),
        checked: !sets.is_empty() && sets.iter().all(|set| set.checked),
        milliseconds: None,
        targets: targets.iter().enumerate().map(outcome).collect(),
        name,
    };
    (report, files)
}

fn goal(catalog: &Catalog, query: &str) -> Result<Goal, Failure> {
    workshop::goal(catalog, &format!("EXISTS ({query})"))
        .map_err(|fault| Failure::Unknown(fault.cause))
}

impl Job<'_> {
    fn meets(&self, tables: &Tables, target: usize) -> bool {
        self.goals[target]
            .as_ref()
            .is_ok_and(|goal| self.scope.machine(tables).satisfies(&goal.expr))
    }

    fn run(&mut self, workshop: &mut Workshop) -> Vec<Finished> {
        let mut sets: Vec<Finished> = Vec::new();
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
            .and_then(|sql| goal(self.scope.catalog, sql).ok());
        let wanted = richer.as_ref().unwrap_or(plain);
        if let Some(draft) = drafts
            .iter_mut()
            .find(|draft| retry == 0 && self.scope.machine(&draft.tables).satisfies(&wanted.expr))
        {
            return draft.meets.push(target);
        }
        let mut tables = match workshop.find(self.scope, plain, &mut self.fresh, false, retry) {
            Ok(tables) => tables,
            Err(failure) => return self.goals[target] = Err(failure),
        };
        if let Some(richer) = richer {
            let most_rows = std::mem::replace(&mut workshop.most_rows, 3);
            tables =
                workshop.find(self.scope, &richer, &mut self.fresh, false, retry).unwrap_or(tables);
            workshop.most_rows = most_rows;
        }
        for draft in drafts.iter_mut().filter(|_| retry == 0) {
            let merged = self.union(&draft.tables, &tables);
            let fits = merged.values().map(Vec::len).sum::<usize>() <= MOST_MERGED
                && self.scope.allows(&merged);
            if fits && [target].iter().chain(&draft.meets).all(|&each| self.meets(&merged, each)) {
                draft.tables = merged;
                return draft.meets.push(target);
            }
        }
        drafts.push(Draft { tables, meets: vec![target] });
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

    fn finish(&mut self, workshop: &mut Workshop, draft: &Draft) -> Result<Finished, String> {
        let (data, _) = find::complete(self.scope, &draft.tables, &mut self.fresh)?;
        let mut meets: Vec<_> =
            (0..self.targets.len()).filter(|&target| self.meets(&draft.tables, target)).collect();
        let queries: Vec<_> =
            meets.iter().map(|&target| self.targets[target].sql.clone()).collect();
        let answers = workshop.ask(self.scope, &data, &queries).transpose()?;
        let mut confirmed = answers.iter().flatten().map(Option::is_some);
        meets.retain(|_| confirmed.next().unwrap_or(true));
        Ok(Finished { data, meets, checked: answers.is_some() })
    }
}
