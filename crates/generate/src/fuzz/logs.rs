use std::collections::BTreeMap;

use frontend::{Log, Unit, read_probes};
use ir::{Coverage, Criterion, Program};

use super::mutations;
use crate::assess::{Evidence, Scope, Witness, assess};

const SOURCE: &str = "int f(int a, int b, int c) {
    switch (a) { case 1: return 2; }
    return (a && b) || c ? 1 : b && sizeof a;
}";

const EVENTS: [&str; 8] =
    ["s 0 0 ", "c 0 1 ", "t 0 0 ", "f 0 1 ", "t 0 2 ", "v 0 0 212", "f 0 3 ", "v 0 0 101"];

fn program() -> Program {
    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join("a.c");
    std::fs::write(&source, SOURCE).unwrap();
    frontend::compile(&Unit { source, ..Unit::default() }).unwrap().program
}

/// Both kinds of log, each with its reader.
type Reader = fn(&str, &Program) -> Coverage;

fn logs() -> [(String, Reader); 2] {
    let flushed: Reader =
        |text, program| read_probes(text, program).into_iter().flat_map(|it| it.1).collect();
    let standalone: Reader =
        |text, program| Log::new(text).of(program, 0).coverage.into_values().flatten().collect();
    [(EVENTS.join("\n") + "\n= 0\n", flushed), (EVENTS.join("\ttest\n") + "\ttest\n", standalone)]
}

#[test]
fn a_log_with_a_line_cut_short_shows_nothing_that_did_not_happen() {
    let program = program();
    for (text, read) in logs() {
        let all = read(&text, &program);
        assert_eq!(all.len(), EVENTS.len());
        for end in 0..text.len() {
            assert!(read(&text[..end], &program).len() < all.len());
            let resumed = format!("{}{text}", &text[..end]);
            assert!(read(&resumed, &program).is_subset(&all), "{resumed}");
        }
    }
}

#[test]
fn whatever_a_damaged_log_yields_can_be_assessed() {
    let program = program();
    let counted = program.functions.iter().map(|_| true).collect();
    let scope = Scope {
        criterion: Criterion::Mcdc,
        unique_cause_only: false,
        counted,
        unlisted: Vec::new(),
    };
    for (text, read) in logs() {
        for bytes in mutations(text.as_bytes(), 1000) {
            let coverage = read(&String::from_utf8_lossy(&bytes), &program);
            let tests = [Witness { coverage: &coverage, direct: false, existing: true }];
            let evidence = Evidence { tests: &tests, proofs: &[], misses: &BTreeMap::new() };
            assert_eq!(assess(&program, &scope, evidence).obligations.len(), 17);
        }
    }
}
