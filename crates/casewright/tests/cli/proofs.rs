//! What `gen` calls infeasible never happens, and what it calls covered does.

#[path = "../../../prove/tests/proofs/random.rs"]
mod random;

use std::collections::BTreeSet;

use serde_json::Value;

use crate::harness::{Project, obligations};
use random::{Prefix, Sample, observe};

/// The line and value of each condition that was evaluated.
fn outcomes(seen: BTreeSet<Prefix>) -> BTreeSet<(u64, bool)> {
    let last = |(first, values): Prefix| {
        let index = values.iter().rposition(Option::is_some)?;
        Some((u64::from(first) + index as u64, values[index]?))
    };
    seen.into_iter().filter_map(last).collect()
}

/// The same for the branches that have `status`.
fn branches(report: &Value, status: &str) -> BTreeSet<(u64, bool)> {
    let outcome = |found: &Value| Some((found["line"].as_u64()?, found["value"].as_bool()?));
    obligations(report, status).into_iter().filter_map(outcome).collect()
}

#[test]
fn random_functions_get_no_false_verdict() {
    for seed in 1000..1002 {
        let sample = Sample::new(seed, 3);
        let project = Project::new(&[("random.c", &sample.plain())]);
        project.casewright("gen random.c --no-confirm --time 2s").exits(0);
        let report = project.report();
        let [covered, infeasible] = ["covered", "infeasible"].map(|it| branches(&report, it));
        assert!(!covered.is_empty() && !infeasible.is_empty(), "seed {seed}");

        let possible = outcomes(sample.run_exhaustively(&project.path("")));
        let refuted: Vec<_> = infeasible.intersection(&possible).collect();
        assert!(refuted.is_empty(), "seed {seed}: {refuted:?} can happen");

        // The suite includes its source, so it now runs with the sample's own probes.
        project.write("random.c", sample.probed());
        let tested = outcomes(observe(&project.path("casewright-out/test_random.c")));
        let missed: Vec<_> = covered.difference(&tested).collect();
        assert!(missed.is_empty(), "seed {seed}: the suite misses {missed:?}");
    }
}

#[test]
fn a_proof_names_the_precondition_that_it_rests_on() {
    let project = Project::new(&[
        ("gain.c", "int gain(int x) { return x > 20 ? 0 : x; }\n"),
        ("casewright.toml", "[function.gain]\nrequires = [\"x < 10\"]\n"),
    ]);
    project.casewright("gen gain.c --no-confirm").exits(0);
    let proof = &project.report()["proofs"][0];
    assert_eq!(proof["reason"], "x > 20 contradicts the precondition x < 10");
    assert_eq!(proof["preconditions"][0], "x < 10");
}
