//! A run's path condition, and the queries that strategies put to it.

use std::sync::Arc;

use ir::*;
use rustc_hash::{FxHashMap, FxHashSet};
use smt::local::Path;
use smt::{Answer, Term};
use vm::{Fork, Trace};

use crate::archive::Seed;
use crate::feedback::Miss;
use crate::ledger::Goal;
use crate::search::{MILLISECOND, Search, Work};

/// The usual budget of a query, in evaluations of one term.
pub const QUICK: u64 = 6_000;
const EVALUATION: Work = 35;

/// A traced run, ready for queries.
pub struct Traced {
    pub seed: Arc<Seed>,
    /// What was added to the seed for the traced run.
    added: Input,
    pub trace: Trace,
    pub misses: Vec<Miss>,
    /// The goals that it hit, each with how many misses came first.
    pub hit: FxHashMap<Goal, usize>,
    path: Path,
}

impl Traced {
    /// With `loose`, whatever a stub could have changed is a variable of its own.
    pub fn new(search: &mut Search, seed: &Arc<Seed>, loose: bool) -> Self {
        let latent = seed.reads.iter().filter(|read| read.latent && loose);
        let added: Input = latent.map(|read| (read.slot, read.value)).collect();
        let (trace, misses) = search.trace(seed, &added);
        let constraints: Vec<Term> =
            trace.constraints.iter().map(|constraint| constraint.holds).collect();
        let path = Path::new(&trace.terms, &constraints, &trace.start);
        search.spent += 200 * trace.terms.count() as Work;
        Self {
            seed: seed.clone(),
            added,
            hit: search
                .feedback
                .hit
                .iter()
                .copied()
                .zip(search.feedback.hit_times.iter().copied())
                .collect(),
            trace,
            misses,
            path,
        }
    }

    /// How many constraints come before a miss.
    pub fn before(&self, miss: &Miss) -> usize {
        self.trace.constraints.partition_point(|constraint| constraint.at.fuel > miss.at.fuel)
    }

    /// How many constraints come before a miss, and the one that would turn it into a hit.
    pub fn turn(&mut self, program: &Program, miss: &Miss) -> Option<(usize, Term)> {
        let index = self.before(miss);
        let constraint = *self
            .trace
            .constraints
            .get(index)
            .filter(|constraint| constraint.at.fuel == miss.at.fuel)?;
        match (constraint.fork, miss.arm) {
            (Fork::Switch { value, table }, Some(arm)) => {
                let table = &program.functions[miss.at.function].code()?.tables[table];
                Some((index, self.trace.takes(table, value, arm)))
            }
            _ => Some((index, self.negation(index))),
        }
    }

    /// The goals, with those of the first `prefix` constraints that they can affect.
    pub fn slice(&mut self, prefix: usize, goals: &[Term]) -> Vec<Term> {
        self.path.slice(&self.trace.terms, prefix, goals)
    }

    pub fn negation(&mut self, index: usize) -> Term {
        self.trace.terms.not(self.trace.constraints[index].holds)
    }

    fn try_model(&self, search: &mut Search, answer: &Answer) {
        if let Answer::Sat(model) = answer {
            search.attempt(
                &self.seed,
                &[self.added.clone(), self.trace.changes(search.machine.shape(), model)].concat(),
            );
        }
    }

    /// Solves in this process.
    pub fn query(
        &mut self,
        search: &mut Search,
        prefix: usize,
        goals: &[Term],
        budget: u64,
    ) -> Answer {
        let answer = self.path.solve(&self.trace.terms, prefix, goals, budget, search.rng.u64(..));
        search.spent += 3_000 + EVALUATION * self.path.work();
        answer
    }

    /// Solves in this process, and runs the solution.
    pub fn solve(
        &mut self,
        search: &mut Search,
        prefix: usize,
        goals: &[Term],
        budget: u64,
    ) -> Answer {
        let answer = self.query(search, prefix, goals, budget);
        self.try_model(search, &answer);
        answer
    }

    /// Solves with the solver process, and runs the solution.
    pub fn solve_completely(
        &mut self,
        search: &mut Search,
        prefix: usize,
        goals: &[Term],
        effort: smt::Effort,
    ) -> Answer {
        let Some(mut solver) = search.take_solver() else { return Answer::Unknown };
        let slice = self.slice(prefix, goals);
        let asked = solver.statistics().queries;
        let answer = solver.check(&self.trace.terms, &slice, effort);
        let gave_up = answer == Answer::Unknown && solver.statistics().queries > asked;
        search.keep_solver(solver);
        search.spent += if gave_up { 600 * Work::from(effort.work) } else { MILLISECOND };
        self.try_model(search, &answer);
        answer
    }

    /// The few moments at which a goal is best attempted: the nearest, the last and the first.
    pub fn chances(&self, goal: Goal) -> Vec<Miss> {
        let all = || self.misses.iter().filter(|miss| miss.goal == goal);
        let nearest = all().min_by(|a, b| a.distance.total_cmp(&b.distance));
        let mut chances: Vec<Miss> =
            [nearest, all().next_back(), all().next()].into_iter().flatten().copied().collect();
        let mut seen = FxHashSet::default();
        chances.retain(|miss| seen.insert(miss.at.fuel));
        chances
    }

    /// The constraints before `end`, latest first: the last of each place, then the first of each.
    pub fn turning_points(&self, end: usize) -> Vec<usize> {
        let place = |index: usize| {
            (self.trace.constraints[index].at.function, self.trace.constraints[index].at.label)
        };
        let forks = || {
            (0..end).filter(|&index| {
                !matches!(self.trace.constraints[index].fork, Fork::Guard(_) | Fork::Assumption)
            })
        };
        let (mut seen_last, mut seen_first) = (FxHashSet::default(), FxHashSet::default());
        let lasts: Vec<usize> =
            forks().rev().filter(|&index| seen_last.insert(place(index))).collect();
        let firsts: Vec<usize> = forks()
            .filter(|&index| seen_first.insert(place(index)) && !lasts.contains(&index))
            .collect();
        let mut points = lasts;
        for (rank, index) in firsts.into_iter().rev().enumerate() {
            points.insert(points.len().min(2 * rank + 1), index);
        }
        points
    }
}
