//! The search for one function, told step by step. It writes no file and runs nothing natively.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use ir::{Event, FileId, FunctionId, Program};
use logic::{Independence, Vector};
use prove::Destination;
use report::Status;
use report::explanation::{Explanation, Ranges, Table, Test};

use crate::assess::{Assessment, Evidence, Witness, assess, claim};
use crate::subject::{Subject, check_functions};
use crate::{Goal, Sources, plan, run};

/// `sources` names one file, and `goal` one function.
pub fn explain(
    sources: &Sources,
    goal: &Goal,
    time: Duration,
    line: Option<u32>,
    interrupted: &AtomicBool,
) -> Result<Explanation> {
    let (mut job, headers) = (plan::plan(sources, goal)?.jobs.remove(0), tempfile::tempdir()?);
    job.read()?;
    crate::peers::supply_headers(&mut job, headers.path())?;
    run::pool(Some(1))?.install(|| {
        let subject = Subject::compile(&job, goal)?;
        check_functions(&goal.functions, &subject.defined()).with_context(|| job.name.clone())?;
        let entry = subject.entries[0];
        let needs = |line| anyhow::Ok((line, needs(&subject, entry, line)?));
        let line = line.map(needs).transpose().with_context(|| job.name.clone())?;
        let control = search::Control { interrupted, progress: &|_, _| () };
        let found = search::explain(&subject.program, entry, &subject.options(goal, time), control);
        Ok(Explanation { line, ..tell(&subject, entry, &found) })
    })
}

fn needs(subject: &Subject, entry: FunctionId, line: u32) -> Result<Option<Ranges>> {
    let program = &subject.program;
    let counted = program.subjects().filter(|&id| subject.scope.counted[id]);
    let mut places =
        counted.filter_map(|id| program.functions[id].code()).flat_map(|code| &code.locations);
    ensure!(
        places.any(|place| place.file == FileId(0) && place.line == line),
        "line {line} has no code that {} can reach",
        subject.name(entry)
    );
    let names = program.functions[entry].parameters.iter().map(|parameter| parameter.name.clone());
    let intervals = prove::ranges(program, entry, Destination::Line(line));
    Ok(intervals.map(|intervals| names.zip(intervals.iter().map(ToString::to_string)).collect()))
}

fn tell(subject: &Subject, entry: FunctionId, found: &search::Explanation) -> Explanation {
    let program = &subject.program;
    let all = || found.first_pass.iter().chain(&found.added);
    let witnesses: Vec<_> = all()
        .map(|it| Witness { coverage: &it.test.coverage, direct: false, existing: false })
        .collect();
    let assessed = |tests| {
        let evidence = Evidence { tests, proofs: &found.proofs, misses: &BTreeMap::new() };
        assess(program, &subject.scope, evidence)
    };
    let (first, last) = (assessed(&witnesses[..found.first_pass.len()]), assessed(&witnesses));
    let tables = first.decisions.iter().enumerate().map(|(index, early)| Table {
        decision: last.decisions[index].clone(),
        needed: needed_rows(&last, index),
        first_pass_pairs: early
            .conditions
            .iter()
            .filter(|condition| condition.pair.is_some())
            .count(),
    });
    let writer = suite::Writer::new(program);
    let tests = all().map(|explained| {
        let suite::Description { inputs, outputs } = writer.describe(&explained.test);
        Test {
            inputs,
            outputs,
            path: steps(program, &explained.path),
            formula: explained.formula.clone(),
        }
    });
    let parts = found.parts.iter().map(|part| {
        let ranges =
            part.ranges.iter().map(|(input, interval)| (input.clone(), interval.to_string()));
        (ranges.collect(), steps(program, &part.path))
    });
    Explanation {
        function: subject.name(entry).to_owned(),
        tests: tests.collect(),
        first_pass: found.first_pass.len(),
        tables: tables.collect(),
        obligations: last.obligations,
        line: None,
        parts: parts.collect(),
        unsettled_parts: found.unsettled_parts,
    }
}

fn steps(program: &Program, path: &[Event]) -> Vec<String> {
    let step = |event| format!("{}: {}", program.site(event).location.line, claim(program, event));
    path.iter().map(step).collect()
}

/// The rows of each pair that was found, and of a planned pair for each that is open.
fn needed_rows(assessment: &Assessment, index: usize) -> Vec<Vector> {
    let decision = &assessment.decisions[index];
    let pairs = decision.conditions.iter().filter_map(|condition| condition.pair);
    let mut rows: Vec<Vector> =
        pairs.flat_map(|p| p.rows).map(|row| decision.rows[row].values.clone()).collect();
    let is_held = |condition: usize| decision.conditions[condition].held;
    let logic = logic::Decision::new(decision.expression.clone()).holding(is_held);
    let plan = logic.plan();
    let open = assessment
        .obligations
        .iter()
        .filter(|o| o.kind == report::Kind::Mcdc && o.status == Status::Open);
    for (_, condition) in open.filter_map(|o| o.condition).filter(|place| place.0 == index) {
        let pair = logic.pairs(&plan, condition, Independence::UniqueCause).next();
        rows.extend(pair.into_iter().flat_map(<[usize; 2]>::from).map(|row| plan[row].clone()));
    }
    rows.sort_by(|a, b| b.cmp(a));
    rows.dedup();
    rows
}
