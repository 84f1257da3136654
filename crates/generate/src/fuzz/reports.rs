use std::path::Path;
use std::sync::atomic::AtomicBool;

use fastrand::Rng;
use report::Report;
use report::export::{ALWAYS, OPTIONAL};
use report::summary::Summary;
use serde_json::{Value, json};

use super::{awkward, mutations, seeds};
use crate::{Observer, Request};

/// The report of a shard with a decision, a proof and a finding.
fn sample() -> Report {
    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join("a.c");
    std::fs::write(&source, "int f(short a) { return a > 9 && a > 5 ? 1 : 9 / a; }").unwrap();
    let request = Request { confirm: false, shard: Some((1, 1)), ..Request::trial(source) };
    let observer = Observer { interrupted: &AtomicBool::new(false), progress: &|_, _, _| () };
    crate::run(&request, observer).unwrap()
}

/// Changes one value somewhere within `value`, so that it is still JSON.
fn change(rng: &mut Rng, value: &mut Value) {
    let children: Vec<&mut Value> = match value {
        Value::Array(items) if rng.u8(..6) == 0 => {
            return items.truncate(rng.usize(..=items.len()));
        }
        Value::Array(items) => items.iter_mut().collect(),
        Value::Object(items) => items.values_mut().collect(),
        Value::Number(_) => {
            return *value = json!(rng.choice([0, 1, 2, 99, u32::MAX.into(), u64::MAX]));
        }
        Value::String(text) => return *text = awkward(rng),
        _ => return *value = json!(rng.bool()),
    };
    // Large parts are chosen more often.
    let size = |child: &&mut Value| if child.is_array() || child.is_object() { 6 } else { 1 };
    let mut weighed: Vec<_> =
        children.into_iter().map(|it| (rng.u32(..1000) * size(&it), it)).collect();
    weighed.sort_by_key(|(weight, _)| *weight);
    weighed.pop().into_iter().for_each(|(_, child)| change(rng, child));
}

#[test]
fn a_damaged_report_is_refused_or_every_view_of_it_works() {
    let report = sample();
    let (value, text) = (json!(report), serde_json::to_vec(&report).unwrap());
    assert_eq!(Report::read(&text), Ok(report));
    let changed = seeds(300).map(|mut rng| {
        let mut value = value.clone();
        (0..rng.usize(1..4)).for_each(|_| change(&mut rng, &mut value));
        value.to_string().into_bytes()
    });
    let mut outcomes = [0; 2];
    for bytes in changed.chain(mutations(&text, 300)) {
        let read = Report::read(&bytes);
        outcomes[usize::from(read.is_ok())] += 1;
        let Ok(report) = read else { continue };
        Summary { report: &report, folder: Path::new("out") }.to_string();
        for export in ALWAYS.iter().chain(&OPTIONAL) {
            assert!((export.render)(&report).contains(export.signature));
        }
        for file in &report.files {
            let mut cited = file.obligations.iter().flat_map(|obligation| &obligation.tests);
            assert!(cited.all(|&test| test < file.test_cases.len()));
        }
    }
    assert!(outcomes.iter().all(|&count| count > 50), "{outcomes:?}");
}
