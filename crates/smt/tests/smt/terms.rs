use std::sync::atomic::AtomicBool;

use casewright_smt::{Answer, Effort, Evaluator, Model, Solver, Sort, Term, Terms};
use fastrand::Rng;

use crate::expression::{Expressions, variables};
use crate::seeds;

const WIDTHS: [&[u8]; 5] = [&[1, 2, 3], &[4, 8], &[8, 16, 32], &[32, 64], &[7, 64, 127, 128]];

fn sorts(seed: u64, has_floats: bool) -> (&'static [u8], Vec<Sort>) {
    let widths = WIDTHS[seed as usize % WIDTHS.len()];
    let floats = [Sort::Float32, Sort::Float64].into_iter().filter(|_| has_floats);
    (widths, widths.iter().chain(widths).map(|&width| Sort::Bits(width)).chain(floats).collect())
}

#[test]
fn rewrites_and_ranges_agree_with_folding() {
    let mut terms = Terms::new();
    for seed in seeds(30_000) {
        terms.clear();
        let (widths, sorts) = sorts(seed, seed % 7 == 0);
        let (leaves, model) = variables(&mut terms, &mut Rng::with_seed(!seed), &sorts);
        let constants: Vec<Term> =
            model.iter().zip(sorts).map(|((_, bits), sort)| terms.constant(sort, bits)).collect();
        let [symbolic, folded] = [leaves, constants].map(|leaves| {
            let mut expressions = Expressions::new(&mut terms, seed, widths, &leaves);
            [(); 4].map(|()| expressions.any(4))
        });
        let mut evaluator = Evaluator::new(&terms, &model);
        for (symbolic, folded) in symbolic.into_iter().zip(folded) {
            assert_eq!(Some(evaluator.value(symbolic)), terms.as_const(folded), "seed {seed}");
        }
        for term in terms.cone(&symbolic) {
            assert!(terms.range(term).contains(evaluator.value(term)), "seed {seed}");
        }
    }
}

#[test]
fn the_solver_computes_what_the_evaluator_does() {
    let interrupted = AtomicBool::new(false);
    let mut solver = Solver::new(&interrupted).unwrap();
    for seed in seeds(400) {
        let mut terms = Terms::new();
        let (widths, sorts) = sorts(seed, false);
        let (leaves, model) = variables(&mut terms, &mut Rng::with_seed(!seed), &sorts);
        let mut expressions = Expressions::new(&mut terms, seed, widths, &leaves);
        let results = [(); 8].map(|()| expressions.any(3));
        let mut is_as_evaluated = |term| {
            let value = terms.constant(terms.sort(term), terms.eval(term, &model));
            terms.eq(term, value)
        };
        let mut query: Vec<Term> = leaves.into_iter().map(&mut is_as_evaluated).collect();
        let right = results.map(is_as_evaluated);
        let all_right = terms.all(right);
        query.push(terms.not(all_right));
        assert_eq!(
            solver.check(&terms, &query, Effort::work(50_000_000)),
            Answer::Unsat,
            "seed {seed}"
        );
    }
}

#[test]
fn bytes_that_are_stored_and_loaded_give_the_value_back() {
    let mut terms = Terms::new();
    let (short, word) = (terms.var(0, Sort::Bits(16)), terms.var(1, Sort::Bits(32)));
    let nibble = terms.bits(32, 15);
    let small = terms.and(word, nibble);
    for value in [word, small, terms.zero_extend(short, 32), terms.sign_extend(short, 32)] {
        let bytes = [0, 8, 16, 24].map(|low| terms.extract(value, low, 8));
        let upwards = bytes.into_iter().reduce(|low, high| terms.concat(high, low));
        let downwards = bytes.into_iter().rev().reduce(|high, low| terms.concat(high, low));
        assert_eq!([upwards, downwards], [Some(value); 2]);
    }
}

#[test]
fn promoted_comparisons_are_narrowed_or_decided() {
    let mut terms = Terms::new();
    let byte = terms.var(0, Sort::Bits(8));
    let (int, ten, many) = (terms.zero_extend(byte, 32), terms.bits(32, 10), terms.bits(32, 300));
    assert_eq!(terms.slt(int, many), Term::TRUE);
    let (less, narrow_ten) = (terms.slt(int, ten), terms.bits(8, 10));
    assert_eq!(less, terms.ult(byte, narrow_ten));
    let truth = terms.flag(less, 32);
    assert_eq!(terms.nonzero(truth), less);
}

#[test]
fn depth_does_not_overflow_the_stack() {
    let mut terms = Terms::new();
    let (x, y) = (terms.var(0, Sort::Bits(32)), terms.var(1, Sort::Bits(32)));
    let sum = (0..200_000).fold(x, |sum, _| terms.add(sum, y));
    assert_eq!(terms.eval(sum, &Model::from_iter([(0, 1), (1, 2)])), 400_001);
    assert_eq!(terms.variables(&[sum]).len(), 2);
}
