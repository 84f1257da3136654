//! Quick, incomplete solving of concolic queries, in this process.

use crate::{Answer, Model, Term, Terms};

/// A path condition, prepared for many queries.
pub struct Path {
    constraints: Vec<Term>,
}

impl Path {
    /// All of `constraints` hold under `start`, which gives a value to every variable that they or
    /// later goals use. The terms may grow, but not be cleared, while the path is in use.
    pub fn new(_terms: &Terms, constraints: &[Term], _start: &Model) -> Self {
        Self { constraints: constraints.to_vec() }
    }

    /// Seeks values under which the first `prefix` constraints and all `goals` hold. A model lists
    /// only the variables that differ from the start. `budget` counts evaluations of one node, of
    /// which a millisecond allows some 100,000. [`Answer::Unsat`] is certain.
    pub fn solve(
        &mut self,
        _terms: &Terms,
        _prefix: usize,
        goals: &[Term],
        _budget: u64,
        _seed: u64,
    ) -> Answer {
        if goals.contains(&Term::FALSE) { Answer::Unsat } else { Answer::Unknown }
    }

    /// The same query for [`Solver::check`](crate::Solver::check): those of the first `prefix`
    /// constraints that the goals can affect, then the goals.
    pub fn slice(&mut self, terms: &Terms, prefix: usize, goals: &[Term]) -> Vec<Term> {
        let parts = terms.independent(&[&self.constraints[..prefix], goals].concat());
        parts
            .into_iter()
            .filter(|part| part.iter().any(|term| goals.contains(term)))
            .flatten()
            .collect()
    }
}
