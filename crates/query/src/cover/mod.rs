//! `db cover`: from a file of queries to data sets, and a report on their targets.

mod groups;
mod job;
mod joins;
mod read;
mod statement;
mod targets;

use std::path::PathBuf;

use anyhow::{Result, anyhow, ensure};
use report::Status;
use serde::Serialize;
use serde_json::Map;
use sqlparser::ast::{Expr, Query};

use crate::bind::Binder;
use crate::catalog::{Catalog, Input};
use crate::document::{File, Heading, Outcome, json_value, signed_json};
use crate::text;
use crate::workshop::Workshop;
use job::DataSet;
pub use read::Entry;
pub use targets::{Kind, Target};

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
    /// Whether each data set has a JSON file, with the values of the placeholders.
    pub has_inputs: bool,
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

/// The statements of `text`, which errors call `file`. A query that names what the schema lacks
/// is an error.
pub fn read(catalog: &mut Catalog, file: &str, text: &str) -> Result<Vec<Entry>> {
    let error = |fault: crate::Fault| anyhow!("{file}:{}: {fault}", fault.line);
    let entries = read::entries(catalog.dialect, &text.replace("\r\n", "\n")).map_err(error)?;
    for (entry, query) in entries.iter().filter_map(|entry| Some((entry, entry.query.as_ref()?))) {
        set_parameters(catalog, entry);
        match Binder::new(catalog).goal(&exists(query)) {
            Err(fault) if !fault.unsupported => {
                return Err(error(crate::Fault { line: fault.line.max(entry.line), ..fault }));
            }
            _ => {}
        }
    }
    ensure!(entries.iter().any(|entry| entry.query.is_some()), "{file}: there is no query");
    Ok(entries)
}

fn exists(query: &Query) -> Expr {
    Expr::Exists { subquery: Box::new(query.clone()), negated: false }
}

/// Makes the entry's placeholders the catalog's inputs.
fn set_parameters(catalog: &mut Catalog, entry: &Entry) -> Vec<Input> {
    let untyped = |name: &String| Input {
        name: name.clone(),
        ty: sql::Type::TEXT,
        like: None,
        is_declared: false,
    };
    catalog.set_inputs(&entry.parameters.iter().map(untyped).collect::<Vec<_>>());
    let query = entry.query.as_ref().filter(|_| !entry.parameters.is_empty());
    let inputs = query.map(|query| Binder::parameters(catalog, &exists(query))).unwrap_or_default();
    catalog.set_inputs(&inputs);
    inputs
}

/// Covers the `number`th statement of a file, counted from 1.
pub fn cover(
    catalog: &mut Catalog,
    number: usize,
    entry: &Entry,
    workshop: &mut Workshop,
) -> (QueryReport, Vec<File>) {
    let (name, inputs, dialect) =
        (format!("q{number:04}"), set_parameters(catalog, entry), catalog.dialect);
    if entry.query.is_none() {
        workshop
            .notes
            .insert(format!("{name}, on line {}, reads no rows and has no targets", entry.line));
    }
    let targets =
        entry.query.as_ref().map_or_else(Vec::new, |query| targets::targets(catalog, query));
    let (sets, failures) = job::run(catalog, &inputs, &targets, workshop);

    let outcome = |(index, target): (usize, &Target)| {
        let mut target = target.clone();
        let mut outcome = match sets.iter().position(|set| set.meets.contains(&index)) {
            Some(set) => {
                target.sql =
                    text::query_with_inputs(dialect, &target.sql, &inputs, &sets[set].inputs);
                Outcome::covered(set)
            }
            None => Outcome::failed(&failures[index]),
        };
        let title = format!("{}: {}", target.text, target.shows);
        let mut justifications = entry.justifications.iter();
        if let Some((_, reason)) =
            justifications.find(|each| outcome.status == Status::Open && title.contains(&each.0))
        {
            (outcome.status, outcome.reason) = (Status::Justified, reason.clone());
        }
        TargetReport { target, outcome }
    };
    let has_inputs = !inputs.is_empty() || !entry.counts.is_empty();
    let files = |(index, set): (usize, &DataSet)| {
        let values = inputs
            .iter()
            .zip(&set.inputs)
            .map(|(input, value)| (input.name.clone(), json_value(dialect, value)));
        let values: Map<_, _> = values
            .chain(entry.counts.iter().map(|(name, count)| (name.clone(), (*count).into())))
            .collect();
        let shown = set
            .meets
            .iter()
            .map(|&target| format!("\n{}: {}", targets[target].text, targets[target].shows));
        let comment = format!(
            "Data set {} of query {number}. It shows:{}",
            index + 1,
            shown.collect::<String>()
        );
        let path = |extension| PathBuf::from(format!("{name}/{:03}.{extension}", index + 1));
        let described = has_inputs.then(|| {
            (path("json"), signed_json(&Map::from_iter([("inputs".into(), values.into())])))
        });
        [(path("sql"), sql::script::script(catalog.schema, &set.rows, &comment))]
            .into_iter()
            .chain(described)
    };
    let files = sets.iter().enumerate().flat_map(files).collect();
    let report = QueryReport {
        line: entry.line,
        sql: entry.text.clone(),
        rows: sets.iter().map(|set| set.rows.row_count()).collect(),
        has_inputs,
        checked: !sets.is_empty() && sets.iter().all(|set| set.checked),
        milliseconds: None,
        targets: targets.iter().enumerate().map(outcome).collect(),
        name,
    };
    (report, files)
}
