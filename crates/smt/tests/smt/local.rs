use casewright_smt::local::Path;
use casewright_smt::{Answer, Evaluator, Model, Sort, Term, Terms};
use fastrand::Rng;

use crate::expression::{Expressions, value, variables};
use crate::seeds;

pub fn all_hold(terms: &Terms, constraints: &[Term], model: &Model) -> bool {
    let mut evaluator = Evaluator::new(terms, model);
    constraints.iter().all(|&constraint| evaluator.holds(constraint))
}

/// Negates each constraint of random paths. A model must be one, and `Unsat` must not be said where
/// one of `witnesses` satisfies the query. Returns the share of witnessed queries that were solved.
fn negate_each(count: u64, widths: &[u8], sorts: &[Sort], witnesses: &[Model]) -> f64 {
    let (mut witnessed, mut solved) = (0u32, 0u32);
    for seed in seeds(count) {
        let mut terms = Terms::new();
        let (leaves, start) = variables(&mut terms, &mut Rng::with_seed(!seed), sorts);
        let mut expressions = Expressions::new(&mut terms, seed, widths, &leaves);
        let constraints = [1, 2, 1, 3, 2, 1, 2, 1].map(|depth| expressions.of(Sort::Bool, depth));
        let constraints =
            constraints.map(|c| if terms.eval(c, &start) == 1 { c } else { terms.not(c) });
        let mut path = Path::new(&terms, &constraints, &start);
        let leaves_at = |model| {
            let mut evaluator = Evaluator::new(&terms, model);
            constraints.iter().position(|&constraint| !evaluator.holds(constraint))
        };
        let exits: Vec<_> = witnesses.iter().map(|model| (leaves_at(model), model)).collect();
        for prefix in (0..constraints.len()).rev() {
            let goal = terms.not(constraints[prefix]);
            let query = [&constraints[..prefix], &[goal]].concat();
            let witness =
                exits.iter().find(|(exit, _)| *exit == Some(prefix)).map(|&(_, model)| model);
            witnessed += u32::from(witness.is_some());
            match path.solve(&terms, prefix, &[goal], 20_000, seed) {
                Answer::Sat(changes) => {
                    let mut model = start.clone();
                    model.extend(changes.iter());
                    assert!(all_hold(&terms, &query, &model), "seed {seed}");
                    solved += u32::from(witness.is_some());
                }
                Answer::Unsat => assert_eq!(witness, None, "seed {seed}, prefix {prefix}"),
                Answer::Unknown => {}
            }
            let slice = path.slice(&terms, prefix, &[goal]);
            let inside = terms.variables(&slice);
            let rest: Vec<Term> = query.into_iter().filter(|c| !slice.contains(c)).collect();
            assert!(terms.variables(&rest).iter().all(|v| !inside.contains(v)), "seed {seed}");
        }
    }
    f64::from(solved) / f64::from(witnessed)
}

fn samples(sorts: &[Sort]) -> Vec<Model> {
    let mut random = Rng::with_seed(1);
    (0..200)
        .map(|_| (0..).zip(sorts).map(|(key, &sort)| (key, value(&mut random, sort))).collect())
        .collect()
}

#[test]
fn agrees_with_trying_every_value() {
    let all: Vec<Model> = (0..256).map(|n| Model::from_iter([(0, n & 15), (1, n >> 4)])).collect();
    let share = negate_each(500, &[1, 4, 4, 6], &[Sort::Bits(4); 2], &all);
    assert!(share > 0.995, "{share}");
}

#[test]
fn is_sound_on_wide_values() {
    let sorts = [8, 32, 32, 64, 128].map(Sort::Bits);
    let share = negate_each(500, &[8, 32, 32, 64, 128], &sorts, &samples(&sorts));
    assert!(share > 0.97, "{share}");
}

#[test]
fn is_sound_on_floats() {
    let sorts = [Sort::Bits(32), Sort::Float32, Sort::Float64, Sort::Float64];
    let share = negate_each(500, &[32], &sorts, &samples(&sorts));
    assert!(share > 0.97, "{share}");
}
