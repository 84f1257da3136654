//! The files of `db solve`.

use std::path::Path;

use serde::Serialize;
use serde_json::{Map, Value as Json, json};
use sql::Value;

use super::{Case, Side, Solution};
use crate::document::{File, Heading, Outcome, json_value, signed_json};
use crate::spec::Spec;

#[derive(Serialize)]
pub struct Report {
    #[serde(flatten)]
    pub heading: Heading,
    pub scenarios: Vec<ScenarioReport>,
}

#[derive(Serialize)]
pub struct ScenarioReport {
    pub name: String,
    pub line: usize,
    /// Of the precondition itself.
    #[serde(flatten)]
    pub outcome: Outcome,
    /// The number of rows in each case.
    pub rows: Vec<usize>,
    pub checked: bool,
    pub conditions: Vec<Side>,
}

fn case_files(spec: &Spec, folder: &str, number: usize, case: &Case, sides: &[Side]) -> [File; 2] {
    let value =
        |(name, value): (&String, &Value)| (name.clone(), json_value(spec.schema.dialect, value));
    let inputs: Map<_, _> =
        spec.inputs.iter().map(|input| &input.name).zip(&case.inputs).map(value).collect();
    let expect: Map<_, _> = case.expect.iter().map(|(name, each)| value((name, each))).collect();
    let own = sides.iter().filter(|side| side.outcome.case == Some(number));
    let shows: Vec<_> = own.map(|side| format!("{}: {}", side.side, side.text)).collect();
    let verdict = if case.holds { "holds" } else { "does not hold" };
    let comment = [format!("{folder}, case {number}: the precondition {verdict}.")]
        .into_iter()
        .chain(shows.clone());
    let script =
        sql::script::script(&spec.schema, &case.data, &comment.collect::<Vec<_>>().join("\n"));
    #[derive(Serialize)]
    struct Described {
        holds: bool,
        inputs: Json,
        expect: Json,
        shows: Vec<String>,
        checked: bool,
    }
    let (inputs, expect) = (json!(inputs), json!(expect));
    let described = Described { holds: case.holds, inputs, expect, shows, checked: case.checked };
    let path = |extension| Path::new(folder).join(format!("{number:03}.{extension}"));
    [(path("sql"), script), (path("json"), signed_json(&described))]
}

impl Report {
    /// The report, and the files of all cases.
    pub fn of(spec: &Spec, solutions: &[Solution], heading: Heading) -> (Self, Vec<File>) {
        let (mut scenarios, mut files) = (Vec::new(), Vec::new());
        for (scenario, solution) in spec.scenarios.iter().zip(solutions) {
            let cases = solution.cases.as_deref().unwrap_or_default();
            for (index, case) in cases.iter().enumerate() {
                files.extend(case_files(spec, &scenario.name, index + 1, case, &solution.sides));
            }
            scenarios.push(ScenarioReport {
                name: scenario.name.clone(),
                line: scenario.line,
                outcome: solution
                    .cases
                    .as_ref()
                    .map_or_else(Outcome::failed, |_| Outcome::covered(0)),
                rows: cases.iter().map(|case| case.data.row_count()).collect(),
                checked: !cases.is_empty() && cases.iter().all(|case| case.checked),
                conditions: solution.sides.clone(),
            });
        }
        (Self { heading, scenarios }, files)
    }
}
