use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use casewright_smt::{Answer, Binary, Effort, Model, Solver, Sort, Term, Terms, script};

const EFFORT: Effort = Effort::work(20_000_000);
static RUNNING: AtomicBool = AtomicBool::new(false);

/// `x * y == product`, with neither factor 1.
fn factors(terms: &mut Terms, width: u8, product: u128) -> [Term; 3] {
    let [x, y] = [0, 1].map(|key| terms.var(key, Sort::Bits(width)));
    let [wide_x, wide_y] = [x, y].map(|factor| terms.zero_extend(factor, 2 * width));
    let (one, product) = (terms.bits(width, 1), terms.bits(2 * width, product));
    let actual = terms.mul(wide_x, wide_y);
    [terms.ult(one, x), terms.ult(x, y), terms.eq(actual, product)]
}

/// A program that does `first` when it is first started, and is Z3 from then on.
fn unreliable(directory: &Path, first: &str) -> PathBuf {
    let (draft, path) = (directory.join("draft"), directory.join("z3"));
    let text = format!("#!/bin/sh\nif mkdir \"$0.ran\"; then {first}; fi\nexec z3 \"$@\"\n");
    std::fs::write(&draft, text).unwrap();
    std::fs::set_permissions(&draft, PermissionsExt::from_mode(0o755)).unwrap();
    // A file that this process wrote may still be open in a fork of another test, and cannot be run.
    assert!(Command::new("cp").args([&draft, &path]).status().unwrap().success());
    path
}

#[test]
fn finds_models_and_caches_them() {
    let (mut terms, mut solver) = (Terms::new(), Solver::new(&RUNNING).unwrap());
    let query = factors(&mut terms, 8, 13 * 17);
    let expected = Answer::Sat(Model::from_iter([(0, 13), (1, 17)]));
    assert_eq!(solver.check(&terms, &query, EFFORT), expected);
    assert_eq!(solver.check(&terms, &query, EFFORT), expected);
    assert_eq!((solver.statistics().queries, solver.statistics().cached), (1, 1));
    assert!(solver.version().contains(char::is_numeric));
}

#[test]
fn a_script_can_be_checked_again() {
    let mut terms = Terms::new();
    let query = factors(&mut terms, 8, 251);
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, script(&terms, &query)).unwrap();
    assert_eq!(Command::new("z3").arg(file.path()).output().unwrap().stdout, b"unsat\n");
}

#[test]
fn work_limits_a_query_and_spares_the_process() {
    let (mut terms, mut solver) = (Terms::new(), Solver::named("z3", &RUNNING).unwrap());
    let hard = factors(&mut terms, 48, 140_737_488_355_213 * 140_737_488_355_333);
    let patient = |work| Effort { work, ..EFFORT };
    for work in [1, 1000, 200_000] {
        assert_eq!(solver.check(&terms, &hard, patient(work)), Answer::Unknown);
        assert_eq!(solver.session().check(&terms, &hard, patient(work)), Answer::Unknown);
    }
    assert!(matches!(solver.check(&terms, &hard[..2], EFFORT), Answer::Sat(_)));
    assert_eq!((solver.statistics().stopped, solver.statistics().failed), (0, 0));
}

#[test]
fn a_session_gives_cores_and_takes_floats() {
    let (mut terms, mut solver) = (Terms::new(), Solver::new(&RUNNING).unwrap());
    let [above_one, ordered, product] = factors(&mut terms, 8, 251);
    let unrelated = terms.var(2, Sort::Bool);
    let (float, half) = (terms.var(3, Sort::Float64), terms.float(Sort::Float64, 0.5));
    let is_half = terms.binary(Binary::FloatEq, float, half);
    let mut session = solver.session();
    session.assert(product);
    session.assert(ordered);
    for _ in 0..2 {
        assert_eq!(session.check(&terms, &[unrelated, above_one], EFFORT), Answer::Unsat);
        assert_eq!(session.core(), [above_one]);
        assert!(matches!(session.check(&terms, &[], EFFORT), Answer::Sat(_)));
        let expected = Model::from_iter([(0, 1), (1, 251), (3, 0.5f64.to_bits().into())]);
        assert_eq!(session.check(&terms, &[is_half], EFFORT), Answer::Sat(expected));
    }
    session.assert(Term::FALSE);
    assert_eq!(session.check(&terms, &[unrelated], EFFORT), Answer::Unsat);
    drop(session);
    assert!(matches!(solver.check(&terms, &[above_one], EFFORT), Answer::Sat(_)));
}

#[test]
fn a_solver_that_hangs_dies_or_babbles_costs_one_query() {
    for first in ["sleep 1000", "exit 1", "echo nonsense; sleep 1000"] {
        let directory = tempfile::tempdir().unwrap();
        let program = unreliable(directory.path(), first);
        let (mut terms, mut solver) = (Terms::new(), Solver::named(&program, &RUNNING).unwrap());
        let query = factors(&mut terms, 8, 251);
        // On a busy machine, the program may be stopped before it has begun.
        while !program.with_extension("ran").exists() {
            let brief = EFFORT.within(Duration::from_millis(500));
            assert_eq!(solver.check(&terms, &query, brief), Answer::Unknown);
        }
        assert_eq!(solver.check(&terms, &query, EFFORT), Answer::Unsat);
    }
}

#[test]
fn an_interrupt_ends_a_query() {
    let (directory, interrupted) = (tempfile::tempdir().unwrap(), AtomicBool::new(false));
    let program = unreliable(directory.path(), "sleep 1000");
    let (mut terms, mut solver) = (Terms::new(), Solver::named(&program, &interrupted).unwrap());
    let query = factors(&mut terms, 8, 251);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            while !program.with_extension("ran").exists() {
                std::thread::sleep(Duration::from_millis(5));
            }
            interrupted.store(true, Ordering::Relaxed);
        });
        assert_eq!(solver.check(&terms, &query, Effort::work(u32::MAX)), Answer::Unknown);
    });
}

#[test]
fn a_missing_solver_names_the_install_command() {
    let error = Solver::named("no-such-solver", &RUNNING).err().unwrap();
    assert!(error.to_string().contains("apt-get install z3"));
}
